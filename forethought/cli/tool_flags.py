"""The arguments that switch tools on. Studio reads them too."""

from __future__ import annotations

import argparse

from forethought.tools.builtin import WITH_FLAGS


def add_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tools, beside the calculator").add_argument
    switch = argparse.BooleanOptionalAction
    for each in WITH_FLAGS:
        if each.metavar:
            add(f"--{each.flag}", metavar=each.metavar, help=each.help)
        else:
            add(f"--{each.flag}", action=switch, help=each.help)
        if each.writes:
            add(f"--write-{each.flag}", action=switch, help=f"allow changes to the {each.flag}")
    add("--mcp", metavar="FILE", help="the tools of the MCP servers in this JSON file")
    add("--tools", metavar="MODULE:NAME", action="append", help="your own tool, or a list of them")
