"""A turn's last model call, which writes its answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from forethought.engine import prompts
from forethought.engine.node_run import NodeRun, repair_parts
from forethought.engine.pictures import pictures_of
from forethought.engine.prompts import LANGUAGE, LANGUAGE_REMINDER
from forethought.engine.reading import ask_and_read, read_text
from forethought.engine.report import NO_CLOSING_CALL, end_turn, stored_reply
from forethought.models.call import Request
from forethought.models.content import content_with
from forethought.models.prompt import Part, fixed
from forethought.models.reply import Reply
from forethought.plan.progress import results_of
from forethought.plan.records import in_order
from forethought.profiles.default import Example
from forethought.profiles.shapes import Answer
from forethought.runtime.budget import Stop
from forethought.state import StopReason, Update
from forethought.text import Unreadable


async def close_turn(
    run: NodeRun,
    parts: Sequence[Part],
    reason: StopReason,
    read_labelled: Callable[[Reply], str] | None = None,
) -> Update:
    """Ask the solver for the answer, and end the turn with it.

    If the reply is unusable the turn stays open, and `after_solver` leads back to the node.

    Args:
        run: The run of the `solver` node.
        parts: The whole prompt.
        reason: The report's `stop_reason`, unless a limit or an earlier node has given one.
        read_labelled: Takes the answer from a reply that reasons first, or raises `Unreadable`.
            Without it the whole reply is the answer.
    """
    stopped, earlier = run.state["stop_reason"], run.state["repair"]
    if reason in NO_CLOSING_CALL:
        return end_turn(run, None, reason)
    # A repair that another role left is not about the answer.
    repair = earlier if earlier and earlier["role"] == "solver" else None
    stream = run.answer_stream(labelled=bool(read_labelled))
    constraint = None if read_labelled else run.profile("solver").constrain(Answer())
    parts = [*parts, *repair_parts(repair)]
    request = Request("solver", parts, constraint=constraint, closing=True, stream=stream)
    try:
        reply = await ask_and_read(run, request, results_of(run.state))
    except Stop as stop:
        return end_turn(run, None, stopped or stop.reason)
    try:
        read = read_labelled or partial(read_text, run)
        text = "" if reply.is_only_media else read(reply)
    except Unreadable as error:
        repair, again = run.repair_after("solver", reply, error, repair)
        if read_labelled:  # what was cut off is reasoning, and no part of an answer
            repair["partial"] = ""
        run.keep(repair=repair)
        return {} if again else end_turn(run, None, stopped or "bad_model_output")
    answer = stored_reply(run, reply.message, content_with(reply.message, text))
    return end_turn(
        run, stream.finish(answer) if stream else answer, stopped or reply.limit or reason
    )


async def answer_from(run: NodeRun, results: list[Part], reason: StopReason) -> Update:
    """End the turn with the solver's answer from `results`."""
    why = "" if reason == "incomplete" else f" ({reason})"
    notice = prompts.UNFINISHED.format(reason=why) + LANGUAGE_REMINDER[run.language]
    notice += run.profile("solver").brevity
    results = results if reason == "done" else [*results, fixed(notice)]
    parts = [
        await run.system("solver", LANGUAGE, example=Example("answer")),
        *run.transcript(),
        *([fixed("Results:"), *results] if results else []),
        *pictures_of(in_order(run.state["records"])),
        *run.briefing(),
        run.conversation.labelled_request(),
    ]
    return await close_turn(run, parts, reason)
