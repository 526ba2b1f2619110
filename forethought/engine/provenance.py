"""Refuse a change that holds an id or address that the model has made up."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from forethought.engine.conversation import NOTES
from forethought.engine.node import outermost_run
from forethought.engine.node_run import NodeRun
from forethought.plan.tool_spec import ToolSpec
from forethought.state import Record
from forethought.tools.signatures import without_examples
from forethought.tools.terms import query_terms, split_names, stem

_EMAIL = r"[\w.+'-]++@[\w-]++(?:\.[\w-]++)++"
_CODE = r"[A-Za-z]{1,8}[-_#]?[0-9]{2,}|[A-Za-z]{1,8}-[0-9]|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}"
_IDENTIFIER = re.compile(rf"{_EMAIL}|https?://\S+|{_CODE}")
_PHONES = ("phone", "mobile")
_ID_WORDS = {"id", "ids", "uuid", "guid", "sku", "iban", *_PHONES}
_RECIPIENTS = ("to", "recipient", "recipients", "cc", "bcc")
_EXAMPLE = re.compile(r"(?i)(?:\be\.g\.|(?<![@./])\bexamples?\b|\bsuch as\b|\blike\b|例如|比如).*")
_MADE_UP = (
    "{tool} was not called: {name} is {value!r}, which is not {what} from the conversation or a "
    "result. {advice}"
)


async def made_up_value(run: NodeRun, job: Record) -> str | None:
    """Why the call of `job` must not be made, if the guard is on and it must not."""
    spec = run.toolbox.specs.get(job.get("tool") or "")
    if not spec or spec.read_only or "approved" in job or not run.guards_values:
        return None
    for name, value, is_email in _identifiers("", job.get("args"), _mail_words(spec)):
        is_known = any(_holds(source, value) for source in _sources(run, spec, value))
        is_known = is_known or _holds(await run.system_prompt(), value)
        if not is_known or (is_email and "@" not in value) or _is_no_number(spec, name, value):
            givers = _givers(run, "email address" if is_email or "@" in value else name)
            what = "a phone number" if _last_word(name) in _PHONES else "a value"
            return _MADE_UP.format(
                tool=spec.name,
                name=name,
                value=value[:200],
                what="an email address" if is_email else what,
                advice=f"Get it from {' or '.join(givers)}." if givers else "Ask the user for it.",
            )
    return None


def _is_no_number(spec: ToolSpec, name: str, value: str) -> bool:
    """Small models also send texts to names."""
    if _last_word(name) not in _PHONES or re.search(r"\d", value):
        return False
    return not _holds(list(_offered(spec.properties.get(name))), value)


def _last_word(name: str) -> str:
    words = split_names(name).casefold().removesuffix(" address").removesuffix(" number")
    return words.rpartition(" ")[2]


def _mail_words(spec: ToolSpec) -> set[str]:
    """The endings of the parameters that take an email address. Small models mail to names."""
    said = f"{spec.name} {spec.description} {spec.properties}".casefold()
    return {"email", *(_RECIPIENTS if "mail" in said and "name" not in said else ())}


def _identifiers(name: str, value: Any, mail: set[str]) -> Iterator[tuple[str, str, bool]]:
    """Each id or address, told by its name or its form, and whether it must be an email address."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _identifiers(str(key), item, mail)
    elif isinstance(value, list):
        for item in value:
            yield from _identifiers(name, item, mail)
    elif isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
        last, text = _last_word(name), str(value).strip()
        pieces = re.split(r"[,;] ?", text)
        if all(map(_IDENTIFIER.fullmatch, pieces)):
            yield from ((name, piece, last in mail) for piece in pieces)
        elif last in mail and (found := re.findall(rf"(?<![\w.+'-]){_EMAIL}", text)):
            yield from ((name, address, True) for address in found)
        elif last in _ID_WORDS or last in mail:
            yield name, text, last in mail


def _sources(run: NodeRun, spec: ToolSpec, value: str) -> Iterator[Any]:
    """What a person or a tool has said. What a model wrote is no source, nor is an echo of it."""
    outer = outermost_run()
    yield outer.state["turn"].get("given")
    yield list(outer.setup.prompts.values())
    yield _EXAMPLE.sub("", without_examples(spec.description))
    yield from _offered(spec.parameters)
    asked: dict[str | None, Any] = {}
    for message in outer.state["messages"]:
        if message.type == "ai":
            asked |= {call["id"]: call["args"] for call in message.tool_calls}
            yield (message.response_metadata.get(NOTES) or {}).get("digest")
        elif not _holds(asked.get(getattr(message, "tool_call_id", "")), value):
            yield str(message.text)
    known = (run.state["records"], outer.finished, outer.plan_records, outer.state["records"])
    for record in (record for records in known for record in list(records.values())):
        for call in (record, *record.get("steps", ())):
            if call.get("approved") == "edited":
                yield call["args"]
            if call.get("tool") and not _holds(call.get("args"), value):
                yield call.get("result"), call.get("error")


def _offered(schema: Any) -> Iterator[Any]:
    """The values that a schema offers. Its examples are none."""
    if isinstance(schema, list):
        for item in schema:
            yield from _offered(item)
    for key, item in schema.items() if isinstance(schema, dict) else ():
        if key in ("enum", "const", "default"):
            yield item
        elif key == "description" and isinstance(item, str):
            yield _EXAMPLE.sub("", item)
        else:
            yield from _offered(item)


def _holds(source: Any, value: str) -> bool:
    """Whether `value` stands whole in `source`: K-3 is not in K-31, nor 7 in 7.5 or K-7."""
    if isinstance(source, Mapping):
        return _holds([*source, *source.values()], value)
    if isinstance(source, list | tuple):
        return any(_holds(item, value) for item in source)
    if source is None or value.casefold() not in (text := str(source).casefold()):
        return False
    before, after = r"(?<![a-z0-9])(?<![a-z0-9][.-])", r"(?![a-z0-9@]|[.-][a-z0-9])"
    return bool(re.search(before + re.escape(value.casefold()) + after, text.replace("\\n", " ")))


def _givers(run: NodeRun, wanted: str) -> list[str]:
    """The look-ups whose results or descriptions speak most of what is `wanted`."""

    def stems(text: str) -> set[str]:
        return set(map(stem, query_terms(split_names(text))))

    toolbox, scores = run.toolbox, {}
    tried = {record.get("tool") for record in run.state["records"].values()}
    for name in toolbox.read_only:
        spec = toolbox.specs[name]
        said = stems(f"{name} {without_examples(spec.description)} {spec.returns or ''}")
        needs_it = wanted in spec.properties
        scores[name] = -1 if needs_it else len(said & stems(wanted))
    best = max(scores.values(), default=0)
    likeliest = {name for name, score in scores.items() if score == best >= 0}
    return sorted(likeliest - tried or likeliest)[:3]
