"""Reflexion's lessons in a LangGraph store, where they outlive a run."""

from __future__ import annotations

from functools import partial
from typing import Any

from langgraph.store.base import BaseStore, Item

from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.runtime.namespaces import Namespace, namespace_of
from forethought.text.shorten import shorten

LESSON_VERSION = 1
_RECALLED = 3
_PAGE = 500
_REQUEST_CHARS = 1000


def check_namespace(given: object) -> tuple[str, ...]:
    return namespace_of(given, "lessons")


async def recall(run: NodeRun, namespace: Namespace) -> list[str]:
    """The newest lessons, those about this very request first."""
    store, place = _place(run, namespace)
    items: list[Item] = []
    while len(items) % _PAGE == 0:
        page: dict[str, Any] = {"limit": _PAGE, "offset": len(items)}
        found = await run.mode.call(
            partial(store.search, place, **page), partial(store.asearch, place, **page)
        )
        if not found:
            break
        items += found
    # A search also finds the namespaces below this one.
    ours = [item for item in items if item.namespace == place and "lesson" in item.value]
    if any(item.value.get("version", 0) > LESSON_VERSION for item in ours):
        raise ConfigurationError("These lessons were stored by a newer Forethought. Upgrade.")
    request = _request(run)
    ours.sort(key=lambda item: (item.value.get("request") == request, item.created_at))
    return list(dict.fromkeys(str(item.value["lesson"]) for item in ours[::-1]))[:_RECALLED][::-1]


async def remember(run: NodeRun, namespace: Namespace, trial: str, lesson: str) -> None:
    store, place = _place(run, namespace)
    key = f"{run.state['turn']['key']}-{trial}"  # the same after a resume
    value = {"version": LESSON_VERSION, "request": _request(run), "lesson": lesson}
    await run.mode.call(
        partial(store.put, place, key, value), partial(store.aput, place, key, value)
    )


def _place(run: NodeRun, namespace: Namespace) -> tuple[BaseStore, tuple[str, ...]]:
    if run.runtime.store is None:
        raise ConfigurationError("A namespace keeps lessons in a store: pass store=... too.")
    return run.runtime.store, check_namespace(
        namespace(run.runtime) if callable(namespace) else namespace
    )


def _request(run: NodeRun) -> str:
    return shorten(run.request, _REQUEST_CHARS)
