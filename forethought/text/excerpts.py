"""Fit many values into a number of characters: short ones stay whole, and long ones share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from forethought.text.shorten import shorten
from forethought.text.values import as_text

LEAST_CHARS = 100
"""Shorter than this, an excerpt would be little more than its mark."""
_LEFT_OUT = "[truncated: {count} more left out]"
_NOTE_CHARS = len(_LEFT_OUT) + 1


def shares(sizes: Sequence[int], room: int) -> list[int]:
    """`room` divided evenly, with none given more than its size."""
    given = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[index] = min(sizes[index], max(room, 0) // (len(sizes) - done))
        room -= given[index]
    return given


@dataclass
class Excerpt:
    """A value of which `most` characters are shown at best, between two texts that stay whole."""

    value: Any
    most: int
    before: str = ""
    after: str = ""
    rank: int = 0

    @cached_property
    def whole(self) -> int:
        return len(self.before) + len(as_text(self.value)) + len(self.after)

    @property
    def size(self) -> int:
        return min(self.whole, len(self.before) + self.most + len(self.after))

    @property
    def least(self) -> int:
        return min(self.size, len(self.before) + LEAST_CHARS + len(self.after))

    def write(self, room: int) -> str:
        room = min(room, self.size) - len(self.before) - len(self.after)
        return self.before + shorten(self.value, room) + self.after


@dataclass
class Section:
    """Parts that share their room. Where not all fit, the last of the highest `rank` go first."""

    parts: Sequence["Excerpt | Section"]
    separator: str = "\n"
    rank: int = 0

    @cached_property
    def whole(self) -> int:
        return sum(part.whole + len(self.separator) for part in self.parts)

    @cached_property
    def size(self) -> int:
        return sum(part.size + len(self.separator) for part in self.parts)

    @cached_property
    def least(self) -> int:
        needed = [part.least + len(self.separator) for part in self._by_rank()[:2]]
        return sum(needed) + _NOTE_CHARS * (len(self.parts) > 2)

    def write(self, room: int) -> str:
        return self.separator.join(self.texts(room))

    def texts(self, room: int) -> list[str]:
        """The parts that are kept, in their order, and then a note if any is not."""
        if self.size <= room:
            return [part.write(part.size) for part in self.parts]
        gap = len(self.separator)
        kept: set[int] = set()
        room -= _NOTE_CHARS * (sum(part.least + gap for part in self.parts) > room)
        for part in self._by_rank():
            if part.least + gap > room and kept:
                break
            kept.add(id(part))
            room -= part.least + gap
        parts = [part for part in self.parts if id(part) in kept]
        more = shares([part.size - part.least for part in parts], room)
        texts = [part.write(part.least + extra) for part, extra in zip(parts, more, strict=True)]
        missing = len(self.parts) - len(parts)
        return [*texts, _LEFT_OUT.format(count=missing)] if missing else texts

    def _by_rank(self) -> list["Excerpt | Section"]:
        return sorted(self.parts, key=lambda part: part.rank)
