"""The `compare` command: run a comparison, and print its progress and figures."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TextIO

from langchain_core.tools import BaseTool
from rich import progress as bars
from rich.cells import cell_len
from rich.console import Console

from forethought.cli.choices import Choices, load
from forethought.cli.commands import open_models
from forethought.cli.copies import Copies, check_of
from forethought.cli.output import Exit, one_line, own_stdout, print_answer, print_json, say
from forethought.comparison import Comparison, Progress, Task, compare, read_tasks
from forethought.comparison.contenders import DEFAULT_PATTERNS, pattern_names
from forethought.comparison.environment import Environment
from forethought.comparison.reading.layout import Layout
from forethought.comparison.reading.preview import preview, require_answers_found
from forethought.errors import ConfigurationError
from forethought.limits import Price
from forethought.models.providers import default_model


def execute(args: argparse.Namespace) -> Exit:
    with own_stdout() as out:
        layout = {each.name: getattr(args, each.name) for each in fields(Layout)}
        tasks = read_tasks(args.tasks, **layout)
        if args.preview:
            print_answer(preview(tasks, whole=True), out)
            return Exit.DONE
        patterns = pattern_names(DEFAULT_PATTERNS if args.patterns is None else args.patterns)
        choices = Choices().changed_by(args)
        tools, environment = _tools_and_environment(choices, args.environment, tasks)
        if not environment:
            require_answers_found(tasks)  # before a model is fetched
        model, why = default_model() if args.model is None else (args.model, "from --model")
        prices = dict(_price(text, model) for text in args.price or ())
        folder = args.out or f"{Path(args.tasks).stem}-comparison"
        open_models(model, why, choices.tuning.models)
        try:
            with _showing_progress() as show:
                comparison = compare(
                    tasks,
                    patterns,
                    model=model,
                    tools=tools,
                    environment=environment,
                    judge=args.judge,
                    repeat=args.repeat,
                    concurrency=args.concurrency,
                    max_cost_usd=args.max_cost_usd,
                    out=folder,
                    fresh=args.fresh,
                    progress=show,
                    prices=prices,
                    fallback=choices.tuning.fallback,
                    plan_library=choices.plan_library,
                    **choices.tuning.options(),
                )
        except KeyboardInterrupt:
            again = "The same command without --fresh" if args.fresh else "The same command"
            say(f"Finished runs are kept in {folder}. {again} carries on.")
            raise
        if args.json:
            print_json(comparison.to_json(), out)
            for note in comparison.notes():
                say(note)
        else:
            _print_figures(comparison, out)
    if comparison.report:
        say(f"Report: {comparison.report}")
    if comparison.complete:
        return Exit.DONE
    only_outages = {result.status for result in comparison.results if result.run} == {"outage"}
    return Exit.ERROR if only_outages else Exit.PARTIAL


def _tools_and_environment(
    choices: Choices, own: str | None, tasks: Sequence[Task]
) -> tuple[list[BaseTool], Environment | None]:
    """The tools that all runs share, and what gives each run the others."""
    tools = choices.toolbox().sources
    if own:
        return tools, load(own, str(Path.cwd()), "--environment", "my_world:open_environment")
    copies, has_checks = Copies.of(choices), any(map(check_of, tasks))
    if copies is None:
        if has_checks:
            say(
                "The tasks' checks are not used: they need a SQLite file with --write-database, "
                "or a folder with --write-files."
            )
        return tools, None
    unchecked = " No task has a `check` column, so only answers are scored." * (not has_checks)
    say(f"Each run changes its own copy of {copies}.{unchecked}")
    return [tool for tool in tools if tool.name not in copies.tool_names], copies


def _price(text: str, model: str) -> tuple[str, Price]:
    name, _, amounts = text.rpartition("=")
    try:
        read, written = map(float, amounts.split(","))
        return name or model, Price(input=read, output=written)
    except ValueError as error:
        raise ConfigurationError(
            f"--price takes [MODEL=]INPUT,OUTPUT, such as 0.25,2, not {text!r}."
        ) from error


@contextmanager
def _showing_progress() -> Iterator[Callable[[Progress], None]]:
    """One line a run, above a bar where there is a terminal."""
    console = Console(stderr=True)
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    bar = bars.Progress(*columns, console=console, transient=True)
    runs = bar.add_task("runs")

    def show(progress: Progress) -> None:
        say(f"[{progress.done}/{progress.total}] " * bool(progress.done) + progress.message)
        if console.is_terminal:
            bar.update(runs, completed=progress.done, total=progress.total)
            bar.start()  # only now, after any download's own bars

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def _print_figures(comparison: Comparison, out: TextIO) -> None:
    rows = [[one_line(cell) for cell in row] for row in comparison.table()]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip(), file=out)
    print("Tokens, cost and calls are means for one run.", file=out)
    for line in (*comparison.notes(), comparison.recommendation):
        print(f"\n{one_line(line)}", file=out, flush=True)
