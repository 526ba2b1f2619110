"""Large results stay out of prompts, and within reach. The model is scripted."""

import random

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import (
    PATTERNS,
    Limits,
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
    tool_options,
)
from forethought.testing import ScriptedModel, tool_call
from forethought.text.excerpts import Excerpt, Section
from forethought.tools.reader import read
from tests.helpers import (
    THREAD,
    answer,
    code,
    goal,
    is_cheap,
    plan,
    question,
    reason,
    results,
    run,
    statuses,
    step,
    stream,
)

FILLER = "The parties agree to the terms that follow. " * 375
CONTRACT = f"{FILLER}The termination fee is 4,200 euros. {FILLER}"
SEARCH = {"id": "E1", "search": "termination fee"}


@tool_options(read_only=True)
def contract() -> str:
    return CONTRACT


@tool_options(read_only=True)
def product(sku: str) -> dict:
    return {"text": FILLER[:8000], "stock": int(sku[1:]) * 7}


def writer():
    def write(content: str) -> str:
        written.append(content)
        return "saved"

    written = []
    return write, written


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_an_agent_searches_a_shortened_result(protocol):
    model = ScriptedModel(
        [tool_call("contract"), tool_call("read_result", **SEARCH), "Final Answer: 4,200"]
    )
    run(create_react(model, [contract], protocol=protocol))
    first, second, third = model.requests
    assert "read_result" not in first.text + str(first.tools)
    assert "read_result" in second.text + str(second.tools) and "4,200" not in second.text
    assert "fee is 4,200 euros" in third.messages[-1].text and is_cheap(model)


@pytest.mark.parametrize("pattern", ["rewoo", "plan_execute"])
def test_the_solver_searches_a_shortened_result_and_streams_only_its_answer(pattern):
    script = [plan(step(1, "contract")), {"tool": "read_result", "args": SEARCH}, "It is 4,200."]
    model = ScriptedModel(script)
    chunks = stream(PATTERNS[pattern](model, [contract]), question(), stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == "It is 4,200."
    assert "fee is 4,200 euros" in model.requests[-1].text and is_cheap(model)


def test_a_goal_step_reads_only_so_often():
    reads = [tool_call("read_result", id="#E1", offset=n) for n in (0, 16_000, 30_000)]
    model = ScriptedModel(
        [plan(step(1, "contract"), goal(2, "The fee in #E1"), answer="#E2"), *reads, "4200"]
    )
    assert answer(run(create_rewoo(model, [contract]))) == "4200"
    assert "4,200 euros" in model.requests[-1].text and "No more can" in model.requests[-1].text


def test_a_replanner_reads_and_its_plan_can_be_saved():
    script = [
        plan(step(1, "contract"), more=True),
        plan(step(2, "read_result", **SEARCH), answer="#E2"),
    ]
    model = ScriptedModel(script)
    result = run(create_plan_execute(model, [contract]))
    assert ["read_result(" in request.text for request in model.requests] == [False, True]
    again = run(
        create_rewoo(model, [contract]), {**question(), "saved_plan": result["report"]["plan"]}
    )
    assert "4,200" in answer(result) and answer(again) == answer(result)


def test_pages_cover_a_result_and_a_search_falls_back_to_words():
    pages = [
        read(CONTRACT, "", offset, 1120).partition("\n")[2] for offset in range(0, 34_000, 1000)
    ]
    assert "".join(pages) == CONTRACT
    assert "4,200" in read(CONTRACT, "the fee for cancelling", 0, 1000)
    assert "违约金" in read("甲" * 9000 + "违约金为五万元" + "乙" * 9000, "违约金是多少", 0, 1000)
    assert len(many := read(CONTRACT, "parties", 0, 1000)) <= 1000 and "go on with offset" in many


def test_a_pipeline_shows_the_solver_its_end():
    def grow(text: str) -> str:
        return FILLER[:8000]

    steps = [step(1, "contract"), *(step(n, "grow", text=f"#E{n - 1}") for n in range(2, 50))]
    model = ScriptedModel([plan(*steps, code(50, "len(E49) + 1")), "8001"])
    run(create_rewoo(model, [contract, grow]))
    assert "= 8001" in model.requests[-1].text and is_cheap(model)


def test_the_solver_sees_each_item_with_its_input():
    def skus() -> list:
        return [f"S{n}" for n in range(100)]

    model = ScriptedModel(
        [plan(step(1, "skus"), step(2, "product", for_each="#E1", sku="#item")), "end"]
    )
    run(create_rewoo(model, [skus, product]))
    lines = model.requests[-1].text.splitlines()
    for n in range(100):
        assert any(
            line.startswith(f"S{n} [{n}] = ") and f'"stock": {n * 7}' in line for line in lines
        )
    assert is_cheap(model)


def test_a_replanner_is_not_sent_the_whole_of_failed_arguments():
    def fail(text: str, copy: int) -> str:
        raise ValueError("too long")

    def failing(number):
        return step(number, "fail", for_each=list(range(number * 9)), text="#E1", copy="#item")

    model = ScriptedModel([plan(step(1, "contract"), failing(2)), plan(failing(3)), plan(), "end"])
    run(create_plan_execute(model, [contract, fail]))
    assert max(len(request.text) for request in model.requests) < 26_000
    assert "too long" in model.requests[2].text


def test_the_results_of_one_round_share_the_bound():
    model = ScriptedModel([[tool_call("product", sku=f"S{n}") for n in range(60)], "end"])
    run(create_react(model, [product]))
    assert len(model.requests[1].text) < 24_000 and '"stock": 413' in model.requests[1].text


@pytest.mark.parametrize("seed", range(20))
def test_sections_keep_to_their_room(seed):
    dice = random.Random(seed)

    def value():
        size = int(10 ** dice.uniform(0, 4))
        return dice.choice(["x" * size, list(range(size // 5)), {"a": "y" * size, "b": 1}])

    def section():
        return Section([Excerpt(value(), 8000, "= ") for _ in range(dice.choice([1, 3, 200]))])

    room = dice.randint(2000, 20_000)
    assert len(Section([section() for _ in range(dice.choice([1, 5, 30]))]).write(room)) <= room


def test_an_agent_hands_on_a_whole_result_and_approval_shows_it():
    write, written = writer()
    model = ScriptedModel([tool_call("contract"), tool_call("write", content="#E1"), "end"])
    graph = create_react(
        model, [contract, write], approve_tools=["write"], checkpointer=InMemorySaver()
    )
    (request,) = run(graph, config=THREAD)["__interrupt__"][0].value["action_requests"]
    run(graph, Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert written == [CONTRACT] == [request["args"]["content"]]
    assert len(model.requests[-1].text) < 10_000


@pytest.mark.parametrize(
    ("request_text", "first", "content", "expected"),
    [
        ("Save it", "contract", "Copy:\n#E1", [f"Copy:\n{CONTRACT}"]),
        ("Save it", "contract", "#E2 #E1E1E1 {{name}}", ["#E2 #E1E1E1 {{name}}"]),
        ("Save it", "contract", "{{'#'}}E1 {{E1}}", [f"#E1 {CONTRACT}"]),
        (
            "Save it",
            "contract",
            "{{input.a}} {{ E2 }} #E2 #E1",
            ["{{input.a}} {{ E2 }} #E2 " + CONTRACT],
        ),
        ("Save it", "seat", "#E1.row", ["B"]),
        ("Save it", "seat", "seat #E1", ["seat #E1"]),
        ("Book seat #E1", "seat", "#E1", ["#E1"]),
        ("Book seat #E1", "contract", "#E1", []),
        ("Save it", "contract", "The…[truncated: 25000 characters left out]…end", []),
    ],
)
def test_an_agents_text_is_a_reference_only_where_that_is_clear(
    request_text, first, content, expected
):
    def seat() -> dict:
        return {"row": "B"}

    write, written = writer()
    model = ScriptedModel([tool_call(first), tool_call("write", content=content), "end"])
    result = run(create_react(model, [contract, seat, write]), request_text)
    assert written == expected and reason(result) == ("done" if expected else "incomplete")


def test_a_name_from_an_earlier_turn_is_refused():
    write, written = writer()
    model = ScriptedModel(
        [tool_call("contract"), "Read.", tool_call("write", content="#E1"), "end"]
    )
    graph = create_react(model, [contract, write], checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    assert statuses(run(graph, "Save it", THREAD)) == {"E1": "failed"} and not written


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_the_agent_of_a_step_reads_and_hands_on_the_plans_results_and_its_own(way):
    write, written = writer()
    script = [
        plan(step(1, "contract"), goal(2, "Save #E1")),
        tool_call("product", sku="S2"),
        [tool_call("read_result", **SEARCH), tool_call("write", content="#E1")],
        tool_call("write", content="#E1001.stock"),
        "saved",
        "end",
    ]
    model = ScriptedModel(script)
    options = {"approve_tools": ["write"], "checkpointer": InMemorySaver()}
    graph = create_hybrid(model, [contract, product, write], limits=Limits(), **options)
    result = run(graph, config=THREAD, way=way)
    while "__interrupt__" in result:
        result = run(graph, Command(resume={"decisions": [{"type": "approve"}]}), THREAD, way)
    assert written == [CONTRACT, "14"] and results(result)["E2"] == "saved"
    assert "of #E1001]" in model.requests[2].text and "4,200" in model.requests[3].text


READ = '{"tool": "read_result", "args": {"id": "E1", "offset": 5}}'


@pytest.mark.parametrize("reads", [[READ] * 4, [f"I need more.\n```json\n{READ}\n```"]])
@pytest.mark.parametrize("by_goal", [True, False])
def test_a_request_to_read_is_never_taken_for_the_result(reads, by_goal):
    def fetch() -> str:
        return "word " * 9000

    first = step(1, "fetch")
    steps = plan(first, goal(2, "Sum up #E1"), answer="#E2") if by_goal else plan(first)
    result = run(create_rewoo(ScriptedModel([steps, *reads, "Words."]), [fetch]))
    assert result["messages"][-1].text == "Words."
