"""Whether an answer commits to a number, or offers it among others."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.number_context import LABEL, Context
from forethought.comparison.scoring.numbers import Number
from forethought.comparison.scoring.wording import HEDGE, OR, pattern

_JOINER = pattern(rf"(?:{LABEL})(?:[,;、/~|]|\band\b|\bto\b|和|到|至|\s)+[$€£¥]?")
_LINKS = ("to", "/", "~", "|", "和", "到", "至", "$", "€", "£", "¥")
_RESTATED = pattern(r"[ ,(]*(?:or|which is|that is|i\.e\.,?|=|即|也就是|合|或)? ?(?:about |约)?")
_OR = pattern(OR)
_OR_PERHAPS = pattern(f"{OR} ?{HEDGE.pattern}")


def restatements(context: Context, claim: Number) -> list[Number]:
    """`180 minutes, or 3 hours`."""
    return [
        other
        for pair in pairwise(context.numbers)
        if claim in pair and pair[0].unit and pair[1].unit and pair[0].unit != pair[1].unit
        if _RESTATED.fullmatch(context.text, pair[0].unit_end, pair[1].start)
        for other in pair
        if other != claim
    ]


def wavers(context: Context, claim: Number, pool: Sequence[Number]) -> bool:
    """Whether the answer offers another number in the same breath, or takes this one back."""
    same = restatements(context, claim)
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
