"""`--library`, `/keep` and `forethought library`."""

import json

from tests.cli.test_cli import OWN, calls, cli
from tests.helpers import plan, step

__all__ = ["cli"]


def test_a_plan_is_kept_in_a_chat_used_in_a_run_listed_and_removed(cli, endpoint, tmp_path):
    endpoint.script = [plan(step(1, "price", item="kiwi")), "one", "two", "three"]
    typed = "/keep\nLook up the price of kiwi\n/keep\n"
    _, _, err = cli("chat", "--library", "plans", "--thread", "t", *OWN, typed=typed)
    assert "no plan to keep" in err and "Kept as price: Look up the price of {item}" in err
    _, out, err = cli("run", "--library", "plans", *OWN, "Look up the price of plum")
    assert out == "two\n" and "Using the library's price" in err
    cli("run", "--thread", "t", "Look up the price of fig")
    assert calls(tmp_path) == ["kiwi", "plum", "fig"] and len(endpoint.requests) == 4

    listed = "price (uses: 2, failures: 0)\n  Look up the price of {item}\n"
    assert cli("library", "plans")[1] == cli("library", "list", "--library", "plans")[1] == listed
    assert json.loads(cli("library", "plans", "show", "price")[1])["uses"] == 2
    assert cli("library", "remove", "plans", "price")[0] == 0
    assert json.loads(cli("library", "plans", "--json")[1]) == []


def test_a_mistake_gets_one_line(cli, tmp_path):
    (tmp_path / "plans").mkdir()
    for words, message in [
        ([], "Write: forethought library"),
        (["plans", "show"], "Write: forethought library"),
        (["nowhere"], "no folder"),
        (["plans", "show", "x"], "named 'x'"),
        (["plans", "remove", "x"], "named 'x'"),
    ]:
        status, _, err = cli("library", *words)
        assert status == 2 and message in err
    assert "is a file" in cli("run", "--library", "shop_tools.py", "Hello")[2]
    assert "needs --library" in cli("chat", typed="/keep\n")[2]
