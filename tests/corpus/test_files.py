"""Files written by the real libraries list as those libraries read them. `-k pytorch` picks a format."""

import pytest

from support.corpus import CORPUS, assert_same_tensors, expectation, needs_corpus, read_json

pytestmark = needs_corpus


def good_cases():
    for file in sorted(CORPUS.glob("*/*.expect.json")):
        path = file.with_name(file.name.removesuffix(".expect.json"))
        folder, kind = path.parent.name, read_json(file)["format"]
        group = folder if folder == kind else f"{kind}/{folder}"
        yield pytest.param(path, id=f"{group}/{path.name}")


CONVERSIONS = ["safetensors", "pytorch", "npz", "flax", "t5x", "orbax"]
BAD = read_json(CORPUS / "bad/expect.json") if CORPUS.is_dir() else {}


@pytest.mark.parametrize("path", list(good_cases()))
def test_lists(cli, path):
    expected = expectation(path)
    listing = cli.json("ls", path, "--hash")

    assert listing["format"] == expected["format"]
    assert_same_tensors(listing, expected)
    values = expected.get("values", {})
    assert {key: value for key, value in listing.get("values", {}).items() if key in values} == values
    if "metadata" in expected:
        assert listing["metadata"] == expected["metadata"]


@pytest.mark.parametrize("name", [name for name in BAD if "when" in BAD[name]])
def test_names_the_damage(cli, name):
    path, expected = CORPUS / "bad" / name, BAD[name]
    if expected["when"] == "read":
        cli("ls", path)
    message = cli.error("ls", path, *(["--hash"] if expected["when"] == "read" else []))

    assert path.name in message
    # The file's name must not be what gives the cause away.
    cause = message.replace(path.name, "").lower()
    assert any(word.lower() in cause for word in expected["message_any"]), message
    assert all(word.lower() in cause for word in expected["message_all"]), message


def test_a_pickle_runs_no_code(cli, tmp_path):
    expected = BAD["runs_code.pt"]

    assert_same_tensors(cli.json("ls", CORPUS / "bad/runs_code.pt", "--hash"), expected)
    assert not (tmp_path / expected["must_not_create"]).exists()


@pytest.mark.parametrize("path", list(good_cases()))
@pytest.mark.parametrize(
    "kind", [None, *(pytest.param(kind, marks=pytest.mark.slow) for kind in CONVERSIONS)], ids=str
)
def test_a_good_save_verifies(cli, path, kind):
    arguments = ["edit", path, "-o", "out", *(["--format", kind] if kind else [])]
    if kind and cli(*arguments, "--dry-run", status=None).status != 0:
        arguments = ["edit", path, "-o", "out"]
    assert "Saved and verified" in cli(*arguments, "--verify").stdout
