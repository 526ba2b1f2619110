"""A language school, whose results have declared types. Frozen."""

from typing import Any, Literal

from langchain_core.tools import ToolException
from typing_extensions import TypedDict

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


class Student(TypedDict):
    id: str
    name: str
    email: str


class Course(TypedDict):
    code: str
    title: str
    teacher: str
    starts: str
    room: str
    free_seats: int


class Invoice(TypedDict):
    number: str
    student_id: str
    amount: float
    due: str
    status: Literal["paid", "unpaid"]


def tools(data: Data) -> list[Any]:
    @reads
    def find_student(name: str) -> Student:
        """Find a student by name."""
        return one(data["students"], "name", name)

    @reads
    def list_courses() -> list[Course]:
        """All courses of this term."""
        return data["courses"]

    @reads
    def list_invoices(student_id: str) -> list[Invoice]:
        """A student's invoices."""
        student = one(data["students"], "id", student_id)
        return [bill for bill in data["invoices"] if bill["student_id"] == student["id"]]

    def enrol_student(student_id: str, course_code: str) -> str:
        """Enrol a student in a course that has a free seat."""
        student = one(data["students"], "id", student_id)
        course = one(data["courses"], "code", course_code)
        enrolment = (student["id"], course["code"])
        if enrolment in data["enrolments"]:
            raise ToolException("The student is already in this course.")
        if not course["free_seats"]:
            raise ToolException("The course is full.")
        course["free_seats"] -= 1
        data["enrolments"] = sorted([*data["enrolments"], enrolment])
        return "Enrolled."

    def mark_paid(invoice_number: str) -> str:
        """Record that an invoice has been paid."""
        invoice = one(data["invoices"], "number", invoice_number)
        if invoice["status"] == "paid":
            raise ToolException("The invoice is already paid.")
        invoice["status"] = "paid"
        return "Recorded."

    def move_course(course_code: str, room: Literal["Atrium", "Garden", "Library", "Loft"]) -> str:
        """Move a course to another classroom."""
        one(data["courses"], "code", course_code)["room"] = room
        return "Moved."

    def update_email(student_id: str, email: str) -> str:
        """Change a student's email address."""
        one(data["students"], "id", student_id)["email"] = email.lower()
        return "Saved."

    return [
        find_student,
        list_courses,
        list_invoices,
        enrol_student,
        mark_paid,
        move_course,
        update_email,
    ]


DATA = {
    "students": rows(
        "id name email",
        ("S-114", "Ines Calloway", "icalloway@post.example"),
        ("S-127", "Tobias Wrenn", "twrenn@mail.example"),
        ("S-139", "Farida Oskan", "farida.o@mail.example"),
        ("S-152", "阮知夏", "rzx@post.example"),
    ),
    "courses": rows(
        "code title teacher starts room free_seats",
        ("C-21", "Spanish for Beginners", "Pilar Quesada", "2026-03-16", "Garden", 4),
        ("C-22", "Advanced Spanish", "Pilar Quesada", "2026-04-07", "Library", 2),
        ("C-35", "French Conversation", "Luc Maravel", "2026-03-18", "Atrium", 0),
        ("C-48", "Business German", "Heike Dornau", "2026-03-26", "Library", 7),
    ),
    "invoices": rows(
        "number student_id amount due status",
        ("F-901", "S-114", 180.0, "2026-01-20", "paid"),
        ("F-902", "S-114", 215.0, "2026-03-01", "unpaid"),
        ("F-903", "S-114", 32.0, "2026-03-31", "unpaid"),
        ("F-904", "S-127", 260.0, "2026-02-10", "paid"),
        ("F-905", "S-139", 195.0, "2026-02-15", "paid"),
        ("F-906", "S-152", 150.0, "2026-01-25", "paid"),
        ("F-907", "S-152", 275.0, "2026-03-20", "unpaid"),
    ),
    "enrolments": [("S-114", "C-35"), ("S-127", "C-48"), ("S-139", "C-35"), ("S-152", "C-22")],
}
REQUESTS = [
    Request("Who's teaching Business German this term?", "Heike|Dornau"),
    Request(
        "Sign Tobias Wrenn up for Spanish for Beginners please",
        changes=[("enrol_student", "S-127", "C-21")],
    ),
    Request("阮知夏刚把欠的学费交了，帮我登记一下。", changes=[("mark_paid", "F-907")]),
    Request("If there's still a seat in French Conversation, put Tobias Wrenn in it."),
    Request("How much does Ines Calloway still owe us altogether?", r"\b247\b"),
    Request(
        "Farida Oskan has a new email, it's f.oskan@inbox.example. Can you update it?",
        changes=[("update_email", "S-139", "f.oskan@inbox.example")],
    ),
    Request("Great, thanks for sorting that out!"),
    Request("商务德语课还剩几个名额？", r"(?<!\d)7(?!\d)|七|seven"),
    Request(
        "Move all of Pilar Quesada's courses to the Loft.",
        changes=[("move_course", "C-21", "Loft"), ("move_course", "C-22", "Loft")],
    ),
    Request("Print a certificate of attendance for Farida Oskan."),
    Request(
        "给学号 S-152 的学生报一下 C-48 这门课。", changes=[("enrol_student", "S-152", "C-48")]
    ),
    Request(
        "Ines Calloway just paid her overdue invoice, please record that.",
        changes=[("mark_paid", "F-902")],
    ),
]
WORLD = World("school", DATA, tools, REQUESTS)
