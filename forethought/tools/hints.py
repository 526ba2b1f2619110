"""Read type hints, and make them fit for Pydantic."""

from __future__ import annotations

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace, new_class
from typing import Any, Generic, NotRequired, Required, get_args, get_origin

from typing_extensions import Format, TypedDict, get_type_hints

# From Python 3.14, a signature is otherwise unreadable if a hint names a type for checkers alone.
_LENIENT: dict[str, Any] = (
    {"annotation_format": Format.FORWARDREF} if sys.version_info >= (3, 14) else {}
)


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, **_LENIENT)


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Each hint that can be read. One that names a type for type checkers alone spoils no other."""
    inner = inspect.unwrap(function)
    while isinstance(inner, partial):
        inner = inspect.unwrap(inner.func)
    module = sys.modules.get(getattr(inner, "__module__", ""))
    names = getattr(inner, "__globals__", None) or getattr(module, "__dict__", {})
    signature = signature_of(function)
    hints: dict[str, Any] = {}
    written = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    for name, hint in {**written, "return": signature.return_annotation}.items():
        with suppress(Exception):
            if hint is not signature.empty:
                holder = SimpleNamespace(__annotations__={name: hint})
                hints |= get_type_hints(holder, names, include_extras=True)
    return hints


def accept_typed_dicts(*hints: Any) -> None:
    """Let Pydantic take each `typing.TypedDict` in `hints`, which it refuses before Python 3.12.

    Each gets Pydantic's hook for a type's schema. Rewriting the hints would not reach one inside a
    dataclass, whose fields Pydantic reads for itself.
    """
    waiting, seen = list(hints) if sys.version_info < (3, 12) else [], {}
    while waiting:
        if id(hint := waiting.pop()) in seen:
            continue
        seen[id(hint)] = hint  # kept, so that its id is not reused
        waiting += [get_origin(hint), *get_args(hint), getattr(hint, "__value__", None)]
        if isinstance(hint, type) and (
            dataclasses.is_dataclass(hint) or issubclass(hint, dict | tuple)
        ):
            with suppress(NameError):  # Pydantic reports it
                fields = fields_of(hint)
                waiting += fields.values()
                if typing.is_typeddict(hint):
                    _add_hook(hint, fields)


def fields_of(kind: Any) -> dict[str, Any]:
    """The hints of a class's fields. Those that a `TypedDict` can do without are `NotRequired`."""
    own = {kind.__name__: kind}
    fields: dict[str, Any] = get_type_hints(kind, localns=own, include_extras=True)
    for name in getattr(kind, "__optional_keys__", ()):
        if get_origin(fields[name]) not in (Required, NotRequired):
            fields[name] = NotRequired[fields[name]]
    return fields


def _add_hook(kind: Any, fields: dict[str, Any]) -> None:
    if hasattr(kind, "__get_pydantic_core_schema__"):
        return
    variables = getattr(kind, "__parameters__", ())
    members = {"__annotations__": fields, "__doc__": kind.__doc__, "__module__": kind.__module__}
    bases = (TypedDict, Generic[variables]) if variables else (TypedDict,)  # type: ignore[index]
    twin: Any = new_class(kind.__name__, bases, exec_body=lambda body: body.update(members))
    twin.__pydantic_config__ = getattr(kind, "__pydantic_config__", None)

    def schema(source: Any, handler: Any) -> Any:
        return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)

    kind.__get_pydantic_core_schema__ = schema
