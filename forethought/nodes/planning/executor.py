"""A goal step, done by a model that sees the request and the results that it refers to."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from forethought.engine.node_run import NodeRun
from forethought.engine.reading import ask_and_read, read_text
from forethought.models.call import Request
from forethought.models.content import media_of
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes.planning import prompts
from forethought.profiles.default import Example
from forethought.profiles.shapes import GoalResult
from forethought.runtime.budget import Stop
from forethought.state import Record
from forethought.text import Unreadable
from forethought.text.media import Block, as_artifact

_GIVES_UP = re.compile(
    r"\**(?:CANNOT\b|(?i:cannot)(?=\**[:：]))[*:：.\s-]*"
    # A small model often says it in the rule's own words instead.
    r"|(?=(?:The|This) step (?:cannot|can't|could not) be|[此该]步骤无法)"
)


async def do_goal(
    run: NodeRun,
    job: Record,
    results: Mapping[str, Any] | None = None,
    pictures: Sequence[Part] = (),
) -> Record:
    """`results` are those whose excerpts are the job's evidence."""
    profile = run.profile("executor")
    goal, evidence = profile.goal(job["goal"] or "", job.get("evidence", {}))
    background = [*run.transcript(), run.conversation.labelled_request()]
    parts = [
        await run.system("executor", prompts.GOAL_STEP, example=Example("goal")),
        *(background if profile.sees_plan or "/" not in job["id"] else []),
        *(flexible(f"{name}:\n{text}") for name, text in evidence.items()),
        *pictures,
        fixed(f"Your step: {goal}"),
    ]
    shape = GoalResult(goal, evidence)
    request = Request(
        "executor",
        parts,
        constraint=profile.constrain(shape),
        providers_tools=run.toolbox.providers_own,
    )

    def read(reply: Reply) -> tuple[str, list[Block]]:
        return "" if reply.is_only_media else read_text(run, reply), media_of(reply.message)

    ask = partial(ask_and_read, run, results=results or {})
    failed: Record = {**job, "status": "failed", "attempts": 1}
    try:
        (text, media), attempts = await run.ask_until_usable(request, read, ask)
    except Stop as stop:
        if stop.reason != "context_overflow":
            raise
        return {**failed, "error": "The step does not fit the model's context."}
    except Unreadable as error:
        return {**failed, "error": str(error), "attempts": run.limits.max_repairs + 1}
    if signal := _GIVES_UP.match(text, len(text) - len(text.lstrip())):
        why = text[signal.end() :] or "The model could not do it."
        return {**failed, "error": why, "attempts": attempts, "declined": True}
    done: Record = {**job, "status": "done", "result": text, "attempts": attempts}
    return {**done, "artifact": as_artifact(media)} if media else done
