import threading
import time

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    PLANNING,
    THREAD,
    WITH_TOOLS,
    answer,
    goal,
    has_called,
    one_call,
    own_step,
    plan,
    reason,
    results,
    run,
    statuses,
    step,
    up_to_the_call,
)

APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


def edit(name, **args):
    return {"type": "edit", "edited_action": {"name": name, "args": args}}


def actions(result):
    (pause,) = result["__interrupt__"]
    return [(action["name"], action["args"]) for action in pause.value["action_requests"]]


class Desk:
    """A graph with a mail tool, and a person in front of it."""

    def __init__(self, create, script, way="invoke", **options):
        self.log, self.way, self.model = [], way, ScriptedModel(script)
        self.config = {**THREAD, "max_concurrency": 1}

        def find(name: str):
            self.log.append(f"find {name}")
            if name == "nobody":
                raise LookupError(name)
            return f"{name}@example.org"

        def send(to: str):
            self.log.append(f"send {to}")
            return "sent"

        def ask(what: str):
            return interrupt(what)

        self.graph = create(self.model, [find, send, ask], checkpointer=InMemorySaver(), **options)

    def start(self, text="Write to Ada."):
        return run(self.graph, text, self.config, self.way)

    def resume(self, value):
        return run(self.graph, Command(resume=value), self.config, self.way)

    def decide(self, *decisions):
        return self.resume({"decisions": list(decisions)})


@pytest.mark.parametrize("pattern", WITH_TOOLS)
@pytest.mark.parametrize(
    ("decision", "log"),
    [(APPROVE, ["send ada"]), (edit("send", to="bob"), ["send bob"]), (REJECT, [])],
)
def test_a_call_waits_for_its_decision(pattern, decision, log, mode):
    script = one_call(pattern, "send", to="ada")
    script = [each for each in script if each != "did it" or decision is not REJECT]
    desk = Desk(PATTERNS[pattern], script, mode, approve_tools=["send"])
    paused = desk.start()
    assert (actions(paused), desk.log) == ([("send", {"to": "ada"})], [])
    assert paused["__interrupt__"][0].value["review_configs"] == [
        {"action_name": "send", "allowed_decisions": ["approve", "edit", "reject"]}
    ]
    result = desk.decide(decision)
    assert (desk.log, answer(result)) == (log, "the end")
    assert reason(result) == ("done" if log else "rejected")


def test_other_steps_go_on_and_each_item_is_a_call_of_its_own(mode):
    steps = plan(
        step(1, "find", for_each=["ada", "bob"], name="#item"),
        step(2, "send", for_each="#E1", to="#item"),
        step(3, "find", name="#E2[0]"),
        step(4, "find", name="eve"),
    )
    desk = Desk(create_rewoo, [steps, "end"], mode, approve_tools=["send"])
    assert actions(desk.start()) == [("send", {"to": f"{n}@example.org"}) for n in ("ada", "bob")]
    assert sorted(desk.log) == ["find ada", "find bob", "find eve"]
    result = desk.decide(REJECT, APPROVE)
    assert desk.log[3:] == ["send bob@example.org"]
    assert list(statuses(result).values()) == ["done", "rejected", "skipped", "done"]


def test_sibling_calls_of_an_agent_go_on_and_run_once(mode):
    script = [[tool_call("send", to="a"), tool_call("find", name="b")], "end"]
    desk = Desk(create_react, script, mode, approve_tools=["send"])
    desk.start()
    desk.decide(APPROVE)
    assert desk.log == ["find b", "send a"]
    assert [message.text for message in desk.model.requests[1].messages[-2:]] == [
        "sent",
        "b@example.org",
    ]


@pytest.mark.parametrize("replan", ["on_failure", "each_step"])
def test_no_replan_follows_a_rejection(replan):
    steps = plan(
        step(1, "send", to="a"), step(2, "find", name="b"), step(3, "find", needs=["E1"], name="c")
    )
    desk = Desk(create_plan_execute, [steps, "end"], approve_tools=["send"], replan=replan)
    desk.start()
    result = desk.decide({"type": "reject", "message": "Not today."})
    assert (list(statuses(result).values()), desk.log) == (["rejected", "skipped", "skipped"], [])
    assert "Not today." in desk.model.requests[-1].text


def test_parallel_agents_each_pause(mode):
    def agent(request):
        return "ok" if has_called(request) else tool_call("send", to=own_step(request))

    planner = ScriptedModel([plan(goal(1, "ada"), goal(2, "bob", needs=[]), goal(3, "eve"))])
    models = {"planner": planner, "solver": ScriptedModel(["end"])}
    desk = Desk(create_hybrid, agent, mode, approve_tools=["send"], models=models)
    pauses = desk.start()["__interrupt__"]
    verdicts = {"ada": APPROVE, "bob": REJECT}
    result = desk.resume(
        {
            p.id: {"decisions": [verdicts[p.value["action_requests"][0]["args"]["to"]]]}
            for p in pauses
        }
    )
    assert (list(statuses(result).values()), desk.log) == (
        ["done", "rejected", "skipped"],
        ["send ada"],
    )


@pytest.mark.parametrize(
    "bad",
    [
        "yes",
        {"decisions": []},
        {"decisions": [{"type": "ok"}]},
        {"decisions": [edit("send", whom="x")]},
    ],
)
def test_a_bad_decision_pauses_again_with_the_reason(bad):
    desk = Desk(create_react, one_call("react", "send", to="ada"), approve_tools=["send"])
    desk.start()
    (pause,) = desk.resume(bad)["__interrupt__"]
    assert "could not be used" in pause.value["action_requests"][0]["description"]
    assert desk.log == []
    assert reason(desk.decide(APPROVE)) == "done"


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_plan_is_rejected_then_edited(pattern, mode):
    first, second = (plan(step(1, "find", name=name)) for name in ("ada", "bob"))
    desk = Desk(PATTERNS[pattern], [first, second, "end"], mode, approve_plan=True)
    assert actions(desk.start()) == [("plan", first)]
    assert actions(desk.decide({"type": "reject", "message": "I meant Bob."})) == [("plan", second)]
    assert "I meant Bob." in desk.model.requests[1].text
    (pause,) = desk.decide(edit("plan", steps=[step(1, "send", to="#E5")]))["__interrupt__"]
    assert "E5" in pause.value["action_requests"][0]["description"] and desk.log == []
    desk.decide(edit("plan", steps=[*second["steps"], step(2, "send", to="#E1 [E1]")]))
    assert desk.log == ["find bob", "send bob@example.org [E1]"]


def test_a_plan_rejected_without_a_message_ends_the_run():
    desk = Desk(create_rewoo, [plan(step(1, "find", name="ada"))], approve_plan=True)
    desk.start()
    assert (reason(desk.decide(REJECT)), desk.log) == ("rejected", [])


def test_a_replan_needs_approval_too():
    again = plan(step(3, "send", to="{{E1}}"))
    script = [plan(step(1, "find", name="ada"), step(2, "find", name="nobody")), again, "end"]
    desk = Desk(create_plan_execute, script, approve_plan=True)
    desk.start()
    assert actions(desk.decide(APPROVE)) == [("plan", again)]
    assert reason(desk.decide(APPROVE)) == "done"
    assert desk.log == ["find ada", "find nobody", "send ada@example.org"]


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_tools_own_interrupt(pattern, mode):
    desk = Desk(PATTERNS[pattern], one_call(pattern, "ask", what="Which?"), mode)
    assert [pause.value for pause in desk.start()["__interrupt__"]] == ["Which?"]
    assert reason(desk.resume("That one")) == "done"
    assert any("That one" in request.text for request in desk.model.requests)


def test_interrupts_in_parallel_steps_repeat_nothing_and_keep_the_budget(mode):
    steps = plan(
        step(1, "ask", for_each=["a", "b"], what="#item"),
        step(2, "find", name="ada"),
        step(3, "send", to="#E1[1]"),
        step(4, "send", needs=["E3"], to="over the limit"),
    )
    desk = Desk(create_rewoo, [steps, "end"], mode, limits=Limits(max_tool_calls=4))
    pauses = desk.start()["__interrupt__"]
    assert sorted(pause.value for pause in pauses) == ["a", "b"]
    result = desk.resume({pause.id: pause.value.upper() for pause in pauses})
    assert (results(result)["E1"], desk.log) == (["A", "B"], ["find ada", "send B"])
    assert reason(result) == "max_tool_calls"


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_new_message_on_a_paused_thread_starts_afresh(pattern):
    before_pause = up_to_the_call(pattern, "send", to="ada")
    desk = Desk(
        PATTERNS[pattern],
        [*before_pause, *one_call(pattern, "find", name="bob")],
        approve_tools=["send"],
    )
    desk.start()
    result = desk.start("Never mind. Find Bob.")
    assert (desk.log, statuses(result), reason(result)) == (["find bob"], {"E1": "done"}, "done")


def test_no_approval_is_skipped_for_want_of_a_checkpointer():
    with pytest.raises(ConfigurationError, match="needs a checkpointer"):
        run(create_rewoo(ScriptedModel([]), approve_plan=True))


@pytest.mark.parametrize(
    ("pattern", "options", "before"),
    [
        ("react", {}, []),
        ("act", {}, []),
        ("reflexion", {}, []),
        ("auto", {}, ["Pattern: react"]),
        ("rewoo", {"fallback": "react", "limits": Limits(max_repairs=0)}, ["no plan"]),
    ],
)
def test_having_no_plan_is_no_way_around_approve_plan(pattern, options, before):
    script = [*before, tool_call("send", to="ada")]
    desk = Desk(PATTERNS[pattern], script, approve_plan=True, **options)
    assert (actions(desk.start()), desk.log) == ([("send", {"to": "ada"})], [])


def test_a_pause_does_not_count_toward_max_seconds():
    script, limits = one_call("react", "send", to="ada"), Limits(max_seconds=2)
    desk = Desk(create_react, script, approve_tools=["send"], limits=limits)
    desk.start()
    time.sleep(2.1)
    assert reason(desk.decide(APPROVE)) == "done"


@pytest.mark.parametrize("tool", ["send", "ask"])
def test_one_answer_never_answers_two_pauses(tool, mode):
    def agent(request):
        args = {"to" if tool == "send" else "what": own_step(request)}
        return "ok" if has_called(request) else tool_call(tool, **args)

    planner = ScriptedModel([plan(goal(1, "ada"), goal(2, "bob"))])
    models = {"planner": planner, "solver": ScriptedModel(["end"])}
    desk = Desk(create_hybrid, agent, mode, approve_tools=["send"], models=models)
    desk.start()
    second = desk.decide(APPROVE)["__interrupt__"]
    assert run(desk.graph, None, desk.config, mode)["__interrupt__"] == second
    assert "send bob" not in desk.log
    assert reason(desk.decide(APPROVE)) == "done"


def test_a_paused_step_goes_on_although_the_one_beside_it_failed(mode):
    asked = threading.Event()

    def fail():
        asked.wait(20)
        raise ValueError

    def ask():
        asked.set()
        return interrupt("Which?")

    script = [plan(step(1, "fail"), step(2, "ask", needs=[])), plan(), "end"]
    graph = create_plan_execute(ScriptedModel(script), [fail, ask], checkpointer=InMemorySaver())
    run(graph, config=THREAD, way=mode)
    assert results(run(graph, Command(resume="This"), THREAD, mode))["E2"] == "This"


def test_a_replan_that_only_drops_the_failed_step_needs_approval():
    send = step(2, "send", to="ada")
    script = [plan(step(1, "find", name="nobody"), send), plan(send)]
    desk = Desk(create_plan_execute, script, approve_plan=True)
    desk.start()
    assert actions(desk.decide(APPROVE)) == [("plan", plan(send))]


def test_a_rejection_outlasts_an_agents_later_rounds():
    script = [tool_call("send", to="ada"), tool_call("find", name="ada"), "end"]
    desk = Desk(create_react, script, approve_tools=["send"])
    desk.start()
    assert reason(desk.decide(REJECT)) == "rejected"


def test_an_edit_reaches_the_solver_and_the_reported_plan():
    desk = Desk(create_rewoo, one_call("rewoo", "send", to="ada"), approve_tools=["send"])
    desk.start()
    result = desk.decide(edit("send", to="bob"))
    assert result["report"]["plan"]["steps"][0]["args"] == {"to": "bob"}
    assert 'changed this call to send {"to": "bob"}' in desk.model.requests[-1].text


def test_the_next_planner_knows_what_a_dropped_turn_had_done():
    script = [plan(step(1, "find", name="ada"), step(2, "send", to="x")), plan(), "end"]
    desk = Desk(create_rewoo, script, approve_tools=["send"])
    desk.start()
    desk.start("Never mind.")
    assert "ada@example.org" in desk.model.requests[1].text
