"""Make a run safe to start twice.

Aegra hands a dead instance's run to another by sending its request again. Sent again, a request
from a checkpoint would start over, and "approve" would answer whichever pause came next.
"""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot

_ANSWERED = ("forethought", "answered")
_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")


class ServedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    async def astream(
        self, input: Any, config: RunnableConfig, **options: Any
    ) -> AsyncIterator[Any]:
        configurable = dict(config["configurable"])
        addressed = configurable.pop("checkpoint_id", None)
        latest: RunnableConfig = {**config, "configurable": configurable}
        if isinstance(input, Command):
            input, config = await self._addressed(input, latest, addressed), latest
        elif addressed:
            state = await self.aget_state(latest)
            if (state.metadata or {}).get("run_id") == configurable["run_id"]:
                input, config = None, latest
        async with aclosing(super().astream(input, config, **options)) as parts:
            async for part in parts:
                yield part

    async def _addressed(
        self, command: Command[Any], config: RunnableConfig, checkpoint_id: str | None
    ) -> Command[Any] | None:
        """The answer tied to its pause. One that fits no single pause leaves the thread paused."""
        answer = command.resume
        if isinstance(answer, Mapping) and all(map(_INTERRUPT_ID.fullmatch, answer)):
            return command
        assert self.store is not None
        run_id = config["configurable"]["run_id"]
        if stored := await self.store.aget(_ANSWERED, run_id):
            pause = stored.value["pause"]
        else:
            pause = _only_pause(await self.aget_state(config), checkpoint_id)
            await self.store.aput(_ANSWERED, run_id, {"pause": pause})
        return Command(resume={pause: answer}) if pause else None


def served(graph: CompiledStateGraph[Any, Any, Any, Any]) -> ServedGraph:
    copy = graph.copy()
    copy.__class__ = ServedGraph
    return copy


def _only_pause(state: StateSnapshot, checkpoint_id: str | None) -> str | None:
    is_current = checkpoint_id in (None, state.config["configurable"].get("checkpoint_id"))
    return state.interrupts[0].id if is_current and len(state.interrupts) == 1 else None
