"""Classes as a researcher's code base would pickle them, and a way to compare what torch.load() returns."""

import collections
import enum
import sys
import types

import numpy as np
import torch
from torch import nn

from support.tensors import tensor_hash


def project_class(cls):
    """Makes a class pickle as my_project.models.NAME, which is also where the corpus has its classes."""
    sys.modules.setdefault("my_project", types.ModuleType("my_project"))
    module = sys.modules.setdefault("my_project.models", types.ModuleType("my_project.models"))
    cls.__module__ = module.__name__
    setattr(module, cls.__name__, cls)
    return cls


@project_class
class TinyNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.body = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Linear(6, 4, bias=False))
        self.head = nn.Linear(4, 10, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, ids):
        return self.head(self.body(self.embed(ids)))


@project_class
class PositionalEncoding(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.randn(3))
        self.w = torch.randn(4, 2)
        self.register_buffer("cache", torch.randn(5), persistent=False)


@project_class
class Normalizer:
    def __init__(self):
        self.mean, self.std, self.count = torch.randn(3), torch.rand(3), 1200


@project_class
class Slotted:
    __slots__ = ("scale", "steps")

    def __init__(self):
        self.scale, self.steps = torch.randn(4), 3


@project_class
class AttributeDict(dict):
    pass


@project_class
class Stage(enum.Enum):
    FIT = "fit"


@project_class
class TaggedTensor(torch.Tensor):
    pass


Pair = project_class(collections.namedtuple("Pair", "first second"))


def fingerprint(root, layout=True):
    """A value that is equal for equal graphs: types, contents, order, and which objects are one and the same.

    With `layout`, tensors must also have the same strides and offsets, in storages shared alike.
    """
    seen, storages = {}, {}

    def describe_tensor(tensor):
        common = [tensor.dtype, tuple(tensor.shape), tensor.requires_grad, describe(vars(tensor))]
        if tensor.is_meta:
            return [*common, "meta"]
        if tensor.is_quantized:
            return [*common, tensor.qscheme(), tensor_hash(tensor.dequantize())]
        if tensor.layout != torch.strided:
            return [*common, tensor.layout, tensor_hash(tensor.to_dense())]
        if layout and tensor.numel():
            storage = storages.setdefault(tensor.untyped_storage().data_ptr(), len(storages))
            common += [storage, tensor.untyped_storage().nbytes(), tensor.storage_offset(), tensor.stride()]
        return [*common, tensor_hash(tensor.as_subclass(torch.Tensor))]

    def describe_contents(node):
        if isinstance(node, torch.Tensor):
            return describe_tensor(node)
        if isinstance(node, np.ndarray):
            return [node.dtype.str, node.shape, repr(node) if node.dtype.hasobject else node.tobytes()]
        if type(node) is dict:
            return [(describe(key), describe(value)) for key, value in node.items()]
        if type(node) is list:
            return [describe(item) for item in node]
        if isinstance(node, set | frozenset):
            return sorted(map(repr, node))
        recipe = node.__reduce_ex__(4)
        if isinstance(recipe, str):
            return recipe
        return [describe(list(part) if hasattr(part, "__next__") else part) for part in recipe]

    def describe(node):
        if (
            node is None
            or type(node) in (bool, int, float, complex, str, bytes)
            or isinstance(node, np.dtype)
        ):
            return repr(node)
        if isinstance(node, type | types.FunctionType | types.BuiltinFunctionType):
            return node
        if type(node) is tuple:
            return tuple(describe(item) for item in node)
        if id(node) in seen:
            return "again", seen[id(node)][0]
        seen[id(node)] = len(seen), node
        return type(node), describe_contents(node)

    return describe(root)
