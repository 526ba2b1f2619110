"""Amend a small model's program where it would run without an error, and do the wrong thing."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from forethought.plan.program import Program, parse, python_name
from forethought.plan.tool_spec import Specs
from forethought.text import Unreadable

ADDED = "  # added"
"""Ends each line that is added to what the model wrote."""
_SEVERAL = "There are several, in no order. Choose by a field, with min, max or if."
_WORDS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_COMPOUND = (ast.For, ast.If, ast.While, ast.With, ast.Try, ast.FunctionDef, ast.Match)


def up_to_a_look(code: str, unseen: Collection[str]) -> str:
    """`code` as far as its first calls of `unseen` tools, and then `...`. The rest is a guess."""
    functions = set(map(python_name, unseen))
    kept: list[str] = []
    waiting: set[str] = set()
    lines = code.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        match _statement(line):
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name(function)) as call) if (
                function in functions and (waiting or name != "result")
            ):
                if waiting & _names(call):
                    break
                waiting.add(name)
            case ast.Assign([ast.Name("result")], ast.List(items)) if waiting:
                if number == len(lines) and set(map(ast.unparse, items)) >= waiting:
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


def with_case_ignored(code: str, seen: str) -> str:
    """`row["name"] == "tern"` compares without case, unless those words are in what was `seen`.

    The model spells a name as the request does. A file's name or a code is left as it is.
    """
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
            ) if (
                test.lineno == test.end_lineno
                and _WORDS.fullmatch(text)
                and f'"{text}"' not in seen
            ):
                left = ast.parse(f"str({ast.unparse(field)}).lower()", mode="eval").body
                new = ast.unparse(ast.Compare(left, [sign], [ast.Constant(text.lower())]))
                line = lines[test.lineno - 1]
                before, after = line[: test.col_offset], line[test.end_col_offset :]
                lines[test.lineno - 1] = before + new.encode() + after
    return b"\n".join(lines).decode()


def with_choices_checked(code: str, specs: Specs, earlier: Iterable[str]) -> str:
    """Before a change, the first or last of a list must be its only item, unless it is sorted.

    The model takes `orders[-1]` for the latest order. `earlier` are the turn's other programs.
    """
    program = Program.of(code, specs)
    if all(specs[tool].read_only for tool in program.tools):
        return code
    lookups = {call for call, tool in program.calls() if specs[tool].read_only}
    ordered, lines = _in_order([*map(parse, earlier), program.tree]), code.split("\n")
    statements = [node for node in ast.walk(program.tree) if isinstance(node, ast.stmt)]
    for statement in sorted(statements, key=lambda node: -node.lineno):
        line = lines[statement.lineno - 1]
        indent = line[: statement.col_offset]
        if isinstance(statement, _COMPOUND) or indent.strip() or line.startswith("result = "):
            continue
        for test in dict.fromkeys(_tests(statement, lookups, ordered)):
            lines.insert(statement.lineno - 1, f"{indent}assert {test}, {_SEVERAL!r}{ADDED}")
    return "\n".join(lines)


def _tests(statement: ast.stmt, lookups: set[ast.Call], ordered: set[str]) -> Iterator[str]:
    """For each list whose first or last item `statement` takes, that it has no other."""
    for node in ast.walk(statement):
        if not (isinstance(node, ast.Subscript) and ast.unparse(node.slice) in ("0", "-1")):
            continue
        items, parts = ast.unparse(node.value), set(ast.walk(node.value))
        bound_outside = _bound(each for each in ast.walk(statement) if each not in parts)
        if _names(node.value) & (ordered | bound_outside):
            continue
        if node.value in lookups:
            yield f"len({items}) < 2"
        elif not any(isinstance(part, ast.Call) for part in parts):
            yield f"not isinstance({items}, list) or len({items}) < 2"


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that lambdas and comprehensions among `nodes` give a value."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.comprehension):
            names |= _names(node.target)
    return names


def _in_order(trees: Iterable[ast.Module]) -> set[str]:
    """The variables whose order the programs have made themselves."""
    names: set[str] = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "sort")):
                names.add(name)
            case ast.Assign([ast.Name(name)], value):
                called = (each.func for each in ast.walk(value) if isinstance(each, ast.Call))
                last_words = {ast.unparse(each).rpartition(".")[2] for each in called}
                if last_words & {"sorted", "split", "min", "max"} or _names(value) & names:
                    names.add(name)
    return names
