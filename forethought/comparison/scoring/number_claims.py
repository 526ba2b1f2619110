"""Which of an answer's numbers is the one that it gives as its result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import combinations

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.number_asides import (
    is_explanation,
    is_intermediate,
    without_asides,
)
from forethought.comparison.scoring.number_context import Context
from forethought.comparison.scoring.number_rivals import restatements, wavers
from forethought.comparison.scoring.numbers import Number
from forethought.comparison.scoring.wording import HAN, pattern, words

_TOTAL = pattern(
    words(
        "total(?:s|l?ing)?|(?:al)?together|combined|sum|in all|result|left|remain(?:s|ing)?|net",
        "共|总|合计|结果|剩",
    )
)
_GOING_ON = pattern(
    words(
        "then|after|actually|correction|now|adding|subtracting|including|plus|minus"
        r"|(?<![a-z] )with|(?:leav|giv|mak)(?:es|ing)|gets?|comes to|that(?:'s| is)",
        "然后|再|加上|减去|扣除|折后|含税|实际|得到|得出",
    )
)
_QUALIFYING = pattern(r"\b(?:for|across|among|of the|out of|after [a-z]+ing) $")
_CHECK = pattern(words("check(?:ing)?|verif[a-z]+", "验算|检验|验证"))


class _Sign(IntEnum):
    """What marks a number as the result, weakest first."""

    NONE = 0
    COMPUTED = 1
    FOLLOWS_FROM_OTHERS = 2
    CALLED_A_RESULT = 3


def claimed_numbers(question: str, answer: str, expected: Number) -> list[Number]:
    """The result, with its restatements in other units. Empty if the answer commits to none."""
    context = Context(question, answer)
    pool = [number for number in context.numbers if not context.is_ruled_out(number)]
    if not pool:
        return []
    choices = _stated(context, pool) or (pool[-1:] if _ends_in_its_result(context, pool) else pool)
    choices = without_asides(context, choices, expected)
    merits = {number: _merit(context, number, choices) for number in choices}
    claim = max(choices, key=lambda number: (merits[number], number.start))
    beside = (n for n in choices if context.sentences[n] == context.sentences[claim])
    level = {number.value for number in beside if merits[number] == merits[claim]}
    if (merits[claim][0] is _Sign.NONE and len(level) > 2) or wavers(context, claim, pool):
        return []
    return [claim, *restatements(context, claim)]


def _stated(context: Context, pool: Sequence[Number]) -> list[Number]:
    """The numbers after the last `Answer:`, and any conclusion that working then leads to."""
    for start, end in reversed(wording.stated_answers(context.text)):
        if stated := [number for number in pool if start <= number.start < end]:
            return stated + [n for n in pool if n.start >= end and context.is_concluded(n)]
    return []


def _ends_in_its_result(context: Context, pool: Sequence[Number]) -> bool:
    """The answer is working that leads to a last `=`, and not a result with its breakdown."""
    last = pool[-1]
    if not context.is_computed(last) or _CHECK.search(context.text):
        return False
    start = context.sentences[last][0]
    announced = any(start <= n.start and n.value == last.value for n in pool[:-1])
    if is_explanation(context, last) and not announced:
        return False
    first = next((n for n in pool if n.value not in context.given), last)
    is_step = context.is_computed(first) or is_intermediate(context, first)
    return is_step or _merit(context, first, pool)[0] < _Sign.FOLLOWS_FROM_OTHERS


def _merit(context: Context, number: Number, choices: Sequence[Number]) -> tuple[_Sign, int]:
    """With no sign, the clause that echoes most of the question counts."""
    clause = context.clause(number)
    before = context.before(number)
    if _QUALIFYING.search(before) and (_TOTAL.search(before) or wording.COMPARISON.search(before)):
        return _Sign.NONE, 0  # in `a total of 96 for 8 items`, `total` says nothing of the 8
    earlier = [other for other in choices if other.start < number.start]
    lead = context.text[earlier[-1].end : number.start] if earlier else ""
    opening = number.start < 4 and context.text[context.clauses[number][1] :][:1] != ","
    if (
        wording.COMPARISON.search(clause)
        or _TOTAL.search(clause)
        or wording.CONCLUSION.search(lead)
        or _GOING_ON.search(lead)
        or (context.is_concluded(number) and not any(map(context.is_concluded, earlier)))
        or (opening and len(_terms(clause)) <= 2 and number.value not in context.given)
    ):
        return _Sign.CALLED_A_RESULT, 0
    if _follows_from_others(context, number):
        return _Sign.FOLLOWS_FROM_OTHERS, 0
    if context.is_computed(number):
        return _Sign.COMPUTED, 0
    return _Sign.NONE, len(_terms(clause) & _terms(context.question))


def _follows_from_others(context: Context, number: Number) -> bool:
    """The difference that was asked for, or else a sum or product that is part of no larger sum."""
    others = {n.value for n in context.numbers if n.value != number.value}
    if wording.COMPARISON.search(context.question):
        earlier = {n.value for n in context.numbers if n.start < number.start}
        known = (others & earlier) | context.given
        return any(part + number.value in known for part in known)
    known = others | context.given
    if any(number.value + part in others for part in known if part):
        return False
    return any(number.value in (a + b, a * b) for a, b in combinations(known, 2))


def _terms(text: str) -> set[str]:
    """Words by their stems, and Chinese by pairs of characters."""
    text = text.casefold()
    return {*re.findall(r"\b([a-z]{4})[a-z]*", text), *re.findall(f"(?=([{HAN}]{{2}}))", text)}
