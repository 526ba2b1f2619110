"""Read Thought / Action / Action Input / Final Answer, as models really write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from forethought.models.embedded_calls import calls_in_markup
from forethought.models.move import Action, Move
from forethought.models.unmarked_calls import FINISH, unmarked_move
from forethought.plan.calls import (
    NOTHING,
    call_in_object,
    is_object_text,
    read_args,
    split_call,
)
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_value, unfence
from forethought.text.values import as_text

_LABELS = {
    "input": r"(?:action|tool)[ _-]?input|input|arguments|args|"
    r"(?:行动|动作|操作|工具)(?:输入|参数)|输入|参数",
    "action": r"action|tool|行动|动作|操作|工具",
    "thought": r"thought|思考|想法|思路",
    "observation": r"observation(?: ?\([^()\n]{1,50}\))?|观察(?:结果)?",
    "answer": r"final[ _-]?answer|最终(?:答案|回答|答复)",
    "short_answer": r"answer|答案|回答",
}
_KINDS = "|".join(f"(?P<{kind}>{words})" for kind, words in _LABELS.items())
_LABEL = re.compile(
    r"(?P<fence>^[ \t]*+```)|^[ \t]*+"
    r"(?:[->][ \t]++|[0-9]{1,2}[.)][ \t]++|(?P<head>#{1,6}+)[ \t]*+)?"
    rf"(?P<bold>[*_]{{1,3}}+|【)?(?:{_KINDS})(?: ?[0-9]{{1,3}}+)?"
    r"(?:(?:[*_]{1,3}+|】)[ \t]*+[:：]|[ \t]*+[:：](?(bold)[*_]{0,3}+)|】|"
    r"(?(head)[ \t\r]*+$|(?!)))",
    re.IGNORECASE | re.MULTILINE,
)
_MID_LINE = re.compile(r"(?<=[.。!?,，;\s])(Action Input|Action|Final Answer|最终答案)(?=[:：])")
_STOP_RESIDUE = re.compile(r"\n[ \t*]*+(?:Obs|Obse|Obser|Observ|Observa\w*+|观察?)[ \t*]*+\Z")
_FENCE = re.compile(r"(`{3,}+)(?:[\w+-]*+[ \t]*+\r?\n|json)?")
_INVENTED = re.compile(
    r"\s(?:Observation|Final Answer|观察)[:：]|<tool_res"
    r"|\n[ \t*]*+(?:Result|Output|Tool (?:result|output)|结果|输出)\**+[:：]"
)
_WAITING = re.compile(r"\n[ \t(（]*+(?:I will|I'll|Let me|Let's|Wait|Now I|等待|等工具|接下来)")
_PARAGRAPH = re.compile(r"\r?\n[ \t]*+\r?\n")
_SENTENCE_ENDS = (".", "。", "!", "！", "…")
_ANSWER_LOOK = 16


@dataclass(frozen=True)
class _Section:
    kind: str
    label_start: int
    start: int


def read_text_reply(text: str, specs: Specs, *, cut_off: bool, labelled: bool = True) -> Move:
    """The move in `text`. Unless `labelled`, labels were not asked for, and count only if plain."""
    if not text:
        raise CutOff if cut_off else Unreadable("The reply was empty.")
    inside = unfence(text).strip()
    sections = list(_sections(inside))
    if inside == text or (sections and sections[0].label_start == 0 and labelled):
        text = inside
    else:
        sections = []
    ends = [s.label_start for s in sections if s.kind in ("answer", "observation")]
    before_answer = text[: ends[0]] if ends else text
    start, actions = calls_in_markup(inside if inside.startswith("<") else before_answer, specs)
    if actions and not any(s.kind == "action" and s.label_start < start for s in sections):
        thought = _LABEL.sub("", actions[0].thought or "", count=1).strip() or None
        return Move([Action(action.tool, action.args, thought) for action in actions])
    if not _follows_protocol(text, sections, specs, labelled):
        return unmarked_move(text, specs) or _answer(text, cut_off)
    if not any(s.kind in ("action", "answer") for s in sections) and _MID_LINE.search(text):
        text = _MID_LINE.sub(r"\n\1", text, count=2)
        sections = list(_sections(text))
    return _read_sections(text, sections, specs, cut_off)


def answer_start(text: str, *, labelled: bool) -> int | None:
    """Where the answer begins in a reply that is still being written, once that is certain."""
    sections = list(_sections(text))
    if labelled or (sections and sections[0].label_start == 0):
        kinds = [section.kind for section in sections]
        if "answer" not in kinds or "action" in kinds or "observation" in kinds:
            return None
        rest = text[sections[-1].start :].lstrip()
        return len(text) - len(rest) if rest.strip("*_") else None
    plain_start = text[:1] not in "<[{`◁" and len(text.encode()) >= _ANSWER_LOOK
    return 0 if plain_start else None


def _sections(text: str) -> Iterator[_Section]:
    fenced = False
    for label in _LABEL.finditer(text):
        if label["fence"]:
            fenced = not fenced
        elif not fenced:
            kind = next(kind for kind in _LABELS if label[kind])
            yield _Section(kind, label.start(), label.end())
            if kind == "answer":  # whatever follows is the answer's own text
                return


def _follows_protocol(text: str, sections: list[_Section], specs: Specs, labelled: bool) -> bool:
    """Meeting notes have an "Action:" too."""
    kinds = {section.kind for section in sections}
    opening = sections[0].kind if sections and sections[0].label_start == 0 else None
    if opening in ("thought", "answer") or (labelled and kinds & {"thought", "answer"}):
        return True
    if labelled and (opening == "observation" or (opening and len(sections) == 1)):
        return opening != "input"
    for section, following in zip(sections, [*sections[1:], None], strict=False):
        if section.kind == "action":
            body = text[section.start : following.label_start if following else None].strip()
            name = re.split(r"[(\[（\n]", body, maxsplit=1)[0].strip()
            has_input = bool(following and following.kind == "input")
            known = known_name(name, specs) in specs
            if (known and (has_input or labelled or (opening and split_call(body)))) or (
                labelled and has_input
            ):
                return True
    return False


def _read_sections(text: str, sections: list[_Section], specs: Specs, cut_off: bool) -> Move:
    ends = [section.label_start for section in sections[1:]] + [len(text)]
    actions: list[Action] = []
    thought = text[: sections[0].label_start].strip() or None
    for index, section in enumerate(sections):
        body = text[section.start : ends[index]].strip()
        if section.kind == "observation":  # invented, and so is all that follows it
            break
        if section.kind == "thought":
            thought = body or thought
        elif section.kind in ("answer", "short_answer"):
            if actions:
                break
            if section.kind == "answer" or sections[-1].kind != "answer":
                return _answer(text[section.start :].strip(), cut_off)
        elif section.kind == "action":
            has_input = index + 1 < len(sections) and sections[index + 1].kind == "input"
            given = _input_text(text, sections, index + 1) if has_input else None
            is_last = ends[index + has_input] == len(text)
            move = _read_action(body, given, specs, thought, cut_off=cut_off and is_last)
            if move.answer is not None and not actions:
                return move
            actions += move.actions
            if _INVENTED.search(_after_call(body if given is None else given)):
                break
    if actions:
        return Move(actions)
    if cut_off:
        raise CutOff
    raise Unreadable("The reply has neither an Action nor a Final Answer.")


def _input_text(text: str, sections: list[_Section], index: int) -> str:
    """An input runs to the next label, but "Input:" or "Answer:" inside it is its own text."""
    for position in range(index + 1, len(sections)):
        if sections[position].kind not in ("input", "short_answer"):
            return text[sections[index].start : sections[position].label_start].strip()
    return text[sections[index].start :].strip()


def _read_action(
    body: str, given: str | None, specs: Specs, thought: str | None, *, cut_off: bool
) -> Move:
    body = _code_block(body)[0] or body
    if given is None and (inline := re.search(r"Action Input[:：]", body)):
        body, given = body[: inline.start()].rstrip(" ,，;\t"), body[inline.end() :].strip()
    value: object
    if is_object_text(body):
        call = call_in_object(read_value(body)[0], specs)
        if call is None:
            raise Unreadable("The Action names no tool.")
        name, value = call
    elif given is None and (parts := split_call(body)):
        name, value = parts
    else:
        name = body.partition("\n")[0].strip()
        if given is None and (brace := body.find("{")) > 0:
            name, given = body[:brace].split()[0].rstrip(":："), body[brace:]
        value = _input_value(given or "", cut_off)
    name = known_name(name, specs)
    bare = name.strip(" `*.。").casefold()
    if name not in specs and bare in FINISH:
        return _answer(as_text(value), cut_off=False) if value else Move()
    if name not in specs and (bare in NOTHING or bare.startswith(("none ", "no "))):
        return Move()
    return Move([Action(name, read_args(value, specs.get(name)), thought)])


def _code_block(text: str) -> tuple[str | None, bool]:
    """The inside of the code block that `text` begins with, and whether it is closed."""
    fence = _FENCE.match(text)
    if fence is None:
        return None, False
    inside, closer, _ = text[fence.end() :].partition(fence[1])
    return inside.strip(), bool(closer)


def _after_call(text: str) -> str:
    """A label inside JSON arguments is their own text."""
    start = text.find("{")
    with suppress(Unreadable):
        return text[read_value(text, start)[1] :] if start >= 0 else text
    return text


def _input_value(given: str, cut_off: bool) -> object:
    code, closed = _code_block(given)
    given = given if code is None else code
    if is_object_text(given.removeprefix("`")):
        return read_value(given.removeprefix("`"))[0]
    if closed:
        return given
    if end := _INVENTED.search(given) or _WAITING.search(given):
        given = given[: end.start()]
    if code is not None or (cut_off and not end):
        raise CutOff
    first, *rest = _PARAGRAPH.split(given := _STOP_RESIDUE.sub("", given).strip(), maxsplit=1)
    one_phrase = "\n" not in first and not first.endswith((*_SENTENCE_ENDS, ",", "，", ":", "："))
    return first.strip() if rest and one_phrase and rest[0].endswith(_SENTENCE_ENDS) else given


def _answer(text: str, cut_off: bool) -> Move:
    if cut_off:
        raise CutOff
    if not text.strip():
        raise Unreadable("The answer was empty.")
    return Move(answer=text.strip())
