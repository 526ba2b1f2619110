"""Monty runs a generator expression to its end at once, where Python stops at what it needs."""

import ast
from collections.abc import Iterator

_STOPS_EARLY = ("next", "any", "all")
_TAKES_ALL = {"list", "tuple", "set", "dict", "sorted", "sum", "min", "max", "Counter"}
_TAKES_ALL |= {"frozenset", "mean", "median", "fsum", "join", "extend", "update", "parallel"}


def stopping_early(call: ast.Call) -> ast.Call:
    """`next`, `any` or `all` of a generator expression, with nothing evaluated past its answer."""
    match call:
        case ast.Call(ast.Name(name), [ast.GeneratorExp(item, loops), *_]) if name in _STOPS_EARLY:
            for loop in loops:
                loop.ifs.insert(0, _expression("not found__"))
            if name != "next":
                loops[-1].ifs.append(item if name == "any" else ast.UnaryOp(ast.Not(), item))
                item = ast.Constant(name == "any")
            loops[-1].ifs.append(_expression("not found__.append(True)"))
            outer = _expression("iter([... for found__ in [[]]][0])")
            outer.args[0].value.elt = ast.ListComp(item, loops)  # type: ignore[attr-defined]
            call.args[0] = outer
    return call


def maybe_read_in_part(tree: ast.Module) -> Iterator[ast.GeneratorExp]:
    """The generator expressions of which Python might not evaluate every item."""
    whole: list[ast.expr] = []
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), args) if name in _TAKES_ALL:
                whole += args
            case ast.Starred(value) | ast.Assign([ast.Tuple()], value):
                whole.append(value)
            case ast.GeneratorExp() if node not in whole:
                yield node


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
