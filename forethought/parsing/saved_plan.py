"""A saved plan: the stored form, which people edit, with `{{input.name}}` for a run's inputs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache, partial
from typing import Any, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from forethought.errors import ConfigurationError
from forethought.parsing.drafts import Draft, Drafts, other_keys
from forethought.parsing.numbering import Earlier, assign_subagents, number
from forethought.plan import references
from forethought.plan.binding import NotBindable
from forethought.plan.checking import check
from forethought.plan.kind import AnyStep, Fill, body_of, kind_of, kinds
from forethought.plan.references import INPUT, ITEM, BadReference, Piece
from forethought.plan.steps import PLAN_VERSION
from forethought.plan.tool_spec import Specs
from forethought.state import Plan, Step
from forethought.text import Unreadable
from forethought.text.values import as_text, plain

_BRACED = re.compile(r"\{\{ ?(?P<name>\w++)(?:\.(?P<field>[^{}\n]{1,100}?))? ?\}\}")


@cache
def _schema() -> type[BaseModel]:
    """The stored form of a plan, with the keys of every kind of step."""
    strict = ConfigDict(extra="forbid", strict=True)
    keys = {key: hint for kind in kinds().values() for key, hint in kind.fields.items()}
    fields: dict[str, Any] = {key: (hint | None, None) for key, hint in keys.items()}
    fields["id"] = (str, Field(pattern=r"^E(?:0|[1-9][0-9]{0,5})$"))
    step: Any = create_model("Step", __config__=strict, needs=(list[str] | None, None), **fields)
    return create_model(
        "Plan",
        __config__=strict,
        version=(int, Field(ge=1)),
        steps=(list[step], ...),
        answer=(str | None, None),
        more=(bool | None, None),
        reply=(str | None, None),
    )


def read_saved_plan(
    given: Any, inputs: Any, specs: Specs, max_steps: int, subagents: Collection[str]
) -> Plan:
    """The plan with its inputs filled in, checked against today's tools."""
    if not isinstance(inputs, Mapping):
        raise ConfigurationError(f"plan_inputs must be a dictionary, not {inputs!r}.")
    try:
        saved = shape_of_plan(plain(given))
        ids = {step["id"] for step in saved["steps"]}
        for step in saved["steps"]:
            _check_braces(step, ids, inputs)
        drafts = Drafts(list(map(_draft, saved["steps"])), saved.get("answer"))
        drafts.more, drafts.reply = bool(saved.get("more")), saved.get("reply")
        assign_subagents(drafts, specs, subagents)
        plan = number(drafts, Earlier())
        if saved.get("answer") is not None and "answer" not in plan:
            raise Unreadable('"answer" must be one reference, such as "{{E3}}".')
        fill = partial(_fill, inputs=plain(inputs))
        plan["steps"] = [_filled(step, specs, fill) for step in plan["steps"]]
        if "reply" in plan and plan["steps"]:  # a replanner's last word on another run's results
            del plan["reply"]
        return check(plan, specs, max_steps)
    except Unreadable as problem:
        raise ConfigurationError(f"The saved plan cannot run. {problem}") from None


def shape_of_plan(given: Any) -> dict[str, Any]:
    """`given`, if it has the keys and types of a saved plan. Raises `Unreadable`."""
    if not isinstance(given, dict):
        raise Unreadable('It must be an object with "version" and "steps".')
    if isinstance(version := given.get("version"), int) and version > PLAN_VERSION:
        raise Unreadable(f"Its version is {version}, from a newer Forethought. Upgrade to run it.")
    try:
        _schema().model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors()[:5])
        raise Unreadable(" ".join(faults)) from None
    ids = Counter(step["id"] for step in given["steps"])
    for step in given["steps"]:
        if ids[step["id"]] > 1:
            raise Unreadable(f"Several steps have the id {step['id']}.")
        if step.get("args") and not step.get("tool"):
            raise Unreadable(f'{step["id"]} has "args" but no "tool".')
        if step.get("inputs") and step.get("code") is None:
            raise Unreadable(f'{step["id"]} has "inputs" but no "code".')
    return given


def _draft(step: AnyStep) -> Draft:
    given = {key: value for key, value in step.items() if value is not None}
    again = given.pop("again", False)
    other = {key: given.pop(key) for key in other_keys() if key in given}
    return Draft(given.pop("id"), **given, other=other, loose=False, again=again)


def _check_braces(step: AnyStep, ids: Collection[str], inputs: Collection[str]) -> None:
    """A mistyped reference would reach the tool as text."""
    step = {key: value for key, value in step.items() if value is not None}
    work, verbatim = kind_of(step).work(step), kind_of(body_of(step)).verbatim
    used = as_text([value for key, value in work.items() if key not in verbatim])
    for found in _BRACED.finditer(re.sub(references.ESCAPE, "", used)):
        name, field = found["name"], found["field"]
        if name == ITEM and step.get("for_each") is None:
            raise Unreadable(f'{step["id"]} uses {found[0]}, and has no "for_each".')
        if re.fullmatch("E[1-9][0-9]*", name) and name not in ids:
            raise Unreadable(f"{step['id']} refers to {name}, a step that does not exist.")
        misnamed = field and name != INPUT and name.casefold() in (INPUT, "inputs", "plan_inputs")
        if misnamed or (name in inputs and name not in (INPUT, ITEM, *ids)):
            meant = "{{input." + (field if misnamed else name) + "}}"
            raise Unreadable(
                f"{step['id']} has {found[0]}. Write {meant} for the input, or begin it with "
                "{{'{{'}} to keep it as text."
            )


def _filled(step: Step, specs: Specs, fill: Fill) -> Step:
    try:
        goal = {"goal": as_text(fill(step["goal"]))} if "goal" in step else {}
        return cast(Step, {**step, **goal, **kind_of(step).with_inputs(step, specs, fill)})
    except NotBindable as error:
        raise Unreadable(f"{step['id']}: {error}") from None
    except BadReference as error:
        missing = str(error).replace(f"#{INPUT}", "plan_inputs", 1)
        raise Unreadable(f"{step['id']} lacks an input. {missing}") from None


def _fill(text: str, *, inputs: dict[str, Any], arithmetic: bool = False) -> Any:
    """An input is data: it is stored so that nothing in it reads as a reference."""
    values = {INPUT: inputs}
    whole = references.whole_reference(text)
    if whole and whole.name == INPUT:
        return references.map_strings(references.look_up(whole, values), references.as_literal)

    arithmetic = arithmetic or references.is_power(text)

    def spliced(piece: Piece) -> Piece:
        if isinstance(piece, str) or piece.name != INPUT:
            return piece
        value = as_text(references.look_up(piece, values))
        return references.as_operand(value) if arithmetic else value

    return references.join(list(map(spliced, references.split(text))))
