"""Scripted runs that a person would open the report to understand."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from langchain.agents import create_agent

from forethought import (
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
    tool_options,
)
from forethought.comparison.attempt import Attempt
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import code, goal, has_called, plan, step

PROGRAM = """# Only those that are late
late = [loan for loan in list_loans(member="Pia") if loan["days_over"] > 0]
for loan in late:
    renew(loan_id=loan["id"])
result = ask("Write a <b>note</b>.", late)"""
QUERY = "请查询二〇二四年第三季度全国各主要城市的新建商品住宅平均销售价格，城市编号：{}"


@tool_options(read_only=True)
def list_loans(member: str) -> list[dict]:
    """A member's loans."""
    return [{"id": 7, "days_over": 3}, {"id": 8, "days_over": 0}, {"id": 9, "days_over": 1}]


def renew(loan_id: int) -> str:
    """Renew a loan."""
    if loan_id == 13:
        raise ValueError("Loan 13 is reserved by another member.")
    return f"Renewed {loan_id}."


@tool_options(read_only=True)
def search(query: str, language: str = "en") -> str:
    """Search the catalogue."""
    return f"{len(query)} hits"


TOOLS = [list_loans, renew, search]


def attempt(graph):
    with ThreadPoolExecutor() as pool:  # Playwright keeps an event loop running on this thread
        return pool.submit(asyncio.run, Attempt(graph, "Renew Pia's late loans.").run()).result()


def program():
    script = [plan(code(1, PROGRAM)), "Two were renewed.", "Done."]
    return create_rewoo(ScriptedModel(script), TOOLS)


def failed_program():
    failing = "for number in (12, 13):\n    renew(loan_id=number)"
    return create_rewoo(ScriptedModel([plan(code(1, failing)), "No."]), TOOLS)


def replanned():
    first = plan(
        step(1, "list_loans", member="Pia"),
        step(2, "renew", loan_id=13),
        step(3, "search", query="#E2"),
    )
    second = plan(step(4, "renew", loan_id="#E1[0].id"))
    return create_plan_execute(ScriptedModel([first, second, "Renewed 7."]), TOOLS)


def fallback():
    first = plan(step(1, "renew", loan_id=13), step(2, "search", query="#E1"))
    script = [first, tool_call("renew", loan_id=7), "Renewed 7."]
    return create_rewoo(ScriptedModel(script), TOOLS, fallback="react")


def bad_plans():
    script = [plan(step(1, "extend")), "I would rather not.", plan(step(1, "search", query="#E9"))]
    return create_rewoo(ScriptedModel([*script, "Sorry."]), TOOLS)


def wide():
    searches = [step(n, "search", language="zh", query=QUERY.format(n)) for n in range(1, 21)]
    sums = [
        goal(21 + n, f"Compare the prices of these cities: #E{n + 1} #E{n + 9}") for n in range(8)
    ]
    rest = goal(29, "Rank #E17 #E18 #E19 #E20")
    last = goal(30, "Write up " + " ".join(f"#E{n}" for n in (1, *range(21, 30))))
    planned = plan(*searches, *sums, rest, last)
    models = {"planner": ScriptedModel([planned])}
    return create_rewoo(ScriptedModel(lambda _: "Dearer."), TOOLS, models=models)


def nested():
    planned = plan(
        step(1, "search", for_each=[f"title {n}" for n in range(15)], query="#item"),
        goal(2, "Look up #item", for_each=["Pia", "Jon"]),
        goal(3, "Check the shelf", worker="clerk"),
    )

    def agent(request):
        member = re.findall("Pia|Jon", request.messages[1].text)[-1]
        return "Found." if has_called(request) else tool_call("list_loans", member=member)

    clerk = create_agent(ScriptedModel([tool_call("search", query="shelf"), "Full."]), [search])
    models = {"planner": ScriptedModel([planned]), "solver": ScriptedModel(["Done."])}
    return create_hybrid(ScriptedModel(agent), TOOLS, models=models, workers={"clerk": clerk})


def agent():
    script = [
        ["I will look.", tool_call("list_loans", member="Pia")],
        tool_call("renew", loan_id=7),
    ]
    return create_react(ScriptedModel([*script, "Done."]), TOOLS, system_prompt="Be a librarian.")


def outage():
    planned = plan(step(1, "search", query="Pia"), goal(2, "Read #E1"), goal(3, "Sum up #E2"))
    return create_rewoo(ScriptedModel([planned, RuntimeError("The provider is down.")]), TOOLS)


@cache
def trial(make):
    return attempt(make())
