"""What ten times the text costs the readers of replies, in CPU time. Linear is 10.

python -m benchmarks.parsing_growth
"""

import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from forethought.models.answer_stream import AnswerStream
from forethought.parsing.drafts import find_drafts
from forethought.parsing.numbering import Earlier, checked_plan
from forethought.parsing.text_protocol import read_text_reply
from forethought.plan.binding import bind
from forethought.text import Unreadable
from forethought.text.labels import split_answer
from forethought.text.thinking import without_thinking
from forethought.tools.toolbox import Toolbox

_SMALL, _LARGE = 300, 3000


def look(key: str) -> str:
    """Look one thing up."""
    return key


SPECS = Toolbox([look]).specs


def agent(text: str, *, labelled: bool = True) -> None:
    read_text_reply(without_thinking(text), SPECS, cut_off=False, labelled=labelled)


def streamed(text: str) -> None:
    stream = AnswerStream((), {}, labelled=True)
    for start in range(0, len(text), 4):
        stream.feed(text[start : start + 4])


def planner(text: str) -> None:
    checked_plan(find_drafts(text, SPECS), SPECS, _LARGE, Earlier())


def query(text: str) -> None:
    bind({"sql": text}, {"sql": "values"}, lambda _: 1)


# What is read, the reader, and the text: its start, the part that repeats, and its end.
CASES: list[tuple[str, Callable[[str], object], str, str, str]] = [
    ("actions", agent, "", 'Action: look\nAction Input: {"key": "a"}\n', ""),
    ("actions with no input", agent, "", "Action: look\n", ""),
    ("actions, streamed", streamed, "", "Action: look\nAction Input: a\n", ""),
    ("thoughts, streamed", streamed, "", "Thought: I must look.\n", ""),
    ("actions in prose", partial(agent, labelled=False), "Notes\n", "Action: call Ada\n", ""),
    ("markup on one line", agent, "", "<tool_call>look(key='a')</tool_call>", ""),
    ("markup", agent, "", '<tool_call>{"name": "look", "arguments": "a"}</tool_call>\n', ""),
    ("JSON calls", agent, "", '{"name": "look", "arguments": {"key": "a"}}\n', ""),
    ("calls as code", agent, "", 'look(key="a")\n', ""),
    ("answer labels", split_answer, "", 'Final Answer: "a\n', ""),
    ("plan as JSON", planner, '{"steps": [', '{"tool": "look", "args": {"key": "a"}},', "]}"),
    ("plan as lines", planner, "", "Plan: Look.\n#E{n} = look[a]\n", ""),
    ("references", planner, "#E1 = look[a]\n#E2 = look[", "#E1.a $E1 ", "]"),
    ("references in a query", query, "select ", "{{E1}}, ", "1"),
]


def seconds(read: Callable[[str], object], text: str) -> float:
    def once() -> None:
        with suppress(Unreadable):
            read(text)

    return min(timeit.repeat(once, timer=time.process_time, number=1, repeat=3))


def main() -> None:
    print(f"| Reply | ms for {_SMALL} parts | ms for {_LARGE} | Ratio |\n|---|---|---|---|")
    for name, read, start, part, end in CASES:
        small, large = (
            seconds(
                read, start + "".join(part.replace("{n}", str(n + 1)) for n in range(size)) + end
            )
            for size in (_SMALL, _LARGE)
        )
        print(
            f"| {name} | {small * 1000:.1f} | {large * 1000:.1f} | {large / small:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
