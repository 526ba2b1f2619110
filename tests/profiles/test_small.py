"""How a small model is asked, and how its programs are read. The model here is scripted."""

from datetime import datetime

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import (
    Limits,
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
)
from forethought.profiles.small import examples
from forethought.testing import ScriptedModel
from tests.helpers import THREAD, answer, goal, plan, reason, results, run, statuses, step

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})
LOOK = "# ships\nships = fleet()\n..."
MOOR = '# moor\nmoor(ship_id=ships[0]["key"])'


def last(model, number=-1):
    return model.requests[number].messages[-1].text


@pytest.mark.parametrize(
    "reply",
    [
        '# Ada\nresult = search(query="Ada")',
        'search("Ada")',
        '```python\nresult = search("Ada")\n```',
        'Here it is:\n```\nresult = search("Ada")\n```\nThat searches.',
        plan(step(1, "search", query="Ada")),
        "Plan: look.\n#E1 = search[Ada]",
    ],
)
def test_a_plan_is_a_program_or_in_any_usual_layout(reply, tools, mode):
    model = ScriptedModel([reply, "The Tern."])
    result = run(create_plan_execute(model, tools, profile="small"), way=mode)
    assert results(result) == {"E1": [{"text": "Ada sails the Tern."}]}
    assert "Ada sails the Tern." in last(model) and "E1" not in last(model)


def test_a_program_reads_names_and_numbers_out_of_text(local, tools):
    code = '# Ada\nship = ask("Ada > which ship?", search(query="Ada"))\n'
    code += 'result = 2 * ask(f"Seats of {ship}?", search(query=ship))'
    model = local(code, "Tern", "1,200", "2400 seats.")
    assert results(run(create_rewoo("local", tools), "Twice the seats?")) == {"E1": 2400}
    assert '"Tern"' in model.grammars[1] and "Ada" not in model.grammars[1]
    assert '"1200"' in model.grammars[2]
    assert "Twice" not in last(model, 1)
    assert "Seats of Tern? 1,200" in last(model) and "sails" not in last(model)


def test_an_unknown_result_is_seen_first_and_stays_in_its_variable(local, tools, moored):
    model = local(LOOK, MOOR, "Moored the Tern.")
    result = run(create_plan_execute("local", tools))
    assert (moored, reason(result)) == (["S-41"], "done")
    *_, written, seen = (message.text for message in model.requests[1].messages)
    assert written == LOOK and seen.startswith('ships = [{"key": "S-41"')
    assert ["{1,6}" in grammar for grammar in model.grammars[:2]] == [True, False]
    assert 'Done: moor(ship_id="S-41") -> Moored.' in last(model) and "I " not in model.grammars[-1]


def test_a_pattern_that_plans_once_is_not_made_to_look(local, tools):
    model = local("# No.\npass", "Hello.")
    run(create_rewoo("local", tools))
    assert "{1,6}" not in model.grammars[0] and "\n..." not in model.requests[0].text


def test_a_continued_program_is_approved_and_resumed(local, tools, moored):
    local(LOOK, MOOR, "Moored.")
    options = {"approve_tools": ["moor"], "checkpointer": InMemorySaver()}
    paused = run(create_plan_execute("local", tools, **options), config=THREAD)
    assert paused["__interrupt__"] and not moored
    result = run(create_plan_execute("local", tools, **options), APPROVE, THREAD)
    assert (moored, reason(result)) == (["S-41"], "done")


def test_a_program_that_has_run_goes_back(local, tools):
    model = local(LOOK, LOOK.replace("# ships", "# again"), "pass", "The Tern.")
    assert run(create_plan_execute("local", tools))["report"]["usage"]["tool_calls"] == 1
    assert "has run already" in last(model, 2) and "Tern" in last(model)


def test_looking_for_ever_ends_at_the_limit(local, tools):
    local(*(f"# look\nships{n} = fleet()\n..." for n in range(3)), "No.")
    graph = create_plan_execute("local", tools, limits=Limits(max_iterations=3))
    assert reason(run(graph)) == "max_iterations"


def test_a_continued_program_does_not_repeat_a_change(local, tools, moored):
    local('# a\na = moor(ship_id="S-1")\n...', '# b\n[moor("S-1"), moor("S-2")]', "Both.")
    run(create_plan_execute("local", tools), "moor S-1 and S-2.")
    assert moored == ["S-1", "S-2"]


def test_a_mended_program_does_not_repeat_its_change(local, tools, moored):
    first = '# moor\nfor ship in fleet():\n    moor(ship_id=ship["key"])\nresult = ship["{}"]'
    model = local(first.format("title"), first.format("name"), "Tern.")
    result = run(create_plan_execute("local", tools))
    assert (moored, statuses(result)) == (["S-41"], {"E1": "failed", "E2": "done"})
    assert "KeyError" in last(model, 1) and '"name": "Tern"' in last(model, 1)
    assert "Not done" not in last(model) and last(model).count("Done: moor") == 1


def test_giving_up_after_a_failure_is_not_done(local, tools, moored):
    model = local('# moor\nmoor(ship_id="S-00")', "# It cannot be.\npass", "I could not.")
    assert (reason(run(create_plan_execute("local", tools))), moored) == ("incomplete", [])
    assert "Not done" in last(model) and examples.UNCHANGED in last(model)


def test_the_solver_is_told_why_nothing_was_changed(local, tools):
    code = '# if\nfor ship in fleet():\n    if ship["name"] == "Gull":\n        moor(ship_id="x")'
    model = local(code, "There is no Gull.")
    assert reason(run(create_rewoo("local", tools))) == "done"
    assert "Tern" in last(model) and examples.UNCHANGED in last(model)
    assert "opening" in model.grammars[-1]


@pytest.mark.parametrize("create", [create_rewoo, create_plan_execute, create_hybrid])
@pytest.mark.parametrize("nothing", ["# Nothing is asked.\npass", plan()])
def test_doing_nothing_is_an_answer(local, tools, create, nothing):
    model = local(plan() if create is create_hybrid else nothing, "Bye.")
    result = run(create("local", tools), "Thanks, that was everything.")
    assert (answer(result), reason(result), results(result)) == ("Bye.", "done", {})
    assert examples.NO_CALL in last(model)


def test_dates_need_no_import(local, tools):
    local("# day\nresult = str(date.today() + timedelta(days=1))", "Then.")
    result = run(create_rewoo("local", tools, now=datetime(2026, 2, 28)))
    assert results(result) == {"E1": "2026-03-01"}


@pytest.mark.parametrize("create", [create_react, create_plan_execute])
def test_the_prompt_is_the_same_for_any_tools_until_its_last_message(local, tools, create):
    nothing = ["Final Answer: Hi."] if create is create_react else ["pass", "Hi."]
    model = local(*nothing * 2)
    run(create("local", tools), "Good day")
    run(create("local", tools[::2]), "Hello")
    first, second = model.requests[0], model.requests[len(nothing)]
    assert first.messages[:-1] == second.messages[:-1]
    assert "Moor a ship" in first.messages[-1].text and "S-00" not in first.text


def test_a_rejected_program_is_shown_as_it_was_written(local, tools):
    model = local(LOOK, "pass", "Very well.")
    graph = create_plan_execute("local", tools, approve_plan=True, checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    run(graph, Command(resume={"decisions": [{"type": "reject", "message": "No {x}."}]}), THREAD)
    assert model.requests[1].messages[-2].text == LOOK and "No {x}." in last(model, 1)


def test_a_tool_known_only_by_name_is_described_before_it_runs(local, tools, moored):
    model = local("# moor\nmoor()", '# moor\nmoor(ship_id="S-41")', "Moored.")
    run(create_rewoo("local", tools, max_tools=1), "Search the notes, S-41")
    assert ["Moor a ship" in r.text for r in model.requests[:2]] == [False, True]
    assert moored == ["S-41"]


def test_an_agent_sees_its_step_with_short_results_and_not_the_request(local, tools):
    steps = plan(goal(1, "Which ship?"), goal(2, "Write about #E1"))
    model = local(steps, "Final Answer: Tern", "Final Answer: An ode.", "An ode.")
    run(create_hybrid("local", tools, now=False), "An ode, please.")
    assert last(model, 2).endswith("\n\nYour step: Write about Tern")
    assert "please" not in model.requests[2].text


def test_a_chinese_look_up_keeps_to_known_characters_and_a_repeating_agent_answers(local, tools):
    call = 'Thought: Look.\nAction: search\nAction Input: {"query": "周岚"}'
    model = local(call, call, "Final Answer: 燕鸥号")
    run(create_react("local", tools), "周岚的船叫什么？")
    assert ["鸥" in grammar for grammar in model.grammars] == [False, True, True]
    assert ["Action" in grammar for grammar in model.grammars] == [True, True, False]


@pytest.mark.parametrize(("asked", "offered"), [("Moor the Tern.", False), ("Moor S-41.", True)])
def test_an_agent_looks_for_an_id_first_and_is_told_if_it_changed_nothing(
    local, tools, asked, offered
):
    model = local(*["Thought: Look.\nAction: fleet\nAction Input: {}"] * 2, "Final Answer: No.")
    run(create_react("local", tools), asked)
    assert ["Action: moor" in grammar for grammar in model.grammars[:2]] == [offered, True]
    assert ["changed nothing" in last(model, n) for n in (1, 2)] == [False, True]
