"""A user's name for a place in a LangGraph store."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from langgraph.runtime import Runtime

from forethought.errors import ConfigurationError

Namespace = str | Sequence[str] | Callable[[Runtime[Any]], str | Sequence[str]]


def namespace_of(given: object, kind: str) -> tuple[str, ...]:
    """The store's namespace for `given`. Full stops are escaped, as its labels can hold none."""
    labels = [given] if isinstance(given, str) else given
    if not (
        isinstance(labels, Sequence) and labels and all(isinstance(x, str) and x for x in labels)
    ):
        raise ConfigurationError(f'A namespace is a name or several, such as "ada", not {given!r}.')
    return ("forethought", *(quote(label, safe="").replace(".", "%2E") for label in labels), kind)
