"""Cut a document into passages: short paragraphs, each under its headings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_PASSAGE_CHARS = 700
_HEADER_CHARS = 300
_LINE_END = re.compile("\n")
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s)|[。！？；]")
_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]"
_LINE_BREAK = re.compile(rf"(?<={_UNSPACED})[ \t\r]*\n\s*(?={_UNSPACED})")
_GAP = re.compile(rf"(?<={_UNSPACED})\s+(?={_UNSPACED})")


class Block(NamedTuple):
    text: str
    level: int = 0
    """Of a heading, from 1 to 6. A paragraph has 0."""


def leads_on(line: str) -> bool:
    """Whether a list may follow, which belongs in the same passage."""
    return line.endswith((":", "："))


def markdown_blocks(text: str) -> Iterator[Block]:
    lines: list[str] = []
    fenced = False

    def flush() -> Iterator[Block]:
        if lines:
            yield Block("\n".join(lines))
        lines.clear()

    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := _HEADING.fullmatch(line)):
            yield from flush()
            yield Block(_heading_text(heading[2]), len(heading[1]))
        elif line.strip():
            lines.append(line.rstrip())
        elif lines and not fenced and not leads_on(lines[-1]):
            yield from flush()
    yield from flush()


def _heading_text(written: str) -> str:
    """Strip a heading's closing marks, but not the sign in C#."""
    text = written.strip(" \t")
    is_sharp = re.search(r"\b[A-G]#$", text)
    return (text if is_sharp else text.rstrip("# \t")).lstrip("# \t")


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(f"{'#' * level} {text}" if level else text for text, level in blocks)


def passages_of(blocks: Iterable[Block]) -> Iterator[str]:
    headings: dict[int, str] = {}
    bare_level = 0  # of the last heading, while nothing has followed it
    for text, level in blocks:
        title = " > ".join(headings.values())
        if level:
            if level <= bare_level:
                yield title[:_PASSAGE_CHARS]
            headings = {n: name for n, name in headings.items() if n < level}
            headings[level] = text
        else:
            yield from (f"{title[:200]}: {piece}" if title else piece for piece in _cut(text))
        bare_level = level
    if bare_level:
        yield " > ".join(headings.values())[:_PASSAGE_CHARS]


def _cut(paragraph: str) -> Iterator[str]:
    """A table is cut between rows, and each piece has the row that names the columns."""
    lines = paragraph.split("\n")
    rows = [line for line in lines if " | " in line or line.startswith("|")]
    if 2 * len(rows) <= len(lines) or len(rows[0]) > _HEADER_CHARS:
        yield from _pieces(paragraph, _SENTENCE_END)
        return
    below = False
    for piece in _pieces(paragraph, _LINE_END):
        yield f"{rows[0].strip()}\n{piece}" if below else piece
        below = below or rows[0].strip() in piece


def _pieces(paragraph: str, marks: re.Pattern[str]) -> Iterator[str]:
    start = 0
    while len(paragraph) - start > _PASSAGE_CHARS:
        limit = start + _PASSAGE_CHARS
        ends = [mark.end() for mark in marks.finditer(paragraph, start + 100, limit)]
        space = paragraph.rfind(" ", start + 100, limit)
        end = ends[-1] if ends else space if space > 0 else limit
        yield paragraph[start:end].strip()
        start = end
    if rest := paragraph[start:].strip():
        yield rest


def unwrapped(text: str) -> str:
    """`text` on one line. A break between two Chinese characters leaves no space."""
    return " ".join(_LINE_BREAK.sub("", text).split())


def without_gaps(text: str) -> str:
    """Remove the spaces between Chinese characters, which in a PDF may be only gaps."""
    return _GAP.sub("", text)
