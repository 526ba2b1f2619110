"""Choosing a profile, and what each server is sent under the small one."""

import pytest
from pydantic import BaseModel

from forethought import ConfigurationError, calculator, create_direct, create_react, create_rewoo
from forethought.testing import ScriptedModel
from tests.endpoint import Fail, Say
from tests.helpers import answer, plan, results, run

PROGRAM = '# sum\nresult = calculator(expression="2 + 2")'
FIELDS = {"grammar", "json_schema", "structured_outputs", "response_format"}


class Total(BaseModel):
    total: int


@pytest.fixture
def served(endpoint, monkeypatch):
    for prefix in ("VLLM", "LLAMACPP", "OLLAMA", "OPENAI"):
        monkeypatch.setenv(f"{prefix}_BASE_URL", endpoint.url)
    return endpoint


def constraints(endpoint):
    return [{key: body[key] for key in FIELDS & body.keys()} for body in endpoint.requests]


def test_any_model_can_have_the_small_prompts(mode):
    model = ScriptedModel([PROGRAM, "4"])
    result = run(create_rewoo(model, [calculator], profile="small"), way=mode)
    assert results(result) == {"E1": 4} and len(model.requests[0].messages) > 2


def test_a_profile_by_role_leaves_the_other_roles_alone():
    model = ScriptedModel([plan({"id": "E1", "goal": "Add 2 and 2"}), "4", "4"])
    run(create_rewoo(model, profile={"executor": "small"}))
    assert [len(request.messages) > 2 for request in model.requests] == [False, True, False]


def test_a_local_model_can_have_the_default_prompts(monkeypatch):
    model = ScriptedModel([plan(), "4"])  # it has no `extra_body`, which a grammar would need
    monkeypatch.setattr("forethought.models.catalog.open_local", lambda source: model)
    assert answer(run(create_rewoo("local", [calculator], profile="default"))) == "4"
    assert len(model.requests[0].messages) == 2


@pytest.mark.parametrize("protocol, tools", [(None, []), ("native", ["calculator"])])
def test_a_small_agent_writes_its_calls_unless_told_otherwise(protocol, tools):
    model = ScriptedModel(["Final Answer: 4"])
    run(create_react(model, [calculator], profile="small", protocol=protocol))
    assert model.requests[0].tools == tools


@pytest.mark.parametrize(
    "prefix, grammar, schema",
    [
        ("llamacpp", "grammar", "json_schema"),
        ("vllm", "structured_outputs", "structured_outputs"),
        ("ollama", None, "response_format"),
        ("openai", None, None),
    ],
)
def test_a_server_gets_the_constraints_that_it_takes(served, prefix, grammar, schema):
    served.script = [Say(PROGRAM), Say("Four."), Say('{"total": 4}')]
    graph = create_rewoo(f"{prefix}:m", [calculator], profile="small", response_format=Total)
    assert run(graph)["structured_response"] == Total(total=4)
    planner, solver, formatter = constraints(served)
    assert [next(iter(each), None) for each in (planner, formatter)] == [grammar, schema]
    assert ("root ::=" in str(planner)) == bool(grammar) and not solver
    assert ("total" in str(formatter)) == bool(schema)


def test_the_default_profile_sends_no_constraint(served):
    served.script = [plan(), Say("4")]
    run(create_rewoo("vllm:m", [calculator]))
    assert constraints(served) == [{}, {}]


def test_a_refused_grammar_is_left_out(served):
    served.script = [Fail(400, "Invalid grammar specification."), Say("Final Answer: 4")]
    assert answer(run(create_react("vllm:m", [calculator], profile="small"))) == "4"
    assert list(map(bool, constraints(served))) == [True, False]


@pytest.mark.parametrize("profile", ["tiny", {"planer": "small"}, {"planner": "large"}, 3])
def test_an_unknown_profile_is_named(profile):
    with pytest.raises(ConfigurationError, match="Unknown"):
        create_direct("local", profile=profile)
