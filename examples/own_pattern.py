"""A pattern of one's own: plan, check the results, and let an agent find what is missing.

python examples/own_pattern.py [MODEL]
"""

import sys
from pathlib import Path
from typing import Any

from forethought import PatternBuilder, Turn, calculator, create_search_docs


def check(turn: Turn) -> None:
    reply = turn.ask("Do the results answer the request? Reply YES, or NO and what is missing.")
    enough = reply.upper().startswith("YES")
    turn.note(enough=enough)
    if not enough:
        turn.brief(f"A check of those results said: {reply}")


def create_plan_and_check(model: Any, tools: Any = (), **options: Any) -> Any:
    """Limits, retries, approval, events, resuming and the report come with the builder."""
    graph = PatternBuilder("plan_and_check", model, tools, **options)
    graph.add_node("check", check)
    graph.add_edge("planner", "check")
    graph.add_conditional_edges(
        "check", lambda noted: "solver" if noted["enough"] else "agent", ["solver", "agent"]
    )
    return graph.compile(start="planner")


def main(model: Any = "local") -> dict[str, Any]:
    tools = [create_search_docs(Path(__file__).parent / "notes"), calculator]
    question = "Who is the captain of the ferry that sails to Gull Island?"
    result = create_plan_and_check(model, tools).invoke({"messages": [("user", question)]})
    print(result["messages"][-1].text, result["report"]["details"], sep="\n")
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
