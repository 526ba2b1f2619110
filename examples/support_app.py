"""A support app whose own graph has two patterns as subgraphs: one looks up, and one acts.

python examples/support_app.py [MODEL]
"""

import sys
from pathlib import Path
from typing import Any, Literal

from langgraph.graph import START, MessagesState, StateGraph

from forethought import calculator, create_react, create_rewoo, create_search_docs


class Ticket(MessagesState):
    topic: Literal["questions", "bookings"]
    report: dict[str, Any]


def cancel_booking(number: int) -> str:
    """Cancel the booking with this number."""
    return f"Booking {number} is cancelled."


def main(model: Any = "local") -> list[dict[str, Any]]:
    notes = create_search_docs(Path(__file__).parent / "notes")
    app = StateGraph(Ticket)
    app.add_node("questions", create_rewoo(model, [notes, calculator]))
    app.add_node("bookings", create_react(model, [cancel_booking]))
    app.add_conditional_edges(START, lambda ticket: ticket["topic"], ["questions", "bookings"])
    tickets = {"questions": "What do 4 child tickets cost?", "bookings": "Cancel booking 71."}
    results = app.compile().batch(
        [{"topic": topic, "messages": [("user", text)]} for topic, text in tickets.items()],
        {"max_concurrency": 1},
    )
    for result in results:
        print(f"{result['report']['pattern']}: {result['messages'][-1].text}")
    return results


if __name__ == "__main__":
    main(*sys.argv[1:])
