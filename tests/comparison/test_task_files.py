import io
import json
from datetime import datetime, time
from zipfile import ZipFile

import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from forethought import ConfigurationError, Task, is_right, read_tasks
from forethought.comparison.reading import sizes
from forethought.comparison.reading import tasks as reader
from tests.tables import delimited, workbook

ENGLISH = [
    ("How many, in all; roughly?", "1,200"),
    ('Who wrote "Héloïse" – or didn’t?', "Zoë"),
    ("Two\nlines?", "12.5"),
    ("No answer here", None),
]
CHINESE = [("青岚茶园每年产多少公斤茶？", "860"), ("谁负责白鹭茶园，是陆知远吗？", "是")]


@pytest.fixture
def read(tmp_path):
    def read(content, **layout):
        file = tmp_path / "tasks.txt"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(task.question, task.expected) for task in read_tasks(file, **layout)]

    return read


def objects(pairs):
    return [{"question": question, "answer": answer} for question, answer in pairs]


@pytest.mark.parametrize(
    ("pairs", "encoding"),
    [
        *[(ENGLISH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")],
        *[(CHINESE, name) for name in ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "gb18030")],
        ([("Is it so?", "是")], "gb18030"),
        ([("茶园每年产多少公斤茶" * 9, "八百")], "utf-16-le"),
        (CHINESE, "utf-32"),
    ],
)
def test_any_encoding_delimiter_and_line_end(read, pairs, encoding):
    texts = [delimited([("question", "answer"), *pairs], each) for each in ",;\t"]
    texts.append("\n".join(json.dumps(each, ensure_ascii=False) for each in objects(pairs)) + "\n")
    for text in texts:
        for end in ("\n", "\r\n", "\r"):
            assert read(text.replace("\n", end).encode(encoding)) == pairs


@pytest.mark.parametrize(
    "header",
    [
        ("Question", "Answer"),
        (" INPUT ", "Expected Answer"),
        ("prompt", "expected_output"),
        ("问题", "答案"),
        ("问题 / Question", "标准答案（必填）"),
        ("Q:", "A:"),
    ],
)
def test_a_title_empty_rows_and_extra_columns(read, header):
    rows = [("Questions",), ("Made in March, by Ada; draft",), (), ("Note", *header, "Result")]
    for pair in ENGLISH:
        rows += [("x", *pair, "y"), ("", "", "", "")]
    rows += [("A closing remark",), rows[3]]
    assert read(workbook(Cover=[("Questions",)], Tasks=rows)) == ENGLISH
    assert [read(delimited(rows, each)) for each in ",;\t"] == [ENGLISH] * 3


@pytest.mark.parametrize(
    "value",
    [
        objects(ENGLISH),
        {"name": "mine", "tags": ["a"], "tasks": objects(ENGLISH)},
        {str(number): each for number, each in enumerate(objects(ENGLISH))},
        {"question": [q for q, _ in ENGLISH], "answer": [a for _, a in ENGLISH]},
        [("question", "answer"), *ENGLISH],
        ENGLISH,
    ],
)
def test_the_shapes_of_json(read, value):
    assert read(json.dumps(value, indent=2)) == ENGLISH


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ("question\nOne, two; three?\n", [("One, two; three?", None)]),
        ("sep=;\nquestion;answer\nA, b?;12,5\n", [("A, b?", "12.5")]),
        ('question,answer\n"Hamlet" is by?, "S, W" \n', [('"Hamlet" is by?', "S, W")]),
        ('question\tanswer\n"Why\t1\nHow\t2\n', [('"Why', "1"), ("How", "2")]),
        (
            "prompt,kind\nWhere?,Question\nIt fails,Problem\n",
            [("Where?", None), ("It fails", None)],
        ),
        ("prompt,kind,grade\nName it,Question,A\n", [("Name it", None)]),
        ("question,answer,type\nGroup,A,text\nAge,4,number\n", [("Group", "A"), ("Age", "4")]),
        ("Task:,Ferries\nQuestion,Answer\n问题,答案\nWhy?,1\n", [("Why?", "1")]),
        ("Question,Correct value,Result\nHow many?,5,Pass\n", [("How many?", "5")]),
        ("[Draft] tasks\nquestion,answer\nWhy?,007\n", [("Why?", "007")]),
        ('```json\n{"q": "Why\xa0not?"}\n```\n', [("Why not?", None)]),
        ('[{"q": "Why?", "a": 0}, // zero\n]', [("Why?", "0")]),
        ('{"input": "A?", "answer": 1200.0}\n\n{"Question": "B?"}', [("A?", "1200"), ("B?", None)]),
        ('{"question": "Who?", "answers": ["Ada", "Lovelace"]}', [("Who?", ("Ada", "Lovelace"))]),
        (f"question,answer\n{'x' * 200_000},1", [("x" * 200_000, "1")]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_files_written_by_hand(read, content, pairs):
    assert read(content) == pairs


def test_a_workbooks_values_are_read_as_they_are_shown(read):
    def style(book):
        book["S"]["B4"].number_format, book["S"]["B5"].number_format = "0%", "000"

    rows = [("question", "answer"), ("a", 1200.0), ("b", 0.1 + 0.2), ("c", 0.07), ("d", 7)]
    assert [answer for _, answer in read(workbook(style, S=rows))] == ["1200", "0.3", "7%", "007"]


def test_a_workbooks_times_and_months_match_as_they_are_shown(read):
    def style(book):
        book["S"]["B4"].number_format, book["S"]["B5"].number_format = "mmm-yy", 'yyyy"年"m"月"'

    values = [time(14, 30), datetime(2024, 3, 15, 9, 30), *[datetime(2024, 3, 1)] * 2]
    tasks = read(workbook(style, S=[("question", "answer"), *(("When?", v) for v in values)]))
    shown = ["14:30", "2024-03-15 09:30", "March 2024", "2024年3月"]
    assert all(is_right(text, expected) for text, (_, expected) in zip(shown, tasks, strict=True))


TWO_SHEETS = workbook(A=[("q", "a"), ("x", "1")], B=[("q", "a"), ("y", "2")])
MIXED = "question;answer\na;1.200\nb;0,5\n"


@pytest.mark.parametrize(
    ("content", "words", "layout", "first"),
    [
        ("question,prompt\na,b\n", "'prompt'.*--question-column", {"question_column": "PROMPT"}, ("b", None)),
        ("q,answer,expected\na,1,2\n", "column 3.*--answer-column", {"answer_column": 3}, ("a", "2")),
        ("Why?,1\nHow?,2\n", "row 1.*--question-column 1", {"question_column": 1, "answer_column": 2}, ("Why?", "1")),
        ("Why, then?\nHow?\n", "--question-column 1", {"question_column": 1}, ("Why, then?", None)),
        ("Ask,Say\nWhy?,1\n", "'Ask', 'Say'", {"question_column": "ask", "answer_column": "say"}, ("Why?", "1")),
        ('{"ask": "Why?"}\n{"ask": "How?"}', "line 1.*--question-column", {"question_column": "ask"}, ("Why?", None)),
        (TWO_SHEETS, "'A', 'B'.*--sheet", {"sheet": "b"}, ("y", "2")),
        (MIXED, "row 3.*row 2.*--decimal", {"decimal": ","}, ("a", "1200")),
        ("q;a\nx;1.200\ny;2.500.000\n", "row 3.*row 2.*--decimal", {"decimal": ","}, ("x", "1200")),
        ("Why?,B,text\nHow?,A,text\n", "--question-column 1", {"question_column": 1, "answer_column": 2}, ("Why?", "B")),
        ('{"instruction": "Add", "input": "1, 2"}', "'instruction'.*--question-column", {"question_column": "input"}, ("1, 2", None)),
        (MIXED, "--decimal", {"decimal": "."}, ("a", "1.200")),
        ("question:answer\nWhy?:1\n", "row 1", {"delimiter": ":"}, ("Why?", "1")),
        ("question\nčać ť\n".encode("cp1250"), "line 2.*--encoding", {"encoding": "cp1250"}, ("čać ť", None)),
    ],
    ids=lambda value: ascii(value)[:20],
)  # fmt: skip
def test_an_ambiguity_names_its_place_and_the_flag(read, content, words, layout, first):
    with pytest.raises(ConfigurationError, match=words):
        read(content)
    assert read(content, **layout)[0] == first


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no tasks"),
        ("question,answer\n", "no tasks"),
        ("answer,type\nA,text\n860,number\n", "no column for the questions"),
        ("question,answer\nHow many?,1,200\n", "row 2 has more cells"),
        ("question,answer\na,1\n,2\n", "row 3 has an answer but no question"),
        ('question,answer\n"a,1\nb,2\n', "row 2 opens a quote"),
        ('{"question": "a"}\n{"question": "b"\n{"question": "c"}', "starts on line 2"),
        ('[{"question": {"text": "a"}}]', "item 1 is a structure"),
        ("[1, 2]", "item 1 is 1"),
        ("[" * 100_000, "cannot be read"),
        (workbook(S=[("q", "a"), ("x", "=1+1")]), "row 2 is a formula"),
        (TWO_SHEETS[:500], "no readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls"),
        (bytes(range(1, 30)) * 9, "not text"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, words):
    with pytest.raises(ConfigurationError, match=f"tasks.txt: .*{words}"):
        read(content)


def test_the_size_limit_a_missing_file_and_a_missing_column(read, monkeypatch, tmp_path):
    with pytest.raises(ConfigurationError, match="No such file"):
        read_tasks(tmp_path / "missing.csv")
    with pytest.raises(ConfigurationError, match="no column 'gold'"):
        read("question,answer\na,1\n", answer_column="gold")
    monkeypatch.setattr(reader, "MAX_BYTES", 10)
    with pytest.raises(ConfigurationError, match="larger than the limit"):
        read("question,answer\na,1\n")


def with_shared_strings(rows):
    """As Excel writes a workbook: the cells hold numbers into a table of texts."""
    texts = [cell for row in rows for cell in row]
    numbered = iter(range(len(texts)))
    with ZipFile(
        io.BytesIO(workbook(Tasks=[[next(numbered) for _ in row] for row in rows]))
    ) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    sheet, kind = "xl/worksheets/sheet1.xml", f'ContentType="{SHARED_STRINGS}"'
    parts[sheet] = parts[sheet].replace('t="n"', 't="s"')
    items = "".join(f"<si><t>{text}</t></si>" for text in texts)
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}">{items}</sst>'
    if kind not in parts["[Content_Types].xml"]:
        listed = f'<Override PartName="/xl/sharedStrings.xml" {kind}/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
    with ZipFile(data := io.BytesIO(), "w") as new:
        for name, text in parts.items():
            new.writestr(name, text)
    return data.getvalue()


def framed(pairs):
    """With a title, a first column of notes, and a remark that is no task."""
    return [("Tasks",), ("note", "question", "answer"), *[("n", *each) for each in pairs], ("End",)]


@pytest.mark.parametrize(
    "write",
    [
        lambda pairs: delimited(framed(pairs)),
        lambda pairs: delimited([("question", "answer"), *pairs, ("question", "answer")], "\t"),
        lambda pairs: "\n".join(map(json.dumps, objects(pairs))),
        lambda pairs: json.dumps([*objects(pairs), None]),
        lambda pairs: json.dumps([("question", "answer"), *pairs]),
        lambda pairs: json.dumps({"tasks": objects(pairs)}),
        lambda pairs: json.dumps({f"t{n}": each for n, each in enumerate(objects(pairs))}),
        lambda pairs: json.dumps({"question": [q for q, _ in pairs], "answer": [a for _, a in pairs]}),
        lambda pairs: workbook(Cover=[("Our tasks",)], Tasks=framed(pairs)),
        lambda pairs: with_shared_strings(framed(pairs)),
    ],
)  # fmt: skip
def test_one_task_over_the_limit_is_refused_before_any_is_made(read, write, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_TASKS", 60)
    pairs = [(f"Sum {number}?", str(number)) for number in range(61)]
    assert read(write(pairs[:60])) == pairs[:60]
    monkeypatch.setattr(reader, "_tasks", lambda *_: pytest.fail("It read on."))
    with pytest.raises(ConfigurationError, match="more than the limit of 60 tasks"):
        read(write(pairs))


def test_a_long_sheet_that_is_not_read_for_tasks_is_no_fault(read, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_TASKS", 60)
    tasks, long = [("question", "answer"), ("Why?", "1")], [("Oslo", 3)] * 99
    assert read(workbook(Data=[("port", "ships"), *long], Tasks=tasks)) == [("Why?", "1")]
    both = workbook(All=[tasks[0], *long], Few=tasks)
    assert read(both, sheet="few") == [("Why?", "1")]
    with pytest.raises(ConfigurationError, match="sheet 'All' holds more"):
        read(both)


@pytest.mark.parametrize("write", [delimited, lambda rows: workbook(Tasks=rows)])
def test_one_wide_row_cannot_make_a_small_file_huge(read, write, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_MISSING_CELLS", 100)
    header = ("question", "answer", *["note"] * 10)
    assert len(read(write([header, *[("Why?", "1")] * 10]))) == 10
    with pytest.raises(ConfigurationError, match="12 columns"):
        read(write([header, *[("Why?", "1")] * 11]))


def test_quotes_that_never_close_leave_later_cells_of_several_lines_whole(read):
    text = 'question\tanswer\n"a\t1\nb"\t"2\n"c\nd"\t3\n'
    assert read(text) == [('"a', "1"), ('b"', '"2'), ("c\nd", "3")]


def test_a_deeply_nested_value_gets_a_message(read):
    with pytest.raises(ConfigurationError, match="nested"):
        read('{"question": ' + "[" * 500 + "]" * 500 + "}")


def test_a_list_may_mix_its_forms():
    given = [
        "a",
        ("b", 2),
        {"input": "c", "id": "x", "topic": "tea"},
        Task("d", "4", "y", {"k": 1}),
    ]
    tasks = read_tasks(given)
    assert tasks == [Task("a", None, "1"), Task("b", "2", "2"), Task("c", None, "x"), given[3]]
    assert [task.extra for task in tasks[2:]] == [{"topic": "tea"}, {"k": 1}]
    assert read_tasks(tasks) == tasks
