import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.tools import ToolException

from forethought import ConfigurationError, create_search_docs
from forethought.tools.builtin.documents import index, storage
from forethought.tools.builtin.documents.store import Store
from forethought.tools.toolbox import Tool
from tests.documents import pdf

FILES = {
    "boats.md": "# Kestrel\n\nShe carries 215 passengers.\n\n"
    "# Halcyon\n\nShe carries 128 passengers.",
    "deep/茶.TXT": "青岚茶园在杭州。\n\n白鹭茶园在成都，养了一只猫。",
    "other.txt": "The office opens at nine.",
    "crew.md": "## Ada Lovelace\n\n## Bob Stone\n\nCook.",
    "skipped.csv": "Kestrel,1",
    ".hidden/a.md": "The office is secret.",
}
OFFICE = [{"file": "other.txt", "text": "The office opens at nine."}]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FORETHOUGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return tmp_path / "notes"


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read. One that is in `faults` raises that, once."""

    class Reads(list):
        faults = {}  # noqa: RUF012

    def noting(path):
        if path.name in names.faults:
            raise names.faults.pop(path.name)
        names.append(path.name)
        return read(path)

    names, read = Reads(), index.read_blocks
    monkeypatch.setattr(index, "read_blocks", noting)
    return names


def search(folder, query="office"):
    return create_search_docs(folder).invoke(query)


@pytest.mark.parametrize(
    ("query", "file", "start"),
    [
        ("How many passengers does the Halcyon carry?", "boats.md", "Halcyon: She carries 128"),
        ("Lovelace", "crew.md", "Ada Lovelace"),
        ("opening", "other.txt", "The office"),
        ("成都", "deep/茶.TXT", "白鹭"),
        ("猫", "deep/茶.TXT", "白鹭"),
        ("青岚茶园在哪里？", "deep/茶.TXT", "青岚"),
        ('kestrel" OR NEAR(* -', "boats.md", "Kestrel"),
    ],
)
def test_the_best_passage_comes_first_with_its_file(folder, query, file, start):
    best = search(folder, query)[0]
    assert best["file"] == file and best["text"].startswith(start)


def test_a_long_file_is_searched_in_passages(folder):
    (folder / "a.md").write_text("Filler words here. " * 3000 + "The code is 4217.")
    (found,) = search(folder, "code")
    assert "4217" in found["text"] and len(found["text"]) < 1000


def test_a_wrong_folder_is_named(tmp_path, folder):
    for wrong in (tmp_path / "missing", ""):
        with pytest.raises(ConfigurationError, match="no folder"):
            create_search_docs(wrong)
    (tmp_path / "empty").mkdir()
    with pytest.raises(ConfigurationError, match=r"no \.txt.*\.pdf"):
        create_search_docs(tmp_path / "empty")
    tool = create_search_docs(folder)
    folder.rename(tmp_path / "moved")
    with pytest.raises(ToolException, match="gone"):
        tool.invoke("office")


def test_a_first_indexing_has_longer_than_other_tools(folder):
    tool = Tool(create_search_docs(folder))
    assert tool.spec.read_only and tool.timeout == 3600


def test_the_index_is_kept_in_the_cache_and_only_changes_are_read(folder, reads, cache):
    before = set(folder.rglob("*"))
    assert search(folder) == search(folder) == OFFICE
    assert len(reads) == 4 and set(folder.rglob("*")) == before
    assert len(list(cache.rglob("*.sqlite"))) == 1
    reads.clear()
    tool = create_search_docs(folder)
    (folder / "other.txt").write_text("The office opens at five.")
    assert tool.invoke("office")[0]["text"].endswith("five.") and reads == ["other.txt"]
    (folder / "other.txt").rename(folder / "hours.txt")
    assert [each["file"] for each in tool.invoke("office")] == ["hours.txt"]
    (folder / "hours.txt").unlink()
    with pytest.raises(ToolException, match=r"Nothing .* words\.$"):
        tool.invoke("office")


@pytest.mark.skipif(sys.platform == "win32", reason="It keeps no time of the last change.")
def test_a_change_that_keeps_the_size_and_the_time_is_seen(folder):
    path = folder / "other.txt"
    status, _ = path.stat(), search(folder)
    path.write_text("The office opens at five.")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert search(folder)[0]["text"].endswith("five.")


def test_a_folder_that_is_slow_to_list_is_not_listed_for_each_search(folder, monkeypatch):
    monkeypatch.setattr(index, "_SLOW_LISTING_SECONDS", -1)
    monkeypatch.setattr(index, "_SLOW_LISTING_REUSE", 1e12)
    tool = create_search_docs(folder)
    tool.invoke("office")
    (folder / "new.txt").write_text("The office opens at five.")
    assert tool.invoke("office") == OFFICE and len(search(folder)) == 2


def test_ties_do_not_depend_on_the_order_of_indexing(folder):
    for name in ("deep/a.md", "z.md", "y.md", "x.md"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Quince." if "/" in name else "Quince jam.")
        found = search(folder, "quince")
    assert [each["file"] for each in found] == ["x.md", "y.md", "z.md"]


def test_a_stopped_indexing_goes_on_where_it_was(folder, reads, monkeypatch):
    monkeypatch.setattr(index, "_BATCH_SECONDS", 0)
    reads.faults["other.txt"] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        search(folder)
    assert search(folder) == OFFICE
    assert reads == ["boats.md", "crew.md", "other.txt", "茶.TXT"]


def test_a_file_that_could_not_be_opened_is_tried_again(folder, reads, caplog):
    reads.faults["other.txt"] = PermissionError(13, "Permission denied")
    tool = create_search_docs(folder)
    with pytest.raises(ToolException, match=r"Could not be read: other\.txt"):
        tool.invoke("office")
    assert tool.invoke("office") == OFFICE and "Permission denied" in caplog.text


def other_tables(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE files (other)")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\7")),
        other_tables,
        Path.unlink,
    ],
)
def test_a_damaged_index_is_made_again(folder, cache, reads, damage):
    tool = create_search_docs(folder)
    tool.invoke("office")
    damage(*cache.rglob("*.sqlite"))
    assert tool.invoke("office") == search(folder) == OFFICE and len(reads) == 8


def test_an_unwritable_cache_falls_back_to_memory(folder, cache, reads, caplog):
    cache.write_text("a file, where a folder should be")
    tool = create_search_docs(folder)
    assert tool.invoke("office") == tool.invoke("office") == OFFICE and len(reads) == 4
    assert caplog.text.count("in memory") == 1


def test_an_index_that_stays_locked_is_left_alone(folder, cache, monkeypatch):
    monkeypatch.setattr(storage, "_LOCK_SECONDS", 0.01)
    search(folder)
    (path,) = cache.rglob("*.sqlite")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert search(folder) == OFFICE and path.exists()


def test_another_version_has_its_own_index_and_an_unused_one_goes(folder, cache, monkeypatch):
    search(folder)
    (old,) = cache.rglob("*.sqlite")
    monkeypatch.setattr(storage, "_version", lambda: "next")
    assert search(folder) == OFFICE and len(list(cache.rglob("*.sqlite"))) == 2
    os.utime(old, (0, 0))
    assert search(folder) == OFFICE and not old.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name.")
def test_names_that_are_not_utf8_and_links_that_lead_nowhere(folder):
    for name in (b"caf\xe9.txt", b"caf\xe8.txt"):
        (folder / os.fsdecode(name)).write_text("Quince.")
    (folder / "dead.md").symlink_to(folder / "nothing")
    (folder / "loop.md").symlink_to(folder / "loop.md")
    (folder / "up").symlink_to(folder)
    assert len(search(folder, "quince")) == 2


def test_processes_and_threads_share_one_index(folder, reads, caplog):
    for number in range(20):
        (folder / f"{number}.pdf").write_bytes(pdf([f"Crate {number} is full."]))
    script = (
        "import sys; from forethought import create_search_docs;"
        "from forethought.tools.builtin.documents import index;"
        "index._BATCH_SECONDS = 0; tool = create_search_docs(sys.argv[1]);"
        "print(flush=True); print(len(tool.invoke('office')))"
    )
    command = [sys.executable, "-c", script, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(search, [folder] * 3)) == [OFFICE] * 3
        assert other.stdout.read().strip() == b"1"
    reads.clear()
    assert [each["file"] for each in search(folder, "17")] == ["17.pdf"]
    assert not reads and not caplog.text


def test_passages_with_some_words_count_only_where_none_has_all(tmp_path):
    notes = ["The Tern was built in 1990.", "The Tern is red.", "The Auk is old.", *"abcdef"]
    (tmp_path / "ships.txt").write_text("\n\n".join(notes), encoding="utf-8")
    search = create_search_docs(tmp_path)
    assert [found["text"] for found in search.invoke("Tern red")] == [notes[1]]
    assert {found["text"] for found in search.invoke("red Auk")} == set(notes[1:3])


@pytest.fixture
def ships(tmp_path):
    (folder := tmp_path / "ships").mkdir()
    names = ["Gull", "Skua", "Tern", *(f"Ferry{number}" for number in range(9))]
    seats = (f"The {name} has {100 + number} seats." for number, name in enumerate(names))
    (folder / "fleet.txt").write_text("\n\n".join(seats))
    (folder / "crew.txt").write_text("Ada sails the Tern.\n\nBob sails the Gull.")
    return folder


def texts(folder, query):
    return [found["text"] for found in search(folder, query)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Ada seats", ["Ada sails the Tern.", "The Tern has 102 seats."]),
        ("Skua seats", ["The Skua has 101 seats."]),
        ("Ada salary", ["Ada sails the Tern."]),
    ],
)
def test_a_rare_word_leads_to_the_passage_with_the_missing_term(ships, query, expected):
    assert texts(ships, query) == expected


def test_equal_links_do_not_depend_on_the_order_of_indexing(ships):
    (ships / "b.txt").write_text("The Tern weighs 80 tons.")
    texts(ships, "Ada tons")
    (ships / "a.txt").write_text("The Tern loads 20 tons.")
    assert texts(ships, "Ada tons")[1] == "The Tern loads 20 tons."


def test_a_chance_link_does_not_displace_a_much_better_passage(ships):
    notes = [
        "Refunds are paid by Leeds.",
        "Leeds has a deadline for booking the summer party room and all of its chairs.",
        "Returns deadline: 30 days.",
    ]
    (ships / "shop.txt").write_text("\n\n".join(notes))
    assert set(texts(ships, "refund deadline")) == set(notes)


def test_terms_that_no_passage_has_are_not_tried_on_each_linked_passage(ships, monkeypatch):
    tried, terms_in = [], Store.terms_in

    def noting(store, row, terms):
        tried.append(row)
        return terms_in(store, row, terms)

    monkeypatch.setattr(Store, "terms_in", noting)
    assert texts(ships, "Ada salary") == ["Ada sails the Tern."] and len(tried) == 1


@pytest.mark.parametrize(
    ("name", "written", "shown"),
    [
        ("deep/c++.md", "# C++\n\n## Limits\n\nNo tabs.", "Limits: No tabs."),
        ("style.md", "# Rules\n\n## Style\n\nNo tabs.", "Rules > Style: No tabs."),
        ("style.md", "# Style\n\nNo tabs.", "Style: No tabs."),
        ("width.md", "width > 80 needs tabs.", "width > 80 needs tabs."),
    ],
)
def test_a_title_that_repeats_the_files_name_is_left_out(folder, name, written, shown):
    (folder / name).write_text(written)
    assert search(folder, "tabs") == [{"file": name, "text": shown}]
