"""Tell what a reply says from what it only shows as code."""

from __future__ import annotations

import re

# The last branch takes a run of backticks that opens nothing, so that it is read only once.
_CODE = (
    r"^[ \t]*+(?P<fence>`{3,20}+(?=[^`\n]*+$)|~{3,20}+)(?s:.*?)(?:(?P=fence)[ \t\r]*+$|\Z)"
    r"|`++[^`\n]++`++|`++"
)


def outside_code(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Matches `pattern`, or a whole code block or span as the group `code`, for callers to skip."""
    return re.compile(rf"(?P<code>{_CODE})|{pattern}", flags | re.MULTILINE)
