"""One message on its way to a front end: as chunks, and as the events of `stream_events` v3."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, LLMResult
from langchain_core.runnables import RunnableConfig

from forethought.runtime.streams import EventsHandler, tags_in


class MessageStream:
    """Tells LangGraph's handlers of a model's run in which only the given chunks were written."""

    def __init__(self, handlers: Sequence[Any], config: RunnableConfig, message_id: str) -> None:
        self.id, self._handlers, self._run_id = message_id, handlers, uuid4()
        self._wants_events = any(isinstance(handler, EventsHandler) for handler in handlers)
        self._pieces: dict[str, list[str]] = {}
        """Those of the text and of the reasoning, in the order in which the two began."""
        for handler in handlers:
            place = {"metadata": dict(config.get("metadata", {})), "tags": tags_in(config)}
            handler.on_chat_model_start({}, [], run_id=self._run_id, **place)
        self._event("message-start", role="ai", id=message_id)

    def send(self, chunk: AIMessageChunk) -> None:
        chunk.id = self.id
        generation = ChatGenerationChunk(message=chunk)
        for handler in self._handlers:
            handler.on_llm_new_token(generation.text, chunk=generation, run_id=self._run_id)
        blocks: Sequence[Any] = chunk.content_blocks if self._wants_events else ()
        for block in blocks:
            if (kind := block["type"]) in ("text", "reasoning") and block.get(kind):
                self._delta(kind, block[kind])

    def close(self, message: AIMessage | None = None) -> None:
        """End the stream, with the whole `message`, or else where it has broken off."""
        whole = message or AIMessage("", id=self.id)
        blocks: Sequence[Any] = whole.content_blocks if self._wants_events else ()
        for index, (kind, pieces) in enumerate(self._pieces.items()):
            content = {"type": kind, kind: "".join(pieces)}
            if kind == "text" and (cited := [a for b in blocks for a in b.get("annotations", ())]):
                content |= {"annotations": cited}  # type: ignore[dict-item]
            self._event("content-block-finish", index=index, content=content)
        others = [block for block in blocks if block["type"] not in self._pieces]
        for index, block in enumerate(others, len(self._pieces)):
            self._event("content-block-start", index=index, content=block)
            self._event("content-block-finish", index=index, content=block)
        usage = {"usage": whole.usage_metadata} if whole.usage_metadata else {}
        self._event("message-finish", metadata=whole.response_metadata, **usage)
        result = LLMResult(generations=[[ChatGeneration(message=whole)]])
        for handler in self._handlers:
            handler.on_llm_end(result, run_id=self._run_id)

    def _delta(self, kind: str, piece: str) -> None:
        if kind not in self._pieces:
            empty = {"type": kind, kind: ""}
            self._event("content-block-start", index=len(self._pieces), content=empty)
        self._pieces.setdefault(kind, []).append(piece)
        delta = {"type": f"{kind}-delta", kind: piece}
        self._event("content-block-delta", index=list(self._pieces).index(kind), delta=delta)

    def _event(self, name: str, **fields: Any) -> None:
        for handler in self._handlers:
            if isinstance(handler, EventsHandler):
                handler.on_stream_event({"event": name, **fields}, run_id=self._run_id)
