"""Ranked search over a folder of text and Markdown files."""

from __future__ import annotations

import os
import sqlite3
import threading
from pathlib import Path

from langchain_core.tools import BaseTool, ToolException, tool
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError
from forethought.tools.options import tool_options
from forethought.tools.passages import SUFFIXES, document_files, passages_of
from forethought.tools.terms import TOKENIZER, query_terms, text_terms

_QUERY_TERMS = 200
# A passage that scores below this share of the best one is noise, and costs tokens.
_RELEVANCE = 0.5


class Passage(TypedDict):
    file: str
    text: str


def create_search_docs(folder: str | os.PathLike[str], *, max_results: int = 3) -> BaseTool:
    """Make the tool `search_docs(query)` for the files in `folder` and below it."""
    root = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111  (Path's raises on ~nobody)
    if not root.is_dir():
        raise ConfigurationError(f"There is no folder at {os.fspath(folder)}.")
    if next(document_files(root), None) is None:
        raise ConfigurationError(f"{os.fspath(folder)} has no {', '.join(SUFFIXES)} files.")
    if max_results < 1:
        raise ConfigurationError(f"max_results must be 1 or more, not {max_results}.")
    index = _Index(root)

    @tool
    def search_docs(query: str) -> list[Passage]:
        """Look up any fact in the user's documents, by keywords. Gives the best passages."""
        found = index.search(query, max_results)
        if not found:
            raise ToolException(f"Nothing in the documents matches {query!r}. Try other words.")
        return [Passage(file=file, text=text) for file, text in found]

    return tool_options(read_only=True)(search_docs)


class _Index:
    """SQLite FTS5 in memory. Each search first reads the files that changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._read: dict[str, tuple[int, int]] = {}
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(file UNINDEXED, text UNINDEXED, terms, "
            f"{TOKENIZER})"
        )

    def search(self, query: str, count: int) -> list[tuple[str, str]]:
        terms = query_terms(query)[:_QUERY_TERMS]
        if not terms:
            return []
        with self._lock:
            self._refresh()
            rows = self._database.execute(
                "SELECT file, text, -rank FROM passages WHERE passages MATCH ? "
                "ORDER BY rank LIMIT ?",
                (" OR ".join(f'"{term}"' for term in terms), count),
            ).fetchall()
        return [(file, text) for file, text, score in rows if score >= _RELEVANCE * rows[0][2]]

    def _refresh(self) -> None:
        now = {}
        for path in document_files(self._root):
            name = path.relative_to(self._root).as_posix().encode("utf-8", "replace").decode()
            try:
                status = path.stat()
            except OSError:  # deleted since it was listed
                continue
            now[name] = (status.st_mtime_ns, status.st_size)
            if now[name] != self._read.get(name):
                self._replace(name, passages_of(path))
        for name in self._read.keys() - now.keys():
            self._replace(name, [])
        self._read = now

    def _replace(self, name: str, passages: list[str]) -> None:
        if name in self._read:
            self._database.execute("DELETE FROM passages WHERE file = ?", (name,))
        title = name.rpartition(".")[0]
        rows = [(name, text, " ".join(text_terms(f"{title} {text}"))) for text in passages]
        self._database.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)
