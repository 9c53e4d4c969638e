"""Fixtures for every Python test. The helpers behind them are in tests/support."""

import os
import re
import signal

import pytest

pytest.register_assert_rewrite("support")

from support import hub, main_job, paths  # noqa: E402
from support.cli import Cli  # noqa: E402

os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

# A job in a shell's background ignores Ctrl+C, and so would the programs that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

collect_ignore = [] if paths.FLATPAK else ["flatpak"]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    # On a busy machine a click can come before its window is ready. A crash or a wrong result is final.
    for item in items:
        if "launch" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=["TimeoutError"]))
        if paths.SANITIZER and item.get_closest_marker("memory"):
            item.add_marker(pytest.mark.skip("a sanitizer's own memory would count"))
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds a screenshot and the program's messages to the report of a failed test of the window."""
    report = yield
    if report.failed and call.when == "call" and "launch" in item.fixturenames:
        desktop = item.funcargs["desktop"]
        name = re.sub(r"[^\w.-]+", "_", item.name)
        picture = desktop.screenshot(paths.BUILD / "screenshots" / f"{name}.png")
        report.sections.append(("window", "\n".join([str(picture), *(app.output() for app in desktop.apps)])))
    return report


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def sample_base():
    return paths.SAMPLE_BASE


@pytest.fixture(scope="session")
def sample_finetune():
    return paths.SAMPLE_FINETUNE


@pytest.fixture(scope="session")
def hub_model():
    """hub_model("google-t5/t5-small") is that model's folder."""
    return hub.hub_model


@pytest.fixture(params=["sample", "t5-small"])
def t5(request):
    """The folder of a T5 model."""
    return paths.SAMPLE_BASE if request.param == "sample" else hub.hub_model(hub.T5_SMALL)


@pytest.fixture(params=["sample", "distilbert"])
def base_and_finetune(request):
    if request.param == "sample":
        return paths.SAMPLE_BASE, paths.SAMPLE_FINETUNE
    return hub.hub_model(hub.DISTILBERT), hub.hub_model(hub.DISTILBERT_SST2)


@pytest.fixture(scope="session")
def new_vocabulary(tmp_path_factory):
    """A SentencePiece model for T5, trained on text that none of the models has seen."""
    return main_job.train_vocabulary(tmp_path_factory.mktemp("vocabulary") / "reference.model")


@pytest.fixture(scope="session")
def desktop():
    if not paths.APP.exists():
        pytest.skip("the window is not built (-Dgui=false)")

    from support.gui import Desktop, sandbox

    with sandbox.PortalDesktop() if paths.FLATPAK else Desktop() as screen:
        yield screen


@pytest.fixture
def launch(desktop, tmp_path):
    """Desktop.launch, in the test's temporary folder. The test fails if the program crashed or warned."""
    yield lambda *arguments, **options: desktop.launch(*arguments, **{"cwd": tmp_path} | options)
    desktop.stop_apps()
