"""The text that an HTML page shows, as blocks."""

from __future__ import annotations

import re
from collections.abc import Mapping

from forethought.tools.builtin.documents.passages import Block, leads_on, unwrapped

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "select", "rt", "rp"}
_CELLS = {"td", "th"}
_ROW_GROUPS = {"thead", "tbody", "tfoot"}
_BREAKS = {"br", "li", "dt", "dd"}
_LINES = {"tr", "caption", *_BREAKS}
_GROUPS = {"ul", "ol", "dl", "table"}
_PARAGRAPHS = {
    *("p", "div", "pre", "hr", "blockquote", "section", "article", "main", "aside", "nav"),
    *("header", "footer", "figure", "figcaption", "address", "details", "summary", "form"),
    *("fieldset", "legend", "center", "body", *_GROUPS),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_ENDING = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_STYLING = r"(?:</?(?:a|b|i|em|strong|span|font)\b[^<>]*+>)*+"
_BEFORE_RAISED_NUMBER = re.compile(
    rf"\d(?={_STYLING}<sup\b[^<>]*+>{_STYLING}(?:[-−–+]|&minus;)?\d)", re.IGNORECASE
)
# Pages write colspan="999" to mean the whole row.
_WIDEST = 30


def with_powers_marked(html: str) -> str:
    """Put ^ before a raised number, or 10<sup>3</sup> would read as 103."""
    return _BEFORE_RAISED_NUMBER.sub(r"\g<0>^", html)


def html_blocks(html: str) -> list[Block]:
    """Read a page as blocks. A title that no heading repeats stands as the top heading."""
    page = read_html(html)
    title, blocks = page.title, page.blocks
    if not title or any(block.level and block.text == title for block in blocks):
        return blocks
    has_top = any(block.level == 1 for block in blocks)
    return [Block(title, 0 if has_top else 1), *blocks]


def read_html(html: str) -> HtmlText:
    from lxml import etree  # type: ignore[import-untyped]

    page = HtmlText()
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
    # Browsers show what follows the closing tags, and the parser would drop it.
    parser.feed(with_powers_marked(_ENDING.sub("", html)).encode("utf-8", "replace") or b" ")
    parser.close()
    return page


class HtmlText:
    """Takes the parser's events. A list or a table is one paragraph, with a line for each row."""

    def __init__(self) -> None:
        self.title = ""
        self.blocks: list[Block] = []
        self.widest_row = self.merged_cells = 0
        """How large the tables are when they are laid out as grids."""
        self._lines: list[str] = []
        self._words: list[str] = []
        self._unseen_depth = self._group_depth = self._pre_depth = self._level = 0
        self._empty_first_cells = 0
        self._has_words = False
        self._tables = [Columns()]  # the first is for cells outside any table

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        hidden = "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style", ""))
        # A page hides its whole body only until a script has run.
        if self._unseen_depth or tag in _UNSEEN or (hidden and tag not in ("html", "body")):
            self._unseen_depth += 1
            return
        if tag == "table":
            self._tables.append(Columns())
        elif tag in _ROW_GROUPS:  # no cell reaches from one into the next
            self._tables[-1] = Columns()
        elif tag == "tr":
            self._tables[-1].start_row()
        elif tag in _CELLS:
            self._start_cell(self._tables[-1].place(attributes))
            self.widest_row = max(self.widest_row, self._tables[-1].column + 1)
            self.merged_cells += area(attributes) - 1
        self._boundary(tag)
        self._level = _HEADINGS.get(tag, self._level)
        self._group_depth += tag in _GROUPS
        self._pre_depth += tag == "pre"

    def end(self, tag: str) -> None:
        if self._unseen_depth:
            self._unseen_depth -= 1
        elif tag == "title":
            self.title = self.title or unwrapped("".join(self._words))
            self._words.clear()
            self._has_words = False
        else:
            if tag == "table":
                self._tables.pop()
            self._group_depth -= tag in _GROUPS
            self._boundary(tag)
            self._level = 0 if tag in _HEADINGS else self._level
            self._pre_depth -= tag == "pre"

    def data(self, text: str) -> None:
        if not self._unseen_depth:
            self._words.append(text.replace("\xad", ""))
            self._has_words |= bool(self._words[-1].strip())

    def close(self) -> None:
        self._end_line()
        self._end_block()

    def _start_cell(self, columns_on: int) -> None:
        """Write a bar for each column passed, so that empty and merged cells keep their places."""
        if self._has_words:
            self._words.append(" | " * columns_on)
        else:
            self._empty_first_cells += columns_on

    def _boundary(self, tag: str) -> None:
        if tag in _HEADINGS:
            self.close()
        elif tag in _BREAKS and self._tables[-1].column and not self._pre_depth:
            self._words.append(" ")  # a new line would put the next cells in the first columns
        elif tag in _LINES or tag in ("pre", "title"):
            self._end_line()
        if tag in _PARAGRAPHS and self._group_depth:
            self._words.append(" ")
        elif tag in _PARAGRAPHS:
            self._end_line()
            if self._lines and not leads_on(self._lines[-1]):
                self._end_block()

    def _end_line(self) -> None:
        text, bars = "".join(self._words), "| " * self._empty_first_cells
        self._words.clear()
        self._empty_first_cells, self._has_words = 0, False
        if text.strip():
            text = bars + text
            self._lines.append(text.strip("\r\n").rstrip() if self._pre_depth else unwrapped(text))

    def _end_block(self) -> None:
        if self._lines:
            self.blocks.append(Block((" " if self._level else "\n").join(self._lines), self._level))
        self._lines.clear()


class Columns:
    """Which column each cell of a table stands in, when some cells are merged."""

    def __init__(self) -> None:
        self.column = self._row = self._next = 0
        self._free_from_row: dict[int, int] = {}

    def start_row(self) -> None:
        self._row += 1
        self.column = self._next = 0

    def place(self, attributes: Mapping[str, str]) -> int:
        """How many columns this cell is after the last one, or after the row's start."""
        column = self._next
        while self._free_from_row.get(column, 0) > self._row:
            column += 1
        moved, self.column = column - self.column, column
        self._next = column + min(_span(attributes.get("colspan", "")), _WIDEST)
        for covered in range(column, min(self._next, _WIDEST)):
            self._free_from_row[covered] = self._row + _span(attributes.get("rowspan", ""))
        return moved


def area(attributes: Mapping[str, str]) -> int:
    """How many places of the grid a cell covers."""
    wide, high = (min(_span(attributes.get(name, "")), _WIDEST) for name in ("colspan", "rowspan"))
    return wide * high


def _span(written: str) -> int:
    try:
        return max(int(written), 1)
    except ValueError:
        return 1
