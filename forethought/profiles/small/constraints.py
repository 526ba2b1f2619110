"""The grammar for a plan, a goal step or an agent's move, given what the model has been told."""

from __future__ import annotations

import re
from collections.abc import Sequence

from forethought.models.prompt import Part
from forethought.plan.progress import steps_of
from forethought.plan.references import Reference, display, references_in
from forethought.plan.steps import next_number
from forethought.profiles.default import Situation
from forethought.profiles.shapes import AgentMove, GoalResult, PlanReply
from forethought.profiles.small import dialogues
from forethought.profiles.small.copying import NUMBER, Copying, excerpt_rule, figure_rule
from forethought.profiles.small.grammars import (
    ANY_ANSWER,
    ONE_LINE_ANSWER,
    agent_grammar,
    goal_grammar,
    goals_grammar,
    outline_grammar,
    plan_grammar,
    sentences_grammar,
)
from forethought.profiles.small.outline import (
    as_reading,
    no_answer_to,
    subject_of,
    with_short_results,
)
from forethought.state import Aim, Record, RunState
from forethought.text.values import as_text

_CALCULATES = tuple(f"{word} " for word in dialogues.CALCULATE.values())
_FIGURE_IN_HAND = re.compile(r"[(（]#E[0-9]+[)）]")
_WRITES_UP = re.compile(
    r"(?:(?:write|report|summari[sz]e|compose|draft)\b|写|撰写|总结|汇总).*#E[0-9]", re.IGNORECASE
)


def copying(run: Situation, told: Sequence[Part]) -> Copying:
    if run.language != "zh":
        return Copying(search=run.toolbox.search)
    texts = [str(message.text) for part in told for message in part.messages]
    tools = [spec.description for spec in run.toolbox.specs.values()]
    own = [*run.instructions, dialogues.PLAIN_WORDS]
    return Copying("".join([*texts, *tools, *own]), run.toolbox.search)


def for_plan(run: Situation, plan: PlanReply) -> str:
    if plan.layout == "sentences":
        return sentences_grammar(may_keep=plan.may_keep)
    if plan.layout == "steps":
        return plan_grammar(plan.described, plan.others, may_keep=plan.may_keep)
    if plan.layout == "goals":
        has_tools = bool(run.toolbox.specs)
        return goals_grammar(plan.subagents, may_omit=has_tools, may_keep=plan.may_keep)
    return outline_grammar(
        *((plan.described, plan.others) if plan.layout == "outline" else ({}, [])),
        first=next_number(run.state["plan_rounds"]),
        may_keep=plan.may_keep,
        copying=copying(run, plan.told),
        most_steps=run.limits.max_plan_steps,
    )


def for_goal(run: Situation, shape: GoalResult) -> str | None:
    """A result for arithmetic is a number. One to search for is a name that was just found."""
    name, goal, evidence = shape.step_id, shape.goal, shape.evidence
    steps, search, reading = steps_of(run.state), run.toolbox.search, as_reading(goal)
    users = {s.get("tool") for s in steps if Reference(name) in references_in(s.get("args"))}
    answer = None
    if any(spec.arithmetic for tool, spec in run.toolbox.specs.items() if tool in users):
        sources = (step.get("tool") for step in steps if reading and step["id"] == reading.source)
        answer = (search and search in sources and figure_rule(evidence)) or NUMBER
    elif search and search in users and reading and subject_of(reading.question):
        answer = excerpt_rule(evidence, without=no_answer_to(reading.question))
    return answer and goal_grammar(answer)


def aim_of(state: RunState, job: Record) -> Aim | None:
    """What an agent's step is after, if it compares, writes up or asks for one fact."""
    question, _ = with_short_results(job["goal"] or "", job.get("evidence", {}))
    planned = _goal_of(state, job["id"])
    if _WRITES_UP.match(planned):
        return Aim(question=question, result="write-up")
    if len(_FIGURE_IN_HAND.findall(planned)) > 1 and question.endswith(("?", "？")):
        return Aim(question=question, result="choice")
    if not subject_of(question) or "#" in question:
        return None
    goals = [display(step.get("goal")) or "" for step in steps_of(state)]
    users = [goal for goal in goals if re.search(rf"#{re.escape(job['id'])}(?![0-9])", goal)]
    if any(goal.startswith(_CALCULATES) for goal in users):
        return Aim(question=question, result="number")
    is_name = any(subject_of(goal) == f"#{job['id']}" for goal in users)
    return Aim(question=question, result="name" if is_name else "text")


def _goal_of(state: RunState, name: str) -> str:
    return next((display(s.get("goal")) or "" for s in steps_of(state) if s["id"] == name), "")


def for_agent(run: Situation, move: AgentMove) -> str:
    held, thoughts = copying(run, move.told), move.thoughts
    if move.closing or move.repeating:
        # Told that it is repeating itself, the model does so again, even after a line of answer.
        answer = ONE_LINE_ANSWER if move.repeating else ANY_ANSWER
        return agent_grammar({}, [], held, thoughts=thoughts, answer=answer)
    aim: Aim | None = run.state.get("aim")
    if aim and aim["result"] in ("choice", "write-up"):
        # It would search again, and lose what it has in hand, or give up for want of a tool.
        barred = {held.search, move.fail_tool if aim["result"] == "write-up" else None}
        others = {name: spec for name, spec in move.described.items() if name not in barred}
        return agent_grammar(others, move.others, held, thoughts=thoughts, answer=ANY_ANSWER)
    if aim and not run.state["records"]:
        held = held._replace(subject=subject_of(aim["question"]) or "")
    rule = _answer_rule(run, aim) if aim else ANY_ANSWER
    return agent_grammar(move.described, move.others, held, thoughts=thoughts, answer=rule)


def _answer_rule(run: Situation, aim: Aim) -> str | None:
    calls = [record for record in run.state["records"].values() if record["status"] == "done"]
    if {call["tool"] for call in calls} != {run.toolbox.search} or aim["result"] == "text":
        return ANY_ANSWER
    found = "\n".join(as_text(call["result"]) for call in calls)
    if aim["result"] == "number":
        return figure_rule(found)
    return excerpt_rule(found, without=no_answer_to(aim["question"])) or ANY_ANSWER
