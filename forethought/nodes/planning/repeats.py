"""What a plan had done before it failed, so that the next plan does none of it twice."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable

from forethought.engine.node_run import NodeRun
from forethought.plan.progress import steps_of
from forethought.plan.records import calls_by_step, step_of
from forethought.state import Record, Records


def call_mark(run: NodeRun, job: Record) -> str:
    """What two calls share if they ask for the same. A default counts as left out."""
    spec, args = run.toolbox.specs.get(job.get("tool") or ""), job.get("args") or {}
    fields = spec.properties if spec else {}
    given = {k: v for k, v in args.items() if v != fields.get(k, {}).get("default")}
    asked = [job["tool"], given] if job.get("tool") else [job.get("goal"), job.get("evidence")]
    asked = json.loads(json.dumps(asked), parse_float=_number)
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:32]


def _number(text: str) -> float:
    """5.0 is the same argument as 5."""
    return int(value) if (value := float(text)).is_integer() else value


class Recorded:
    """Calls that are on record. Each answers one request for the same, in the order of making."""

    def __init__(self, run: NodeRun, records: Iterable[Record] = ()) -> None:
        self._run = run
        self._calls: defaultdict[str, deque[Record]] = defaultdict(deque)
        self._taken: set[str] = set()
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            marks = [record.get("asked"), record.get("tool") and call_mark(self._run, record)]
            for mark in filter(None, set(marks)):  # two, if a person edited the call
                self._calls[mark].append(record)

    def take(self, mark: str) -> Record | None:
        while self._calls[mark]:
            if (record := self._calls[mark].popleft())["id"] not in self._taken:
                self._taken.add(record["id"])
                return record
        return None


def finished_calls(run: NodeRun) -> Records:
    """By mark, the calls whose results a tool step is given again."""
    calls, replans = _of_unfinished_steps(run), run.state["replans"]
    if replans and replans[-1]["failed"]:  # the new plan may spell out what a program has done
        inner = (call for each in calls_by_step(run.state["records"]).values() for call in each)
        calls += [c for c in inner if _is_change(run, c) and c["plan_round"] < len(replans)]
    return {call_mark(run, each): each for each in reversed(calls)}


def _of_unfinished_steps(run: NodeRun) -> list[Record]:
    """A failed `for_each`'s finished items, and the changes of replaced programs."""
    failed = {name for past in run.state["replans"] for name in past["failed"]}
    if not failed:
        return []
    records = run.state["records"]
    items = [item for key, item in records.items() if key.rpartition("[")[0] in failed]
    changes = [call for calls in _replaced(run) for call in calls if _is_change(run, call)]
    return [each for each in (*items, *changes) if each["status"] == "done" and each["tool"]]


def calls_to_replay(run: NodeRun, job: Record, tools: Iterable[str]) -> list[Record]:
    """For a program that was planned after a failure: the calls whose results it is given again.

    They are the turn's changes, and what a replaced program had read before its last change. Read
    afresh, a price that it had raised would be raised again. Where other plans have come
    between, as to look at what went wrong, only the work that is still unfinished counts.
    """
    state, number = run.state, job["plan_round"]
    always = run.profile("planner").repeats_itself
    if not (always or any(past["failed"] for past in state["replans"][:number])):
        return []
    records = state["records"]
    earlier = [each for each in records.values() if each.get("plan_round", number) < number]
    settled = {
        call["reused"]
        for call in earlier
        if "reused" in call and records.get(step_of(call["id"]), call)["status"] == "done"
    }
    reads: list[Record] = []
    for calls in _replaced(run) if set(tools) - run.toolbox.read_only else ():
        last = max((n for n, call in enumerate(calls) if _is_change(run, call)), default=0)
        if not any(call["id"] in settled for call in calls):
            reads += [call for call in calls[:last] if not _is_change(run, call)]
    if not (always or state["replans"][number - 1]["failed"]):
        earlier = [call for call in _of_unfinished_steps(run) if call["id"] not in settled]
    calls = [*(each for each in earlier if _is_change(run, each)), *reads]
    whole = {step_of(key) for key in records if "[" in key}  # a for_each: its items are the calls
    done = [
        c for c in calls if c["status"] == "done" and "reused" not in c and c["id"] not in whole
    ]
    return sorted(done, key=lambda call: call.get("started", 0))


def _replaced(run: NodeRun) -> list[list[Record]]:
    """The calls of each program that is no longer in the plan."""
    planned = {step["id"] for step in steps_of(run.state)}
    return [
        calls for name, calls in calls_by_step(run.state["records"]).items() if name not in planned
    ]


def _is_change(run: NodeRun, call: Record) -> bool:
    tool = call.get("tool")
    return bool(tool) and call["status"] == "done" and tool not in run.toolbox.read_only
