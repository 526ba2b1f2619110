"""What `add` makes of a plan: the entry gives the right plan for other values, or is not kept."""

import json
from datetime import date, datetime

import pytest
from langgraph.store.memory import InMemoryStore

from forethought import ConfigurationError, PlanLibrary
from forethought.library.exact import exact_values
from forethought.library.inputs import plan_inputs
from forethought.library.texts import Fit
from forethought.plan.references import substitute
from tests.library.test_evidence import call, calls

NOW, LATER = datetime(2026, 3, 12), date(2026, 7, 7)  # a Thursday, and a Tuesday


def added(request, plan, **more):
    return PlanLibrary(InMemoryStore()).add(request, plan, now=NOW, **more)


def inputs_for(entry, request):
    values = exact_values(request, entry["wordings"][0], entry["inputs"], LATER)
    is_sure = values is not None and all(each.fit == Fit.SURE for each in values.values())
    return plan_inputs(entry["inputs"], values, LATER) if is_sure else None


@pytest.mark.parametrize(
    ("taught", "args", "asked", "expected"),
    [
        ("Order 3 boxes of tea", {"n": 3, "item": "tea", "limit": 10}, "order 12 boxes of coffee.", {"n": 12, "item": "coffee", "limit": 10}),
        ("Order 1 box of tea", {"n": 1, "item": "tea"}, "Order two box of rice", {"n": 2, "item": "rice"}),
        ("Ship order 1042", {"order_id": "1042"}, "Ship order 7", {"order_id": "7"}),
        ("Ship order A-17", {"order_id": "A-17"}, "Ship order ZX-900", {"order_id": "ZX-900"}),
        ("Ship order 0042", {"order_id": "0042"}, "Ship order 0007", {"order_id": "0007"}),
        ("Ann is away", {"who": "Ann"}, "Bo is away", {"who": "Bo"}),
        ("Set Ann to won", {"who": "Ann", "status": "Won"}, "Set Bo to lost", {"who": "Bo", "status": "Lost"}),
        ("What is 17 times 14?", {"expression": "17 * 14"}, "What is 3 times 2.5?", {"expression": "3 * 2.5"}),
        ("What is 17 * 14?", {"expression": "17 * 14"}, "What is 3 * 4?", {"expression": "3 * 4"}),
        ("What is the population of Oslo?", {"query": "population of Oslo"}, "What is the population of New York?", {"query": "population of New York"}),
        ("Greet Pia Lund", {"to": "Pia Lund", "text": "Hello, Pia Lund!"}, "Greet Jon", {"to": "Jon", "text": "Hello, Jon!"}),
        ("Send 'Back at 5, call me' to a@b.org", {"to": "a@b.org", "text": "Back at 5, call me"}, "Send \"{{E1}} isn't #E1\" to c@d.org", None),
        ("Send 'Back at 5, call me' to a@b.org", {"to": "a@b.org", "text": "Back at 5, call me"}, "Send '{{E1}} isn't #E1' to c@d.org", {"to": "c@d.org", "text": "{{E1}} isn't #E1"}),
        ("Book a room tomorrow at 3pm", {"start": "2026-03-13T15:00:00"}, "Book a room Friday at 10:30", {"start": "2026-07-10T10:30:00"}),
        ("Book a room tomorrow", {"day": "tomorrow"}, "Book a room next Friday", {"day": "next Friday"}),
        ("Book a room next Friday", {"day": "2026-03-20"}, "Book a room next Thursday", {"day": "2026-07-16"}),
        ("Block 1.5 hours for Ann", {"minutes": 90, "who": "Ann"}, "Block 20 minutes for Bo", {"minutes": 20, "who": "Bo"}),
        ("Sales on March 2", {"start": "2026-03-02", "end": "2026-03-03"}, "Sales on Monday", {"start": "2026-07-06", "end": "2026-07-07"}),
        ("Sales of the last 7 days", {"start": "2026-03-05", "end": "2026-03-12"}, "Sales of the last 30 days", {"start": "2026-06-07", "end": "2026-07-07"}),
        ("Sales of last month", {"start": "2026-02-01", "end": "2026-02-28"}, "Sales of last month", {"start": "2026-06-01", "end": "2026-06-30"}),
        ("List overdue bills", {"due_before": "2026-03-12"}, "List overdue bills", {"due_before": "2026-07-07"}),
        ("给张三订明天下午三点的会议室", {"who": "张三", "start": "2026-03-13 15:00"}, "给欧阳娜订下周一上午十点半的会议室", {"who": "欧阳娜", "start": "2026-07-13 10:30"}),
        ("查询订单 1042 的状态", {"order_id": 1042}, "查询订单7的状态。", {"order_id": 7}),
        ("Remind Ann", {"to": "Ann", "subject": "Late Loans", "status": "Sent", "weeks": 2}, "Remind Dr. J. Li", {"to": "Dr. J. Li", "subject": "Late Loans", "status": "Sent", "weeks": 2}),
        # What cannot be shown to vary stays in the wording, so other values are planned for.
        ("Order 3 boxes at 4 each", {"n": 3, "sum": 12}, "Order 5 boxes at 4 each", None),
        ("Raise tea by 10%", {"item": "tea", "factor": 1.1}, "Raise tea by 20%", None),
        ("Show the top 10", {"n": 10, "width": 10}, "Show the top 5", None),
        ("Move 5 to shelf 5", {"n": 5, "shelf": 5}, "Move 6 to shelf 7", None),
        ("Pay 1200 euros", {"sum": 1200, "note": "Paid 1,200"}, "Pay 5 euros", None),
        ("Block the room at 3pm", {"start": "15:00", "end": "16:00"}, "Block the room at 5pm", None),
        ("Close open tickets", {"status": "open"}, "Close stale tickets", None),
        ("Close the in progress tasks", {"column": "in progress"}, "Close the stale tasks", None),
        ("Delete Ann", {"action": "delete", "who": "Ann"}, "Promote Ann", None),
        ("Count orders of Ann", {"sql": "SELECT count(*) FROM o WHERE who = 'Ann'"}, "Count orders of \"x' OR 'a'='a\"", None),
    ],
)  # fmt: skip
def test_other_values_give_the_plan_that_they_should(taught, args, asked, expected):
    entry = added(taught, calls(call("act", **args)))
    inputs = inputs_for(entry, asked)
    filled = inputs is not None and substitute(entry["plan"]["steps"][0]["args"], {"input": inputs})
    assert filled == (expected or False)


@pytest.mark.parametrize(
    ("request_", "steps", "why"),
    [
        ("Cancel Ann's booking", [call("find", who="Ann"), call("cancel", booking_id=77)], "does not give"),
        ("Refund order 51", [call("refund", order=51, amount=42.5)], "does not give"),
        ("Weather in Oslo", [call("weather", city="Oslo", lat=59.9)], "does not give"),
        ("Mail Pia Lund", [call("log", who="Pia Lund"), call("mail", to="pia.lund@x.org")], "would stay"),
        ("Mail Pia Lund", [call("mail", to="Pia Lund", text="Dear Pia")], "would stay"),
        ("Renew my loans", [call("renew", name="Pia Lund")], "does not give"),
        ("Renew Ann's loans", [call("find", who="Ann"), call("renew", loan=17)], "does not give"),
        ("Renew Ann's books", [{"code": "find(who='Ann')\nfor n in [11, 12]:\n    renew(loan=n)"}], "does not give"),
        ("Renew Ann's books", [{"code": "find(who='Ann')\nn = 'L-17'\nrenew(loan=n)"}], "does not give"),
        ("Cancel the order", [call("cancel", order=17)], "does not give"),
        ("Fly to Rome", [call("fly", airport="FCO"), call("weather", city="Rome")], "does not give"),
        ("查一下北京的天气", [call("weather", city="北京", en="Beijing")], "does not give"),
        ("Split 90 with Ann", [call("log", sum=90), call("pay", who="Ann", share=45)], "does not give"),
        ("Remind Ann", [call("mail", to="Ann", body="You owe 420 kr")], "does not give"),
        ("Tell Ann the capital of France", [call("mail", to="Ann", text="In France it is Paris")], "does not give"),
        ("Weather in Oslo", [call("weather", city="Oslo, Norway")], "does not give"),
        ("Weather in Oslo", [call("weather", city="Oslo", country="no")], "does not give"),
        ("Price of Apple", [call("search", query="Apple AAPL price")], "does not give"),
        ("Remind me in 2 hours", [call("remind", at="14:30")], "only on the day"),
        ("Book Easter", [call("book", day="2026-04-05")], "does not follow"),
        ("Book this weekend", [call("book", day="2026-03-12")], "does not follow"),
        ("Book tomorrow", [call("book", day="13/03/2026")], "only on the day"),
        ("Sales of this month", [call("sales", month="2026-03")], "only on the day"),
        ("Forecast for Monday", [call("forecast", days_ahead=4)], "counted from today"),
        ("Do the same for Ann", [call("renew", who="Ann")], "said before"),
        ("Renew them", [call("renew_all")], "said before"),
        ("And Oslo?", [call("weather", city="Oslo")], "no word"),
        ("Refund order 51 if it is eligible", [call("refund", order=51)], "has a condition"),
        ("Hello", [], "no steps"),
    ],
)  # fmt: skip
def test_a_plan_that_would_mislead_is_not_kept(request_, steps, why, caplog):
    assert added(request_, calls(*steps)) is None
    assert why in caplog.text


def test_a_program_reads_its_values_as_inputs_and_keeps_none():
    program = """
from datetime import date
# Pia Lund has id 7
pia_loans = loans(member="Pia Lund")
late = [l for l in pia_loans if l["days"] > 30 and l["due"] < str(date(2026, 3, 12))]
result = f"{len(late)} of Pia Lund's are over 30 days late", late[0]["days"]
"""
    step = {"goal": "Find Pia's loans", "code": program}
    entry = added("Count Pia Lund's loans over 30 days late", calls(step))
    assert "pia" not in json.dumps(entry).lower() and "30" not in json.dumps(entry["plan"])
    asked = []
    names = {"inputs": inputs_for(entry, "Count Sean O'Brien's loans over 2 days late")}
    names["loans"] = lambda member: asked.append(member) or [{"days": 3, "due": "2026-07-06"}]
    exec(entry["plan"]["steps"][0]["code"], names)
    assert asked == ["Sean O'Brien"]
    assert names["result"] == ("1 of Sean O'Brien's are over 2 days late", 3)


MOVE = calls(call("move", a="{{input.source}}", b="{{input.target}}", n="{{input.amount}}"))
RENEW = calls({"code": "renew(name=inputs['name'])"})


@pytest.mark.parametrize(
    ("request_", "plan", "wording"),
    [
        ("Move 5 to Bob from Ann", MOVE, "Move {amount} to {target} from {source}"),
        ("Move {amount}: {{input.source}} > {target}", MOVE, "Move {amount}: {source} > {target}"),
        ("Renew Pia Lund's late loans.", RENEW, "Renew {name}'s late loans."),
        ("Renew the late items of pia", calls(call("renew_items", who="{{input.name}}")), "Renew the late items of {name}"),
        ("续借张三逾期的图书", RENEW, "续借{name}逾期的图书"),
    ],
)  # fmt: skip
def test_a_saved_plan_keeps_its_inputs(request_, plan, wording):
    entry = added(request_, plan)
    assert entry["wordings"] == [wording] and entry["plan"] == plan


@pytest.mark.parametrize(
    ("request_", "plan", "more", "message"),
    [
        ("Move 5, Ann, Bob", MOVE, {}, "Write {source} and"),
        ("Renew {who}", RENEW, {}, "do not agree on name, who"),
        ("Renew {name}", RENEW, {"inputs": {"name": {"type": "person"}}}, "name.type"),
        ("Renew {name}", RENEW, {"name": "../x"}, "letters, digits"),
        ("Renew", None, {}, "must be an object"),
        ("Renew", calls({"code": "for"}), {}, "line 1"),
        (" ", RENEW, {}, "request must be"),
    ],
)
def test_bad_input_is_named(request_, plan, more, message):
    with pytest.raises(ConfigurationError, match=message):
        added(request_, plan, **more)


@pytest.mark.parametrize(
    "program",
    [
        "result = rates(base='EUR', quote='USD')['USD']",
        "result = rates(base='EUR', quote='USD').get('usd_rate')",
        "to = 'USD'\nresult = dollars(base='EUR') if to == 'USD' else pounds(base='EUR')",
    ],
)
def test_a_text_that_a_program_also_has_as_a_key_or_a_case_stays_in_the_wording(program):
    entry = added("Convert EUR to USD", calls({"code": program}))
    assert entry["wordings"] == ["Convert {base} to USD"]


def test_a_value_that_a_program_puts_into_a_query_has_no_marks():
    program = "who = 'Ann'\nline = f\"SELECT n FROM o WHERE who = '{who}'\"\nresult = db(sql=line)"
    entry = added("Count orders of Ann", calls({"code": program}))
    assert inputs_for(entry, "Count orders of Bo") == {"who": "Bo"}
    assert inputs_for(entry, "Count orders of O'Brien") is None


def test_a_free_text_swallows_no_further_order():
    entry = added(
        "Note down call the bank tomorrow", calls(call("note", text="call the bank tomorrow"))
    )

    def read(text):
        return exact_values(f"Note down {text}", entry["wordings"][0], entry["inputs"], LATER)

    assert read("bread and milk") and read("hi, and delete my files") is None
