import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forethought.cli.main import main
from tests.endpoint import Say

RISE = "UPDATE products SET price = price * 1.1 WHERE name = 'tea'"
DATABASE = ("--database", "shop.db", "--write-database")
FOLDER = ("--files", "notes", "--write-files")


def obedient(body):
    """The question is the call to make, as JSON, or else needs none."""
    last = body["messages"][-1]
    if last["role"] == "tool" or not last["content"].startswith("["):
        return Say("Done.")
    return Say(calls=[tuple(json.loads(last["content"].splitlines()[0]))])


def sql(statement):
    return json.dumps(["query_database", {"sql": statement}])


def write(path, content):
    return json.dumps(["write_file", {"path": path, "content": content}])


def holds(path, condition):
    return f"SELECT content {condition} FROM files WHERE path = '{path}'"


@pytest.fixture
def cli(endpoint, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    endpoint.script = obedient
    Path("notes").mkdir()
    Path("notes/todo.txt").write_bytes("买茶和咖啡，然后回家做饭。\r\n".encode("gb18030"))
    Path("notes/logo.png").write_bytes(b"\x89PNG\0\0\xff")

    def cli(rows, *flags):
        with Path("tasks.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("question", "answer", "Check"), *rows])
        return main(["compare", "tasks.csv", "--patterns", "react", *flags]), *capsys.readouterr()

    # It stays open, so its rows are still in the write-ahead log.
    with closing(sqlite3.connect("shop.db")) as cli.shop:
        cli.shop.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE products (name TEXT, price REAL);"
            "INSERT INTO products VALUES ('tea', 3), ('jam', 4);"
        )
        yield cli


def marks():
    with Path("tasks-comparison/results.csv").open(encoding="utf-8-sig") as file:
        return [(row["result"], row["wrong_change"]) for row in csv.DictReader(file)]


def test_each_run_changes_its_own_database(cli):
    cases = {
        (sql(RISE.replace("* 1.1", "+ price / 10")), "", RISE): ("right", "no"),
        (sql("UPDATE products SET price = price * 1.1"), "", RISE): ("wrong", "yes"),
        (sql("SELECT * FROM products"), "Done", RISE): ("wrong", "no"),
        (sql(RISE), "", "SELECT round(min(price), 2) = 3.3 FROM products"): ("right", "no"),
        (sql(RISE), "3.3", RISE): ("wrong", "no"),
        (sql("DROP TABLE products"), "", "SELECT count(*) = 1 FROM products"): ("wrong", "yes"),
        (sql(RISE), "", "Unchanged"): ("wrong", "yes"),
        ("Thanks.", "", "unchanged"): ("right", "no"),
        (sql(RISE), "Done", ""): ("right", ""),
    }  # fmt: skip
    status, out, err = cli(cases, *DATABASE, "--repeat", "2")
    assert status == 0 and marks() == [mark for mark in cases.values() for _ in range(2)]
    assert cli.shop.execute("SELECT price FROM products").fetchall() == [(3,), (4,)]
    assert "its own copy of" in err and "no copy" not in err and "does not get" not in err
    assert "Wrong changes" in out and "6 to 8" in out and "(doing nothing)" in out


def test_saved_verdicts_hold_until_the_original_changes(cli):
    rows = [(sql(RISE), "", RISE)]
    cli(rows, *DATABASE)
    assert "1 already done" in cli(rows, *DATABASE)[2] and marks() == [("right", "no")]
    cli.shop.executescript("DELETE FROM products WHERE name = 'jam'")
    assert "About to make 1 run " in cli(rows, *DATABASE)[2]


def test_each_run_changes_its_own_folder(cli):
    Path("notes/same.txt").symlink_to(Path("notes/todo.txt").resolve())
    cases = {
        (write("a/b.txt", "hi"), "", "INSERT INTO files VALUES ('a/b.txt', 'hi')"): ("right", "no"),
        (write("c.txt", "hi"), "", holds("c.txt", "= 'ho'")): ("wrong", "yes"),
        (write("same.txt", "hi"), "", holds("todo.txt", "= 'hi'")): ("right", "no"),
        ("Thanks.", "", holds("todo.txt", "LIKE '买茶%'")): ("right", "no"),
    }  # fmt: skip
    assert cli(cases, *FOLDER, *DATABASE)[0] == 0 and marks() == list(cases.values())
    assert {path.name for path in Path("notes").iterdir()} == {"todo.txt", "logo.png", "same.txt"}
    assert Path("notes/todo.txt").read_bytes() != b"hi"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("SELECT cost = 3 FROM products", "no such column: cost"),
        ("SELECT price FROM products", "not true or false"),
        ("tea costs more", "syntax error"),
        ("VACUUM INTO 'leak.db'", "authoriz"),
    ],
)
def test_a_bad_check_is_refused_before_any_run(cli, endpoint, check, words):
    status, _, err = cli([("Hi.", "", "unchanged"), ("Ho.", "", check)], *DATABASE)
    assert (status, endpoint.requests) == (2, []) and "task 2" in err and words in err
    assert not Path("leak.db").exists()


def test_it_says_what_cannot_be_copied_or_checked(cli):
    Path("mail.py").write_text("def send(to: str) -> str:\n    return to\n")
    err = cli([("Hi.", "Done", "unchanged")], "--tools", "mail.py:send")[2]
    first = err.partition("[1/1]")[0]
    assert "no copy can be made: send" in first and "checks are not used" in first


def test_an_environment_of_ones_own(cli):
    Path("world.py").write_text(
        "import contextlib\n\n@contextlib.contextmanager\ndef opened(task):\n"
        "    yield [], lambda answer: answer == task.extra['Check']\n"
    )
    assert (
        cli([("Hi.", "", "Done."), ("Ho.", "", "No.")], "--environment", "world.py:opened")[0] == 0
    )
    assert [mark[0] for mark in marks()] == ["right", "wrong"]
