import json
from contextlib import contextmanager

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda

from forethought import ConfigurationError, ForethoughtError, Task, compare, tool_options
from forethought.testing import ScriptedModel, tool_call

RISE = Task("Raise the price by 1.", extra={"price": 11})
THANKS = Task("Thanks, that was all.", extra={"price": 10})
LOG = []


def eager(request):
    """Raises the price once, whatever it is asked."""
    return "Done." if request.messages[-1].type == "tool" else tool_call("raise_price", by=1)


def shop_tools(shop, marked=True):
    def raise_price(by: int) -> int:
        """Raise the price."""
        shop["price"] += by
        return shop["price"]

    @tool_options(read_only=True)
    def price() -> int:
        """Give the price."""
        return shop["price"]

    return [raise_price, price] if marked else [raise_price]


@contextmanager
def shop(task):
    state = {"price": 10}
    LOG.append("open")
    yield shop_tools(state), lambda answer: state["price"] == task.extra["price"]
    LOG.append("close")


def checking(check, marked=True):
    @contextmanager
    def environment(task):
        yield shop_tools({"price": 10}, marked), check

    return environment


@pytest.fixture
def run(tmp_path):
    LOG.clear()

    def run(tasks=(RISE, THANKS), patterns="react", script=eager, **options):
        usual = {"environment": shop, "out": tmp_path / "out", "progress": None}
        return compare(tasks, patterns, model=ScriptedModel(script), **usual | options)

    return run


def test_each_run_starts_afresh_and_is_scored_by_what_it_left(run):
    found = run(repeat=3, concurrency=4)
    figures = found.patterns["react"]
    assert (figures["correct"], figures["scored"], figures["wrong_changes"]) == (3, 6, 3)
    assert LOG.count("open") == LOG.count("close") == 2 + 6
    assert found.to_json()["doing_nothing"] == {"scored": 2, "correct": 1, "accuracy": 0.5}
    header, react, nothing = found.table()
    assert (header[3], react[3], nothing[:2]) == ("Wrong changes", "3", ["(doing nothing)", "1/2"])


def test_no_pattern_is_recommended_that_does_no_better_than_nothing(run):
    found = run(patterns="react,act")
    assert found.recommended is None and "better than doing nothing" in found.recommendation


def test_a_claim_without_a_call_is_wrong_but_no_wrong_change(run):
    (result,) = run([RISE], script=lambda _: "I raised it to 11.").results
    assert (result.status, result.wrong_change, result.graded_by) == ("wrong", False, "check")


def test_verdicts_are_saved_with_their_runs(run, tmp_path):
    first = run()
    LOG.clear()
    second = run()
    assert not LOG and all(result.reused for result in second.results)
    assert second.table() == first.table()
    saved = map(json.loads, (tmp_path / "out" / "results.jsonl").read_text().splitlines())
    assert [e["check"]["correct"] for e in saved if e["kind"] == "run"] == [True, False]
    assert (tmp_path / "out" / "results.csv").read_text().splitlines()[-1].endswith(",yes")


def test_another_check_or_task_needs_a_new_run(run):
    run()
    moved = Task(RISE.question, extra={"price": 12})
    assert [(r.reused, r.status) for r in run([moved, THANKS]).results] == [
        (False, "wrong"),
        (True, "wrong"),
    ]
    assert not any(r.reused for r in run(environment=checking(lambda _: True)).results)


def test_no_verdict_leaves_it_to_the_expected_answer(run):
    tasks = [("Raise it.", "Done"), ("Raise it!", "Failed"), "Raise it?"]
    found = run(tasks, environment=checking(lambda _: None))
    assert [result.status for result in found.results] == ["right", "wrong", "not scored"]


def test_unmarked_tools_leave_wrong_changes_open_unless_the_check_says(run):
    assert run(environment=checking(lambda _: False, marked=False)).rows()[0][3] == "0 to 2"

    class Check:
        async def __call__(self, answer):
            return False

        def wrong_change(self):
            return True

    assert run(environment=checking(Check(), marked=False)).rows()[0][3] == "2"


@pytest.mark.parametrize("check", [lambda answer: int(answer) > 0, lambda _: "yes"])
def test_a_failed_check_scores_nothing_and_its_run_is_made_again(run, check):
    for _ in range(2):
        found = run([RISE], environment=checking(check))
        (result,) = found.results
        assert (result.status, result.reused, found.complete) == ("not scored", False, False)
        assert "The check failed" in found.notes()[0]


def test_a_crash_is_wrong_even_where_nothing_was_to_be_done(run):
    graphs = {"broken": lambda tools: RunnableLambda(lambda _: 1 / 0)}
    assert run([THANKS], [], graphs=graphs).results[0].status == "wrong"


def test_an_own_graph_is_built_on_each_runs_tools(run):
    model = ScriptedModel(eager)
    found = run(patterns=[], graphs={"agent": lambda tools: create_agent(model, tools)})
    assert [(r.status, r.wrong_change) for r in found.results] == [
        ("right", False),
        ("wrong", True),
    ]
    with pytest.raises(ConfigurationError, match="lambda tools"):
        run(graphs={"agent": create_agent(model, shop_tools({"price": 10}))})


def test_a_compiled_graph_will_do_where_the_same_tools_are_reset(run):
    state = {}
    tools = shop_tools(state)

    @contextmanager
    def reset(task):
        state["price"] = 10
        yield tools, lambda _: state["price"] == 11

    graphs = {"agent": create_agent(ScriptedModel(eager), tools)}
    found = run([RISE], graphs=graphs, environment=reset, repeat=2)
    assert {result.status for result in found.results} == {"right"}


def test_environments_are_closed_when_the_comparison_is_stopped(run):
    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(repeat=3, concurrency=3, progress=stop)
    assert LOG.count("open") == LOG.count("close") > 2


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        (lambda task: ([], bool), "contextmanager"),
        (contextmanager(lambda task: (yield [])), r"yields \(tools, check\)"),
        (shop(RISE), "function of a task"),
        (lambda task: 1 / 0, "task 1 failed to open: ZeroDivisionError"),
    ],
)
def test_a_bad_environment_is_refused_before_any_run(run, environment, words):
    with pytest.raises(ForethoughtError, match=words):
        run(environment=environment, script=[])


def test_shared_tools_that_may_write_are_named_first(run):
    said = []
    run(environment=None, tools=shop_tools({"price": 10}), progress=said.append)
    assert "no copy can be made: raise_price. Each run finds" in said[0].message
