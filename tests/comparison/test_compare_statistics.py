import pytest

from forethought import Comparison, Task
from forethought.comparison.result import Result
from forethought.comparison.statistics import paired_p_value, percentile, wilson_interval


def comparison(repeat=1, **patterns):
    """Each pattern is (marks, cost, tokens): 1 is right, 0 wrong, ? not scored and ! an outage."""
    results = []
    for name, (marks, cost, tokens) in patterns.items():
        usage = {"cost_usd": cost, "input_tokens": tokens, "output_tokens": 0}
        usage |= {"model_calls": 1, "tool_calls": 0}
        for number, mark in enumerate(marks * repeat):
            turn, index = divmod(number, len(marks))
            run = {"stop_reason": "outage" if mark == "!" else "done", "usage": usage}
            run |= {"seconds": 1.0, "calls": [], "report": None}
            correct = {"1": True, "0": False}.get(mark)
            results.append(Result(Task(str(index)), index, name, turn, "", run, correct=correct))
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
        ({"a": ("111", 2, 1), "b": ("110", 1, 9)}, "b", "3 tasks are too few to tell a and b"),
        ({"a": ("111", 1, 1), "b": ("110", 2, 1)}, "a", "a is the cheaper, at $1.00 a run"),
        ({"a": ("11", None, 9), "b": ("11", 5, 3)}, "b", "at 3 tokens a run against 9"),
        ({"a": ("11", 0, 9), "b": ("11", 0, 3)}, "b", "at 3 tokens"),
        ({"a": ("1" * 8, 9, 1), "b": ("1" * 7 + "0", 5, 1), "c": ("0" * 8, 1, 1)}, "b", "too few"),
        ({"a": ("1" * 8, 9, 1), "b": ("0!!!!!!!", 1, 1)}, "b", "1 task is too few"),
        ({"a": ("10", 1, 5), "b": ("11", 1, 5), "c": ("11", 2, 1)}, "b", "b is the cheaper"),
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
