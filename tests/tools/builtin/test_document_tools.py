import pytest
from langchain_core.tools import ToolException

from forethought import create_document_tools, create_search_docs
from forethought.cli.choices import Choices
from tests.documents import pdf

FEES = [f"Clause {number}: a fee of {number}0 euros is due." for number in range(1, 7)]
CONTRACT = "\n\n".join(f"{fee}\n\n{'The parties agree. ' * 30}".strip() for fee in FEES)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FORETHOUGHT_CACHE", str(tmp_path / "cache"))
    (notes := tmp_path / "notes" / "deep").mkdir(parents=True)
    (notes / "cafe\u0301.pdf").write_bytes(pdf(["Open at nine."]))
    for name in ("contract.md", ".secret.md", "table.csv", "../outside.md"):
        (notes.parent / name).write_text(CONTRACT)
    return notes.parent


def test_a_search_says_when_a_file_has_more_matches(folder):
    search, _, read = create_document_tools(folder)
    assert [each["more_matches"] for each in search.invoke("fees")] == [True] * 3
    assert search.invoke("fee 40") == [{"file": "contract.md", "text": FEES[3]}]
    assert read.invoke({"file": "contract.md", "about": "fees"})["content"] == "\n\n".join(FEES)
    for whole in (create_document_tools(folder, max_results=6)[0], create_search_docs(folder)):
        assert {key for each in whole.invoke("fees") for key in each} == {"file", "text"}


def test_documents_are_listed_and_read_in_pages(folder):
    _, listed, read = create_document_tools(folder, max_files=1, max_chars=500)
    files = [{"path": "contract.md", "bytes": len(CONTRACT)}]
    assert listed.invoke({}) == {"files": files, "next_offset": 1}
    assert listed.invoke({"offset": 1}) == listed.invoke({"pattern": "*.PDF"})
    assert read.invoke({"file": "deep\\caf\xe9.pdf"})["content"] == "Open at nine."
    text, offset = "", 0
    while offset is not None:
        page = read.invoke({"file": "contract.md", "offset": offset})
        assert len(page["content"]) <= 500
        text, offset = text + page["content"], page["next_offset"]
    assert text == CONTRACT


def test_only_what_is_listed_is_read(folder):
    read = create_document_tools(folder)[2]
    for name in ("../outside.md", str(folder.parent / "outside.md"), ".secret.md", "table.csv"):
        with pytest.raises(ToolException, match="list_docs gives"):
            read.invoke({"file": name})
    with pytest.raises(ToolException, match="Try other words"):
        read.invoke({"file": "contract.md", "about": "zebra"})
    (folder / "bad.docx").write_text("not Word")
    for about in ("", "fee"):
        with pytest.raises(ToolException, match="damaged"):
            read.invoke({"file": "bad.docx", "about": about})


def test_the_flag_offers_all_three_and_marks_those_that_give_text(folder):
    toolbox = Choices({"docs": str(folder), "files": str(folder)}).toolbox()
    assert {"search_docs", "list_docs", "read_doc", "read_rows"} <= toolbox.read_only
    assert toolbox.specs["search_docs"].passages and toolbox.specs["read_doc"].passages
