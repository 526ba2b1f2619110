"""Save a comparison's report as docs/plots/report.png, and one of its runs as run.png.

python docs/screenshot_report.py

The model is scripted, so the pictures show the page and measure nothing.
"""

import re
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from forethought import compare, tool_options
from forethought.testing import ScriptedModel, tool_call

PLOTS = Path(__file__).parent / "plots"
WIDTH = 1180
DAYS_OVER = {"Pia": [3, 0, 1], "Jon": [0, 0], "Ada": [9, 2, 4, 0], "Ren": [5], "Uma": [0, 6]}
PROGRAM = """late = [loan for loan in E1 if loan["{key}"] > 0]
for loan in late:
    renew(loan_id=loan["id"])
result = len(late)"""


@tool_options(read_only=True)
def list_loans(member: str) -> list[dict]:
    """A member's loans."""
    time.sleep(0.1)
    return [{"id": n, "days_over": days} for n, days in enumerate(DAYS_OVER[member], 1)]


def renew(loan_id: int) -> str:
    """Renew a loan."""
    time.sleep(0.1)
    return "Renewed."


def late_loans(member):
    return [n for n, days in enumerate(DAYS_OVER[member], 1) if days]


def member_in(request):
    time.sleep(0.3)
    return re.findall(r"Renew (\w+)'s", request.text)[-1]


def planner(request):
    """Gets a key wrong for one member, which gives the replanner something to do."""
    member = member_in(request)
    code = PROGRAM.format(key="overdue" if member == "Pia" else "days_over")
    look_up = {"id": "E1", "tool": "list_loans", "args": {"member": member}}
    return {"steps": [look_up, {"id": "E2", "goal": "Renew the late ones", "code": code}]}


def replanner(request):
    member_in(request)
    code = PROGRAM.format(key="days_over")
    return {"steps": [{"id": "E3", "goal": "Renew the late ones", "code": code}]}


def agent_or_solver(request):
    member = member_in(request)
    calls = [tool_call("list_loans", member=member)]
    calls += [tool_call("renew", loan_id=number) for number in late_loans(member)]
    made = sum(message.type == "tool" for message in request.messages)
    if request.tools and made < len(calls):
        return calls[made]
    has_results = "days_over" in request.text and "KeyError" not in request.text
    return str(len(late_loans(member)) if has_results or "E3" in request.text else 0)


def scripted_report(folder):
    question = "Renew {}'s late loans. How many were there?"
    return compare(
        [(question.format(member), len(late_loans(member))) for member in DAYS_OVER],
        ["react", "rewoo", "plan_execute", "direct"],
        model=ScriptedModel(agent_or_solver),
        models={"planner": ScriptedModel(planner), "replanner": ScriptedModel(replanner)},
        tools=[list_loans, renew],
        out=folder,
        progress=None,
    ).report


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report = scripted_report(folder)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),  # else Playwright's own
                args=["--disable-lcd-text"],  # coloured edges make the file much larger
            )
            page = browser.new_page(viewport={"width": WIDTH, "height": 1540}, offline=True)
            page.goto(report.as_uri())
            page.locator("main").screenshot(path=PLOTS / "report.png")
            page.get_by_label("plan_execute, task 1:").click()
            page.locator("dialog").screenshot(path=PLOTS / "run.png")
