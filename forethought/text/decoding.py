"""A text file's bytes as text, in the encodings that people have."""

import codecs
import re
from contextlib import suppress

_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_HAN_PAIR = re.compile(r"[\u3000-\u9fff\uff00-\uffef]{2,}")
_LONE = re.compile(r"(?<![A-Za-z\x80-\uffff])[\u4e00-\u9fff](?![A-Za-z\x80-\uffff])")
_ASCII_OR_CHINESE = re.compile(r"[\t\n\r -~\u2010-\u2027\u3000-\u303f\u4e00-\u9fff\uff00-\uffef]")


def decode(data: bytes) -> str:
    """Raises `ValueError` for what is no text."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    for encoding, zeros in (("utf-16-le", data[1::2]), ("utf-16-be", data[::2])):
        if zeros.count(0) * 2 > len(zeros):  # Latin text with no byte order mark
            text = data.decode(encoding, "replace")
            _require_text(text.rstrip("\0")[:4096].replace("\0", "\1").encode("latin-1", "replace"))
            return text
    if chinese := _unmarked_chinese_utf16(data):
        return chinese
    _require_text(data[:4096])
    data = data.replace(b"\0", b"")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    # An accented letter and its neighbour decode as one Chinese character, but seldom as a run.
    chinese = data.decode("gb18030", "replace").lstrip("\ufeff")
    utf8 = data.decode("utf-8-sig", "replace")
    if utf8.count("\ufffd") * 5 < sum(not char.isascii() for char in utf8):
        return utf8
    in_runs = sum(map(len, _HAN_PAIR.findall(chinese)))
    in_runs += sum(len(char.encode("gb2312", "ignore")) // 2 for char in _LONE.findall(chinese))
    if in_runs * 2 > sum(not char.isascii() for char in chinese):
        return chinese
    return data.decode("cp1252", "replace")


def _require_text(sample: bytes) -> None:
    if len(_CONTROL.findall(sample)) * 20 > len(sample):
        raise ValueError("it is not text")


def _unmarked_chinese_utf16(data: bytes) -> str | None:
    """Too few of its bytes are zero to tell by, but only the right order gives line ends."""
    for encoding in ("utf-16-le", "utf-16-be"):
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding) if b"\0" in data else ""
            sample = text[:4096]
            usual = len(_ASCII_OR_CHINESE.findall(sample))
            if re.search(r"[\r\n]", sample) and usual > 0.95 * len(sample):
                return text
    return None
