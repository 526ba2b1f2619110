"""What a model's message holds beside its text: reasoning, citations and pictures."""

from typing import Any

from langchain_core.messages import BaseMessage

from forethought.models.native_calls import CALL_BLOCKS
from forethought.models.prompt import blocks_of
from forethought.text.media import Block, is_media, kind_of_block
from forethought.text.values import plain

_SAYS_NOTHING = ("type", "text", "index", "id")
_MEDIA_KEYS = ("type", "base64", "url", "image_url", "file_id", "source", "mime_type")


def media_of(message: BaseMessage) -> list[Block]:
    """The pictures, sound and files in a message, fit to be sent in another."""
    if isinstance(message.content, str):
        return []
    found: list[Any] = list(filter(is_media, message.content))
    if message.type != "ai":
        return found
    found = found or list(filter(is_media, message.content_blocks))
    return [{key: block[key] for key in _MEDIA_KEYS if key in block} for block in found]


def content_with(message: BaseMessage, text: str) -> str | list[Any]:
    """The message's content as an answer, whose `text` is what is left without labels or thinking.

    Blocks that hold nothing but text become that text.
    """
    if isinstance(message.content, str):
        return text
    blocks = [b for b in blocks_of(plain(message.content)) if kind_of_block(b) not in CALL_BLOCKS]
    if not any(value for b in blocks for key, value in b.items() if key not in _SAYS_NOTHING):
        return text
    written = "".join(block["text"] for block in blocks if block["type"] == "text")
    if written.strip() == text.strip():  # citations count from the start of their blocks
        return blocks
    if (start := written.rfind(text)) < 0:
        return [*(block for block in blocks if block["type"] != "text"), *blocks_of(text)]
    kept, end = [], start + len(text)
    for block in blocks:
        if block["type"] == "text":
            size = len(block["text"])
            block = {**block, "text": block["text"][max(start, 0) : max(end, 0)]}
            start, end = start - size, end - size
        kept += [block] if block["type"] != "text" or block["text"] else []
    return kept
