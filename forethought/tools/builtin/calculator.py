"""The calculator."""

from __future__ import annotations

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from langchain_core.tools import ToolException, tool
from simpleeval import FunctionNotDefined, InvalidExpression, NameNotDefined, SimpleEval

from forethought.tools.options import tool_options

_MAX_DIGITS = 1000
_MAX_BITS = int(_MAX_DIGITS * math.log2(10))
_MAX_CHARS = 10_000
_SYMBOLS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "^": "**", "π": "pi"})
_SUPERSCRIPT = re.compile("[⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)")
_PERCENT = re.compile(r"(?<![\d.])(\d++(?:\.\d++)?)%(?=\s*(?:$|[*/+),]|-\s))")
_TAKES_SEVERAL = re.compile(r"\b(?:min|max|sum|pow)\s*\(|\[")


def _bounded(value: Any) -> Any:
    if isinstance(value, complex):
        raise ValueError("the result is not a real number")
    if not isinstance(value, int | float | Fraction):
        raise ValueError("only numbers are allowed")
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
    elif value.numerator.bit_length() - value.denominator.bit_length() > _MAX_BITS:
        raise OverflowError
    elif value.denominator.bit_length() > _MAX_BITS:
        return float(value)
    return value


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, float):
        bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
        # Too long to work out exactly: a float gives the answer or overflows at once.
        if bits * abs(exponent) > _MAX_BITS:
            return float(base) ** float(exponent)
    return base**exponent


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *numbers: _bounded(function(*map(_bounded, numbers)))


def _over_list(function: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    def apply(*given: Any) -> Any:
        numbers = given[0] if len(given) == 1 and isinstance(given[0], list) else given
        return _bounded(function([_bounded(number) for number in numbers]))

    return apply


def _round(number: Any, digits: Any = 0) -> Fraction:
    """Halves go away from zero, as in school and in spreadsheets."""
    scale = Fraction(10) ** max(-_MAX_DIGITS, min(int(digits), _MAX_DIGITS))
    magnitude = math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) / scale
    return -magnitude if number < 0 else magnitude


def _factorial(number: Any) -> int:
    if number > _MAX_DIGITS:
        raise OverflowError
    return math.factorial(int(number) if number == int(number) else number)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: _power,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_MATH = ("sqrt", "exp", "log", "log10", "log2", "sin", "cos", "tan", "floor", "ceil")
_FUNCTIONS = {
    **{name: _checked(getattr(math, name)) for name in _MATH},
    **{"abs": _checked(abs), "round": _checked(_round), "pow": _checked(_power)},
    **{"ln": _checked(math.log), "factorial": _checked(_factorial)},
    **{"min": _over_list(min), "max": _over_list(max), "sum": _over_list(sum)},
}


def _number(source: bytes, node: ast.Constant) -> Fraction:
    """Read from the text, decimals are exact: 0.1 + 0.2 is 0.3."""
    value = _bounded(node.value)
    written = source[node.col_offset : node.end_col_offset].decode()
    return Fraction(written if isinstance(value, float) and value else value)


def _normalise(expression: str) -> str:
    text = _SUPERSCRIPT.sub(lambda power: f"**({power[0]})", expression)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SYMBOLS).split()).rstrip("= ")
    if "#" in text:  # Python would drop the rest as a comment
        raise ValueError("# is not arithmetic")
    # In max(340,215) the comma parts two numbers, unless other commas have a space after them.
    if not _TAKES_SEVERAL.search(text) or ", " in text or ",0" in text:
        text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    return _PERCENT.sub(r"(\1/100)", text)


def _evaluate(expression: str) -> Any:
    operators = {kind: _checked(function) for kind, function in _OPERATORS.items()}
    evaluator = SimpleEval(operators, _FUNCTIONS, {"pi": math.pi, "e": math.e})
    allowed = (ast.Name, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Call)
    evaluator.nodes = {kind: evaluator.nodes[kind] for kind in allowed}
    text = _normalise(expression)
    evaluator.nodes[ast.Constant] = partial(_number, text.encode())
    evaluator.nodes[ast.List] = lambda node: [evaluator.eval("", item) for item in node.elts]
    return _bounded(evaluator.eval("", ast.parse(text, mode="eval").body))


@tool_options(read_only=True, arithmetic=True)
@tool
def calculator(expression: str) -> int | float:
    """Work out arithmetic on numbers that are given or were looked up, such as (12 + 3) / 2."""
    if len(expression) > _MAX_CHARS:
        raise ToolException(f"The expression is longer than {_MAX_CHARS} characters.")
    try:
        value = _evaluate(expression)
        if isinstance(value, bool):
            return value
        exact_whole = value == int(value) and (not isinstance(value, float) or abs(value) < 1e15)
        return int(value) if exact_whole else float(f"{float(value):.15g}")
    except ZeroDivisionError:
        reason = "division by zero"
    except OverflowError:
        reason = f"the result is too large (the limit is {_MAX_DIGITS} digits)"
    except FunctionNotDefined:
        reason = f"the functions are {', '.join(_FUNCTIONS)}"
    except (SyntaxError, NameNotDefined, InvalidExpression, RecursionError, MemoryError):
        reason = "use only numbers and + - * / ** ( ), with no words or units"
        reason += "; first find any number that you lack"
    except (TypeError, ValueError) as error:
        reason = str(error)
    raise ToolException(f"Cannot calculate {expression[:100]!r}: {reason}.")
