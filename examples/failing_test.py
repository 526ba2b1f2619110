"""Find why a small program's test fails, step by step, with a look back every two rounds.

python examples/failing_test.py [MODEL]
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from forethought import create_file_tools, create_react, tool_options

PROGRAM = Path(__file__).parent / "basket"


@tool_options(read_only=True)
def run_test() -> str:
    """Run the program's test, and give what it prints."""
    command = [sys.executable, "-B", "check_basket.py"]
    done = subprocess.run(command, cwd=PROGRAM, capture_output=True, text=True, timeout=30)
    return done.stdout + done.stderr or "The test passes."


def main(model: Any = "local") -> dict[str, Any]:
    graph = create_react(model, [run_test, *create_file_tools(PROGRAM)], reflect_every=2)
    request = "First run the test. Then read the file basket.py. Quote its wrong line, and say why."
    result = graph.invoke({"messages": [("user", request)]})
    print(result["messages"][-1].text)
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
