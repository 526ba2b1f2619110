"""Decide which numbers, durations and times of a request can become inputs."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from forethought.library.draft import Draft
from forethought.library.entry import Input
from forethought.library.inputs import Value
from forethought.library.literals import Literal
from forethought.library.words import fold
from forethought.text.dates import ISO
from forethought.text.quantities import WORKING_HOURS, durations_in, numbers_in, times_in

CLOCK = re.compile(r"(?<![0-9:])(?<!:[0-9]{2}[+-])(?:[01][0-9]|2[0-3]):[0-5][0-9](?![0-9])")
EDGES_OF_A_DAY = ("00:00", "23:59")
_BEFORE_A_TIME = re.compile(r"\b(?:at|before|after|by|until|from|to) \Z")
_FACTORS = (7, 12, 24, 60, 100, 1000, 3600)
_NO_COINCIDENCE = 101
_SETTINGS = ("page", "offset", "limit", "version")

Number = int | float


def tie_times(draft: Draft, literals: Sequence[Literal]) -> dict[str, str]:
    """The input for each time of day. If one was worked out from another, none becomes an input."""
    times = {time: each for each in literals[::-1] for time in CLOCK.findall(str(each.value))}
    text, said = fold(draft.request), dict[str, tuple[int, int]]()
    for start, end, time in draft.free(times_in(text, daytime=True)):
        if time in times and (
            not text[start:end].isdecimal() or _BEFORE_A_TIME.search(text, 0, start)
        ):
            said.setdefault(time, (start, end))
    if times.keys() - said.keys() - set(EDGES_OF_A_DAY):
        return {}
    inputs = {}
    for time, (start, end) in said.items():
        wanted = Input(type="time", daytime=int(time[:2]) in WORKING_HOURS)
        about = times[time] if times[time].value == time else Literal("", "time", times[time].tool)
        value = Value(time, draft.request[start:end])
        inputs[time] = draft.ask([(start, end)], wanted, value, about)
    return inputs


def pattern_of(number: Number) -> str:
    """For the number inside a text. A small one beside a letter or a dash is something else."""
    edge = "0-9" if abs(number) >= _NO_COINCIDENCE else "A-Za-z0-9_:"
    return rf"(?<![{edge}])(?<![0-9][.,]){re.escape(str(number))}(?![{edge}]|[.,][0-9])"


def _bare(literal: Literal) -> str:
    """A text without its days and times, whose figures are no numbers."""
    text = literal.value if isinstance(literal.value, str) else ""
    return re.sub(rf"{CLOCK.pattern}(?::[0-9]{{2}})?", " ", ISO.sub(" ", text))


class Numbers:
    """A number stays in the wording if it may be in the plan by chance, or led to another there."""

    def __init__(self, draft: Draft, literals: Sequence[Literal]) -> None:
        self._draft, self._literals, self._text = draft, literals, fold(draft.request)
        self._said = {each.value for each in numbers_in(self._text)} - {None}
        written = [each.value for each in literals if not isinstance(each.value, str)]
        written += [n.value for each in literals for n in numbers_in(fold(_bare(each))) if n.value]
        self._written: set[Number] = set(written)
        self.worked_out: set[Number] = set()
        """The plan's numbers that follow from the request's."""

    def tie(self, kept: Collection[Number], has_fixed_time: bool) -> dict[Number, str]:
        """The input for each number of the plan that has one. Those in `kept` get none."""
        inputs: dict[Number, str] = {}
        lengths = self._draft.free(durations_in(self._text))
        for start, end, minutes in lengths * (not has_fixed_time):
            uses = [each for each in self._literals if each.value in (minutes, str(minutes))]
            is_alone = sum(
                m.value == minutes for m in self._draft.free(numbers_in(self._text))
            ) <= (str(minutes) in self._text[start:end])
            if uses and is_alone and minutes not in inputs and self._can_vary(minutes, end):
                value = Value(minutes, self._draft.request[start:end])
                inputs[minutes] = self._draft.ask(
                    [(start, end)], {"type": "duration"}, value, uses[0]
                )
        mentions = self._draft.free(numbers_in(self._text))
        for start, end, number in mentions:
            is_length = has_fixed_time and any(m.start <= start < m.end for m in lengths)
            uses = self._uses(number) if number is not None else []
            if not uses or number in (*inputs, *kept) or is_length:
                continue
            if self._can_vary(number, end):
                spans = [each[:2] for each in mentions if each.value == number]
                value = Value(number, self._draft.request[start:end])
                is_whole = uses[0].value in (number, str(number))
                about = uses[0] if is_whole else uses[0]._replace(label="")
                inputs[number] = self._draft.ask(spans, _type_of(number, uses), value, about)
        return inputs

    def _uses(self, number: Number) -> list[Literal]:
        pattern = re.compile(pattern_of(number))
        whole = [each for each in self._literals if each.value == number]
        return whole + [each for each in self._literals for _ in pattern.findall(_bare(each))]

    def _can_vary(self, number: Number, end: int) -> bool:
        uses, results = self._uses(number), set(self._results_of(number))
        self.worked_out |= results
        for each in self._literals:  # as "1,200" or "50.00", it would be left behind
            text = fold(_bare(each))
            if any(
                m.value == number and text[m.start : m.end] != str(number) for m in numbers_in(text)
            ):
                return False
        is_setting = any(e.label in _SETTINGS and e.label not in self._text for e in uses)
        if results or (number in (0, 1) and (is_setting or not all(each.tool for each in uses))):
            return False
        # A message that says "30 days", as the request does, only repeats the number.
        unit = re.match(r" ?[^\W\d]{1,4}", self._text[end:])
        echo = f"{number}{unit[0]}" if unit else None
        roles = [
            each.label if each.label and each.value in (number, str(number)) else place
            for place, each in enumerate(uses)
            if not (echo and echo in fold(_bare(each)))
        ]
        is_rare = abs(number) >= _NO_COINCIDENCE and number not in _FACTORS
        return is_rare or len(set(roles)) <= 1

    def _results_of(self, number: Number) -> Iterator[Number]:
        """The plan's other numbers that one step of arithmetic makes of this one."""
        unexplained = self._written - self._said - {0, 1, number}
        is_program = any(each.in_code for each in self._literals)
        halves = (2,) if re.search("half|double|twice|[半倍]", self._text) else ()
        others = {*self._said, *_FACTORS, *halves, *(unexplained if not is_program else ())}
        made = {-number, 1 + number / 100, 1 - number / 100}
        made |= {number + 1, number - 1} if is_program else set()
        for other in others - {0, 1}:
            made |= {number * other, number / other, other / (number or 1)}
            if other in self._said - {number}:
                made |= {number + other, abs(number - other), number * other / 100}
        for wanted, result in product(unexplained, made):
            if math.isclose(wanted, result):
                yield wanted


def _type_of(number: Number, uses: Sequence[Literal]) -> Input:
    """A program may count with it, so there a whole number stays whole."""
    declared = [each.schema.get("type") for each in uses if each.schema]
    is_open = "number" in declared or not any(
        each.in_code or re.search("(?:^|_)id$", each.label) for each in uses
    )
    is_whole = isinstance(number, int) and ("integer" in declared or not is_open)
    wanted = Input(type="integer" if is_whole else "number")
    return {**wanted, "signed": True} if number < 0 else wanted
