"""The records of steps, and how they are written out for a model or a person."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from forethought.plan.kind import AnyStep, body_of, kind_of
from forethought.plan.references import display, display_exactly
from forethought.state import Record, Step
from forethought.text.shorten import shorten
from forethought.text.values import as_text

FINAL = ("done", "failed", "skipped", "rejected")
_DIGEST_CHARS = 2000
_DIGEST_LINE_CHARS = 600


def is_final(record: Record | None) -> bool:
    return record is not None and record["status"] in FINAL


def step_of(job_id: str) -> str:
    """`E3` for the item `E3[0]`."""
    return job_id.partition("[")[0]


def in_order(records: Mapping[str, Record]) -> list[Record]:
    return [records[key] for key in sorted(records, key=lambda key: (len(key), key))]


def items_by_step(records: Mapping[str, Record]) -> defaultdict[str, list[Record]]:
    items = defaultdict(list)
    for item in in_order({key: record for key, record in records.items() if "[" in key}):
        items[step_of(item["id"])].append(item)
    return items


def shown_result(record: Record, limit: int) -> str:
    """Only a tool's result is shortened; a model's writing is shown whole."""
    if record.get("tool") is None:
        return as_text(record.get("result"))
    return record.get("summary") or shorten(record.get("result"), limit)


def title(step: AnyStep, show: Callable[[Any], Any] = display_exactly) -> str:
    """A planned step in one line, with references as `#E1`; or a record or an event, as it is."""
    is_planned = "status" not in step and "type" not in step
    return kind_of(step).title(show(dict(step)) if is_planned else step)


def unstarted(step: Step, plan_rounds: Mapping[str, int]) -> Record:
    """The record of a step that has not run."""
    body = body_of(step)
    is_plain = kind_of(body).key in ("tool", "goal")
    record: Record = {
        "id": step["id"],
        "status": "skipped",
        "goal": display(step.get("goal")) if is_plain else title(body),
        "tool": step.get("tool"),
        "args": display_exactly(step.get("args")),
        "plan_round": plan_rounds[step["id"]],
    }
    return {**record, "worker": step["worker"]} if "worker" in step else record


def account(step: Mapping[str, Any], record: Record | None, items: list[Record], limit: int) -> str:
    """One step, and what came of it."""
    head = f"{step['id']} ({title(step, display)})"
    if not items:
        return f"{head}\n{_outcome(record, limit)}"
    lines = [f"[{item['id'].partition('[')[2]} {_outcome(item, limit)}" for item in items]
    whole = [] if record and record["status"] == "done" else [_outcome(record, limit)]
    return "\n".join([head, *lines, *whole])


def _outcome(record: Record | None, limit: int) -> str:
    if record is None or not is_final(record):
        return "NOT RUN"
    if record["status"] == "done":
        return f"{edit_notice(record)}= {shown_result(record, limit)}"
    return f"{edit_notice(record)}{record['status'].upper()}: {record.get('error')}"


def edit_notice(record: Record) -> str:
    if record.get("approved") != "edited":
        return ""
    return f"The user changed this call to {record['tool']} {as_text(record['args'])}.\n"


def digest(records: list[Record]) -> str:
    """A bounded account of a turn's results, for the turns that follow it."""
    done = [record for record in records if record["status"] == "done"]
    done = done[-_DIGEST_CHARS // 100 :]
    room = min(_DIGEST_LINE_CHARS, _DIGEST_CHARS // max(len(done), 1))
    return "\n".join(
        f"{shorten(title(record), room // 2)} = {shorten(record.get('result'), room)}"
        for record in done
    )
