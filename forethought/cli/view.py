"""Show a run's progress on standard error, from its events alone."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from forethought.cli.output import harmless, one_line, say
from forethought.plan.records import title
from forethought.text.values import as_text

_STYLES = {"running": "cyan", "done": "green", "failed": "red", "rejected": "red"}
_WIDTH = 160


@dataclass
class _Row:
    what: str
    status: str = "planned"
    outcome: str = ""


def _first_line(text: str) -> str:
    """Run together, a program's lines would read as other code."""
    first, *rest = text.strip().split("\n")
    return f"{first} (+{len(rest)} {'line' if len(rest) == 1 else 'lines'})" if rest else first


class View:
    """A live table in a terminal, and one line an event anywhere else."""

    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}
        self._console = Console(stderr=True)
        self._live: Live | None = None
        self._spinner: Spinner | None = None

    def __enter__(self) -> View:
        if self._console.is_terminal:
            self._spinner = Spinner("dots", "working")
            self._live = Live(
                console=self._console, get_renderable=self._draw, refresh_per_second=6
            )
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._spinner = None
        if self._live:
            self._live.stop()

    def show(self, event: Any) -> None:
        match event:
            case {"type": "plan_made", "plan": {"steps": list(steps)}}:
                for step in steps:
                    if step["id"] not in self._rows:
                        self._plan(step)
            case {"type": "step_started", "id": str(name)}:
                self._set(name, "running", what=_first_line(title(event)))
            case {"type": "step_finished", "id": str(name), "result": result}:
                self._set(name, "done", outcome=as_text(result))
            case {"type": "step_failed", "id": str(name), "status": status, "error": error}:
                self._set(name, status, outcome=error)
            case {"type": "retry", "name": name, "reason": reason}:
                say(one_line(f"Trying {name} again: {reason}", _WIDTH))
            case {"type": "replan", "reason": reason}:
                say(one_line(f"Replanning: {reason}", _WIDTH))
            case {"type": "routed", "pattern": pattern, "reason": reason}:
                say(one_line(f"Using {pattern}: {reason}", _WIDTH))
            case {"type": "library", "used": used, "inputs": inputs, "reason": reason}:
                told = f"Using the library's {used}: {as_text(inputs)}"
                say(one_line(told if used else f"Planning afresh. {reason}", _WIDTH))
            case {"type": "fallback", "reason": reason}:
                say(f"The plan ended in {reason}, and an agent carries on.")
            case {"type": "limit_reached", "limit": limit}:
                say(f"Reached {limit}.")

    def _plan(self, step: Any) -> None:
        self._set(step["id"], "planned", what=_first_line(title(step)))
        if "code" in step:
            listing = textwrap.indent(step["code"].strip(), "    ")
            heading = f"The code of {step['id']}:\n" * bool(self._live)
            self._console.print(Text(heading + harmless(listing), "dim"), soft_wrap=True)

    def _set(self, name: str, status: str, *, what: str = "", outcome: str = "") -> None:
        known = self._rows.get(name, _Row(""))
        row = _Row(one_line(what, _WIDTH) or known.what, status, one_line(outcome, _WIDTH))
        self._rows = {**self._rows, name: row}  # drawn from another thread
        if not self._live:
            say(f"{name} {status}: {row.outcome or row.what}")

    def _draw(self) -> RenderableType:
        table = Table.grid(padding=(0, 2), expand=True)
        for ratio in (None, None, 3, 2):
            table.add_column(ratio=ratio, no_wrap=True, overflow="ellipsis")
        rows = self._rows
        order = {name: number for number, name in enumerate(rows)}
        names = sorted(rows, key=lambda name: order.get(name.split("/")[0].split("[")[0], 0))
        room = max(self._console.height - 4, 1)
        if self._spinner and len(names) > room:
            busy = [name for name in names if rows[name].status != "done"]
            names = (busy or names[-room:])[:room]
        for name in names:
            row = rows[name]
            status = Text(row.status, _STYLES.get(row.status, "dim"))
            table.add_row(Text(name), status, Text(row.what), Text(row.outcome, "dim"))
        return Group(table, *filter(None, [self._spinner]))
