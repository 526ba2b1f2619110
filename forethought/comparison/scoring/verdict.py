"""What the rule can say of an answer."""

from enum import IntEnum


class Verdict(IntEnum):
    """Worst first. The two in the middle are unsure: the answer has rival values."""

    WRONG = 0
    DOUBTFUL = 1
    LIKELY = 2
    RIGHT = 3

    @property
    def sure(self) -> bool:
        return self in (Verdict.WRONG, Verdict.RIGHT)

    @property
    def right(self) -> bool:
        """The better reading, sure or not."""
        return self >= Verdict.LIKELY
