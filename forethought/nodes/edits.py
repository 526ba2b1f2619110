"""Take in what `update_state` has changed: an agent's last message, or the plan."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from itertools import count

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from forethought.errors import ConfigurationError
from forethought.nodes.evidence import is_final
from forethought.nodes.node_run import NodeRun
from forethought.parsing.saved_plan import read_saved_plan
from forethought.plan.steps import PLAN_VERSION, next_number
from forethought.state import Call, Plan
from forethought.text.values import plain
from forethought.tools.arguments import fit


def last_reply(messages: Sequence[BaseMessage]) -> tuple[AIMessage | None, set[str]]:
    """The agent's last message, unless the user has spoken since, and its answered calls' ids."""
    answered: set[str] = set()
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
        elif message.type != "system":
            return (message if isinstance(message, AIMessage) else None), answered
    return None, answered


def calls_in_message(run: NodeRun) -> list[Call]:
    """This round's calls, as the last message has them now.

    A call that was changed after its approval becomes a new step, which needs its own.
    """
    records, asked = run.state["records"], {call["call_id"]: call for call in run.state["calls"]}
    reply, answered = last_reply(run.state["messages"])
    written = reply.tool_calls if reply else []
    if len({each["id"] for each in written if each["id"]}) < len(written):
        raise ConfigurationError("Each tool call of the last message needs an id of its own.")
    numbers = count(next_number([*records, *(call["id"] for call in asked.values())]))
    calls: list[Call] = []
    for each in written:
        call_id, args = each["id"] or "", plain(each["args"])
        call = asked.get(call_id)
        if call_id in answered:
            calls += [call] if call and is_final(records.get(call["id"])) else []
        elif call and (call["tool"] or "unnamed", call["args"]) == (each["name"], args):
            calls.append(call)
        else:
            name = call["id"] if call and call["id"] not in records else f"E{next(numbers)}"
            calls.append(Call(id=name, call_id=call_id, goal=None, tool=each["name"], args=args))
    return calls


def plan_mark(plan: Plan) -> str:
    """Tells a plan that has been checked from any other."""
    return hashlib.sha256(json.dumps(plan, sort_keys=True, default=str).encode()).hexdigest()[:32]


def accept_edited_plan(run: NodeRun) -> None:
    """Check a plan that was changed in the state as a saved one is, and enter its new steps."""
    state, plan = run.state, run.state.get("plan")
    if plan is None or state["turn"].get("plan") == plan_mark(plan):
        return
    rounds, setup = state["plan_rounds"], run.setup
    # A turn that was stored without a mark has a checked plan, unless that has grown since.
    if "plan" in state["turn"] or any(step["id"] not in rounds for step in plan["steps"]):
        given, fitted = {"version": PLAN_VERSION, **plan}, partial(fit, from_results=True)
        most, specs = run.limits.max_plan_steps, setup.toolbox.specs
        try:
            plan = read_saved_plan(given, {}, specs, most, fitted, setup.workers)
        except ConfigurationError as error:
            raise ConfigurationError(str(error).replace("saved plan", "edited plan", 1)) from None
    ids = [step["id"] for step in plan["steps"]]
    known = {*ids, *state["records"]}
    kept = {name: number for name, number in rounds.items() if name in known}
    run.keep(
        plan=plan,
        plan_rounds=kept | {name: len(state["replans"]) for name in ids if name not in kept},
        turn={**state["turn"], "plan": plan_mark(plan)},
    )
