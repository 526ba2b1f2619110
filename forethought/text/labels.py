"""Read what a model wrote after a label, such as "Score:", however it decorated it."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from itertools import product

from forethought.text import Unreadable
from forethought.text.quoting import outside_code
from forethought.text.sloppy_json import read_value, unfence
from forethought.text.values import as_text

_FINAL = (
    r"(?:#{1,6}+ *+)?[*_]{0,3}+(?:final answer|最终答案|最终回答)(?: is|[是为])?"
    r"(?:[*_]{0,3}+ *+[:：]|[*_]{0,3}+[ \t]*+$)"
)
_QUOTATION = r"""(?<![0-9])"[^"\n]*+"|“[^“”\n]*+”|「[^「」\n]*+」|(?<!\w)'[^'\n]*+'(?!\w)"""
_ANSWER_MARKS = [
    outside_code(rf"{_QUOTATION}|(?P<mark>{pattern})", re.IGNORECASE)
    for pattern in (
        rf"^[ \t]*+{_FINAL}",
        _FINAL,
        r"^[ \t#*_>-]{0,10}+(?:answer|答案|答)(?:[*_]{0,3}+ *+[:：]|[*_]{0,3}+[ \t]*+$)"
        r"|^####(?= *+[-\d])",
        r"(?:(?:so|thus|therefore),? )?the (?:final )?answer is(?!n| not):?"
        r"|(?:所以|因此)?，?(?:最终)?答案[是为]：?",
    )
]
_LINE_START = r"^[ \t#*_>-]{0,10}+(?:final |overall |最终)?"
_BOXED = re.compile(r"\$*+\\boxed\{([^{}]{1,200}+)\}\$*+")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?", re.ASCII)
_WORDS_AROUND_A_NUMBER = 8


def split_answer(text: str) -> tuple[str, str]:
    """The reasoning and the answer. Text that marks no answer is all answer.

    The last mark counts, as a model may correct itself, but not one that it quotes.
    """
    for marks in _ANSWER_MARKS:
        if found := [each for each in marks.finditer(unfence(text)) if each["mark"]]:
            text = found[-1].string
            answer = text[found[-1].end() :].strip()
            if answer.partition("\n")[0].count("**") % 2:  # the label's own bold ends here
                answer = answer.replace("**", "", 1).strip()
            return text[: found[-1].start()].strip(), _BOXED.sub(r"\1", answer)
    boxed = _BOXED.findall(text)
    return (text, boxed[-1]) if boxed else ("", text)


def after_label(text: str, *labels: str) -> str | None:
    """The rest of the line after one of `labels`, or that key's value in a JSON object.

    A reason may use a label's word or quote JSON, so the label that begins a line counts first.
    """
    data, start, end = {}, text.find("{"), 0
    with suppress(Unreadable):
        data, end = read_value(text, start) if start >= 0 else ({}, 0)
    for before, label in product((_LINE_START, "(?<![a-z])"), labels):
        mark = rf"{before}{label}[*_]{{0,3}}+ *+[:：=][\s*_`]*+"
        ends = [each.end() for each in re.finditer(mark, text, re.IGNORECASE | re.MULTILINE)]
        if outside := [place for place in ends if not start < place < end]:
            return text[outside[-1] :].partition("\n")[0].strip()
    fields = data.items() if isinstance(data, dict) else ()
    return next((as_text(value) for key, value in fields if key.casefold() in labels), None)


def vote_of(answer: str, request: str) -> str:
    """What two answers share if they say the same: `$1,200.00` and `1200 dollars` do."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", answer)).casefold()
    words = re.findall(r"[+<>=%#-]|[^\W\d]++|\d++(?:\.\d++)?", text)
    numbers = {float(number) for number in _NUMBER.findall(text)}
    # In 3/8 or 10:30, a number that the request has too is still part of the answer.
    if (len(numbers) > 1 or len(words) > 2) and not re.search(r"\d ?[/:] ?\d", text):
        numbers -= {float(number) for number in _NUMBER.findall(request)}
    is_one_number = len(numbers) == 1 and len(words) <= _WORDS_AROUND_A_NUMBER
    return repr(numbers.pop()) if is_one_number else " ".join(words)
