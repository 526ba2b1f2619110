"""The type that `response_format` asks for: its schema, and reading a reply as it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jsonschema
from pydantic import TypeAdapter, ValidationError

from forethought.errors import ConfigurationError
from forethought.runtime.faults import describe
from forethought.text import Unreadable
from forethought.text.shorten import shorten
from forethought.text.sloppy_json import read_value, unfence
from forethought.tools.hints import accept_typed_dicts

_START = re.compile(r"[{\[]")
_STARTS_TRIED = 20
_FAULTS_TOLD = 8


class AnswerFormat:
    def __init__(self, given: Any) -> None:
        self.type: Any = Any if isinstance(given, dict) else given
        try:
            if isinstance(given, str):
                raise TypeError("it is text")
            accept_typed_dicts(self.type)
            self._adapter: TypeAdapter[Any] = TypeAdapter(self.type)
            schema = given if isinstance(given, dict) else self._adapter.json_schema()
            # A model that contains itself has its fields behind a reference.
            name = str(schema.get("$ref")).removeprefix("#/$defs/")
            root = schema.get("$defs", {}).get(name, {})
            self.schema = {**root, **schema}
            if root:
                del self.schema["$ref"]
            kind = jsonschema.validators.validator_for(self.schema)
            if isinstance(given, dict):
                kind.check_schema(json.loads(json.dumps(given)))
                if not given.keys() & kind.VALIDATORS.keys():
                    raise TypeError('it has no keyword such as "type", so anything would fit')
        except Exception as error:
            raise ConfigurationError(
                "response_format must be a Pydantic model, a dataclass, a TypedDict or a JSON "
                f"Schema, not {given!r} ({shorten(describe(error), 300)})."
            ) from error
        self._validator = kind(given if isinstance(given, dict) else {})

    def typed(self, data: Any) -> Any:
        """As JSON, since a strict model takes a date as text only there."""
        return self._adapter.validate_json(json.dumps(data))

    def read(self, text: str) -> Any:
        """The plain data in `text` that fits. Raises `Unreadable` with what is wrong."""
        problem = None
        for data in _values_in(unfence(text).strip()):
            if (faults := self.faults(data)) is None:
                return data
            problem = problem or faults
        raise Unreadable(problem or "The reply holds no JSON.")

    def faults(self, data: Any) -> str | None:
        if data is None:
            return "The answer cannot be null."
        known = self.schema.get("properties")
        # Where every field has a default, any other object would pass as an empty one.
        if known and isinstance(data, dict) and data and not data.keys() & known.keys():
            return f"The keys must be {', '.join(known)}."
        try:
            faults = [(e.absolute_path, e.message) for e in self._validator.iter_errors(data)]
            self.typed(data)
        except ValidationError as error:
            faults = [(fault["loc"], fault["msg"]) for fault in error.errors()]
        except Exception as error:  # the user's own validator
            faults = [((), describe(error))]
        lines = (f"{'.'.join(map(str, path)) or 'JSON'}: {said[:300]}." for path, said in faults)
        return "\n".join(list(lines)[:_FAULTS_TOLD]) or None


def _values_in(text: str) -> Iterator[Any]:
    """Outermost values only: the inside of a broken one could pass as the whole."""
    with suppress(ValueError, RecursionError):
        if not _START.match(text):
            yield json.loads(text, parse_constant=str)
    position = 0
    for _ in range(_STARTS_TRIED):
        if not (start := _START.search(text, position)):
            return
        value, position = read_value(text, start.start())
        yield value
