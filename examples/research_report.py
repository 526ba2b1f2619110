"""A report from a folder of notes: a large model plans and writes, and small ones do the steps.

python examples/research_report.py [LARGE_MODEL [SMALL_MODEL]]
"""

import sys
from pathlib import Path
from typing import Any

from forethought import calculator, create_hybrid, create_search_docs


def main(large: Any = "local", small: Any = None) -> dict[str, Any]:
    tools = [create_search_docs(Path(__file__).parent / "notes"), calculator]
    graph = create_hybrid(small or large, tools, models={"planner": large, "solver": large})
    request = "Write a short report on the crossing to Port Ansel: its time, ferry and captain."
    result = graph.invoke({"messages": [("user", request)]})
    print(result["messages"][-1].text)
    for role, usage in result["report"]["usage"]["by_role"].items():
        print(f"{role}: {usage['model_calls']} model calls")
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
