"""`compare`: check the arguments, make the runs, write the report."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any, Unpack

from langchain_core.runnables import Runnable

from forethought.comparison.contenders import (
    DEFAULT_PATTERNS,
    Contender,
    GraphFactory,
    named_contenders,
    own_contenders,
    pattern_names,
    require_fallback,
)
from forethought.comparison.environment import Environment, OpenEnvironment
from forethought.comparison.identity import digest, fingerprint
from forethought.comparison.learning import teach
from forethought.comparison.outcome import DOING_NOTHING, Comparison
from forethought.comparison.page.writing import comparison_page
from forethought.comparison.progress import Progress, counted, print_progress
from forethought.comparison.reading.preview import preview, require_answers_found
from forethought.comparison.reading.tasks import TaskSource, read_tasks
from forethought.comparison.result import Result
from forethought.comparison.runner import CostLimit, Runner
from forethought.comparison.scoring.grader import Grader, Judge, Scorer
from forethought.comparison.store import REPORT, TABLE, ResultStore, csv_of
from forethought.comparison.task import Task
from forethought.engine.options import Fallback, Options
from forethought.errors import ConfigurationError
from forethought.limits import Price
from forethought.models.catalog import ModelLike, ModelSource
from forethought.models.prices import check_prices
from forethought.models.providers import default_model
from forethought.runtime.files import write_whole
from forethought.tools.toolbox import Toolbox, ToolLike


def compare(
    tasks: TaskSource,
    patterns: str | Iterable[str] | None = None,
    *,
    model: ModelLike | None = None,
    tools: Iterable[ToolLike] = (),
    graphs: Mapping[str, Runnable[Any, Any] | GraphFactory] | None = None,
    environment: Environment | None = None,
    fallback: Fallback = None,
    scorer: Scorer | None = None,
    judge: ModelLike | None = None,
    repeat: int = 1,
    concurrency: int = 1,
    max_cost_usd: float | None = None,
    out: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    progress: Callable[[Progress], object] | None = print_progress,
    **options: Unpack[Options],
) -> Comparison:
    """Run each task through each pattern, and say which suits them. The tools really run.

    Args:
        tasks: A task file, or a list that `read_tasks` takes.
        patterns: Names from `PATTERNS`. By default the four main ones, unless `graphs` is given.
        model: For the named patterns. By default chosen as on the command line.
        tools: For the named patterns. All runs share them.
        graphs: Your own compiled graphs by name, with `messages` in and out; or functions that
            make one of a list of tools.
        environment: For tasks that change things. `environment(task)` is a context manager, entered
            anew for each run, that yields `(tools, check)`. `check(answer)` looks at the answer and
            at what the run left behind, and gives True, False or None.
        fallback: For those of the named patterns that have the option.
        scorer: `scorer(task, answer)` gives True, False or None, in place of the built-in rule.
        judge: A model that grades free text, and the numbers that the rule is unsure of.
        repeat: Runs of each task with each pattern.
        concurrency: Runs at once.
        max_cost_usd: For the whole comparison, with the results that it reuses.
        out: A folder for the results and the report. The same call then carries on from them.
        fresh: Reuse nothing that the folder holds.
        progress: Called with each `Progress`. None is silent.
        **options: For every named pattern, such as `system_prompt`. Your own graphs heed only
            `prices` and the `max_model_calls` of `limits`.

    Returns:
        Each pattern's figures, every result, and a recommendation.

    Example:
        >>> compare("tasks.csv", ["react", "rewoo"], tools=[calculator]).recommendation
    """
    prices = options.get("prices") or {}
    _check_numbers(repeat, concurrency, max_cost_usd)
    check_prices(prices)
    task_list = read_tasks(tasks)
    if not (scorer or environment):
        require_answers_found(task_list)
    names = pattern_names(DEFAULT_PATTERNS if patterns is None and not graphs else patterns or ())
    shared = Toolbox(tools)
    contenders = own_contenders(graphs or {}, names, shared.sources, options.get("limits"))
    if not names and not contenders:
        raise ConfigurationError("There is nothing to compare. Name a pattern, or give graphs.")
    if not names and (unused := sorted({*options} - {"limits", "prices"})):
        raise ConfigurationError(f"{unused[0]} is for named patterns, and none is named.")
    if fallback:
        require_fallback(names)
    sources = []
    if names:
        model = default_model()[0] if model is None else model
        contenders = [
            *named_contenders(names, model, shared.sources, options, fallback),
            *contenders,
        ]
        by_role = (options.get("models") or {}).values()
        sources = [ModelSource(each, prices) for each in (model, *by_role)]
        sources[0].open()  # a missing key is better heard of now
    if library := options.get("plan_library"):
        library.shelf()  # one that only a run can open could not be taught afterwards
    grader = Grader(scorer, None if judge is None else Judge(judge, prices))
    if max_cost_usd is not None:
        _require_prices([*sources, *([grader.judge.source] if grader.judge else [])])

    tell = progress or (lambda _: None)
    settings = _settings(task_list, environment)
    results = _lay_out(task_list, contenders, repeat, prices, settings)
    baseline = [
        Result(task, index, DOING_NOTHING, 1, digest(DOING_NOTHING, task.question, *setting))
        for index, (task, setting) in enumerate(zip(task_list, settings, strict=True))
        if environment
    ]
    if environment:
        _require_fresh_tools(graphs or {}, environment, task_list[0])
    with closing(ResultStore(out, fresh=fresh)) as store:
        runner = Runner(
            contenders, store, grader, CostLimit(max_cost_usd), prices, tell, environment
        )
        store.discard_stale(result.key for result in (*baseline, *results))
        runner.score_doing_nothing(baseline)
        runner.reuse_or_queue(results)
        announcement = _announcement(
            task_list, results, runner.total, store, bool(scorer or environment), shared
        )
        tell(Progress(0, runner.total, announcement))
        comparison = Comparison(task_list, results, sources[0].name if sources else None)
        comparison.baseline = baseline
        try:
            runner.run(concurrency)
        finally:  # what was finished before Ctrl-C is worth a report too
            comparison.stopped = runner.stopped
            if grader.judge:
                comparison.judge = grader.judge.source.name
                comparison.judge_cost_usd = runner.judge_cost
            if store.folder is not None and any(result.run for result in results):
                comparison.report = store.folder / REPORT
                write_whole(comparison.report, comparison_page(comparison))
                write_whole(store.folder / TABLE, csv_of(results))
    if library and (added := teach(library, results, options.get("now"))):
        told = f"Added to the plan library: {counted(added, 'plan')}."
        tell(Progress(runner.total, runner.total, told))
    return comparison


def _check_numbers(repeat: Any, concurrency: Any, max_cost_usd: Any) -> None:
    for name, value in (("repeat", repeat), ("concurrency", concurrency)):
        if type(value) is not int or not 1 <= value <= 1000:
            raise ConfigurationError(f"{name} must be from 1 to 1000, not {value!r}.")
    is_amount = isinstance(max_cost_usd, int | float) and 0 < max_cost_usd < math.inf
    if max_cost_usd is not None and not is_amount:
        raise ConfigurationError(f"max_cost_usd must be above 0, not {max_cost_usd!r}.")


def _require_prices(sources: Sequence[ModelSource]) -> None:
    for source in sources:
        if source.pricing() is None:
            raise ConfigurationError(
                f"The price of {source.name} is unknown, so no cost limit can be kept. Give it in "
                "US dollars for a million tokens: --price INPUT,OUTPUT, or in Python "
                f"prices={{{source.name!r}: Price(input=..., output=...)}}."
            )


def _require_fresh_tools(graphs: Mapping[str, Any], environment: Environment, task: Task) -> None:
    """Refuse a compiled graph where each run has new tools: it would act beside the check."""
    if compiled := [name for name, graph in graphs.items() if isinstance(graph, Runnable)]:
        given = []
        for _ in range(2):
            with closing(OpenEnvironment(environment, task)) as entered:
                given.append(entered.tools)
        if any(a is not b and a != b for a, b in zip(*given, strict=False)):
            raise ConfigurationError(
                f"graphs[{compiled[0]!r}] is already compiled, so it cannot use the tools that the "
                "environment makes for each run. Give a function of them, such as "
                "lambda tools: create_agent(model, tools)."
            )


def _settings(tasks: Sequence[Task], environment: Environment | None) -> list[tuple[str, ...]]:
    """What each task's saved verdicts depend on: the environment, and all that it is told."""
    if environment is None:
        return [()] * len(tasks)
    if not callable(environment) or isinstance(environment, AbstractContextManager):
        raise ConfigurationError("environment must be a function of a task, not its result.")
    identity = fingerprint(environment)
    return [(identity, fingerprint([task.id, task.expected, task.extra])) for task in tasks]


def _lay_out(
    tasks: Sequence[Task],
    contenders: Sequence[Contender],
    repeat: int,
    prices: Mapping[str, Price],
    settings: Sequence[tuple[str, ...]],
) -> list[Result]:
    """List the results to fill in, task by task, so a comparison cut short still has pairs."""
    priced = sorted((name, price.input, price.output) for name, price in prices.items())
    seen: Counter[str] = Counter()
    results = []
    for round_number in range(1, repeat + 1):
        for index, task in enumerate(tasks):
            seen[task.question] += 1
            for who in contenders:
                asked = task.question, seen[task.question], *settings[index]
                key = digest(who.name, who.identity, priced, *asked)
                results.append(Result(task, index, who.name, round_number, key))
    return results


def _announcement(
    tasks: Sequence[Task],
    results: Sequence[Result],
    to_make: int,
    store: ResultStore,
    scored_otherwise: bool,
    shared: Toolbox,
) -> str:
    patterns, repeats = len({result.pattern for result in results}), results[-1].repeat
    sizes = [counted(len(tasks), "task"), counted(patterns, "pattern")]
    sizes += [counted(repeats, "repeat")] * (repeats > 1)
    reused = f"; {len(results) - to_make:,} already done" * (to_make < len(results))
    parts = [f"About to make {counted(to_make, 'run')} ({' × '.join(sizes)}{reused})."]
    if to_make:
        parts.append("The tools really run, with all their effects.")
    if to_make and (writers := [name for name in shared.specs if name not in shared.read_only]):
        named = ", ".join(writers[:5]) + f" and {len(writers) - 5} more" * (len(writers) > 5)
        parts.append(
            f"Not read-only, and no copy can be made: {named}. "
            "Each run finds whatever earlier runs changed with them."
        )
    if not scored_otherwise and (bare := sum(not task.accepted for task in tasks)):
        hint = "; --answer-column names a column of them" * (bare == len(tasks))
        parts.append(f"No expected answer, so only cost and time: {counted(bare, 'task')}{hint}.")
    parts.append(f"Results go to {store.folder}." if store.folder else "Nothing is saved.")
    parts.append(preview(tasks))
    return " ".join(parts)
