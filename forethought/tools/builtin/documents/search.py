"""The tool `search_docs`."""

from __future__ import annotations

import os
from pathlib import Path

from langchain_core.tools import BaseTool, ToolException, tool
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError
from forethought.tools.builtin.documents.index import DocumentIndex, Hit
from forethought.tools.builtin.documents.listing import document_files
from forethought.tools.builtin.documents.readers import READERS
from forethought.tools.factories import require_counts
from forethought.tools.options import tool_options

# The first search of a large folder reads all of it, which the usual timeout would cut short.
TIMEOUT = 3600
_SKIPPED_NAMED = 5


class Passage(TypedDict):
    file: str
    text: str


def create_search_docs(folder: str | os.PathLike[str], *, max_results: int = 3) -> BaseTool:
    """Make the tool `search_docs(query)`, a keyword search of a folder of documents.

    Args:
        folder: Holds text, Markdown, HTML, PDF or docx files, at any depth.
        max_results: The most passages that one search gives.

    Returns:
        A read-only tool that gives the best passages, each with its file's name.

    Example:
        >>> create_react("local", [create_search_docs("notes")])
    """
    require_counts(max_results=max_results)
    index = index_of(folder)

    @tool
    def search_docs(query: str) -> list[Passage]:
        """Look up any fact in the user's documents, by keywords. Gives the best passages."""
        return [Passage(file=hit.file, text=hit.text) for hit in hits(index, query, max_results)]

    return tool_options(read_only=True, passages=True, timeout=TIMEOUT)(search_docs)


def index_of(folder: str | os.PathLike[str]) -> DocumentIndex:
    root = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111  (Path's raises on ~nobody)
    if not os.fspath(folder) or not root.is_dir():  # "" would be the current folder
        raise ConfigurationError(f"There is no folder at {os.fspath(folder)!r}.")
    if next(document_files(root), None) is None:
        raise ConfigurationError(f"{os.fspath(folder)} has no {', '.join(READERS)} files.")
    return DocumentIndex(root)


def hits(index: DocumentIndex, query: str, count: int, *, mark: bool = False) -> list[Hit]:
    """The best passages. Finding none is a `ToolException`."""
    if not index.root.is_dir():  # a drive that is unplugged must not empty the index
        raise ToolException("The folder of documents is gone, so it cannot be searched.")
    if not (found := index.search(query, count, mark=mark)):
        raise ToolException(
            f"Nothing in the documents matches {query!r}. Try other words."
            + _left_out(sorted(index.skipped))
        )
    return found


def _left_out(names: list[str]) -> str:
    """Name the files that could not be read, since the answer may be in one of them."""
    more = f" and {len(names) - _SKIPPED_NAMED} more" if len(names) > _SKIPPED_NAMED else ""
    return f" Could not be read: {', '.join(names[:_SKIPPED_NAMED])}{more}." if names else ""
