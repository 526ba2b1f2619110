"""How `search_docs` grows with a folder: first index, reopening, one change, and a search.

python -m benchmarks.search_docs [--files 1000 10000]
"""

import argparse
import itertools
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from forethought import create_search_docs

REPEATS = 15
SYLLABLES = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
LATIN = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=2)]
CHINESE = [chr(0x4E00 + n % 1500) + chr(0x5400 + n % 1499) for n in range(len(LATIN))]
# Zipf's law: a few words are in nearly every paragraph.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(LATIN) + 1)))


def write_notes(folder: Path, count: int) -> None:
    """Markdown of five paragraphs, a hundred files to a folder, and one in four in Chinese."""
    chance = random.Random(0)
    for number in range(count):
        words, space = (CHINESE, "") if number % 4 == 3 else (LATIN, " ")
        texts = (space.join(chance.choices(words, cum_weights=WEIGHTS, k=60)) for _ in range(5))
        path = folder / str(number // 100) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# Note {number}\n\n" + "\n\n".join(texts), encoding="utf-8")


def seconds_of(work: Callable[[], object], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(scratch: Path, count: int) -> dict[str, float]:
    folder, cache = scratch / "notes", scratch / "cache"
    os.environ["FORETHOUGHT_CACHE"] = str(cache)
    write_notes(folder, count)
    query, edits = f"{LATIN[300]} {LATIN[900]} {CHINESE[300]}", itertools.count()
    tool = create_search_docs(folder)

    def change_one() -> None:
        word = f"edit{next(edits)}"
        (path := folder / "0" / "0.md").write_text(word, encoding="utf-8")
        assert tool.invoke(word)[0]["file"] == path.relative_to(folder).as_posix()

    figures = {
        "first index, s": seconds_of(lambda: tool.invoke(query), 1),
        "reopen and search, s": seconds_of(lambda: create_search_docs(folder).invoke(query)),
        "change one file and search, s": seconds_of(change_one),
        "search, s": seconds_of(lambda: tool.invoke(query)),
        "search for the commonest word, s": seconds_of(lambda: tool.invoke(LATIN[0])),
    }
    for name, files in (
        ("files, MB", folder.rglob("*.md")),
        ("index, MB", cache.rglob("*.sqlite")),
    ):
        figures[name] = sum(file.stat().st_size for file in files) / 1e6
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs=2, default=[1000, 10_000])
    counts, columns = parser.parse_args().files, []
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(measure(Path(scratch), count))
    small, large = columns
    print(f"{'files':34}{counts[0]:>9}{counts[1]:>9}{'ratio':>7}")
    for name in small:
        print(f"{name:34}{small[name]:9.3f}{large[name]:9.3f}{large[name] / small[name]:7.1f}")
    for name in ("reopen and search, s", "change one file and search, s"):
        shares = "".join(f"{each[name] / each['first index, s']:9.3f}" for each in columns)
        print(f"{name.partition(' and')[0] + ' / first index':34}{shares}")


if __name__ == "__main__":
    main()
