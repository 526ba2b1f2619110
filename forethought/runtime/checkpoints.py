"""Watch a checkpointer: which results it has stored, and whether it still has a whole thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import wraps
from typing import Any

from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    CheckpointTuple,
    DeltaChannelHistory,
    TranscriptConflictError,
)

from forethought.errors import CheckpointError
from forethought.runtime.faults import describe

_Histories = Mapping[str, DeltaChannelHistory]


class WatchedSaver(BaseCheckpointSaver[Any]):
    """Stands in for a checkpointer during one run of a graph, and passes every call on to it."""

    def __init__(self, saver: BaseCheckpointSaver[Any]) -> None:
        self.watched = saver
        self._awaited: dict[str, Future[None]] = {}

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__
        if name in _OWN_NAMES:
            return own(self, name)
        theirs = getattr(own(self, "watched"), name)
        if name in _WRITES:
            return _WRITES[name](self, theirs)
        return theirs

    def when_stored(self, task_id: str) -> Future[None]:
        """Done once the task's next write is stored, or failed with a `CheckpointError`."""
        return self._awaited.setdefault(task_id, Future())

    def get_delta_channel_history(self, *, config: Any, channels: Any) -> _Histories:
        histories = self.watched.get_delta_channel_history(config=config, channels=channels)
        _check_whole(histories, self.watched.get_tuple(config))
        return histories

    async def aget_delta_channel_history(self, *, config: Any, channels: Any) -> _Histories:
        histories = await self.watched.aget_delta_channel_history(config=config, channels=channels)
        _check_whole(histories, await self.watched.aget_tuple(config))
        return histories

    @contextmanager
    def _writing(self, arguments: tuple[Any, ...]) -> Iterator[None]:
        task_id = arguments[2] if len(arguments) > 2 and isinstance(arguments[2], str) else ""
        stored = self._awaited.pop(task_id, None) or Future()
        try:
            yield
        except BaseException as error:
            stored.set_exception(failure := _write_failure(error))
            if not isinstance(error, Exception) or isinstance(error, _NO_FAILURES):
                raise
            raise failure from error
        stored.set_result(None)

    # `wraps` keeps the signature, from which LangGraph learns which arguments a saver takes.
    def _blocking(self, write: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(write)
        def watched(*arguments: Any, **options: Any) -> Any:
            with self._writing(arguments):
                return write(*arguments, **options)

        return watched

    def _awaiting(self, write: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(write)
        async def watched(*arguments: Any, **options: Any) -> Any:
            with self._writing(arguments):
                return await write(*arguments, **options)

        return watched


_OWN_NAMES = {"watched", "_awaited", "__class__", *vars(WatchedSaver)}
_WRITES = {
    **dict.fromkeys(("put", "put_writes"), WatchedSaver._blocking),
    **dict.fromkeys(("aput", "aput_writes"), WatchedSaver._awaiting),
}
# LangGraph mends the first itself. The second says that the saver lacks this mode.
_NO_FAILURES = (TranscriptConflictError, NotImplementedError, CheckpointError)


def _write_failure(error: BaseException) -> CheckpointError:
    failure = CheckpointError(
        f"The checkpointer could not store the run ({describe(error)}), so no new step was "
        "started. Once it can, resume the run: only the calls that were in flight run again."
    )
    failure.__cause__ = error
    return failure


def _check_whole(histories: _Histories, saved: CheckpointTuple | None) -> None:
    """Raise if fewer changes were found than the checkpoint has counted."""
    counters = (saved and saved.metadata.get("counters_since_delta_snapshot")) or {}
    for name, history in histories.items():
        updates, _ = counters.get(name, (0, 0))
        if "seed" not in history and len(history["writes"]) < updates:
            raise CheckpointError(
                f"This thread's {name} cannot be rebuilt, because its older checkpoints are gone. "
                "A thread is stored as its changes, so it needs them all: use no shallow saver, "
                'and no pruning such as "keep_latest". Restore them, or start a new thread.'
            )
