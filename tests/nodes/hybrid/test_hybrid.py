import threading

from forethought import Limits, calculator, create_hybrid
from forethought.nodes.planning import scheduler
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import goal, has_called, own_step, plan, reason, results, run, statuses, step


def hybrid(plans, agent, tools=(calculator,), **options):
    models = {"planner": ScriptedModel(plans), "solver": ScriptedModel(["end"])}
    small = ScriptedModel(agent)
    return create_hybrid(small, tools, models=models, **options), small, models["planner"]


def test_each_agent_is_briefed_and_starts_clean(way):
    graph, small, _ = hybrid(
        [
            plan(
                goal(1, "First"), goal(2, "Second", needs=[]), goal(3, "Use #E1"), goal(4, "Sum up")
            )
        ],
        lambda r: (
            f"result of {own_step(r)}"
            if has_called(r)
            else tool_call("calculator", expression="6*7")
        ),
    )
    result = run(graph, "the request", way=way)
    first_calls = {own_step(r): r for r in small.requests if not has_called(r)}
    third = first_calls["Use #E1"]
    assert [message.type for message in third.messages] == ["system", "human"]
    assert all(t in third.text for t in ("the request", "E4: Sum up", "only E3", "result of First"))
    assert "result of Second" not in third.text
    assert "result of Second" in first_calls["Sum up"].text
    assert [inner["result"] for inner in result["report"]["steps"][0]["steps"]] == [42]
    by_role = result["report"]["usage"]["by_role"]
    assert [by_role[role]["model_calls"] for role in ("planner", "executor", "solver")] == [1, 8, 1]


def test_only_a_signal_or_a_limit_fails_a_step(mode):
    def agent(request):
        if own_step(request) == "Give up":
            return tool_call("fail_step", reason="no such ship")
        if own_step(request) == "Dither" and request.tools:
            return tool_call("calculator", expression="1")
        return "Error: the word FAILED is in the log."

    graph, _, planner = hybrid(
        [plan(goal(1, "Read"), goal(2, "Give up")), plan(goal(3, "Dither")), plan(goal(4, "Read"))],
        agent,
        limits=Limits(max_iterations=1),
    )
    result = run(graph, way=mode)
    assert list(statuses(result).values()) == ["done", "failed", "failed", "done"]
    assert "no such ship" in planner.requests[1].text
    assert "max_iterations" in planner.requests[2].text
    assert reason(result) == "done"


def test_tool_steps_and_items_mix_with_agents(mode):
    graph, small, _ = hybrid(
        [
            plan(
                step(1, "calculator", for_each=[1, 2], expression="#item + 10"),
                goal(2, "Negate #item", for_each="#E1"),
                step(3, "calculator", expression="#E2[0] + #E2[1]"),
            )
        ],
        lambda request: "-" + request.text.partition("#item = ")[2][:2],
    )
    assert results(run(graph, way=mode)) == {"E1": [11, 12], "E2": ["-11", "-12"], "E3": -23}
    assert len(small.requests) == 2


def test_independent_agents_run_side_by_side(mode):
    everyone = threading.Barrier(12, timeout=20)

    def meet():
        return everyone.wait()

    graph, _, _ = hybrid(
        [plan(*(goal(n, "Meet", needs=[]) for n in range(1, 13)))],
        lambda request: request.messages[-1].text if has_called(request) else tool_call("meet"),
        [meet],
    )
    result = run(graph, config={"max_concurrency": 1}, way=mode)
    assert set(results(result).values()) == {str(n) for n in range(12)}


def test_each_step_reviews_between_agents():
    graph, small, _ = hybrid(
        [plan(goal(1, "A"), goal(2, "B")), plan(goal(3, "C"))], own_step, replan="each_step"
    )
    assert reason(run(graph)) == "done"
    assert [own_step(request) for request in small.requests] == ["A", "C"]


def test_an_agent_that_outgrows_its_share_goes_on_with_what_is_left(mode):
    def agent(request):
        made = sum(message.type == "tool" for message in request.messages)
        wanted = 5 if own_step(request) == "Long" else 0
        return tool_call("calculator", expression=str(made)) if made < wanted else "ok"

    graph, _, _ = hybrid(
        [plan(goal(1, "Long"), goal(2, "Short", needs=[]))],
        agent,
        limits=Limits(max_tool_calls=5, max_model_calls=9),
    )
    result = run(graph, way=mode)
    assert reason(result) == "done"
    assert [inner["result"] for inner in result["report"]["steps"][0]["steps"]] == [0, 1, 2, 3, 4]


def test_xray_shows_the_nested_agent():
    nodes = create_hybrid("local").get_graph(xray=True).nodes
    assert {"worker:executor:agent", "worker:executor:tools"} <= set(nodes)


def test_a_chain_of_goals_takes_a_task_for_each_step_and_no_more(mode, monkeypatch):
    launched, launch = [], scheduler.launch

    def counting(run, name, *rest):
        launched.append(name)
        return launch(run, name, *rest)

    monkeypatch.setattr(scheduler, "launch", counting)
    steps = [goal(1, "Begin"), *(goal(n, f"Go on from #E{n - 1}") for n in range(2, 9))]
    graph, _, _ = hybrid([plan(*steps)], lambda request: "next")
    assert reason(run(graph, way=mode)) == "done"
    assert launched == [f"E{n}" for n in range(1, 9)]


def test_steps_behind_a_goal_that_needs_no_agent_still_run(mode):
    each = {**goal(1, "Read #item"), "for_each": []}
    graph, _, _ = hybrid([plan(each, goal(2, "Count #E1"))], lambda request: "none")
    assert results(run(graph, way=mode)) == {"E1": [], "E2": "none"}
