"""What the flags choose, and the graph that it makes."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields

from langgraph.types import Checkpointer

from forethought.cli.tool_choices import ToolChoices, without_password
from forethought.errors import ConfigurationError
from forethought.graphs import pattern_named
from forethought.graphs.blueprint import Graph
from forethought.graphs.patterns import PATTERNS

CHOICES_VERSION = 1


@dataclass(frozen=True)
class Choices(ToolChoices):
    pattern: str = "react"
    model: str | None = None
    approve: bool = False
    approve_tool: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        """The options as a flat object, with no password: it goes into checkpoints and traces."""
        own = asdict(self)
        builtin = {name: without_password(value) for name, value in own.pop("builtin").items()}
        return json.dumps({"version": CHOICES_VERSION, **builtin, **own})

    @classmethod
    def from_json(cls, text: str) -> Choices:
        stored = json.loads(text)
        if stored.pop("version") > CHOICES_VERSION:
            raise ConfigurationError("This thread was stored by a newer Forethought. Upgrade.")
        own = {each.name: stored.pop(each.name) for each in fields(cls) if each.name in stored}
        return cls(builtin=stored, **own)

    def build(self, model: str, checkpointer: Checkpointer) -> Graph:
        pattern, toolbox = pattern_named(self.pattern), self.toolbox()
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
