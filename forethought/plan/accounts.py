"""Steps and what came of them, written out for a model within `Limits.evidence_chars`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from forethought.limits import Limits
from forethought.plan.kind import AnyStep
from forethought.plan.records import calls_by_step, edit_notice, is_final, items_by_step, title
from forethought.plan.references import display
from forethought.plan.steps import referred_to
from forethought.state import Record, Records, Step
from forethought.text.excerpts import LEAST_CHARS, Excerpt, Section, shares
from forethought.text.media import without_media
from forethought.text.shorten import shorten

_ERROR_CHARS, _NOTICE_CHARS = 2500, 1000
_SHARE_OF_USED_RESULTS = 4
"""Where not everything fits, the results that later steps have used get a quarter of the room."""


@dataclass
class Accountant:
    """Writes accounts from a turn's `records`."""

    limits: Limits
    records: Records
    read_only: Collection[str] = ()
    for_planner: bool = False
    """The reader writes code against the results, and so must know text from data."""

    def __post_init__(self) -> None:
        self._items, self._calls = items_by_step(self.records), calls_by_step(self.records)

    def has_begun(self, name: str) -> bool:
        return is_final(self.records.get(name)) or bool(self._items[name] or self._calls[name])

    def of_plan(self, steps: Sequence[Step], replaced: Iterable[str] = ()) -> list[str]:
        """The accounts of the steps with the `replaced` ids that did anything, and of `steps`."""
        old = [
            self.account(self.records[name], label="Replanned: ")
            for name in replaced
            if self.records[name]["status"] == "failed" or self._items[name] or self._calls[name]
        ]
        new, room = list(map(self.account, steps)), self.limits.evidence_chars
        if Section([*old, *new]).whole > room or any(each.whole > each.size for each in new):
            done = [s for s in steps if self._status(s["id"]) == "done"]
            used = {name for step in done for name in referred_to(step)}
            most = max(room // _SHARE_OF_USED_RESULTS // max(len(used), 1), LEAST_CHARS)
            for number, step in enumerate(steps):
                if step["id"] in used:
                    new[number] = self.account(step, most)
                    new[number].rank = 3 if step.get("tool") in self.read_only else 2
        return Section([*old, *new], "\n\n").texts(room)

    def of_calls(self, calls: Iterable[AnyStep]) -> list[str]:
        """The accounts of an agent's calls, each of which is its own record."""
        accounts = [self.account(call) for call in calls]
        return Section(accounts, "\n\n").texts(self.limits.evidence_chars)

    def account(self, step: AnyStep, most: int | None = None, label: str = "") -> Section:
        """One step, its items or calls, and how it ended. `most` bounds each of its parts."""
        name, cap = step["id"], self.limits.max_observation_chars
        record = cast(Record, step) if "status" in step else self.records.get(name)
        is_done = bool(record and record["status"] == "done")
        room = most or self.limits.evidence_chars
        parts: list[Excerpt | Section] = [
            Excerpt(title(step, display), room, f"{label}{name} (", ")")
        ]
        if items := self._items[name]:
            each = most and max(most // len(items), LEAST_CHARS)
            parts.append(Section([self._job(item, each) for item in items]))
        # Of a program that finished, the result says what its reads had found.
        if calls := [call for call in self._calls[name] if not (is_done and self._is_read(call))]:
            each = max(cap // _SHARE_OF_USED_RESULTS // len(calls), LEAST_CHARS)
            parts.append(Section([self._job(call, each) for call in calls], rank=1))
        if not (items and is_done):
            parts.append(self._outcome(record, most))
        if record and self._shows_arguments(record) and record is not step and not items:
            parts.append(Excerpt(record["args"], cap, f"{name} was called with ", rank=1))
        return Section(parts, rank=int(is_done))

    def _job(self, job: Record, most: int | None) -> Section:
        """An item after its input, or a program's call with its arguments."""
        name, cap = job["id"], most or self.limits.max_observation_chars
        if "/" in name:
            head = Excerpt(title(job), cap, f"{name} ")
        else:
            given = job["args"] if self._shows_arguments(job) else job.get("item", "")
            head = Excerpt(given, cap, after=f" {name[name.index('[') :]}")
        rank = 0 if job["status"] == "failed" else 2 if self._is_read(job) else 1
        return Section([head, self._outcome(job, most)], " ", rank)

    def _outcome(self, record: Record | None, most: int | None) -> Excerpt:
        if record is None or not is_final(record):
            return Excerpt("NOT RUN", LEAST_CHARS)
        notice = edit_notice(record) and shorten(edit_notice(record).strip(), _NOTICE_CHARS) + "\n"
        if record["status"] != "done":
            return Excerpt(
                record.get("error"), _ERROR_CHARS, f"{notice}{record['status'].upper()}: "
            )
        shown = excerpt_of(record, self.limits)
        looks_like_data = isinstance(shown.value, str) and shown.value.lstrip()[:1] in ("{", "[")
        is_marked = self.for_planner and looks_like_data and "summary" not in record
        before = f"{notice}= {'(a str) ' * is_marked}"
        return Excerpt(shown.value, min(most or shown.most, shown.most), before)

    def _shows_arguments(self, record: Record) -> bool:
        return self.for_planner and record["status"] == "failed" and bool(record.get("tool"))

    def _is_read(self, call: Record) -> bool:
        tool = call.get("tool")
        return call["status"] == "done" and (not tool or tool in self.read_only)

    def _status(self, name: str) -> str | None:
        return self.records[name]["status"] if name in self.records else None


def excerpt_of(record: Record, limits: Limits) -> Excerpt:
    """A finished step's result. What a model wrote has more room than data has."""
    is_data = record.get("tool") is not None or "code" in record
    if summary := record.get("summary"):
        return Excerpt(summary, len(summary))
    most = limits.max_observation_chars if is_data else limits.evidence_chars
    return Excerpt(without_media(record.get("result")), most)


def evidence(records: Mapping[str, Record], limits: Limits) -> dict[str, str]:
    """The results of `records` under the same keys, within the bound together."""
    excerpts = [excerpt_of(record, limits) for record in records.values()]
    room = shares([each.size for each in excerpts], limits.evidence_chars)
    texts = (e.write(max(share, e.least)) for e, share in zip(excerpts, room, strict=True))
    return dict(zip(records, texts, strict=True))
