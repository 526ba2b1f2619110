"""What a small model is asked about a tool that it means to call, and about its answer."""

from forethought.models.constraints import Constraint
from forethought.plan.tool_spec import ToolSpec
from forethought.profiles.default import Question
from forethought.profiles.small.descriptions import in_a_sentence
from forethought.profiles.small.examples import as_turns
from forethought.text.shorten import shorten

_READS, _ACTS = "Information", "Action"
_KINDS = Constraint(f'root ::= "{_READS}" | "{_ACTS}"')
_YES_OR_NO = Constraint('root ::= "Yes" | "No"')
_ASKED = "Tool: {}\nDoes the request ask for what this tool does?"
_LOOKS = "Tool: {}\nWhat kind of tool is it?"
_RENEW, _NOTICE = "renew_loan: Extend a loan.", "send_notice: Email a notice."
_FINE, _WATER = "set_fine: Set a member's fine.", "water_bed: Water a bed."
_REQUESTS = [
    ("Renew Pia Lund's overdue loans.", _RENEW, "Yes"),
    ("Report loan L-17 as lost.", _RENEW, "No"),
    ("如果何芸的罚款超过 20 元，就提醒她。", _NOTICE, "Yes"),
    ("Fertilise the leeks.", _WATER, "No"),
    ("Jon has paid 4.50. Note that.", _FINE, "Yes"),
    ("Buy a second copy of Jon's book.", _NOTICE, "No"),
    ("Ada looks after bed 9 from now on.", "assign_bed: Put a gardener in charge.", "Yes"),
    ("把何芸的书续借五天。", _FINE, "No"),
    ("Find the driest bed, water it, and tell Ada.", _WATER, "Yes"),
    ("Repair the cover of the book on loan L-4.", "end_loan: End a loan.", "No"),
]
_TOOLS = [
    ("find_member: Find a member.", _READS),
    (_RENEW, _ACTS),
    (_NOTICE, _ACTS),
    ("convert: Convert a length.", _READS),
    ("reserve: Reserve a book.", _ACTS),
    ("beds: The garden's beds.", _READS),
]
_CLAIMS = "The assistant wrote: {}\nDoes it say that the assistant has changed or sent something?"
_ANSWERS = [
    ("I renewed her loan by 7 days.", "Yes"),
    ("Her fine is 4.50, and she has two loans.", "No"),
    ("You are welcome!", "No"),
    ("The bed has been watered.", "Yes"),
    ("Loan L-3 was renewed in April.", "No"),
    ("提醒已经发给何芸了。", "Yes"),
    ("No notice was sent: he owes nothing.", "No"),
    ("I found the driest bed and gave it to Ada.", "Yes"),
    ("何芸借了 3 本书。", "No"),
]
_ANSWER_CHARS = 600


def claims_a_change(answer: str) -> Question:
    turns = as_turns([(_CLAIMS.format(it), reply) for it, reply in _ANSWERS])
    text = _CLAIMS.format(shorten(answer, _ANSWER_CHARS))
    return Question("Say whether an assistant tells of an action.", turns, text, _YES_OR_NO, "Yes")


def is_asked_for(spec: ToolSpec) -> Question:
    asked = [(f"Request: {said}\n\n{_ASKED.format(it)}", reply) for said, it, reply in _REQUESTS]
    purpose = (
        "Say whether the user asks for what a tool does. A tool that does something else, "
        "however near, is not asked for."
    )
    text = _ASKED.format(in_a_sentence(spec))
    return Question(purpose, as_turns(asked), text, _YES_OR_NO, "No", needs_request=True)


def only_reads(spec: ToolSpec) -> Question:
    purpose = f"{_READS}: it finds, reads or calculates. {_ACTS}: it changes or sends something."
    turns = as_turns([(_LOOKS.format(it), reply) for it, reply in _TOOLS])
    return Question(purpose, turns, _LOOKS.format(in_a_sentence(spec)), _KINDS, _ACTS)
