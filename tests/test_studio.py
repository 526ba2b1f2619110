"""`forethought studio`, through the API that Studio's page calls."""

import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import httpx
import pytest
from langgraph_sdk import get_sync_client

from forethought.cli.main import main
from tests.endpoint import Endpoint, Say, text_of
from tests.helpers import PLANNING, TRAITS, WITHOUT_TOOLS, code, goal, plan, results, step
from tests.mishaps import competent, role_of, wants_goals
from tests.servers import free_port, serving

ROOT = Path(__file__).parent.parent
QUESTION = {"messages": [{"role": "user", "content": "How many does the Kestrel carry?"}]}

CHOSEN = {"model": "openai:chosen"}
PRIVATE = {"turn", "spent", "repair", "objection", "plan_rounds", "head_start", "fingerprints"}
SUMS = plan(step(1, "calculator", expression="6 * 7"), step(2, "calculator", expression="#E1 + 1"))
TOOLS = """
import itertools

numbers = itertools.count(1)

def ticket() -> int:
    return next(numbers)
"""


def script(body, pattern):
    if role_of(body) == "planner":
        delegates = wants_goals(body)
        return plan(goal(1, "Find it") if delegates else step(1, "search_docs", query="Kestrel"))
    if role_of(body) not in ("agent", "solver"):
        return competent(body, pattern)
    if pattern in WITHOUT_TOOLS or "215" in text_of(body):
        return "She carries 215 passengers."
    return Say(calls=[("search_docs", {"query": "Kestrel"}), ("calculator", {"expression": "1"})])


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "examples" / "notes", folder / "notes")
    (folder / "own.py").write_text(TOOLS)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "forethought", "studio", "--no-browser", f"--port={port}"]
    with Endpoint() as endpoint:
        env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        env |= {"OPENAI_BASE_URL": endpoint.url}
        command += ["--docs=notes", "--tools=own.py:ticket", "--limit=max_plan_steps=7"]
        with serving(command, f"{url}/ok", folder / "log", cwd=folder, env=env):
            yield get_sync_client(url=url), endpoint


@pytest.mark.parametrize("pattern", TRAITS)
def test_schemas_drawing_and_a_streamed_run(studio, pattern):
    client, endpoint = studio
    endpoint.script = partial(script, pattern=pattern)
    (assistant,) = client.assistants.search(graph_id=pattern)
    schemas = client.assistants.get_schemas(assistant["assistant_id"])
    assert schemas["input_schema"]["required"] == ["messages"]
    assert list(schemas["output_schema"]["properties"]) == ["messages", "report"]
    state = schemas["state_schema"]["properties"]
    assert "#/$defs/AIMessage" in json.dumps(state["messages"]["items"])
    assert PRIVATE.isdisjoint(state)
    form = schemas["context_schema"]
    assert list(form["properties"]) == [
        "model",
        "system_prompt",
        "limits",
        "approve_plan",
        "approve_tools",
    ]
    settings = [*form["properties"].values(), *form["$defs"]["Limits"]["properties"].values()]
    assert all(setting["description"] for setting in settings)

    drawing = client.assistants.get_graph(assistant["assistant_id"], xray=True)
    names = {node["id"].rpartition(":")[2] for node in drawing["nodes"]}
    assert ({"agent", "tools"} if TRAITS[pattern].has_agent else {"solver"}) <= names

    context = {"model": "openai:chosen", "system_prompt": "Be brief.", "limits": {"max_repairs": 0}}
    thread = client.threads.create()["thread_id"]
    modes = ["values", "custom", "messages-tuple"]
    parts = list(
        client.runs.stream(thread, pattern, input=QUESTION, context=context, stream_mode=modes)
    )
    assert [part.data for part in parts if part.event == "error"] == []
    final = [part.data for part in parts if part.event == "values"][-1]
    assert final["messages"][-1]["content"] == "She carries 215 passengers."
    assert final["report"]["stop_reason"] == "done"
    events = json.dumps([part.data for part in parts if part.event == "custom"])
    assert ("ferries.md" in events) == (pattern not in WITHOUT_TOOLS)
    assert endpoint.requests[-1]["model"] == "chosen" and "Be brief." in text_of(
        endpoint.requests[-1]
    )


def test_a_code_step_makes_no_blocking_call_on_the_servers_loop(studio):
    client, endpoint = studio
    program = plan(code(1, "[calculator(f'{n} * 7') for n in (2, 3)]"), answer="#E1")
    endpoint.script = lambda body: program
    final = client.runs.wait(
        None, "plan_execute", input=QUESTION, context={"model": "openai:chosen"}
    )
    assert json.loads(final["messages"][-1]["content"]) == [14, 21]


class Thread:
    """A thread whose planner always writes `planned`."""

    def __init__(self, studio, pattern, planned=SUMS):
        self.client, endpoint = studio
        endpoint.script = lambda body: planned if role_of(body) == "planner" else "Done."
        self.id, self.pattern = self.client.threads.create()["thread_id"], pattern

    def run(self, **options):
        options["context"] = CHOSEN | options.get("context", {})
        return self.client.runs.wait(self.id, self.pattern, **options)

    def before(self, node):
        """The latest state in the history at which `node` was due."""
        history = self.client.threads.get_history(self.id, limit=100)
        return next(state for state in history if state["next"] == [node])

    def fork(self, state, values, as_node):
        options = {"as_node": as_node, "checkpoint": state["checkpoint"]}
        forked = self.client.threads.update_state(self.id, values, **options)
        return self.run(checkpoint=forked["checkpoint"])


@pytest.mark.parametrize("pattern", PLANNING)
def test_the_plan_and_each_step_are_shown_and_no_private_key(studio, pattern):
    thread = Thread(studio, pattern)
    options = {"stream_mode": ["updates", "values", "tasks", "debug"], "stream_subgraphs": True}
    parts = list(
        thread.client.runs.stream(thread.id, pattern, input=QUESTION, context=CHOSEN, **options)
    )
    updates = {k: v for part in parts if part.event == "updates" for k, v in part.data.items()}
    assert [each["args"] for each in updates["planner"]["plan"]["steps"]] == [
        {"expression": "6 * 7"},
        {"expression": "{{E1}} + 1"},
    ]
    second = updates["worker"]["records"]["E2"]
    assert (second["tool"], second["args"], second["result"]) == (
        "calculator",
        {"expression": "42 + 1"},
        43,
    )
    tasks = [part.data for part in parts if part.event.startswith("tasks")]
    began, ended = (task for task in tasks if task["name"] == "E1")
    assert began["input"][1]["step"] == step(1, "calculator", expression="6 * 7")
    assert ended["result"]["__return__"]["records"]["E1"]["result"] == 42
    assert list([part.data for part in parts if part.event == "values"][-1]) == [
        "messages",
        "report",
    ]
    shown = json.dumps([[p.data for p in parts], thread.client.threads.get_history(thread.id)])
    assert [key for key in ("turn", "repair", "objection") if f'"{key}":' in shown] == []


def test_approval_is_switched_on_and_the_plan_edited_at_the_pause(studio):
    thread = Thread(studio, "rewoo")
    (pause,) = thread.run(input=QUESTION, context={"approve_plan": True})["__interrupt__"]
    (action,) = pause["value"]["action_requests"]
    action["args"]["steps"][0]["args"] = {"expression": "9"}
    decision = {"type": "edit", "edited_action": action}
    assert results(thread.run(command={"resume": {"decisions": [decision]}})) == {"E1": 9, "E2": 10}


@pytest.mark.parametrize("pattern", PLANNING)
@pytest.mark.parametrize("due", ["planner", "worker"])
def test_the_planners_update_is_edited_in_a_later_turn(studio, pattern, due):
    thread = Thread(studio, pattern)
    thread.run(input=QUESTION)
    thread.run(input=QUESTION)
    (task,) = thread.before("planner")["tasks"]
    task["result"]["plan"]["steps"][0]["args"] = {"expression": "9"}
    final = thread.fork(thread.before(due), task["result"], "planner")
    assert (results(final), final["report"]["stop_reason"]) == ({"E1": 9, "E2": 10}, "done")


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_run_is_made_again_from_a_node_or_from_a_step(studio, pattern):
    thread = Thread(studio, pattern, plan(step(1, "ticket"), step(2, "ticket", needs=["E1"])))
    first = results(thread.run(input=QUESTION))["E1"]
    again = thread.run(checkpoint=thread.before("worker")["checkpoint"])
    assert results(again) == {"E1": first + 2, "E2": first + 3}
    again = thread.run(input={"messages": [], "rerun_from": "E2"})
    assert results(again) == {"E1": first + 2, "E2": first + 4}


def test_the_flags_set_the_options(studio):
    eight = plan(*(step(n, "calculator", expression=str(n)) for n in range(1, 9)))
    final = Thread(studio, "rewoo", eight).run(input=QUESTION)
    assert final["report"]["stop_reason"] == "max_plan_steps"


def test_only_studios_page_may_call_from_a_browser(studio):
    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        url = studio[0].http.client.base_url.join("/threads")
        return httpx.options(url, headers=headers, trust_env=False).status_code

    assert (preflight("https://smith.langchain.com"), preflight("https://example.org")) == (
        200,
        400,
    )


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--approve-tool=none", "Unknown tool"),
        ("--tools=gone.py:ALL", "gone.py"),
        ("--port=0", "port"),
    ],
)
def test_a_wrong_flag_gets_one_line_and_no_server(flag, said, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        assert main(["studio", flag]) == 2
    assert said in capsys.readouterr().err and not list(tmp_path.glob(".lang*"))
