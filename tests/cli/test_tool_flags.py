import json
import sqlite3
import sys
from argparse import Namespace
from contextlib import closing

import pytest

import forethought
from forethought import ConfigurationError, __version__
from forethought.cli.choices import Choices
from forethought.cli.main import main
from forethought.tools.builtin import EXPORTS
from tests.cli.test_cli import cli as cli
from tests.endpoint import Say
from tests.helpers import plan, step

SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("mine")
@server.tool()
def calculator(a: int) -> int:
    return a + 1
server.run()
"""


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE sales AS SELECT 120 AS amount")
    (tmp_path / "out").mkdir()


def test_each_flag_offers_its_tools_and_nothing_writes_unasked(cli, endpoint, shop):
    endpoint.script = [Say("Hello.")]
    flags = ("--database", "shop.db", "--files", "out", "--web", "--weather")
    assert cli("run", *flags, "hi")[0] == 0
    assert {tool["function"]["name"] for tool in endpoint.requests[0]["tools"]} == {
        *("list_tables", "describe_table", "query_database", "read_file", "list_files"),
        *("read_rows", "web_search", "read_page", "weather", "calculator"),
    }


def test_a_plan_reads_the_database_calls_a_server_and_writes_a_file(cli, endpoint, shop, tmp_path):
    (tmp_path / "server.py").write_text(SERVER, encoding="utf-8")
    servers = {"mine": {"command": sys.executable, "args": ["server.py"]}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
    steps = [
        step(1, "query_database", sql="SELECT amount FROM sales"),
        step(2, "mine_calculator", a="#E1.rows[0].amount"),
        step(3, "write_file", path="sum.txt", content="It is #E2"),
        step(4, "query_database", sql="DELETE FROM sales"),
    ]
    endpoint.script = [plan(*steps), "Written."]
    flags = ("--database", "shop.db", "--files", "out", "--write-files", "--mcp", "mcp.json")
    status, out, _ = cli("run", "--pattern", "rewoo", "--json", *flags, "go")
    assert (tmp_path / "out" / "sum.txt").read_text(encoding="utf-8") == "It is 121"
    assert (status, json.loads(out)["report"]["steps"][3]["status"]) == (3, "failed")


def test_a_server_of_a_resumed_thread_starts_in_its_first_folder(tmp_path, monkeypatch):
    (tmp_path / "server.py").write_text(SERVER, encoding="utf-8")
    servers = {"mine": {"command": sys.executable, "args": ["server.py"]}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
    stored = Choices().changed_by(Namespace(mcp="mcp.json"), tmp_path).to_json()
    monkeypatch.chdir(tmp_path.parent)
    resumed = Choices.from_json(stored).changed_by(Namespace(mcp=None))
    assert "mine_calculator" in resumed.toolbox().specs
    with pytest.raises(ConfigurationError, match="Give --mcp again"):
        Choices(mcp=resumed.mcp, mcp_folder=str(tmp_path / "old")).toolbox()


def test_compare_takes_them_and_knows_its_results_again(cli, endpoint, shop, tmp_path):
    (tmp_path / "tasks.csv").write_text("question,answer\nSum?,120\n", encoding="utf-8")
    endpoint.script = lambda body: Say("120")
    flags = ("--patterns", "react", "--database", "shop.db", "--web", "--weather")
    for more, made in (((), 1), ((), 1), (("--write-database",), 2)):
        assert cli("compare", "tasks.csv", *flags, *more)[0] == 0
        assert len(endpoint.requests) == made


@pytest.mark.parametrize("flag", ["--write-files", "--write-database"])
def test_a_permission_needs_its_tool(cli, flag):
    status, _, err = cli("run", flag, "hi")
    assert status == 2 and f"{flag} needs" in err


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("postgresql://ada:s3:c@r/et@host:5432/shop", "postgresql://ada@host:5432/shop"),
        ("postgresql://host:5432/shop?password=x&a=1", "postgresql://host:5432/shop?&a=1"),
        ("sqlite:///C:/a@b/shop.db", "sqlite:///C:/a@b/shop.db"),
    ],
)
def test_no_password_is_kept_with_a_thread(given, kept):
    assert json.loads(Choices({"database": given}).to_json())["database"] == kept


@pytest.mark.parametrize("given", ["shop.db", "sqlite:///shop.db", "sqlite:///shop.db?mode=ro"])
def test_a_thread_finds_its_database_from_another_folder(given, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choices = Choices().changed_by(Namespace(database=given))
    monkeypatch.chdir(tmp_path / "out")
    assert choices.toolbox().sources[0].invoke({}) == ["sales"]


def test_leave_to_write_does_not_pass_to_another_folder_or_database(tmp_path):
    url = "postgresql://ada:secret@db/shop"
    first = Namespace(files="notes", write_files=True, database=url, write_database=True)
    kept = Choices.from_json(Choices().changed_by(first).to_json())
    same = kept.changed_by(Namespace(files="notes", database=url))
    moved = kept.changed_by(Namespace(files=str(tmp_path), database=url + "2"))
    assert same.builtin["write_files"] and same.builtin["write_database"]
    assert not (moved.builtin["write_files"] or moved.builtin["write_database"])


def test_a_file_of_tools_is_not_taken_for_a_module_of_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in ("tea", "rice"):
        (tmp_path / name).mkdir()
        source = f"def {name}() -> str: ...\nALL = [{name}]"
        (tmp_path / name / "json.py").write_text(source, encoding="utf-8")
    both = Choices(tools=["tea/json.py:ALL", "rice/json.py:ALL"], tools_folder=str(tmp_path))
    assert list(both.toolbox().specs) == ["tea", "rice", "calculator"]
    assert sys.modules["json"] is json
    with pytest.raises(ConfigurationError, match=r"Cannot import json\.py: FileNotFound"):
        Choices(tools=["json.py:loads"], tools_folder=str(tmp_path)).toolbox()


def test_a_threads_options_of_version_1_are_kept_whole():
    stored = {
        **{"version": 1, "docs": "/notes", "database": None, "write_database": False},
        **{"files": "/out", "write_files": True, "web": True, "weather": False},
        **{"mcp": None, "mcp_folder": ".", "tools": ["mine:ALL"], "tools_folder": "/code"},
        **{"pattern": "rewoo", "model": "local", "approve": False, "approve_tool": []},
    }
    again = json.loads(Choices.from_json(json.dumps(stored)).to_json())
    assert not any(again.pop("tuning").values()) and again == stored | {
        "version": 2,
        "library": None,
    }
    assert stored.keys() <= json.loads(Choices().to_json()).keys()


def test_each_name_in_the_registry_is_public():
    for name in EXPORTS:
        assert getattr(forethought, name) is getattr(forethought.tools, name)


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"forethought {__version__}\n"
