"""Read the finished steps of a plan that is still being written."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forethought.parsing.drafts import read_drafts
from forethought.parsing.numbering import as_step
from forethought.plan.tool_spec import Specs
from forethought.state import Step
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value
from forethought.text.thinking import without_thinking

_STEPS = re.compile(r"""(?:```\w*+\s*+)?\{\s*+(?:"version": ?1,\s*+)?["']steps["']\s*+:\s*+\[""")
_GAP = re.compile(r"[\s,]*+")
# Each closing brace has all that is held read again.
_MOST_HELD = 50_000


class UnfinishedPlan:
    """It reads only the documented layout, and what it gives is a guess at the final plan."""

    def __init__(self, specs: Specs, *, thinking: bool) -> None:
        self._specs = specs
        self._held = "<think>" if thinking else ""
        self._ids: set[str] = set()
        self._begun = self._ended = False

    def feed(self, token: str) -> list[Step]:
        """The steps that `token` completes."""
        if self._ended:
            return []
        self._held += token
        self._ended = len(self._held) > _MOST_HELD
        return list(self._whole_steps()) if "}" in token and self._find_start() else []

    def _find_start(self) -> bool:
        said = "" if self._begun else without_thinking(self._held).strip()
        if start := _STEPS.match(said):
            self._held = said[start.end() :] + self._held[len(self._held.rstrip()) :]
            self._begun = True
        return self._begun

    def _whole_steps(self) -> Iterator[Step]:
        while (gap := _GAP.match(self._held)) and self._held.startswith("{", gap.end()):
            try:
                value, end = read_value(self._held, gap.end())
                draft = read_drafts([value], self._specs).steps[0]
                name = draft.label or f"E{len(self._ids) + 1}"
                step = as_step(name, draft, lambda label: label if label in self._ids else None)
            except Unreadable as error:
                self._ended = not isinstance(error, CutOff)
                return
            self._held = self._held[end:]
            self._ids.add(name)
            yield step
