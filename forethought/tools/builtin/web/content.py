"""A downloaded page's title and main text."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from forethought.text.decoding import decode, decode_html
from forethought.tools.builtin.documents.html import read_html, with_powers_marked
from forethought.tools.builtin.documents.passages import as_markdown
from forethought.tools.builtin.documents.pdf import pdf_blocks
from forethought.tools.builtin.documents.word import word_blocks

_HTML = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
# The extractor is made for articles, and drops parts of a page that is too short to need it.
_SHORT_PAGE_CHARS = 500
# It lays each table out as a grid, in time that grows with the square of a row's length.
_WIDEST_ROW = 200


def title_and_text(body: bytes, kind: str, charset: str | None) -> tuple[str, str]:
    """Read a body by its bytes first, as `kind` is often wrong. `ValueError` if it has no text."""
    if body.lstrip().startswith(b"%PDF-"):
        return "", as_markdown(pdf_blocks(body))
    if body.startswith(b"PK\3\4"):
        return "", as_markdown(word_blocks(body))
    vague = kind in ("", "application/octet-stream")
    if kind in _HTML or (vague and _LOOKS_LIKE_HTML.search(body[:1024])):
        return _main_text(decode_html(body, charset))
    text = decode(body, charset).strip()
    if not text:
        raise ValueError("it is empty")
    if kind.endswith("json") and "\\u" in text:
        with suppress(ValueError, RecursionError):  # a model cannot read Chinese in \u escapes
            text = json.dumps(json.loads(text), ensure_ascii=False)
    return "", text


def _main_text(html: str) -> tuple[str, str]:
    import trafilatura

    page = read_html(html)
    text = as_markdown(page.blocks)
    has_huge_grid = page.widest_row > _WIDEST_ROW or page.merged_cells > len(html) / 2
    if len(text) > _SHORT_PAGE_CHARS and not has_huge_grid:
        text = trafilatura.extract(with_powers_marked(html), include_comments=False) or text
    if not text:
        raise ValueError("it has no text, and may need JavaScript to show any")
    return page.title, text
