"""Put a paused run's question to the person at the terminal."""

from __future__ import annotations

import json
import sys
from typing import Any

from forethought.cli.output import harmless, say
from forethought.runtime.modes import Awaiting
from forethought.text.decoding import as_utf8
from forethought.text.values import as_text, plain

_CHOICES = "[a]pprove, [e]dit or [r]eject? "


async def read_line(prompt: str) -> str:
    """Read a typed line, on a thread so that Ctrl-C is heard. Raises `EOFError` at the end."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = await Awaiting().call(_next_line)
    if not line:
        print(file=sys.stderr)
        raise EOFError
    return str(plain(line.strip()))


async def answer_to(question: Any) -> Any:
    if not (isinstance(question, dict) and "action_requests" in question):
        _show(as_text(question))  # a tool's own interrupt()
        return await read_line("Your answer: ")
    return {"decisions": [await _decide(action) for action in question["action_requests"]]}


async def _decide(action: dict[str, Any]) -> dict[str, Any]:
    _show(action.get("description") or f"{action['name']} {as_text(action['args'])}")
    while True:
        choice = (await read_line(_CHOICES)).lower()
        if choice in ("a", "approve", "y", "yes"):
            return {"type": "approve"}
        if choice in ("r", "reject", "n", "no"):
            try:
                message = await read_line("What should change (Enter for nothing)? ")
            except EOFError:
                message = ""
            return {"type": "reject", **({"message": message} if message else {})}
        if choice in ("e", "edit"):
            _show(as_text(action["args"]))
            try:
                args = json.loads(await read_line("The same JSON, changed, on one line: "))
            except ValueError as error:
                say(f"That is not JSON: {error}")
                continue
            return {"type": "edit", "edited_action": {"name": action["name"], "args": args}}


def _next_line() -> str:
    """Read a line unbuffered: a thread still inside `sys.stdin` would abort Python's exit."""
    raw = getattr(getattr(sys.stdin, "buffer", None), "raw", None)
    if raw is None:
        return sys.stdin.readline() if sys.stdin else ""
    return as_utf8(raw.readline().decode(sys.stdin.encoding, "surrogateescape"))


def _show(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)
