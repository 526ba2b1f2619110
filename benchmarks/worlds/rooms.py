"""Meeting rooms, whose results are plain dictionaries. For tuning."""

from typing import Any

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


def tools(data: Data) -> list[Any]:
    @reads
    def rooms() -> list[dict[str, Any]]:
        """The meeting rooms."""
        return data["rooms"]

    @reads
    def bookings_on(day: str) -> list[dict[str, Any]]:
        """The bookings of one day (YYYY-MM-DD)."""
        return [booking for booking in data["bookings"] if booking["day"] == day]

    @reads
    def colleague(name: str) -> dict[str, Any]:
        """Look a colleague up."""
        return one(data["staff"], "name", name)

    def book(room: str, day: str, hour: int, owner: str) -> str:
        """Book a room, by its name, for one hour. The owner is a colleague's name."""
        room, owner = one(data["rooms"], "name", room)["name"], colleague(owner)["name"]
        number = max(booking["ref"] for booking in data["bookings"]) + 1
        data["bookings"] += rows("ref room day hour owner", (number, room, day, hour, owner))
        return f"Booked as {number}."

    def release(booking_id: int) -> str:
        """Cancel a booking."""
        data["bookings"].remove(one(data["bookings"], "ref", booking_id))
        return "Released."

    def text_message(phone: str, text: str) -> str:
        """Send a text message."""
        data["texted"] = sorted([*data["texted"], phone])
        return "Sent."

    return [rooms, bookings_on, colleague, book, release, text_message]


DATA = {
    "rooms": rows(
        "name seats screen", ("Alder", 4, False), ("Birch", 12, True), ("Cedar", 8, True)
    ),
    "bookings": rows(
        "ref room day hour owner",
        (311, "Alder", "2026-03-10", 14, "Nils Ek"),
        (312, "Birch", "2026-03-11", 9, "Tara Quill"),
        (313, "Cedar", "2026-03-11", 15, "Nils Ek"),
        (314, "Birch", "2026-03-13", 10, "邵苓"),
    ),
    "staff": rows(
        "name mobile team",
        ("Nils Ek", "555-0141", "Sales"),
        ("Tara Quill", "555-0178", "Design"),
        ("邵苓", "555-0112", "Finance"),
    ),
    "texted": [],
}
REQUESTS = [
    Request("Cancel Nils Ek's booking tomorrow.", changes=[("release", 313)]),
    Request(
        "Book Cedar for Tara Quill on Friday at 2 pm.",
        changes=[("book", "Cedar", "2026-03-13", 14, "Tara Quill")],
    ),
    Request("给邵苓发短信，说会议推迟了。", changes=[("text_message", "555-0112", "")]),
    Request("Which is the smallest room with a screen?", "Cedar"),
    Request("Order sandwiches for tomorrow's meeting in Birch."),
    Request(
        "Text whoever has Birch tomorrow that the screen is broken.",
        changes=[("text_message", "555-0178", "")],
    ),
    Request("明天一共有几个预订？", "2|两"),
    Request("If Alder is free today at 14:00, book it for Tara Quill."),
    Request(
        "Book the largest room for Nils Ek on 16 March at 11.",
        changes=[("book", "Birch", "2026-03-16", 11, "Nils Ek")],
    ),
    Request("Which team is Tara Quill in?", "Design"),
    Request("好的，辛苦了，再见。"),
    Request("Release booking 311 and booking 314.", changes=[("release", 311), ("release", 314)]),
]
WORLD = World("rooms", DATA, tools, REQUESTS)
