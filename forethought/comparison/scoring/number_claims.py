"""Whether an answer gives an expected number as its result.

Among rival values, wording makes a verdict likely. Only arithmetic that agrees makes it sure.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.number_context import LABEL, Context
from forethought.comparison.scoring.numbers import Number
from forethought.comparison.scoring.verdict import Verdict
from forethought.comparison.scoring.wording import HAN, HEDGE, OR, pattern, words

_TOTAL = pattern(
    words(
        "total(?:s|l?ing)?|(?:al)?together|combined|sum|in all|result|left|remain(?:s|ing)?|net",
        "共|总|合计|结果|剩",
    )
)
_GOING_ON = pattern(
    words(
        "then|after|wait|actually|correction|now|plus|minus"
        r"|(?<![a-z] )with|(?:leav|giv|mak)(?:es|ing)",
        "然后|再|加上|减去|扣除|折后|实际|得到|得出",
    )
)
_REVISES = pattern(words("wait|actually|correction", "更正"))
_SIDE_REMARK = pattern(
    words(
        "than|compared (?:to|with)|versus|vs|including|of which|for|of the|after [a-z]+ing", "包括"
    )
    + r"(?:(?! by | is )[^\d(),])*$|\([^)]*$"
)
_RATE = pattern(words("each|per|apiece", "每|单价"))
_RESTATED = pattern(
    r"(?! ?$)[ ,(]*(?:or|which is|that is|i\.e\.,?|=|即|也就是|合|或)? ?(?:about |约)?"
)
_JOINER = pattern(rf"(?:(?:{LABEL}) ?(?:[,;、/~|\n和到至]|\band\b|\bto\b)(?: and)?)? ?[$€£¥]?")
_ALTERNATIVE = pattern(rf"{OR}|{HEDGE.pattern}|\boptions?\b")
_NOUN = pattern(LABEL)
_FEW_GIVEN = 12  # among more of the question's numbers, some two fit any value by chance

Numbers = Sequence[Number]


def number_verdict(context: Context, is_expected: Callable[[Number], bool]) -> Verdict:
    pool = [number for number in context.numbers if not context.is_ruled_out(number)]
    pool = (labelled := _labelled(context, pool)) or pool
    hits = [n for n in pool if any(map(is_expected, (n, *_restatements(context, n))))]
    if not hits:  # what looks like an operand, a bound or a denial may be none
        named = any(is_expected(n) and n.value not in context.given for n in context.numbers)
        return Verdict.DOUBTFUL if named and not labelled else Verdict.WRONG
    pool = [number for number in pool if not _is_working(context, number)]
    if not pool or context.is_denied([n for n in context.numbers if n.value == hits[-1].value][-1]):
        return Verdict.DOUBTFUL
    candidates = [number for number in pool if not context.is_background(number)] or pool
    if all(number in hits for number in candidates):
        return Verdict.RIGHT
    if _are_alternatives(context, candidates):
        return Verdict.DOUBTFUL
    if _ends_the_working(context, candidates):
        return Verdict.RIGHT if candidates[-1] in hits else Verdict.DOUBTFUL
    favoured = _favoured(context, candidates)
    if favoured is None or favoured not in hits:
        return Verdict.DOUBTFUL
    return Verdict.RIGHT if _is_borne_out(context, favoured, candidates) else Verdict.LIKELY


def _labelled(context: Context, pool: Numbers) -> list[Number]:
    """The numbers that follow the last `Answer:`, or an earlier one in the same words."""
    text = context.text
    spans = [span for span in wording.stated_answers(text) if pool and span[0] <= pool[-1].start]
    labels = [text[wording.sentence_at(text, at - 1)[0] : at].strip() for at, _ in spans]
    found: list[Number] = []
    for (start, end), label in zip(spans, labels, strict=True):
        after = [number for number in pool if number.start >= start]
        if label == labels[-1]:
            # A label may open a whole explanation. Only a bare number after it settles the matter.
            bare = after[0].start <= start + len("$ ") and _NOUN.fullmatch(text, after[0].end, end)
            found += after[:1] if bare and not _REVISES.search(text, end) else after
    return sorted(set(found), key=lambda number: number.start)


def _are_alternatives(context: Context, candidates: Numbers) -> bool:
    """Whether they are guesses, a list or a range. Two with a comma may be a fact and a result."""
    gaps = [context.gap(*pair) for pair in pairwise(candidates)]
    listed = gaps and gaps != [", "] and all(map(_JOINER.fullmatch, gaps))
    start = context.sentences[candidates[0]][0]
    return bool(listed or _ALTERNATIVE.search(context.text, start, candidates[-1].end))


def _is_working(context: Context, number: Number) -> bool:
    """Whether the number goes into a later sum, whose result is new."""
    later = [n for n in context.numbers if n.start > number.start]
    use = next((n for n in later if n in context.operands and n.value == number.value), None)
    results = (n for n in later if use and n.start > use.start and n not in context.operands)
    result = next(results, None)
    earlier = {n.value for n in context.numbers if n.start <= number.start}
    return result is not None and context.is_computed(result) and result.value not in earlier


def _ends_the_working(context: Context, candidates: Numbers) -> bool:
    """Whether all belong to sums, and the last is a result that no other sum has used."""
    computed = {n.value for n in context.numbers if context.is_computed(n)}
    used = {number.value for number in context.operands}
    in_sums = all(number.value in computed | used for number in candidates)
    return in_sums and candidates[-1].value in computed - used


def _favoured(context: Context, candidates: Numbers) -> Number | None:
    """The last candidate that is called a result, side remarks apart; else the likeliest one."""

    def is_aside(number: Number) -> bool:
        lead = context.text[context.sentences[number][0] : number.start]
        is_rate = _RATE.search(context.clause(number)) and not _RATE.search(context.question)
        is_reason = wording.REASON.search(lead) and not context.is_concluded(number)
        return bool(_SIDE_REMARK.search(lead) or is_rate or is_reason)

    main = [number for number in candidates if not is_aside(number)] or candidates
    for earlier, number in reversed(list(zip([None, *main], main, strict=False))):
        lead = context.text[earlier.end : number.start] if earlier else ""
        called = (sign.search(context.clause(number)) for sign in (_TOTAL, wording.COMPARISON))
        if any(called) or wording.CONCLUSION.search(lead) or _GOING_ON.search(lead):
            return number
    if main[0].start == 0 and context.clauses[main[0]][1] == context.sentences[main[0]][1]:
        return main[0]  # the answer opens with it
    following = [number for number in main if any(_follows(context, number, candidates))]
    totals = (number for number in following if _follows(context, number, candidates)[1])
    return _most_like_question(context, following or main) or next(totals, None)


def _is_borne_out(context: Context, number: Number, candidates: Numbers) -> bool:
    """Whether it follows from two other numbers, by the kind of sum that is asked for.

    Arithmetic alone is no proof: each of 75, 15 and 90 follows from the other two.
    """
    is_difference, is_total = _follows(context, number, candidates)
    if wording.COMPARISON.search(context.question):
        return is_difference
    if _TOTAL.search(context.question):
        return is_total or (is_difference and bool(_TOTAL.search(context.clause(number))))
    return (is_difference or is_total) and number == _most_like_question(context, candidates)


def _follows(context: Context, number: Number, candidates: Numbers) -> tuple[bool, bool]:
    """Whether it is the difference of two other numbers, and whether their sum or product."""
    value = number.value
    given = context.given if len(context.given) <= _FEW_GIVEN else set()
    known = ({n.value for n in candidates} | given) - {value, 0}
    is_total = any({value - part, value / part} & known - {part} for part in known)
    return any(value + part in known for part in known), is_total


def _most_like_question(context: Context, numbers: Numbers) -> Number | None:
    """The one value whose clause has the most words of the question. None for a tie."""
    asked = _terms(context.question)
    likeness = {number: len(_terms(context.clause(number)) & asked) for number in numbers}
    best = [number for number in numbers if likeness[number] == max(likeness.values())]
    return best[0] if len({number.value for number in best}) == 1 else None


def _terms(text: str) -> set[str]:
    """Words by their stems, and Chinese by pairs of characters."""
    found = re.findall(rf"\b(?!the\b)([a-z]{{3,4}})[a-z]*|(?=([{HAN}]{{2}}))", text.casefold())
    return set(map("".join, found))


def _restatements(context: Context, number: Number) -> list[Number]:
    """Find the number said again in another unit, as in `180 minutes, or 3 hours`."""
    return [
        other
        for other in context.numbers
        if number.unit and other.unit and number.unit != other.unit
        if _RESTATED.fullmatch(
            context.text, min(number.unit_end, other.unit_end), max(number.start, other.start)
        )
    ]
