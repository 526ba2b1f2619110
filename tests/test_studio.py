"""`forethought studio`, through the API that Studio's page calls."""

import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from tests.endpoint import Endpoint, Say, text_of
from tests.helpers import TRAITS, WITHOUT_TOOLS, code, goal, plan, step
from tests.mishaps import competent, role_of, wants_goals
from tests.servers import free_port, serving

ROOT = Path(__file__).parent.parent
QUESTION = {"messages": [{"role": "user", "content": "How many does the Kestrel carry?"}]}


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
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "forethought", "studio", "--no-browser", f"--port={port}"]
    with Endpoint() as endpoint:
        env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        env |= {"OPENAI_BASE_URL": endpoint.url}
        with serving([*command, "--docs=notes"], f"{url}/ok", folder / "log", cwd=folder, env=env):
            yield get_sync_client(url=url), endpoint


@pytest.mark.parametrize("pattern", TRAITS)
def test_schemas_drawing_and_a_streamed_run(studio, pattern):
    client, endpoint = studio
    endpoint.script = partial(script, pattern=pattern)
    (assistant,) = client.assistants.search(graph_id=pattern)
    schemas = client.assistants.get_schemas(assistant["assistant_id"])
    assert schemas["input_schema"]["required"] == ["messages"]
    assert list(schemas["output_schema"]["properties"]) == ["messages", "report"]
    assert "messages" in schemas["state_schema"]["properties"]
    form = schemas["context_schema"]
    assert list(form["properties"]) == ["model", "system_prompt", "limits"]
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
