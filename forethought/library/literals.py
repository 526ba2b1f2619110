"""The values that are written in a plan, and the plan with inputs in their places."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

from forethought.plan import references
from forethought.plan.kind import kind_of
from forethought.plan.program import INPUTS, Program, inputs_read, parse, python_name
from forethought.plan.tool_spec import Schema, Specs
from forethought.text import Unreadable

AnyPlan = Mapping[str, Any]


class Literal(NamedTuple):
    value: str | int | float
    label: str
    """The argument, variable or field that it is for. Empty if nothing names it."""
    tool: str = ""
    """The tool whose argument it is."""
    schema: Schema | None = None
    in_code: bool = False
    is_note: bool = False
    """It is the goal beside a call, which changes nothing that runs."""
    passed_as: "Literal | None" = None
    """The tool's argument that its variable is given as."""


Change = Callable[[Literal], list[str] | None]
"""Gives fixed texts with an input's name between each two, or None to leave it as it is.

An empty list drops a note.
"""


def literals_of(plan: AnyPlan, specs: Specs) -> list[Literal]:
    found: list[Literal] = []
    rewritten(plan, specs, found.append)
    return found


def rewritten(plan: AnyPlan, specs: Specs, change: Change) -> dict[str, Any]:
    return {**plan, "steps": [_step(step, specs, change) for step in plan["steps"]]}


def _step(step: Mapping[str, Any], specs: Specs, change: Change) -> dict[str, Any]:
    new, tool = dict(step), step.get("tool", "")
    if "goal" in step:
        about = Literal("", "goal", is_note="tool" in step or "code" in step)
        new["goal"] = _value(step["goal"], about, change)
        if not new["goal"]:
            del new["goal"]
    if "for_each" in step:
        new["for_each"] = _value(step["for_each"], Literal("", "", tool), change)
    if "args" in step:
        new["args"] = {
            name: _value(value, _argument(name, tool, specs), change)
            for name, value in step["args"].items()
        }
    if "code" in step:
        tree = _Program(specs, change, new.pop(INPUTS, None)).visit(parse(step["code"]))
        try:
            new["code"] = ast.unparse(tree)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"Its program cannot be rewritten: {error}.") from None
    return new


def _argument(name: str, tool: str, specs: Specs) -> Literal:
    return Literal("", name, tool, specs[tool].properties.get(name) if tool in specs else None)


def _value(value: Any, about: Literal, change: Change) -> Any:
    if isinstance(value, dict):
        return {k: _value(v, Literal("", k, about.tool), change) for k, v in value.items()}
    if isinstance(value, list):
        return [_value(item, about, change) for item in value]
    if type(value) in (int, float):
        pieces = change(about._replace(value=value))
        return references.join(_with_references(pieces)) if pieces else value
    if not isinstance(value, str):
        return value
    written: list[references.Piece] = []
    for piece in _joined(references.split(value)):
        pieces = change(about._replace(value=piece)) if isinstance(piece, str) else None
        if pieces == []:
            return ""
        written += _with_references(pieces) if pieces else [piece]
    return references.join(written)


def _joined(pieces: list[references.Piece]) -> Iterator[references.Piece]:
    """A text is stored in several pieces if it has what looks like a reference."""
    for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        found = list(run)
        yield from ["".join(map(str, found))] if is_text else found


def _with_references(pieces: list[str]) -> list[references.Piece]:
    return [
        references.Reference(references.INPUT, f".{piece}") if place % 2 else piece
        for place, piece in enumerate(pieces)
    ]


def _input(name: str) -> ast.expr:
    return ast.Subscript(ast.Name(INPUTS, ast.Load()), ast.Constant(name), ast.Load())


class _Program(ast.NodeTransformer):
    """A field's name, an index and a format are the program's own, and are no literals.

    A step with `inputs` came from a saved plan. Only those came from the request.
    """

    def __init__(self, specs: Specs, change: Change, given: Mapping[str, Any] | None) -> None:
        self._specs, self._change, self._given = specs, change, given
        self._tools = {python_name(name): name for name in specs}
        self._about = Literal("", "", in_code=True)

    def visit_Module(self, node: ast.Module) -> ast.AST:
        defined = (each for each in ast.walk(node) if isinstance(each, ast.FunctionDef))
        self._own = {each.name: [arg.arg for arg in each.args.args] for each in defined}
        self._passed: dict[str, Literal] = {}
        for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
            for argument, about in self._arguments(call):
                if isinstance(argument, ast.Name) and about.tool:
                    self._passed[argument.id] = about
        for loop in ast.walk(node):
            if isinstance(loop, ast.For | ast.comprehension) and (
                item := self._passed.get(_name_in(loop.target))
            ):
                self._passed.setdefault(ast.unparse(loop.iter), item)
        return self.generic_visit(node)

    def _arguments(self, node: ast.Call) -> list[tuple[ast.expr, Literal]]:
        name = ast.unparse(node.func)
        # Where the tools are not known, any function with named arguments may be one.
        tool = self._tools.get(python_name(name), "" if self._specs or not node.keywords else name)
        names = (
            list(self._specs[tool].properties) if tool in self._specs else self._own.get(name, [])
        )
        labelled = [*zip(node.args, chain(names, repeat("")), strict=False)]
        labelled += [(each.value, each.arg or "") for each in node.keywords]
        return [(value, _argument(label, tool, self._specs)) for value, label in labelled]

    def visit_List(self, node: ast.List | ast.Tuple) -> ast.AST:
        outer = self._about
        self._about = outer._replace(passed_as=self._passed.get(ast.unparse(node), outer.passed_as))
        visited, self._about = self.generic_visit(node), outer
        return visited

    visit_Tuple = visit_List

    def _under(self, node: ast.expr, about: Literal) -> Any:
        outer, self._about = self._about, about._replace(in_code=True)
        node, self._about = self.visit(node), outer
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node if self._given else self._changed(node)

    def _changed(self, node: ast.Constant) -> ast.expr:
        value = node.value
        is_literal = isinstance(value, str | int | float) and not isinstance(value, bool)
        pieces = self._change(self._about._replace(value=value)) if is_literal else None  # type: ignore[arg-type]
        if not pieces:
            return node
        if pieces[::2] == ["", ""]:
            return _input(pieces[1])
        parts = [
            ast.Call(ast.Name("str", ast.Load()), [_input(p)], []) if n % 2 else ast.Constant(p)
            for n, p in enumerate(pieces)
            if p
        ]
        joined: ast.expr = parts[0]
        for part in parts[1:]:
            joined = ast.BinOp(joined, ast.Add(), part)
        return joined

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        values: list[ast.expr] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                part.value = self._under(part.value, Literal("", ""))
            text = part.value if isinstance(part, ast.Constant) and not self._given else None
            pieces = self._change(self._about._replace(value=str(text))) if text else None
            values += [
                ast.FormattedValue(_input(piece), -1) if place % 2 else ast.Constant(piece)
                for place, piece in enumerate(pieces or ())
            ] or [part]
        return ast.JoinedStr(values)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        match node:
            case ast.Subscript(ast.Name("inputs"), ast.Constant(str(key))) if self._given:
                return self._as_given(key) if key in self._given else node
        node.value = self.visit(node.value)
        if not isinstance(node.slice, ast.Constant | ast.UnaryOp):
            node.slice = self._under(node.slice, Literal("", "count"))
        return node

    def _as_given(self, key: str) -> Any:
        given, self._given = self._given or {}, None
        node = self._under(ast.parse(repr(given[key]), mode="eval").body, Literal("", key))
        self._given = given
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        node.values = [
            self._under(value, Literal("", str(getattr(key, "value", "")), self._about.tool))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        name = _name_in(node.targets[0])
        node.value = self._under(node.value, Literal("", name, passed_as=self._passed.get(name)))
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        about = Literal("", _name_in(node.left) or _name_in(node.comparators[0]))
        node.left = self._under(node.left, about)
        node.comparators = [self._under(each, about) for each in node.comparators]
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        node = _with_its_day_as_text(node)
        is_lookup = ast.unparse(node.func).endswith(".get")
        about = {id(value): each for value, each in self._arguments(node)}
        node.func = self.visit(node.func)
        for place, argument in enumerate(node.args):
            if not (place == 0 and is_lookup and isinstance(argument, ast.Constant)):
                node.args[place] = self._under(argument, about[id(argument)])
        for each in node.keywords:
            each.value = self._under(each.value, about[id(each.value)])
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.pattern:
        raise Unreadable("Its program has a `match`, whose cases cannot hold inputs.")


def _name_in(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Subscript(_, ast.Constant(str(name))):
            return name
        case ast.Call(ast.Attribute(_, "get"), [ast.Constant(str(name)), *_]):
            return name
        case ast.Call(ast.Attribute(inner)):
            return _name_in(inner)
    return ""


def _with_its_day_as_text(node: ast.Call) -> ast.Call:
    """`date(2026, 3, 12)` as `date.fromisoformat("2026-03-12")`, so that the day is one literal."""
    numbers: list[Any] = [getattr(each, "value", None) for each in node.args]
    is_day = re.fullmatch(r"(?:\w+\.)?date(?:time)?", ast.unparse(node.func)) and not node.keywords
    with suppress(TypeError, ValueError):
        if is_day and len(numbers) == 3:
            reader = ast.Attribute(node.func, "fromisoformat", ast.Load())
            return ast.Call(reader, [ast.Constant(date(*numbers).isoformat())], [])
    return node


def own_texts(plan: AnyPlan) -> list[str]:
    """The texts by which programs look things up, or tell their own cases apart.

    Were such a text also an input, the key or the case would no longer be what it was meant for.
    """
    found: list[Any] = []
    for step in (step for step in plan["steps"] if "code" in step and not step.get(INPUTS)):
        nodes = list(ast.walk(parse(step["code"])))
        settings = {node.arg for node in nodes if isinstance(node, ast.arg)}
        assigned = (node for node in nodes if isinstance(node, ast.Assign))
        settings |= {_name_in(a.targets[0]) for a in assigned if type(a.value) is ast.Constant}
        for node in nodes:
            match node:
                case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "get"), [key, *_]):
                    found.append(key)
                case ast.Dict(keys):
                    found += keys
                case ast.Compare(ast.Name(name), _, others) if name in settings:
                    found += [part for other in others for part in ast.walk(other)]
    return [n.value for n in found if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def repeats(plan: AnyPlan, specs: Specs) -> bool:
    """Whether the plan calls a tool for each item of a list."""
    for step in plan["steps"]:
        with suppress(Unreadable):
            program = Program.of(step.get("code", ""), specs)
            calls, nodes = [call for call, _ in program.calls()], list(ast.walk(program.tree))
            bodies: list[ast.AST] = [n.elt for n in nodes if isinstance(n, ast.ListComp)]
            bodies += [line for node in nodes if isinstance(node, ast.For) for line in node.body]
            if any(node in calls for body in bodies for node in ast.walk(body)):
                return True
    return any("for_each" in step for step in plan["steps"])


def tools_of(plan: AnyPlan, specs: Specs) -> list[str]:
    """The tools that the plan calls. Of a program's, only those in `specs` can be told."""
    found: list[str] = []
    for step in plan["steps"]:
        with suppress(Unreadable):
            found += kind_of(step).tools(step, specs)
    return list(dict.fromkeys(found))


def inputs_of(plan: AnyPlan) -> list[str]:
    """The inputs that a saved plan must be given."""
    names: list[str] = []
    for step in plan["steps"]:
        texts = {key: value for key, value in step.items() if key not in ("code", INPUTS)}
        used = (each for each in references.references_in(texts) if each.name == references.INPUT)
        names += [re.split(r"[.\[]", each.path[1:])[0] for each in used]
        names += [k for k in inputs_read(step.get("code", ""))[0] if k not in step.get(INPUTS, {})]
    return list(dict.fromkeys(names))
