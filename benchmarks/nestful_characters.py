"""Characters to and from the model on NESTFUL's gold plans, beside LangChain's `create_agent`.

    python -m benchmarks.nestful_characters FOLDER [--max-tools 3,5,8] [--embeddings]

FOLDER holds pairs of NAME-spec.json and NAME-data.json. The model is scripted, so this says what a
right answer costs, and nothing about accuracy.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from langchain_core.embeddings import Embeddings

from benchmarks.characters import PARTS, Bench, Cost, Task, is_for_planner, print_table
from benchmarks.nestful import Suite, read_suites
from benchmarks.signature_losses import facts_of
from benchmarks.stand_ins import Call
from tests.endpoint import Endpoint, text_of


def bench_for(suite: Suite, endpoint: Endpoint, padding: int, *, declared: bool = True) -> Bench:
    def result(call: Call) -> Any:
        return {**suite.results[call[0]], **({"padding": "x" * padding} if padding else {})}

    tools = suite.tools if declared else [replace(tool, returns=None) for tool in suite.tools]
    return Bench(endpoint, tools, result)


def totals(costs: Sequence[Cost], peer: Sequence[Cost]) -> list[str]:
    ours, theirs = (mean(cost.characters for cost in side) for side in (costs, peer))
    calls = mean(len(cost.requests) for cost in costs)
    priced, peers = (mean(cost.priced for cost in side) for side in (costs, peer))
    cached = f"{priced:,.0f} ({peers / priced:.2f}×)"
    return [f"{calls:.1f}", f"{ours:,.0f}", f"{theirs / ours:.1f}×", cached]


def recall(tasks: Sequence[Task], costs: Sequence[Cost]) -> list[str]:
    """Of the gold tools, those described in the first request; of the tasks, those asked twice."""
    shown = [
        f"- {tool}(" in text_of(cost.requests[0])
        for task, cost in zip(tasks, costs, strict=True)
        for tool in {step.tool for step in task.steps}
    ]
    again = [sum(map(is_for_planner, cost.requests)) > 1 for cost in costs]
    return [f"{mean(shown):.0%}", f"{mean(again):.0%}"]


def report_whole(suite: Suite, endpoint: Endpoint, padding: int) -> list[Cost]:
    """Every tool is described. Gives the peer's costs."""
    bench = bench_for(suite, endpoint, padding)
    undeclared = bench_for(suite, endpoint, padding, declared=False)
    contenders = {
        "`create_agent`": bench.peer(),
        "ReWOO": bench.rewoo(),
        "ReWOO, results not declared": undeclared.rewoo(),
        "ReWOO, saved plan": bench.rewoo(saved=True),
    }
    costs = {name: list(map(run, suite.tasks)) for name, run in contenders.items()}
    peer = costs["`create_agent`"]
    rows = [
        [name, *totals(own, peer), *(f"{mean(c.parts[part] for c in own):,.0f}" for part in PARTS)]
        for name, own in costs.items()
    ]
    print_table(
        [
            "",
            "Model calls",
            "Characters",
            "Fewer",
            "Priced with caching",
            *map(str.capitalize, PARTS),
        ],
        rows,
    )
    return peer


def report_shortlists(
    suite: Suite,
    bench: Bench,
    peer: list[Cost],
    sizes: list[int],
    rankings: dict[str, Embeddings | None],
) -> None:
    # The ranking was tuned on the other half.
    tasks, peer = suite.tasks[1::2], peer[1::2]
    print(f"Shortlists, on every second task ({len(tasks)}):\n")
    rows = [["`create_agent`", "all", "", "", *totals(peer, peer)]]
    for name, embeddings in rankings.items():
        for size in sizes:
            costs = list(map(bench.rewoo(max_tools=size, embeddings=embeddings), tasks))
            rows.append([name, str(size), *recall(tasks, costs), *totals(costs, peer)])
    head = [
        "Ranking",
        "Tools",
        "Recall",
        "Second tries",
        "Model calls",
        "Characters",
        "Fewer",
        "Priced with caching",
    ]
    print_table(head, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--max-tools", default="3,5,8", help="the sizes of shortlist to try")
    parser.add_argument("--embeddings", action="store_true", help="also rank with MiniLM")
    parser.add_argument("--padding", type=int, default=0, help="characters to add to each result")
    args = parser.parse_args()
    sizes = [int(size) for size in args.max_tools.split(",")]
    rankings: dict[str, Embeddings | None] = {"words": None}
    if args.embeddings:
        from benchmarks.minilm import MiniLM

        rankings["words and MiniLM"] = MiniLM()
    for suite in read_suites(args.folder):
        facts = [fact.kept for tool in suite.tools for fact in facts_of(tool)]
        print(f"## {suite.name}: {len(suite.tools)} tools, {len(suite.tasks)} tasks\n")
        print(f"Skipped {suite.skipped.total()} plans: {dict(suite.skipped.most_common())}")
        print(f"The signatures lose {facts.count(False)} of {len(facts)} facts.\n")
        with Endpoint() as endpoint:
            peer = report_whole(suite, endpoint, args.padding)
            bench = bench_for(suite, endpoint, args.padding)
            report_shortlists(suite, bench, peer, sizes, rankings)


if __name__ == "__main__":
    main()
