"""A turn's dealings with the plan library: a plan from it first, and a word on how that went."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

from forethought.engine.edits import given_plan
from forethought.engine.middleware.model_calls import preview
from forethought.engine.node_run import NodeRun
from forethought.engine.report import plan_as_run
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.library import upkeep
from forethought.library.cards import digest
from forethought.library.draft import NotLearned
from forethought.library.entry import Entry, pieces_of
from forethought.library.evidence import senses_in
from forethought.library.literals import tools_of
from forethought.library.matching import Match, Miss, Search
from forethought.library.plan_library import Circumstances, PlanLibrary, draft_entry, search
from forethought.library.shelf import Shelf, log
from forethought.library.words import read
from forethought.models.call import Request
from forethought.nodes.planning.matcher import pick
from forethought.nodes.planning.revision import changes_of
from forethought.plan.progress import steps_of
from forethought.state import Plan, StopReason

LIBRARY = "library"
_THE_PLANS_FAULT = ("incomplete", "loop", "max_replans", "max_tool_calls")


async def plan_from_library(run: NodeRun) -> Plan | None:
    """The plan of the entry that fits the request. The library is asked once in a turn."""
    library = run.setup.plan_library
    if library is None:
        return None
    if LIBRARY in run.state["details"]:
        if _used(run):  # a person has sent its plan back, or an attempt is made again
            await _count(run, library, failed=True)
            _tell(run, None, "Its plan was not accepted.")
        return None
    library.remember(run.request, _circumstances(run))
    try:
        match, how = await _match(run, await _search(run, library))
        await _check_wrappers(run, match.entry)
        plan = await _filled(run, match)
    except Miss as miss:
        _tell(run, None, str(miss))
        return None
    shelf, specs = _shelf(run, library), run.setup.toolbox.specs
    await run.mode.call(partial(upkeep.count_use, shelf, match.entry["name"], specs))
    _tell(run, match, how)
    return plan


async def has_exact_entry(run: NodeRun) -> bool:
    library = run.setup.plan_library
    with suppress(Miss):
        return bool(library and await run.mode.call((await _search(run, library)).exact))
    return False


async def _search(run: NodeRun, library: PlanLibrary) -> Search:
    content = run.conversation.request.content
    if any(isinstance(block, dict) and block.get("type") != "text" for block in content):
        raise Miss("The request has more than text.")
    if run.state.get("briefing"):
        raise Miss("Work on this request has begun.")
    shelf, specs = _shelf(run, library), run.setup.toolbox.specs
    return await run.mode.call(partial(search, shelf, run.request, run.now.date(), specs))


async def _match(run: NodeRun, found: Search) -> tuple[Match, str]:
    if match := found.exact():
        return match, "The request has its wording."
    if not (candidates := found.candidates()):
        raise Miss("No entry fits the request.")
    return found.checked(*await pick(run, candidates)), "The matcher picked it."


async def _check_wrappers(run: NodeRun, entry: Entry) -> None:
    """An entry may do no more than the middleware would have let the planner."""
    if not run.setup.app.hooks["wrap_model_call"]:
        return
    parts = [await run.system("planner"), run.conversation.labelled_request()]
    sent = await preview(run, Request("planner", parts))
    if sent is None or run.request not in sent[0]:
        raise Miss("A middleware answers the request, or changes it.")
    for name in tools_of(entry["plan"], run.toolbox.specs):
        if name not in sent[1].specs:
            raise Miss(f"A middleware hides the tool {name}.")


async def _filled(run: NodeRun, match: Match) -> Plan:
    try:
        return await given_plan(run, match.entry["plan"], match.inputs)
    except ConfigurationError as error:
        raise Miss(str(error).replace("saved plan", f"plan of {match.entry['name']}", 1)) from None


def _circumstances(run: NodeRun) -> Circumstances:
    follows = bool(run.conversation.before or run.conversation.summary)
    return Circumstances(run.now.date(), run.setup.toolbox.specs, follows=follows)


def _shelf(run: NodeRun, library: PlanLibrary) -> Shelf:
    return library.shelf(runtime=run.runtime)


def _used(run: NodeRun) -> str | None:
    name: str | None = run.state["details"][LIBRARY]["used"]
    return name


def _tell(run: NodeRun, match: Match | None, reason: str) -> None:
    used, inputs = (match.entry["name"], match.given) if match else (None, {})
    run.note(library={"used": used, "inputs": inputs})
    run.emit({"type": "library", "used": used, "inputs": inputs, "reason": reason})


async def _count(run: NodeRun, library: PlanLibrary, *, failed: bool) -> None:
    count = partial(upkeep.count_outcome, _shelf(run, library), _used(run) or "", failed=failed)
    await run.mode.call(count)


async def settle(run: NodeRun, reason: StopReason) -> None:
    """Once the plan has ended: count how an entry did, or learn the planner's plan."""
    library, state = run.setup.plan_library, run.state
    is_asked_again = state["repair"] and state["repair"]["role"] == "solver"
    if library is None or LIBRARY not in state["details"] or is_asked_again:
        return
    plan, known = plan_as_run(run), _circumstances(run)
    known.revised = digest(plan["steps"]) if plan and state["replans"] else None
    library.remember(run.request, known)
    if _used(run):
        # A check of the plan's own that stops it has done its work.
        broken = [r for r in state["records"].values() if r["status"] == "failed"]
        declined = any(record.get("declined") for record in broken)
        fell_short = reason in _THE_PLANS_FAULT or any(past["failed"] for past in state["replans"])
        failed = (fell_short and not declined) or (reason == "rejected" and plan is None)
        if failed or reason == "done":
            await _count(run, library, failed=failed)
    elif plan and reason == "done" and _may_learn(run, library):
        await run.mode.call(partial(_learn, run, _shelf(run, library), plan, known))


def _may_learn(run: NodeRun, library: PlanLibrary) -> bool:
    """A plan that a person has corrected holds what the request does not say."""
    edited = any(record.get("approved") == "edited" for record in run.state["records"].values())
    if library.learn == "never" or edited or run.state["turn"].get("corrected"):
        return False
    only_reads = not any(changes_of(run, step) for step in steps_of(run.state))
    return run.setup.approve_plan or (library.learn == "read_only" and only_reads)


def _learn(run: NodeRun, shelf: Shelf, plan: Any, known: Circumstances) -> None:
    try:
        entry = draft_entry(run.request, plan, known)
        if not run.conversation.before or _names_its_work(entry):
            upkeep.shelve(shelf, entry)
    except NotLearned as reason:
        log.info("The plan library does not keep this plan. %s", reason)
    except ForethoughtError as error:  # the run itself went well
        log.warning("%s", error)


def _names_its_work(entry: Entry) -> bool:
    """Later in a conversation, "the second, please" can be all that a plan was asked with."""
    said = {word.sense for word in read(pieces_of(entry["wordings"][0])).words}
    return bool(said & senses_in(entry.get("tools", ())))
