"""What makes a stored result another graph's."""

import sqlite3
import sys
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

from forethought import (
    Limits,
    as_tool,
    calculator,
    create_database_tools,
    create_hybrid,
    create_react,
    create_rewoo,
    create_search_docs,
    load_mcp_tools,
)
from forethought.comparison.identity import fingerprint
from tests.comparing import adder
from tests.helpers import ROOT, run


def chat(name="small", url="http://127.0.0.1:9/v1", **options):
    return ChatOpenAI(model=name, base_url=url, **{"api_key": "test", **options})


def lookup(facts=None, description="Look up.", kind="string", loudly=False):
    facts = facts or {"kiwi": 3}

    def quiet(key):
        return facts[key]

    def loud(key):
        return f"{facts[key]}!"

    schema = {"type": "object", "properties": {"key": {"type": kind}}}
    function = loud if loudly else quiet
    return StructuredTool(name="lookup", description=description, args_schema=schema, func=function)


@pytest.mark.parametrize("create", [create_react, create_hybrid, create_agent])
def test_each_change_makes_another_graph(create, tmp_path):
    def of(model=None, tools=None, **options):
        return fingerprint(create(model or chat(), tools or [lookup()], **options))

    def with_notes(text):
        (tmp_path / "notes.md").write_text(text)
        return of(tools=[create_search_docs(tmp_path)])

    def with_helper(model):
        return of(tools=[as_tool(create_rewoo(model), name="helper", description="Helps.")])

    assert of() == of() == of(chat(api_key="rotated", timeout=5))
    assert with_notes("Tea is 5.") == with_notes("Tea is 5.")
    different = [
        *(of(), of(chat("large")), of(chat(url="http://127.0.0.1:10/v1")), of(chat(top_p=0.5))),
        of(tools=[lookup(), calculator]),
        of(tools=[lookup(description="Find.")]),
        of(tools=[lookup(kind="integer")]),
        of(tools=[lookup(loudly=True)]),
        of(tools=[lookup({"kiwi": 4})]),
        *(of(system_prompt="Be terse."), of(system_prompt="Be kind.")),
        *(with_notes("Tea is 5."), with_notes("Tea is 6.")),
        *(with_helper(chat()), with_helper(chat("large"))),
    ]
    assert len(set(different)) == len(different)


def test_options_middleware_and_the_environments_url_count(monkeypatch):
    def named(url):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        return create_rewoo("openai:small")

    def prompted(text):
        return create_agent(chat(), middleware=[dynamic_prompt(lambda request: text)])

    graphs = [
        create_rewoo(chat()),
        create_rewoo(chat(), limits=Limits(max_replans=0)),
        create_rewoo(chat(), models={"planner": chat("large")}),
        create_rewoo(chat(), models={"solver": chat("large")}),
        *(prompted("One."), prompted("Two.")),
    ]
    prints = [*map(fingerprint, graphs)]
    prints += [fingerprint(named(f"http://127.0.0.1:{port}/v1")) for port in (9, 10)]
    assert len(set(prints)) == len(prints)


@pytest.mark.parametrize("create", [partial(create_react, max_tools=1), create_rewoo, create_agent])
def test_running_a_graph_does_not_change_it(create, endpoint, tmp_path, mode):
    log, count = [], 0

    def calculator(expression: str) -> str:
        """Add."""
        nonlocal count
        count += 1
        log.append(search.invoke("tea"))
        return expression

    (tmp_path / "notes.md").write_text("Tea is 5.")
    endpoint.script, search = adder, create_search_docs(tmp_path)
    graph = create(endpoint.model(), [calculator, search])
    before = fingerprint(graph)
    run(graph, "What is 1 plus 100?", way=mode)
    assert (fingerprint(graph), len(log)) == (before, 1)


def test_the_local_model_is_known_by_its_file_and_not_its_port(monkeypatch, tmp_path):
    server = pytest.importorskip("forethought.local.server")

    def served(name, port):
        (tmp_path / name).write_bytes(b"GGUF")
        started = SimpleNamespace(listening_address=f"http://127.0.0.1:{port}"), f"key{port}"
        monkeypatch.setattr(server, "_servers", {tmp_path / name: started})
        monkeypatch.setattr(server, "_helpers", {tmp_path / name: (None, None)})
        return fingerprint(create_agent(server.serve(tmp_path / name)))

    assert served("a.gguf", 9) == served("a.gguf", 10) != served("b.gguf", 10)


def test_two_databases_with_the_same_tables_differ(tmp_path):
    def of(name):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS ships (name)")
            own = lookup({"kiwi": connection})
            built_in = create_database_tools(tmp_path / name)
            return {fingerprint(create_react(chat(), tools)) for tools in (built_in, [own])}

    assert of("test.db") == of("test.db")
    assert not of("test.db") & of("live.db")


def test_an_mcp_server_is_known_by_its_entry_and_script_and_not_its_process(tmp_path):
    script = tmp_path / "server.py"
    script.write_text((ROOT / "tests" / "mcp_server.py").read_text())
    entry = {"command": sys.executable, "args": [script.name], "cwd": tmp_path}
    with load_mcp_tools({"mcpServers": {"ships": entry}}) as tools:
        graph, server = create_react(chat(), tools), tools[0].send.func.__self__
        before = fingerprint(graph)
    server._process += 1
    assert fingerprint(graph) == before
    script.write_text("# Other tools.")
    edited = fingerprint(graph)
    server._entry.env["FLEET"] = "north"
    assert len({before, edited, fingerprint(graph)}) == 3


def test_a_tool_is_known_by_what_was_imported_and_not_by_its_file(tmp_path):
    file = tmp_path / "rates.py"

    def imported(rate=2, operator="*"):
        body = f"    'Convert.'\n    global RATE\n    return amount {operator} RATE\n"
        file.write_text(f"RATE = {rate}\ndef convert(amount: int):\n{body}")
        names = {"__name__": "rates"}
        exec(compile(file.read_text(), file, "exec"), names)
        return create_react(chat(), [names["convert"]])

    first = imported()
    before = fingerprint(first)
    graphs = [imported(rate=3), imported(operator="+"), first]
    assert len({*map(fingerprint, graphs)}) == 3 and fingerprint(first) == before
    file.unlink()
    assert len({*map(fingerprint, graphs)}) == 3


def test_a_tool_is_known_by_its_own_source_without_comments(tmp_path):
    def of(name, above="", helper="x + 1", remark="", first=True):
        file = tmp_path / f"{name}.py"
        file.write_text(
            f"{above}\ndef helper(x):\n    return {helper}\n"
            "steps = [lambda x: x + 1, lambda x: x + 2]\n"
            f"def convert(amount: int):\n    'Convert.'\n    return step(helper(amount)){remark}\n"
            f"step = steps[{int(first)}]\n"
        )
        names = {"__name__": "rates"}
        exec(compile(file.read_text(), file, "exec"), names)
        return fingerprint(create_react(chat(), [names["convert"]]))

    assert of("a") == of("b", above="UNUSED = 1\n", remark="  # in euros")
    assert len({of("c"), of("d", helper="x + 2"), of("e", first=False)}) == 3
