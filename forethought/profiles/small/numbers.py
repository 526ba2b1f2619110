"""Have `ask` give a number where a program calculates with its answer.

As text, 6 * "28" would be a long text and "9" more than "10", with no error.
"""

import ast

from forethought.plan.program import ASK, python_name
from forethought.plan.tool_spec import Specs

WANTED = {"answer": "a number"}
"""What such a call adds to its data."""
ASK_NUMBER = "ask_number"
DEFINITION = (
    f"{ASK_NUMBER} = lambda question, *data: "
    'json.loads(ask(question, *data, answer="a number").replace(",", ""))'
)
_OF_NUMBERS = ("abs", "float", "int", "max", "min", "round", "sum")
_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def with_numbers_asked(code: str, tree: ast.Module, specs: Specs) -> str:
    """`code`, whose syntax is `tree`, with `ASK_NUMBER` in those places."""
    arithmetic = [python_name(name) for name, spec in specs.items() if spec.arithmetic]
    operands = [each for node in ast.walk(tree) for each in _operands(node, arithmetic)]
    names = {each.id for each in operands if isinstance(each, ast.Name)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names:
            operands.append(node.value)
    calls = (each for each in operands if isinstance(each, ast.Call) and not each.keywords)
    places = {(call.lineno, call.col_offset) for call in calls if ast.unparse(call.func) == ASK}
    lines = code.encode().split(b"\n")  # an offset counts bytes
    for number, start in sorted(places, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:start] + ASK_NUMBER.encode() + line[start + len(ASK) :]
    return b"\n".join(lines).decode()


def _operands(node: ast.AST, arithmetic: list[str]) -> list[ast.expr]:
    sides: list[ast.expr] = []
    if isinstance(node, ast.BinOp):
        sides = [node.left, node.right]
    elif isinstance(node, ast.Compare) and isinstance(node.ops[0], _ORDERS):
        sides = [node.left, *node.comparators]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in arithmetic:
        sides = [each.value for each in ast.walk(node) if isinstance(each, ast.FormattedValue)]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in _OF_NUMBERS:
        sides = [] if node.keywords else [e for a in node.args for e in getattr(a, "elts", [a])]
    return [] if any(map(_is_text, sides)) else sides


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
