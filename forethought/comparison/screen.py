"""Keep out of a recording what a graph's middleware takes out. Callbacks hear it unchanged."""

from __future__ import annotations

from typing import Any

from forethought.engine.node_run import NodeRun


class Screen:
    def __init__(self) -> None:
        self.wraps_tools = False
        """If so, only a step's record has a call as the wrappers have left it."""
        self._redactors: dict[int, Any] = {}

    def follow(self, run: NodeRun) -> None:
        if run.setup.app.middleware:
            from langchain.agents.middleware import PIIMiddleware

            found = {id(m): m for m in run.setup.app.middleware if isinstance(m, PIIMiddleware)}
            self._redactors = self._redactors | found  # other threads read the old one
            self.wraps_tools |= bool(run.setup.app.hooks["wrap_tool_call"])

    def redacted(self, text: str, *, in_tool: bool) -> str:
        """A model's reply, or any text from inside a tool, without what `PIIMiddleware` hides."""
        for each in self._redactors.values():
            if each.apply_to_tool_results if in_tool else each.apply_to_output:
                for match in each.detector(text):
                    text = text.replace(match["value"], f"[REDACTED_{each.pii_type.upper()}]")
        return text
