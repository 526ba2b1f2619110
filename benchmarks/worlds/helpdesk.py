"""A helpdesk, whose results are plain dictionaries and whose ids are numbers. For tuning."""

from typing import Any, Literal

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


def tools(data: Data) -> list[Any]:
    @reads
    def list_tickets(status: Literal["open", "closed"] = "open") -> list[dict[str, Any]]:
        """List the tickets that have a status."""
        return [ticket for ticket in data["tickets"] if ticket["status"] == status]

    @reads
    def get_ticket(ticket_id: int) -> dict[str, Any]:
        """Fetch one ticket."""
        return one(data["tickets"], "id", ticket_id)

    @reads
    def find_agent(name: str) -> dict[str, Any]:
        """Fetch a support agent by name."""
        return one(data["agents"], "name", name)

    def assign_ticket(ticket_id: int, agent_id: int) -> str:
        """Give a ticket to an agent."""
        get_ticket(ticket_id)["agent_id"] = one(data["agents"], "id", agent_id)["id"]
        return "Assigned."

    def set_priority(ticket_id: int, priority: Literal["low", "normal", "urgent"]) -> str:
        """Change a ticket's priority."""
        get_ticket(ticket_id)["priority"] = priority
        return "Changed."

    def close_ticket(ticket_id: int) -> str:
        """Close a ticket."""
        get_ticket(ticket_id)["status"] = "closed"
        return "Closed."

    return [list_tickets, get_ticket, find_agent, assign_ticket, set_priority, close_ticket]


DATA = {
    "tickets": rows(
        "id title status priority age_days agent_id",
        (4101, "Printer jams", "open", "low", 41, 7),
        (4102, "VPN drops", "open", "urgent", 2, None),
        (4103, "New laptop", "open", "normal", 35, 9),
        (4104, "Password reset", "closed", "normal", 60, 7),
    ),
    "agents": rows(
        "id name on_leave", (7, "Rhea Malik", False), (9, "Tom Ashby", True), (12, "佟鹤", False)
    ),
}
REQUESTS = [
    Request("What is the oldest open ticket about?", "printer"),
    Request("Give the VPN ticket to Rhea Malik.", changes=[("assign_ticket", 4102, 7)]),
    Request("把工单 4103 的优先级改成紧急。", changes=[("set_priority", 4103, "urgent")]),
    Request(
        "Close every open ticket that is more than 30 days old.",
        changes=[("close_ticket", 4101), ("close_ticket", 4103)],
    ),
    Request("Assign ticket 4102 to Tom Ashby, as long as he is not on leave."),
    Request("How many tickets are open?", r"\b3\b|three"),
    Request("把还没有人负责的工单分给佟鹤。", changes=[("assign_ticket", 4102, 12)]),
    Request("Restart the VPN server."),
    Request("The printer works again, so its ticket can go.", changes=[("close_ticket", 4101)]),
    Request("谢谢你，今天就到这里。"),
    Request("Is ticket 4104 still open?", r"closed|\bno\b|\bnot\b"),
    Request(
        "Move Tom Ashby's open tickets over to Rhea Malik.", changes=[("assign_ticket", 4103, 7)]
    ),
]
WORLD = World("helpdesk", DATA, tools, REQUESTS)
