"""How each stored file is made. This runs only on the release, so it may use its private names."""

import io
import json
import lzma
import multiprocessing
import os
import re
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest import mock

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.memory import InMemoryStore

from forethought import compare, create_reflexion, create_rewoo, create_search_docs
from forethought.testing import ScriptedModel
from tests.endpoint import Endpoint, Say
from tests.release import STORED
from tests.release.scenarios import (
    LOOP,
    OUTLINE,
    QUESTION,
    SCENARIOS,
    StandIns,
    go_on,
    results_of,
)
from tests.release.surface import command, surface

_QUIET_SECONDS = 2
"""A run that has done nothing for this long has stored all that it finished."""


def record_all(checkout, scratch):
    STORED.mkdir(exist_ok=True)
    for record in (_threads, _command_line, _plan, _lesson, _comparison, _index):
        record(scratch)
    _surface(checkout, scratch)
    for file in filter(Path.is_file, STORED.rglob("*")):
        data = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        for folder in (checkout, scratch, Path.cwd(), sys.prefix):
            assert os.fsencode(folder) not in data, f"{file.name} names {folder}"


def _write(name, text):
    (STORED / name).write_text(text + "\n", encoding="utf-8")


def _json(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def _pack(database, name):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("VACUUM")
    (STORED / name).write_bytes(lzma.compress(database.read_bytes()))


class _Local(ScriptedModel):
    extra_body: dict = {}  # noqa: RUF012


class _BeforeTheStop(StandIns):
    def __init__(self, scenario, news):
        super().__init__(scenario, "before")
        self.news = news

    def reached(self, place):
        if self.scenario.stop == "killed" and place in self.scenario.job.held:
            self.news.put((self.calls, self.keys, True))
            threading.Event().wait()

    def finished(self, result):
        super().finished(result)
        self.news.put((self.calls, self.keys, False))
        return result

    def live(self, database):
        if self.scenario.job is OUTLINE:
            local = _Local([OUTLINE.plan, "read before"])
            mock.patch("forethought.models.catalog.open_local", lambda _: local).start()
            self.models = dict.fromkeys(self.models, "local")
        before = ["tools"] if self.scenario.stop == "breakpoint" else None
        with SqliteSaver.from_conn_string(str(database)) as saver:
            given = {"messages": [("user", QUESTION)]}
            self.graph(saver).invoke(given, self.scenario.config, interrupt_before=before)
        self.news.put((self.calls, self.keys, True))


def _stop(scenario, database):
    """Run the scenario in a process of its own, up to its stop."""
    processes = multiprocessing.get_context("fork")
    news = processes.Queue()
    process = processes.Process(target=_BeforeTheStop(scenario, news).live, args=[database])
    process.start()
    stopped = False
    while not stopped:
        calls, keys, stopped = news.get(timeout=60)
    if scenario.stop == "killed":
        while news._reader.poll(_QUIET_SECONDS):
            calls, keys, _ = news.get()
        process.kill()
    process.join()
    assert process.exitcode == (-9 if scenario.stop == "killed" else 0), scenario.name
    return calls, keys


def _threads(scratch):
    database, lines = scratch / "threads.sqlite", []
    stops = {name: _stop(scenario, database) for name, scenario in SCENARIOS.items()}
    _pack(database, "threads.sqlite.xz")
    for name, (calls, keys) in stops.items():
        stand_ins = StandIns(SCENARIOS[name])
        state, output = go_on(stand_ins, database)
        assert sorted(calls + stand_ins.calls) == sorted(SCENARIOS[name].job.calls), name
        entry = {
            "thread": name,
            "finished_calls": sorted(calls),
            "call_keys": keys,
            "pauses": [pause.value for pause in state.interrupts],
            "model_calls_left": stand_ins.model_calls(),
            "results": results_of(output["report"]),
            "answer": output["messages"][-1].text,
            "tool_calls": output["report"]["usage"]["tool_calls"],
        }
        if SCENARIOS[name].stop == "finished":
            entry["report"] = output["report"]
        lines.append(_json(entry))
    _write("threads.jsonl", "\n".join(lines))


def _command_line(scratch):
    first = {"id": "E1", "tool": "calculator", "args": {"expression": "6 * 7"}}
    second = {"id": "E2", "tool": "calculator", "args": {"expression": "#E1 + 100"}}
    runs = (
        ("finished", 0, "", [Say(calls=[("calculator", first["args"])]), "It is 42."]),
        ("paused", 4, "a\n", [{"steps": [first, second]}]),
    )
    for name, status, typed, script in runs:
        flags = ["--pattern=rewoo", "--approve-tool=calculator"] if name == "paused" else []
        with Endpoint(script) as endpoint, mock.patch.object(sys, "stdin", io.StringIO(typed)):
            os.environ["VLLM_BASE_URL"] = endpoint.url
            flags += ["--model=vllm:stand-in", f"--thread={name}"]
            assert command("forethought", "run", *flags, "What is six times seven?")[0] == status
    _pack(scratch / "data" / "threads.sqlite", "command_line.sqlite.xz")


def _plan(scratch):
    """As a user makes one: a run's plan, with a value replaced by an input."""
    steps = [*LOOP.plan, {"id": "E4", "goal": "Sum up #E3"}]
    stand_ins = StandIns(replace(SCENARIOS["rewoo-finished"], job=replace(LOOP, plan=steps)))
    graph = create_rewoo(ScriptedModel([]), stand_ins.tools(), models=stand_ins.models)
    plan = graph.invoke({"messages": QUESTION})["report"]["plan"]
    plan["steps"][0]["args"]["name"] = "{{input.first}}"
    plan["steps"][1]["for_each"] = "{{input.parcels}}"
    _write("plan.json", _json(plan, indent=2))


def _lesson(scratch):
    store, model = InMemoryStore(), ScriptedModel(["Wrong.", "Weigh each parcel first.", "Right."])
    options = {"namespace": ("shop", "ada@example.org"), "store": store}
    graph = create_reflexion(model, evaluator=lambda answer: answer == "Right.", **options)
    graph.invoke({"messages": QUESTION})
    (item,) = store.search(("forethought",))
    _write(
        "lesson.json", _json({"namespace": item.namespace, "key": item.key, "value": item.value})
    )


def _comparison(scratch):
    _write("tasks.csv", "question,answer\nSix times seven?,42\nTen less one?,9\nWhich port?,Oslo")
    model = ScriptedModel(lambda request: "Oslo" if "Which port?" in request.text else "42")
    judge = ScriptedModel(lambda request: "Verdict: CORRECT")
    out = scratch / "comparison"
    options = {"model": model, "judge": judge, "out": out, "progress": None}
    assert compare(STORED / "tasks.csv", ["direct", "react"], **options).complete
    shutil.copy(out / "results.jsonl", STORED)


def _index(scratch):
    (STORED / "notes").mkdir(exist_ok=True)
    _write("notes/ferries.md", "# Ferries\n\nThe Tern has 120 seats.")
    _write("notes/tea.txt", "绿茶每盒 68 元。")
    create_search_docs(STORED / "notes").invoke("Tern")
    (index,) = (scratch / "cache" / "documents").iterdir()
    _pack(index, f"index-{index.name.partition('-')[2]}.xz")


def _surface(checkout, scratch):
    """A class's members and its constructor are public only if the manual names them."""
    pages = [*checkout.glob("README.md"), *checkout.glob("docs/**/*.md")]
    manual = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", manual, re.DOTALL))

    def is_public(line):
        kind, name = line.split()[:2]
        last = name.rpartition(".")[2]
        if kind in ("keyword", "position", "required") and last[0].isupper():
            return last not in ("Comparison", "MCPTools", "Progress", "ScriptedRequest", "Turn")
        if kind in ("member", "keyword", "position", "required") and ".events." not in name:
            return last.startswith("__") or re.search(rf"\b{last}\b", code)
        return True

    _write("surface.txt", "\n".join(sorted(filter(is_public, surface(scratch)))))
