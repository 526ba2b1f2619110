"""What a comparison says while it works."""

from __future__ import annotations

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What `compare` passes to its `progress` function: once at the start, then after each run.

    Attributes:
        done: The runs that this call has made so far.
        total: The runs that it has to make, without the reused ones.
        message: One line for a person.
    """

    done: int
    total: int
    message: str


def print_progress(progress: Progress) -> None:
    count = f"[{progress.done}/{progress.total}] " if progress.done else ""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in progress.message)
    print(count + text, file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    places = next((p for p in range(2, 9) if amount >= 10 ** (1 - p)), 8)
    return f"${amount:,.{places}f}" if amount else "$0"
