"""A plan's steps and their order."""

from __future__ import annotations

import hashlib
import heapq
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import cast

from forethought.plan.kind import kind_of, map_texts
from forethought.plan.references import ITEM, Reference, join, split
from forethought.state import Plan, Step

PLAN_VERSION = 1


def referred_to(step: Step) -> list[str]:
    """The steps whose results `step` uses."""
    return list(dict.fromkeys(r.name for r in kind_of(step).references(step) if r.name != ITEM))


def dependencies(step: Step) -> list[str]:
    return list(dict.fromkeys([*referred_to(step), *step.get("needs", [])]))


def in_dependency_order(steps: Sequence[Step]) -> list[Step]:
    """The written order as far as dependencies allow. Steps in or behind a cycle are left out."""
    position = {step["id"]: index for index, step in enumerate(steps)}
    waiting_for = [{name for name in dependencies(step) if name in position} for step in steps]
    followers: dict[str, list[int]] = {name: [] for name in position}
    for index, names in enumerate(waiting_for):
        for name in names:
            followers[name].append(index)
    ready = [index for index, names in enumerate(waiting_for) if not names]
    ordered = []
    while ready:
        step = steps[heapq.heappop(ready)]
        ordered.append(step)
        for index in followers[step["id"]]:
            waiting_for[index].remove(step["id"])
            if not waiting_for[index]:
                heapq.heappush(ready, index)
    return ordered


def with_order_as_needs(plan: Plan, read_only: Collection[str]) -> Plan:
    """Make each step wait for all before it, except where both only read or it has its `needs`."""
    last: dict[str, None] = {}  # the steps that nothing waits for yet
    last_writes: dict[str, None] = {}
    written: dict[str, Step] = {}
    for step in in_dependency_order(plan["steps"]):
        reads = step.get("tool") in read_only
        if "needs" not in step:
            step = {**step, "needs": list(last_writes if reads else last)}
        for name in dependencies(step):
            last.pop(name, None)
        if not reads:
            covered = dependencies(step) if last else list(last_writes)
            last_writes = {name: None for name in last_writes if name not in covered}
            last_writes[step["id"]] = None
        last[step["id"]] = None
        written[step["id"]] = step
    return {**plan, "steps": [written[step["id"]] for step in plan["steps"]]}


def next_number(ids: Iterable[str]) -> int:
    numbers = (int(name[1:]) for name in ids if name[:1] == "E" and name[1:].isdecimal())
    return max(numbers, default=0) + 1


def same_steps(first: Sequence[Step], second: Sequence[Step]) -> bool:
    """Whether the two do the same work in the same order, whatever their ids."""
    if len(first) != len(second):
        return False
    ids = {theirs["id"]: ours["id"] for ours, theirs in zip(first, second, strict=True)}
    renamed = (_with_references(step, lambda name: ids.get(name, name)) for step in second)
    return all(map(same_work, first, renamed))


def is_like(first: Step, second: Step) -> bool:
    """Whether the two do the same work, whichever steps they refer to."""
    return same_work(*(_with_references(step, lambda _: "E0") for step in (first, second)))


def same_work(first: Step, second: Step) -> bool:
    return kind_of(first).work(first) == kind_of(second).work(second)


def mark_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def work_mark(step: Step) -> str:
    """Changes with what the step does, and not with its label or what it waits for."""
    return mark_of(kind_of(step).work(step))[:10]


def _with_references(step: Step, rename: Callable[[str], str]) -> Step:
    def renamed(text: str) -> str:
        pieces = split(text)
        return join(
            [p if isinstance(p, str) else Reference(rename(p.name), p.path) for p in pieces]
        )

    return cast(Step, map_texts(step, renamed) | kind_of(step).renamed(step, rename))
