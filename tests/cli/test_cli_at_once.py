"""Two commands at once. The first is a process of its own."""

import io
import subprocess
import sys
from contextlib import ExitStack

import pytest

from forethought.cli.main import main
from tests.endpoint import Say, text_of

TOOLS = """
def pay(cents: int):
    with open("paid.txt", "a") as file:
        file.write(f"{cents} ")
    return "Paid."
"""
MODEL = "--model=vllm:stand-in"


@pytest.fixture
def cli(endpoint, monkeypatch, capsys, tmp_path):
    (tmp_path / "till.py").write_text(TOOLS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("VLLM_BASE_URL", endpoint.url)
    endpoint.script = lambda body: "An answer."

    def cli(*args, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(args), capsys.readouterr().err

    return cli


@pytest.fixture
def start(cli):
    """Start a command, and return once it has written `until` to standard error."""
    with ExitStack() as stack:

        def start(*args, until):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [sys.executable, "-m", "forethought", *args]
            process = stack.enter_context(subprocess.Popen(command, encoding="utf-8", **pipes))
            stack.callback(process.kill)
            assert any(until in line for line in process.stderr)
            return process

        yield start


def test_a_call_that_two_people_approve_runs_once(cli, start, endpoint, tmp_path):
    endpoint.script = [Say(calls=[("pay", {"cents": 500})]), "It is paid."]
    gated = ("--tools=till.py:pay", "--approve-tool=pay")
    assert cli("run", MODEL, "--thread=t", *gated, "Pay it.")[0] == 4
    first = start("resume", "t", until="needs approval")
    status, said = cli("resume", "t", typed="a\n")
    assert (status, said.count("\n")) == (1, 1) and "'t' is in use" in said
    assert first.communicate("a\n")[0] == "It is paid.\n"
    assert cli("resume", "t", typed="a\n")[0] == 0
    assert (tmp_path / "paid.txt").read_text() == "500 "


def test_a_chat_has_its_thread_and_no_other_until_it_is_killed(cli, start, endpoint):
    name = "../旅行/a:b" + "x" * 300
    assert cli("run", MODEL, "--thread", name, "First")[0] == 0
    chat = start("chat", "--thread", name, until="Ctrl-D")
    for command in (("run", "Refused", "--thread"), ("chat", "--thread"), ("resume",)):
        status, said = cli(*command, name, typed="Refused\n")
        assert status == 1 and "is in use" in said
    for other in (("--thread", name.upper()), ()):
        assert cli("run", MODEL, *other, "Aside")[0] == 0
    chat.kill()
    chat.wait()
    assert cli("run", "--thread", name, "Last")[0] == 0
    asked = text_of(endpoint.requests[-1])
    assert "First" in asked and "Refused" not in asked and "Aside" not in asked


def test_a_comparison_has_its_folder_until_it_is_killed(cli, start, endpoint, tmp_path):
    (tmp_path / "tasks.csv").write_text("question,answer\nSix times seven?,42\n")
    command = ("compare", "tasks.csv", MODEL, "--patterns=direct")
    endpoint.script = lambda body: Say("42", seconds=60)
    first = start(*command, until="About to make")
    status, said = cli(*command)
    assert status == 2 and "Another comparison is using" in said
    first.kill()
    first.wait()
    endpoint.script = lambda body: "42"
    assert cli(*command)[0] == 0
