"""The `studio` command: LangGraph's development server, with a graph for each pattern."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from forethought.cli.choices import Choices
from forethought.cli.commands import open_models
from forethought.cli.output import Exit, say
from forethought.errors import ConfigurationError
from forethought.graphs import REGISTRY
from forethought.models.providers import default_model
from forethought.runtime.studio_graph import DEV_SERVER
from forethought.settings import Settings

_MODULE = "forethought_studio_graphs"
GRAPHS = {name: f"{_MODULE}:{name}" for name in REGISTRY}
"""By assistant, where the server finds its graph."""

_NO_TELEMETRY = {
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",  # wins over LANGCHAIN_TRACING_V2, which wins over the above
    "OTEL_ENABLED": "false",
    # With either key, the server reports its use. The first defaults to LANGSMITH_API_KEY.
    "LANGSMITH_CONTROL_PLANE_API_KEY": "",
    "LANGGRAPH_CLOUD_LICENSE_KEY": "",
}
# The server's own default lets any page that the user has open call their tools.
_STUDIO_PAGES = "https://smith.langchain.com,https://eu.smith.langchain.com"
_THREADS = ".langgraph_api"


def execute(args: argparse.Namespace) -> Exit:
    if not (find_spec("langgraph_api") and find_spec("langgraph_runtime_inmem")):
        raise ConfigurationError(
            'Studio needs the extra forethought[studio]. Run: pip install "langgraph-cli[inmem]"'
        )
    if args.port is not None and not 0 < args.port < 2**16:
        raise ConfigurationError(f"--port takes a number from 1 to 65535, not {args.port}.")
    os.environ.update(_NO_TELEMETRY | DEV_SERVER)
    os.environ.setdefault("CORS_ALLOW_ORIGINS", _STUDIO_PAGES)
    sys.modules[_MODULE] = _graphs(Choices().changed_by(args))
    try:
        Path(_THREADS).mkdir(exist_ok=True, mode=0o700)
    except OSError as error:
        raise ConfigurationError(f"Studio keeps its threads in this folder: {error}") from None

    from langgraph_api.cli import run_server

    run_server(
        host="127.0.0.1",
        port=args.port,
        graphs=GRAPHS,
        open_browser=not args.no_browser,
        allow_blocking=args.allow_blocking,
    )
    return Exit.DONE


def _graphs(choices: Choices) -> ModuleType:
    """Build the graphs before the server starts, so that a wrong flag gets one plain line."""
    model, why = default_model() if choices.model is None else (choices.model, "from --model")
    toolbox, module = choices.toolbox(), ModuleType(_MODULE)
    for name in GRAPHS:
        graph = replace(choices, pattern=name).build(model, toolbox, None, context_schema=Settings)
        setattr(module, name, graph)
    if choices.model is None:  # an assistant may name another, and so spare a download
        say(f"Model: {model} ({why}), opened at its first use.")
    else:
        open_models(model, why, choices.tuning.models)
    return module
