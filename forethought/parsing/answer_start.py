"""Where the answer begins in a reply that is still being written."""

import re
from collections.abc import Collection

from forethought.parsing.text_protocol import opening_of, sections_in
from forethought.parsing.unmarked_calls import FINISH

_LEAD = re.compile(r"(?P<fence>`{3,}+.*+\n?)?[\s`\[*]*+(?P<name>[\w.-]*+)")
_NOT_LETTERS = re.compile(r"[\W\d_]")
# How the labels and tags begin that would make a reply more than its answer.
_OPENERS = (
    *("thought", "finalanswer", "action", "toolcalls", "think", "functions"),
    *("思考", "想法", "思路", "最终答案", "最终回答", "最终答复", "行动", "动作", "操作", "工具"),
)
_LONGEST_OPENER = 24


def answer_start(text: str, *, labelled: bool, tools: Collection[str] = ()) -> int | None:
    """None while the text may yet turn out to be a label, thinking, or a call of one of `tools`."""
    sections = list(sections_in(text))
    opening = opening_of(sections)
    if labelled or opening in ("thought", "answer"):
        kinds = [section.kind for section in sections]
        if "answer" not in kinds or "action" in kinds or "observation" in kinds:
            return None
        rest = text[sections[-1].start :].lstrip()
        return len(text) - len(rest) if rest.strip("*_") else None
    if opening == "action":
        return None if _may_call(text[sections[0].start :], (*tools, *FINISH), "") else 0
    is_short = len(text) <= _LONGEST_OPENER
    may_be_label = is_short and any(word.startswith(_letters(text)) for word in _OPENERS)
    return None if may_be_label or _may_call(text, tools, "(") else 0


def _may_call(text: str, tools: Collection[str], after_name: str) -> bool:
    lead = _LEAD.match(text)
    assert lead
    name, rest = lead["name"], text[lead.end() :]
    if not name:
        is_markup = rest[:1] in "<◁" and (not lead["fence"] or len(rest) <= _LONGEST_OPENER)
        return is_markup or rest[:1] in "{"
    name, known = _letters(name.removeprefix("functions.")), map(_letters, tools)
    if not name:
        return False
    if not rest:
        return any(tool.startswith(name) for tool in known)
    return rest.startswith(after_name) and name in known


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()
