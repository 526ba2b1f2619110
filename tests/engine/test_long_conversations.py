"""Threads that outgrow the model's window."""

import itertools
import re

import pytest
from langchain.agents.middleware import PIIMiddleware
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from forethought import PATTERNS, Limits, calculator, create_react
from forethought.models.window import Window
from forethought.testing import ScriptedModel
from tests.helpers import MAIN, THREAD, TRAITS, no_call, one_call, reason, run

WINDOW = 6000
FILLER = " and so on" * 40


class Narrow:
    """A model that refuses more than `window` tokens, of four characters each."""

    def __init__(self, script, *, window=WINDOW, told="profile"):
        self.replies, self.window, self.told = itertools.cycle(script), window, told
        self.refused, self.taken = 0, []
        profile = {"max_input_tokens": window} if told == "profile" else None
        self.model = ScriptedModel(self.reply, profile=profile)

    def reply(self, request):
        if (tokens := len(request.text) // 4) > self.window:
            self.refused += 1
            numbers = f"prompt is too long: {tokens} tokens > {self.window} maximum"
            return ContextOverflowError(numbers if self.told == "numbers" else "too long")
        self.taken.append(request.text)
        reply = next(self.replies)
        return reply(request) if callable(reply) else reply


def history(turns):
    said = ((HumanMessage(f"<{n}>{FILLER}"), AIMessage(f"Yes{FILLER}")) for n in range(turns))
    return [message for turn in said for message in turn]


def turn(graph, number, earlier=(), way="invoke"):
    result = run(graph, {"messages": [*earlier, ("user", f"<{number}>{FILLER}")]}, THREAD, way)
    assert reason(result) == "done"
    return result


def numbers_in(text):
    return [int(number) for number in re.findall(r"<(\d+)>", text)]


def note_numbers(request):
    """A summary that keeps the first turn's number and the last one's."""
    numbers = numbers_in(request.text)
    return f"From <{numbers[0]}> to <{numbers[-1]}>."


@pytest.mark.parametrize("pattern", TRAITS)
def test_a_known_window_is_never_passed(pattern):
    narrow = Narrow(no_call(pattern))
    result = turn(PATTERNS[pattern](narrow.model), 300, history(300))
    assert narrow.refused == 0 and len(result["messages"]) == 602
    assert all(numbers_in(text)[-10:] == list(range(291, 301)) for text in narrow.taken)


@pytest.mark.parametrize("pattern", MAIN)
@pytest.mark.parametrize(("told", "turns"), [("numbers", 300), ("nothing", 35)])
def test_one_refusal_teaches_the_window(pattern, told, turns, mode):
    narrow = Narrow(one_call(pattern, "calculator", expression="1"), told=told)
    graph = PATTERNS[pattern](narrow.model, [calculator], checkpointer=InMemorySaver())
    turn(graph, turns, history(turns), mode)
    turn(graph, turns + 1, history(40), mode)
    assert narrow.refused == 1


def test_a_thread_of_any_length_is_answered_when_refusals_name_no_limit():
    narrow = Narrow(["ok"], told="nothing", window=2000)
    graph = create_react(narrow.model, checkpointer=InMemorySaver())
    turn(graph, 1000, history(1000))
    refused = narrow.refused
    turn(graph, 1001)
    assert narrow.refused == refused > 3


@pytest.mark.parametrize("pattern", ["react", "direct"])
def test_most_requests_begin_as_the_one_before(pattern):
    narrow = Narrow([f"Yes{FILLER}"])
    graph = PATTERNS[pattern](narrow.model, now=False)
    for length in range(40, 64):
        turn(graph, length, history(length))
    starts = [numbers_in(text)[0] for text in narrow.taken]
    assert starts == sorted(starts) and 1 < len(set(starts)) <= 7
    assert min(map(len, narrow.taken)) > WINDOW * 4 / 2


@pytest.mark.parametrize(
    ("said", "room"),
    [
        ("maximum context length is 8000 tokens. However, your messages resulted in 16000", 9000),
        (
            "maximum context length is 9000 tokens. However, you requested 17000 tokens (16000 in "
            "the messages, 1000 in the completion)",
            9000,
        ),
        ("prompt is too long: 16000 tokens > 8000 maximum", 9000),
        ("input token count (16000) exceeds the maximum number of tokens allowed (8000)", 9000),
        ("request (16000 tokens) exceeds the available context size (8000 tokens)", 9000),
        ("exceed the configured limit of 8,000 tokens. Your messages resulted in 16,000", 9000),
        ("Range of input length should be [1, 10000]", 8100),
    ],
)
def test_a_refusals_numbers_are_read(said, room):
    window = Window()
    window.refused(20_000, ValueError(said), again=False, is_measured=True)
    assert window.room == pytest.approx(room)


def test_a_provider_that_counts_more_gets_less_before_it_refuses():
    window = Window(10_000)
    window.counted(4000, 3000)
    assert window.room == 9000
    window.counted(4000, 6000)
    assert window.room == pytest.approx(6000)


def test_a_refused_file_teaches_nothing():
    model = ScriptedModel([ContextOverflowError("too long"), "ok", "ok"])
    pdf = {"type": "file", "base64": "QUJD", "mime_type": "application/pdf"}
    graph = create_react(model)
    turn(graph, 20, [*history(20), HumanMessage([pdf]), AIMessage("Read.")])
    turn(graph, 20, history(20))
    assert numbers_in(model.requests[-1].text) == list(range(21))


@pytest.mark.parametrize("pattern", TRAITS)
def test_what_is_dropped_is_summarised_once_and_kept(pattern):
    narrow, summarizer = Narrow(no_call(pattern)), ScriptedModel(note_numbers)
    options = {"models": {"summarizer": summarizer}, "checkpointer": InMemorySaver()}
    turn(PATTERNS[pattern](narrow.model, **options), 100, history(100))
    calls = len(summarizer.requests)
    turn(PATTERNS[pattern](narrow.model, **options), 101)
    assert len(summarizer.requests) == calls and narrow.refused == 0
    for text in narrow.taken:
        first, last, *whole = numbers_in(text)
        assert first == 0 and whole == list(range(last + 1, whole[-1] + 1))
    read = [n for each in summarizer.requests for n in re.findall(r"User: <(\d+)>", each.text)]
    assert read == list(map(str, range(last + 1)))


@pytest.mark.parametrize("pattern", MAIN)
def test_the_turn_that_is_refused_has_the_summary_and_it_is_redacted(pattern, mode):
    narrow = Narrow(one_call(pattern, "calculator", expression="1"), told="numbers")
    small = Narrow([note_numbers], window=2500, told="nothing")
    options = {"models": {"summarizer": small.model}, "middleware": [PIIMiddleware("email")]}
    earlier = history(50)
    earlier[0].content += " ada@example.org"
    result = turn(PATTERNS[pattern](narrow.model, [calculator], **options), 50, earlier, mode)
    assert narrow.refused == 1 and all("From <0> to" in text for text in narrow.taken)
    assert small.refused and not any("example.org" in text for text in small.taken)
    assert result["report"]["usage"]["model_calls"] == len(narrow.taken) + len(small.taken)


def test_the_summary_is_kept_in_a_parents_messages():
    summarizer = ScriptedModel(note_numbers)
    ours = create_react(Narrow(["ok"]).model, models={"summarizer": summarizer})
    parent = StateGraph(MessagesState).add_node("ours", ours).add_edge(START, "ours")
    graph = parent.compile(checkpointer=InMemorySaver())
    graph.invoke({"messages": [*history(40), ("user", "One.")]}, THREAD)
    calls = len(summarizer.requests)
    graph.invoke({"messages": "Two."}, THREAD)
    assert len(summarizer.requests) == calls > 0


@pytest.mark.parametrize("reply", ["", note_numbers])
def test_a_summary_that_fails_or_takes_many_calls_does_not_cost_the_answer(reply):
    narrow, summarizer = Narrow(["ok"]), ScriptedModel([reply] * 2)
    options = {"models": {"summarizer": summarizer}, "limits": Limits(max_model_calls=8)}
    turn(create_react(narrow.model, **options), 300, history(300))
    assert narrow.refused == 0 and numbers_in(narrow.taken[0])[-2:] == [299, 300]
