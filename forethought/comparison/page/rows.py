"""A run's timeline: a row for each step and call, under the step that it belongs to."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from forethought.comparison.journal import parent_of
from forethought.comparison.page.recorded import Data, RecordedRun
from forethought.comparison.recorder import KEPT_CHARS
from forethought.text.shorten import shorten
from forethought.text.values import as_text

_LINE_CHARS, _ITEM_CHARS = 160, 60


def step_rows(run: RecordedRun) -> dict[str, Data]:
    """By id, a row for each step, item and inner call."""
    return {name: _step(run, name, step) for name, step in run.steps.items()}


def call_rows(run: RecordedRun, steps: Mapping[str, Data]) -> Iterator[Data]:
    """A row for each model call, and for each tool call that is not a step already."""
    untimed: defaultdict[tuple[str, str], deque[Data]] = defaultdict(deque)
    for row in steps.values():
        if row["start"] is None and row["parent"] and row["status"] in ("done", "failed"):
            untimed[row["parent"], row["name"]].append(row)
    by_call = {(row["name"], row["fields"].get("Arguments")): row for row in steps.values()}
    shown_as: dict[str | None, str] = {}
    for number, call in enumerate(run.trial["calls"], 1):
        row, twin = _call(run, f"call{number}", call), None
        is_ours = call["started"] >= run.journal.get("began", 0)
        owner = steps.get(call.get("step", "")) if is_ours else None
        row["parent"] = shown_as.get(call.get("within")) or (owner["key"] if owner else "")
        if call["kind"] == "tool" and "within" not in call:
            if not owner:  # it began while the plan was written, or is no step's
                twin = by_call.get((call["name"], call["args"]))
                if run.report_is_whole and not twin:
                    continue
            elif owner["kind"] == "tool":
                twin = owner
            elif twins := untimed[owner["key"], call["name"]]:  # a foreign subagent's
                twin = twins.popleft()
                twin.update(start=row["start"], seconds=row["seconds"])
        if "id" in call:
            shown_as[call["id"]] = (twin or row)["key"]
        if not twin:
            yield row


def in_order(run: RecordedRun, rows: Sequence[Data]) -> list[Data]:
    """Each row followed by its children, with its `depth`. What never ran follows its neighbour."""
    keys, children = {row["key"] for row in rows}, defaultdict(list)
    latest: defaultdict[str, float] = defaultdict(float)
    for row in rows:
        parent = row["parent"] = row["parent"] if row["parent"] in keys else ""
        if (start := row["start"]) is None:
            start = max(latest[parent], run.place_of(row["key"]))
        else:
            latest[parent] = max(latest[parent], start)
        children[parent].append((start, row["start"] is None, row["kind"] != "event", row))

    def below(parent: str, depth: int) -> Iterator[Data]:
        for *_, row in sorted(children[parent], key=lambda each: each[:-1]):
            yield {**row, "depth": depth}
            yield from below(row["key"], depth + 1)

    return list(below("", 0))


def arguments_in_words(args: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}: {as_text(value)}" for name, value in args.items())


def one_line(value: Any, limit: int = _LINE_CHARS) -> str:
    line = " ".join(as_text(value)[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[:limit]}…"


def _step(run: RecordedRun, name: str, step: Data) -> Data:
    planned = run.planned.get(name, {})
    code, tool = step.get("code") or planned.get("code"), step.get("tool")
    repeats = "for_each" in planned or "items" in step
    kind = "code" if code else "tool" if tool and not repeats else "step"
    if code:
        about = step.get("goal") or code.strip().partition("\n")[0]
    elif repeats and planned:
        about = f"for each of {run.source_of(name)}"
    else:
        about = arguments_in_words(step.get("args") or {}) if tool else ""
    status, error = step["status"], _short(step.get("error"))
    is_done = status == "done"
    row = {
        "key": name,
        "parent": parent_of(name),
        "kind": kind,
        "id": name,
        "name": "code" if code else tool or one_line(step.get("goal") or ""),
        "about": one_line(about),
        "gave": one_line(step.get("result")) if is_done else "",
        "status": status,
        "flags": _flags(run, name, step),
        "problem": error,
        **_place(run, step),
        "fields": _filled(
            {
                "Item": step.get("item"),
                "Goal" if name in run.planned or not tool else "Thought": _short(step.get("goal")),
                "Inputs": _short(planned.get("inputs")),
                "Arguments": _short(step.get("args")),
                "Result": shorten(step.get("result"), KEPT_CHARS) if is_done else None,
                "Attempts": str(step["attempts"]) if (step.get("attempts") or 0) > 1 else None,
                "Retried after": _short("\n".join(run.journal.get("retries", {}).get(name, ()))),
            }
        ),
    }
    if code:
        line = re.match(r"line (\d+), ", error or "")
        row |= {"code": code, "badLine": line and int(line[1]), "canCall": run.tools_of(name)}
    return row


def _flags(run: RecordedRun, name: str, step: Data) -> list[str]:
    tools = [*(tool["name"] for tool in run.tools_of(name) or ()), step.get("tool")]
    flags = {
        f"item: {one_line(step.get('item'), _ITEM_CHARS)}": "item" in step,
        f"worker: {step.get('worker')}": "worker" in step,
        "replaced": name in run.replaced,
        "fallback": name in run.taken_over,
        f"reused from {step.get('reused')}": "reused" in step,
        "changes things": not run.changing.isdisjoint(tools),
    }
    return [flag for flag, holds in flags.items() if holds]


def _call(run: RecordedRun, key: str, call: Mapping[str, Any]) -> Data:
    tokens, is_model = (call["input_tokens"], call["output_tokens"]), call["kind"] == "model"
    ended = "unfinished" if call["seconds"] is None else "done"
    row = {
        "key": key,
        "parent": "",
        "kind": call["kind"],
        "id": "",
        "name": call["name"],
        "about": one_line(call["args"] or ""),
        "gave": one_line(call["result"] or ""),
        "status": "failed" if call["error"] else "unusable" if call.get("problem") else ended,
        "flags": [],
        "problem": call["error"] or call.get("problem"),
        **_place(run, call),
        "fields": _filled(
            {
                "Arguments": call["args"],
                "Reply" if is_model else "Result": call["result"],
                "Tokens": None if None in tokens else "{:,} in, {:,} out".format(*tokens),
                "Tools offered": _short(", ".join(call.get("tools", ()))),
            }
        ),
    }
    return {**row, "sent": call["sent"]} if "sent" in call else row


def _place(run: RecordedRun, timed: Mapping[str, Any]) -> Data:
    start, seconds = run.since_start(timed.get("started")), timed.get("seconds")
    if seconds is None and start is not None:  # it was under way when the run ended
        seconds = max(run.trial["seconds"] - start, 0)
    return {"start": start, "seconds": round(seconds or 0, 4)}


def _short(value: Any) -> str | None:
    return None if value is None else shorten(value, KEPT_CHARS)


def _filled(fields: Mapping[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in fields.items() if text}
