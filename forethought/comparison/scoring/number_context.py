"""An answer's numbers, each with the words round it."""

from __future__ import annotations

import re
from itertools import pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.numbers import Number, numbers_in
from forethought.comparison.scoring.wording import HAN, pattern, words

LABEL = rf"(?: ?[a-z°]+){{0,2}}|[{HAN} ]{{0,3}}"
"""What may follow a number to say what it counts."""

_NUMBERS_READ = 80
_OPERATOR = pattern(
    rf"(?:{LABEL})(?:/[a-z{HAN}]+)?(?: ?\([^()\d]*\))?[ )]*"
    r"(?:[-+×*/÷^]|\bx|times|plus|minus|(?:multiplied|divided) by"
    r"|加上?|减去?|乘以?|除以)[ ($€£¥]*"
)
_FUNCTION = pattern(r"\b(?:average|mean|sum|product|difference|ratio) (?:of|between) [$€£¥]?$")
_AND = pattern(rf"(?:{LABEL}) and [$€£¥]?")
_IS = pattern(rf"(?:{LABEL}) is\b")
_EQUALS = pattern(r"(?:[=≈]|\bequals|等于)[ $€£¥]*$")
_BOUND = pattern(
    words("than|at least|at most|over|under|above|below", "超过|至少|不足|大于|小于|多于|少于")
    + r"[ $€£¥]*$"
)
_MONTH = (
    r"\b(?:January|February|March|April|May|June|July|August|September|October|November|December)"
)
_AFTER_DAY = re.compile(f"(?:[a-z]{{2}})? {_MONTH}|[月日]")
_BEFORE_YEAR = re.compile(rf"(?:\b(?:[Ii]n|[Ss]ince|[Yy]ear|until)|{_MONTH}(?: \d\d?,?)?) $")
_ASKS_PERCENT = pattern(words("(?:what|which|many) per ?cent(?:age)?", "百分之(?:几|多少)|百分比"))
_SHARE = pattern(words("per ?cent(?:age)?|share|rate|discount|chance", "率|比例|占|折|百分"))
_ASKS_YEAR = pattern(words("when|(?:what|which) year", "哪一?年|何时|什么时候"))


class Context:
    def __init__(self, question: str, text: str) -> None:
        self.question, self.text = question, text
        found = numbers_in(text)
        self.numbers = found[:1] + found[1:][-_NUMBERS_READ:]
        self.given = {number.value for number in numbers_in(question)}
        self.clauses = {n: wording.clause_at(text, n.start) for n in self.numbers}
        self.sentences = {n: wording.sentence_at(text, n.start) for n in self.numbers}
        self.operands = {
            number
            for pair in pairwise(self.numbers)
            if _OPERATOR.fullmatch(self.gap(*pair)) or self._are_arguments(*pair)
            for number in pair
        } | self._parts_of_durations()

    def _parts_of_durations(self) -> set[Number]:
        """The 1 and the 35 in `1 hour and 35 minutes, or 95 minutes`."""
        values = {number.value for number in self.numbers}
        return {
            part
            for large, small in pairwise(self.numbers)
            if (large.unit, small.unit) in (("hour", "minute"), ("minute", "second"))
            if large.value and 60 * large.value + small.value in values
            for part in (large, small)
        }

    def _are_arguments(self, first: Number, second: Number) -> bool:
        """`The average of 48 and 43 is`."""
        return bool(
            _FUNCTION.search(self.before(first))
            and _AND.fullmatch(self.gap(first, second))
            and _IS.match(self.text, second.end)
        )

    def gap(self, first: Number, second: Number) -> str:
        return self.text[min(first.end, second.end) : max(first.start, second.start)]

    def before(self, number: Number) -> str:
        return self.text[self.clauses[number][0] : number.start]

    def clause(self, number: Number) -> str:
        return self.text[self.clauses[number][0] : max(self.clauses[number][1], number.end)]

    def is_computed(self, number: Number) -> bool:
        return bool(_EQUALS.search(self.before(number)))

    def is_concluded(self, number: Number) -> bool:
        return bool(wording.CONCLUSION.search(self.text, self.sentences[number][0], number.start))

    def is_denied(self, number: Number) -> bool:
        return wording.is_denied(self.text, (number.start, number.unit_end))

    def is_ruled_out(self, number: Number) -> bool:
        """An operand, a bound, or a value that the answer denies or doubts."""
        bound = _BOUND.search(self.before(number))
        return bool(number in self.operands or bound or self.is_denied(number))

    def is_background(self, number: Number) -> bool:
        """A date, one of the question's numbers, `two ferries`, or another kind than is asked."""
        if number.percent:
            is_other_kind = not _SHARE.search(self.question)
        else:
            is_other_kind = bool(_ASKS_PERCENT.search(self.question))
        is_minor = number.value in self.given or (number.spelled and number.value <= 10)
        return self._is_date(number) or (
            (is_other_kind or is_minor) and not self.is_computed(number)
        )

    def _is_date(self, number: Number) -> bool:
        before, after = self.text[: number.start][-20:], self.text[number.end :][:14]
        if number.value <= 31:
            return bool(re.search(f"{_MONTH} $", before) or _AFTER_DAY.match(after))
        dated = 1500 <= number.value < 2100 and (_BEFORE_YEAR.search(before) or after[:1] == "年")
        return bool(dated) and not _ASKS_YEAR.search(self.question)
