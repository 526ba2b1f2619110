"""The registry of built-in tools. It imports none of them, so that `--help` stays quick."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple


class Builtin(NamedTuple):
    """One module of this package, and the command line's flag for its tools."""

    module: str
    names: str
    """What it exports, with spaces between. The flag calls each, for a tool or a list of tools."""
    flag: str = ""
    help: str = ""
    metavar: str = ""
    """If set, the flag takes a path or a URL, which is the factory's first argument."""
    writes: bool = False
    """Whether the first factory takes `allow_writes`, which `--write-<flag>` sets."""

    def load(self, name: str) -> Any:
        """Import one of `names`."""
        return getattr(import_module(f"{__name__}.{self.module}"), name)


BUILTINS = (
    Builtin("calculator", "calculator"),
    Builtin("documents.search", "create_search_docs"),
    Builtin("documents.tools", "create_document_tools", "docs",
            "search and read this folder's text, Markdown, HTML, PDF and docx", "DIR"),
    Builtin("database.tools", "create_database_tools", "database",
            "query this SQLite file or SQLAlchemy URL", "URL", writes=True),
    Builtin("files.tools", "create_file_tools create_read_rows", "files",
            "read and list the files in this folder, CSV and xlsx as rows", "DIR", writes=True),
    Builtin("web", "create_web_search create_read_page", "web", "search and read the public web"),
    Builtin("weather.forecast", "create_weather", "weather",
            "the weather by place name, from Open-Meteo"),
    Builtin("mcp.loading", "load_mcp_tools MCPTools"),  # last, to avoid the others' names
)  # fmt: skip
WITH_FLAGS = tuple(each for each in BUILTINS if each.flag)
EXPORTS = {name: each for each in BUILTINS for name in each.names.split()}
