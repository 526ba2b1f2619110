"""Self-Discover's nodes: select reasoning modules, adapt them, compose a structure, and solve."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from forethought.engine.node_run import NodeRun
from forethought.models.call import Request
from forethought.models.prompt import flexible
from forethought.nodes.reasoning import prompts
from forethought.nodes.reasoning.direct import reason_and_answer
from forethought.nodes.reasoning.steps import record_steps, whole_text
from forethought.profiles.shapes import Json, Lines, Numbers, Shape
from forethought.state import Update
from forethought.text import Unreadable
from forethought.text.lists import list_items
from forethought.text.sloppy_json import read_value
from forethought.text.values import as_text

_MOST_SELECTED = 5


@dataclass(frozen=True)
class Discovery:
    """The four stages. Only a model reads what each gives, so prose in its place will do."""

    modules: Sequence[str]

    async def select(self, run: NodeRun) -> Update:
        listed = "\n".join(f"{n}. {module}" for n, module in enumerate(self.modules, 1))
        rules = prompts.SELECT.format(modules=listed)
        shape = Numbers(len(self.modules), _MOST_SELECTED)
        return await _stage(run, "selected", "Select modules", rules, None, shape, self._named_in)

    async def adapt(self, run: NodeRun) -> Update:
        selected = run.state["details"]["selected"]
        shape = Lines(len(selected))
        return await _stage(run, "adapted", "Adapt them", prompts.ADAPT, selected, shape, _lines)

    async def compose(self, run: NodeRun) -> Update:
        adapted, goal = run.state["details"]["adapted"], "Compose a structure"
        return await _stage(
            run, "structure", goal, prompts.COMPOSE, adapted, Json(None), _structure
        )

    async def solve(self, run: NodeRun) -> Update:
        if structure := run.state["details"].get("structure"):
            given = f"Reasoning structure:\n{as_text(structure)}"
            return await reason_and_answer(run, prompts.FOLLOW_STRUCTURE, given)
        return await reason_and_answer(run, prompts.CHAIN_OF_THOUGHT)

    def _named_in(self, text: str) -> list[str]:
        quoted = [module for module in self.modules if module.rstrip(".") in text]
        numbers = dict.fromkeys(map(int, re.findall(r"(?<![\d.])[0-9]{1,3}(?!\.?\d)", text)))
        numbered = [self.modules[n - 1] for n in numbers if 1 <= n <= len(self.modules)]
        return quoted or numbered or _lines(text)


async def _stage(
    run: NodeRun,
    key: str,
    goal: str,
    rules: str,
    modules: list[str] | None,
    shape: Shape,
    read: Callable[[str], Any],
) -> Update:
    listed = (
        [flexible("Modules:\n" + "\n".join(f"- {each}" for each in modules))] if modules else []
    )
    system = await run.system("discoverer", rules)
    parts = [system, *run.transcript(), run.conversation.labelled_request(), *listed]
    request = Request("discoverer", parts, constraint=run.profile("discoverer").constrain(shape))
    (record,) = await record_steps(
        run, [(goal, lambda run: run.ask_until_usable(request, lambda r: read(whole_text(r))))]
    )
    run.note(**{key: record.get("result")})
    return {"stop_reason": "bad_model_output"} if record["status"] == "failed" else {}


def _lines(text: str) -> list[str]:
    return list_items(text) or [line.strip() for line in text.splitlines() if line.strip()]


def _structure(text: str) -> Any:
    with suppress(Unreadable):
        return ("{" in text and read_value(text, text.index("{"))[0]) or text
    return text
