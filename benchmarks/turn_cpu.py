"""The CPU time of one ReAct turn with every guard on, against `create_agent`'s.

    python -m benchmarks.turn_cpu

It is the whole process's, the OpenAI client included, over a scripted endpoint in another process.
The last rows take the client away: their model is scripted in this process.
"""

import asyncio
import statistics
import time
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from benchmarks.growth import work
from benchmarks.workloads import PEER, QUESTION, ROOMY, build, chain, model_for
from forethought import Price
from forethought.testing import ScriptedModel, ScriptedRequest, tool_call

RUNS = 11
GUARDS = {
    "limits": ROOMY.model_copy(
        update={"max_total_tokens": 10**9, "max_cost_usd": 1000.0, "max_seconds": 3600.0}
    ),
    "prices": {"scripted": Price(input=1, output=1)},
}


async def cpu_of(graph: Any, way: str, thread: int) -> float:
    config = {"configurable": {"thread_id": str(thread)}}
    started = time.process_time()
    await graph.ainvoke(QUESTION, config) if way == "ainvoke" else graph.invoke(QUESTION, config)
    return time.process_time() - started


async def row(label: str, model: Any, turns: int, way: str, stored: bool = False) -> str:
    graphs = [
        build(name, model, work, checkpointer=InMemorySaver() if stored else None, **options)
        for name, options in ((PEER, {}), ("react", GUARDS))
    ]
    # In turn, so that whatever else the machine does falls on both. The first pair warms up.
    pairs = [[await cpu_of(graph, way, run) for graph in graphs] for run in range(RUNS + 1)][1:]
    peer, ours = (statistics.median(times) / turns * 1000 for times in zip(*pairs, strict=True))
    return f"| {label} | {turns} | {way} | {peer:.2f} | {ours:.2f} | {ours / peer:.2f} |"


def in_process(turns: int) -> ScriptedModel:
    def reply(request: ScriptedRequest) -> Any:
        done = sum(message.type == "tool" for message in request.messages)
        return tool_call("work", number=done) if done < turns else "All done."

    return ScriptedModel(reply)


async def main() -> None:
    print(f"| Model | Turns | Called with | {PEER}, ms | react, ms | Ratio |")
    print("|---|---|---|---|---|---|")
    for turns in (10, 50):
        with model_for(chain(turns)) as model:
            for way in ("invoke", "ainvoke"):
                print(await row("endpoint", model, turns, way), flush=True)
            print(await row("endpoint, checkpointed", model, turns, "invoke", True), flush=True)
    for turns in (10, 50):
        for way in ("invoke", "ainvoke"):
            print(await row("in process", in_process(turns), turns, way), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
