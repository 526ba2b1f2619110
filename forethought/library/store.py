"""Entries in one namespace of a LangGraph store."""

from contextlib import AbstractContextManager
from typing import Any
from uuid import uuid4

from langgraph.store.base import BaseStore

from forethought.library.entry import Entry, stored
from forethought.library.shelf import Shelf

_REVISION = ".revision"
"""The key of an item that changes with the wordings, so that one read tells if any has."""
_PAGE = 1000


class Store(Shelf):
    def __init__(self, store: BaseStore, namespace: tuple[str, ...]) -> None:
        super().__init__()
        self._store, self._namespace = store, namespace
        self._revision: object = object()
        self._listed: dict[str, Any] = {}

    def lock(self) -> AbstractContextManager[Any]:
        return self._guard  # a store has no lock, so another process's count can be lost

    def names(self) -> list[str]:
        return sorted(self._items())

    def put(self, entry: Entry, *, only_counts: bool = False) -> None:
        self._store.put(self._namespace, entry["name"], stored(entry), index=False)
        self._index(entry["name"], entry)
        if not only_counts:
            self._announce()

    def delete(self, name: str) -> bool:
        if name == _REVISION or self._load(name) is None:
            return False
        self._store.delete(self._namespace, name)
        self._index(name, None)
        self._announce()
        return True

    def _announce(self) -> None:
        was_current, revision = self._load(_REVISION) == self._revision, {"id": uuid4().hex}
        self._store.put(self._namespace, _REVISION, revision, index=False)
        self._revision = revision if was_current else self._revision

    def _place(self, name: str) -> str:
        return f"{name} in {self._namespace}"

    def _load(self, name: str) -> Any:
        if name in self._listed:
            return self._listed[name]
        item = self._store.get(self._namespace, name)
        return item.value if item else None

    def _items(self) -> dict[str, Any]:
        items: list[Any] = []
        while page := self._store.search(self._namespace, limit=_PAGE, offset=len(items)):
            items += page
        # A search also finds the namespaces below this one.
        own = (item for item in items if item.namespace == self._namespace)
        return {item.key: item.value for item in own if item.key != _REVISION}

    def _refresh(self) -> None:
        if (revision := self._load(_REVISION)) == self._revision:
            return
        self._listed, self._cards = self._items(), {}
        try:
            for name in self._listed:
                self._index(name, self.get(name))
        finally:
            self._listed = {}
        self._revision = revision
