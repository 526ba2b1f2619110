"""Read a file of any known kind as blocks of text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from forethought.text.decoding import decode, decode_html
from forethought.tools.builtin.documents.html import html_blocks
from forethought.tools.builtin.documents.passages import Block, markdown_blocks
from forethought.tools.builtin.documents.pdf import pdf_blocks
from forethought.tools.builtin.documents.word import word_blocks

_MAX_TEXT_BYTES = 50_000_000
_MAX_ILLUSTRATED_BYTES = 500_000_000

READERS: dict[str, Callable[[bytes], Iterable[Block]]] = {
    **dict.fromkeys((".txt", ".md", ".markdown"), lambda data: markdown_blocks(decode(data))),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda data: html_blocks(decode_html(data))),
    ".pdf": pdf_blocks,
    ".docx": word_blocks,
}


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def read_blocks(path: Path) -> list[Block]:
    """Raises `ValueError` for a fault of the file's content, and `OSError` for one of access."""
    suffix = suffix_of(path.name)
    if path.name.startswith("~$") and suffix == ".docx":
        raise ValueError("it is Word's lock file for an open document")
    most = _MAX_ILLUSTRATED_BYTES if suffix in (".pdf", ".docx") else _MAX_TEXT_BYTES
    if path.stat().st_size > most:
        raise ValueError(f"it is larger than {most // 1_000_000} MB")
    return list(READERS[suffix](path.read_bytes()))
