"""Ranked search over a folder of text, Markdown, HTML, PDF and Word files."""

from forethought.tools.builtin.documents.search import create_search_docs

__all__ = ["create_search_docs"]
