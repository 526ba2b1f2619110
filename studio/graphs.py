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
direct = PATTERNS["direct"](MODEL, TOOLS, context_schema=Settings)
cot = PATTERNS["cot"](MODEL, TOOLS, context_schema=Settings)
act = PATTERNS["act"](MODEL, TOOLS, context_schema=Settings)
plan_solve = PATTERNS["plan_solve"](MODEL, TOOLS, context_schema=Settings)
reflexion = PATTERNS["reflexion"](MODEL, TOOLS, context_schema=Settings)
self_discover = PATTERNS["self_discover"](MODEL, TOOLS, context_schema=Settings)
tree_of_thoughts = PATTERNS["tree_of_thoughts"](MODEL, TOOLS, context_schema=Settings)
auto = PATTERNS["auto"](MODEL, TOOLS, context_schema=Settings)
