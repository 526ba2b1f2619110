"""Write what follows from the registry of patterns: `make generate`.

That is the typed exports, the server's list of graphs, and the drawing after each
`<!-- drawing: NAME -->` line of choosing-a-pattern.md.
"""

import json
import re
from pathlib import Path

from forethought import PATTERNS

ROOT = Path(__file__).parent.parent
_PLACE = re.compile(r"<!-- drawing: (\w+) -->\n(?:```mermaid\n.*?```\n)?", re.DOTALL)


def with_drawings(page: str) -> str:
    def drawn(place: re.Match[str]) -> str:
        # `auto` holds the hybrid, whose inside has a drawing of its own.
        graph = PATTERNS[place[1]]("local").get_graph(xray=place[1] != "auto")
        lines = graph.draw_mermaid(with_styles=False).strip().expandtabs(2)
        return f"<!-- drawing: {place[1]} -->\n```mermaid\n{lines}\n```\n"

    return _PLACE.sub(drawn, page)


def with_graphs(config: str) -> str:
    graphs = {name: f"./graphs.py:{name}" for name in PATTERNS}
    return json.dumps(json.loads(config) | {"graphs": graphs}, indent=2) + "\n"


def with_exports(stub: str) -> str:
    head, *lines = stub.partition("\n\n")[0].splitlines()
    lines += [f"from .graphs.{name} import create_{name} as create_{name}" for name in PATTERNS]
    by_module = sorted(dict.fromkeys(lines), key=lambda line: line.split()[1])
    return "\n".join([head, *by_module, "", stub.partition("\n\n")[2]])


WRITERS = {
    "docs/choosing-a-pattern.md": with_drawings,
    "serve/aegra.json": with_graphs,
    "forethought/__init__.pyi": with_exports,
}

if __name__ == "__main__":
    for name, write in WRITERS.items():
        (ROOT / name).write_text(write((ROOT / name).read_text("utf-8")), "utf-8")
