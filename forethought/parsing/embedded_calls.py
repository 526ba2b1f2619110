"""Tool calls that a server left in a reply's text, in its model's own markup."""

from __future__ import annotations

import re
from typing import Any

from forethought.parsing.calls import read_args, split_call
from forethought.parsing.move import Action, QuotedCall, reading_call
from forethought.parsing.unmarked_calls import actions_in
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff
from forethought.text.quoting import outside_code
from forethought.text.sloppy_json import read_value
from forethought.text.thinking import CLOSES_THINKING, OPENS_THINKING

_MARK = outside_code(
    rf"(?P<shown>^[ \t]*+(?:>.*|{OPENS_THINKING}(?s:.*?)(?:{CLOSES_THINKING}|\Z)))"
    r"|(?P<invented><tool_response>|<tool_result>|^Observation[:：])"
    r"|<function=(?P<function>[\w.-]++)>|<invoke name=\"(?P<invoke>[\w.-]++)\">"
    r"|<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?(?P<deepseek>[\w.-]++)(?:<｜tool▁sep｜>)?"
    r"|<\|tool_call_begin\|>\s*+(?P<kimi>[\w.-]++)(?::\d++)?\s*+<\|tool_call_argument_begin\|>"
    r"|<\|channel\|>\w++ to=(?P<harmony>[\w.-]++)(?: ?(?:<\|constrain\|>)?json)? ?<\|message\|>"
    r"|(?P<open><tool_calls?>|<function_call>|<\|tool_call\|>|<\|python_tag\|>|\[TOOL_CALLS\])"
)
_CLOSING = re.compile(r"(?:\s*+(?:```(?=\s*+(?:<|\Z))|</[\w:]++>|<[|｜][^<>]*end[|｜]>))*+")
_ENDS_ITS_LINE = re.compile(r"[ \t\r]*+(?:[\n<\[]|\Z)")
_LEAD = re.compile(r"\s*+(?:```(?:json)?\s*+)?")
_NAME = re.compile(r"([\w.-]++)\s*+(?:\[ARGS\])?(?=[{<(])")
_ONLY_A_NAME = re.compile(r"[\w.-]*+\Z")
_PARAMETER = re.compile(
    r"\s*+(?:<parameter(?:=| name=\")([\w.-]++)\"?>|<arg_key>([\w.-]++)</arg_key>\s*+<arg_value>)"
)
_PARAMETER_END = re.compile(r"</parameter>|</arg_value>")
_CALL_END = re.compile(r"\s*+</(?:function|invoke|tool_call)>")
_WRAPPER = re.compile(r"<(?:function_calls|｜tool▁calls▁begin｜|\|tool_calls_section_begin\|)>")


def calls_in_markup(text: str, specs: Specs) -> list[Action]:
    """The calls in `text`. Markup in code, a quotation or a sentence is only being shown."""
    found: list[Action] = []
    first, position = len(text), 0
    while mark := _MARK.search(text, position):
        position = mark.end()
        if mark["invented"] and found:
            break
        if mark.lastgroup in ("code", "shown", "invented"):
            continue
        before = text[max(0, mark.start() - 40) : mark.start()].rstrip(" \t")
        with reading_call(before[-1:] in ("", "\n", ">")):  # in a sentence it may only be named
            calls, position = _after_mark(text, mark, specs)
        if calls:
            closing = _CLOSING.match(text, position)
            position = closing.end() if closing else position
            if not _ENDS_ITS_LINE.match(text, position):
                raise QuotedCall
            first = min(first, mark.start())
            found += calls
    thought = _WRAPPER.sub("", text[:first]).replace("<tool_call>", "").strip() or None
    return [Action(action.tool, action.args, thought) for action in found]


def _after_mark(text: str, mark: re.Match[str], specs: Specs) -> tuple[list[Action], int]:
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
            return list(actions_in(value, specs)), end
        named = _NAME.match(text, position)
        if named is None:
            return [], position
        name, position = named[1], named.end()
        if text[position] == "(" and (call := split_call(text, named.start())):
            return [_action(name, call.inside, specs)], call.end
    given, end = _arguments(text, position)
    return [_action(name, given, specs)], end


def _action(written: str, given: Any, specs: Specs) -> Action:
    name = known_name(written, specs)
    return Action(name, read_args(given, specs.get(name)))


def _arguments(text: str, position: int) -> tuple[Any, int]:
    if text.startswith("{", position):
        return read_value(text, position)
    args = {}
    while parameter := _PARAMETER.match(text, position):
        end = _PARAMETER_END.search(text, parameter.end())
        if end is None:
            raise CutOff
        # The markup adds one newline on each side; any other belongs to the value.
        value = text[parameter.end() : end.start()].removeprefix("\n").removesuffix("\n")
        args[parameter[1] or parameter[2]] = value
        position = end.end()
    if not _CALL_END.match(text, position):
        raise CutOff
    return args, position
