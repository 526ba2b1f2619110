import pytest

from forethought import Comparison, Task
from forethought.comparison.page.writing import _chart
from forethought.comparison.result import Result
from forethought.comparison.statistics import (
    paired_p_value,
    percentile,
    tasks_to_settle,
    wilson_interval,
)


def comparison(repeat=1, **patterns):
    """Each is (marks, cost, tokens). 1 is right, 0 wrong, + and ~ the same but unsure, ? not
    scored, and ! an outage."""
    results = []
    for name, (marks, cost, tokens) in patterns.items():
        usage = {"cost_usd": cost, "input_tokens": tokens, "output_tokens": 0}
        usage |= {"model_calls": 1, "tool_calls": 0}
        for number, mark in enumerate(marks * repeat):
            turn, index = divmod(number, len(marks))
            run = {"stop_reason": "outage" if mark == "!" else "done", "usage": usage}
            run |= {"seconds": 1.0, "error": "down", "calls": [], "report": None}
            correct = {"1": True, "0": False, "~": False, "+": True}.get(mark)
            results.append(Result(Task(str(index)), index, name, turn, "", run, correct=correct))
            results[-1].unsure = mark in "~+"
    return Comparison([], results)


def test_the_formulas_give_the_known_values():
    assert wilson_interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval([1] * 3) == pytest.approx((0.4385, 1), abs=1e-4)
    assert paired_p_value([1] * 9 + [-1] + [0] * 20) == pytest.approx(22 / 1024)
    assert paired_p_value([1] * 115 + [-1] * 85) == pytest.approx(0.040, abs=1e-3)
    assert paired_p_value([1, -1, 0]) == 1
    assert [percentile(range(1, 101), share) for share in (50, 95)] == pytest.approx([50.5, 95.05])
    assert (percentile([], 95), percentile([3], 95)) == (None, 3)


def test_repeats_add_no_certainty():
    once, often = (comparison(n, a=("111", 2, 1), b=("100", 1, 1)) for n in (1, 50))
    assert once.patterns["b"]["interval"] == often.patterns["b"]["interval"]
    assert once.recommendation == often.recommendation
    assert (often.patterns["b"]["tasks"], often.patterns["b"]["correct"]) == (3, 50)


@pytest.mark.parametrize(
    ("patterns", "choice", "words"),
    [
        ({"a": ("1" * 8, 9, 1), "b": ("11000000", 1, 1)}, "a", "than b on the same 8 tasks"),
        ({"a": ("111", 2, 1), "b": ("110", 1, 9)}, None, "Cannot tell yet: a leads, but 3 tasks"),
        ({"a": ("1", 1, 1), "b": ("0", 2, 1)}, "a", "Cannot tell yet: a leads, but 1 task is"),
        ({"a": ("1", 1, 1), "b": ("1", 2, 1)}, "a", "56 tasks in all would settle it. For now"),
        ({"a": ("1" * 56, 1, 1), "b": ("1" * 56, 2, 1)}, "a", "Use a: on 56 tasks"),
        ({"a": ("1" * 8, 2, 1), "b": ("+" * 8, 1, 1)}, "b", "8 unsure answers could change this"),
        ({"a": ("111", 2, 1), "b": ("000", 1, 1)}, None, "About 6 tasks in all would settle it"),
        ({"a": ("1" * 200, 2, 1), "b": ("1" * 198 + "00", 1, 1)}, "b", "within 5 points"),
        ({"a": ("1" * 8, 9, 1), "b": ("0" * 8, 1, 1)}, "a", "more accurate than b"),
        ({"a": ("1!", 2, 1), "b": ("!1", 1, 1)}, None, "No task has a score for every pattern"),
        ({"a": ("111", 1, 1), "b": ("110", 2, 1)}, "a", "a is the cheaper, at $1.00 a run"),
        ({"a": ("11", None, 9), "b": ("11", 5, 3)}, "b", "at 3 tokens a run against 9"),
        ({"a": ("11", 0, 9), "b": ("11", 0, 3)}, "b", "at 3 tokens"),
        ({"a": ("1" * 8, 9, 1), "b": ("1" * 8, 5, 1), "c": ("0" * 8, 1, 1)}, "b",
         "c costs less, but b beats it (100% against 0% right"),
        ({"a": ("1" * 8, 9, 1), "b": ("0!!!!!!!", 1, 1)}, None, "1 task is too few"),
        ({"a": ("10", 1, 5), "b": ("11", 1, 5), "c": ("11", 2, 1)}, "b", "none scored higher"),
        ({"a": ("10", 1, 5), "b": ("11", 1, 5)}, "b", "b costs the same as a"),
        ({"a": ("??", 2, 1), "b": ("??", 1, 1)}, "b", "only cost can decide"),
        ({"a": ("00", 2, 1), "b": ("00", 1, 1)}, None, "No pattern got a task right"),
        ({"a": ("10", 2, 1), "b": ("!!", 1, 1)}, None, "Only a has results (50% right)"),
        ({"a": ("!", 2, 1)}, None, "No run finished"),
    ],
)  # fmt: skip
def test_the_recommendation(patterns, choice, words):
    found = comparison(**patterns)
    assert found.recommended == choice and words in found.recommendation


@pytest.mark.parametrize("sample", [[1], [1, 0, 0], [1, 1, 1, -1, 0, 0], [0.5, 0.5, 0]])
def test_the_tasks_said_to_settle_it_about_do(sample):
    rounds = tasks_to_settle(sample, 0.05) / len(sample)
    assert (
        paired_p_value(sample * int(rounds + 1)) < 0.05 < paired_p_value(sample * int(rounds * 0.7))
    )


def test_unsure_answers_are_shown_and_named_when_they_could_change_the_advice():
    found = comparison(a=("1" * 8, 2, 1), b=("1" + "~" * 7, 1, 1))
    assert found.recommended == "a" and "7 unsure answers could change this" in found.recommendation
    header, _, row = found.table()
    assert (header[3], row[1], row[3]) == ("Unsure", "1/8", "7") and "Unsure" in found.notes()[0]
    assert "unsure" not in comparison(a=("1" * 8, 2, 1), b=("0" * 7 + "~", 1, 1)).recommendation


def test_after_outages_headline_table_and_chart_have_one_basis():
    found = comparison(a=("110000", 2, 1), b=("10!!!!", 1, 1))
    found.results[5].run["usage"] = {**found.results[5].run["usage"], "cost_usd": 50}
    assert (
        "100% against 50%" in found.recommendation
        and "$1.00 a run against $2.00" in found.recommendation
    )
    assert [(row[1], row[4]) for row in found.rows()] == [("2/2", "$2.00"), ("1/2", "$1.00")]
    assert [(p["accuracy"], p["cost"]) for p in _chart(found)["points"]] == [(1, 2), (0.5, 1)]
    assert found.patterns["b"]["outages"] == 4 and "leaves out 4 finished runs" in found.notes()[1]
