"""What ten times the turns or steps costs in checkpoint bytes, time and memory.

    python -m benchmarks.growth

The model is scripted and answers at once. Each tool result is 1 KB. Checkpoints go to SQLite.
"""

import sqlite3
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver

from benchmarks.workloads import PEER, QUESTION, Work, build, chain, fan, goals, model_for

_BYTES = """SELECT (SELECT sum(length(checkpoint) + length(metadata)) FROM checkpoints)
    + (SELECT sum(length(value)) FROM writes)"""


def work(number: int) -> str:
    """Fetch one page."""
    return f"{number:04}" * 250


def one_run(name: str, model: Any, count: int) -> tuple[float, int]:
    """Its seconds and its stored bytes."""
    with tempfile.TemporaryDirectory() as folder:
        database = sqlite3.connect(Path(folder, "threads.sqlite"), check_same_thread=False)
        with closing(database):
            graph = build(name, model, work, checkpointer=SqliteSaver(database))
            started = time.perf_counter()
            result = graph.invoke(QUESTION, {"configurable": {"thread_id": "1"}})
            seconds = time.perf_counter() - started
            steps = result["report"]["steps"] if name != PEER else result["messages"][2::2]
            assert len(steps) == count and result["messages"][-1].text == "All done."
            return seconds, database.execute(_BYTES).fetchone()[0]


def measure(name: str, model: Any, count: int) -> tuple[float, float, float]:
    """Stored MB, seconds, and the peak of Python's allocations in MB."""
    runs = [one_run(name, model, count) for _ in range(3)]
    tracemalloc.start()
    one_run(name, model, count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return runs[0][1] / 1e6, statistics.median(seconds for seconds, _ in runs), peak / 1e6


def row(name: str, shape: Callable[[int], Work], small: int, large: int) -> str:
    figures = []
    for count in (small, large):
        with model_for(shape(count)) as model:
            figures.append(measure(name, model, count))
    cells = (f"{a:.2f} → {b:.2f}: {b / a:.1f}×" for a, b in zip(*figures, strict=True))
    return f"| {name} | {shape.__name__}, {small} → {large} | {' | '.join(cells)} |"


def main() -> None:
    print("| Graph | Calls | Checkpoints, MB | Time, s | Memory, MB |\n|---|---|---|---|---|")
    for name in ("rewoo", "plan_execute", "hybrid"):
        for shape in (chain, fan):
            print(row(name, shape, 50, 500), flush=True)
    print(row("hybrid", goals, 15, 150), flush=True)
    # Last, since every request of theirs holds the whole history, which takes a while.
    for name in ("react", PEER):
        print(row(name, chain, 20, 200), flush=True)


if __name__ == "__main__":
    main()
