"""The graphs that Studio shows. They search examples/notes, or the folder in FORETHOUGHT_DOCS."""

import os
from pathlib import Path

from forethought import PATTERNS, Settings, calculator, create_search_docs
from forethought.models.providers import default_model

DOCS = os.environ.get("FORETHOUGHT_DOCS") or Path(__file__).parent.parent / "examples" / "notes"
TOOLS = [create_search_docs(DOCS), calculator]
MODEL, _ = default_model()

react = PATTERNS["react"](MODEL, TOOLS, context_schema=Settings)
plan_execute = PATTERNS["plan_execute"](MODEL, TOOLS, context_schema=Settings)
rewoo = PATTERNS["rewoo"](MODEL, TOOLS, context_schema=Settings)
hybrid = PATTERNS["hybrid"](MODEL, TOOLS, context_schema=Settings)
