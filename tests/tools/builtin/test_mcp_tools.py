import asyncio
import atexit
import json
import os
import socket
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from langchain_core.tools import ToolException
from mcp import types
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse, Response

from forethought import ConfigurationError, create_react, create_rewoo, load_mcp_tools
from forethought.testing import ScriptedModel, tool_call
from forethought.tools.builtin.mcp.config import Program, Remote, read_config
from tests.helpers import ROOT, plan, reason, results, run, step
from tests.mcp_server import harbour

PROGRAM = {"command": sys.executable, "args": [str(ROOT / "tests" / "mcp_server.py")]}
SHIP = {"name": "海燕", "ports": ["Oslo", "Riga"]}


@contextmanager
def serving(app):
    """Yields the address. The socket already listens, so nothing has to wait for the start."""
    options = {"log_level": "critical", "timeout_graceful_shutdown": 0.1, "interface": "asgi3"}
    server = uvicorn.Server(uvicorn.Config(app, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def behind(app, refuse):
    """`refuse` may answer a request, given its headers, in place of `app`."""

    async def guarded(scope, receive, send):
        refusal = scope["type"] == "http" and refuse(dict(scope["headers"]))
        await (refusal or app)(scope, receive, send)

    return guarded


@pytest.fixture(scope="module")
def remote():
    def refuse(headers):
        return headers.get(b"authorization") != b"Bearer sesame" and Response(status_code=401)

    with serving(behind(harbour().streamable_http_app(), refuse)) as address:
        yield {"url": f"{address}/mcp", "headers": {"Authorization": "Bearer sesame"}}


def load(entry, **options):
    return load_mcp_tools({"mcpServers": {"harbour": entry}}, **options)


def call(tools, tool, /, **args):
    return next(each for each in tools if each.name == tool).invoke(args)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_plan_uses_declared_results(remote, mode):
    steps = plan(
        step(1, "fleet"),
        step(2, "find_ship", name="#E1[0].name"),
        step(3, "note", config="#E2.ports[1]"),
    )
    model = ScriptedModel([steps, "done"])
    with load(remote) as tools:
        result = run(create_rewoo(model, tools), way=mode)
    assert reason(result) == "done"
    assert results(result) == {"E1": [SHIP], "E2": SHIP, "E3": ["Riga"]}
    assert "find_ship(name: str) -> {name: str, ports: list[str]}: Find" in model.requests[0].text
    assert "fleet() -> list[{name: str, ports: list[str]}]" in model.requests[0].text
    assert [tool.name for tool in tools if tool.metadata["read_only"]] == ["find_ship", "fleet"]


def test_errors_and_timeouts_reach_the_agent_and_the_session_goes_on(remote):
    calls = [tool_call("find_ship", name="Gull"), tool_call("hang"), tool_call("fleet")]
    with load(remote, timeout=1) as tools:
        result = run(create_react(ScriptedModel([*calls, "done"]), tools))
    unknown, hung, fleet = result["report"]["steps"]
    assert "No ship is called Gull" in unknown["error"]
    assert "'harbour' did not answer hang in 1 s; outcome unknown" in hung["error"]
    assert fleet["result"] == [SHIP]


def test_one_session_serves_sync_code_and_every_event_loop(remote):
    async def loaded_in_a_loop():
        return load(remote)

    async def last_notes(tools, note):
        async with tools:
            return await note.ainvoke({"config": "c"})

    tools = asyncio.run(loaded_in_a_loop())
    note = next(tool for tool in tools if tool.name == "note")
    note.invoke({"config": "a"})
    asyncio.run(note.ainvoke({"config": "b"}))
    assert asyncio.run(last_notes(tools, note)) == ["a", "b", "c"]
    with pytest.raises(ToolException, match="'harbour' has been closed"):
        note.invoke({"config": "d"})


def test_text_is_text_and_a_picture_is_a_content_block(remote):
    with load(remote) as tools:
        assert call(tools, "chart_draw", picture=False) == "A chart\nin words"
        assert call(tools, "chart_draw", picture=True) == [
            {"type": "text", "text": "A chart"},
            {"type": "image", "base64": "cG5n", "mime_type": "image/png"},
        ]


def test_a_picture_beside_structured_content_is_shown_and_the_fields_stay_usable():
    server = MCPServer("charts")

    @server.tool()
    def chart() -> types.CallToolResult:
        picture = types.ImageContent(type="image", data="cG5n", mime_type="image/png")
        return types.CallToolResult(content=[picture], structured_content={"peak": 7})

    model = ScriptedModel([tool_call("chart"), "end"])
    with serving(server.streamable_http_app()) as address, load({"url": f"{address}/mcp"}) as tools:
        assert results(run(create_react(model, tools))) == {"E1": {"peak": 7}}
    text, picture = model.requests[1].messages[-1].content
    assert "peak" in text["text"] and picture["base64"] == "cG5n"


def test_names_that_clash_get_their_servers(remote):
    with load_mcp_tools({"mcpServers": {"a b": remote, "a.b": remote}}) as tools:
        assert len({tool.name for tool in tools}) == len(tools) == 14
        call(tools, "a_b_note", config="first")
        assert call(tools, "a_b_note_2", config="second") == ["second"]
    with load(remote, reserved_names=["fleet"]) as tools:
        assert [tool.name for tool in tools[:2]] == ["find_ship", "harbour_fleet"]


def test_tools_come_in_pages_and_with_any_schema():
    async def listed(_, request):
        page = int(bool(request and request.cursor))
        tool = types.Tool(name=f"t{page}", input_schema={"type": "object"})
        return types.ListToolsResult(tools=[tool], next_cursor="1")

    async def called(_, request):
        link = types.ResourceLink(name=request.name, uri="notes://a")
        text = types.TextResourceContents(uri="notes://b", text="inside" * 200_000)
        return types.CallToolResult(content=[link, types.EmbeddedResource(resource=text)])

    app = Server("plain", on_list_tools=listed, on_call_tool=called).streamable_http_app()
    with serving(app) as address, load({"url": f"{address}/mcp"}) as tools:
        result = run(create_react(ScriptedModel([tool_call("t1"), "done"]), tools))
    assert [tool.name for tool in tools] == ["t0", "t1"]
    assert result["report"]["steps"][0]["result"] == "t1: notes://a\n" + "inside" * 200_000


def test_the_older_sse_transport():
    with serving(harbour().sse_app()) as address, load({"url": f"{address}/sse"}) as tools:
        assert call(tools, "fleet") == [SHIP]


def test_a_server_that_has_no_handshake():
    def refuse(headers):
        error = {"code": types.UNSUPPORTED_PROTOCOL_VERSION, "message": "Unsupported"}
        body = {"jsonrpc": "2.0", "id": None, "error": error}
        return b"mcp-protocol-version" not in headers and JSONResponse(body, 400)

    app = behind(harbour().streamable_http_app(), refuse)
    with serving(app) as address, load({"url": f"{address}/mcp"}) as tools:
        assert call(tools, "fleet") == [SHIP]


def test_a_remote_server_that_forgets_its_session_or_goes_away():
    forgotten = []

    def refuse(headers):
        return b"mcp-session-id" in headers and forgotten and forgotten.pop()

    with serving(behind(harbour().streamable_http_app(), refuse)) as address:
        tools = load({"url": f"{address}/mcp"})
        call(tools, "note", config="a")
        forgotten.append(Response(status_code=404))
        with pytest.raises(ToolException, match="'harbour' stopped or lost its connection"):
            call(tools, "note", config="b")
        assert call(tools, "note", config="c") == ["c"]
    with tools:
        for cause in ("stopped or lost its connection", "did not start: ConnectError"):
            with pytest.raises(ToolException, match=cause):
                call(tools, "fleet")


def test_a_refusal_names_its_status_and_no_secret(remote):
    for kind in ("http", "sse"):
        with pytest.raises(
            ConfigurationError, match=r"'harbour' did not start: HTTP 401"
        ) as raised:
            load({"url": f"{remote['url']}?key=sesame", "type": kind})
        assert "sesame" not in str(raised.value)
    with pytest.raises(ConfigurationError, match="HTTP 404"):
        load({**remote, "url": f"{remote['url']}/wrong"})


@pytest.mark.skipif(os.name != "posix", reason="looks for a process with a signal")
def test_a_program_keeps_its_state_is_restarted_and_is_stopped(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("UNSHARED", "7")
    (tmp_path / "quay").mkdir()
    entry = {**PROGRAM, "env": {"BERTH": "B${UNSHARED}"}, "cwd": "quay"}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"harbour": entry}}))
    with load_mcp_tools(tmp_path / "mcp.json") as tools:
        call(tools, "note", config="茶")
        assert call(tools, "note", config="b") == ["茶", "b"]
        with pytest.raises(ToolException, match="'harbour' stopped"):
            call(tools, "die")
        assert "out of fuel" in caplog.text
        found = call(tools, "whereabouts")
        assert is_running(pid := found.pop("pid"))
    assert found == {"BERTH": "B7", "UNSHARED": None, "cwd": str((tmp_path / "quay").resolve())}
    assert not is_running(pid)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_workspaces_folder_and_env_file(encoding, tmp_path, monkeypatch):
    (tmp_path / ".vscode").mkdir()
    lines = 'A=1\r\n# keys\r\nexport B="two ${A}"\r\nC=3 # old\r\n'
    (tmp_path / ".env").write_bytes(lines.encode(encoding))
    entry = {"command": "x", "args": ["${workspaceFolder}${/}a"], "envFile": ".env"}
    file = tmp_path / ".vscode" / "mcp.json"
    file.write_text(json.dumps({"inputs": [], "servers": {"a": {**entry, "env": {"C": "4"}}}}))
    program = read_config(file)["a"]
    assert program.args == [str(tmp_path / "a")]
    assert program.env == {"A": "1", "B": "two ${A}", "C": "4"}
    # A file in the home folder is the user's own, and must not hand a server all of that folder.
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    file.write_text(json.dumps({"servers": {"a": {**entry, "envFile": None}}}))
    assert read_config(file, tmp_path / ".vscode")["a"].args == [str(file.with_name("a"))]


def test_lists_of_tools_are_obeyed(remote):
    def names(**lists):
        with load({**remote, **lists}) as tools:
            return {tool.name for tool in tools}

    every = names(tools=["*"], disabledTools=[])
    assert names(disabledTools=["note"], excludeTools=["d?e"]) == every - {"note", "die"} != every
    assert names(includeTools=["note", "fleet"], excludeTools=["note"]) == {"fleet"}
    assert names(enabledTools=[]) == set()


def test_what_is_left_open_is_closed_at_exit(remote, monkeypatch):
    at_exit = []
    monkeypatch.setattr(atexit, "register", at_exit.append)
    tools = load(remote)
    for function in at_exit:
        function()
    with pytest.raises(ToolException, match="has been closed"):
        call(tools, "fleet")


@pytest.mark.parametrize(
    ("entry", "seconds", "cause"),
    [
        ({"command": "no-such-program -y"}, 60, "cannot run 'no-such-program -y'.*belong in"),
        ({"args": ["-c", "exit('no key')"]}, 60, "it exited. It wrote:\nno key"),
        ({"args": ["-c", "import sys; sys.stdin.read()"]}, 0.3, "no answer in 0.3 s"),
    ],
)
def test_a_program_that_does_not_start_is_named(entry, seconds, cause):
    with pytest.raises(ConfigurationError, match=f"'harbour' did not start: {cause}"):
        load({**PROGRAM, **entry}, startup_timeout=seconds)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_as_editors_write_it(encoding, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "t")
    text = """{"servers": {  // 本地的服务\r
      "笔记": {"command": "run", "args": ["a,]", 80], "env": {"ON": true, "N": "${NONE:-3}"},},
      /* "old": {}, */ "off": {"disabled": true, "url": "${NONE}"},
      "web": {"type": "streamable-http", "url": "http://localhost/sse",
              "headers": {"Key": "${env:TOKEN}"}, "autoApprove": []},
    }}"""
    (tmp_path / "mcp.json").write_bytes(text.encode(encoding))
    assert read_config(tmp_path / "mcp.json") == {
        "笔记": Program("run", ["a,]", "80"], {"ON": "true", "N": "3"}, Path.cwd()),
        "web": Remote("http://localhost/sse", {"Key": "t"}, sse=False),
    }


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('"run"', "'a': it must be an object"),
        ("{}", 'either a "command" or a "url"'),
        ('{"command": "x", "url": "http://localhost"}', 'either a "command" or a "url"'),
        ('{"type": "ws", "url": "ws://localhost"}', "stdio, http or sse"),
        ('{"url": "localhost/mcp"}', "starts with http"),
        ('{"url": "http://localhost", "headers": {"K": "a\\nb"}}', "header 'K'"),
        ('{"command": "x", "args": "-y z"}', '"args" must be a list'),
        ('{"command": "x", "env": {"K": "${NONE}"}}', "variable NONE, which is not set"),
        ('{"command": "x", "args": ["${input:api-key}"]}', r"Write \$\{env:API_KEY\}"),
        ('{"command": "x", "envFile": "none.env"}', "none.env, cannot be read"),
        ('{"command": "x", "disabledTools": "die"}', '"disabledTools" must be a list'),
        ('{"command": "x", "cwd": "nowhere"}', "nowhere, is no folder"),
        ('{"command": "x", "disabled": "false"}', "true or false"),
        ('{"command": "C:\\Users"}', "line 1.*Windows path"),
        ('{}, "a": {}', "'a' is in one object twice"),
    ],
)
def test_a_wrong_entry_is_named(entry, cause, tmp_path):
    (tmp_path / "mcp.json").write_text(f'{{"mcpServers": {{"a": {entry}}}}}')
    with pytest.raises(ConfigurationError, match=cause):
        load_mcp_tools(tmp_path / "mcp.json")


def test_a_missing_file_section_or_extra_is_named(tmp_path, monkeypatch):
    with pytest.raises(ConfigurationError, match=r"Cannot read the MCP file .*none\.json"):
        load_mcp_tools(tmp_path / "none.json")
    with pytest.raises(ConfigurationError, match='needs an object "mcpServers"'):
        load_mcp_tools({"harbour": PROGRAM})
    monkeypatch.setitem(sys.modules, "mcp.client.client", None)
    with pytest.raises(ConfigurationError, match=r"forethought\[mcp\]"):
        load(PROGRAM)
