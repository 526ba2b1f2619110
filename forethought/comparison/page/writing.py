"""Put data, style and script into one file. Data is only ever JSON, and is shown as text."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

from forethought.comparison.attempt import Trial
from forethought.comparison.outcome import Comparison
from forethought.comparison.page.run_view import RunViews
from forethought.comparison.progress import counted
from forethought.comparison.recommendation import costs
from forethought.comparison.result import Result

_SCRIPTS = (
    *("dom.js", "address.js", "inspect.js", "plan.js", "timeline.js", "run.js"),
    *("chart.js", "grid.js", "comparison.js"),
)
_STYLES = ("page.css", "run.css")


def comparison_page(comparison: Comparison) -> bytes:
    names, views = list(comparison.patterns), RunViews()
    cells: list[list[list[Any]]] = [[[] for _ in names] for _ in comparison.tasks]
    for result in comparison.results:
        cells[result.task_index][names.index(result.pattern)].append(_cell(result, views))
    about = [counted(len(comparison.tasks), "task"), counted(len(names), "pattern")]
    about += [counted(comparison.results[-1].repeat, "repeat"), comparison.model or ""]
    tasks = [
        {"id": task.id, "question": task.question, "expected": task.accepted, "cells": row}
        for task, row in zip(comparison.tasks, cells, strict=True)
    ]
    return _page(
        {
            "about": " · ".join(filter(None, about)),
            "recommendation": comparison.recommendation,
            "recommended": comparison.recommended,
            "notes": comparison.notes(),
            "columns": comparison.table()[0],
            "rows": comparison.table()[1:],
            "chart": _chart(comparison),
            "patterns": names,
            "tasks": tasks,
            "messages": views.messages,
        }
    )


def run_page(question: str, pattern: str, run: Trial) -> bytes:
    views = RunViews()
    data = {"question": question, "pattern": pattern, "run": views.of(run)}
    return _page({**data, "messages": views.messages})


def _cell(result: Result, views: RunViews) -> dict[str, Any]:
    return {
        "status": result.status,
        "modelGraded": result.graded_by == "model",
        "wrongChange": bool(result.wrong_change),
        "note": result.note,
        "run": result.run and views.of(result.run),
    }


def _chart(comparison: Comparison) -> dict[str, Any] | None:
    scored = {name: each for name, each in comparison.patterns.items() if each["interval"]}
    if not scored:
        return None
    measure, means = costs({name: comparison.basis[name] for name in scored})[0]
    points = [
        {
            "name": name,
            "cost": means[name],
            "shown": measure.show(means[name]),
            "accuracy": summary["accuracy"],
            "interval": summary["interval"],
        }
        for name, summary in scored.items()
    ]
    baseline = comparison.doing_nothing and comparison.doing_nothing["accuracy"]
    return {"unit": measure.label, "points": points, "baseline": baseline}


def _page(data: dict[str, Any]) -> bytes:
    style, script = ("\n".join(map(_asset, names)) for names in (_STYLES, _SCRIPTS))
    # With no `<` in it, no text can close the element that holds the data.
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_asset("page.html")).substitute(
        style=style, script=script, style_hash=_hash(style), script_hash=_hash(script), data=payload
    )
    return page.encode("utf-8", "backslashreplace")


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
