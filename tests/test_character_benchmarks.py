"""The benchmarks that count characters, on data of our own."""

import json
from dataclasses import replace

import pytest

from benchmarks import (
    bfcl_schemas,
    chain_characters,
    library_characters,
    nestful,
    nestful_characters,
)
from benchmarks.characters import is_for_planner
from benchmarks.stand_ins import ToolDescription
from tests.endpoint import Endpoint


def test_a_plan_costs_the_same_for_each_further_step():
    with Endpoint() as endpoint:
        runs = chain_characters.contenders(endpoint, tools=1, result_chars=100)
        added = {}
        for name in ("create_agent", "ReWOO"):
            short, middle, long = (runs[name](chain_characters.chain(n)) for n in (2, 4, 6))
            added[name] = (long.characters - middle.characters) / (
                middle.characters - short.characters
            )
        assert long.characters > sum(len(json.dumps(r["messages"])) for r in long.requests)
        assert added["ReWOO"] == pytest.approx(1) and added["create_agent"] > 1.2

        task = chain_characters.chain(1)
        astray = replace(task, steps=[replace(task.steps[0], planned={"page": "7"})])
        with pytest.raises(AssertionError, match="and not"):
            runs["ReWOO"](astray)


def test_gold_plans_are_read_skipped_and_asked_again(tmp_path):
    def spec(name, takes, gives):
        return {
            "name": name,
            "description": name,
            "query_parameters": {takes: {"type": "String", "required": True}},
            "output_parameters": {gives: {"type": "Number"}},
        }

    def task(field):
        calls = [
            {"name": "ship", "arguments": {"name": "Kestrel"}, "label": "var1"},
            {"name": "cargo", "arguments": {"key": f"$var1.{field}$"}, "label": "var2"},
            {"name": "var_result", "arguments": {"load": "$var2$"}},
        ]
        return {"input": "What cargo has the Kestrel?", "output": calls}

    specs = [spec("ship", "name", "number"), spec("cargo", "key", "tons")]
    (tmp_path / "own-spec.json").write_text(json.dumps(specs))
    (tmp_path / "own-data.json").write_text(json.dumps([task("number"), task("colour")]))
    (suite,) = nestful.read_suites(tmp_path)
    assert suite.skipped == {"a result's field that is not declared": 1}
    with Endpoint() as endpoint:
        bench = nestful_characters.bench_for(suite, endpoint, padding=0)
        runs = [bench.peer(), bench.rewoo(), bench.rewoo(saved=True), bench.rewoo(max_tools=1)]
        costs = [run(suite.tasks[0]) for run in runs]
    assert [len(cost.requests) for cost in costs] == [3, 2, 1, 3]
    assert nestful_characters.recall(suite.tasks, costs[-1:]) == ["50%", "100%"]


def test_every_accepted_form_of_a_gold_call_is_tried():
    forms = bfcl_schemas.accepted({"days": [2, "", "many"]})
    assert forms == [{"days": 2}, {}, {"days": "many"}]
    tide = ToolDescription("tide", "Tides.", {"properties": {"days": {"type": "integer"}}})
    found = bfcl_schemas.outcomes([tide], [("tide", args) for args in forms])
    assert [outcome for _, _, outcome in found] == ["run", "run", "refused"] * 3


def test_a_library_plans_only_what_has_not_recurred_and_a_cache_helps_the_peer_most():
    tasks = list(library_characters.stream(8, 1.0, 1))
    with Endpoint() as endpoint:
        peer, _, ours = library_characters.measure(endpoint, 20, tasks).values()
    assert [is_for_planner(cost.requests[0]) for cost in ours] == [True] + [False] * 7
    assert peer[-1].priced / peer[-1].characters < 0.5 < ours[-1].priced / ours[-1].characters
