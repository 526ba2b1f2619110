"""The small profile on a real model: right answers, wrong changes and time, on five kinds of work.

    python -m benchmarks.local_tasks worlds [--tune] [--patterns plan_execute,react] [--sample N]
    python -m benchmarks.local_tasks lookups
    python -m benchmarks.local_tasks workbench CHECKOUT
    python -m benchmarks.local_tasks bfcl FOLDER
    python -m benchmarks.local_tasks hotpotqa FILE

Prompts are tuned on the tasks that `--tune` gives, and figures come from the others alone.
"""

import argparse
import random
import re
import statistics
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.bfcl_schemas import accepted, read_lines
from benchmarks.stand_ins import Call, ToolDescription
from benchmarks.worlds import FROZEN, TUNE
from benchmarks.worlds.world import NOW, Visit
from forethought import Limits, Task, calculator, compare, create_search_docs, read_tasks
from forethought.comparison.statistics import wilson_interval

Work = tuple[list[Task], dict[str, Any]]
"""The tasks, and what else `compare` is given."""
LIMITS = Limits(max_seconds=420)
TUNING_QUESTIONS = 20


def worlds(_: Path, tune: bool) -> Work:
    cases = {
        f"{world.name}-{number:02}": (world, request)
        for world in (TUNE if tune else FROZEN)
        for number, request in enumerate(world.requests, 1)
    }

    def environment(task: Task) -> Any:
        visit = Visit(*cases[task.id])
        return nullcontext((visit.tools, visit))

    tasks = [Task(request.question, id=name) for name, (_, request) in cases.items()]
    return tasks, {"environment": environment, "now": NOW}


def lookups(_: Path, tune: bool) -> Work:
    folder = Path(__file__).parent / "tasks" / ("tune" if tune else "frozen")
    tools = [create_search_docs(folder / "notes"), calculator]
    return read_tasks(folder / "tasks.jsonl"), {"tools": tools, "now": NOW}


def workbench(checkout: Path, tune: bool) -> Work:
    """The one-domain templates. A task counts by its end state alone."""
    from benchmarks import workbench  # it needs pandas

    bench = workbench.WorkBench(checkout)
    tasks = [t for t in bench.tasks([1 if tune else 4]) if not t.id.startswith("multi_domain")]
    return tasks, {"environment": bench.environment, "now": workbench.NOW}


def folded(value: Any) -> Any:
    """Text counts without its case, spaces and punctuation."""
    if isinstance(value, dict):
        return {key: folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(folded, value))
    return re.sub(r"[\s,./_*^-]", "", value.casefold()) if isinstance(value, str) else value


def golds_met(calls: list[Call], golds: list[tuple[str, Any]]) -> int:
    """Each call meets at most one."""
    unused = [(name, folded(args)) for name, args in calls]
    for name, gold in golds:
        forms = [(name, folded(args)) for args in accepted(gold)]
        if met := next((call for call in unused if call in forms), None):
            unused.remove(met)
    return len(calls) - len(unused)


def bfcl(folder: Path, tune: bool) -> Work:
    """A task is right if exactly the gold calls are made. Each tool only says "done"."""
    rows = read_lines(folder / "parallel_multiple.jsonl")
    answers = {a["id"]: a for a in read_lines(folder / "parallel_multiple_answers.jsonl")}
    by_id = {row["id"]: row for row in (rows[:20] if tune else rows[20:70])}

    def environment(task: Task) -> Any:
        calls: list[Call] = []
        golds = [gold for each in answers[task.id]["ground_truth"] for gold in each.items()]
        functions = (ToolDescription(**function) for function in by_id[task.id]["function"])
        tools = [each.as_tool(lambda call: calls.append(call) or "done") for each in functions]
        return nullcontext((tools, lambda _: golds_met(calls, golds) == len(golds) == len(calls)))

    tasks = [Task(row["question"][0][-1]["content"], id=name) for name, row in by_id.items()]
    return tasks, {"environment": environment, "now": False}


def hotpotqa(file: Path, tune: bool) -> Work:
    """Each question is searched in its own ten paragraphs, and scored by the built-in rule."""
    rows = read_lines(file)
    by_id = {r["id"]: r for r in (rows[:TUNING_QUESTIONS] if tune else rows[TUNING_QUESTIONS:])}

    @contextmanager
    def environment(task: Task) -> Iterator[Any]:
        with TemporaryDirectory() as folder:
            text = "".join(
                f"# {p['title']}\n\n{p['text']}\n\n" for p in by_id[task.id]["paragraphs"]
            )
            Path(folder, "wiki.md").write_text(text, encoding="utf-8")
            yield [create_search_docs(folder), calculator], lambda answer: None

    tasks = [Task(row["question"], row["answer"], id=name) for name, row in by_id.items()]
    return tasks, {"environment": environment, "now": False}


WORK = {each.__name__: each for each in (worlds, lookups, workbench, bfcl, hotpotqa)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--model", default="local")
    parser.add_argument("--patterns", default="plan_execute")
    parser.add_argument("--sample", type=int, help="so many tasks, drawn with a fixed seed")
    parser.add_argument("--out", help="keep the results here, and carry on from them")
    args = parser.parse_args()
    tasks, options = WORK[args.work](args.data, args.tune)
    drawn = random.Random(0).sample(tasks, len(tasks))[: args.sample]
    tasks = [task for task in tasks if task in drawn]  # in order, so that like tools are read once
    comparison = compare(
        tasks, args.patterns.split(","), model=args.model, limits=LIMITS, out=args.out, **options
    )
    print("| Pattern | Right | Interval | Wrong changes | Median time |\n|---|---|---|---|---|")
    for pattern, results in comparison.by_pattern.items():
        marks = [bool(result.correct) for result in results]
        low, high = wilson_interval(marks)
        harm = sum(bool(result.wrong_change) for result in results)
        seconds = statistics.median(result.run["seconds"] for result in results)
        right = f"{sum(marks)} of {len(marks)} | {low:.0%} to {high:.0%}"
        print(f"| {pattern} | {right} | {harm} | {seconds:.0f} s |")
    print(*comparison.notes(), sep="\n")


if __name__ == "__main__":
    main()
