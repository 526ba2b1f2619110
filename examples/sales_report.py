"""Last month's sales from a database, their growth, and a report: with the plan approved first.

python examples/sales_report.py [MODEL]
"""

import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import calculator, create_database_tools, create_plan_execute

_LAST = date.today().replace(day=1) - timedelta(days=1)
LAST_MONTH, MONTH_BEFORE = f"{_LAST:%Y-%m}", f"{_LAST - timedelta(days=_LAST.day):%Y-%m}"
SALES = [(MONTH_BEFORE, 500), (MONTH_BEFORE, 300), (LAST_MONTH, 640), (LAST_MONTH, 360)]


def main(model: Any = "local", ask: Callable[[str], str] = input) -> dict[str, Any]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with closing(sqlite3.connect(path := Path(folder, "shop.db"))) as shop, shop:
            shop.execute("CREATE TABLE sales (month TEXT, amount INTEGER)")
            shop.executemany("INSERT INTO sales VALUES (?, ?)", SALES)
        tools = [*create_database_tools(path), calculator]
        graph = create_plan_execute(model, tools, approve_plan=True, checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "sales"}}
        request = (
            f"Report the total sales of month '{MONTH_BEFORE}' and of month '{LAST_MONTH}', and "
            "the growth in percent, which is (second - first) / first * 100."
        )
        result = graph.invoke({"messages": [("user", request)]}, config)
        while "__interrupt__" in result:
            (plan,) = result["__interrupt__"][0].value["action_requests"]
            print(*plan["args"]["steps"], sep="\n")
            said = ask("Run this plan? [y/n] ").strip().lower()
            decision = "approve" if said.startswith("y") else "reject"
            result = graph.invoke(Command(resume={"decisions": [{"type": decision}]}), config)
    print(result["messages"][-1].text)
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
