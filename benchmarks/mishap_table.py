"""The tests' table of mishaps, for LangChain's `create_agent` on its defaults beside our patterns.

    python -m benchmarks.mishap_table

The model is scripted, so this measures handling, not accuracy. A "yes" holds streamed and not.
"""

from langchain.agents import create_agent

from forethought import PATTERNS
from tests.mishaps import MISHAPS, try_mishap

BUILDERS = {"create_agent": ("react", create_agent), **{name: (name, None) for name in PATTERNS}}


def verdict(mishap, pattern, build):
    for way in ("invoke", "stream"):
        trial = try_mishap(mishap, pattern, way, patience=10, build=build)
        if not trial.came_through:
            how = type(trial.error).__name__ if trial.error else "wrong or no answer"
            return f"no: {how}"
    return "yes" if trial.arose else "n/a"


def main():
    print(f"| Mishap | {' | '.join(BUILDERS)} |\n{'|---' * (len(BUILDERS) + 1)}|")
    rows = []
    for mishap in MISHAPS:
        rows.append([verdict(mishap, *each) for each in BUILDERS.values()])
        print(f"| {mishap.name} | {' | '.join(rows[-1])} |", flush=True)
    totals = [
        f"{column.count('yes')} of {len(rows) - column.count('n/a')}"
        for column in zip(*rows, strict=True)
    ]
    print(f"| **Came through** | {' | '.join(totals)} |")


if __name__ == "__main__":
    main()
