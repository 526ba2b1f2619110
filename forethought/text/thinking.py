"""Separate a model's thinking from what it says."""

from __future__ import annotations

import re

_NAMES = "think|thinking|thought|reasoning|seed:think"
_OPEN = rf"<(?:{_NAMES})>|◁think▷|\[THINK\]"
_CLOSE = re.compile(rf"</(?:{_NAMES})>|◁/think▷|\[/THINK\]", re.IGNORECASE)
_MARK = re.compile(
    rf"(?P<fence>^[ \t]*+```)|(?P<open>{_OPEN})|(?P<close>{_CLOSE.pattern})",
    re.IGNORECASE | re.MULTILINE,
)
_AFTER_ORPHAN = re.compile(r"[ \t]*+(?:\r?\n|\Z|[{\[<]|(?:Thought|Action|Final Answer)[:：])")


def without_thinking(text: str) -> str:
    """Drop thinking blocks. A tag inside a sentence or a code block is only being talked about."""
    kept: list[str] = []
    start = position = 0
    fenced = opened = False
    while mark := _MARK.search(text, position):
        position = mark.end()
        before = text[max(start, mark.start() - 40) : mark.start()].rstrip(" \t")
        starts_line = not before or before.endswith("\n")
        if mark["fence"]:
            fenced = not fenced
        elif mark["open"]:
            opened = True
            if starts_line and not fenced:
                kept.append(text[start : mark.start()])
                close = _CLOSE.search(text, position)
                start = position = close.end() if close else len(text)
        elif not (opened or fenced) and (starts_line or _ends_thinking(text, mark)):
            # The chat template wrote the opening tag, so the reply has only the closing one.
            start, opened = position, True
    return "".join([*kept, text[start:]]).strip()


def _ends_thinking(text: str, mark: re.Match[str]) -> bool:
    before = text[mark.start() - 1]
    return before in ".。!！?？" or (before != " " and bool(_AFTER_ORPHAN.match(text, mark.end())))
