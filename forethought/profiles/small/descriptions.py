"""Tools in few words. A small model reads slowly, and copies the ids in a docstring's examples."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from forethought.plan.program import python_name
from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.text.shorten import shorten
from forethought.tools.signatures import describe_tools, without_examples
from forethought.tools.terms import split_names

_DESCRIPTION_CHARS = 1000
_NOISE = re.compile(r"^(?:[ \t]*-{3,}|Parameters|Args:)$|, optional$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=\w\w\.) (?=[A-Z]|[a-z_]+ ?:)|(?<=。)")
_UNTYPED = re.compile(r": any(?: (=) |(?=[,)]))")


def describe(specs: Specs, *, results: bool, as_python: bool) -> str:
    short = (_short(spec, as_python) for spec in specs.values())
    text = _UNTYPED.sub(r"\1", describe_tools(short, results=results)).replace("?=", "=")
    return re.sub(r"(= ?)null\b", r"\1None", text) if as_python else text


def _short(spec: ToolSpec, as_python: bool) -> ToolSpec:
    text = " ".join(_NOISE.sub("", without_examples(spec.description)).split())
    name = python_name(spec.name) if as_python else spec.name
    return replace(spec, name=name, description=shorten(text, _DESCRIPTION_CHARS))


def in_a_sentence(spec: ToolSpec) -> str:
    return f"{spec.name}: {_SENTENCE_END.split(_short(spec, False).description)[0]}"


def is_an_id(parameter: str) -> bool:
    return split_names(parameter).casefold().rpartition(" ")[2] == "id"


def needs_an_id(spec: ToolSpec) -> bool:
    by_id = split_names(spec.name).casefold().endswith(" by id")
    return by_id or any(map(is_an_id, spec.parameters.get("required", ())))


def has_known_shape(schema: Any) -> bool:
    """Whether a program can use a result unseen. Text can hold anything."""
    if not isinstance(schema, dict):
        return False
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return all(map(has_known_shape, members))
    if schema.get("type") == "array":
        return has_known_shape(schema.get("items"))
    is_scalar = schema.get("type") in ("number", "integer", "boolean", "null")
    return is_scalar or any(schema.get(key) for key in ("properties", "$ref", "enum"))
