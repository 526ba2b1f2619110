"""Characters to and from the model on a stream of requests that mostly recur, with a plan library.

    python -m benchmarks.library_characters [--requests 200] [--recurring 0.8] [--tools 11 30 60]

The model is scripted, so this says what a right answer costs, and nothing about accuracy.
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import Any

from langgraph.store.memory import InMemoryStore

from benchmarks.characters import ANSWER, Bench, Contender, Cost, Step, Task, print_table
from benchmarks.stand_ins import Call, ToolDescription
from forethought import PlanLibrary
from tests.endpoint import Endpoint, Say, text_of
from tests.mishaps import role_of

THINGS = (
    "loan",
    "parcel",
    "invoice",
    "ticket",
    "permit",
    "booking",
    "claim",
    "lease",
    "visa",
    "fine",
)
NAMES = ("Pia Lund", "Jon Aker", "Ada Berg", "Ole Moe", "Siv Dahl", "Per Holm", "Eva Strand")
WORDINGS = ("Renew {name}'s late {thing}.", "Could you extend the overdue {thing} of {name}?")
REWORDED = 0.3
KINDS = 5


@dataclass(frozen=True)
class Asked(Task):
    name: str = ""


def tools_for(count: int) -> list[ToolDescription]:
    """A search for members, and then for each kind of thing a search and a change."""

    def tool(name: str, description: str, /, **fields: str) -> ToolDescription:
        properties = {k: {"type": "string", "description": v} for k, v in fields.items()}
        parameters = {"type": "object", "properties": properties, "required": list(fields)[:1]}
        returns = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
        return ToolDescription(name, description, parameters, returns)

    tools = [tool("find_member", "Find a member in the register.", name="The member's full name.")]
    for number in range(count):
        thing = THINGS[number] if number < len(THINGS) else f"form{number}"
        about = {"member": "The member's id.", "branch": "Look only at this branch's records."}
        tools.append(tool(f"late_{thing}", f"Find a member's {thing} that is overdue.", **about))
        about = {"id": f"The {thing}'s id.", "note": "A note for the member, in plain text."}
        tools.append(tool(f"renew_{thing}", f"Renew a {thing} for the usual period.", **about))
    return tools[:count]


def stream(count: int, recurring: float, things: int) -> Iterator[Asked]:
    """Each request takes three dependent calls. One that does not recur has a clause of its own."""
    chance = random.Random(0)
    one_offs = chance.sample(range(count), round(count * (1 - recurring)))
    for number in range(count):
        thing, name = chance.choice(THINGS[:things]), chance.choice(NAMES)
        request = WORDINGS[chance.random() < REWORDED].format(name=name, thing=thing)
        if number in one_offs:
            request += f" This concerns only case{number}, not the others."
        steps = [
            Step("find_member", {"name": name}, {"name": name}, 0),
            Step(f"late_{thing}", {"member": "{{E1.id}}"}, {"member": "find_member"}, 1),
            Step(f"renew_{thing}", {"id": "{{E2.id}}"}, {"id": f"late_{thing}"}, 2),
        ]
        yield Asked(request, steps, name)


def with_library(bench: Bench) -> Contender:
    """The library begins empty, and each plan that the planner writes is added."""
    library = PlanLibrary(InMemoryStore())

    def pick(task: Any, body: dict[str, Any]) -> Say | None:
        if role_of(body) == "planner":
            return None
        _, found, rest = text_of(body).partition("Entry ")
        entry = {"entry": rest.partition(":")[0], "inputs": {"name": task.name}}
        return Say(json.dumps(entry) if found else ANSWER)

    run = bench.rewoo(plan_library=library, reply=pick)

    def run_and_add(task: Task) -> Cost:
        cost = run(task)
        if any(role_of(body) == "planner" for body in cost.requests):
            library.add(task.request, {"version": 1, **task.plan})
        return cost

    return run_and_add


def measure(endpoint: Endpoint, tools: int, tasks: list[Asked]) -> dict[str, list[Cost]]:
    def result(call: Call) -> dict[str, str]:
        return {"id": call[0], "details": "x" * 100}

    bench = Bench(endpoint, tools_for(tools), result)
    runs = {"`create_agent`": bench.peer(), "ReWOO": bench.rewoo(), "library": with_library(bench)}
    return {name: list(map(run, tasks)) for name, run in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--recurring", type=float, default=0.8)
    parser.add_argument("--tools", type=int, nargs="+", default=[11, 30, 60])
    args = parser.parse_args()
    rows = []
    for tools in args.tools:
        tasks = list(stream(args.requests, args.recurring, min(KINDS, (tools - 1) // 2)))
        with Endpoint() as endpoint:
            costs = measure(endpoint, tools, tasks)
        means = {
            name: (mean(c.characters for c in own), mean(c.priced for c in own))
            for name, own in costs.items()
        }
        for name, own in costs.items():
            planned = mean(any(role_of(b) == "planner" for b in c.requests) for c in own)
            pairs = zip(means[name], means["`create_agent`"], strict=True)
            cells = [f"{ours:,.0f} ({peers / ours:.1f}×)" for ours, peers in pairs]
            rows.append([str(tools), name, f"{planned:.0%}", *cells])
    print_table(["Tools", "", "Planned", "Characters", "Priced with caching"], rows)


if __name__ == "__main__":
    main()
