"""Read a request that has one of an entry's wordings, with other values in it."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import lru_cache
from itertools import count

from forethought.library.entry import Input, pieces_of
from forethought.library.inputs import Value, value_at
from forethought.library.words import CJK, LETTER, fold

_MOST_TRIES = 500
_INSIDE_A_WORD = re.compile(rf"(?<={LETTER}){LETTER}")
_CLOSING = " \t\r\n.!"


def exact_values(
    request: str, wording: str, inputs: Mapping[str, Input], today: date
) -> dict[str, Value] | None:
    """The inputs' values, if the request can be read as `wording` in just one way."""
    text, names, fixed = fold(request), pieces_of(wording)[1::2], _patterns(wording)
    tries = count()

    def readings(place: int, start: int, values: dict[str, Value]) -> Iterator[dict[str, Value]]:
        if place == len(names):
            yield values
            return
        name, end = names[place], start + 1
        while end <= len(text) and (after := fixed[place + 1].search(text, end)):
            end = after.start()
            if next(tries) > _MOST_TRIES:
                return
            splits = any(_INSIDE_A_WORD.match(text, edge) for edge in (start, end))
            is_text = inputs[name]["type"] in ("text", "choice")
            is_whole = not (splits and is_text) and not text[end - 1].isspace()
            value = value_at(request, start, end, inputs[name], today) if is_whole else None
            if value and values.get(name, value).value == value.value:
                yield from readings(place + 1, after.end(), {name: value, **values})
            # At the end, what follows is closing punctuation, which is no part of a value.
            end = len(text) + 1 if place + 1 == len(names) else end + 1

    first = fixed[0].match(text)
    found = list(readings(0, first.end(), {})) if first else []
    return found[0] if len(found) == 1 and next(tries) <= _MOST_TRIES else None


@lru_cache(maxsize=1000)
def _patterns(wording: str) -> list[re.Pattern[str]]:
    """One for each fixed text. Case, spacing and a closing full stop make no difference."""
    texts = [fold(text) for text in pieces_of(wording)[::2]]
    texts[0] = texts[0].lstrip()
    texts[-1] = texts[-1].rstrip(_CLOSING)
    forms = [r"\s++".join(map(re.escape, re.split(r"\s+", text))) for text in texts]
    for place, text in enumerate(texts):
        if re.search(f"[{CJK}]", text):  # there, a space beside a value is a matter of taste
            forms[place] = r"\s*+".join(["", *map(re.escape, "".join(text.split())), ""])
    if texts[-1].endswith("?") and re.match("(?:what|which|how|who|where|when) ", texts[0]):
        forms[-1] = re.sub(r"\\\?(?=(?:\\s\*\+)?$)", r"\\??", forms[-1])
    forms[0], forms[-1] = rf"\s*+{forms[0]}", forms[-1] if len(forms) > 1 else rf"\s*+{forms[0]}"
    forms[-1] += r"[\s.!]*+\Z"
    return list(map(re.compile, forms))
