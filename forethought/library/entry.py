"""An entry of the plan library, and its stored form."""

import re
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from forethought.parsing.saved_plan import shape_of_plan
from forethought.text import Unreadable
from forethought.text.dates import Unit

ENTRY_VERSION = 1
TODAY = "today"
NAME = r"\w[\w-]{0,99}"
_STRICT = ConfigDict(extra="forbid", strict=True, defer_build=True)
_SLOT = re.compile(r"\{\{|\}\}|\{(\w+)\}")

Form = Literal["name", "words", "code", "email", "phrase", "any"]
Spelling = Literal["lower", "upper", "title", "capitalize", "text", "written"]


@with_config(_STRICT)
class Input(TypedDict, total=False):
    """A value that a request gives, or with `source` one that is worked out."""

    type: Required[Literal["text", "choice", "integer", "number", "duration", "date", "time"]]
    description: str
    form: Form
    """What a text looks like outside quotation marks."""
    size: int
    """The most words, or Chinese characters, that a text is known to have had."""
    plain: bool
    """It goes into a query, a command or a path, so it may hold no mark that those would read."""
    choices: list[str]
    signed: bool
    """A number may be below zero."""
    when: Literal["past", "future"]
    weeks: bool
    """"Next Friday" is that of next week, and not just the first to come."""
    daytime: bool
    """"At 3" is in working hours."""
    source: str
    """The input that it is worked out from, or `today`."""
    add: int
    """So many `unit`s later, multiplied by the input `times` if there is one."""
    times: str
    unit: Unit
    edge: Literal["start", "end"]
    """The first or last day of that `unit`."""
    spelling: Spelling


@with_config(_STRICT)
class Entry(TypedDict):
    """A saved plan, and the requests that it is for."""

    version: int
    name: str
    wordings: Annotated[list[str], Field(min_length=1)]
    """Requests with `{name}` for each input."""
    inputs: dict[str, Input]
    plan: dict[str, Any]
    tools: NotRequired[dict[str, str]]
    """A digest of each tool that the plan calls, once a graph has shown them."""
    uses: int
    failures: int
    failures_in_a_row: int
    set_aside: str | None
    """Why it is no longer used."""


_ENTRY = TypeAdapter(Entry)
INPUTS = TypeAdapter(dict[str, Input], config=ConfigDict(defer_build=True))


def pieces_of(wording: str) -> list[str]:
    """The fixed texts at even places, and the inputs' names between them."""
    pieces, position = [""], 0
    for found in _SLOT.finditer(wording):
        pieces[-1] += wording[position : found.start()] + ("" if found[1] else found[0][0])
        pieces += [found[1], ""] if found[1] else []
        position = found.end()
    pieces[-1] += wording[position:]
    return pieces


def wording_of(pieces: list[str]) -> str:
    return "".join(
        f"{{{piece}}}" if place % 2 else re.sub("[{}]", r"\g<0>\g<0>", piece)
        for place, piece in enumerate(pieces)
    )


def asked_for(inputs: dict[str, Input]) -> dict[str, Input]:
    """The inputs that a request must give."""
    return {name: each for name, each in inputs.items() if "source" not in each}


def stored(entry: Entry) -> dict[str, Any]:
    """With each program as a list of lines, which a person can read and `git diff` can show."""
    steps = [
        {**step, "code": step["code"].split("\n")} if "code" in step else step
        for step in entry["plan"]["steps"]
    ]
    return {**entry, "plan": {**entry["plan"], "steps": steps}}


def read_entry(given: Any, name: str) -> Entry:
    """The entry that is stored under `name`. Raises `Unreadable` with what is wrong."""
    if not isinstance(given, dict):
        raise Unreadable("It is no JSON object.")
    if isinstance(version := given.get("version"), int) and version > ENTRY_VERSION:
        raise Unreadable(f"Its version is {version}, from a newer Forethought. Upgrade to use it.")
    if not re.fullmatch(NAME, name):
        raise Unreadable("An entry's name has only letters, digits, - and _.")
    unused = {"uses": 0, "failures": 0, "failures_in_a_row": 0, "set_aside": None}
    try:
        entry = _ENTRY.validate_python({**unused, **given, "name": name})
    except ValidationError as error:
        raise Unreadable(faults_of(error)) from None
    entry["plan"] = read_plan(entry["plan"])
    check_inputs(entry["wordings"], entry["inputs"])
    return entry


def _with_code_joined(step: Any) -> Any:
    lines = step.get("code") if isinstance(step, dict) else None
    is_lines = isinstance(lines, list) and all(isinstance(line, str) for line in lines)
    return {**step, "code": "\n".join(lines or ())} if is_lines else step


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def read_plan(given: Any) -> dict[str, Any]:
    """A saved plan, whose programs may be lists of lines. Raises `Unreadable`."""
    if isinstance(given, dict) and isinstance(given.get("steps"), list):
        given = {**given, "steps": list(map(_with_code_joined, given["steps"]))}
    plan = shape_of_plan(given)
    return {**_without_nulls(plan), "steps": list(map(_without_nulls, plan["steps"]))}


def faults_of(error: ValidationError) -> str:
    return " ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors()[:3])


def check_inputs(wordings: list[str], inputs: dict[str, Input]) -> None:
    """Raises `Unreadable` unless each wording gives all that the inputs need, and no more."""
    asked = asked_for(inputs)
    for wording in wordings:
        if odd := sorted(asked.keys() ^ set(pieces_of(wording)[1::2])):
            raise Unreadable(f"{wording!r} and the inputs do not agree on {', '.join(odd)}.")
    kinds = {TODAY: "date"} | {name: each["type"] for name, each in asked.items()}
    for name, each in inputs.items():
        source, counts = each.get("source", name), "add" in each or "edge" in each
        if source not in kinds or (counts and kinds[source] != "date"):
            raise Unreadable(f"The input {name} cannot be worked out from {source}.")
        if "times" in each and kinds.get(each["times"]) != "integer":
            raise Unreadable(f'The "times" of the input {name} must name an integer.')
        if each["type"] == "choice" and name in asked and not each.get("choices"):
            raise Unreadable(f'The input {name} has no "choices".')
