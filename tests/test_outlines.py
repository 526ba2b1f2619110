"""How the local model is asked, and how its plans are read. The model here is scripted."""

import pytest

from forethought import calculator, create_hybrid, create_plan_execute, create_react, create_rewoo
from forethought.plan.outline import read_outline
from forethought.prompts import dialogues
from forethought.testing import ScriptedModel
from forethought.tools.toolbox import Toolbox
from tests.helpers import answer, reason, results, run, statuses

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
    run(create_hybrid("local", [search]), "An ode to Ada's ship, please.")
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
