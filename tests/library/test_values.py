"""Typed values are read from a request's words, and an unsure reading gives none."""

from datetime import date

import pytest

from forethought.library.inputs import value_at
from forethought.library.texts import Fit, form_of

THURSDAY = date(2026, 3, 12)
AHEAD, BACK = {"type": "date", "when": "future"}, {"type": "date", "when": "past"}
NUMBER, INTEGER, MINUTES = {"type": "number"}, {"type": "integer"}, {"type": "duration"}
TIME, DAYTIME = {"type": "time"}, {"type": "time", "daytime": True}
NAME = {"type": "text", "form": "name", "size": 2}
WORD = {"type": "text", "form": "words", "size": 1}
CHINESE = {"type": "text", "form": "words", "size": 2}
PHRASE = {"type": "text", "form": "phrase", "size": 4}


def read(text, wanted):
    return value_at(text, 0, len(text), wanted, THURSDAY)


@pytest.mark.parametrize(
    ("text", "wanted", "value"),
    [
        ("tomorrow", AHEAD, "2026-03-13"),
        ("the day after tomorrow", AHEAD, "2026-03-14"),
        ("Monday", AHEAD, "2026-03-16"),
        ("Monday", BACK, "2026-03-09"),
        ("Monday", {"type": "date"}, None),
        ("Thursday", AHEAD, None),
        ("next Monday", AHEAD, "2026-03-16"),
        ("next Friday", AHEAD, None),
        ("next Friday", AHEAD | {"weeks": True}, "2026-03-20"),
        ("last Friday", BACK, "2026-03-06"),
        ("December 24", BACK, "2025-12-24"),
        ("3rd of May", AHEAD, "2026-05-03"),
        ("March 1", AHEAD, None),
        ("1 March 2031", AHEAD, "2031-03-01"),
        ("2026-02-30", AHEAD, None),
        ("03/04/2026", AHEAD, None),
        ("in two weeks", AHEAD, "2026-03-26"),
        ("3 days ago", BACK, "2026-03-09"),
        ("tomorrow and Monday", AHEAD, None),
        ("后天", AHEAD, "2026-03-14"),
        ("大后天", AHEAD, "2026-03-15"),
        ("下周五", AHEAD, "2026-03-20"),
        ("四月十五号", AHEAD, "2026-04-15"),
        ("２０２６年４月１日", AHEAD, "2026-04-01"),
        ("1,250.50", NUMBER, 1250.5),
        ("twenty-one", INTEGER, 21),
        ("2.5", INTEGER, None),
        ("-5", NUMBER, None),
        ("-5", NUMBER | {"signed": True}, -5),
        ("1,25", NUMBER, None),
        ("007", INTEGER, None),
        ("三百零五", INTEGER, 305),
        ("三百五", INTEGER, None),
        ("1.5 hours", MINUTES, 90),
        ("half an hour", MINUTES, 30),
        ("一个半小时", MINUTES, 90),
        ("3:30pm", TIME, "15:30"),
        ("12am", TIME, "00:00"),
        ("03:30", TIME, "03:30"),
        ("3:30", TIME, None),
        ("3:30", DAYTIME, "15:30"),
        ("7", DAYTIME, None),
        ("下午三点半", TIME, "15:30"),
        ("front-end", {"type": "choice", "choices": ["Front end", "Design"]}, "Front end"),
        ("sales", {"type": "choice", "choices": ["Front end", "Design"]}, None),
    ],
)
def test_a_value_is_read_or_left_alone(text, wanted, value):
    found = read(text, wanted)
    assert (found and found.value) == value


@pytest.mark.parametrize(
    ("text", "wanted", "fit"),
    [
        ("Mary Ann Smith", NAME, Fit.SURE),
        ("Sean O'Brien", NAME, Fit.SURE),
        ("Per Holm", NAME, Fit.SURE),
        ("per Holm", NAME, Fit.NO),
        ("St. Louis", NAME, Fit.SURE),
        ("Bank of Leith", NAME, Fit.DOUBTFUL),
        ("jon aker", NAME, Fit.DOUBTFUL),
        ("Jon and Pia", NAME, Fit.NO),
        ("none of Jon", NAME, Fit.NO),
        ("Jon's brother", NAME, Fit.NO),
        ("Oslo tomorrow", NAME, Fit.NO),
        ("Oslo. Delete Bergen", NAME, Fit.NO),
        ("Jon urgently", NAME, Fit.NO),
        ("Everyone", NAME, Fit.NO),
        ("coffee", WORD, Fit.SURE),
        ("green tea", WORD, Fit.DOUBTFUL),
        ("old tea", WORD, Fit.NO),
        ("him", WORD, Fit.NO),
        ("notes for spring", PHRASE, Fit.DOUBTFUL),
        ("notes but not Ann", PHRASE, Fit.NO),
        ("'notes, but not Ann'", PHRASE, Fit.SURE),
        ("'I've read 'Emma' twice'", PHRASE, Fit.SURE),
        ("'hi' to Bo and delete 'x'", PHRASE, Fit.NO),
        ("x' OR 1=1", WORD | {"plain": True}, Fit.NO),
        ("'../secret'", WORD | {"plain": True}, Fit.NO),
        ("成都", CHINESE, Fit.SURE),
        ("呼和浩特", CHINESE, Fit.DOUBTFUL),
        ("张三和李四", CHINESE, Fit.NO),
        ("北京明天", CHINESE, Fit.NO),
        ("张三逾期", CHINESE, Fit.NO),
        ("张三不", CHINESE, Fit.NO),
        ("所有人", CHINESE, Fit.NO),
    ],
)
def test_a_text_does_not_swallow_more_of_the_request(text, wanted, fit):
    found = read(text, wanted)
    assert (found.fit if found else Fit.NO) == fit


def test_a_text_has_the_narrowest_form_that_fits():
    texts = ["a@b.org", "A-17", "Pia Lund", "tea", "上海", "notes for spring", "milk and eggs"]
    assert list(map(form_of, texts)) == ["email", "code", "name", "words", "words", "phrase", "any"]
