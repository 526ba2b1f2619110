"""Constrained decoding: a reply's required form, in the options that each server takes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from forethought.local import schema_grammar


@dataclass(frozen=True)
class Constraint:
    """A GBNF grammar or a JSON Schema that a reply must follow."""

    grammar: str | None = None
    schema: dict[str, Any] | None = None


def constraint_options(prefix: str | None, chat: Any, wanted: Constraint) -> dict[str, Any]:
    """The call options that hold `chat` to `wanted`, if its provider's server is known to."""
    schema, grammar = wanted.schema, wanted.grammar
    if type(chat).__name__ == "ChatOllama":
        return {"format": schema} if schema else {}
    fields: dict[str, Any]
    if prefix == "local" and (grammar := schema_grammar(schema) if schema else grammar):
        fields = {"grammar": grammar}
    elif prefix == "llamacpp":
        fields = {"json_schema": schema} if schema else {"grammar": grammar}
    elif prefix == "vllm":
        fields = {"structured_outputs": {"json": schema} if schema else {"grammar": grammar}}
    elif prefix == "ollama" and schema:
        form = {"name": "reply", "schema": schema}
        fields = {"response_format": {"type": "json_schema", "json_schema": form}}
    else:
        return {}
    return {"extra_body": {**(chat.extra_body or {}), **fields}}
