"""Hashes that can be compared with those of `suture-cli ls --hash`."""

import hashlib

import numpy as np


def tensor_hash(tensor):
    """The SHA-256 of a NumPy array's or a PyTorch tensor's elements, in C order and little-endian."""
    if isinstance(tensor, np.ndarray | np.generic):
        return hashlib.sha256(tensor.astype(tensor.dtype.newbyteorder("<")).tobytes("C")).hexdigest()

    import torch

    dense = torch.empty(tensor.numel(), dtype=tensor.dtype)
    dense.view(tensor.shape).copy_(tensor.detach())
    return hashlib.sha256(dense.view(torch.uint8).numpy()).hexdigest()


def tensor_hashes(tensors):
    return {key: tensor_hash(tensor) for key, tensor in tensors.items()}
