"""Named conversations, in SQLite in the user's data folder."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from platformdirs import user_data_path

from forethought.cli.choices import Choices
from forethought.errors import ConfigurationError, ForethoughtError

_CHOICES_KEY = "forethought_choices"


@asynccontextmanager
async def open_saver(thread: str | None) -> AsyncIterator[BaseCheckpointSaver[Any]]:
    """Open the checkpointer, and lock the thread against other processes.

    Even a run with no name can pause, so it gets a checkpointer in memory.
    """
    if thread is None:
        yield InMemorySaver()
        return
    if not thread.strip():
        raise ConfigurationError("A thread's name cannot be empty.")
    chosen = os.environ.get("FORETHOUGHT_DATA")
    folder = Path(chosen).expanduser() if chosen else user_data_path("forethought")
    path = folder / "threads.sqlite"
    unusable = "Cannot keep threads in {}: {}. FORETHOUGHT_DATA chooses another folder."
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            held.enter_context(_lock_of(thread, folder))
        except Timeout:
            raise ForethoughtError(
                f"The thread {thread!r} is in use by another forethought command. "
                "Wait for that to end, or choose another thread."
            ) from None
        except OSError as error:
            raise ForethoughtError(unusable.format(path, error)) from error
        try:
            async with AsyncSqliteSaver.from_conn_string(str(path)) as saver:
                # SQLite refuses, without waiting, one of two processes that set up a new file.
                with FileLock(folder / "locks" / "setup"):
                    await saver.setup()
                yield saver
        except sqlite3.Error as error:
            raise ForethoughtError(unusable.format(path, error)) from error


def _lock_of(thread: str, folder: Path) -> FileLock:
    """Make a thread's lock. Its file is named by a digest, since a thread may have any name."""
    name = hashlib.sha256(thread.encode("utf-8", "surrogatepass")).hexdigest()[:32]
    return FileLock(folder / "locks" / name, timeout=0)


def config_for(thread: str | None, choices: Choices) -> RunnableConfig:
    """Make a run's config, with the choices as metadata, which LangGraph stores in checkpoints."""
    return {
        "configurable": {"thread_id": thread or "unnamed"},
        "metadata": {_CHOICES_KEY: choices.to_json()},
    }


async def stored_choices(saver: BaseCheckpointSaver[Any], thread: str | None) -> Choices | None:
    stored = await saver.aget_tuple({"configurable": {"thread_id": thread or "unnamed"}})
    text = stored and stored.metadata.get(_CHOICES_KEY)
    return Choices.from_json(str(text)) if text else None
