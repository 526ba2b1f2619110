"""Numbers that an answer mentions without giving them as its result."""

from __future__ import annotations

import re
from collections.abc import Callable

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.number_context import Context
from forethought.comparison.scoring.numbers import Number
from forethought.comparison.scoring.wording import pattern, words

_RATE = pattern(words("each|per|apiece", "每|单价"))
_BASELINE = pattern(words("than|compared (?:to|with)|versus|vs|against", "比"))
_ASKS_AMOUNT = pattern(words("how (?:many|much)", "多少|几"))
_ASKS_PERCENT = pattern(words("(?:what|which|many) per ?cent(?:age)?", "百分之(?:几|多少)|百分比"))
_SHARE = pattern(words("per ?cent(?:age)?|share|rate|discount", "率|比例|占|折"))
_MARGIN = re.compile(r"\b(by|is)\b|:|[长高快重大] ?$")


def without_asides(context: Context, choices: list[Number], expected: Number) -> list[Number]:
    """Each kind of aside is dropped in turn, unless nothing else would be left."""

    def is_given(number: Number) -> bool:
        if number.value not in context.given or context.is_computed(number):
            return False
        # The result may happen to be a number of the question too.
        clause = context.clauses[number]
        shared = any(context.clauses[n] == clause and n.value not in context.given for n in choices)
        return shared or not number.equals(expected)

    kinds: list[Callable[[Number], object]] = [
        is_given,
        lambda n: _is_another_kind(context, n, expected),
        context.is_day,
        context.is_year,
        lambda n: _is_minor_word(context, n),
        lambda n: is_explanation(context, n),
        lambda n: _is_baseline(context, n),
        lambda n: is_intermediate(context, n),
        lambda n: _RATE.search(context.clause(n)) and not _RATE.search(context.question),
    ]
    for is_aside in kinds:
        choices = [number for number in choices if not is_aside(number)] or choices
    return choices


def is_explanation(context: Context, number: Number) -> bool:
    start = context.sentences[number][0]
    lead = context.text[start : number.start]
    if lead.count("(") > lead.count(")") or _is_breakdown(context, number):
        return True
    reasons = list(wording.REASON.finditer(lead))
    if not reasons or wording.CONCLUSION.search(lead, reasons[-1].end()):
        return False
    # `Since A, B` gives its result second, and `B, since A` first.
    said_first = any(start <= n.start < start + reasons[-1].start() for n in context.numbers)
    return said_first or bool(wording.REASON.search(context.before(number)))


def is_intermediate(context: Context, number: Number) -> bool:
    """It goes into a later sum, whose result is new."""
    later = [n for n in context.numbers if n.start > number.start]
    use = next((n for n in later if n in context.operands and n.value == number.value), None)
    results = (n for n in later if use and n.start > use.start and n not in context.operands)
    result = next(results, None)
    earlier = {n.value for n in context.numbers if n.start <= number.start}
    return result is not None and context.is_computed(result) and result.value not in earlier


def _is_another_kind(context: Context, number: Number, expected: Number) -> bool:
    """The 58% in `125 more, or 58% more`, where an amount was asked for, and the reverse."""
    if expected.percent or _ASKS_PERCENT.search(context.question):
        return not number.percent and not number.equals(expected)
    asks_amount = _ASKS_AMOUNT.search(context.question)
    return number.percent and bool(asks_amount) and not _SHARE.search(context.question)


def _is_minor_word(context: Context, number: Number) -> bool:
    """`two ferries` is seldom a result where the answer also has figures."""
    closing = context.clauses[number][1] <= number.end + 1 and context.is_concluded(number)
    marked = closing or context.is_a_difference(number)
    return number.spelled and number.value <= 10 and not marked


def _is_breakdown(context: Context, number: Number) -> bool:
    """One of several after a result and a colon: `125 more: 340 against 215`."""
    start, end = context.sentences[number]
    colon = context.text.find(":", start, number.start)
    own = [n for n in context.numbers if start <= n.start < end and n.value not in context.given]
    after = [n for n in own if n.start > colon]
    ends_in_result = context.is_computed(number) or context.is_concluded(number)
    return colon >= 0 and 1 < len(after) < len(own) and not ends_in_result


def _is_baseline(context: Context, number: Number) -> bool:
    found = _BASELINE.search(before := context.before(number))
    if not found or context.is_computed(number):
        return False
    rest = before[found.end() :]  # in 比乙多125 and "than B by 125" it is the result
    return not (wording.COMPARISON.search(rest) or _MARGIN.search(rest))
