"""What a request may hold. Each check lists what is allowed, so that a new field starts closed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from langchain_core.messages import RemoveMessage, convert_to_messages
from pydantic import ValidationError

from forethought import ConfigurationError
from serve.policy import AllowedSettings, Refused, first_fault

Body = Mapping[str, Any]

_RUN_FIELDS = (
    *("assistant_id", "thread_id", "input", "command", "context", "config", "metadata"),
    *("checkpoint", "checkpoint_id", "durability", "checkpoint_during", "multitask_strategy"),
    *("stream", "stream_mode", "stream_subgraphs", "on_disconnect", "on_completion"),
    *("interrupt_before", "interrupt_after"),
)
_CHECKPOINT_FIELDS = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map")
# Aegra reports a change of metadata, a cancellation and a write to the state as one event.
_UPDATE_FIELDS = ("thread_id", "metadata", "ttl", "run_id", "run_ids", "status", "subgraphs")


def check_run(run: Body) -> None:
    _only("A run", _given(run), _RUN_FIELDS)
    check_settings(run)
    if run.get("durability") == "exit" or run.get("checkpoint_during") is False:
        raise Refused("Runs are stored as they go, so that a crash repeats no finished call.")
    if (given := run.get("input")) is not None:
        _check_messages(_only("input", given, ["messages"]).get("messages"))
    command = run.get("command")
    if command is not None and not _only("command", _given(command), ["resume"]):
        raise Refused("command needs a value for resume.")
    checkpoint = _only("checkpoint", run.get("checkpoint"), _CHECKPOINT_FIELDS)
    if checkpoint.get("checkpoint_ns") or checkpoint.get("checkpoint_map"):
        raise Refused("A run cannot start inside a nested graph.")
    if (run.get("checkpoint_id") or checkpoint.get("checkpoint_id")) and not (given or command):
        raise Refused("A replay would repeat approved calls. Send a message with the checkpoint.")


def check_settings(holder: Body) -> None:
    """For a run or an assistant. Aegra takes `configurable` as the context if there is none."""
    config = _only("config", holder.get("config"), ["configurable", "tags", "run_name"])
    for name, given in (
        ("context", holder.get("context")),
        ("configurable", config.get("configurable")),
    ):
        try:
            AllowedSettings(**_only(name, given, AllowedSettings.model_fields))
        except ValidationError as error:
            raise Refused(f"{name}.{first_fault(error)}") from None
        except ConfigurationError as error:
            raise Refused(str(error)) from None


def check_thread(thread: Body) -> None:
    _only("A new thread", _given(thread), ["thread_id", "metadata", "if_exists", "ttl"])
    check_expiry(thread.get("ttl"))


def check_update(update: Body) -> None:
    _only("An update", _given(update), _UPDATE_FIELDS)
    check_expiry(update.get("ttl"))


def check_expiry(ttl: Any) -> None:
    if isinstance(ttl, Mapping) and ttl.get("strategy") not in (None, "delete"):
        raise Refused(
            f"The strategy {ttl['strategy']!r} would erase a thread's messages, which are rebuilt "
            'from all its checkpoints. Use "delete".'
        )


def check_read(query: Body) -> None:
    _only("checkpoint", query.get("checkpoint"), _CHECKPOINT_FIELDS)


def _check_messages(given: Any) -> None:
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, KeyError, AttributeError, NotImplementedError):
        messages = []
    if not messages:
        raise Refused('input needs "messages": [{"role": "user", "content": ...}].')
    for message in messages:
        if isinstance(message, RemoveMessage):
            raise Refused("A run may not remove a thread's messages.")
        if isinstance(message.content, list) and not all(map(_is_inline, message.content)):
            raise Refused("A message may hold text, and images as data: URLs. It may link to none.")


def _is_inline(block: str | Body) -> bool:
    """A model's server would fetch an address or open a file on the caller's behalf."""
    match block:
        case str():
            return True
        case {"type": "text", "text": str(), **rest}:
            return not rest
        case {"type": "image_url", "image_url": {"url": str(url)} | str(url), **rest}:
            return url.startswith("data:image/") and not rest
    return False


def _given(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if value is not None}


def _only(what: str, fields: Any, allowed: Collection[str]) -> Body:
    if not isinstance(fields, Mapping | None):
        raise Refused(f"{what} must be an object.")
    if unknown := [name for name in fields or () if name not in allowed]:
        raise Refused(f"{what} may not hold {unknown[0]!r} here.")
    return fields or {}
