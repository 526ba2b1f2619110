"""Decode bytes whose encoding is declared, and perhaps declared wrongly."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from forethought.text.decoding import decode

_HEAD_BYTES = 65_536
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(
    rb"""<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding)\s*=[\s"']*([\w:.-]+)""", re.IGNORECASE
)
# Pages that name the first use all of the second, as browsers allow.
_SUPERSETS = {"gbk": "gb18030", "big5": "big5hkscs", "shift_jis": "cp932", "euc-kr": "cp949"}
_NEVER_MEANT = ("utf-16le", "utf-16be", "replacement", "x-user-defined")
_THREE_BYTES_IN_UTF8 = re.compile("[\u0800-\uffff]")


def decode_html(data: bytes, header: str | None = None) -> str:
    """`header` is the charset that a server named."""
    declared = _DECLARATION.findall(_COMMENT.sub(b"", data[:_HEAD_BYTES]))
    return decode_declared(data, header, *(label.decode() for label in declared))


def decode_declared(data: bytes, *labels: str | None) -> str:
    """Raises `ValueError` for what is no text."""
    if data.startswith(codecs.BOM_UTF8) or b"\0" in data[:_HEAD_BYTES]:  # these tell for themselves
        return decode(data)
    known = filter(None, (webencodings.lookup(label) for label in labels if label))
    names = [
        _SUPERSETS.get(each.name, each.codec_info.name)
        for each in known
        if each.name not in _NEVER_MEANT
    ]
    # Many servers say Latin-1 of every page, and any bytes can be read as that.
    names.sort(key=lambda name: name in ("utf-8", "cp1252"))
    with suppress(UnicodeDecodeError):
        # A file saved again as UTF-8 keeps its old declaration. Some short GBK is valid UTF-8.
        text = data.decode("utf-8")
        if _THREE_BYTES_IN_UTF8.search(text) or not (text.isascii() or names[:1] == ["gb18030"]):
            return text
    for name in names:
        text = data.decode(name, "replace")
        not_ascii = len(text) - len(text.encode("ascii", "ignore"))
        if name != "cp1252" and text.count("\ufffd") * 20 <= not_ascii:
            return text
    return decode(data)
