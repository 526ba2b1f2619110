"""GBNF grammars that hold the local model to a format. They fix syntax, not choices."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from forethought.plan.outline import KEEP, NO_STEPS
from forethought.plan.tool_spec import Specs, ToolSpec

_MOST_LINES = 150  # more than a reply has room for, so that no plan ends early unnoticed
_JSON = r"""
value ::= string | number | object | array | "true" | "false" | "null"
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/bfnrt] | "\\u" [0-9a-fA-F]{4})* "\""
number ::= "-"? ("0" | [1-9] [0-9]{0,18}) ("." [0-9]{1,18})?
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
"""
_EXCERPTED_CHARS = 2500
_PHRASE = re.compile(r'[^"{}\[\]\\\x00-\x1f]+')
_WORD = re.compile(r"[A-Za-z0-9]+|.")
_CANNOT = r'"CANNOT: " [^\n]{1,200}'
NUMBER = r'root ::= "-"? [0-9] [0-9,]{0,24} ("." [0-9]{1,18})? | ' + _CANNOT
BLANK_FORM = r'root ::= "{" blank (", " blank){0,7} "}"' + '\nblank ::= string ": \\"\\""' + _JSON


def agent_grammar(specs: Specs, undescribed: Sequence[str], *, thinks: bool, closing: bool) -> str:
    moves = [r'"Final Answer: " [^\x00]+']
    for name, arguments in () if closing else _calls(specs, undescribed):
        moves.append(_text(f"Action: {name}\nAction Input: ") + " " + arguments)
    thought = r'"Thought: " [^\n]+ "\n" ' if thinks else ""
    return f"root ::= {thought}({' | '.join(moves)}){_JSON}"


def outline_grammar(specs: Specs, undescribed: Sequence[str], *, first: int, may_keep: bool) -> str:
    """Lines from the id `first` on. With no tools, they are questions alone."""
    calls = " | ".join(f"{_text(name + ' ')} {args}" for name, args in _calls(specs, undescribed))
    ends = " | ".join(map(_text, [NO_STEPS, *([KEEP] if may_keep else [])]))
    last = first + _MOST_LINES - 1
    lines = [
        f'line{n} ::= "E{n}: " step' + (rf' ("\n" line{n + 1})?' if n < last else "")
        for n in range(first, last + 1)
    ]
    step = 'question (" -> " call)? | "-> " call' if calls else "question"
    return "\n".join(
        [
            rf'root ::= "Route: " [^\n]{{1,300}} "\n" line{first} | {ends}',
            *lines,
            f"step ::= {step}",
            r'question ::= [^\n>{-] [^\n>{]{1,300} (" > " [^\n>{]{1,100})?',
            f"call ::= {calls}{_JSON}" if calls else _JSON,
        ]
    )


def plan_grammar(specs: Specs, undescribed: Sequence[str], *, may_keep: bool) -> str:
    calls = " | ".join(
        _text(f', "tool": {_text(name)}, "args": ') + f" {arguments}"
        for name, arguments in _calls(specs, undescribed)
    )
    return _steps_grammar(
        f"goal each? ({calls})? | each? ({calls})" if calls else "goal each?", may_keep
    )


def goals_grammar(workers: Collection[str], *, optional_worker: bool, may_keep: bool) -> str:
    names = " | ".join(_text(f', "worker": {_text(name)}') for name in workers)
    worker = f"({names}){'?' * optional_worker}" if workers else ""
    return _steps_grammar(f"goal {worker} each?", may_keep)


def sentences_grammar(*, may_keep: bool) -> str:
    return f"{_plan_root(may_keep)}\nstep ::= string{_JSON}"


def lines_grammar(most: int) -> str:
    """A model that must end its last line, where it would stop, rambles on instead."""
    lines = rf'line ("\n" line){{0,{most - 1}}} "\n"?'
    return f"root ::= {lines}\n" + r'line ::= "- " [^\n]{1,300}'


def numbers_grammar(highest: int, most: int) -> str:
    numbers = " | ".join(f'"{number}"' for number in range(1, highest + 1))
    return f'root ::= number (", " number){{0,{most - 1}}}\nnumber ::= {numbers}'


def verdict_grammar(label: str, choices: Iterable[str]) -> str:
    """A reason in one line, and then the choice, so that the model has thought before it."""
    listed = " | ".join(map(_text, choices))
    return rf'root ::= "Reason: " [^\n]{{1,400}} "\n{label}: " ({listed})'


def excerpt_grammar(text: str, *, without: str) -> str | None:
    """A few words copied from `text`, that leave out `without`. None if the text is too long."""
    if len(text) > _EXCERPTED_CHARS:
        return None
    starts, rules = [], []
    for number, phrase in enumerate(_PHRASE.findall(text.replace(without, "\n"))):
        words = _WORD.findall(phrase.strip())
        for place, word in enumerate(words):
            rest = f" w{number}-{place + 1}?" if place + 1 < len(words) else ""
            rules.append(f"w{number}-{place} ::= {_text(word)}{rest}")
            starts += [] if word.isspace() else [f"w{number}-{place}"]
    return "\n".join([f"root ::= {' | '.join([*starts, _CANNOT])}", *rules])


def schema_grammar(schema: dict[str, Any]) -> str | None:
    """None for a schema that llama.cpp cannot follow, which leaves it to the repairs."""
    import xllamacpp

    with suppress(Exception):
        return str(xllamacpp.json_schema_to_grammar(json.dumps(schema)))
    return None


def _plan_root(may_keep: bool) -> str:
    keep = " | " + _text('{"keep": true}') if may_keep else ""
    return rf'root ::= "{{\"steps\": [" (step (", " step)*)? "]}}"{keep}'


def _steps_grammar(work: str, may_keep: bool) -> str:
    return rf"""{_plan_root(may_keep)}
step ::= "{{\"id\": " id ({work}) needs? "}}"
id ::= "\"E" [1-9] [0-9]{{0,2}} "\""
goal ::= ", \"goal\": " string
each ::= ", \"for_each\": " (string | array)
needs ::= ", \"needs\": [" (id (", " id)*)? "]"{_JSON}"""


def _calls(specs: Specs, undescribed: Sequence[str]) -> list[tuple[str, str]]:
    described = [(spec.name, _arguments(spec)) for spec in specs.values()]
    return described + [(name, '"{}"') for name in undescribed]


def _arguments(spec: ToolSpec) -> str:
    required = [name for name in spec.properties if name in spec.parameters.get("required", ())]
    if not required:
        return "object" if spec.properties else '"{}"'

    def field(name: str) -> str:
        kind = "string" if spec.properties[name].get("type") == "string" else "value"
        return f"{_text(json.dumps(name, ensure_ascii=False) + ': ')} {kind}"

    optional = "".join(
        f' (", " {field(name)})?' for name in spec.properties if name not in required
    )
    return '"{" ' + ' ", " '.join(map(field, required)) + optional + ' "}"'


def _text(literal: str) -> str:
    return json.dumps(literal, ensure_ascii=False)
