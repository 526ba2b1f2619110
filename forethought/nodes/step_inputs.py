"""Put earlier results into a step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from forethought.plan import references
from forethought.plan.binding import bind
from forethought.plan.references import BadReference
from forethought.plan.tool_spec import Specs
from forethought.state import Step
from forethought.text.shorten import shorten
from forethought.text.values import as_text
from forethought.tools.arguments import fit


def arguments_of(step: Step, results: Mapping[str, Any], specs: Specs) -> dict[str, Any]:
    def fill(text: str) -> Any:
        return references.map_strings(references.substitute(text, results), references.as_literal)

    spec = specs.get(step["tool"])
    args = bind(step["args"], spec.binds if spec else {}, fill)
    args = references.substitute(args, results, arithmetic=bool(spec and spec.arithmetic))
    return dict(fit(args, spec and spec.parameters, from_results=True))


def items_of(step: Step, results: Mapping[str, Any]) -> list[Any]:
    found = references.as_container(references.substitute(step["for_each"], results))
    if isinstance(found, list):
        return found
    what = f"an object with {', '.join(found)}" if isinstance(found, dict) else as_text(found)
    source = references.display(step["for_each"])
    raise BadReference(f"for_each needs a list, but {source} is {shorten(what, 300)}")
