"""The small profile's choices."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from forethought.local import EXAMPLE
from forethought.models.constraints import Constraint
from forethought.models.prompt import Part
from forethought.plan.progress import pending
from forethought.plan.references import replace_shown
from forethought.plan.tool_spec import Specs
from forethought.profiles.default import Example, PlanFormat, Profile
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
from forethought.profiles.small import copying, examples, grammars, numbers, programs
from forethought.profiles.small.descriptions import describe, has_known_shape, needs_an_id
from forethought.profiles.small.findings import findings
from forethought.profiles.small.program_grammar import only_searches, program_grammar
from forethought.profiles.small.searches import ASK, SEARCHES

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
    "program": examples.PROGRAMS,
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
            looks = examples.LOOKS if self.run.setup.replan else []
            # It follows the last examples most closely.
            alone = only_searches(self.run.toolbox.specs)
            dialogue = searches if alone else dialogue + looks + searches
        turns: list[BaseMessage] = []
        for said, reply in dialogue:
            turns += [HumanMessage(said), AIMessage(example.shown(reply))]
        turns[-1].name = EXAMPLE
        return examples.NOTICE, turns

    def describe(self, specs: Specs, *, results: bool) -> str:
        is_told = self.run.setup.options.get("now") is not False and "now" in self.run.state["turn"]
        now = self.run.now if is_told else None
        as_python = self.role == "planner"
        text = describe(specs, results=results, as_python=as_python, now=now)
        reads = as_python and any(spec.passages for spec in specs.values())
        return f"{text}\n{ASK}" if reads else text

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
                grammar = f"root ::= answer\n{grammars.NO_CLAIM}" if self._is_unchanged() else None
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
                may_call = not (shape.closing or shape.repeating)
                tools = (self._ready(shape), shape.others) if may_call else ({}, [])
                answer = grammars.NO_CLAIM if self._is_unchanged() else grammars.ANY_ANSWER
                grammar = grammars.agent_grammar(
                    *tools, self._told(shape), thoughts=shape.thoughts, answer=answer
                )
            case PlanReply():
                grammar = self._plan_grammar(shape)
        return Constraint(grammar) if grammar else None

    def goal(self, goal: str, results: Mapping[str, str]) -> tuple[str, Mapping[str, str]]:
        """Names and numbers take the place of their references."""
        named = (name for name in results if name.startswith("#") and name in goal)
        short = {name: results[name] for name in named if _SHORT.fullmatch(results[name])}
        return replace_shown(goal, short), {n: t for n, t in results.items() if n not in short}

    def findings(self) -> list[Part] | None:
        return findings(self.run)

    def progress(self) -> list[Part] | None:
        return programs.progress(self.run)

    def reminder(self) -> str:
        """Stopped short of a change, it says that it has made it."""
        return _UNCHANGED if self._is_unchanged() else ""

    def _is_unchanged(self) -> bool:
        """Whether a tool could have changed something in this turn, and none has."""
        changing = self.run.toolbox.specs.keys() - self.run.toolbox.read_only
        records = self.run.state["records"].values()
        calls = [*records, *(call for record in records for call in record.get("steps", ()))]
        done = (call.get("tool") for call in calls if call["status"] == "done")
        return bool(changing) and changing.isdisjoint(done)

    def _ready(self, move: AgentMove) -> Specs:
        """The tools for an agent's move. Offered one that needs an id, it would make one up."""
        said = _TIME_NOTE.sub("", _text_of(move.told) + "".join(self.run.instructions))
        free = {n: spec for n, spec in move.described.items() if not needs_an_id(spec)}
        may_have_one = self.run.state["records"] or re.search("[0-9]", said)
        return (
            move.described if may_have_one or not self.run.toolbox.read_only & free.keys() else free
        )

    def _plan_grammar(self, plan: PlanReply) -> str:
        tools, may_keep = (plan.described, plan.others), plan.may_keep
        if plan.layout == "program":
            may_keep &= bool(pending(self.run.state))
            told = self._told(plan)
            return program_grammar(*tools, unseen=self._unseen(), told=told, may_keep=may_keep)
        if plan.layout == "sentences":
            return grammars.sentences_grammar(may_keep=may_keep)
        if plan.layout == "steps":
            return grammars.plan_grammar(*tools, may_keep=may_keep)
        has_tools = bool(self.run.toolbox.specs)
        return grammars.goals_grammar(plan.subagents, may_omit=has_tools, may_keep=may_keep)

    def _unseen(self) -> list[str]:
        """The look-ups whose results the planner must see before it uses them."""
        toolbox, records = self.run.toolbox, self.run.state["records"].values()
        # One text says nothing of the next.
        seen = {r.get("tool") for r in records if isinstance(r.get("result"), dict | list)}
        # Where no tool is marked, any may be a look-up.
        lookups = (toolbox.read_only or toolbox.specs) if self.run.setup.replan else ()
        return [
            n for n in lookups if n not in seen and not has_known_shape(toolbox.specs[n].returns)
        ]

    def _told(self, shape: UsingTools) -> str:
        """Under a Chinese request, all the text that a look-up can take its characters from."""
        if self.run.language != "zh":
            return ""
        tools = describe(shape.described, results=False, as_python=False, now=None)
        return "".join([_text_of(shape.told), tools, *self.run.instructions])


def _text_of(parts: Sequence[Part]) -> str:
    return "\n".join(str(message.text) for part in parts for message in part.messages)
