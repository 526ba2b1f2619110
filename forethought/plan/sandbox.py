"""Run a program in Monty, a Python interpreter in a process of its own with no access to the host.

Monty is imported, and its process started, only when a program is to be checked or run.
"""

import ast
import copy
import json
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from forethought.limits import Limits
from forethought.plan.program import LATER, PARALLEL, RESULT, Program, Source
from forethought.state import StopReason
from forethought.text import MAX_NESTING
from forethought.text.values import NotPlain, plain

MODULES = "json, re, math, statistics, decimal, datetime, collections, itertools, csv, random"
_IN_CALLBACK = "A tool cannot be called inside key=, map or filter. Use a comprehension."
_CHECK_SECONDS = 30
_PRINTED_BYTES = 1_000_000
# What a list, a number or the like takes beside its text, once it is a Python object here.
_BYTES_A_VALUE = 32
# Monty hands over `d.keys()`, a range or a function as its repr, which would pass for a text.
# The built-ins are bound here, since a program may have a variable named `type`.
_PRELUDE = """
def data__(value, isinstance=isinstance, iter=iter, type=type, dict=dict,
           whole=(str, int, float, bytes, set, frozenset)):
    if value is None or isinstance(value, whole):
        return value
    if isinstance(value, dict):
        return {key: data__(item) for key, item in value.items()}
    if type(value).__name__ in ("function", "builtin_function_or_method", "Match"):
        raise TypeError(f"{value!r} is not data: call a function, and take a match's group")
    try:
        items = iter(value)
    except TypeError:
        return value
    return [data__(item) for item in items]
"""
_FUNCTION = "def {0}(*args, **kwargs):\n    return host__({0!r}, data__(args), data__(kwargs))\n"


class HostCall(NamedTuple):
    """A call that a program has made of a tool, or with `tool` None of `ask`."""

    tool: str | None
    args: list[Any]
    kwargs: dict[str, Any]


class Answer(NamedTuple):
    """What a `HostCall` gave: a value, or an error to raise in the program."""

    value: Any = None
    error: str | None = None


@dataclass
class ProgramError(Exception):
    """A program ended without a result."""

    message: str
    is_own: bool = False
    """It ended itself, with `raise` or `assert`."""
    stop_reason: StopReason | None = None


Execution = Generator[list[HostCall], list[Answer], Any]
"""Yields the calls that can be made at once, is sent their answers, and returns the result."""


def execute(
    program: Program, variables: Mapping[str, Any], limits: Limits, now: datetime, seed: str
) -> Execution:
    """Run `program`. With the same arguments and answers, it makes the same calls again."""
    import pydantic_monty as monty

    source, printed = Source(program.code, _ending_in_data(program.tree)), _Printed()
    memory = limits.code_memory_mb * 2**20
    bounds: monty.ResourceLimits = {
        "max_feed_duration_secs": limits.code_timeout,
        "max_memory": memory,
        "max_suspensions": 100 * (limits.max_tool_calls + limits.max_model_calls) + 10_000,
    }
    policy: monty.OSPolicy = {"datetime": now, "random_start": {"seed": seed}, "sleep": "zero"}
    try:
        with monty.Monty() as pool, pool.checkout(limits=bounds, os_policy=policy) as session:
            host = _Host(program, limits.max_tool_calls + limits.max_model_calls, memory)
            functions = map(_FUNCTION.format, [*program.functions, PARALLEL])
            session.feed_run(_PRELUDE + "".join(functions))
            at = session.feed_start(source.text, inputs=dict(variables), print_callback=printed)
            while not isinstance(at, monty.MontyComplete):
                if isinstance(at, monty.NameLookupSnapshot):
                    at = at.resume()
                elif not isinstance(at, monty.FunctionSnapshot):
                    raise ProgramError("A program cannot await.")
                elif at.is_os_function:
                    at = at.resume_not_handled()
                else:
                    at = at.resume((yield from host.call(at.function_name, at.args)))
            output = at.output
            returned = output is not None and _returns(program.tree)
            if program.assigns(RESULT) and not returned:
                try:
                    return _as_data(session.feed_run(f"data__({RESULT})"), memory)
                except monty.MontyRuntimeError as error:
                    if not isinstance(error.exception(), NameError):  # no branch assigned it
                        raise NotPlain(error.display("type-msg")) from None
            return _as_data(printed.text() if output is None else output, memory)
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        frames = error.traceback()
        line = next((f.line for f in frames[::-1] if f.filename == frames[0].filename), 0)
        is_own = isinstance(source.statement(line), ast.Raise | ast.Assert)
        message = error.display("type-msg")
        message = _IN_CALLBACK if "'host__' cannot suspend" in message else message
        raise ProgramError(source.about(line, message), is_own) from None
    except monty.MontyError as error:
        raise ProgramError(f"The sandbox stopped: {error}") from None
    except NotPlain as error:
        raise ProgramError(f"The result cannot be kept. {error}") from None


def diagnose(source: Source, stubs: str) -> list[tuple[str, int, str]]:
    """What Monty's type checker finds, as rule, line and message. None of the program runs."""
    import pydantic_monty as monty

    options: Any = {"type_check_stubs": f"{stubs}\ndef stop__() -> None: ..."}
    options |= {"type_check": True, "type_check_format": "json"}
    text, found = f"stop__()\n{source.text}", []
    with monty.Monty(request_timeout=_CHECK_SECONDS) as pool:
        with pool.checkout() as session:  # the type checker knows modules that Monty lacks
            for node in ast.walk(ast.parse(source.text)):
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    continue
                try:
                    session.feed_run(ast.unparse(node))
                except monty.MontyError as error:
                    return [("import-not-found", node.lineno, str(error))]
        for checks_types in (False, True):  # the interpreter has faults of its own to find
            try:
                with pool.checkout(**options if checks_types else {}) as session:
                    at = session.feed_start(text)
                    while isinstance(at, monty.FunctionSnapshot) and at.is_os_function:
                        at = at.resume_auto()
            except monty.MontyTypingError as error:
                faults = json.loads(error.display())
                found += [(f["code"], f["location"]["row"] - 1, f["message"]) for f in faults]
            except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
                line = frames[-1].line - 1 if (frames := error.traceback()) else 0
                return [("syntax", line, error.display("msg"))]
            except monty.MontyError as error:
                return [("syntax", 0, f"it could not be checked ({error})")]
    return found


def has_builtin(name: str) -> bool:
    """Whether Monty has one of Python's built-ins. Its type checker knows fewer than it runs."""
    import pydantic_monty as monty

    with monty.Monty() as pool, pool.checkout() as session:
        return isinstance(session.feed_start(name), monty.MontyComplete)


class _Host:
    """Answers a program's calls of the functions that it does not define."""

    def __init__(self, program: Program, most_calls: int, memory: int) -> None:
        self._functions, self._most, self._memory = program.functions, most_calls, memory
        self._put_off: dict[str, HostCall] = {}

    def call(
        self, called: str, given: tuple[Any, ...]
    ) -> Generator[list[HostCall], list[Answer], Any]:
        if called != "host__":
            return {"exc_type": "NameError", "message": f"name {called!r} is not defined"}
        name, args, kwargs = given
        if name == PARALLEL:
            return (yield from self._in_parallel(args))
        try:
            call = HostCall(self._functions[name], *_as_data([args, kwargs], self._memory))
        except NotPlain as error:
            return {"exc_type": "ValueError", "message": str(error)}
        if not name.startswith(LATER):
            return _settled(*(yield [call]))
        if len(self._put_off) >= self._most:
            raise ProgramError("It has too many calls in parallel.", stop_reason="max_tool_calls")
        self._put_off[ticket := uuid4().hex] = call
        return {"return_value": ticket}

    def _in_parallel(self, args: list[Any]) -> Generator[list[HostCall], list[Answer], Any]:
        """What is no ticket of a call is a result already, and is passed through."""
        places = [
            (items, n)
            for items in (args, *(each for each in args if isinstance(each, list)))
            for n, item in enumerate(items)
            if type(item) is str and item in self._put_off
        ]
        answers = yield [self._put_off.pop(items[n]) for items, n in places]
        is_one_group = len(args) == 1 and isinstance(args[0], list | dict)
        for (items, n), answer in zip(places, answers, strict=True):
            if answer.error is not None:
                return _settled(answer)
            items[n] = answer.value
        return _settled(Answer(args[0] if is_one_group else args))


def _settled(answer: Answer) -> dict[str, Any]:
    if answer.error is None:
        return {"return_value": answer.value}
    return {"exc_type": "RuntimeError", "message": answer.error}


def _ending_in_data(tree: ast.Module) -> ast.Module:
    tree = copy.deepcopy(tree)
    for end in (*_returns(tree), tree.body[-1]):
        if isinstance(end, ast.Expr | ast.Return) and end.value:
            end.value = ast.Call(ast.Name("data__", ast.Load()), [end.value], [])
    return tree


def _returns(node: ast.AST) -> list[ast.Return]:
    """Each `return` outside any function, which Monty takes as the program's."""
    if isinstance(node, ast.Return):
        return [node]
    inner = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.FunctionDef))
    return [found for each in inner for found in _returns(each)]


class _Printed:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._size = 0

    def __call__(self, stream: str, text: str) -> None:
        self._size += len(text)
        if self._size <= _PRINTED_BYTES:
            self._pieces.append(text)

    def text(self) -> str | None:
        if self._size > _PRINTED_BYTES:
            raise NotPlain(f"It printed more than {_PRINTED_BYTES:,} characters.")
        return "".join(self._pieces).removesuffix("\n") or None


def _as_data(value: Any, memory: int) -> Any:
    """`value` as plain data. A list that holds one long text many times is small only inside."""
    sizes: dict[int, int] = {}

    def size(part: Any, depth: int) -> int:
        part = getattr(part, "attributes", part)
        if not isinstance(part, dict | list | tuple | set | frozenset):
            return _BYTES_A_VALUE + (len(part) if isinstance(part, str | bytes) else 0)
        if depth > MAX_NESTING:
            raise NotPlain(f"The data is nested more than {MAX_NESTING} levels deep.")
        if id(part) not in sizes:
            items = [*part, *part.values()] if isinstance(part, dict) else part
            sizes[id(part)] = _BYTES_A_VALUE + sum(size(item, depth + 1) for item in items)
            kept.append(part)
        return sizes[id(part)]

    kept: list[Any] = []  # so that no id is used twice
    if size(value, 0) > memory:
        raise NotPlain("The data is larger than code_memory_mb.")
    return plain(_with_fields(value))


def _with_fields(value: Any) -> Any:
    """`value` with each instance of the program's own classes as a dictionary of its fields."""
    value = getattr(value, "attributes", value)
    if isinstance(value, dict):
        return {key: _with_fields(item) for key, item in value.items()}
    return list(map(_with_fields, value)) if isinstance(value, list) else value
