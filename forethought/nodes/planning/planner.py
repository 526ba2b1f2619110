"""The `planner` node, and what it shares with the replanner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage

from forethought.engine.edits import given_plan
from forethought.engine.middleware.hooks import stop_turn
from forethought.engine.node_run import NodeRun, Rebuild, repair_parts
from forethought.engine.self_checks import check_relevance
from forethought.engine.shortlist import Shortlist, shortlist
from forethought.models.call import Request
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes.planning import prompts
from forethought.nodes.planning.early_start import EarlyStart
from forethought.nodes.planning.reuse import plan_from_library
from forethought.nodes.planning.revision import adopt, checked
from forethought.parsing.drafts import Drafts
from forethought.parsing.numbering import Earlier
from forethought.plan.checking import TooManySteps
from forethought.plan.kind import kinds
from forethought.plan.records import is_final
from forethought.plan.steps import mark_of
from forethought.profiles.default import Example, PlanFormat
from forethought.profiles.shapes import PlanReply
from forethought.state import Plan, Update
from forethought.text import Unreadable


async def make_plan(run: NodeRun) -> Update:
    if (saved := run.state.get("saved_plan")) is not None:
        return propose(run, await given_plan(run, saved, run.state.get("plan_inputs") or {}))
    if known := await plan_from_library(run):
        return propose(run, known)
    offered = await shortlist(run)
    request, early = await plan_request(run, "planner", offered, []), EarlyStart(run, offered.shown)
    watched = early.tools and plan_format(run, "planner").streams
    try:
        request = replace(request, watcher=early if watched else None)
        reply = await run.ask(request, for_other_tools("planner", []))
        drafts = drafts_in(run, "planner", reply)
        if drafts.keep:
            raise Unreadable('There is no plan to keep. Write the "steps".')
        if again := offered.second_try("planner", drafts.tools):
            return again
        plan = await checked(run, drafts, Earlier())
        await check_relevance(run, "planner", drafts.tools)
        return {**propose(run, plan), **early.hand_over(plan)}
    except Unreadable as error:
        return send_back(run, "planner", reply, error)
    finally:
        early.discard()


def for_other_tools(role: str, situation: Sequence[Part], *, may_keep: bool = False) -> Rebuild:
    async def rebuild(run: NodeRun) -> Request:
        return await plan_request(run, role, await shortlist(run), situation, may_keep=may_keep)

    return rebuild


async def plan_request(
    run: NodeRun,
    role: str,
    offered: Shortlist,
    situation: Sequence[Part],
    *,
    may_keep: bool = False,
) -> Request:
    """The call that asks for a plan. `situation` is what a replanner is told beside the request."""
    form = plan_format(run, role)
    told = [*run.transcript(), run.conversation.labelled_request(), *run.briefing(), *situation]
    if (objection := run.state["objection"]) and "message" in objection:
        told.append(flexible(AIMessage(form.show(objection["plan"]))))
        told.append(fixed(prompts.PLAN_REJECTED.format(message=objection["message"])))
    advice = [kind.advice for kind in kinds().values() if form.layout in ("steps", "goals")]
    if own := [
        str(tool.get("name") or tool.get("type") or next(iter(tool), ""))
        for tool in run.toolbox.providers_own
    ]:
        advice.append(prompts.PROVIDERS_TOOLS.format(names=", ".join(own)))
    system = await run.system(
        role,
        "\n".join(filter(None, [form.rules, *advice, prompts.PLAN_LANGUAGE])),
        example=Example(form.layout, form.example),
        tools=offered.in_words(results=form.layout != "sentences"),
        purpose=form.purpose if role == "planner" else "",
    )
    shape = PlanReply(
        described=offered.shown,
        others=offered.rest,
        told=told,
        layout=form.layout,
        subagents=run.planning.subagents,
        may_keep=may_keep,
    )
    parts = [system, *told, *repair_parts(run.state["repair"])]
    return Request(role, parts, constraint=run.profile(role).constrain(shape))


def plan_format(run: NodeRun, role: str) -> PlanFormat:
    """The profile's format, unless the user's examples or subagents need the pattern's own."""
    usual, is_fixed = run.planning.format, run.planning.subagents or role in run.setup.examples
    return usual if is_fixed else run.profile(role).plan_format(usual)


def drafts_in(run: NodeRun, role: str, reply: Reply) -> Drafts:
    return plan_format(run, role).read(
        reply.text().lstrip(), run.toolbox.specs, cut_off=reply.cut_off
    )


def send_back(run: NodeRun, role: str, reply: Reply, error: Unreadable) -> Update:
    if reply.by_wrapper:  # it has answered the user, as a guard does
        raise stop_turn(run, [reply.message])
    update = run.ask_again(role, reply, error)
    if "stop_reason" in update and isinstance(error, TooManySteps):
        update["stop_reason"] = "max_plan_steps"
    return update


def propose(run: NodeRun, plan: Plan) -> Update:
    """Adopt `plan`, or hold it for approval if it has anything to run."""
    to_run = any(not is_final(run.state["records"].get(step["id"])) for step in plan["steps"])
    if not (run.setup.approve_plan and to_run):
        return {**adopt(run, plan), "repair": None, "objection": None}
    run.mark(proposal=mark_of(plan))
    return {"proposal": plan, "repair": None, "objection": None}
