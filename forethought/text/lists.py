"""The items of a numbered or bulleted list, as models write one."""

from __future__ import annotations

import re

_MARK = re.compile(
    r"(?P<indent>[ \t]*+)(?:#{1,6}+[ \t]++)?\**+(?:(?P<bullet>[-•]|(?<=\*))[ \t]++"
    r"|(?:[0-9]{1,3}+(?:[.)](?![0-9])|[、．）])|[(（][0-9]{1,3}+[)）]"
    r"|(?:step|步骤)[ \t]*+[0-9]{1,3}+\**+[:：.]"
    r"|第[0-9一二三四五六七八九十]{1,3}+步[:：，]?)\**+[ \t]*+)",
    re.IGNORECASE,
)


def list_items(text: str) -> list[str]:
    """What stands before the list or after a gap is left out. Inner lists stay in their item."""
    items: list[list[str]] = []
    outermost, is_open = None, False
    for line in text.splitlines():
        mark = _MARK.match(line)
        kind = mark and (len(mark["indent"]), mark["bullet"] is None)
        if mark and kind and (outermost is None or kind == outermost):
            items.append([line[mark.end() :].strip()])
            outermost, is_open = kind, True
        elif not line.strip():
            is_open = False
        elif items and (is_open or mark or line[0].isspace()):
            items[-1].append(line.strip())
    joined = ("\n".join(lines).strip() for lines in items)
    return [item.replace("**", "", 1) if item.count("**") == 1 else item for item in joined if item]
