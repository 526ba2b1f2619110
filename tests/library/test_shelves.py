"""Entries in a folder and in a store: joined, named when damaged, shared, and kept apart."""

import json
import subprocess
import sys

import pytest
from langgraph.store.memory import InMemoryStore

from forethought import ConfigurationError, PlanLibrary
from forethought.library import folder
from tests.library.test_evidence import call, calls, renewing


@pytest.fixture(params=["folder", "store"])
def place(request, tmp_path):
    return tmp_path / "plans" if request.param == "folder" else InMemoryStore()


def names(library, **more):
    return [entry["name"] for entry in library.entries(**more)]


def test_a_second_wording_joins_its_entry_whatever_the_program_calls_things(place):
    library = PlanLibrary(place)
    library.add("Renew Pia's loans", calls({"code": "who = 'Pia'\nrenew(name=who)"}))
    library.add("Jon Aker needs more time", calls({"code": "m = 'Jon Aker'\nrenew(name=m)  # ok"}))
    library.add("Renew Ada's loans.", calls({"code": "who = 'Ada'\nrenew(name=who)"}))
    (entry,) = PlanLibrary(place).entries()
    assert entry["wordings"] == ["Renew {who}'s loans", "{who} needs more time"]


def test_a_wording_belongs_to_the_plan_that_it_was_last_added_with(place):
    library = PlanLibrary(place)
    library.add("Renew Pia's loans", calls(call("old", name="Pia")))
    library.add("Renew Jon's loans", calls(call("new", name="Jon")))
    library.add("Renew loans for Jon", calls(call("other", name="Jon")))
    assert [e["plan"]["steps"][0]["tool"] for e in library.entries()] == ["new", "other"]
    library.remove("renew-loans")
    assert len(library.entries()) == 1
    for name in ("renew-loans", "../plans"):
        with pytest.raises(ConfigurationError, match="no entry named"):
            library.remove(name)


def test_one_library_sees_what_another_adds_and_removes(place):
    first, second = PlanLibrary(place), PlanLibrary(place)
    assert not second.shelf().cards()
    first.add("Renew Pia's loans", renewing("Pia"))
    assert list(second.shelf().cards()) == ["renew-loans"]
    first.remove("renew-loans")
    assert not second.shelf().cards()


def test_a_tenant_has_only_its_own_entries():
    store = InMemoryStore()
    PlanLibrary(store, namespace=("ada", "plans")).add("Renew Pia's loans", renewing("Pia"))
    library = PlanLibrary(store, namespace=lambda runtime: runtime.context["user"])
    assert names(library, namespace=("ada", "plans")) == ["renew-loans"]
    assert names(library, namespace="ada") == names(PlanLibrary(store)) == []
    with pytest.raises(ConfigurationError, match="whose entries"):
        library.entries()


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("<<<<<<< HEAD", "cannot be read as JSON"),
        ("null", "no JSON object"),
        ('{"version": 9}', "newer Forethought"),
        (
            '{"version": 1, "wordings": ["Go {x}"], "inputs": {}, "plan": {"version": 1, "steps": []}}',
            "agree",
        ),
        (
            '{"version": 1, "wordings": ["Go"], "inputs": {}, "plan": {"steps": [{"args": 3}]}}',
            "id",
        ),
    ],
)
def test_a_damaged_entry_is_named_and_skipped_and_left_as_it_is(tmp_path, caplog, text, why):
    damaged = tmp_path / "renew-loans.json"
    damaged.write_text(text)
    library = PlanLibrary(tmp_path)
    library.add("Renew Pia's loans", renewing("Pia"))
    assert len(library.entries()) == 1 and damaged.read_text() == text
    assert caplog.text.count(str(damaged)) == 1 and why in caplog.text


def test_a_file_has_its_program_by_lines_and_reads_the_same_once_an_editor_has_saved_it(tmp_path):
    entry = PlanLibrary(tmp_path).add(
        "续借张三的图书", calls({"code": "a = '张三'\nrenew(name=a)"})
    )
    (file,) = tmp_path.glob("*.json")
    text = file.read_text(encoding="utf-8")
    assert json.loads(text)["plan"]["steps"][0]["code"] == ["a = inputs['a']", "renew(name=a)"]
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert PlanLibrary(tmp_path).entries() == [entry]


def test_a_large_library_is_opened_from_its_index_and_still_sees_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_BATCH", 2)
    for n in "abcde":
        PlanLibrary(tmp_path).add(f"Run job{n}", calls(call(n)))
    (tmp_path / "run-joba.json").unlink()
    shelf, read = PlanLibrary(tmp_path).shelf(), []
    monkeypatch.setattr(
        shelf, "_load", lambda name, load=shelf._load: read.append(name) or load(name)
    )
    assert sorted(shelf.cards()) == [f"run-job{n}" for n in "bcde"] and len(read) < 4


def test_processes_lose_no_entry_and_no_count(tmp_path):
    script = """
import sys
from forethought import PlanLibrary
from forethought.library.upkeep import count_use
library = PlanLibrary(sys.argv[1])
for n in range(20):
    steps = [{"id": "E1", "tool": "renew", "args": {"name": "Pia"}}]
    library.add(f"Renew Pia's {sys.argv[2]}{n}", {"version": 1, "steps": steps}, name="renew")
    count_use(library.shelf(), "renew", {})
"""
    running = [subprocess.Popen([sys.executable, "-c", script, tmp_path, word]) for word in "ab"]
    assert [each.wait() for each in running] == [0, 0]
    (entry,) = PlanLibrary(tmp_path).entries()
    assert (entry["uses"], len(entry["wordings"])) == (40, 40)
