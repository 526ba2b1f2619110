"""A plan as a list of questions, which a small model writes far better than JSON.

`E1: Fir School > which head? -> search {"query": "Fir School"}` is two steps: the call, and a model
that answers the question from its result. `#E1` is that answer.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from forethought.parsing.calls import read_args
from forethought.parsing.drafts import Draft, Drafts
from forethought.plan.records import title
from forethought.plan.references import replace_shown
from forethought.plan.tool_spec import Specs
from forethought.profiles.default import PlanFormat
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value, read_whole

KEEP, NO_STEPS = "Keep the plan.", "No steps."
ANSWER_FROM = "From #{source}, answer: {question}"

_RULES = """\
First write the route from what the request names to what it asks for. Then write one step a \
line, for each link of that route. Each asks a simple question about one fact of one thing.
- #E1 stands for the answer to E1.
- Where the request describes a thing and does not name it, first ask for its name.
- The last step gives what the request asks for.
{tools}- "For each #item of #E1: " before a question repeats it for a list.
- If no tool is needed at all, write: No steps."""
_TOOL_RULE = (
    '- After "->" comes the tool that answers it. A step that only compares or writes has no '
    "tool.\n"
)

_ROUTE = re.compile(r"\ARoute: .*\n")  # only there to make the model think
_LINE = re.compile(r"(?P<label>E[0-9]+): (?P<question>.*?)(?: ?-> (?P<tool>\S+) (?P<rest>\{.*))?")
_EACH = re.compile(r"For each #item of (?P<source>#E[0-9]+\S*?|\[.*?\])[:：] ?(?P<question>.*)")
_READING = re.compile(ANSWER_FROM.format(source="(E[0-9]+)", question="(.+)"), re.DOTALL)
_USED = re.compile(r"#(E[0-9]+)")
_NEEDED_WHOLE = re.compile(r"#(E[0-9]+)(?:\.[^\W\d]|\[)|#item of #(E[0-9]+)\b")
_SHORT = re.compile(r"[^\n#{\[]{1,60}")
_WORD = re.compile(r"[a-z]+|\w")
_NEEDS_NO_READING = ("number", "integer", "boolean")
# Beyond any id that a plan has, until the steps are numbered afresh.
_FIRST_CALL_LABEL = 900_000


def read_outline(text: str, specs: Specs, *, cut_off: bool = False) -> Drafts:
    if cut_off:
        raise CutOff
    if text.strip() in (KEEP, NO_STEPS):
        return Drafts([], keep=text.strip() == KEEP)
    text = _ROUTE.sub("", text.strip())
    lines = _with_loose_ends([_draft(line, specs) for line in text.split("\n")], text)
    if _is_idling(lines):
        return Drafts([])
    text = "\n".join([text, *(line.goal or "" for line in lines)])
    # A field, or a list to go through, is in the tool's own result.
    needed_whole = {one or other for one, other in _NEEDED_WHOLE.findall(text)}
    asked_for = set(_USED.findall(text)) - needed_whole
    steps: list[Draft] = []
    for number, line in enumerate(lines, _FIRST_CALL_LABEL):
        if line.label in asked_for and _needs_reading(line, specs):
            goal = ANSWER_FROM.format(source=f"E{number}", question=line.goal)
            steps += [replace(line, label=f"E{number}", goal=None), Draft(line.label, goal)]
        else:
            steps.append(line)
    return Drafts(steps, renumber=len(steps) > len(lines))


OUTLINE = PlanFormat(
    "outline",
    _RULES.format(tools=_TOOL_RULE),
    read=read_outline,
    show=lambda plan: "\n".join(f"{step['id']}: {title(step)}" for step in plan["steps"]),
    keep=KEEP,
    nothing=NO_STEPS,
    stop=NO_STEPS,
    repeats="",
    streams=False,
)
GOAL_OUTLINE = replace(OUTLINE, layout="goal outline", rules=_RULES.format(tools=""))


class Reading(NamedTuple):
    """A step that answers a question from one result."""

    source: str
    question: str


def as_reading(goal: str | None) -> Reading | None:
    found = _READING.fullmatch(goal or "")
    return Reading(found[1], found[2]) if found else None


def subject_of(question: str) -> str | None:
    subject, _, asked = question.partition(" > ")
    return subject if asked[:1].isalpha() else None  # "Is 5 > 3?" has none


def no_answer_to(question: str) -> str | None:
    """Its subject, but for a link that the route did not need: "Fir School > which school?"."""
    subject, _, asked = question.casefold().partition(" > ")
    kind = set(_WORD.findall(subject)[-1:])
    return None if kind.intersection(_WORD.findall(asked)) else subject_of(question)


def _is_idling(lines: list[Draft]) -> bool:
    """With nothing to plan, the model writes "None" or the like on every line that it may."""
    said = {line.goal for line in lines}
    asks = any(line.tool or _asks(line) for line in lines)
    return len(lines) > 2 and len(said) == 1 and not asks


def _with_loose_ends(lines: list[Draft], outline: str) -> list[Draft]:
    """A comparison often names a thing and leaves out the figure that was looked up for it."""
    loose: list[Draft] = []
    mended, used = [], set(_USED.findall(outline))
    for line in lines:
        if line.tool is None and line.for_each is None and loose:
            facts = "; ".join(f"{each.goal} #{each.label}" for each in loose)
            line, loose = replace(line, goal=f"({facts}) {line.goal}"), []
        elif line.tool and _asks(line) and line.for_each is None and line.label not in used:
            loose.append(line)
        mended.append(line)
    return mended


def _asks(line: Draft) -> bool:
    """A call that only does something has no answer to pass on."""
    return any(mark in (line.goal or "") for mark in (" > ", "?", "？"))


def _draft(line: str, specs: Specs) -> Draft:
    found = _LINE.fullmatch(line.strip())
    if found is None:
        raise Unreadable("Write one step a line, each beginning with its id, such as E1.")
    draft = Draft(found["label"], found["question"].strip() or None, found["tool"])
    if each := _EACH.fullmatch(draft.goal or ""):
        source = each["source"]
        draft.for_each = read_value(source)[0] if source.startswith("[") else source
        draft.goal = each["question"] or None
    if draft.tool:
        draft.args = read_args(read_whole(found["rest"]), specs.get(draft.tool))
    return draft


def _needs_reading(line: Draft, specs: Specs) -> bool:
    """Whether a model is to answer the line's question, from what its tool gives."""
    spec = specs.get(line.tool or "")
    if spec is None or not line.goal or line.for_each is not None:
        return False
    returns = spec.returns or {}
    kinds = returns.get("anyOf", [returns])
    return not all(kind.get("type") in _NEEDS_NO_READING for kind in kinds)


def with_short_results(goal: str, results: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The goal with names and numbers in place of their references, and the other results."""
    reading = as_reading(goal)
    named = [n for n in results if n in goal and not (reading and n == f"#{reading.source}")]
    short = {name: results[name] for name in named if _SHORT.fullmatch(results[name])}
    return replace_shown(goal, short), {n: text for n, text in results.items() if n not in short}
