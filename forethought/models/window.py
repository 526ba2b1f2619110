"""How much a model can read, from its profile and from what it has taken and refused."""

from __future__ import annotations

import math
import re
from typing import Any

from forethought.models.failures import words_of

_FILLED = 0.9
_HALF = 0.45
"""Escapes and framing take room on the wire too, so a half is a little less."""
_SMALLEST = 500
"""A refusal that leaves less room than this had another cause."""
_MOST_UNDERCOUNTED = 3
_NUMBER = r"([0-9][0-9,]{2,11})"
_LIMIT = re.compile(
    rf"(?:context (?:length|size|window|limit)|limit|allowed|maximum|n_ctx)"
    rf"(?: is| of)?(?: only)?[ :('\"]{{1,3}}{_NUMBER}|> {_NUMBER}|\[1, {_NUMBER}\]",
    re.IGNORECASE,
)
_USED = re.compile(
    rf"(?:resulted in|requested|request has|request|token count|too long)"
    rf"(?: about)?[ :(]{{1,2}}{_NUMBER}",
    re.IGNORECASE,
)
_FOR_THE_REPLY = re.compile(rf"{_NUMBER} in the (?:completion|output)")


class Window:
    """Sizes are in estimated tokens, of which a provider may count more or fewer."""

    def __init__(self, tokens: float = math.inf) -> None:
        """`tokens` is what a request may have, as the provider counts."""
        self._tokens, self._largest_taken = tokens, 0
        self.room = tokens * _FILLED
        """It never grows, and seldom shrinks: each change moves the start of a long thread."""

    @classmethod
    def of(cls, chat: Any) -> Window:
        tokens = (getattr(chat, "profile", None) or {}).get("max_input_tokens")
        if not isinstance(tokens, int) or tokens <= 0:
            return cls()
        reply = getattr(chat, "max_tokens", None)
        return cls(tokens - min(reply, tokens // 4) if isinstance(reply, int) else tokens)

    def taken(self, size: int) -> None:
        self._largest_taken = max(self._largest_taken, size)

    def counted(self, size: int, tokens: int) -> None:
        """Make room for a provider that counts more than was estimated, before it refuses."""
        ratio = tokens / size
        is_telling = size > self.room / 4 and ratio < _MOST_UNDERCOUNTED
        if is_telling and self.room * ratio > self._tokens * (1 + _FILLED) / 2:
            self.room = self._tokens * _FILLED / ratio

    def refused(self, size: int, error: Exception, *, again: bool, is_measured: bool) -> float:
        """Learn from a refusal, and give the room for the next attempt.

        Args:
            size: That of the request.
            error: The refusal, which may state the limit and what the request came to.
            again: The call has been refused before, so what the refusals state has not helped.
            is_measured: The request holds nothing whose size is a guess, such as a PDF.
        """
        words = words_of(error)
        limit, used, reply = (_stated(each, words) for each in (_LIMIT, _USED, _FOR_THE_REPLY))
        if again:
            room = size * _HALF
        elif reply < limit < used:
            room = size * (limit - reply) / (used - reply) * _FILLED
        else:
            guess = limit * _FILLED**2 if 0 < limit < size else size * _HALF
            room = min(max(self._largest_taken, guess), size * _FILLED)
        if is_measured and room >= _SMALLEST and self._largest_taken < 2 * size:
            self.room = min(self.room, room)
            self._tokens = limit - reply if limit > reply else self._tokens
        self._largest_taken = 0
        return room


def _stated(pattern: re.Pattern[str], words: str) -> int:
    found = pattern.search(words)
    return int(found[found.lastindex or 0].replace(",", "")) if found else 0
