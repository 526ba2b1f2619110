"""Undo line wrapping in scripts that put no spaces between words."""

import re

_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]"
_LINE_BREAK = re.compile(rf"(?<={_UNSPACED})[ \t\r]*\n\s*(?={_UNSPACED})")
_GAP = re.compile(rf"(?<={_UNSPACED})\s+(?={_UNSPACED})")


def unwrapped(text: str) -> str:
    """`text` on one line. A break between two Chinese characters leaves no space."""
    return " ".join(_LINE_BREAK.sub("", text).split())


def without_gaps(text: str) -> str:
    """For searching a PDF, where even a space may be only the gap between two characters."""
    return _GAP.sub("", text)
