"""The command line in the C locale, with Python's own UTF-8 fallbacks off."""

import os
import subprocess
import sys

import pytest

from tests.endpoint import text_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="arguments are not bytes there")
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def cli(endpoint, tmp_path):
    def cli(*args, typed=""):
        command = [sys.executable, "-m", "forethought", *map(str.encode, args), "--model=openai:m"]
        env = {**os.environ, **C_LOCALE, "OPENAI_BASE_URL": endpoint.url}
        done = subprocess.run(
            command, cwd=tmp_path, env=env, input=typed.encode(), capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    endpoint.script = lambda body: "68"
    return cli


def test_questions_and_a_threads_name_may_be_chinese(cli, endpoint):
    cli("run", "--thread=茶", "红茶多少钱？")
    cli("chat", "--thread=茶", typed="绿茶呢？\n")
    heard = text_of(endpoint.requests[-1])
    assert "红茶多少钱？" in heard and "绿茶呢？" in heard


def test_a_chinese_answer_is_printed_as_it_is(cli, endpoint):
    endpoint.script = lambda body: "六十八元"
    assert cli("run", "红茶多少钱？").decode() == "六十八元\n"


def test_a_column_may_be_named_in_chinese(cli, tmp_path):
    (tmp_path / "tasks.csv").write_text("甲,乙\n红茶多少钱？,68\n", encoding="utf-8")
    columns = "--question-column=甲", "--answer-column=乙"
    assert b"1/1" in cli("compare", "tasks.csv", "--patterns=direct", *columns)
