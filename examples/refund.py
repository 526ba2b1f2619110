"""Refund an order only if it is eligible: the plan's code holds the condition.

python examples/refund.py [MODEL]
"""

import sys
from typing import Any

from typing_extensions import TypedDict

from forethought import create_plan_execute, tool_options


class Order(TypedDict):
    number: int
    euros: int
    eligible_for_refund: bool


def main(model: Any = "local", number: int = 52) -> list[int]:
    orders = {
        51: Order(number=51, euros=30, eligible_for_refund=True),
        52: Order(number=52, euros=80, eligible_for_refund=False),
    }
    refunded = []

    @tool_options(read_only=True)
    def get_order(number: int) -> Order:
        """Look up an order."""
        return orders[number]

    def refund(number: int) -> str:
        """Pay an order's price back."""
        refunded.append(number)
        return f"{orders[number]['euros']} euros were paid back."

    graph = create_plan_execute(model, [get_order, refund])
    result = graph.invoke({"messages": f"Refund order {number} if it is eligible."})
    print(result["messages"][-1].text)
    return refunded


if __name__ == "__main__":
    main(*sys.argv[1:2])
