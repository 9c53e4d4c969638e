"""Real models from huggingface.co."""

import functools
from pathlib import Path

import pytest

T5_SMALL = "google-t5/t5-small"
DISTILBERT = "distilbert/distilbert-base-uncased"
DISTILBERT_SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

TOKENIZER_FILES = ("*.json", "*.model", "*.txt")
FILES = ("*.safetensors", *TOKENIZER_FILES)


@functools.cache
def _download(name, files):
    import httpx
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=list(files), ignore_patterns="*/*"))
    except (OSError, httpx.HTTPError) as error:
        return error


def hub_model(name, files=FILES):
    """The folder of the model `name`, which must not be changed. Skips the test if it cannot be had."""
    folder = _download(name, files)
    if isinstance(folder, Exception):
        pytest.skip(f"{name} cannot be downloaded from huggingface.co ({type(folder).__name__})")
    return folder


def hub_tokenizer(name):
    """The same folder, but its weights need not be there."""
    return hub_model(name, TOKENIZER_FILES)
