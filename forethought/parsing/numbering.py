"""Turn drafts into a plan: give each step its id, and each reference its step."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from forethought.parsing.calls import NOTHING
from forethought.parsing.drafts import Draft, Drafts
from forethought.parsing.spellings import Resolver, label_of, refuse_lookalikes, to_stored
from forethought.plan.checking import check
from forethought.plan.kind import kind_of, map_texts
from forethought.plan.references import ITEM, as_literal, map_strings, whole_reference
from forethought.plan.steps import PLAN_VERSION, next_number, same_work
from forethought.plan.tool_spec import Specs, known_name
from forethought.state import Plan, Step
from forethought.text import Unreadable
from forethought.text.values import as_text

_ID = re.compile(r"E[0-9]{1,6}")
_LONE_ITEM = re.compile(r'"#item(?:[.\[][^"\s]{1,200})?"')
_BARE_SOURCE = re.compile(r"\w+(?:[.\[].*)?")


@dataclass(frozen=True)
class Earlier:
    """What a replanner builds on."""

    finished: Mapping[str, Step] = field(default_factory=dict)
    remaining: Mapping[str, Step] = field(default_factory=dict)
    used: frozenset[str] = frozenset()
    """Every id that this turn has had."""
    effects: Mapping[str, Step] = field(default_factory=dict)
    """After a failure, the finished calls with side effects, with the arguments that they got."""
    read_only: frozenset[str] = frozenset()


def number(drafts: Drafts, earlier: Earlier) -> Plan:
    """The finished steps and then the new ones."""
    new, restated = _without_finished(drafts.steps, earlier)
    unchanged = all(_is_planned(draft, earlier) for draft in new)
    ids = _ids(new, frozenset() if unchanged else earlier.used)
    labels = [draft.label or step_id for draft, step_id in zip(new, ids, strict=True)]
    positions = {label: index for index, label in enumerate(labels)}
    shared = {label for label, count in Counter(labels).items() if count > 1}

    def resolve(index: int, label: str) -> str | None:
        if label in shared:
            raise Unreadable(f"Several steps have the id {label}. Give each its own.")
        own = positions.get(label)
        if own is not None and (own < index or label not in earlier.finished):
            return ids[own]
        if label in restated:
            return restated[label]
        if label in earlier.used and label not in earlier.finished:
            raise Unreadable(f"{label} did not finish, so it has no result to refer to.")
        if label in ids:  # only renumbering gave a step this id
            raise Unreadable(f"The plan refers to {label}, a step that does not exist.")
        return label if label in earlier.finished else None

    steps = [as_step(ids[n], draft, partial(resolve, n)) for n, draft in enumerate(new)]
    plan: Plan = {"version": PLAN_VERSION, "steps": [*earlier.finished.values(), *steps]}
    if isinstance(drafts.answer, str):
        answer = _source(drafts.answer, partial(resolve, len(new)))
        # Anything but one reference is a guess at the answer, which is the solver's to write.
        if whole_reference(answer):
            plan["answer"] = answer
    if drafts.more:
        plan["more"] = True
    if drafts.reply:
        plan["reply"] = drafts.reply
    return plan


def _without_finished(drafts: list[Draft], earlier: Earlier) -> tuple[list[Draft], dict[str, str]]:
    """The new drafts, and by label the finished steps that the others only restate.

    Under another id, a call is a restatement until a new step may have changed something.
    """
    new: list[Draft] = []
    restated: dict[str, str] = {}
    meant = {name: name for name in earlier.used}
    effects = earlier.effects
    for draft in drafts:
        step, label = as_step("", draft, meant.get), draft.label or ""
        own = [earlier.finished[label]] if label in earlier.finished else []
        candidates = [*own, *(earlier.finished[name] for name in effects), *effects.values()]
        twin = next((each["id"] for each in candidates if same_work(each, step)), None)
        if twin and not draft.again:
            meant[label] = restated[label] = twin
        else:
            new.append(draft)
            meant[label] = "E0"
            effects = effects if draft.tool in earlier.read_only else {}
    return new, restated


def _is_planned(draft: Draft, earlier: Earlier) -> bool:
    planned = earlier.remaining.get(draft.label or "")
    step = as_step("", draft, lambda label: label if label in earlier.used else None)
    return planned is not None and same_work(planned, step)


def _ids(drafts: list[Draft], used: frozenset[str]) -> list[str]:
    labels = [draft.label or "" for draft in drafts]
    own = all(_ID.fullmatch(label) and label not in used for label in labels)
    if own and len(set(labels)) == len(labels):
        return labels
    first = next_number(used)
    return [f"E{first + index}" for index in range(len(drafts))]


def as_step(step_id: str, draft: Draft, resolve: Resolver) -> Step:
    def stored(text: str, *, in_for_each: bool = draft.for_each is not None) -> str:
        if draft.loose:
            refuse_lookalikes(text, is_known, anywhere=not draft.tool and text == draft.goal)
        return to_stored(text, resolve, in_for_each=in_for_each, loose=draft.loose)

    def is_known(label: str) -> bool:
        return (
            draft.for_each is not None if label == ITEM else resolve(label) not in (None, step_id)
        )

    if draft.loose and draft.for_each is None and _LONE_ITEM.search(as_text(draft.args)):
        raise Unreadable('A step that uses #item needs a "for_each".')
    step: Step = {"id": step_id}
    if draft.goal:
        step["goal"] = (
            _note(draft.goal, stored) if draft.tool or draft.other else stored(draft.goal)
        )
    if draft.worker:
        step["worker"] = draft.worker
    if isinstance(draft.for_each, str):
        step["for_each"] = _source(draft.for_each, resolve, loose=draft.loose)
    elif draft.for_each is not None:
        step["for_each"] = map_strings(draft.for_each, partial(stored, in_for_each=False))
    if draft.tool:
        step["tool"], step["args"] = draft.tool, map_strings(draft.args, stored)
        if draft.again:
            step["again"] = True
    if draft.other:
        kind, own = kind_of(draft.other), map_texts(draft.other, stored)
        own |= kind.renamed(own, lambda label: resolve(label) or label)
        own |= {"again": True} if draft.again and "again" in kind.fields else {}
        step.update(cast(Step, {"id": step_id, **own}))
    if draft.needs is not None:
        step["needs"] = [resolve(label) or label for label in draft.needs]
    return step


def _note(goal: str, stored: Callable[[str], str]) -> str:
    """Beside a tool a goal changes nothing, so nothing in it is a fault."""
    try:
        return stored(goal)
    except Unreadable:
        return as_literal(goal)


def _source(text: str, resolve: Resolver, *, loose: bool = True) -> str:
    """Where only a reference can stand, `E1.items` is one too."""
    text = text.strip()
    refuse_lookalikes(text, lambda label: bool(resolve(label)), anywhere=False)
    head = re.split(r"[.\[]", text, maxsplit=1)[0]
    bare = _BARE_SOURCE.fullmatch(text) and not head.isdigit() and resolve(label_of(head))
    return to_stored(f"{{{{{text}}}}}" if bare else text, resolve, in_for_each=False, loose=loose)


def checked_plan(
    drafts: Drafts, specs: Specs, max_steps: int, earlier: Earlier, subagents: Collection[str] = ()
) -> Plan:
    """The plan that `drafts` describe. Raises `Unreadable` with what is wrong, in words."""
    assign_subagents(drafts, specs, subagents)
    return check(number(drafts, earlier), specs, max_steps, earlier.finished)


def assign_subagents(drafts: Drafts, specs: Specs, subagents: Collection[str]) -> None:
    """Spell each step's worker as it is named. A model may have called one as if it were a tool."""
    for draft in drafts.steps:
        if (
            draft.loose
            and draft.tool not in specs
            and known_name(draft.tool or "", subagents) in subagents
        ):
            given = " ".join(map(as_text, draft.args.values()))
            draft.goal = " ".join(filter(None, [draft.goal, given])) or None
            draft.worker, draft.tool, draft.args = draft.tool, None, {}
        if draft.worker and draft.loose and draft.worker.casefold() in NOTHING:
            draft.worker = None
        if draft.worker is None:
            continue
        draft.worker = known_name(draft.worker, subagents)
        if draft.worker not in subagents:
            raise Unreadable(
                f"Unknown worker {draft.worker[:100]!r}. The workers are: "
                f"{', '.join(subagents) or 'none'}."
            )
        if draft.tool:
            raise Unreadable('A step for a "worker" has a "goal", and no "tool".')
