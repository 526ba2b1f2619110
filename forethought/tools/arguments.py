"""Fit a call's arguments to the form in which its tool takes them."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from forethought.plan.references import as_container
from forethought.text.values import BYTES_KEY, as_text, plain
from forethought.tools.schemas import Schema, alternatives, item_schema

_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+)?|true|false")
_JOINER = re.compile(r"(?<=[^\W\d_])[_-](?=[^\W\d_])")


def fit(value: Any, schema: Any, *, from_results: bool = False) -> Any:
    """Change a value's form, never its content, where the schema wants another: "3" for 3.

    With `from_results`, a number or an object also becomes text where only text will do.
    """
    return _storable(_fitted(value, schema, schema, from_results))


def fit_for_call(args: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """As `fit`, for arguments that are not to be stored."""
    return dict(_fitted(args, schema, schema, False))


def _storable(value: Any) -> Any:
    """No checkpoint holds an integer beyond 64 bits, so it stays text until the call."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return plain(value) if isinstance(value, int) else value


def _fitted(value: Any, schema: Any, root: Schema, from_results: bool) -> Any:
    if not isinstance(schema, dict) or value is None:
        return value
    choices = alternatives(schema, root)
    kinds = {choice.get("type") for choice in choices}
    if isinstance(value, str):
        value = _as_listed(value, choices)
    if None in kinds:
        return value
    if isinstance(value, str) and "string" not in kinds:
        value = _scalar(value) if _SCALAR.fullmatch(value.strip()) else as_container(value)
    if isinstance(value, dict) and "object" in kinds:
        meant = _only_choice(value, [choice for choice in choices if choice["type"] == "object"])
        fields = meant.get("properties") or {}
        other = None if "patternProperties" in meant else meant.get("additionalProperties")
        return {
            key: _fitted(item, fields.get(key, other), root, from_results)
            for key, item in value.items()
            if item is not None or not _means_absent(key, meant, root)
        }
    if isinstance(value, list) and "array" in kinds:
        meant = _only_choice({}, [choice for choice in choices if choice["type"] == "array"])
        return [_fitted(v, item_schema(meant, n), root, from_results) for n, v in enumerate(value)]
    if isinstance(value, float) and value.is_integer() and kinds - {"null"} == {"integer"}:
        return int(value)
    if from_results and kinds - {"null"} == {"string"}:
        binary = isinstance(value, dict) and any(c.get("format") == "binary" for c in choices)
        return value if binary else as_text(value)
    return value


def _scalar(text: str) -> Any:
    """A float would change the last digits of a long whole number, such as a stored decimal."""
    value = json.loads(text)
    if isinstance(value, float) and abs(value) >= 2**53:
        exact = Decimal(text)
        return int(exact) if exact == int(exact) else value
    return value


def _as_listed(text: str, choices: list[Schema]) -> str:
    """The one value of an enum that `text` spells another way: "Sea-View" for "sea_view"."""

    def folded(word: str) -> str:
        # In a short one, such as Mb, case can be meaning.
        return _JOINER.sub(" ", word.casefold() if len(word) > 2 else word)

    listed = []
    for choice in choices:
        values = [choice["const"]] if "const" in choice else choice.get("enum")
        if values is None and choice.get("type") in ("string", None):
            return text
        listed += [value for value in values or () if isinstance(value, str)]
    matches = {value for value in listed if folded(value) == folded(text)}
    return matches.pop() if len(matches) == 1 else text


def _only_choice(value: dict[str, Any], choices: list[Schema]) -> Schema:
    """The member of a union that `value` must mean. Fitting it to another could spoil it."""

    def is_possible(choice: Schema) -> bool:
        fields = choice.get("properties") or {}
        tags = (
            fields[key].get("const", value[key]) == value[key] for key in value if key in fields
        )
        return all(tags) and all(key in value for key in choice.get("required") or ())

    possible = choices if len(choices) == 1 else list(filter(is_possible, choices))
    return possible[0] if len(possible) == 1 else {}


def _means_absent(key: str, schema: Schema, root: Schema) -> bool:
    """Whether null asks for this field's default: it may be left out, and cannot be null."""

    def allows_null(choice: Schema) -> bool:
        listed = [choice["const"]] if "const" in choice else choice.get("enum", [None])
        return choice.get("type") in ("null", None) and None in listed

    field = (schema.get("properties") or {}).get(key, {})
    is_required = key in (schema.get("required") or ())
    return not is_required and not any(map(allows_null, alternatives(field, root)))


def with_bytes(args: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Turn a stored binary result back into bytes, for a parameter that takes them."""

    def decoded(name: str, value: Any) -> Any:
        stored = isinstance(value, dict) and list(value) == [BYTES_KEY]
        wanted = stored and '"binary"' in as_text(schema.get("properties", {}).get(name))
        with suppress(TypeError, ValueError):
            return base64.b64decode(value[BYTES_KEY]) if wanted else value
        return value

    return {name: decoded(name, value) for name, value in args.items()}


def with_aliases(args: dict[str, Any], model: object) -> dict[str, Any]:
    """LangChain shows a model the fields' names, and then validates by their aliases."""
    aliases = aliases_of(model)
    return {aliases.get(name, name): value for name, value in args.items()}


def aliases_of(model: object) -> dict[str, str]:
    if getattr(model, "model_config", {}).get("validate_by_alias") is False:
        return {}
    aliases = {}
    for name, field in getattr(model, "model_fields", {}).items():
        choices = getattr(field.validation_alias, "choices", [field.validation_alias])
        if alias := next((choice for choice in choices if isinstance(choice, str)), None):
            aliases[name] = alias
    return aliases
