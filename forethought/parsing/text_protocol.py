"""Read Thought / Action / Action Input / Final Answer, as models really write it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from forethought.parsing.calls import DECORATION, NOTHING, is_object_text, read_args, split_call
from forethought.parsing.embedded_calls import calls_in_markup
from forethought.parsing.move import Action, MaybeACall, Move, QuotedCall, reading_call
from forethought.parsing.unmarked_calls import FINISH, actions_in, names_a_tool, unmarked_move
from forethought.plan.tool_spec import Specs, known_name
from forethought.text import CutOff, Unreadable
from forethought.text.quoting import outside_code
from forethought.text.sloppy_json import read_value, unfence
from forethought.text.thinking import trimmed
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
_LABEL = outside_code(
    r"^[ \t]*+"
    r"(?:[->][ \t]++|[0-9]{1,2}[.)][ \t]++|(?P<head>#{1,6}+)[ \t]*+)?"
    rf"(?P<bold>[*_]{{1,3}}+|【)?(?:{_KINDS})(?: ?[0-9]{{1,3}}+)?"
    r"(?:(?:[*_]{1,3}+|】)[ \t]*+[:：]|[ \t]*+[:：](?(bold)[*_]{0,3}+)|】|"
    r"(?(head)[ \t\r]*+$|(?!)))",
    re.IGNORECASE,
)
_MID_LINE = outside_code(r"(?<=[.。!?,，;\s])(?=(?:Action|Final Answer|最终答案)[:：])")
_STOP_RESIDUE = re.compile(r"\n[ \t*]*+(?:Obs|Obse|Obser|Observ|Observa\w*+|观察?)[ \t*]*+\Z")
_FENCE = re.compile(r"(`{3,}+)(?:[\w+-]*+[ \t]*+\r?\n|json)?")
_INVENTED = re.compile(
    r"\s(?:Observation|观察)[:：]|<tool_res"
    r"|\n[ \t*]*+(?:Result|Output|Tool (?:result|output)|结果|输出)\**+[:：]"
)
_KEYWORD_LINES = re.compile(r"(?:[ \t]*+\w++[ \t]*+[:：=].*+(?:\n|\Z))++")
_WRAPPED = re.compile(r"<[^<>\n]++>.*</[^<>\n]++>|```tool.*", re.DOTALL)


@dataclass(frozen=True)
class _Section:
    kind: str
    label_start: int
    start: int


def read_text_reply(text: str, specs: Specs, *, cut_off: bool, labelled: bool = True) -> Move:
    """The move in `text`. Unless `labelled`, labels were not asked for, and count only if plain.

    A call is known by its form alone: it is the whole reply, or it is in a model's own markup.
    """
    if not text:
        raise CutOff if cut_off else Unreadable("The reply was empty.")
    indent, text = text[: -len(text.lstrip())], text.lstrip()
    if move := unmarked_move(text.strip(), specs):
        return move
    inside = unfence(text).strip()
    if inside != text.strip() and (inside.startswith("<") or labelled):  # the fence is decoration
        if (actions := calls_in_markup(inside, specs)) and not actions[0].thought:
            return Move(actions)
        text = inside if opening_of(list(sections_in(inside))) else text
    sections = list(sections_in(text))
    if opening_of(sections) == "thought" and {s.kind for s in sections} == {"thought"}:
        cut = next((m.start() for m in _MID_LINE.finditer(text) if not m["code"]), len(text))
        text = f"{text[:cut]}\n{text[cut:]}"
        sections = list(sections_in(text))
    ends = (s.label_start for s in sections if s.kind in ("action", "answer", "observation"))
    if actions := calls_in_markup(text[: next(ends, None)], specs):
        thought = actions[0].thought
        if thought and opening_of(sections) == "thought":
            thought = thought[sections[0].start :].strip() or None
        return Move([Action(action.tool, action.args, thought) for action in actions])
    if _follows_protocol(text, sections, specs, labelled):
        return _read_sections(text, sections, specs, cut_off)
    if _WRAPPED.fullmatch(text.strip()) and names_a_tool(text, specs):
        raise MaybeACall
    if labelled and names_a_tool(text, specs):
        raise QuotedCall
    return _answer(indent + text, cut_off)


def sections_in(text: str) -> Iterator[_Section]:
    for label in _LABEL.finditer(text):
        if not label["code"]:
            kind = next(kind for kind in _LABELS if label[kind])
            yield _Section(kind, label.start(), label.end())
            if kind == "answer":  # whatever follows is the answer's own text
                return


def opening_of(sections: list[_Section]) -> str | None:
    """The kind of label that the reply begins with."""
    return sections[0].kind if sections and sections[0].label_start == 0 else None


def _follows_protocol(text: str, sections: list[_Section], specs: Specs, labelled: bool) -> bool:
    """Whether the labels are the protocol's. One alone is not: meeting notes have "Action:" too."""
    kinds, opening = {section.kind for section in sections}, opening_of(sections)
    if opening in ("thought", "answer") or (labelled and kinds & {"thought", "answer"}):
        return True
    if labelled and (opening == "observation" or (opening and len(sections) == 1)):
        return opening != "input"
    if not (labelled or opening):
        return False
    for section, following in zip(sections, [*sections[1:], None], strict=False):
        if section.kind == "action":
            body = text[section.start : following.label_start if following else None].strip()
            name = _action_name(body)
            has_input = bool(following and following.kind == "input")
            known = known_name(name, specs) in specs or names_a_tool(body, specs)
            if (known and (has_input or labelled or name != body)) or (labelled and has_input):
                return True
    return False


def _action_name(body: str) -> str:
    return re.split(r"[(\[{（\n]", body, maxsplit=1)[0].strip()


def _calls(body: str, specs: Specs) -> bool:
    """Whether an action asks for a tool, and is no way of answering."""
    name = _action_name(body).strip(DECORATION)
    return name in specs or name.casefold() not in (*FINISH, *NOTHING) or names_a_tool(body, specs)


def _read_sections(text: str, sections: list[_Section], specs: Specs, cut_off: bool) -> Move:
    """Calls run only if the reply begins with a label, and ends with a call or an observation."""
    ends = [section.label_start for section in sections[1:]] + [len(text)]
    actions: list[Action] = []
    thought, read_to = None, 0
    for index, section in enumerate(sections):
        if section.label_start < read_to:
            continue
        body = text[section.start : ends[index]].strip()
        if section.kind == "observation":  # invented, and so is all that follows it
            read_to = len(text)
            break
        if section.kind == "thought":
            thought = body or thought
        elif section.kind == "action":
            last = _end_of_input(sections, index)
            given = text[sections[index + 1].start : ends[last]].strip() if last > index else None
            read_to = ends[last]
            with reading_call(
                opening_of(sections) in ("thought", "action") and _calls(body, specs)
            ):
                move, rest = _read_action(
                    body, given, specs, thought, cut_off=cut_off and read_to == len(text)
                )
            if move.answer is not None and not actions:
                return move
            actions += move.actions
            if invented := _INVENTED.search(rest):
                rest, read_to = rest[: invented.start()], len(text)
            if actions and (move.answer or _STOP_RESIDUE.sub("", rest).strip(DECORATION)):
                raise QuotedCall
        elif actions:
            raise QuotedCall
        elif section.kind == "answer" or (
            section.kind != "input" and sections[-1].kind != "answer"
        ):
            return _answer(text[section.start :].lstrip(" \t"), cut_off)
    if actions and (read_to < len(text) or opening_of(sections) not in ("thought", "action")):
        raise QuotedCall
    if actions:
        return Move(actions)
    if cut_off:
        raise CutOff
    raise Unreadable("The reply has neither an Action nor a Final Answer.")


def _end_of_input(sections: list[_Section], action: int) -> int:
    """The last section of an action. "Input:" or "Answer:" inside an input is its own text."""
    last = action
    while last + 1 < len(sections) and sections[last + 1].kind in (
        ("input", "short_answer") if last > action else ("input",)
    ):
        last += 1
    return last


def _read_action(
    body: str, given: str | None, specs: Specs, thought: str | None, *, cut_off: bool
) -> tuple[Move, str]:
    """The action, and the text that follows it."""
    code, rest = _code_block(body)
    body, rest = code or body, rest or ""
    value: object
    if is_object_text(body):
        value, end = read_value(body)
        move = unmarked_move(body[:end], specs) or Move(list(actions_in(value, specs)))
        actions = [Action(each.tool, each.args, each.thought or thought) for each in move.actions]
        return Move(actions, move.answer), body[end:] + rest + (given or "")
    if given is None and (inline := re.search(r"Action Input[:：]", body)):
        body, given = body[: inline.start()].rstrip(" ,，;\t"), body[inline.end() :].strip()
    if given is None and (call := split_call(body)):
        name, value, rest = call.name, call.inside, body[call.end :] + rest
    else:
        if given is None and (brace := body.find("{")) > 0:
            body, given = body[:brace].rstrip(":： \t\r\n"), body[brace:]
        name = body.partition("\n")[0]
        spec = specs.get(known_name(name.strip(), specs))
        value, after = _input_value(given or "", spec.properties if spec else (), cut_off)
        rest = body[len(name) :] + rest + after
    name = known_name(name.strip(), specs)
    bare = name.strip(" `*.。").casefold()
    if name not in specs and bare in FINISH:
        whole = as_text(value) + (rest if given else "")
        return _answer(whole, cut_off=False) if value else Move(), ""
    if name not in specs and (bare in NOTHING or bare.startswith(("none ", "no "))):
        return Move(), rest
    return Move([Action(name, read_args(value, specs.get(name)), thought)]), rest


def _code_block(text: str) -> tuple[str | None, str | None]:
    """The inside of the code block that `text` begins with, and what follows it if it is closed."""
    fence = _FENCE.match(text)
    if fence is None:
        return None, None
    inside, closer, rest = text[fence.end() :].partition(fence[1])
    return inside.strip(), rest if closer else None


def _input_value(given: str, parameters: Collection[str], cut_off: bool) -> tuple[object, str]:
    """An input, and the text that follows it. One that has no end of its own is one line."""
    code, rest = _code_block(given)
    given = given if code is None else code
    if is_object_text(bare := given.removeprefix("`")):
        value, end = read_value(bare)
        return value, bare[end:] + (rest or "")
    if rest is not None:
        return given, rest
    invented = _INVENTED.search(given)
    if code is not None or (cut_off and not invented):
        raise CutOff
    value = _STOP_RESIDUE.sub("", given[: invented.start() if invented else None]).strip()
    if not _has_an_end(value, parameters):
        value = re.split(r"\n| Final Answer:", value, maxsplit=1)[0].rstrip()
    return value, given[len(value) :]


def _has_an_end(value: str, parameters: Collection[str]) -> bool:
    """Whether all of `value` is one quoted text, one list, or lines of `parameter: value`."""
    if value.startswith(('"', "[")):
        with suppress(Unreadable):
            return read_value(value)[1] == len(value)
    first = re.split(r"[:：=]", value, maxsplit=1)[0].strip()
    return first in parameters and bool(_KEYWORD_LINES.fullmatch(value))


def _answer(text: str, cut_off: bool) -> Move:
    if cut_off:
        raise CutOff
    if not text.strip():
        raise Unreadable("The answer was empty.")
    return Move(answer=trimmed(text))
