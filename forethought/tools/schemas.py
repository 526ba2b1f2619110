"""Read JSON Schema as tools write it: in any draft, with references and with Python's types."""

from __future__ import annotations

from functools import reduce
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

# The keywords whose value is a schema or a list of them, and those that map names to schemas.
SUBSCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)
NAMED_SUBSCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_SHAPES: dict[str, type] = {
    **dict.fromkeys(("anyOf", "oneOf", "allOf", "prefixItems", "enum"), list),
    **dict.fromkeys(NAMED_SUBSCHEMAS, dict),
    "$ref": str,
}
_TYPES = {
    **{name: name for name in ("object", "array", "string", "number", "integer", "boolean")},
    **{"dict": "object", "list": "array", "tuple": "array", "str": "string", "null": "null"},
    **{"float": "number", "double": "number", "int": "integer", "bool": "boolean", "none": "null"},
}


def standardized(schema: Any) -> Any:
    """The same schema in draft 2020-12, without keywords whose value has the wrong shape."""
    if isinstance(schema, list):
        return list(map(standardized, schema))
    if not isinstance(schema, dict):
        return schema
    fixed: Schema = {
        key: value
        for key, value in schema.items()
        if key not in ("$schema", "required") and isinstance(value, _SHAPES.get(key, object))
    }
    for key, value in fixed.items():
        if key in SUBSCHEMAS:
            fixed[key] = standardized(value)
        elif key in NAMED_SUBSCHEMAS:
            fixed[key] = {name: _standardized_field(inner) for name, inner in value.items()}
    if required := _required(schema):
        fixed["required"] = required
    if isinstance(fixed.get("items"), list):
        fixed["prefixItems"], fixed["items"] = fixed["items"], fixed.pop("additionalItems", True)
    for bound in ("Minimum", "Maximum"):
        flag = f"exclusive{bound}"
        if isinstance(fixed.get(flag), bool) and fixed.pop(flag) and bound.lower() in fixed:
            fixed[flag] = fixed.pop(bound.lower())
    _standardize_type(fixed)
    return fixed


def _standardized_field(schema: Any) -> Schema:
    if isinstance(schema, str):
        schema = {"type": schema}
    return standardized(schema) if isinstance(schema, dict) else {} if schema else {"not": {}}


def _required(schema: Schema) -> list[str]:
    """Draft 3 and many API descriptions mark each field, where later drafts list them."""
    listed, fields = schema.get("required"), schema.get("properties")
    marked = [
        name
        for name, field in (fields.items() if isinstance(fields, dict) else ())
        if isinstance(field, dict) and field.get("required") is True
    ]
    return list(dict.fromkeys([*map(str, listed if isinstance(listed, list) else ()), *marked]))


def _standardize_type(schema: Schema) -> None:
    written = schema.pop("type", None) or []
    names = list(map(str, written if isinstance(written, list) else [written]))
    kinds = list(dict.fromkeys(_TYPES.get(name.lower()) for name in names))
    if schema.pop("nullable", None) is True:  # OpenAPI's way to allow null
        kinds += ["null"] if kinds and "null" not in kinds else []
        for key, null in (("enum", None), ("anyOf", {"type": "null"}), ("oneOf", {"type": "null"})):
            if key in schema and null not in schema[key]:
                schema[key] = [*schema[key], null]
    if None in kinds:
        # A type such as "date" cannot be checked, but it tells a caller something.
        if "any" not in map(str.lower, names) and "enum" not in schema:
            schema.setdefault("format", "|".join(names))
    elif kinds:
        schema["type"] = kinds if len(kinds) > 1 else kinds[0]


def referred_to(reference: Any, root: Schema) -> Schema:
    """The part of `root` that a `$ref` points at. One that points nowhere allows anything."""
    if not str(reference).startswith("#/") and reference != "#":
        return {}
    target: Any = root
    for part in unquote(reference).split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        key = part.replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else {}


def flattened(schema: Any, root: Schema, _followed: tuple[str, ...] = ()) -> Schema:
    """`schema` with its `$ref` and its `allOf` merged in. What clashes stays under `allOf`."""
    if not isinstance(schema, dict):
        return {}
    if "$ref" not in schema and "allOf" not in schema:
        return schema
    parts = [flattened(part, root, _followed) for part in schema.get("allOf") or ()]
    if (reference := schema.get("$ref")) and reference not in _followed:
        parts.insert(0, flattened(referred_to(reference, root), root, (*_followed, reference)))
    own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
    return reduce(_merged, parts, own)


def _merged(first: Schema, second: Schema) -> Schema:
    both = {**second, **first}
    for key in (key for key in first if key in second and first[key] != second[key]):
        ours, theirs = first[key], second[key]
        if key == "properties":
            shared = {name: _all_of(ours[name], theirs[name]) for name in ours if name in theirs}
            both[key] = {**ours, **theirs, **shared}
        elif key in ("required", "allOf"):
            both[key] = [*both[key], *(item for item in theirs if item not in ours)]
        elif key == "description":
            both[key] = f"{ours} {theirs}"
        elif key not in ("title", "default"):
            both["allOf"] = [*both.get("allOf", ()), {key: theirs}]
    return both


def _all_of(*schemas: Schema) -> Schema:
    """Without nesting or repeats, or a recursive type would grow each time that it is merged."""
    parts = [p for each in schemas for p in (each["allOf"] if list(each) == ["allOf"] else [each])]
    return {"allOf": [part for index, part in enumerate(parts) if part not in parts[:index]]}


def alternatives(schema: Any, root: Schema, _depth: int = 0) -> list[Schema]:
    """The flat schemas of which a value must fit one, each with one type or none."""
    schema = flattened(schema, root)
    key = next((key for key in ("anyOf", "oneOf") if schema.get(key)), None)
    if key and _depth < 4:  # a union can be its own member
        shared = {name: value for name, value in schema.items() if name != key}
        members = (_merged(flattened(member, root), shared) for member in schema[key])
        return [each for member in members for each in alternatives(member, root, _depth + 1)]
    kinds = schema.get("type")
    return [{**schema, "type": kind} for kind in kinds] if isinstance(kinds, list) else [schema]


def item_schema(array: Schema, index: int) -> Any:
    leading = array.get("prefixItems") or ()
    return leading[index] if index < len(leading) else array.get("items")
