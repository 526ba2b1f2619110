"""Kill runs of random plans at random moments, resume them, and count what went wrong.

    python -m benchmarks.kill_runs [--runs 200] [--databases sqlite,postgres]

All four patterns take turns, sync and async, on the default durability, with a scripted model.
A run that finished before its kill is replaced by the next seed.
"""

import argparse
import itertools
import tempfile
from contextlib import nullcontext

from tests.crashes import SETTLED_SECONDS, kill_and_resume
from tests.postgres import postgres

COLUMNS = {
    "wrong_results": "Wrong results",
    "settled_calls_repeated": f"Run again, ended {SETTLED_SECONDS * 1000:.0f} ms or more before",
    "other_calls_repeated": "Other calls run again",
    "changed_keys": "Changed call keys",
    "wrong_usage": "Wrong tool counts",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--databases", default="sqlite,postgres")
    args = parser.parse_args()
    print(f"| Database | Kills | {' | '.join(COLUMNS.values())} |\n{'|---' * (len(COLUMNS) + 2)}|")
    for name in args.databases.split(","):
        with tempfile.TemporaryDirectory() as folder:
            sqlite = nullcontext(f"{folder}/threads.sqlite")
            with postgres() if name == "postgres" else sqlite as database:
                tried = (kill_and_resume(seed, database, folder) for seed in itertools.count())
                verdicts = list(itertools.islice((v for v in tried if v.killed), args.runs))
        totals = [str(sum(getattr(verdict, column) for verdict in verdicts)) for column in COLUMNS]
        print(f"| {name} | {len(verdicts)} | {' | '.join(totals)} |", flush=True)


if __name__ == "__main__":
    main()
