"""What version 0.1.0 stored still opens, and what it offered is still there.

These tests use public names only. When one fails, mend the product: `release/stored/` is fixed.
"""

import hashlib
import io
import json
import lzma
import os
import shutil
import sys
from dataclasses import replace

import pytest
from langgraph.store.memory import InMemoryStore

from forethought import PATTERNS, compare, create_reflexion, create_search_docs
from forethought.testing import ScriptedModel
from tests.endpoint import text_of
from tests.release import STORED
from tests.release.scenarios import (
    NEXT_TURN,
    NEXT_TURN_IN_WORDS,
    QUESTION,
    SCENARIOS,
    StandIns,
    all_steps,
    go_on,
    label,
    results_of,
)
from tests.release.surface import command, surface


def lines(file):
    return file.read_text(encoding="utf-8").splitlines()


def stored_json(name):
    return json.loads((STORED / name).read_bytes())


def unpack(name, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(lzma.decompress((STORED / name).read_bytes()))
    return target


THREADS = {each["thread"]: each for each in map(json.loads, lines(STORED / "threads.jsonl"))}
FINISHED = [name for name, scenario in SCENARIOS.items() if scenario.stop == "finished"]


@pytest.fixture(scope="module", params=["invoke", "ainvoke"])
def threads(request, tmp_path_factory):
    """A copy of the database, and the way to run it. Each test has a thread of its own."""
    return unpack("threads.sqlite.xz", tmp_path_factory.mktemp("release") / "db"), request.param


def assert_each_call_has_its_own_result(output):
    for step in all_steps(output["report"]["steps"]).values():
        if step["tool"] and step["status"] == "done" and not step.get("items"):
            assert step["result"] == label(**step["args"]), step["id"]
    messages = output["messages"]
    asked = [call for message in messages for call in getattr(message, "tool_calls", ())]
    answered = [(each.tool_call_id, each.text) for each in messages if each.type == "tool"]
    assert sorted(answered) == sorted((call["id"], label(**call["args"])) for call in asked)


def asked_for(pause):
    if isinstance(pause, str):
        return pause
    return [(action["name"], action["args"]) for action in pause["action_requests"]]


@pytest.mark.parametrize("name", [name for name in SCENARIOS if name not in FINISHED])
def test_a_paused_or_killed_thread_goes_on_where_it_stopped(name, threads):
    stored, stand_ins = THREADS[name], StandIns(SCENARIOS[name])
    found, output = go_on(stand_ins, *threads)
    assert [asked_for(p.value) for p in found.interrupts] == list(map(asked_for, stored["pauses"]))
    assert output["report"]["stop_reason"] == "done"

    calls = stored["finished_calls"] + stand_ins.calls
    assert sorted(calls) == sorted(SCENARIOS[name].job.calls)
    assert stored["call_keys"].items() <= stand_ins.keys.items()
    for role, count in stand_ins.model_calls().items():
        assert count <= stored["model_calls_left"].get(role, 0), role

    assert_each_call_has_its_own_result(output)
    assert results_of(output["report"]) == stored["results"]
    assert output["report"]["usage"]["tool_calls"] == stored["tool_calls"]
    assert [output["messages"][n].text for n in (0, -1)] == [QUESTION, stored["answer"]]


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_thread_is_whole_and_takes_another_turn(name, threads):
    stored, scenario = THREADS[name], SCENARIOS[name]
    job = NEXT_TURN_IN_WORDS if scenario.pattern == "plan_solve" else NEXT_TURN
    stand_ins = StandIns(replace(scenario, job=job))
    found, output = go_on(stand_ins, *threads, message="And the next one?")
    earlier = found.values["messages"]
    assert not found.next and found.values["report"] == stored["report"]
    assert [earlier[0].text, earlier[-1].text] == [QUESTION, stored["answer"]]
    assert_each_call_has_its_own_result(found.values)

    report = output["report"]
    assert output["messages"][: len(earlier)] == earlier and report["stop_reason"] == "done"
    assert stand_ins.calls == (job.calls if scenario.job.calls else [])
    assert report["usage"]["tool_calls"] == len(stand_ins.calls)
    requests = [each for model in stand_ins.models.values() for each in model.requests]
    assert any(stored["answer"] in request.text for request in requests)
    for part in (lambda r: r, lambda r: r["usage"], lambda r: r["details"]):
        assert part(report).keys() >= part(stored["report"]).keys()
    for step, old in zip(report["steps"], stored["report"]["steps"], strict=False):
        assert step.keys() >= old.keys()


@pytest.fixture
def cli(endpoint, monkeypatch, tmp_path):
    unpack("command_line.sqlite.xz", tmp_path / "kept" / "threads.sqlite")
    monkeypatch.setenv("FORETHOUGHT_DATA", str(tmp_path / "kept"))
    monkeypatch.setenv("VLLM_BASE_URL", endpoint.url)

    def cli(*args, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        status, out = command("forethought", *args, "--json")
        return status, json.loads(out)

    return cli


def test_a_finished_thread_of_the_command_line(cli, endpoint):
    status, printed = cli("resume", "finished")
    assert (status, printed["answer"], endpoint.requests) == (0, "It is 42.", [])
    endpoint.script = ["It is 84."]
    status, printed = cli("run", "--thread", "finished", "And twice that?")
    assert (status, printed["answer"]) == (0, "It is 84.")
    (request,) = endpoint.requests
    assert request["model"] == "stand-in" and "It is 42." in text_of(request)


def test_a_paused_thread_of_the_command_line(cli, endpoint):
    status, printed = cli("resume", "paused")
    assert status == 4
    assert asked_for(*printed["paused"]) == [("calculator", {"expression": "42 + 100"})]
    endpoint.script = ["It is 142."]
    status, printed = cli("resume", "paused", typed="a\n")
    assert (status, printed["answer"]) == (0, "It is 142.")
    assert results_of(printed["report"]) == {"E1": 42, "E2": 142}
    assert printed["report"]["usage"]["tool_calls"] == 2


@pytest.mark.parametrize("pattern", ["rewoo", "plan_execute", "hybrid", "auto"])
def test_a_saved_plan_runs_with_new_inputs(pattern):
    stand_ins = StandIns(SCENARIOS["rewoo-finished"])
    models = stand_ins.models | {"executor": ScriptedModel(["summed"])}
    graph = PATTERNS[pattern](ScriptedModel([]), stand_ins.tools(), models=models)
    inputs = {"first": "k", "parcels": ["q", "r", "s"]}
    given = {"messages": QUESTION, "saved_plan": stored_json("plan.json"), "plan_inputs": inputs}
    report = graph.invoke(given)["report"]
    assert report["stop_reason"] == "done" and not models["planner"].requests
    assert results_of(report) == {
        **{"E1": "k()", "E2[0]": "q(k())", "E2[1]": "r(k())", "E2[2]": "s(k())"},
        **{"E3": "z(s(k())+q(k()))", "E4": "summed"},
    }


def test_a_lesson_is_recalled():
    item, store, model = stored_json("lesson.json"), InMemoryStore(), ScriptedModel(["Right."])
    store.put(tuple(item["namespace"]), item["key"], item["value"])
    options = {"namespace": ("shop", "ada@example.org"), "store": store}
    create_reflexion(model, evaluator=lambda _: True, **options).invoke({"messages": QUESTION})
    assert "Weigh each parcel first." in model.requests[0].text


def test_a_comparisons_results_open_and_are_read_whole(tmp_path):
    results = tmp_path / "results.jsonl"
    shutil.copy(STORED / "results.jsonl", results)
    old, model = lines(results), ScriptedModel(lambda _: "No idea.")

    def compared():
        options = {"model": model, "out": tmp_path, "progress": None}
        return compare(STORED / "tasks.csv", ["direct", "react"], **options)

    first = compared()
    assert first.complete and lines(results)[: len(old)] == old

    # A run is reused only by the code that made it, so the old runs are given today's keys.
    runs = [entry for entry in map(json.loads, old) if entry["kind"] == "run"]
    rekeyed = ({**run, "key": each.key} for run, each in zip(runs, first.results, strict=True))
    results.write_text("".join(f"{json.dumps(entry)}\n" for entry in rekeyed))
    model.requests.clear()
    second = compared()
    assert not model.requests and "Oslo" in second.report.read_text(encoding="utf-8")
    for figures in second.patterns.values():
        assert (figures["correct"], figures["scored"], figures["model_calls"]) == (2, 3, 3)


def test_a_folder_that_has_an_index_is_searched(tmp_path, monkeypatch):
    notes = shutil.copytree(STORED / "notes", tmp_path / "notes").resolve()
    (packed,) = STORED.glob("index-*.xz")
    name = packed.stem.replace("index", hashlib.sha256(os.fsencode(notes)).hexdigest()[:24])
    unpack(packed.name, tmp_path / "cache" / "documents" / name)
    monkeypatch.setenv("FORETHOUGHT_CACHE", str(tmp_path / "cache"))
    search = create_search_docs(notes)
    for query, file, fact in (("Tern", "ferries.md", "120 seats"), ("绿茶", "tea.txt", "68 元")):
        (found,) = search.invoke(query)
        assert found["file"] == file and fact in found["text"]


def test_the_public_surface_has_only_grown(tmp_path):
    released, today = set(lines(STORED / "surface.txt")), surface(tmp_path)
    assert sorted(line for line in released - today if not line.startswith("required ")) == []
    called = {line.split()[1] for line in released if line.startswith(("keyword ", "position "))}
    required = (line for line in today - released if line.startswith("required "))
    assert [line for line in required if line.split()[1] in called] == []
