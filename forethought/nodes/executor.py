"""A goal step, done by one small model call that sees only the results it refers to."""

from __future__ import annotations

import re

from forethought.models.door import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer
from forethought.nodes.node_run import NodeRun, repair_parts
from forethought.prompts import formats
from forethought.runtime.budget import Stop
from forethought.state import Record, Repair
from forethought.text import Unreadable

_GIVES_UP = re.compile(
    r"\**(?:CANNOT\b|(?i:cannot)(?=\**[:：]))[*:：.\s-]*"
    # A small model often says it in the rule's own words instead.
    r"|(?=(?:The|This) step (?:cannot|can't|could not) be|[此该]步骤无法)"
)


async def do_goal(run: NodeRun, job: Record) -> Record:
    parts = [
        await run.system("executor", formats.GOAL_STEP),
        *(flexible(f"{name}:\n{text}") for name, text in job.get("evidence", {}).items()),
        fixed(f"Your step: {job['goal']}"),
    ]
    repair: Repair | None = None
    attempts = 0
    while True:
        attempts += 1
        failed: Record = {**job, "status": "failed", "attempts": attempts}
        try:
            reply = await run.ask(Request("executor", [*parts, *repair_parts(repair)]))
            text = read_answer(reply, run.setup.toolbox.specs)
        except Stop as stop:
            if stop.reason != "context_overflow":
                raise
            return {**failed, "error": "The step does not fit the model's context."}
        except Unreadable as error:
            repair, again = run.repair_after("executor", reply, error, repair)
            if again:
                continue
            return {**failed, "error": f"The model's reply could not be used. {error}"}
        if signal := _GIVES_UP.match(text):
            return {**failed, "error": text[signal.end() :] or "The model could not do it."}
        return {**job, "status": "done", "result": text, "attempts": attempts}
