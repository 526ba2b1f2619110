"""Search the web, and read its pages."""

from forethought.tools.builtin.web.reading import create_read_page
from forethought.tools.builtin.web.search import create_web_search

__all__ = ["create_read_page", "create_web_search"]
