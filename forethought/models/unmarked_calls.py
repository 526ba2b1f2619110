"""Tool calls that stand in a reply as bare JSON or as code, with no label and no markup."""

from __future__ import annotations

import re
from typing import Any

from forethought.models.move import Action, Move
from forethought.plan.calls import call_in_object, read_args, split_call
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import Unreadable
from forethought.text.sloppy_json import read_value, unfence
from forethought.text.values import as_text

FINISH = ("finish", "final answer", "final_answer", "finalanswer", "answer", "完成", "最终答案")

_JSON_LINE = re.compile(
    r"""(?:^|(?<=[:：.。] ))(?:```\w*+\s*+)?(?=\[?\s{0,20}+\{\s{0,20}+["'])""", re.M
)
_BETWEEN = re.compile(r"(?:[\s;,]++|```\w*+)*+")
_ONLY_SHOWN = re.compile(
    r"example|e\.g\.|looks? like|format|would|such as|示例|例如|比如|格式", re.I
)
_NAME_OF_A_TOOL = re.compile(r"[a-z_][\w.-]*")
_LINES_OF_CALLS = 50


def unmarked_move(text: str, specs: Specs) -> Move | None:
    """The calls that a reply ends in. Data that names no tool, and an example, are an answer."""
    start = _JSON_LINE.search(text)
    if start is None:
        return _calls_as_code(text, specs)
    thought = text[: start.start()].strip() or None
    if thought and _ONLY_SHOWN.search(thought):
        return None
    items = _objects_to_the_end(text, start.end(), specs)
    actions = []
    for item in items:
        call = call_in_object(item, specs) if _may_be_a_call(item) else None
        if call is None or call[1] is None:
            return None
        name, given = call
        if name not in specs and name.casefold() in FINISH and len(items) == 1:
            return Move(answer=as_text(given)) if as_text(given).strip() else None
        misspelt = set(item) == {"name", "arguments"} and _NAME_OF_A_TOOL.fullmatch(name)
        if name not in specs and not (misspelt and specs):
            return None
        own = item.get("thought")
        actions.append(
            Action(
                name, read_args(given, specs.get(name)), own if isinstance(own, str) else thought
            )
        )
    return Move(actions) if actions else None


def _may_be_a_call(item: Any) -> bool:
    """`call_in_object` refuses what is no name, but here that is just data."""
    try:
        return isinstance(item, dict) and bool(call_in_object(item, {}))
    except Unreadable:
        return False


def _objects_to_the_end(text: str, position: int, specs: Specs) -> list[Any]:
    items: list[Any] = []
    while position < len(text):
        if text[position] not in "[{":
            return []
        try:
            value, end = read_value(text, position)
        except Unreadable:
            if any(f'"{name}"' in text[position : position + 200] for name in specs):
                raise
            return []
        if isinstance(value, dict) and isinstance(value.get("tool_calls"), list):
            value = value["tool_calls"]
        items += value if isinstance(value, list) else [value]
        gap = _BETWEEN.match(text, end)
        position = gap.end() if gap else end
    return items


def _calls_as_code(text: str, specs: Specs) -> Move | None:
    """A reply that is nothing but `search(query="a")`, one call a line."""
    body = unfence(text).strip()
    body = body[1:-1].replace("), ", ")\n") if body[:1] + body[-1:] == "[]" else body
    lines = body.splitlines()
    actions = []
    for line in lines if len(lines) <= _LINES_OF_CALLS else ():
        name = known_name(line.partition("(")[0], specs)
        if name not in specs or not line.endswith(")") or " (" in line[: len(name) + 2]:
            return None
        if (call := split_call(line)) is None:
            return None
        actions.append(Action(name, read_args(call[1], specs[name])))
    return Move(actions) if actions else None
