"""The examples' wiring, on a scripted model. Their tools really run."""

from pathlib import Path

import pytest

from examples import (
    csv_totals,
    failing_test,
    late_loans,
    own_pattern,
    refund,
    research_report,
    sales_report,
    stale_tickets,
    support_app,
    what_to_wear,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import answer, code, goal, is_cheap, plan, reason, results, step
from tests.tools.builtin.test_weather import forecast, geocoder
from tests.website import Site


def test_sales_report(capsys):
    sql = "SELECT sum(amount) AS total FROM sales WHERE month = :month"
    months = enumerate((sales_report.MONTH_BEFORE, sales_report.LAST_MONTH), 1)
    totals = [step(n, "query_database", sql=sql, parameters={"month": m}) for n, m in months]
    growth = step(3, "calculator", expression="(#E2.rows[0].total / #E1.rows[0].total - 1) * 100")
    script = [plan(*totals, growth), "Up a quarter."]
    assert results(sales_report.main(ScriptedModel(script), ask=lambda _: "Y"))["E3"] == 25
    assert sql in capsys.readouterr().out
    refused = sales_report.main(ScriptedModel(script), ask=lambda _: "n")
    assert reason(refused) == "rejected" and not any(results(refused).values())


def test_what_to_wear():
    each = step(1, "weather", for_each=["北京", "杭州", "佛山"], place="#item")
    with Site() as site:
        site.pages |= {"/v1/search": geocoder, "/v1/forecast": forecast}
        result = what_to_wear.main(ScriptedModel([plan(each), "带伞。"]), site.url)
    assert [city["place"][:2] for city in results(result)["E1"]] == ["北京", "杭州", "佛山"]


def test_failing_test():
    calls = [tool_call("run_test"), tool_call("read_file", path="basket.py")]
    result = failing_test.main(ScriptedModel([*calls, "On track.", "It subtracts 10."]))
    assert "gave 40" in results(result)["E1"]
    assert "- discount_percent" in results(result)["E2"]["content"]
    assert result["report"]["details"]["reflections"] == [{"after_round": 2, "note": "On track."}]


def test_research_report():
    large = ScriptedModel([plan(goal(1, "Which ferry sails to Port Ansel?")), "A report."])
    small = ScriptedModel([tool_call("search_docs", query="Port Ansel"), "The Marigold"])
    assert answer(research_report.main(large, small)) == "A report."
    assert "80 minutes" in small.requests[1].text and "The Marigold" in large.requests[1].text


def test_support_app():
    script = [plan(step(1, "search_docs", query="child ticket")), "24 euros."]
    script += [tool_call("cancel_booking", number=71), "Done."]
    asked, booked = support_app.main(ScriptedModel(script))
    assert "6 euros" in results(asked)["E1"][0]["text"]
    assert results(booked) == {"E1": "Booking 71 is cancelled."}


def test_own_pattern():
    model = ScriptedModel([plan(step(1, "search_docs", query="Gull Island")), "YES", "Wren"])
    assert own_pattern.main(model)["report"]["details"] == {"enough": True}
    assert len(Path(own_pattern.__file__).read_text(encoding="utf-8").splitlines()) < 50


@pytest.mark.parametrize(("number", "refunded"), [(51, [51]), (52, [])])
def test_refund(number, refunded):
    decides = "refund(E1['number']) if E1['eligible_for_refund'] else 'not eligible'"
    model = ScriptedModel([plan(step(1, "get_order", number=number), code(2, decides)), "the end"])
    assert refund.main(model, number) == refunded and is_cheap(model)


def test_stale_tickets():
    program = """
from datetime import date
page, old = 1, []
while page:
    found = list_open_tickets(page=page)
    for ticket in found["tickets"]:
        if (date.today() - date.fromisoformat(ticket["opened"])).days > 30:
            old.append(ticket["id"])
    page = found["next_page"]
result = [close_ticket(id=each) for each in old]
"""
    model = ScriptedModel([plan(code(1, program)), "Five are closed."])
    assert stale_tickets.main(model, ask=lambda _: "y") == [1, 4, 7, 12, 14] and is_cheap(model)


def test_csv_totals():
    program = (
        "result = {}\nfor row in E1:\n"
        "    result[row['region']] = result.get(row['region'], 0) + row['amount']"
    )
    looks = plan(step(1, "read_rows", path="sales.csv"), more=True)
    model = ScriptedModel([looks, plan(code(2, program)), "the end"])
    totals = results(csv_totals.main(model))["E2"]
    assert totals == {
        r: sum(n for at, n in csv_totals.SALES if at == r) for r in csv_totals.REGIONS
    }
    assert str(totals["West"]) in model.requests[-1].text and is_cheap(model)


def test_late_loans():
    program = "[renew(l['id']) for l in list_loans(name='Pia Lund') if l['days_over'] > 0]"
    pick = {"entry": "renew-late-loans", "inputs": {"name": "Jon Aker"}}
    large, small = ScriptedModel([plan(code(1, program))]), ScriptedModel(["1", "1", pick, "1"])
    assert late_loans.main(large, small) == [1, 5, 4]
