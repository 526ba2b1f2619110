"""Split text into the terms that a search matches."""

from __future__ import annotations

import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
"""The option that makes an SQLite FTS5 table stem English words."""

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"(?P<cjk>[{_CJK}]+)|[^\W_{_CJK}]+")
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?!\d)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMMON = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "by",
        "did",
        "do",
        "does",
        "for",
        "from",
        "has",
        "have",
        "how",
        "in",
        "is",
        "it",
        "many",
        "much",
        "of",
        "on",
        "or",
        "s",
        "that",
        "the",
        "to",
        "was",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "with",
        "的",
        "了",
        "是",
        "在",
        "有",
        "和",
        "多少",
        "什么",
        "哪里",
    ]
)


def text_terms(text: str) -> list[str]:
    """The terms of a text that is searched."""
    joined = [number.replace(",", "") for number in _THOUSANDS.findall(text)]
    return _terms(text, single_characters=True) + joined


def query_terms(query: str) -> list[str]:
    """Each term once, without the commonest words unless there are no others."""
    query = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), query)
    terms = list(dict.fromkeys(_terms(query, single_characters=False)))
    return [term for term in terms if term not in _COMMON] or terms


def split_names(text: str) -> str:
    """`text` with the words of `getUserID` and `user_id` apart."""
    return _HUMP.sub(" ", text).replace("_", " ")


def stemmed(texts: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each list of terms as stems. SQLite has the only stemmer in the standard library."""
    stems: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5(terms, {TOKENIZER})")
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(texts, instance)")
        rows = enumerate(map(" ".join, texts))
        database.executemany("INSERT INTO texts (rowid, terms) VALUES (?, ?)", rows)
        for index, stem in database.execute("SELECT doc, term FROM stems ORDER BY doc, offset"):
            stems[index].append(stem)
    return stems


def _terms(text: str, *, single_characters: bool) -> list[str]:
    """Words, and for Chinese every pair of neighbours: that needs no dictionary of names."""
    terms = []
    for match in _TERM.finditer(unicodedata.normalize("NFKC", text).casefold()):
        word = match[0]
        if match["cjk"] and len(word) > 1:
            terms += [word[index : index + 2] for index in range(len(word) - 1)]
            terms += word if single_characters else ""
        else:
            terms.append(word)
    return terms
