"""The start page, what is remembered between runs, and the ways in from the desktop."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support import paths
from support.gui.desktop import GTK_SETTINGS
from support.gui.views import go_to
from support.gui.waiting import wait
from support.tiny import add_to_cache, write_model

slow = pytest.mark.slow
TREE = re.compile("tree|table|list|grid")


@pytest.fixture
def remembering(tmp_path):
    """The environment of runs that share their settings."""
    (tmp_path / "config/gtk-4.0").mkdir(parents=True)
    (tmp_path / "config/gtk-4.0/settings.ini").write_text(GTK_SETTINGS)
    return {"GSETTINGS_BACKEND": "keyfile", "XDG_CONFIG_HOME": str(tmp_path / "config")}


def close(app):
    app.key("ctrl+w")
    assert app.wait_for_exit() == 0


def test_a_large_cache_can_be_searched(launch, tmp_path):
    for number in range(200):
        add_to_cache(tmp_path / "hub", f"org/model-{number}")
    add_to_cache(tmp_path / "hub", "<b>x&y/Needle")
    app = launch(env={"HF_HUB_CACHE": str(tmp_path / "hub")}, size=(800, 600))
    app.find(re.compile("^201 models · "), "label")
    app.key("ctrl+f")
    app.type("needle")
    cache = app.find("Hugging Face Cache", "list")
    app.wait(lambda: len(cache.find_all(role="list item", showing=False)) == 1, "the list to be filtered")
    cache.find("<b>x&y/Needle", "label").click()
    app.window("<b>x&y/Needle")


@slow
def test_a_small_cache_is_searched_for_a_and_for_b(launch, tmp_path):
    for name in ["org/first", "org/second", "org/third"]:
        add_to_cache(tmp_path / "hub", name)
    app = launch(env={"HF_HUB_CACHE": str(tmp_path / "hub")})
    app.find(re.compile("^3 models · "), "label")
    app.key("ctrl+f")
    app.type("second")
    app.key("Return")
    app.window("org/second")

    app.key("alt+4")
    app.find("Recent and Cached Models…", "button").click()
    dialog = app.window("Recent and Cached Models")
    dialog.find("Recent", "list").find("org/second", "label")
    dialog.find("org/third", "label")
    app.type("third")
    app.key("Return")
    app.find("Model B").find("org/third", "label")


@slow
def test_an_empty_start_page_leads_to_the_sample(launch):
    app = launch()
    app.find(re.compile("There are none in .*huggingface/hub"), "label")
    app.find("Try the Sample", "label").click()
    app.find("Model B").find("base", "label")


@slow
def test_recent_models_are_those_that_still_exist(launch, remembering, tmp_path):
    a, b = (write_model(tmp_path / name) for name in ["é a.safetensors", "b.safetensors"])
    app = launch(a, b, env=remembering)
    app.find("Model B").find(b.name, "label")
    close(app)
    b.unlink()

    app = launch(env=remembering)
    (row,) = app.find("Recent", "list").find_all(role="list item")
    row.click()
    app.window(a.name)
    close(app)

    app = launch(env=remembering)
    app.find(re.compile("^Clear"), "button").click()
    app.wait_gone("Recent")
    close(app)
    settings = (tmp_path / "config/glib-2.0/settings/keyfile").read_text()
    assert "recent-models" not in settings
    assert re.search(r"^version=(uint32 )?1$", settings, re.MULTILINE)


@slow
def test_size_panes_and_colour_map_are_remembered(launch, remembering, sample_base):
    def layout(app):
        """The window's size, the width of the tree, and the middle of the steps."""
        frame = app.window().screen_box()
        middle = app.find("No Steps Yet", "label").screen_box().point((0.5, 0.5))[0] - frame.x
        return [frame[2:], app.find("Parameters", TREE).screen_box().width, middle]

    def drag_edge(box, by):
        x, y = box.x, box.y + box.height // 2
        app.xdotool("mousemove", x, y, "mousedown", 1)
        for step in range(1, 5):
            app.xdotool("mousemove", x + by * step // 4, y)
        app.drop()

    def is_gray(app):
        go_to(app, "shared.weight")
        app.find(re.compile("^Colours"), re.compile("button")).click()
        return app.find(re.compile("^Grey"))

    app = launch(sample_base, env=remembering, size=(1400, 900))
    first = layout(app)
    frame = app.window().screen_box()
    drag_edge(frame._replace(x=frame.x + 2 * first[2] - frame.width), -120)
    tree = app.find("Parameters", TREE).screen_box()
    drag_edge(tree._replace(x=tree.x + tree.width), 90)
    is_gray(app).click()
    chosen = layout(app)
    assert chosen[1] != first[1] and chosen[2] != first[2]
    close(app)

    app = launch(sample_base, env=remembering, size=None)
    app.wait(lambda: layout(app) == chosen, f"the layout to be {chosen}")
    assert is_gray(app).has_state("checked")
    app.key("Escape", "F9")
    app.wait_gone("Add Step…")
    app.window().click(at=(0.3, 0.03), count=2)
    app.wait(lambda: app.window().screen_box().width > 1500, "the window to be maximised")
    close(app)

    app = launch(sample_base, env=remembering, size=None)
    app.find("Parameters")
    assert app.window().screen_box().width > 1500
    assert not app.find_all("Add Step…")


@slow
def test_settings_work_in_a_prefix_that_the_desktop_does_not_know(launch, tmp_path):
    stage = tmp_path / "stage"
    subprocess.run(["meson", "install", "-C", paths.BUILD, "--no-rebuild", "--destdir", stage], check=True)
    launch(program=next(stage.rglob("bin/suture"))).find("Open a Model", "label")


@slow
@pytest.mark.parametrize("code", ["%F", "%U"])
def test_a_file_manager_opens_a_file(desktop, launch, code, tmp_path):
    """GIO turns a desktop file and a double click into a command, which is then run."""
    model = write_model(tmp_path / "50% é.safetensors")
    (tmp_path / "suture").write_text(
        f'#!/bin/sh\nprintf %s "$1" >{tmp_path}/new; mv {tmp_path}/new {tmp_path}/got\n'
    )
    (tmp_path / "suture").chmod(0o755)
    entry = next((paths.BUILD / "data").glob("*.desktop")).read_text()
    (tmp_path / "app.desktop").write_text(re.sub("%[FU]", code, entry))
    env = desktop.env | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run(["gio", "launch", tmp_path / "app.desktop", model], env=env, check=True)
    wait((tmp_path / "got").exists, "the command to run")
    launch((tmp_path / "got").read_text()).window(model.name)


@slow
def test_a_file_lent_alone_asks_for_its_folder(launch, sample_base, tmp_path):
    env = {"XDG_RUNTIME_DIR": str(tmp_path / "run")}
    folder = shutil.copytree(sample_base, tmp_path / "run/doc/3d4c/base")
    (tmp_path / "run/doc/1f2e").mkdir()
    alone = shutil.copy(sample_base / "model.safetensors", tmp_path / "run/doc/1f2e")

    app = launch(alone, env=env, size=None)
    app.window("Open Its Folder Too?").find("Choose Folder…", "button").click()
    app.choose_file("Choose the Model’s Folder", folder)
    app.window("base/model.safetensors")
    app.key("alt+3")
    app.find("1 </s>", "label")

    app.key("ctrl+b")
    app.choose_file("Open Model B", alone)
    app.window("Open Its Folder Too?").find("Open Alone", "button").click()
    app.find("Model B").find("1f2e/model.safetensors", "label")


def test_the_shortcuts_window_lists_every_shortcut():
    def spell(accelerator):
        *modifiers, key = re.findall(r"\w+", accelerator)
        return frozenset([*modifiers, key])

    listed = set()
    for element in ElementTree.parse(paths.SOURCE / "ui/sut-shortcuts.ui").iterfind(
        ".//*[@name='accelerator']"
    ):
        for each in element.text.replace("<Alt>1...4", "<Alt>1 <Alt>2 <Alt>3 <Alt>4").split():
            listed.add(spell(each))
    table = (paths.SOURCE / "src/app/sut-application.c").read_text()
    bound = {spell(keys) for keys in re.findall(r'\{ "\w+\.[\w:-]+", \{ "([^"]+)"', table)}
    assert len(bound) > 20
    assert bound - listed == set()


@slow
def test_shortcuts_and_about_open(launch):
    app = launch()
    app.key("ctrl+question")
    app.find("Reload changed files", "label", showing=False)
    app.key("Escape")
    app.find("Main Menu").click()
    app.find("About Suture").click()
    app.find("Credits", "label").click()
    app.find(re.compile("made by machine"), "label")
