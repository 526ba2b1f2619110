"""Note what a report leaves out: replaced plans, what programs can call, and unfinished work."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, TypedDict

from forethought.engine.node_run import NodeRun
from forethought.events import Event
from forethought.plan.kind import kind_of
from forethought.plan.records import FINAL, title, unstarted
from forethought.state import Plan, RunState, Step
from forethought.text.values import plain

VERSION = 1
_SHOWN = (
    *("status", "goal", "tool", "args", "code", "item", "worker", "reused", "steps"),
    *("result", "error", "started", "seconds", "attempts"),
)

current_step: ContextVar[str] = ContextVar("step", default="")
"""The id of the step whose work this is."""
_in_other_graph: ContextVar[bool] = ContextVar("in_other_graph", default=False)


class Rejection(TypedDict):
    at: float
    message: str
    plan: str


class Entries(TypedDict):
    """It is stored with a trial, under the key `journal`."""

    version: int
    began: float
    """A user's graph may run several turns. This is of the last one."""
    planned: dict[str, Step]
    """By id, every step that was planned, whether or not it stayed in the plan."""
    planned_at: list[float]
    """When each round of planning ended."""
    ended_at: dict[str, float]
    """When each step ended that never started, such as a call with wrong arguments."""
    proposed: list[str]
    """The steps of a plan that was put to a person, and not approved."""
    rejections: list[Rejection]
    can_call: dict[str, list[str]]
    """By the id of a code step, its tools."""
    changing: list[str]
    """Of the tools that were planned or called, those that are not `read_only`."""
    retries: dict[str, list[str]]
    """By step id, why its tool was called again."""
    so_far: dict[str, Any] | None
    """For a run with no report: the `plan`, `steps` and `details` that one would have had."""


def parent_of(step_id: str) -> str:
    """`E3[0]` for `E3[0]/E1`, `E3` for that, and then nothing."""
    return step_id[: max(step_id.rfind("/"), step_id.rfind("["), 0)]


class Journal:
    def __init__(self) -> None:
        self._begin("")

    def _begin(self, turn: str) -> None:
        self._turn = turn
        self._entries = Entries(
            version=VERSION,
            began=time.time(),
            planned={},
            planned_at=[],
            ended_at={},
            proposed=[],
            rejections=[],
            can_call={},
            changing=[],
            retries={},
            so_far=None,
        )
        self._plan: Plan | None = None
        self._state: RunState = {}
        self._inner_states: dict[str, RunState] = {}
        self._heard: dict[str, dict[str, Any]] = {}
        self._changing: set[str] = set()

    def follow(self, run: NodeRun) -> None:
        """Keep a node's state, and hear its events."""
        is_top = not (run.quiet or current_step.get())
        is_nested = run.state["turn"]["key"] == self._turn
        # A graph inside a foreign subagent has steps of its own, with the same ids as ours.
        if _in_other_graph.get() or not (is_top or is_nested or run.scope):
            _in_other_graph.set(True)
        elif is_top:
            if not is_nested:
                self._begin(run.state["turn"]["key"])
            self._state, run.emit = run.state, partial(self._pass_on, run, run.emit)
            self._note_approval(run)
        else:
            self._inner_states[run.scope] = run.state
            current_step.set(run.scope.removesuffix("/"))

    def entries(self, *, has_report: bool) -> Entries | None:
        """None for a graph that has none of Forethought's nodes."""
        if not self._turn:
            return None
        so_far = None if has_report else self._so_far()
        entries = {**self._entries, "changing": sorted(self._changing), "so_far": so_far}
        return plain(entries)  # type: ignore[no-any-return]

    def _pass_on(self, run: NodeRun, emit: Callable[[Event], None], event: Any) -> None:
        match event:
            case {"type": "plan_made", "plan": plan}:
                self._plan, self._entries["proposed"] = plan, []
                self._entries["planned_at"].append(time.time())
                self._note_steps(run, plan["steps"])
            case {"type": "step_started", "id": name}:
                current_step.set(name)
                started = self._heard.get(name, {}).get("started") or time.time()  # before a pause
                self._heard[name] = {**event, "status": "unfinished", "started": started}
                self._note_tools(run, [event["tool"]])
            case {"type": "step_finished" | "step_failed", "id": name}:
                current_step.set(parent_of(name))
                step = self._heard.setdefault(name, {})
                took = time.time() - step["started"] if "started" in step else None
                if took is None:
                    self._entries["ended_at"][name] = time.time()
                step |= {"status": "done", "seconds": took, **event}
            case {"type": "retry", "what": "tool", "name": name, "reason": reason}:
                self._entries["retries"].setdefault(name, []).append(reason)
        emit(event)

    def _note_approval(self, run: NodeRun) -> None:
        entries, objection = self._entries, run.state.get("objection") or {}
        if proposal := run.state.get("proposal"):
            steps = [step for step in proposal["steps"] if step["id"] not in run.state["records"]]
            entries["proposed"] = [step["id"] for step in steps]
            self._note_steps(run, run.plan(proposal)["steps"])
        elif entries["proposed"] and "message" in objection:
            listing = "\n".join(f"{s['id']}: {title(s)}" for s in objection["plan"]["steps"])
            said = objection["message"]
            entries["rejections"].append(Rejection(at=time.time(), message=said, plan=listing))
            entries["proposed"] = []

    def _note_steps(self, run: NodeRun, steps: list[Step]) -> None:
        for step in steps:
            if self._entries["planned"].get(step["id"]) != step:
                self._entries["planned"][step["id"]] = step
                tools = kind_of(step).tools(step, run.toolbox.specs)
                self._note_tools(run, tools)
                if "code" in step:
                    self._entries["can_call"][step["id"]] = tools

    def _note_tools(self, run: NodeRun, names: list[str]) -> None:
        specs = run.toolbox.specs
        self._changing.update(n for n in names if n in specs and not specs[n].read_only)

    def _so_far(self) -> dict[str, Any]:
        """A node that raised has stored nothing, so its events stand in for its records."""
        steps: dict[str, dict[str, Any]] = {
            step["id"]: {**unstarted(step, {step["id"]: 0}), "status": "not run"}
            for step in (self._plan["steps"] if self._plan else [])
        }
        for name, heard in dict(self._heard).items():
            known = steps.get(name, {})
            # The event of a program has its code as its goal.
            steps[name] = known | heard | ({"goal": known["goal"]} if "code" in known else {})
        for scope, state in [*self._inner_states.items(), ("", self._state)]:
            for key, record in state.get("records", {}).items():
                known = steps.get(scope + key, {})
                waits = record["status"] == "waiting" and "approved" not in record
                if record["status"] in FINAL or (waits and known.get("status") not in FINAL):
                    steps[scope + key] = known | dict(record)
        for name in [name for name, step in steps.items() if step["status"] == "waiting"]:
            while (name := parent_of(name)) in steps and steps[name]["status"] not in FINAL:
                steps[name]["status"] = "waiting"
        return {
            "plan": self._plan,
            "steps": [
                {"id": name, **{key: step[key] for key in _SHOWN if key in step}}
                for name, step in steps.items()
            ],
            "details": {"replans": self._state.get("replans", []), **self._state["details"]},
        }
