"""Check a call's arguments against its tool's schema, and fit results into them."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

import jsonschema
from pydantic import BaseModel, ValidationError

from forethought.plan.references import as_container
from forethought.plan.tool_spec import Fault, Path
from forethought.text.values import BYTES_KEY, as_text

Schema = dict[str, Any]

# Schemas in the wild use Python's names for types.
_TYPE_ALIASES = {
    **{"dict": "object", "list": "array", "tuple": "array", "str": "string"},
    **{"float": "number", "int": "integer", "bool": "boolean"},
}
_JSON_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?|true|false")


def with_json_types(schema: Any) -> Any:
    if isinstance(schema, list):
        return [with_json_types(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    data_keys = ("default", "enum", "const", "examples")
    fixed = {k: v if k in data_keys else with_json_types(v) for k, v in schema.items()}
    if isinstance(kind := fixed.get("type"), str):
        fixed["type"] = _TYPE_ALIASES.get(kind.lower(), kind.lower())
        if fixed["type"] not in _JSON_TYPES:
            del fixed["type"]
    if isinstance(fixed.get("required"), bool):
        del fixed["required"]
    return fixed


def fit(value: Any, schema: Any, *, from_results: bool = False) -> Any:
    """Change a value's form, never its content, where the schema wants another: "3" for 3.

    With `from_results`, a number or an object also becomes text where only text will do.
    """
    if not isinstance(schema, dict) or value is None:
        return value
    choices = schema.get("anyOf") or schema.get("oneOf") or [schema]
    by_type = {kind: choice for choice in choices for kind in _types(choice)}
    if None in by_type:
        return value
    if isinstance(value, str) and "string" not in by_type:
        value = json.loads(value) if _SCALAR.fullmatch(value.strip()) else as_container(value)
    if isinstance(value, dict) and "object" in by_type:
        fields = by_type["object"].get("properties") or {}
        other = by_type["object"].get("additionalProperties")
        return {
            k: fit(v, fields.get(k, other), from_results=from_results) for k, v in value.items()
        }
    if isinstance(value, list) and "array" in by_type:
        items = by_type["array"].get("items")
        return [fit(item, items, from_results=from_results) for item in value]
    if from_results and set(by_type) - {"null"} == {"string"}:
        binary = isinstance(value, dict) and by_type["string"].get("format") == "binary"
        return value if binary else as_text(value)
    return value


def with_bytes(args: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Turn a stored binary result back into bytes, for a parameter that takes them."""

    def decoded(name: str, value: Any) -> Any:
        stored = isinstance(value, dict) and list(value) == [BYTES_KEY]
        wanted = stored and '"binary"' in as_text(schema.get("properties", {}).get(name))
        with suppress(TypeError, ValueError):
            return base64.b64decode(value[BYTES_KEY]) if wanted else value
        return value

    return {name: decoded(name, value) for name, value in args.items()}


def _types(schema: Any) -> list[str | None]:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return kind if isinstance(kind, list) else [kind]


def with_aliases(args: dict[str, Any], model: object) -> dict[str, Any]:
    """LangChain shows a model the fields' names, and then validates by their aliases."""
    aliases = _aliases(model)
    return {aliases.get(name, name): value for name, value in args.items()}


def _aliases(model: object) -> dict[str, str]:
    fields = getattr(model, "model_fields", {}).items()
    return {n: f.validation_alias for n, f in fields if isinstance(f.validation_alias, str)}


def make_checker(
    schema: Schema, model: object, injected: Collection[str]
) -> Callable[[dict[str, Any]], list[Fault]]:
    """`model` is the tool's Pydantic class, if it has one; it accepts more than its schema does."""
    validator = jsonschema.Draft202012Validator({**schema, "additionalProperties": True})
    names = {alias: name for name, alias in _aliases(model).items()}
    if getattr(model, "model_config", {}).get("extra") == "allow":
        schema = {**schema, "additionalProperties": True}

    def faults(args: dict[str, Any]) -> list[Fault]:
        own = {name: value for name, value in args.items() if name not in injected}
        args = fit(own, schema)
        is_model = isinstance(model, type) and issubclass(model, BaseModel)
        declared = schema.get("properties") or {}
        named = {k if k in declared else names.get(k, k): v for k, v in args.items()}
        found = list(_unknown_keys(named, schema, (), nested=is_model))
        with suppress(Exception):  # a broken schema or validator: the tool itself gets to decide
            if is_model:
                found += _model_faults(
                    model, with_aliases(with_bytes(args, schema), model), injected, names
                )
            else:
                found += _schema_faults(validator, args)
        return found

    return faults


def _unknown_keys(value: Any, schema: Any, path: Path, *, nested: bool) -> Iterator[Fault]:
    """Pydantic would drop a misspelt key in silence, and use the default."""
    choices = (schema.get("anyOf") or [schema]) if isinstance(schema, dict) else []
    choices = [choice for choice in choices if choice.get("type") != "null"]
    if len(choices) != 1:
        return
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unknown_keys(item, choices[0].get("items"), (*path, index), nested=nested)
    elif isinstance(value, dict) and (fields := choices[0].get("properties")) is not None:
        for key, item in value.items():
            if key not in fields and choices[0].get("additionalProperties", False) is False:
                listed = ", ".join(fields) or "none"
                yield Fault(
                    path, f"there is no argument {_dotted((*path, key))!r} (only: {listed})"
                )
            elif nested:
                yield from _unknown_keys(item, fields.get(key), (*path, key), nested=nested)


def _model_faults(
    model: Any, args: dict[str, Any], injected: Collection[str], names: dict[str, str]
) -> Iterator[Fault]:
    try:
        model.model_validate(args)
    except ValidationError as error:
        for fault in error.errors():
            # Checks across fields need every real value, so they are left to the call.
            if not fault["loc"] or fault["loc"][0] in injected:
                continue
            path = _path_in(args, fault["loc"])
            path = tuple(names.get(str(p), p) if n == 0 else p for n, p in enumerate(path))
            if fault["type"] == "missing":
                yield Fault(path, f"the required argument {_dotted(fault['loc'])} is missing")
            else:
                given = as_text(fault["input"])[:80]
                yield Fault(path, f"{_dotted(path)}: {fault['msg']}, not {given!r}")


def _path_in(value: Any, location: Path) -> Path:
    """Pydantic puts the names of a union's members among the keys."""
    path = []
    for part in location:
        in_list = isinstance(value, list) and isinstance(part, int) and part < len(value)
        if in_list or (isinstance(value, dict) and part in value):
            path.append(part)
            value = value[part]
    return tuple(path)


def _schema_faults(validator: Any, args: dict[str, Any]) -> Iterator[Fault]:
    optional_nulls = {name for name, value in args.items() if value is None}
    optional_nulls -= set(validator.schema.get("required") or ())
    for error in validator.iter_errors({k: v for k, v in args.items() if k not in optional_nulls}):
        path = tuple(jsonschema.exceptions.best_match([error]).absolute_path)
        where = f"{_dotted(path)}: " if path else ""
        yield Fault(path, where + error.message[:200])


def _dotted(path: Path) -> str:
    return ".".join(map(str, path))
