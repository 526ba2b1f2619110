import pytest
from langchain_core.tools import ToolException

from forethought import ConfigurationError, calculator, create_search_docs


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(48 + 12) / 5", 12),
        ("0.1 + 0.2", 0.3),
        ("2^10", 1024),
        ("2 * 3^2", 18),
        ("2 ** 100", 2**100),
        ("1.0001 ** 10000", 2.71814592682493),
        ("1,200 × 3 ÷ （１＋１）", 1800),
        ("max(1,200)", 200),
        ("max(1,200, 500)", 1200),
        ("round(1,234.5)", 1235),
        ("15% * 80", 12),
        ("10 % 3", 1),
        ("5² + sqrt(16)", 29),
        ("round(2.5) + round(1.005, 2)", 4.01),
        ("sum([1, 2, 3])", 6),
        ("3 > 2", True),
    ],
)
def test_calculator(expression, value):
    result = calculator.invoke(expression)
    assert result == pytest.approx(value, rel=1e-12) and type(result) is type(value)


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "999999**999999",
            "9**9**9**9",
            "pow(9, 10**9)",
            "factorial(10**6)",
            "1 << 10**9",
            "1e999",
        ),
        *(
            "1/0",
            "sqrt(-1)",
            "(-8)**0.5",
            "5 apples",
            "",
            "2 + 3 # 4",
            "1, 2",
            "'a' * 9",
            "[1] * 9",
        ),
        *("__import__('os')", "(1).real", "abs", "(" * 500, "1+" * 4000 + "1", "9" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_the_calculator_refuses_in_words(expression):
    with pytest.raises(ToolException, match="Cannot calculate"):
        calculator.invoke(expression)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    files = {
        "boats.md": "# Kestrel\n\nShe carries 215 passengers.\n\n"
        "# Halcyon\n\nShe carries 128 passengers.",
        "deep/茶.TXT": "青岚茶园在杭州。\n\n白鹭茶园在成都，养了一只猫。",
        "other.txt": "The office opens at nine.",
        "crew.md": "## Ada Lovelace\n\n## Bob Stone\n\nCook.",
        "skipped.csv": "Kestrel,1",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("How many passengers does the Halcyon carry?", "[boats.md] Halcyon: She carries 128"),
        ("Lovelace", "[crew.md] Ada Lovelace"),
        ("opening", "[other.txt]"),
        ("成都", "[deep/茶.TXT] 白鹭"),
        ("猫", "[deep/茶.TXT] 白鹭"),
        ("青岚茶园在哪里？", "[deep/茶.TXT] 青岚"),
        ('kestrel" OR NEAR(* -', "[boats.md] Kestrel"),
    ],
)
def test_the_best_passage_comes_first_with_its_file(folder, query, first):
    assert create_search_docs(folder).invoke(query).startswith(first)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030", "cp1252"])
def test_encodings(tmp_path, encoding):
    text = "Le café crème coûte 3 €." if encoding == "cp1252" else "雾芽绿茶每盒 68 元。café"
    (tmp_path / "a.txt").write_bytes(f"{text}\r\n".encode(encoding))
    assert create_search_docs(tmp_path).invoke("cafe") == f"[a.txt] {text}"


def test_changes_are_seen_and_nothing_found_is_a_failure(folder, caplog):
    search = create_search_docs(folder)
    assert "nine" in search.invoke("office")
    (folder / "other.txt").unlink()
    (folder / "binary.txt").write_bytes(b"office\0\1\2")
    with pytest.raises(ToolException, match="Nothing"):
        search.invoke("office")
    assert "binary.txt" in caplog.text


def test_a_long_file_is_searched_in_passages(tmp_path):
    (tmp_path / "a.md").write_text("Filler words here. " * 3000 + "The code is 4217.")
    found = create_search_docs(tmp_path).invoke("code")
    assert "4217" in found and len(found) < 1000


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(ConfigurationError, match="no folder"):
        create_search_docs(tmp_path / "missing")
    with pytest.raises(ConfigurationError, match=r"no \.txt"):
        create_search_docs(tmp_path)


@pytest.mark.parametrize("data", [b"Tea costs 3.\0\0", "Tea costs 3.".encode("utf-16-le")])
def test_zero_bytes_do_not_hide_a_text(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    assert create_search_docs(tmp_path).invoke("tea") == "[a.txt] Tea costs 3."
