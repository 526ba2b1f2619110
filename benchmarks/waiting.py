"""Wall time against the least that a plan allows: two model calls and its critical path.

    python -m benchmarks.waiting

The model is scripted, and the tools only sleep.
"""

import asyncio
import random
import statistics
import time
from typing import Any

from benchmarks.workloads import PEER, QUESTION, Work, build, model_for
from forethought import tool_options

MODEL_SECONDS = 0.2
RUNS = 3


def uneven(seed: int) -> Work:
    """Four chains of four steps. Each has one slow step, at a depth of its own."""
    dice, calls = random.Random(seed), []
    for slow in dice.sample(range(4), 4):
        for depth in range(4):
            seconds = dice.uniform(0.7, 1.0) if depth == slow else dice.uniform(0.02, 0.1)
            args = {"number": len(calls), "seconds": round(seconds, 2)}
            calls.append((args, [len(calls) - 1] if depth else []))
    return Work(calls, MODEL_SECONDS)


def independent(count: int, plan_seconds: float | None = None) -> Work:
    calls = [({"number": number, "seconds": 0.5}, []) for number in range(count)]
    return Work(calls, MODEL_SECONDS, plan_seconds)


def seconds_of(name: str, work: Work, model: Any, way: str, **options: Any) -> float:
    made = []

    def sleep(number: int, seconds: float) -> int:
        time.sleep(seconds)
        made.append(number)
        return number

    sleep.__name__ = "work"
    sleep.__doc__ = "Work for a while."
    graph = build(name, model, tool_options(read_only="early_start" in options)(sleep), **options)

    async def time_runs() -> list[float]:
        times = []
        for _ in range(RUNS + 1):
            started = time.perf_counter()
            await graph.ainvoke(QUESTION) if way == "ainvoke" else graph.invoke(QUESTION)
            times.append(time.perf_counter() - started)
        return times[1:]  # the first opens the connection

    times = LOOP.run(time_runs())
    assert sorted(made) == sorted(list(range(len(work.calls))) * (RUNS + 1))
    return statistics.median(times)


def main() -> None:
    names = (PEER, "rewoo", "plan_execute")
    print(f"| Work | Least | Called with | {' | '.join(names)} |\n|---|---|---|---|---|---|")
    works = {
        **{f"uneven plan {seed}": uneven(seed) for seed in (1, 2)},
        "32 independent sync tools": independent(32),
        "one tool call": independent(1),
    }
    for label, work in works.items():
        least = 2 * MODEL_SECONDS + work.critical_path()
        with model_for(work) as model:
            for way in ("invoke", "ainvoke"):
                ratios = (f"{seconds_of(name, work, model, way) / least:.2f}" for name in names)
                print(f"| {label} | {least:.2f} s | {way} | {' | '.join(ratios)} |", flush=True)

    print("\n| A plan that streams for 2 s | Called with | Off | Early start | Ratio |")
    print("|---|---|---|---|---|")
    slow = {
        "uneven plan 1": uneven(1).calls,
        "one chain of 8 steps": [({"number": n, "seconds": 0.25}, [n - 1][:n]) for n in range(8)],
    }
    for label, calls in slow.items():
        work = Work(calls, MODEL_SECONDS, plan_seconds=2)
        with model_for(work) as model:
            for way in ("invoke", "ainvoke"):
                off, on = (
                    seconds_of("rewoo", work, model, way, early_start=e) for e in (False, True)
                )
                print(
                    f"| {label} | {way} | {off:.2f} s | {on:.2f} s | {on / off:.2f} |", flush=True
                )


if __name__ == "__main__":
    # One loop for all, as the client's connections belong to it.
    with asyncio.Runner() as LOOP:
        main()
