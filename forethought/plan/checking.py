"""Check a plan before any of it runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from forethought.plan.kind import Known, body_of, kind_of, kinds
from forethought.plan.references import (
    whole_reference,
)
from forethought.plan.steps import dependencies, in_dependency_order
from forethought.plan.tool_spec import Specs
from forethought.state import Plan
from forethought.text import Unreadable

_PROBLEMS_TOLD = 8


class TooManySteps(Unreadable):
    """The plan is longer than `max_plan_steps`."""


def check(plan: Plan, specs: Specs, max_steps: int, finished: Collection[str] = ()) -> Plan:
    """`plan`, if it can run. Raises `Unreadable` with what is wrong, in words."""
    if len(plan["steps"]) > max_steps:
        raise TooManySteps(
            f"The plan has {len(plan['steps'])} steps, and the limit (max_plan_steps) is "
            f"{max_steps}. Use fewer; for_each repeats one step."
        )
    if found := list(_problems(plan, specs, finished)):
        raise Unreadable("\n".join(found[:_PROBLEMS_TOLD]))
    return plan


def _problems(plan: Plan, specs: Specs, finished: Collection[str]) -> Iterator[str]:
    ids = {step["id"] for step in plan["steps"]}
    texts = [s["id"] for s in plan["steps"] if kind_of(s).key == "goal" and "worker" not in s]
    known = Known(specs, {s["id"]: kind_of(s).returns(s, specs) for s in plan["steps"]}, texts)
    to_run = [step for step in plan["steps"] if step["id"] not in finished]
    if "reply" in plan and (to_run or "answer" in plan or "more" in plan):
        yield '"reply" is the whole answer, and goes only with "steps": [].'
    if "more" in plan and (not to_run or "answer" in plan):
        yield '"more" needs steps whose results are to be seen, and goes with no "answer".'
    for step in to_run:
        if kind_of(body_of(step)).key not in step:
            yield f'{step["id"]}: a step needs a "tool" or a "goal", or one of: {_other_keys()}.'
            return
        if len(keys := [k for k, kind in kinds().items() if k in step and not kind.rank]) > 1:
            yield f"{step['id']}: {' and '.join(keys)} each need a step of their own."
        missing = [name for name in dependencies(step) if name not in ids]
        problems = [f"it refers to {name}, a step that does not exist." for name in missing]
        for problem in [*problems, *kind_of(step).problems(step, known)]:
            yield f"{step['id']}: {problem}"
    if stuck := ids - {step["id"] for step in in_dependency_order(plan["steps"])}:
        yield f"The dependencies of {', '.join(sorted(stuck))} form a cycle, so none can start."
    answer = whole_reference(plan.get("answer"))
    if answer and answer.name not in ids:
        yield f'"answer" refers to {answer.name}, a step that does not exist.'


def _other_keys() -> str:
    keys = (key for key, kind in kinds().items() if not kind.rank and key != "tool")
    return ", ".join(f'"{key}"' for key in keys)
