"""Separate a model's thinking from what it says."""

from __future__ import annotations

import re

from forethought.text.quoting import outside_code

_NAMES = "think|thinking|thought|reasoning|seed:think"
OPENS_THINKING = rf"(?i:<(?:{_NAMES})>|◁think▷|\[THINK\])"
CLOSES_THINKING = rf"(?i:</(?:{_NAMES})>|◁/think▷|\[/THINK\])"
_BLOCKS = re.compile(rf"(?:\s*+{OPENS_THINKING}.*?(?:{CLOSES_THINKING}|\Z))*+", re.DOTALL)
_MARK = outside_code(
    rf"(?P<no_thinking>{OPENS_THINKING}|\A\s*+\**+(?:Final Answer|最终答案))|{CLOSES_THINKING}"
)
_AFTER_ORPHAN = re.compile(r"[ \t]*+(?:\r?\n|\Z|[{\[<]|(?:Thought|Action|Final Answer)[:：])")


def without_thinking(text: str) -> str:
    """Drop the thinking that a reply begins with. A later tag is part of what it says."""
    start = _after_blocks(text, 0) or _after_blocks(text, _after_orphan(text))
    return trimmed(text[start:].lstrip(" \t") if start else text)


def trimmed(text: str) -> str:
    """Without space around it. Several lines keep their first indentation and last newline."""
    bare = text.strip()
    return re.sub(r"\A\s*\n", "", text).rstrip(" \t") if "\n" in bare else bare


def _after_blocks(text: str, start: int) -> int:
    blocks = _BLOCKS.match(text, start)
    return blocks.end() if blocks else start


def _after_orphan(text: str) -> int:
    """Where thinking ends whose opening tag the chat template wrote, or 0."""
    for mark in _MARK.finditer(text):
        if mark["no_thinking"]:
            break
        if not mark["code"] and _ends_thinking(text, mark):
            return mark.end()
    return 0


def _ends_thinking(text: str, mark: re.Match[str]) -> bool:
    before = text[max(0, mark.start() - 40) : mark.start()]
    if before.rstrip(" \t")[-1:] in ("", "\n") or before[-1] in ".。!！?？":
        return True
    return before[-1] != " " and bool(_AFTER_ORPHAN.match(text, mark.end()))
