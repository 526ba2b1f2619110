"""Reflexion's lessons in a LangGraph store, where they outlive a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore, Item

from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.text.shorten import shorten

Namespace = str | Sequence[str] | Callable[[Runtime[Any]], str | Sequence[str]]

LESSON_VERSION = 1
_ROOT, _END = "forethought", "lessons"
_RECALLED = 3
_PAGE = 500
_REQUEST_CHARS = 1000


def check_namespace(given: object) -> tuple[str, ...]:
    """The store's namespace for `given`. Full stops are escaped, as its labels can hold none."""
    labels = [given] if isinstance(given, str) else given
    if not (
        isinstance(labels, Sequence) and labels and all(isinstance(x, str) and x for x in labels)
    ):
        raise ConfigurationError(f'A namespace is a name or several, such as "ada", not {given!r}.')
    return (_ROOT, *(quote(label, safe="").replace(".", "%2E") for label in labels), _END)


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
