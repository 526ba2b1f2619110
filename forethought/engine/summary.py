"""With a summarizer, the turns that no longer fit are summarised once, and the summary is kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from forethought.engine import prompts
from forethought.engine.node_run import Intercept, NodeRun, Rebuild
from forethought.models.call import Request, call_model
from forethought.models.fitting import first_kept, sizes_of_turns
from forethought.models.prompt import BYTES_PER_TOKEN, Part, fixed, tokens_of
from forethought.models.protocols import read_answer
from forethought.models.reply import Reply
from forethought.runtime.budget import Stop
from forethought.state import SUMMARY_VERSION, Summary
from forethought.text import Unreadable
from forethought.text.shorten import shorten

_MOST_CHARS = 8000
_SHARE_OF_ROOM = 1 / 8
_SHARE_KEPT = 2 / 3
"""Of the room for earlier turns, the rest is freed, so that the next summary is far off."""
_SHARE_OF_CALLS = 1 / 4
_SHARE_OF_HISTORY = 2 / 3


def summarizing(owner: NodeRun) -> Intercept:
    """Make room for the calls of a node itself. Those of its tasks would each write a summary."""
    inner = owner.intercept or _call

    async def ask(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Reply:
        if run is not owner or request.role == "summarizer":
            return await inner(run, request, rebuild)
        request = await _with_room(run, request, rebuild)
        if len(sizes_of_turns(request.parts)) > 1:
            try:
                return await inner(run, replace(request, keeps_turns=True), rebuild)
            except Stop as stop:
                if stop.reason != "context_overflow":
                    raise
            request = await _with_room(run, request, rebuild)  # now the window is known
        return await inner(run, request, rebuild)

    return ask


async def make_room(run: NodeRun, role: str, history: Sequence[Part]) -> None:
    """For a node whose calls are made by tasks or by a nested agent, which are sent `history`."""
    if run.setup.summarizes:
        room = (await run.model(role)).window.room
        await _summarize_for(run, history, room * _SHARE_OF_HISTORY)


async def _call(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Reply:
    return await call_model(run, await run.model(request.role), request)


async def _with_room(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Request:
    room, before = (await run.model(request.role)).window.room, run.summary
    await _summarize_for(run, request.parts, room - request.overhead)
    if run.summary == before:
        return request
    quotes = [n for n, part in enumerate(request.parts) if part.source == "transcript"]
    if rebuild and not quotes:
        return replace(await rebuild(run), stream=request.stream)
    parts = [*request.parts[: quotes[0]], *run.transcript(), *request.parts[quotes[-1] + 1 :]]
    return replace(request, parts=parts)


async def _summarize_for(run: NodeRun, parts: Sequence[Part], room: float) -> None:
    """If it fails, the turns are left out for now, and a later call tries again."""
    is_full = room < math.inf and tokens_of(parts) > room and not run.state["stop_reason"]
    if is_full and (until := first_kept(parts, room, _SHARE_KEPT)):
        with suppress(Stop, Unreadable):
            await _summarize(run, until, room)


async def _summarize(run: NodeRun, until: str, room: float) -> None:
    """Add the turns before `until` to the summary, in as many calls as the summarizer needs."""
    window, most = (await run.model("summarizer")).window, math.inf
    system = await run.system("summarizer", purpose=prompts.SUMMARIZE_TURNS)
    spent = run.budget.total.get("summarizer/model_calls", 0)
    for _ in range(math.ceil(run.limits.max_model_calls * _SHARE_OF_CALLS - spent)):
        earlier = run.conversation.to_summarize()
        turns = sizes_of_turns(earlier)
        names = list(turns)
        if until not in names[1:]:
            return
        own = min(window.room if window.room < math.inf else room, most)
        chars = int(min(_MOST_CHARS, min(room, own) * _SHARE_OF_ROOM * BYTES_PER_TOKEN))
        so_far = [fixed(*part.messages) for part in run.conversation.summarized()]
        task = fixed(prompts.SUMMARY_NOW.format(chars=chars))
        left = own - tokens_of([system, *so_far, task])
        fitting = sum(size <= left for size in accumulate(turns.values()))
        count = min(max(fitting, 1), names.index(until))
        taken = set(names[:count])
        parts = [system, *so_far, *(part for part in earlier if part.turn in taken), task]
        try:
            reply = await run.ask(Request("summarizer", parts, keeps_turns=count > 1))
        except Stop as stop:
            if stop.reason != "context_overflow" or count == 1:
                raise
            most = tokens_of(parts) / 2
            continue
        text = shorten(read_answer(reply, {}), 2 * chars)  # models count characters badly
        run.mark(summary=Summary(version=SUMMARY_VERSION, until=names[count], text=text))
        vars(run).pop("conversation", None)
