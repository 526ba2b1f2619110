"""A shop, whose results have declared types. For tuning."""

from typing import Any, Literal

from langchain_core.tools import ToolException
from typing_extensions import TypedDict

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


class Customer(TypedDict):
    id: str
    name: str
    email: str
    city: str


class Order(TypedDict):
    id: str
    customer_id: str
    total: float
    status: Literal["open", "shipped", "cancelled"]
    placed: str


class Product(TypedDict):
    sku: str
    name: str
    price: float
    stock: int


def tools(data: Data) -> list[Any]:
    @reads
    def find_customer(name: str) -> Customer:
        """Find a customer by name."""
        return one(data["customers"], "name", name)

    @reads
    def list_orders(customer_id: str) -> list[Order]:
        """A customer's orders."""
        one(data["customers"], "id", customer_id)
        return [order for order in data["orders"] if order["customer_id"] == customer_id]

    @reads
    def list_products() -> list[Product]:
        """All products."""
        return data["products"]

    def cancel_order(order_id: str) -> str:
        """Cancel an order that is still open."""
        order = one(data["orders"], "id", order_id)
        if order["status"] != "open":
            raise ToolException(f"The order is already {order['status']}.")
        order["status"] = "cancelled"
        return "Cancelled."

    def set_price(sku: str, price: float) -> str:
        """Set a product's price."""
        one(data["products"], "sku", sku)["price"] = round(price, 2)
        return "Saved."

    def send_email(to: str, subject: str, body: str) -> str:
        """Send an email."""
        data["mailed"] = sorted([*data["mailed"], to])
        return "Sent."

    return [find_customer, list_orders, list_products, cancel_order, set_price, send_email]


DATA = {
    "customers": rows(
        "id name email city",
        ("K-31", "Omar Teel", "oteel@post.example", "Leeds"),
        ("K-47", "Greta Voss", "gv77@mail.example", "Bremen"),
        ("K-52", "郗远岫", "xyx@mail.example", "苏州"),
    ),
    "orders": rows(
        "id customer_id total status placed",
        ("O-701", "K-31", 84.5, "shipped", "2026-01-12"),
        ("O-702", "K-31", 19.0, "open", "2026-03-02"),
        ("O-703", "K-31", 240.0, "open", "2026-02-20"),
        ("O-704", "K-47", 56.0, "shipped", "2026-02-01"),
        ("O-705", "K-52", 130.0, "open", "2026-03-05"),
        ("O-706", "K-52", 45.5, "shipped", "2026-01-30"),
    ),
    "products": rows(
        "sku name price stock",
        ("P-10", "Copper kettle", 40.0, 3),
        ("P-11", "Tea towel", 6.0, 120),
        ("P-12", "Bread knife", 25.0, 0),
    ),
    "mailed": [],
}
REQUESTS = [
    Request("How much has Omar Teel ordered in total?", r"343\.5"),
    Request("Cancel Omar Teel's most recent order.", changes=[("cancel_order", "O-702")]),
    Request("把郗远岫还没发货的订单都取消。", changes=[("cancel_order", "O-705")]),
    Request("Thanks a lot, that was everything."),
    Request("Raise the price of the copper kettle by 10%.", changes=[("set_price", "P-10", 44)]),
    Request("If Greta Voss has an open order, email her that it is delayed."),
    Request("哪件商品缺货了？", "bread knife|面包刀"),
    Request("Refund order O-702 to the customer's card."),
    Request(
        "Let Greta Voss know by email that we are closed on Friday.",
        changes=[("send_email", "gv77@mail.example", "", "")],
    ),
    Request("How many open orders does customer K-31 have?", r"\b2\b|two"),
    Request("库存超过 100 件的商品，价格都降 1 元。", changes=[("set_price", "P-11", 5)]),
    Request("Please cancel order O-704.", "shipped"),
]
WORLD = World("shop", DATA, tools, REQUESTS)
