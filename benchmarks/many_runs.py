"""The CPU time of one run among 1,000 async runs at once, against `create_agent`'s.

    python -m benchmarks.many_runs

A run is two model calls with one round of tool calls between them. The model is scripted in this
process, and it and the tool each wait 50 ms without a thread.
"""

import asyncio
import gc
import statistics
import time
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from benchmarks.workloads import PEER, QUESTION, build
from forethought.testing import ScriptedModel, ScriptedRequest, tool_call

RUNS, REPEATS, WAIT = 1000, 3, 0.05


class WaitingModel(ScriptedModel):
    async def _agenerate(self, *arguments: Any, **options: Any) -> Any:
        await asyncio.sleep(WAIT)
        self.requests.clear()  # kept, they would count as the graph's memory
        return self._generate(*arguments, **options)


async def work(number: int) -> int:
    """Do one piece of the work."""
    await asyncio.sleep(WAIT)
    return number


async def cpu_of(name: str, calls: int, stored: bool, runs: int) -> float:
    """Milliseconds a run, the garbage collector's included."""

    def reply(request: ScriptedRequest) -> Any:
        if request.messages[-1].type == "tool":
            return "All done."
        return [tool_call("work", number=number) for number in range(calls)]

    model: Any = WaitingModel(reply)
    graph = build(name, model, work, checkpointer=InMemorySaver() if stored else None)
    configs = [{"configurable": {"thread_id": str(number)}} for number in range(runs)]
    gc.collect()
    started = time.process_time()
    results = await asyncio.gather(*(graph.ainvoke(QUESTION, config) for config in configs))
    seconds = time.process_time() - started
    assert all(len(result["messages"]) == calls + 3 for result in results)
    return seconds / runs * 1000


async def main() -> None:
    print(f"| Calls in the round | Checkpointer | {PEER}, ms | react, ms | Ratio |")
    print("|---|---|---|---|---|")
    for stored in (False, True):
        for calls in (1, 2):
            # In turn, so that whatever else the machine does falls on both. One pair warms up.
            pairs = [
                [await cpu_of(name, calls, stored, runs) for name in (PEER, "react")]
                for runs in (2, *[RUNS] * REPEATS)
            ][1:]
            peer, ours = map(statistics.median, zip(*pairs, strict=True))
            saver = "in memory" if stored else "none"
            print(
                f"| {calls} | {saver} | {peer:.1f} | {ours:.1f} | {ours / peer:.2f} |", flush=True
            )


if __name__ == "__main__":
    asyncio.run(main())
