"""The app's own keys of the state, as they stand while a node runs.

LangGraph applies a node's update when the node ends, but a plan's steps and agents all run inside
one. So their writes are applied here at once, stored with the task or the nested graph that made
them, and given to LangGraph together by the outermost node.
"""

import copy
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast
from uuid import uuid4

from langchain_core.messages import BaseMessage, RemoveMessage, convert_to_messages
from langgraph.channels import BaseChannel
from langgraph.graph.message import REMOVE_ALL_MESSAGES, add_messages
from langgraph.types import Overwrite

from forethought.runtime.slots import Slots
from forethought.state import Write

OVERWRITE = "__overwrite__"
"""LangGraph's `Overwrite` as a dictionary's key, which a front end can read as JSON."""


class AppState:
    """The values of the app's keys, and the thread's messages, after every write so far."""

    def __init__(
        self,
        channels: Mapping[str, BaseChannel[Any, Any, Any] | None],
        values: Mapping[str, Any],
        messages: Sequence[BaseMessage],
    ) -> None:
        """`channels` has each key, with its channel if that has a reducer."""
        self.channels, self._first = channels, (values, messages)
        self.values, self.messages = values, messages
        self._writes: dict[str, Write] = {}
        self._lock = threading.Lock()
        self.turn_taking = Slots(1)
        """Held while a hook reads and writes, so that parallel steps lose no count."""

    def write(self, update: Mapping[str, Any]) -> Write:
        """Apply `update`, whose messages have their ids."""
        update = {
            key: {OVERWRITE: new.value} if isinstance(new, Overwrite) else new
            for key, new in update.items()
        }
        with self._lock:
            order = max(time.time_ns(), self._latest() + 1)
            write = Write(id=uuid4().hex, order=order, update=update)
            self._apply(write)
        return write

    def catch_up(self, writes: Iterable[Write]) -> None:
        """Apply those of `writes` that are new, as they are after a resume."""
        with self._lock:
            new = [write for write in writes if write["id"] not in self._writes]
            if any(write["order"] < self._latest() for write in new):
                new += self._writes.values()
                self._writes, (self.values, self.messages) = {}, self._first
            for write in sorted(new, key=lambda write: write["order"]):
                self._apply(write)

    def changes(self) -> dict[str, Any]:
        """All the writes as one update. A node can write each key only once."""
        written: dict[str, list[Any]] = {}
        for write in self._writes.values():
            for key, value in write["update"].items():
                written.setdefault(key, []).append(value)
        update = {key: values[-1] for key, values in written.items()}
        for key, values in written.items():
            if key == "messages":
                update[key] = [message for messages in values for message in messages]
            elif self.channels[key] and len(values) > 1:
                update[key] = {OVERWRITE: self.values[key]}
        return update

    def _latest(self) -> int:
        return next(reversed(self._writes.values()))["order"] if self._writes else 0

    def _apply(self, write: Write) -> None:
        values = dict(self.values)
        for key, value in write["update"].items():
            if key == "messages":
                self.messages = merged(self.messages, value)
            elif kind := self.channels[key]:
                # A copy, as some reducers change their first argument.
                channel = (
                    kind.from_checkpoint(copy.copy(values[key])) if key in values else kind.copy()
                )
                channel.update([value])
                values[key] = channel.get()
            else:
                values[key] = value
        self.values, self._writes[write["id"]] = values, write


def as_messages(update: Any) -> list[BaseMessage]:
    """A value that is written to `messages`, as messages with ids."""
    if isinstance(update, Overwrite):
        return [RemoveMessage(REMOVE_ALL_MESSAGES), *as_messages(update.value)]
    messages = convert_to_messages(update if isinstance(update, list) else [update])
    return [m if m.id else m.model_copy(update={"id": str(uuid4())}) for m in messages]


def merged(messages: Sequence[BaseMessage], update: Sequence[BaseMessage]) -> list[BaseMessage]:
    """`messages` as the state will have them after `update`."""
    known = {REMOVE_ALL_MESSAGES, *(m.id for m in (*messages, *update) if m.type != "remove")}
    kept: Any = [message for message in update if message.id in known]
    return cast(list[BaseMessage], add_messages(cast(Any, list(messages)), kept))
