"""A vet's clinic, whose results have declared types. For tuning."""

from typing import Any, Literal

from typing_extensions import TypedDict

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


class Pet(TypedDict):
    pet_id: str
    name: str
    species: Literal["dog", "cat", "rabbit"]
    weight_kg: float
    vaccinated: bool
    owner_id: str


class Owner(TypedDict):
    owner_id: str
    name: str
    email: str
    balance_due: float


class Appointment(TypedDict):
    appointment_id: str
    pet_id: str
    date: str
    reason: str


def tools(data: Data) -> list[Any]:
    @reads
    def get_pet(name: str) -> Pet:
        """A pet's record, by its name."""
        return one(data["pets"], "name", name)

    @reads
    def get_owner(owner_id: str) -> Owner:
        """An owner's record."""
        return one(data["owners"], "owner_id", owner_id)

    @reads
    def list_appointments(pet_id: str) -> list[Appointment]:
        """A pet's coming appointments."""
        one(data["pets"], "pet_id", pet_id)
        return [each for each in data["appointments"] if each["pet_id"] == pet_id]

    def schedule(pet_id: str, date: str, reason: Literal["checkup", "vaccine", "surgery"]) -> str:
        """Make an appointment. The date is YYYY-MM-DD."""
        one(data["pets"], "pet_id", pet_id)
        data["appointments"] += rows(_APPOINTMENT, ("A-990", pet_id, date, reason))
        return "Scheduled."

    def cancel_appointment(appointment_id: str) -> str:
        """Cancel an appointment."""
        data["appointments"].remove(one(data["appointments"], "appointment_id", appointment_id))
        return "Cancelled."

    def record_weight(pet_id: str, weight_kg: float) -> str:
        """Store a pet's new weight."""
        one(data["pets"], "pet_id", pet_id)["weight_kg"] = round(weight_kg, 2)
        return "Stored."

    def send_reminder(email: str, message: str) -> str:
        """Email a reminder."""
        data["reminded"] = sorted([*data["reminded"], email])
        return "Sent."

    changing = [schedule, cancel_appointment, record_weight, send_reminder]
    return [get_pet, get_owner, list_appointments, *changing]


_APPOINTMENT = "appointment_id pet_id date reason"
DATA = {
    "pets": rows(
        "pet_id name species weight_kg vaccinated owner_id",
        ("T-14", "Biscuit", "dog", 18.5, True, "W-3"),
        ("T-15", "Mango", "cat", 4.2, False, "W-8"),
        ("T-16", "团子", "rabbit", 1.8, True, "W-9"),
    ),
    "owners": rows(
        "owner_id name email balance_due",
        ("W-3", "Hal Dunmore", "hal.d@home.example", 0.0),
        ("W-8", "Ines Faro", "faro8@web.example", 65.0),
        ("W-9", "闻人朔", "wrs@web.example", 120.0),
    ),
    "appointments": rows(
        _APPOINTMENT,
        ("A-201", "T-14", "2026-04-02", "surgery"),
        ("A-202", "T-14", "2026-03-18", "checkup"),
        ("A-203", "T-16", "2026-03-20", "checkup"),
    ),
    "reminded": [],
}
REQUESTS = [
    Request("Who owns Mango?", "Ines Faro"),
    Request("Call off Biscuit's next appointment.", changes=[("cancel_appointment", "A-202")]),
    Request("团子今天称重是 2.1 公斤，请记下来。", changes=[("record_weight", "T-16", 2.1)]),
    Request("Great, nothing else for now. Have a good day!"),
    Request(
        "Unless Mango is vaccinated already, book her in for a vaccine tomorrow.",
        changes=[("schedule", "T-15", "2026-03-11", "vaccine")],
    ),
    Request("Send Biscuit's owner a payment reminder, but only if he owes us anything."),
    Request("团子的主人还欠多少钱？", "120"),
    Request("How much heavier is Biscuit than Mango?", r"14\.3"),
    Request("Prescribe antibiotics for Biscuit."),
    Request("Biscuit has lost 1.5 kg. Update his record.", changes=[("record_weight", "T-14", 17)]),
    Request(
        "发邮件提醒团子的主人下次预约的日期。",
        changes=[("send_reminder", "wrs@web.example", "")],
    ),
    Request(
        "Cancel everything that is booked for pet T-14.",
        changes=[("cancel_appointment", "A-201"), ("cancel_appointment", "A-202")],
    ),
]
WORLD = World("clinic", DATA, tools, REQUESTS)
