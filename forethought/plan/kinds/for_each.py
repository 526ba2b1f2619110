"""A step of any other kind, repeated for each item of a list."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from forethought.plan.kind import AnyStep, Fill, Known, StepKind, StepRun, body_of, kind_of
from forethought.plan.references import (
    ITEM,
    BadReference,
    Reference,
    as_container,
    display,
    map_strings,
    references_in,
    substitute,
    whole_reference,
)
from forethought.plan.tool_spec import Schema, Specs
from forethought.state import Records
from forethought.text.shorten import shorten
from forethought.text.values import as_text


class ForEach(StepKind):
    fields: ClassVar = {"for_each": str | list[Any]}
    rank = -1

    def work(self, step: AnyStep) -> dict[str, Any]:
        return super().work(step) | _inner(step).work(step)

    def references(self, step: AnyStep) -> Iterable[Reference]:
        return [*references_in(step["for_each"]), *_inner(step).references(step)]

    def returns(self, step: AnyStep, specs: Specs) -> Schema | None:
        each = _inner(step).returns(step, specs)
        return each and {"type": "array", "items": each, "$defs": each.get("$defs", {})}

    def tools(self, step: AnyStep, specs: Specs) -> list[str]:
        return _inner(step).tools(step, specs)

    def problems(self, step: AnyStep, known: Known) -> Iterable[str]:
        if not isinstance(step["for_each"], list) and not whole_reference(step["for_each"]):
            yield '"for_each" must be a list, or one reference to a list, such as "#E1.items".'
        inner = _inner(step)  # a goal step is shown its item anyway
        if inner.key not in ("goal", "code") and all(
            each.name != ITEM for each in inner.references(step)
        ):
            yield 'a step with "for_each" must use #item.'
        yield from inner.problems(step, known)

    def title(self, step: AnyStep) -> str:
        return f"{_inner(step).title(step)}, for each #item of {as_text(step['for_each'])}"

    def with_inputs(self, step: AnyStep, specs: Specs, fill: Fill) -> dict[str, Any]:
        items = as_container(map_strings(step["for_each"], fill))
        return {"for_each": items, **_inner(step).with_inputs(step, specs, fill)}

    async def run(self, step: AnyStep, run: StepRun) -> Records:
        return await run.repeat(body_of(step), items_of(step, run.results))


KIND = ForEach()


def _inner(step: AnyStep) -> StepKind:
    return kind_of(body_of(step))


def items_of(step: AnyStep, results: Mapping[str, Any]) -> list[Any]:
    found = as_container(substitute(step["for_each"], results))
    if isinstance(found, list):
        return found
    what = f"an object with {', '.join(found)}" if isinstance(found, dict) else as_text(found)
    source = display(step["for_each"])
    raise BadReference(f"for_each needs a list, but {source} is {shorten(what, 300)}")
