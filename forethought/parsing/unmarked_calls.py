"""Tool calls that are a whole reply, as bare JSON or as code, with no label and no markup."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from forethought.parsing.calls import (
    ARGS_KEYS,
    CALL_KEYS,
    CALL_NOTES,
    TOOL_KEYS,
    Fields,
    call_in,
    fold,
    read_args,
    split_call,
)
from forethought.parsing.move import Action, MaybeACall, Move, reading_call
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import Unreadable
from forethought.text.sloppy_json import read_values, unfence
from forethought.text.values import as_text, parse_container

FINISH = ("finish", "final answer", "final_answer", "finalanswer", "answer", "完成", "最终答案")

_NAMED = re.compile(
    r"""(?:name|tool|action|function|工具)["']?[ \t]*+[:：=>][ \t]*+["']?([\w.-]++)"""
    r"|^[ \t]*+(?:print\()?(?:\w++\.)?([\w-]++)\(",
    re.MULTILINE | re.IGNORECASE,
)
_NAME_OF_A_TOOL = re.compile(r"[a-z_][\w.-]*")
_CODE_GAP = re.compile(r"[\s,;]*+")


def unmarked_move(text: str, specs: Specs) -> Move | None:
    """The calls that a reply consists of. None for prose, and for data that names no tool."""
    try:
        values = read_values(text)
    except Unreadable as error:
        if names_a_tool(text, specs):
            raise MaybeACall(str(error)) from None
        values = None
    if values is not None:
        return _calls_as_json(values, specs)
    return _calls_as_code(unfence(text).strip(), specs)


def names_a_tool(text: str, specs: Specs) -> bool:
    """Whether a tool's name stands anywhere as it would in a call."""
    names = {found[1] or found[2] for found in _NAMED.finditer(text)}
    return any(known_name(name, specs) in specs for name in names)


def actions_in(value: Any, specs: Specs, thought: str | None = None) -> Iterator[Action]:
    """The calls in an object or a list. Raises `Unreadable` if it holds anything else."""
    for item in value if isinstance(value, list) else [value]:
        fields = Fields(item if isinstance(item, dict) else {})
        own = fields.take(("thought",))
        own = own if isinstance(own, str) else thought
        inner = fields.take(CALL_KEYS)
        call = call_in(fields, specs) if inner is None else None
        if not (call or (inner and isinstance(inner, list | dict))):
            raise Unreadable('A tool call needs a "name" and "arguments".')
        fields.pass_over(CALL_NOTES)
        fields.refuse_others("A tool call")
        if call:
            yield Action(call[0], read_args(call[1], specs.get(call[0])), own)
        else:
            yield from actions_in(inner, specs, own)


def _calls_as_json(values: list[Any], specs: Specs) -> Move | None:
    if len(values) == 1 and (answer := _finish(values[0], specs)):
        return Move(answer=answer)
    if not (specs and _holds_a_call(values, specs)):
        return None
    try:
        return Move([action for value in values for action in actions_in(value, specs)])
    except Unreadable as error:
        raise MaybeACall(str(error)) from None


def _finish(value: Any, specs: Specs) -> str:
    fields = Fields(value if isinstance(value, dict) else {})
    name, given = fields.take((*TOOL_KEYS, "name")), fields.take(ARGS_KEYS)
    finishes = isinstance(name, str) and name not in specs and name.casefold() in FINISH
    return as_text(given) if finishes and given is not None and as_text(given).strip() else ""


def _holds_a_call(value: Any, specs: Specs) -> bool:
    """Whether anything in `value` has a call's shape, however it is wrapped."""
    if isinstance(value, list):
        return any(_holds_a_call(item, specs) for item in value)
    if not isinstance(value, dict):
        return False
    has_args = any(fold(key) in ARGS_KEYS for key in value)
    for key, item in value.items():
        spec = specs.get(known_name(item, specs)) if isinstance(item, str) else None
        if spec and (fold(key) in (*TOOL_KEYS, *CALL_KEYS) or has_args):
            return True
        if spec and key == "name" and any(name in value for name in spec.properties.keys() - {key}):
            return True
        if key in specs and isinstance(item, dict) and item.keys() <= specs[key].properties.keys():
            return True
    # Only a call has these keys, although its tool may be misspelt.
    misspelt = value.keys() == {"name", "arguments"} and _NAME_OF_A_TOOL.fullmatch(
        as_text(value["name"])
    )
    if misspelt or any(fold(k) in ("toolcall", "functioncall", "actioninput") for k in value):
        return True
    return _holds_a_call(list(map(parse_container, value.values())), specs)


def _calls_as_code(text: str, specs: Specs) -> Move | None:
    """A reply that is nothing but calls such as `search(query="a")`."""
    text = text[1:-1].strip() if text[:1] + text[-1:] == "[]" else text
    calls, position = [], 0
    while position < len(text):
        bracket = text.find("(", position)
        written = text[position : max(bracket, position)]
        name = known_name(written, specs)
        if name not in specs or written[-1:].isspace() or not text.endswith((")", ");")):
            return None
        if (call := split_call(text, position)) is None:
            return None
        calls.append((name, call.inside))
        gap = _CODE_GAP.match(text, call.end)
        position = gap.end() if gap else call.end
    with reading_call():
        actions = [Action(name, read_args(inside, specs[name])) for name, inside in calls]
    return Move(actions) if actions else None
