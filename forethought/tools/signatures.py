"""Describe tools to a model as signatures, which take far fewer tokens than JSON Schema."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from forethought.plan.tool_spec import ToolSpec

_NAMES = {"string": "str", "integer": "int", "number": "number", "boolean": "bool", "null": "null"}
_BOUNDS = (
    *("format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


def describe_tools(specs: Iterable[ToolSpec], *, results: bool) -> str:
    return "\n".join(_describe(spec, results) for spec in specs)


def _describe(spec: ToolSpec, results: bool) -> str:
    line = f"- {spec.name}({_fields(spec.parameters, spec.parameters, ())})"
    if results and spec.returns:
        line += f" -> {_type(spec.returns, spec.returns, ())}"
    return f"{line}: {' '.join(spec.description.split())}"


def _fields(schema: dict[str, Any], root: dict[str, Any], seen: tuple[str, ...]) -> str:
    written = []
    for name, field in (schema.get("properties") or {}).items():
        details = field if isinstance(field, dict) else {}
        optional = "" if name in (schema.get("required") or ()) else "?"
        text = f"{name}{optional}: {_type(field, root, seen)}"
        if details.get("default") is not None:
            text += f" = {_json(details['default'])}"
        if description := details.get("description"):
            text += f" /* {' '.join(str(description).split())} */"
        written.append(text)
    return ", ".join(written)


def _type(schema: Any, root: dict[str, Any], seen: tuple[str, ...]) -> str:
    if not isinstance(schema, dict):
        return "any"
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        target = (root.get("$defs") or root.get("definitions") or {}).get(name)
        return str(name) if name in seen or not target else _type(target, root, (*seen, name))
    if "enum" in schema or "const" in schema:
        return "|".join(map(_json, schema.get("enum") or [schema.get("const")]))
    kind = schema.get("type")
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if isinstance(kind, list):
        choices = [{**schema, "type": each} for each in kind]
    if choices:
        return "|".join(dict.fromkeys(_type(choice, root, seen) for choice in choices))
    if schema.get("properties"):
        text = f"{{{_fields(schema, root, seen)}}}"
    elif kind == "array" and "prefixItems" in schema:
        text = f"[{', '.join(_type(item, root, seen) for item in schema['prefixItems'])}]"
    elif kind == "array":
        text = f"list[{_type(schema.get('items'), root, seen)}]"
    elif kind == "object":
        text = f"dict[str, {_type(schema.get('additionalProperties'), root, seen)}]"
    else:
        text = _NAMES.get(str(kind), "any")
    bounds = ", ".join(f"{name} {schema[name]}" for name in _BOUNDS if name in schema)
    return f"{text}({bounds})" if bounds else text


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
