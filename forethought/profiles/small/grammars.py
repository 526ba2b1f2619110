"""GBNF grammars that hold a small model to a format. They fix syntax, not choices."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence

from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.profiles.small.copying import Copying, literal
from forethought.profiles.small.outline import KEEP, NO_STEPS

_MOST_LINES = 150  # more real steps than a reply has room for, so no plan ends early unnoticed
_JSON = r"""
value ::= string | number | object | array | "true" | "false" | "null"
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/bfnrt] | "\\u" [0-9a-fA-F]{4})* "\""
number ::= "-"? ("0" | [1-9] [0-9]{0,18}) ("." [0-9]{1,18})?
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
"""
ANY_ANSWER = r"answer ::= [^\x00]+"
ONE_LINE_ANSWER = r"answer ::= [^\n]+"
BLANK_FORM = r'root ::= "{" blank (", " blank){0,7} "}"' + '\nblank ::= string ": \\"\\""' + _JSON


def agent_grammar(
    specs: Specs,
    undescribed: Sequence[str],
    copying: Copying,
    *,
    thoughts: bool,
    answer: str | None,
) -> str:
    """`answer` is the rule for a final answer, or None if it is too early for one."""
    moves = ['"Final Answer: " answer'] if answer else []
    for name, arguments in _calls(specs, undescribed, copying):
        moves.append(literal(f"Action: {name}\nAction Input: ") + " " + arguments)
    # A thought with no bound can go round in circles until the reply is full.
    thought = r'"Thought: " letter{1,400} "\n" ' if thoughts else ""
    letter = "letter ::= " + copying.any_but(r"\n")
    return f"root ::= {thought}({' | '.join(moves)})\n{letter}{_JSON}{answer or ''}"


def goal_grammar(answer: str) -> str:
    return r'root ::= answer | "CANNOT: " [^\n]{1,200}' + f"\n{answer}"


def outline_grammar(
    specs: Specs,
    undescribed: Sequence[str],
    *,
    first: int,
    may_keep: bool,
    copying: Copying,
    most_steps: int,
) -> str:
    """Lines from the id `first` on. With no tools, they are questions alone.

    One line more than `most_steps` is enough to refuse the plan, so a runaway ends there.
    """
    calls = " | ".join(
        f"{literal(name + ' ')} {args}" for name, args in _calls(specs, undescribed, copying)
    )
    ends = " | ".join(map(literal, [NO_STEPS, *([KEEP] if may_keep else [])]))
    last = first + min(most_steps, _MOST_LINES - 1)
    lines = [
        f'line{n} ::= "E{n}: " step' + (rf' ("\n" line{n + 1})?' if n < last else "")
        for n in range(first, last + 1)
    ]
    step = 'question (" -> " call)? | "-> " call' if calls else "question"
    return "\n".join(
        [
            rf'root ::= "Route: " (letter | ">"){{1,300}} "\n" line{first} | {ends}',
            *lines,
            f"step ::= {step}",
            'question ::= opening letter{1,300} (" > " letter{1,100})?',
            "opening ::= " + copying.any_but(r"\n>{\x2d"),
            "letter ::= " + copying.any_but(r"\n>{"),
            f"call ::= {calls}{_JSON}" if calls else _JSON,
        ]
    )


def plan_grammar(specs: Specs, undescribed: Sequence[str], *, may_keep: bool) -> str:
    calls = " | ".join(
        literal(f', "tool": {literal(name)}, "args": ') + f" {arguments}"
        for name, arguments in _calls(specs, undescribed)
    )
    return _steps_grammar(
        f"goal each? ({calls})? | each? ({calls})" if calls else "goal each?", may_keep
    )


def goals_grammar(subagents: Collection[str], *, may_omit: bool, may_keep: bool) -> str:
    names = " | ".join(literal(f', "worker": {literal(name)}') for name in subagents)
    subagent = f"({names}){'?' * may_omit}" if subagents else ""
    return _steps_grammar(f"goal {subagent} each?", may_keep)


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
    listed = " | ".join(map(literal, choices))
    return rf'root ::= "Reason: " [^\n]{{1,400}} "\n{label}: " ({listed})'


def _plan_root(may_keep: bool) -> str:
    keep = " | " + literal('{"keep": true}') if may_keep else ""
    return rf'root ::= "{{\"steps\": [" (step (", " step)*)? "]}}"{keep}'


def _steps_grammar(work: str, may_keep: bool) -> str:
    return rf"""{_plan_root(may_keep)}
step ::= "{{\"id\": " id ({work}) needs? "}}"
id ::= "\"E" [1-9] [0-9]{{0,2}} "\""
goal ::= ", \"goal\": " string
each ::= ", \"for_each\": " (string | array)
needs ::= ", \"needs\": [" (id (", " id)*)? "]"{_JSON}"""


def _calls(
    specs: Specs, undescribed: Sequence[str], copying: Copying | None = None
) -> list[tuple[str, str]]:
    described = [(spec.name, _arguments(spec, copying)) for spec in specs.values()]
    return described + [(name, '"{}"') for name in undescribed]


def _arguments(spec: ToolSpec, copying: Copying | None) -> str:
    required = [name for name in spec.properties if name in spec.parameters.get("required", ())]
    if not required:
        return "object" if spec.properties else '"{}"'

    def field(name: str) -> str:
        kind = "string" if spec.properties[name].get("type") == "string" else "value"
        if copying and (spec.name, name, kind) == (copying.search, "query", "string"):
            kind = copying.query()
        return f"{literal(json.dumps(name, ensure_ascii=False) + ': ')} {kind}"

    optional = "".join(
        f' (", " {field(name)})?' for name in spec.properties if name not in required
    )
    return '"{" ' + ' ", " '.join(map(field, required)) + optional + ' "}"'
