import asyncio
import csv
import json
import subprocess
import sys
import threading

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from forethought import (
    ConfigurationError,
    Limits,
    ModelAccessError,
    Price,
    calculator,
    compare,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.comparing import adder, asked, sums
from tests.endpoint import Fail, Say, text_of

CENT_A_CALL = {"test-model": Price(input=100, output=0)}


@pytest.fixture
def model(endpoint):
    endpoint.script = adder
    return endpoint.model(max_retries=0)


@pytest.fixture
def run(model, tmp_path):
    def run(tasks, patterns="react", **options):
        usual = {"model": model, "tools": [calculator], "out": tmp_path / "out", "progress": None}
        return compare(tasks, patterns, **{**usual, **options})

    return run


def graph_of(node):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile()


def statuses(comparison):
    return [result.status for result in comparison.results]


def test_patterns_and_own_graphs_are_measured_alike(run, model):
    own = {
        "agent": create_agent(model, [calculator]),
        "mine": create_rewoo(model, [calculator], report_key="other", prices=CENT_A_CALL),
    }
    found = run([*sums(2), "What is 9 plus 100?"], "react,rewoo", graphs=own, prices=CENT_A_CALL)
    assert list(found.patterns) == ["react", "rewoo", "agent", "mine"] and found.complete
    wanted = {"tasks": 3, "scored": 2, "correct": 2, "model_calls": 6, "tool_calls": 3}
    wanted |= {"input_tokens": 600, "cost_usd": 0.06, "stop_reasons": {"done": 3}}
    for summary in found.patterns.values():
        assert {name: summary[name] for name in wanted} == wanted
    calls = found.by_pattern["agent"][0].run["calls"]
    assert [call["kind"] for call in calls] == ["model", "tool", "model"]
    assert (calls[1]["args"], calls[1]["result"]) == ('{"expression": "1 + 100"}', "101")


def test_what_is_unknown_is_none(run, endpoint, model):
    own = {
        "agent": create_agent(model, []),
        "hidden": graph_of(lambda state: {"messages": [AIMessage("101")]}),
    }
    priceless = run(sums(1), graphs=own).patterns
    assert [each["cost_usd"] for each in priceless.values()] == [None] * 3
    assert [each["input_tokens"] for each in priceless.values()] == [200, 100, None]
    endpoint.script = lambda body: Say("101", usage=None)
    unmetered = run(sums(1), graphs=own, prices=CENT_A_CALL).patterns
    assert {(s["cost_usd"], s["input_tokens"]) for s in unmetered.values()} == {(None, None)}


def test_options_reach_each_pattern_and_a_running_loop_is_no_obstacle(run, endpoint):
    async def in_a_notebook():
        return run(sums(1), ["react", "rewoo"], system_prompt="Be terse.")

    assert statuses(asyncio.run(in_a_notebook())) == ["right", "right"]
    assert all("Be terse." in text_of(body) for body in endpoint.requests)


def test_runs_overlap_up_to_the_concurrency():
    together, inside, seen = threading.Barrier(3, timeout=30), [], []

    def reply(request):
        inside.append(1)
        seen.append(len(inside))
        together.wait()
        inside.pop()
        return "101"

    found = compare(sums(6), "react", model=ScriptedModel(reply), concurrency=3, progress=None)
    assert (max(seen), found.patterns["react"]["runs"], found.report) == (3, 6, None)


def test_a_failing_task_is_a_row(run):
    def fragile(state):
        return {"messages": [AIMessage(str(102 // ("2" in state["messages"][0].text)))]}

    def down() -> str:
        """Call a service."""
        raise ConnectionError("the tool's own service is down")

    own = {
        "fragile": graph_of(fragile),
        "tool": create_agent(ScriptedModel(lambda _: tool_call("down")), [down]),
        "endless": create_agent(
            ScriptedModel(lambda _: tool_call("calculator", expression="1")), [calculator]
        ),
    }
    found = run(sums(2), None, graphs=own, limits=Limits(max_model_calls=3))
    assert [(each["correct"], each["stop_reasons"]) for each in found.patterns.values()] == [
        (1, {"error": 1, "done": 1}),
        (0, {"error": 2}),
        (0, {"max_model_calls": 2}),
    ]
    assert "ZeroDivisionError" in found.results[0].run["error"] and found.complete


def test_a_graphs_own_threads_are_left_alone_and_a_pause_is_no_answer(run, model):
    with SqliteSaver.from_conn_string(":memory:") as saver:
        own = {
            "kept": create_react(model, [calculator], checkpointer=saver),
            "asks": create_react(
                model, [calculator], checkpointer=saver, approve_tools=["calculator"]
            ),
        }
        found = run(sums(1), None, graphs=own)
        assert [r.run["stop_reason"] for r in found.results] == ["done", "paused"]
        assert not list(saver.list(None))


def test_an_outage_is_not_scored_and_is_made_again(run, endpoint, model):
    patient = [ModelRetryMiddleware(max_retries=0)]
    own = {
        "agent": create_agent(model, [calculator]),
        "patient": create_agent(model, [calculator], middleware=patient),
    }
    endpoint.script = lambda body: Fail(503) if asked(body) == 2 else adder(body)
    found = run(sums(2), graphs=own)
    assert statuses(found) == ["right"] * 3 + ["outage"] * 3 and not found.complete
    assert {(s["accuracy"], s["outages"]) for s in found.patterns.values()} == {(1, 1)}
    error = found.results[3].run["error"]
    assert "is unavailable" in error and "invoke(" not in error
    endpoint.script = adder
    again = run(sums(2), graphs=own)
    assert [(r.status, r.reused) for r in again.results[2:4]] == [("right", True), ("right", False)]


def test_a_lasting_outage_ends_the_runs_but_cannot_block_later_ones(run, endpoint):
    endpoint.script = lambda body: Fail(400) if asked(body) <= 5 else adder(body)
    found = run(sums(7))
    assert statuses(found) == ["outage"] * 5 + ["not run"] * 2 and "Gave up" in found.stopped
    assert statuses(run(sums(7))) == ["outage"] * 5 + ["right"] * 2


@pytest.mark.parametrize("own", [False, True])
def test_a_refused_key_ends_it_at_once(run, endpoint, model, own):
    endpoint.script = lambda body: Fail(401)
    options = {"patterns": None, "graphs": {"agent": create_agent(model, [])}} if own else {}
    with pytest.raises(ModelAccessError, match="key"):
        run(sums(500), **options)
    assert len(endpoint.requests) == 1


def test_the_cost_limit_holds_across_calls_and_parallel_runs(run, endpoint):
    options = {"prices": CENT_A_CALL, "concurrency": 8}
    for _ in range(2):
        found = run(sums(6), max_cost_usd=0.07, **options)
        assert len(endpoint.requests) == 6 and "--max-cost-usd" in found.stopped
    assert run(sums(6), max_cost_usd=1, **options).complete and len(endpoint.requests) == 12


def test_the_cost_limit_cuts_a_run_short_without_scoring_it(run, endpoint, caplog):
    found = run(sums(2), prices=CENT_A_CALL, max_cost_usd=0.005)
    assert (statuses(found), len(endpoint.requests)) == (["not run"] * 2, 1)
    assert "$0.010 spent" in found.stopped and not caplog.records


def test_a_cost_limit_needs_a_price(run, model):
    with pytest.raises(ConfigurationError, match="price of test-model is unknown"):
        run(sums(3), max_cost_usd=1)
    found = run(sums(3), None, graphs={"agent": create_agent(model, [])}, max_cost_usd=1)
    assert statuses(found) == ["right", "not run", "not run"] and "unknown cost" in found.stopped


def test_new_scoring_needs_no_new_run(run, endpoint):
    async def picky(task, answer):
        return {"1": True, "2": None}[task.id]

    assert statuses(run(sums(3))) == ["right"] * 3
    made = len(endpoint.requests)
    assert statuses(run([(question, 102) for question, _ in sums(2)])) == ["wrong", "right"]
    found = run(sums(3), scorer=picky)
    assert statuses(found) == ["right", "not scored", "not scored"]
    assert "KeyError" in found.notes()[0] and len(endpoint.requests) == made


def test_the_judge_grades_free_text_once_and_is_labelled(run):
    tasks = [(question, "a hundred or so") for question, _ in sums(2)] + sums(3)[2:]
    judge = ScriptedModel(["INCORRECT", "Hard to say.", "CORRECT"], model_name="wise")
    found = run(tasks, judge=judge)
    assert statuses(found) == ["wrong", "not scored", "right"] and not found.complete
    assert [result.graded_by for result in found.results] == ["model", "model", "rule"]
    assert "model-graded" in found.recommendation and "wise" in found.notes()[-1]
    assert statuses(run(tasks, judge=judge)) == ["wrong", "right", "right"]
    assert json.loads(judge.requests[2].messages[-1].text)["answer"] == "2 + 100 = 102."


def test_the_judge_settles_an_unsure_number_with_no_new_run(run):
    model = ScriptedModel(lambda _: "The total comes to 90 dollars, including 15 dollars of tax.")
    tasks = [("What is the total?", 90), ("What is it without tax?", 15), ("And the tip?", 5)]
    found = run(tasks, model=model)
    assert statuses(found) == ["unsure", "unsure", "wrong"] and found.complete
    assert [found.patterns["react"][key] for key in ("scored", "correct", "unsure")] == [3, 1, 2]
    judge = ScriptedModel(lambda request: "CORRECT" if '["90"]' in request.text else "INCORRECT")
    found = run(tasks, model=model, judge=judge)
    assert statuses(found) == ["right", "wrong", "wrong"] and len(judge.requests) == 2
    assert all(result.reused for result in found.results)


def test_ctrl_c_and_a_torn_line_lose_no_other_run(run, tmp_path):
    def interrupt(progress):
        if progress.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(sums(4), progress=interrupt)
    saved = tmp_path / "out" / "results.jsonl"
    saved.write_bytes(saved.read_bytes()[:-40] + "茶".encode()[:2])
    said = []
    assert [r.reused for r in run(sums(4), progress=said.append).results] == [1, 1, 0, 0]
    assert "2 runs" in said[0].message and "tools really run" in said[0].message
    assert [r.reused for r in run(sums(4)[::-1], repeat=2).results] == [1] * 4 + [0] * 4
    assert not any(result.reused for result in run(sums(1), fresh=True).results)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("results.jsonl", '{"format": "forethought-compare", "version": 2}\n', "newer"),
        ("results.jsonl", '{"question": "mine"}\n', "not from a comparison"),
        ("results.csv", "question\nmine\n", "not from a comparison"),
    ],
)
def test_other_files_in_the_folder_are_not_touched(run, tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(ConfigurationError, match=words):
        run(sums(1), out=tmp_path)
    assert (tmp_path / name).read_text() == content


def test_the_csv_holds_text_and_no_formulas(run, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "a;=B1", "-5", '茶,"\n绿']
    run([(text, text) for text in texts], model=ScriptedModel(texts))
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    safe = ["'=1+1", "'@SUM(A1)", "'+cmd", "'-2+3", "a;'=B1", *texts[5:]]
    assert [[row[name] for row in rows] for name in ("question", "answer")] == [safe, safe]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"patterns": "react,nope"}, "Unknown pattern 'nope'"),
        ({"patterns": []}, "nothing to compare"),
        ({"repeat": 0}, "repeat"),
        ({"concurrency": 1.5}, "concurrency"),
        ({"max_cost_usd": float("nan")}, "max_cost_usd"),
        ({"graphs": {"mine": StateGraph(MessagesState)}}, "compiled graph"),
        ({"graphs": {"react": graph_of(lambda state: state)}}, "needs a name"),
        ({"scorer": lambda answer: True}, "task, answer"),
        ({"approve_tools": ["calculator"]}, "unattended"),
        ({"system_promt": "x"}, "Did you mean 'system_prompt'"),
    ],
)
def test_a_bad_argument_is_refused_before_any_call(run, endpoint, options, words):
    with pytest.raises(ConfigurationError, match=words):
        run(sums(1), **options)
    assert not endpoint.requests


def test_compare_is_the_function_in_either_order_of_import():
    program = """
import forethought, importlib, sys
import forethought.comparison.api as api
from forethought import compare
assert compare is api.compare
del sys.modules["forethought.comparison"]
importlib.import_module("forethought.comparison")
assert forethought.compare is compare
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_carrying_on_after_fresh_brings_no_old_run_back(run):
    def interrupt(progress):
        if progress.done == 1:
            raise KeyboardInterrupt

    run(sums(3), "react,rewoo")
    with pytest.raises(KeyboardInterrupt):
        run(sums(3), fresh=True, progress=interrupt)
    found = run(sums(3), "react,rewoo").by_pattern
    assert [[r.reused for r in each] for each in found.values()] == [[1, 0, 0], [1, 1, 1]]


def test_a_folder_serves_one_comparison_at_a_time(run, endpoint):
    def start_another(progress):
        with pytest.raises(ConfigurationError, match="Another comparison is using"):
            run(sums(1))

    assert run(sums(1), progress=start_another).complete
    assert run(sums(1)).results[0].reused and len(endpoint.requests) == 2
