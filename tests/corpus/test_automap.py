"""The matcher on six architectures at their real sizes, each under two naming schemes."""

import pytest

from support.corpus import JOBS, needs_corpus, read_json
from support.matching import assert_good

pytestmark = needs_corpus


@pytest.mark.parametrize("path", sorted((JOBS / "automap").glob("*.json")), ids=lambda path: path.stem)
def test_keys_are_matched_from_names_and_shapes(cli, path):
    assert assert_good(cli, read_json(path))["sure"] >= 0.95
