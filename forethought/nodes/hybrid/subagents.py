"""Subagents: the user's graphs, given as `workers=`, each of which does the steps that name it."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import merge_configs
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, ParentCommand

from forethought.engine.jobs import announce, call_id_of, conclude
from forethought.engine.middleware.results import screened
from forethought.engine.node import Node, outermost_run
from forethought.engine.node_run import NodeRun
from forethought.engine.report import step_report
from forethought.engine.setup import Setup, unknown_price
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.models.content import media_of
from forethought.models.meter import Meter
from forethought.models.prices import Pricing, also_without_prefixes, find_pricing
from forethought.runtime.budget import Budget, Stop
from forethought.runtime.faults import describe
from forethought.runtime.pauses import forget_answer
from forethought.runtime.streams import AGENT_NAME, ORIGIN
from forethought.state import STRUCTURED, Record, StepReport, StopReason, Update
from forethought.text import MAX_NESTING
from forethought.text.media import as_artifact
from forethought.text.shorten import shorten
from forethought.text.thinking import without_thinking
from forethought.text.values import NotPlain, plain
from forethought.tools.current_call import CurrentCall, current_call
from forethought.tools.outcome import ERROR_CHARS

Subagents = Mapping[str, Runnable[Any, Any] | tuple[Runnable[Any, Any], str]]

_TAKEN_NAMES = ("schedule", "executor", "approval", "reflect", "fallback", "__start__", "__end__")
_DESCRIPTION_CHARS = 600


@dataclass(frozen=True)
class Subagent:
    name: str
    graph: Runnable[Any, Any]
    description: str
    setup: Setup | None
    """If the graph is one of ours."""

    async def work(self, run: NodeRun) -> Update:
        outer = outermost_run()
        check_gates([self], run.gated)  # the run's settings may have added some
        job: Record = run.state["job"].copy()
        job |= {"started": time.time(), "attempts": 1}
        announce(outer, job)
        # A subagent cannot be put aside as an agent can, so those of a wave draw on one share.
        share = run.budget.beside(run.state["before"])
        share = outer.wave_budgets.setdefault(tuple(run.state["wave"]), share)
        budget = share.child()
        try:
            outcome, reason = await self._do(run, budget)
            job |= outcome
            if reason in share.reached:
                raise Stop(reason)
        except ParentCommand:
            error = f"{self.name} ended in a Command for its parent, which a plan cannot follow."
            job |= {"status": "failed", "error": error}
        except (GraphBubbleUp, ForethoughtError):
            raise
        except Stop as stop:
            error = f"Not finished: the run ended ({stop.reason})."
            job |= {"status": "failed", "error": error, "stop_reason": stop.reason}
        except Exception as error:
            said = shorten(plain(describe(error)), ERROR_CHARS)
            job |= {"status": "failed", "error": f"{self.name} failed: {said}"}
        finally:
            await forget_answer(run.mode, inside=True)
        job["seconds"] = round(time.time() - job["started"], 6)
        job = await screened(run, job, call_id_of(outer, job))
        return {"records": conclude(outer, job), "spent": budget.spent}

    async def _do(self, run: NodeRun, budget: Budget) -> tuple[Any, StopReason]:
        """What goes into the step's record, and the subagent's `stop_reason`."""
        meter = Meter(budget, "executor", partial(_pricing, run))
        # Not every graph has a reducer that makes messages of dictionaries.
        given = convert_to_messages(run.state["messages"])
        call = CurrentCall("", replace(run, budget=budget), budget, is_subagent=True)
        current_call.set(call if self.setup else None)
        config = merge_configs(get_config(), {} if self.setup else {"callbacks": [meter]})
        named = {AGENT_NAME: self.name, ORIGIN: {"step": run.state["job"]["id"]}}
        config = merge_configs(config, {"metadata": named})
        output = await run.mode.invoke(
            self.graph, {**run.app.values, "messages": list(given)}, config
        )
        output = output if isinstance(output, Mapping) else vars(output)
        messages = convert_to_messages(output.get("messages") or [])
        # A subagent with a memory of its own also returns what it did for earlier steps.
        asked = [n for n, m in enumerate(messages) if m.content == given[-1].content]
        messages = messages[max(asked, default=0) :]
        if self.setup:
            steps, reason = (output[self.setup.report_key][key] for key in ("steps", "stop_reason"))
        else:
            steps, reason = _steps_in(messages), "done"
            meter.catch_up(messages)
        answered = messages and messages[-1].type != "human"
        said = without_thinking(plain(str(messages[-1].text))) if answered else ""
        typed = plain(output.get(STRUCTURED))
        media = as_artifact(media_of(messages[-1])) if answered else None
        if reason == "done" and (said or media or typed is not None):
            done = {"status": "done", "result": said if typed is None else typed, "steps": steps}
            return done | ({"artifact": media} if media else {}), reason
        error = f"{self.name} did not finish ({reason}). It said: {shorten(said, ERROR_CHARS)}"
        return {
            "status": "rejected" if reason == "rejected" else "failed",
            "error": error if said else f"{self.name} gave no answer.",
            "steps": steps,
        }, reason


def check_gates(team: list[Subagent], gated: frozenset[str]) -> None:
    """Refuse a subagent that would call a gated tool unasked.

    Our own graphs are checked as they run. Of others, only `create_agent` shows whether it asks.
    """
    for subagent in team:
        nodes = _nodes_of(subagent.graph)
        tools = getattr(nodes.get("tools"), "tools_by_name", {}) if "model" in nodes else {}
        asks = any(name.endswith(".after_model") for name in nodes)
        pauses = "tools" in getattr(subagent.graph, "interrupt_before_nodes", ())
        if (unguarded := sorted(gated.intersection(tools))) and not (asks or pauses):
            raise ConfigurationError(
                f"{unguarded[0]} needs approval, but the worker {subagent.name} would call it "
                f"unasked. Give that agent HumanInTheLoopMiddleware({{{unguarded[0]!r}: True}})."
            )


def read_subagents(given: Subagents | None) -> list[Subagent]:
    if not isinstance(given, Mapping | None):
        raise ConfigurationError('workers must map names to graphs, such as {"analyst": graph}.')
    return [_subagent(name, each) for name, each in (given or {}).items()]


def _subagent(name: str, given: Any) -> Subagent:
    if (
        not (isinstance(name, str) and re.fullmatch(r"[\w-]+(?: [\w-]+)*", name))
        or name in _TAKEN_NAMES
    ):
        raise ConfigurationError(
            f"A worker cannot be named {name!r}. Use letters, digits, _ and -, and not "
            f"{', '.join(_TAKEN_NAMES[:-2])}."
        )
    graph, description = (
        given if isinstance(given, tuple | list) and len(given) == 2 else (given, "")
    )
    if not (isinstance(graph, Runnable) and isinstance(description, str)):
        raise ConfigurationError(
            f"The worker {name} must be a compiled graph or (graph, description), not {given!r}."
        )
    nodes = list(_nodes_of(graph).values())
    setup = next((node.setup for node in nodes if isinstance(node, Node)), None)
    return Subagent(name, graph, " ".join((description or _described(setup, nodes)).split()), setup)


def _nodes_of(graph: Any) -> dict[str, Any]:
    while hasattr(graph, "bound"):  # as `with_retry` wraps it
        graph = graph.bound
    nodes = getattr(graph, "nodes", {})
    return {name: getattr(node, "bound", None) for name, node in nodes.items()}


def _described(setup: Setup | None, nodes: list[Any]) -> str:
    """A description from a graph's tools and, if it is ours, its system prompt."""
    of_tool_nodes = [tool for node in nodes for tool in getattr(node, "tools_by_name", {}).values()]
    tools = setup.toolbox.sources if setup else of_tool_nodes
    prompt = setup.options.get("system_prompt") if setup else None
    room = max(_DESCRIPTION_CHARS // max(len(tools), 1), 60)
    listed = "; ".join(f"{tool.name} ({shorten(tool.description, room)})" for tool in tools)
    sentences = [
        shorten(prompt, _DESCRIPTION_CHARS) if isinstance(prompt, str) else "",
        listed and f"Has the tools {listed}",
    ]
    return " ".join(filter(None, sentences)) or "does what its name says"


def _pricing(run: NodeRun, model: str) -> Pricing | None:
    pricing = find_pricing(model, also_without_prefixes(run.setup.roles.prices), None)
    if pricing is None and run.limits.max_cost_usd is not None:
        raise unknown_price(model)
    return pricing


def _steps_in(messages: list[Any]) -> list[StepReport]:
    results = {m.tool_call_id: m for m in messages if isinstance(m, ToolMessage)}
    calls = [call for m in messages if isinstance(m, AIMessage) for call in m.tool_calls]
    steps = []
    for number, call in enumerate(calls, 1):
        record = Record(
            id=f"E{number}", status="skipped", tool=call["name"], args=plain(call["args"])
        )
        if found := results.get(call["id"] or ""):
            said, record["attempts"] = plain(str(found.text)), 1
            record |= (
                {"status": "failed", "error": said}
                if found.status == "error"
                else {"status": "done", "result": said}
            )
            if found.artifact is not None:
                with suppress(NotPlain):
                    record["artifact"] = plain(found.artifact, MAX_NESTING)
        steps.append(step_report(record))
    return steps
