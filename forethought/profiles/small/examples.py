"""A small model's examples. It copies earlier turns far more closely than a system message.

Each has made-up tools of its own, so that they are the same for every graph and are read once.
"""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from forethought.local import EXAMPLE

Dialogue = list[tuple[str, str]]
"""What the user says, and what the model replies."""


def as_turns(dialogue: Dialogue) -> list[BaseMessage]:
    turns: list[BaseMessage] = []
    for said, reply in dialogue:
        turns += [HumanMessage(said), AIMessage(reply)]
    turns[-1].name = EXAMPLE
    return turns


NOTICE = "The conversation begins with examples, whose tools and facts are made up."

WIKI = """\
Tools:
- search_wiki(words: str) -> list[{page: str, text: str}]: Search the town's wiki.

"""
LIBRARY = """\
Tools:
- find_member(name: str) -> {id: str, name: str, email: str, fine: number}: Find a member.
- list_loans(member_id: str) -> list[{id: str, title: str, due: str, pages: int}]: A member's loans.
- renew_loan(loan_id: str, days: int) -> str: Extend a loan.
- set_fine(member_id: str, fine: number) -> str: Set a member's fine.
- send_notice(address: str, text: str) -> str: Email a notice.

"""
NOW = "\n\n(Now: Monday 2024-05-06 10:30)"
TASK = "# Task"
"""Opens a program for a request that asks for a change."""
GO_ON = "Go on with: {request}"
MEND = (
    "Write another program. A call that has failed will fail again: do without it, or give it "
    "other arguments. If the work was refused or cannot be done, write pass."
)


GOALS: Dialogue = [
    (
        WIKI + "Request: How many more pupils has Una Holt's school than Elm School?",
        '{"steps": [{"id": "E1", "goal": "Which is Una Holt\'s school?"}, '
        '{"id": "E2", "goal": "How many pupils has #E1?"}, '
        '{"id": "E3", "goal": "How many pupils has Elm School?"}, '
        '{"id": "E4", "goal": "What is #E2 minus #E3?"}]}',
    ),
    (
        LIBRARY + "Request: 如果何芸的罚款超过 20 元，就发邮件提醒她。",
        '{"steps": [{"id": "E1", "goal": "如果何芸的罚款超过 20 元，就发邮件提醒她"}]}',
    ),
    ("Request: Lovely, thank you!", '{"steps": []}'),
    ("Request: Buy a second copy of Jon Aker's book.", '{"steps": []}'),
    (
        "Request: Renew Pia Lund's overdue loans by a week, and tell me Jon Aker's fine.",
        '{"steps": [{"id": "E1", "goal": "Renew Pia Lund\'s overdue loans by a week"}, '
        '{"id": "E2", "goal": "What is Jon Aker\'s fine?"}]}',
    ),
]


def _reading(question: str, *texts: str, number: bool = False) -> str:
    passages = ", ".join(f'{{"text": "{text}"}}' for text in texts)
    wanted = "answer:\na number\n\n" * number
    return f"Data 1:\n[{passages}]\n\n{wanted}Your step: {question}"


READINGS: Dialogue = [
    (
        _reading(
            "Ivo Brandt > which school?",
            "Una Holt heads Ash School.",
            "Ivo Brandt, a keen rower, has headed Fir School since 2019.",
        ),
        "Fir School",
    ),
    (
        _reading(
            "Mia Roth > how many pupils?",
            "Mia Roth teaches at Bay School.",
            "Bay School has 52 classes and 1,640 pupils.",
            number=True,
        ),
        "1640",
    ),
    (
        _reading("周岚 > 话剧是哪个？", "浮木的编剧是何芸。", "盐沼的编剧是周岚，写于 1998 年。"),
        "盐沼",
    ),
    (
        _reading("Otters > which coach?", "The Otters, of Fir School, train under Mia Roth."),
        "Mia Roth",
    ),
]

UNCHANGED = "Nothing was changed."
NO_CALL = "No tool was used."


def _outcome(request: str, *notes: str) -> str:
    return "\n\n".join(["Results:", *notes, f"Request: {request}"])


ANSWERS: Dialogue = [
    (
        _outcome(
            "How many more pupils has Fir School than Elm School?",
            "Fir School > how many pupils? 640",
            "Elm School > how many pupils? 275",
            "Answer: 365",
        ),
        "It has 365 more pupils.",
    ),
    (
        _outcome(
            "如果何芸的罚款超过 20 元，就发邮件提醒她。",
            'Read: find_member(name="何芸") -> {"id": "M-7", "fine": 12}',
            UNCHANGED,
        ),
        "没有发邮件：何芸的罚款只有 12 元。",
    ),
    (
        _outcome(
            "When did the school that Ivo Brandt heads open?",
            "Source: Ivo Brandt heads Fir School, and taught at Ash School, which opened in 1950.",
            "Source: Fir School opened on 4 May 1961.",
        ),
        "He heads Fir School, which opened on 4 May 1961.",
    ),
    (_outcome("Lovely, thank you!", NO_CALL, UNCHANGED), "You are welcome!"),
    (
        _outcome("Renew Pia Lund's loan.", 'Done: renew_loan(loan_id="L-3", days=7) -> Renewed.'),
        "I renewed Pia Lund's loan by 7 days.",
    ),
    (
        _outcome("Buy a second copy of Saltmarsh.", NO_CALL, UNCHANGED),
        "I did not buy it: I have no tool for that.",
    ),
    (
        _outcome("Water bed 9.", 'Done: water_bed(bed_id="9") -> Bed not found.'),
        "I did not water it: bed 9 was not found.",
    ),
    (
        _outcome("把周岚的罚款减 5 元。", 'Done: set_fine(member_id="M-2", fine=13) -> Saved.'),
        "已把周岚的罚款改为 13 元。",
    ),
    (_outcome("太好了，就这些。", NO_CALL, UNCHANGED), "不客气！"),
    (_outcome("法国的首都是哪里？", NO_CALL), "巴黎。"),
    (
        _outcome("Clear all the bean beds.", 'Read: search_beds(crop="bean") -> []', UNCHANGED),
        "I cleared nothing: I found no bean beds.",
    ),
]


def _call(thought: str, tool: str, arguments: str) -> str:
    return f"Thought: {thought}\nAction: {tool}\nAction Input: {{{arguments}}}"


def _finish(thought: str, answer: str) -> str:
    return f"Thought: {thought}\nFinal Answer: {answer}"


_PIA = 'Observation: {"id": "M-31", "name": "Pia Lund", "email": "pl@example.org", "fine": 4}'
_SUM = "Her fine is 4. 15% of 4 is 0.6, and 4 - 0.6 = 3.4."
AGENT: Dialogue = [
    (
        WIKI + "How many pupils has the school that Ivo Brandt heads?",
        _call("First I need his school.", "search_wiki", '"words": "Ivo Brandt"'),
    ),
    (
        'Observation: [{"text": "Ivo Brandt heads Fir School."}]',
        _call("Now Fir School's pupils.", "search_wiki", '"words": "Fir School pupils"'),
    ),
    (
        'Observation: [{"text": "Bay School has 310 pupils."}, '
        '{"text": "Fir School has 640 pupils."}]',
        _finish("Fir School has 640.", "It has 640 pupils."),
    ),
    (
        LIBRARY + "Renew Pia Lund's overdue loans by a week." + NOW,
        _call("I need Pia Lund's id.", "find_member", '"name": "Pia Lund"'),
    ),
    (_PIA, _call("Now her loans.", "list_loans", '"member_id": "M-31"')),
    (
        'Observation: [{"id": "L-2", "due": "2024-05-20"}, {"id": "L-3", "due": "2024-04-29"}]',
        _call(
            "Today is 05-06. L-2 (05-20) is not overdue. L-3 (04-29) is.",
            "renew_loan",
            '"loan_id": "L-3", "days": 7',
        ),
    ),
    ("Observation: Renewed.", _finish("That was all.", "I renewed her one overdue loan.")),
    ("Cut her fine by 15%.", _call(_SUM, "set_fine", '"member_id": "M-31", "fine": 3.4')),
    ("Observation: Saved.", _finish("That was all.", "I lowered her fine from 4 to 3.40.")),
    ("Lovely, thank you!", _finish("Nothing is asked.", "You are welcome!")),
    (
        "如果何芸的罚款超过 20 元，就发邮件提醒她。",
        _call("I must check 何芸's fine first.", "find_member", '"name": "何芸"'),
    ),
    (
        'Observation: {"id": "M-7", "name": "何芸", "email": "hy@example.org", "fine": 12}',
        _finish("12 is not over 20, so I send nothing.", "没有发邮件：何芸的罚款只有 12 元。"),
    ),
    (
        "Buy a second copy of Jon Aker's book.",
        _finish("No tool can buy a book.", "I did not buy it: I have no tool for that."),
    ),
    (
        "Tell Jon Aker that we open late.",
        _call("I need Jon Aker's address.", "find_member", '"name": "Jon Aker"'),
    ),
    (
        'Observation: {"id": "M-9", "name": "Jon Aker", "email": "ja@example.org", "fine": 0}',
        _call("I have it.", "send_notice", '"address": "ja@example.org", "text": "We open late."'),
    ),
    ("Observation: Sent.", _finish("That was all.", "I emailed Jon Aker that we open late.")),
]
STEP_AGENT: Dialogue = [
    *AGENT,
    ("Your step: What is Pia Lund's fine?", _call("Look.", "find_member", '"name": "Pia Lund"')),
    (_PIA, _finish("A step's result stands alone.", "4")),
]


def _route(request: str, reason: str, pattern: str) -> tuple[str, str]:
    return f"Request: {request}", f"Reason: {reason}\nPattern: {pattern}"


ROUTES: Dialogue = [
    _route("What do 8 Oak desks weigh?", "A tool must find one desk's weight.", "rewoo"),
    _route("Say good morning in French.", "That is common knowledge.", "direct"),
    _route("构建为什么失败了？", "下一步查什么取决于上一步的结果。", "react"),
    _route("Book a room, then invite Ada.", "These change things, in order.", "plan_execute"),
]
"""Left to itself, the model answers from memory what it must look up."""
