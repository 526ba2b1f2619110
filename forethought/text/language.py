"""Tell Chinese from other languages, to choose examples and fixed sentences."""

from __future__ import annotations

import re

HAN = re.compile(r"[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
_WORD = re.compile(r"[A-Za-z]+")


def is_chinese(text: str) -> bool:
    """A Chinese name in an English question does not count, nor the reverse."""
    sample = text[:500] + text[500:][-500:]
    if _KANA_OR_HANGUL.search(sample):
        return False
    return len(HAN.findall(sample)) > len(_WORD.findall(sample))
