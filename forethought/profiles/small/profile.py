"""The small profile's choices."""

from __future__ import annotations

import re
from collections.abc import Mapping

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from forethought.models.constraints import Constraint
from forethought.models.prompt import Part
from forethought.profiles.default import Example, PlanFormat, Profile
from forethought.profiles.shapes import (
    AgentMove,
    GoalResult,
    Json,
    Lines,
    Numbers,
    PlanReply,
    Shape,
    Verdict,
)
from forethought.profiles.small import constraints, dialogues, grammars, outline
from forethought.profiles.small.findings import findings
from forethought.state import Aim, Record

_STANDS_ALONE = re.compile(r"[?？]\Z|\d *[-+*/] *\d")  # a question, or a sum
_PURPOSES = {
    "planner": (
        "Plan the steps that answer the request. Never guess a result: look up each name, price or "
        "number that the request does not give, each in a step of its own, and only then calculate."
    ),
    "solver": "Answer the user's request briefly, from the results. Invent nothing.",
}
_DIALOGUES = {
    "agent": dialogues.AGENT,
    "step agent": dialogues.STEP_AGENT,
    "goal": dialogues.GOAL_STEP,
    "router": dialogues.ROUTER,
    "outline": dialogues.OUTLINE,
    "goal outline": dialogues.GOAL_OUTLINE,
}


class Small(Profile):
    """For a model of a few billion parameters."""

    protocol = "text"
    sees_plan = False  # it does whatever it is shown, other steps too
    brevity = " Write two sentences at most."  # or it retells every step
    reads_results = False

    @property
    def purpose(self) -> str:
        return _PURPOSES.get(self.role, "")

    def example(self, example: Example) -> tuple[str, list[BaseMessage]]:
        if not (dialogue := _DIALOGUES.get(example.topic)):
            return super().example(example)
        if self.role == "planner":
            dialogue = dialogues.with_small_talk(dialogue, self.run.request)
        turns: list[BaseMessage] = []
        for said, reply in dialogue[self.run.language]:
            turns += [HumanMessage(said), AIMessage(example.shown(reply, self.run.toolbox.search))]
        return dialogues.NOTICE, turns

    def plan_format(self, usual: PlanFormat) -> PlanFormat:
        return {"steps": outline.OUTLINE, "goals": outline.GOAL_OUTLINE}.get(usual.layout, usual)

    def constrain(self, shape: Shape) -> Constraint | None:
        grammar: str | None
        match shape:
            case Json(schema):
                return Constraint(schema=schema) if schema else Constraint(grammars.BLANK_FORM)
            case Verdict(label, choices):
                grammar = grammars.verdict_grammar(label, choices)
            case Lines(most):
                grammar = grammars.lines_grammar(most)
            case Numbers(highest, most):
                grammar = grammars.numbers_grammar(highest, most)
            case GoalResult():
                grammar = constraints.for_goal(self.run, shape)
            case AgentMove():
                grammar = constraints.for_agent(self.run, shape)
            case PlanReply():
                grammar = constraints.for_plan(self.run, shape)
        return Constraint(grammar) if grammar else None

    def goal(self, goal: str, results: Mapping[str, str]) -> tuple[str, Mapping[str, str]]:
        return outline.with_short_results(goal, results)

    def needs_request(self, goal: str) -> bool:
        return not _STANDS_ALONE.search(goal)

    def aim(self, job: Record) -> Aim | None:
        return constraints.aim_of(self.run.state, job)

    def findings(self) -> list[Part] | None:
        return findings(self.run.state, self.run.limits)
