"""A goal step, done by one small model call that sees only the results it refers to."""

from __future__ import annotations

import re
from functools import partial

from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer
from forethought.nodes import holding
from forethought.nodes.briefs import with_short_results
from forethought.nodes.node_run import NodeRun
from forethought.prompts import dialogues, formats
from forethought.runtime.budget import Stop
from forethought.state import Record
from forethought.text import Unreadable

_GIVES_UP = re.compile(
    r"\**(?:CANNOT\b|(?i:cannot)(?=\**[:：]))[*:：.\s-]*"
    # A small model often says it in the rule's own words instead.
    r"|(?=(?:The|This) step (?:cannot|can't|could not) be|[此该]步骤无法)"
)


async def do_goal(run: NodeRun, job: Record) -> Record:
    goal, evidence, grammar = job["goal"] or "", job.get("evidence", {}), None
    if run.is_local("executor"):
        goal, evidence = with_short_results(goal, evidence)
        grammar = holding.for_goal(run, job["id"], goal, "\n".join(evidence.values()))
    parts = [
        await run.system("executor", formats.GOAL_STEP, dialogue=dialogues.GOAL_STEP),
        *(flexible(f"{name}:\n{text}") for name, text in evidence.items()),
        fixed(f"Your step: {goal}"),
    ]
    request = Request("executor", parts, grammar=grammar)
    read = partial(read_answer, specs=run.setup.toolbox.specs)
    failed: Record = {**job, "status": "failed", "attempts": 1}
    try:
        text, attempts = await run.ask_until_usable(request, read)
    except Stop as stop:
        if stop.reason != "context_overflow":
            raise
        return {**failed, "error": "The step does not fit the model's context."}
    except Unreadable as error:
        return {**failed, "error": str(error), "attempts": run.limits.max_repairs + 1}
    if signal := _GIVES_UP.match(text):
        why = text[signal.end() :] or "The model could not do it."
        return {**failed, "error": why, "attempts": attempts}
    return {**job, "status": "done", "result": text, "attempts": attempts}
