"""An edit changes what Python would change, and nothing else in the pickle."""

import argparse
import collections
import copy

import pytest
import torch
from omegaconf import OmegaConf
from torch import nn

from support import pickled
from support.pickled import fingerprint
from support.tensors import tensor_hashes


class Editor:
    """edit(tree, step, ...) saves the tree, applies the steps and loads the result."""

    def __init__(self, cli):
        self.cli, self.said = cli, ""

    def __call__(self, tree, *steps, protocol=2, **options):
        torch.save(tree, self.cli.folder / "in.pt", pickle_protocol=protocol)
        result = self.cli("edit", "in.pt", "-o", "out.pt", "--force", *(w for s in steps for w in ("-e", s)))
        self.said = result.stdout + result.stderr
        return torch.load(self.cli.folder / "out.pt", **{"weights_only": False} | options)


@pytest.fixture
def edit(cli):
    return Editor(cli)


def assert_same(found, expected):
    assert fingerprint(found) == fingerprint(expected)


def test_dropping_leaves_the_siblings(edit):
    loop = {"name": "loop", "junk": 1}
    loop["self"] = loop
    tree = {
        "args": argparse.Namespace(a=1, b=2),
        "loop": loop,
        "slots": pickled.Slotted(),
        "junk": torch.ones(2),
    }
    tree["hyper"] = pickled.AttributeDict(lr=0.1, junk=2)

    found = edit(tree, "drop junk args/a loop/junk hyper/junk slots/steps")

    del tree["junk"], tree["args"].a, loop["junk"], tree["hyper"]["junk"], tree["slots"].steps
    assert_same(found, tree)


def test_renamed_subtrees_keep_their_classes(edit):
    net, normalizer, pair = pickled.TinyNet(), pickled.Normalizer(), pickled.Pair(torch.ones(2), (1, 2))
    state = nn.Linear(2, 2).state_dict()

    found = edit(
        {"net": net, "norm": normalizer, "pair": pair, "old": {"state": state}},
        "rename net model",
        "rename norm stats/input",
        "rename pair both",
        "rename old/state state",
    )

    assert_same(found, {"model": net, "stats": {"input": normalizer}, "both": pair, "state": state})


def test_one_attribute_moves_without_its_class(edit):
    normalizer = pickled.Normalizer()

    found = edit({"norm": normalizer}, "rename norm/mean other/mean", "rename norm/std other/std")

    moved = {"mean": vars(normalizer).pop("mean"), "std": vars(normalizer).pop("std")}
    assert_same(found, {"other": moved, "norm": normalizer})


def test_a_root_can_be_wrapped(edit):
    for tree in (pickled.TinyNet(), pickled.TinyNet().state_dict()):
        assert_same(edit(tree, "rename '{k*}' 'model/{k}'"), {"model": tree})


def test_a_tensor_changes_everywhere_in_a_module(edit):
    net = pickled.TinyNet()
    optimizer = torch.optim.SGD(net.parameters(), lr=0.1)

    found = edit({"net": net, "optimizer": optimizer}, "slice net/embed.weight :7", "drop net/body.0.bias")

    net.embed.weight.data = net.embed.weight.data[:7].clone()
    net.body[0].bias = None
    assert_same(found, {"net": net, "optimizer": optimizer})
    assert found["net"].head.weight is found["optimizer"].param_groups[0]["params"][0]
    assert found["net"](torch.arange(5)).shape == (5, 7)


def test_references_that_are_not_listed_follow(edit):
    found = edit(nn.LSTM(3, 2), "cast '*' float64")

    assert all(a is b for a, b in zip(found._flat_weights, found.parameters(), strict=True))
    assert found(torch.ones(4, 3, dtype=torch.float64))[0].shape == (4, 2)


def test_submodules_are_dropped_and_renamed(edit):
    layers = [nn.Linear(2, 2), nn.LayerNorm(2), nn.Linear(2, 3)]
    net = nn.ModuleDict({"layers": nn.Sequential(*layers), "act": nn.ReLU(), "head": nn.Linear(3, 1)})

    found = edit(net, "drop layers.1", "rename layers.2 layers.1", "rename head classifier")

    assert_same(
        found, nn.ModuleDict({"layers": nn.Sequential(*layers[::2]), "act": net.act, "classifier": net.head})
    )


def test_a_module_that_no_longer_fits_becomes_a_state_dict(edit):
    net = nn.Linear(2, 2)

    found = edit({"net": net}, "rename net/weight net/inner.weight")

    assert_same(found, {"net": {"inner.weight": net.weight, "bias": net.bias}})
    assert "plain dict" in edit.said


def test_a_shared_container_stays_shared(edit):
    shared = {"w": torch.randn(4)}

    found = edit({"a": shared, "b": shared}, "slice a/w :2")
    assert found["a"] is found["b"]

    found = edit({"a": shared, "b": shared}, "rename a/w a/v")
    assert_same(found, {"a": {"v": shared["w"]}, "b": shared})


def test_wrappers_survive_an_edit(edit):
    def make(size, dtype):
        marked = nn.Parameter(torch.ones(size))
        marked.no_weight_decay = True
        tagged = torch.ones(size).as_subclass(pickled.TaggedTensor)
        counts = nn.Parameter(torch.ones(size, dtype=dtype), requires_grad=dtype.is_floating_point)
        return {
            "marked": marked,
            "tagged": tagged,
            "counts": counts,
            "leaf": torch.ones(size).requires_grad_(),
        }

    assert_same(edit(make(4, torch.float32), "slice '*' :2", "cast counts int32"), make(2, torch.int32))


def test_a_list_with_a_gap_keeps_its_keys(edit):
    assert edit({"a": [10, 11, 12], "b": (1, 2, 3)}, "drop a/1 b/2") == {"a": {0: 10, 2: 12}, "b": (1, 2)}
    assert "plain dict" in edit.said


@pytest.mark.parametrize("protocol", [2, 4])
def test_select_gives_a_plain_state_dict(edit, protocol):
    net = pickled.TinyNet()
    tree = {"args": argparse.Namespace(a=1), "state": net.state_dict(), "net": net}

    found = edit(tree, "select state", protocol=protocol, weights_only=True, mmap=True)
    assert_same(found, tree["state"])

    found = edit(tree, "select net", protocol=protocol, weights_only=True)
    assert type(found) is dict
    assert tensor_hashes(found) == tensor_hashes(tree["state"])


def test_omegaconf(edit):
    plain = {"model": {"dim": "${task.dim}", "junk": 1, "sizes": [1, 2]}, "task": {"dim": 4}}
    tree = {"cfg": OmegaConf.create(plain)}

    found = edit(tree, "drop cfg/model/junk")["cfg"]
    assert found.model.dim == 4
    assert found.model._get_parent() is found
    assert OmegaConf.to_container(found.model) == {"dim": "${task.dim}", "sizes": [1, 2]}

    assert_same(edit(tree, "select cfg", weights_only=True), plain)


def test_versions_follow_renames(edit):
    net = pickled.TinyNet()
    wrapped = nn.ModuleDict({"module": net})

    found = edit(wrapped.state_dict(), "rename 'module.{k*}' '{k}'", weights_only=True)
    assert found._metadata == net.state_dict()._metadata

    renamed = nn.ModuleDict(collections.OrderedDict(embed=net.embed, trunk=net.body, head=net.head))
    assert edit(net.state_dict(), "rename body trunk")._metadata == renamed.state_dict()._metadata
    assert edit(net.state_dict(), "select body")._metadata == net.body.state_dict()._metadata


def test_an_edited_view_gets_its_own_storage(edit):
    fused = torch.randn(12, 4)
    tree = {"qkv": fused} | dict(zip("qkv", fused.chunk(3), strict=True))

    found = edit(tree, "slice k :2")

    assert_same(found, tree | {"k": fused[4:6].clone()})


def test_a_view_does_not_drag_its_storage_along(edit):
    table = torch.randn(1000, 8)
    tree = {"table": table, "rows": table[10:20], "some": table[12:14], "far": table[900], "tied": table[900]}
    tree["column"] = torch.randn(1000, 8)[:, 3]

    found = edit(tree, "drop table", weights_only=True, mmap=True)

    rows, far = table[10:20].clone(), table[900].clone()
    assert_same(
        found,
        {"rows": rows, "some": rows[2:4], "far": far, "tied": far.detach(), "column": tree["column"].clone()},
    )


def test_ties_survive_an_edit(edit):
    state = pickled.TinyNet().state_dict()

    found = edit(copy.copy(state), "cast embed.weight bfloat16", weights_only=True)

    assert found["head.weight"].dtype == torch.bfloat16
    assert found["head.weight"].data_ptr() == found["embed.weight"].data_ptr()


def test_tensors_of_two_files_meet(edit, tmp_path):
    table = torch.randn(6, 2)
    template = collections.OrderedDict(
        kept=torch.zeros(3), new=table[:3], more=table[2:], shared=torch.zeros(3)
    )
    torch.save(template, tmp_path / "template.pt")
    weight = torch.randn(3)

    found = edit(
        {"model": {"old": weight}, "args": argparse.Namespace()},
        "select model",
        "template template.pt",
        "link old --to kept shared",
        "conform --missing template",
        weights_only=True,
    )

    assert_same(dict(found), dict(template, kept=weight, shared=weight.detach()))
