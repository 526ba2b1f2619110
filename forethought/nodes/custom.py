"""Nodes that users write, as plain functions of the turn."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage

from forethought.engine.node import Logic
from forethought.engine.node_run import NodeRun
from forethought.engine.options import ROLES, check_names
from forethought.engine.report import end_turn, step_report, turn_records
from forethought.errors import ConfigurationError
from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer
from forethought.nodes.planning.solver import results_so_far
from forethought.plan.progress import outcome
from forethought.runtime.budget import Stop
from forethought.runtime.pauses import forget_answer
from forethought.state import StepReport, Update
from forethought.text import Unreadable
from forethought.text.values import NotPlain, plain


class Turn:
    """What a node of your own is given: the request, the work so far, and the models."""

    def __init__(self, run: NodeRun, name: str) -> None:
        self._run, self._name = run, name
        self._answer: str | None = None

    @property
    def request(self) -> str:
        """The user's last message."""
        return self._run.request

    @property
    def steps(self) -> list[StepReport]:
        """The steps so far, as the report will give them."""
        return copy.deepcopy(list(map(step_report, turn_records(self._run.state))))

    @property
    def details(self) -> dict[str, Any]:
        """All that has been noted in this turn."""
        return copy.deepcopy(dict(self._run.state["details"]))

    def note(self, **details: Any) -> None:
        """Keep values for later nodes, for conditional edges, and for the report's `details`."""
        try:
            self._run.note(**plain(details))
        except NotPlain as error:
            raise ConfigurationError(
                f"The node {self._name!r} noted data that cannot be stored. {error}"
            ) from None

    def brief(self, text: str) -> None:
        """Tell the planner, the agent and the solver something beside the request.

        Args:
            text: Shown to them for the rest of this turn, in place of any earlier brief.
        """
        self._run.keep(briefing=plain(str(text)))

    def ask(self, instructions: str, text: str = "", *, role: str = "evaluator") -> str:
        """Ask a model that has read the conversation and the steps' results, and return its reply.

        Args:
            instructions: Its system message.
            text: Shown after the request.
            role: The role whose model is asked.
        """
        check_names("role", [role], ROLES)
        reply, _ = self._run.mode.spawn(partial(self._ask, instructions, text, role))
        return reply.result()

    def answer(self, text: str) -> None:
        """End the turn once your function returns. No edge is followed, and no solver is asked.

        Args:
            text: The turn's last message. Of several calls, the last counts.
        """
        self._answer = plain(str(text))

    async def _ask(self, instructions: str, text: str, role: str) -> str:
        run, results = self._run, results_so_far(self._run)
        parts = [
            await run.system(role, purpose=instructions),
            *run.transcript(),
            *([fixed("Results:"), *results] if results else []),
            run.conversation.labelled_request(),
            *([flexible(text)] if text else []),
        ]
        try:
            said, _ = await run.ask_until_usable(
                Request(role, parts), partial(read_answer, specs={})
            )
        except Unreadable:
            raise Stop("bad_model_output") from None
        return said


def as_logic(name: str, function: Callable[[Turn], object]) -> Logic:
    async def logic(run: NodeRun) -> Update:
        turn = Turn(run, name)
        try:
            returned = await run.mode.call(lambda: function(turn))
        finally:
            await forget_answer(run.mode)  # it may have asked a person, with interrupt()
        if returned is not None:
            raise ConfigurationError(
                f"The node {name!r} returned a value. Use turn.note(), brief() or answer()."
            )
        if turn._answer is None:
            return {}
        return end_turn(run, AIMessage(turn._answer), outcome(run.state))

    logic.__name__ = name
    return logic
