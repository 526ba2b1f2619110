"""How the local model is asked, and how its plans are read. The model here is scripted."""

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import (
    Limits,
    calculator,
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
)
from forethought.profiles.small import dialogues
from forethought.profiles.small.copying import NUMBER, excerpt_rule, figure_rule
from forethought.profiles.small.outline import read_outline, subject_of
from forethought.testing import ScriptedModel
from forethought.tools.toolbox import Toolbox
from tests.helpers import THREAD, answer, reason, results, run, statuses

ASK_FOR_SHIP = 'Route: Ada > ship\nE1: Ada > which ship? -> search {"query": "Ada"}\n'


def search(query: str) -> str:
    return {"Ada": "Ada sails the Tern.", "Tern seats": "The Tern has 1,200 seats."}[query]


def fleet() -> dict:
    return {"ships": ["Ada", "Ada"], "flagship": "Ada"}


def depth(port: str) -> float:
    return 4.5


class Local(ScriptedModel):
    extra_body: dict = {}  # noqa: RUF012
    grammars: list = []  # noqa: RUF012

    def _next(self, messages, options):
        self.grammars.append(options.get("extra_body", {}).get("grammar"))
        return super()._next(messages, options)


@pytest.fixture
def local(monkeypatch):
    def script(*replies):
        model = Local(replies)
        monkeypatch.setattr("forethought.models.catalog.open_local", lambda _: model)
        return model

    return script


def test_a_question_is_a_call_and_a_reading_and_later_steps_get_the_answer(local):
    seats = 'E2: #E1 > how many seats? -> search {"query": "#E1 seats"}\n'
    twice = 'E3: -> calculator {"expression": "2 * #E2"}'
    model = local(ASK_FOR_SHIP + seats + twice, "Tern", "1,200", "2400 seats.")
    result = run(create_rewoo("local", [search, calculator]))
    assert list(results(result).items())[1::3] == [("E2", "Tern"), ("E5", 2400)]
    assert model.requests[2].messages[-1].text.endswith("answer: Tern > how many seats?")
    assert '"Tern"' in model.grammars[1] and "Ada" not in model.grammars[1]
    assert "[0-9]" in model.grammars[2]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        (
            "Which ships? -> fleet {}",
            'For each #item of #E1.ships: -> search {"query": "#item"}',
            2,
        ),
        ("Which ships? -> fleet {}", '-> search {"query": "#E1.flagship"}', 2),
        ('How deep? -> depth {"port": "a -> b {"}', '-> search {"query": "#E1"}', 2),
        ('-> search {"query": "Ada"}', "Sum up #E1.", 2),
        ('Who? -> search {"query": "Ada"}', "Sum up #E1.", 3),
        ('Who? -> search {"query": "Ada"}', '-> search {"query": "#E10"}', 2),
    ],
)
def test_a_result_is_read_only_where_a_later_step_needs_that(first, second, count):
    specs = Toolbox([search, fleet, depth]).specs
    assert len(read_outline(f"E1: {first}\nE2: {second}", specs).steps) == count


def test_a_replan_is_asked_for_in_the_same_form_and_builds_on_finished_steps(local):
    wrong = 'E2: -> search {"query": "#E1 crew"}'
    better = 'Route: seats\nE4: #E2 > seats? -> search {"query": "#E2 seats"}\nE5: Halve #E4'
    model = local(ASK_FOR_SHIP + wrong, "Tern", better, "1200", "600", "600 seats.")
    result = run(create_plan_execute("local", [search]))
    assert list(statuses(result).values()) == ["done", "done", "failed", "done", "done", "done"]
    assert results(result)["E4"] == "The Tern has 1,200 seats." and reason(result) == "done"
    assert '"steps"' not in model.requests[2].text and '"E4: "' in model.grammars[2]


def test_no_steps(local):
    local("No steps.", "Hello.")
    assert answer(run(create_rewoo("local", [search]))) == "Hello."


def test_an_agent_sees_the_request_only_if_its_step_does_not_stand_alone(local):
    steps = "Route: Ada > ship\nE1: Ada > which ship?\nE2: Write about #E1"
    model = local(steps, "Final Answer: Tern", "Final Answer: An ode.", "An ode.")
    run(create_hybrid("local", [search], now=False), "An ode to Ada's ship, please.")
    first, second = (request.messages[-1].text for request in model.requests[1:3])
    assert first == "Your step: Ada > which ship?"
    assert second == "Request: An ode to Ada's ship, please.\n\nYour step: Write about Tern"


def test_examples_are_turns_in_the_requests_language_and_a_repeating_agent_must_answer(local):
    call = 'Thought: 查\nAction: search\nAction Input: {"query": "Ada"}'
    model = local(call, call, "Final Answer: 燕鸥号")
    result = run(create_react("local", [search]), "她的船叫什么？")
    shown = [message.text for message in model.requests[0].messages]
    assert shown[1] == dialogues.AGENT["zh"][0][0] and "Action: search\n" in shown[2]
    assert ["Action" in grammar for grammar in model.grammars] == [True, True, False]
    assert len(result["messages"]) == 6


@pytest.mark.parametrize("dialogue", [dialogues.OUTLINE, dialogues.GOAL_OUTLINE])
def test_every_example_is_a_plan_that_can_be_read(dialogue):
    for _, written in [*dialogue["en"], *dialogue["zh"]]:
        assert len(read_outline(written, {}).steps) == written.count("\n")


@pytest.mark.parametrize("create", [create_rewoo, create_plan_execute, create_hybrid])
@pytest.mark.parametrize("greeting", ["Hello!", "你好"])
def test_the_planner_is_shown_that_a_greeting_needs_no_steps(local, create, greeting):
    model = local("No steps.", "Hi.")
    result = create("local", [search]).invoke({"messages": [("user", greeting)]})
    assert model.requests[0].messages[-2].text == "No steps."
    assert (answer(result), reason(result), results(result)) == ("Hi.", "done", {})


def test_a_longer_request_with_nothing_to_plan_is_answered_at_the_first_try(local):
    model = local("Route: None\nE1: None\nE2: None\nE3: None", "Bye.")
    thanks = {"messages": [("user", "Thanks, that is all I needed for today.")]}
    result = create_plan_execute("local", [search]).invoke(thanks)
    assert model.requests[0].messages[-2].text.startswith("Route: ")
    assert (answer(result), reason(result), results(result)) == ("Bye.", "done", {})


def test_a_runaway_plan_ends_one_line_past_the_limit_and_is_refused(local):
    model = local("Route: A\nE1: Who?\nE2: Who?\nE3: Who?", "No steps.", "Hi.")
    result = run(create_rewoo("local", [search], limits=Limits(max_plan_steps=2)))
    assert '"E3: "' in model.grammars[0] and '"E4: "' not in model.grammars[0]
    assert "max_plan_steps" in model.requests[1].messages[-1].text and answer(result) == "Hi."


def notes(query: str) -> list:
    return {
        "Ada": ["Ada sails the\nTern."],
        "Tern seats": ["The Tern was built in 2012.", "The Tern has 12 seats."],
        "Tern crew": ["The Tern has a crew."],
        "周岚": ["周岚的船是燕鸥号。"],
    }[query]


def looks_up(query):
    return f'Thought: Look.\nAction: search\nAction Input: {{"query": "{query}"}}'


NOTES = tool("search", description="Search the notes.")(notes)


def test_a_name_at_the_start_of_a_line_can_be_copied(local):
    seats = 'E2: #E1 > how many seats? -> search {"query": "#E1 seats"}'
    model = local(ASK_FOR_SHIP + seats, "Tern", "12 seats.")
    run(create_rewoo("local", [NOTES]))
    assert '"Tern"' in model.grammars[1]


def test_the_solver_gets_questions_and_answers_and_the_passage_behind_a_number(local):
    seats = 'E2: #E1 > how many seats? -> search {"query": "#E1 seats"}\n'
    twice = 'E3: -> calculator {"expression": "2 * #E2"}'
    model = local(ASK_FOR_SHIP + seats + twice, "Tern", "12", "24 seats.")
    run(create_rewoo("local", [NOTES, calculator]))
    told = model.requests[-1].messages[-1].text
    assert "Ada > which ship? Tern\n" in told and '"2 * 12"} = 24' in told
    assert "Tern > how many seats? 12 (The Tern has 12 seats.)" in told
    assert "#E" not in told and "sails" not in told and "2012" not in told


def test_the_solver_is_told_of_a_failed_step(local):
    model = local('E1: Bo > which ship? -> search {"query": "Bo"}', "I could not find it.")
    assert reason(run(create_rewoo("local", [search]))) == "incomplete"
    assert "FAILED" in model.requests[-1].text


def test_the_solver_gets_the_items_that_a_replaced_step_had_finished(local):
    each = 'E1: For each #item of ["Ada", "Tern"]: -> search {"query": "#item"}'
    model = local(each, 'E2: -> search {"query": "Tern seats"}', "The Tern, with 1,200 seats.")
    assert reason(run(create_plan_execute("local", [search]))) == "done"
    told = model.requests[-1].text
    assert "Ada sails the Tern." in told and "The Tern has 1,200 seats." in told


@pytest.mark.parametrize(
    ("first", "last", "count"),
    [
        ("Tern > how many seats?", "(Tern > how many seats? #E1) Which is larger?", 3),
        ("Has the Tern seats?", "(Has the Tern seats? #E1) Which is larger?", 3),
        ("Warm up the index", "Which is larger?", 2),
    ],
)
def test_an_answer_that_no_step_uses_goes_to_the_next_question(first, last, count):
    outline = f'E1: {first} -> search {{"query": "Tern seats"}}\nE2: Which is larger?'
    steps = read_outline(outline, Toolbox([search]).specs).steps
    assert steps[-1].goal == last and len(steps) == count


def test_chinese_is_held_to_the_characters_that_were_shown(local):
    model = local(looks_up("周岚"), "Final Answer: 燕鸥号")
    run(create_react("local", [NOTES]), "周岚的船叫什么？")
    before, after = model.grammars
    assert "岚" in before and "鸥" not in before and "鸥" in after
    assert r"answer ::= [^\x00]+" in after


@pytest.mark.parametrize(("asked", "held"), [("周岚的船叫什么？", True), ("Who is 周岚?", False)])
def test_a_plan_is_held_only_for_a_chinese_request(local, asked, held):
    model = local("No steps.", "?")
    run(create_rewoo("local", [NOTES]), asked)
    assert ("岚" in model.grammars[0]) == (r"\u3400" in model.grammars[0]) == held


def test_an_agent_searches_for_its_subject_and_copies_a_name_and_a_number(local):
    model = local(
        "E1: Ada > which ship?\nE2: #E1 > how many seats?\nE3: Calculate 2 * #E2",
        *(looks_up("Ada"), "Final Answer: Tern"),
        *(looks_up("Tern crew"), looks_up("Tern seats"), "Final Answer: 12"),
        *("Final Answer: 24", "24 seats."),
    )
    assert reason(run(create_hybrid("local", [NOTES]))) == "done"
    first, name, second, no_figure, number, free = model.grammars[1:7]
    assert r'"\"Ada"' in first and r'"\"Tern"' in second
    assert '::= "Tern"' in name and "Ada" not in name
    assert "Final Answer" not in no_figure and "Action: search" in no_figure
    assert '("12" | "2012" | ' in number
    assert r"answer ::= [^\x00]+" in free


def test_an_agent_that_compares_figures_in_hand_cannot_search(local):
    steps = "E1: Tern > how long?\nE2: Gull > how long?\nE3: Longer, Tern (#E1) or Gull (#E2)?"
    model = local(steps, *["Final Answer: 30"] * 2, "Final Answer: Neither", "Neither.")
    run(create_hybrid("local", [NOTES, calculator]))
    assert ["Action: search" in grammar for grammar in model.grammars[1:4]] == [True, True, False]
    assert "Action: calculator" in model.grammars[3] and "Final Answer" in model.grammars[3]


def test_an_agent_that_writes_up_results_can_neither_search_nor_give_up(local):
    steps = "E1: Ada > which ship?\nE2: Write a report on #E1"
    model = local(steps, "Final Answer: Tern", "Final Answer: A fine ship.", "A fine ship.")
    run(create_hybrid("local", [NOTES, calculator]))
    asking, writing = model.grammars[1:3]
    assert "Action: search" in asking and "Action: fail_step" in asking
    assert "search" not in writing and "fail_step" not in writing and "calculator" in writing


def test_a_rejected_outline_is_shown_as_lines(local):
    model = local(ASK_FOR_SHIP, "No steps.", "Very well.")
    graph = create_rewoo("local", [search], approve_plan=True, checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    rejection = {"type": "reject", "message": "No {searching}."}
    run(graph, Command(resume={"decisions": [rejection]}), THREAD)
    shown = model.requests[1].text
    assert 'E1: Ada > which ship?: search {"query": "Ada"}\n' in shown and "{searching}" in shown


def test_copying_leaves_room_for_longer_names_and_numbers_in_words():
    assert '"Annapolis"' in excerpt_rule("Ann lives in Annapolis.", without="Ann")
    assert figure_rule("It has twelve seats.") == figure_rule("有三十个座位") == NUMBER
    assert subject_of("Is 5 > 3?") is None
