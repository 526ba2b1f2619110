"""Work for the timing benchmarks, and a scripted endpoint that asks for it."""

import json
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from forethought import PATTERNS, Limits
from tests.endpoint import Endpoint, Say

PEER = "create_agent"
QUESTION = {"messages": [("user", "Do the work.")]}
ROOMY = Limits(
    max_iterations=10_000, max_plan_steps=10_000, max_model_calls=10_000, max_tool_calls=10_000
)


@dataclass(frozen=True)
class Work:
    """Calls of the tool `work`: for each its arguments, and the numbers of those it waits for."""

    calls: list[tuple[dict[str, Any], list[int]]]
    model_seconds: float = 0
    plan_seconds: float | None = None
    """How long a plan takes to write, where that is longer than other replies."""
    as_goals: bool = False
    """The plan has a goal for each call, which an agent then makes."""

    def critical_path(self) -> float:
        return max(self._ends(lambda args: args["seconds"]))

    def levels(self) -> list[list[dict[str, Any]]]:
        levels: dict[float, list[dict[str, Any]]] = {}
        for (args, _), depth in zip(self.calls, self._ends(lambda args: 1), strict=True):
            levels.setdefault(depth, []).append(args)
        return [levels[depth] for depth in sorted(levels)]

    def plan(self) -> dict[str, Any]:
        steps = []
        for number, (args, needs) in enumerate(self.calls, 1):
            work = (
                {"goal": f"Do part {number}"} if self.as_goals else {"tool": "work", "args": args}
            )
            steps.append({"id": f"E{number}", **work, "needs": _ids(needs)})
        return {"steps": steps}

    def _ends(self, length: Callable[[dict[str, Any]], float]) -> list[float]:
        ends: list[float] = []
        for args, needs in self.calls:
            ends.append(max((ends[n] for n in needs), default=0) + length(args))
        return ends


def _ids(numbers: list[int]) -> list[str]:
    return [f"E{number + 1}" for number in numbers]


def chain(count: int) -> Work:
    return Work([({"number": n}, [n - 1] if n else []) for n in range(count)])


def goals(count: int) -> Work:
    return replace(chain(count), as_goals=True)


def fan(count: int) -> Work:
    return Work([({"number": n}, []) for n in range(count)])


def build(name: str, model: ChatOpenAI, tool: Callable[..., Any], **options: Any) -> Any:
    if name == PEER:
        return create_agent(model, [tool], **options)
    return PATTERNS[name](model, [tool], **{"limits": ROOMY, **options})


@contextmanager
def model_for(work: Work) -> Iterator[ChatOpenAI]:
    """The endpoint has a process of its own, so that none of its time or memory is counted."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(work, theirs), daemon=True)
    process.start()
    try:
        yield ChatOpenAI(model="scripted", base_url=ours.recv(), api_key="none")
    finally:
        process.kill()
        process.join()


def _serve(work: Work, pipe: Any) -> None:
    levels, plan = work.levels()[: 1 if work.as_goals else None], json.dumps(work.plan())

    def reply(body: dict[str, Any]) -> Say:
        endpoint.requests.clear()
        done = sum(message["role"] == "assistant" for message in body["messages"])
        if body.get("tools") and done < len(levels):
            return Say(calls=[("work", args) for args in levels[done]], seconds=work.model_seconds)
        if '{"steps"' in body["messages"][0]["content"]:
            return Say(plan, seconds=work.plan_seconds or work.model_seconds)
        return Say("All done.", seconds=work.model_seconds)

    with Endpoint(reply) as endpoint:
        pipe.send(endpoint.url)
        pipe.recv()
