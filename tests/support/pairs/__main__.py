"""Prints the matcher's scores. From the folder `tests`: python -m support.pairs [--faults] SET-OR-FILE..."""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from support import matching, pairs
from support.cli import Cli


def print_row(name, keys, score):
    print(f"{name:48}{keys:7}", *(f"{share:10.2%}" for share in score.values()))


def print_faults(links, verdicts, unsure_too):
    found = {key: link for link in links for key in link["to"]}
    examples, counts = {}, Counter()
    for key, verdict in verdicts.items():
        if not verdict.endswith("exact") or (unsure_too and verdict == "exact" and key in found):
            kind = verdict, re.sub(r"\d+|[./_](weight|bias|running_\w+|num_batches_tracked)$", "", key)
            examples.setdefault(kind, key)
            counts[kind] += 1
    for kind, key in examples.items():
        link = found.get(key)
        origin = f"<- {link['from'][0]} {' '.join(link['then'])} ({link['reason'][:24]})" if link else ""
        print(f"    {counts[kind]} {kind[0]}: {key} {origin}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="the name of a set, a folder of pairs, or a pair's file")
    parser.add_argument("--faults", action="store_true", help="list what is not exact")
    parser.add_argument("--unsure", action="store_true", help="list what is exact but unsure, too")
    parser.add_argument("--forwards", action="store_true", help="leave out the way back")
    options = parser.parse_args()
    print(f"{'pair':48}{'keys':>7}", *(f"{name:>10}" for name in matching.shares(["exact"])))
    for name in options.sets:
        files = [Path(name)] if Path(name).is_file() else sorted(Path(name).glob("*.txt"))
        pooled, scores = [], []
        for path in files or pairs.list_files(name) or parser.error(f"there are no pairs in {name}"):
            there = pairs.read(path)
            for way, pair in [("", there), (" back", matching.reverse(there))][: 2 - options.forwards]:
                with tempfile.TemporaryDirectory() as folder:
                    links = matching.match(Cli(Path(folder)), pair)
                verdicts = matching.judge(pair, links)
                pooled += verdicts.values()
                scores.append(matching.shares(verdicts.values()))
                print_row(path.stem + way, len(verdicts), scores[-1])
                if options.faults or options.unsure:
                    print_faults(links, verdicts, options.unsure)
        mean = {kind: sum(score[kind] for score in scores) / len(scores) for kind in scores[0]}
        print_row(f"{name}: pooled over keys", len(pooled), matching.shares(pooled))
        print_row(f"{name}: mean over pairs", len(scores), mean)


main()
