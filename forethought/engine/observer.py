"""Let a recorder follow a run more closely than its events allow."""

from contextvars import ContextVar
from typing import Any, Protocol


class Observer(Protocol):
    """It is called in the context of the work, so it can tell parallel steps apart."""

    def node_began(self, run: Any) -> None:
        """A node's logic is about to get this `NodeRun`."""

    def reply_refused(self, role: str, reason: str) -> None:
        """The last reply of this role's model could not be used."""


current_observer: ContextVar[Observer | None] = ContextVar("observer", default=None)
