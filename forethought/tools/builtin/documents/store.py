"""The index's tables, in SQLite with FTS5."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from forethought.tools.builtin.documents.listing import listing_order, name_of

_TABLES = """
CREATE TABLE IF NOT EXISTS files (
    key BLOB PRIMARY KEY, stamp TEXT, problem TEXT, first_row INTEGER, last_row INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS problems ON files (problem) WHERE problem IS NOT NULL;
CREATE VIRTUAL TABLE IF NOT EXISTS passages
    USING fts5(key UNINDEXED, text UNINDEXED, terms,
        tokenize = 'porter unicode61 remove_diacritics 2');
"""


class Entry(NamedTuple):
    key: bytes
    stamp: str
    passages: Sequence[tuple[str, str]] = ()
    """Each one's text and terms."""
    problem: str | None = None


class Match(NamedTuple):
    row: int
    key: bytes
    text: str
    terms: str
    score: float


class Store:
    """Each change is one transaction, so processes can share a file and a kill leaves it whole."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_TABLES)

    def stamps(self) -> dict[bytes, str]:
        return dict(self._database.execute("SELECT key, stamp FROM files"))

    def problems(self) -> dict[str, str]:
        rows = self._database.execute("SELECT key, problem FROM files WHERE problem IS NOT NULL")
        return {name_of(key): problem for key, problem in rows}

    def change(self, entries: Sequence[Entry] = (), gone: Iterable[bytes] = ()) -> None:
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            for key in (*gone, *(entry.key for entry in entries)):
                self._remove(key)
            newest = database.execute("SELECT rowid FROM passages ORDER BY rowid DESC LIMIT 1")
            (last,) = newest.fetchone() or (0,)
            for key, stamp, passages, problem in entries:
                first, last = last + 1, last + len(passages)
                database.executemany(
                    "INSERT INTO passages (rowid, key, text, terms) VALUES (?, ?, ?, ?)",
                    ((row, key, *passage) for row, passage in enumerate(passages, first)),
                )
                database.execute(
                    "INSERT INTO files VALUES (?, ?, ?, ?, ?)", (key, stamp, problem, first, last)
                )

    def best(self, terms: Sequence[str], count: int) -> list[Match]:
        """Ties go by the files' order, not by which was indexed first."""
        rows = self._database.execute(
            "SELECT rowid, key, text, terms, -rank FROM passages WHERE passages MATCH ? "
            "ORDER BY rank",
            (_any_of(terms),),
        )
        found: list[Match] = []
        for match in map(Match._make, rows):
            if len(found) >= count and match.score < found[-1].score:
                break
            found.append(match)
        rows.close()
        found.sort(key=lambda match: (-match.score, listing_order(match.key), match.row))
        return found[:count]

    def passage(self, row: int, terms: Iterable[str]) -> Match:
        """It must have one of the terms."""
        query = "SELECT rowid, key, text, terms, -rank FROM passages(?) WHERE rowid = ?"
        return Match(*self._database.execute(query, (_any_of(terms), row)).fetchone())

    def terms_in(self, row: int, terms: Iterable[str]) -> set[str]:
        query = "SELECT 1 FROM passages WHERE passages MATCH ? AND rowid = ?"
        run = self._database.execute
        return {term for term in terms if run(query, (f'"{term}"', row)).fetchall()}

    def has_more(self, match: Match, terms: Iterable[str], given: set[int]) -> bool:
        """Whether, beside the rows `given`, its file has one with all the terms that it has."""
        run = self._database.execute
        span = run("SELECT first_row, last_row FROM files WHERE key = ?", (match.key,)).fetchone()
        if not (span and (met := self.terms_in(match.row, terms))):  # another process removed it
            return False
        query = "SELECT rowid FROM passages(?) WHERE rowid BETWEEN ? AND ? LIMIT ?"
        rows = run(query, (" AND ".join(f'"{term}"' for term in met), *span, len(given) + 1))
        return any(row not in given for (row,) in rows.fetchall())

    def rows_with(self, term: str, most: int) -> list[int]:
        """In the files' order."""
        query = "SELECT key, rowid FROM passages WHERE passages MATCH ? LIMIT ?"
        found = self._database.execute(query, (f'"{term}"', most))
        return [row for _, row in sorted((listing_order(key), row) for key, row in found)]

    def rows_with_any(self, terms: Iterable[str]) -> set[int]:
        query = "SELECT rowid FROM passages WHERE passages MATCH ?"
        return {row for (row,) in self._database.execute(query, (_any_of(terms),))}

    def _remove(self, key: bytes) -> None:
        """By row numbers: finding passages by their file would read the whole table."""
        run = self._database.execute
        if rows := run("SELECT first_row, last_row FROM files WHERE key = ?", (key,)).fetchone():
            run("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", rows)
            run("DELETE FROM files WHERE key = ?", (key,))


def _any_of(terms: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms)
