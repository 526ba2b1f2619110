"""The tools that search, list and read a folder of documents."""

from __future__ import annotations

import os
import unicodedata
from pathlib import Path
from typing import NotRequired

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import NonNegativeInt, PositiveInt

from forethought.tools.builtin.documents.index import passages_about
from forethought.tools.builtin.documents.listing import Listed, document_files, name_of
from forethought.tools.builtin.documents.passages import as_markdown
from forethought.tools.builtin.documents.readers import read_blocks
from forethought.tools.builtin.documents.search import TIMEOUT, Passage, hits, index_of
from forethought.tools.builtin.files.paging import Excerpt, File, Listing, listing, page
from forethought.tools.builtin.files.tools import explained
from forethought.tools.factories import require_counts
from forethought.tools.options import tool_options


class MarkedPassage(Passage):
    more_matches: NotRequired[bool]


def create_document_tools(
    folder: str | os.PathLike[str],
    *,
    max_results: int = 3,
    max_chars: int = 6000,
    max_files: int = 100,
) -> list[BaseTool]:
    """Make `search_docs`, `list_docs` and `read_doc`, for a folder of documents.

    Args:
        folder: Holds text, Markdown, HTML, PDF or docx files, at any depth.
        max_results: The most passages that one search gives.
        max_chars: How much one `read_doc` gives, unless the call asks for another length.
        max_files: How many files one `list_docs` gives.

    Returns:
        The three tools, all read-only.

    Example:
        >>> create_react("local", create_document_tools("notes"))
    """
    require_counts(max_results=max_results, max_chars=max_chars, max_files=max_files)
    index = index_of(folder)

    @tool
    def search_docs(query: str) -> list[MarkedPassage]:
        """Look up any fact in the user's documents, by keywords. Gives the best passages."""
        return [
            MarkedPassage(file=file, text=text, more_matches=True)
            if more
            else MarkedPassage(file=file, text=text)
            for file, text, more in hits(index, query, max_results, mark=True)
        ]

    @tool
    def list_docs(pattern: str = "*", offset: NonNegativeInt = 0) -> Listing:
        """List the user's documents, or those that match a pattern like *.pdf."""
        with explained("list", pattern, "list_docs"):
            index.root.stat()  # a folder that is gone is not an empty one
            every = (File(path=name_of(f.key), bytes=f.size) for f in document_files(index.root))
            return listing(every, pattern, offset, max_files)

    @tool
    def read_doc(
        file: str, about: str = "", offset: NonNegativeInt = 0, length: PositiveInt = max_chars
    ) -> Excerpt:
        """Read a document, or with about (keywords) all its matches. Go on at next_offset."""
        with explained("read", file, "list_docs"):
            found = _named(index.root, file)
            if not about.strip():
                return page(as_markdown(read_blocks(Path(found.path))), offset, length)
            if not (passages := passages_about(found, about)):
                raise ToolException(f"Nothing in {file!r} matches {about!r}. Try other words.")
            return page("\n\n".join(passages), offset, length)

    search = tool_options(read_only=True, passages=True, timeout=TIMEOUT)(search_docs)
    read = tool_options(read_only=True, passages=True)(read_doc)
    return [search, tool_options(read_only=True)(list_docs), read]


def _named(root: Path, written: str) -> Listed:
    """Looked up in the listing, so that only a file that a search could give is read."""
    path = written.replace("\\", "/").removeprefix("./")
    files = list(document_files(root))
    found = [file for file in files if name_of(file.key) == path] or [
        file for file in files if _composed(name_of(file.key)) == _composed(path)
    ]
    if not found:
        raise FileNotFoundError
    return found[0]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
