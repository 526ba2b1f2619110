"""The ways in which models write one tool call, in a plan or in an agent's reply."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from forethought.plan.tool_spec import Specs, ToolSpec, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value, read_whole, unfence

TOOL_KEYS = ("tool", "toolname", "function", "functionname", "action", "工具")
ARGS_KEYS = (
    *("args", "arguments", "toolinput", "toolargs", "actioninput"),
    *("parameters", "params", "input", "inputs", "参数"),
)
CALL_KEYS = ("toolcall", "toolcalls", "functioncall", "tooluse", "call", "calls", "use", "tools")
CALL_NOTES = ("id", "callid", "toolcallid", "index")
DECORATION = " \t\r\n`*.。;,"
NOTHING = ("", "none", "null", "n/a", "无")

_HEAD = re.compile(r"[`*]*+([\w.-]++)[ \t]*+([(\[（])")
_CLOSERS = {"(": ")", "[": "]", "（": "）"}
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_OBJECT_START = re.compile(r"""\{\s*+(?:["'“‘}]|[\w-]++\s*+[:：]|/[/*]|\Z)""")
_KEYWORD = re.compile(r"(\w++)[ \t]*+(?:=(?!=)|[:：](?!//))")
_LATER_KEYWORD = re.compile(r"[,，]\s{0,20}+(\w++)[ \t]*+=(?!=)")
_QUOTED_THEN_MORE = re.compile(r"""\[?(?:"[^"]*+"|'[^']*+')\s*+[,，]""")
_KEYWORD_MARKS = "=:："
_TYPES = ("tool", "function", "toolcall", "functioncall", "tooluse", "action", "goal", "llm")
_KEYS_NAMED = 5


def fold(key: str) -> str:
    """`tool_name`, `toolName` and `Tool Name` are one key."""
    return re.sub(r"[\s_-]", "", key.casefold())


class Fields:
    """An object that a model wrote. It knows which keys were read, so that none is dropped."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        self.written = written
        self._folded = {key: fold(key) for key, value in written.items() if value is not None}
        self.unread = dict.fromkeys(self._folded)

    def take(self, names: tuple[str, ...]) -> Any:
        """The value of the first of `names`. Another of them with another value stays unread."""
        keys = [key for key, folded in self._folded.items() if folded in names]
        keys.sort(key=lambda key: names.index(self._folded[key]))
        for key in keys:
            if self.written[key] == self.written[keys[0]]:
                self.unread.pop(key, None)
        return self.written[keys[0]] if keys else None

    def pass_over(self, names: tuple[str, ...]) -> None:
        """Count as read the keys that change nothing, and a "type" that says only what it is."""
        for key, folded in self._folded.items():
            if folded in names or (folded == "type" and fold(str(self.written[key])) in _TYPES):
                self.unread.pop(key, None)

    def refuse_others(self, what: str, advice: str = "") -> None:
        if self.unread:
            keys = ", ".join(f'"{key[:50]}"' for key in list(self.unread)[:_KEYS_NAMED])
            raise Unreadable(f"{what} cannot have {keys}. {advice}".strip())


def call_in(fields: Fields, specs: Specs) -> tuple[str, Any] | None:
    """The tool's name and its unread input, from an object with any of the usual keys."""
    name, given = fields.take(TOOL_KEYS), fields.take(ARGS_KEYS)
    if isinstance(name, dict):
        return inner_call(name, given, specs)
    label = fields.written.get("name")
    named = isinstance(label, str) and (given is not None or known_name(label, specs) in specs)
    if name is None and named:
        name = fields.take(("name",))
    if name is None:
        return None
    if not isinstance(name, str):
        raise Unreadable("A tool's name must be a string.")
    tool = known_name(name.strip(), specs)
    if given is None and tool in specs:  # its arguments stand beside its name
        own = (key for key in specs[tool].properties if key in fields.unread)
        given = {key: fields.written[key] for key in own} or None
        fields.unread = {key: None for key in fields.unread if key not in (given or ())}
    return tool, given


def inner_call(written: Mapping[str, Any], given: Any, specs: Specs) -> tuple[str, Any] | None:
    """The call in an object that is inside another, whose arguments may be `given` outside it."""
    fields = Fields(written)
    call = call_in(fields, specs)
    fields.pass_over(CALL_NOTES)
    fields.refuse_others("A tool call")
    if call and given is not None and call[1] not in (None, given):
        raise Unreadable("A tool call has two sets of arguments.")
    return call and (call[0], given if call[1] is None else call[1])


class WrittenCall(NamedTuple):
    name: str
    inside: str
    end: int


def split_call(text: str, start: int = 0) -> WrittenCall | None:
    """The `name(...)` or `name[...]` that begins at `start`."""
    head = _HEAD.match(text, start)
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
            return WrittenCall(head[1], text[head.end() : position].strip(), position + 1)
        position += 1
    raise CutOff


def whole_call(text: str) -> WrittenCall | None:
    """The call that `text` consists of. What follows one could be a condition, so it is refused."""
    call = split_call(text)
    if call and (rest := text[call.end :].strip(DECORATION)):
        raise Unreadable(
            f"{rest[:100]!r} follows a call's last bracket. A call has nothing after it, and no "
            "condition."
        )
    return call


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
