"""The report in a real browser."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from langchain.agents import create_agent
from playwright.sync_api import expect, sync_playwright

from forethought import Comparison, Task, calculator, compare
from forethought.cli.main import main
from forethought.comparison.page.writing import comparison_page, run_page
from forethought.testing import ScriptedModel, tool_call
from tests.comparing import adder
from tests.comparison import sample_runs as runs
from tests.comparison.test_environment import RISE, THANKS, eager, shop
from tests.helpers import ROOT, plan, step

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

    def visit(file, address="", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        # Older Playwrights set an attribute on a handler, which a built-in method refuses.
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message))
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or faults.append(r.url))
        page.goto(file.as_uri() + address)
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


@pytest.fixture
def visit_run(visit, tmp_path):
    def visit_run(make, **options):
        file = tmp_path / f"{make.__name__}.html"
        file.write_bytes(run_page("Renew them.", "rewoo", runs.trial(make)))
        return visit(file, **options)

    return visit_run


def texts(within, selector):
    return within.locator(selector).all_inner_texts()


def row(page, key):
    return page.locator(f'.row[data-key="{key}"]')


def box(page, name):
    return page.locator(".node", has_text=f"{name} ·")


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


def test_every_view_has_an_address(comparison, visit):
    page = visit(comparison.report)
    page.get_by_label("Show", exact=True).select_option("Some wrong")
    page.locator("input").press_sequentially("img")
    page.click(".mark.wrong")
    box(page, "E2").click()
    for each in (visit(comparison.report, page.evaluate("location.hash")), page):
        each.reload()
        assert field(each, "Result") == ["42"] and each.input_value("select") == "Some wrong"
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert page.input_value("input") == "img"
    page.go_back()
    page.go_back()
    expect(page.locator("select")).to_have_value("All tasks")
    page.get_by_label("Show", exact=True).select_option("Outages")
    page.go_back()
    expect(page.locator(".grid tbody tr")).to_have_count(1)
    page.go_forward()
    expect(page.locator(".grid tbody tr")).to_have_count(0)
    assert page.input_value("select") == "Outages"


def test_an_address_that_names_nothing_shows_the_comparison(comparison, visit):
    page = visit(comparison.report, "#show=constructor&task=9&pattern=%&repeat=x&step=E1&rows=-1")
    assert page.locator(".mark:visible").count() == 2 and page.locator("dialog").is_hidden()


def test_the_keyboard_goes_in_and_comes_back(comparison, visit):
    page = visit(comparison.report)
    page.locator(".mark.wrong").press("Enter")
    box(page, "E3").press("Space")
    expect(page.locator(".panel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(box(page, "E3")).to_be_focused()
    page.locator(".story button").first.press("Space")
    expect(row(page, "E3").locator("summary")).to_be_focused()
    assert f"{MARKUP} 42" in field(page, "Error")[0]
    page.keyboard.press("Escape")
    expect(page.locator(".mark.wrong")).to_be_focused()
    assert "task=" not in page.url


def test_selecting_an_error_leaves_the_run_open(comparison, visit):
    page = visit(comparison.report)
    page.click(".mark.wrong")
    page.locator(".problem").scroll_into_view_if_needed()
    place = page.locator(".problem").bounding_box()
    page.mouse.move(place["x"] + 300, place["y"] + 8)
    page.mouse.down()
    page.mouse.move(place["x"] + 1, place["y"] + 8)
    assert "ValueError" in page.evaluate("getSelection().toString()")
    page.mouse.move(5, place["y"] + 8)
    page.mouse.up()
    assert page.locator("dialog").is_visible()
    page.mouse.click(5, 400)
    assert page.locator("dialog").is_hidden()


def test_a_code_step_shows_its_code_and_what_it_can_call(visit_run):
    page = visit_run(runs.program)
    assert page.locator(".listing").text_content() == f"{runs.PROGRAM}\n"
    assert texts(page, ".tools li") == ["list_loans only reads", "renew changes things"]
    assert texts(page, ".listing .changes") == ["renew"] and not texts(page, ".listing b")
    calls = ["E1/E1 list_loans", "E1/E2 renew", "E1/E3 renew", "E1/E4 Write a <b>note</b>."]
    assert texts(row(page, "E1"), ".label") == ["E1 code", *calls, "model executor"]
    assert texts(visit_run(runs.failed_program), ".line.bad") == ["    renew(loan_id=number)\n"]


def test_a_replan_and_a_fallback_show_what_went_wrong(visit_run):
    page = visit_run(runs.replanned)
    states = ["E1 · done", "E2 · failed, replaced", "E3 · skipped, replaced", "E4 · done"]
    assert [text.partition("\n")[0] for text in texts(page, ".node")] == states
    assert "adding E4, because E2 failed: ValueError: Loan 13" in page.inner_text(".story")
    page = visit_run(runs.fallback)
    assert "done, fallback" in box(page, "E3").inner_text()
    assert "took over, because some steps failed" in page.inner_text(".story")


def test_each_refused_plan_is_shown_with_its_fault(visit_run):
    page = visit_run(runs.bad_plans)
    faults = zip(("'extend'", "not a plan", "E9"), texts(page, ".unusable .problem"), strict=True)
    assert all(word in problem for word, problem in faults)
    assert all(problem in page.inner_text(".story") for problem in texts(page, ".problem"))


def test_a_model_call_shows_what_it_was_sent(visit_run):
    page = visit_run(runs.agent, address="#row=call3")
    assert field(page, "Reply") == ['renew({"loan_id": 7})']
    assert field(page, "Tools offered") == ["list_loans, renew, search"]
    assert texts(page, ".message:visible small") == ["assistant", "tool"]
    page.get_by_role("button", name="Show 2 messages").click()
    assert texts(page, ".message:visible small") == ["system", "user", "assistant", "tool"]
    assert "Be a librarian." in field(page, "Sent")[0]


def test_the_boxes_of_a_wide_plan_differ_and_show_their_neighbours(visit_run):
    page = visit_run(runs.wide)
    captions = texts(page, ".caption")
    assert len(set(captions)) == 30 and "城市编号：20" in box(page, "E20").inner_text()
    is_whole = "each => each.every(text => text.scrollHeight <= text.clientHeight)"
    assert page.locator("b + .caption").evaluate_all(is_whole)
    box(page, "E22").click()
    for relation, names in (("input", ["E2", "E10"]), ("output", ["E30"])):
        marked = texts(page, f'.node[data-relation="{relation}"] small')
        assert marked == [f"{name} · done" for name in names]
        assert page.locator(f'.edge[data-relation="{relation}"]').count() == len(names)
    page.locator('[data-field="Fed by"] button').last.click()
    assert runs.QUERY.format(10) in field(page, "Arguments")[0]


def test_items_and_agents_stand_under_their_steps_on_an_axis(visit_run):
    page = visit_run(runs.nested)
    for key, member in (("E2[0]", "Pia"), ("E2[1]", "Jon")):
        inner = ["model executor", f"{key}/E1 list_loans", "model executor"]
        assert texts(row(page, key), ".label")[1:] == inner
        assert texts(row(page, key), ".flag") == [f"item: {member}"]
        assert member in texts(row(page, key), "summary.model .gist")[0]
    assert texts(row(page, "E3"), ".label")[1:] == ["model", "E3/E1 search", "model"]
    assert texts(page, ".timeline .key span") == ["model call", "tool call", "step"]
    assert len(texts(page, ".axis span")) > 1 and row(page, "E1[14]").is_hidden()
    page.get_by_role("button", name="Show 3 more").click()
    assert row(page, "E1[14]").is_visible()


def test_a_phone_needs_no_scrolling_sideways(comparison, visit, visit_run):
    fits = "each => each.every(box => box.scrollWidth <= box.clientWidth)"
    page = visit(comparison.report, width=390)
    assert page.locator("html").evaluate_all(fits)
    assert page.locator(".chart text").first.bounding_box()["height"] >= 12
    page.click(".mark.wrong")
    assert page.locator("dialog").evaluate_all(fits)
    for make in (runs.program, runs.wide, runs.nested):
        page = visit_run(make, address="#step=E1&row=call1", width=390)
        assert page.locator("html, .panel, .what").evaluate_all(fits)


def test_results_that_the_release_stored_open(visit, tmp_path):
    stored = (ROOT / "tests/release/stored/results.jsonl").read_text(encoding="utf-8")
    run = json.loads(stored.splitlines()[0])["run"]
    (file := tmp_path / "old.html").write_bytes(run_page("Six times seven?", "direct", run))
    page = visit(file, "#row=call1")
    assert field(page, "Reply") == ["42"] and not field(page, "Sent")
