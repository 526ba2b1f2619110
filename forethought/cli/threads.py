"""Named conversations, in SQLite in the user's data folder."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from platformdirs import user_data_path

from forethought.cli.choices import Choices
from forethought.errors import ConfigurationError, ForethoughtError

_CHOICES_KEY = "forethought_choices"


def database_path() -> Path:
    chosen = os.environ.get("FORETHOUGHT_DATA")
    folder = Path(chosen).expanduser() if chosen else user_data_path("forethought")
    return folder / "threads.sqlite"


@asynccontextmanager
async def open_saver(thread: str | None) -> AsyncIterator[BaseCheckpointSaver[Any]]:
    """Even a run with no name can pause, so it gets a checkpointer in memory."""
    if thread is None:
        yield InMemorySaver()
        return
    if not thread.strip():
        raise ConfigurationError("A thread's name cannot be empty.")
    path = database_path()
    advice = "FORETHOUGHT_DATA chooses another folder."
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise ForethoughtError(f"Cannot keep threads in {path}: {error}. {advice}") from error
    try:
        async with AsyncSqliteSaver.from_conn_string(str(path)) as saver:
            yield saver
    except sqlite3.Error as error:
        raise ForethoughtError(f"Cannot keep threads in {path}: {error}. {advice}") from error


def config_for(thread: str | None, choices: Choices) -> RunnableConfig:
    """LangGraph copies the metadata into each checkpoint, so the options are stored with it."""
    return {
        "configurable": {"thread_id": thread or "unnamed"},
        "metadata": {_CHOICES_KEY: choices.to_json()},
    }


async def stored_choices(saver: BaseCheckpointSaver[Any], thread: str | None) -> Choices | None:
    stored = await saver.aget_tuple({"configurable": {"thread_id": thread or "unnamed"}})
    text = stored and stored.metadata.get(_CHOICES_KEY)
    return Choices.from_json(str(text)) if text else None
