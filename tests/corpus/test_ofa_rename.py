"""A fairseq fine-tune of OFA gets the names of its Hugging Face port."""

import re
import shlex

import pytest

from support.corpus import JOBS, assert_same_tensors, expectation, needs_corpus, read_json
from support.tensors import tensor_hashes

pytestmark = needs_corpus

JOB = JOBS / "ofa-rename"
SOURCE = JOB / "in/checkpoint_best.pt"
WANTED = JOB / "want/pytorch_model.bin"
RECIPE = f"""# suture recipe 1
select model
template {shlex.quote(str(JOB / "in/template/pytorch_model.bin"))}
link --same
link --replace ffn_layernorm=ffn_layer_norm --replace encoder_attn=cross_attn
link --replace self_attn_ln=self_attn_mid_layer_norm --replace cross_attn_ln=cross_attn_mid_layer_norm
link 'encoder.layers.{{n}}.attn_ln.{{p}}' --to 'encoder.layers.{{n}}.self_attn_mid_layer_norm.{{p}}'
conform --mismatch template --extra drop
"""


@pytest.fixture
def edit(tmp_path):
    (tmp_path / "ofa.recipe").write_text(RECIPE)
    return "edit", SOURCE, "-f", "ofa.recipe", "-o", "pytorch_model.bin"


def test_the_account_comes_before_anything_is_written(cli, edit, tmp_path):
    account, wanted = cli.json(*edit, "--dry-run"), read_json(JOB / "want/mapping.json")

    assert account["mapping"] == wanted["mapping"]
    assert account["shape_mismatch"] == wanted["shape_mismatch"]
    assert account["kept_from_template"] == wanted["kept_from_template"]
    assert sorted(account["unused_source"]) == sorted(wanted["unused_source"])
    assert not (tmp_path / "pytorch_model.bin").exists()


def test_the_result_is_the_wanted_state_dict(cli, edit, tmp_path):
    import torch

    cli(*edit)

    assert_same_tensors(cli.json("ls", "pytorch_model.bin", "--hash"), expectation(WANTED))
    result, wanted = (
        torch.load(path, weights_only=True) for path in (tmp_path / "pytorch_model.bin", WANTED)
    )
    assert list(tensor_hashes(result).items()) == list(tensor_hashes(wanted).items())
    for group in expectation(WANTED)["tied"]:
        assert len({result[key].untyped_storage().data_ptr() for key in group}) == 1


def drag_the_renamed_keys(app):
    a, b = app.find("Keys of A"), app.find("Keys of B")
    app.find("Link Same Names", "button").click()
    app.find("43 of 297 left", "label")
    app.find("Unlinked", "button").activate()
    renamed = read_json(JOB / "want/mapping.json")["mapping"].items()
    rows = {tuple(re.sub(r"\.\d+\.", ".{n}.", key) for key in pair) for pair in renamed if pair[0] != pair[1]}
    for source, target in sorted(rows):
        if not source.endswith(".bias"):
            app.find("Search A").set_text(source.replace(".{n}.", " ").removesuffix("weight"))
            app.find("Search B").set_text(target.replace(".{n}.", " ").removesuffix("weight"))
            a.find(f"model/{source}").drag_to(b.find(target))
            b.wait_gone(target)


def accept_the_suggestions(app):
    app.find("Accept 296 Suggestions", "button").click()


@pytest.mark.slow
@pytest.mark.parametrize("link", [drag_the_renamed_keys, accept_the_suggestions])
def test_the_window_does_the_job(launch, cli, tmp_path, link):
    app = launch(SOURCE, JOB / "in/template/pytorch_model.bin")
    app.find("Keys", "tab").click()

    link(app)

    app.find("1 of 297 left", "label")
    rules = [label.name for label in app.find_all(re.compile("^(template|link) "), "label", showing=False)]
    assert "link --auto" not in rules
    rules.append("conform --missing template --mismatch template --extra drop")
    steps = [word for rule in rules for word in ("-e", rule)]
    cli("edit", SOURCE, *steps, "-o", tmp_path / "out.bin", cwd=JOB / "in")
    assert_same_tensors(cli.json("ls", "out.bin", "--hash"), expectation(WANTED))
