"""A folder's index, brought up to date before each search."""

from __future__ import annotations

import logging
import math
import re
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from forethought.tools.builtin.documents.choice import choose
from forethought.tools.builtin.documents.listing import Listed, document_files, name_of
from forethought.tools.builtin.documents.passages import passages_of, unwrapped, without_gaps
from forethought.tools.builtin.documents.readers import read_blocks, suffix_of
from forethought.tools.builtin.documents.storage import Storage
from forethought.tools.builtin.documents.store import Entry, Store
from forethought.tools.terms import query_terms, text_terms

_QUERY_TERMS = 200
_BATCH_SECONDS = 1.0
_PROGRESS_SECONDS = 10.0
_CLOCK_TICK = 0.02
_SLOW_LISTING_SECONDS = 2.0
_SLOW_LISTING_REUSE = 10

_log = logging.getLogger("forethought")


class Hit(NamedTuple):
    file: str
    text: str
    more: bool
    """Its file has a passage that is not given, and has all of the query's terms that this has."""


class DocumentIndex:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.skipped: dict[str, str] = {}
        """The files that could not be read, with the reason."""
        self._storage = Storage(root)
        self._lock = threading.Lock()
        self._files: list[Listed] = []
        self._unlisted: dict[str, str] = {}
        self._listing_holds_until = -math.inf

    def search(self, query: str, count: int, *, mark: bool = False) -> list[Hit]:
        """The best passages. Only with `mark` is their `more` worked out."""
        terms = query_terms(query)[:_QUERY_TERMS]
        if not terms:
            return []

        def updated_best(store: Store) -> list[Hit]:
            self._update(store)
            found = choose(store, terms, count)
            rows = {match.row for match in found}
            return [
                Hit(name_of(m.key), m.text, mark and store.has_more(m, terms, rows)) for m in found
            ]

        asked_at = time.monotonic()
        with self._lock:
            if self._listing_holds_until <= asked_at:
                self._list()
            return self._storage.use(updated_best)

    def _list(self) -> None:
        """Searches that waited together share a listing. A slow one serves later searches too."""
        started, self._unlisted = time.monotonic(), {}
        self._files = list(document_files(self.root, self._unlisted))
        took = time.monotonic() - started
        reuse = _SLOW_LISTING_REUSE * took if took > _SLOW_LISTING_SECONDS else 0
        self._listing_holds_until = started + reuse

    def _update(self, store: Store) -> None:
        stamps = store.stamps()
        changed = [file for file in self._files if stamps.pop(file.key, None) != file.stamp]
        if stamps:
            store.change(gone=stamps)
        if changed:
            _read_into(store, changed)
        skipped = store.problems() | self._unlisted
        for name, problem in sorted(skipped.items() - self.skipped.items()):
            _log.warning("Skipped %s: %s", self.root / name, problem)
        self.skipped = skipped


def passages_about(file: Listed, query: str) -> list[str]:
    """All of one file's passages that match, the best first. It needs no index of the folder."""
    entry, terms = _entry(file), query_terms(query)[:_QUERY_TERMS]
    if entry.problem:
        raise ValueError(entry.problem)
    if not terms:
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        store = Store(database)
        store.change([entry])
        return [match.text for match in store.best(terms, len(entry.passages))]


def _read_into(store: Store, files: list[Listed]) -> None:
    """Saved in batches, so that a run that is stopped leaves its work to the next."""
    # A second write within the same tick of the file system's clock would keep the stamp.
    if abs(time.time() - max(file.modified for file in files)) < _CLOCK_TICK:
        time.sleep(_CLOCK_TICK)
    batch: list[Entry] = []
    saved_at = reported_at = time.monotonic()
    for number, file in enumerate(files, 1):
        batch.append(_entry(file))
        if time.monotonic() - saved_at >= _BATCH_SECONDS or number == len(files):
            store.change(batch)
            batch, saved_at = [], time.monotonic()
        if saved_at - reported_at > _PROGRESS_SECONDS:
            _log.warning("Indexing documents: %d of %d files are read.", number, len(files))
            reported_at = saved_at


def _entry(file: Listed) -> Entry:
    try:
        blocks = read_blocks(Path(file.path))
        passages = list(passages_of(blocks))
    except OSError as error:  # with no stamp it is tried again: another program may have it open
        return Entry(file.key, "", problem=error.strerror or str(error))
    except ValueError as error:
        return Entry(file.key, file.stamp, problem=str(error))
    title = name_of(file.key).rpartition(".")[0]
    searched = map(without_gaps if suffix_of(file.path) == ".pdf" else unwrapped, passages)
    terms = [" ".join(text_terms(f"{title} {text}")) for text in searched]
    # A title that the file's name already gives costs tokens, and is mistaken for the answer.
    repeated = re.compile(rf"\A{re.escape(title.rpartition('/')[2])} > ", re.IGNORECASE)
    is_heading = any(level and repeated.match(f"{text} > ") for text, level in blocks)
    shown = [repeated.sub("", text) for text in passages] if is_heading else passages
    return Entry(file.key, file.stamp, list(zip(shown, terms, strict=True)))
