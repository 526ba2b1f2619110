"""The ways in which models write one tool call, in a plan or in an agent's reply."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from forethought.plan.tool_spec import Specs, ToolSpec, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value, read_whole, unfence

TOOL_KEYS = ("tool", "toolname", "function", "functionname", "action", "工具")
ARGS_KEYS = (
    *("args", "arguments", "toolinput", "toolargs", "actioninput"),
    *("parameters", "params", "input", "inputs", "参数"),
)
NOTHING = ("", "none", "null", "n/a", "无")

_HEAD = re.compile(r"[`*]*+([\w.-]++)[ \t]*+([(\[（])")
_CLOSERS = {"(": ")", "[": "]", "（": "）"}
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_OBJECT_START = re.compile(r"""\{\s*+(?:["'“‘}]|[\w-]++\s*+[:：]|/[/*]|\Z)""")
_KEYWORD = re.compile(r"(\w++)[ \t]*+=(?!=)")


def fold_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`tool_name`, `toolName` and `Tool Name` are one key."""
    return {re.sub(r"[\s_-]", "", key.casefold()): value for key, value in fields.items()}


def first_of(fields: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def call_in_object(fields: Mapping[str, Any], specs: Specs) -> tuple[str, Any] | None:
    """The tool's name and its unread input, from an object with any of the usual keys."""
    folded = fold_keys(fields)
    name, given = first_of(folded, TOOL_KEYS), first_of(folded, ARGS_KEYS)
    if isinstance(name, dict):
        inner = call_in_object(name, specs)
        return inner and (inner[0], given if inner[1] is None else inner[1])
    if name is None and isinstance(label := folded.get("name"), str):
        name = label if given is not None or known_name(label, specs) in specs else None
    if name is None:
        return None
    if not isinstance(name, str):
        raise Unreadable("A tool's name must be a string.")
    name = known_name(name.strip(), specs)
    if given is None and name in specs:
        own = {key: fields[key] for key in specs[name].properties if key in fields}
        given = {key: value for key, value in own.items() if key != "id" and value != name} or None
    return name, given


def split_call(text: str) -> tuple[str, str, str] | None:
    """The name, the opening bracket and the inside of `name(...)` or `name[...]`."""
    head = _HEAD.match(text)
    if head is None:
        return None
    opener, closer = head[2], _CLOSERS[head[2]]
    depth, position, quotes = 1, head.end(), True
    while position < len(text):
        char = text[position]
        if char == '"' and quotes:
            if quoted := _QUOTED.match(text, position):
                position = quoted.end()
                continue
            quotes = False
        depth += (char == opener) - (char == closer)
        if depth == 0:
            rest_of_line = text[position + 1 :].partition("\n")[0]
            if closer in rest_of_line:
                raise Unreadable("A call's brackets do not match. Give its input as JSON.")
            return head[1], opener, text[head.end() : position].strip()
        position += 1
    raise CutOff


def args_of_call(opener: str, inside: str, spec: ToolSpec | None) -> dict[str, Any]:
    """The arguments of a call that `split_call` took apart."""
    if opener != "[" and spec and inside[:1] in "\"'" and inside:
        values: list[Any] = []
        rest = inside
        while rest and len(values) < len(spec.properties) and not _KEYWORD.match(rest):
            value, end = read_value(rest)
            values.append(value)
            rest = rest[end:].strip()
            if rest[:1] not in ("", ",", "，"):
                return read_args(inside, spec)
            rest = rest[1:].strip()
        keywords = read_whole(f"{{{rest}}}", colons="=")
        return {**dict(zip(spec.properties, values, strict=False)), **keywords}
    return read_args(inside, spec)


def is_object_text(text: str) -> bool:
    return bool(_OBJECT_START.match(text))


def read_args(given: Any, spec: ToolSpec | None) -> dict[str, Any]:
    """Arguments from an object, JSON text, `key=value` pairs or a bare value."""
    if isinstance(given, str):
        text = unfence(given).strip()
        keyword = _KEYWORD.match(text)
        if is_object_text(text):
            given = read_whole(text)
        elif keyword and spec and keyword[1] in spec.properties:
            given = read_whole(f"{{{text}}}", colons="=")
        elif not text or (text.casefold() in NOTHING and not _needs_input(spec)):
            given = None
        else:
            given = _unquote(text)
            if given != text and is_object_text(given):
                given = read_whole(given)
    if given is None or given == []:
        return {}
    if isinstance(given, dict):
        return given
    if spec is None:
        return {"input": given}
    if spec.main_parameter is None:
        names = ", ".join(spec.properties) or "no keys"
        raise Unreadable(f"The input of {spec.name} must be a JSON object with {names}.")
    return {spec.main_parameter: given}


def _needs_input(spec: ToolSpec | None) -> bool:
    return bool(spec and spec.parameters.get("required"))


def _unquote(text: str) -> str:
    if len(text) > 2 and text[0] == text[-1] == "`" and "`" not in text[1:-1]:
        return text[1:-1]
    if text[0] in "\"'“":
        try:
            value, end = read_value(text)
        except CutOff:
            if text[0] == "'":  # 'tis the season
                return text
            raise
        if end == len(text):
            return str(value)
    return text
