"""What a large plan library adds to a turn, beside the same turn with one entry.

python -m benchmarks.library_size [--entries 10000]
"""

import argparse
import tempfile
import time
from statistics import median
from typing import Any

from langgraph.store.memory import InMemoryStore

from benchmarks.characters import print_table
from forethought import PlanLibrary, create_rewoo
from forethought.testing import ScriptedModel

TURNS = 20


def renew(name: str, kind: str) -> str:
    """Renew a member's things of one kind."""
    return "Renewed."


def fill(place: Any, entries: int) -> None:
    library = PlanLibrary(place)
    for number in range(entries):
        step = {
            "id": "E1",
            "tool": "renew",
            "args": {"name": "{{input.name}}", "kind": f"k{number}"},
        }
        plan = {"version": 1, "steps": [step], "answer": "{{E1}}"}
        library.add(f"Renew {{name}}'s late kind{number} loans.", plan)


def turns(place: Any, pause: float = 0) -> list[float]:
    """Milliseconds of CPU time for each turn of a graph whose library has just been opened."""
    graph, times = create_rewoo(ScriptedModel([]), [renew], plan_library=PlanLibrary(place)), []
    for _ in range(TURNS if not pause else 4):
        time.sleep(pause)
        began = time.process_time()
        graph.invoke({"messages": "Renew Jon Aker's late kind0 loans."})
        times.append((time.process_time() - began) * 1000)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=10_000)
    args, rows = parser.parse_args(), []
    for entries in (1, args.entries):
        with tempfile.TemporaryDirectory() as folder:
            for kind, place in (("folder", folder), ("store", InMemoryStore())):
                fill(place, entries)
                first, *later = turns(place)
                again, *spaced = turns(place, pause=1.1)  # the folder is listed for each of these
                cells = (f"{ms:.0f} ms" for ms in (median(later), median(spaced), again, first))
                rows.append([kind, f"{entries:,}", *cells])
    print_table(["", "Entries", "A turn", "After a pause", "The first", "The very first"], rows)


if __name__ == "__main__":
    main()
