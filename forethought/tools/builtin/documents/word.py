"""The text of a Word document, as blocks."""

from __future__ import annotations

import re
from io import BytesIO
from zipfile import ZipFile

from forethought.tools.builtin.documents.html import html_blocks
from forethought.tools.builtin.documents.passages import Block

_MAX_XML_BYTES = 50_000_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_EQUATION = re.compile(rb"[<:]oMath[ >]")
_STYLES = "p[style-name='Title'] => h1:fresh"


def word_blocks(data: bytes) -> list[Block]:
    """Raises `ValueError` for what cannot be read."""
    import mammoth  # type: ignore[import-untyped]

    if data.startswith(_COMPOUND_FILE):
        raise ValueError("it needs a password, or is in Word's old .doc format")
    try:
        with ZipFile(BytesIO(data)) as archive:
            size = sum(part.file_size for part in archive.infolist() if _is_xml(part.filename))
        if size <= _MAX_XML_BYTES:
            html = mammoth.convert_to_html(
                _with_equations(data),
                style_map=_STYLES,
                include_embedded_style_map=False,
                convert_image=lambda image: [],
            ).value
    except Exception as error:  # any of the ZIP's, the XML's and the converter's
        raise ValueError("it is damaged, or is not a Word document") from error
    if size > _MAX_XML_BYTES:
        raise ValueError(f"its text unpacks to more than {_MAX_XML_BYTES // 1_000_000} MB")
    if not (blocks := html_blocks(html)):
        raise ValueError("it has no text")
    return blocks


def _is_xml(name: str) -> bool:
    return name.endswith((".xml", ".rels"))


def _with_equations(data: bytes) -> BytesIO:
    """The document, or if it has equations a copy of its XML that has them as text."""
    from forethought.tools.builtin.documents.equations import with_equations_as_text

    with ZipFile(BytesIO(data)) as old:
        parts = {name: old.read(name) for name in old.namelist() if _is_xml(name)}
    if not any(map(_EQUATION.search, parts.values())):
        return BytesIO(data)
    with ZipFile(copy := BytesIO(), "w") as new:
        for name, part in parts.items():
            new.writestr(name, with_equations_as_text(part) if _EQUATION.search(part) else part)
    return copy
