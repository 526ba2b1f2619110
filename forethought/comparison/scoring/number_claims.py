"""Which of an answer's numbers is the one that it gives as its result."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import combinations, pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.number_context import LABEL, Context
from forethought.comparison.scoring.numbers import Number
from forethought.comparison.scoring.wording import HAN, HEDGE, OR, pattern, words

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
_RATE = pattern(words("each|per|apiece", "每|单价"))
_BASELINE = pattern(words("than|compared (?:to|with)|versus|vs|against", "比"))
_ASKS_AMOUNT = pattern(words("how (?:many|much)", "多少|几"))
_ASKS_PERCENT = pattern(words("(?:what|which|many) per ?cent(?:age)?", "百分之(?:几|多少)|百分比"))
_SHARE = pattern(words("per ?cent(?:age)?|share|rate|discount", "率|比例|占|折"))
_MARGIN = re.compile(r"\b(by|is)\b|:|[长高快重大] ?$")
_JOINER = pattern(rf"(?:{LABEL})(?:[,;、/~|]|\band\b|\bto\b|和|到|至|\s)+[$€£¥]?")
_LINKS = ("to", "/", "~", "|", "和", "到", "至", "$", "€", "£", "¥")
_RESTATED = pattern(r"[ ,(]*(?:or|which is|that is|i\.e\.,?|=|即|也就是|合|或)? ?(?:about |约)?")
_OR = pattern(OR)
_OR_PERHAPS = pattern(f"{OR} ?{HEDGE.pattern}")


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
    choices = _without_asides(context, choices, expected)
    merits = {number: _merit(context, number, choices) for number in choices}
    claim = max(choices, key=lambda number: (merits[number], number.start))
    beside = (n for n in choices if context.sentences[n] == context.sentences[claim])
    level = {number.value for number in beside if merits[number] == merits[claim]}
    if (merits[claim][0] is _Sign.NONE and len(level) > 2) or _wavers(context, claim, pool):
        return []
    return [claim, *_restatements(context, claim)]


def _stated(context: Context, pool: Sequence[Number]) -> list[Number]:
    """The numbers after the last `Answer:`, and any conclusion that working then leads to."""
    for start, end in reversed(wording.stated_answers(context.text)):
        if stated := [number for number in pool if start <= number.start < end]:
            return stated + [n for n in pool if n.start >= end and context.is_concluded(n)]
    return []


def _ends_in_its_result(context: Context, pool: Sequence[Number]) -> bool:
    """Whether the answer is working that leads to a last `=`, not a result and its breakdown."""
    last = pool[-1]
    if not context.is_computed(last) or _CHECK.search(context.text):
        return False
    start = context.sentences[last][0]
    announced = any(start <= n.start and n.value == last.value for n in pool[:-1])
    if _is_explanation(context, last) and not announced:
        return False
    first = next((n for n in pool if n.value not in context.given), last)
    is_step = context.is_computed(first) or _is_intermediate(context, first)
    return is_step or _merit(context, first, pool)[0] < _Sign.FOLLOWS_FROM_OTHERS


def _merit(context: Context, number: Number, choices: Sequence[Number]) -> tuple[_Sign, int]:
    """Rank a number as the result: by its sign, or else by its clause's words from the question."""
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
    """Whether it is the difference asked for, or else a sum or product in no larger sum."""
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


def _without_asides(context: Context, choices: list[Number], expected: Number) -> list[Number]:
    """Drop numbers that are only mentioned, kind by kind, unless nothing else would be left."""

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
        lambda n: _is_explanation(context, n),
        lambda n: _is_baseline(context, n),
        lambda n: _is_intermediate(context, n),
        lambda n: _RATE.search(context.clause(n)) and not _RATE.search(context.question),
    ]
    for is_aside in kinds:
        choices = [number for number in choices if not is_aside(number)] or choices
    return choices


def _is_explanation(context: Context, number: Number) -> bool:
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


def _is_intermediate(context: Context, number: Number) -> bool:
    """Whether the number goes into a later sum, whose result is new."""
    later = [n for n in context.numbers if n.start > number.start]
    use = next((n for n in later if n in context.operands and n.value == number.value), None)
    results = (n for n in later if use and n.start > use.start and n not in context.operands)
    result = next(results, None)
    earlier = {n.value for n in context.numbers if n.start <= number.start}
    return result is not None and context.is_computed(result) and result.value not in earlier


def _is_another_kind(context: Context, number: Number, expected: Number) -> bool:
    """Whether it is a percentage where an amount was asked for, or the reverse."""
    if expected.percent or _ASKS_PERCENT.search(context.question):
        return not number.percent and not number.equals(expected)
    asks_amount = _ASKS_AMOUNT.search(context.question)
    return number.percent and bool(asks_amount) and not _SHARE.search(context.question)


def _is_minor_word(context: Context, number: Number) -> bool:
    """Whether it is a small number in words, as in `two ferries`, and not marked as a result."""
    closing = context.clauses[number][1] <= number.end + 1 and context.is_concluded(number)
    marked = closing or context.is_a_difference(number)
    return number.spelled and number.value <= 10 and not marked


def _is_breakdown(context: Context, number: Number) -> bool:
    """Whether it is one of several after a result and a colon: `125 more: 340 against 215`."""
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


def _restatements(context: Context, claim: Number) -> list[Number]:
    """Find the claim said again in another unit, as in `180 minutes, or 3 hours`."""
    return [
        other
        for pair in pairwise(context.numbers)
        if claim in pair and pair[0].unit and pair[1].unit and pair[0].unit != pair[1].unit
        if _RESTATED.fullmatch(context.text, pair[0].unit_end, pair[1].start)
        for other in pair
        if other != claim
    ]


def _wavers(context: Context, claim: Number, pool: Sequence[Number]) -> bool:
    """Whether the answer offers another number in the same breath, or takes this one back."""
    same = _restatements(context, claim)
    same += [n for n in context.numbers if n.value == claim.value]
    if any(n.start > claim.start and context.is_denied(n) for n in same):
        return True
    dates = [n for n in context.numbers if context.is_day(n) or context.is_year(n)]
    rivals = [n for n in context.numbers if n not in same and (n not in dates or claim in dates)]
    rivals = [n for n in rivals if context.is_day(claim) or not context.is_day(n)]
    listed = _list_round(context, claim)
    # Two may be a fact and its result: "340, 125 more than the Kestrel".
    apposed = len(listed) == 2 and context.gap(*listed).strip().endswith(",")
    if any(n in rivals for n in listed) and not (apposed and context.is_a_difference(claim)):
        return True
    others = (n for n in rivals if n in pool and n.value not in context.given)
    return any(_is_alternative(context, claim, other) for other in others)


def _is_alternative(context: Context, claim: Number, other: Number) -> bool:
    gap = context.gap(claim, other)
    if not re.search(r"\d", gap) and (_OR if len(gap) < 40 else _OR_PERHAPS).search(gap):
        return True
    stated = any(start <= claim.start < end for start, end in wording.stated_answers(context.text))
    settled = other.start < claim.start and (stated or context.is_concluded(claim))
    if HEDGE.search(context.clause(other)) and (not settled or HEDGE.search(context.clause(claim))):
        return True
    return _frame(context, other) == _frame(context, claim) and not context.is_computed(claim)


def _list_round(context: Context, claim: Number) -> list[Number]:
    """The numbers that only commas, `and` or `to` separate from this one."""
    group = context.numbers[:1]
    for first, second in pairwise(context.numbers):
        gap = context.gap(first, second)
        apart = {first, second} & context.operands or context.is_computed(first) or len(gap) > 60
        label = gap.strip(" ,;、\n").removesuffix("and").strip(" ,")
        alike = context.text[second.end :].lstrip().startswith(label) or label in _LINKS
        if not apart and alike and _JOINER.fullmatch(gap):
            group.append(second)
        elif claim in group:
            break
        else:
            group = [second]
    return group


def _frame(context: Context, number: Number) -> tuple[str, str]:
    """Its clause without it. `It is 120. It is 125.` offers two candidates."""
    after = context.text[number.end : context.clauses[number][1]]
    return context.before(number).strip(), after.strip()
