"""A saved plan: the stored form, which people edit, with `{{input.name}}` for a run's inputs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from forethought.errors import ConfigurationError
from forethought.parsing.drafts import Draft, Drafts
from forethought.parsing.numbering import Earlier, assign_workers, number
from forethought.plan import references
from forethought.plan.binding import NotBindable, bind
from forethought.plan.checking import check
from forethought.plan.references import INPUT, ITEM, BadReference, Piece
from forethought.plan.steps import PLAN_VERSION
from forethought.plan.tool_spec import Specs
from forethought.state import Plan, Step
from forethought.text import Unreadable
from forethought.text.values import as_text, plain

Fit = Callable[[dict[str, Any], dict[str, Any]], dict[str, Any]]
"""Fits arguments to a tool's parameters, as for results."""

_BRACED = re.compile(r"\{\{ ?(?P<name>\w++)(?:\.(?P<field>[^{}\n]{1,100}?))? ?\}\}")


class _SavedStep(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    id: str = Field(pattern=r"^E(?:0|[1-9][0-9]{0,5})$")
    goal: str | None = None
    worker: str | None = None
    for_each: str | list[Any] | None = None
    tool: str | None = None
    args: dict[str, Any] = {}
    needs: list[str] | None = None


class _SavedPlan(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    version: int = Field(ge=1)
    steps: list[_SavedStep]
    answer: str | None = None


def read_saved_plan(
    given: Any, inputs: Any, specs: Specs, max_steps: int, fit: Fit, workers: Collection[str]
) -> Plan:
    """The plan with its inputs filled in, checked against today's tools."""
    if not isinstance(inputs, Mapping):
        raise ConfigurationError(f"plan_inputs must be a dictionary, not {inputs!r}.")
    try:
        saved = _shape_of(plain(given))
        ids = {step.id for step in saved.steps}
        for step in saved.steps:
            _check_braces(step, ids, inputs)
        steps = [
            Draft(s.id, s.goal, s.tool, s.args, s.for_each, s.needs, s.worker, loose=False)
            for s in saved.steps
        ]
        assign_workers(drafts := Drafts(steps, saved.answer), specs, workers)
        plan = number(drafts, Earlier())
        if saved.answer is not None and "answer" not in plan:
            raise Unreadable('"answer" must be one reference, such as "{{E3}}".')
        plan["steps"] = [_filled(step, plain(inputs), specs, fit) for step in plan["steps"]]
        return check(plan, specs, max_steps)
    except Unreadable as problem:
        raise ConfigurationError(f"The saved plan cannot run. {problem}") from None


def _shape_of(given: Any) -> _SavedPlan:
    if not isinstance(given, dict):
        raise Unreadable('It must be an object with "version" and "steps".')
    if isinstance(version := given.get("version"), int) and version > PLAN_VERSION:
        raise Unreadable(f"Its version is {version}, from a newer Forethought. Upgrade to run it.")
    try:
        saved = _SavedPlan.model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors()[:5])
        raise Unreadable(" ".join(faults)) from None
    ids = Counter(step.id for step in saved.steps)
    for step in saved.steps:
        if ids[step.id] > 1:
            raise Unreadable(f"Several steps have the id {step.id}.")
        if step.args and not step.tool:
            raise Unreadable(f'{step.id} has "args" but no "tool".')
    return saved


def _check_braces(step: _SavedStep, ids: Collection[str], inputs: Collection[str]) -> None:
    """A mistyped reference would reach the tool as text."""
    used = as_text([step.for_each, step.args if step.tool else step.goal])
    for found in _BRACED.finditer(re.sub(references.ESCAPE, "", used)):
        name, field = found["name"], found["field"]
        if name == ITEM and step.for_each is None:
            raise Unreadable(f'{step.id} uses {found[0]}, and has no "for_each".')
        if re.fullmatch("E[1-9][0-9]*", name) and name not in ids:
            raise Unreadable(f"{step.id} refers to {name}, a step that does not exist.")
        misnamed = field and name != INPUT and name.casefold() in (INPUT, "inputs", "plan_inputs")
        if misnamed or (name in inputs and name not in (INPUT, ITEM, *ids)):
            meant = "{{input." + (field if misnamed else name) + "}}"
            raise Unreadable(
                f"{step.id} has {found[0]}. Write {meant} for the input, or begin it with "
                "{{'{{'}} to keep it as text."
            )


def _filled(step: Step, inputs: dict[str, Any], specs: Specs, fit: Fit) -> Step:
    filled = step.copy()
    spec = specs.get(step.get("tool", ""))
    fill = partial(_fill, inputs=inputs, arithmetic=bool(spec and spec.arithmetic))
    try:
        if "goal" in step:
            filled["goal"] = as_text(_fill(step["goal"], inputs=inputs, arithmetic=False))
        if "for_each" in step:
            items = references.map_strings(step["for_each"], partial(fill, arithmetic=False))
            filled["for_each"] = references.as_container(items)
        if "tool" in step:
            binds = spec.binds if spec else {}
            filled["args"] = references.map_strings(bind(step["args"], binds, fill), fill)
    except NotBindable as error:
        raise Unreadable(f"{step['id']}: {error}") from None
    except BadReference as error:
        missing = str(error).replace(f"#{INPUT}", "plan_inputs", 1)
        raise Unreadable(f"{step['id']} lacks an input. {missing}") from None
    if spec and filled["args"] != step["args"]:
        filled["args"] = fit(filled["args"], spec.parameters)
    return filled


def _fill(text: str, *, inputs: dict[str, Any], arithmetic: bool) -> Any:
    """An input is data: it is stored so that nothing in it reads as a reference."""
    values = {INPUT: inputs}
    whole = references.whole_reference(text)
    if whole and whole.name == INPUT:
        return references.map_strings(references.look_up(whole, values), references.as_literal)

    def spliced(piece: Piece) -> Piece:
        if isinstance(piece, str) or piece.name != INPUT:
            return piece
        value = as_text(references.look_up(piece, values))
        return references.as_operand(value) if arithmetic else value

    return references.join(list(map(spliced, references.split(text))))
