"""Losing nothing: inputs that change while they are open, crashes, and saves that are stopped."""

import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from gi.repository import Gio, GLib
from safetensors.numpy import load_file

from support import paths
from support.gui.dialogs import add_step, wait_closed
from support.gui.waiting import wait
from support.tiny import WEIGHTS, write_model, write_recipe

slow = pytest.mark.slow
BAR = re.compile("has changed on disk|was deleted or moved")
OFFER = re.compile("^This model had unsaved steps")
DOUBLED = {key: 2 * array for key, array in WEIGHTS.items()}


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "models/tiny.safetensors")


def save_as(app, path):
    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    dialog.find("Destination", "text box").set_text(path)
    dialog.find(re.compile(re.escape(f"{path}: ")), showing=False)
    dialog.find("Save", "button").click()


def saved_weights(app, path):
    save_as(app, path)
    app.find(f"Saved “{path.name}”", "label")
    return load_file(path)


def reload(app):
    app.find("Reload", "button").click()
    app.wait_gone(BAR)


# Inputs that change


def rewrite(path):
    path.write_bytes(path.read_bytes())


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def test_rewritten_weights_are_reloaded_and_the_steps_replayed(launch, model, tmp_path):
    app = launch(model, "--recipe", write_recipe(tmp_path, "drop head"))
    app.window("• tiny.safetensors")
    write_model(model, DOUBLED)
    app.find(re.compile("^“tiny.safetensors” in “models” has changed on disk"), "label")
    reload(app)
    expected = {key: DOUBLED[key] for key in ["body.weight", "body.bias"]}
    np.testing.assert_equal(saved_weights(app, tmp_path / "out.safetensors"), expected)


@slow
@pytest.mark.parametrize("damage", [rewrite, truncate, Path.unlink])
def test_every_view_survives(launch, damage, sample_base, sample_finetune, tmp_path):
    """Each view is shown once while the file is bad: the first time ever, or after it has read the file."""
    a = shutil.copytree(sample_finetune, tmp_path / "a")
    app = launch(a, sample_base, "--recipe", write_recipe(tmp_path, "scale shared 2"))
    app.window("• a")
    for key in ["alt+1", "alt+2", "alt+3", "alt+4"]:
        damage(a / "model.safetensors")
        app.find(BAR, "label")
        app.key(key)
        app.find("Steps", "list").find("scale shared 2", "label")
        shutil.copy(sample_finetune / "model.safetensors", a)
        reload(app)
        assert len(app.windows()) == 1
    app.find("Steps", "list").find("Step 1", "label")


@slow
def test_a_failed_reload_keeps_the_steps(launch, model, tmp_path):
    app = launch(model, "--recipe", write_recipe(tmp_path, "drop head", "cast body float16"))
    app.window("• tiny.safetensors")
    for damage in [truncate, Path.unlink]:
        damage(model)
        app.find("Reload", "button").click()
        dialog = app.window("Could Not Reload the Model")
        dialog.find(re.compile("The steps are kept"), "label")
        dialog.find("Close", "button").click()
        wait_closed(app, dialog)
    app.find(re.compile("was deleted or moved"), "label")

    write_model(model, {"body.weight": WEIGHTS["body.weight"]})
    app.key("F5")
    app.find("1 step no longer applies", "label")
    app.find("Steps", "list").find("Step 1 does not apply", "label")
    app.find("Steps", "list").find("cast body float16", "label")


@pytest.mark.parametrize("is_b", [False, pytest.param(True, marks=slow)])
def test_steps_apply_again_once_their_file_is_back(launch, model, tmp_path, is_b):
    template = write_model(tmp_path / "template.safetensors")
    recipe = write_recipe(tmp_path, f"template {template}", "link --same", "conform")
    app = launch(model, *[template] * is_b, "--recipe", recipe)
    app.window("• tiny.safetensors")
    away = template.rename(tmp_path / "away")
    app.key("F5")
    if is_b:
        dialog = app.window("Could Not Reload B")
        dialog.find("Close", "button").click()
        wait_closed(app, dialog)
    app.find("Step 2 does not apply", "label")
    if is_b:
        app.find(BAR, "label")

    away.rename(template)
    if not is_b:
        app.key("F5")
    app.wait_gone(re.compile("does not apply"))
    np.testing.assert_equal(saved_weights(app, tmp_path / "out.safetensors"), WEIGHTS)


@slow
def test_shards_side_files_b_and_what_steps_read_are_watched(launch, cli, sample_base, model, tmp_path):
    a = tmp_path / "a"
    cli("edit", sample_base, "-o", f"{a}/", "--shard-size", "200KB")
    ids = tmp_path / "ids.txt"
    ids.write_text("5\n6\n7\n")
    app = launch(a, model, "--recipe", write_recipe(tmp_path, "vocab-trim --ids ids.txt"))
    app.window("• a")
    shard = sorted(a.glob("*.safetensors"))[1]
    for path in [shard, a / "model.safetensors.index.json", a / "config.json", model, ids]:
        rewrite(path)
        app.find(re.compile(f"^“{re.escape(path.name)}” in .* has changed"), "label")
        reload(app)


@slow
def test_saving_from_a_replaced_input_offers_to_reload(launch, model, tmp_path):
    app = launch(model, "--recipe", write_recipe(tmp_path, "drop head"))
    app.window("• tiny.safetensors")
    app.key("ctrl+s")
    replace = app.window("Save in Place").find("Replace", "button")
    write_model(tmp_path / "next.safetensors", DOUBLED).rename(model)
    replace.click()
    app.window("Could Not Save").find("Reload", "button").click()
    np.testing.assert_equal(load_file(model), DOUBLED)
    app.wait_gone(BAR)
    assert saved_weights(app, tmp_path / "out.safetensors")["body.bias"].tolist() == [0, 2, 4]


@slow
def test_saving_in_place_is_no_change(launch, model, tmp_path):
    b = write_model(tmp_path / "b.safetensors")
    app = launch(model, b, "--recipe", write_recipe(tmp_path, "drop head"))
    app.window("• tiny.safetensors")
    app.key("ctrl+s")
    app.window("Save in Place").find("Replace", "button").click()
    app.find("No Steps Yet", "label")
    # The bar names the first file that has changed, and A's come first.
    rewrite(b)
    assert app.find(BAR, "label").name.startswith("“b.safetensors”")


# Crashes


class State:
    """A state folder that several runs share."""

    def __init__(self, launch, folder):
        self._launch, self._home, self.folder = launch, folder, folder / "suture/unsaved"

    def launch(self, *arguments, **options):
        return self._launch(*arguments, env={"XDG_STATE_HOME": str(self._home)}, **options)

    def records(self):
        return sorted(self.folder.glob("*.recipe"))

    def wait_for(self, text):
        wait(
            lambda: any(text.encode() in each.read_bytes() for each in self.records()), f"{text!r} to be kept"
        )

    def wait_until_empty(self):
        wait(lambda: not list(self.folder.iterdir()), "the kept steps to be removed")

    def crash(self, *arguments, steps):
        app = self.launch(*arguments, "--recipe", write_recipe(self._home.parent, *steps), size=None)
        self.wait_for(steps[-1])
        kill(app)


def kill(app):
    app.stop()
    app.desktop.apps.remove(app)


@pytest.fixture
def state(launch, tmp_path):
    return State(launch, tmp_path / "state")


def test_steps_survive_a_kill_and_go_once_saved(state, model, tmp_path):
    b = write_model(tmp_path / "b.safetensors")
    state.crash(model, b, steps=["drop head", "cast body float16"])

    app = state.launch()
    app.find("Unsaved Steps", "list").find("tiny.safetensors", "label").click()
    dialog = app.window("Restore Unsaved Steps?")
    assert "drop head" in dialog.texts()
    assert not dialog.find_all(re.compile("changed or removed"))
    dialog.find("Restore", "button").click()
    app.find("Model B").find("b.safetensors", "label")
    saved = saved_weights(app, tmp_path / "out.safetensors")
    assert {key: array.dtype.name for key, array in saved.items()} == dict.fromkeys(
        ["body.weight", "body.bias"], "float16"
    )
    state.wait_until_empty()


@slow
def test_the_same_model_offers_them_and_tells_of_a_change(state, model, tmp_path):
    state.crash(model, steps=["drop head"])
    write_model(model, DOUBLED)
    (tmp_path / "link").symlink_to(model.parent)

    app = state.launch(tmp_path / "link" / model.name)
    assert "Files have changed since" in app.find(OFFER, "label").name
    app.find("Review…", "button").click()
    dialog = app.window("Restore Unsaved Steps?")
    dialog.find(re.compile("tiny.safetensors was changed or removed"), "label")
    dialog.find("Restore", "button").click()
    app.find("Steps restored, but the files have changed since", "label")
    add_step(app, "drop body.bias")
    state.wait_for("drop head\ndrop body.bias\n")
    kill(app)
    assert len(state.records()) == 1

    app = state.launch(model)
    assert "2 steps" in app.find(OFFER, "label").name
    app.find("Review…", "button").click()
    app.window("Restore Unsaved Steps?").find("Discard", "button").click()
    state.wait_until_empty()
    app.wait_gone(OFFER)


@slow
def test_live_steps_are_not_offered_and_discarding_removes_only_ones_own(state, model, tmp_path):
    state.crash(write_model(tmp_path / "crashed.safetensors"), steps=["drop body"])
    live = state.launch(model, "--recipe", write_recipe(tmp_path, "drop head"))
    state.wait_for("drop head")

    other = state.launch()
    unsaved = other.find("Unsaved Steps", "list")
    assert "crashed.safetensors" in unsaved.texts()
    assert "tiny.safetensors" not in unsaved.texts()
    kill(other)

    live.find("Undo", "button").click()
    wait(lambda: len(state.records()) == 1, "undone steps to be removed")
    live.key("ctrl+shift+z")
    state.wait_for("drop head")
    live.key("ctrl+q")
    live.window("Save Steps?").find("Discard", "button").click()
    assert live.wait_for_exit() == 0
    assert ["drop body" in record.read_text() for record in state.records()] == [True]


@slow
def test_two_windows_cannot_both_restore_and_a_missing_model_loses_nothing(state, model):
    state.crash(model, steps=["drop head"])
    late = state.launch()
    row = late.find("Unsaved Steps", "list").find("tiny.safetensors", "label")
    model.rename(model.with_name("away"))
    row.click()
    late.window("Restore Unsaved Steps?").find("Restore", "button").click()
    dialog = late.window("Could Not Restore the Steps")
    dialog.find(re.compile(re.escape(f"{state.records()[0]} as a recipe")), "label")
    dialog.find("Close", "button").click()
    model.with_name("away").rename(model)

    first = state.launch(model)
    first.find("Review…", "button").click()
    first.window("Restore Unsaved Steps?").find("Restore", "button").click()
    first.find("Steps restored", "label")
    first.xdotool("windowminimize", "--sync", first.x_window(first.window()).id)
    late.find("Unsaved Steps", "list").find("tiny.safetensors", "label").click()
    late.window("Restore Unsaved Steps?").find("Discard", "button").click()
    late.find(re.compile("^Another window has restored"), "label")
    assert len(state.records()) == 1


def test_the_first_stored_format_still_opens(state, cli, tmp_path):
    model = write_model(tmp_path / "my model.safetensors")
    write_model(tmp_path / "b.safetensors")
    (tmp_path / "other.json").write_text("{}")
    os.utime(tmp_path / "other.json", ns=(0, 1_600_000_000_000_000_005))
    text = (Path(__file__).parent / "fixtures/unsaved-steps-1.recipe").read_text()
    text = text.replace("@FOLDER@", str(tmp_path))
    state.folder.mkdir(parents=True)
    (state.folder / "kept.recipe").write_text(text)
    (state.folder / "newer.recipe").write_text(text.replace("unsaved-steps: 1", "unsaved-steps: 2"))
    (state.folder / "damaged.recipe").write_bytes(b"\xff\x00\x01")
    assert "new head.weight" in cli.hashes(model, "-f", state.folder / "kept.recipe")

    app = state.launch()
    (row,) = app.find("Unsaved Steps", "list").find_all(role="list item")
    row.click()
    app.window("Restore Unsaved Steps?").find("Restore", "button").click()
    app.find("Steps restored", "label")
    app.find("Model B").find("b.safetensors", "label")
    state.wait_for("rename head 'new head'\n# off: drop body.bias\ncast body float16\n")
    assert "other.json" in (state.folder / "kept.recipe").read_text()
    assert len(state.records()) == 3


@slow
def test_a_state_folder_that_cannot_be_written_is_reported(state, model, tmp_path):
    (tmp_path / "state").write_text("a file")
    app = state.launch(model, "--recipe", write_recipe(tmp_path, "drop head"), size=None)
    app.window("Unsaved Steps Would Not Survive a Crash").find("Close", "button").click()
    app.find("Steps", "list").find("drop head", "label")


# Saving to a bad disk


def launch_on_bad_disk(launch, model, fault):
    """A window with a step to save, and a function that mends the disk."""
    switch = model.parent.with_name("fault")
    switch.touch()
    library = paths.BUILD / "tests/libbad-disk.so"
    assert library.exists(), "The loader would pass over it, and the disk would be sound"
    env = {
        "LD_PRELOAD": str(library),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "BAD_DISK": str(model.parent),
        f"BAD_DISK_{fault}": str(switch),
    }
    app = launch(model, "--recipe", write_recipe(switch.parent, "cast * float16"), env=env)
    app.window("• tiny.safetensors")
    return app, switch.unlink


@pytest.fixture
def stalled(launch, model):
    """A window in the middle of saving in place, and a function that lets the save go on."""
    app, go_on = launch_on_bad_disk(launch, model, "STALLS")
    app.key("ctrl+s")
    app.window("Save in Place").find("Replace", "button").click()
    app.find("Progress", "progress bar")
    app.wait(lambda: len(list(model.parent.iterdir())) > 1, "the save to begin")
    return app, go_on


def assert_untouched(model):
    assert list(model.parent.iterdir()) == [model]
    assert {array.dtype.name for array in load_file(model).values()} == {"float32"}


@slow
def test_verify_catches_a_wrong_byte_and_stays_switched_on(launch, model):
    app, mend = launch_on_bad_disk(launch, model, "GARBLES")

    def assert_caught():
        dialog = app.window("Could Not Save")
        dialog.find(re.compile("did not read back"), "label")
        assert_untouched(model)
        dialog.find("Close", "button").click()
        wait_closed(app, dialog)

    app.key("ctrl+s")
    dialog = app.window("Save in Place")
    dialog.find("Verify", "label").click()
    replace = dialog.find("Replace", "button")
    app.wait(lambda: dialog.find("Verify", re.compile("switch|check")).has_state("checked"), "the switch")
    app.wait(lambda: replace.has_state("sensitive"), "the plan")
    replace.click()
    assert_caught()
    save_as(app, model.with_name("out.safetensors"))
    assert_caught()
    mend()
    np.testing.assert_equal(saved_weights(app, model.with_name("out.safetensors")), WEIGHTS)


@slow
def test_cancelling_a_save_leaves_everything(stalled, model):
    app, go_on = stalled
    app.find("Cancel", "button").click()
    app.find("Cancelling…", "label")
    go_on()
    app.wait_gone("Progress")
    assert_untouched(model)
    assert [window.name for window in app.windows()] == ["• tiny.safetensors"]


@pytest.mark.parametrize("key", ["ctrl+w", pytest.param("ctrl+q", marks=slow)])
def test_closing_during_a_save_leaves_everything(stalled, model, key):
    app, go_on = stalled
    app.key(key)
    question = app.window("Stop Saving?")
    question.find("Stop", "button").click()
    wait_closed(app, question)
    go_on()
    assert app.wait_for_exit() == 0
    assert_untouched(model)


NOTIFICATIONS = """<node><interface name="org.freedesktop.Notifications">
  <method name="Notify">
    <arg type="s"/><arg type="u"/><arg type="s"/><arg type="s"/><arg type="s"/><arg type="as"/>
    <arg type="a{sv}"/><arg type="i"/><arg type="u" direction="out"/>
  </method>
  <method name="CloseNotification"><arg type="u"/></method>
</interface></node>"""


class NotificationService:
    """Stands in for the desktop's, on the test's own bus."""

    NAME = "org.freedesktop.Notifications"
    PATH = "/org/freedesktop/Notifications"

    def __init__(self, address):
        flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
        self.connection = Gio.DBusConnection.new_for_address_sync(address, flags, None, None)
        self._calls = []
        interface = Gio.DBusNodeInfo.new_for_xml(NOTIFICATIONS).interfaces[0]
        self.connection.register_object(self.PATH, interface, self._answer)
        daemon = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
        name = GLib.Variant("(su)", (self.NAME, 0))
        self.connection.call_sync(*daemon, "RequestName", name, None, 0, -1, None)

    def _answer(self, connection, sender, path, interface, method, arguments, invocation):
        self._calls.append(arguments.unpack())
        invocation.return_value(GLib.Variant("(u)", (7,)) if method == "Notify" else None)

    def calls(self):
        while GLib.MainContext.default().iteration(False):
            pass
        return self._calls

    def click(self):
        self.connection.emit_signal(
            None, self.PATH, self.NAME, "ActionInvoked", GLib.Variant("(us)", (7, "default"))
        )
        self.connection.flush_sync(None)


@pytest.fixture
def notifications(desktop):
    service = NotificationService(desktop.env["DBUS_SESSION_BUS_ADDRESS"])
    yield service
    service.connection.close_sync(None)


@slow
def test_a_long_save_in_the_background_notifies(notifications, stalled, launch):
    app, go_on = stalled
    time.sleep(2)  # that long, a save counts as long
    launch(size=None)
    app.wait(lambda: not app.window().has_state("active"), "the window to be in the background")
    go_on()
    (call,) = app.wait(notifications.calls, "a notification")
    assert call[3] == "Saved “tiny.safetensors”"

    app.sync()
    notifications.click()
    app.sync()
    assert len(app.windows()) == 1


@slow
def test_a_long_save_in_the_foreground_does_not(notifications, stalled):
    app, go_on = stalled
    time.sleep(2)
    go_on()
    app.find("Saved “tiny.safetensors”", "label")
    assert notifications.calls() == []
