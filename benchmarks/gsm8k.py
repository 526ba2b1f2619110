"""The one-call patterns on a sample of GSM8K.

    python -m benchmarks.gsm8k FILE [--sample 30] [--out DIR]

FILE holds GSM8K's test problems as JSON Lines.
"""

import argparse
import random
from pathlib import Path

from benchmarks.bfcl_schemas import read_lines
from forethought import Comparison, compare, create_plan_solve


def print_table(comparison: Comparison) -> None:
    for row in (comparison.table()[0], *comparison.rows()):
        print("|", " | ".join(row), "|")
    print(*comparison.notes(), comparison.recommendation, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--out", help="keep the results here, and carry on from them")
    args = parser.parse_args()
    rows = read_lines(args.file)
    random.Random(0).shuffle(rows)  # so that a larger sample holds a smaller one
    tasks = [(row["question"], row["answer"].rpartition("####")[2].strip()) for row in rows]
    graphs = {name: create_plan_solve(args.model, variant=name) for name in ("ps", "ps+")}
    print_table(
        compare(
            tasks[: args.sample],
            "direct,cot",
            model=args.model,
            graphs=graphs,
            out=args.out,
            concurrency=args.concurrency,
        )
    )


if __name__ == "__main__":
    main()
