"""Completed runs a second on one and on two Aegra instances.

    python -m benchmarks.served_runs

The model is a scripted endpoint that answers at once, so this measures the server, the graph and
the stores. A run is ReWOO on a new thread: two model calls and three tool calls. It needs Linux
and `make serve-env`.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from tests.helpers import plan, step
from tests.mishaps import role_of
from tests.serving import ANSWER, MODEL, Server, launched, scratch, what_is_missing

WARM_UP_SECONDS = 4
PLAN = plan(
    step(1, "calculator", expression="6 * 7"),
    step(2, "calculator", expression="2 + 3"),
    step(3, "calculator", expression="#E1 * #E2"),
)
REQUEST = {
    "assistant_id": "rewoo",
    "input": {"messages": [{"role": "user", "content": "What is 6 * 7 * (2 + 3)?"}]},
    "on_completion": "keep",
}


def model(body: dict[str, Any]) -> Any:
    return PLAN if role_of(body) == "planner" else ANSWER


def one_run(client: httpx.Client) -> None:
    # Streamed, because /runs/wait looks for the result only every two seconds.
    lines = client.post("/runs/stream", json=REQUEST).raise_for_status().text.splitlines()
    states = [data for event, data in itertools.pairwise(lines) if event == "event: values"]
    report = json.loads(states[-1].removeprefix("data: ")).get("report") if states else None
    if not report or report["stop_reason"] != "done" or str(report["steps"][-1]["result"]) != "210":
        raise RuntimeError(f"A run went wrong: {lines[-6:]}")


def cpu_seconds(server: Server) -> Counter[str]:
    """Used so far by each program and its children."""
    names = dict.fromkeys(server.clients, "instances")
    names |= {pid: name for name, pid in server.stores.items()}
    used: Counter[str] = Counter()
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if name := names.get(int(file.parent.name)) or names.get(int(fields[1])):
                used[name] += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return used


def measure(server: Server, callers: int, seconds: float) -> tuple[float, float, Counter[str]]:
    """Runs a second, the median seconds for one, and the CPU milliseconds for one by program."""

    def keep_calling(client: httpx.Client, deadline: float) -> list[float]:
        took = []
        while (began := time.monotonic()) < deadline:
            one_run(client)
            took.append(time.monotonic() - began)
        return took

    def load(duration: float) -> list[float]:
        clients = itertools.islice(itertools.cycle(server.clients.values()), callers)
        deadlines = itertools.repeat(time.monotonic() + duration)
        with ThreadPoolExecutor(callers) as pool:
            return list(itertools.chain(*pool.map(keep_calling, clients, deadlines)))

    load(WARM_UP_SECONDS)
    before, began = cpu_seconds(server), time.monotonic()
    took = load(seconds)
    elapsed, used = time.monotonic() - began, cpu_seconds(server) - before
    each = Counter({name: 1000 * total / len(took) for name, total in used.items()})
    return len(took) / elapsed, statistics.median(took), each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--callers", type=int, default=16, help="runs in flight at once")
    parser.add_argument("--seconds", type=float, default=12, help="for each reading")
    args = parser.parse_args()
    if missing := what_is_missing():
        sys.exit(missing)
    print(f"Scripted model, {args.callers} callers, cores: {len(os.sched_getaffinity(0))}.\n")
    print("| Instances | Runs a second | Median run | CPU a run: instances | PostgreSQL | Redis |")
    print("|---|---|---|---|---|---|")
    for instances in (1, 2):
        with scratch() as folder, launched(folder, MODEL, instances, model) as server:
            rate, median, cpu = measure(server, args.callers, args.seconds)
        costs = " | ".join(f"{cpu[name]:.0f} ms" for name in ("instances", "PostgreSQL", "Redis"))
        print(f"| {instances} | {rate:.1f} | {median:.2f} s | {costs} |", flush=True)


if __name__ == "__main__":
    main()
