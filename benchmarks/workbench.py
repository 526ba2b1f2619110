"""WorkBench's tasks, tools and end-state check, read from a checkout.

    python benchmarks/workbench.py CHECKOUT [--rows 4 5]

Run by itself, it scores the paper's own runs, and doing nothing. WorkBench is by Styles et al.
(2024), at github.com/olly-styles/WorkBench, under the MIT licence. It needs pandas and langchain.

    bench = WorkBench(checkout)
    compare(bench.tasks(REPORTED), patterns, model=model, environment=bench.environment, now=NOW)
"""

import argparse
import ast
import csv
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from datetime import datetime
from functools import wraps
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any

import pandas as pd
from langchain_core.tools import BaseTool

from forethought import Task, tool_options

NOW = datetime(2023, 11, 30)
TAUGHT = (1, 2, 3)
"""The rows of each template to tune and teach on."""
REPORTED = (4, 5)
"""The rows to report on. The other five stay unread."""

DIRECTORY = "company_directory"
TABLES = {
    "calendar": "CALENDAR_EVENTS",
    "email": "EMAILS",
    "analytics": "PLOTS_DATA",
    "project_management": "PROJECT_TASKS",
    "customer_relationship_manager": "CRM_DATA",
}
_ALIASES = {"crm": "customer_relationship_manager"}
_CASED_COLUMNS = {"status", "list_name", "board"}


class Office:
    """The five databases as they start, with tools that work on this copy alone."""

    def __init__(self, modules: dict[str, Any], read_only: set[str]) -> None:
        self._lock = threading.RLock()  # the tools replace whole tables, so two at once lose one
        self._globals: dict[str, dict[str, Any]] = {}
        self.tools: dict[str, BaseTool] = {}
        for domain, module in modules.items():
            names = self._globals[domain] = dict(vars(module))
            for name, value in vars(module).items():
                if isinstance(value, pd.DataFrame):
                    # The tools are written for pandas 2, where a text column takes any value.
                    texts = value.select_dtypes(exclude=["bool", "number"])
                    names[name] = value.astype(dict.fromkeys(texts, object)).copy()
                elif isinstance(value, BaseTool):
                    tool = value.model_copy(update={"func": self._rebound(value.func, names)})
                    names[name] = tool_options(read_only=tool.name in read_only)(tool)
                    self.tools[tool.name] = names[name]

    def _rebound(self, function: Any, names: dict[str, Any]) -> Callable[..., Any]:
        own = FunctionType(function.__code__, names, argdefs=function.__defaults__)

        @wraps(function)
        def locked(*args: Any, **kwargs: Any) -> Any:
            with self._lock:
                return own(*args, **kwargs)

        return locked

    def offered(self, domains: Iterable[str]) -> list[BaseTool]:
        """The tools of some domains, and the directory."""
        wanted = {*domains, DIRECTORY}
        return [tool for name, tool in self.tools.items() if name.split(".")[0] in wanted]

    def perform(self, calls: Iterable[str]) -> "Office":
        """Make calls that are written as WorkBench writes them. It skips any that raise."""
        for text in calls:
            with suppress(Exception):
                call = ast.parse(text.replace("\n", "\\n"), mode="eval").body
                tool = self.tools[ast.unparse(call.func).removesuffix(".func")]
                tool.func(**{given.arg: ast.literal_eval(given.value) for given in call.keywords})
        return self

    def state(self) -> list[list[tuple[Any, ...]]]:
        """Every table's rows in order, without case where WorkBench ignores it."""
        tables = [self._globals[domain][name] for domain, name in TABLES.items()]
        return [
            [tuple(map(_comparable, table.columns, row)) for row in table.to_numpy().tolist()]
            for table in tables
        ]


def _comparable(column: str, value: Any) -> str | None:
    if not isinstance(value, str):
        return None  # as in WorkBench, where a duration of 30 is not the gold "30"
    return value if column in _CASED_COLUMNS else value.lower()


class EndState:
    """The check of one run: whether its office is as the gold calls leave theirs."""

    def __init__(self, office: Office, start: Any, gold: Any) -> None:
        self.office, self._start, self._gold = office, start, gold

    def __call__(self, answer: str = "") -> bool:
        return self.office.state() == self._gold

    def wrong_change(self) -> bool:
        return self.office.state() not in (self._start, self._gold)


class WorkBench:
    """A checkout of WorkBench."""

    def __init__(self, checkout: Path | str) -> None:
        self.path = Path(checkout).resolve()
        sys.path.insert(0, str(self.path))
        with chdir(self.path):  # they read their tables on import, by relative paths
            self._modules = {
                name: import_module(f"src.tools.{name}") for name in [*TABLES, DIRECTORY]
            }
            harmless = import_module("src.tools.toolkits").tools_without_side_effects
        self._read_only = {tool.name for tool in harmless}
        self._start = self.office().state()

    def office(self) -> Office:
        return Office(self._modules, self._read_only)

    def tasks(self, rows: Iterable[int] = REPORTED) -> list[Task]:
        """The given rows of every template, with ids such as `calendar-03/4`.

        A task's `extra` has its `template` (`calendar-03`), `row`, `domains`, `gold` calls, and
        `wording`, which is its question with `{slots}` for the values.
        """
        rows, tasks = set(rows), []
        for path in sorted((self.path / "data/processed/queries_and_answers").glob("*.csv")):
            group = path.name.removesuffix("_queries_and_answers.csv")
            templates = defaultdict(list)
            for line in _read(path):
                templates[line["base_template"]].append(line)
            for number, lines in enumerate(templates.values(), 1):
                template = f"{group}-{number:02}"
                tasks += [_task(template, row, lines[row - 1]) for row in sorted(rows)]
        return tasks

    def check(self, task: Task, office: Office) -> EndState:
        return EndState(office, self._start, self.office().perform(task.extra["gold"]).state())

    @contextmanager
    def environment(self, task: Task) -> Iterator[tuple[list[BaseTool], EndState]]:
        """A fresh office for one run, as `compare(environment=...)` takes it."""
        office = self.office()
        yield office.offered(task.extra["domains"]), self.check(task, office)

    def published(self, model: str, tasks: Iterable[Task]) -> list[tuple[bool, bool]]:
        """Whether each of the paper's runs was right, and whether it made a wrong change."""
        paths = sorted((self.path / "data/results").glob(f"*/{model}_domains_*.csv"))
        runs = {line["query"]: line for path in paths for line in _read(path)}
        scores = []
        for task in tasks:
            run = runs[task.question]
            check = self.check(task, self.office().perform(ast.literal_eval(run["function_calls"])))
            scores.append((check() and not run["error"], check.wrong_change()))
        return scores


def _read(path: Path) -> list[dict[str, str]]:
    csv.field_size_limit(sys.maxsize)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _task(template: str, row: int, line: dict[str, str]) -> Task:
    extra = {
        "template": template,
        "row": row,
        "wording": line["chosen_template"],
        "domains": [_ALIASES.get(name, name) for name in ast.literal_eval(line["domains"])],
        "gold": ast.literal_eval(line["answer"]),
    }
    return Task(line["query"], id=f"{template}/{row}", extra=extra)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=REPORTED)
    parser.add_argument("--models", nargs="+", default=["gpt-4", "llama2-70b"])
    args = parser.parse_args()
    bench = WorkBench(args.checkout)
    tasks = bench.tasks(args.rows)
    scores = {model: bench.published(model, tasks) for model in args.models}
    scores["doing nothing"] = [(bench.check(task, bench.office())(), False) for task in tasks]
    print(f"| Of {len(tasks)} tasks | Right | With a wrong change |\n|---|---|---|")
    for name, runs in scores.items():
        print(f"| {name} | {sum(right for right, _ in runs)} | {sum(bad for _, bad in runs)} |")


if __name__ == "__main__":
    main()
