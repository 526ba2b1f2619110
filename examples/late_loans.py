"""Plan a task once, and then answer its like from the plan library, with no planner.

python examples/late_loans.py [LARGE_MODEL [SMALL_MODEL]]
"""

import sys
import tempfile
from typing import Any

from typing_extensions import TypedDict

from forethought import PlanLibrary, create_plan_execute, tool_options


class Loan(TypedDict):
    id: int
    days_over: int


LOANS = {
    "Pia Lund": [Loan(id=1, days_over=3), Loan(id=2, days_over=0)],
    "Jon Aker": [Loan(id=3, days_over=0), Loan(id=4, days_over=9)],
    "Ada Berg": [Loan(id=5, days_over=1)],
}
FIRST = "Renew Pia Lund's late loans."
LATER = ["Renew Ada Berg's late loans.", "Please renew whatever Jon Aker has overdue."]


def main(large: Any = "local", small: Any = "local") -> list[int]:
    renewed = []

    @tool_options(read_only=True)
    def list_loans(name: str) -> list[Loan]:
        """A member's loans."""
        return LOANS[name]

    def renew(loan_id: int) -> str:
        """Renew a loan."""
        renewed.append(loan_id)
        return "Renewed."

    with tempfile.TemporaryDirectory() as folder:
        library = PlanLibrary(folder)
        tools, models = [list_loans, renew], {"planner": large}
        graph = create_plan_execute(small, tools, models=models, plan_library=library)
        report = graph.invoke({"messages": FIRST})["report"]
        # "done" does not mean right, so the outcome is checked before the plan is kept.
        if renewed != [1] or not library.add(FIRST, report["plan"]):
            print("The planner's plan was not one to keep. Try a larger model.")
            return renewed
        for request in LATER:
            report = graph.invoke({"messages": request})["report"]
            print(request, report["details"]["library"], list(report["usage"]["by_role"]))
    return renewed


if __name__ == "__main__":
    main(*sys.argv[1:3])
