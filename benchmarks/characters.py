"""Count the characters to and from a scripted model that makes a task's calls, and no others.

Every contender talks to the same loopback endpoint through `ChatOpenAI`. Request and reply bodies
are counted whole, as compact JSON.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent

from benchmarks.stand_ins import Call, ToolDescription
from forethought import create_rewoo
from tests.endpoint import Endpoint, Say, completion
from tests.mishaps import role_of

ANSWER = (
    "I have looked up all that you asked for. The first search gave what the later ones needed, "
    "and each of them succeeded. Tell me if you would like the full details of any of the results."
)
PARTS = ("tools", "other instructions", "request and results", "replies")

Body = dict[str, Any]


@dataclass(frozen=True)
class Step:
    tool: str
    planned: dict[str, Any]
    """The arguments with references, as a planner writes them."""
    args: dict[str, Any]
    level: int
    """How many steps lie in the longest chain before it."""


@dataclass(frozen=True)
class Task:
    request: str
    steps: list[Step]

    @property
    def plan(self) -> Body:
        steps = enumerate(self.steps, 1)
        return {"steps": [{"id": f"E{n}", "tool": s.tool, "args": s.planned} for n, s in steps]}


@dataclass(frozen=True)
class Cost:
    parts: Counter[str]
    requests: list[Body]

    @property
    def characters(self) -> int:
        return self.parts.total()


Contender = Callable[[Task], Cost]


class Bench:
    """Makes contenders that share the tools, their results and the endpoint."""

    def __init__(
        self, endpoint: Endpoint, tools: Sequence[ToolDescription], result: Callable[[Call], Any]
    ) -> None:
        self._endpoint = endpoint
        self._made: list[Call] = []

        def perform(call: Call) -> Any:
            self._made.append(call)
            return result(call)

        self._tools = [tool.as_tool(perform) for tool in tools]

    def peer(self) -> Contender:
        """`create_agent` at its cheapest: no system prompt, no thoughts, calls in parallel."""
        graph = create_agent(self._endpoint.model(), self._tools)

        def replies(task: Task) -> Iterator[Say]:
            for level in sorted({step.level for step in task.steps}):
                yield Say(calls=[(s.tool, s.args) for s in task.steps if s.level == level])
            yield Say(ANSWER)

        def run(task: Task) -> Cost:
            script = replies(task)
            return self._run(graph, task, {}, lambda body: next(script))

        return run

    def rewoo(self, *, saved: bool = False, **options: Any) -> Contender:
        """The planner writes the whole plan each time that it is asked."""
        graph = create_rewoo(self._endpoint.model(), self._tools, **options)

        def run(task: Task) -> Cost:
            def reply(body: Body) -> Say:
                plan = json.dumps(task.plan, ensure_ascii=False)
                return Say(plan if is_for_planner(body) else ANSWER)

            given = {"saved_plan": {"version": 1, **task.plan}} if saved else {}
            return self._run(graph, task, given, reply)

        return run

    def _run(self, graph: Any, task: Task, given: Body, reply: Callable[[Body], Say]) -> Cost:
        cost = Cost(Counter(), [])

        def counted(body: Body) -> Say:
            said = reply(body)
            cost.requests.append(body)
            cost.parts.update(_parts_of(body), replies=_size(completion(said, body, 1)))
            return said

        self._endpoint.script = counted
        self._endpoint.requests.clear()
        self._made.clear()
        result = graph.invoke({"messages": [("user", task.request)], **given})
        gold = [(step.tool, step.args) for step in task.steps]
        if _unordered(self._made) != _unordered(gold) or result["messages"][-1].text != ANSWER:
            raise AssertionError(f"{task.request!r} called {self._made}, and not {gold}")
        return cost


def print_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    print(lines[0], "|---" * len(head) + "|", *lines[1:], "", sep="\n", flush=True)


def is_for_planner(body: Body) -> bool:
    return role_of(body) == "planner"


def _parts_of(body: Body) -> dict[str, int]:
    system = "".join(m["content"] for m in body["messages"] if m["role"] == "system")
    signatures = system.partition("Tools:\n")[2].partition("\n\n")[0]
    native = _size(body["tools"]) if "tools" in body else 0
    sizes = (
        native + _size(signatures),
        _size(system) - _size(signatures),
        _size(body) - native - _size(system),
    )
    return dict(zip(PARTS, sizes, strict=False))


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) if value else 0


def _unordered(calls: list[Call]) -> list[Call]:
    return sorted(calls, key=lambda call: json.dumps(call, sort_keys=True))
