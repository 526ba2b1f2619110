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
_KEYWORD = re.compile(r"(\w++)[ \t]*+(?:=(?!=)|[:：](?!//))")
_LATER_KEYWORD = re.compile(r"[,，]\s{0,20}+(\w++)[ \t]*+=(?!=)")
_MORE_ARITHMETIC = re.compile(r"\s*+[-+*/^%]++\s*+[\d(#]")
_QUOTED_THEN_MORE = re.compile(r"""\[?(?:"[^"]*+"|'[^']*+')\s*+[,，]""")
_KEYWORD_MARKS = "=:："
_STEP_KEYS = ("id", "goal", "description", "thought", "plan", "task", "step", "type")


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
    elif isinstance(given, dict) and name in specs:  # an argument that slipped out of its object
        own = {k: fields[k] for k in specs[name].properties if k in fields and k not in _STEP_KEYS}
        given = {**{k: v for k, v in own.items() if v != name and v is not given}, **given}
    return name, given


def split_call(text: str) -> tuple[str, str] | None:
    """The name and the inside of `name(...)` or `name[...]`."""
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
            if closer in rest_of_line or _MORE_ARITHMETIC.match(rest_of_line):
                raise Unreadable("Something follows a call's last bracket. Give its input as JSON.")
            return head[1], text[head.end() : position].strip()
        position += 1
    raise CutOff


def _listed_args(text: str, spec: ToolSpec) -> dict[str, Any] | None:
    """Arguments written as in a function call: `"Oslo", days=3`, or `city: Oslo` line by line."""
    keywords: dict[str, Any] = {}
    later = (match for match in _LATER_KEYWORD.finditer(text) if match[1] in spec.properties)
    first = _KEYWORD.match(text)
    if keyword := (first if first and first[1] in spec.properties else next(later, None)):
        keywords = read_whole(f"{{{text[keyword.start(1) :]}}}", colons=_KEYWORD_MARKS)
        text = text[: keyword.start()]
    elif len(spec.properties) < 2 or not _QUOTED_THEN_MORE.match(text):
        return None
    values = read_whole(text if text.startswith("[") and not keyword else f"[{text}]")
    if len(values) > len(spec.properties):
        raise Unreadable(f"{spec.name} takes {', '.join(spec.properties)}. Give them as JSON.")
    return {**dict(zip(spec.properties, values, strict=False)), **keywords}


def is_object_text(text: str) -> bool:
    return bool(_OBJECT_START.match(text))


def read_args(given: Any, spec: ToolSpec | None) -> dict[str, Any]:
    """Arguments from an object, JSON text, `key=value` pairs or a bare value."""
    if isinstance(given, str):
        text = unfence(given).strip()
        if is_object_text(text):
            given = read_whole(text)
        elif spec and not _takes_a_list(spec, text) and (listed := _listed_args(text, spec)):
            given = listed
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


def _takes_a_list(spec: ToolSpec, text: str) -> bool:
    main = spec.properties.get(spec.main_parameter or "", {})
    return text.startswith("[") and main.get("type") == "array"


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
