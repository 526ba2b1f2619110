"""Find the steps in a planner's reply, in whichever layout it wrote them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from forethought.plan.calls import (
    ARGS_KEYS,
    NOTHING,
    call_in_object,
    first_of,
    fold_keys,
    read_args,
    split_call,
)
from forethought.plan.spellings import label_of
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.lists import list_items
from forethought.text.sloppy_json import Malformed, read_value, read_whole, unfence
from forethought.text.values import as_text, parse_container

_STEPS_KEYS = ("steps", "plan", "tasks", "actions", "calls", "toolcalls", "步骤", "计划")
_ID_KEYS = ("id", "stepid", "taskid", "variable", "var", "evidence", "label", "编号")
_GOAL_KEYS = ("goal", "description", "task", "instruction", "objective", "plan", "thought", "目标")
_NEEDS_KEYS = ("needs", "dependson", "dependencies", "deps", "after", "requires", "依赖")
_EACH_KEYS = ("foreach", "map", "each", "over")
_WORKER_KEYS = ("worker", "agent", "assignee", "assignedto", "执行者")
_CALL_KEYS = ("toolcall", "toolcalls", "functioncall", "call", "use", "tools")
_CONDITION_KEYS = ("if", "condition", "when", "unless", "onlyif")
_MODEL_AS_TOOL = (*NOTHING, "llm", "model")

_STRAY_STEPS = 20

_JSON_START = re.compile(r"""(?:\[\s*+)?\{\s*+(?:["'“‘]|[\w-]{1,40}+\s*+[:：]|/[/*])""")
_JSON_PLAN = re.compile(r"""\{\s*+["']?(?:steps|plan|keep)["']?\s*+:""")
_PLAN_WORD = re.compile(r"step|plan|tool|goal|args|action|\bid\b|步骤|工具", re.IGNORECASE)
_BULLET = r"^[ \t]*+(?:[-*>][ \t]++|[0-9]{1,3}[.)][ \t]++)?[*`]*+"
_PLAN_LINE = r"(?:Plan|计划)[ \t]*+[0-9]*+\**+[:：]\**+"
_STEP_HEAD = r"(?P<id>#?E ?[0-9]{1,6}+|#[0-9]{1,6}E)#?[*`]*+[ \t]*+:?[=＝][ \t]*+"
_LINE = re.compile(
    rf"{_BULLET}(?P<plan>{_PLAN_LINE})|(?:{_BULLET}|(?<=[ .。])(?=#)|(?<=[:：] )){_STEP_HEAD}",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass
class Draft:
    """A step as the model wrote it: its ids and references are not yet read."""

    label: str | None = None
    goal: str | None = None
    tool: str | None = None
    args: dict[str, Any] = field(default_factory=dict)
    for_each: Any = None
    needs: list[str] | None = None
    worker: str | None = None
    again: bool = False
    """It repeats a finished call on purpose."""
    loose: bool = True
    """Whether to read the looser spellings of a reference, which only models get."""


@dataclass
class Drafts:
    steps: list[Draft]
    answer: Any = None
    keep: bool = False
    renumber: bool = False
    """The labels only tie references to steps, and make no good ids."""


def find_drafts(text: str, specs: Specs, *, cut_off: bool = False) -> Drafts:
    text = unfence(text).strip()
    if not text:
        raise Unreadable("The reply was empty.")
    first_json = _JSON_START.search(text)
    first_line = next((line for line in _LINE.finditer(text) if line["id"]), None)
    if first_line and (not first_json or first_line.start() < first_json.start()):
        if cut_off:
            raise CutOff
        return Drafts(_from_lines(text, specs))
    if re.match(r"""\[\s*+["'\]]""", text):
        return read_drafts(read_whole(text), specs)
    return read_drafts(_plan_in(text, specs, cut_off), specs)


def find_sentences(text: str, specs: Specs, *, cut_off: bool = False) -> Drafts:
    """A plan in words, which may also be a numbered list. Its steps run strictly in turn."""
    if not _JSON_PLAN.search(text) and (listed := list_items(text)) and not cut_off:
        return Drafts([Draft(goal=sentence) for sentence in listed])
    drafts = find_drafts(text, specs, cut_off=cut_off)
    for draft in drafts.steps:
        draft.needs = None
    return drafts


def read_drafts(data: Any, specs: Specs) -> Drafts:
    """Drafts from a plan that is already data."""
    answer = None
    while isinstance(data, dict):
        fields = fold_keys(data)
        answer = fields.get("answer", answer)
        if fields.get("keep") is True and not first_of(fields, _STEPS_KEYS):
            return Drafts([], keep=True)
        inner = _steps_in(fields)
        if inner is None and data and all(isinstance(item, dict) for item in data.values()):
            inner = [{"id": label, **step} for label, step in data.items()]
        data = [data] if inner is None else inner
    if not isinstance(data, list):
        raise Unreadable('"steps" must be a list.')
    return Drafts([_draft(step, specs) for step in data], answer)


def _steps_in(fields: dict[str, Any]) -> Any:
    candidates = (parse_container(fields.get(key)) for key in _STEPS_KEYS)
    return next((found for found in candidates if isinstance(found, list | dict)), None)


def _plan_in(text: str, specs: Specs, cut_off: bool) -> Any:
    plans: list[Any] = []
    loose_steps: list[Any] = []
    position = 0
    while start := _JSON_START.search(text, position):
        try:
            value, position = read_value(text, start.start())
        except Malformed as error:
            # Reading on would find the pieces of a broken plan and run them as the whole.
            if _PLAN_WORD.search(text, start.start(), error.position):
                raise
            position = max(error.position, start.start() + 1)
            continue
        if _is_step(value, specs):
            loose_steps.append(value)
        elif _is_plan(value, specs) and value not in plans[:2]:
            plans.append(value)
    if len(plans) > 1:
        raise Unreadable("The reply holds several different plans. Write exactly one.")
    if plans and loose_steps:
        written = as_text(plans[0])
        if len(loose_steps) > _STRAY_STEPS or any(as_text(s) not in written for s in loose_steps):
            raise Unreadable('A step stands outside the plan. Put every step in "steps".')
    if plans:
        return plans[0]
    if cut_off or text.endswith(("{", "[", ",")):
        raise CutOff
    if not loose_steps:
        raise Unreadable('No plan was found in the reply. Write one JSON object with "steps".')
    return loose_steps


def _is_step(value: Any, specs: Specs) -> bool:
    if not isinstance(value, dict):
        return False
    fields = fold_keys(value)
    has_goal = first_of(fields, _GOAL_KEYS) and first_of(fields, _ID_KEYS)
    return _steps_in(fields) is None and bool(has_goal or call_in_object(value, specs))


def _is_plan(value: Any, specs: Specs) -> bool:
    if isinstance(value, list):
        goals = (isinstance(item, dict) and "goal" in item for item in value)
        return any(goals) or any(_is_step(item, specs) for item in value)
    fields = fold_keys(value)
    if _steps_in(fields) is not None or fields.get("keep") is True:
        return True
    return bool(value) and all(_is_step(item, specs) for item in value.values())


def _draft(step: Any, specs: Specs) -> Draft:
    if isinstance(step, str) and re.search(r"\w", step):
        lines = _from_lines(step, specs)
        return lines[0] if len(lines) == 1 else Draft(goal=step)
    if not isinstance(step, dict):
        raise Unreadable(f"Each step must be a JSON object, not {as_text(step)[:50]!r}.")
    fields = fold_keys(step)
    if any(fields.get(key) for key in _CONDITION_KEYS):
        raise Unreadable("A step cannot have a condition: every step of a plan runs.")
    if any(isinstance(fields.get(key), list) for key in ("steps", "substeps", "tasks")):
        raise Unreadable("A step cannot have steps of its own. Write one flat list.")
    if inner := first_of(fields, _CALL_KEYS):
        inner = inner[0] if isinstance(inner, list) and len(inner) == 1 else inner
        if not isinstance(inner, dict | str):
            raise Unreadable('A step makes one call, with "tool" and "args".')
        step = {"tool": inner, **{key: value for key, value in step.items() if value is not None}}
    label, goal = first_of(fields, _ID_KEYS), first_of(fields, _GOAL_KEYS)
    if isinstance(numbered := fields.get("step"), int | str):
        if re.fullmatch(r"E[0-9]+", label_of(numbered)):
            label = numbered if label is None else label
        else:
            goal = goal or numbered
    needs = first_of(fields, _NEEDS_KEYS)
    if needs is not None and not isinstance(needs, list):
        needs = [name for name in re.split(r"[,，]", str(needs)) if name.strip()]
    draft = Draft(
        label=None if label is None else label_of(label),
        goal=as_text(goal).strip() if goal else None,
        for_each=first_of(fields, _EACH_KEYS),
        worker=as_text(first_of(fields, _WORKER_KEYS) or "") or None,
        again=fields.get("again") is True,
        needs=None if needs is None else [label_of(name) for name in needs],
    )
    name, given = call_in_object(step, specs) or ("", first_of(fields, ARGS_KEYS))
    if name not in specs and not given and (call := split_call(name)):
        return _with_call(draft, call, specs)
    if name in specs or name.casefold() not in _MODEL_AS_TOOL:
        draft.tool, draft.args = name, read_args(given, specs.get(name))
    elif given and not (name or draft.worker):
        raise Unreadable('A step has "args" but no "tool".')
    elif given:
        parts = given.values() if isinstance(given, dict) else [given]
        draft.goal = " ".join(filter(None, [draft.goal, *map(as_text, parts)]))
    return draft


def _from_lines(text: str, specs: Specs) -> list[Draft]:
    """The ReWOO paper's layout: `Plan: ...` and then `#E1 = Tool[input]`."""
    marks = list(_LINE.finditer(text))
    drafts: list[Draft] = []
    goal = None
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        body = text[mark.end() : following.start() if following else len(text)].strip()
        if mark["plan"]:
            goal = body
            continue
        call = split_call(body)
        if call is None:
            raise Unreadable(f"{mark['id']} is not a call. Never write a step's result yourself.")
        drafts.append(_with_call(Draft(label_of(mark["id"]), goal or None), call, specs))
        goal = None
    if drafts and goal is not None:
        raise Unreadable("The last Plan line has no step.")
    return drafts


def _with_call(draft: Draft, call: tuple[str, str], specs: Specs) -> Draft:
    written, inside = call
    name = known_name(written, specs)
    if name not in specs and name.casefold() in _MODEL_AS_TOOL:
        draft.goal = inside
    else:
        draft.tool, draft.args = name, read_args(inside, specs.get(name))
    return draft
