"""A checkpointer that fails, has lost a part of a thread, or holds another graph's."""

import sqlite3
import threading
import time

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from forethought import PATTERNS, CheckpointError, ConfigurationError, Limits, create_react
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    MAIN,
    THREAD,
    WITH_TOOLS,
    answer,
    asks_for_a_plan,
    goal,
    has_called,
    one_call,
    own_step,
    plan,
    reason,
    run,
    step,
)

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})
EIGHT = range(1, 9)


class Failing(InMemorySaver):
    """Like a locked database, it takes a while to say so."""

    down = False

    def put(self, *arguments):
        self._check()
        return super().put(*arguments)

    def put_writes(self, config, writes, task_id, task_path=""):
        self._check()
        return super().put_writes(config, writes, task_id, task_path)

    def _check(self):
        if self.down:
            time.sleep(0.02)
            raise OSError("No space left on device")


def rounds(request):
    done = sum(message.type == "tool" for message in request.messages)
    return tool_call("work", number=done + 1) if done < 8 else "end"


def agents(request):
    if request.tools:
        return "ok" if has_called(request) else tool_call("work", number=int(own_step(request)))
    return plan(*(goal(n, str(n)) for n in EIGHT)) if asks_for_a_plan(request) else "end"


SHAPES = {
    "rounds": ("react", rounds),
    "one reply": ("react", [[tool_call("work", number=n) for n in EIGHT], "end"]),
    "in order": ("plan_execute", [plan(*(step(n, "work", number=n) for n in EIGHT)), "end"]),
    "unordered": ("rewoo", [plan(*(step(n, "work", number=n) for n in EIGHT)), "end"]),
    "for_each": ("rewoo", [plan(step(1, "work", for_each=list(EIGHT), number="#item")), "end"]),
    "agents": ("hybrid", agents),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_no_step_starts_while_results_cannot_be_stored(shape, mode):
    (pattern, script), saver, calls = SHAPES[shape], Failing(), []

    def work(number: int) -> int:
        calls.append(number)
        saver.down = len(calls) == 2
        return number

    limits = Limits(max_concurrency=1)
    graph = PATTERNS[pattern](ScriptedModel(script), [work], limits=limits, checkpointer=saver)
    with pytest.raises(CheckpointError, match="No space left") as raised:
        run(graph, config=THREAD, way=mode)
    assert calls == [1, 2] and isinstance(raised.value.__cause__, OSError)
    saver.down = False
    assert reason(run(graph, None, THREAD, mode)) == "done"
    assert calls == [1, 2, *range(2, 9)]


def test_a_locked_sqlite_file(tmp_path):
    ours, theirs = (
        sqlite3.connect(tmp_path / "threads", timeout=0.02, check_same_thread=False) for _ in "12"
    )
    calls = []

    def work(number: int) -> int:
        calls.append(number)
        if len(calls) == 1:
            theirs.execute("BEGIN EXCLUSIVE")
        return number

    ours.execute("PRAGMA journal_mode=WAL")
    pattern, script = SHAPES["in order"]
    graph = PATTERNS[pattern](ScriptedModel(script), [work], checkpointer=SqliteSaver(ours))
    with pytest.raises(CheckpointError, match="locked"):
        run(graph, config=THREAD)
    theirs.rollback()
    assert (reason(run(graph, None, THREAD)), calls) == ("done", [1, *EIGHT])


def pay(amount: int) -> int:
    pay.calls.append(amount)
    return amount


def inside_a_parent(graph, saver):
    parent = StateGraph(MessagesState).add_node("child", graph).add_edge(START, "child")
    return parent.compile(checkpointer=saver)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_pause_needs_a_graph_that_has_approval(pattern, nested, mode):
    pay.calls, saver = [], InMemorySaver()
    model = ScriptedModel(one_call(pattern, "pay", amount=5))

    def build(**options):
        graph = PATTERNS[pattern](model, [pay], checkpointer=None if nested else saver, **options)
        return inside_a_parent(graph, saver) if nested else graph

    assert run(build(approve_tools=["pay"]), config=THREAD, way=mode)["__interrupt__"]
    for resume in (None, APPROVE):
        with pytest.raises(ConfigurationError, match="approve_tools"):
            run(build(), resume, THREAD, mode)
    assert pay.calls == []
    assert answer(run(build(approve_tools=["pay"]), APPROVE, THREAD, mode)) == "the end"
    assert pay.calls == [5]


def test_another_pattern_cannot_resume_a_turn_but_can_begin_the_next():
    pay.calls, saver = [], InMemorySaver()
    model = ScriptedModel([tool_call("pay", amount=5), plan(), "Hello."])
    run(create_react(model, [pay], checkpointer=saver), config=THREAD, interrupt_before=["tools"])
    other = PATTERNS["rewoo"](model, [pay], checkpointer=saver)
    with pytest.raises(ConfigurationError, match=r"'tools'.*same pattern"):
        run(other, None, THREAD)
    assert (answer(run(other, "Hi.", THREAD)), pay.calls) == ("Hello.", [])


def two_turns(pattern):
    pay.calls, database = [], sqlite3.connect(":memory:", check_same_thread=False)
    model = ScriptedModel(one_call(pattern, "pay", amount=5) * 3)
    graph = PATTERNS[pattern](model, [pay], checkpointer=SqliteSaver(database))
    for _ in range(2):
        run(graph, config=THREAD)
    return graph, database


@pytest.mark.parametrize("kept", [1, 4, 7])
@pytest.mark.parametrize("pattern", MAIN)
def test_a_pruned_thread_is_refused_and_not_read_short(pattern, kept):
    graph, database = two_turns(pattern)
    newest = "SELECT checkpoint_id FROM checkpoints WHERE checkpoint_ns = '' ORDER BY 1 DESC"
    oldest = database.execute(newest).fetchall()[kept - 1]
    for table in ("checkpoints", "writes"):
        database.execute(f"DELETE FROM {table} WHERE checkpoint_id < ?", oldest)
    with pytest.raises(CheckpointError, match="older checkpoints are gone"):
        graph.get_state(THREAD)
    with pytest.raises(CheckpointError, match="keep_latest"):
        run(graph, config=THREAD)
    assert pay.calls == [5, 5]


@pytest.mark.parametrize("durability", ["async", "exit"])
def test_forks_and_updates_are_not_taken_for_pruning(durability, mode):
    graph = create_react(ScriptedModel(lambda _: "Hi."), checkpointer=InMemorySaver())
    run(graph, config=THREAD, way=mode, durability=durability)
    for past in list(graph.get_state_history(THREAD)):
        if past.next:
            run(graph, None, past.config, mode, durability=durability)
        for messages in ([], [AIMessage("Noted.")]):
            branch = graph.update_state(past.config, {"messages": messages}, "agent")
            branch = graph.update_state(branch, None, "__copy__")
            assert answer(run(graph, "More.", branch, mode, durability=durability)) == "Hi."
    assert len(list(graph.get_state_history(THREAD))) > 5


def test_a_saver_from_before_task_paths_still_works():
    class Older(InMemorySaver):
        def put_writes(self, config, writes, task_id):
            return super().put_writes(config, writes, task_id)

    pay.calls, model = [], ScriptedModel(one_call("rewoo", "pay", amount=5))
    graph = PATTERNS["rewoo"](model, [pay], checkpointer=Older())
    assert (reason(run(graph, config=THREAD)), pay.calls) == ("done", [5])


def many(shape, count):
    numbers = range(count)
    if shape == "calls":
        return "react", [tool_call("work", number=n) for n in numbers]
    if shape == "steps":
        return "rewoo", plan(*(step(n + 1, "work", number=n) for n in numbers))
    lists = [list(numbers[first::10]) for first in range(10)] if shape == "lists" else [numbers]
    steps = (step(n, "work", [], list(some), number="#item") for n, some in enumerate(lists, 1))
    return "rewoo", plan(*steps)


@pytest.mark.parametrize("shape", ["calls", "steps", "items", "lists"])
def test_threads_do_not_grow_with_the_calls(shape):
    counts, (pattern, reply) = [], many(shape, 200)

    def work(number: int) -> int:
        counts.append(threading.active_count())
        return number

    limits, before = Limits(max_concurrency=4, max_plan_steps=200), threading.active_count()
    assert reason(run(PATTERNS[pattern](ScriptedModel([reply, "end"]), [work], limits=limits)))
    assert len(counts) == 200 and max(counts) - before < 50


@pytest.mark.parametrize("shape", ["calls", "items"])
def test_a_list_in_batches_resumes_with_each_result_in_its_place(shape, mode, monkeypatch):
    monkeypatch.setattr("forethought.engine.node.BATCH", 4)
    (pattern, reply), saver, calls = many(shape, 14), Failing(), []

    def work(number: int) -> int:
        calls.append(number)
        saver.down = len(calls) == 10
        return number

    limits = Limits(max_concurrency=1, max_tool_calls=13)
    model = ScriptedModel([reply, "end"])
    graph = PATTERNS[pattern](model, [work], limits=limits, checkpointer=saver)
    with pytest.raises(CheckpointError):
        run(graph, config=THREAD, way=mode)
    saver.down = False
    report = run(graph, None, THREAD, mode)["report"]
    done = report["steps"][0].get("items", report["steps"])
    assert [each["result"] for each in done] == [*range(13), None]
    assert (calls, report["stop_reason"]) == ([*range(10), *range(9, 13)], "max_tool_calls")
