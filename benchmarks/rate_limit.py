"""How 100 runs at once fare against an endpoint that takes 20 requests every 5 seconds.

python -m benchmarks.rate_limit
"""

import asyncio
import math
import time
from typing import Any

from forethought import create_react
from tests.endpoint import Endpoint, Fail

RUNS, ALLOWED, SECONDS = 100, 20, 5


def row(says_how_long: bool) -> str:
    admitted: list[float] = []

    def reply(body: dict[str, Any]) -> Any:
        with endpoint.lock:
            full = len(admitted) >= ALLOWED
            left = admitted[-ALLOWED] + SECONDS - time.monotonic() if full else 0
            if left > 0:
                header = {"Retry-After": str(math.ceil(left))}
                return Fail(429, headers=header if says_how_long else {})
            admitted.append(time.monotonic())
        return "Hello."

    with Endpoint(reply) as endpoint:
        graph, started = create_react(endpoint.model()), time.perf_counter()
        results = asyncio.run(graph.abatch([{"messages": "Hi."}] * RUNS, return_exceptions=True))
        ratio = (time.perf_counter() - started) / (SECONDS * (RUNS / ALLOWED - 1))
    finished = sum(isinstance(result, dict) for result in results)
    header = "given" if says_how_long else "none"
    return f"| {header} | {finished} | {len(endpoint.requests)} | {ratio:.2f} |"


if __name__ == "__main__":
    print("| `Retry-After` | Runs finished | Requests | Time over the least possible |")
    print("|---|---|---|---|", row(True), row(False), sep="\n")
