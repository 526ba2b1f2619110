"""Find what a tool's signature loses of its schemas, without knowing how it is written.

A fact is kept if changing it in the schema changes the signature. A description is kept if its
words are there in order, or if the names around it say them all.
"""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchmarks.stand_ins import ToolDescription
from forethought.tools.signatures import describe_tools
from forethought.tools.toolbox import Toolbox

Path = tuple[str | int, ...]
NAME_MAPS = ("properties", "patternProperties", "$defs", "definitions")
NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
# Labels, and what `required`, a member's tag or the refusal of unknown arguments says already.
NO_FACTS = ("title", "$schema", "$ref", "optional", "discriminator", "additionalProperties")


@dataclass(frozen=True)
class Fact:
    kind: str
    path: Path
    kept: bool


def signature_of(tool: ToolDescription) -> str:
    return describe_tools(Toolbox([tool.as_tool()]).specs.values(), results=True)


def facts_of(tool: ToolDescription) -> Iterator[Fact]:
    signature = signature_of(tool)
    yield Fact("description", (), " ".join(tool.description.split()) in signature)
    for side in ("parameters", "returns"):
        for path, schema in _subschemas(getattr(tool, side), (side,)):
            if text := schema.get("description"):
                yield Fact("description", path, _is_said(text, signature, path))
            for kind, changes in _changes(schema, is_root=path == ("parameters",)):
                changed = copy.deepcopy(tool)
                target = getattr(changed, side)
                for part in path[1:]:
                    target = target[part]
                target.update(changes)
                yield Fact(kind, path, signature_of(changed) != signature)


def _subschemas(schema: Any, path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    if isinstance(schema, list):
        for index, member in enumerate(schema):
            yield from _subschemas(member, (*path, index))
    elif isinstance(schema, dict):
        yield path, schema
        for key in NESTED:
            yield from _subschemas(schema.get(key), (*path, key))
        for key in NAME_MAPS:
            for name, field in schema.get(key, {}).items():
                yield from _subschemas(field, (*path, key, name))


def _changes(schema: dict[str, Any], is_root: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    fields, required = schema.get("properties", {}), schema.get("required")
    listed = required if isinstance(required, list) else []
    for name, field in fields.items():
        if not (isinstance(field, dict) and field.get("required") is True):
            yield "required", {"required": sorted({*listed} ^ {name})}
    for key, value in schema.items():
        if key == "type":
            # The values of an enum show their type, and the parameters are always an object.
            if not (is_root or "enum" in schema or "const" in schema):
                yield key, {key: "string" if "bool" in str(value).lower() else "boolean"}
        elif key == "enum":
            for index in range(len(value)):
                yield key, {key: [*value[:index], "another", *value[index + 1 :]]}
        elif key == "required":
            yield from [(key, {key: not value})] if isinstance(value, bool) else []
        elif key not in (*NAME_MAPS, *NESTED, *NO_FACTS, "description"):
            yield key, {key: not value if isinstance(value, bool) else _other_than(value)}


def _other_than(value: Any) -> Any:
    return value + 1 if isinstance(value, int | float) else f"not {value}"


def _is_said(description: str, signature: str, path: Path) -> bool:
    words = " ".join(description.split()).removeprefix("The ").removesuffix(".")
    names = re.sub(r"[\W_]", "", "".join(map(str, path))).lower()
    beyond_names = (word for word in words.lower().split() if word.replace("_", "") not in names)
    return words in signature or set(beyond_names) <= {"the", "an", "of"}
