"""Amend a small model's program where it would run without an error, and do the wrong thing."""

import ast
from collections.abc import Collection, Iterator

from forethought.plan.program import Program, parse, python_name
from forethought.plan.tool_spec import Specs
from forethought.text import Unreadable

ADDED = "  # added"
"""Ends each line that is added to what the model wrote."""
_SEVERAL = "There are several, in no order. Choose by a field, with min, max or if."
_COMPOUND = (ast.For, ast.If, ast.While, ast.With, ast.Try, ast.FunctionDef, ast.Match)


def up_to_a_look(code: str, unseen: Collection[str]) -> str:
    """`code` as far as its first calls of `unseen` tools, and then `...`. The rest is a guess."""
    functions = set(map(python_name, unseen))
    kept: list[str] = []
    waiting: set[str] = set()
    for line in code.split("\n"):
        match _statement(line):
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name(function)) as call) if (
                function in functions and (waiting or name != "result")
            ):
                if waiting & _names(call):
                    break
                waiting.add(name)
            case ast.Assign([ast.Name("result")], ast.List(items)) if waiting:
                if all(isinstance(item, ast.Name) for item in items):
                    return "\n".join([*kept, line])
                break
            case _ if waiting:
                break
        kept.append(line)
    return "\n".join([*kept, "..."]) if waiting else code


def _statement(line: str) -> ast.stmt | None:
    """What a line says, if it is a whole statement at the top level."""
    try:
        return None if line[:1].isspace() else next(iter(parse(line).body), None)
    except Unreadable:
        return None


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def with_case_ignored(code: str) -> str:
    """`x == "Tern"` compares without case. The model writes a name as the request spells it."""
    lines = code.encode().split(b"\n")  # an offset counts bytes
    nodes = list(ast.walk(parse(code)))
    quoted = {each for node in nodes if isinstance(node, ast.JoinedStr) for each in ast.walk(node)}
    tests = [node for node in nodes if isinstance(node, ast.Compare) and node not in quoted]
    for test in sorted(tests, key=lambda node: -node.col_offset):
        match test:
            case ast.Compare(
                ast.Subscript(ast.Name(), ast.Constant(str())) as field,
                [ast.Eq() | ast.NotEq() as sign],
                [ast.Constant(str(text))],
            ) if test.lineno == test.end_lineno:
                left = ast.parse(f"str({ast.unparse(field)}).lower()", mode="eval").body
                new = ast.unparse(ast.Compare(left, [sign], [ast.Constant(text.lower())]))
                line = lines[test.lineno - 1]
                before, after = line[: test.col_offset], line[test.end_col_offset :]
                lines[test.lineno - 1] = before + new.encode() + after
    return b"\n".join(lines).decode()


def with_choices_checked(code: str, specs: Specs) -> str:
    """Before a change, the first or last of a list must be its only item, unless it is sorted.

    The model takes `orders[-1]` for the latest order.
    """
    program = Program.of(code, specs)
    if all(specs[tool].read_only for tool in program.tools):
        return code
    lookups = {call for call, tool in program.calls() if specs[tool].read_only}
    ordered, lines = set(_put_in_order(program.tree)), code.split("\n")
    statements = [node for node in ast.walk(program.tree) if isinstance(node, ast.stmt)]
    for statement in sorted(statements, key=lambda node: -node.lineno):
        indent = lines[statement.lineno - 1][: statement.col_offset]
        if isinstance(statement, _COMPOUND) or indent.strip():
            continue
        for items in dict.fromkeys(_taken_by_place(statement, lookups)):
            if items not in ordered:
                check = f"assert len({items}) < 2, {_SEVERAL!r}"
                lines.insert(statement.lineno - 1, indent + check + ADDED)
    return "\n".join(lines)


def _taken_by_place(statement: ast.stmt, lookups: set[ast.Call]) -> Iterator[str]:
    nodes = list(ast.walk(statement))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Subscript) and ast.unparse(node.slice) in ("0", "-1"):
            is_list = isinstance(node.value, ast.Name) or node.value in lookups
            if is_list and not _names(node.value) & own:
                yield ast.unparse(node.value)


def _put_in_order(tree: ast.Module) -> Iterator[str]:
    """The variables whose order the program has made itself."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "sort")):
                yield name
            case ast.Assign([ast.Name(name)], value):
                called = (each.func for each in ast.walk(value) if isinstance(each, ast.Call))
                last_words = {ast.unparse(each).rpartition(".")[2] for each in called}
                if last_words & {"sorted", "split", "min", "max"}:
                    yield name
