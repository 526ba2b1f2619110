"""The records of steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from forethought.plan.kind import AnyStep, body_of, kind_of, map_texts
from forethought.plan.references import display, display_exactly
from forethought.plan.steps import work_mark
from forethought.state import Record, Step
from forethought.text.media import as_content, attached, without_media
from forethought.text.shorten import shorten
from forethought.text.values import as_text

FINAL = ("done", "failed", "skipped", "rejected")
_DIGEST_CHARS = 2000
_DIGEST_LINE_CHARS = 600


def is_final(record: Record | None) -> bool:
    return record is not None and record["status"] in FINAL


def step_of(job_id: str) -> str:
    """`E3` for the item `E3[0]`, and for the call `E3/E1`."""
    return job_id.partition("[")[0].partition("/")[0]


def in_order(records: Mapping[str, Record]) -> list[Record]:
    return [records[key] for key in sorted(records, key=lambda key: (len(key), key))]


def items_by_step(records: Mapping[str, Record]) -> defaultdict[str, list[Record]]:
    """The items of each `for_each`."""
    return _by_step(records, "[")


def calls_by_step(records: Mapping[str, Record]) -> defaultdict[str, list[Record]]:
    """The calls of each program."""
    return _by_step(records, "/")


def _by_step(records: Mapping[str, Record], mark: str) -> defaultdict[str, list[Record]]:
    jobs = defaultdict(list)
    for job in in_order({key: record for key, record in records.items() if mark in key}):
        jobs[step_of(job["id"])].append(job)
    return jobs


def title(step: AnyStep, show: Callable[[Any], Any] = display_exactly) -> str:
    """A planned step in words, with references as `#E1`; or a record or an event, as it is."""
    is_planned = "status" not in step and "type" not in step
    return kind_of(step).title(map_texts(step, show) if is_planned else step)


def unstarted(step: Step, plan_rounds: Mapping[str, int]) -> Record:
    """The record of a step that has not run."""
    body = body_of(step)
    is_plain = kind_of(body).key in ("tool", "goal", "code")
    record: Record = {
        "id": step["id"],
        "status": "skipped",
        "goal": display(step.get("goal")) if is_plain else title(body),
        "tool": step.get("tool"),
        "args": display_exactly(step.get("args")),
        "plan_round": plan_rounds[step["id"]],
        "step": work_mark(step),
    }
    if "code" in step:
        record["code"] = step["code"]
    return {**record, "worker": step["worker"]} if "worker" in step else record


def edit_notice(record: Record) -> str:
    if record.get("approved") != "edited":
        return ""
    return f"The user changed this call to {record['tool']} {as_text(record['args'])}.\n"


def content_of(records: Sequence[Record]) -> str | list[Any]:
    """Finished results as an answer, with their pictures."""
    more = [block for record in records for block in attached(record.get("artifact"))]
    return as_content((record["result"] for record in records), more)


def digest(records: list[Record]) -> str:
    """A bounded account of a turn's results, for the turns that follow it."""
    done = [record for record in records if record["status"] == "done"]
    done = done[-_DIGEST_CHARS // 100 :]
    room = min(_DIGEST_LINE_CHARS, _DIGEST_CHARS // max(len(done), 1))
    found = ((title(record), without_media(record.get("result"))) for record in done)
    return "\n".join(f"{shorten(step, room // 2)} = {shorten(said, room)}" for step, said in found)
