"""Which of an answer's numbers is the one that it gives as its result."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import combinations, pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.numbers import Number, numbers_in
from forethought.comparison.scoring.wording import HAN, OR, pattern, words

_NUMBERS_READ = 200
_LABEL = rf"(?: ?[a-z°]+){{0,2}}|[{HAN} ]{{0,3}}"
_OPERATOR = pattern(
    rf"(?:{_LABEL})(?:/[a-z{HAN}]+)?(?: ?\([^()\d]*\))?[ )]*"
    r"(?:[-+×*/÷^]|\bx|times|plus|minus|(?:multiplied|divided) by"
    r"|加上?|减去?|乘以?|除以)[ ($€£¥]*"
)
_EQUALS = pattern(r"(?:[=≈]|\bequals|等于)[ $€£¥]*$")
_TOTAL = pattern(
    words("total(?:s|l?ing)?|(?:al)?together|combined|sum|in all", "共|总|合计")
    + "|"
    + words("result|left|remain(?:s|ing)?|net", "结果|剩")
)
_GOING_ON = pattern(
    words(
        "then|after|actually|correction|now|adding|subtracting|including|plus|minus"
        r"|(?<![a-z] )with|(?:leav|giv|mak)(?:es|ing)|gets?|comes to|that(?:'s| is)",
        "然后|再|加上|减去|扣除|折后|含税|实际|得到|得出",
    )
)
_RATE = pattern(words("each|per|apiece", "每|单价"))
_BOUND = pattern(
    words("than|at least|at most|over|under|above|below", "超过|至少|不足|大于|小于|多于|少于")
    + r"[ $€£¥]*$"
)
_BASELINE = pattern(words("than|compared (?:to|with)|versus|vs|against", "比"))
_JOINER = pattern(rf"(?:{_LABEL})\s*(?:[,;、/~\n]|\band\b|\bto\b|和|到|至|\s)+[$€£¥]?")
_RESTATED = pattern(r"[ ,(]*(?:or|which is|that is|i\.e\.,?|=|即|也就是|合|或)? ?(?:about |约)?")


def claimed_numbers(question: str, answer: str, expected: Number) -> list[Number]:
    """The result, with its restatements in other units. Empty if the answer commits to none."""
    text = _Answer(question, answer)
    pool = [number for number in text.numbers if not text.is_ruled_out(number)]
    for start, end in reversed(wording.stated_answers(answer)):
        stated = [number for number in pool if start <= number.start < end]
        if stated:
            # Working may come between `Answer:` and the result.
            later = [n for n in pool if n.start >= end and text.is_concluded(n)]
            choices = stated + later
            break
    else:
        choices = pool
    if not choices:
        return []
    choices = text.without_asides(choices, expected)
    claim = max(choices, key=lambda number: text.merit(number, choices))
    restated = text.restatements(claim)
    rivals = [n for n in text.numbers if n.value != claim.value and n not in restated]
    return [] if text.wavers(claim, rivals, pool) else [claim, *restated]


class _Answer:
    def __init__(self, question: str, text: str) -> None:
        self.question, self.text = question, text
        found = numbers_in(text)
        self.numbers = found[:1] + found[1:][-_NUMBERS_READ:]
        self.given = {number.value for number in numbers_in(question)}
        self.clauses = {n: wording.clause_at(text, n.start) for n in self.numbers}
        self.operands = {
            number
            for pair in pairwise(self.numbers)
            if _OPERATOR.fullmatch(self.gap(*pair))
            for number in pair
        }

    def gap(self, first: Number, second: Number) -> str:
        return self.text[min(first.end, second.end) : max(first.start, second.start)]

    def before(self, number: Number) -> str:
        return self.text[self.clauses[number][0] : number.start]

    def clause(self, number: Number) -> str:
        return self.text[self.clauses[number][0] : max(self.clauses[number][1], number.end)]

    def is_computed(self, number: Number) -> bool:
        return bool(_EQUALS.search(self.before(number)))

    def is_ruled_out(self, number: Number) -> bool:
        """An operand, a bound, or a value that the answer denies or doubts."""
        bound = _BOUND.search(self.before(number))
        denied = wording.is_denied(self.text, (number.start, number.unit_end))
        return bool(number in self.operands or bound or denied)

    def without_asides(self, choices: list[Number], expected: Number) -> list[Number]:
        """Each kind of aside is dropped in turn, unless nothing else would be left."""

        def is_given(number: Number) -> bool:
            if number.value not in self.given or self.is_computed(number):
                return False
            # The result may happen to be a number of the question too.
            shared = any(
                self.clauses[other] == self.clauses[number] and other.value not in self.given
                for other in choices
            )
            return shared or not number.equals(expected)

        def is_minor_word(number: Number) -> bool:
            marked = wording.COMPARISON.match(self.text[number.end : number.end + 12].lstrip())
            last = self.clauses[number][1] <= number.end + 1 and self.is_concluded(number)
            return number.spelled and number.value <= 10 and not (marked or last)

        kinds: list[Callable[[Number], object]] = [
            is_given,
            is_minor_word,
            self._is_explanation,
            self._is_baseline,
            self._is_used_later,
            lambda n: _RATE.search(self.clause(n)) and not _RATE.search(self.question),
        ]
        for is_aside in kinds:
            choices = [number for number in choices if not is_aside(number)] or choices
        return choices

    def _is_explanation(self, number: Number) -> bool:
        start = wording.sentence_at(self.text, number.start)[0]
        lead = self.text[start : number.start]
        if lead.count("(") > lead.count(")"):
            return True
        if self._is_breakdown(number):
            return True
        reasons = list(wording.REASON.finditer(lead))
        if not reasons or wording.CONCLUSION.search(lead, reasons[-1].end()):
            return False
        # `Since A, B` gives its result second, and `B, since A` first.
        said_first = any(start <= n.start < start + reasons[-1].start() for n in self.numbers)
        return said_first or bool(wording.REASON.search(self.before(number)))

    def _is_breakdown(self, number: Number) -> bool:
        """One of several after a result and a colon: `125 more: 340 against 215`."""
        start, end = wording.sentence_at(self.text, number.start)
        colon = self.text.find(":", start, number.start)
        own = [n for n in self.numbers if start <= n.start < end and n.value not in self.given]
        after = [n for n in own if n.start > colon]
        ends_in_result = self.is_computed(number) or self.is_concluded(number)
        return colon >= 0 and 1 < len(after) < len(own) and not ends_in_result

    def _is_baseline(self, number: Number) -> bool:
        found = _BASELINE.search(before := self.before(number))
        if not found or self.is_computed(number):
            return False
        rest = before[found.end() :]  # in 比乙多125 and "than B by 125" it is the result
        return not (
            wording.COMPARISON.search(rest) or re.search(r"\b(by|is)\b|:|[长高快重大] ?$", rest)
        )

    def _is_used_later(self, number: Number) -> bool:
        """An intermediate: it goes into a later sum, whose result is new."""
        use = next(
            (
                n
                for n in self.numbers
                if n.start > number.start and n in self.operands and n.value == number.value
            ),
            None,
        )
        if use is None:
            return False
        results = (n for n in self.numbers if n.start > use.start and n not in self.operands)
        result = next(results, None)
        earlier = {n.value for n in self.numbers if n.start < use.start} | self.given
        return result is not None and self.is_computed(result) and result.value not in earlier

    def is_concluded(self, number: Number) -> bool:
        start = wording.sentence_at(self.text, number.start)[0]
        return bool(wording.CONCLUSION.search(self.text, start, number.start))

    def merit(self, number: Number, choices: Sequence[Number]) -> tuple[int, int, int]:
        """What is called a result, else what was worked out, else what echoes the question."""
        clause = self.clause(number)
        called = wording.COMPARISON.search(clause) or _TOTAL.search(clause)
        alone = len(_terms(clause)) <= 2 and number.start < 4 and number.value not in self.given
        earlier = [other for other in choices if other.start < number.start]
        lead = self.text[earlier[-1].end : number.start] if earlier else ""
        if called or alone or wording.CONCLUSION.search(lead) or _GOING_ON.search(lead):
            return 3, 0, number.start
        if self.is_concluded(number) and not any(map(self.is_concluded, earlier)):
            return 3, 0, number.start
        if self._follows_from_others(number):
            return 2, 0, number.start
        if self.is_computed(number):
            return 1, 0, number.start
        return 0, len(_terms(clause) & _terms(self.question)), number.start

    def _follows_from_others(self, number: Number) -> bool:
        """It is a sum or product of two other numbers, and no part of a larger one."""
        others = {n.value for n in self.numbers if n.value != number.value}
        if wording.COMPARISON.search(self.question):
            earlier = {n.value for n in self.numbers if n.start < number.start}
            pairs = combinations((others & earlier) | self.given, 2)
            return any(abs(a - b) == number.value for a, b in pairs)
        known: set[Decimal] = others | self.given
        if any(number.value + part in others for part in known if part):
            return False
        return any(number.value in (a + b, a * b) for a, b in combinations(known, 2))

    def restatements(self, claim: Number) -> list[Number]:
        """`180 minutes, or 3 hours`."""
        return [
            other
            for pair in pairwise(self.numbers)
            if claim in pair and pair[0].unit and pair[1].unit and pair[0].unit != pair[1].unit
            if _RESTATED.fullmatch(self.text, pair[0].unit_end, pair[1].start)
            for other in pair
            if other != claim
        ]

    def wavers(self, claim: Number, rivals: Sequence[Number], pool: Sequence[Number]) -> bool:
        """Whether the answer offers another number in the same breath, or takes this one back."""
        listed = self._list_round(claim)
        marked = wording.COMPARISON.match(self.text[claim.end : claim.end + 12].lstrip())
        # Two may be a fact and its result: "340, 125 more than the Kestrel".
        if any(n in rivals for n in listed) and not (
            marked and len(listed) == 2 and self.gap(*listed).strip().endswith(",")
        ):
            return True
        stated = any(start <= claim.start < end for start, end in wording.stated_answers(self.text))
        for other in (n for n in rivals if n in pool and n.value not in self.given):
            gap = self.gap(claim, other)
            if len(gap) < 40 and re.search(OR, gap, re.IGNORECASE) and not re.search(r"\d", gap):
                return True
            settled = other.start < claim.start and (stated or self.is_concluded(claim))
            hedged = [n for n in (claim, other) if wording.HEDGE.search(self.clause(n))]
            if (claim in hedged and other in hedged) or (other in hedged and not settled):
                return True
            if self._frame(other) == self._frame(claim) and not self.is_computed(claim):
                return True
        return any(
            n.value == claim.value and n.start > claim.start
            for n in self.numbers
            if wording.is_denied(self.text, (n.start, n.unit_end))
        )

    def _list_round(self, claim: Number) -> list[Number]:
        """The numbers that only commas, `and` or `to` separate from this one."""
        group = self.numbers[:1]
        for first, second in pairwise(self.numbers):
            gap = self.gap(first, second)
            apart = {first, second} & self.operands or self.is_computed(first)
            label = gap.strip(" ,;、\n").removesuffix("and").strip(" ,")
            follows = self.text[second.end :].lstrip().startswith(label) or label in _LINKS
            if not apart and follows and _JOINER.fullmatch(gap):
                group.append(second)
            elif claim in group:
                break
            else:
                group = [second]
        return group

    def _frame(self, number: Number) -> str:
        """Its clause without it. `It is 120. It is 125.` offers two candidates."""
        start, end = self.clauses[number]
        return f"{self.text[start : number.start].strip()}#{self.text[number.end : end].strip()}"


_LINKS = ("to", "/", "~", "和", "到", "至", "$", "€", "£", "¥")


def _terms(text: str) -> set[str]:
    """Words by their stems, and Chinese by pairs of characters."""
    text = text.casefold()
    return {*re.findall(r"\b([a-z]{4})[a-z]*", text), *re.findall(f"(?=([{HAN}]{{2}}))", text)}
