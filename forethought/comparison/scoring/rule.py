"""The built-in rule. docs/scoring.md states it, with its limits."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from forethought.comparison.scoring.dates import is_date, with_iso_dates, with_plain_times
from forethought.comparison.scoring.number_claims import number_verdict
from forethought.comparison.scoring.number_context import Context
from forethought.comparison.scoring.numbers import Number, numbers_in
from forethought.comparison.scoring.text_claims import text_verdict
from forethought.comparison.scoring.verdict import Verdict
from forethought.comparison.scoring.wording import HAN, pattern, tidy, words
from forethought.engine import stop_messages
from forethought.text.values import as_text

_ENDS_READ = 10_000
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥]|USD|EUR|GBP|RMB|CNY)?"
_LABEL = re.compile(rf" ?(?:{_CURRENCY}|°|[a-z/]+(?: [a-z]+)?|[{HAN}]{{1,3}})[.。]?")
_ANSWER_KEYS = ("final_answer", "answer", "答案")
_APOLOGIES = tuple(text.partition("{")[0] for text in stop_messages.SORRY.values())
_ASKED_SCALE = pattern(r"(?:多少|几|单位[:是为]? ?)([十百千]?[万亿])|\bin (thousand|[mb]illion)s\b")
_FALL = pattern(
    words(
        "fell|fall(?:en|s)?|drop(?:ped|s)?|decrease[ds]?|decline[ds]?|down|shrank|loss|lost",
        "下降|下跌|下滑|降低|减少|亏损",
    )
    + r"(?: by| of|了)?(?: about| roughly|大?约)? ?[$€£¥]?$"
)


def is_right(answer: str, expected: str | float, question: str = "") -> bool:
    """Whether an answer gives the expected value as its result. This is `compare`'s own rule.

    Args:
        answer: A model's whole answer. To mention the value in passing is not enough.
        expected: A number, a date or a text, in any of its usual spellings.
        question: Tells the result from values that the answer only repeats, and gives its unit.

    Returns:
        True for `is_right("It comes to $1,200.", 1200)`; False if the answer hedges. Among rival
        values it goes by wording, where `compare` also marks the answer as unsure.
    """
    return verdict_on(answer, expected, question).right


def verdict_on(answer: str, expected: str | float, question: str = "") -> Verdict:
    """Apply the rule. Unlike `is_right`, this says when it is unsure."""
    if answer.startswith(_APOLOGIES):  # a run that gave up lists whatever it had found
        return Verdict.WRONG
    answer = _answer_field(answer)
    if len(answer) > 2 * _ENDS_READ:
        answer = f"{answer[:_ENDS_READ]}\n{answer[-_ENDS_READ:]}"
    question, answer = tidy(question[-_ENDS_READ:]), tidy(answer)
    if number := as_number(as_text(expected)):
        context = Context(question, answer)
        return number_verdict(context, lambda n: any(map(number.equals, _readings_of(n, context))))
    wanted = tidy(as_text(expected))
    if is_date(wanted):
        question, answer, wanted = map(with_iso_dates, (question, answer, wanted))
    return text_verdict(*map(with_plain_times, (question, answer, wanted)))


def _answer_field(answer: str) -> str:
    """Take the answer out of a JSON object, whose other fields are not its result."""
    with suppress(ValueError, RecursionError):
        fields = json.loads(answer)
        if isinstance(fields, dict):
            return next((as_text(fields[key]) for key in _ANSWER_KEYS if key in fields), answer)
    return answer


def as_number(expected: str) -> Number | None:
    """The expected answer, if it is one number with at most a currency and a unit."""
    text = tidy(re.sub(r"(?s)^.*\n#### ?", "", expected))  # a worked solution, as in GSM8K
    numbers = numbers_in(text)
    if len(numbers) != 1 or re.match(r"0\d", text):  # 007 is a code
        return None
    number = numbers[0]
    before, after = text[: number.start], text[number.unit_end :]
    if number.spelled and after.strip(".。") and not re.fullmatch(f"[{HAN}]", after):
        return None  # "one direction" and 三星堆 are names
    bare = re.fullmatch(rf"\+?{_CURRENCY} ?", before) and _LABEL.fullmatch(after)
    return number if bare else None


def _readings_of(claim: Number, context: Context) -> Iterator[Number]:
    """List a claim's values: `120万` is also 120 if asked in 万, and `fell by 12%` also -12%."""
    values = [claim.value]
    if asked := _ASKED_SCALE.search(context.question):
        (scale,) = numbers_in(f"1 {asked[1] or asked[2]}")
        values.append(claim.value / scale.value)
    if _FALL.search(context.before(claim)):
        values += [-abs(value) for value in values]
    return (replace(claim, value=value) for value in values)
