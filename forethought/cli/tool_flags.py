"""The arguments that switch tools on. Studio reads them too."""

from __future__ import annotations

import argparse


def add_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tools, beside the calculator").add_argument
    switch = argparse.BooleanOptionalAction
    add("--docs", metavar="DIR", help="search this folder's text, Markdown, HTML, PDF and docx")
    add("--database", metavar="URL", help="query this SQLite file or SQLAlchemy URL")
    add("--write-database", action=switch, help="allow changes to that database")
    add("--files", metavar="DIR", help="read and list the files in this folder")
    add("--write-files", action=switch, help="allow writing in that folder")
    add("--web", action=switch, help="search the web, and read public pages")
    add("--weather", action=switch, help="the weather by place name, from Open-Meteo")
    add("--mcp", metavar="FILE", help="the tools of the MCP servers in this JSON file")
    add("--tools", metavar="MODULE:NAME", action="append", help="your own tool, or a list of them")
