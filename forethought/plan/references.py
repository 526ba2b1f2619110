"""References to results, in the form in which plans are stored: `{{E1.items[0].id}}`.

Text that only looks like a reference is stored with its opening quoted: `{{'#'}}E1`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from forethought.text.shorten import shorten
from forethought.text.sloppy_json import unfence
from forethought.text.values import as_text, parse_container

ITEM, INPUT = "item", "input"
INDEX = r"""\[(?:-?\w{1,100}+|\*|"[^"{}\n]{0,100}+"|'[^'{}\n]{0,100}+')\]"""
_FIELD = r"\.[^.\[\]{}\n]{1,100}+"
PATH = rf"(?:{_FIELD}|{INDEX}){{0,30}}+"
ESCAPE = r"\{\{'(?P<escaped>[^'\n]{1,100}+)'\}\}"
_STORED = re.compile(rf"{ESCAPE}|\{{\{{(?P<name>E[0-9]++|item|input)(?P<path>{PATH})\}}\}}")
_HASH = r"#(?=E[0-9]|item(?![A-Za-z0-9_]))"
_LOOKALIKE = re.compile(
    rf"\{{\{{(?=\s*+(?:'|(?i:#?(?:e ?|step_?|task_?)?[0-9])|#?item|input))|{_HASH}"
)
_MISTAKABLE = re.compile(rf"\{{\{{(?=')|{_HASH}")
_MISTAKABLE_AFTER = re.compile(rf"\A(?:[A-Za-z0-9_\[]|\.(?=\w))|{_MISTAKABLE.pattern}")
_PART = re.compile(f"{INDEX}|{_FIELD}")
_GROUPED = re.compile(r"[-−－]?\d{1,3}(?:,\d{3})++(?:\.\d++)?")
_ARITHMETIC = re.compile(r"[\d.eE()\s+*/^×÷−－-]++")
_OPERATOR = re.compile(r"(?<![eE])[-+*/^×÷−－]")
_POWER = re.compile(r"(?!\s*+[*^]).*?[\d)]\s*+(?:\*\*|\^)\s*+[-+−－]?[\d(.]", re.DOTALL)
_FIELDS_NAMED = 40


class BadReference(Exception):
    """A reference points at something that the result does not have."""


@dataclass(frozen=True)
class Reference:
    name: str
    path: str = ""

    def __str__(self) -> str:
        return f"#{self.name}{self.path}"


Piece = str | Reference


def split(text: str) -> list[Piece]:
    pieces: list[Piece] = []
    for index, group in enumerate(groups := _STORED.split(text)):
        if index % 4 in (0, 1) and group:
            pieces.append(group)
        elif index % 4 == 2 and group:
            pieces.append(Reference(group, groups[index + 1]))
    return pieces


def join(pieces: list[Piece]) -> str:
    written: list[str] = []
    literal: list[str] = []
    for piece in [*pieces, None]:
        if isinstance(piece, str):
            literal.append(piece)
            continue
        written.append(_LOOKALIKE.sub(r"{{'\g<0>'}}", "".join(literal)))
        literal.clear()
        if piece is not None:
            written.append(f"{{{{{piece.name}{piece.path}}}}}")
    return "".join(written)


def as_literal(text: str) -> str:
    return join([text])


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return value


def references_in(value: Any) -> Iterator[Reference]:
    if isinstance(value, str):
        yield from (piece for piece in split(value) if isinstance(piece, Reference))
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references_in(item)


def whole_reference(value: Any) -> Reference | None:
    pieces = split(value) if isinstance(value, str) else []
    return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Reference) else None


def display(value: Any) -> Any:
    """`value` for people and models to read, with references as `#E1`."""
    return map_strings(value, lambda text: "".join(map(str, split(text))))


def display_exactly(value: Any) -> Any:
    """As `display`, but text that could be taken for a reference, or for more of one, is quoted."""

    def shown(text: str) -> str:
        written, after_reference = [], False
        for is_text, group in groupby(split(text), key=lambda piece: isinstance(piece, str)):
            if is_text:
                mistakable = _MISTAKABLE_AFTER if after_reference else _MISTAKABLE
                written.append(mistakable.sub(r"{{'\g<0>'}}", "".join(map(str, group))))
            else:
                written += [_PART.sub(_with_an_end, str(reference)) for reference in group]
            after_reference = not is_text
        return "".join(written)

    return map_strings(value, shown)


def _with_an_end(part: re.Match[str]) -> str:
    is_open = part[0][0] == "." and not re.fullmatch(r"\w+", part[0][1:])
    return f"[{part[0][1:]!r}]" if is_open else part[0]


def substitute(value: Any, results: Mapping[str, Any], *, arithmetic: bool = False) -> Any:
    """Put results in place of references, in one pass: a result is never read for more."""

    def spliced(piece: Piece, is_operand: bool) -> str:
        if isinstance(piece, str):
            return piece
        text = as_text(look_up(piece, results))
        return as_operand(text) if is_operand else text

    def change(text: str) -> Any:
        if whole := whole_reference(text):
            return look_up(whole, results)
        is_operand = arithmetic or is_power(text)
        return "".join(spliced(piece, is_operand) for piece in split(text))

    return map_strings(value, change)


def is_power(text: str) -> bool:
    """Whether `text` is arithmetic with a power in it, which no date, path or bold text is."""
    shape = "".join(piece if isinstance(piece, str) else "1" for piece in split(text))
    return bool(_ARITHMETIC.fullmatch(shape) and _POWER.match(shape))


def as_operand(text: str) -> str:
    """-3 squared is 9, and -3 ** 2 is not; nor is max(1,200, 500) 1200."""
    bare = text.strip()
    if _GROUPED.fullmatch(bare):
        text = bare = bare.replace(",", "")
    compound = _ARITHMETIC.fullmatch(bare) and _OPERATOR.search(bare)
    return f"({bare})" if compound else text


def as_container(value: Any) -> Any:
    """The object or list in a result that is JSON text, fenced or not."""
    found = parse_container(unfence(value)) if isinstance(value, str) else value
    return value if isinstance(found, str) else found


def look_up(reference: Reference, results: Mapping[str, Any]) -> Any:
    return _follow(results[reference.name], _PART.findall(reference.path), f"#{reference.name}")


def _follow(value: Any, parts: list[str], seen: str) -> Any:
    for number, part in enumerate(parts):
        value = as_container(value)
        key = part[1:].strip() if part[0] == "." else part[1:-1].strip("\"'")
        if part == "[*]" and isinstance(value, list):
            return [_follow(item, parts[number + 1 :], seen + part) for item in value]
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and _is_index(key, len(value)):
            value = value[int(key)]
        else:
            raise BadReference(f"{seen} has no {key!r}: {_what_it_has(value)}.")
        seen += part
    return value


def _is_index(key: str, length: int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", key)) and -length <= int(key) < length


def _what_it_has(value: Any) -> str:
    if isinstance(value, dict):
        return f"its fields are {', '.join(list(value)[:_FIELDS_NAMED]) or 'none'}"
    if isinstance(value, list):
        return f"it is a list of {len(value)} items"
    return f"it is a plain value with no fields ({shorten(value, 200)})"


def replace_shown(goal: str, texts: Mapping[str, str]) -> str:
    """`goal`, which is in displayed form, with each reference in `texts` replaced by its text."""
    longest_first = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    pattern = rf"(?:{longest_first})(?![0-9\[]|\.[A-Za-z_])"
    return re.sub(pattern, lambda found: texts[found[0]], goal) if texts else goal
