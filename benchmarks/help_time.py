"""How long `forethought --help` takes, against importing langgraph and langchain-openai.

python -m benchmarks.help_time
"""

import statistics
import subprocess
import sys
import time

COMMANDS = (
    [sys.executable, "-m", "forethought", "--help"],
    [sys.executable, "-c", "import langgraph.graph, langchain_openai"],
)


def seconds_of(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    pairs = [[seconds_of(command) for command in COMMANDS] for _ in range(8)][1:]
    ours, imports = map(statistics.median, zip(*pairs, strict=True))
    print(f"--help {ours:.3f} s, the imports {imports:.3f} s, ratio {ours / imports:.3f}")


if __name__ == "__main__":
    main()
