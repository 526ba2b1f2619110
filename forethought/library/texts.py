"""Judge whether a stretch of a request is one text value, or has swallowed more of the request."""

import re
from datetime import date
from enum import IntEnum
from itertools import pairwise

from forethought.library import vocabulary
from forethought.library.entry import Form, Input
from forethought.library.words import CJK, LETTER, QUOTED, QUOTES, Term, fold, terms
from forethought.text.dates import dates_in, periods_in


class Fit(IntEnum):
    NO = 0
    DOUBTFUL = 1
    """Only the matcher can tell."""
    SURE = 2


EMAIL = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+'-]*+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)+")
CODE = re.compile(
    r"(?=[!-~]*?(?:[0-9]|[A-Za-z][._/][A-Za-z]))"
    r"[A-Za-z0-9/~](?:[A-Za-z0-9_./:@%+=?&~-]*[A-Za-z0-9/])?"
)
"""An id, a file's name or an address: one word, with a digit or a mark in it."""
_HAN = re.compile(f"[{CJK}]")
_PLAIN = re.compile(r"\w(?:[\w@]|[ .-](?=\w))*")
_PUNCTUATION = re.compile(
    r"[,;:!?\n\"`()\[\]{}<>|=*\\]|'s\b|(?<!\w)'|\s[-–—]|[–—]|\A\W*\Z|\A[-.$~%/]|\.\."
    r"|\w{4}\.\Z|\b(?!(?:mrs?|ms|dr|prof|st|mt|ft|jr|sr|co|inc|ltd)\.)\w{2,}\.\s"
)
_NO_NAME = re.compile(
    r"(?:ive|ful|ent|ant|ate|ous|ical|ed|ect|ete|ari|ick|iet|afe)ly\b|\A[0-9]+\Z"
    r"|\A(?:(?:jan|febr)uary|march|july|(?:septem|octo|novem|decem)ber)\Z"
    r"|\A[该此这那其每各非除已待]|\A未..|[等们旧]\Z"
)
"""An adverb, a number, a month, or in Chinese a state, or what points or leaves out."""
JOINS = ("not", "except", "if", "unless", "else", "or", "but", "and", "only", "without", "when")
_LONGEST_NAME, _SHORT_CHINESE_NAME, _MOST_WORDS = 4, 3, 12
_ANY_DAY = date(2000, 1, 1)


def size_of(text: str) -> int:
    return len(re.findall(rf"[{CJK}]|[^\s{CJK}]+", text))


def places_of(value: str, text: str) -> list[tuple[int, int]]:
    """Where `text` has `value`, in any case, and not as a part of a word or a number."""
    return [found.span() for found in re.finditer(bounded(fold(value)), fold(text)) if value]


def bounded(value: str) -> str:
    """A pattern for `value` that matches no part of a longer word or number."""
    start = rf"(?<!{LETTER})(?<![0-9][.,])" if re.match(LETTER, value) else ""
    end = rf"(?!{LETTER})(?![.,][0-9])" if re.search(rf"{LETTER}\Z", value) else ""
    return start + re.escape(value) + end


def form_of(text: str) -> Form:
    """The narrowest form that `text` has."""
    forms: tuple[Form, ...] = ("email", "code", "name", "words", "phrase")
    for form in forms:
        fit = fit_of(text, Input(type="text", form=form, size=size_of(text)), quoted=False)
        is_named = fit == Fit.SURE and not _HAN.search(text)
        if is_named if form == "name" else fit:
            return form
    return "any"


def fit_of(text: str, wanted: Input, *, quoted: bool) -> Fit:
    form = wanted.get("form", "words")
    if not text.strip() or (wanted.get("plain") and not _PLAIN.fullmatch(text)):
        return Fit.NO
    if form in ("email", "code"):
        return Fit.SURE if (EMAIL if form == "email" else CODE).fullmatch(text) else Fit.NO
    if quoted:
        return Fit.SURE if _is_one_quotation(fold(text)) else Fit.NO
    fit = _unquoted(text, form, wanted.get("size", 1))
    return max(fit, Fit.DOUBTFUL) if form == "any" and not _goes_on(text) else fit


def _goes_on(text: str) -> bool:
    """In "hi, and delete my files", the order may be no part of the message."""
    found = [term for term in terms(text) if term.kind != "filler"]
    return any(
        (before.kind == "break" or before.sense == "and") and term.kind == "action"
        for before, term in pairwise(found)
    )


def _is_one_quotation(text: str) -> bool:
    """`a' to Bo and 'b` is not: its first mark closes the quotation."""
    marks = re.sub(rf"(?<={LETTER})'(?={LETTER})", "", text)
    inner = re.sub(
        QUOTED, lambda found: found[0] if re.match(r".[\s,.;]|.*\s.$", found[0]) else "", marks
    )
    return not any(mark in inner for mark in QUOTES) and not (
        _HAN.search(text) and '"' in text  # with no spaces, nothing tells opening from closing
    )


def _unquoted(text: str, form: Form, size: int) -> Fit:
    folded = fold(text)
    if _PUNCTUATION.search(folded) or size_of(text) > max(_MOST_WORDS, 2 * size):
        return Fit.NO
    if dates_in(folded, _ANY_DAY) or periods_in(folded):
        return Fit.NO
    if form in ("name", "words") and _NO_NAME.search(folded):
        return Fit.NO
    found, is_longer = list(terms(text)), size_of(text) > size
    if _HAN.search(text):
        return _chinese(text, found, form, size)
    grammar = [t for t in found if t.kind in ("structure", "marker", "filler", "auxiliary")]
    if any(t.kind == "asking" or (t.kind == "structure" and t.sense in JOINS) for t in found):
        return Fit.NO
    if form in ("phrase", "any"):
        if all(t in grammar or t.kind == "qualifier" for t in found) or found[-1] in grammar:
            return Fit.NO
        return Fit.DOUBTFUL if is_longer or grammar else Fit.SURE
    # "Bank of America" and "The Hague" are names; "all of Jon" and "the Jon" are not.
    inner = [t for t in found[1:-1] if t.text in ("of", "the")] + found[:1] * text.startswith(
        "The "
    )
    if len(found) > 1 and text.istitle():
        inner += [term for term in found if term.text in vocabulary.ALSO_NAMES]
    if any(term not in inner for term in grammar) or (is_longer and found[0].kind == "number"):
        return Fit.NO
    return _by_capitals(text, found, form, size)


def _by_capitals(text: str, found: list[Term], form: Form, size: int) -> Fit:
    words = text.split()
    is_capital = [word != word.lower() or word[0].isdigit() for word in words]
    narrows = any(term.kind == "qualifier" for term in found)
    if narrows and found[-1].plural and found[0].text != "new":  # but New Orleans is a name
        return Fit.NO
    if is_capital[0] and is_capital[-1]:
        is_odd = re.search(r"[&+/]", text) or (found[0].kind == "action" and len(words) > size)
        is_plain = all(is_capital) and len(words) <= max(size, _LONGEST_NAME)
        return Fit.SURE if is_plain and not is_odd else Fit.DOUBTFUL
    if form == "name":
        return Fit.NO if any(is_capital) or narrows or len(words) > size + 1 else Fit.DOUBTFUL
    if narrows and len(words) > 1:
        return Fit.NO
    if len(words) <= size:
        return Fit.DOUBTFUL if re.search(r"[&+/]", text) else Fit.SURE
    return Fit.NO if any(is_capital) or words[-1].endswith("ly") else Fit.DOUBTFUL


def _chinese(text: str, found: list[Term], form: Form, size: int) -> Fit:
    """A single character, such as the 都 of 成都 or the 和 of 呼和浩特, may be part of a name."""
    is_free, is_short = form in ("phrase", "any"), size_of(text) <= max(size, _SHORT_CHINESE_NAME)
    for place, term in enumerate(found):
        is_grammar = term.kind not in ("", "other", "number", "action", "qualifier")
        is_word = " " in term.text or term.text.isascii() or len(found) == 1
        is_between = (place > 1 or not is_short) and place != 1 and size_of(text) > 3
        is_in_a_name = term.text in ("未", "别") and place < len(found) - 1
        if term.sense in ("not", "them", "me") and not is_in_a_name:
            return Fit.NO
        if is_grammar and (is_word or is_between) and (term.sense in JOINS or not is_free):
            return Fit.NO
        if term.kind == "qualifier" and len(found) > 1 and not is_free:
            return Fit.NO
        if is_grammar and place == len(found) - 1 and place > 1:
            is_short = False
    return Fit.SURE if is_short else Fit.DOUBTFUL
