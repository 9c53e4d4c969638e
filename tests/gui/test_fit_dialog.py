"""Fitting A to B, a step's pictures, and rearranging steps."""

import numpy as np
from safetensors.numpy import load_file, save_file

from support.gui.dialogs import add_step, open_fit_dialog, save_as, wait_closed


def test_a_sub_tree_dragged_from_b_is_taken_and_the_rest_is_proposed(launch, tmp_path):
    old = {"body.weight": (3, 4), "head.weight": (9, 4), "head.bias": (9,), "pooler.weight": (4, 4)}
    new = {"body.weight": (3, 4), "head.weight": (2, 4), "head.bias": (2,), "prompt": (5,)}
    save_file({key: np.ones(shape, np.float32) for key, shape in old.items()}, tmp_path / "a.safetensors")
    save_file({key: np.zeros(shape, np.float32) for key, shape in new.items()}, tmp_path / "b.safetensors")
    app = launch("a.safetensors", "b.safetensors")
    dialog = open_fit_dialog(app)
    dialog.find("It is [9, 4], and must be [2, 4].")
    dialog.find("Tree of B").find("Shape", "label").click()
    dialog.find("Tree of B").find("head").drag_to(dialog.find("Tree of A"))
    dialog.wait_gone("It is [9, 4], and must be [2, 4].")
    dialog.find("drop pooler")
    dialog.find("Add All Steps").click()
    dialog.find("A has the keys and shapes of B.")
    app.key("Escape")
    wait_closed(app, dialog)

    saved = load_file(save_as(app, tmp_path / "out.safetensors"))
    assert {key: array.shape for key, array in saved.items()} == new
    assert [key for key, array in saved.items() if array.any()] == ["body.weight"]


def test_steps_move_and_switch_off_and_the_recipe_keeps_them(launch, cli, tmp_path):
    save_file({"w": np.ones(2, np.float32), "v": np.ones(2, np.float32)}, tmp_path / "a.safetensors")
    (tmp_path / "in.recipe").write_text("# suture recipe 1\nset w 0 5\n# off: drop v\n")
    app = launch("a.safetensors", "--recipe", "in.recipe")
    add_step(app, "scale w 2")
    app.find("Use Step 2").click()
    app.find("Dropped 1 key: v.")
    app.find("Use Step 2").click()
    app.find("Switched off, so it changes nothing.")
    for number in [3, 2]:
        app.find(f"Move Step {number}").click()
        app.find("Move Up").click()
        app.wait(lambda n=number: app.texts().index("scale w 2") < app.texts().index(f"Step {n}"), "the move")

    app.find("Save Recipe", "button").click()
    app.choose_file("Save Recipe", tmp_path / "out.recipe")
    app.wait((tmp_path / "out.recipe").exists, "the recipe")
    assert (tmp_path / "out.recipe").read_text() == "# suture recipe 1\nscale w 2\nset w 0 5\n# off: drop v\n"
    cli("edit", "a.safetensors", "-f", "out.recipe", "-o", "out.safetensors")
    saved = load_file(tmp_path / "out.safetensors")
    assert {key: array.tolist() for key, array in saved.items()} == {"w": [5, 2], "v": [1, 1]}
