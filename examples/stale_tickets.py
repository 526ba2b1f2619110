"""Close the old tickets of a paged API, with a person's approval in the middle of the loop.

python examples/stale_tickets.py [MODEL]
"""

import sys
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from typing_extensions import TypedDict

from forethought import create_plan_execute, tool_options

DAYS_OLD = [45, 2, 9, 31, 12, 5, 60, 1, 29, 14, 3, 90, 8, 33]


class Ticket(TypedDict):
    id: int
    opened: date


class Page(TypedDict):
    tickets: list[Ticket]
    next_page: int | None


@tool_options(read_only=True)
def list_open_tickets(page: int = 1) -> Page:
    """One page of the open tickets."""
    tickets = [Ticket(id=n, opened=date.today() - timedelta(d)) for n, d in enumerate(DAYS_OLD, 1)]
    is_last = 3 * page >= len(tickets)
    return Page(tickets=tickets[3 * page - 3 : 3 * page], next_page=None if is_last else page + 1)


def main(model: Any = "local", ask: Callable[[str], str] = input) -> list[int]:
    closed = []

    def close_ticket(id: int) -> str:
        """Close a ticket."""
        closed.append(id)
        return "Closed."

    tools: list[Any] = [list_open_tickets, close_ticket]
    graph = create_plan_execute(
        model, tools, approve_tools=[close_ticket], checkpointer=InMemorySaver()
    )
    config = {"configurable": {"thread_id": "tickets"}}
    result = graph.invoke({"messages": "Close every open ticket older than 30 days."}, config)
    while "__interrupt__" in result:
        calls = result["__interrupt__"][0].value["action_requests"]
        said = [ask(f"{call['name']} {call['args']}? [y/n] ").lower() for call in calls]
        decisions = [{"type": "approve" if each.startswith("y") else "reject"} for each in said]
        result = graph.invoke(Command(resume={"decisions": decisions}), config)
    print(result["messages"][-1].text)
    return closed


if __name__ == "__main__":
    main(*sys.argv[1:2])
