"""The local model's median time on typed tools, here and in another checkout, side by side.

    python -m benchmarks.local_time OTHER_CHECKOUT [--sample N]

Each side gets one thread on a core of its own, so this needs Linux. The examples are read first.
"""

import argparse
import os
import random
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path


def seconds_in(checkout: Path, core: int, sample: int) -> list[float]:
    os.sched_setaffinity(0, {core})
    os.environ["FORETHOUGHT_THREADS"] = "1"
    sys.path.insert(0, str(checkout))
    import forethought

    sys.path.pop(0)
    from benchmarks.worlds import FROZEN, TUNE
    from benchmarks.worlds.world import Visit

    def timed(world, request) -> float:
        graph = forethought.create_plan_execute("local", Visit(world, request).tools)
        started = time.monotonic()
        graph.invoke({"messages": request.question})
        took = time.monotonic() - started
        print(f"{Path(forethought.__file__).parents[1]}: {took:.0f} s", flush=True)
        return took

    cases = [(world, request) for world in FROZEN for request in world.requests]
    timed(TUNE[0], next(request for request in TUNE[0].requests if request.changes))
    drawn = random.Random(0).sample(cases, sample)
    return [timed(*case) for case in cases if case in drawn]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--sample", type=int, default=6)
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[1], args.other.resolve()]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        times = pool.map(seconds_in, checkouts, sorted(os.sched_getaffinity(0)), [args.sample] * 2)
        here, there = map(statistics.median, times)
    print(f"Median: {here:.0f} s here and {there:.0f} s there, a ratio of {here / there:.2f}.")


if __name__ == "__main__":
    main()
