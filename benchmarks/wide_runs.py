"""What ten times the items of a `for_each`, or the calls of one reply, cost in time and threads.

    python -m benchmarks.wide_runs

The model is scripted, and the tool returns at once.
"""

import asyncio
import threading
import time
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from forethought import Limits, create_react, create_rewoo
from forethought.testing import ScriptedModel, tool_call

SMALL, LARGE = 1000, 10_000


def one_run(shape: str, way: str, stored: bool, count: int) -> tuple[float, int]:
    """Its seconds, and the most threads that were alive during a call."""
    threads: list[int] = []

    def work(number: int) -> int:
        threads.append(threading.active_count())
        return number

    reply: Any = [tool_call("work", number=number) for number in range(count)]
    if shape == "for_each":
        each = {"for_each": list(range(count)), "tool": "work", "args": {"number": "#item"}}
        reply = {"steps": [{"id": "E1", **each}]}
    graph = (create_rewoo if shape == "for_each" else create_react)(
        ScriptedModel([reply, "All done."]),
        [work],
        limits=Limits(max_tool_calls=count),
        checkpointer=InMemorySaver() if stored else None,
    )
    given = {"messages": "Do the work."}, {"configurable": {"thread_id": "1"}}
    started = time.perf_counter()
    result = graph.invoke(*given) if way == "invoke" else asyncio.run(graph.ainvoke(*given))
    seconds = time.perf_counter() - started
    assert result["report"]["stop_reason"] == "done" and len(threads) == count
    return seconds, max(threads)


def main() -> None:
    print(f"| Work | Run by | Checkpointer | Time, {SMALL:,} → {LARGE:,}, s | Threads |")
    print("|---|---|---|---|---|")
    for shape in ("for_each", "one reply"):
        for way, stored in (("invoke", False), ("invoke", True), ("ainvoke", True)):
            small = sorted(one_run(shape, way, stored, SMALL)[0] for _ in range(3))[1]
            large, threads = one_run(shape, way, stored, LARGE)
            times = f"{small:.1f} → {large:.1f}: {large / small:.1f}×"
            saver = "in memory" if stored else "none"
            print(f"| {shape} | `{way}` | {saver} | {times} | {threads} |", flush=True)


if __name__ == "__main__":
    main()
