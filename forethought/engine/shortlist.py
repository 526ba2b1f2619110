"""The tools that a model is shown: all of them, or under a limit those that fit the request."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from langchain_core.tools import BaseTool, StructuredTool

from forethought.engine import prompts
from forethought.engine.node_run import NodeRun
from forethought.parsing.move import Action
from forethought.plan.tool_spec import Specs, known_name
from forethought.profiles.default import Profile
from forethought.runtime.modes import TimedOut
from forethought.state import Repair, Update
from forethought.text.values import as_text
from forethought.tools.ranking import Ranker

_log = logging.getLogger("forethought")


def _load(names: list[str]) -> None: ...


# Some providers let a model call only the tools that the request declares.
_LOADER = StructuredTool.from_function(_load, name="load_tools", description=prompts.LOAD_TOOLS)


@dataclass(frozen=True)
class Shortlist:
    run: NodeRun
    shown: Specs
    rest: list[str]

    def in_words(self, *, results: bool) -> str:
        tools = _profile(self.run).describe(self.shown, results=results) or "none"
        return f"Tools:\n{tools}\n{self.rest_in_words()}".strip()

    def rest_in_words(self) -> str:
        return prompts.OTHER_TOOLS.format(names=", ".join(self.rest)) if self.rest else ""

    def native(self) -> list[BaseTool]:
        by_name = self.run.toolbox.by_name
        loader = [_LOADER] if self.rest and _LOADER.name not in by_name else []
        return [*(by_name[name].source for name in self.shown), *loader]

    def asked_for_by(self, actions: Iterable[Action]) -> list[str]:
        names: list[object] = []
        for action in actions:
            loads = action.tool == _LOADER.name and action.tool not in self.shown
            given = action.args.get("names") if loads else action.tool
            names += given if isinstance(given, list) else as_text(given).split(",")
        return [known_name(as_text(name).strip(), self.rest) for name in names]

    def second_try(self, role: str, names: Iterable[str | None]) -> Update | None:
        """The update that describes those of `names` that were not shown. It is no repair."""
        asked = set(names)
        if not (wanted := [name for name in self.rest if name in asked]):
            return None
        earlier = self.run.state["repair"]
        count = earlier["count"] if earlier else 0
        reason = prompts.NOW_DESCRIBED.format(names=", ".join(wanted))
        self.run.emit_retry("reply", role, count + 2, reason)
        return {
            "shown_tools": [*(self.run.state["shown_tools"] or ()), *wanted],
            "repair": Repair(role=role, count=count, reply="", reason=reason, partial=""),
        }


async def shortlist(run: NodeRun) -> Shortlist:
    setup, specs = run.setup, run.toolbox.specs
    own = [name for name in (setup.acting.fail_tool, setup.reader) if name and name in specs]
    count, room = len(specs) - len(own), await _room(run, len(own))
    wanted = min(setup.options.get("max_tools") or _profile(run).max_tools or count, count)
    if wanted == count and (room is None or count <= room):
        return Shortlist(run, specs, [])
    room = count if room is None else room - 1  # for the loader
    if run.state["shown_tools"] is None:
        run.keep(shown_tools=(await _ranked(run))[:wanted])
    names = run.state["shown_tools"] or []
    # Where there is no room for all, those asked for last displace those ranked lowest.
    kept = [*dict.fromkeys([*reversed(names[wanted:]), *names[:wanted]])][:room]
    listed = {*own, *kept}.intersection(specs)
    shown = {name: specs[name] for name in (*own, *names) if name in listed}
    return Shortlist(run, shown, [name for name in specs if name not in shown])


def _profile(run: NodeRun) -> Profile:
    """That of whoever chooses the tools."""
    return run.profile("planner" if run.setup.planning else run.setup.acting.role)


def protocol_of(run: NodeRun) -> Literal["native", "text"] | None:
    """The agent's protocol, if the user or the profile has chosen one."""
    return run.setup.options.get("protocol") or run.profile(run.setup.acting.role).protocol


async def _room(run: NodeRun, taken: int) -> int | None:
    """How many of the user's tools the provider lets an agent's request declare."""
    if run.setup.planning or (protocol := protocol_of(run)) == "text":
        return None
    model = await run.model(run.setup.acting.role)
    limit = model.max_tools if model.has_native_tools or protocol else None
    return None if limit is None else limit - taken


async def _ranked(run: NodeRun) -> list[str]:
    """The tools by their fit. A follow-up such as "and in Riga?" needs the request before it."""
    requests = [str(m.text) for m in run.state["messages"] if m.type == "human"]
    request = "\n".join(requests[-1 if run.setup.acting.fail_tool else -2 :][::-1])
    limits = (run.limits.tool_timeout, run.budget.seconds_left())
    timeout = min((limit for limit in limits if limit is not None), default=None)
    try:
        return await run.mode.call(lambda: run.setup.ranker.rank(request), None, timeout)
    except TimedOut:
        _log.warning("Tools are ranked by words alone: the embeddings timed out.")
        specs = {
            n: spec for n, spec in run.toolbox.specs.items() if n != run.setup.acting.fail_tool
        }
        return await run.mode.call(lambda: Ranker(specs).rank(request))
