import json
import sqlite3
import sys
from contextlib import closing

import pytest

from forethought import __version__
from forethought.cli.choices import Choices
from forethought.cli.main import main
from tests.endpoint import Say
from tests.helpers import plan, step
from tests.test_cli import cli as cli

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
        *("web_search", "read_page", "weather", "calculator"),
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
    assert Choices.from_json(Choices(database=given).to_json()).database == kept


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"forethought {__version__}\n"
