"""Code alone tells a rewording from another task, however sure the matcher is."""

from datetime import datetime

import pytest
from langgraph.store.memory import InMemoryStore

from forethought import PlanLibrary
from forethought.library.matching import Miss
from forethought.library.plan_library import search
from forethought.plan.tool_spec import ToolSpec

NOW = datetime(2026, 3, 12)


def calls(*steps):
    numbered = enumerate(steps, 1)
    return {"version": 1, "steps": [{"id": f"E{n}", **step} for n, step in numbered]}


def call(tool, **args):
    return {"tool": tool, "args": args}


def renewing(name):
    loop = {"for_each": "{{E1}}", **call("renew", loan="{{item}}")}
    return calls(call("late_loans", name=name), loop)


# The request that is taught, its plan, the matcher's values, the same task, and other tasks.
CASES = {
    "loans": (
        "Renew Pia Lund's late loans.",
        renewing("Pia Lund"),
        {"name": "Jon Aker"},
        [
            "Please renew whatever Jon Aker has overdue.",
            "Could you renew the late loans of Jon Aker?",
            "Hi, please extend all of Jon Aker’s overdue loans, thanks!",
            "Renew the loans that are overdue for Jon Aker",
            "I'd like you to renew every late loan for Jon Aker.",
            "Jon Aker has overdue loans. Please renew them.",
        ],
        [
            "Don't renew Jon Aker's late loans.",
            "Renew none of Jon Aker's late loans.",
            "Renew Jon Aker's loans.",
            "Renew Jon Aker's loans that are not late.",
            "Renew Jon Aker's late loan.",
            "Renew Jon Aker's oldest late loans.",
            "Renew Jon Aker's late loans and email him.",
            "Renew Jon Aker's late loans, and list them.",
            "Renew Jon Aker's late loans if he has paid.",
            "Renew Jon Aker's late loans tomorrow.",
            "Renew Jon Aker's late loans for 2 weeks.",
            "Renew Jon Aker's late loans twice.",
            "Renew Jon Aker's late loans except the DVDs.",
            "Renew Jon Aker's late loans and everything.",
            "Renew Jon Aker's and Ada Berg's late loans.",
            "Renew Ada Berg's late loans.",
            "Renew whatever Jon Aker has.",
            "Cancel Jon Aker's late loans.",
            "List Jon Aker's late loans.",
            "Did you renew Jon Aker's late loans?",
            "Should I renew Jon Aker's late loans?",
            "Can Jon Aker renew his late loans?",
            "How do I renew Jon Aker's late loans?",
            "Jon Aker renewed his late loans.",
            "Renew Jon Aker's current late loans.",
            "Renew Jon Aker's late loans and hers.",
            "Renew Jon Aker's late loans and his.",
            "Undo: renew Jon Aker's late loans.",
        ],
    ),
    "transfer": (
        "Transfer 50 euros from Ann to Bob.",
        calls(call("transfer", amount=50, source="Ann", target="Bob")),
        {"amount": 12.5, "source": "Cy", "target": "Di"},
        ["Please wire 12.5 euros to Di from Cy.", "From Cy, transfer 12.5 euros to Di"],
        [
            "Transfer 12.5 euros from Di to Cy.",
            "Transfer 12.5 euros to Cy from Di.",
            "Transfer 12.5 dollars from Cy to Di.",
            "Transfer 125 euros from Cy to Di.",
            "Transfer -12.5 euros from Cy to Di.",
            "Transfer 12.5% from Cy to Di.",
            "Transfer up to 12.5 euros from Cy to Di.",
            "Transfer 12.5 euros from Cy to Di every month.",
            "Transfer 12.5 euros from Cy to Di and back.",
            "Transfer 12.5 euros between Cy and Di.",
        ],
    ),
    "weather": (
        "What is the weather in Oslo?",
        calls(call("weather", city="Oslo")),
        {"city": "New York"},
        [
            "How's the weather in New York?",
            "What's the weather like in New York right now?",
            "Tell me New York's weather",
            "Weather for New York, please",
            "Can you check the weather in the city of New York?",
        ],
        [
            "What was the weather in New York?",
            "What is the weather in New York tomorrow?",
            "What is the weather near New York?",
            "What is the time in New York?",
            "Is the weather in New York good?",
        ],
    ),
    "mail": (
        "Delete my last email from Ann.",
        calls({"code": "delete(id=find_mail(sender='Ann')[-1])"}),
        {"sender": "Cy"},
        ["Remove my latest mail from Cy", "please delete my most recent e-mail from Cy"],
        [
            "Delete my first email from Cy.",
            "Delete my last email to Cy.",
            "Delete my last meeting with Cy.",
            "Delete my last 2 emails from Cy.",
            "Delete her last email from Cy.",
            "Delete all but my last email from Cy.",
        ],
    ),
    "condition": (
        "Refund order 51 if it is eligible.",
        calls({"code": "if order(number=51)['ok']:\n    refund(number=51)"}),
        {"number": 77},
        ["If order 77 is eligible, refund it.", "Please refund order #77 if eligible"],
        [
            "Refund order 77.",
            "Refund order 77 if it isn't eligible.",
            "Refund order 77 even if it is eligible.",
            "Refund order 77 unless it is eligible.",
            "Check if order 77 is eligible.",
            "Is order 77 eligible for a refund?",
        ],
    ),
    "order of words": (
        "Close old tickets of new customers in Oslo.",
        calls(call("sweep", city="Oslo")),
        {"city": "Rome"},
        ["In Rome, close the old tickets of new clients."],
        [
            "Close new tickets of old customers in Rome.",
            "Close tickets of old new customers in Rome.",
        ],
    ),
    "units": (
        "Book Oslo for 2 adults 3 children",
        calls(call("book", city="Oslo", adults=2, children=3)),
        {"city": "Rome", "adults": 4, "children": 5},
        ["Please reserve Rome for four adults, five children"],
        ["Book Rome for 4 children 5 adults", "Book Rome for 5 adults 4 children"],
    ),
    "day": (
        "Book a table for Ann tomorrow",
        calls(call("book", guest="Ann", day="2026-03-13")),
        {"guest": "Cy", "day": "2026-03-16"},
        ["Reserve a table on Monday for Cy", "Please book a table for Cy on March 16"],
        ["Book a table for Cy on Tuesday", "Book a table for Cy before Monday"],
    ),
    "pay": (
        "Pay Ann 20 dollars for order 1042, then close it.",
        calls(call("pay", who="Ann", amount=20, order_id=1042), call("close", order_id=1042)),
        {"who": "Bo", "amount": 5, "order_id": 77},
        ["Please pay 5 dollars to Bo for order number 77 and close it"],
        [
            "Bo, pay 5 dollars for order 77, then close it.",
            "Have Bo pay 5 dollars for order 77, then close it.",
            "Pay Bo 5 dollars for order 77, or close it.",
            "Close order 77, then pay Bo 5 dollars for it.",
            "Pay Bo 5 dollars for every order 77, then close it.",
        ],
    ),
    "退款": (
        "把订单A1024退款",
        calls(call("refund", order_id="A1024")),
        {"order_id": "B77"},
        ["给订单 B77 退款", "帮我退款订单B77", "把订单B77退款了吧"],
        ["订单B77有退款", "订单B77退款了", "订单B77可以退款吗", "把订单B77部分退款"],
    ),
    "借阅": (
        "续借张三逾期的图书。",
        renewing("张三"),
        {"name": "李四"},
        [
            "请帮我续借李四逾期的图书",
            "麻烦把李四过期的书都续借一下，谢谢",
            "能不能给李四续借逾期的书？",
        ],
        [
            "不要续借李四逾期的图书。",
            "别续借李四逾期的图书",
            "续借李四的图书。",
            "续借李四一本逾期的图书。",
            "续借李四未逾期的图书。",
            "续借李四逾期的图书，并发邮件通知他。",
            "续借李四和王五逾期的图书。",
            "如果李四已缴费，就续借他逾期的图书。",
            "查询李四逾期的图书。",
            "李四逾期的图书续借了吗？",
            "李四续借了逾期的图书",
            "李四续借的逾期的图书",
            "明天续借李四逾期的图书",
            "续借李四逾期的光盘。",
        ],
    ),
    "转账": (
        "从张三转账50元给李四",
        calls(call("transfer", amount=50, source="张三", target="李四")),
        {"amount": 200, "source": "王五", "target": "赵六"},
        ["请从王五转两百块到赵六", "从王五给赵六转账200元"],
        ["从赵六转账200元给王五", "从王五转账200万元给赵六", "从王五转账200美元给赵六"],
    ),
    "天气": (
        "北京的天气怎么样？",
        calls(call("weather", city="北京")),
        {"city": "成都"},
        ["查一下成都的天气", "请问成都现在天气怎么样", "成都天气如何？"],
        ["成都明天的天气怎么样？", "成都的交通怎么样？", "成都和重庆的天气怎么样？"],
    ),
}

WITH_OTHER_VALUES = {
    "Renew Ada Berg's late loans.",
    "Transfer 12.5 euros from Di to Cy.",
    "Transfer 125 euros from Cy to Di.",
    "Book Rome for 5 adults 4 children",
    "从赵六转账200元给王五",
}


def found_for(case, request):
    taught, plan, *_ = CASES[case]
    library = PlanLibrary(InMemoryStore())
    entry = library.add(taught, plan, now=NOW)
    names = [step["tool"] for step in plan["steps"] if "tool" in step]
    specs = {name: ToolSpec(name, "", {}, None, False, lambda _: []) for name in names}
    return entry, search(library.shelf(), request, NOW.date(), specs)


@pytest.mark.parametrize(("case", "text"), [(c, t) for c in CASES for t in CASES[c][3]])
def test_a_rewording_is_accepted(case, text):
    entry, found = found_for(case, text)
    assert [each.entry["name"] for each in found.candidates()] == [entry["name"]]
    assert found.checked(entry, CASES[case][2]).given == CASES[case][2]


@pytest.mark.parametrize(("case", "text"), [(c, t) for c in CASES for t in CASES[c][4]])
def test_another_task_is_refused_whatever_the_matcher_says(case, text):
    entry, found = found_for(case, text)
    with pytest.raises(Miss):
        found.checked(entry, CASES[case][2])
    # Some have the entry's wording, with other values than the matcher's.
    if exact := found.exact():
        assert exact.given != CASES[case][2]
        assert text in WITH_OTHER_VALUES


@pytest.mark.parametrize(
    ("case", "text", "values"),
    [
        ("loans", "Renew none of Jon's late loans.", {"name": "none of Jon"}),
        ("loans", "Renew Jon and Ada's late loans.", {"name": "Jon and Ada"}),
        ("mail", "Delete my last email from Cy and call Di", {"sender": "Cy and call Di"}),
        ("mail", "Delete my last email from Cy permanently", {"sender": "Cy permanently"}),
        ("weather", "What is the weather in Rome on Friday?", {"city": "Rome on Friday"}),
        ("weather", "What is the weather in it?", {"city": "it"}),
        *(
            ("mail", f"Delete my last email from {value}", {"sender": value})
            for value in (
                "Cy Permanently",
                "Cy. Dry Run",
                "myself",
                "March",
                "2025",
                "*",
                "$USER",
                "Inactive Customers",
            )
        ),
        ("mail", "Delete my last email from the customer", {"sender": "customer"}),
        *(
            ("借阅", f"续借{value}逾期的图书", {"name": value})
            for value in ("自己", "该用户", "非李四", "李四等", "除李四外")
        ),
        *(("天气", f"{value}的天气怎么样？", {"city": value}) for value in ("最近", "未发货")),
        ("天气", "成都明天的天气怎么样？", {"city": "成都明天"}),
        ("借阅", "续借李四没有逾期的图书", {"name": "李四没有"}),
        ("借阅", "续借李四未逾期的图书", {"name": "李四未"}),
        ("借阅", "续借李四所有逾期的图书", {"name": "李四所有"}),
    ],
)
def test_no_value_swallows_what_sets_a_request_apart(case, text, values):
    entry, found = found_for(case, text)
    assert found.exact() is None
    with pytest.raises(Miss):
        found.checked(entry, values)


def test_a_word_of_the_wording_that_the_matcher_copied_along_is_left_out():
    entry, found = found_for("weather", "Tell me the New York weather")
    assert found.checked(entry, {"city": "New York weather"}).given == {"city": "New York"}
