"""Parts of grammars that make a small model copy, where it would misspell or make up."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from forethought.text.language import HAN

NUMBER = 'answer ::= "-"? ([0-9]{1,24} | [0-9]{1,3} ("," [0-9]{3}){1,7}) ("." [0-9]{1,18})?'

_LONGEST_TEXT = 2500  # a grammar has a rule for each of its words
# A result is often JSON, where the "n" of a line break is no part of the next word.
_BREAK = re.compile(r'\\[nrt\\]|["{}\[\]\\\x00-\x1f，。；：]|[,;:>] ')
_WORD = re.compile(r"[A-Za-z0-9]+|.")
_FIGURE = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_NEEDS_REWRITING = re.compile(
    r"hundred|thousand|illion|[0-9](?:k|m|bn)\b|[0-9] [0-9]|[百千万亿０-９]", re.IGNORECASE
)
_SPELT_OUT = re.compile(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b|[一二两三四五六七八九十]",
    re.IGNORECASE,
)


class Copying(NamedTuple):
    characters: str = ""
    """If it has any Chinese ones, no others may be written: a rare one is often swapped."""
    search: str | None = None
    """The tool whose query is held to them too."""
    subject: str = ""
    """What that query must begin with."""

    def any_but(self, excluded: str) -> str:
        allowed = "".join(sorted(set(HAN.findall(self.characters))))
        return rf"([^{excluded}\u3400-\u9fff] | [{allowed}])" if allowed else f"[^{excluded}]"

    def query(self) -> str:
        letter = self.any_but(r'"\\\x00-\x1f')
        return rf'{literal(literal(self.subject)[:-1])} ({letter} | "\\" ["\\]){{0,200}} "\""'


def figure_rule(text: str) -> str | None:
    """The rule `answer`: a number in `text`, or a small one, as that may be spelt out there."""
    if len(text) > _LONGEST_TEXT or _NEEDS_REWRITING.search(text):
        return NUMBER
    figures = {form for found in _FIGURE.findall(text) for form in (found, found.replace(",", ""))}
    listed = " | ".join(map(literal, sorted(figures)))
    if not figures:
        return NUMBER if _SPELT_OUT.search(text) else None
    return f'answer ::= "-"? ({listed} | [0-9]{{1,2}})'


def excerpt_rule(text: str, *, without: str | None) -> str | None:
    """The rule `answer`: a few words of `text`, that leave out `without`."""
    if len(text) > _LONGEST_TEXT:
        return None
    starts, rules = [], []
    if without:  # but not "Ann" out of "Annapolis"
        text = re.sub(rf"(?<![A-Za-z]){re.escape(without)}(?![a-rt-z]|s[a-z])", "\n", text)
    for number, phrase in enumerate(_BREAK.split(text)):
        words = _WORD.findall(phrase.strip())
        for place, word in enumerate(words):
            rest = f" w{number}-{place + 1}?" if place + 1 < len(words) else ""
            rules.append(f"w{number}-{place} ::= {literal(word)}{rest}")
            starts += [] if word.isspace() else [f"w{number}-{place}"]
    return "\n".join([f"answer ::= {' | '.join(starts)}", *rules]) if starts else None


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
