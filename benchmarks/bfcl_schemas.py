"""Signatures and validation on the Berkeley Function Calling Leaderboard's schemas and calls.

    python -m benchmarks.bfcl_schemas FOLDER

FOLDER holds parallel_multiple.jsonl and parallel_multiple_answers.jsonl.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool

from benchmarks.signature_losses import facts_of, signature_of
from benchmarks.stand_ins import Call, ToolDescription
from forethought import Limits, create_react, create_rewoo
from forethought.testing import ScriptedModel, tool_call

LEFT_OUT = ""
"""The data's mark for an argument that may be left out."""
RIGHT = "arguments that fit its schema"
WAYS = ("plan step", "native call", "text call")


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def accepted(gold: Any) -> list[Any]:
    """Every value that `gold` stands for. An object lists the accepted values of each key."""
    if isinstance(gold, list):
        return [list(items) for items in product(*map(accepted, gold))]
    if not isinstance(gold, dict):
        return [gold]
    choices = [[value for each in listed for value in accepted(each)] for listed in gold.values()]
    return [
        {key: value for key, value in zip(gold, values, strict=True) if value != LEFT_OUT}
        for values in product(*choices)
    ]


def script_for(way: str, calls: list[Call]) -> list[Any]:
    if way == "plan step":
        steps = [{"id": f"E{n}", "tool": c[0], "args": c[1]} for n, c in enumerate(calls, 1)]
        return [{"steps": steps}, "Done."]
    if way == "native call":
        return [[tool_call(name, **args) for name, args in calls], "Done."]
    actions = (f"Action: {name}\nAction Input: {json.dumps(args)}" for name, args in calls)
    return ["Thought: I call.\n" + "\n".join(actions), "Final Answer: Done."]


class Trial:
    """Runs calls through real graphs, and sees what reaches the tools."""

    def __init__(self, tools: list[ToolDescription]) -> None:
        self.made: list[Call] = []
        self.replies: Iterator[Any] = iter(())
        model = ScriptedModel(lambda request: next(self.replies))
        given = [tool.as_tool(self.made.append) for tool in tools]
        limits = Limits(max_repairs=0, max_plan_steps=1000, max_tool_calls=1000)
        self.graphs = {
            "plan step": create_rewoo(model, given, limits=limits),
            "native call": create_react(model, given, limits=limits),
            "text call": create_react(model, given, limits=limits, protocol="text"),
        }

    def delivered(self, way: str, calls: list[Call]) -> list[Call]:
        self.made.clear()
        self.replies = iter(script_for(way, calls))
        self.graphs[way].invoke({"messages": [("user", "Make the calls.")]})
        return list(self.made)


def report_signatures(tools: list[ToolDescription]) -> int:
    facts = [(tool, fact) for tool in tools for fact in facts_of(tool)]
    lost = [(tool, fact) for tool, fact in facts if not fact.kept]
    kinds = Counter(fact.kind for _, fact in facts)
    print(f"{len(tools)} schemas, {len(facts)} facts {dict(kinds)}, {len(lost)} lost")
    for tool, fact in lost:
        print(f"  lost: {fact.kind} of {tool.name} at {fact.path}")
    as_json = sum(
        len(json.dumps(convert_to_openai_tool(tool.as_tool()), separators=(",", ":")))
        for tool in tools
    )
    ours = sum(len(signature_of(tool)) + 1 for tool in tools)
    print(f"Characters: JSON Schema {as_json:,}, signatures {ours:,}: {as_json / ours:.2f}x fewer")
    return len(lost)


def outcomes(tools: list[ToolDescription], calls: list[Call]) -> Iterator[tuple[str, str, str]]:
    """For each call and each way to make it: the way, what the call is, and what came of it."""
    trial, by_name = Trial(tools), {tool.name: tool for tool in tools}
    faults = [by_name[name].contradiction(args) for name, args in calls]
    for way in WAYS:
        # One wrong step stops a whole plan, so the wrong calls go one by one.
        made = trial.delivered(
            way, [c for c, fault in zip(calls, faults, strict=True) if not fault]
        )
        for call, fault in zip(calls, faults, strict=True):
            if fault:
                yield way, fault, "run" if trial.delivered(way, [call]) else "refused"
            else:
                yield way, RIGHT, "run" if call in made else "refused"


def report_calls(tools_by_id: dict[str, list[ToolDescription]], answers: list[Any]) -> int:
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    requests: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    gold_count = 0
    for answer in answers:
        golds = [gold for each in answer["ground_truth"] for gold in each.items()]
        gold_count += len(golds)
        calls = [(name, args) for name, gold in golds for args in accepted(gold)]
        for way, kind, outcome in outcomes(tools_by_id[answer["id"]], calls):
            counts[kind, outcome][way] += 1
            requests[kind, outcome][answer["id"].rpartition("_")[2]] = None
    print(f"\n{gold_count} gold calls, in every accepted form:\n")
    print(f"| The call has | Outcome | {' | '.join(WAYS)} | Requests |\n{'|---' * 6}|")
    for row, by_way in counts.items():
        named = (
            f"{len(requests[row])} in all" if row == (RIGHT, "run") else ", ".join(requests[row])
        )
        print(f"| {' | '.join([*row, *(str(by_way[way]) for way in WAYS), named])} |")
    wrongly_refused = counts[RIGHT, "refused"].total()
    print(f"\nRight calls refused or changed: {wrongly_refused}")
    return wrongly_refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    tools_by_id = {
        row["id"]: [ToolDescription(**function) for function in row["function"]]
        for row in read_lines(folder / "parallel_multiple.jsonl")
    }
    lost = report_signatures([tool for tools in tools_by_id.values() for tool in tools])
    refused = report_calls(tools_by_id, read_lines(folder / "parallel_multiple_answers.jsonl"))
    raise SystemExit(bool(lost or refused))


if __name__ == "__main__":
    main()
