import threading

import pytest

from forethought import Limits, create_plan_execute, tool_options
from forethought.testing import ScriptedModel
from tests.helpers import plan, reason, results, run, statuses, step


@pytest.fixture
def log():
    return []


@pytest.fixture
def work(log):
    def write(text: str):
        log.append(text)
        if text.startswith("bad"):
            raise ValueError("the disk is full")
        return text.upper()

    @tool_options(read_only=True)
    def read(text: str):
        return text

    def work(*script, way="invoke", **options):
        model = ScriptedModel([*script, "end"])
        return run(
            create_plan_execute(model, [write, read], **options), "the request", way=way
        ), model

    return work


def writes(*texts, first=1):
    return plan(*(step(n, "write", text=text) for n, text in enumerate(texts, first)))


def test_the_plans_order_is_kept_and_written_as_needs(work, log, mode):
    result, model = work(
        plan(
            step(1, "read", text="a"),
            step(2, "read", text="b"),
            step(3, "write", text="c"),
            step(4, "read", text="d"),
            step(5, "read", text="e"),
            step(6, "read", needs=[], text="f"),
            step(7, "write", text="g"),
        ),
        way=mode,
    )
    needs = [each["needs"] for each in result["report"]["plan"]["steps"]]
    assert needs == [[], [], ["E1", "E2"], ["E3"], ["E3"], [], ["E4", "E5", "E6"]]
    assert (log, len(model.requests)) == (["c", "g"], 2)


def test_a_failure_is_replanned_and_nothing_runs_twice(work, log, way):
    result, model = work(writes("a", "bad #E1", "never"), writes("#E1 again", first=4), way=way)
    assert log == ["a", "bad A", "A again"]
    assert statuses(result) == {"E1": "done", "E2": "failed", "E3": "skipped", "E4": "done"}
    assert [each["plan_round"] for each in result["report"]["steps"]] == [0, 0, 0, 1]
    assert [each["id"] for each in result["report"]["plan"]["steps"]] == ["E1", "E4"]
    assert reason(result) == "done"
    told = model.requests[1].text
    assert all(t in told for t in ("the request", "= A", "bad A", "disk is full", "never", "is E4"))


def test_a_failure_lets_running_steps_finish_and_starts_no_more():
    failed = threading.Event()

    def slow():
        failed.wait(20)
        threading.Event().wait(0.2)

    def fail():
        failed.set()
        raise ValueError

    first = plan(step(1, "slow"), step(2, "fail", needs=[]), step(3, "slow", needs=["E1"]))
    result = run(create_plan_execute(ScriptedModel([first, plan(), "end"]), [slow, fail]))
    assert statuses(result) == {"E1": "done", "E2": "failed", "E3": "skipped"}
    assert reason(result) == "incomplete"


def test_reused_ids_are_renumbered(work):
    result, _ = work(writes("a", "b", "bad"), writes("#E1 #E2 x", "#E1 #E2 y"))
    assert [results(result)[name] for name in ("E4", "E5")] == ["A B X", "A B X B Y"]


def test_a_whole_plan_written_again_does_not_repeat_finished_steps(work, log):
    work(writes("a", "bad"), writes("a", "#E1 mended"))
    assert log == ["a", "bad", "A mended"]


def test_a_reference_to_the_failed_step_is_sent_back(work, log):
    _, model = work(writes("bad"), writes("#E1", first=2), writes("b", first=2))
    assert log == ["bad", "b"]
    assert "E1 did not finish" in model.requests[2].text


def test_after_max_replans_the_solver_explains(work):
    result, model = work(
        writes("a", "bad 1"), writes("bad 2", first=3), limits=Limits(max_replans=1)
    )
    assert reason(result) == "max_replans"
    assert all(text in model.requests[-1].text for text in ("= A", "disk is full", "max_replans"))


@pytest.mark.parametrize("again", [writes("a", "bad", "#E2"), writes("bad", "#E4", first=4)])
def test_the_failed_plan_unchanged_is_a_loop(work, log, again):
    result, _ = work(writes("a", "bad", "#E2"), again)
    assert (reason(result), log) == ("loop", ["a", "bad"])


def test_each_step_can_keep_change_and_drop(work, log, mode):
    result, model = work(
        writes("a", "b", "c", "d", "e"),
        {"keep": True},
        writes("c", "d", "e", first=3),
        writes("x", "y", first=6),
        plan(),
        replan="each_step",
        limits=Limits(max_replans=0),
        way=mode,
    )
    assert (log, reason(result), len(model.requests)) == (["a", "b", "c", "x"], "done", 6)


def test_the_replanner_has_the_planners_model(work):
    large = ScriptedModel([writes("bad"), writes("b", first=2)])
    result, _ = work(models={"planner": large})
    by_role = result["report"]["usage"]["by_role"]
    assert {role: usage["model_calls"] for role, usage in by_role.items()} == {
        "planner": 1, "replanner": 1, "solver": 1
    }  # fmt: skip


@pytest.mark.parametrize(
    "restated", [writes("a", "#E4 b", "#E5 c", first=4), writes("A b", "#E4 c", first=4)]
)
def test_a_finished_call_under_a_new_id_does_not_run_again(work, log, restated):
    work(writes("a", "#E1 b", "bad"), restated)
    assert log == ["a", "A b", "bad", "A B c"]


def test_a_call_is_repeated_on_purpose_or_after_a_change(work, log):
    again = {**step(3, "write", text="a"), "again": True}
    work(
        writes("a", "bad 1"), plan(again, step(4, "write", text="bad 2")), writes("b", "a", first=5)
    )
    assert log == ["a", "bad 1", "a", "bad 2", "b", "a"]


def test_finished_items_do_not_run_again(work, log):
    first = plan(step(1, "write", for_each=["a", "bad"], text="#item"))
    result, _ = work(first, plan(step(2, "write", for_each=["a", "b"], text="#item")))
    assert (sorted(log), results(result)["E2"]) == (["a", "b", "bad"], ["A", "B"])


@pytest.mark.parametrize("first", [2, 3])
def test_dropping_the_failed_step_does_not_make_up_for_it(work, first):
    result, model = work(writes("bad", "b"), writes("b", first=first))
    assert reason(result) == "incomplete" and "disk is full" in model.requests[-1].text
