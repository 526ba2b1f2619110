"""A scripted chat model, for tests that need no provider. It proves wiring, never accuracy."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from forethought.errors import ForethoughtError

__all__ = ["ScriptExhausted", "ScriptedModel", "ScriptedRequest", "tool_call"]


class ScriptExhausted(ForethoughtError):
    """The model was called more often than its script allows."""


@dataclass(frozen=True)
class ScriptedRequest:
    """One call that the model received."""

    messages: list[BaseMessage]
    tools: list[str]

    @property
    def text(self) -> str:
        """The text of all the messages."""
        return "\n".join(message.text for message in self.messages)


def tool_call(name: str, /, **args: Any) -> dict[str, Any]:
    """Return a native tool call, as a reply in the script of a `ScriptedModel`.

    A list of calls is one reply that makes them all. Text in that list is the model's thought.

    Args:
        name: The tool's name.
        **args: The call's arguments.

    Example:
        >>> ScriptedModel([["I will multiply.", tool_call("calculator", expression="6 * 7")], "42"])
    """
    return {"type": "tool_call", "name": name, "args": args}


class ScriptedModel(BaseChatModel):
    """A chat model that gives the replies of a script in order, and keeps the `requests` it got.

    Args:
        script: The replies. Each is text, an `AIMessage`, a `tool_call` or a list of them, a
            dictionary (sent as JSON, such as a plan), an exception to raise, or a function from a
            `ScriptedRequest` to any of these. A function in place of the list answers every call,
            which suits parallel steps.

    Example:
        >>> model = ScriptedModel([tool_call("calculator", expression="17 * 14"), "238"])
    """

    model_name: str = "scripted"
    _script: Any = PrivateAttr()
    _requests: list[ScriptedRequest] = PrivateAttr(default_factory=list)
    _lock: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(
        self, script: Sequence[Any] | Callable[[ScriptedRequest], Any], **fields: Any
    ) -> None:
        super().__init__(**fields)
        self._script = (
            script if callable(script) else [script] if isinstance(script, str) else list(script)
        )

    @property
    def requests(self) -> list[ScriptedRequest]:
        """Every call that the model has received, in order."""
        return self._requests

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(
        self, tools: Sequence[Any], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Return this model with `tools` offered, as every LangChain chat model does.

        Their names appear in each `ScriptedRequest.tools`. The script alone decides what is
        called, so `kwargs` such as `tool_choice` are ignored.
        """
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._next(messages, kwargs))])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        reply = self._next(messages, kwargs)
        for piece in _pieces(reply.content):
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece, id=reply.id))
        calls = [(c["name"], json.dumps(c["args"]), c["id"]) for c in reply.tool_calls]
        calls += [(c["name"] or "", c["args"] or "", c["id"]) for c in reply.invalid_tool_calls]
        last = AIMessageChunk(
            content="",
            id=reply.id,
            tool_call_chunks=[
                tool_call_chunk(name=name, args=args, id=call_id, index=index)
                for index, (name, args, call_id) in enumerate(calls)
            ],
            additional_kwargs=reply.additional_kwargs,
            response_metadata=reply.response_metadata,
            usage_metadata=reply.usage_metadata,
        )
        yield ChatGenerationChunk(message=last)

    def _next(self, messages: list[BaseMessage], options: Mapping[str, Any]) -> AIMessage:
        names = [tool["function"]["name"] for tool in options.get("tools", ())]
        request = ScriptedRequest(messages, names)
        with self._lock:
            self._requests.append(request)
            count = len(self._requests)
        if not callable(self._script) and count > len(self._script):
            raise ScriptExhausted(
                f"The script has {len(self._script)} replies, and this is call {count}."
            )
        reply = self._script if callable(self._script) else self._script[count - 1]
        return _as_message(reply(request) if callable(reply) else reply)


def _pieces(content: str | list[Any]) -> Iterator[Any]:
    """Text word by word, and any other block whole."""
    if isinstance(content, str):
        yield from re.findall(r"\s*\S+|\s+", content)
        return
    for index, block in enumerate(content):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        if block["type"] == "text":
            for word in _pieces(block["text"]):
                yield [{"type": "text", "text": word, "index": index}]
            block = {**block, "text": ""}
        yield [{**block, "index": index}]


def _as_message(reply: Any) -> AIMessage:
    if isinstance(reply, BaseException):
        raise reply
    if isinstance(reply, AIMessage):
        return reply.model_copy(deep=True)
    pieces = reply if isinstance(reply, list) else [reply]
    calls = [
        piece for piece in pieces if isinstance(piece, dict) and piece.get("type") == "tool_call"
    ]
    if not calls:
        return AIMessage(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))
    thought = "".join(piece for piece in pieces if isinstance(piece, str))
    return AIMessage(
        thought, tool_calls=[{"id": f"call_{uuid4().hex[:12]}", **call} for call in calls]
    )
