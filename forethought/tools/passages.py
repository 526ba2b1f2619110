"""Read a folder's documents as passages."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from forethought.text.decoding import decode

SUFFIXES = (".txt", ".md", ".markdown")
_PASSAGE_CHARS = 700
_MAX_FILE_BYTES = 50_000_000
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s)|[。！？；]")

_log = logging.getLogger("forethought")


def document_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            path = Path(folder, name)
            if path.suffix.lower() in SUFFIXES and not name.startswith(".") and path.is_file():
                yield path


def passages_of(path: Path) -> list[str]:
    """The file's paragraphs, each under its headings. An unreadable file is named and skipped."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {_MAX_FILE_BYTES // 1_000_000} MB")
        text = decode(path.read_bytes())
    except (OSError, ValueError) as error:
        _log.warning("Skipped %s: %s", path, error)
        return []
    return list(_passages(text))


def _passages(text: str) -> Iterator[str]:
    headings: dict[int, str] = {}
    lines: list[str] = []
    fenced = False
    bare_level = 0  # of the last heading, while nothing has followed it

    def flush() -> Iterator[str]:
        title = " > ".join(headings.values())[:200]
        for piece in _pieces("\n".join(lines)):
            yield f"{title}: {piece}" if title else piece
        lines.clear()

    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := _HEADING.fullmatch(line)):
            yield from flush()
            level = len(heading[1])
            if level <= bare_level:
                yield " > ".join(headings.values())[:_PASSAGE_CHARS]
            bare_level = level
            headings = {n: name for n, name in headings.items() if n < level}
            headings[level] = heading[2].strip(" #\t")
        elif line.strip():
            lines.append(line.rstrip())
            bare_level = 0
        elif lines and not fenced and not lines[-1].endswith((":", "：")):  # a list may follow
            yield from flush()
    yield from flush()
    if bare_level:
        yield " > ".join(headings.values())[:_PASSAGE_CHARS]


def _pieces(paragraph: str) -> Iterator[str]:
    start = 0
    while len(paragraph) - start > _PASSAGE_CHARS:
        limit = start + _PASSAGE_CHARS
        ends = [mark.end() for mark in _SENTENCE_END.finditer(paragraph, start + 100, limit)]
        space = paragraph.rfind(" ", start + 100, limit)
        end = ends[-1] if ends else space if space > 0 else limit
        yield paragraph[start:end].strip()
        start = end
    if rest := paragraph[start:].strip():
        yield rest
