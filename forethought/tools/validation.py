"""Check a call's arguments against its tool's schema. A right call must never be refused."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import jsonschema
from pydantic import BaseModel, ValidationError

from forethought.plan.tool_spec import Fault, Path
from forethought.text.values import as_text
from forethought.tools.arguments import aliases_of, fit_for_call, with_aliases, with_bytes
from forethought.tools.schemas import Schema, alternatives, item_schema

_STANDARD: Any = jsonschema.Draft202012Validator.VALIDATORS
_CONDITIONS = ("then", "else", "dependentSchemas", "allOf")


@dataclass(frozen=True)
class _Misfit(Fault):
    wrong_choice: bool = False
    """The value is none of a fixed few, as when it has another union member's tag."""


def _multiple_of(validator: Any, step: Any, value: Any, schema: Schema) -> Iterator[Any]:
    """In binary floating point, 0.3 is no multiple of 0.1."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield jsonschema.ValidationError(f"{value!r} is not a multiple of {step}")


# Schemas in the wild write oneOf for choices that overlap, such as integer and number.
_Validator = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
    jsonschema.Draft202012Validator, {"multipleOf": _multiple_of, "oneOf": _STANDARD["anyOf"]}
)


def make_checker(
    schema: Schema, model: object, injected: Collection[str], withheld: Collection[str]
) -> Callable[[dict[str, Any]], list[Fault]]:
    """`model` is the tool's Pydantic class, if it has one; it accepts more than its schema does.

    `withheld` are names that the function has other values for, though its schema may allow any.
    """
    other = schema.get("additionalProperties")
    validator = _Validator({**schema, "additionalProperties": other or True})
    names = {alias: name for name, alias in aliases_of(model).items()}
    is_model = isinstance(model, type) and issubclass(model, BaseModel)

    def faults(args: dict[str, Any]) -> list[Fault]:
        args = fit_for_call(
            {name: value for name, value in args.items() if name not in injected}, schema
        )
        declared = schema.get("properties") or {}
        named = {k if k in declared else names.get(k, k): v for k, v in args.items()}
        if taken := [name for name in args if name in withheld]:
            return [Fault((), f"there is no argument {name!r}") for name in taken]
        found: list[Fault] = []
        with suppress(Exception):  # a broken schema or validator: the tool itself gets to decide
            found += _unknown_keys(named, schema, schema, (), nested=is_model)
            if is_model:
                given = with_aliases(with_bytes(args, schema), model)
                found += _model_faults(model, given, injected, names)
            else:
                required = schema.get("required") or ()
                given = {k: v for k, v in args.items() if v is not None or k in required}
                found += _schema_faults(validator.iter_errors(given))
        return found

    return faults


def _unknown_keys(
    value: Any, schema: Any, root: Schema, path: Path, *, nested: bool
) -> Iterator[Fault]:
    """Pydantic would drop a misspelt key in silence, and use the default."""
    if not isinstance(value, list | dict):
        return
    kind = "array" if isinstance(value, list) else "object"
    choices = [each for each in alternatives(schema, root) if each.get("type") in (kind, None)]
    only = choices[0] if nested and len(choices) == 1 else {}
    if isinstance(value, list):
        for index, item in enumerate(value if only else ()):
            inner = item_schema(only, index)
            yield from _unknown_keys(item, inner, root, (*path, index), nested=nested)
        return
    fields = [name for choice in choices for name in choice.get("properties") or ()]
    for key, item in value.items():
        if choices and not any(_may_have(choice, key) for choice in choices):
            listed = ", ".join(dict.fromkeys(fields)) or "none"
            yield Fault(path, f"there is no argument {_dotted((*path, key))!r} (only: {listed})")
        elif only:
            inner = (only.get("properties") or {}).get(key, only.get("additionalProperties"))
            yield from _unknown_keys(item, inner, root, (*path, key), nested=nested)


def _may_have(schema: Schema, key: str) -> bool:
    return (
        schema.get("properties") is None
        or schema.get("additionalProperties", False) is not False
        or key in (*schema["properties"], *(schema.get("required") or ()))
        or any(re.search(pattern, key) for pattern in schema.get("patternProperties") or ())
        or any(as_text({key: 0})[1:-2] in as_text(schema.get(word)) for word in _CONDITIONS)
    )


def _model_faults(
    model: Any, args: dict[str, Any], injected: Collection[str], names: dict[str, str]
) -> Iterator[Fault]:
    try:
        model.model_validate(args)
    except ValidationError as error:
        # Checks across fields need every real value, so they are left to the call.
        errors = [e for e in error.errors() if e["loc"] and e["loc"][0] not in injected]
        yield from _located([(e["loc"], e) for e in errors], args, (), names)


def _located(
    errors: list[tuple[Path, Any]], value: Any, path: Path, names: dict[str, str]
) -> Iterator[_Misfit]:
    """Follow each error's location down. Pydantic puts a union's members among the keys."""
    below: defaultdict[str | int, list[tuple[Path, Any]]] = defaultdict(list)
    for rest, error in errors:
        if error["type"] == "missing" and len(rest) == 1:
            name = names.get(str(rest[0]), rest[0])
            yield _Misfit(path, f"the required argument {_dotted((*path, name))} is missing")
        elif rest:
            below[rest[0]].append((rest[1:], error))
        else:
            message = f"{_dotted(path)}: {error['msg']}, not {as_text(error['input'])[:80]!r}"
            yield _Misfit(path, message, error["type"] in ("literal_error", "enum"))
    members = []
    for part, inner in below.items():
        in_list = isinstance(value, list) and isinstance(part, int) and part < len(value)
        if in_list or (isinstance(value, dict) and part in value):
            yield from _located(inner, value[part], (*path, names.get(str(part), part)), {})
        else:
            members.append(list(_located(inner, value, path, {})))
    yield from _of_the_likeliest(members, path)


def _schema_faults(errors: Iterable[Any]) -> Iterator[_Misfit]:
    for error in errors:
        path = tuple(error.absolute_path)
        if isinstance(error.schema, dict) and _is_default(error.instance, error.schema):
            continue
        if not error.context:
            message = (f"{_dotted(path)}: " if path else "") + error.message[:200]
            yield _Misfit(path, message, error.validator in ("const", "enum"))
            continue
        members = defaultdict(list)
        for inner in error.context:
            members[tuple(inner.relative_schema_path)[:1]].append(inner)
        yield from _of_the_likeliest([list(_schema_faults(m)) for m in members.values()], path)


def _is_default(value: Any, schema: Schema) -> bool:
    """A default is allowed even where it contradicts its own type: the signature shows it."""
    return "default" in schema and repr(schema["default"]) == repr(value)


def _of_the_likeliest(members: list[list[_Misfit]], path: Path) -> list[_Misfit]:
    """Of a union's members, the faults of the one whose shape the value has; if none, of all.

    A plan's reference is not yet a value, and must not count against the object that holds it.
    """
    shaped = [faults for faults in members if all(fault.path != path for fault in faults)]
    if not shaped:
        return list(dict.fromkeys(fault for faults in members for fault in faults))
    return min(shaped, key=lambda faults: (sum(f.wrong_choice for f in faults), len(faults)))


def _dotted(path: Path) -> str:
    return ".".join(map(str, path))
