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
_LIBRARY = """\
Tools:
- find_member(name: str) -> {id: str, name: str, email: str, fine: number}: Find a member.
- list_loans(member_id: str) -> list[{id: str, title: str, due: str, pages: int}]: A member's loans.
- renew_loan(loan_id: str, days: int) -> str: Extend a loan.
- set_fine(member_id: str, fine: number) -> str: Set a member's fine.
- send_notice(address: str, text: str) -> str: Email a notice.

"""
_GARDEN = """\
Tools:
- search_beds(crop=None, house=None): Search the garden's beds.
- find_gardener(name): A gardener's details.
- water_bed(bed_id, litres): Water a bed.
- assign_bed(bed_id, gardener_id): Put a gardener in charge of a bed.

"""
_NOW = "\n\n(Now: Monday 2024-05-06 10:30)"
_DATES = 'Dates: "tomorrow" is 2024-05-07.\n\n'
TASK = "# Task"
"""Opens a program for a request that asks for a change."""
GO_ON = "Go on with: {request}"
MEND = (
    "Write another program. A call that has failed will fail again: do without it, or give it "
    "other arguments. If the work was refused or cannot be done, write pass."
)


PROGRAMS: Dialogue = [
    (
        f"{_LIBRARY[:-1]}{_DATES}Request: Add a week to Pia Lund's loans due by tomorrow.{_NOW}",
        """\
# Task (Pia Lund): extend each of her loans that is due by 2024-05-07.
member = find_member(name="Pia Lund")
loans = list_loans(member_id=member["id"])
for loan in loans:
    if loan["due"] <= "2024-05-07":
        renew_loan(loan_id=loan["id"], days=7)""",
    ),
    ("Request: Lovely, thank you!", "# Nothing is asked.\npass"),
    (
        "Request: Report loan L-17 as lost.",
        "# Task (L-17): report it as lost. No tool does that.\npass",
    ),
    (
        "Request: 如果何芸的罚款超过 20 元，就发邮件提醒她。",
        """\
# Task (何芸): email her, but only if her fine is over 20.
member = find_member(name="何芸")
if member["fine"] > 20:
    send_notice(address=member["email"], text=f"您有 {member['fine']} 元罚款未缴。")""",
    ),
    (
        "Request: What is the longest book that member M-204 has out?",
        """\
# Question (M-204): which loan has the most pages? The id is given.
loans = list_loans(member_id="M-204")
result = max(loans, key=lambda loan: loan["pages"])""",
    ),
    (
        "Request: Cut Jon Aker's fine by 15%, and give his next loan due 3 more days.",
        """\
# Task (Jon Aker): lower his fine by 15%, and extend his loan with the earliest due date.
member = find_member(name="Jon Aker")
set_fine(member_id=member["id"], fine=member["fine"] * (1 - 15 / 100))
loans = list_loans(member_id=member["id"])
loan = min(loans, key=lambda loan: loan["due"])
renew_loan(loan_id=loan["id"], days=3)""",
    ),
    (
        "Request: 周岚借的那本 atlas 续借五天。",
        """\
# Task (周岚, atlas): extend her loan whose title has "atlas".
member = find_member(name="周岚")
loans = list_loans(member_id=member["id"])
for loan in loans:
    if "atlas" in loan["title"].lower():
        renew_loan(loan_id=loan["id"], days=5)""",
    ),
    (
        "Request: Jon Aker has paid 4.50. Note that.",
        """\
# Task (Jon Aker): subtract 4.50 from his fine.
member = find_member(name="Jon Aker")
set_fine(member_id=member["id"], fine=member["fine"] - 4.5)""",
    ),
    (
        "Request: Please renew L-88 and L-90 for ten days.",
        """\
# Task (L-88, L-90): extend both. Their ids are given.
renew_loan(loan_id="L-88", days=10)
renew_loan(loan_id="L-90", days=10)""",
    ),
    (
        "Tools:\n- tide(port: str, days: int = 1): The tide.\n"
        '- convert(metres: number, unit: "feet"|"yards"): Convert a length.\n\n'
        "Request: I need the tides in Cork and Brest, and 12 m in feet.",
        """\
# Question (Cork, Brest, 12 m): 1. the tide in Cork; 2. the tide in Brest; 3. 12 m in feet.
result = [tide(port="Cork"), tide(port="Brest"), convert(metres=12, unit="feet")]""",
    ),
]
_SCHOOL = "How many pupils has the school that Ivo Brandt heads?"
_FREE = "Put Ada in charge of bed 0412, unless she has a bed in house B already."
_DRIEST = "Give the driest sown bed in house B 5 litres."
_HAND_OVER = "罗敏管的苗床，超过 6 平米的都交给孙禾。"


def _seen(variable: str, request: str) -> str:
    return f"{variable}\n\n{GO_ON.format(request=request)}"


LOOKS: Dialogue = [
    (
        f"Tools:\n- search_wiki(words: str) -> str: Search the town's wiki.\n\nRequest: {_SCHOOL}",
        "# Question (Ivo Brandt): which is his school, and how many pupils has it?\n"
        'page = search_wiki(words="Ivo Brandt")\n...',
    ),
    (
        _seen('page = "Ivo Brandt heads Fir School."', _SCHOOL),
        '# Now Fir School\'s pupils.\npage = search_wiki(words="Fir School")\n...',
    ),
    (_seen('page = "Fir School has 640 pupils."', _SCHOOL), "# It says 640.\nresult = 640"),
    (
        f"{_GARDEN}Request: {_FREE}",
        """\
# Task (Ada, 0412, house B): assign the bed to her, but only if no bed in house B is hers.
gardener = find_gardener(name="Ada")
beds = search_beds(house="B")
...""",
    ),
    (
        _seen(
            'gardener = {"badge": 58, "name": "Ada"}\nbeds = [{"no": "0413", "keeper": 31}]', _FREE
        ),
        """\
# Assign it, but only if no bed's "keeper" is her "badge".
if not any(bed["keeper"] == gardener["badge"] for bed in beds):
    assign_bed(bed_id="0412", gardener_id=gardener["badge"])""",
    ),
    (
        f"Request: {_DRIEST}",
        "# Task (house B): water the driest of its beds that are sown.\n"
        'beds = search_beds(house="B")\n...',
    ),
    (
        _seen('beds = [{"no": "0412", "wet": "31", "sown": true}]', _DRIEST),
        """\
# Of the beds that are "sown", water the one with the least "wet".
sown = [bed for bed in beds if bed["sown"]]
bed = min(sown, key=lambda bed: int(bed["wet"]))
water_bed(bed_id=bed["no"], litres=5)""",
    ),
    (
        f"Request: {_HAND_OVER}",
        """\
# Task (罗敏, 孙禾): assign each of 罗敏's beds that is larger than 6 to 孙禾.
old = find_gardener(name="罗敏")
new = find_gardener(name="孙禾")
beds = search_beds()
...""",
    ),
    (
        _seen(
            'old = {"badge": 12}\nnew = {"badge": 40}\n'
            'beds = [{"no": "0207", "keeper": 12, "area": 8}]',
            _HAND_OVER,
        ),
        """\
# Assign each bed whose "keeper" is 罗敏's "badge" and whose "area" is over 6.
for bed in beds:
    if bed["keeper"] == old["badge"] and bed["area"] > 6:
        assign_bed(bed_id=bed["no"], gardener_id=new["badge"])""",
    ),
    ("Request: 行，先这样吧。", "# Nothing is asked.\npass"),
    (
        "Request: Please water bed 0208 with 2 litres.",
        '# Task (0208): water it. Its id is given.\nwater_bed(bed_id="0208", litres=2)',
    ),
]
"""For a planner that can see a result and go on."""

_SHELVES = """\
Tools:
- list_shelves() -> list[{id: str, name: str}]: The shelves.
- list_books() -> list[{id: str, shelf_id: str, year: int, torn: bool}]: The books.
- move_book(book_id: str, shelf_id: str) -> str: Move a book.

"""
BY_NAME: Dialogue = [
    (
        _SHELVES + "Request: 把 Poetry 架上最旧的那本破损书挪到 Repairs。",
        """\
# Task (Poetry, Repairs): move the oldest torn book from Poetry to Repairs. I need their ids.
shelves = list_shelves()
poetry = next(shelf for shelf in shelves if shelf["name"] == "Poetry")
repairs = next(shelf for shelf in shelves if shelf["name"] == "Repairs")
books = [book for book in list_books() if book["shelf_id"] == poetry["id"] and book["torn"]]
book = min(books, key=lambda book: book["year"])
move_book(book_id=book["id"], shelf_id=repairs["id"])""",
    ),
]
"""Without it, a name is passed for an id where no tool searches by name."""

GOALS: Dialogue = [
    (
        WIKI + "Request: How many more pupils has Una Holt's school than Elm School?",
        '{"steps": [{"id": "E1", "goal": "Which is Una Holt\'s school?"}, '
        '{"id": "E2", "goal": "How many pupils has #E1?"}, '
        '{"id": "E3", "goal": "How many pupils has Elm School?"}, '
        '{"id": "E4", "goal": "What is #E2 minus #E3?"}]}',
    ),
    (
        _LIBRARY + "Request: 如果何芸的罚款超过 20 元，就发邮件提醒她。",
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
        _LIBRARY + "Renew Pia Lund's overdue loans by a week." + _NOW,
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
