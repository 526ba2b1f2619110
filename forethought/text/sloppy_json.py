"""JSON as models write it.

Repair libraries close cut-off values and turn `2*3` into `2`. This reader forgives form (quotes,
commas, comments, full-width marks) and refuses whatever it would have to guess a value for.
It reads each character a bounded number of times.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import accumulate
from typing import Any

from forethought.text import MAX_NESTING, CutOff, Unreadable
from forethought.text.values import plain

_GAP = re.compile(r"(?:[\s\ufeff\u200b]++|(?://|#(?=\s))[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+")
_STRINGS = {
    opener: re.compile(rf"{opener}((?:[^{closer}\\]++|\\.)*+){closer}", re.DOTALL)
    for opener, closer in ('""', "''", "“”", "‘’")
}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "/": "/"}
_SELF_ESCAPED = "\\\"'"
_BARE_KEY = re.compile(r"[\w$#-]++(?: [\w-]++)*+")
_CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False}
_CONSTANTS["None"] = None
# `10 // 3` is arithmetic, not a number with a comment.
_LITERAL = re.compile(
    rf"(?:{'|'.join(_CONSTANTS)}|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)"
    r"(?=[ \t]*+(?:[,，}\]\r\n]|\Z|(?://|/\*|# )[ \t]*+[^\d(#{\s]))"
)
_BARE_VALUE = re.compile(r"""(?:\{\{[^{}"'\n]{1,200}\}\}|\[[\w*-]{1,50}\]|[^,，{}\[\]"\n])++""")
_BRACED_REFERENCE = re.compile(r"""\{\{[^{}"':\n]{1,200}\}\}""")
_FENCED = re.compile(r"(`{3,}+)[\w+-]*+[ \t]*+\r?\n(.*)\n[ \t]*+\1", re.DOTALL)
_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|([{}\[\]])')
_MAX_INT_DIGITS = 20
_BETWEEN_VALUES = re.compile(r"(?:[\s;,\ufeff\u200b]++|`++(?i:json[c5l]?)?)*+")
_CONTAINER = re.compile(r"""\{|\[\s*+(?:[{"'\]/]|\Z)""")


class Malformed(Unreadable):
    def __init__(self, reason: str, text: str, position: int) -> None:
        near = text[max(0, position - 30) : position + 30]
        super().__init__(f"The JSON is not valid: {reason}, near {near!r}.")


def read_value(text: str, start: int = 0, *, colons: str = ":：") -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    if start == 0 and ":" in colons and (strict := _strict_object(text)) is not None:
        return strict, len(text)
    reader = _Reader(text, start, colons)
    return reader.value(0), reader.position


def read_whole(text: str, *, colons: str = ":：") -> Any:
    """The value that `text` consists of."""
    value, end = read_value(text, colons=colons)
    if text[end:].strip():
        raise Malformed("something follows its end", text, end)
    return value


def read_values(text: str) -> list[Any] | None:
    """The objects and lists that `text` consists of, fenced or not. None if it has prose too."""
    text, position = unfence(text).strip(), 0
    values: list[Any] = []
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        if not _CONTAINER.match(text, gap.end()):
            return None
        value, position = read_value(text, gap.end())
        values.append(value)
    return values or None


def unfence(text: str) -> str:
    """The inside of a text that is one code block; any other text as it is."""
    match = _FENCED.fullmatch(text.strip())
    return match[2] if match and f"\n{match[1]}" not in match[2] else text


def _strict_object(text: str) -> dict[str, Any] | None:
    """Read a valid JSON object with the quicker standard parser. None for any other text."""
    if not (text.startswith("{") and text.endswith("}")) or "\\u" in text or plain(text) != text:
        return None
    with suppress(ValueError, RecursionError):
        found: dict[str, Any] = _STRICT.decode(text)
        depths = accumulate(1 if mark in "{[" else -1 for mark in _BRACKET.findall(text) if mark)
        return found if max(depths) <= MAX_NESTING else None
    return None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a JSON object from its pairs. Raises `ValueError` if a key comes twice."""
    if len(fields := dict(pairs)) < len(pairs):
        key = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        raise ValueError(f"{key!r} is in one object twice")
    return fields


class _Reader:
    def __init__(self, text: str, position: int, colons: str) -> None:
        self.text, self.position, self.colons = text, position, colons

    def value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise Unreadable(f"The JSON is nested more than {MAX_NESTING} levels deep.")
        char = self._peek()
        if char == "{" and not _BRACED_REFERENCE.match(self.text, self.position):
            return self._object(depth)
        if char == "[":
            self.position += 1
            items: list[Any] = []
            while self._has_more("]", first=not items):
                items.append(self.value(depth + 1))
            return items
        if char in _STRINGS:
            return self._string(char)
        if literal := self._take(_LITERAL):
            return _literal(literal)
        if bare := self._take(_BARE_VALUE):
            return bare.strip()
        raise self._malformed("a value is missing")

    def _object(self, depth: int) -> dict[str, Any]:
        self.position += 1
        fields: dict[str, Any] = {}
        while self._has_more("}", first=not fields):
            char = self._peek()
            key = self._string(char) if char in _STRINGS else self._take(_BARE_KEY)
            if key is None or self._peek() not in self.colons:
                raise self._malformed("a key and a colon were expected")
            self.position += 1
            value = self.value(depth + 1)
            if fields.setdefault(key, value) != value:
                raise self._malformed(f"the key {key[:50]!r} has two values")
        return fields

    def _has_more(self, closer: str, *, first: bool) -> bool:
        before = self.position
        char = self._peek()
        if not first and char in ",，":
            self.position += 1
            char = self._peek()
        elif not first and char != closer:
            between_objects = char == "{" and self.text[before - 1] == "}"
            if not between_objects and "\n" not in self.text[before : self.position]:
                raise self._malformed("a comma is missing, or a quote is not escaped")
        if char == closer:
            self.position += 1
        return char != closer

    def _string(self, opener: str) -> str:
        quoted = self._take(_STRINGS[opener])
        if quoted is None:
            raise CutOff
        return _unescape(quoted[1:-1])

    def _peek(self) -> str:
        self._take(_GAP)
        if self.position >= len(self.text) or self.text.startswith("/*", self.position):
            raise CutOff
        return self.text[self.position]

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        match = pattern.match(self.text, self.position)
        if match is None:
            return None
        self.position = match.end()
        return match[0]

    def _malformed(self, reason: str) -> Malformed:
        return Malformed(reason, self.text, self.position)


def _literal(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text.lstrip("-").isdigit():
        return plain(int(text)) if len(text) <= _MAX_INT_DIGITS else text
    number = float(text)
    return number if abs(number) != float("inf") else text


_STRICT = json.JSONDecoder(
    object_pairs_hook=without_repeats, parse_int=_literal, parse_float=_literal, parse_constant=str
)


def _unescape(text: str) -> str:
    # One unknown escape shows that the writer did not escape at all: C:\new\data has no line break.
    raw = any(
        len(code) == 1 and code not in _ESCAPED and code not in _SELF_ESCAPED
        for code in _ESCAPE.findall(text)
    )

    def replace(match: re.Match[str]) -> str:
        code = match[1]
        if code in _SELF_ESCAPED:
            return code
        if raw:
            return match[0]
        return _ESCAPED.get(code) or chr(int(code[1:], 16))

    return str(plain(_ESCAPE.sub(replace, text)))
