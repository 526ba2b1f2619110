"""A step that a model, an agent or a subagent works out."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, ClassVar

from forethought.plan.kind import AnyStep, Fill, StepKind, StepRun
from forethought.plan.references import ITEM, Reference, references_in
from forethought.plan.tool_spec import Specs
from forethought.state import Records


class GoalStep(StepKind):
    fields: ClassVar = {"goal": str, "worker": str}
    rank = 1  # beside any other work, a goal is only a note

    def references(self, step: AnyStep) -> Iterable[Reference]:
        return references_in(step.get("goal"))

    def title(self, step: AnyStep) -> str:
        worker = f"{step['worker']}: " if "worker" in step else ""
        return f"{worker}{step.get('goal')}"

    def with_inputs(self, step: AnyStep, specs: Specs, fill: Fill) -> dict[str, Any]:
        return {}  # any step's goal is filled in

    async def run(self, step: AnyStep, run: StepRun) -> Records:
        wanted = list(self.references(step))
        named = set(re.findall(r"E[0-9]+", step["goal"])) | {ITEM}  # "E1" without its # counts
        named -= {reference.name for reference in wanted}
        return await run.ask([*wanted, *(Reference(n) for n in run.results if n in named)])


KIND = GoalStep()
