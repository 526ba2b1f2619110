"""One person's online bank, whose results have declared types. For tuning."""

from typing import Any, Literal

from langchain_core.tools import ToolException
from typing_extensions import TypedDict

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


class Account(TypedDict):
    id: str
    name: str
    balance: float


class Card(TypedDict):
    id: str
    last_four: str
    account_id: str
    frozen: bool


class Purchase(TypedDict):
    account_id: str
    date: str
    merchant: str
    category: Literal["groceries", "transport", "dining", "home", "travel"]
    amount: float


class Bill(TypedDict):
    id: str
    payee: str
    amount: float
    due: str
    status: Literal["unpaid", "paid"]


def tools(data: Data) -> list[Any]:
    def debit(account_id: str, amount: float) -> Account:
        account = one(data["accounts"], "id", account_id)
        if amount > account["balance"]:
            raise ToolException(f"{account['name']} holds only {account['balance']:.2f}.")
        account["balance"] = round(account["balance"] - amount, 2)
        return account

    @reads
    def list_accounts() -> list[Account]:
        """The user's accounts and their balances."""
        return data["accounts"]

    @reads
    def list_cards() -> list[Card]:
        """The user's debit cards."""
        return data["cards"]

    @reads
    def list_purchases(account_id: str) -> list[Purchase]:
        """Card purchases charged to an account."""
        account = one(data["accounts"], "id", account_id)
        return [row for row in data["purchases"] if row["account_id"] == account["id"]]

    @reads
    def list_bills() -> list[Bill]:
        """The user's bills, paid and unpaid."""
        return data["bills"]

    def transfer(from_account_id: str, to_account_id: str, amount: float) -> Account:
        """Move money between the user's own accounts and return the receiving account."""
        if amount <= 0:
            raise ToolException("The amount must be positive.")
        target = one(data["accounts"], "id", to_account_id)
        debit(from_account_id, amount)
        target["balance"] = round(target["balance"] + amount, 2)
        return target

    def pay_bill(bill_id: str, account_id: str) -> Bill:
        """Pay a bill in full from an account."""
        bill = one(data["bills"], "id", bill_id)
        if bill["status"] == "paid":
            raise ToolException("The bill is already paid.")
        debit(account_id, bill["amount"])
        bill["status"] = "paid"
        return bill

    def set_card_frozen(card_id: str, frozen: bool) -> Card:
        """Freeze or unfreeze a card."""
        card = one(data["cards"], "id", card_id)
        card["frozen"] = frozen
        return card

    return [
        list_accounts,
        list_cards,
        list_purchases,
        list_bills,
        transfer,
        pay_bill,
        set_card_frozen,
    ]


DATA = {
    "accounts": rows(
        "id name balance",
        ("AC-204", "Everyday", 1862.4),
        ("AC-517", "Savings", 7350.0),
        ("AC-839", "Holiday", 615.0),
    ),
    "cards": rows(
        "id last_four account_id frozen",
        ("CD-16", "4471", "AC-204", False),
        ("CD-23", "9026", "AC-204", False),
        ("CD-58", "3318", "AC-839", True),
    ),
    "purchases": rows(
        "account_id date merchant category amount",
        ("AC-204", "2026-02-06", "Fenwold Market", "groceries", 62.15),
        ("AC-204", "2026-02-14", "Osteria Brunello", "dining", 148.0),
        ("AC-204", "2026-02-21", "Corner Pantry", "groceries", 35.6),
        ("AC-204", "2026-03-02", "Metro Transit", "transport", 45.0),
        ("AC-204", "2026-03-04", "Halvard Hardware", "home", 119.9),
        ("AC-204", "2026-03-07", "Fenwold Market", "groceries", 71.3),
        ("AC-839", "2026-01-18", "Skerry Ferries", "travel", 96.0),
    ),
    "bills": rows(
        "id payee amount due status",
        ("BL-61", "Tarn Water", 38.2, "2026-03-19", "unpaid"),
        ("BL-62", "Northlight Electric", 104.75, "2026-03-03", "paid"),
        ("BL-63", "Oakhurst Insurance", 212.0, "2026-04-01", "unpaid"),
        ("BL-64", "Pellam Gas", 67.5, "2026-03-13", "unpaid"),
        ("BL-65", "Zipline Broadband", 29.99, "2026-03-26", "unpaid"),
    ),
}
REQUESTS = [
    Request(
        "Can't find my card ending 9026 anywhere, freeze it please!",
        changes=[("set_card_frozen", "CD-23", True)],
    ),
    Request("what did I spend on groceries out of Everyday in February", r"97\.75"),
    Request("我还没付的账单加起来一共多少钱？", r"347\.69"),
    Request("If Everyday has dropped below 1000, move 400 into it from Savings."),
    Request(
        "Use my Everyday account to pay all the outstanding bills that are due in March.",
        changes=[
            ("pay_bill", "BL-61", "AC-204"),
            ("pay_bill", "BL-64", "AC-204"),
            ("pay_bill", "BL-65", "AC-204"),
        ],
    ),
    Request(
        "帮我从 Savings 转 250 到 Holiday 账户。",
        changes=[("transfer", "AC-517", "AC-839", 250)],
    ),
    Request("I'd like a new chequebook sent to my home address."),
    Request(
        "Top up Holiday from Everyday so that it ends up at exactly 900.",
        changes=[("transfer", "AC-204", "AC-839", 285)],
    ),
    Request("Where did I make my biggest purchase on the Everyday account this month?", "halvard"),
    Request("Phew, that's a weight off my mind. Have a good one!"),
    Request(
        "没付的账单里最早到期的那笔，用 Everyday 账户付掉吧。",
        changes=[("pay_bill", "BL-64", "AC-204")],
    ),
    Request(
        "Flying out tomorrow. Is the card for my Holiday account still frozen? If so, unfreeze it.",
        changes=[("set_card_frozen", "CD-58", False)],
    ),
]
WORLD = World("bank", DATA, tools, REQUESTS)
