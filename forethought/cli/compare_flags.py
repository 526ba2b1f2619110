"""The arguments of `compare`."""

from __future__ import annotations

import argparse

from forethought.text.decoding import as_utf8


def add_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("tasks", metavar="TASKS", help="questions and answers: JSON Lines, JSON, CSV, TSV or xlsx")
    add("--patterns", metavar="A,B", help="default: react,rewoo,plan_execute,hybrid")
    add("--judge", metavar="MODEL", help="have this model grade the answers that are not numbers")
    add("--repeat", metavar="N", type=int, default=1, help="runs of each task (default: 1)")
    add("--concurrency", metavar="N", type=int, default=1, help="runs at once (default: 1)")
    add("--max-cost-usd", metavar="USD", type=float, help="stop at this cost for the comparison")
    add(
        "--price",
        metavar="[MODEL=]IN,OUT",
        action="append",
        help="US dollars for a million tokens, for a model whose price is unknown",
    )
    add("--out", metavar="DIR", help="for the results and the report (default: TASKS-comparison)")
    add("--fresh", action="store_true", help="reuse no saved result")
    add("--json", action="store_true", help="print the figures as JSON")
    add = command.add_argument_group("for a task file that is ambiguous").add_argument
    add("--question-column", type=as_utf8, metavar="NAME", help="a header, or a position from 1")
    add("--answer-column", type=as_utf8, metavar="NAME", help="a header, or a position from 1")
    add("--sheet", type=as_utf8, metavar="NAME", help="a workbook's sheet, or a JSON object's list")
    add("--delimiter", type=as_utf8, metavar="C", help="one character, tab or none")
    add("--encoding", metavar="NAME", help="such as gb18030 or cp1252")
    add("--decimal", metavar="MARK", help="the decimal mark in expected answers: . or ,")
