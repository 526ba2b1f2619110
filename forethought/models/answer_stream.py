"""Stream an answer's tokens to `stream_mode="messages"`, and nothing else that a model writes."""

from __future__ import annotations

import re
from contextvars import copy_context
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import tool_call_chunk
from langgraph.graph.message import push_message

from forethought.parsing.text_protocol import answer_start
from forethought.text.thinking import without_thinking
from forethought.text.values import as_text

# What might turn out to be a call or thinking. From there on, the text waits for the whole reply.
_DOUBTFUL = re.compile(r"<[|｜]?(?:tool|function|invoke)|\[TOOL_CALLS|</think", re.I)
_MAY_GROW_DOUBTFUL = re.compile(r"(?:<[/|｜\w]{0,9}|\[[A-Z_]{0,10})?\Z")
_MAY_BE_LABELLED = re.compile(r"answer|最终", re.I)
_LOOK_BACK = 40


class AnswerStream:
    """Pushes an answer's tokens as they come. Create it in the node, whose context it uses."""

    def __init__(self, *, labelled: bool) -> None:
        self._labelled = labelled
        self._context = copy_context()
        self.restart()

    def restart(self, *, thinking: bool = False) -> None:
        self._id = f"answer-{uuid4()}"
        self._sent: list[str] = []
        self._held = "<think>" if thinking else ""
        self._next_look = 0
        self._before_label: list[str] | None = [] if self._labelled else None
        self._begun = self._ended = False

    def feed(self, token: str) -> None:
        if self._ended:
            return
        if self._before_label is not None:  # until an answer's label may have come, nothing is read
            self._before_label += token
            if not _MAY_BE_LABELLED.search("".join(self._before_label[-len(token) - _LOOK_BACK :])):
                return
            token, self._before_label = "".join(self._before_label), None
        self._held += token
        if not self._begun and not self._find_start():
            return
        doubt = _DOUBTFUL.search(self._held)
        self._ended = bool(doubt)
        doubt = doubt or _MAY_GROW_DOUBTFUL.search(self._held, max(len(self._held) - _LOOK_BACK, 0))
        safe = self._held[: doubt.start() if doubt else None].rstrip()
        self._held = self._held[len(safe) :]
        if safe:
            self._sent.append(safe)
            self._send(AIMessageChunk(content=safe))

    def finish(self, message: AIMessage) -> AIMessage:
        """Send what is left. The message takes the chunks' id, so that it is not shown twice."""
        # Streaming begins before it is known whether leading space is indentation.
        sent, text = "".join(self._sent), message.text.lstrip()
        if not sent or not text.startswith(sent):
            return message
        calls = [
            tool_call_chunk(name=call["name"], args=as_text(call["args"]), id=call["id"], index=n)
            for n, call in enumerate(message.tool_calls)
        ]
        rest = text[len(sent) :]
        self._send(AIMessageChunk(content=rest, tool_call_chunks=calls, chunk_position="last"))
        return message.model_copy(update={"id": self._id})

    def _find_start(self) -> bool:
        # Each look reads all that is held, so long thinking is looked at ever more seldom.
        if len(self._held) < self._next_look:
            return False
        self._next_look = len(self._held) + len(self._held) // 50
        said = without_thinking(self._held).strip()
        start = answer_start(said, labelled=self._labelled)
        if start is None or not self._held.rstrip().endswith(said[start:]):
            return False
        self._held = said[start:] + self._held[len(self._held.rstrip()) :]
        self._begun = True
        return True

    def _send(self, chunk: AIMessageChunk) -> None:
        chunk.id = self._id
        self._context.copy().run(push_message, chunk, state_key=None)
