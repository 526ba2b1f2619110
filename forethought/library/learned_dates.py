"""Tie each day in a plan to the request, so that none goes stale in an entry."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product
from typing import Any

from forethought.library.draft import Draft, NotLearned
from forethought.library.entry import TODAY, Input
from forethought.library.inputs import Value
from forethought.library.literals import Literal
from forethought.library.words import fold
from forethought.text.dates import ISO, bounds, dates_in, lengths_in, periods_in, shifted
from forethought.text.quantities import Mention, numbers_in

_NO_REAL_DAY = re.compile(r"(?:[01]...|2000|2099|2[1-9]..|[3-9]...)-")
_OF_THE_CALENDAR = re.compile(
    r"week|month|quarter|year|hour|minute|\bq[1-4]\b|\b(?:january|february|march|april|june|july"
    r"|august|september|october|november|december)\b|[周月年季]|星期|礼拜|小时|分钟"
)
_FROM_TODAY = re.compile(r"today|tomorrow|yesterday|ago|from now|^in |[今明昨前后][天日]|[前后]$")


class Days:
    """Finds the input behind each day, and makes it if need be."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._text, self._today = draft, fold(draft.request), draft.today
        self._named = draft.free(dates_in(self._text, draft.today))
        self._periods = draft.free(periods_in(self._text))
        self._lengths = draft.free(lengths_in(self._text))
        self._accounted: list[Mention] = []
        self.inputs: dict[str, str] = {}
        """By the text that the plan has, in ISO form or in the request's words."""
        self.counts: dict[int, str] = {}
        """By the number, the input that says how many days or weeks."""
        self.is_off_by_one = False
        """A day lies one past another, which a 1 or a 2 in the request may be the reason for."""

    def tie(self, literals: Sequence[Literal]) -> None:
        """Raises `NotLearned` for a day that nothing in the request explains."""
        days = {day: each for each in literals[::-1] for day in ISO.findall(str(each.value))}
        for explain in (self._as_named, self._as_counted, self._in_a_period, self._beside):
            for day, about in sorted(days.items()):
                if day not in self.inputs and (name := explain(day, about)):
                    self.inputs[day] = name
        for day in days.keys() - self.inputs.keys():
            if not _NO_REAL_DAY.match(day):
                raise NotLearned(
                    f"Its plan has the day {day}, which does not follow from the request on "
                    f"{self._today}. If it ran on another day, give that as `now`."
                )
        for mention in self._named:
            self._as_written(mention, literals)
        self._refuse_other_forms(literals)

    def _readings(self, day: str) -> Iterator[tuple[Mention, Input]]:
        """The places that can mean `day`, each with the conventions under which it does."""
        today = self._today.isoformat()
        when: Any = None if day == today else "future" if day > today else "past"
        for weeks, place in product((None, True, False), self._named):
            if place._replace(value=day) in dates_in(self._text, self._today, when, weeks):
                conventions: Any = {"when": when, "weeks": weeks}
                known: Any = {key: each for key, each in conventions.items() if each is not None}
                yield place, Input(type="date") | known

    def _as_named(self, day: str, about: Literal) -> str | None:
        for place, wanted in self._readings(day):
            written = self._draft.request[place.start : place.end]
            if day == self._today.isoformat() and not _FROM_TODAY.search(fold(written)):
                if re.search("since|until|till|from|以来|起|自|从", self._text):
                    raise NotLearned(f"Its plan's {day} may be the day named, or just today.")
            elif day == self._today.isoformat() and len(self._named + self._lengths) > 1:
                return None  # the other day is counted from today, whatever day this one becomes
            same = [m[:2] for m in self._named if self._text[m.start : m.end] == fold(written)]
            self._accounted.append(place)
            taken = self._draft.slots.get(place[:2])
            name = taken or self._draft.ask(same, wanted, Value(day, written), about)
            return self._draft.spelt(name, None)
        return None

    def _as_counted(self, day: str, about: Literal) -> str | None:
        sources = {TODAY: self._today.isoformat()}
        sources |= {n: d for d, n in self.inputs.items() if n in self._draft.values}
        for place, source, sign in product(self._lengths, reversed(sources), (1, -1)):
            number, unit = place.value
            if str(shifted(date.fromisoformat(sources[source]), sign * number, unit)) != day:
                continue
            self._accounted.append(place._replace(end=place.end + len(" months")))
            wanted = Input(type="date", source=source, add=sign * number, unit=unit)
            written = self._draft.request[place.start : place.end]
            if numbers_in(fold(written)) and self._draft.is_free(*place[:2]):
                value, label = Value(number, written), Literal("", unit)
                self.counts[number] = self._draft.ask(
                    [place[:2]], {"type": "integer"}, value, label
                )
            if times := self._draft.slots.get(place[:2]):
                wanted |= {"add": sign, "times": times}
            return self._draft.derive(wanted, about.label or "day")
        return None

    def _in_a_period(self, day: str, about: Literal) -> str | None:
        for place, (later, edge) in product(self._periods, ((0, 0), (0, 1), (1, 0))):
            shift, unit = place.value
            inside = shifted(self._today, shift + later, unit)
            if inside and bounds(inside, unit)[edge].isoformat() == day:
                self._accounted.append(place)
                wanted = Input(type="date", source=TODAY, add=shift + later, unit=unit)
                wanted["edge"] = "end" if edge else "start"
                return self._draft.derive(wanted, about.label or "day")
        return None

    def _beside(self, day: str, about: Literal) -> str | None:
        """The day after one that is named, as the end of a range; or yesterday or today."""
        for before, name in list(self.inputs.items()):
            if name in self._draft.values and str(shifted(_day(before), 1, "days")) == day:
                self.is_off_by_one = True
                return self._draft.derive(Input(type="date", source=name, add=1), f"after_{name}")
        rest = list(self._text)
        for start, end, _ in [*self._accounted, *(Mention(*s, None) for s in self._draft.slots)]:
            rest[start:end] = " " * len(rest[start:end])
        offsets = {str(shifted(self._today, days, "days")): days for days in (-1, 0)}
        others = [m for m in dates_in("".join(rest), self._today) if m.value not in offsets]
        if day not in offsets or others or _OF_THE_CALENDAR.search("".join(rest)):
            return None
        self.is_off_by_one |= bool(offsets[day])
        wanted = Input(type="date", source=TODAY, add=offsets[day])
        return self._draft.derive(wanted, "yesterday" if offsets[day] else "this_day")

    def _as_written(self, place: Mention, literals: Sequence[Literal]) -> None:
        """A day that the plan passes on in the request's own words."""
        written, name = self._draft.request[place.start : place.end], None
        about = next((each for each in literals if each.value == written), None)
        if written in self.inputs:
            return
        if about and self._draft.is_free(*place[:2]):
            name = self._draft.ask([place[:2]], {"type": "date"}, Value(None, written), about)
        name = name or self._draft.slots.get(place[:2])
        if name and any(written in str(each.value) for each in literals):
            self.inputs[written] = self._draft.spelt(name, "written")

    def _refuse_other_forms(self, literals: Sequence[Literal]) -> None:
        """A day that became a number of days, or a month that became its number, is stale soon."""
        stale = set()
        for place, when in product(self._draft.free(self._named), ("past", "future")):
            written = self._text[place.start : place.end]
            for *_, day in dates_in(written, self._today, when, True):
                if day and not _FROM_TODAY.search(written):
                    stale.add(abs((_day(day) - self._today).days))
                elif day:
                    stale.add(_day(day).day)
        for shift, unit in (place.value for place in self._periods):
            stale.add((shifted(self._today, shift, unit) or self._today).month)
        stale -= {each.value for each in numbers_in(self._text)}
        for each in literals:
            if each.tool and not isinstance(each.value, str) and each.value in stale:
                raise NotLearned(f"Its plan's {each.value} may have been counted from today.")


def _day(text: str) -> date:
    return date.fromisoformat(text)
