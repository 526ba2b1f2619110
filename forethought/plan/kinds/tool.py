"""A step that calls a tool."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

from forethought.plan.binding import bind
from forethought.plan.kind import AnyStep, Fill, Known, StepKind, StepRun, with_note
from forethought.plan.references import (
    BadReference,
    Reference,
    as_literal,
    map_strings,
    references_in,
    substitute,
)
from forethought.plan.tool_spec import Path, Schema, Specs, ToolSpec, unknown_tool
from forethought.state import Records
from forethought.text.shorten import COPIED, is_shortened
from forethought.text.values import as_text


class ToolStep(StepKind):
    fields: ClassVar = {"tool": str, "args": dict[str, Any]}

    def references(self, step: AnyStep) -> Iterable[Reference]:
        return references_in(step["args"])

    def returns(self, step: AnyStep, specs: Specs) -> Schema | None:
        return specs[step["tool"]].returns if step["tool"] in specs else None

    def tools(self, step: AnyStep, specs: Specs) -> list[str]:
        return [step["tool"]]

    def problems(self, step: AnyStep, known: Known) -> Iterable[str]:
        if step["tool"] not in known.specs:
            return [unknown_tool(step["tool"], known.specs)]
        return _argument_problems(step["args"], known.specs[step["tool"]])

    def title(self, step: AnyStep) -> str:
        return with_note(step, f"{step['tool']} {as_text(step.get('args'))}")

    def with_inputs(self, step: AnyStep, specs: Specs, fill: Fill) -> dict[str, Any]:
        spec = specs.get(step["tool"])
        filled = partial(fill, arithmetic=bool(spec and spec.arithmetic))
        args = map_strings(bind(step["args"], spec.binds if spec else {}, filled), filled)
        return {"args": spec.fit(args) if spec and args != step["args"] else args}

    async def run(self, step: AnyStep, run: StepRun) -> Records:
        return await run.call(arguments_of(step, run.results, run.specs))


KIND = ToolStep()


def arguments_of(step: AnyStep, results: Mapping[str, Any], specs: Specs) -> dict[str, Any]:
    """The step's arguments, with `results` in place of its references."""

    def fill(text: str) -> Any:
        return map_strings(substitute(text, results), as_literal)

    spec = specs.get(step["tool"])
    args = bind(step["args"], spec.binds if spec else {}, fill)
    args = substitute(args, results, arithmetic=bool(spec and spec.arithmetic))
    return spec.fit(args) if spec else args


def _argument_problems(args: dict[str, Any], spec: ToolSpec) -> Iterator[str]:
    """A value with a reference in it is checked when it is known."""
    open_paths: list[Path] = []

    def known(value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {key: known(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [known(item, (*path, index)) for index, item in enumerate(value)]
        if any(references_in(value)):
            open_paths.append(path)
            return value
        return substitute(value, {})

    if not spec.read_only and is_shortened(as_text(args)):
        yield f"{spec.name}: {COPIED}."
    try:
        bind(args, spec.binds, lambda _: {})
    except BadReference as error:
        yield f"{spec.name}: {error}"
    for fault in spec.faults(known(args, ())):
        if not any(fault.path[: len(path)] == path for path in open_paths):
            yield f"{spec.name}: {fault.message}."
