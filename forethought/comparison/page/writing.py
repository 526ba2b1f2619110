"""Put data, style and script into one file. Data is only ever JSON, and is shown as text."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from forethought.comparison.attempt import Trial
from forethought.comparison.outcome import Comparison
from forethought.comparison.progress import counted, dollars
from forethought.comparison.recommendation import costs
from forethought.comparison.recorder import KEPT_CHARS
from forethought.comparison.result import Result
from forethought.plan.references import display
from forethought.plan.steps import dependencies, in_dependency_order
from forethought.text.shorten import shorten

_SCRIPTS = ("dom.js", "run.js", "chart.js", "comparison.js")
_ANSWER_CHARS = 50_000

Data = dict[str, Any]


def comparison_page(comparison: Comparison) -> bytes:
    names = list(comparison.patterns)
    cells: list[list[list[Any]]] = [[[] for _ in names] for _ in comparison.tasks]
    for result in comparison.results:
        cells[result.task_index][names.index(result.pattern)].append(_cell(result))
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
        }
    )


def run_page(question: str, pattern: str, run: Trial) -> bytes:
    return _page({"question": question, "pattern": pattern, "run": _run_view(run)})


def _cell(result: Result) -> dict[str, Any]:
    return {
        "status": result.status,
        "modelGraded": result.graded_by == "model",
        "wrongChange": bool(result.wrong_change),
        "note": result.note,
        "run": result.run and _run_view(result.run),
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
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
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


def _run_view(run: Trial) -> Data:
    """Lay out one run: its plan as a graph, and its calls on a timeline."""
    report, usage = run["report"] or {}, run["usage"]
    steps = [_step(step, name, run["started"]) for name, step in _flat(report.get("steps") or [])]
    # A report knows its steps. Callbacks know the model calls, and any other graph's tools.
    covered = bool(report) and usage["model_calls"] == report["usage"].get("model_calls")
    calls = [
        _call(call, run["started"])
        for call in run["calls"]
        if call["kind"] == "model" or not covered
    ]
    bars = sorted([*calls, *steps], key=lambda bar: (bar["start"] is None, bar["start"] or 0))
    tokens = usage["input_tokens"], usage["output_tokens"]
    return {
        "answer": _short(run["answer"], _ANSWER_CHARS),
        "error": run["error"],
        "seconds": run["seconds"],
        "facts": {
            "Stop reason": run["stop_reason"],
            "Time": f"{run['seconds']:.2f} s",
            "Model calls": str(usage["model_calls"]),
            "Tool calls": str(usage["tool_calls"]),
            "Tokens": "unknown" if None in tokens else "{:,} in, {:,} out".format(*tokens),
            "Cost": dollars(usage["cost_usd"]),
        },
        "planned": bool(report.get("plan")),
        "nodes": _planned(report["plan"], bars) if report.get("plan") else _in_rounds(bars),
        "bars": bars,
        "details": {name: _short(v) for name, v in (report.get("details") or {}).items() if v},
    }


def _flat(steps: Sequence[Data], scope: str = "") -> Iterator[tuple[str, Data]]:
    for step in steps:
        yield scope + step["id"], step
        yield from _flat(step.get("items") or [], scope)
        yield from _flat(step.get("steps") or [], f"{scope}{step['id']}/")


def _step(step: Data, name: str, origin: float) -> Data:
    return {
        "kind": "tool" if step.get("tool") else "goal",
        "id": name,
        "name": step.get("tool") or _short(step.get("goal"), 200) or "",
        "status": step.get("status"),
        **_place(step, origin),
        "fields": _filled(
            {
                "Goal": _short(step.get("goal")),
                "Arguments": _short(step.get("args")),
                "Result": _short(step.get("result")),
                "Error": _short(step.get("error")),
                "Attempts": str(step["attempts"]) if (step.get("attempts") or 0) > 1 else None,
            }
        ),
    }


def _call(call: Mapping[str, Any], origin: float) -> Data:
    tokens = call["input_tokens"], call["output_tokens"]
    return {
        "kind": call["kind"],
        "id": "",
        "name": call["name"],
        "status": "failed" if call["error"] else "skipped" if call["seconds"] is None else "done",
        **_place(call, origin),
        "fields": _filled(
            {
                "Arguments": call["args"],
                "Reply" if call["kind"] == "model" else "Result": call["result"],
                "Error": call["error"],
                "Tokens": None if None in tokens else "{:,} in, {:,} out".format(*tokens),
            }
        ),
    }


def _place(timed: Mapping[str, Any], origin: float) -> Data:
    started = timed.get("started")
    start = None if started is None else round(max(started - origin, 0), 4)
    return {"start": start, "seconds": round(timed.get("seconds") or 0, 4)}


def _planned(plan: Data, bars: Sequence[Data]) -> list[Data]:
    """Lay out a plan, with each step one column right of the last that it waits for."""
    bar_of = {bar["id"]: index for index, bar in enumerate(bars)}
    nodes: dict[str, Data] = {}
    for step in in_dependency_order(plan["steps"]):
        after = [name for name in dependencies(step) if name in nodes]
        nodes[step["id"]] = {
            "id": step["id"],
            "name": step.get("tool") or _short(display(step.get("goal")), 200),
            "after": after,
            "column": max((nodes[name]["column"] + 1 for name in after), default=0),
            "bar": bar_of.get(step["id"]),
        }
    return list(nodes.values())


def _in_rounds(bars: Sequence[Data]) -> list[Data]:
    """Lay out a run with no plan: the calls between two model calls are one column."""
    rounds: list[list[Data]] = [[]]
    for index, bar in enumerate(bars):
        if bar["kind"] == "model":
            rounds += [[]] if rounds[-1] else []
        elif not any(mark in bar["id"] for mark in "/["):
            node = {"id": bar["id"] or f"#{sum(map(len, rounds)) + 1}", "name": bar["name"]}
            after = [earlier["id"] for earlier in rounds[-2]] if rounds[1:] else []
            rounds[-1].append({**node, "after": after, "column": len(rounds) - 1, "bar": index})
    return [node for nodes in rounds for node in nodes]


def _short(value: Any, limit: int = KEPT_CHARS) -> str | None:
    return None if value is None else shorten(value, limit)


def _filled(fields: Mapping[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in fields.items() if text}
