"""Find code that would run without an error, and not do what it appears to say."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator

from forethought.plan.generators import maybe_read_in_part
from forethought.plan.program import PARALLEL, Program
from forethought.plan.tool_spec import Specs

_ALWAYS_TRUE = (
    "a model's reply is text, and as a condition any text is true, even 'No'. Ask for yes or no, "
    "and compare the reply"
)
_NOT_LAZY = "here a generator makes all its calls at once. Write a for loop or a list"
_NO_FUNCTIONS = f"{PARALLEL} takes the calls themselves, as in {PARALLEL}([f(1), f(2)])"
_TIDYING = ("strip", "lower", "upper", "casefold")


def slips(program: Program, specs: Specs, texts: Collection[str]) -> Iterator[tuple[int, str]]:
    """Each with its line. `texts` are the earlier results that a model writes."""
    nodes = list(ast.walk(program.tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    used = {name.id for name in names}
    assigned = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    assigned.update(node.arg for node in nodes if isinstance(node, ast.arg))
    replies = {name for name in texts if not assigned[name]}
    replies |= {name for name, tool in program.functions.items() if tool is None}
    changes = {call for call, tool in program.calls() if not specs[tool].read_only}

    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if _is_reply(value, replies):
                replies |= {name} if assigned[name] == 1 else set()
            case ast.Call(ast.Name(name), args) if name == PARALLEL and not program.assigns(name):
                if any(map(_has_function, args)):
                    yield node.lineno, _NO_FUNCTIONS
    for condition in (each for node in nodes for each in _conditions(node)):
        if _is_reply(condition, replies):
            yield condition.lineno, _ALWAYS_TRUE
    for generator in maybe_read_in_part(program.tree):
        if changes.intersection(ast.walk(generator)):
            yield generator.lineno, _NOT_LAZY
    if isinstance(last := program.tree.body[-1], ast.FunctionDef) and last.name not in used:
        yield last.lineno, f"{last.name} is never called"


def _is_reply(node: ast.expr, replies: Collection[str]) -> bool:
    match node:
        case ast.Name(name) | ast.Call(ast.Name(name)):
            return name in replies
        case ast.Call(ast.Attribute(text, method), []) if method in _TIDYING:
            return _is_reply(text, replies)
    return False


def _conditions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions whose truth `node` tests."""
    match node:
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test):
            yield from _operands(test)
        case ast.UnaryOp(ast.Not(), test) | ast.Call(ast.Name("bool"), [test]):
            yield from _operands(test)
        case ast.comprehension(ifs=tests):
            yield from (each for test in tests for each in _operands(test))


def _operands(test: ast.expr) -> list[ast.expr]:
    if isinstance(test, ast.BoolOp):
        return [each for value in test.values for each in _operands(value)]
    return [test]


def _has_function(node: ast.expr) -> bool:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return any(map(_has_function, items))
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return _has_function(item)
    return isinstance(node, ast.Lambda)
