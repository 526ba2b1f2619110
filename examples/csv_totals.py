"""Totals from a CSV of 3,100 rows. Code adds them up, so the rows stay out of the prompts.

python examples/csv_totals.py [MODEL]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from forethought import create_plan_execute, create_read_rows

REGIONS = ("North", "South", "West")
SALES = [(REGIONS[number % 3], number * 37 % 500) for number in range(3100)]


def main(model: Any = "local") -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        lines = ["region,amount", *(f"{region},{amount}" for region, amount in SALES)]
        Path(folder, "sales.csv").write_text("\n".join(lines), encoding="utf-8")
        graph = create_plan_execute(model, [create_read_rows(folder)])
        result = graph.invoke({"messages": "What is the total amount of each region in sales.csv?"})
    print(result["messages"][-1].text)
    return result


if __name__ == "__main__":
    main(*sys.argv[1:2])
