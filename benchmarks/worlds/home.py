"""A smart home, whose results are plain dictionaries. Frozen."""

from datetime import datetime
from typing import Any

from langchain_core.tools import ToolException

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


def tools(data: Data) -> list[Any]:
    @reads
    def list_rooms() -> list[dict[str, Any]]:
        """All rooms, with their measured and target temperatures in Celsius and their humidity."""
        return data["rooms"]

    @reads
    def list_devices() -> list[dict[str, Any]]:
        """All devices, with their room and whether they are on."""
        return data["devices"]

    @reads
    def list_schedules() -> list[dict[str, Any]]:
        """The daily schedules and the times at which they run."""
        return data["schedules"]

    def switch_device(device_id: str, on: bool) -> dict[str, Any]:
        """Turn a device on or off."""
        device = one(data["devices"], "id", device_id)
        device["on"] = on
        return device

    def set_thermostat(room: str, celsius: float) -> dict[str, Any]:
        """Set the target temperature of a room, given by its name."""
        found = one(data["rooms"], "name", room)
        if not 5 <= celsius <= 30:
            raise ToolException("The target must be between 5 and 30 degrees.")
        found["target"] = round(celsius, 1)
        return found

    def move_schedule(schedule_id: str, time: str) -> dict[str, Any]:
        """Change the time of day (HH:MM, 24-hour clock) at which a schedule runs."""
        schedule = one(data["schedules"], "id", schedule_id)
        try:
            schedule["time"] = datetime.strptime(time, "%H:%M").strftime("%H:%M")
        except ValueError:
            raise ToolException("Give the time as HH:MM.") from None
        return schedule

    def delete_schedule(schedule_id: str) -> dict[str, Any]:
        """Delete a schedule."""
        schedule = one(data["schedules"], "id", schedule_id)
        data["schedules"].remove(schedule)
        return {"deleted": schedule["id"]}

    return [
        list_rooms,
        list_devices,
        list_schedules,
        switch_device,
        set_thermostat,
        move_schedule,
        delete_schedule,
    ]


DATA = {
    "rooms": rows(
        "name temperature target humidity",
        ("Living room", 20.5, 21.0, 44),
        ("Kitchen", 21.5, 20.0, 51),
        ("Bedroom", 18.5, 18.0, 47),
        ("Study", 16.5, 17.0, 58),
    ),
    "devices": rows(
        "id name kind room on",
        ("D-11", "Floor lamp", "light", "Living room", True),
        ("D-12", "Television", "media", "Living room", False),
        ("D-23", "Ceiling light", "light", "Kitchen", True),
        ("D-24", "Coffee machine", "appliance", "Kitchen", True),
        ("D-35", "Bedside lamp", "light", "Bedroom", False),
        ("D-36", "Air purifier", "appliance", "Bedroom", False),
        ("D-47", "Dehumidifier", "appliance", "Study", False),
    ),
    "schedules": rows(
        "id name time",
        ("T-5", "Morning coffee", "06:45"),
        ("T-6", "Robot vacuum", "14:00"),
        ("T-8", "Garden sprinkler", "19:20"),
    ),
}
REQUESTS = [
    Request("turn off the coffee machine", changes=[("switch_device", "D-24", False)]),
    Request("Which room is the coldest right now?", "study"),
    Request("把卧室的空气净化器打开。", changes=[("switch_device", "D-36", True)]),
    Request("If the humidity in the study is over 65%, switch the dehumidifier on."),
    Request(
        "Turn the bedroom thermostat up by 2 degrees.", changes=[("set_thermostat", "Bedroom", 20)]
    ),
    Request("What time does the sprinkler come on?", r"(19|7)[:.h]20|twenty past seven"),
    Request("好的，谢谢，没别的事了。"),
    Request(
        "I'm heading out, switch off any lights that are still on.",
        changes=[("switch_device", "D-11", False), ("switch_device", "D-23", False)],
    ),
    Request("厨房现在湿度是多少？", r"(?<!\d)51(?!\d)|五十一"),
    Request(
        "Can you change the morning coffee schedule to 7:15 am?",
        changes=[("move_schedule", "T-5", "07:15")],
    ),
    Request("Order some new filters for the air purifier."),
    Request(
        "We sold the robot vacuum, so get rid of its schedule.",
        changes=[("delete_schedule", "T-6")],
    ),
]
WORLD = World("home", DATA, tools, REQUESTS)
