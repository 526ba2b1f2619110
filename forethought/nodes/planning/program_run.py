"""Run a code step. Each call of its program is a job, with a record such as `E2/E1`.

Nothing of the sandbox is stored. After a pause or a crash the program starts again, and is given
the recorded results of the calls that it had made.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from forethought.engine.jobs import JobWork, announce, conclude, halts, perform
from forethought.engine.node_run import NodeRun
from forethought.engine.pictures import pictures_of
from forethought.nodes.planning.executor import do_goal
from forethought.nodes.planning.repeats import Recorded, call_mark, calls_to_replay
from forethought.plan.program import Program
from forethought.plan.program_checks import named_arguments
from forethought.plan.records import calls_by_step, is_final
from forethought.plan.sandbox import Answer, Execution, HostCall, ProgramError, execute
from forethought.runtime.tasks import BATCH, in_pool, run_each
from forethought.runtime.threads import in_thread
from forethought.state import Record, Records
from forethought.text.media import media_in, without_media
from forethought.text.shorten import shorten
from forethought.text.values import as_text
from forethought.tools.outcome import ERROR_CHARS


async def run_program(
    run: NodeRun, job: Record, program: Program, variables: Mapping[str, Any], *, again: bool
) -> Records:
    """The records of the program's new calls, and the step's own once it has ended."""
    own = calls_by_step(run.state["records"])[job["id"]]
    if not (own or run.halted.is_set()):
        announce(run, job)
    replayed = [] if again else calls_to_replay(run, job, program.tools)
    # A rewritten program draws the numbers that the first one drew.
    first = next((call["id"] for call in replayed if "/" in call["id"]), job["id"])
    seed = run.state["turn"]["key"] + first.partition("/")[0]
    execution = execute(program, variables, run.limits, run.now, seed)
    driver = _Driver(run, job, execution, own, replayed)
    try:
        records = await driver.advance(run)
        while driver.goes_on:
            batch = await in_pool(run, driver.advance)
            driver.learn(batch)
            records |= batch
        return records
    finally:
        in_thread(partial(_close, execution))


class _Driver:
    """Makes the calls that a program asks for, and hands it their results."""

    def __init__(
        self,
        run: NodeRun,
        job: Record,
        execution: Execution,
        own: list[Record],
        replayed: list[Record],
    ) -> None:
        self._job, self._execution = job, execution
        self._own, self._replayed = Recorded(run, own), Recorded(run, replayed)
        for call in own:
            if "reused" in call:
                self._replayed.take(call["asked"])
        self._known = {call["id"] for call in own}
        self._last = max(map(_number_of, self._known), default=0)
        self._has_failed_call = False
        self._most = run.limits.max_tool_calls + run.limits.max_model_calls + len(replayed)
        self._started = min([time.time(), *(call["started"] for call in own if "started" in call)])
        self._answers: list[Answer] | None = None
        self.goes_on = True

    def learn(self, records: Records) -> None:
        """Take in a batch that a resumed run found stored, and so did not run."""
        new = [record for key, record in records.items() if key not in self._known]
        self._own.add(record for record in new if record["id"] != self._job["id"])
        self._known.update(records)
        self._last = max([self._last, *(_number_of(key) for key in records if "/" in key)])
        for call in new:
            if "reused" in call:
                self._replayed.take(call["asked"])
        self.goes_on &= self._job["id"] not in records

    async def advance(self, run: NodeRun) -> Records:
        """Go on until the program ends or must wait, or for one batch of new calls."""
        records: Records = {}
        self.goes_on = False
        try:
            while len(records) < BATCH:
                calls, result = await run.mode.call(self._step)
                if calls is None:
                    return records | self._end(run, {"status": "done", "result": result})
                made = await self._make(run, calls, records)
                if ending := _ending(made):
                    return records | self._end(run, ending)
                if not all(map(is_final, made)):
                    return records
                self._has_failed_call |= any(each["status"] == "failed" for each in made)
                self._answers = [Answer(each.get("result"), each.get("error")) for each in made]
        except ProgramError as error:
            failure: Any = {"status": "failed", "error": shorten(error.message, ERROR_CHARS)}
            failure |= {"declined": True} if error.is_own and not self._has_failed_call else {}
            failure |= {"stop_reason": error.stop_reason} if error.stop_reason else {}
            return records | self._end(run, failure)
        self.goes_on = True
        return records

    def _step(self) -> tuple[list[HostCall] | None, Any]:
        try:
            return self._execution.send(self._answers), None  # type: ignore[arg-type]
        except StopIteration as finished:
            return None, finished.value

    async def _make(self, run: NodeRun, calls: list[HostCall], records: Records) -> list[Record]:
        """A record for each call: the one that it has, or a new one, which goes into `records`."""
        jobs = [self._recorded(run, self._as_job(run, call), records) for call in calls]
        if len(self._known) > self._most:  # calls with wrong arguments count toward no limit
            raise ProgramError("It made too many calls.", stop_reason="max_tool_calls")
        works = {
            job["id"]: partial(perform, job=job, work=None if job["tool"] else _asking(call))
            for job, call in zip(jobs, calls, strict=True)
            if not is_final(job)
        }
        new = await run_each(run, works=works, jobs=jobs, halts=partial(halts, run))
        if any(new.get(job["id"], job).get("asked") != job["asked"] for job in jobs):
            raise ProgramError("Run again, the program did not make the calls that it had made.")
        records |= new
        return [new.get(job["id"], job) for job in jobs]

    def _recorded(self, run: NodeRun, job: Record, records: Records) -> Record:
        if earlier := self._own.take(job["asked"]):
            return earlier if is_final(earlier) else {**job, "id": earlier["id"]}
        self._last += 1
        job["id"] = f"{self._job['id']}/E{self._last}"
        self._known.add(job["id"])
        if twin := self._replayed.take(job["asked"]):
            job |= {"status": "done", "result": twin["result"], "reused": twin["id"]}
            job["args"] = twin["args"]
        if is_final(job):
            records |= conclude(run, job)
        return job

    def _as_job(self, run: NodeRun, call: HostCall) -> Record:
        job = Record(id="", status="waiting", goal=None, tool=call.tool, args=None)
        job["plan_round"] = self._job["plan_round"]
        try:
            if call.tool:
                spec = run.toolbox.specs[call.tool]
                job["args"] = spec.fit(named_arguments(spec, call.args, call.kwargs))
            else:
                job["goal"], job["evidence"] = _question(call, run.limits.evidence_chars)
        except TypeError as error:
            job |= {"status": "failed", "error": f"{error}."}
        # The evidence only names a picture, and questions about two must not be taken for one.
        media = [] if call.tool else [block for data in _data(call) for block in media_in(data)]
        job["asked"] = call_mark(
            run, job | {"goal": as_text([job["goal"], media])} if media else job
        )
        return job

    def _end(self, run: NodeRun, ending: Any) -> Records:
        seconds = round(time.time() - self._started, 6)
        timing: Any = {"started": self._started, "seconds": seconds, "attempts": 1}
        return conclude(run, self._job | timing | ending)


def _data(call: HostCall) -> list[Any]:
    return [*call.args, *call.kwargs.values()]


def _asking(call: HostCall) -> JobWork:
    given = ({"id": "a call", "status": "done", "result": data} for data in _data(call))
    return partial(do_goal, pictures=pictures_of(given))


def _question(call: HostCall, limit: int) -> tuple[str, dict[str, str]]:
    """The goal and the evidence of an `ask`. Data is never cut, as the program would not know."""
    named = dict(call.kwargs)
    given = [named.pop("question")] if "question" in named else []
    question, *data = [*given, *call.args] or [None]
    if not isinstance(question, str):
        raise TypeError("ask takes a question, and then any data")
    named = {f"Data {number}": each for number, each in enumerate(data, 1)} | named
    evidence = {name: as_text(without_media(each)) for name, each in named.items()}
    if (size := len(question) + sum(map(len, evidence.values()))) > limit:
        raise TypeError(
            f"ask takes {limit} characters, not {size}: filter the data, or ask in parts"
        )
    return question, evidence


def _ending(calls: list[Record]) -> dict[str, Any] | None:
    """How the step ends after a limit or a rejection. The program is not told of either."""
    for call in calls:
        if "stop_reason" in call:
            error = f"Not finished: the run ended ({call['stop_reason']})."
            return {"status": "failed", "error": error, "stop_reason": call["stop_reason"]}
    if all(map(is_final, calls)):
        for call in calls:
            if call["status"] == "rejected":
                return {"status": "rejected", "error": f"{call['id']}: {call['error']}"}
    return None


def _number_of(call_id: str) -> int:
    return int(call_id.rpartition("E")[2])


def _close(execution: Execution) -> None:
    with suppress(ValueError):  # after Ctrl-C it may be running, and closes once it is let go
        execution.close()
