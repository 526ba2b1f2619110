"""Reading and writing text for models: pure functions."""

MAX_REPLY_CHARS = 1_000_000
MAX_NESTING = 64


class Unreadable(Exception):
    """A model's reply cannot be used. The message tells the model why, so that it tries again."""

    in_a_call = False
    """The fault is inside what was certainly a tool call."""


class CutOff(Unreadable):
    """The reply ends in the middle."""

    def __init__(self) -> None:
        super().__init__("The reply was cut off before its end. Write it again, more briefly.")
