"""The text of a PDF, as blocks."""

from __future__ import annotations

import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing

from forethought.tools.builtin.documents.passages import Block, unwrapped

_pdfium_lock = threading.Lock()  # PDFium may be entered by one thread at a time
_FULL_LINE = 0.75
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’）)]?$")
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:page|第)? *(\d{1,5}) *页?(?: *(?:/|of|，?共) *\d+ *页?)?[-–— ]*", re.IGNORECASE
)
# A font that draws a character and a radical alike often gives the radical's code.
_RADICALS = dict(
    zip(
        "⺠⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
        "民西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
        strict=True,
    )
)
_PLAIN_LETTERS = {
    **str.maketrans(_RADICALS),
    **{
        code: unicodedata.normalize("NFKC", chr(code))
        for code in (*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07))  # more radicals; ligatures
    },
    **dict.fromkeys((0, 2, 0xAD, 0xFFFE), ""),  # PDFium's marks for a hyphen at a line's end
}


def pdf_blocks(data: bytes) -> list[Block]:
    """Raises `ValueError` for what cannot be read."""
    pages = [_lines(text, number) for number, text in enumerate(_pages(data), 1)]
    if not any(pages):
        raise ValueError("it has no text, and may be a scan that needs OCR")
    return [Block(paragraph) for paragraph in _paragraphs(pages)]


def _pages(data: bytes) -> list[str]:
    with _pdfium_lock:
        import pypdfium2 as pdfium  # type: ignore[import-untyped]

        try:
            with closing(pdfium.PdfDocument(data)) as document:
                pages = []
                for number in range(len(document)):
                    with closing(document[number]) as page, closing(page.get_textpage()) as text:
                        pages.append(text.get_text_range())
                return pages
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise ValueError("it is encrypted, and needs a password") from error
            raise ValueError("it is damaged, or is not a PDF") from error


def _lines(page: str, number: int) -> list[str]:
    """Without the page's number, which would stand in the middle of a sentence."""
    lines = [line.strip() for line in page.translate(_PLAIN_LETTERS).splitlines() if line.strip()]
    for edge in (-1, 0):
        if lines and (found := _PAGE_NUMBER.fullmatch(lines[edge])) and int(found[1]) == number:
            del lines[edge]
            break
    return lines


def _paragraphs(pages: list[list[str]]) -> Iterator[str]:
    """A PDF has only lines. A full one runs on, and a short one that ends a sentence ends all."""
    kept: list[str] = []
    running: list[str] = []
    for lines in pages:
        # In these bytes, as on the page, Chinese is twice as wide.
        widths = [len(line.encode("gb18030", "replace")) for line in lines]
        full = _FULL_LINE * max(widths, default=0)
        for line, width in zip(lines, widths, strict=True):
            running.append(line)
            if width < full:
                kept.append(unwrapped("\n".join(running)))
                running.clear()
                if _SENTENCE_END.search(line):
                    yield "\n".join(kept)
                    kept.clear()
    if rest := "\n".join([*kept, unwrapped("\n".join(running))]).strip():
        yield rest
