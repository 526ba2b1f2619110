"""Give a long text or a long listing a part at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import PurePosixPath

from typing_extensions import TypedDict

_ALTERNATIVES = re.compile(r"\{[^{},]*,[^{}]*\}")


class Excerpt(TypedDict):
    content: str
    next_offset: int | None


class File(TypedDict):
    path: str
    bytes: int


class Listing(TypedDict):
    files: list[File]
    next_offset: int | None


def page(text: str, offset: int, length: int) -> Excerpt:
    if offset > len(text):
        raise ValueError(f"it has only {len(text)} characters")
    end = offset + length
    if end >= len(text):
        return Excerpt(content=text[offset:], next_offset=None)
    # Whole lines, where they are short.
    end = text.rfind("\n", offset + length // 2, end) + 1 or end
    return Excerpt(content=text[offset:end], next_offset=end)


def listing(every: Iterable[File], pattern: str, offset: int, most: int, top: str = "") -> Listing:
    """The files that match by their name, their path, or their path from the folder `top`."""
    if _ALTERNATIVES.search(pattern):  # it would match nothing, as if no file were there
        raise ValueError("a pattern cannot have {a,b}. Make one call for each")
    matching = (file for file in every if _matches(file["path"], top, pattern))
    files = list(islice(matching, offset, offset + most + 1))
    return Listing(files=files[:most], next_offset=offset + most if len(files) > most else None)


def _matches(path: str, top: str, pattern: str) -> bool:
    pattern = (pattern or "*").replace("\\", "/").removeprefix("./").replace("**/", "").casefold()
    whole = PurePosixPath(path)
    spellings = (whole.name, path, str(whole.relative_to(top)))
    return any(fnmatchcase(each.casefold(), pattern) for each in spellings)
