"""The small profile's choices."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from forethought.models.constraints import Constraint
from forethought.models.prompt import Part
from forethought.plan.progress import pending
from forethought.plan.references import replace_shown
from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.profiles.default import Example, PlanFormat, Profile, Question
from forethought.profiles.shapes import (
    AgentMove,
    Answer,
    GoalResult,
    Json,
    Lines,
    Numbers,
    PlanReply,
    Shape,
    UsingTools,
    Verdict,
)
from forethought.profiles.small import (
    claims,
    copying,
    examples,
    grammars,
    mentions,
    numbers,
    programs,
    questions,
)
from forethought.profiles.small.days import days_named
from forethought.profiles.small.descriptions import describe, needs_an_id
from forethought.profiles.small.findings import findings
from forethought.profiles.small.program_examples import BY_NAME, LOOKS, PROGRAMS
from forethought.profiles.small.program_grammar import only_searches, program_grammar
from forethought.profiles.small.searches import ASK, SEARCHES
from forethought.text.language import is_chinese
from forethought.text.values import as_text

_SHORT = re.compile(r"[^\n#{\[]{1,60}")
_TIME_NOTE = re.compile(r"\(Now: .*\)")
_UNCHANGED = "You have changed nothing. If a change was asked for, say that it was not made."
_PLANNER = "Plan what the request asks for. Never guess an id, address or fact: a tool gives it."
_PURPOSES = {
    # With one text for both, the examples are read once.
    "planner": _PLANNER,
    "replanner": _PLANNER,
    "agent": (
        "Do what the user asks, and nothing more, with the tools that were listed last. Never "
        "guess an id, address or fact: a tool gives it. If nothing is asked, or no tool does "
        "what is asked, answer at once."
    ),
    "solver": (
        "Answer the user's request briefly, from the results. Invent nothing, and never say that "
        "something was done unless the results say so."
    ),
}
_DIALOGUES = {
    "agent": examples.AGENT,
    "step agent": examples.STEP_AGENT,
    "goal": examples.READINGS,
    "answer": examples.ANSWERS,
    "router": examples.ROUTES,
    "program": PROGRAMS,
    "short goals": examples.GOALS,
}


class Small(Profile):
    """For a model of a few billion parameters."""

    protocol = "text"
    sees_plan = False  # it does whatever it is shown, other steps too
    brevity = " Write two sentences at most."  # or it retells every step
    reads_results = False
    repeats_itself = True
    guards_values = True
    max_tools = 16

    @property
    def purpose(self) -> str:
        return _PURPOSES.get(self.role, "")

    def example(self, example: Example) -> tuple[str, list[BaseMessage]]:
        if not (dialogue := _DIALOGUES.get(example.topic)):
            return super().example(example)
        if example.topic == "program":
            specs = self.run.toolbox.specs.values()
            searches = SEARCHES[self.run.language] * any(spec.passages for spec in specs)
            looks = LOOKS if self.run.setup.replan else []
            # It follows the last examples most closely.
            alone = only_searches(self.run.toolbox.specs)
            dialogue = searches if alone else dialogue + looks + BY_NAME + searches
        if example.topic == "answer":  # it takes the language of the last examples
            dialogue = sorted(dialogue, key=lambda turn: _language_of(turn[1]) == self.run.language)
        shown = [(said, example.shown(reply)) for said, reply in dialogue]
        return examples.NOTICE, examples.as_turns(shown)

    def describe(self, specs: Specs, *, results: bool) -> str:
        as_python = self.role == "planner"
        lines = [describe(specs, results=results, as_python=as_python)]
        if as_python and any(spec.passages for spec in specs.values()):
            lines.append(ASK)
        if self.run.setup.options.get("now") is not False and "now" in self.run.state["turn"]:
            lines.append(days_named(self.run.request, self.run.now.date()))
        return "\n".join(filter(None, lines))

    def plan_format(self, usual: PlanFormat) -> PlanFormat:
        if usual.layout == "goals":
            return programs.SHORT_GOALS
        return programs.program_format(self.run) if usual.layout == "steps" else usual

    def constrain(self, shape: Shape) -> Constraint | None:
        grammar: str | None
        match shape:
            case Json(schema):
                return Constraint(schema=schema) if schema else Constraint(grammars.BLANK_FORM)
            case Answer():
                grammar = claims.answer_grammar(self.run)
            case Verdict(label, choices):
                grammar = grammars.verdict_grammar(label, choices)
            case Lines(most):
                grammar = grammars.lines_grammar(most)
            case Numbers(highest, most):
                grammar = grammars.numbers_grammar(highest, most)
            case GoalResult(_, evidence) if numbers.WANTED.items() <= evidence.items():
                grammar = copying.number_grammar(evidence)
            case GoalResult(goal, evidence):
                grammar = copying.fact_grammar(goal, evidence)
            case AgentMove():
                # Told that it is repeating itself, the model does so again.
                may_call = not (shape.closing or shape.repeating or self._is_last_try())
                tools = (self._ready(shape), shape.others) if may_call else ({}, [])
                grammar = grammars.agent_grammar(
                    *tools,
                    self._told(shape),
                    thoughts=shape.thoughts,
                    answer=claims.answer_rule(self.run),
                )
            case PlanReply():
                grammar = self._plan_grammar(shape)
        return Constraint(grammar) if grammar else None

    def goal(self, goal: str, results: Mapping[str, str]) -> tuple[str, Mapping[str, str]]:
        """Names and numbers take the place of their references."""
        named = (name for name in results if name.startswith("#") and name in goal)
        short = {name: results[name] for name in named if _SHORT.fullmatch(results[name])}
        return replace_shown(goal, short), {n: t for n, t in results.items() if n not in short}

    def check_call(self, tool: str, args: Mapping[str, Any]) -> None:
        if claims.is_unchanged(self.run):
            mentions.check(self.run, [tool], as_text(args), figures=False)

    def questions_on_tool(self, spec: ToolSpec) -> list[Question]:
        """Where no tool is marked, this may be a look-up that is needed on the way."""
        asked = [questions.is_asked_for(spec)]
        return asked if self.run.toolbox.read_only else [*asked, questions.only_reads(spec)]

    def question_on_answer(self, answer: str) -> Question | None:
        return questions.claims_a_change(answer) if claims.may_claim(self.run, answer) else None

    def findings(self) -> list[Part] | None:
        return findings(self.run)

    def progress(self) -> list[Part] | None:
        return programs.progress(self.run)

    def reminder(self) -> str:
        """Stopped short of a change, it says that it has made it."""
        return _UNCHANGED if claims.is_unchanged(self.run) else ""

    def _is_last_try(self) -> bool:
        """Refused one tool, an agent tries each of the others."""
        repair, most = self.run.state["repair"], self.run.limits.max_repairs
        return bool(repair and repair["count"] >= most and programs.irrelevant(self.run))

    def _knows_an_id(self, shape: UsingTools) -> bool:
        """Whether the model may have been given an id, or else has no way to find one."""
        can_find = any(s.read_only and not needs_an_id(s) for s in shape.described.values())
        if self.run.state["records"] or not can_find:
            return True
        said = _TIME_NOTE.sub("", "\n".join([_text_of(shape.told), *self.run.instructions]))
        return mentions.may_hold_an_id(said)

    def _ready(self, shape: UsingTools) -> Specs:
        """The tools that can be called now. Offered one that needs an id, it would make one up."""
        knows_an_id, irrelevant = self._knows_an_id(shape), programs.irrelevant(self.run)
        return {
            name: spec
            for name, spec in shape.described.items()
            if name not in irrelevant and (knows_an_id or not needs_an_id(spec))
        }

    def _plan_grammar(self, plan: PlanReply) -> str:
        tools, may_keep = (plan.described, plan.others), plan.may_keep
        if plan.layout == "program":
            return program_grammar(
                *tools,
                unseen=programs.unseen(self.run),
                told=self._told(plan),
                knows_an_id=self._knows_an_id(plan),
                has_variables=bool(self.run.state["records"]),
                may_keep=may_keep and bool(pending(self.run.state)),
            )
        if plan.layout == "sentences":
            return grammars.sentences_grammar(may_keep=may_keep)
        if plan.layout == "steps":
            return grammars.plan_grammar(*tools, may_keep=may_keep)
        has_tools = bool(self.run.toolbox.specs)
        return grammars.goals_grammar(plan.subagents, may_omit=has_tools, may_keep=may_keep)

    def _told(self, shape: UsingTools) -> str:
        """Under a Chinese request, all the text that a look-up can take its characters from."""
        if self.run.language != "zh":
            return ""
        tools = describe(shape.described, results=False, as_python=False)
        said = (str(m.text) for part in shape.told for m in part.messages if m.type != "ai")
        return "\n".join([*said, tools, *self.run.instructions])


def _language_of(text: str) -> str:
    return "zh" if is_chinese(text) else "en"


def _text_of(parts: Sequence[Part]) -> str:
    return "\n".join(str(message.text) for part in parts for message in part.messages)
