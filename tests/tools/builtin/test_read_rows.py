import pytest
from langchain_core.tools import ToolException

from forethought import create_file_tools, create_read_rows, create_rewoo
from forethought.testing import ScriptedModel
from tests.helpers import plan, results, run, step
from tests.tables import delimited, workbook


def total(rows: list[dict]) -> float:
    """Add up the amounts."""
    return sum(row["amount"] for row in rows)


def test_a_later_step_gets_every_row(tmp_path, mode):
    rows = [(f"{n:05}", f"{n:,}.25".translate({44: ".", 46: ","})) for n in range(3100)]
    text = delimited([("Sales",), (), ("id", "amount"), *rows], ";")
    (tmp_path / "sales.csv").write_text(text, encoding="utf-16")
    steps = plan(step(1, "read_rows", path="sales.csv"), step(2, "total", rows="#E1"))
    graph = create_rewoo(ScriptedModel([steps, "Done."]), [create_read_rows(tmp_path), total])
    found, summed = results(run(graph, way=mode)).values()
    assert found[1234] == {"id": "01234", "amount": 1234.25}
    assert summed == sum(range(3100)) + 775


def test_it_stays_inside_and_explains_itself(tmp_path):
    (folder := tmp_path / "box").mkdir()
    for path in (tmp_path / "outside.csv", folder / ".hidden.csv"):
        path.write_text("a\n1\n")
    (folder / "two.xlsx").write_bytes(workbook(A=[("a",), (1,)], B=[("b",), (2,)]))
    read_rows = create_read_rows(folder)
    assert read_rows.metadata["read_only"]
    assert read_rows.invoke({"path": "two.xlsx", "sheet": "B"}) == [{"b": 2}]
    for path, words in {
        "../outside.csv": "outside the folder",
        ".hidden.csv": "hidden",
        "no.csv": "There is no 'no.csv'",
        "two.xlsx": r"^Cannot read 'two.xlsx': .* Choose with sheet\.$",
    }.items():
        with pytest.raises(ToolException, match=words):
            read_rows.invoke({"path": path})
    with pytest.raises(ToolException, match="read_rows reads those"):
        create_file_tools(folder)[0].invoke({"path": "two.xlsx"})
