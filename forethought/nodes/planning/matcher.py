"""The `matcher` role: one short call that picks an entry of the plan library, with its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from forethought.engine.node_run import NodeRun
from forethought.errors import ProviderError
from forethought.library.entry import Entry, asked_for, pieces_of
from forethought.library.matching import Candidate, Miss
from forethought.models.call import Request
from forethought.models.prompt import fixed
from forethought.plan.tool_spec import known_name
from forethought.profiles.shapes import Json
from forethought.runtime.budget import Stop
from forethought.text import Unreadable
from forethought.text.sloppy_json import read_value
from forethought.text.values import parse_container

FORMAT = (
    'Reply {"entry": its name, "inputs": {name: the words of the request for it}}, or '
    '{"entry": null}.'
)
_ENTRY_KEYS = ("entry", "entry_name", "template", "plan", "match", "use", "used", "id", "name")
_INPUT_KEYS = ("inputs", "input", "values", "args", "arguments", "parameters", "params")


async def pick(run: NodeRun, candidates: Sequence[Candidate]) -> tuple[Entry, dict[str, Any]]:
    """The entry and the values that the matcher gives. Raises `Miss`, and never asks twice."""
    entries = {each.entry["name"]: each.entry for each in candidates}
    listing = "\n".join(map(_line, candidates))
    parts = [await run.system("matcher", FORMAT), fixed(f"{listing}\nRequest: {run.request}")]
    constraint = run.profile("matcher").constrain(Json(_schema(candidates)))
    try:
        reply = await run.ask(Request("matcher", parts, constraint=constraint))
        said = _object_in("" if reply.cut_off else reply.text())
    except Stop as stop:
        if stop.reason not in ("refused", "context_overflow"):
            raise
        raise Miss(f"The matcher gave no reply ({stop.reason}).") from None
    except (ProviderError, Unreadable) as error:
        raise Miss(f"The matcher gave no reply. {error}") from None
    key = next((key for key in _ENTRY_KEYS if key in said), "")
    name = known_name(str(said.pop(key, None)), entries)
    if name not in entries:
        raise Miss("The matcher picked no entry.")
    given = next((parse_container(said[key]) for key in _INPUT_KEYS if key in said), said)
    return entries[name], given if isinstance(given, dict) else {}


def _line(candidate: Candidate) -> str:
    inputs = asked_for(candidate.entry["inputs"])
    kinds = "; ".join(f"{name}: {each['type']}" for name, each in inputs.items())
    return f"Entry {candidate.entry['name']}: {candidate.wording}" + f" ({kinds})" * bool(kinds)


def _schema(candidates: Sequence[Candidate]) -> dict[str, Any]:
    def fields(properties: dict[str, Any]) -> dict[str, Any]:
        closed = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    def pick_of(each: Candidate) -> dict[str, Any]:
        inputs = {
            name: {"enum": each.options[name]} if each.options.get(name) else {"type": "string"}
            for name in dict.fromkeys(pieces_of(each.wording)[1::2])
        }
        return fields({"entry": {"const": each.entry["name"]}, "inputs": fields(inputs)})

    return {"anyOf": [*map(pick_of, candidates), fields({"entry": {"type": "null"}})]}


def _object_in(text: str) -> dict[str, Any]:
    with suppress(Unreadable, ValueError):
        found, _ = read_value(text, text.index("{"))
        if isinstance(found, dict):
            return found
    return {}
