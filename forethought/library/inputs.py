"""Read an input's value from the words of a request, and work out the inputs that follow."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from forethought.library.entry import TODAY, Input, Spelling
from forethought.library.texts import Fit, fit_of
from forethought.library.words import QUOTES, fold, terms, tokens
from forethought.text.dates import bounds, dates_in, shifted
from forethought.text.quantities import Mention, durations_in, numbers_in, times_in

_ARTICLE = re.compile(r"\b(?:the|an?|our) \Z", re.IGNORECASE)


class Value(NamedTuple):
    value: Any
    written: str
    fit: Fit = Fit.SURE


def mentions_of(wanted: Input, text: str, today: date) -> list[Mention]:
    """The places in a folded text that can give a value of a type other than text or choice."""
    match wanted["type"]:
        case "date":
            return dates_in(text, today, wanted.get("when"), wanted.get("weeks"))
        case "time":
            return times_in(text, daytime=wanted.get("daytime", False))
        case "duration":
            return durations_in(text)
    return [
        each
        for each in numbers_in(text)
        if each.value is not None
        and (each.value >= 0 or wanted.get("signed"))
        and (wanted["type"] == "number" or isinstance(each.value, int))
    ]


def value_at(request: str, start: int, end: int, wanted: Input, today: date) -> Value | None:
    """The value that this stretch of the request gives, if it gives one and no more."""
    written = request[start:end]
    if wanted["type"] == "text":
        around = fold(request[max(start - 1, 0) : start] + request[end : end + 1])
        quoted = len(around) == 2 and around[0] == around[1] in QUOTES
        ends = fold(written[:1] + written[-1:])
        if not quoted and len(written) > 2 and ends[0] == ends[1] in QUOTES:
            written, quoted = written[1:-1], True
        if (
            wanted.get("form") == "name"
            and written.islower()
            and _ARTICLE.search(request, 0, start)
        ):
            return None  # "the customer" points to a name, and is none
        if request.startswith("的", end) and [t.kind for t in terms(written)] == ["qualifier"]:
            return None  # 过期的 says which, and not whose
        fit = fit_of(written, wanted, quoted=quoted)
        return Value(written, written, fit) if fit else None
    if wanted["type"] == "choice":
        said = tokens(written.replace("_", " "))
        meant = [each for each in wanted["choices"] if tokens(each.replace("_", " ")) == said]
        return Value(meant[0], written) if len(meant) == 1 else None
    found = mentions_of(wanted, fold(written), today)
    if [each[:2] for each in found] != [(0, len(written))]:
        return None
    # A day that has several readings can still be passed on in the user's words.
    is_read = found[0].value is not None or wanted.get("spelling") == "written"
    return Value(found[0].value, written) if is_read else None


def plan_inputs(
    inputs: Mapping[str, Input], given: Mapping[str, Value], today: date
) -> dict[str, Any] | None:
    """Every input as the plan takes it. None if a day cannot be worked out."""
    known, values = {TODAY: Value(today.isoformat(), TODAY), **given}, {}
    for name, wanted in inputs.items():
        value, written, _ = known[wanted.get("source", name)]
        if value is not None and ("add" in wanted or "edge" in wanted):
            times = known[wanted["times"]].value if "times" in wanted else 1
            unit = wanted.get("unit", "days")
            day = shifted(date.fromisoformat(value), wanted.get("add", 0) * times, unit)
            if day and "edge" in wanted:
                day = bounds(day, unit)[wanted["edge"] == "end"]
            value = day and day.isoformat()
        if value is None and wanted.get("spelling") != "written":
            return None
        values[name] = spelt(value, written, wanted.get("spelling"))
    return values


def spelt(value: Any, written: str, spelling: Spelling | None) -> Any:
    if spelling in (None, "written"):
        return written if spelling else value
    return str(value) if spelling == "text" else getattr(str(value), spelling or "")()
