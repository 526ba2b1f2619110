"""Graphs with a plan library, on scripted models."""

from datetime import datetime

import pytest
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from forethought import (
    PATTERNS,
    ConfigurationError,
    PlanLibrary,
    Task,
    compare,
    create_plan_execute,
    tool_options,
)
from forethought.testing import ScriptedModel
from tests.helpers import code, plan, reason, run, step, stream

TAUGHT = "Renew Pia Lund's late loans."
REWORDED = "Please renew whatever Jon Aker has overdue."
PICK = {"entry": "renew-late-loans", "inputs": {"name": "Jon Aker"}}
LOOP = (
    "for l in list_loans(member_id=E1['id']):\n    if l['days_over'] > 0:\n        renew(l['id'])"
)
PLAN = plan(step(1, "find_member", name="Pia Lund"), code(2, LOOP))
NO_PLAN = plan(reply="I cannot.")
THREAD = {"configurable": {"thread_id": "1"}}


class Desk:
    """A lending desk, its library, and a model for each role."""

    def __init__(self, place, **options):
        self.library, self.renewed = PlanLibrary(place, **options), []

        @tool_options(read_only=True)
        def find_member(name: str) -> dict:
            """Look a member up in the register."""
            return {"id": {"Pia Lund": 100, "Jon Aker": 200}[name]}

        @tool_options(read_only=True)
        def list_loans(member_id: int) -> list[dict]:
            """A member's loans."""
            return [{"id": member_id + n, "days_over": n} for n in (0, 1)]

        def renew(loan_id: int) -> str:
            """Renew a loan."""
            self.renewed.append(loan_id)
            return "Renewed."

        self.tools = [find_member, list_loans, renew]

    def graph(self, plans=(), picks=(), pattern="plan_execute", **options):
        self.planner, self.matcher = ScriptedModel(plans), ScriptedModel(picks)
        models = {"planner": self.planner, "matcher": self.matcher, "router": ScriptedModel([])}
        create, small = PATTERNS[pattern], ScriptedModel(lambda _: "Done.")
        return create(small, self.tools, models=models, plan_library=self.library, **options)

    def teach(self):
        self.library.add(TAUGHT, run(self.graph([PLAN]), TAUGHT)["report"]["plan"])
        self.renewed.clear()

    @property
    def entry(self):
        (entry,) = self.library.entries()
        return entry


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.teach()
    return desk


def used(result):
    return result["report"]["details"]["library"]["used"]


def decide(graph, kind="approve", **more):
    return graph.invoke(Command(resume={"decisions": [{"type": kind, **more}]}), THREAD)


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
@pytest.mark.parametrize("pattern", ["rewoo", "plan_execute", "hybrid", "auto"])
def test_an_exact_wording_asks_no_planner_matcher_or_router(desk, pattern, way):
    result = run(desk.graph(pattern=pattern), "renew Jon Aker’s late loans", way=way)
    assert result["report"]["details"]["library"] == {
        "used": PICK["entry"],
        "inputs": PICK["inputs"],
    }
    assert desk.renewed == [201] and desk.entry["uses"] == 1
    assert list(result["report"]["usage"]["by_role"]) == ["solver"]


@pytest.mark.parametrize(
    "pick",
    [
        PICK,
        '```json\n{"template": "Renew_Late_Loans", "values": {"name": "jon aker"}}\n```',
        {"entry": "renew-late-loans", "name": "Jon Aker"},
        {"entry": "renew-late-loans", "inputs": {"member": "Jon Aker"}},
        {"entry": "renew-late-loans", "inputs": {"name": "Jon Aker's"}},
    ],
)
def test_another_wording_takes_one_small_call(desk, pick):
    events = stream(desk.graph(picks=[pick]), {"messages": REWORDED}, stream_mode="custom")
    assert events[0]["type"] == "library" and events[0]["inputs"] == PICK["inputs"]
    (asked,) = desk.matcher.requests
    assert desk.renewed == [201] and len(asked.text) < 350 and "register" not in asked.text


@pytest.mark.parametrize(
    "pick",
    [
        {"entry": None},
        "",
        "I think so",
        {"entry": "another"},
        {**PICK, "inputs": {"name": "Pia Lund"}},
        {**PICK, "inputs": {"name": "Jon"}},
        {**PICK, "inputs": {"name": ["Jon Aker"]}},
        {**PICK, "inputs": None},
    ],
)
def test_a_pick_that_does_not_hold_goes_to_the_planner(desk, pick):
    result = run(desk.graph(["?", NO_PLAN], [pick]), REWORDED)
    assert used(result) is None and desk.renewed == [] and len(desk.matcher.requests) == 1


@pytest.mark.parametrize("text", ["What is 2 + 2?", "Do not renew Jon Aker's late loans."])
def test_the_matcher_is_not_asked_what_code_has_decided(desk, text):
    assert used(run(desk.graph([NO_PLAN]), text)) is None


def test_a_finished_run_teaches_nothing_by_itself(tmp_path):
    desk = Desk(tmp_path, learn="read_only")
    assert reason(run(desk.graph([PLAN]), TAUGHT)) == "done" and desk.library.entries() == []
    looks = plan(step(1, "find_member", name="Pia Lund"))
    run(Desk(tmp_path).graph([looks]), "Find the number of Pia Lund")
    assert desk.library.entries() == []
    run(desk.graph([looks]), "Find the number of Pia Lund")
    assert desk.entry["wordings"] == ["Find the number of {name}"]


def test_an_approved_plan_is_kept_and_needs_approval_again(tmp_path):
    desk = Desk(tmp_path)
    graph = desk.graph([PLAN], approve_plan=True, checkpointer=InMemorySaver())
    run(graph, TAUGHT, THREAD)
    assert desk.library.entries() == []
    decide(graph)
    paused = run(graph, "Renew Jon Aker's late loans.", THREAD)
    assert "Jon Aker" in str(paused["__interrupt__"]) and desk.renewed == [101]
    assert used(decide(graph)) and desk.renewed == [101, 201] and desk.entry["uses"] == 1


def test_a_plan_that_a_person_sends_back_has_failed_and_its_correction_is_not_kept(desk):
    looks = plan(step(1, "find_member", name="Jon Aker"))
    graph = desk.graph([looks], approve_plan=True, checkpointer=InMemorySaver())
    run(graph, "Renew Jon Aker's late loans.", THREAD)
    decide(graph, "reject", message="Only look him up.")
    assert used(decide(graph)) is None and desk.renewed == []
    assert desk.entry["failures"] == 1 and len(desk.entry["plan"]["steps"]) == 2


def test_a_plan_that_was_revised_on_seeing_results_is_not_kept(tmp_path, caplog):
    desk = Desk(tmp_path)
    looks = plan(step(1, "find_member", name="Pia Lund"), more=True)
    result = run(desk.graph([looks, plan(code(2, "renew(101)"))]), TAUGHT)
    assert desk.library.add(TAUGHT, result["report"]["plan"]) is None and "revised" in caplog.text


def test_add_knows_the_day_of_the_run(tmp_path):
    desk = Desk(tmp_path)
    books = plan(code(1, "result = '2020-05-02'"), answer="#E1")
    result = run(desk.graph([books], now=datetime(2020, 5, 1)), "Book tomorrow")
    desk.library.add("Book tomorrow", result["report"]["plan"])
    later = run(desk.graph(now=datetime(2030, 1, 1)), "Book tomorrow")
    assert later["messages"][-1].text == "2030-01-02"


def test_an_entry_that_keeps_failing_is_replanned_and_then_set_aside(desk):
    def fail():
        return run(desk.graph([NO_PLAN]), "Renew Ann Berg's late loans.")

    assert used(fail()) and used(fail()) and len(desk.planner.requests) == 1
    run(desk.graph(), TAUGHT)
    assert [bool(used(fail())) for _ in range(4)] == [True, True, True, False]
    assert desk.entry["failures"] == 5 and "3 times" in desk.entry["set_aside"]
    desk.teach()
    assert used(run(desk.graph(), TAUGHT))


def test_an_entry_is_set_aside_when_a_tool_changes_but_not_when_a_graph_lacks_one(desk):
    def renew(loan_id: int, weeks: int = 52) -> str:
        """Renew a loan."""

    del desk.tools[2]
    assert not used(run(desk.graph([NO_PLAN]), TAUGHT)) and not desk.entry["set_aside"]
    desk.tools.append(renew)
    assert not used(run(desk.graph([NO_PLAN]), TAUGHT))
    assert desk.entry["set_aside"] == "The tool renew has changed."


def test_a_run_uses_the_namespace_of_its_context_in_the_graphs_store():
    store = InMemoryStore()
    PlanLibrary(store, namespace="ada").add(TAUGHT, {"version": 1, **PLAN})
    desk = Desk(None, namespace=lambda runtime: runtime.context["user"])
    graph = desk.graph([NO_PLAN], store=store, context_schema=dict)
    assert [used(run(graph, TAUGHT, context={"user": u})) for u in ("bo", "ada")] == [
        None,
        PICK["entry"],
    ]


def test_an_entry_fails_once_when_an_agent_takes_over_from_it(desk):
    result = run(desk.graph(pattern="rewoo", fallback="react"), "Renew Ann Berg's late loans.")
    assert used(result) and "fallback" in result["report"]["details"]
    assert desk.entry["failures"] == 1


def test_a_pattern_that_does_not_plan_ignores_it_and_a_path_is_refused(desk):
    assert "library" not in run(desk.graph(pattern="react"), TAUGHT)["report"]["details"]
    with pytest.raises(ConfigurationError, match="must be a PlanLibrary"):
        create_plan_execute(ScriptedModel([]), plan_library="plans")


def test_a_comparison_adds_the_runs_that_were_right_and_counts_a_wrong_reuse(tmp_path):
    desk = Desk(tmp_path)

    def compared(*tasks):
        options = {"models": {"planner": ScriptedModel(lambda _: PLAN)}, "progress": None}
        model = ScriptedModel(lambda _: "1")
        compare(tasks, "rewoo", model=model, tools=desk.tools, plan_library=desk.library, **options)

    compared(Task(TAUGHT, "1"), Task("Fine Pia Lund", "2"))
    assert desk.entry["wordings"] == ["Renew {name}'s late loans."]
    compared(Task("Renew Jon Aker's late loans.", "2"))
    assert (desk.entry["uses"], desk.entry["failures"]) == (1, 1)


class Wrapper(AgentMiddleware):
    """Makes some changes to each model call, or without any refuses it."""

    def __init__(self, changes):
        self.changes = changes

    def wrap_model_call(self, request, handler):
        if self.changes is None:
            return AIMessage("Not allowed.")
        return handler(request.override(**self.changes(request)))

    async def awrap_model_call(self, request, handler):
        reply = self.wrap_model_call(request, handler)
        return await reply if self.changes else reply


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
@pytest.mark.parametrize(
    ("changes", "renewed"),
    [
        (lambda request: {}, [101]),
        (lambda request: {"tools": request.tools[:2]}, []),
        (lambda request: {"messages": [HumanMessage("Renew NAME's late loans.")]}, []),
        (None, []),
    ],
)
def test_an_entry_does_no_more_than_a_wrapper_lets_the_planner(desk, changes, renewed, way):
    result = run(desk.graph([NO_PLAN], middleware=[Wrapper(changes)]), TAUGHT, way=way)
    assert desk.renewed == renewed and bool(used(result)) == bool(renewed)
    assert "planner" not in result["report"]["usage"]["by_role"] or not renewed


def test_a_value_that_earlier_messages_may_have_given_is_not_kept(tmp_path):
    def lend(title: str) -> str:
        """Lend a book."""
        return "Lent."

    desk, request = Desk(tmp_path), "Lend me the second one"
    desk.tools.append(lend)
    messages = [("user", "What is new?"), ("ai", "Emma and Dune."), ("user", request)]
    result = desk.graph([plan(step(1, "lend", title="Dune"))]).invoke({"messages": messages})
    assert desk.library.add(request, result["report"]["plan"]) is None


def test_whatever_stands_for_what_a_parameter_names(tmp_path):
    def overdue(name: str) -> list[int]:
        """What a member should have returned."""
        return [len(name)]

    desk = Desk(tmp_path)
    desk.tools = [overdue, desk.tools[2]]
    program = plan(code(1, "for n in overdue('Pia Lund'):\n    renew(n)"))
    desk.library.add(TAUGHT, {"version": 1, **program}, tools=desk.tools)
    assert used(run(desk.graph(picks=[PICK]), REWORDED)) and desk.renewed == [8]
