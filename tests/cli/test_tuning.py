import io
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from forethought.cli.choices import Choices
from forethought.cli.main import _parser, main
from tests.comparing import adder
from tests.endpoint import Fail, Say, text_of
from tests.mishaps import role_of

QUESTION = "What is 1 plus 100?"
FLAGS = ("--system-prompt", "Answer like a 船长.", "--role-model", "planner=openai:large")


@pytest.fixture
def cli(endpoint, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    Path("tasks.csv").write_text(f"question,answer\n{QUESTION},101\n")
    endpoint.script = adder

    def cli(*args, typed=""):
        endpoint.requests.clear()
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(args), *capsys.readouterr()

    return cli


def seen(endpoint):
    return [(body["model"] == "large", "船长" in text_of(body)) for body in endpoint.requests]


@pytest.mark.parametrize(
    "command",
    [
        ("run", QUESTION, "--pattern", "rewoo"),
        ("chat", "--pattern", "rewoo"),
        ("compare", "tasks.csv", "--patterns", "rewoo"),
    ],
)
def test_each_command_takes_a_system_prompt_a_roles_model_and_limits(cli, endpoint, command):
    status, _, err = cli(*command, *FLAGS, typed=QUESTION)
    assert status == 0 and seen(endpoint) == [(True, True), (False, True)]
    assert "Model: openai:large (for the planner)" in err
    assert "max_tool_calls" in cli(*command, "--limit", "max-tool-calls=0", typed=QUESTION)[2]


def test_a_thread_keeps_them_until_each_is_changed(cli, endpoint):
    run = ("run", QUESTION, "--thread", "t")
    assert cli(*run, "--pattern", "rewoo", *FLAGS, "--limit", "max_tool_calls=0")[0] == 3
    assert cli(*run, "--limit", "max_seconds=60.5")[0] == 3 and seen(endpoint)[0] == (True, True)
    assert cli(*run, "--limit", "max_tool_calls=", "--role-model", "planner=")[0] == 0
    assert seen(endpoint) == [(False, True)] * 2
    assert cli(*run, "--system-prompt", "")[0] == 0 and seen(endpoint) == [(False, False)] * 2


def test_a_profile_for_all_roles_or_for_one(cli, endpoint):
    def prompts(*flags):
        cli("run", QUESTION, "--pattern", "rewoo", *flags)
        return endpoint.requests[0]["messages"][0]

    default, small = prompts(), prompts("--profile", "small", "--thread", "t")
    assert small != default and prompts("--thread", "t") == small
    assert prompts("--profile", "planner=small") == small
    assert prompts("--profile", "planner=default", "--profile", "small") == default


def test_fallback_goes_to_the_patterns_that_have_it(cli, endpoint):
    endpoint.script = lambda body: Say("No plan.") if role_of(body) == "planner" else adder(body)
    run = ("run", QUESTION, "--thread", "t")
    assert "an agent carries on" in cli(*run, "--pattern", "rewoo", "--fallback", "react")[2]
    assert "an agent carries on" in cli(*run)[2]
    assert cli(*run, "--pattern", "react")[0] == 0
    assert cli(*run, "--pattern", "rewoo", "--fallback", "none")[0] == 3
    out = cli("compare", "tasks.csv", "--patterns", "react,rewoo", "--fallback", "react", "--json")
    assert [each["correct"] for each in json.loads(out[1])["patterns"].values()] == [1, 1]


@pytest.mark.parametrize(
    "command", [("run", "hi"), ("compare", "tasks.csv", "--patterns", "react")]
)
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--limit", "max_second=5"), "Did you mean 'max_seconds'"),
        (("--limit", "5"), "NAME=VALUE"),
        (("--limit", "max_seconds=5s"), "takes a number"),
        (("--limit", "max_replans=1.5"), "max_replans"),
        (("--limit", "max_seconds=nan"), "max_seconds"),
        (("--role-model", "planer=local"), "Did you mean 'planner'"),
        (("--profile", "tiny"), "'default' or 'small'"),
        (("--fallback", "react"), "rewoo"),
    ],
)
def test_a_bad_value_is_a_usage_error(cli, endpoint, command, flags, words):
    status, out, err = cli(*command, *flags)
    assert (status, out, endpoint.requests) == (2, "", []) and words in err


def test_options_come_back_from_a_thread_and_the_first_format_has_none():
    flags = ["--limit", "tool_timeout=none", "--profile", "small", "--fallback", "react", *FLAGS]
    choices = Choices().changed_by(_parser().parse_args(["chat", *flags]))
    assert Choices.from_json(choices.to_json()) == choices
    assert choices.tuning.options()["limits"].tool_timeout is None
    assert Choices.from_json('{"version": 1, "pattern": "rewoo"}').tuning.options() == {}


@pytest.mark.parametrize("thread", [(), ("--thread", "t")])
def test_a_failed_turn_says_that_its_changes_stand(cli, endpoint, thread):
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("CREATE TABLE sales (item TEXT)")
        insert = ("query_database", {"sql": "INSERT INTO sales VALUES ('tea')"})
        endpoint.script = [Say(calls=[("list_tables", {}), insert]), *[Fail(400, "no")] * 2]
        flags = ("--database", "shop.db", "--write-database", *thread)
        first, second, _ = cli("chat", *flags, typed="Sell tea.\nHi.\n")[2].split("forethought: ")
        assert shop.execute("SELECT * FROM sales").fetchall() == [("tea",)]
    assert "by query_database is not undone" in first and "Nothing was kept" not in first
    assert "undone" not in second
