"""The public surface of whichever Forethought is imported, one fact to a line."""

import asyncio
import inspect
import io
import json
import os
import re
import runpy
import sqlite3
import sys
import typing
from contextlib import closing, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from langgraph_sdk import Auth

import forethought
from forethought.testing import ScriptedModel

_VARIANTS = (
    ("react", "reflect_every", 2),
    ("react", "response_format", {"title": "Answer", "type": "object", "properties": {}}),
    ("cot", "samples", 3),
    ("plan_solve", "variant", "ps"),
    *((name, "fallback", "react") for name in ("rewoo", "plan_execute", "hybrid", "plan_solve")),
)


def surface(scratch):
    return {*_names(), *_flags(), *_graphs(), *_tools(scratch), *_server()}


def command(module, *args):
    """The exit status and the output of `python -m module`, without the cost of a process."""
    with mock.patch.object(sys, "argv", [module, *args]), redirect_stdout(io.StringIO()) as out:
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as end:
            return end.code, out.getvalue()
    return 0, out.getvalue()


def _names():
    for module in map(import_module, ("forethought", "forethought.events", "forethought.testing")):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            yield f"name {name}"
            if inspect.isclass(value):
                yield from _class(name, value)
            elif inspect.isfunction(value):
                yield from _arguments(name, value)


def _class(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("forethought")]
    members = {each for base in ours for each in (*vars(base), *inspect.get_annotations(base))}
    for member in members - {"model_config", "model_post_init"}:
        if not member.startswith("_") or member in ("__enter__", "__aenter__", "__iter__"):
            yield f"member {name}.{member}"
            if inspect.isfunction(method := getattr(kind, member, None)) and member[0] != "_":
                yield from _arguments(f"{name}.{member}", method)
    if issubclass(kind, Exception):
        yield from (f"base {name} {base.__name__}" for base in kind.__mro__[1:-2])
    elif issubclass(kind, dict):
        tags = typing.get_args(typing.get_type_hints(kind).get("type"))
        yield from (f"event {name} {tag}" for tag in tags)
    else:
        yield from _arguments(name, kind.__init__)


def _arguments(name, function):
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, each in enumerate(given):
        if each.kind is each.VAR_KEYWORD:
            hint = each.annotation
            hint = eval(hint, function.__globals__) if isinstance(hint, str) else hint
            for options in typing.get_args(hint):
                yield from (f"keyword {name} {option}" for option in options.__annotations__)
        elif each.kind is not each.VAR_POSITIONAL:
            if each.kind is not each.KEYWORD_ONLY:
                yield f"position {name} {position} {each.name}"
            if each.kind is not each.POSITIONAL_ONLY:
                yield f"keyword {name} {each.name}"
            if each.default is each.empty:
                yield f"required {name} {each.name}"


def _flags():
    commands = [("forethought", name) for name in ("run", "chat", "resume", "compare")]
    for words in [("forethought",), *commands, ("serve",)]:
        usage = command(*words, "--help")[1].partition("\n\n")[0]
        for flag, value in re.findall(r"(--[a-z-]+)( [A-Z\[])?", usage):
            yield f"flag {' '.join(words)} {flag}{' VALUE' * bool(value)}"


def _graphs():
    built = {name: create(ScriptedModel([])) for name, create in forethought.PATTERNS.items()}
    for name, option, value in _VARIANTS:
        built[f"{name}+{option}"] = forethought.PATTERNS[name](ScriptedModel([]), **{option: value})
    for name, graph in built.items():
        yield from (f"input {name} {key}" for key in graph.get_input_jsonschema()["properties"])
        yield from (f"output {name} {key}" for key in graph.output_channels)
        inner = {f"{name}/{path}": each for path, each in graph.get_subgraphs(recurse=True)}
        for path, each in {name: graph, **inner}.items():
            yield f"graph {path} {each.name}"
            yield from (f"node {path} {node}" for node in each.nodes if node != "__start__")
            keys = (key for key in each.channels if not key.startswith(("__", "branch:")))
            yield from (f"state {path} {key}" for key in keys)


def _tools(scratch):
    """Saved plans and stored threads call the built-in tools by these names."""
    (scratch / "note.txt").write_text("A note.")
    with closing(sqlite3.connect(scratch / "shop.db")) as database:
        database.execute("CREATE TABLE IF NOT EXISTS parcels (name)")
    for tool in (
        *(forethought.calculator, forethought.create_search_docs(scratch)),
        *(forethought.create_weather(), forethought.create_read_page()),
        forethought.create_web_search(),
        *forethought.create_file_tools(scratch, allow_writes=True),
        *forethought.create_database_tools(scratch / "shop.db", allow_writes=True),
    ):
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} {argument}" for argument in tool.args)


def _server():
    """The routes are Aegra's. Ours are the assistants, the settings, and what a caller may do."""
    with mock.patch.dict(os.environ, FORETHOUGHT_TOKEN="t" * 24):
        auth, policy = import_module("serve.auth"), import_module("serve.policy")
    root = Path(auth.__file__).parent.parent
    for file in ("serve/aegra.json", "studio/langgraph.json"):
        if (root / file).exists():
            graphs = json.loads((root / file).read_text())["graphs"]
        else:  # `forethought studio` lists them itself
            graphs = import_module("forethought.cli.studio_command").GRAPHS
        yield from (f"assistant {file} {name}" for name in graphs)
    yield from (f"setting serve {name}" for name in policy.Policy.model_fields if name != "folder")
    for resource in ("threads", "assistants"):
        for action in ("create", "read", "update", "delete", "search", "create_run"):
            with suppress(Auth.exceptions.HTTPException):
                asyncio.run(auth.authorize(SimpleNamespace(resource=resource, action=action), {}))
                yield f"route {resource}.{action}"
