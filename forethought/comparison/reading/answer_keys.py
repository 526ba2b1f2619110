"""Which options a file's answers mean: by their letters, their texts or their positions."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from forethought.comparison.reading.layout import BadTasks
from forethought.comparison.reading.options import Options

Key = tuple[int, ...]
"""The indexes of the right options. It is empty where an answer names none."""

_LABELLED = re.compile(r"[(（]?(\w)[).:：、．）]?\s*(.*)", re.DOTALL)
_BETWEEN_LABELS = re.compile(r"[\s,;、，；()（）]|\band\b")


def _by_letter(answer: str, options: Options) -> Key:
    """`B`, `(b)`, `B. Oslo`; or several, as `AC` or `A, C`."""
    labels = options.labels
    if answer.upper() in labels:
        return (labels.index(answer.upper()),)
    if (found := _LABELLED.fullmatch(answer)) and found[1].upper() in labels:
        index = labels.index(found[1].upper())
        if found[2] in ("", options.texts[index]):
            return (index,)
    letters = _BETWEEN_LABELS.sub("", answer)
    is_several = letters.isalpha() and len(set(letters)) == len(letters)
    return tuple(map(labels.index, letters)) if is_several and set(letters) <= set(labels) else ()


def _by_text(answer: str, options: Options) -> Key:
    alike = [p for p, text in enumerate(options.texts) if text.casefold() == answer.casefold()]
    return tuple([p for p in alike if options.texts[p] == answer] or alike)[:1]


def _by_position(first: int, answer: str, options: Options) -> Key:
    positions = [str(first + index) for index in range(len(options.texts))]
    return (positions.index(answer),) if answer in positions else ()


READINGS: dict[str, Callable[[str, Options], Key]] = {
    "letter": _by_letter,
    "text": _by_text,
    "from-0": partial(_by_position, 0),
    "from-1": partial(_by_position, 1),
}
_MEANINGS = {
    "letter": "an option's letter",
    "text": "an option's text",
    "from-0": "a position counted from 0",
    "from-1": "a position counted from 1",
}


def answer_keys(
    answered: Mapping[str, tuple[Sequence[str], Options]], given: str | None
) -> tuple[str, dict[str, Key]]:
    """The reading that fits the most answers, and what it makes of each that it fits, by place."""
    fits = {
        name: {
            place: key
            for place, (answers, options) in answered.items()
            if (key := _key([reading(each, options) for each in answers], name))
        }
        for name, reading in READINGS.items()
        if given in (None, name)
    }
    best = max(fits, key=lambda name: len(fits[name]))
    for name, keys in fits.items():
        if best != "letter" and len(keys) == len(fits[best]) and keys != fits[best]:
            place = next(p for p in answered if keys.get(p) != fits[best].get(p))
            raise BadTasks(
                f"the answer {answered[place][0][0]!r} in {place} can be {_MEANINGS[best]} or "
                f"{_MEANINGS[name]}, and no other answer shows which. "
                f"Give --answer-as {best} or --answer-as {name}."
            )
    return best, fits[best]


def _key(keys: Sequence[Key], reading: str) -> Key:
    """Of several texts, one may be an option and the rest other wordings of it."""
    fits = any(keys) if reading == "text" else all(keys)
    return tuple(sorted({index for key in keys for index in key})) if fits else ()
