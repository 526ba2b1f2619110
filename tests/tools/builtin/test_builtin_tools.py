import pytest
from langchain_core.tools import ToolException

from forethought import calculator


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
