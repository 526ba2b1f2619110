"""Make a LangGraph node, sync and async, from logic that is written once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Coroutine, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, cast

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.errors import ParentCommand
from langgraph.runtime import get_runtime

from forethought.engine.clock import read_clock
from forethought.engine.conversation import request_index, request_mark, stored_summary
from forethought.engine.edits import accept_edited_plan, rerun
from forethought.engine.middleware.asking import ask_with_middleware
from forethought.engine.node_run import NodeRun
from forethought.engine.observer import current_observer
from forethought.engine.report import end_turn
from forethought.engine.setup import Setup, approval_for
from forethought.engine.summary import summarizing
from forethought.errors import ConfigurationError
from forethought.events import Event
from forethought.plan.records import digest
from forethought.runtime.app_state import OVERWRITE, AppState, as_messages, merged
from forethought.runtime.budget import Budget, Clock, Stop
from forethought.runtime.modes import Awaiting, Blocking, Handoff, Mode, run_blocking
from forethought.runtime.pauses import has_checkpointer, stores_in_background
from forethought.runtime.run import Run, launch_window
from forethought.runtime.slots import Slots
from forethought.runtime.tasks import BATCH, ROOMY
from forethought.settings import Settings
from forethought.state import (
    STATE_VERSION,
    STRUCTURED,
    RunState,
    StopReason,
    TurnMark,
    Update,
    add_spent,
    blank_turn,
    merge_records,
)
from forethought.text import Unreadable
from forethought.text.values import NotPlain
from forethought.tools.current_call import current_call

Logic = Callable[[NodeRun], Coroutine[Any, Any, Update]]

PRIMED = "primed"
"""The turn's `next` after the hooks that come before its first model call."""
_NO_SETTINGS = Settings()
_ABOUT_THE_TURN = ("plan_made", "replan", "fallback", "routed", "library", "limit_reached")
_outermost: ContextVar[NodeRun] = ContextVar("outermost")


def outermost_run() -> NodeRun:
    """The run of the top-level node that the current nested graph works in."""
    return _outermost.get()


def _callers_mode() -> Mode | None:
    call = current_call.get()
    return call.run.mode if call else None


def _about_steps(manager: Run, event: Event) -> None:
    """Pass on a subagent's events, but for its plans and limits: those are not its manager's."""
    if not isinstance(event, dict) or event.get("type") not in _ABOUT_THE_TURN:
        manager.emit(event)


def _require_instructions(run: NodeRun) -> None:
    """With no message and no instructions, a model with tools could only make up a task."""
    setup = run.setup
    prompt = run.settings.system_prompt or setup.options.get("system_prompt")
    if not (prompt or setup.prompts or setup.app.channels):
        raise ConfigurationError(
            "The input has no user message, and the graph no system_prompt. "
            'Pass {"messages": [("user", "your question")]}.'
        )


def _keep_the_turn(earlier: list[BaseMessage], update: Update, turn: TurnMark) -> None:
    """A user's message that a tool or a middleware adds is no new request, and resets no limit."""
    kinds = {m["type"] if isinstance(m, dict) else m.type for m in update.get("messages", ())}
    if kinds.isdisjoint(("human", "remove")):
        return
    update["messages"] = new = as_messages(update["messages"])
    index = request_index(earlier, turn.get("asked"))
    update["turn"] = {**turn, "request": request_mark(merged(earlier, new))}
    if index >= 0 and (asked := earlier[index].id):
        update["turn"]["asked"] = asked


class Node(RunnableLambda[Any, dict[str, Any]]):
    """Runs `logic` with a `NodeRun`, and adds what that spent to its update.

    `entry` nodes begin a turn, and `closing` ones are entered until it has ended. `nested` ones run
    inside another node's `subgraph`. `Stop` and `Unreadable` from `logic` become a `stop_reason`.
    """

    def __init__(
        self,
        logic: Logic,
        setup: Setup,
        *,
        entry: bool = False,
        closing: bool = False,
        nested: bool = False,
        subgraph: Runnable[Any, Any] | None = None,
    ) -> None:
        super().__init__(self.invoke, self.ainvoke, name=logic.__name__)
        self._logic, self.setup, self._subgraph = logic, setup, subgraph
        self._entry, self._closing, self._nested = entry, closing, nested

    # LangGraph has opened a traced run for the node, and a second would cost a sixth of a turn.
    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> dict[str, Any]:
        return run_blocking(self._execute(Blocking(_callers_mode()), input, config or {}))

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **_: Any
    ) -> dict[str, Any]:
        return await self._execute(Awaiting(), input, config or {})

    @property
    def deps(self) -> list[Runnable[Any, Any]]:
        """Where LangGraph looks for a subgraph to draw."""
        return [self._subgraph] if self._subgraph else []

    def __repr__(self) -> str:
        return f"Node({self.name})"

    async def _execute(self, mode: Mode, given: RunState, config: RunnableConfig) -> dict[str, Any]:
        whole, given = given, given if self._nested else self.setup.app.without_its_keys(given)
        fresh: Update = {} if self._nested else self._open_turn(given, config)
        state: RunState = {**given, **fresh}
        run = self._nested_run(state) if self._nested else self._own_run(mode, state, whole)
        if not self._nested:
            _outermost.set(run)
        if fresh and not state["messages"]:
            _require_instructions(run)
        if observer := current_observer.get():
            observer.node_began(run)
        if self.setup.app.middleware:
            run.intercept = ask_with_middleware
            if state["turn"].get("next") == PRIMED:
                run.primed.append(True)
                run.mark(next=None)
        if self.setup.summarizes and not self._nested:
            run.intercept = summarizing(run)
        if not (self._nested or "now" in state["turn"]):  # it was stored without one
            run.mark(now=self._now())
        if self.setup.planning and not self._nested and state["turn"]["open"]:
            await accept_edited_plan(run)
        try:
            update = await self._logic(run)
        except Stop as stop:
            update = self._stopped(run, stop.reason)
        except NotPlain:  # this may be the user's data, for which the model is not to blame
            raise
        except Unreadable:
            update = self._stopped(run, "bad_model_output")
        except Handoff as handoff:
            raise (handoff if self._nested else ParentCommand(*handoff.args)) from None
        finally:
            for stream in run.streams:
                stream.close()
        return self._written(run, update, given, fresh)

    def _written(
        self, run: NodeRun, update: Update, given: RunState, fresh: Update
    ) -> dict[str, Any]:
        """The node's whole update: the logic's, with what the run has kept, written and spent."""
        state: RunState = {**given, **fresh}
        changes = {} if self._nested else run.app.changes()
        messages = [m for part in (changes, run.kept, update) for m in part.get("messages", ())]
        update = {**run.kept, **update, **({"messages": messages} if messages else {})}
        if not self._nested:
            _keep_the_turn(given["messages"], update, update.get("turn", state["turn"]))
        elif run.writes:
            update["writes"] = run.writes
        changes.pop("messages", None)
        reason = update.get("stop_reason") or ""
        if reason.startswith("max_") and not self._nested and reason != state["stop_reason"]:
            run.emit({"type": "limit_reached", "limit": reason})
        spent = add_spent(update.get("spent", {}), run.budget.spent)
        written: dict[str, Any] = {**fresh, **update, "spent": spent}
        # A blank turn has keys that this pattern lacks and that an app may have as its own.
        if run.app.channels and not self._nested:
            own = run.app.channels.keys() - {STRUCTURED}
            written = {key: value for key, value in written.items() if key not in own}
        if "report" in written:
            written[self.setup.report_key] = written.pop("report")
        if run.dropped:
            written["records"] = dict.fromkeys(run.dropped) | written.get("records", {})
        if fresh:  # these have reducers, which would keep the last turn's entries
            written["records"] = merge_records(fresh["records"], [written["records"]])
            anew = {key: {OVERWRITE: written[key]} for key in ("records", "spent")}
            return written | anew | changes
        return {
            key: new for key, new in written.items() if new is not given.get(key, ...)
        } | changes

    def _stopped(self, run: NodeRun, reason: StopReason) -> Update:
        if self._closing:  # no later node would end the turn
            return end_turn(run, None, run.state["stop_reason"] or reason)
        return {"stop_reason": reason}

    def _open_turn(self, state: RunState, config: RunnableConfig) -> Update:
        """Every key's first value if a turn begins here, else nothing."""
        turn, configurable = state.get("turn"), config.get("configurable", {})
        if turn and turn["version"] > STATE_VERSION:
            raise ConfigurationError(
                f"This thread was stored by a newer Forethought (state version {turn['version']}; "
                f"this one reads up to {STATE_VERSION}). Upgrade to open it."
            )
        if not self._entry:
            return {}
        request = request_mark(state["messages"])
        # No edge leads back to the entry with work laid out, so that is new input too.
        laid_out = any(map(state.get, ("plan", "proposal", "calls", "saved_plan", "rerun_from")))
        if turn and turn["open"] and turn["request"] == request and not laid_out:
            return {}
        place = f"{configurable.get('thread_id')}/{configurable.get('checkpoint_ns')}"
        key = hashlib.sha256(place.encode()).hexdigest()[:32]
        outputs = ("report", *[STRUCTURED] * bool(self.setup.answer_format)) if turn else ()
        opened = TurnMark(version=STATE_VERSION, key=key, request=request, open=True, batch=BATCH)
        opened["now"] = self._now()
        if turn and "summary" in turn and turn["summary"] != stored_summary(state["messages"]):
            opened["summary"] = turn["summary"]  # that turn ended without an answer of ours
        if turn and turn["open"]:
            opened["dropped"] = digest(list(state["records"].values()))
        carried: Update = rerun(state) if state.get("rerun_from") else {}
        return {**blank_turn(), **carried, **cast(Update, dict.fromkeys(outputs)), "turn": opened}

    def _now(self) -> str:
        """A graph that works for another keeps its caller's time, unless it has one of its own."""
        given, call = self.setup.options.get("now"), current_call.get()
        return call.run.state["turn"]["now"] if call and not given else read_clock(given)

    def _own_run(self, mode: Mode, state: RunState, whole: Mapping[str, Any]) -> NodeRun:
        runtime: Any = get_runtime()
        settings = runtime.context if isinstance(runtime.context, Settings) else _NO_SETTINGS
        limits = self.setup.limits
        if settings.limits:
            limits = limits.model_copy(update=settings.limits.model_dump(exclude_unset=True))
        if self.setup.answer_format and state["turn"]["open"]:  # the formatter's call is set aside
            fewer = max(limits.max_model_calls - 1, 1)
            limits = limits.model_copy(update={"max_model_calls": fewer})
        call = current_call.get()
        above = call.graph_budget if call else None
        manager = call.run if call and call.is_subagent else None
        if manager:  # a subagent keeps its own model
            settings = settings.model_copy(update={"model": None})
        # A caller's approval is no more this graph's than its `approve_plan` option would be.
        is_callers = call and runtime.context is call.run.runtime.context
        approval = approval_for(self.setup, _NO_SETTINGS if is_callers else settings, state["turn"])
        setup = self.setup.with_approval(approval)
        if setup.needs_approval and not has_checkpointer():
            raise ConfigurationError(
                "Approval pauses the run, which needs a checkpointer: pass checkpointer=... to "
                "this graph or its parent, and a thread_id in the config."
            )
        gated = setup.approve_tools | (call.run.gated if call and above else frozenset())
        for name in sorted(gated.intersection(setup.toolbox.specs) - setup.approve_tools):
            raise ConfigurationError(
                f"{name} needs approval in the calling graph, but not in the graph that it uses as "
                f"a tool. Build that one with approve_tools=[{name!r}] too."
            )
        if above:
            above.catch_up(state["spent"])
        channels = self.setup.app.channels
        values = {key: whole[key] for key in channels if key in whole}
        run = NodeRun(
            app=AppState(channels, values, state["messages"]),
            mode=mode,
            runtime=runtime,
            state=state,
            limits=limits,
            budget=Budget(limits, state["spent"], Clock(), above),
            slots=(Slots(limits.max_concurrency), *(call.run.slots if call and above else ())),
            window=launch_window(limits),
            emit=partial(_about_steps, manager) if manager else runtime.stream_writer,
            scope=manager.scope if manager else "",
            setup=setup,
            settings=settings,
            quiet=above is not None,
            gated=gated,
        )
        if approval != state["turn"].get("approval"):
            run.mark(approval=approval)
        return run

    def _nested_run(self, state: RunState) -> NodeRun:
        outer = outermost_run()
        outer.app.catch_up(state.get("writes", ()))
        return NodeRun(
            app=outer.app,
            mode=outer.mode,
            runtime=outer.runtime,
            state=state,
            limits=outer.limits,
            budget=outer.budget.beside(add_spent(state["before"], state["spent"])),
            slots=outer.slots,
            window=outer.window,
            emit=outer.emit,
            scope=outer.scope + (f"{state['job']['id']}/" if "job" in state else ""),
            setup=self.setup.with_approval(outer.state["turn"].get("approval")),
            settings=outer.settings,
            quiet=True,
            gated=outer.gated,
            early_calls={} if "job" in state else outer.early_calls,
        )


async def run_nested(run: NodeRun, graph: Runnable[Any, Any], state: Update) -> Any:
    """The last state of a graph of our own nodes, which spends from this run's budget."""
    # Agents that ran ahead of their checkpoints would queue a tool's result behind all of them.
    options = {"durability": "sync"} if stores_in_background() else {}
    first = {**state, "before": run.budget.total, "spent": {}, "writes": []}
    last = await run.mode.invoke(graph, first, ROOMY, **options)
    run.app.catch_up(last["writes"])
    return last
