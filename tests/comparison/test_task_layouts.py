import json

import pytest

from forethought import ConfigurationError, compare, read_tasks
from forethought.comparison.reading.preview import preview
from forethought.testing import ScriptedModel
from tests.tables import delimited, workbook

CITIES = ["Riga", "Oslo", "Bern"]
LINES = "A. Riga\nB. Oslo\nC. Bern"
ASKED = f"Which city?\n\n{LINES}\n\nAnswer with the letter of the right option."
LABELLED = [{"label": a, "text": city} for a, city in zip("ABC", CITIES, strict=True)]


@pytest.fixture
def read(tmp_path):
    def read(content, **layout):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        file = tmp_path / "tasks.txt"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tasks(file, **layout)

    return read


def pairs(tasks):
    return [(task.question, task.expected) for task in tasks]


def choices(*answers, options=CITIES):
    return [{"question": "Which city?", "choices": options, "answer": each} for each in answers]


@pytest.mark.parametrize(
    "row",
    [
        {"A": "Riga", "B": "Oslo", "C": "Bern", "D": "", "answer": "B"},
        {"Option 1": "Riga", "Option 2": "Oslo", "Option 3": "Bern", "Correct": "b"},
        {"选项A": "Riga", "选项B": "Oslo", "选项C": "Bern", "答案": "（B）"},
        {"choices": CITIES, "answer": "B. Oslo"},
        {"options": ["(A)Riga", "(B)Oslo", "(C)Bern"], "answer": None, "label": "B"},
        {"options": "a ) Riga , b ) Oslo , c ) Bern", "correct": "b"},
        {"options": {"B": "Oslo", "A": "Riga", "C": "Bern"}, "answer": "B"},
        {"choices": {"label": ["1", "2", "3"], "text": CITIES}, "answerKey": "2"},
        {"choices": LABELLED, "answerKey": "B"},
    ],
    ids=lambda row: ascii(row)[:30],
)
def test_the_layouts_of_multiple_choice(read, row):
    row = {"question": "Which city?", **row}
    table = [list(row), [None if cell is None else str(cell) for cell in row.values()]]
    for content in ([row], delimited(table), workbook(S=table)):
        (task,) = tasks = read(content)
        assert (task.question, task.expected, task.origin.unused) == (ASKED, "B", ())
        assert read_tasks(tasks) == tasks


def test_options_inside_the_question_with_scores_or_with_no_header(read):
    nested = {"question": {"stem": "Which city?", "choices": LABELLED}, "answerKey": "B"}
    assert pairs(read([nested])) == [(ASKED, "B")]
    scores = {"target": "Oslo, by the fjord.", "target_scores": {"Oslo": 1, "Bern": 0}}
    (scored,) = read([{"input": "Which city?", **scores}])
    assert "A. Bern\nB. Oslo" in scored.question and scored.expected == "B"
    bare = delimited([("Which city?", *CITIES, letter) for letter in "BC"])
    for layout in ({}, {"question_column": 1, "answer_column": 5}):
        assert pairs(read(bare, **layout)) == [(ASKED, "B"), (ASKED, "C")]
    with pytest.raises(ConfigurationError, match="--question-column 1, to read each row as a q"):
        read(delimited([("Which city?", *CITIES, letter) for letter in "AB"]))
    with pytest.raises(ConfigurationError, match="--question-column"):
        read(delimited([("q1", "Which city?", *CITIES, "C")]))


@pytest.mark.parametrize(
    ("answers", "layout", "expected"),
    [
        ((0, 1), {}, ["A", "B"]),
        ((3, 1), {}, ["C", "A"]),
        ((2, 1), {"answer_as": "from-0"}, ["C", "B"]),
        (("oslo",), {}, [("B", "oslo")]),
        (("C, A", ["A", "B"], "B"), {}, ["AC", "AB", "B"]),
        (("A", None), {}, ["A", None]),
    ],
)
def test_how_answers_name_their_options(read, answers, layout, expected):
    tasks = read(choices(*answers), **layout)
    assert [task.expected for task in tasks] == expected
    assert all(("letters together" in task.question) == ("AC" in expected) for task in tasks)


def test_answers_that_can_mean_two_options_are_not_guessed(read):
    with pytest.raises(ConfigurationError, match=r"'2' in item 1 .*from-0 or --answer-as from-1"):
        read(choices(2, 1))
    with pytest.raises(ConfigurationError, match="--answer-as text or --answer-as from-0"):
        read(choices(0, 2, options=[2, 0, 5]))
    with pytest.raises(ConfigurationError, match="item 1 does not fit --answer-as letter"):
        read(choices(0, 2), answer_as="letter")


def test_columns_that_only_look_like_options(read):
    (task,) = read("question,a,b,answer\nAdd them,3,4,7\n")
    assert (task.question, task.expected, task.origin.unused) == ("Add them", "7", ("a", "b"))
    assert pairs(read("question,a,b\nAdd them,3,4\n")) == [("Add them", None)]
    settings = {"question": "Left?", "options": {"temperature": 0, "seed": 1}, "answer": 5}
    assert pairs(read([settings])) == [("Left?", "5")]
    assert pairs(read(choices("B"), option_columns="none")) == [("Which city?", "B")]
    odd = delimited([("question", "x", "y", "z", "answer"), ("Which city?", *CITIES, "B")])
    for named in ("x, y,z", [2, 3, 4]):
        assert pairs(read(odd, option_columns=named)) == [(ASKED, "B")]


@pytest.mark.parametrize("last", [("", "Total:", 12, 3), ("合计", "", 12, ""), ("", "SUM", "", 3)])
def test_a_row_of_totals_is_no_task(read, last):
    rows = [("id", "question", "answer", "points"), (1, "Total", 5, 1), ("", "Sum", "Summe", 2)]
    for content in (delimited([*rows, last]), workbook(S=[*rows, last])):
        assert pairs(read(content)) == [("Total", "5"), ("Sum", "Summe")]


def test_a_chinese_question_asks_in_chinese(read):
    (task,) = read(",Question,A,B,Answer\n0,哪座城市产龙井茶,成都,杭州,B\n")
    assert task.question == "哪座城市产龙井茶\n\nA. 成都\nB. 杭州\n\n请回答正确选项的字母。"
    assert task.extra["B"] == "杭州"


@pytest.mark.parametrize("write", [delimited, lambda rows: workbook(Cover=[("Sums",)], S=rows)])
def test_a_template_joins_columns(read, write):
    rows = [("Sums",), ("Body", "Ask", "Kind", "Answer"), ("Ada has {Ask}.", "Left?", "x", 5)]
    content = write([*rows, ("", "2+2?", "y", 4)])
    tasks = read(content, question_template="{body}\n{ 2 } {{ok}}")
    assert pairs(tasks) == [("Ada has {Ask}.\nLeft? {ok}", "5"), ("2+2? {ok}", "4")]
    assert tasks[0].origin.unused == ("Kind",)


@pytest.mark.parametrize(
    "context",
    [
        [["Tern", ["A ship.", " She is red."]], ["Oslo", ["A city."]]],
        {"title": ["Tern", "Oslo"], "sentences": [["A ship.", " She is red."], ["A city."]]},
        {"Tern": "A ship. She is red.", "Oslo": "A city."},
    ],
)
def test_a_template_shows_structures_as_lines_and_paths_reach_into_them(read, context):
    row = {"context": context, "turns": ["Colour?"], "gold": {"text": ["red", "scarlet"]}}
    tasks = read(
        {"data": [row]}, question_template="{context}\n{turns.0}", answer_column="gold.text"
    )
    asked = "Tern: A ship. She is red.\nOslo: A city.\nColour?"
    assert pairs(tasks) == [(asked, ("red", "scarlet"))]


def test_a_template_may_place_the_options(read):
    rows = choices(0)
    assert read(rows, question_template="Quiz: {question}")[0].question == f"Quiz: {ASKED}"
    tasks = read(rows, question_template="{choices}\n{question}")
    assert pairs(tasks) == [(f"{LINES}\nWhich city?", "A")]


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ({"question_template": "{question} {Bdy}"}, "no column 'Bdy'.*'Body', 'question'"),
        ({"question_template": "question"}, "in braces"),
        ({"question_template": "{question} {answer}"}, "would show the model 'answer'"),
        ({"question_template": "{question}", "question_column": 1}, "not both"),
        ({"option_columns": "A,B"}, "no column 'A'"),
        ({"option_columns": "Body"}, "no row has options"),
        ({"answer_as": "index"}, "takes one of letter"),
    ],
)
def test_a_wrong_option_is_named(read, layout, words):
    with pytest.raises(ConfigurationError, match=words):
        read("Body,question,answer\nPlums.,Left?,5\n", **layout)


def test_a_stray_answer_is_named_and_holds_nothing_up(read):
    plain = [("question", "answer"), ("a", "1.200"), ("b", "2.500.000")]
    for more in ([("c", "7")] * 400, [("c", "7.5")] * 2):
        tasks = read(delimited(plain + more))
        assert tasks[0].expected == "1.200" and "1.200 in row 2" in preview(tasks)
    with pytest.raises(ConfigurationError, match="--decimal"):
        read(delimited(plain + [("c", "7")] * 400 + [("d", "3.400")] * 9))
    settled = read(delimited(plain), decimal=".")
    assert read_tasks(settled) == settled
    assert "'F' in item 3 is none of its options" in preview(read(choices("A", "B", "F")))


def test_a_pair_of_numbers_is_no_decimal(read):
    for answers in (["(3,4]", "(1,2)"], ["1,2", "0.5", "2.25"]):
        tasks = read([("Solve it.", answer) for answer in answers])
        assert [task.expected for task in read_tasks(tasks[:1]) + tasks[1:]] == answers


def test_compare_shows_the_first_task_before_any_call_and_scores_the_letter(read):
    rows = [{**row, "topic": "maps", "note": None} for row in choices("B", "C")]
    model, said = ScriptedModel(["The answer is B. Oslo"] * 2), []
    found = compare(
        read(rows),
        ["direct"],
        model=model,
        progress=lambda progress: said.append((len(model.requests), progress.message)),
    )
    calls, message = said[0]
    assert calls == 0 and ASKED.replace("\n", "\\n") in message
    assert "Expected: B. Columns that the model does not get: 'topic';" in message
    assert [result.correct for result in found.results] == [True, False]


def test_answers_that_were_not_found_stop_a_comparison(read):
    def run(tasks, **options):
        return compare(tasks, ["direct"], model=ScriptedModel(["5"]), progress=None, **options)

    text = "question,mySolutions\nLeft?,5\n"
    with pytest.raises(ConfigurationError, match="'mySolutions' may hold them"):
        run(read(text))
    assert run(read(text, answer_column="mySolutions")).results[0].correct
    assert run(read(text), scorer=lambda task, a: a == task.extra["mySolutions"]).results[0].correct
    others = "question,resolution,target_audience,expected_tools,labels\nLeft?,a,b,c,d\n"
    for tasks in (read(text, answer_column="none"), read(others)):
        assert run(tasks).results[0].correct is None
