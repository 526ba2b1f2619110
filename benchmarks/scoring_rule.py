"""The scoring rule against the verdicts on GSM8K's published model solutions.

    python -m benchmarks.scoring_rule FILE [--part tune] [--show]

FILE is grade_school_math/data/example_model_solutions.jsonl of github.com/openai/grade-school-math.
The rule was tuned on its first 400 problems. The other 919 are for the report.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.bfcl_schemas import read_lines
from forethought.comparison.scoring.rule import verdict_on

PARTS = {"tune": slice(400), "report": slice(400, None)}


def as_prose(solution: str) -> str:
    """Take out the line that gives the answer, and the calls of the calculator."""
    return re.sub(r"<<.*?>>|\nA: .*", "", solution)


FORMS: dict[str, Callable[[str], str]] = {"as published": str, "without the answer line": as_prose}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--show", action="store_true", help="print each sure verdict that is wrong")
    args = parser.parse_args()
    print("| Solutions | Count | Surely right, but wrong | Surely wrong, but right | Unsure |")
    print("|---|---|---|---|---|")
    for name, form in FORMS.items():
        counts: Counter[str] = Counter()
        for row in read_lines(args.file)[PARTS[args.part]]:
            expected = row["ground_truth"].rpartition("A: ")[2]
            for graded in (each for each in row.values() if isinstance(each, dict)):
                answer = form(graded["solution"])
                verdict = verdict_on(answer, expected, row["question"])
                mistaken = verdict.sure and verdict.right != graded["is_correct"]
                counts[verdict.name if mistaken else "agrees" if verdict.sure else "unsure"] += 1
                if mistaken and args.show:
                    print(f"\n{verdict.name}, for {expected}:\n{graded['solution']}")
        unsure = f"{counts['unsure']}: {counts['unsure'] / counts.total():.1%}"
        print(f"| {name} | {counts.total():,} | {counts['RIGHT']} | {counts['WRONG']} | {unsure} |")


if __name__ == "__main__":
    main()
