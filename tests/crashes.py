"""Kill a run of a random plan at a random moment, resume it in a new process, and check it."""

import asyncio
import json
import multiprocessing
import random
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from forethought import PATTERNS, call_key
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    MAIN,
    asks_for_a_plan,
    code,
    goal,
    has_called,
    own_step,
    plan,
    question,
    step,
)

SETTLED_SECONDS = 0.1
"""A call that ended this long before the kill must not run again."""

# Were the noise another on a replay, so would the calls be.
PROGRAM = """
import random, time
total, noise = int(E2), f"{random.random()} {time.time()}"
for name in "pqr":
    total = work(name, [total], noise)
result = work("v", parallel([work(name, [total], noise) for name in "stu"]), noise)
"""

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__])


def value_of(name, inputs):
    return zlib.crc32(f"{name}{inputs}".encode())


class Scenario:
    """Layers of steps, the first wider than the default thread pool. Each uses earlier results."""

    def __init__(self, seed):
        dice = random.Random(seed)
        self.seed, self.pattern = seed, MAIN[seed % len(MAIN)]
        self.is_async = bool(seed // len(MAIN) % 2)
        self.layers, self.inputs, self.expected = [], {}, {}
        for width in (dice.randint(8, 14), dice.randint(1, 6), dice.randint(1, 4)):
            earlier = list(self.inputs)
            self.layers.append([f"E{len(earlier) + n + 1}" for n in range(width)])
            for name in self.layers[-1]:
                self.inputs[name] = dice.sample(earlier, dice.randint(1, 3)) if earlier else []
                self.expected[name] = value_of(name, self._values(name))
        self.pauses = {name: dice.choice([0, 0.02, 0.1, 0.3]) for name in self.inputs}
        self.items = ["a", "b", "c"] if self.pattern in ("rewoo", "plan_execute") else []
        self.pauses |= {item: dice.random() * 0.3 for item in self.items}
        if self.items:
            inputs = [self.expected["E1"]]
            self.expected["E99"] = [value_of(item, inputs) for item in self.items]
        if self.pattern != "react":
            self.pauses |= {name: dice.random() * 0.12 for name in "pqrstuv"}
            total = self.expected["E2"]
            for name in "pqr":
                total = value_of(name, [total])
            self.expected["E98"] = value_of("v", [value_of(name, [total]) for name in "stu"])

    def reply(self, request):
        if request.tools and self.pattern == "react":
            done = sum(message.type == "ai" for message in request.messages)
            return [self._call(name) for name in self.layers[done]] if done < 3 else "end"
        if request.tools:
            return (
                request.messages[-1].text if has_called(request) else self._call(own_step(request))
            )
        if not asks_for_a_plan(request):
            return "end"
        program = code(98, PROGRAM, needs=[])
        if self.pattern == "hybrid":
            goals = [goal(name[1:], name, needs=needs) for name, needs in self.inputs.items()]
            return plan(*goals, program)
        steps = [
            step(name[1:], "work", needs=[], name=name, inputs=[f"#{each}" for each in needs])
            for name, needs in self.inputs.items()
        ]
        return plan(*steps, program, step(99, "work", [], self.items, name="#item", inputs=["#E1"]))

    def _values(self, name):
        return [self.expected[each] for each in self.inputs[name]]

    def _call(self, name):
        return tool_call("work", name=name, inputs=self._values(name))


@dataclass
class Verdict:
    pattern: str
    killed: bool
    wrong_results: int
    settled_calls_repeated: int
    other_calls_repeated: int
    changed_keys: int
    wrong_usage: bool


def kill_and_resume(seed, database, folder):
    """`database` is a SQLite file's path or a PostgreSQL connection string."""
    scenario, log = Scenario(seed), Path(folder) / f"{seed}.log"
    # Counted in calls that have begun or ended: on a busy machine a time would always come early.
    chance = random.Random(seed)
    progress, delay = chance.randint(1, 2 * len(scenario.pauses)), chance.random() * 0.05
    first = _start(seed, database, log)
    while first.is_alive() and not (log.exists() and log.read_bytes().count(b"\n") >= progress):
        time.sleep(0.002)
    first.join(delay)
    killed_at = time.time()
    first.kill()
    first.join()
    before = _entries(log)
    second = _start(seed, database, log)
    second.join(100)
    second.kill()
    entries = _entries(log)
    report = entries[-1].get("report")
    assert report, f"seed {seed}: the resumed run did not finish"
    got = {each["id"]: str(each["result"]) for each in report["steps"]}
    starts = Counter(entry["start"] for entry in entries if "start" in entry)
    settled = {e["end"] for e in before if "end" in e and e["at"] <= killed_at - SETTLED_SECONDS}
    repeated = {name for name, count in starts.items() if count > 1}
    return Verdict(
        pattern=scenario.pattern,
        killed=not any("report" in entry for entry in before),
        wrong_results=sum(got.get(name) != str(value) for name, value in scenario.expected.items()),
        settled_calls_repeated=len(repeated & settled),
        other_calls_repeated=len(repeated - settled),
        changed_keys=len({entry["key"] for entry in entries if "start" in entry}) - len(starts),
        wrong_usage=report["usage"]["tool_calls"] != len(scenario.pauses),
    )


def _start(*arguments):
    process = _processes.Process(target=_live, args=arguments)
    process.start()
    return process


def _entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def _live(seed, database, log):
    """Start the run, or go on with it if the checkpointer knows of it."""
    scenario, config = Scenario(seed), {"configurable": {"thread_id": str(seed)}}
    on_postgres = "=" in database

    def note(**entry):
        with log.open("ab", buffering=0) as file:
            file.write(json.dumps({**entry, "at": time.time()}).encode() + b"\n")

    def work(name: str, inputs: list[int], noise: str = ""):
        note(start=name, key=call_key())
        time.sleep(scenario.pauses[name])
        note(end=name)
        return value_of(name, inputs)

    def build(saver):
        return PATTERNS[scenario.pattern](ScriptedModel(scenario.reply), [work], checkpointer=saver)

    async def awaiting():
        kind = AsyncPostgresSaver if on_postgres else AsyncSqliteSaver
        async with kind.from_conn_string(database) as saver:
            await saver.setup()
            graph, known = build(saver), await saver.aget_tuple(config)
            note(begin=True)
            return await graph.ainvoke(None if known else question(), config)

    def blocking():
        with (PostgresSaver if on_postgres else SqliteSaver).from_conn_string(database) as saver:
            saver.setup()
            graph, known = build(saver), saver.get_tuple(config)
            note(begin=True)
            return graph.invoke(None if known else question(), config)

    note(report=(asyncio.run(awaiting()) if scenario.is_async else blocking())["report"])
