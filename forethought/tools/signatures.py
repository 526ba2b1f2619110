"""Describe tools to a model as signatures, which take far fewer tokens than JSON Schema."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from forethought.plan.tool_spec import ToolSpec
from forethought.tools.schemas import NAMED_SUBSCHEMAS, SUBSCHEMAS, Schema, flattened, referred_to
from forethought.tools.terms import split_names

_NAMES = {"string": "str", "integer": "int", "number": "number", "boolean": "bool", "null": "null"}
_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_FLAGS = ("uniqueItems", "deprecated", "readOnly", "writeOnly")
_OBJECT = ("properties", "required", "additionalProperties")
_STRUCTURE = (*_OBJECT, "type", "enum", "const", "items", "prefixItems")
_ABOUT_A_USE = ("description", "default")
# These tell a caller nothing, or nothing that another keyword does not. All others are written.
_UNSAID = ("title", "$defs", "definitions", "$id", "$comment", "discriminator", "optional")
_FILLERS = frozenset(("the", "an", "of"))
_SENTENCE_ENDS = re.compile(r"\AThe (?![A-Z][a-z])|(?<=[^.]{2}[\w)'])\.\Z")
_WORTH_A_NAME = 60
_PLAIN_NAME = re.compile(r"[\w$@.-]+")
_EXAMPLES = re.compile(
    r"^(?:(?:Examples?|Usage|示例)[:：]?[ \t]*$|[ \t]*>>> )"
    r"(?s:.*?)(?=^(?:Args|Parameters|Returns|Notes?):?$|\Z)",
    re.MULTILINE,
)


def without_examples(description: str) -> str:
    """A docstring without its sections of examples."""
    return _EXAMPLES.sub("", description).strip()


def describe_tools(specs: Iterable[ToolSpec], *, results: bool) -> str:
    specs = list(specs)
    draft = _Writer(named=frozenset())
    text = draft.tools(specs, results)
    repeated = draft.repeated()
    return _Writer(named=repeated).tools(specs, results) if repeated else text


@dataclass(frozen=True)
class _Place:
    root: Schema
    names: tuple[str, ...] = ()
    """Of the fields that lead here."""

    def inside(self, name: str) -> _Place:
        return replace(self, names=(*self.names, name))


class _Writer:
    """Writes the shapes in `named` once each, as `type` lines, and counts all the others."""

    def __init__(self, named: frozenset[str]) -> None:
        self._named = named
        self._uses: Counter[str] = Counter()
        self._texts: dict[str, str] = {}
        self._open: set[str] = set()
        self._recursive: set[str] = set()
        self._names: dict[str, str] = {}
        self._definitions: list[str] = []

    def repeated(self) -> frozenset[str]:
        """The shapes that contain themselves, or are long and come up again."""
        again = (key for key, count in self._uses.items() if count > 1)
        return frozenset(
            key for key in again if key in self._recursive or len(self._texts[key]) > _WORTH_A_NAME
        )

    def tools(self, specs: list[ToolSpec], results: bool) -> str:
        lines = []
        for spec in specs:
            place = _Place(spec.parameters)
            line = f"- {spec.name}({self._fields(spec.parameters, place)})"
            line += self._notes(spec.parameters, place)
            if results and spec.returns:
                line += f" -> {self._described(spec.returns, _Place(spec.returns))}"
            lines += [f"{line}: {' '.join(spec.description.split())}", *self._definitions]
            self._definitions.clear()
        return "\n".join(lines)

    def _fields(self, schema: Schema, place: _Place) -> str:
        fields, required = schema.get("properties") or {}, schema.get("required") or ()
        written = [
            f"{_name(name)}{'' if name in required else '?'}: "
            + self._described(field, place.inside(name))
            for name, field in fields.items()
        ]
        written += [_name(name) for name in required if name not in fields]
        if other := schema.get("additionalProperties"):
            written.append("..." if other is True else f"...: {self._described(other, place)}")
        return ", ".join(written)

    def _described(self, schema: Any, place: _Place) -> str:
        """A type, with its default and its description."""
        if not isinstance(schema, dict):
            return "never" if schema is False else "any"
        if "$ref" in schema and all(
            key in ("$ref", "type", *_ABOUT_A_USE, *_UNSAID) for key in schema
        ):
            target = referred_to(schema["$ref"], place.root)
            text = self._shared(target, place, schema["$ref"].rpartition("/")[2] or "#")
        else:
            may_recur = any(key in schema for key in ("properties", "enum", "$ref", "allOf"))
            schema = flattened(schema, place.root)
            shape = {key: value for key, value in schema.items() if key not in _ABOUT_A_USE}
            text = self._shared(shape, place, "") if may_recur else self._type(shape, place)
        return _annotated(text, schema, place)

    def _shared(self, schema: Schema, place: _Place, name: str) -> str:
        """`name` is a reference's. Without one, `schema` is flat already."""
        key = _json({key: value for key, value in schema.items() if key not in _UNSAID})
        if '"$ref"' in key:  # another tool's reference can mean something else
            key += _json(place.root.get("$defs") or place.root)
        self._uses[key] += 1
        if key in self._names:
            return self._names[key]
        if key in self._open:
            self._recursive.add(key)
            return "any"
        if not self._named and len(self._texts.get(key, "")) > _WORTH_A_NAME:
            return self._texts[key]  # it will be named, so its parts do not count twice
        if key in self._named:
            self._names[key] = self._new_name(name or str(schema.get("title") or ""), place)
            place = _Place(place.root)
        flat = flattened(schema, place.root) if name else schema
        self._open.add(key)
        self._texts[key] = text = _annotated(self._type(flat, place), flat, place)
        self._open.remove(key)
        if key in self._named:
            self._definitions.append(f"  type {self._names[key]} = {text}")
        return self._names.get(key, text)

    def _new_name(self, given: str, place: _Place) -> str:
        hint = given if given[:1].isalpha() else "".join(place.names[-1:])
        base = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", hint))
        name = base = base or "Result"
        number = 1
        while name in self._names.values():
            name = f"{base}{(number := number + 1)}"
        return name

    def _type(self, schema: Schema, place: _Place) -> str:
        union = next((key for key in ("anyOf", "oneOf") if schema.get(key)), None)
        if "enum" in schema or "const" in schema:
            choices = list(map(_json, [schema["const"]] if "const" in schema else schema["enum"]))
        elif union and not any(key in schema for key in _STRUCTURE):
            choices = [self._described(member, place) for member in schema[union]]
            schema = {key: value for key, value in schema.items() if key != union}
        else:
            kinds = schema.get("type")
            kinds = kinds if isinstance(kinds, list) else [kinds]
            choices = [self._of_kind(kind, schema, place) for kind in kinds]
        text, notes = "|".join(dict.fromkeys(choices)) or "never", self._notes(schema, place)
        return f"({text}){notes}" if notes and len(choices) > 1 else text + notes

    def _of_kind(self, kind: Any, schema: Schema, place: _Place) -> str:
        if kind in ("object", None) and (schema.get("properties") or schema.get("required")):
            return f"{{{self._fields(schema, place)}}}"
        if kind == "object" or (kind is None and "additionalProperties" in schema):
            values = self._described(schema.get("additionalProperties"), place)
            return {"any": "dict", "never": "{}"}.get(values, f"dict[str, {values}]")
        if kind in ("array", None) and "prefixItems" in schema:
            items = [self._described(item, place) for item in schema["prefixItems"]]
            if isinstance(schema.get("items"), dict):
                items.append(f"...{self._described(schema['items'], place)}")
            return f"[{', '.join(items)}]"
        if kind == "array" or (kind is None and "items" in schema):
            item = self._described(schema.get("items"), place)
            return "list" if item == "any" else f"list[{item}]"
        return _NAMES.get(kind, "any")

    def _notes(self, schema: Schema, place: _Place) -> str:
        """Every keyword that has no notation of its own, by its name."""
        notes = []
        for key, value in schema.items():
            if key in (*_STRUCTURE, *_ABOUT_A_USE, *_UNSAID) or key.startswith("x-"):
                continue
            if key in ("minItems", "maxItems") and value == len(schema.get("prefixItems") or ()):
                notes += ["maxItems 0"] if (key, value) == ("maxItems", 0) else []
            elif key in _FLAGS:
                notes += [key] if value else []
            elif key in _BOUNDS:
                notes.append(f"{_BOUNDS[key]}{value}")
            else:
                notes.append(f"{key} {self._note_value(key, value, place)}")
        return f"({', '.join(notes)})" if notes else ""

    def _note_value(self, key: str, value: Any, place: _Place) -> str:
        if key in SUBSCHEMAS:
            members = value if isinstance(value, list) else [value]
            return ("&" if key == "allOf" else "|").join(self._described(m, place) for m in members)
        if key in NAMED_SUBSCHEMAS and isinstance(value, dict):
            return f"{{{', '.join(f'{k}: {self._described(v, place)}' for k, v in value.items())}}}"
        return value if isinstance(value, str) else _json(value)


def _annotated(text: str, schema: Schema, place: _Place) -> str:
    if "default" in schema:
        # A default is always allowed, so `= null` says `|null` too.
        text = text.removesuffix("|null") if schema["default"] is None else text
        text += f" = {_json(schema['default'])}"
    description = " ".join(str(schema.get("description") or "").split())
    if _only_repeats(description, place.names):
        return text
    return f"{text} /* {_SENTENCE_ENDS.sub('', description)} */"


def _only_repeats(description: str, names: tuple[str, ...]) -> bool:
    """`name`, inside `harbour`, needs no "The name of the harbour"."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+|[^\w\s]", split_names(text).casefold()))

    said = words(description.removesuffix(".")) - _FILLERS
    own = words("".join(names[-1:]))
    return not description or (bool(own) and own <= said <= words(" ".join(names)))


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else _json(name)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
