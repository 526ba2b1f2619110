"""The `router` node: one short call that picks the pattern for this request."""

from __future__ import annotations

import re
from contextlib import suppress
from copy import copy

from forethought.engine.node_run import NodeRun
from forethought.engine.setup import Setup
from forethought.engine.shortlist import shortlist
from forethought.models.call import Request
from forethought.nodes.planning.reuse import has_exact_entry
from forethought.nodes.reasoning import prompts
from forethought.plan.tool_spec import known_name
from forethought.profiles.default import Example
from forethought.profiles.shapes import Verdict
from forethought.runtime.budget import Stop
from forethought.state import RunState, Update
from forethought.text import Unreadable
from forethought.text.labels import after_label
from forethought.text.shorten import shorten

_IN_DOUBT = "react"
_DESCRIPTION_CHARS = 150
_REASON_CHARS = 500
_NAME = re.compile(r"\W*(plan[ _-](?:and[ _-])?execute|[a-z]+)(?![a-z_]| or |/)", re.IGNORECASE)


async def choose_pattern(run: NodeRun) -> Update:
    if run.state.get("saved_plan") is not None:  # these last for one step unless written again
        pattern = run.state["details"].get("route", "plan_execute")  # a rerun keeps its own
        _chosen(run, pattern, "A saved plan was given.")
        saved, inputs = run.state["saved_plan"], run.state.get("plan_inputs")
        return {"saved_plan": copy(saved), "plan_inputs": copy(inputs)}
    if await has_exact_entry(run):
        return _chosen(run, "plan_execute", "The plan library has the request's wording.")
    try:
        reply = await run.ask(await _request(run), _request)
    except Stop as stop:
        # The agent halves its own request, which is another than this one.
        stopped: Update = {} if stop.reason == "context_overflow" else {"stop_reason": stop.reason}
        return _chosen(run, _IN_DOUBT, f"No choice was made ({stop.reason}).") | stopped
    with suppress(Unreadable):
        text = reply.text()
        if pattern := _pattern_in(text):
            why = after_label(text, "reason", "理由", "原因") or text
            return _chosen(run, pattern, shorten(why, _REASON_CHARS))
    return _chosen(run, _IN_DOUBT, "The model's reply named no one pattern.")


async def _request(run: NodeRun) -> Request:
    offered = await shortlist(run)
    lines = [
        f"- {name}: {shorten(spec.description.partition(chr(10))[0], _DESCRIPTION_CHARS)}"
        for name, spec in offered.shown.items()
    ]
    tools = "\n".join(["Tools:", *(lines or ["none"]), *(f"- {name}" for name in offered.rest)])
    system = await run.system("router", prompts.ROUTE, example=Example("router"), tools=tools)
    parts = [system, *run.transcript(), run.conversation.labelled_request()]
    constraint = run.profile("router").constrain(Verdict("Pattern", prompts.ROUTES))
    return Request("router", parts, constraint=constraint)


def to_chosen(state: RunState, setup: Setup) -> str:
    return str(state["details"]["route"])


def _pattern_in(text: str) -> str | None:
    """The pattern that `text` chooses. In prose, "direct" and "react" are ordinary words."""
    labelled = after_label(text, "pattern", "route", "choice", "模式")
    found = _NAME.match(labelled or text)
    if not found or not (
        labelled or re.match(r"[*`]*\s*(?:[:：.,;(\n—–-]|\Z|because)", text[found.end() :])
    ):
        return None
    name = known_name(re.sub(r"(?i)[ _-]and", "", found[1]), prompts.ROUTES)
    return name if name in prompts.ROUTES else None


def _chosen(run: NodeRun, pattern: str, reason: str) -> Update:
    run.note(route=pattern, reason=reason)
    run.emit({"type": "routed", "pattern": pattern, "reason": reason})
    return {}
