"""Where entries are kept: what a folder and a store have in common."""

import logging
import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from forethought.library.cards import Card, card_of
from forethought.library.entry import Entry, read_entry
from forethought.text import Unreadable

log = logging.getLogger("forethought")


class Shelf(ABC):
    def __init__(self) -> None:
        self._guard = threading.RLock()
        self._cards: dict[str, Card] = {}
        self._holders: dict[str, set[str]] | None = None
        """By a shape or a wording's mark, the entries that have had it. Only `related` needs it."""
        self.damaged: dict[str, str] = {}
        """By name, what is wrong with each entry that was skipped."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[Any]:
        """Held from reading an entry until it is written."""

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def put(self, entry: Entry, *, only_counts: bool = False) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> bool:
        """Whether there was such an entry."""

    @abstractmethod
    def _load(self, name: str) -> Any:
        """What is stored under `name`, or None. Raises `Unreadable`."""

    @abstractmethod
    def _refresh(self) -> None:
        """Bring the cards up to date with what others have written."""

    @abstractmethod
    def _place(self, name: str) -> str:
        """The entry as a person would look for it."""

    def cards(self) -> dict[str, Card]:
        with self._guard:
            self._refresh()
            return dict(self._cards)

    def related(self, *keys: str) -> list[str]:
        """The entries that have one of these shapes or marks."""
        with self._guard:
            self._refresh()
            if self._holders is None:
                self._holders = {}
                for name in self._cards:
                    self._hold(name)
            names = {name for key in keys for name in self._holders.get(key, ())}
            return sorted(name for name in names if name in self._cards)

    def _hold(self, name: str) -> None:
        if self._holders is not None:
            for key in (self._cards[name].shape, *self._cards[name].marks):
                self._holders.setdefault(key, set()).add(name)

    def get(self, name: str) -> Entry | None:
        """The entry as it is stored now. A damaged one is named, once, and skipped."""
        try:
            stored = self._load(name)
            entry = None if stored is None else read_entry(stored, name)
        except Unreadable as error:
            if self.damaged.get(name) != str(error):
                log.warning("The plan library skips %s. %s", self._place(name), error)
            self.damaged[name] = str(error)
            return None
        self.damaged.pop(name, None)
        return entry

    def has(self, name: str) -> bool:
        return self.get(name) is not None or name in self.damaged

    def _index(self, name: str, entry: Entry | None) -> None:
        if entry:
            self._cards[name] = card_of(entry)
            self._hold(name)
        else:
            self._cards.pop(name, None)
