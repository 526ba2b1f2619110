"""A tool call as `stream_mode="tools"` shows it."""

from typing import Any, Self
from uuid import uuid4

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, ToolException
from langgraph.config import get_config

from forethought.runtime.run import Run
from forethought.runtime.streams import ToolsHandler, handlers_in, tags_in
from forethought.text.values import as_text
from forethought.tools.outcome import Outcome


def shown_id(run: Run, call_id: str) -> str:
    """The agents of steps share one stream, and their models may all choose the same ids."""
    return f"{run.state['job']['id']}/{call_id}" if "job" in run.state else call_id


class ShownCall:
    """One start and one end, over all attempts, in the stream of the graph that the user built."""

    def __init__(self, run: Run, *, is_shown: bool = True) -> None:
        self._run = run
        self._handlers = handlers_in(get_config(), ToolsHandler) if is_shown else []
        self._open: dict[str, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            self._fail(error)

    def start(self, tool: BaseTool, args: dict[str, Any], call_id: str) -> None:
        """A tool that is tagged `nostream`, as by a middleware that redacts it, stays hidden."""
        if self._open or not (self._handlers and (node := self._run.runtime.execution_info)):
            return
        self._open = {"name": tool.name, "tool_call_id": shown_id(self._run, call_id)}
        self._run_id = uuid4()
        for handler in self._handlers:
            handler.on_tool_start(
                {},
                "",
                run_id=self._run_id,
                tags=[*tags_in(get_config()), *(tool.tags or ())],
                metadata={"langgraph_checkpoint_ns": node.checkpoint_ns},
                inputs=args,
                **self._open,
            )

    def end(self, outcome: Outcome) -> Outcome:
        if self._open and outcome.error is not None:
            self._fail(ToolException(outcome.error))
        elif self._open:
            content = outcome.result if outcome.blocks else as_text(outcome.result)
            artifact = None if outcome.rewritten else outcome.artifact
            message = ToolMessage(content, artifact=artifact, **self._open)
            for handler in self._handlers:
                handler.on_tool_end(message, run_id=self._run_id)
        return outcome

    def _fail(self, error: BaseException) -> None:
        for handler in self._handlers if self._open else ():
            handler.on_tool_error(error, run_id=self._run_id)
