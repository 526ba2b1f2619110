"""What a kind of step must say about itself. Each kind is one module in `plan/kinds/`."""

from __future__ import annotations

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Protocol

from forethought.plan.program import Program
from forethought.plan.references import Reference, map_strings, references_in
from forethought.plan.tool_spec import Schema, Specs
from forethought.state import Records
from forethought.text.values import as_text

AnyStep = Mapping[str, Any]
"""A `Step`, with whatever keys its kind has."""


class Fill(Protocol):
    def __call__(self, text: str, *, arithmetic: bool = False) -> Any:
        """Stored text with a saved plan's inputs filled in."""


class Known(NamedTuple):
    """What a step is checked against."""

    specs: Specs
    results: Mapping[str, Schema | None]
    """By step id, the declared shape of its result."""
    texts: Collection[str] = ()
    """The steps whose result is a text that a model writes."""


class StepRun(Protocol):
    """What the scheduler hands to a step whose inputs are ready. The step ends in one method."""

    specs: Specs
    results: dict[str, Any]
    """The results that it waited for, by step id."""

    async def call(self, args: dict[str, Any]) -> Records:
        """Call the step's tool, with approval, limits and retries."""

    async def ask(self, wanted: Sequence[Reference]) -> Records:
        """Have a model or an agent work out the step's goal from the results `wanted`."""

    async def repeat(self, step: AnyStep, items: list[Any]) -> Records:
        """Run `step` once for each item."""

    async def execute(
        self, program: Program, variables: Mapping[str, Any], *, again: bool
    ) -> Records:
        """Run a program in the sandbox. With `again`, it repeats what a failed one had done."""

    async def compute(self, function: Callable[[], Any]) -> Records:
        """Make what `function` returns the result, and what it raises the error."""


class StepKind(ABC):
    """A kind of step. Its module names an instance `KIND`."""

    fields: ClassVar[Mapping[str, Any]]
    """Its keys in a plan, with their types. A step that has the first is of this kind."""
    advice: ClassVar[str] = ""
    """The line that tells a planner of it."""
    verbatim: ClassVar[tuple[str, ...]] = ()
    """Those of its keys in which nothing is read as a reference."""
    rank: ClassVar[int] = 0
    """Of the kinds whose key a step has, the one with the lowest rank counts."""

    @property
    def key(self) -> str:
        return next(iter(self.fields))

    def work(self, step: AnyStep) -> dict[str, Any]:
        """What makes two steps the same, whatever their ids and notes."""
        return {key: step[key] for key in self.fields if key in step}

    def references(self, step: AnyStep) -> Iterable[Reference]:
        """The results that `step` uses, and so waits for."""
        return references_in(self.work(step))

    def renamed(self, step: AnyStep, rename: Callable[[str], str]) -> dict[str, Any]:
        """The `verbatim` keys that change when the steps that it uses get other ids."""
        return {}

    def returns(self, step: AnyStep, specs: Specs) -> Schema | None:
        """The JSON Schema of its result, if that is declared."""
        return None

    def tools(self, step: AnyStep, specs: Specs) -> list[str]:
        """The tools that `step` can call by itself."""
        return []

    def problems(self, step: AnyStep, known: Known) -> Iterable[str]:
        """What is wrong with `step`, in words for the planner. It is asked before anything runs."""
        return ()

    def title(self, step: AnyStep) -> str:
        """`step` in words, for approval, the report and the solver."""
        return with_note(step, as_text(self.work(step)))

    def with_inputs(self, step: AnyStep, specs: Specs, fill: Fill) -> dict[str, Any]:
        """The keys of `step` that change when a saved plan's inputs are filled in."""
        return dict(map_strings(self.work(step), fill))

    @abstractmethod
    async def run(self, step: AnyStep, run: StepRun) -> Records:
        """Do `step`. A `BadReference` fails it."""


def with_note(step: AnyStep, work: str) -> str:
    """`work` after the step's goal, which beside other work is only a note."""
    return f"{step['goal']}: {work}" if step.get("goal") else work


@cache
def kinds() -> dict[str, StepKind]:
    """Every kind by its key, in order of rank."""
    folder = import_module("forethought.plan.kinds")
    names = (f"{folder.__name__}.{each.name}" for each in pkgutil.iter_modules(folder.__path__))
    found: list[StepKind] = [import_module(name).KIND for name in names]
    return {kind.key: kind for kind in sorted(found, key=lambda kind: kind.rank)}


def kind_of(step: AnyStep) -> StepKind:
    """The kind of a step, or of its record. With no kind's key, it is a goal step."""
    return next((k for key, k in kinds().items() if step.get(key) is not None), kinds()["goal"])


def body_of(step: AnyStep) -> AnyStep:
    """`step` as it is run once: without its `for_each`."""
    return {key: value for key, value in step.items() if key != "for_each"}


def map_texts(step: AnyStep, change: Callable[[str], Any]) -> dict[str, Any]:
    """`step` with `change` made to each text that can hold references."""
    verbatim = kind_of(body_of(step)).verbatim
    return {k: v if k in verbatim else map_strings(v, change) for k, v in step.items()}
