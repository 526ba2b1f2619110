"""The parts of `serve/` that need no Aegra, and so are tested everywhere."""

from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from forethought import Limits, PlanLibrary, Settings
from serve import guards, policy
from serve.policy import Policy
from tests.helpers import THREAD, plan, run, step

ROOT = Path(__file__).parent.parent
HELLO = {"role": "user", "content": "Hello"}
REMOVAL = {"role": "remove", "id": "1", "content": ""}


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    file = tmp_path / "settings.toml"
    file.write_text("", encoding="utf-8")
    monkeypatch.setenv(policy.SETTINGS_VARIABLE, str(file))
    policy.policy.cache_clear()
    yield file
    policy.policy.cache_clear()


@pytest.mark.parametrize(("messages", "why"), [([], "needs"), ([REMOVAL, HELLO], "remove")])
def test_a_run_must_add_a_message_and_remove_none(messages, why):
    guards.check_run({"input": {"messages": [HELLO]}, "checkpoint_id": "1"})
    with pytest.raises(policy.Refused, match=why):
        guards.check_run({"input": {"messages": messages}, "checkpoint_id": "1"})


@pytest.mark.parametrize("check", [guards.check_thread, guards.check_update])
def test_a_thread_may_expire_whole_but_not_be_pruned(check):
    check({"ttl": {"strategy": "delete", "ttl": 5}})
    with pytest.raises(policy.Refused, match="erase"):
        check({"ttl": {"strategy": "keep_latest", "ttl": 5}})


def test_settings_may_begin_with_a_byte_order_mark(settings):
    settings.write_text('docs = "笔记"', encoding="utf-8-sig")
    assert policy.policy().docs == "笔记"


@pytest.mark.parametrize(
    ("operators", "callers"),
    [
        ('approve_tools = ["calculator"]', {"approve_plan": False}),
        ("approve_plan = true", {"approve_tools": []}),
        ("", {"approve_tools": ["calculator"]}),
    ],
)
def test_a_caller_can_add_approval_and_take_none_away(
    operators, callers, settings, endpoint, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    settings.write_text(f'model = "openai:scripted"\n{operators}', encoding="utf-8")
    endpoint.script = [plan(step(1, "calculator", expression="1"))]
    guards.check_settings({"context": callers})
    graph = policy.policy().build()["rewoo"].copy({"checkpointer": InMemorySaver()})
    assert run(graph, config=THREAD, context=callers)["__interrupt__"]


def test_the_operators_plan_library_is_used(tmp_path):
    step = {"id": "E1", "tool": "calculator", "args": {"expression": "2 * 3"}}
    plan = {"version": 1, "steps": [step], "answer": "{{E1}}"}
    PlanLibrary(tmp_path / "plans").add("What is 2 times 3?", plan)
    graph = Policy(folder=tmp_path, model="openai:unused", library="plans").build()["rewoo"]
    assert graph.invoke({"messages": "What is 6 times 7?"})["messages"][-1].text == "42"


@pytest.mark.parametrize("callers", [{"approve_plan": False}, {"approve_tools": []}])
def test_switching_the_operators_approval_off_is_refused(callers, settings):
    settings.write_text('approve_plan = true\napprove_tools = ["calculator"]', encoding="utf-8")
    with pytest.raises(policy.Refused, match=next(iter(callers))):
        guards.check_settings({"context": callers})


def test_a_caller_cannot_raise_the_default_bound_on_evidence():
    for allowed in (None, 20_000):
        policy.policy().check(Settings(limits=Limits(max_evidence_chars=allowed)))
    with pytest.raises(policy.Refused, match="at most 20000"):
        policy.policy().check(Settings(limits=Limits(max_evidence_chars=20_001)))
