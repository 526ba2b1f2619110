"""Pictures, sound and files, as the content blocks of messages and results."""

from collections.abc import Iterable
from typing import Any

from forethought.text.values import as_text

Block = dict[str, Any]

MEDIA_BLOCKS = ("image", "image_url", "audio", "video", "file")
QUOTED = "forethought_quoted"
"""Marks a block that we have put into a user's message. It is kept from a model without vision."""
_CARRIERS = {"base64", "url", "image_url", "file_id", "source", "data"}
_BLOCK_KEYS = _CARRIERS | {"type", "id", "mime_type", "source_type", "extras", "cache_control"}
_ATTACHED = "forethought_attachments"


def kind_of_block(block: Any) -> str:
    return str(block.get("type")) if isinstance(block, dict) else "text"


def is_media(block: Any) -> bool:
    """For a block of a message's content."""
    return kind_of_block(block) in MEDIA_BLOCKS


def is_content(result: Any) -> bool:
    """Whether a result is a list of content blocks, and no data that looks like one."""
    return isinstance(result, list) and bool(result) and all(map(_is_block, result))


def _is_block(item: Any) -> bool:
    """A row of data has an id that LangChain did not make, or other keys."""
    if not isinstance(item, dict) or not str(item.get("id", "lc_")).startswith("lc_"):
        return False
    if item.get("type") == "text":
        return isinstance(item.get("text"), str) and set(item) <= {"type", "text", "id"}
    return is_media(item) and bool(_CARRIERS & set(item)) and set(item) <= _BLOCK_KEYS


def media_in(result: Any) -> list[Block]:
    """The media in a result, or in the results of a step's items."""
    results = [result, *result] if isinstance(result, list) else []
    return [block for each in results if is_content(each) for block in each if is_media(block)]


def without_media(result: Any) -> Any:
    """A result to be written as text, in which a picture is named and not spelt out."""
    if not media_in(result):
        return result
    return [without_media(each) for each in result] if not is_content(result) else _named(result)


def _named(blocks: list[Block]) -> str:
    names = (f"[{block.get('mime_type') or block['type']}]" for block in blocks)
    return "\n".join(block.get("text", name) for block, name in zip(blocks, names, strict=True))


def as_content(results: Iterable[Any], more: Iterable[Block] = ()) -> str | list[Any]:
    """Results as the content of a message: a text, or blocks if there are media."""
    texts, media = [], []
    for result in results:
        media += media_in(result)
        if is_content(result) and media_in(result):
            texts += [block["text"] for block in result if not is_media(block)]
        else:
            texts.append(as_text(without_media(result)))
    text, media = "\n\n".join(texts), [*media, *more]
    return [*[{"type": "text", "text": text}] * bool(text), *media] if media else text


def quoted(text: str, media: Iterable[Block]) -> str | list[Any]:
    """The content of a user's message that shows media from elsewhere."""
    blocks = [{**block, QUOTED: True} for block in media]
    return [{"type": "text", "text": text}, *blocks] if blocks else text


def as_artifact(blocks: list[Block]) -> dict[str, Any] | None:
    """Pack pictures and files as a call's artifact, so that a plan can still refer to its data."""
    return {_ATTACHED: blocks} if blocks else None


def attached(artifact: object) -> list[Block]:
    return list(artifact.get(_ATTACHED, ())) if isinstance(artifact, dict) else []
