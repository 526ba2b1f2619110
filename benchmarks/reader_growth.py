"""What ten times the input costs the readers of pages, MCP files and task files.

    python -m benchmarks.reader_growth

Time is the process's CPU time, as the least of three runs.
"""

import io
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from openpyxl import Workbook

from forethought import ConfigurationError, read_tasks
from forethought.comparison.reading.sizes import MAX_TASKS
from forethought.tools.builtin.documents.readers import read_blocks
from forethought.tools.builtin.mcp.config import read_config
from forethought.tools.builtin.web.content import title_and_text

SMALL, LARGE = 2_000, 20_000
TABLE = f"<p>{'Some words. ' * 60}</p><table><tr>"


def web_page(file: Path) -> object:
    return title_and_text(file.read_bytes(), "text/html", None)


# A reader, what it is given, and that text's start and repeated piece.
SHAPES = (
    ("document", read_blocks, "a row of empty cells", TABLE, "<td> </td>"),
    ("document", read_blocks, "merged cells", TABLE, "<td colspan=99 rowspan=99>a"),
    ("document", read_blocks, "nested tables", "", "<table><tr><td>a"),
    ("document", read_blocks, "unclosed comments", "", "<!-- "),
    ("web page", web_page, "a row of empty cells", TABLE, "<td> </td>"),
    ("web page", web_page, "merged cells", TABLE, "<td colspan=99 rowspan=99>a"),
    ("MCP file", read_config, "unclosed comments", "{", "/* "),
    ("MCP file", read_config, "an unclosed string", '{"', '\\"'),
    ("task file", read_tasks, "an unclosed JSON string", '["', '\\"'),
    ("task file", read_tasks, "unclosed CSV quotes", "question\tanswer\n", 'a"\t"b\n'),
    ("task file", read_tasks, "a header of like names", "", "question,"),
)


def seconds(read: Callable[[Path], object], data: bytes, runs: int = 3) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file, times = Path(folder, "input.html"), []
        file.write_bytes(data)
        for _ in range(runs):
            started = time.process_time()
            with suppress(ConfigurationError):
                read(file)
            times.append(time.process_time() - started)
    return min(times)


def task_file(kind: str, count: int) -> bytes:
    pairs = [(f"Sum {number}?", str(number)) for number in range(count)]
    if kind == "xlsx":
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [("question", "answer"), *pairs]:
            sheet.append(row)
        book.save(data := io.BytesIO())
        return data.getvalue()
    if kind == "CSV":
        return "\r\n".join(map(",".join, [("question", "answer"), *pairs])).encode()
    objects = [json.dumps({"question": question, "answer": answer}) for question, answer in pairs]
    return ("\n".join(objects) if kind == "JSON Lines" else f"[{','.join(objects)}]").encode()


def main() -> None:
    print(f"| Reader | Input, {SMALL:,} → {LARGE:,} pieces | Time, ms |\n|---|---|---|")
    for name, read, shape, start, piece in SHAPES:
        small, large = (1000 * seconds(read, (start + piece * n).encode()) for n in (SMALL, LARGE))
        print(f"| {name} | {shape} | {small:.1f} → {large:.1f}: {large / small:.1f}× |", flush=True)
    print(
        "\n| Format | Reading the most tasks, s | Refusing one more | Refusing five times as many |"
    )
    print("|---|---|---|---|")
    for kind in ("CSV", "JSON Lines", "JSON", "xlsx"):
        counts = (MAX_TASKS, MAX_TASKS + 1, 5 * MAX_TASKS)
        read, *refused = (seconds(read_tasks, task_file(kind, count), runs=1) for count in counts)
        cells = " | ".join(f"{each:.2f}: {each / read:.2f}×" for each in refused)
        print(f"| {kind} | {read:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
