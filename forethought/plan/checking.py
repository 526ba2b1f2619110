"""Check a plan before any of it runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from forethought.plan.binding import bind
from forethought.plan.references import (
    ITEM,
    BadReference,
    references_in,
    substitute,
    whole_reference,
)
from forethought.plan.steps import dependencies, in_dependency_order
from forethought.plan.tool_spec import Path, Specs, ToolSpec, unknown_tool
from forethought.state import Plan, Step
from forethought.text import Unreadable

_PROBLEMS_TOLD = 8


class TooManySteps(Unreadable):
    """The plan is longer than `max_plan_steps`."""


def check(plan: Plan, specs: Specs, max_steps: int) -> Plan:
    if len(plan["steps"]) > max_steps:
        raise TooManySteps(
            f"The plan has {len(plan['steps'])} steps, and the limit (max_plan_steps) is "
            f"{max_steps}. Use fewer; for_each repeats one step."
        )
    if found := list(_problems(plan, specs)):
        raise Unreadable("\n".join(found[:_PROBLEMS_TOLD]))
    return plan


def _problems(plan: Plan, specs: Specs) -> Iterator[str]:
    ids = {step["id"] for step in plan["steps"]}
    for step in plan["steps"]:
        if "tool" not in step and "goal" not in step:
            yield f'{step["id"]}: a step needs a "tool" or a "goal".'
            return
        yield from (f"{step['id']}: {problem}" for problem in _step_problems(step, specs, ids))
    if stuck := ids - {step["id"] for step in in_dependency_order(plan["steps"])}:
        yield f"The dependencies of {', '.join(sorted(stuck))} form a cycle, so none can start."
    answer = whole_reference(plan.get("answer"))
    if answer and answer.name not in ids:
        yield f'"answer" refers to {answer.name}, a step that does not exist.'


def _step_problems(step: Step, specs: Specs, ids: Collection[str]) -> Iterator[str]:
    for name in dependencies(step):
        if name not in ids:
            yield f"it refers to {name}, a step that does not exist."
    if "for_each" in step:
        if not isinstance(step["for_each"], list) and not whole_reference(step["for_each"]):
            yield '"for_each" must be a list, or one reference to a list, such as "#E1.items".'
        uses = references_in(step["args"] if "tool" in step else step["goal"])
        if "tool" in step and all(reference.name != ITEM for reference in uses):
            yield 'a step with "for_each" must use #item in its arguments.'
    if "tool" not in step:
        return
    if step["tool"] in specs:
        yield from _argument_problems(step["args"], specs[step["tool"]])
    else:
        yield unknown_tool(step["tool"], specs)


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

    try:
        bind(args, spec.binds, lambda _: {})
    except BadReference as error:
        yield f"{spec.name}: {error}"
    for fault in spec.faults(known(args, ())):
        if not any(fault.path[: len(path)] == path for path in open_paths):
            yield f"{spec.name}: {fault.message}."
