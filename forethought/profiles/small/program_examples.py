"""Examples of programs that call tools. Those that read passages are in `searches`."""

from forethought.profiles.small.examples import GO_ON, LIBRARY, NOW, Dialogue

_GARDEN = """\
Tools:
- search_beds(crop=None, house=None): Search the garden's beds.
- find_gardener(name): A gardener's details.
- water_bed(bed_id, litres): Water a bed.
- assign_bed(bed_id, gardener_id): Put a gardener in charge of a bed.

"""
_DATES = 'Dates: "tomorrow" is 2024-05-07.\n\n'

PROGRAMS: Dialogue = [
    (
        f"{LIBRARY[:-1]}{_DATES}Request: Add a week to Pia Lund's loans due by tomorrow.{NOW}",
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
