"""What the flags choose, and the graph that it makes."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field, replace

from langgraph.types import Checkpointer

from forethought.cli.tool_choices import ToolChoices
from forethought.errors import ConfigurationError
from forethought.graphs import PATTERNS
from forethought.graphs.blueprint import Graph

CHOICES_VERSION = 1
_PASSWORD = re.compile(r":.*(?=@)|(?<=[?&])(?:ssl)?password=[^&]*", re.IGNORECASE)


@dataclass(frozen=True)
class Choices(ToolChoices):
    pattern: str = "react"
    model: str | None = None
    approve: bool = False
    approve_tool: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        """Without the database's password: this goes into checkpoints and traces."""
        kept = replace(self, database=_without_password(self.database))
        return json.dumps({"version": CHOICES_VERSION, **asdict(kept)})

    @classmethod
    def from_json(cls, text: str) -> Choices:
        stored = json.loads(text)
        if stored.pop("version") > CHOICES_VERSION:
            raise ConfigurationError("This thread was stored by a newer Forethought. Upgrade.")
        return cls(**stored)

    def pattern_name(self) -> str:
        pattern = self.pattern.lower().replace("-", "_")
        if pattern not in PATTERNS:
            known = ", ".join(PATTERNS)
            raise ConfigurationError(f"Unknown pattern {self.pattern!r}. Choose from {known}.")
        return pattern

    def build(self, model: str, checkpointer: Checkpointer) -> Graph:
        pattern, toolbox = self.pattern_name(), self.toolbox()
        gated = set(self.approve_tool)
        # A plan of tool steps shows its calls. An agent's calls are in no plan.
        if self.approve and pattern not in ("rewoo", "plan_execute"):
            gated |= set(toolbox.specs) - toolbox.read_only
        return PATTERNS[pattern](
            model,
            toolbox.sources,
            approve_plan=self.approve,
            approve_tools=sorted(gated),
            checkpointer=checkpointer,
        )


def _without_password(database: str | None) -> str | None:
    scheme, mark, rest = (database or "").partition("://")
    return scheme + mark + _PASSWORD.sub("", rest) if mark and "sqlite" not in scheme else database
