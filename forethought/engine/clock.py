"""The time that a turn's models and programs are told."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from forethought.errors import ConfigurationError

Now = datetime | Callable[[], datetime] | Literal[False] | None
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def check_now(given: object) -> None:
    if not (given is None or given is False or isinstance(given, datetime) or callable(given)):
        raise ConfigurationError(f"now must be a datetime, a function or False, not {given!r}.")


def read_clock(given: Now) -> str:
    """The time of a turn that begins, as it is stored."""
    moment = given() if callable(given) else given or datetime.now().astimezone()
    if not isinstance(moment, datetime):
        raise ConfigurationError(f"The function for now must return a datetime, not {moment!r}.")
    return moment.isoformat()


def time_note(moment: datetime) -> str:
    """What follows the request. Before it, a new time would spoil a provider's prompt cache."""
    return f"(Now: {_DAYS[moment.weekday()]} {moment.isoformat(' ', 'minutes')})"
