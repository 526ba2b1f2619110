"""What sets apart the patterns that use no tools."""

import asyncio
import threading

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from examples import game_of_24
from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    ProviderError,
    calculator,
    create_cot,
    create_direct,
    create_plan_solve,
    create_self_discover,
    create_tree_of_thoughts,
)
from forethought.testing import ScriptedModel, tool_call
from forethought.text.labels import split_answer, vote_of
from forethought.text.lists import list_items
from tests.helpers import (
    THREAD,
    WITHOUT_TOOLS,
    answer,
    no_call,
    question,
    reason,
    role_in,
    run,
    stream,
)


def details(result):
    return result["report"]["details"]


@pytest.mark.parametrize("pattern", WITHOUT_TOOLS)
def test_tools_are_accepted_and_ignored(pattern):
    model = ScriptedModel(no_call(pattern))
    graph = PATTERNS[pattern](model, [calculator], approve_tools=["calculator"], approve_plan=True)
    assert (answer(result := run(graph)), reason(result)) == ("the end", "done")
    assert not any(request.tools or "calculator" in request.text for request in model.requests)
    assert "and ignored" in " ".join(PATTERNS[pattern].__doc__.split())


def test_direct_is_one_call_that_asks_for_no_reasoning(way):
    model = ScriptedModel(["42"])
    result = run(create_direct(model), way=way)
    assert (answer(result), result["report"]["steps"], details(result)) == ("42", [], {})
    assert "no reasoning" in model.requests[0].text


def test_a_call_is_no_answer():
    model = ScriptedModel([tool_call("calculator", expression="1"), "Final Answer: 1"])
    assert answer(run(create_cot(model))) == "1"


def test_cot_reports_its_reasoning_and_streams_only_its_answer():
    model = ScriptedModel(["Six sevens.\nThat is 42.\nFinal Answer: It is forty-two in all."])
    parts = stream(create_cot(model), question(), stream_mode=["messages", "values"])
    chunks = [part[0].text for mode, part in parts if mode == "messages"]
    assert "".join(chunks) == answer(parts[-1][1]) == "It is forty-two in all."
    assert details(parts[-1][1]) == {"reasoning": "Six sevens.\nThat is 42."}


@pytest.mark.parametrize(
    ("text", "thoughts", "said"),
    [
        ("Add them.\n**Final Answer:** 7", "Add them.", "7"),
        ("Add them.\n**Final Answer: 7**", "Add them.", "7"),
        ("Add them.\n### Final Answer\n$\\boxed{7}$", "Add them.", "7"),
        ("Final Answer: 6\nNo, wait.\nFinal answer: 7", "Final Answer: 6\nNo, wait.", "7"),
        ("Add them.\nAnswer: a\nb", "Add them.", "a\nb"),
        ("Add them. So the answer is 7.", "Add them.", "7."),
        ("相加。\n最终答案：７个", "相加。", "７个"),
        ("相加，所以答案是 7", "相加，", "7"),
        ("Add them.\n#### 7", "Add them.", "7"),
        ("It is \\boxed{7}.", "It is \\boxed{7}.", "7"),
        ("The answer isn't known.", "", "The answer isn't known."),
        ("Just prose.", "", "Just prose."),
    ],
)
def test_the_answer_is_found_however_it_is_marked(text, thoughts, said):
    assert split_answer(text) == (thoughts, said)


def test_reasoning_that_is_cut_off_is_never_given_as_the_answer():
    cut = AIMessage("First I add six and seven, and", response_metadata={"finish_reason": "length"})
    result = run(create_cot(ScriptedModel(lambda request: cut)))
    assert reason(result) == "bad_model_output" and "First" not in answer(result)


@pytest.mark.parametrize("as_given", [lambda each: each, lambda each: {"solver": each}])
def test_examples_make_cot_few_shot(as_given):
    model = ScriptedModel(["Final Answer: 4"])
    examples = [{"input": "1 + 1?", "output": "One and one.\nFinal Answer: 2"}]
    run(create_cot(model, examples=as_given(examples)))
    assert "1 + 1?\nOne and one." in model.requests[0].text


def test_self_consistency_takes_the_majority_of_samples_side_by_side(mode):
    together, said = (
        threading.Barrier(5, timeout=5),
        ["17", "$1,200", "17", "1200.0", "1200 dollars"],
    )

    def reply(request):
        together.wait()
        return f"Thinking.\nFinal Answer: {said.pop()}"

    result = run(create_cot(ScriptedModel(reply), samples=5), way=mode)
    assert vote_of(answer(result), "") == "1200.0" and reason(result) == "done"
    assert [vote["count"] for vote in details(result)["votes"]] == [3, 2]
    assert (details(result)["reasoning"], len(result["report"]["steps"])) == ("Thinking.", 5)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Oslo.", "**oslo**", True),
        ("The 3 boxes hold 18.", "18", True),
        ("一共１８个", "18", True),
        ("-18", "18", False),
        ("Route 3 is open", "Route 3 is closed", False),
        ("1/2", "1/3", False),
    ],
)
def test_votes_are_for_what_an_answer_says(one, other, same):
    assert (vote_of(one, "3 boxes?") == vote_of(other, "3 boxes?")) is same


@pytest.mark.parametrize(
    ("most", "ends"), [(5, "done"), (3, "max_model_calls"), (1, "max_model_calls")]
)
def test_samples_keep_to_the_limit(most, ends):
    model = ScriptedModel(lambda request: "Final Answer: 1")
    result = run(create_cot(model, samples=5, limits=Limits(max_model_calls=most)))
    assert (answer(result), reason(result), len(model.requests)) == ("1", ends, most)


def test_any_sample_may_make_the_last_call(mode):
    """Both ask again after both have begun, so the order in which they start cannot help."""
    together = threading.Barrier(2, timeout=5)

    def empty(request):
        together.wait()
        return ""

    for _ in range(5):
        model = ScriptedModel([empty, empty, "Final Answer: 1", "Final Answer: 1"])
        result = run(create_cot(model, samples=2, limits=Limits(max_model_calls=4)), way=mode)
        assert (answer(result), reason(result), len(model.requests)) == ("1", "done", 4)


def test_finished_samples_are_not_drawn_again_after_an_outage(mode):
    script = ["Final Answer: 1", "Final Answer: 2", ValueError("down"), "Final Answer: 2"]
    model = ScriptedModel(script)
    options = {"limits": Limits(max_concurrency=1), "checkpointer": InMemorySaver()}
    graph = create_cot(model, samples=3, **options)
    with pytest.raises(ProviderError):
        run(graph, config=THREAD, way=mode)
    assert (answer(run(graph, None, THREAD, mode)), len(model.requests)) == ("2", 4)


def test_the_one_call_forms_of_plan_and_solve():
    prompts = {}
    for variant in ("ps", "ps+"):
        model = ScriptedModel(["Plan: add.\n1 + 1 = 2\nFinal Answer: 2"])
        result = run(create_plan_solve(model, [calculator], variant=variant))
        assert (answer(result), result["report"]["pattern"]) == ("2", "plan_solve")
        assert details(result)["reasoning"].startswith("Plan: add.")
        prompts[variant] = model.requests[0].text
    for words in ("variable", "intermediate result"):
        assert words in prompts["ps+"] and words not in prompts["ps"]


def test_self_discover_hands_each_stage_to_the_next(mode):
    modules = ["Guess.", "Count.", "Draw it."]
    script = ["3, 2, 9", "- Draw the pens\n- Count the pens", {"drawing": "", "count": ""}]
    model = ScriptedModel([*script, '{"drawing": "||", "count": 2}\nFinal Answer: 2'])
    result = run(create_self_discover(model, modules=modules), way=mode)
    _, adapt, compose, solve = (request.text for request in model.requests)
    assert "- Draw it.\n- Count." in adapt and "Guess" not in adapt
    assert "- Draw the pens" in compose and '{"drawing": "", "count": ""}' in solve
    assert answer(result) == "2"
    assert details(result) == {
        "selected": ["Draw it.", "Count."],
        "adapted": ["Draw the pens", "Count the pens"],
        "structure": {"drawing": "", "count": ""},
        "reasoning": '{"drawing": "||", "count": 2}',
    }


def letters(request):
    """Proposes the last thought with a, b or c added, and answers with the last thought."""
    shown = request.messages[-1].text.partition("Steps so far:")[2].partition("\n\n")[0]
    last = shown.split()[-1] if shown else ""
    if role_in(request.messages[0].text) == "proposer":
        return "Here they are:\n" + "\n".join(f"{n}. {last}{x}" for n, x in enumerate("abcd", 1))
    if role_in(request.messages[0].text) == "evaluator":
        return f"Reason: 3 look fine.\n**Score:** {WORTH.get(last, 0)}/10"
    return f"Final Answer: {last}"


# The best first step leads nowhere, and the second best to the best end.
WORTH = {"a": 9, "b": 8, "aa": 2, "ab": 1, "bc": 7, "bca": 10}


async def worth_later(request, thoughts):
    await asyncio.sleep(0)
    return WORTH.get(thoughts[-1], 0) if request == "What is it?" else None


@pytest.mark.parametrize("scorer", [None, lambda thoughts: WORTH.get(thoughts[-1], 0), worth_later])
def test_a_wider_tree_finds_what_a_greedy_one_misses(scorer, mode):
    def search(breadth):
        model = ScriptedModel(letters)
        return run(
            create_tree_of_thoughts(model, breadth=breadth, depth=3, scorer=scorer), way=mode
        )

    assert answer(search(1)) == "aaa"
    result = search(2)
    assert (answer(result), details(result)["best_path"]) == ("bca", ["b", "bc", "bca"])
    tree = details(result)["tree"]
    assert (len(tree), sum(branch["kept"] for branch in tree)) == (3 + 6 + 6, 6)
    assert result["report"]["usage"]["model_calls"] == (6 if scorer else 21)


def test_branches_are_scored_side_by_side_and_one_that_fails_comes_last(mode):
    together = threading.Barrier(3, timeout=5)

    def scorer(thoughts):
        together.wait()
        return {"b": -5, "c": -7}[thoughts[-1]]

    result = run(create_tree_of_thoughts(ScriptedModel(letters), depth=1, scorer=scorer), way=mode)
    assert (answer(result), reason(result)) == ("b", "done")
    assert [step["error"] for step in result["report"]["steps"]][1] == "KeyError: 'a'"


def test_a_search_that_meets_a_limit_answers_from_its_best_branch():
    graph = create_tree_of_thoughts(ScriptedModel(letters), limits=Limits(max_model_calls=6))
    assert (answer(result := run(graph)), reason(result)) == ("a", "max_model_calls")


def test_the_game_of_24():
    choices = {
        "": ["4 + 9 = 13 (left: 10 13 13)", "13 - 9 = 4 (left: 4 4 10)", "9 + 9 = 18"],
        "13 - 9": ["4 + 4 = 8 (left: 8 10)", "10 - 4 = 6 (left: 4 6)"],
        "10 - 4": ["4 + 6 = 10", "4 * 6 = 25", "4 × 6 = 24 (left: 24)"],
    }

    def reply(request):
        shown = request.messages[-1].text.partition("Steps so far:")[2]
        if role_in(request.messages[0].text) != "proposer":
            return "Final Answer: (13 - 9) * (10 - 4)"
        return "\n".join(f"- {x}" for x in choices[[key for key in choices if key in shown][-1]])

    result = game_of_24.play([4, 9, 10, 13], ScriptedModel(reply), breadth=1)
    assert details(result)["best_path"] == [
        choices[""][1],
        choices["13 - 9"][1],
        choices["10 - 4"][2],
    ]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            "Plan:\n1. Add\n   - gently\n2) Halve 3.5\n\nThat is all.",
            ["Add\n- gently", "Halve 3.5"],
        ),
        ("**Step 1:** Add\n**Step 2: Halve**", ["Add", "Halve"]),
        ("第一步：相加\n（2）减半\n3、完成", ["相加", "减半", "完成"]),
        ("* a\n* -3 + 4", ["a", "-3 + 4"]),
        ("-3 is less\n1.5 is more\n**Bold** text", []),
    ],
)
def test_lists_are_read_as_models_write_them(text, items):
    assert list_items(text) == items


@pytest.mark.parametrize(
    ("pattern", "options", "words"),
    [
        ("cot", {"samples": 0}, "samples must be"),
        ("plan_solve", {"variant": "PS++"}, "'ps' or 'ps\\+'"),
        ("plan_solve", {"variant": "ps", "fallback": "react"}, "no steps"),
        ("self_discover", {"modules": "Think."}, "modules must be"),
        ("tree_of_thoughts", {"depth": 1.5}, "depth must be"),
        ("tree_of_thoughts", {"scorer": "local"}, "must be a function"),
        ("tree_of_thoughts", {"scorer": lambda: 1}, "one argument"),
        ("tree_of_thoughts", {"scorer": lambda thoughts: "high"}, "must return a number"),
    ],
)
def test_a_wrong_argument_is_named(pattern, options, words):
    with pytest.raises(ConfigurationError, match=words):
        run(PATTERNS[pattern](ScriptedModel(letters), **options))


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Score: 2\nReason: It claims score = 9.", 2),
        ('Reason: {"score": 9} is wrong.\nScore: 1', 1),
        ("Score: 5, at first sight.\nFinal score: 8", 8),
        ("Score: -5", None),
    ],
)
def test_a_score_is_not_taken_from_its_reason(reply, score):
    model = ScriptedModel(["- Go on", reply, "end"])
    result = run(PATTERNS["tree_of_thoughts"](model, depth=1, limits=Limits(max_repairs=0)))
    assert result["report"]["details"]["tree"][0]["score"] == score


@pytest.mark.parametrize(
    ("asked", "answers"),
    [
        ("Which is colder?", ["Riga, by 3 degrees", "Oslo, by 3 degrees", "Oslo is, by 3 degrees"]),
        ("哪个冷？", ["里加冷3度", "奥斯陆冷3度", "奥斯陆冷3度"]),
        ("2 heads in 3 flips?", ["2/8", "3/8", "3/8"]),
    ],
)
def test_a_minority_does_not_win_by_sharing_a_number(asked, answers):
    graph = PATTERNS["cot"](ScriptedModel(answers), samples=3, limits=Limits(max_concurrency=1))
    assert answer(run(graph, asked)) == answers[1]
