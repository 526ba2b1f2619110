"""Run `read_only` steps while the planner is still writing.

Nothing here is stored or announced. A call reaches the worker only if the checked plan has the very
same step, with the same steps before it, and only within this process and this run.
"""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from forethought.engine.node_run import NodeRun
from forethought.parsing.unfinished import UnfinishedPlan
from forethought.plan.kinds.for_each import items_of
from forethought.plan.kinds.tool import arguments_of
from forethought.plan.references import ITEM
from forethought.plan.steps import dependencies, in_dependency_order, same_work
from forethought.plan.tool_spec import Specs
from forethought.runtime.head_start import EarlyCall, HeadStart
from forethought.runtime.modes import Abandoned, Started
from forethought.state import Plan, Step, Update
from forethought.tools.call import argument_error, attempt_tool
from forethought.tools.outcome import Outcome


@dataclass
class _Begun:
    step: Step
    result: Future[Any] = field(default_factory=Future)
    calls: dict[str, EarlyCall] = field(default_factory=dict)
    void: bool = False
    """No more calls start for it."""


class EarlyStart:
    """Watches the planner's reply. Create it in the node: the calls run in the node's context."""

    def __init__(self, run: NodeRun, shown: Specs) -> None:
        setup = run.setup
        allowed = setup.options.get("early_start") is not False and not setup.approve_plan
        allowed &= not setup.app.channels  # the app's state, or its middleware, may change a call
        self.tools = {
            name: tool
            for name, tool in (setup.toolbox.by_name.items() if allowed else ())
            if tool.spec.read_only and name in shown and name not in run.gated and not tool.is_graph
        }
        self._run, self._context, self._lock = run, copy_context(), threading.Lock()
        self._begun: dict[str, _Begun] = {}
        self.restart(thinking=False)

    def restart(self, *, thinking: bool) -> None:
        self.discard()
        self._reader = UnfinishedPlan(self._run.toolbox.specs, thinking=thinking)
        self._only_reads_so_far = True

    def feed(self, token: str) -> None:
        for step in self._reader.feed(token):
            if self._may_begin(step):
                begun = _Begun(step)
                inputs = {name: self._begun[name].result for name in dependencies(step)}
                begun.result, _ = self._spawn(partial(self._do_step, begun, inputs))
                self._begun[step["id"]] = begun
            else:
                self._only_reads_so_far &= step.get("tool") in self._run.toolbox.read_only

    def hand_over(self, plan: Plan) -> Update:
        """Give the worker the calls that `plan` has too."""
        kept: dict[str, _Begun] = {}
        steps = self._run.plan(plan)["steps"] if self._begun else []
        for step in in_dependency_order(steps):
            begun, inputs = self._begun.get(step["id"]), set(dependencies(step))
            same = begun and same_work(step, begun.step) and inputs <= set(dependencies(begun.step))
            if same and inputs <= kept.keys():
                kept[step["id"]] = self._begun.pop(step["id"])
        with self._lock:
            for begun in kept.values():
                begun.void = True
        calls = {name: call for begun in kept.values() for name, call in begun.calls.items()}
        self._run.budget.add({"tool_calls": -len(calls)})  # the worker counts them with its steps
        return {"head_start": HeadStart.of(calls, self._run.slots)} if calls else {}

    def discard(self) -> None:
        """Drop all that was not handed over. Its calls were made, so they stay counted."""
        with self._lock:
            for begun in self._begun.values():
                begun.void = True
                for call in begun.calls.values():
                    call.cancel()
            self._begun = {}

    def _may_begin(self, step: Step) -> bool:
        if step.get("tool") not in self.tools:  # it is unchecked, and may not even have a goal
            return False
        mode, inputs = self._run.setup.replan, dependencies(step)
        is_ordered = self._run.planning.order == "written"
        waits_its_turn = is_ordered and "needs" not in step and not self._only_reads_so_far
        return (
            step["id"] not in self._begun
            and len(self._begun) < self._run.limits.max_plan_steps
            and all(name in self._begun for name in inputs)
            and not (waits_its_turn or (mode == "each_step" and inputs))
        )

    async def _do_step(self, begun: _Begun, inputs: dict[str, Future[Any]]) -> Any:
        """Run a step once its inputs are known. Any fault only leaves it to the worker."""
        run, step, results = self._run, begun.step, {}
        for name, result in inputs.items():
            await run.mode.wait(result)
            results[name] = result.result()
        if "for_each" not in step:
            return await self._call(begun, step["id"], results)
        items = items_of(step, results)
        tasks = [
            self._spawn(partial(self._call, begun, f"{step['id']}[{n}]", {**results, ITEM: item}))[
                0
            ]
            for n, item in enumerate(items[: run.limits.max_concurrency])
        ]
        for task in tasks:
            await run.mode.wait(task)
        if len(tasks) < len(items):
            raise Abandoned
        return [task.result() for task in tasks]

    async def _call(self, begun: _Begun, name: str, results: dict[str, Any]) -> Any:
        run, tool = self._run, self.tools[begun.step["tool"]]
        args = arguments_of(begun.step, results, run.toolbox.specs)
        async with run.acquire(*run.slots):
            with self._lock:
                if begun.void or argument_error(tool, args):
                    raise Abandoned
                run.budget.take_tool_call()
                siblings = run.toolbox.sources
                work = partial(attempt_tool, run, tool, args, step_id=name, siblings=siblings)
                call = begun.calls[name] = EarlyCall(args, time.time(), *self._spawn(work))
            call.outcome.add_done_callback(lambda _: setattr(call, "ended", time.time()))
            await run.mode.wait(call.outcome)
        outcome: Outcome = call.outcome.result()
        if outcome.error is not None:
            raise Abandoned
        return outcome.result

    def _spawn(self, body: Any) -> Started[Any]:
        return self._context.copy().run(self._run.mode.spawn, body)
