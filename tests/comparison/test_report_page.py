"""The report in a real browser."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from langchain.agents import create_agent
from playwright.sync_api import sync_playwright

from forethought import Comparison, Task, calculator, compare
from forethought.cli.main import main
from forethought.comparison.page.writing import comparison_page
from forethought.testing import ScriptedModel, tool_call
from tests.comparing import adder
from tests.comparison.test_environment import RISE, THANKS, eager, shop
from tests.helpers import plan, step

MARKUP = '</script><!--<img src=x onerror="document.title=1">$data &amp; 茶'
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file offline. Any script error, blocked content or further request fails the test."""
    context, faults = browser.new_context(offline=True), []

    def visit(file):
        page = context.new_page()
        # Older Playwrights set an attribute on a handler, which a built-in method refuses.
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message))
        page.on("request", lambda r: r.url == file.as_uri() or faults.append(r.url))
        page.goto(file.as_uri())
        return page

    yield visit
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    def echo(text: str) -> str:
        """Say it back."""
        return text

    def broken(text: str) -> str:
        """Fail."""
        raise ValueError(text)

    steps = plan(
        step(1, "echo", text=MARKUP),
        step(2, "calculator", expression="6 * 7"),
        step(3, "broken", text="#E1 #E2"),
    )
    agent = create_agent(ScriptedModel([tool_call("echo", text=MARKUP), "42"]), [echo])
    return compare(
        [Task(MARKUP, "42", MARKUP)],
        "rewoo",
        model=ScriptedModel([steps, MARKUP]),
        tools=[echo, broken, calculator],
        graphs={MARKUP: agent},
        out=tmp_path_factory.mktemp("report"),
        progress=None,
    )


def field(within, name):
    return within.locator(f'[data-field="{name}"] dd:visible').all_inner_texts()


def test_a_click_shows_the_plan_and_the_calls_as_text(comparison, visit):
    page = visit(comparison.report)
    assert page.inner_text("h1") == comparison.recommendation
    assert page.locator(".chart circle").count() == 2
    assert page.locator(".grid .mark").all_inner_texts() == ["✗", "✓"]

    page.click(".mark.wrong")
    assert field(page, "Question") == field(page, "Answer") == [MARKUP]
    assert [page.locator(each).count() for each in (".node.done", ".node.failed")] == [2, 1]
    assert page.locator(".edge").count() == 2 and page.locator(".bar.model").count() == 2
    assert f"{MARKUP} 42" in page.inner_text(".problem") and not field(page, "Result")
    page.locator(".node", has_text="calculator").click()
    assert field(page, "Result") == ["42"] and '{"expression": "6 * 7"}' in field(page, "Arguments")

    page.get_by_role("button", name="Close").click()
    page.click(".mark.right")
    page.locator("summary.tool", has_text="echo").click()
    assert field(page, "Result") == [MARKUP]
    assert page.locator("img").count() == 0 and page.title() == "Forethought report"


def test_five_hundred_tasks_can_be_searched_and_opened(comparison, visit, tmp_path):
    tasks = [Task(f"第{number}号茶园产多少公斤？", "42", str(number)) for number in range(500)]
    results = [
        replace(result, task=task, task_index=index)
        for index, task in enumerate(tasks)
        for result in comparison.results
    ]
    (file := tmp_path / "large.html").write_bytes(comparison_page(Comparison(tasks, results)))
    page = visit(file)
    assert page.locator(".mark").count() == 1000
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.fill("input", "第499号")
    page.click(".mark.right")
    assert field(page, "Question") == [tasks[499].question]


def test_one_run_has_the_same_view(visit, endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    endpoint.script, file = adder, tmp_path / "run.html"
    args = ["run", "--pattern", "rewoo", "--model", "openai:m", "--report", str(file)]
    with ThreadPoolExecutor() as pool:  # Playwright keeps an event loop running on this thread
        assert pool.submit(main, [*args, "What is 1 plus 100?"]).result() == 0
    page = visit(file)
    assert field(page, "Answer") == ["1 + 100 = 101."] and page.locator(".node").count() == 1
    labels = ["model planner", "E1 calculator", "model solver"]
    assert page.locator(".label").all_inner_texts() == labels


def test_wrong_changes_unsure_answers_and_doing_nothing_are_shown(visit, tmp_path):
    def script(request):
        return "It is 3 or 4." if "Count." in request.text else eager(request)

    @contextmanager
    def environment(task):
        with shop(task) as (tools, check):
            yield tools, lambda answer: None if task.expected else check(answer)

    tasks, model = [RISE, THANKS, Task("Count.", "3")], ScriptedModel(script)
    options = {"environment": environment, "out": tmp_path, "progress": None}
    page = visit(compare(tasks, "react,direct", model=model, **options).report)
    assert page.locator(".summary th").all_inner_texts()[3:5] == ["Unsure", "Wrong changes"]
    assert page.locator(".summary tr").last.inner_text().startswith("(doing nothing)\t1/3")
    assert page.locator(".chart .baseline").text_content() == "doing nothing: 33%"
    for choice, question in (("Wrong changes", THANKS.question), ("Unsure", "Count.")):
        page.get_by_label("Show", exact=True).select_option(choice)
        assert question in page.locator(".grid tbody tr").inner_text()
