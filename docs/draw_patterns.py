"""Draw each compiled graph into choosing-a-pattern.md, after its `<!-- drawing: NAME -->` line.

python docs/draw_patterns.py
"""

import re
from pathlib import Path

from forethought import PATTERNS

PAGE = Path(__file__).with_name("choosing-a-pattern.md")
_PLACE = re.compile(r"<!-- drawing: (\w+) -->\n(?:```mermaid\n.*?```\n)?", re.DOTALL)


def with_drawings(page: str) -> str:
    def drawn(place: re.Match[str]) -> str:
        # `auto` holds the hybrid, whose inside has a drawing of its own.
        graph = PATTERNS[place[1]]("local").get_graph(xray=place[1] != "auto")
        lines = graph.draw_mermaid(with_styles=False).strip().expandtabs(2)
        return f"<!-- drawing: {place[1]} -->\n```mermaid\n{lines}\n```\n"

    return _PLACE.sub(drawn, page)


if __name__ == "__main__":
    PAGE.write_text(with_drawings(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
