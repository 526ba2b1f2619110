"""Check a program before any of it runs: its syntax, names, arguments and results' fields."""

import ast
import builtins
import copy
import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from forethought.plan.program import ASK, INPUTS, PARALLEL, Program, Source, at_line, python_name
from forethought.plan.program_slips import slips
from forethought.plan.sandbox import MODULES, diagnose, has_builtin
from forethought.plan.tool_spec import Schema, Specs, ToolSpec
from forethought.text import Unreadable
from forethought.text.values import plain

_DEPTH = 8
_FIELDS_NAMED = 40
_RECORD = re.compile(r"`(Record[0-9]+)`")
_STUBS = f"""\
from typing import Any, Iterable, TypedDict, overload
{INPUTS}: dict[str, Any]
@overload
def {PARALLEL}[T](calls: list[T], /) -> list[T]: ...
@overload
def {PARALLEL}(*calls: Any) -> list[Any]: ..."""


def problems_of(
    code: str, specs: Specs, results: Mapping[str, Schema | None], texts: Collection[str]
) -> list[str]:
    """What is wrong, in words.

    `results` has the declared shape of each result that it reads. A model wrote those in `texts`.
    """
    try:
        program = Program.of(code, specs)
    except Unreadable as error:
        return [str(error)]
    if not program.tree.body:
        return ["the code is empty."]
    faults = [*_in_tree(program, specs), *slips(program, specs, texts)]
    found = [f"{at_line(code, line)}{message}." for line, message in faults]
    return list(dict.fromkeys(found or _by_types(program, specs, results)))


def named_arguments(spec: ToolSpec, args: list[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """A call's arguments by their names in the tool's schema. Raises `TypeError`."""
    names = list(spec.properties)
    if len(args) > len(names):
        raise TypeError(f"{spec.name} takes {len(names)} arguments, not {len(args)}")
    named = dict(zip(names, args, strict=False))
    spelt = {python_name(name): name for name in names} | {name: name for name in names}
    for written, value in kwargs.items():
        if (name := spelt.get(written, written)) in named:
            raise TypeError(f"{spec.name} is given {name} twice")
        named[name] = value
    return named


def _in_tree(program: Program, specs: Specs) -> Iterator[tuple[int, str]]:
    tools = set(map(python_name, specs))
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Await | ast.AsyncFunctionDef | ast.AsyncFor | ast.AsyncWith):
            yield node.lineno, f"nothing is awaited; {PARALLEL}([f(), g()]) runs calls at once"
        elif isinstance(node, ast.FunctionDef) and node.name in tools:
            yield node.lineno, f"{node.name} is a tool already, and must not be defined"
    for call, tool in program.calls():
        yield from ((call.lineno, problem) for problem in _in_arguments(call, specs[tool]))


def _in_arguments(call: ast.Call, spec: ToolSpec) -> Iterator[str]:
    """An argument that is no literal is checked when it is known."""
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    try:
        written = named_arguments(spec, call.args, keywords)
    except TypeError as error:
        yield str(error)
        return
    known = {}
    for name, node in written.items():
        with suppress(ValueError, TypeError):
            known[name] = plain(ast.literal_eval(node))
    is_spread = len(keywords) < len(call.keywords)
    required = set(spec.parameters.get("required", ()))
    unknown = {*written, *(required if is_spread else ())} - known.keys()
    # A fault without a path is about a name, or else about several values together.
    has_wrong_names = written.keys() - spec.properties.keys() or required - unknown - known.keys()
    for fault in spec.faults(spec.fit({**dict.fromkeys(unknown, ""), **known})):
        if fault.path[0] not in unknown if fault.path else has_wrong_names or not unknown:
            yield f"{spec.name}: {fault.message}"


def _by_types(program: Program, specs: Specs, results: Mapping[str, Schema | None]) -> list[str]:
    """Only the findings that are certain count: the checker refuses much that would run."""
    types = _Types()
    lines = [f"{name}: {types.of(schema)}" for name, schema in results.items()]
    for name, tool in program.functions.items():
        gives = types.of(specs[tool].returns) if tool else "str"
        lines.append(f"def {name}(*args: Any, **kwargs: Any) -> {gives}: ...")
    source = Source(program.code, _GetAsIndex().visit(copy.deepcopy(program.tree)))
    own_keys, found = _keys_made(program.tree), []
    for rule, line, message in diagnose(source, "\n".join([_STUBS, *types.lines, *lines])):
        quoted, record = re.search(r'["`](.*?)["`]', message), _RECORD.search(message)
        name = quoted[1] if quoted else ""
        fields = ", ".join(types.fields[record[1]][:_FIELDS_NAMED]) if record else ""
        if rule == "unresolved-reference" and not (hasattr(builtins, name) and has_builtin(name)):
            message = _unknown_name(name, specs)
        elif rule == "import-not-found":
            message += f". Tools need no import, and the modules are {MODULES}"
            message += ". csv reads text.splitlines(True)" * ("'io'" in message)
        elif rule == "invalid-key" and record and name not in own_keys and "Unknown" in message:
            message = f"that result has no field {name!r}; its fields are {fields}"
        elif rule == "unresolved-attribute" and record and name == record[1]:
            message = f'that result is a dict, read as x["field"]; its fields are {fields}'
        elif rule != "syntax" and not message.startswith("Module `"):
            continue
        found.append(source.about(line, f"{message}."))
    return found


def _unknown_name(name: str, specs: Specs) -> str:
    if name in MODULES.split(", "):
        return f"{name} is not defined: import it"
    names = [*map(python_name, specs), ASK, PARALLEL]
    close = difflib.get_close_matches(name, names, n=3, cutoff=0.5)
    return f"{name} is not defined. The functions {'include' if close else 'are'} " + ", ".join(
        close or names
    )


class _GetAsIndex(ast.NodeTransformer):
    """For the checker, `row.get("age")` is `row["age"]`: mistyped, it would quietly give None."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(value, "get"), [ast.Constant(str()) as key, *rest]):
                index = ast.Subscript(value, key, ast.Load())
                return ast.BoolOp(ast.Or(), [index, *rest]) if rest else index
        return node


def _keys_made(tree: ast.Module) -> set[Any]:
    """The keys that the program may add to a result, or asks about before it reads them."""
    keys: list[Any] = []
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(_, key, ast.Store()) | ast.Compare(key, [ast.In() | ast.NotIn()]):
                keys.append(key)
            case ast.Call(ast.Attribute(_, "setdefault" | "update"), args, keywords):
                keys += [*args[:1], *(ast.Constant(each.arg) for each in keywords)]
                keys += [key for each in args if isinstance(each, ast.Dict) for key in each.keys]
            case ast.AugAssign(_, _, ast.Dict(added)) | ast.BinOp(_, _, ast.Dict(added)):
                keys += added
    return {key.value for key in keys if isinstance(key, ast.Constant)}


class _Types:
    """Writes JSON Schemas as types. Only lists and objects with fixed fields matter."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.fields: dict[str, list[str]] = {}
        self._names: dict[int, str] = {}

    def of(self, schema: Any, root: Any = None, depth: int = 0) -> str:
        if not isinstance(schema, dict) or depth > _DEPTH:
            return "Any"
        root = root or schema
        if (path := schema.get("$ref", "")).startswith("#/$defs/"):
            return self.of(
                root.get("$defs", {}).get(path.removeprefix("#/$defs/")), root, depth + 1
            )
        if members := schema.get("anyOf") or schema.get("oneOf"):
            real = [each for each in members if each != {"type": "null"}]
            return self.of(real[0], root, depth + 1) if len(real) == 1 else "Any"
        if schema.get("type") == "array":
            return f"list[{self.of(schema.get('items'), root, depth + 1)}]"
        is_open = any(
            schema.get(key) for key in ("additionalProperties", "patternProperties", "allOf")
        )
        if is_open or not schema.get("properties"):
            return "Any"
        if id(schema) not in self._names:
            self._names[id(schema)] = "Any"  # where it contains itself
            inner = {k: self.of(v, root, depth + 1) for k, v in schema["properties"].items()}
            name = self._names[id(schema)] = f"Record{len(self.lines)}"
            listed = ", ".join(f"{key!r}: {kind}" for key, kind in inner.items())
            self.lines.append(f"{name} = TypedDict({name!r}, {{{listed}}})")
            self.fields[name] = list(inner)
        return self._names[id(schema)]
