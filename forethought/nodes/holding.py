"""What the local model is held to in each of its roles, given what it has been told."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from forethought.models.copying import NUMBER, Copying, excerpt_rule, figure_rule
from forethought.models.grammars import ANY_ANSWER, ONE_LINE_ANSWER, agent_grammar, goal_grammar
from forethought.models.prompt import Part
from forethought.nodes.briefs import with_short_results
from forethought.nodes.node_run import NodeRun
from forethought.nodes.progress import steps_of
from forethought.nodes.shortlist import Shortlist
from forethought.parsing.outline import as_reading, no_answer_to, subject_of
from forethought.plan.references import Reference, display, references_in
from forethought.prompts import dialogues
from forethought.state import Aim, Record
from forethought.text.values import as_text

_CALCULATES = tuple(f"{word} " for word in dialogues.CALCULATE.values())
_FIGURE_IN_HAND = re.compile(r"[(（]#E[0-9]+[)）]")
_WRITES_UP = re.compile(
    r"(?:(?:write|report|summari[sz]e|compose|draft)\b|写|撰写|总结|汇总).*#E[0-9]", re.IGNORECASE
)


def copying(run: NodeRun, told: Sequence[Part]) -> Copying:
    if run.language != "zh":
        return Copying(search=run.setup.toolbox.search)
    texts = [str(message.text) for part in told for message in part.messages]
    tools = [spec.description for spec in run.setup.toolbox.specs.values()]
    own = [*run.setup.prompts.values(), *run.conversation.system, dialogues.PLAIN_WORDS]
    return Copying("".join([*texts, *tools, *own]), run.setup.toolbox.search)


def for_goal(run: NodeRun, name: str, goal: str, evidence: str) -> str | None:
    """A result for arithmetic is a number. One to search for is a name that was just found."""
    steps, search, reading = steps_of(run.state), run.setup.toolbox.search, as_reading(goal)
    users = {s.get("tool") for s in steps if Reference(name) in references_in(s.get("args"))}
    answer = None
    if any(spec.arithmetic for tool, spec in run.setup.toolbox.specs.items() if tool in users):
        sources = (step.get("tool") for step in steps if reading and step["id"] == reading.source)
        answer = (search and search in sources and figure_rule(evidence)) or NUMBER
    elif search and search in users and reading and subject_of(reading.question):
        answer = excerpt_rule(evidence, without=no_answer_to(reading.question))
    return answer and goal_grammar(answer)


def aim_of(state: Mapping[str, Any], job: Record) -> Aim | None:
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


def _goal_of(state: Mapping[str, Any], name: str) -> str:
    return next((display(s.get("goal")) or "" for s in steps_of(state) if s["id"] == name), "")


def for_agent(
    run: NodeRun, offered: Shortlist, told: Sequence[Part], *, closing: bool, repeating: bool
) -> str:
    held, thinks = copying(run, told), run.setup.thinks
    if closing or repeating:
        # Told that it is repeating itself, the model does so again, even after a line of answer.
        answer = ONE_LINE_ANSWER if repeating else ANY_ANSWER
        return agent_grammar({}, [], held, thinks=thinks, answer=answer)
    aim: Aim | None = run.state.get("aim")
    if aim and aim["result"] in ("choice", "write-up"):
        # It would search again, and lose what it has in hand, or give up for want of a tool.
        barred = {held.search, run.setup.fail_tool if aim["result"] == "write-up" else None}
        others = {name: spec for name, spec in offered.shown.items() if name not in barred}
        return agent_grammar(others, offered.rest, held, thinks=thinks, answer=ANY_ANSWER)
    if aim and not run.state["records"]:
        held = held._replace(subject=subject_of(aim["question"]) or "")
    rule = _answer_rule(run, aim) if aim else ANY_ANSWER
    return agent_grammar(offered.shown, offered.rest, held, thinks=thinks, answer=rule)


def _answer_rule(run: NodeRun, aim: Aim) -> str | None:
    calls = [record for record in run.state["records"].values() if record["status"] == "done"]
    if {call["tool"] for call in calls} != {run.setup.toolbox.search} or aim["result"] == "text":
        return ANY_ANSWER
    found = "\n".join(as_text(call["result"]) for call in calls)
    if aim["result"] == "number":
        return figure_rule(found)
    return excerpt_rule(found, without=no_answer_to(aim["question"])) or ANY_ANSWER
