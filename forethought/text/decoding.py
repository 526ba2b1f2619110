"""Turn bytes into text, with the declared codec or else with chardet."""

import re

import webencodings  # type: ignore[import-untyped]

# Among all the encodings that chardet knows, a short text fits too many.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 cp1252"
# These need a word in another script. Without one, chardet takes Italian accents for Cyrillic.
_ALL_ENCODINGS = f"{_ENCODINGS} big5hkscs cp932 cp949 cp1251"
_NON_LATIN_WORD = re.compile(rb"(?:([\x80-\xff])(?!\1)){7}")  # a row of dashes is none
# chardet's sample leaves out what tells no encodings apart. Long runs of ASCII would outvote a few
# Chinese words, and a log's colour codes would make it look binary. Pairs keep UTF-16 aligned.
_ASCII_RUN = re.compile(rb"([\t-\r -~])(?:[\t-\r -~]{2}){4,}+")
_BLANK_CONTROLS = bytes.maketrans(b"\a\b\x1a\x1b\x1c\x1d\x1e\x1f", b" " * 8)
_SAMPLE_BYTES = 8000  # more adds no certainty, and one stray byte in it rules an encoding out
_HTML_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding)\s*=[\s"']*+"""
    rb"(?!utf-?16)([\w:.-]+)",
    re.IGNORECASE | re.DOTALL,
)


def decode(data: bytes, charset: str | None = None) -> str:
    """Decode with the `charset` that a server or a page declared, or else as chardet detects.

    Raises `ValueError` for binary data. A byte that does not fit the encoding becomes U+FFFD.
    """
    if declared := webencodings.lookup(charset or ""):
        # Browsers read GBK as GB18030, which includes it.
        return str(webencodings.decode(data, "gb18030" if declared.name == "gbk" else declared)[0])
    import chardet  # slow to import

    sample = _ASCII_RUN.sub(rb"\1", data.translate(_BLANK_CONTROLS))
    names = _ALL_ENCODINGS if _NON_LATIN_WORD.search(sample, 0, _SAMPLE_BYTES) else _ENCODINGS
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=names.split())
    if (encoding := found["encoding"]) is None:
        raise ValueError("it is not text")
    return data.decode(encoding, "replace").replace("\0", "")  # fixed-width exports pad with it


def decode_html(data: bytes, charset: str | None = None) -> str:
    """Decode a page with its server's `charset`, or else with the one that it declares itself."""
    labels = filter(None, _HTML_CHARSET.findall(data[:65_536]))
    return decode(data, charset or next(labels, b"").decode())


def as_utf8(typed: str) -> str:
    """Read as UTF-8 the bytes of an argument or a typed line that the locale could not decode."""
    return typed.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
