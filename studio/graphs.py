"""The graphs that Studio shows. FORETHOUGHT_TOOLS holds the command line's flags for tools."""

import argparse
import os
import shlex
from pathlib import Path

from forethought import PATTERNS, Settings
from forethought.cli.choices import Choices
from forethought.cli.main import add_tool_flags
from forethought.models.providers import default_model

parser = argparse.ArgumentParser(prog="FORETHOUGHT_TOOLS")
add_tool_flags(parser)
written = os.environ.get("FORETHOUGHT_TOOLS") or "--docs examples/notes"
flags = parser.parse_args(shlex.split(written.replace("\\", "\\\\")))  # as in C:\notes
TOOLS = Choices().changed_by(flags, Path(__file__).parent.parent).toolbox().sources
MODEL, _ = default_model()

globals().update(
    {name: create(MODEL, TOOLS, context_schema=Settings) for name, create in PATTERNS.items()}
)
