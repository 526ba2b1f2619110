"""One request for each pattern and option that the task sets leave out, on a real model.

    python -m benchmarks.every_pattern [--model local] [CASE ...]

It shows that each comes to an answer, and is far too little to measure accuracy.
"""

import argparse
import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import forethought as ft

SEARCH = ft.create_search_docs(Path(__file__).parent.parent / "examples" / "notes")
TOOLS = [SEARCH, ft.calculator]
PENS = "I buy 3 pens at 4 crowns each and pay with 20. What is my change?", "8"
PENS_IN_CHINESE = "我买 3 支笔，每支 4 元，付了 20 元，应找回多少元？", "8"
SEATS = "How many more passengers does the Marigold carry than the Kestrel?", "125"
FARE = "What do 17 adult tickets cost?", "238"

NO_ROOM_TO_PLAN = ft.Limits(max_plan_steps=1, max_repairs=0)


class Fare(BaseModel):
    tickets: int
    total: float


def cases(model: str) -> dict[str, tuple[Any, tuple[str, str]]]:
    team = {
        "researcher": (ft.create_react(model, [SEARCH]), "Looks up facts."),
        "analyst": (ft.create_react(model, [ft.calculator]), "Calculates."),
    }
    return {
        "direct": (ft.create_direct(model), PENS),
        "cot": (ft.create_cot(model), PENS),
        "cot,samples": (ft.create_cot(model, samples=3), PENS_IN_CHINESE),
        "ps": (ft.create_plan_solve(model, variant="ps"), PENS),
        "ps+": (ft.create_plan_solve(model, variant="ps+"), PENS),
        "self_discover": (ft.create_self_discover(model), PENS),
        "tree_of_thoughts": (ft.create_tree_of_thoughts(model, breadth=2, depth=2), PENS),
        "act": (ft.create_act(model, TOOLS), SEATS),
        "reflect_every": (ft.create_react(model, TOOLS, reflect_every=2), SEATS),
        "response_format": (ft.create_react(model, TOOLS, response_format=Fare), FARE),
        "reflexion": (ft.create_reflexion(model, TOOLS), FARE),
        "auto": (ft.create_auto(model, TOOLS), FARE),
        "plan_solve": (ft.create_plan_solve(model, TOOLS), FARE),
        "workers": (ft.create_hybrid(model, workers=team), FARE),
        "fallback": (
            ft.create_rewoo(model, TOOLS, fallback="react", limits=NO_ROOM_TO_PLAN),
            SEATS,
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--model", default="local")
    args = parser.parse_args()
    known = cases(args.model)
    for name in args.cases or known:
        graph, (question, expected) = known[name]
        started = time.monotonic()
        result = graph.invoke({"messages": [("user", question)]})
        answer, report = result["messages"][-1].text, result["report"]
        mark = "right" if ft.is_right(answer, expected, question) else "wrong"
        print(
            f"{name}: {mark}, {report['stop_reason']}, {report['usage']['model_calls']} calls, "
            f"{time.monotonic() - started:.0f} s: {answer!r}",
            result.get("structured_response") or report["details"],
            flush=True,
        )


if __name__ == "__main__":
    main()
