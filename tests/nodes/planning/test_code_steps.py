"""Code steps, on a scripted model."""

import json
import os
import signal
import subprocess
import sys
import threading
from datetime import datetime
from typing import Any

import pydantic_monty
import pytest
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    TransientToolError,
    call_key,
    create_plan_execute,
    create_rewoo,
    tool_options,
)
from forethought.plan import sandbox
from forethought.testing import ScriptedModel
from tests.helpers import (
    PLANNING,
    THREAD,
    WAYS,
    answer,
    code,
    goal,
    plan,
    question,
    reason,
    results,
    run,
    statuses,
    step,
    stream,
)


class Loan(TypedDict):
    id: int
    days_over: int


class Desk:
    def __init__(self, fails_on=()):
        self.renewed, self.listed, self.keys = [], 0, []

        @tool_options(read_only=True)
        def list_loans(member: str) -> list[Loan]:
            self.listed += 1
            return [{"id": n, "days_over": n % 2 * n} for n in range(1, 7)]

        def renew(loan_id: int, weeks: int = 2) -> str:
            if loan_id in fails_on:
                raise ValueError(f"{loan_id} is reserved")
            self.renewed.append(loan_id)
            self.keys.append(call_key())
            return f"renewed {loan_id}"

        self.tools = [list_loans, renew]


LATE = "late = [x['id'] for x in list_loans(member='Pia') if x['days_over']]\n"
RENEW_LATE = LATE + "for each in late:\n    renew(loan_id=each)\nresult = len(late)"
APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


def decide(*decisions):
    return Command(resume={"decisions": list(decisions)})


def asked(result):
    return [each["args"] for each in result["__interrupt__"][0].value["action_requests"]]


def saved(text, **extra):
    steps = {"version": 1, "steps": [code(1, text)], "answer": "{{E1}}"}
    return {**question(), "saved_plan": steps, **extra}


def only_step(text, tools=(), **options):
    graph = create_rewoo(ScriptedModel([plan(code(1, text)), "the end"]), tools, **options)
    return run(graph)["report"]["steps"][0]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("pattern", [*PLANNING, "auto"])
def test_a_program_filters_and_loops(pattern, way):
    desk = Desk()
    text = "late = [x for x in E1 if x['days_over']]\n[renew(x['id']) for x in late]"
    script = [plan(step(1, "list_loans", member="Pia"), code(2, text)), "Three."]
    model = ScriptedModel(["Pattern: rewoo"] * (pattern == "auto") + script)
    result = run(PATTERNS[pattern](model, desk.tools), way=way)
    assert (desk.renewed, reason(result)) == ([1, 3, 5], "done")
    program = result["report"]["steps"][1]
    assert program["code"] == text and program["result"] == [f"renewed {n}" for n in (1, 3, 5)]
    assert [(call["id"], call["args"]) for call in program["steps"]] == [
        (f"E{number}", {"loan_id": loan}) for number, loan in enumerate((1, 3, 5), 1)
    ]
    assert result["report"]["usage"]["tool_calls"] == 4 and len(set(desk.keys)) == 3
    json.dumps(result["report"])


def test_a_python_block_is_a_plan_and_its_calls_have_events():
    graph = create_rewoo(ScriptedModel([f"```python\n{RENEW_LATE}\n```", "3"]), Desk().tools)
    events = stream(graph, question(), stream_mode="custom")
    finished = [event["id"] for event in events if event["type"] == "step_finished"]
    assert finished == ["E1/E1", "E1/E2", "E1/E3", "E1/E4", "E1"]


def test_nothing_is_substituted_into_a_program():
    text = "result = '#E1 {{E1}} {{input.city}} ' + inputs['city']"
    given = saved(text, plan_inputs={"city": "'); import os #E1"})
    result = run(create_rewoo(ScriptedModel([])), given)
    assert answer(result) == "#E1 {{E1}} {{input.city}} '); import os #E1"
    again = {**question(), "saved_plan": result["report"]["plan"]}
    assert answer(run(create_rewoo(ScriptedModel([])), again)) == answer(result)
    with pytest.raises(ConfigurationError, match="no input 'city'"):
        run(create_rewoo(ScriptedModel([])), saved(text))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("renew(1)\nfor x in", "line 2"),
        ("renew(1)\nrenw(2)", "renw is not defined"),
        ("renew(1)\nrenew(loan=2)", "no argument 'loan'"),
        ("renew(1)\nrenew(weeks=len('a'))", "loan_id is missing"),
        ("renew(1)\nrenew('soon')", "loan_id"),
        ("renew(1)\nlist_loans('a')[0]['days']", "its fields are id, days_over"),
        ("renew(1)\nlist_loans('a')[0].get('days')", "no field 'days'"),
        ("renew(1)\nlist_loans('a')[0].id", "is a dict"),
        ("renew(1)\nimport requests", "requests"),
        ("renew(1)\nresult = E7", "E7, a step that does not exist"),
        ("def renew(x): ...\nrenew(1)", "is a tool already"),
        ("renew(1)\nimport csv, io", "text.splitlines"),
        ("renew(1)\nfrom collections import OrderedDict", "OrderedDict"),
        ("renew(1)\njson.dumps(1)", "import it"),
        ("if ask('Is it late?'):\n    renew(1)", "even 'No'"),
        ("late = ask('Late?').strip()\n[renew(n) for n in [1] if n and not late]", "even 'No'"),
        ("def main():\n    renew(1)", "main is never called"),
        ("parallel([lambda: renew(1)])", "the calls themselves"),
        ("for done in (renew(n) for n in [1, 2]):\n    break", "all its calls at once"),
    ],
)
def test_a_wrong_program_goes_back_before_any_of_it_runs(text, told):
    desk, model = Desk(), ScriptedModel([plan(code(1, text)), plan(reply="Sorry.")])
    run(create_rewoo(model, desk.tools))
    assert told in model.requests[1].messages[-1].text and desk.renewed == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("while True:\n    try:\n        pass\n    except BaseException:\n        pass", "Timeout"),
        ("x = 'a' * 10**10", "Memory"),
        ("x = []\nwhile True:\n    x.append('a' * 100000 + str(len(x)))", "Memory"),
        ("def f(n):\n    return f(n + 1)\nf(0)", "Recursion"),
        ("x = ['a' * 10**6]\nresult = x * 10**4", "emory"),
        ("open('/etc/hostname').read()", "Permission"),
        ("import os\nos.environ['HOME']", "environ"),
    ],
)
def test_a_program_that_runs_wild_fails_only_its_step(text, error):
    failed = only_step(text, limits=Limits(code_timeout=0.3, code_memory_mb=32))
    assert failed["status"] == "failed" and error in failed["error"]


def test_a_dead_sandbox_fails_the_step(monkeypatch):
    sessions, checkout = [], pydantic_monty.Monty.checkout

    def watched(pool, **options):
        sessions.append(checkout(pool, **options))
        return sessions[-1]

    def strike() -> None:
        os.kill(workers[0], signal.SIGKILL)

    def note_worker(*_):
        workers.append(sessions[-1].worker_pid)
        return host(*_)

    workers, host = [], sandbox._Host
    monkeypatch.setattr(pydantic_monty.Monty, "checkout", watched)
    monkeypatch.setattr(sandbox, "_Host", note_worker)
    assert "sandbox stopped" in only_step("strike()\nresult = 1", [strike])["error"]


def test_the_sandbox_is_not_loaded_for_a_plan_without_code():
    script = (
        "import sys, forethought\nfrom forethought.testing import ScriptedModel\n"
        "model = ScriptedModel([{'steps': ['Think']}, 'a', 'b'])\n"
        "forethought.create_rewoo(model).invoke({'messages': 'Hi'})\n"
        "assert 'pydantic_monty' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_failed_call_raises_and_a_transient_one_is_retried():
    tries = []

    def flaky() -> int:
        tries.append(call_key())
        if len(tries) < 2:
            raise TransientToolError("busy")
        return 1

    text = "try:\n    renew(3)\nexcept Exception as error:\n    result = [str(error), flaky()]"
    model = ScriptedModel([plan(code(1, text)), "the end"])
    result = run(create_plan_execute(model, [*Desk(fails_on=[3]).tools, flaky]))
    assert results(result) == {"E1": ["ValueError: 3 is reserved", 1]} and len(set(tries)) == 1
    assert "FAILED: ValueError: 3 is reserved" in model.requests[-1].text


CATCH_ALL = (
    "for n in range(9):\n    try:\n        renew(n)\n    except BaseException:\n        pass"
)


def test_a_limit_cannot_be_caught():
    desk, model = Desk(), ScriptedModel([plan(code(1, CATCH_ALL)), "the end"])
    result = run(create_plan_execute(model, desk.tools, limits=Limits(max_tool_calls=2)))
    assert (desk.renewed, reason(result)) == ([0, 1], "max_tool_calls")


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
@pytest.mark.parametrize("pattern", PLANNING)
def test_approval_pauses_in_a_loop_and_a_rejection_cannot_be_caught(pattern, way):
    desk, model = Desk(), ScriptedModel([plan(code(1, LATE + CATCH_ALL)), "the end"])
    graph = PATTERNS[pattern](
        model, desk.tools, approve_tools=["renew"], checkpointer=InMemorySaver()
    )
    assert asked(run(graph, config=THREAD, way=way)) == [{"loan_id": 0}]
    assert asked(run(graph, decide(APPROVE), THREAD, way)) == [{"loan_id": 1}]
    edit = {"type": "edit", "edited_action": {"name": "renew", "args": {"loan_id": 77}}}
    assert asked(run(graph, decide(edit), THREAD, way)) == [{"loan_id": 2}]
    result = run(graph, decide(REJECT), THREAD, way)
    assert (desk.renewed, desk.listed, reason(result)) == ([0, 77], 1, "rejected")


def test_parallel_calls_overlap_and_gated_ones_share_a_pause():
    barrier, desk = threading.Barrier(3, timeout=20), Desk()

    def meet(number: int) -> int:
        barrier.wait()
        return number

    text = "ids = parallel([meet(n) for n in range(3)])\nparallel([renew(n) for n in ids])"
    model = ScriptedModel([plan(code(1, text)), "the end"])
    graph = create_rewoo(
        model, [meet, *desk.tools], approve_tools=["renew"], checkpointer=InMemorySaver()
    )
    assert asked(run(graph, config=THREAD)) == [{"loan_id": n} for n in range(3)]
    result = run(graph, decide(APPROVE, APPROVE, APPROVE), THREAD)
    assert results(result) == {"E1": [f"renewed {n}" for n in range(3)]}


def test_a_replay_has_the_same_clock_and_random_numbers():
    seen, clock = [], iter(datetime(2031, 5, day) for day in range(1, 9))

    def note(text: str) -> str:
        seen.append(text)
        return text

    text = (
        "import random, datetime\nmark = f'{datetime.date.today()} {random.random()}'\n"
        "note(mark)\nnote(mark)"
    )
    model = ScriptedModel([plan(code(1, text)), "the end"])
    options = {"approve_tools": ["note"], "checkpointer": InMemorySaver(), "now": clock.__next__}
    graph = create_rewoo(model, [note], **options)
    run(graph, config=THREAD)
    run(graph, decide(APPROVE), THREAD)
    assert reason(run(graph, decide(APPROVE), THREAD)) == "done"
    assert len(seen) == 2 and seen[0] == seen[1] and seen[0].startswith("2031-05-01 0.")


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_tools_own_pause_repeats_no_call(pattern):
    desk = Desk()

    def confirm() -> int:
        return interrupt("Which?")

    model = ScriptedModel([plan(code(1, "renew(1)\nrenew(confirm())\nrenew(confirm())")), "end"])
    graph = PATTERNS[pattern](model, [confirm, *desk.tools], checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    run(graph, Command(resume=8), THREAD)
    assert reason(run(graph, Command(resume=9), THREAD)) == "done" and desk.renewed == [1, 8, 9]


def test_a_long_program_is_stored_in_batches_and_resumes(monkeypatch):
    monkeypatch.setattr("forethought.nodes.planning.program_run.BATCH", 3)
    desk = Desk()

    def confirm() -> int:
        return interrupt("Which?")

    text = "for n in range(10):\n    renew(n)\nrenew(confirm())"
    model = ScriptedModel([plan(code(1, text)), "end"])
    graph = create_plan_execute(model, [confirm, *desk.tools], checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    result = run(graph, Command(resume=99), THREAD)
    assert desk.renewed == [*range(10), 99] and result["report"]["usage"]["tool_calls"] == 12
    assert len(result["report"]["steps"][0]["steps"]) == 12


@pytest.mark.parametrize("pattern", ["plan_execute", "hybrid"])
def test_a_rewritten_program_does_not_repeat_its_changes(pattern):
    desk = Desk(fails_on=[3])
    mended = LATE + "for each in late:\n    if each != 3:\n        renew(each, weeks=2)"
    model = ScriptedModel([plan(code(1, RENEW_LATE)), plan(code(2, mended)), "the end"])
    result = run(PATTERNS[pattern](model, desk.tools))
    told = model.requests[1].text
    assert "line 3, `renew(loan_id=each)`" in told and "3 is reserved" in told
    assert 'E1/E2 renew {"loan_id": 1} = renewed 1' in told
    assert (desk.renewed, statuses(result)) == ([1, 5], {"E1": "failed", "E2": "done"})
    assert result["report"]["steps"][1]["steps"][1]["reused"] == "E1/E2"


def test_a_rewritten_program_does_not_build_on_its_own_change():
    prices = {"tea": 100, "rice": 200}

    @tool_options(read_only=True)
    def get_price(name: str) -> int:
        return prices[name]

    def set_price(name: str, price: int) -> None:
        prices[name] = price

    text = "for name in {}:\n    set_price(name, get_price(name) + 10)"
    first, second = text.format(["tea", "rize"]), text.format(["tea", "rice"])
    model = ScriptedModel([plan(code(1, first)), plan(code(2, second)), "the end"])
    run(create_plan_execute(model, [get_price, set_price]))
    assert prices == {"tea": 110, "rice": 210}


def test_tool_steps_that_replace_a_program_do_not_repeat_its_changes():
    desk, again = Desk(fails_on=[3]), plan(step(2, "renew", loan_id=1), step(3, "renew", loan_id=5))
    run(create_plan_execute(ScriptedModel([plan(code(1, RENEW_LATE)), again, "end"]), desk.tools))
    assert desk.renewed == [1, 5]


def test_ask_is_one_call_of_the_executor_that_sees_the_request():
    executor = ScriptedModel(["Hallo"])
    model = ScriptedModel([plan(code(1, "ask('Translate', {'mail': 'Hello'})"), answer="#E1")])
    result = run(create_rewoo(model, models={"executor": executor}), "Into German, please")
    assert answer(result) == "Hallo"
    assert all(t in executor.requests[0].text for t in ("Into German", '"Hello"', "Translate"))


def test_tools_are_called_by_names_that_python_lacks():
    def named(name):
        def tool(text: str = "") -> str:
            return name + text

        return StructuredTool.from_function(tool, name=name, description="Say the name.")

    tools = list(map(named, ["get-weather", "mail.send", "import", "sum"]))
    text = "[get_weather(), mail.send('!'), import_(), sum()]"
    assert only_step(text, tools)["result"] == ["get-weather", "mail.send!", "import", "sum"]


def test_a_plan_for_approval_shows_its_code_and_what_it_can_change():
    desk, model = Desk(), ScriptedModel([plan(code(1, RENEW_LATE)), "the end"])
    graph = create_plan_execute(model, desk.tools, approve_plan=True, checkpointer=InMemorySaver())
    (request,) = run(graph, config=THREAD)["__interrupt__"][0].value["action_requests"]
    assert "    for each in late:\n        renew(loan_id=each)\n" in request["description"]
    assert "list_loans (only reads), renew (changes things)" in request["description"]
    edited = {"name": "plan", "args": plan(code(1, "renew(4)"))}
    run(graph, decide({"type": "edit", "edited_action": edited}), THREAD, "ainvoke")
    assert desk.renewed == [4]


def test_a_goals_text_is_no_condition():
    desk, steps = Desk(), [goal(1, "Is it late?"), code(2, "if E1:\n    renew(1)")]
    model = ScriptedModel([plan(*steps), plan(reply="Sorry.")])
    run(create_rewoo(model, desk.tools))
    assert "even 'No'" in model.requests[1].messages[-1].text and desk.renewed == []


@pytest.mark.parametrize(
    "text",
    [
        "any(keep(n) for n in [0, 1, 2])",
        "all(keep(n) for n in [1, 0, 2])",
        "[any(n for n in []), all(n for n in []), next((n for n in []), 'none')]",
        "next(keep([a, b]) for a in [0, 1, 2] if keep(a) for b in keep([3, 4]))",
        "[next(n for n in n if any(keep(m) > 1 for m in [n, n])) for n in [[1, 2, 3], [4]]]",
        "any(found := keep(n) for n in [0, 5, 6]) and found",
    ],
)
def test_a_generator_stops_where_pythons_does(text):
    kept = []

    def keep(value: Any) -> Any:
        kept.append(value)
        return value

    in_python = eval(text, {"keep": keep}), kept.copy()
    kept.clear()
    assert (only_step(text, [keep])["result"], kept) == in_python


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("type = iter = 1\nkeep({'a': 1}.keys())", ["a"]),
        ("keep([range(2), map(str, [1])])", [[0, 1], ["1"]]),
        ("result = {'a': {'b': 1}.values()}", {"a": [1]}),
        ("{'a': 1}.items()", [["a", 1]]),
        ("keep('range(0, 2)')", "range(0, 2)"),
        ("parallel([keep(1)], [keep(n) for n in (2, 3)])", [[1], [2, 3]]),
        ("parallel({'a': keep(1)})", {"a": 1}),
        ("parallel(keep([1]))", [[1]]),
        ("parallel([(keep, 1)])", None),
        ("import re\nkeep(re.search('a', 'a'))", None),
        ("result = keep", None),
        ("if True:\n    return range(2)", [0, 1]),
        ("class A:\n    def __init__(self):\n        self.x = 1\nkeep([A()])", [{"x": 1}]),
    ],
)
def test_what_leaves_the_sandbox_is_data_and_never_a_repr(text, result):
    def keep(value: Any) -> Any:
        return value

    program = only_step(text, [keep])
    assert program.get("result") == result
    assert result or "is not data" in program["error"]


def test_a_tool_in_a_sort_key_fails_with_advice():
    assert "Use a comprehension" in only_step("sorted([1, 2], key=renew)", Desk().tools)["error"]


MENDED = "for each in (1, 5):\n    renew(each)"


@pytest.mark.parametrize("pattern", ["plan_execute", "hybrid"])
@pytest.mark.parametrize(
    "first", [code(1, RENEW_LATE), step(1, "renew", for_each=[1, 3], loan_id="#item")]
)
def test_a_look_between_a_failure_and_its_rewrite_repeats_no_change(pattern, first):
    desk, look = Desk(fails_on=[3]), plan(step(2, "list_loans", member="Pia"), more=True)
    script = [plan(first), look, plan(code(3, MENDED), more=True), plan(code(4, "renew(1)")), "end"]
    result = run(PATTERNS[pattern](ScriptedModel(script), desk.tools))
    # The last program follows finished work, so it means its call.
    assert (desk.renewed, reason(result)) == ([1, 5, 1], "done")


def test_a_rewritten_program_that_a_person_edits_repeats_no_change():
    desk, script = Desk(fails_on=[3]), [plan(code(1, RENEW_LATE)), plan(code(2, "1")), "end"]
    graph = create_plan_execute(
        ScriptedModel(script), desk.tools, approve_plan=True, checkpointer=InMemorySaver()
    )
    edit = {"type": "edit", "edited_action": {"name": "plan", "args": plan(code(2, MENDED))}}
    for given in (question(), decide(APPROVE), decide(edit)):
        result = run(graph, given, THREAD)
    assert (desk.renewed, reason(result)) == ([1, 5], "done")


def test_a_whole_number_is_the_same_argument_with_a_point():
    paid = []

    def pay(amount: float) -> None:
        paid.append(amount)

    script = [plan(code(1, "pay(5)\n[][0]")), plan(code(2, "pay(5.0)\npay(5.5)")), "end"]
    run(create_plan_execute(ScriptedModel(script), [pay]))
    assert paid == [5, 5.5]


def test_a_tool_step_can_repeat_a_replaced_programs_call_on_purpose():
    desk, again = Desk(fails_on=[3]), plan({**step(2, "renew", loan_id=1), "again": True})
    model = ScriptedModel([plan(code(1, RENEW_LATE)), again, "end", "end"])
    graph = create_plan_execute(model, desk.tools)
    made = run(graph)["report"]["plan"]
    assert desk.renewed == [1, 1]
    assert reason(run(graph, {**question(), "saved_plan": made})) == "done"


def test_a_failed_for_each_says_how_many_items_were_not_started():
    script = [plan(step(1, "renew", for_each=[1, 3, 5, 7], loan_id="#item")), plan(reply="No.")]
    model = ScriptedModel(script)
    run(create_plan_execute(model, Desk(fails_on=[3]).tools, limits=Limits(max_concurrency=1)))
    assert "1 of 4 items were done. 2 were not started." in model.requests[1].text


def test_a_tool_step_does_not_repeat_what_a_finished_program_did():
    desk, first = Desk(fails_on=[3]), plan(code(1, "renew(1)"), step(2, "renew", loan_id=3))
    again = plan(step(3, "renew", loan_id=1), step(4, "renew", loan_id=5))
    run(create_plan_execute(ScriptedModel([first, again, "end"]), desk.tools))
    assert desk.renewed == [1, 5]
