"""The two ways in which an agent asks for tools: native function calling, and text."""

from __future__ import annotations

from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from forethought.models.content import media_of
from forethought.models.native_calls import REASONING, is_too_deep
from forethought.models.prompt import Part
from forethought.models.reply import Reply
from forethought.parsing.move import Action, MaybeACall, Move, QuotedCall
from forethought.parsing.text_protocol import read_text_reply
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import MAX_NESTING, CutOff, Unreadable
from forethought.text.media import quoted
from forethought.text.shorten import shorten
from forethought.text.values import as_text, plain

_THOUGHT_CHARS = 2000


def read_move(reply: Reply, specs: Specs, *, native: bool) -> Move:
    """Raises `Unreadable` with the reason to give the model."""
    move = _written_move(reply, specs, native=native)
    # Each call stores its thought, so one that many calls share is kept whole only once.
    others = [
        replace(action, thought=action.thought and shorten(action.thought, _THOUGHT_CHARS))
        for action in move.actions[1:]
    ]
    return replace(move, actions=[*move.actions[:1], *others])


def _written_move(reply: Reply, specs: Specs, *, native: bool) -> Move:
    message, text = reply.message, reply.text()
    if not (message.tool_calls or message.invalid_tool_calls):
        try:
            move = read_text_reply(text, specs, cut_off=reply.cut_off, labelled=not native)
        except QuotedCall:
            # Where answers have no label, prose is one, unless it has the protocol's own "Thought".
            if not native or reply.cut_off or text.lstrip().startswith("Thought:"):
                raise
            move = Move(answer=text)
        if reply.lost_calls and not move.actions:
            raise Unreadable("The tool call was malformed, and did not arrive.")
        return move
    if reply.cut_off:
        raise CutOff
    for broken in message.invalid_tool_calls:
        raise Unreadable(
            f"The arguments for {broken.get('name')} are not a valid JSON object: "
            f"{shorten(broken.get('args'), 300)}. No call was run."
        )
    if any(is_too_deep(call["args"]) for call in message.tool_calls):
        raise Unreadable(f"The arguments are nested more than {MAX_NESTING} levels deep.")
    reasoning = shorten(plain(message.additional_kwargs.get(REASONING) or ""), _THOUGHT_CHARS)
    thought = text.lstrip().removeprefix("Thought:").strip() or reasoning.strip() or None
    return Move(
        [
            Action(known_name(plain(call["name"]), specs), plain(call["args"]), thought, call["id"])
            for call in message.tool_calls
        ]
    )


def read_answer(reply: Reply, specs: Specs) -> str:
    """The text of a reply that was to be an answer, and no call."""
    try:
        move = read_move(reply, specs, native=True)
    except MaybeACall:
        if reply.cut_off:
            raise CutOff from None
        return reply.text()
    if move.answer is None:
        raise Unreadable(
            "No tool can be used now. Write the answer itself. If it is this very call, begin "
            'with "Final Answer:".'
        )
    return move.answer


def as_text_protocol(part: Part) -> Part:
    """Calls and results are stored in the native form, whichever protocol made them."""
    return replace(part, messages=tuple(map(_as_text, part.messages)))


def _as_text(message: BaseMessage) -> BaseMessage:
    if isinstance(message, ToolMessage):
        return HumanMessage(quoted(f"Observation: {message.text}", media_of(message)))
    if not isinstance(message, AIMessage):
        return message
    if not message.tool_calls:
        return AIMessage(f"Final Answer: {message.text}")
    lines = [f"Thought: {message.text}"] if message.text else []
    for call in message.tool_calls:
        lines += [f"Action: {call['name']}", f"Action Input: {as_text(call['args'])}"]
    return AIMessage("\n".join(lines))
