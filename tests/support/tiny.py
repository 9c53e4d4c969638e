"""Tiny models, recipes and download caches."""

import numpy as np
from safetensors.numpy import save_file

WEIGHTS = {
    "body.weight": np.arange(12, dtype=np.float32).reshape(3, 4),
    "body.bias": np.arange(3, dtype=np.float32),
    "head.weight": np.arange(6, dtype=np.float32).reshape(2, 3),
}


def write_model(path, weights=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(weights or WEIGHTS, path)
    return path


def write_recipe(folder, *steps):
    (folder / "in.recipe").write_text("\n".join(["# suture recipe 1", *steps, ""]))
    return folder / "in.recipe"


def add_to_cache(hub, name, revision="abc123", ref="main", file="model.safetensors"):
    """Lays a download out as huggingface_hub does, and gives its snapshot."""
    repository = hub / "--".join(["models", *name.split("/")])
    snapshot = repository / "snapshots" / revision
    snapshot.mkdir(parents=True)
    write_model(repository / "blobs" / revision)
    (snapshot / file).symlink_to(f"../../blobs/{revision}")
    if ref:
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / ref).write_text(revision)
    return snapshot
