"""Grammars that make a small model copy a fact out of a text, where it would alter it."""

import re
from collections.abc import Mapping

from forethought.profiles.small.grammars import any_but, literal
from forethought.text.language import HAN

_CANNOT = r'"CANNOT: " [^\n]{1,200}'
_ANY_NUMBER = '("0" | [1-9] ([0-9]{0,23} | [0-9]{0,2} ("," [0-9]{3}){1,7})) ("." [0-9]{1,18})?'
FIGURE = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_NEEDS_REWRITING = re.compile(
    r"hundred|thousand|illion|[0-9](?:k|m|bn)\b|[0-9] [0-9]|[百千万亿]", re.IGNORECASE
)
_LONGEST_TEXT = 2500  # a grammar has a rule for each of its words
# A result is often JSON, where the "n" of a line break is no part of the next word.
_BREAK = re.compile(r'\\[nrt\\]|["{}\[\]\\\x00-\x1f，。；：]|[;:>] ')
_OFFERS = re.compile(r" or |还是")
_WORD = re.compile(r"[A-Za-z0-9]+|.")


def number_grammar(evidence: Mapping[str, str]) -> str:
    """A number in the evidence, or a small one in words. Left free, 46.50 becomes 4650."""
    told = "\n".join(evidence.values())
    found = {figure.replace(",", "") for figure in FIGURE.findall(told)}
    copied = (literal(re.sub("^0+(?=[0-9])", "", figure)) for figure in sorted(found))
    figures = " | ".join([*copied, "[1-9]? [0-9]"])
    number = _ANY_NUMBER if _NEEDS_REWRITING.search(told) else figures
    return f'root ::= "-"? ({number}) | {_CANNOT}'


def fact_grammar(goal: str, evidence: Mapping[str, str]) -> str | None:
    """For `subject > question?`, an excerpt. For another question, the evidence's characters."""
    told, (subject, _, question) = "\n".join(evidence.values()), goal.partition(" > ")
    if not (told and goal.endswith(("?", "？"))):
        return None
    if question[:1].isalpha() and len(told) <= _LONGEST_TEXT:
        # The subject is no answer, unless it is of the kind asked for: "Fir School > which school?"
        if subject and "".join(_WORD.findall(subject)[-1:]).casefold() not in question.casefold():
            told = re.sub(rf"(?<![A-Za-z]){re.escape(subject)}(?![a-rt-z]|s[a-z])", "\n", told)
        return _excerpts(told, question)
    return "root ::= (" + any_but(r"\x00", goal + told) + ")+" if HAN.search(told) else None


def _excerpts(text: str, question: str) -> str:
    starts, rules = ['"yes"', '"no"', _CANNOT], []
    for number, phrase in enumerate(_BREAK.split(text)):
        whole = rf"(?<![A-Za-z0-9]){re.escape(phrase.strip())}(?![A-Za-z0-9])"
        is_echo = re.search(whole, question) and not _OFFERS.search(question)  # such as a heading
        words = [] if is_echo else _WORD.findall(phrase.strip())
        for place, word in enumerate(words):
            rest = f" w{number}-{place + 1}?" if place + 1 < len(words) else ""
            rules.append(f"w{number}-{place} ::= {literal(word)}{rest}")
            starts += [] if word.isspace() else [f"w{number}-{place}"]
    return "\n".join([f"root ::= {' | '.join(starts)}", *rules])
