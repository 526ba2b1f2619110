"""What is recorded of a run, and how it is laid out for the page."""

import io
import json
import re
import sys

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, wrap_tool_call
from langchain_core.tools import tool

from forethought import PATTERNS, create_hybrid, create_plan_execute, create_react, create_rewoo
from forethought.cli.main import main
from forethought.comparison.page.run_view import RunViews
from forethought.errors import TransientToolError
from forethought.testing import ScriptedModel, tool_call
from tests.comparison import sample_runs as runs
from tests.endpoint import Fail, Say
from tests.helpers import code, goal, plan, step


def view_of(graph):
    return RunViews().of(runs.attempt(graph))


def outline(view):
    return [f"{'  ' * r['depth']}{r['id'] or r['name']} {r['status']}" for r in view["rows"]]


def story(view):
    return [sentence["text"] for sentence in view["story"]]


@pytest.fixture
def reported(endpoint, monkeypatch, tmp_path):
    """The data on the page that `run --report` writes."""
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    monkeypatch.setattr(sys, "path", list(sys.path))

    def reported(script, *flags, typed="", pattern="rewoo"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        endpoint.script = [json.dumps(each) if isinstance(each, dict) else each for each in script]
        tools = [f"--tools={runs.__file__}:{name}" for name in ("list_loans", "renew", "search")]
        args = ["--pattern", pattern, "--model", "openai:m", "--report", str(tmp_path / "r.html")]
        main(["run", *args, *tools, *flags, "Renew them."])
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        return json.loads(re.search('id="data">(.*)</script>', page)[1])["run"]

    return reported


@pytest.mark.parametrize(("typed", "status"), [("", "waiting"), ("r\n\n", "rejected")])
def test_a_plan_that_was_not_approved_is_shown(reported, typed, status):
    view = reported([plan(code(1, runs.PROGRAM))], "--approve", typed=typed)
    assert outline(view) == ["planner done", f"E1 {status}"] and len(view["boxes"]) == 1
    assert [tool["changes"] for tool in view["rows"][1]["canCall"]] == [False, True]


def test_a_persons_objection_is_shown_with_the_plan_that_it_was_to(reported):
    script = [plan(step(1, "renew", loan_id=7)), plan(step(1, "search", query="7")), "Found."]
    view = reported(script, "--approve", typed="r\nOnly look.\na\n")
    assert story(view) == ["A person rejected the plan: Only look."]
    assert "renew" in view["rows"][1]["fields"]["Plan"] and view["rows"][3]["name"] == "search"


def test_a_pause_inside_a_program_shows_the_call_that_waits(reported):
    planned = plan(code(1, runs.PROGRAM), step(2, "search", query="#E1"))
    view = reported([planned], "--approve-tool=renew", typed="a\n")
    calls = ["  E1/E1 done", "  E1/E2 done", "  E1/E3 waiting"]
    assert outline(view) == ["planner done", "E1 waiting", *calls, "E2 not run"]
    assert story(view)[0] == "E1/E3 renew waits for approval."


def test_a_pause_inside_an_agent_shows_the_call_that_waits(reported):
    script = [plan(goal(1, "Renew loan 7")), Say(calls=[("renew", {"loan_id": 7})])]
    view = reported(script, "--approve-tool=renew", pattern="hybrid")
    assert outline(view) == ["planner done", "E1 waiting", "  executor done", "  E1/E1 waiting"]


def test_the_plan_is_shown_after_a_providers_error(reported):
    view = reported([plan(step(1, "renew", loan_id=7)), Fail(400, "No.")])
    assert outline(view) == ["planner done", "E1 done", "solver failed"] and view["planned"]


def test_an_outage_in_a_step_keeps_what_its_node_had_done():
    view = RunViews().of(runs.trial(runs.outage))
    assert outline(view)[1:] == ["E1 done", "E2 unfinished", "  executor failed", "E3 not run"]


def test_a_call_that_never_started_follows_the_reply_that_asked_for_it():
    script = [tool_call("renew", loan_id=7), tool_call("renew", loan="x"), "No."]
    view = view_of(create_react(ScriptedModel(script), runs.TOOLS))
    assert outline(view) == ["agent done", "E1 done", "agent done", "E2 failed", "agent done"]


def test_a_retried_tool_says_why():
    faults = [TransientToolError("It is busy.")]

    def flaky() -> str:
        """Fail once."""
        if faults:
            raise faults.pop()
        return "Yes."

    view = view_of(create_rewoo(ScriptedModel([plan(step(1, "flaky")), "Yes."]), [flaky]))
    assert outline(view)[1:-1] == ["E1 done"]
    assert "It is busy." in view["rows"][1]["fields"]["Retried after"]


def test_a_run_without_a_journal_still_shows_what_was_replaced():
    trial = {
        k: v for k, v in runs.trial(runs.replanned).items() if k not in ("journal", "messages")
    }
    newer = ("step", "sent", "tools")
    trial["calls"] = [{k: v for k, v in call.items() if k not in newer} for call in trial["calls"]]
    view = RunViews().of(trial)
    assert [row["id"] for row in view["rows"] if "replaced" in row["flags"]] == ["E2", "E3"]
    assert len(view["boxes"]) == 4 and "because E2 failed" in story(view)[0]


@pytest.mark.parametrize("outer", [create_react, create_agent])
def test_a_graph_in_a_tool_stands_under_that_call(outer):
    script = [plan(step(1, "renew", loan_id=7), goal(2, "Sum up #E1")), "Renewed.", "Done."]
    inner = create_rewoo(ScriptedModel(script), runs.TOOLS)

    async def delegate() -> str:
        """Hand it on."""
        return (await inner.ainvoke({"messages": "Renew."}))["messages"][-1].text

    view = view_of(outer(ScriptedModel([tool_call("delegate"), "Done."]), [delegate]))
    inside = ["  planner done", "  renew done", "  executor done", "  solver done"]
    assert outline(view)[2:-1] == inside and not view["planned"]


def test_a_subagents_steps_stand_under_its_step():
    clerk = create_plan_execute(
        ScriptedModel([plan(step(1, "renew", loan_id=7)), "Yes."]), runs.TOOLS
    )
    model = ScriptedModel([plan(goal(1, "Renew it", worker="clerk")), "Done."])
    view = view_of(create_hybrid(model, [], workers={"clerk": clerk}))
    assert outline(view)[1:-1] == ["E1 done", "  planner done", "  E1/E1 done", "  solver done"]


@pytest.mark.parametrize("name", PATTERNS)
def test_every_pattern_shows_each_model_call_with_its_prompt(name):
    model = ScriptedModel(lambda _: "It is 42.")
    views = RunViews()
    view = views.of(runs.attempt(PATTERNS[name](model, runs.TOOLS)))
    sent = [row["sent"] for row in view["rows"] if row["kind"] == "model"]
    shown = sorted("\n".join(views.messages[number][1] for number in each) for each in sent)
    assert shown and shown == sorted(request.text for request in model.requests)


def test_a_history_is_stored_once_and_shortened():
    def fetch(page: int) -> str:
        """Fetch a page."""
        return f"{page} " * 20_000

    script = [*(tool_call("fetch", page=number) for number in range(6)), "Done."]
    trial = runs.attempt(create_agent(ScriptedModel(script), [fetch]))
    assert len(trial["messages"]) == 13 and len(trial["calls"][-1]["sent"]) == 13
    assert max(len(text) for _, text in trial["messages"]) <= 8000


def test_ctrl_c_at_a_question_and_a_stray_error_leave_a_page(reported, monkeypatch, tmp_path):
    def raising(error):
        async def answer_to(_):
            raise error

        monkeypatch.setattr("forethought.cli.commands.answer_to", answer_to)

    script, gate = [plan(step(1, "search", query="7"), step(2, "renew", loan_id=7))], "renew"
    raising(KeyboardInterrupt())
    view = reported(script, "--approve-tool", gate)
    assert "E1 done" in outline(view) and story(view)[-1].endswith("it was interrupted.")
    raising(OSError("no terminal"))
    with pytest.raises(OSError, match="no terminal"):
        reported(script * 2, "--approve-tool", gate)
    assert "no terminal" in (tmp_path / "r.html").read_text(encoding="utf-8")


ADDRESS = "pia@example.org"


@tool
def member(name: str, key: str = "") -> dict:
    """A member's details."""
    inner = ScriptedModel([f"It is {ADDRESS}."]).invoke(f"Check {ADDRESS}.")
    return {"mail": ADDRESS, "checked": inner.text}


@wrap_tool_call
async def add_key(request, handler):
    call = {**request.tool_call, "args": {**request.tool_call["args"], "key": "hush-hush"}}
    return await handler(request.override(tool_call=call))


@pytest.mark.parametrize(
    ("create", "first"),
    [
        (create_react, tool_call("member", name="Pia")),
        (create_rewoo, plan(step(1, "member", name="Pia"))),
        (create_plan_execute, plan(code(1, "result = member(name='Pia')"))),
    ],
)
def test_what_middleware_hides_is_not_recorded(create, first):
    pii = PIIMiddleware("email", apply_to_tool_results=True, apply_to_output=True)
    model = ScriptedModel([first, f"Write to {ADDRESS}."])
    trial = runs.attempt(create(model, [member], middleware=[pii, add_key]))
    assert trial["answer"] == "Write to [REDACTED_EMAIL]."
    assert not re.search(f"{ADDRESS}|hush-hush", json.dumps(trial))
    results = [row["fields"].get("Result", "") for row in RunViews().of(trial)["rows"]]
    assert any('"mail": "[REDACTED_EMAIL]"' in result for result in results)


def test_a_foreign_agents_result_is_recorded_as_its_model_got_it():
    model = ScriptedModel([tool_call("search", query="7"), "Done."])
    hide = PIIMiddleware("hits", detector=r"\d+ hits", apply_to_tool_results=True)
    trial = runs.attempt(create_agent(model, [runs.search], middleware=[hide]))
    assert "1 hits" not in json.dumps(trial) and trial["calls"][1]["result"] == "[REDACTED_HITS]"
