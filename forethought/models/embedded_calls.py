"""Tool calls that a server left in a reply's text, in its model's own markup."""

from __future__ import annotations

import re
from typing import Any

from forethought.models.move import Action
from forethought.plan.calls import call_in_object, read_args, split_call
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value

_MARK = re.compile(
    r"(?P<fence>^[ \t]*+```)|(?P<code>`[^`\n]{1,200}+`)"
    r"|(?P<invented><tool_response>|<tool_result>|^Observation[:：])"
    r"|<function=(?P<function>[\w.-]++)>|<invoke name=\"(?P<invoke>[\w.-]++)\">"
    r"|<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?(?P<deepseek>[\w.-]++)(?:<｜tool▁sep｜>)?"
    r"|<\|tool_call_begin\|>\s*+(?P<kimi>[\w.-]++)(?::\d++)?\s*+<\|tool_call_argument_begin\|>"
    r"|<\|channel\|>\w++ to=(?P<harmony>[\w.-]++)(?: ?(?:<\|constrain\|>)?json)? ?<\|message\|>"
    r"|(?P<open><tool_calls?>|<function_call>|<\|tool_call\|>|<\|python_tag\|>|\[TOOL_CALLS\])",
    re.MULTILINE,
)
_LEAD = re.compile(r"\s*+(?:```(?:json)?\s*+)?")
_NAME = re.compile(r"([\w.-]++)\s*+(?:\[ARGS\])?(?=[{<(])")
_ONLY_A_NAME = re.compile(r"[\w.-]*+\Z")
_PARAMETER = re.compile(
    r"\s*+(?:<parameter(?:=| name=\")([\w.-]++)\"?>|<arg_key>([\w.-]++)</arg_key>\s*+<arg_value>)"
)
_PARAMETER_END = re.compile(r"</parameter>|</arg_value>")
_CALL_END = re.compile(r"\s*+</(?:function|invoke|tool_call)>")
_WRAPPER = re.compile(r"<(?:function_calls|｜tool▁calls▁begin｜|\|tool_calls_section_begin\|)>")


def calls_in_markup(text: str, specs: Specs) -> tuple[int, list[Action]]:
    """Where the calls begin, and the calls. Markup inside code is only being shown."""
    found: list[tuple[str, dict[str, Any]]] = []
    first, position, fenced = len(text), 0, False
    while mark := _MARK.search(text, position):
        position = mark.end()
        fenced ^= bool(mark["fence"])
        if mark["invented"] and found:
            break
        if fenced or mark.lastgroup in ("fence", "code", "invented"):
            continue
        calls, position = _after_mark(text, mark, specs)
        if calls:
            first = min(first, mark.start())
            found += calls
    thought = _WRAPPER.sub("", text[:first]).replace("<tool_call>", "").strip() or None
    return first, [Action(name, args, thought) for name, args in found]


def _after_mark(
    text: str, mark: re.Match[str], specs: Specs
) -> tuple[list[tuple[str, dict[str, Any]]], int]:
    lead = _LEAD.match(text, mark.end())
    position = lead.end() if lead else mark.end()
    name = mark[mark.lastgroup or 0]
    if mark["open"]:
        if _ONLY_A_NAME.match(text, position) and text[mark.start() - 1 : mark.start()] != " ":
            raise CutOff
        if position == len(text):
            return [], position
        if text[position] in "{[":
            value, end = read_value(text, position)
            return [
                _call(item, specs) for item in (value if isinstance(value, list) else [value])
            ], end
        named = _NAME.match(text, position)
        if named is None:
            return [], position
        name, position = named[1], named.end()
    name = known_name(name, specs)
    given, end = _arguments(text, position)
    return [(name, read_args(given, specs.get(name)))], end


def _call(item: Any, specs: Specs) -> tuple[str, dict[str, Any]]:
    call = call_in_object(item, specs) if isinstance(item, dict) else None
    if call is None:
        raise Unreadable('A tool call needs a "name" and "arguments".')
    return call[0], read_args(call[1], specs.get(call[0]))


def _arguments(text: str, position: int) -> tuple[Any, int]:
    if text.startswith("{", position):
        return read_value(text, position)
    if text.startswith("(", position):
        line_end = text.find("\n", position)
        call = split_call("_" + text[position : line_end if line_end > 0 else None])
        return call and call[1], line_end if line_end > 0 else len(text)
    args = {}
    while parameter := _PARAMETER.match(text, position):
        end = _PARAMETER_END.search(text, parameter.end())
        if end is None:
            raise CutOff
        args[parameter[1] or parameter[2]] = text[parameter.end() : end.start()].strip("\n")
        position = end.end()
    if not _CALL_END.match(text, position):
        raise CutOff
    return args, position
