"""Make a request fit a window: its oldest turns go first, and then long texts are shortened."""

import math
from collections.abc import Sequence

from forethought.models.prompt import LEFT_OUT, Part, flexible, shrink, size_of, tokens_of

_SHARE_OF_THIS_TURN = 0.75
"""Of the room beside the fixed parts, so much is this turn's if it needs it."""
_LEAST_SHARE = 0.1
_SHRINKINGS = 3


def fit(parts: Sequence[Part], room: float) -> Sequence[Part]:
    """`parts` within `room` tokens, or as near as their fixed ones allow."""
    if tokens_of(parts) <= room:
        return parts
    if kept := first_kept(parts, room):
        first = next(n for n, part in enumerate(parts) if part.turn is not None)
        last = next(n for n, part in enumerate(parts) if part.turn == kept)
        parts = [*parts[:first], flexible(LEFT_OUT), *parts[last:]]
    # The estimate is cautious, so a request whose fixed parts fill the room may yet be taken.
    room = max(room, tokens_of(part for part in parts if part.fixed) + room * _LEAST_SHARE)
    for _ in range(_SHRINKINGS):
        if (tokens := tokens_of(parts)) <= room:
            break
        parts = shrink(parts, int(size_of(parts) * max(room, 0) / tokens * 0.97))
    return parts


def first_kept(parts: Sequence[Part], room: float, share: float = 1) -> str | None:
    """The earlier turn with which `parts` must begin in order to fit, or None if none need go.

    Those that stay get at most `share` of the room that is left for them. The last always stays.
    """
    turns = sizes_of_turns(parts)
    free = room - tokens_of(part for part in parts if part.fixed)
    others = tokens_of(part for part in parts if part.turn is None and not part.fixed)
    left, total = free - min(others, free * _SHARE_OF_THIS_TURN), sum(turns.values())
    if len(turns) < 2 or total <= left:
        return None
    # Turns go in large steps, counted from the thread's start. So the same turn comes first for
    # many requests, which providers' prompt caches need, and nothing has to be remembered.
    step = 2 ** int(math.log2(max(free / 3, 1)))
    excess = math.ceil((total + tokens_of([flexible(LEFT_OUT)]) - left * share) / step) * step
    for name, size in turns.items():
        if excess <= 0:
            return name
        excess -= size
    return next(reversed(turns))


def sizes_of_turns(parts: Sequence[Part]) -> dict[str, int]:
    """In tokens, for each earlier turn among `parts`."""
    sizes: dict[str, int] = {}
    for part in parts:
        if part.turn is not None:
            sizes[part.turn] = sizes.get(part.turn, 0) + tokens_of([part])
    return sizes
