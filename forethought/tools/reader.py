"""`read_result`: page and search a result that a model was shown only in part."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from forethought.text.values import as_text
from forethought.tools.current_call import current_call

_DESCRIPTION = (
    'Read more of a shortened result. id: its name, such as "#E1". search: words to find in it. '
    'offset: the character to start at. To give any tool a whole result, write "#E1" as '
    "the argument."
)
_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "search": {"type": "string"},
        "offset": {"type": "integer"},
    },
    "required": ["id"],
}
_PAGE_CHARS = 6000
_AROUND = 200
_FRAME_CHARS = 120
_MATCHES_WEIGHED = 2000


def reader_tool(name: str) -> BaseTool:
    """Its `id` is a reference like any other, so what arrives is the result itself."""

    def read_result(id: Any, search: str = "", offset: int = 0) -> str:
        call = current_call.get()
        assert call
        return read(id, search, offset, call.run.limits.max_observation_chars)

    options = {"read_only": True}
    return StructuredTool.from_function(
        read_result, name=name, description=_DESCRIPTION, args_schema=_SCHEMA, metadata=options
    )


def with_reference(args: Mapping[str, Any]) -> dict[str, Any]:
    """A call's arguments with its `id` written as a reference: `#E1` for `E1`."""
    return {**args, "id": f"#{as_text(args['id']).strip('#{} ')}"} if "id" in args else dict(args)


def read(result: Any, search: str, offset: int, limit: int) -> str:
    """A page from `offset` on, or the passages from there that have `search`, within `limit`."""
    text, room = as_text(result), max(min(limit, _PAGE_CHARS) - _FRAME_CHARS, limit // 4, 1)
    start = min(max(offset + len(text), 0) if offset < 0 else offset, len(text))
    if search.strip():
        return _passages(text, search, start, room)
    end = min(start + room, len(text))
    more = f"; go on with offset={end}" if end < len(text) else ""
    return f"[characters {start} to {end} of {len(text)}{more}]\n{text[start:end]}"


def _passages(text: str, search: str, start: int, room: int) -> str:
    """Those with the phrase, in order. If none has it, those with the rarest of its words."""
    words = list(map(re.escape, search.split()))
    places = _places(r"\s+".join(words), text, start)
    is_exact, around = bool(places), min(_AROUND, room // 3)
    if not is_exact:
        # Chinese has no spaces, so each pair of characters counts as a word.
        words += re.findall(r"(?=([\u3400-\u9fff]{2}))", search)
        by_word = sorted((_places(word, text, start) for word in dict.fromkeys(words)), key=len)
        places = [place for found in by_word for place in found]
    shown: list[tuple[int, int]] = []
    lines: list[str] = []
    for number, (first, last) in enumerate(places):
        if any(begin <= first and last <= end for begin, end in shown):
            continue
        begin, end = max(first - around, 0), last + around
        line = f"[at {begin}] {text[begin:end]}"
        if (room := room - len(line) - 1) < 0 and lines:
            onward = f"go on with offset={first}" if is_exact else "search for fewer words"
            return "\n".join([*lines, f"[{len(places) - number} or more other matches; {onward}]"])
        shown.append((begin, end))
        lines.append(line)
    return "\n".join(lines) or f"Not found in characters {start} to {len(text)}."


def _places(pattern: str, text: str, start: int) -> list[tuple[int, int]]:
    matches = re.compile(pattern, re.IGNORECASE).finditer(text, start)
    return [match.span() for match in islice(matches, _MATCHES_WEIGHED)]
