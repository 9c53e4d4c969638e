"""Every view and dialog, for screen readers, small screens, long labels and the keyboard alone."""

import functools
import re
import subprocess

import pytest

from support import main_job, paths
from support.gui import Widget, tour
from support.gui.checks import list_ill_named_controls, tab_round
from support.gui.dialogs import wait_closed
from support.gui.views import figure, go_to, names

SCREEN = (800, 600)
FILLER = "ĕ"


@pytest.fixture(scope="session")
def long_labels(tmp_path_factory):
    """The environment for a made-up language whose words are a good third longer than English ones."""
    folder = tmp_path_factory.mktemp("locale")
    keywords = ["-k_", "-kN_", "-kC_:1c,2", "-kNC_:1c,2", "-kngettext:1,2"]
    extract = ["xgettext", "--from-code=UTF-8", *keywords, "-f", "po/POTFILES", "-o", "-"]
    template = subprocess.check_output(extract, cwd=paths.SOURCE, stderr=subprocess.DEVNULL)
    english = subprocess.check_output(["msgen", "--no-wrap", "-"], input=template).decode()

    def lengthen(line):
        codes_or_letters = r"%[^a-zA-Z]*[a-zA-Z]+|\\.|<[^>]*>|&\w+;|([a-z]{2})"
        return line[1] + re.sub(codes_or_letters, lambda m: m[0] + (FILLER if m[1] else ""), line[2])

    catalogue = re.sub(r'^(msgstr\S* )(".+")$', lengthen, english, flags=re.MULTILINE)
    catalogue = catalogue.replace("nplurals=INTEGER; plural=EXPRESSION", "nplurals=2; plural=n != 1")
    (folder / "xx/LC_MESSAGES").mkdir(parents=True)
    compile_ = ["msgfmt", "--use-fuzzy", "-o", folder / "xx/LC_MESSAGES/suture.mo", "-"]
    subprocess.run(compile_, input=catalogue.encode(), check=True)
    return {"LANGUAGE": "xx", "SUTURE_LOCALE_DIR": str(folder)}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("The cat sees the dog.\n")
    return tmp_path / "corpus.txt"


def list_faults(app, stops):
    faults = {}
    for stop in stops:
        for window in app.windows():
            for control in list_ill_named_controls(window):
                faults.setdefault(f"no proper name: {control}", stop)
            least = app.minimum_size(window)
            if least[0] > SCREEN[0] or least[1] > SCREEN[1]:
                faults[f"{window!r} needs {least} at {stop}"] = stop
    return faults


def test_every_control_has_a_name_and_every_window_fits(launch):
    app = launch("--sample", size=SCREEN)

    assert list_faults(app, tour.with_two_models(app)) == {}


@pytest.mark.slow
def test_the_same_from_the_start_page(launch, sample_base, corpus):
    app = launch(size=SCREEN)

    assert list_faults(app, tour.from_the_start(app, sample_base, corpus)) == {}


@pytest.mark.slow
def test_the_same_where_there_is_trouble(launch, tmp_path):
    faults = {}
    for app, stop in tour.through_trouble(functools.partial(launch, size=SCREEN), tmp_path):
        faults |= list_faults(app, [stop])

    assert faults == {}


@pytest.mark.slow
def test_a_long_error_is_shown_whole(launch, tmp_path):
    app = launch(tmp_path.joinpath(*["a folder with a long name"] * 8, "absent.pt"), size=SCREEN)

    message = app.window("Could Not Open the Model").find(re.compile("absent.pt"), "label")

    assert message.screen_box().height == message.box.height > 50


@pytest.mark.slow
def test_every_window_fits_with_longer_labels(launch, long_labels, monkeypatch, sample_base, corpus):
    read_names, translated = Widget._read_names, set()

    def read_in_english(self, widgets):
        read_names(self, widgets)
        for widget in widgets:
            translated.update([widget.name] if FILLER in widget.name else [])
            widget.name = widget.name.replace(FILLER, "")

    monkeypatch.setattr(Widget, "_read_names", read_in_english)
    app = launch("--sample", size=SCREEN, env=long_labels)
    faults = list_faults(app, tour.with_two_models(app))
    app.desktop.stop_apps()
    app = launch(size=SCREEN, env=long_labels)
    faults |= list_faults(app, tour.from_the_start(app, sample_base, corpus))

    assert len(translated) > 100
    assert faults == {}


@pytest.mark.slow
def test_tab_goes_round_and_reaches_every_control(launch):
    app = launch("--sample", size=SCREEN)
    missed = {}

    for stop in tour.with_two_models(app):
        if not stop.startswith(("popover", "steps beside")):
            missed[stop] = tab_round(app, app.windows()[-1])

    assert {stop: controls for stop, controls in missed.items() if controls} == {}


def tab_to(app, name, within=None, key="Tab"):
    control = (within or app).find(name, re.compile("button|box"))
    app.wait(lambda: control.has_state("sensitive"), f"{control!r} to be sensitive")
    parts = [control, *control.find_all(role="button")]
    for _ in range(60):
        if any(part.has_state("focused") for part in parts):
            return
        app.key(key)
    pytest.fail(f"Tab does not reach {control!r}")


def press(app, name, within=None, key="Tab"):
    tab_to(app, name, within, key)
    app.key("space")


def save_as(app, path):
    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    tab_to(app, "Destination", dialog)
    app.key("ctrl+a")
    app.paste(str(path))
    dialog.find(re.compile(re.escape(f"{path}: ")), showing=False)
    press(app, "Save", dialog, "shift+Tab")
    wait_closed(app, dialog)
    app.wait(path.exists, "the model to be saved")
    return path


@pytest.mark.slow
def test_the_main_job_with_the_keyboard_alone(launch, sample_base, new_vocabulary, tmp_path):
    checkpoint = main_job.save_training_checkpoint(sample_base, tmp_path / "checkpoint.pt")
    weights = main_job.load_weights(sample_base)
    renamed = {key for key in weights if main_job.foreign_key(key) != key}
    app = launch(size=SCREEN)

    app.find("Open Folder…", "button")
    app.key("ctrl+o")
    app.choose_file(re.compile("^Open"), checkpoint)
    app.find("Parameters")
    app.key("ctrl+shift+b")
    app.choose_file("Open Folder of Model B", sample_base)

    app.key("alt+4")
    press(app, "Link Same Names")
    app.find(re.compile(f"^{len(renamed)} of .* left$"), "label")
    press(app, "Unlinked")
    for row in sorted({re.sub(r"block\.\d+", "block.{n}", key) for key in renamed}):
        for side, words in (("A", f"model/{main_job.foreign_key(row)}"), ("B", row)):
            app.key("ctrl+f")
            app.wait(lambda s=side: app.find(f"Search {s}").has_state("focused"), f"the search of {side}")
            app.key("ctrl+a")
            app.paste(words)
            app.find(f"Keys of {side}").find(words)
            app.key("Return")
        app.key("Return")
        app.find("Keys of B").wait_gone(row)
    app.find("Every key has its place", "label")

    app.key("alt+2")
    app.find(f"{len(weights)} same", "label")

    app.key("alt+3")
    app.find("Old Pieces", "list")
    press(app, "Change")
    app.find("Move to a Tokenizer…")
    app.key("Down", "Down", "Return")
    app.choose_file("Choose the New Tokenizer", new_vocabulary)
    press(app, "Apply")
    app.find(re.compile("^Applied"))
    app.key("alt+2")
    app.find("1 other shape", "label")
    main_job.assert_moved_to_vocabulary(save_as(app, tmp_path / "moved"), sample_base, new_vocabulary)


@pytest.mark.slow
def test_the_keyboard_sorts_the_tree(launch, sample_base):
    app = launch(sample_base)
    app.find("Parameters")
    go_to(app, "final_layer_norm")
    before = names(app, "Parameters")

    app.key("ctrl+t", "ctrl+t")

    app.wait(lambda: names(app, "Parameters")[1] != before[1], "another order")
    assert sorted(names(app, "Parameters")) == sorted(before)


@pytest.mark.slow
def test_a_toast_leaves_the_statistics_clear(launch, sample_base):
    app = launch(sample_base, size=SCREEN)
    app.find("Parameters")
    go_to(app, "shared.weight")
    figure(app, "Mean")

    app.key("ctrl+c")

    toast = app.find(re.compile("copied", re.IGNORECASE), "label").box
    assert toast.y + toast.height < app.find("Whole tensor").box.y
