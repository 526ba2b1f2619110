"""Right answers on the model-written tasks in benchmarks/tasks, beside `create_agent`.

    python -m benchmarks.local_accuracy [--set tune] [--patterns react,create_agent] [--out DIR]

Prompts are tuned on `tune` alone, and figures come from `frozen` alone.
"""

import argparse
from pathlib import Path

from langchain.agents import create_agent

from forethought import Comparison, calculator, compare, create_search_docs
from forethought.comparison.outcome import COLUMNS
from forethought.models.catalog import ModelSource
from forethought.prompts import formats, instructions

PEER = "create_agent"
CONTENDERS = f"react,rewoo,plan_execute,hybrid,act,direct,{PEER}"


def print_table(comparison: Comparison, groups: str = "") -> None:
    """The figures, and the right answers for each value of the tasks' column `groups`."""
    values = sorted({task.extra[groups] for task in comparison.tasks}) if groups else []
    print("|", " | ".join([*COLUMNS, *values]), "|")
    for row, results in zip(comparison.rows(), comparison.by_pattern.values(), strict=True):
        marks = ([r.correct for r in results if r.task.extra[groups] == value] for value in values)
        print("|", " | ".join([*row, *(f"{m.count(True)}/{len(m)}" for m in marks)]), "|")
    print(*comparison.notes(), comparison.recommendation, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--set", choices=("tune", "frozen"), default="frozen")
    parser.add_argument("--patterns", default=CONTENDERS)
    parser.add_argument("--out", help="keep the results here, and carry on from them")
    args = parser.parse_args()
    folder, names = Path(__file__).parent / "tasks" / args.set, args.patterns.split(",")
    tools, graphs = [create_search_docs(folder / "notes"), calculator], {}
    if PEER in names:
        chat, prompt = ModelSource(args.model, {}).open().chat, instructions.AGENT
        graphs[PEER] = create_agent(chat, tools, system_prompt=f"{prompt} {formats.LANGUAGE}")
    patterns = [name for name in names if name != PEER]
    comparison = compare(
        folder / "tasks.jsonl",
        patterns,
        model=args.model,
        tools=tools,
        graphs=graphs,
        out=args.out,
        concurrency=args.concurrency,
    )
    print_table(comparison, "language")


if __name__ == "__main__":
    main()
