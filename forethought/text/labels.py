"""Read what a model wrote after a label, such as "Score:", however it decorated it."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress

from forethought.text import Unreadable
from forethought.text.sloppy_json import read_value
from forethought.text.values import as_text

_ANSWER_MARKS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"(?:#{1,6}+ *+)?[*_]{0,3}+(?:final answer|最终答案|最终回答)(?: is|[是为])?"
        r"(?:[*_]{0,3}+ *+[:：]|[*_]{0,3}+[ \t]*+$)",
        r"^[ \t#*_>-]{0,10}+(?:answer|答案|答)(?:[*_]{0,3}+ *+[:：]|[*_]{0,3}+[ \t]*+$)"
        r"|^####(?= *+[-\d])",
        r"(?:(?:so|thus|therefore),? )?the (?:final )?answer is(?!n| not):?"
        r"|(?:所以|因此)?，?(?:最终)?答案[是为]：?",
    )
]
_BOXED = re.compile(r"\$*+\\boxed\{([^{}]{1,200}+)\}\$*+")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?", re.ASCII)
_WORDS_AROUND_A_NUMBER = 8


def split_answer(text: str) -> tuple[str, str]:
    """The reasoning and the answer. Text that marks no answer is all answer."""
    for marks in _ANSWER_MARKS:
        if found := list(marks.finditer(text)):
            answer = text[found[-1].end() :].strip()
            if answer.partition("\n")[0].count("**") % 2:  # the label's own bold ends here
                answer = answer.replace("**", "", 1).strip()
            return text[: found[-1].start()].strip(), _BOXED.sub(r"\1", answer)
    boxed = _BOXED.findall(text)
    return (text, boxed[-1]) if boxed else ("", text)


def after_label(text: str, *labels: str) -> str | None:
    """The rest of the last line that has one of `labels`, or that key's value in a JSON object."""
    with suppress(Unreadable):
        data = read_value(text, text.index("{"))[0] if "{" in text else {}
        for key, value in data.items() if isinstance(data, dict) else ():
            if key.casefold() in labels:
                return as_text(value)
    mark = rf"(?<![a-z])(?:{'|'.join(labels)})[*_]{{0,3}}+ *+[:：=][\s*_`]*+(.*)"
    found = re.findall(mark, text, re.IGNORECASE)
    return str(found[-1]).strip() if found else None


def vote_of(answer: str, request: str) -> str:
    """What two answers share if they say the same: `$1,200.00` and `1200 dollars` do."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", answer)).casefold()
    words = re.findall(r"[+<>=%#-]|[^\W\d]++|\d++(?:\.\d++)?", text)
    numbers = {float(number) for number in _NUMBER.findall(text)}
    if len(numbers) > 1 or len(words) > 2:
        numbers -= {float(number) for number in _NUMBER.findall(request)}
    is_one_number = len(numbers) == 1 and len(words) <= _WORDS_AROUND_A_NUMBER
    return repr(numbers.pop()) if is_one_number else " ".join(words)
