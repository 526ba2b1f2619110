"""Keep results out of an argument that is a query: each becomes a `:name` and a parameter."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from forethought.plan.references import BadReference, Reference, as_container, join, split
from forethought.text.values import as_text

QUOTED = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\""""
COMMENT = r"--[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"

Fill = Callable[[str], Any]
"""From stored text to its value, again in stored form. It may leave a reference for later."""

# While a query is read, a reference is its number between NULs, as its path may hold quotes.
_MARK = re.compile(r"\0([0-9]+)\0")
_TOKEN = re.compile(rf"(?P<comment>{COMMENT})|(?P<quoted>{QUOTED})|\0[0-9]+\0")
_NO_VALUE_FOLLOWS = re.compile(
    r"(?:\A\s*|[\w.:`]|\b(?:from|join|into|update|table|by|date|timestamp|interval)\s+)\Z", re.I
)
_LOOK_BACK = 200
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")


class NotBindable(BadReference):
    """A reference stands where no parameter can."""


def bind(args: dict[str, Any], binds: Mapping[str, str], fill: Fill) -> dict[str, Any]:
    """`args` with the values of each query's references moved to that query's parameters."""
    for query, holder in binds.items():
        if isinstance(args.get(query), str):
            args = {**args, **_bound(args, query, holder, fill)}
    return args


def _bound(args: dict[str, Any], query: str, holder: str, fill: Fill) -> dict[str, Any]:
    pieces = split(args[query])
    marked = "".join(
        piece.replace("\0", "") if isinstance(piece, str) else f"\0{number}\0"
        for number, piece in enumerate(pieces)
    )
    taken = set(re.findall(r"result_[0-9]+", as_text(args)))
    names = (name for number in count(1) if (name := f"result_{number}") not in taken)
    values = {}

    def stored(text: str) -> str:
        parts = enumerate(_MARK.split(text))
        return join([pieces[int(part)] if index % 2 else part for index, part in parts])

    def placeholder(token: re.Match[str]) -> str:
        text, mark = token[0], _MARK.search(token[0])
        if mark is None or token["comment"]:
            return _MARK.sub("", text)
        written = stored(text[1:-1].replace(text[0] * 2, text[0]) if token["quoted"] else text)
        if (value := fill(written)) == written:
            return text
        before = marked[max(token.start() - _LOOK_BACK, 0) : token.start()]
        if _NO_VALUE_FOLLOWS.search(before) or _touches(marked, token.end()):
            raise _not_a_value(pieces[int(mark[1])], query, holder)
        values[name := next(names)] = _as_written(value, quoted=bool(token["quoted"]))
        return f":{name}"

    text = stored(_TOKEN.sub(placeholder, marked))
    if not values:
        return {query: text}
    given = args.get(holder) or {}
    given = as_container(fill(given)) if isinstance(given, str) else given
    if not isinstance(given, dict):
        raise NotBindable(f'"{holder}" must be an object, with a value for each :name.')
    return {query: text, holder: {**given, **values}}


def _touches(text: str, position: int) -> bool:
    return bool(re.match(r"[\w.`\0]", text[position : position + 1]))


def _as_written(value: Any, *, quoted: bool) -> Any:
    """Quotes say whether 2024 is text or a number, which SQLite compares differently."""
    if quoted:
        return as_text(value) if isinstance(value, int | float) else value
    is_number = isinstance(value, str) and _NUMBER.fullmatch(value.strip())
    return json.loads(value) if is_number else value


def _not_a_value(reference: str | Reference, query: str, holder: str) -> NotBindable:
    return NotBindable(
        f'{reference} cannot be part of "{query}" itself, such as a name or a statement. Write '
        f'"{query}" out in full, with :x for a value, and give "{holder}": {{"x": "{reference}"}}.'
    )
