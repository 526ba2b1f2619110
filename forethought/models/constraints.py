"""Constrained decoding: a reply's required form, in the options that each server takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from forethought.local import schema_grammar


@dataclass(frozen=True)
class Constraint:
    """A GBNF grammar or a JSON Schema that a reply must follow."""

    grammar: str | None = None
    schema: dict[str, Any] | None = None


Encoder = Callable[[Constraint], dict[str, Any]]
"""Gives the fields that a request's body gets. There are none for what the server cannot do."""


def _local(wanted: Constraint) -> dict[str, Any]:
    grammar = schema_grammar(wanted.schema) if wanted.schema else wanted.grammar
    return {"grammar": grammar} if grammar else {}


def _llama_cpp(wanted: Constraint) -> dict[str, Any]:
    return {"json_schema": wanted.schema} if wanted.schema else {"grammar": wanted.grammar}


def _vllm(wanted: Constraint) -> dict[str, Any]:
    form = {"json": wanted.schema} if wanted.schema else {"grammar": wanted.grammar}
    return {"structured_outputs": form}


def _ollama(wanted: Constraint) -> dict[str, Any]:
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": wanted.schema}}
    return {"response_format": form} if wanted.schema else {}


_BY_PREFIX: dict[str, Encoder] = {
    "local": _local,
    "llamacpp": _llama_cpp,
    "vllm": _vllm,
    "ollama": _ollama,
}


def constraint_options(prefix: str | None, chat: Any, wanted: Constraint) -> dict[str, Any]:
    """The call options that hold `chat` to `wanted`, if its provider's server is known to."""
    if type(chat).__name__ == "ChatOllama":
        return {"format": wanted.schema} if wanted.schema else {}
    encode = _BY_PREFIX.get(prefix or "")
    fields = encode(wanted) if encode else {}
    return {"extra_body": {**(chat.extra_body or {}), **fields}} if fields else {}
