import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import forethought
from forethought.cli.main import main
from tests.comparing import adder, asked, sums
from tests.endpoint import SILENCE, Fail, Say

COMMAND = ("compare", "tasks.csv", "--patterns", "react,rewoo")


@pytest.fixture
def cli(endpoint, monkeypatch, capsys, tmp_path):
    rows = [("Question", "Answer"), *sums(2), ("What is 3 plus 100?", 7)]
    (tmp_path / "tasks.csv").write_text("".join(f"{q};{a}\n" for q, a in rows))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    endpoint.script = adder
    return lambda *args: (main(args), *capsys.readouterr())


def test_json_then_the_table_from_the_same_runs(cli, endpoint, tmp_path):
    status, out, err = cli(*COMMAND, "--json")
    react = json.loads(out)["patterns"]["react"]
    assert (status, react["tasks"], react["correct"]) == (0, 3, 2) and react["cost_usd"] > 0
    assert "About to make 6 runs" in err and "[6/6] rewoo, task 3: wrong" in err
    status, out, err = cli(*COMMAND)
    assert (status, len(endpoint.requests)) == (0, 12) and "6 already done" in err
    assert "2/3    67% (21-94%)" in out and "too few" in out.splitlines()[-1]
    assert (tmp_path / "tasks-comparison" / "report.html").exists()


def test_the_exit_status_tells_how_far_it_got(cli, endpoint):
    priced = ("--model", "openai:own", "--price", "100,0")
    status, out, _ = cli(*COMMAND, *priced, "--max-cost-usd", "0.05")
    assert status == 3 and "$0.040 spent and 4 runs left" in out
    endpoint.script = lambda body: Fail(400, "\x1b[2Jno")
    status, out, err = cli(*COMMAND)
    assert status == 1 and "\x1b" not in out + err and "No run finished" in out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--patterns", "nope"), "Choose from"),
        (("--repeat", "0"), "repeat"),
        (("--price", "1"), "INPUT,OUTPUT"),
        (("--answer-column", "gold"), "no column 'gold'"),
        (("--out", "tasks.csv"), "--out"),
    ],
)
def test_a_bad_flag_is_a_usage_error(cli, endpoint, flags, words):
    status, out, err = cli(*COMMAND, *flags)
    assert (status, out, endpoint.requests) == (2, "", []) and words in err


def test_after_ctrl_c_another_process_carries_on(cli, endpoint, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "tea.md").write_text("Tea is 5.")
    command, hanging = (*COMMAND, "--docs", "notes"), threading.Event()

    def hang_on_the_second(body):
        if asked(body) == 1:
            return adder(body)
        hanging.set()
        return SILENCE

    endpoint.script = hang_on_the_second
    environment = {**os.environ, "PYTHONPATH": str(Path(forethought.__file__).parent.parent)}
    with subprocess.Popen(
        [sys.executable, "-m", "forethought", *command],
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert hanging.wait(90)
        process.send_signal(signal.SIGINT)
        err = process.communicate()[1]
    assert process.returncode == 130 and "carries on" in err and "Traceback" not in err
    endpoint.script = adder
    status, _, err = cli(*command)
    assert status == 0 and "About to make 4 runs" in err


def test_run_writes_a_report_even_of_a_failure(cli, endpoint, tmp_path):
    assert cli("run", "--report", "missing/run.html", "hi")[0] == 2 and not endpoint.requests
    endpoint.script = [Say(calls=[("calculator", {"expression": "6 * 7"})]), Fail(400, "broken")]
    assert cli("run", "--report", "run.html", "hi")[0] == 1
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "6 * 7" in page and "broken" in page


def test_a_template_is_previewed_and_then_asked(cli, endpoint, tmp_path):
    (tmp_path / "sums.csv").write_text("Body,Question,Kind,Answer\n7 less 2.,Left?,sum,5\n")
    endpoint.script = lambda body: Say("5")
    flags = ("sums.csv", "--patterns", "direct", "--question-template", r"{Body}\n{Question}")
    status, out, _ = cli("compare", *flags, "--preview")
    assert status == 0 and "7 less 2.\nLeft?" in out and not endpoint.requests
    status, _, err = cli("compare", *flags)
    assert status == 0 and "does not get: 'Kind'" in err
    assert "7 less 2.\nLeft?" in endpoint.requests[0]["messages"][-1]["content"]
