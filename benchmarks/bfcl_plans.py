"""How often a real planner's calls are the gold ones, on a sample of the BFCL's requests.

    python -m benchmarks.bfcl_plans FOLDER [--sample 30]

FOLDER holds parallel_multiple.jsonl and parallel_multiple_answers.jsonl. No call is made.
"""

import argparse
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from benchmarks.bfcl_schemas import accepted, read_lines
from benchmarks.stand_ins import Call, ToolDescription
from forethought import create_rewoo
from forethought.comparison.statistics import wilson_interval


def planned_calls(model: str, row: dict[str, Any]) -> list[Call]:
    tools = [ToolDescription(**function).as_tool() for function in row["function"]]
    graph = create_rewoo(model, tools, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": row["id"]}}
    graph.invoke({"messages": row["question"][0]}, config, interrupt_before=["worker", "solver"])
    plan = graph.get_state(config).values["plan"] or {"steps": []}
    return [(step["tool"], step["args"]) for step in plan["steps"] if "tool" in step]


def folded(value: Any) -> Any:
    """Text counts without its case, spaces and punctuation."""
    if isinstance(value, dict):
        return {key: folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(folded, value))
    return re.sub(r"[\s,./_*^-]", "", value.casefold()) if isinstance(value, str) else value


def golds_met(calls: list[Call], golds: list[tuple[str, Any]]) -> int:
    """Each call meets at most one."""
    unused = [(name, folded(args)) for name, args in calls]
    for name, gold in golds:
        forms = [(name, folded(args)) for args in accepted(gold)]
        if met := next((call for call in unused if call in forms), None):
            unused.remove(met)
    return len(calls) - len(unused)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--sample", type=int, default=30)
    args = parser.parse_args()
    rows = read_lines(args.folder / "parallel_multiple.jsonl")
    answers = {a["id"]: a for a in read_lines(args.folder / "parallel_multiple_answers.jsonl")}
    random.Random(0).shuffle(rows)
    exact, met_count, gold_count = [], 0, 0
    rows, pool = rows[: args.sample], ThreadPoolExecutor(args.concurrency)
    for row, calls in zip(rows, pool.map(partial(planned_calls, args.model), rows), strict=True):
        golds = [gold for each in answers[row["id"]]["ground_truth"] for gold in each.items()]
        met = golds_met(calls, golds)
        exact.append(met == len(golds) == len(calls))
        met_count, gold_count = met_count + met, gold_count + len(golds)
        print(f"{row['id']}: {met} of {len(golds)}", "" if exact[-1] else calls, flush=True)
    low, high = wilson_interval(exact)
    print(f"Plans with just the gold calls: {sum(exact)} of {len(exact)} ({low:.0%} to {high:.0%})")
    print(f"Gold calls that were planned: {met_count} of {gold_count}")


if __name__ == "__main__":
    main()
