"""Trims xlm-roberta-base to the pieces of a corpus, beside loading, slicing and saving it in transformers."""

import shutil
import sys
from pathlib import Path
from pydoc_data.topics import topics

from harness import CLI, PYTHON, Command, Table, measure, scratch
from huggingface_hub import snapshot_download

MODEL = "FacebookAI/xlm-roberta-base"
SPEED_TARGET = 4
MEMORY_TARGET = 10


def trim_with_transformers(source: str, corpus: str, out: str) -> None:
    """The weights and the configuration only: the usual script rewrites no tokenizer."""
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source)
    lines = Path(corpus).read_text(encoding="utf-8").splitlines()
    rows = sorted({row for ids in tokenizer(lines).input_ids for row in ids} | {*tokenizer.all_special_ids})
    model = AutoModelForMaskedLM.from_pretrained(source)
    table = model.get_input_embeddings()
    table.weight = model.lm_head.decoder.weight = torch.nn.Parameter(table.weight[rows])
    model.lm_head.bias = model.lm_head.decoder.bias = torch.nn.Parameter(model.lm_head.bias[rows])
    model.config.vocab_size = len(rows)
    model.save_pretrained(out)


def main() -> None:
    source = snapshot_download(
        MODEL, allow_patterns=["*.safetensors", "*.json", "*.model"], ignore_patterns="*/*"
    )
    with scratch() as folder:
        corpus, out = Path(folder, "corpus.txt"), Path(folder, "out")
        corpus.write_text("\n".join(topics.values()), encoding="utf-8")

        def clear() -> None:
            shutil.rmtree(out, ignore_errors=True)

        step = f"vocab-trim --corpus '{corpus}'"
        results = measure(
            {
                "suture": Command([CLI, "edit", source, "-e", step, "-o", out], clear),
                "transformers": Command([PYTHON, __file__, source, corpus, out], clear),
            },
            repeats=3,
        )

    ours, theirs = results["suture"], results["transformers"]
    table = Table()
    table.faster("trim xlm-roberta-base", ours, "transformers", theirs, SPEED_TARGET)
    table.memory("the same, in a tenth of the memory", ours, round(theirs.peak_mib / MEMORY_TARGET))
    table.print()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        trim_with_transformers(*sys.argv[1:])
    else:
        main()
