"""Say in words where a run changed course, and why it ended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from forethought.comparison.page.recorded import Data, RecordedRun
from forethought.comparison.page.rows import one_line
from forethought.engine.stop_messages import WHY

_SENTENCE_CHARS = 600
_ENDINGS = {
    **{reason: words["en"] for reason, words in WHY.items()},
    "paused": "it needs a person's answer",
    "interrupted": "it was interrupted",
    "outage": "the provider failed",
    "error": "an error was raised",
    "max_trials": "no attempt passed",
}
_VERBS = {"failed": "failed", "rejected": "was rejected", "waiting": "waits for approval"}


def event_rows(run: RecordedRun, calls: Sequence[Data]) -> list[Data]:
    """Rows for the timeline. `calls` are those of the run's model and tool calls."""
    return [
        {
            "key": f"event{number}",
            "parent": "",
            "kind": "event",
            "id": "",
            "name": one_line(text, _SENTENCE_CHARS),
            "status": "done",
            "flags": [],
            "start": start,
            "seconds": 0,
            "fields": fields,
        }
        for number, (start, text, fields) in enumerate(_events(run, calls), 1)
    ]


def story_of(run: RecordedRun, rows: Sequence[Data]) -> list[Data]:
    """The sentences, each with the `key` of its row. A run with no surprise has none."""
    explained = {name for replan in run.replans for name in replan["failed"]}
    parents = {row["parent"] for row in rows if row["status"] == "waiting"}
    proposed = set(run.journal.get("proposed", ()))
    story = []
    for row in rows:
        key, status = row["key"], row["status"]
        who = f"The {row['name']} call" if row["kind"] == "model" else f"{row['id']} {row['name']}"
        if row["kind"] == "event":
            text = row["name"]
        elif status == "unusable":
            text = f"The {row['name']}'s reply could not be used: {row['problem']}"
        elif status in _VERBS and not (key in explained or key in proposed or key in parents):
            text = f"{one_line(who, 80)} {_VERBS[status]}"
            text += f": {row['problem']}" if row["problem"] else "."
        else:
            continue
        story.append({"key": key, "text": one_line(text, _SENTENCE_CHARS)})
    reason = run.trial["stop_reason"]
    if proposed:
        return [*story, {"text": f"The plan {_VERBS.get(reason, _VERBS['waiting'])}."}]
    return story + [{"text": f"The run stopped because {_why(reason)}."}] * (reason != "done")


def _why(reason: str) -> str:
    is_limit = reason.startswith("max_") or reason.endswith("_limit")
    return _ENDINGS.get(reason, f"it reached {reason}" if is_limit else f"of {reason}")


def _events(run: RecordedRun, calls: Sequence[Data]) -> Iterator[tuple[float | None, str, Data]]:
    def starts(role: str) -> list[float]:
        return [call["start"] for call in calls if call["name"] == role and not call["parent"]]

    routers = [call["start"] + call["seconds"] for call in calls if call["name"] == "router"]
    if routers and {"route", "reason"} <= run.details.keys():
        yield max(routers), "The router chose {route}: {reason}".format_map(run.details), {}
    for rejection in run.journal.get("rejections", ()):
        text = f"A person rejected the plan: {rejection['message']}"
        yield run.since_start(rejection["at"]), text, {"Plan": rejection["plan"]}
    times = run.journal.get("planned_at", [])[1:]
    for number, replan in enumerate(run.replans):
        added = [run.steps.get(name, {}).get("started") for name in replan["added"]]
        at = times[number] if number < len(times) else min(filter(None, added), default=None)
        new = f"adding {', '.join(replan['added'])}" if replan["added"] else "adding no step"
        yield run.since_start(at), f"Replanned, {new}, because {replan['reason']}", {}
    if fallback := run.fallback:
        text = f"A {fallback['pattern']} agent took over, because {_why(fallback['reason'])}."
        yield min(starts("agent"), default=None), text, {}
