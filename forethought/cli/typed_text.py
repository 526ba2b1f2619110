"""What a person typed, where the locale cannot decode it.

A bare container or a cron job has the C locale, which names ASCII, and passes UTF-8 all the same.
"""

from __future__ import annotations

import argparse
import os

# Paths are left out: the system needs them back as they came.
_TEXT_ARGUMENTS = (
    *("question", "thread", "input", "approve_tool"),
    *("question_column", "answer_column", "sheet", "delimiter"),
)


def decode_typed(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("utf-8", "backslashreplace")


def with_text_decoded(args: argparse.Namespace) -> argparse.Namespace:
    values = dict(vars(args))
    for name in _TEXT_ARGUMENTS:
        if given := values.get(name):
            values[name] = _decoded(given) if isinstance(given, str) else [*map(_decoded, given)]
    return argparse.Namespace(**values)


def _decoded(argument: str) -> str:
    """Python passes on each byte that it could not decode as a lone surrogate."""
    has_raw_bytes = any("\udc80" <= char <= "\udcff" for char in argument)
    return decode_typed(os.fsencode(argument), "utf-8") if has_raw_bytes else argument
