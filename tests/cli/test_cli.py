import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from forethought import PATTERNS
from forethought.cli.main import main
from forethought.cli.output import harmless
from forethought.cli.view import View
from forethought.models import catalog
from tests.endpoint import Fail, Say, text_of
from tests.helpers import WITH_TOOLS, plan, step
from tests.mishaps import PRICE, competent

TOOLS = f"""
import pathlib, time

def price(item: str):
    print("a tool's own print")
    with open("calls.txt", "a") as file:
        file.write(item + "\\n")
    while item == "slow" and not pathlib.Path("go").exists():
        time.sleep(0.05)
    return "{PRICE}"

ALL = [price]
"""
OWN = ("--tools", "shop_tools:ALL")


@pytest.fixture
def cli(endpoint, monkeypatch, capsys, tmp_path):
    (tmp_path / "shop_tools.py").write_text(TOOLS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    endpoint.script = competent

    def cli(*args, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(args), *capsys.readouterr()

    return cli


def calls(folder):
    file = folder / "calls.txt"
    return file.read_text().split() if file.exists() else []


def test_the_default_pattern_goes_by_the_model_and_yields_to_a_choice(cli, monkeypatch):
    hosted = catalog._from_name("openai:scripted").model_copy(update={"extra_body": {}})
    monkeypatch.setattr(catalog, "_from_name", lambda name: hosted)

    def pattern(*flags):
        _, out, err = cli("run", "--json", *OWN, *flags, "What does a kiwi cost?")
        assert out, err
        return json.loads(out)["report"]["pattern"]

    assert pattern("--model", "local") == "plan_execute"
    assert pattern("--model", "local", "--pattern", "react") == "react"
    assert pattern("--thread", "t") == pattern("--thread", "t", "--model", "local") == "react"


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_the_answer_is_alone_on_standard_output(cli, endpoint, pattern):
    endpoint.script = lambda body: competent(body, pattern)
    status, out, err = cli("run", "--pattern", pattern, *OWN, "What does a kiwi cost?")
    assert (status, out) == (0, f"It costs {PRICE}.\n")
    assert "openai:gpt-6-luna (OPENAI_API_KEY is set)" in err and f"done: {PRICE}" in err


def test_json_with_documents(cli, endpoint, tmp_path):
    (tmp_path / "茶.md").write_text("绿茶每盒 68 元。", encoding="utf-8")
    endpoint.script = [plan(step(1, "search_docs", query="绿茶")), "68 元"]
    status, out, _ = cli("run", "--pattern", "rewoo", "--docs", ".", "--json", "绿茶多少钱？")
    printed = json.loads(out)
    assert (status, printed["answer"]) == (0, "68 元")
    assert printed["report"]["steps"][0]["result"] == [
        {"file": "茶.md", "text": "绿茶每盒 68 元。"}
    ]


def test_a_partial_answer_and_an_error_have_their_status(cli, endpoint):
    endpoint.script = lambda body: Say("")
    assert cli("run", "hi")[0] == 3
    endpoint.script = lambda body: Fail(401)
    status, out, err = cli("run", "hi")
    assert (status, out) == (1, "") and "OPENAI_API_KEY" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        ((), 2, "required"),
        (("run",), 2, "QUESTION"),
        (("run", " "), 2, "empty"),
        (("run", "--pattern", "tree", "hi"), 2, "Choose from react"),
        (("run", "--docs", "missing", "hi"), 2, "no folder"),
        (("run", "--tools", "shop_tools", "hi"), 2, "module:name"),
        (("run", "--tools", "missing:x", "hi"), 2, "Cannot import missing"),
        (("run", "--tools", "shop_tools.py:x", "hi"), 2, "has no 'x'"),
        (("run", "--tools", "shop_tools:time", "hi"), 2, "named function"),
        (("run", "--approve-tool", "mail", "hi"), 2, "'mail'"),
        (("run", "--model", "kimi:k", "hi"), 1, "MOONSHOT_API_KEY"),
        (("run", "--plan", "shop_tools.py", "hi"), 2, "Cannot read the plan"),
        (("run", "--save-plan", "missing/plan.json", "hi"), 2, "check its folder"),
        (("run", "--pattern", "react", "--save-plan", "p", "hi"), 2, "makes no plan"),
        (("resume", "nothing"), 2, "no thread"),
    ],
)
def test_a_mistake_gets_one_line(cli, args, status, words):
    got, out, err = cli(*args)
    assert (got, out, err.count("\n")) == (status, "", 1) and words in err


@pytest.mark.parametrize(
    ("pattern", "typed", "made", "status"),
    [
        ("react", "what?\na\n", ["kiwi"], 0),
        ("react", 'e\nnot json\ne\n{"item": "plum"}\n', ["plum"], 0),
        ("rewoo", "y\n", ["kiwi"], 0),
        ("rewoo", "r\n\n", [], 3),
        ("hybrid", "a\na\n", ["kiwi"], 0),
        ("hybrid", "a\n", [], 4),
    ],
)
def test_approval_at_the_terminal(cli, tmp_path, pattern, typed, made, status):
    got, *_ = cli("run", "--approve", "--pattern", pattern, *OWN, "A kiwi?", typed=typed)
    assert (got, calls(tmp_path)) == (status, made)


def test_a_paused_thread_resumes_with_its_options(cli, tmp_path):
    status, _, err = cli(
        "run", "--thread", "my shop", "--approve", "--pattern", "rewoo", *OWN, "A kiwi?"
    )
    assert status == 4 and "forethought resume 'my shop'" in err
    assert cli("resume", "my shop", typed="a\n")[:2] == (0, f"It costs {PRICE}.\n")
    assert cli("resume", "my shop")[:2] == (0, f"It costs {PRICE}.\n")
    assert calls(tmp_path) == ["kiwi"]


def test_a_chat_and_a_thread_remember(cli, endpoint):
    endpoint.script = ["one", Fail(400), "two", "three"]
    status, out, _ = cli("chat", "--thread", "t", typed="first\n\nbroken\nsecond\n")
    assert (status, out) == (0, "one\ntwo\n")
    cli("run", "--thread", "t", "third")
    assert all(word in text_of(endpoint.requests[-1]) for word in ("first", "one", "two", "third"))


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_thread_resumes_after_a_signal(cli, endpoint, tmp_path, name):
    items = ("kiwi", "slow", "plum")
    endpoint.script = [
        plan(*(step(n, "price", item=item) for n, item in enumerate(items, 1))),
        "end",
    ]
    command = [
        sys.executable,
        "-m",
        "forethought",
        "run",
        "--thread",
        "t",
        "--pattern",
        "plan_execute",
    ]
    process = subprocess.Popen(
        [*command, *OWN, "Prices?"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while "slow" not in calls(tmp_path) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    finally:
        process.kill()
    (tmp_path / "go").touch()
    assert cli("resume", "t")[:2] == (0, "end\n")
    assert calls(tmp_path) == ["kiwi", "slow", "slow", "plum"]


def test_the_live_view_shows_each_steps_state_as_text(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "150")
    with View() as view:
        view.show({"type": "plan_made", "plan": plan(step(1, "a"), step(2, "b"))})
        view.show({"type": "step_finished", "id": "E1", "result": "[red]x[/] \x1b]0;title\x07"})
    screen = capsys.readouterr().err
    assert all(text in screen for text in ("done", "planned", "[red]x[/]", r"\x1b]0;title"))
    assert harmless("a\r\nb\rc") == "a\nb\\rc"


@pytest.mark.parametrize("is_terminal", "01")
def test_a_program_is_listed_once_with_its_lines(monkeypatch, capsys, is_terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    program = {"id": "E1", "code": "for n in [1, 2]:  # [red]\x07\n    pay(n)"}
    with View() as view:
        view.show({"type": "plan_made", "plan": plan(program)})
        view.show({"type": "step_started", "id": "E1", "goal": f"code\n{program['code']}"})
    screen = capsys.readouterr().err
    assert "    for n in [1, 2]:  # [red]\\x07" in screen and "        pay(n)" in screen
    assert screen.count("pay(n)") == 1 and "code (+2 lines)" in screen


def test_help_and_import_load_nothing_heavy():
    program = "import sys, forethought.cli.main; sys.exit('langgraph' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_plan_is_saved_edited_and_run_again(cli, endpoint, tmp_path):
    assert cli("run", *OWN, "--save-plan", "plan.json", "A kiwi?")[0] == 0
    text = (tmp_path / "plan.json").read_text().replace("kiwi", "{{input.fruit}}")
    (tmp_path / "plan.json").write_text(text, encoding="utf-16")
    assert cli("run", *OWN, "--plan", "plan.json", "--input", "fruit=a=b", "And that?")[0] == 0
    assert (calls(tmp_path), len(endpoint.requests)) == (["kiwi", "a=b"], 3)
    status, _, err = cli("run", *OWN, "--plan", "plan.json", "And that?")
    assert status == 2 and "'fruit'" in err
    _, _, err = cli("run", *OWN, "--plan", "plan.json", "--input=fruit=a", "--input=size=3", "And?")
    assert "--input size is not used" in err and "--input fruit" not in err


def test_help_names_every_pattern(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    assert f"one of {', '.join(PATTERNS)} (" in " ".join(capsys.readouterr().out.split())


def test_a_pause_that_the_graph_no_longer_has_is_not_taken_for_the_end(cli, endpoint, tmp_path):
    """A tool that has become read-only leaves `--approve` nothing to ask about."""
    marked = "from forethought import tool_options\nprice = tool_options(read_only=True)(price)\n"
    endpoint.script = ["Hello.", Say(calls=[("price", {"item": "kiwi"})])]
    assert cli("run", "--thread=t", *OWN, "--approve", "Hi")[0] == 0
    status, out, err = cli("resume", "t")
    assert (status, out) == (0, "Hello.\n") and "had finished" in err
    assert cli("run", "--thread=t", "What does a kiwi cost?")[0] == 4
    (tmp_path / "shop_tools.py").write_text(f"{TOOLS}{marked}ALL = [price]\n")
    del sys.modules["shop_tools"]
    status, out, err = cli("resume", "t")
    assert (status, out, calls(tmp_path)) == (2, "", []) and "'approval'" in err
