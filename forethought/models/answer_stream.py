"""Stream an answer and the provider's reasoning for it, and nothing else that a model writes."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.runnables import RunnableConfig

from forethought.models.message_stream import MessageStream
from forethought.models.native_calls import CALL_BLOCKS, REASONING
from forethought.parsing.answer_start import answer_start
from forethought.text.thinking import without_thinking
from forethought.text.values import as_text

# What might turn out to be a call or thinking. From there on, the text waits for the whole reply.
_DOUBTFUL = re.compile(r"<[|｜]?(?:tool|function|invoke)|\[TOOL_CALLS|</think", re.I)
_MAY_GROW_DOUBTFUL = re.compile(r"(?:<[/|｜\w]{0,9}|\[[A-Z_]{0,10})?\Z")
_MAY_BE_LABELLED = re.compile(r"answer|最终", re.I)
_LOOK_BACK = 40
_REASONING_BLOCK, _TEXT_BLOCK = 0, 1


class AnswerStream:
    """Passes on a reply's tokens as soon as they are known to be part of the answer."""

    def __init__(
        self,
        handlers: Sequence[Any],
        config: RunnableConfig,
        *,
        labelled: bool,
        tools: Collection[str] = (),
        taken_ids: Collection[str | None] | None = None,
        always: bool = False,
    ) -> None:
        """Prepare a stream to `handlers`, from the node whose `config` this is.

        Args:
            handlers: LangGraph's handlers for messages.
            config: The node's config.
            labelled: The answer follows a label.
            tools: The names with which a call may begin.
            taken_ids: The message keeps the provider's id unless it is one of these. With None,
                it gets a new one.
            always: Send a reply that was not streamed too, as the node's update will not.
        """
        self._handlers, self._config, self._always = handlers, config, always
        self._labelled, self._tools, self._taken_ids = labelled, tools, taken_ids
        self._message: MessageStream | None = None
        self.restart()

    def restart(self, *, thinking: bool = False) -> None:
        self.close()
        self._offered_id: str | None = None
        self._sent: list[str] = []
        self._held = "<think>" if thinking else ""
        self._next_look = 0
        self._before_label: list[str] | None = [] if self._labelled else None
        self._begun = self._ended = self._has_reasoned = self._in_blocks = False

    def close(self) -> None:
        """End a message that was begun and will not be finished."""
        if self._message:
            self._message.close()
            self._message, self._taken_ids = None, None

    def see(self, chunk: AIMessageChunk) -> None:
        """Pass on the reasoning in a chunk, before its text is fed."""
        self._offered_id = self._offered_id or chunk.id
        if thought := chunk.additional_kwargs.get(REASONING):
            self._send(AIMessageChunk(content="", additional_kwargs={REASONING: thought}))
        elif isinstance(chunk.content, list):
            blocks: Sequence[Any] = chunk.content_blocks
            if thought := "".join(block.get("reasoning") or "" for block in blocks):
                block = {"type": "reasoning", "reasoning": thought, "index": _REASONING_BLOCK}
                self._send(AIMessageChunk(content=[block]))
                self._in_blocks = True
        self._has_reasoned |= bool(thought)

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
            self._send(AIMessageChunk(content=[_text_block(safe)] if self._in_blocks else safe))

    def finish(self, message: AIMessage) -> AIMessage:
        """Send what is left. The message takes the chunks' id, so that it is not shown twice."""
        if not (self._message or self._always):
            return message
        # Streaming begins before it is known whether leading space is indentation.
        sent, text = "".join(self._sent), message.text.lstrip()
        if not (text.startswith(sent) or (message.tool_calls and not text)):
            self.close()
            return message.model_copy(update={"id": _new_id()})
        calls = [
            tool_call_chunk(name=call["name"], args=as_text(call["args"]), id=call["id"], index=n)
            for n, call in enumerate(message.tool_calls)
        ]
        last = AIMessageChunk(
            content=self._rest(message, text[len(sent) :]),
            name=message.name,
            tool_call_chunks=calls,
            usage_metadata=message.usage_metadata,
            chunk_position="last",
        )
        stream, self._message = self._send(last), None
        message = message.model_copy(update={"id": stream.id})
        stream.close(message)
        return message

    def _rest(self, message: AIMessage, text: str) -> str | list[Any]:
        """The text that is still to send, with the citations, pictures and other blocks."""
        blocks: Sequence[Any] = message.content_blocks if isinstance(message.content, list) else ()
        done = ("text", *CALL_BLOCKS, *["reasoning"] * self._has_reasoned)
        others = [
            {key: value for key, value in block.items() if key != "index"}
            for block in blocks
            if block["type"] not in done
        ]
        cited = [note for block in blocks for note in block.get("annotations") or ()]
        if not (others or cited or self._in_blocks):
            return text
        return [_text_block(text) | ({"annotations": cited} if cited else {}), *others]

    def _find_start(self) -> bool:
        # Each look reads all that is held, so long thinking is looked at ever more seldom.
        if len(self._held) < self._next_look:
            return False
        self._next_look = len(self._held) + len(self._held) // 50
        said = without_thinking(self._held).strip()
        start = answer_start(said, labelled=self._labelled, tools=self._tools)
        if start is None or not self._held.rstrip().endswith(said[start:]):
            return False
        self._held = said[start:] + self._held[len(self._held.rstrip()) :]
        self._begun = True
        return True

    def _send(self, chunk: AIMessageChunk) -> MessageStream:
        if not self._message:
            is_free = self._taken_ids is not None and self._offered_id not in self._taken_ids
            message_id = (is_free and self._offered_id) or _new_id()
            self._message = MessageStream(self._handlers, self._config, message_id)
        self._message.send(chunk)
        return self._message


def _text_block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "index": _TEXT_BLOCK}


def _new_id() -> str:
    return f"answer-{uuid4()}"
