"""Split text into the terms that a search matches."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"(?P<cjk>[{_CJK}]+)|[^\W_{_CJK}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?!\d)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMMON = frozenset(
    """a an and are as at be by did do does for from has have how in is it many much of on or s
    that the to was were what when where which who with 的 了 是 在 有 和 多少 什么 哪里""".split()  # noqa: SIM905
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


@lru_cache(maxsize=50_000)
def stem(term: str) -> str:
    """The term's Porter stem, without accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", term))
    stemmer = snowballstemmer.stemmer("porter")  # a new one, as it is not thread-safe
    return str(stemmer.stemWord(bare)) if len(bare) > 2 else bare  # "us" is no plural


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
