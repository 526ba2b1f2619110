"""The default profile, for capable models. Other profiles override parts of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from langchain_core.messages import BaseMessage

from forethought.limits import Limits
from forethought.models.constraints import Constraint
from forethought.models.prompt import Part
from forethought.parsing.drafts import Drafts, find_drafts
from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.profiles.shapes import Shape
from forethought.state import Plan, RunState
from forethought.text.values import as_text
from forethought.tools.signatures import describe_tools
from forethought.tools.toolbox import Toolbox

THOUGHT_LINE = re.compile(r"^Thought: .*\n", re.MULTILINE)
FALSE_CLAIM = "Nothing has been changed. Make the change, or say that you did not."


class Choices(Protocol):
    """What a profile may read of a graph's setup."""

    @property
    def options(self) -> Mapping[str, Any]: ...
    @property
    def replan(self) -> str | None: ...


class Situation(Protocol):
    """What a profile may read of the run."""

    state: RunState
    limits: Limits

    @property
    def setup(self) -> Choices: ...
    @property
    def now(self) -> datetime: ...
    @property
    def toolbox(self) -> Toolbox: ...
    @property
    def language(self) -> str: ...
    @property
    def request(self) -> str: ...
    @property
    def instructions(self) -> Sequence[str]: ...


class Example(NamedTuple):
    """A worked example, by language. A profile may have one of its own for the `topic`."""

    topic: str
    text: Mapping[str, str] | None = None
    thoughts: bool = True

    def shown(self, text: str) -> str:
        return text if self.thoughts else THOUGHT_LINE.sub("", text)


class Question(NamedTuple):
    """What a model is asked about its own reply, and answers in one word."""

    purpose: str
    examples: Sequence[BaseMessage]
    text: str
    constraint: Constraint
    against: str
    """The answer that speaks against that reply."""
    needs_request: bool = False


@dataclass(frozen=True)
class PlanFormat:
    """How a planner is told to write its plan, and how that is read."""

    layout: Literal["steps", "goals", "sentences", "program", "short goals"]
    rules: str
    example: Mapping[str, str] | None = None
    purpose: str = ""
    """Takes the place of the planner's built-in instructions."""
    read: Callable[..., Drafts] = find_drafts
    show: Callable[[Plan], str] = lambda plan: as_text({"steps": plan["steps"]})
    keep: str = '{"keep": true}.'
    nothing: str = '{"steps": []}.'
    stop: str = '{"steps": [], "reply": "what was done, and what was not and why"}.'
    repeats: str = ' unless a step says "again": true'
    streams: bool = True
    """Its steps can be read, and started, before the reply has ended."""


@dataclass
class Profile:
    """How one role's model is asked in one run."""

    run: Situation
    role: str

    protocol: ClassVar[Literal["text"] | None] = None
    """An agent's protocol where the user has chosen none. None leaves it to the model."""
    sees_plan: ClassVar[bool] = True
    """Whoever does a step is shown the plan around it."""
    brevity: ClassVar[str] = ""
    """Added where the answer must say what was left undone."""
    reads_results: ClassVar[bool] = True
    """It is offered `read_result`, and can pass a result on by its name."""
    repeats_itself: ClassVar[bool] = False
    """A change that a later program of the turn asks for again is never meant to happen twice."""
    guards_values: ClassVar[bool] = False
    """The default of the option `guard_values`."""
    max_tools: ClassVar[int | None] = None
    """The default of that option."""

    @property
    def purpose(self) -> str:
        """Takes the place of the role's built-in instructions, if it is not empty."""
        return ""

    def example(self, example: Example) -> tuple[str, list[BaseMessage]]:
        """The example as a section of the system message, and as turns after that."""
        if not example.text:
            return "", []
        text = example.shown(example.text[self.run.language]).replace("calculator", "compute")
        return f"Example, with made-up tools and facts:\n{text}", []

    def describe(self, specs: Specs, *, results: bool) -> str:
        """The tools in words, with or without the shapes of their `results`."""
        return describe_tools(specs.values(), results=results)

    def plan_format(self, usual: PlanFormat) -> PlanFormat:
        """The format to ask for, where the user's examples and subagents leave a choice."""
        return usual

    def constrain(self, shape: Shape) -> Constraint | None:
        """What a server is to enforce for a reply of `shape`."""
        return None

    def goal(self, goal: str, results: Mapping[str, str]) -> tuple[str, Mapping[str, str]]:
        """A step's goal as it is put, and the results that are shown beside it."""
        return goal, results

    def check_call(self, tool: str, args: Mapping[str, Any]) -> None:
        """Raise `Unreadable` if an agent is to think again about this call."""

    def questions_on_tool(self, spec: ToolSpec) -> list[Question]:
        """A tool that is not `read_only` is refused if each answer speaks against it."""
        return []

    def question_on_answer(self, answer: str) -> Question | None:
        """An agent is told `FALSE_CLAIM` if the reply to this speaks against its `answer`."""
        return None

    def findings(self) -> list[Part] | None:
        """A plan as the solver is to see it. None shows every step and its result."""
        return None

    def progress(self) -> list[Part] | None:
        """What the replanner is told of the plan so far. None gives the usual account."""
        return None

    def reminder(self) -> str:
        """What an agent is told before an answer that it has not chosen to give."""
        return ""
