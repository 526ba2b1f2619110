"""Count the characters to and from a scripted model that makes a task's calls, and no others.

Every contender talks to the same loopback endpoint through `ChatOpenAI`. Request and reply bodies
are counted whole, as compact JSON.
"""

import json
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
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

CACHED_PRICE, REPLY_PRICE = 0.1, 5
"""Of a character that is read from a prompt cache, and of one that the model writes."""
SHORTEST_CACHED = 4096
"""Providers cache no prefix of less than about 1,024 tokens."""

_COMPACT: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}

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


class PromptCache:
    """A provider's, which keeps every request that it has been sent, at no charge."""

    def __init__(self) -> None:
        self._seen: list[str] = []

    def price(self, body: Body, said: Say) -> float:
        """In characters of uncached input."""
        prompt = json.dumps([body.get("tools"), body["messages"]], **_COMPACT)
        place = bisect(self._seen, prompt)
        nearest = self._seen[max(place - 1, 0) : place + 1]
        cached = max((len(commonprefix([prompt, each])) for each in nearest), default=0)  # noqa: RUF071
        self._seen.insert(place, prompt)
        saved = cached * (1 - CACHED_PRICE) if cached >= SHORTEST_CACHED else 0
        written = completion(said, body, 1)["choices"][0]["message"]
        calls = [call["function"] for call in written.get("tool_calls", ())]
        return len(prompt) - saved + REPLY_PRICE * (len(written["content"] or "") + _size(calls))


@dataclass
class Cost:
    parts: Counter[str]
    requests: list[Body]
    priced: float = 0
    """What it comes to with a prompt cache, in characters of uncached input."""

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
        self._caches: dict[Any, PromptCache] = defaultdict(PromptCache)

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

    def rewoo(
        self,
        *,
        saved: bool = False,
        reply: Callable[[Task, Body], Say | None] = lambda task, body: None,
        **options: Any,
    ) -> Contender:
        """The planner writes the whole plan each time that it is asked, unless `reply` has one."""
        graph = create_rewoo(self._endpoint.model(), self._tools, **options)

        def run(task: Task) -> Cost:
            def script(body: Body) -> Say:
                plan = json.dumps(task.plan, ensure_ascii=False)
                return reply(task, body) or Say(plan if is_for_planner(body) else ANSWER)

            given = {"saved_plan": {"version": 1, **task.plan}} if saved else {}
            return self._run(graph, task, given, script)

        return run

    def _run(self, graph: Any, task: Task, given: Body, reply: Callable[[Body], Say]) -> Cost:
        cost = Cost(Counter(), [])

        def counted(body: Body) -> Say:
            said = reply(body)
            cost.requests.append(body)
            cost.priced += self._caches[graph].price(body, said)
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
    return len(json.dumps(value, **_COMPACT)) if value else 0


def _unordered(calls: list[Call]) -> list[Call]:
    return sorted(calls, key=lambda call: json.dumps(call, sort_keys=True))
