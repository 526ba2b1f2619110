"""Read the steps in a planner's reply, in whichever layout it wrote them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from forethought.parsing.calls import (
    ARGS_KEYS,
    CALL_KEYS,
    NOTHING,
    Fields,
    WrittenCall,
    call_in,
    fold,
    inner_call,
    read_args,
    whole_call,
)
from forethought.parsing.spellings import label_of
from forethought.plan.kind import kinds
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.lists import list_items
from forethought.text.sloppy_json import read_value, read_values, unfence
from forethought.text.values import as_text, parse_container

_STEPS_KEYS = ("steps", "plan", "tasks", "actions", "calls", "toolcalls", "步骤", "计划")
_PLAN_KEYS = {"steps", "keep", "reply"}
_ID_KEYS = ("id", "stepid", "taskid", "variable", "var", "evidence", "label", "编号")
_GOAL_KEYS = ("goal", "description", "task", "instruction", "objective", "plan", "thought", "目标")
_NEEDS_KEYS = ("needs", "dependson", "dependencies", "deps", "after", "requires", "依赖")
_EACH_KEYS = ("foreach", "map", "each", "over")
_WORKER_KEYS = ("worker", "agent", "assignee", "assignedto", "执行者")
_MODEL_AS_TOOL = (*NOTHING, "llm", "model")

_STEP_ADVICE = (
    'Its keys are "id", "goal", "tool", "args", {other}"for_each" and "needs". Every step runs, '
    'for every item: conditions, filters and inner steps go in "code".'
)
_PLAN_ALONE = 'Write one JSON object with "steps", and no text before or after it.'

_PYTHON_FENCE = re.compile(r"`{3,}+py(?:thon3?)?\s", re.IGNORECASE)
_JSON_PLAN = re.compile(r"""\{\s*+["']?(?:steps|plan|keep)["']?\s*+:""")
_BULLET = (
    r"^[ \t]*+(?:[-*>][ \t]++|[0-9]{1,3}[.)][ \t]++|(?:Step|步骤) ?[0-9]{1,3}[:：][ \t]*+)?[*`]*+"
)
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
    other: dict[str, Any] = field(default_factory=dict)
    """The keys of the kinds of step that have no field here."""
    again: bool = False
    """It repeats a finished call on purpose."""
    loose: bool = True
    """Whether to read the looser spellings of a reference, which only models get."""


@dataclass
class Drafts:
    steps: list[Draft]
    answer: Any = None
    keep: bool = False
    more: bool = False
    reply: str | None = None
    called: list[str] = field(default_factory=list)
    """Tools that a program calls, and that must have been described before it is taken."""

    @property
    def tools(self) -> list[str | None]:
        return [*(draft.tool for draft in self.steps), *self.called]


def other_keys() -> list[str]:
    """The keys of steps that a `Draft` keeps in `other`."""
    keys = (key for kind in kinds().values() for key in kind.fields)
    return [key for key in keys if key not in Draft.__annotations__]


def find_drafts(text: str, specs: Specs, *, cut_off: bool = False) -> Drafts:
    is_python, inside = _PYTHON_FENCE.match(text.strip()), unfence(text)
    if is_python and inside != text and _is_program(inside.strip()):
        return Drafts([Draft(other={"code": inside})])
    text = inside.strip()
    if not text:
        raise Unreadable("The reply was empty.")
    if _LINE.match(text):
        if cut_off:
            raise CutOff
        if steps := _from_lines(text, specs):
            return Drafts(steps)
    values = read_values(text) or _plan_among_prose(text)
    if values is None:
        raise CutOff if cut_off else Unreadable(f"The reply is not a plan alone. {_PLAN_ALONE}")
    if all(isinstance(value, dict) and _is_step(value) for value in values):
        if cut_off or text.endswith(","):
            raise CutOff
        return read_drafts(values, specs)
    if any(value != values[0] for value in values):
        raise Unreadable(f"The reply holds more than one plan. {_PLAN_ALONE}")
    return read_drafts(values[0], specs)


def _is_program(text: str) -> bool:
    """Whether a Python block is code. Models put plans of the other layouts in one too."""
    is_data = text[:1] == "{" or re.match(r"\[\s*+[{\]]", text)
    return bool(text) and not is_data and not ("#E" in text and _LINE.match(text))


def _plan_among_prose(text: str) -> list[Any] | None:
    """The plan, if it is the reply's only object. Calls that stand loose may be only quoted."""
    start = _JSON_PLAN.search(text)
    if start is None or "{" in text[: start.start()]:
        return None
    value, end = read_value(text, start.start())
    return (
        None if "{" in text[end:] or _has_step_line(text[: start.start()] + text[end:]) else [value]
    )


def _has_step_line(text: str) -> bool:
    return any(line["id"] for line in _LINE.finditer(text))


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
    answer = more = reply = None
    while isinstance(data, dict):
        if _is_step(data):
            data = [data]
        elif (key := _steps_key(data)) is None and not data.keys() & _PLAN_KEYS:
            data = [{"id": label, **step} for label, step in data.items()]
        else:
            fields = Fields({name: value for name, value in data.items() if name != key})
            answer, keep = fields.take(("answer",)) or answer, fields.take(("keep",))
            more, reply = fields.take(("more",)) or more, fields.take(("reply",)) or reply
            fields.pass_over(("version", "thought"))
            fields.refuse_others(
                "A plan", 'Beside "steps" it has only "answer", "more" or "reply".'
            )
            data = parse_container(data[key]) if key else [] if reply else None
            if keep is True and not data:
                return Drafts([], keep=True)
    if not isinstance(data, list):
        raise Unreadable('"steps" must be a list.')
    if more not in (None, True) or not isinstance(reply, str | None):
        raise Unreadable('"more" must be true or false, and "reply" must be text.')
    steps = [_draft(step, specs) for step in data]
    return Drafts(steps, answer, more=bool(more), reply=reply if reply and reply.strip() else None)


def _steps_key(data: dict[str, Any]) -> str | None:
    keys = (key for key in data if fold(key) in _STEPS_KEYS)
    return next((key for key in keys if isinstance(parse_container(data[key]), list | dict)), None)


def _is_step(data: dict[str, Any]) -> bool:
    """Whether an object is one step, and not a plan or steps by their ids."""
    by_id = data and all(isinstance(item, dict) for item in data.values())
    if by_id and not any(fold(key) in (*CALL_KEYS, "function") for key in data):
        return False
    return _steps_key(data) is None and not (_PLAN_KEYS & data.keys())


def _draft(step: Any, specs: Specs) -> Draft:
    if isinstance(step, str) and re.search(r"\w", step):
        lines = _from_lines(step, specs) if _LINE.match(step) else []
        return lines[0] if len(lines) == 1 else Draft(goal=step)
    if not isinstance(step, dict):
        raise Unreadable(f"Each step must be a JSON object, not {as_text(step)[:50]!r}.")
    fields = Fields(step)
    label = fields.take(_ID_KEYS)
    needs = fields.take(_NEEDS_KEYS)
    if needs is not None and not isinstance(needs, list):
        needs = [name for name in re.split(r"[,，]", str(needs)) if name.strip()]
    draft = Draft(
        other=_other_kinds(step, fields),
        for_each=fields.take(_EACH_KEYS),
        worker=as_text(fields.take(_WORKER_KEYS) or "") or None,
        again=isinstance(step.get("again"), bool) and fields.take(("again",)),
        needs=None if needs is None else [label_of(name) for name in needs],
    )
    name, given = _call_of(fields, specs) or ("", fields.take(ARGS_KEYS))
    goal = fields.take(_GOAL_KEYS)
    if isinstance(step.get("step"), int | str):
        numbered = fields.take(("step",))
        if re.fullmatch(r"E[0-9]+", label_of(numbered)):
            label = numbered if label is None else label
        else:
            goal = goal or numbered
    draft.label = None if label is None else label_of(label)
    draft.goal = as_text(goal).strip() if goal else None
    fields.pass_over(_GOAL_KEYS if name else ("thought",))  # beside a tool, a goal is only a note
    advice = _STEP_ADVICE.format(
        other="".join(f'"{key}", ' for key in other_keys() if key in kinds())
    )
    fields.refuse_others(f"Step {draft.label[:50]}" if draft.label else "A step", advice)
    if name not in specs and not given and (call := whole_call(name)):
        return _with_call(draft, call, specs)
    if name in specs or name.casefold() not in _MODEL_AS_TOOL:
        draft.tool, draft.args = name, read_args(given, specs.get(name))
    elif given and not (name or draft.worker):
        raise Unreadable('A step has "args" but no "tool".')
    elif given:
        parts = given.values() if isinstance(given, dict) else [given]
        draft.goal = " ".join(filter(None, [draft.goal, *map(as_text, parts)]))
    return draft


def _other_kinds(step: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """The step's keys of a kind that has no field in `Draft`. Others' keys are left to refuse."""
    found = {}
    for kind in kinds().values():
        for key in kind.fields if step.get(kind.key) is not None else ():
            if key in other_keys() and (value := fields.take((fold(key),))) is not None:
                try:
                    found[key] = TypeAdapter(kind.fields[key]).validate_python(value, strict=True)
                except ValidationError as error:
                    raise Unreadable(f'"{key}": {error.errors()[0]["msg"]}.') from None
    return found


def _call_of(fields: Fields, specs: Specs) -> tuple[str, Any] | None:
    if not (inner := fields.take(CALL_KEYS)):
        return call_in(fields, specs)
    inner = inner[0] if isinstance(inner, list) and len(inner) == 1 else inner
    if not isinstance(inner, dict | str):
        raise Unreadable('A step makes one call, with "tool" and "args".')
    written = inner if isinstance(inner, dict) else {"tool": inner}
    return inner_call(written, fields.take(ARGS_KEYS), specs)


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
        call = whole_call(body)
        if call is None:
            raise Unreadable(f"{mark['id']} is not a call. Never write a step's result yourself.")
        drafts.append(_with_call(Draft(label_of(mark["id"]), goal or None), call, specs))
        goal = None
    if drafts and goal is not None:
        raise Unreadable("The last Plan line has no step.")
    return drafts


def _with_call(draft: Draft, call: WrittenCall, specs: Specs) -> Draft:
    written, inside, _ = call
    name = known_name(written, specs)
    if name not in specs and name.casefold() in _MODEL_AS_TOOL:
        draft.goal = inside
    else:
        draft.tool, draft.args = name, read_args(inside, specs.get(name))
    return draft
