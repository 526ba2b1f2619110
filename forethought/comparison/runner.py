"""Run the trials. Environments, saving, scoring and progress stay on the caller's thread."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.tools import BaseTool

from forethought.comparison.attempt import OUTAGE, Attempt, OverBudget, Trial
from forethought.comparison.contenders import Contender
from forethought.comparison.environment import Environment, OpenEnvironment
from forethought.comparison.progress import Progress, counted, dollars
from forethought.comparison.recorder import total
from forethought.comparison.result import Result
from forethought.comparison.scoring.grader import Grader
from forethought.comparison.store import ResultStore
from forethought.comparison.task import Task
from forethought.limits import Price
from forethought.runtime.threads import background_loop

_OUTAGES_IN_A_ROW = 5
_SECONDS_TO_CANCEL = 2.0
_JUDGE = ""  # a name that no contender can have


@dataclass
class _Job:
    result: Result
    name: str
    key: str
    make: Callable[[list[BaseTool]], Attempt]
    """Takes the tools of the run's environment."""


@dataclass
class _Running:
    job: _Job
    attempt: Attempt
    cancel: Callable[[], object]
    environment: OpenEnvironment | None


class Runner:
    def __init__(
        self,
        contenders: Sequence[Contender],
        store: ResultStore,
        grader: Grader,
        cost_limit: CostLimit,
        prices: Mapping[str, Price],
        tell: Callable[[Progress], object],
        environment: Environment | None = None,
    ) -> None:
        self._contenders = {each.name: each for each in contenders}
        self._store, self._grader, self._cost_limit = store, grader, cost_limit
        self._prices, self._tell, self._environment = prices, tell, environment
        self._open: set[OpenEnvironment] = set()
        self._waiting: deque[_Job] = deque()
        self._running: dict[Future[Trial], _Running] = {}
        self._outages: Counter[str] = Counter()
        self._judge_costs: dict[str, float | None] = {}
        self._done = self.total = 0
        self.stopped: str | None = None
        """Why not every run was made."""

    @property
    def judge_cost(self) -> float | None:
        return cast(float | None, total(list(self._judge_costs.values())))

    def reuse_or_queue(self, results: Sequence[Result]) -> None:
        """Reuse what is stored, and queue the rest."""
        again = []
        for result in results:
            entry = self._store.get(result.key)
            unchecked = entry and entry.get("check", {}).get("error")  # and its end state is gone
            if entry and entry["run"]["stop_reason"] != OUTAGE and not unchecked:
                result.run, result.checked, result.reused = entry["run"], entry.get("check"), True
                self._cost_limit.add(result.pattern, entry["run"])
                self._grade(result, entry["run"])
            elif entry:  # last, so that a few tasks that always fail cannot hold up the others
                again.append(self._job_for(result))
            else:
                self._waiting.append(self._job_for(result))
        self._waiting.extend(again)
        self.total = sum(job.name != _JUDGE for job in self._waiting)

    def score_doing_nothing(self, results: Sequence[Result]) -> None:
        """Score an empty answer in each untouched environment. This also tries the checks."""
        for result in results:
            if entry := self._store.get(result.key):
                result.checked = entry["check"]
            elif self._environment:
                with closing(OpenEnvironment(self._environment, result.task)) as environment:
                    result.checked = environment.check(None)
                about = {"kind": "baseline", "question": result.task.question}
                self._store.put(result.key, {**about, "check": result.checked})
            if not self._grader.take_check(result):
                self._grader.score(result, "")

    def run(self, concurrency: int) -> None:
        try:
            while True:
                self._launch(concurrency)
                if not self._running:
                    break
                futures.wait(self._running, return_when=futures.FIRST_COMPLETED)
                for future in [future for future in self._running if future.done()]:
                    self._collect(future)
        finally:
            with ExitStack() as stack:
                for environment in self._open:
                    stack.callback(environment.close)
                self._cancel_running()
        if self._waiting:
            self.stopped = self._cost_limit_message()

    def _job_for(self, result: Result) -> _Job:
        who, question = self._contenders[result.pattern], result.task.question

        def make(tools: list[BaseTool]) -> Attempt:
            return Attempt(who.graph_with(tools), question, self._prices, who.max_model_calls)

        return _Job(result, who.name, result.key, make)

    def _launch(self, concurrency: int) -> None:
        while self._waiting and len(self._running) < concurrency:
            job = self._waiting[0]
            if self._outages[job.name] >= _OUTAGES_IN_A_ROW:
                who = job.name or "the judge"
                self.stopped = f"Gave up on {who} after {_OUTAGES_IN_A_ROW} outages in a row."
            elif job.name == _JUDGE and self._reuse_verdict(job.result, job.key):
                pass  # another pattern gave the same answer meanwhile
            elif self._cost_limit.allows(job.name, [r.job.name for r in self._running.values()]):
                environment = None if job.name == _JUDGE else self._enter(job.result.task)
                attempt = job.make(environment.toolbox.sources if environment else [])
                attempt.has_room = None if self._cost_limit.max_usd is None else self._has_room
                future, cancel = background_loop.start(attempt.run)
                self._running = {
                    **self._running,
                    future: _Running(job, attempt, cancel, environment),
                }
            else:
                return
            self._waiting.popleft()

    def _enter(self, task: Task) -> OpenEnvironment | None:
        if self._environment is None:
            return None
        self._open.add(environment := OpenEnvironment(self._environment, task))
        return environment

    def _has_room(self) -> bool:
        """Whether a model call may start. Other threads ask, so `_running` is never mutated."""
        limit = self._cost_limit
        under_way = sum(each.attempt.recorder.known_cost for each in self._running.values())
        return limit.max_usd is None or limit.spent + under_way < limit.max_usd

    def _collect(self, future: Future[Trial]) -> None:
        running = self._running[future]
        job, error = running.job, future.exception()
        if error is None:
            self._save(running, future.result())
            self._cost_limit.add(job.name, future.result())
        else:
            self._cost_limit.spent += running.attempt.recorder.known_cost
        self._running = {key: each for key, each in self._running.items() if key is not future}
        if running.environment:
            self._open.remove(running.environment)
            running.environment.close()
        if isinstance(error, OverBudget):
            self._waiting.appendleft(job)
            return
        run = future.result()
        self._outages[job.name] = self._outages[job.name] + 1 if run["stop_reason"] == OUTAGE else 0
        if job.name == _JUDGE:
            self._judge_costs[job.key] = run["usage"]["cost_usd"]
            self._grader.take_verdict(job.result, run)
        else:
            self._done += 1
            if job.result.finished and not self._grade(job.result, run):
                return
        self._tell(Progress(self._done, self.total, _line(job.result)))

    def _save(self, running: _Running, run: Trial) -> None:
        job, result = running.job, running.job.result
        about: dict[str, Any] = {"kind": "verdict"}
        if job.name != _JUDGE:
            result.run = run
            about = {"kind": "run", "pattern": job.name, "repeat": result.repeat}
            if running.environment and result.finished:
                about["check"] = result.checked = running.environment.check(run)
        self._store.put(job.key, {**about, "question": result.task.question, "run": run})

    def _grade(self, result: Result, run: Trial) -> bool:
        """Score a result, or queue it for the judge and return False."""
        if self._grader.take_check(result):
            return True
        judge, answer = self._grader.needs_judge(result), run["answer"] or ""
        if judge is None:
            self._grader.score(result, answer)
            return True
        key = judge.key(result.task, answer)
        if self._reuse_verdict(result, key):
            return True
        result.note = "The judge has not graded it yet."
        job = _Job(result, _JUDGE, key, lambda _: judge.attempt(result.task, answer))
        self._waiting.appendleft(job)
        return False

    def _reuse_verdict(self, result: Result, key: str) -> bool:
        if entry := self._store.get(key):
            self._grader.take_verdict(result, entry["run"])
            if result.correct is not None and key not in self._judge_costs:
                self._judge_costs[key] = entry["run"]["usage"]["cost_usd"]
                self._cost_limit.add(_JUDGE, entry["run"])
        return result.correct is not None

    def _cancel_running(self) -> None:
        """After Ctrl-C or an error: start no more calls, and keep what has ended."""
        for running in self._running.values():
            running.cancel()
        futures.wait(self._running, _SECONDS_TO_CANCEL)
        for future, running in self._running.items():
            if future.done() and not future.exception():
                self._save(running, future.result())
                if running.job.name != _JUDGE and running.job.result.finished:
                    self._grade(running.job.result, future.result())

    def _cost_limit_message(self) -> str:
        limit = self._cost_limit
        if limit.unpriced is not None:
            return (
                f"Stopped: a run of {limit.unpriced or 'the judge'} had an unknown cost, so the "
                "cost limit cannot be kept. Give its price, or leave the limit out."
            )
        left = counted(len(self._waiting), "run")
        return (
            f"Stopped at the cost limit of {dollars(limit.max_usd)}, with {dollars(limit.spent)} "
            f"spent and {left} left. Raise --max-cost-usd to go on."
        )


def _line(result: Result) -> str:
    run = cast(Trial, result.run)
    detail = result.note or run["error"] or f"{run['stop_reason']}, {run['seconds']:.1f} s"
    status = result.status + ", with a wrong change" * bool(result.wrong_change)
    return f"{result.pattern}, task {result.task.id[:40]}: {status} ({detail[:200]})"


class CostLimit:
    """Counts what is spent. Reused trials count, so a second command gets no second budget."""

    def __init__(self, max_usd: float | None) -> None:
        self.max_usd = max_usd
        self.spent = 0.0
        self.unpriced: str | None = None
        """The pattern that had a trial of unknown cost. No limit can be kept after one."""
        self._highest_cost: dict[str, float] = {}

    def add(self, name: str, run: Trial) -> None:
        cost = run["usage"]["cost_usd"]
        if cost is None:
            self.unpriced = name
            return
        self.spent += cost
        if not run["error"]:
            self._highest_cost[name] = max(self._highest_cost.get(name, 0), cost)

    def allows(self, name: str, running: Sequence[str]) -> bool:
        """Whether a trial may start, at its pattern's highest cost so far. The first runs alone."""
        if self.max_usd is None:
            return True
        names = [name, *running]
        untried = any(each not in self._highest_cost for each in names)
        if self.unpriced is not None or (running and untried):
            return False
        ahead = sum(self._highest_cost.get(each, 0) for each in names)
        return self.spent < self.max_usd and self.spent + ahead <= self.max_usd * (1 + 1e-9)
