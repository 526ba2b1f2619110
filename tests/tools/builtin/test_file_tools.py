import os
import sqlite3
import subprocess
import sys
import tarfile
import unicodedata
from contextlib import closing

import pytest
from langchain_core.tools import ToolException

from forethought import ConfigurationError, create_file_tools, create_rewoo
from forethought.testing import ScriptedModel
from tests.documents import pdf
from tests.helpers import plan, reason, results, run, step

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


class Files:
    def __init__(self, folder, **options):
        self.read, self.list, self.write = (
            lambda path=".", tool=tool, **args: tool.invoke({"path": path, **args})
            for tool in create_file_tools(folder, allow_writes=True, **options)
        )

    def paths(self, path=".", **args):
        return [file["path"] for file in self.list(path, **args)["files"]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "box" / "notes").mkdir(parents=True)
    (tmp_path / "box" / "notes" / "a.txt").write_text("inside")
    (tmp_path / "box-next").mkdir()
    (tmp_path / "box-next" / "secret.txt").write_text("outside")
    return tmp_path / "box"


@pytest.fixture
def files(folder):
    return Files(folder)


def assert_no_way_to(path, files, folder):
    for attempt in (files.read, files.list, lambda path: files.write(path, content="x")):
        with pytest.raises(ToolException, match="outside the folder"):
            attempt(path)
    assert sorted(p.name for p in folder.parent.iterdir()) == ["box", "box-next"]
    assert [p.read_text() for p in (folder.parent / "box-next").iterdir()] == ["outside"]


def test_writing_is_opt_in_and_only_the_readers_are_read_only(folder):
    assert [tool.name for tool in create_file_tools(folder)] == ["read_file", "list_files"]
    tools = create_file_tools(folder, allow_writes=True)
    assert [tool.metadata.get("read_only") for tool in tools] == [True, True, None]


def test_a_plan_lists_reads_and_writes(folder, mode):
    model = ScriptedModel(
        [
            plan(
                step(1, "list_files", pattern="*.txt"),
                step(2, "read_file", for_each="#E1.files", path="#item.path"),
                step(3, "write_file", path="out/报告.md", content="It says #E2[0].content"),
            ),
            "done",
        ]
    )
    result = run(create_rewoo(model, create_file_tools(folder, allow_writes=True)), way=mode)
    assert reason(result) == "done"
    assert results(result)["E3"] == {"path": "out/报告.md", "bytes": 14}
    assert (folder / "out" / "报告.md").read_text() == "It says inside"
    assert "-> {content: str, next_offset: int|null}" in model.requests[0].text


@pytest.mark.parametrize(
    "path",
    [
        "..",
        "../box-next/secret.txt",
        "..\\box-next\\secret.txt",
        "notes/../../new.txt",
        "missing/../../new.txt",
        "{parent}/box-next/secret.txt",
        "{parent}/box/../new.txt",
        "Z:\\new.txt",
    ],
)
def test_no_path_leads_out(path, files, folder):
    assert_no_way_to(path.format(parent=folder.parent), files, folder)


@posix
@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("../box-next/secret.txt", "link"),
        ("../box-next", "link/secret.txt"),
        ("../box-next", "link/new/deep.txt"),
        ("../dangling.txt", "link"),
        ("../dangling", "link/new.txt"),
        ("loop/../door", "link/secret.txt"),
    ],
)
def test_no_link_leads_out(target, path, files, folder):
    (folder / "link").symlink_to(target)
    (folder / "loop").symlink_to("loop")
    (folder / "door").symlink_to("../box-next")
    assert_no_way_to(path, files, folder)
    assert files.paths() == ["notes/a.txt"]


@posix
def test_links_inside_the_folder_and_to_it_work(folder, tmp_path):
    (folder / "short.txt").symlink_to("notes/a.txt")
    (folder / "notes" / "circle").symlink_to("..")
    (tmp_path / "alias").symlink_to(folder)
    files = Files(tmp_path / "alias")
    assert files.paths() == ["short.txt", "notes/a.txt"]
    files.write("short.txt", content="new")
    for path in (tmp_path / "alias/notes/a.txt", folder / "short.txt", "notes\\a.txt"):
        assert files.read(str(path))["content"] == "new"


def test_hidden_files_are_off_limits_unless_allowed(files, folder):
    (folder / ".env").write_text("KEY=1")
    assert files.paths() == ["notes/a.txt"]
    with pytest.raises(ToolException, match="hidden"):
        files.read(".env")
    with pytest.raises(ToolException, match="hidden"):
        files.write(".git/config", content="x")
    assert Files(folder, allow_hidden=True).read(".env")["content"] == "KEY=1"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("茶园在山上。\r\n明天采茶。", each) for each in ("utf-8-sig", "utf-16", "gb18030")),
        ("Café – 5 €", "cp1252"),
        ("", "utf-8"),
    ],
)
def test_peoples_encodings(text, encoding, files, folder):
    (folder / "t.txt").write_bytes(text.encode(encoding))
    assert files.read("t.txt") == {"content": text, "next_offset": None}


@pytest.mark.parametrize("text", ["第一行 line\n" * 40, "x" * 333])
def test_a_long_file_is_read_page_by_page(text, folder):
    files, pages, offset = Files(folder, max_chars=50), [], 0
    files.write("long.txt", content=text)
    while offset is not None:
        page, offset = files.read("long.txt", offset=offset).values()
        pages.append(page)
    assert "".join(pages) == text
    assert max(map(len, pages)) <= 50
    assert all(page.endswith("\n") == ("\n" in text) for page in pages)
    assert files.read("long.txt", length=1000)["content"] == text


def test_a_listing_has_pages_and_patterns(folder):
    files = Files(folder, max_files=2)
    for path in ("z.CSV", "notes/deep/b.csv"):
        files.write(path, content="1")
    assert files.list() == {
        "files": [{"path": "z.CSV", "bytes": 1}, {"path": "notes/a.txt", "bytes": 6}],
        "next_offset": 2,
    }
    assert files.paths(offset=2) == files.paths("notes", pattern="deep/*") == ["notes/deep/b.csv"]
    assert files.paths(pattern="**/*.csv") == ["z.CSV", "notes/deep/b.csv"]
    assert files.list(pattern="*.pdf") == {"files": [], "next_offset": None}


@pytest.mark.parametrize(
    ("action", "path", "args", "cause"),
    [
        ("read", "none.txt", {}, "no 'none.txt'. list_files"),
        ("read", "notes", {}, "is a folder"),
        ("read", "image.png", {}, "not text"),
        ("read", "big.txt", {}, "limit .max_bytes. is 100"),
        ("read", "notes/a.txt", {"offset": 7}, "only 6 characters"),
        ("read", "a\0b", {}, "Cannot read"),
        ("read", "n" * 5000, {}, "Cannot read"),
        ("list", "none", {}, "no 'none'"),
        ("list", "big.txt", {}, "Cannot list"),
        ("list", ".", {"pattern": "*.{md,txt}"}, "one call for each"),
        ("write", "notes", {"content": ""}, "is a folder"),
        ("write", "", {"content": ""}, "is a folder"),
        ("write", "new/", {"content": ""}, "no file name"),
        ("write", "big.txt/b", {"content": ""}, "is a file"),
        ("write", "b", {"content": "茶" * 40}, "120 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_says_why_and_not_where_the_folder_is(action, path, args, cause, folder):
    (folder / "image.png").write_bytes(bytes(range(1, 90)))
    (folder / "big.txt").write_text("x" * 101)
    with pytest.raises(ToolException, match=cause) as raised:
        getattr(Files(folder, max_bytes=100), action)(path, **args)
    assert str(folder) not in str(raised.value)


def test_binary_files_that_look_like_text_are_refused(files, folder):
    (folder / "a.pdf").write_bytes(pdf(["Tea"]))
    with closing(sqlite3.connect(folder / "a.db")) as database:
        database.execute("CREATE TABLE sales AS SELECT 120 AS amount")
    with tarfile.open(folder / "a.tar", "w") as archive:
        archive.add(folder / "notes")
    for name in ("a.pdf", "a.db", "a.tar"):
        with pytest.raises(ToolException, match="not text"):
            files.read(name)


@pytest.mark.parametrize("path", ["~", "~/a.txt", "~\\a.txt"])
def test_the_home_folder_is_outside(path, files, folder):
    assert_no_way_to(path, files, folder)
    assert files.write("~a.txt", content="x")["path"] == "~a.txt"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(files, folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolException, match="No space"):
        files.write("notes/a.txt", content="new")
    assert [path.read_text() for path in (folder / "notes").iterdir()] == ["inside"]


@posix
def test_a_write_respects_the_files_mode(files, folder):
    path = folder / "notes" / "a.txt"
    path.chmod(0o750)
    files.write("notes/a.txt", content="a\r\nb\n")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o750, b"a\r\nb\n")
    path.chmod(0o444)
    with pytest.raises(ToolException, match="read-only"):
        files.write("notes/a.txt", content="x")


@posix
def test_a_pipe_is_refused_without_waiting(files, folder):
    os.mkfifo(folder / "pipe")
    assert files.paths() == ["notes/a.txt"]
    with pytest.raises(ToolException, match="not an ordinary file"):
        files.read("pipe")
    with pytest.raises(ToolException, match="not an ordinary file"):
        files.write("pipe", content="x")


@pytest.mark.skipif(sys.platform != "linux", reason="names that are any bytes")
def test_every_listed_name_can_be_read(files, folder):
    for name in ("茶园".encode("gbk"), unicodedata.normalize("NFD", "café").encode(), b"a\\b"):
        (folder / os.fsdecode(name)).write_text("inside")
    assert "café" in files.paths()
    assert [files.read(path)["content"] for path in files.paths()] == ["inside"] * 4


@posix
def test_chinese_names_work_in_an_ascii_locale(folder):
    program = """
import sys
from forethought import create_file_tools
read, listing, write = create_file_tools(sys.argv[1], allow_writes=True)
write.invoke({"path": "\\u8336.txt", "content": "\\u8336"})
print(ascii(read.invoke(listing.invoke({})["files"][0]["path"])["content"]))
"""
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program, folder], env=env, text=True)
    assert printed.strip() == ascii("茶")
    assert (folder / "茶.txt").read_bytes() == "茶".encode()


@pytest.mark.parametrize(
    "options",
    [{"folder": "nowhere"}, {"folder": ""}, {"max_chars": 0}, {"allow_writes": "false"}],
)
def test_bad_options_are_named(options, folder):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        create_file_tools(**{"folder": folder, **options})
