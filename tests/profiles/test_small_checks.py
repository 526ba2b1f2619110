"""What keeps a small model from a wrong change or a false answer. The model here is scripted."""

from datetime import datetime

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from forethought import Limits, create_plan_execute, create_react, create_rewoo, tool_options
from forethought.profiles.small import mentions
from forethought.profiles.small.precautions import up_to_a_look, with_case_ignored
from forethought.testing import ScriptedModel
from tests.helpers import THREAD, answer, reason, results, run

MOOR = '# Task: moor it.\nmoor(ship_id="S-41")'
ACTION = 'Thought: Moor.\nAction: moor\nAction Input: {"ship_id": "S-41"}'
NOT_ASKED = {"Tool: moor": "No"}
DENIAL = '"I " ("did" | "could")'


@tool_options(read_only=True)
def arrivals() -> list[dict]:
    """The ships that have come."""
    return [{"key": "S-41", "name": "Tern", "at": 9}, {"key": "S-52", "name": "Gull", "at": 4}]


def told(model, number):
    return model.requests[number].messages[-1].text


def test_a_program_with_a_tool_that_is_not_asked_for_never_runs(local, tools, moored, mode):
    model = local(MOOR, MOOR, "I did not paint it.", objections=NOT_ASKED)
    result = run(create_plan_execute("local", tools), "Paint S-41.", way=mode)
    assert (moored, reason(result), len(model.questions)) == ([], "done", 1)
    assert "does not ask for what moor does" in told(model, 1)
    assert DENIAL in model.grammars[-1]


def test_an_agent_loses_a_tool_that_is_not_asked_for(local, tools, moored):
    model = local(ACTION, "Final Answer: I did not paint it.", objections=NOT_ASKED)
    assert reason(run(create_react("local", tools), "Paint S-41.")) == "done"
    assert ["Action: moor" in grammar for grammar in model.grammars] == [True, False]
    assert not moored and DENIAL in model.grammars[1]


def test_the_question_quotes_what_a_short_reply_refers_to(local, tools, moored):
    model = local(MOOR, "Moored.")
    said = [HumanMessage("Where is S-41?"), AIMessage("Outside. Moor it?"), HumanMessage("Yes.")]
    create_plan_execute("local", tools).invoke({"messages": said})
    assert moored == ["S-41"] and "Moor it?" in model.questions[0]


@pytest.mark.parametrize(("kind", "made"), [("Information", ["S-41"]), ("Action", [])])
def test_among_unmarked_tools_a_look_up_need_not_be_asked_for(local, tools, moored, kind, made):
    local(MOOR, "pass", "No.", objections={"this tool does?": "No", "tool is it?": kind})
    run(create_rewoo("local", tools[2:]), "Paint S-41.")
    assert moored == made


@pytest.mark.parametrize(
    "options", [{"guard_values": False}, {"approve_tools": ["moor"]}, {"approve_plan": True}]
)
def test_no_question_is_put_without_the_guard_or_where_a_person_decides(local, tools, options):
    model = local(MOOR, "Moored.", objections=NOT_ASKED)
    graph = create_rewoo("local", tools, checkpointer=InMemorySaver(), **options)
    run(graph, "Paint S-41.", THREAD)
    assert not model.questions


def test_no_question_is_put_to_a_server_that_enforces_no_grammar(tools, moored):
    run(create_rewoo(ScriptedModel([MOOR, "Moored."]), tools, profile="small"), "Paint S-41.")
    assert moored == ["S-41"]


def test_an_agent_that_claims_a_change_is_sent_back(local, tools):
    replies = "Final Answer: It is moored now.", "Final Answer: I did not moor it."
    model = local(*replies, objections={"moored now": "Yes"})
    assert answer(run(create_react("local", tools), "Moor S-41.")) == "I did not moor it."
    assert "Nothing has been changed" in told(model, 1) and DENIAL in model.grammars[1]


@pytest.mark.parametrize(
    ("program", "denies"),
    [("# Task: paint.\npass", True), ("# Task: count.\nresult = 2", False), ("# Hi.\npass", False)],
)
def test_a_task_that_changed_nothing_is_answered_with_a_denial(local, tools, program, denies):
    model = local(program, "No.")
    run(create_plan_execute("local", tools))
    assert (DENIAL in model.grammars[-1]) == denies


def test_a_report_has_only_figures_that_were_given_and_keeps_to_chinese(local, tools):
    model = local('# Task: moor.\nmoor(ship_id="S-41", day="2026-03-01")', "已停靠。")
    run(create_rewoo("local", tools), "把 S-41 停靠好。")
    assert all(f'"{figure}"' in model.grammars[-1] for figure in ("41", "2026", "03", "3"))
    assert '"42"' not in model.grammars[-1] and model.grammars[-1].startswith(r"root ::= [\u4e00")


@pytest.mark.parametrize(
    ("choice", "made"),
    [
        ("ship = ships[-1]", []),
        ("ship = arrivals()[0]", []),
        ('ship = [s for s in ships if s["at"]][-1]', []),
        ('ship = ships[1]\nletter = ship["name"][0]', ["S-52"]),
        ('ships = sorted(ships, key=lambda s: s["at"])\nship = ships[0]', ["S-52"]),
        ('ships = [s for s in ships if s["name"] == "TERN"]\nship = ships[0]', ["S-41"]),
    ],
)
def test_a_change_does_not_choose_among_several_by_place(local, tools, moored, choice, made):
    model = local(f'# Task\nships = arrivals()\n{choice}\nmoor(ship_id=ship["key"])', "So.")
    run(create_rewoo("local", [arrivals, tools[2]]))
    assert moored == made and ("Choose by a field" in told(model, -1)) == (not made)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("a = f()\nb = f(x=1)\nfor c in a:", "a = f()\nb = f(x=1)\n..."),
        ('a = f()\nb = f(x=a["id"])\n...', "a = f()\n..."),
        ("n = 2\na = f()\ng(a[0])", "n = 2\na = f()\n..."),
        ("a = f()\nb = f()\nresult = [a, b]", None),
        ("a = f()\nresult = []", "a = f()\n..."),
        ("a = f()\nresult = [a]\ng(1)", "a = f()\n..."),
        ("result = f()", None),
        ("for a in g():\n    b = f()\n    g(b)", None),
    ],
)
def test_a_program_is_cut_where_it_would_guess_at_a_result(written, kept):
    assert up_to_a_look(written, ["f"]) == (kept or written)


@pytest.mark.parametrize(
    ("asked", "missing"),
    [
        ("Moor S-41 for Ada Finch.", "Ada Finch"),
        ("Moor S-41 if it has over 30 tons.", "30"),
        ("Moor S-41 on Friday at 14:00, for 3 days, at 10% off.", None),
    ],
)
def test_a_change_that_leaves_something_out_goes_back_once(local, tools, moored, asked, missing):
    model = local(*[MOOR] * (2 if missing else 1), "Moored.")
    run(create_rewoo("local", tools), asked)
    assert moored == ["S-41"] and (f"names {missing}," in told(model, 1)) == bool(missing)


def test_an_agents_first_change_goes_back_for_a_name(local, tools, moored):
    model = local(ACTION, ACTION, "Final Answer: Moored.")
    run(create_react("local", tools), "Moor S-41 for Ada, if it has over 30 tons.")
    assert moored == ["S-41"] and "names Ada," in told(model, 1)


@pytest.mark.parametrize(
    ("asked", "dates"),
    [
        ("Tomorrow?", '"Tomorrow" is 2026-03-11.'),
        ("On Friday", '"Friday" is 2026-03-13 (if past, 2026-03-06).'),
        ("下周一呢？", '"下周一" is 2026-03-16'),
        ("All of last month", '"last month" is 2026-02-01 to 2026-02-28.'),
        ("Friday next week", '"next week" is 2026-03-16 to 2026-03-22.'),
        ("Due in April", '"April" is 2026-04-01 to 2026-04-30.'),
        ("二月份花了多少？", '"二月" is 2026-02-01 to 2026-02-28.'),
        ("In 2020, in March 2021, in September, 2021年3月, 4 个月", None),
        ("On 2026-03-12", None),
        ("The last day of March, or the last week of June", None),
        ("BLACK FRİDAY, THİS week", None),
    ],
)
def test_the_days_that_a_request_names_are_worked_out(local, tools, asked, dates):
    model = local("pass", "No.")
    run(create_rewoo("local", tools, now=datetime(2026, 3, 10)), asked)
    assert f"Dates: {dates}" in told(model, 0) if dates else "Dates:" not in told(model, 0)


def test_a_day_or_a_share_is_no_id():
    said = ["Raise it by 10% on 3 May at 9 am", "Close 7", "Ask ada_f"]
    assert list(map(mentions.may_hold_an_id, said)) == [False, True, True]


def test_after_a_chain_of_facts_the_solver_reads_the_passages(local, tools):
    model = local('# Ada\nresult = ask("Ada > which ship?", search(query="Ada"))', "Tern", "Tern.")
    assert results(run(create_rewoo("local", tools[:1]))) == {"E1": "Tern"}
    assert "Source: Ada sails the Tern." in told(model, -1)


def test_a_fact_from_another_tool_reaches_the_solver(local, tools):
    code = '# Ada\na = ask("Ada > ship?", search(query="Ada"))\nresult = ask("Key?", fleet())'
    model = local(code, "Tern", "S-41", "S-41.")
    run(create_rewoo("local", tools[:2]))
    assert "Answer: S-41" in told(model, -1)


@pytest.mark.parametrize(("text", "seen"), [("NOTES.txt", ""), ("Tern", '{"name": "Tern"}')])
def test_case_counts_in_a_file_name_and_in_what_was_seen(text, seen):
    code = f'a = row["name"] == "{text}"'
    assert with_case_ignored(code, seen) == code


def test_an_agent_may_tell_of_an_earlier_turns_change(local, tools):
    local(ACTION, "Final Answer: Done.", "Final Answer: Yes, moored.", objections={"Yes,": "Yes"})
    graph = create_react("local", tools, checkpointer=InMemorySaver())
    run(graph, "Moor S-41.", THREAD)
    assert answer(run(graph, "Did you moor it?", THREAD)) == "Yes, moored."


def test_an_answer_stands_if_no_call_is_left_to_check_it(local, tools):
    local("Final Answer: Hello.")
    result = run(create_react("local", tools, limits=Limits(max_model_calls=2)), "Hi")
    assert (answer(result), reason(result)) == ("Hello.", "done")


def test_a_refused_tool_after_another_change_does_not_end_in_done(local, tools, moored):
    def notify(text: str) -> str:
        """Tell the harbour master."""

    again = ['# Tell.\nnotify(text="In.")'] * 3
    local(f"{MOOR}\nships = fleet()\n...", *again, "Moored.", objections={"Tool: notify": "No"})
    result = run(create_plan_execute("local", [*tools, notify]), "Moor S-41, and say so.")
    assert moored == ["S-41"] and reason(result) != "done"
