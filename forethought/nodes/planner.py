"""The `planner` node, and what it shares with the replanner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import AIMessage

from forethought.models.call import Request
from forethought.models.copying import Copying
from forethought.models.grammars import (
    goals_grammar,
    outline_grammar,
    plan_grammar,
    sentences_grammar,
)
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes import holding
from forethought.nodes.early_start import EarlyStart
from forethought.nodes.evidence import is_final, title
from forethought.nodes.node_run import NodeRun, Update, repair_parts
from forethought.nodes.revision import adopt, checked
from forethought.nodes.setup import Setup
from forethought.nodes.shortlist import Shortlist, shortlist
from forethought.parsing.drafts import Drafts, find_drafts, find_sentences
from forethought.parsing.numbering import Earlier
from forethought.parsing.outline import read_outline
from forethought.parsing.saved_plan import read_saved_plan
from forethought.plan.checking import TooManySteps
from forethought.plan.steps import next_number
from forethought.prompts import dialogues, examples, formats, instructions
from forethought.state import Plan
from forethought.text import Unreadable
from forethought.text.values import as_text
from forethought.tools.arguments import fit


async def make_plan(run: NodeRun) -> Update:
    specs = run.setup.toolbox.specs
    if (saved := run.state.get("saved_plan")) is not None:
        inputs, fitted = run.state.get("plan_inputs") or {}, partial(fit, from_results=True)
        most, workers = run.limits.max_plan_steps, run.setup.workers
        return propose(run, read_saved_plan(saved, inputs, specs, most, fitted, workers))
    offered = await shortlist(run)
    request, early = await plan_request(run, "planner", offered, []), EarlyStart(run, offered.shown)
    watched = early.tools and not writes_outlines(run, "planner")
    try:
        reply = await run.ask(replace(request, watcher=early if watched else None))
        drafts = drafts_in(run, "planner", reply)
        if drafts.keep:
            raise Unreadable('There is no plan to keep. Write the "steps".')
        if again := offered.second_try("planner", (draft.tool for draft in drafts.steps)):
            return again
        plan = checked(run, drafts, Earlier())
        return {**propose(run, plan), **early.hand_over(plan)}
    except Unreadable as error:
        return send_back(run, "planner", reply, error)
    finally:
        early.discard()


async def plan_request(
    run: NodeRun,
    role: str,
    offered: Shortlist,
    situation: Sequence[Part],
    *,
    may_keep: bool = False,
) -> Request:
    setup, conversation = run.setup, run.conversation
    purpose = instructions.PLAN_IN_WORDS if setup.in_words and role == "planner" else ""
    tools = offered.in_words(results=not setup.in_words)
    told = [*run.transcript(), conversation.labelled_request(), *run.briefing(), *situation]
    outlines = writes_outlines(run, role)
    if (objection := run.state["objection"]) and "message" in objection:
        told += _rejected(objection["plan"], objection["message"], outlines=outlines)
    example = dialogue = None
    if outlines:
        rules, dialogue, grammar = _outline(run, offered, may_keep, holding.copying(run, told))
        if role == "planner":
            dialogue = dialogues.with_small_talk(dialogue, str(conversation.request.text))
    else:
        rules, example, grammar = _layout(setup, offered, may_keep)
    rules = f"{rules}\n{formats.PLAN_LANGUAGE}"
    system = await run.system(
        role, rules, example=example, dialogue=dialogue, tools=tools, purpose=purpose
    )
    return Request(role, [system, *told, *repair_parts(run.state["repair"])], grammar=grammar)


def _rejected(plan: Plan, message: str, *, outlines: bool) -> list[Part]:
    lines = (f"{step['id']}: {title(step)}" for step in plan["steps"])
    shown = "\n".join(lines) if outlines else as_text({"steps": plan["steps"]})
    return [flexible(AIMessage(shown)), fixed(formats.PLAN_REJECTED.format(message=message))]


def writes_outlines(run: NodeRun, role: str) -> bool:
    setup = run.setup
    plain = not (setup.in_words or setup.workers or role in setup.examples)
    return plain and run.is_local(role)


def _outline(
    run: NodeRun, offered: Shortlist, may_keep: bool, copying: Copying
) -> tuple[str, dialogues.Dialogue, str]:
    grammar = partial(
        outline_grammar,
        first=next_number(run.state["plan_rounds"]),
        may_keep=may_keep,
        copying=copying,
        most_steps=run.limits.max_plan_steps,
    )
    if run.setup.delegates:
        return formats.GOAL_OUTLINE, dialogues.GOAL_OUTLINE, grammar({}, [])
    return formats.OUTLINE, dialogues.OUTLINE, grammar(offered.shown, offered.rest)


def _layout(setup: Setup, offered: Shortlist, may_keep: bool) -> tuple[str, dict[str, str], str]:
    """The rules of this pattern's plans, an example of them, and their grammar."""
    if setup.in_words:
        return formats.PLAN_IN_WORDS, examples.PLAN_IN_WORDS, sentences_grammar(may_keep=may_keep)
    order = formats.WRITTEN_ORDER if setup.replan else formats.ANY_ORDER
    if not setup.delegates:
        grammar = plan_grammar(offered.shown, offered.rest, may_keep=may_keep)
        return f"{formats.PLAN}\n{order}", examples.PLAN, grammar
    has_tools = bool(setup.toolbox.specs)
    grammar = goals_grammar(setup.workers, optional_worker=has_tools, may_keep=may_keep)
    if not setup.workers:
        return f"{formats.HYBRID_PLAN}\n{order}", examples.HYBRID_PLAN, grammar
    team = "\n".join(f"  - {name}: {about}" for name, about in setup.workers.items())
    rules = f"{formats.HYBRID_PLAN}\n{order}\n{formats.WORKERS}\n{team}"
    return rules, examples.TEAM_PLAN, grammar


def drafts_in(run: NodeRun, role: str, reply: Reply) -> Drafts:
    find = find_sentences if run.setup.in_words else find_drafts
    find = read_outline if writes_outlines(run, role) else find
    return find(reply.text(), run.setup.toolbox.specs, cut_off=reply.cut_off)


def send_back(run: NodeRun, role: str, reply: Reply, error: Unreadable) -> Update:
    update = run.ask_again(role, reply, error)
    if "stop_reason" in update and isinstance(error, TooManySteps):
        update["stop_reason"] = "max_plan_steps"
    return update


def propose(run: NodeRun, plan: Plan) -> Update:
    """Adopt `plan`, or hold it for approval if it has anything to run."""
    to_run = any(not is_final(run.state["records"].get(step["id"])) for step in plan["steps"])
    update = {"proposal": plan} if run.setup.approve_plan and to_run else adopt(run, plan)
    return {**update, "repair": None, "objection": None}
