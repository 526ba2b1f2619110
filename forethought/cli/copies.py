"""The environment of `compare` on the command line: a copy of what each run may write to."""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_core.tools import BaseTool

import forethought
from forethought.cli.choices import Choices
from forethought.comparison.end_state import UNCHANGED, BadCheck, QueryFailed, State, is_condition
from forethought.comparison.task import Task, is_check_column
from forethought.errors import ConfigurationError


def check_of(task: Task) -> str:
    """The task's check of the end state, or an empty string."""
    cells = (v for name, v in task.extra.items() if is_check_column(name))
    return str(next(cells, None) or "").strip()


@dataclass
class Copies:
    """Gives each run its own copy of a SQLite file, a folder, or both.

    Its fields are part of each saved run's key, so other content means a new run.
    """

    database: Path | None
    folder: Path | None
    replaced: Sequence[str] = ()
    """The names of built-in tools that the user's own take the place of."""
    start: str = field(init=False)
    """The digest of what the originals hold."""

    def __post_init__(self) -> None:
        with self._copy() as state:
            self.start = state.digest()

    @classmethod
    def of(cls, choices: Choices) -> Copies | None:
        """The copies that the flags call for, if anything that can be copied may be written."""
        flags, database, folder = choices.builtin, None, None
        if flags.get("write_database"):
            from forethought.tools.builtin.database.opening import writable_sqlite_file

            database = writable_sqlite_file(flags["database"])
        if flags.get("write_files"):
            folder = Path(flags["files"])
        return (
            cls(database, folder, list(choices.own_tools().specs)) if database or folder else None
        )

    @cached_property
    def tool_names(self) -> set[str]:
        return {tool.name for tool in self._tools(State(self.database, self.folder))}

    def __str__(self) -> str:
        return " and ".join(str(place) for place in (self.database, self.folder) if place)

    @contextmanager
    def __call__(self, task: Task) -> Iterator[tuple[list[BaseTool], _Check]]:
        with self._copy() as state:
            yield self._tools(state), _Check(task, state, self)

    def wanted(self, statements: str) -> str:
        """The digest of the state that these statements make of the originals."""
        if statements.lower() == UNCHANGED:
            return self.start
        with self._copy() as state:
            return state.digest(after=statements)

    def _tools(self, state: State) -> list[BaseTool]:
        tools = []
        if state.database:
            tools += forethought.create_database_tools(state.database, allow_writes=True)
        if state.folder:
            tools += forethought.create_file_tools(state.folder, allow_writes=True)
            tools.append(forethought.create_read_rows(state.folder))
        return [tool for tool in tools if tool.name not in self.replaced]

    @contextmanager
    def _copy(self) -> Iterator[State]:
        with TemporaryDirectory(prefix="forethought-", ignore_cleanup_errors=True) as place:
            state = State(
                self.database and Path(place, "database"), self.folder and Path(place, "folder")
            )
            try:
                if self.database and state.database:
                    _copy_database(self.database, state.database)
                if self.folder and state.folder:
                    _copy_folder(self.folder.resolve(), state.folder)
            except (OSError, sqlite3.Error) as error:
                raise ConfigurationError(
                    f"Each run needs its own copy of {self}, and none can be made: {error!s:.400}"
                ) from error
            yield state


@dataclass
class _Check:
    task: Task
    state: State
    copies: Copies

    def __call__(self, answer: str) -> bool | None:
        """Fail a wrong end state. Otherwise the expected answer decides, if there is one."""
        return None if self._is_right and self.task.accepted else self._is_right

    def wrong_change(self) -> bool | None:
        if self._is_right or self._end == self.copies.start:
            return False
        return None if self._is_right is None else True

    @cached_property
    def _end(self) -> str:
        return self.state.digest()

    @cached_property
    def _is_right(self) -> bool | None:
        if not (check := check_of(self.task)):
            return None
        try:
            if is_condition(check):
                return self.state.holds(check)
            return self._end == self.copies.wanted(check)
        except BadCheck as error:
            if isinstance(error, QueryFailed) and self._end != self.copies.start:
                return False
            raise ConfigurationError(
                f"The check of task {self.task.id} cannot be used: {error}. A check is a SELECT, "
                f"the SQL that makes the right change, or the word {UNCHANGED}. "
                "A column that holds something else needs another name."
            ) from error


def _copy_database(source: Path, target: Path) -> None:
    """Copy through SQLite, since recent rows may be in a write-ahead log beside the file."""
    with (
        closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        # A read gives up on a locked database, where a backup would wait for ever.
        original.execute("BEGIN").execute("SELECT count(*) FROM sqlite_master")
        original.backup(copy)


def _copy_folder(source: Path, target: Path) -> None:
    """Copy what the file tools can reach: no hidden file, and no link that leads outside."""
    target.mkdir()
    for parent, folders, files in os.walk(source):
        for path in (Path(parent, name) for name in (*folders, *files) if name[0] != "."):
            copy, real = target / path.relative_to(source), Path(os.path.realpath(path))
            if path.is_symlink():
                if real.is_relative_to(source):
                    copy.symlink_to(target / real.relative_to(source))
            elif path.is_dir():
                copy.mkdir()
            elif path.is_file():
                shutil.copy(path, copy)
        # The folder may hold the temporary one.
        folders[:] = [n for n in folders if n[0] != "." and Path(parent, n) != target.parent]
