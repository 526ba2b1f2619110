import json
import time
import timeit
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forethought import calculator
from forethought.parsing.answer_start import answer_start
from forethought.parsing.drafts import find_drafts
from forethought.parsing.numbering import Earlier, checked_plan
from forethought.parsing.text_protocol import read_text_reply
from forethought.plan.references import Reference, join, substitute
from forethought.text import Unreadable
from forethought.text.shorten import shorten
from forethought.text.sloppy_json import read_whole
from forethought.text.thinking import without_thinking
from forethought.tools.toolbox import Toolbox


def put(value: object, note: str = ""):
    """Takes anything."""


SPECS = Toolbox([put, calculator]).specs
FRAGMENTS = [
    *("{", "}", "[", "]", "(", ")", '"', "'", "“", ":", ",", "\n", " ", "\\", "```", "`", "/*", "//"),
    *('{"steps": [', '{"tool": "put", "args": ', '"id": ', '"goal": ', '"for_each": ', '"needs": '),
    *('{"a": 1 x', '{"name": "put", "arguments": ', "#E1", "#E1 = ", "{{", "}}", "{{E1", "#item", "${1}"),
    *("Thought: ", "\nAction: ", "\nAction Input: ", "\nObservation: ", "\nFinal Answer: ", "Plan: "),
    *("<think>", "</think>", "<tool_call>", "<function=put>", "<parameter=value>", "put", "null", "1"),
    *("\nAction: put\nAction Input: a", "<tool_call>put(", "#E1 = put[", "\nInput: ", "**", "://", "a"),
]  # fmt: skip
replies = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)
tricky_text = st.lists(
    st.sampled_from([*FRAGMENTS, "[E1]", "#E2#", "$E1", "$", "{{e1}}", "{{input.a}}"]), max_size=5
).map("".join)


def json_values(text):
    numbers = st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False)
    return st.recursive(
        st.none() | st.booleans() | numbers | text,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(text, inner, max_size=4),
        max_leaves=12,
    )


def read_plan(text, *, loose=True):
    drafts = find_drafts(text, SPECS)
    for draft in drafts.steps:
        draft.loose = loose
    return checked_plan(drafts, SPECS, 50, Earlier())


def parse_every_way(text):
    text = without_thinking(text)
    answer_start(text, labelled=True)
    answer_start(text, labelled=False, tools=["search"])
    with suppress(Unreadable):
        read_plan(text)
    for labelled in (True, False):
        with suppress(Unreadable):
            move = read_text_reply(text, SPECS, cut_off=False, labelled=labelled)
            assert bool(move.actions) != bool(move.answer)


@settings(max_examples=1500)
@given(replies)
def test_no_text_crashes_a_parser(text):
    parse_every_way(text)


KEYS = st.sampled_from(
    [
        "steps",
        "id",
        "step",
        "tool",
        "name",
        "function",
        "args",
        "goal",
        "for_each",
        "needs",
        "answer",
    ]
)
WORDS = st.sampled_from(
    ["put", "calculator", "E1", "#E1", "#item", "", "llm", "put[1]", "{", "a b"]
)
SHAPES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@settings(max_examples=1000)
@given(SHAPES)
def test_no_json_crashes_a_parser(value):
    for text in (json.dumps(value), json.dumps({"steps": [value]})):
        for prefix in ("", "Action: ", "<tool_call>"):
            parse_every_way(prefix + text)


@given(json_values(st.text()), st.booleans(), st.sampled_from([None, 2]))
def test_valid_json_is_read_as_json_reads_it(value, only_ascii, indent):
    assert read_whole(json.dumps([value], ensure_ascii=only_ascii, indent=indent)) == [value]


@st.composite
def plans(draw):
    steps = []
    for number in range(1, draw(st.integers(0, 5)) + 1):
        earlier = [step["id"] for step in steps]
        pieces = tricky_text
        if earlier:
            paths = st.sampled_from(["", ".a", "[0].b", ".名 字", '["x.y"]'])
            pieces |= st.builds(Reference, st.sampled_from(earlier), paths)
        texts = st.lists(pieces, max_size=3).map(join)
        step = {"id": f"E{number}"}
        if draw(st.booleans()):
            step["goal"] = f"Do {draw(texts)} now"
        else:
            step |= {"tool": "put", "args": {"value": draw(json_values(texts))}}
        if earlier and draw(st.booleans()):
            step["needs"] = draw(st.lists(st.sampled_from(earlier), unique=True))
        steps.append(step)
    return {"version": 1, "steps": steps}


@settings(max_examples=300)
@given(plans())
def test_any_valid_plan_survives_writing_and_reading(plan):
    assert read_plan(json.dumps(plan, ensure_ascii=False), loose=False) == plan


@given(plans(), st.data())
def test_no_cut_off_plan_is_read(plan, data):
    text = json.dumps(plan)
    with pytest.raises(Unreadable):
        read_plan(text[: data.draw(st.integers(0, len(text) - 1))])


@given(tricky_text, tricky_text)
def test_stored_text_and_results_stay_text(text, result):
    assert substitute(join([text, Reference("E1"), "!"]), {"E1": result}) == f"{text}{result}!"


@given(st.lists(json_values(st.text()), min_size=1), st.integers(100, 400))
def test_shortened_json_is_json_within_the_limit(value, limit):
    text = shorten(value * 20, limit)
    assert len(text) <= limit
    assert isinstance(json.loads(text), list)


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "Action: put\nAction Input: ```\n",
        "Action: put\nAction Input: ",
        '{"steps": [{"goal": "',
    ],
)
def test_parsing_time_is_linear(prefix):
    """A ratio of CPU times, with wide room: 16 times the text would take 256 times if quadratic."""

    def seconds(text):
        return timeit.timeit(lambda: parse_every_way(text), timer=time.thread_time, number=1)

    for fragment in FRAGMENTS:
        small, large = (
            f'{prefix}{fragment * (size // len(fragment))}"}}]}}' for size in (4000, 64000)
        )
        most = 64 * max(min(seconds(small), seconds(small)), 0.002)
        assert seconds(large) < most or seconds(large) < most, fragment  # once may be noise
