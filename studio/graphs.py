"""The graphs that Studio shows. FORETHOUGHT_TOOLS holds the command line's flags for tools."""

import argparse
import os
import shlex
from pathlib import Path

from forethought import PATTERNS, Settings
from forethought.cli import tool_flags
from forethought.cli.tool_choices import ToolChoices
from forethought.models.providers import default_model

parser = argparse.ArgumentParser(prog="FORETHOUGHT_TOOLS")
tool_flags.add_flags(parser)
written = os.environ.get("FORETHOUGHT_TOOLS") or "--docs examples/notes"
flags = parser.parse_args(shlex.split(written.replace("\\", "\\\\")))  # as in C:\notes
TOOLS = ToolChoices().changed_by(flags, Path(__file__).parent.parent).toolbox().sources
MODEL, _ = default_model()

react = PATTERNS["react"](MODEL, TOOLS, context_schema=Settings)
plan_execute = PATTERNS["plan_execute"](MODEL, TOOLS, context_schema=Settings)
rewoo = PATTERNS["rewoo"](MODEL, TOOLS, context_schema=Settings)
hybrid = PATTERNS["hybrid"](MODEL, TOOLS, context_schema=Settings)
direct = PATTERNS["direct"](MODEL, TOOLS, context_schema=Settings)
cot = PATTERNS["cot"](MODEL, TOOLS, context_schema=Settings)
act = PATTERNS["act"](MODEL, TOOLS, context_schema=Settings)
plan_solve = PATTERNS["plan_solve"](MODEL, TOOLS, context_schema=Settings)
reflexion = PATTERNS["reflexion"](MODEL, TOOLS, context_schema=Settings)
self_discover = PATTERNS["self_discover"](MODEL, TOOLS, context_schema=Settings)
tree_of_thoughts = PATTERNS["tree_of_thoughts"](MODEL, TOOLS, context_schema=Settings)
auto = PATTERNS["auto"](MODEL, TOOLS, context_schema=Settings)
