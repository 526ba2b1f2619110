"""Read a code step's program: the results and tools that it names, and the source that runs."""

import ast
import keyword
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from forethought.plan.generators import stopping_early
from forethought.text import Unreadable

ASK, PARALLEL, INPUTS, RESULT = "ask", "parallel", "inputs", "result"
NOW, LATER = "call__", "later__"
"""In the source that runs, one of these begins the name of each tool, so that no variable or
built-in hides it. A call that is written inside `parallel(...)` is made `LATER`, with the others.
"""
MAX_CODE_CHARS = 50_000
_STEP_ID = re.compile(r"E[0-9]{1,6}")


def parse(code: str) -> ast.Module:
    """The program's syntax tree. Raises `Unreadable` with the line that is wrong."""
    if len(code) > MAX_CODE_CHARS:
        raise Unreadable(f"the code is longer than {MAX_CODE_CHARS:,} characters.")
    try:
        return ast.parse(code)
    except SyntaxError as error:
        advice = " Inside an f-string, use the other kind of quote." * ("f-string" in error.msg)
        raise Unreadable(f"{at_line(code, error.lineno or 1)}{error.msg}.{advice}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Unreadable(f"the code cannot be read: {error}.") from None


def at_line(code: str, number: int) -> str:
    """The opening of a message about one line."""
    lines = code.split("\n")
    return f"line {number}, `{lines[min(number, len(lines)) - 1].strip()[:200]}`: "


def _nodes(code: str) -> list[ast.AST]:
    """Every node, or none for code that does not parse: the plan's checks will say why."""
    try:
        return list(ast.walk(parse(code)))
    except Unreadable:
        return []


def results_read(code: str) -> list[str]:
    """The variables such as `E1` that the program reads before it assigns to them."""
    read: dict[str, int] = {}
    assigned: dict[str, int] = {}
    for node in _nodes(code):
        names = [node.target] if isinstance(node, ast.AugAssign) else [node]
        for name in names:
            if isinstance(name, ast.Name) and _STEP_ID.fullmatch(name.id):
                first = read if name is not node or isinstance(name.ctx, ast.Load) else assigned
                first[name.id] = min(first.get(name.id, name.lineno), name.lineno)
    found = [name for name, line in read.items() if line <= assigned.get(name, line)]
    return sorted(found, key=lambda name: int(name[1:]))


def with_results_renamed(code: str, rename: Callable[[str], str]) -> str:
    """`code` after its plan was renumbered. It is rewritten only if a name changes."""
    new = {name: rename(name) for name in results_read(code)}
    if all(old == name for old, name in new.items()):
        return code
    tree = parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            is_in_the_way = node.id not in new and node.id in new.values()
            node.id = f"own_{node.id}" if is_in_the_way else new.get(node.id, node.id)
    return ast.unparse(tree)


def inputs_read(code: str) -> tuple[list[str], bool]:
    """The keys in `inputs["city"]`, and whether `inputs` is used in any other way."""
    nodes = _nodes(code)
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == INPUTS]
    if any(isinstance(use.ctx, ast.Store) for use in uses):
        return [], True
    keys = [
        str(node.slice.value)
        for node in nodes
        if isinstance(node, ast.Subscript)
        and node.value in uses
        and isinstance(node.slice, ast.Constant)
    ]
    return keys, len(keys) < len(uses)


def python_name(name: str) -> str:
    """A tool's name as an identifier: `get-weather` is `get_weather`, and `import` is `import_`."""
    word = re.sub(r"\W", "_", name)
    return f"{word}_" if keyword.iskeyword(word) else word if word.isidentifier() else f"_{word}"


@dataclass(frozen=True)
class Program:
    """A program that is linked to its tools."""

    code: str
    tree: ast.Module
    """That of `code`, with each tool under its name in `functions`."""
    functions: dict[str, str | None]
    """All that it can call, by the name in `tree`: a tool's own name, or None for `ask`."""

    @classmethod
    def of(cls, code: str, tools: Collection[str]) -> "Program":
        """Raises `Unreadable` for code that does not parse."""
        tree = parse(code)
        linker = _Linker(tree, tools)
        try:
            linker.visit(tree)
            ast.unparse(tree)
        except (RecursionError, ValueError):
            raise Unreadable("the code is nested too deeply.") from None
        return cls(code, tree, linker.functions)

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.functions.values())))

    def calls(self) -> Iterator[tuple[ast.Call, str]]:
        """Each call of a tool, with the tool's name."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call) and (tool := self.functions.get(_dotted(node.func))):
                yield node, tool

    def assigns(self, name: str) -> bool:
        return name in _bound(self.tree)


class Source:
    """A tree as text for the sandbox, which knows the lines that its own lines came from."""

    def __init__(self, code: str, tree: ast.Module) -> None:
        self._code, self.text = code, ast.unparse(tree)
        pairs = zip(_statements(ast.parse(self.text)), _statements(tree), strict=True)
        self._written = sorted(pairs, key=lambda pair: pair[0].lineno)

    def statement(self, line: int) -> ast.stmt | None:
        """The statement, as it was written, that has this line of `text`."""
        return next((old for new, old in reversed(self._written) if new.lineno <= line), None)

    def about(self, line: int, message: str) -> str:
        """`message` about a line of `text`, in the terms of the code as it was written."""
        written = self.statement(line)
        place = at_line(self._code, written.lineno) if written else ""
        return place + message.replace(NOW, "").replace(LATER, "")


def _statements(tree: ast.Module) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


class _Linker(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, tools: Collection[str]) -> None:
        self.functions: dict[str, str | None] = {}
        self._bound = _bound(tree)
        spelt = Counter(map(python_name, tools))
        self._tools: dict[str, str | None] = {} if ASK in self._bound else {ASK: None}
        self._tools |= {python_name(name): name for name in tools if spelt[python_name(name)] == 1}
        self._tools |= {name: name for name in tools}

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _dotted(node.func)
        if name in self._tools:
            node.func = self._linked(node.func, NOW)
        elif name == PARALLEL and name not in self._bound:
            for call in (each for argument in node.args for each in _listed(argument)):
                if isinstance(call, ast.Call) and _dotted(call.func) in self._tools:
                    call.func = self._linked(call.func, LATER)
        self.generic_visit(node)
        return stopping_early(node)

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        name = _dotted(node)
        is_tool = name in self._tools and name.partition(".")[0] not in self._bound
        return self._linked(node, NOW) if is_tool else self.generic_visit(node)

    visit_Attribute = visit_Name

    def _linked(self, node: ast.expr, prefix: str) -> ast.expr:
        tool, name = self._tools[_dotted(node)], prefix + python_name(_dotted(node))
        while self.functions.setdefault(name, tool) != tool:
            name += "_"
        return ast.copy_location(ast.Name(name, ast.Load()), node)


def _listed(node: ast.expr) -> list[ast.expr]:
    """The expressions that give a list its items."""
    if isinstance(node, ast.List | ast.Tuple):
        return node.elts
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return [node.elt]
    return _listed(node.value) if isinstance(node, ast.Starred) else [node]


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def _bound(tree: ast.Module) -> set[str]:
    """The names to which the program gives a value anywhere."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names
