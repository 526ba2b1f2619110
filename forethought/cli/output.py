"""Write to the terminal. Text from models, tools and files stays text."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from enum import IntEnum
from typing import Any, TextIO

# Escape sequences and direction overrides could redraw or disguise what a person approves.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Exit(IntEnum):
    DONE = 0
    ERROR = 1
    USAGE = 2
    PARTIAL = 3
    PAUSED = 4
    INTERRUPTED = 130


@contextmanager
def own_stdout() -> Iterator[TextIO]:
    """Standard output for the answer alone: what tools and their subprocesses print goes aside."""
    out: TextIO = sys.stdout
    with ExitStack() as stack:
        if sys.stdout is sys.__stdout__:
            out.flush()
            copy = os.fdopen(os.dup(1), "w", encoding=out.encoding, errors="backslashreplace")
            out = stack.enter_context(copy)
            os.dup2(2, 1)
            stack.callback(os.dup2, copy.fileno(), 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield out


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    line = harmless(" ".join(text[: width and 4 * width].split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def say(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)


def print_answer(text: str, out: TextIO) -> None:
    print(harmless(text) if out.isatty() else text, file=out, flush=True)


def print_json(value: Any, out: TextIO) -> None:
    only_ascii = not (out.encoding or "").lower().startswith("utf")
    print(json.dumps(value, ensure_ascii=only_ascii, default=str), file=out, flush=True)
