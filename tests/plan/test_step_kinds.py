"""A kind of step is one module: this one is found, read, checked, run and reported."""

from typing import ClassVar

import pytest

from forethought import PATTERNS, ConfigurationError
from forethought.parsing import saved_plan
from forethought.plan import kinds as folder
from forethought.plan.kind import StepKind, kinds
from forethought.plan.references import substitute
from forethought.testing import ScriptedModel
from tests.helpers import PLANNING, plan, question, reason, results, run, statuses, step


class Shout(StepKind):
    fields: ClassVar = {"shout": str}
    advice = '- A step with "shout" gives that text in capitals.'

    def problems(self, step, known):
        return [] if step["shout"].strip() else ["there is nothing to shout."]

    async def run(self, step, run):
        text = substitute(step["shout"], run.results)
        return await run.compute(lambda: text.upper())


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "shout.py").write_text(f"from {__name__} import Shout\nKIND = Shout()")
    monkeypatch.setattr(folder, "__path__", [*folder.__path__, str(tmp_path)])
    for cached in (kinds, saved_plan._schema):
        cached.cache_clear()
    yield
    for cached in (kinds, saved_plan._schema):
        cached.cache_clear()


def crew() -> dict:
    return {"names": ["ada", "bo"], "size": 2}


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_planner_can_use_it(pattern, mode):
    each = {"id": "E3", "shout": "#item of #E2", "for_each": "#E1.names"}
    steps = plan(step(1, "crew"), {"id": "E2", "shout": "crew #E1.size"}, each)
    model = ScriptedModel([plan({"id": "E1", "shout": " "}), steps, "done"])
    result = run(PATTERNS[pattern](model, [crew]), way=mode)
    assert Shout.advice in model.requests[0].text
    assert "E1: there is nothing to shout" in model.requests[1].text
    assert results(result)["E3"] == ["ADA OF CREW 2", "BO OF CREW 2"] and reason(result) == "done"
    assert "crew #E1.size" in result["report"]["steps"][1]["goal"]


def test_what_it_raises_fails_the_step():
    model = ScriptedModel([plan(step(1, "crew"), {"id": "E2", "shout": "#E1.size"}), "no"])
    result = run(PATTERNS["rewoo"](model, [crew]))
    assert statuses(result)["E2"] == "failed" and reason(result) == "incomplete"


def test_a_saved_plan_can_use_it():
    graph = PATTERNS["rewoo"](ScriptedModel(["done"]), [crew])
    saved = {"version": 1, "steps": [{"id": "E1", "shout": "hi {{input.name}}"}]}
    given = question() | {"saved_plan": saved, "plan_inputs": {"name": "ada"}}
    assert results(run(graph, given)) == {"E1": "HI ADA"}
    saved["steps"][0]["tool"] = "crew"
    with pytest.raises(ConfigurationError, match="step of their own"):
        run(graph, given)
