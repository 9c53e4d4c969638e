"""Adds up test reports, meson's (.json) and pytest's (.xml), into the line "N passed, N failed".

A report that is missing counts as a failure. The exit status is 1 if anything failed.
"""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

TAP_CASE = re.compile(r"^(not )?ok \d+ (.*?)(?: # SKIP ?(.*))?$", re.MULTILINE)


class Case(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    name: str
    reason: str = ""


def meson_cases(report: Path) -> Iterator[Case]:
    for line in report.read_text().splitlines():
        test = json.loads(line)
        cases = [
            Case("failed" if match[1] else "passed" if match[3] is None else "skipped", match[2], match[3])
            for match in TAP_CASE.finditer(test.get("stdout", ""))
        ]
        yield from cases
        if test["result"] not in ("OK", "SKIP"):
            # A program that crashes says nothing about the case that it was in.
            if all(case.outcome != "failed" for case in cases):
                yield Case("failed", test["name"])
        elif not cases:
            outcome: Literal["passed", "skipped"] = "passed" if test["result"] == "OK" else "skipped"
            yield Case(outcome, test["name"], test.get("stdout", "").strip())


def pytest_cases(report: Path) -> Iterator[Case]:
    suites = ElementTree.parse(report)
    if suites.find(".//testcase") is None:
        yield Case("failed", f"{report} lists no test")
    for test in suites.iter("testcase"):
        name = f"{test.get('classname')}.{test.get('name')}"
        if test.find("failure") is not None or test.find("error") is not None:
            yield Case("failed", name)
        elif (skipped := test.find("skipped")) is not None:
            yield Case("skipped", name, skipped.get("message", ""))
        else:
            yield Case("passed", name)


def read_cases(report: Path) -> Iterator[Case]:
    if not report.exists():
        return iter([Case("failed", f"{report} was not written")])
    return meson_cases(report) if report.suffix == ".json" else pytest_cases(report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--failed", action="append", default=[], help="a failed check that has no report")
    arguments = parser.parse_args()

    cases = [case for report in arguments.reports for case in read_cases(report)]
    cases += [Case("failed", name) for name in arguments.failed]
    for case in cases:
        if case.outcome == "skipped":
            print(f"skipped: {case.name}: {case.reason}")
    for case in cases:
        if case.outcome == "failed":
            print(f"failed: {case.name}")

    counts = Counter(case.outcome for case in cases)
    skips = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skips}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
