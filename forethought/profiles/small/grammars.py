"""GBNF grammars that hold a small model to a format. They fix syntax, not choices."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.text.language import HAN
from forethought.tools.schemas import flattened

_JSON = r"""
value ::= string | number | object | array | "true" | "false" | "null"
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/bfnrt] | "\\u" [0-9a-fA-F]{4})* "\""
number ::= "-"? ("0" | [1-9] [0-9]{0,18}) ("." [0-9]{1,18})?
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
"""
BLANK_FORM = r'root ::= "{" blank (", " blank){0,7} "}"' + '\nblank ::= string ": \\"\\""' + _JSON


def literal(text: object) -> str:
    return json.dumps(text, ensure_ascii=False)


def any_but(excluded: str, told: str) -> str:
    """A character. If `told` has Chinese ones, it is no other: a rare one is often swapped."""
    allowed = "".join(sorted(set(HAN.findall(told))))
    return rf"[^{excluded}\u3400-\u9fff] | [{allowed}]" if allowed else f"[^{excluded}]"


def agent_grammar(
    specs: Specs, undescribed: Sequence[str], told: str, *, thoughts: bool, answer: str
) -> str:
    moves = ['"Final Answer: " answer']
    for name, arguments in _calls(specs, undescribed, lookups="copied"):
        moves.append(literal(f"Action: {name}\nAction Input: ") + " " + arguments)
    # A thought with no bound can go round in circles until the reply is full.
    thought = r'"Thought: " [^\n]{1,400} "\n" ' if thoughts else ""
    copied = r'copied ::= "\"" (' + any_but(r'"\\\x00-\x1f', told) + r' | "\\" ["\\n])* "\""'
    return f"root ::= {thought}({' | '.join(moves)})\n{copied}{_JSON}{answer}"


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
    specs: Specs, undescribed: Sequence[str], lookups: str = "string"
) -> list[tuple[str, str]]:
    """Each tool with the rule for its arguments. `lookups` is that for a look-up's texts."""
    described = [(spec.name, _arguments(spec, lookups)) for spec in specs.values()]
    return described + [(name, '"{}"') for name in undescribed]


def _arguments(spec: ToolSpec, lookups: str) -> str:
    def field(name: str) -> str:
        text = lookups if spec.read_only else "string"
        kind = text if spec.properties[name].get("type") == "string" else "value"
        listed = " | ".join(literal(literal(choice)) for choice in choices_of(spec, name))
        return f"{literal(literal(name) + ': ')} ({listed or kind})"

    return f'"{{" {ordered(spec, field)} "}}"'


def ordered(spec: ToolSpec, argument: Callable[[str], str]) -> str:
    """The rule for a call's arguments: the required ones in order, and then any of the others."""
    names = [name for name in spec.properties if name in spec.parameters.get("required", ())]
    required = ' ", " '.join(map(argument, names))
    others = [argument(name) for name in spec.properties if name not in names]
    if not others:
        return required
    other = f"({' | '.join(others)})"
    if required:
        return f'{required} (", " {other}){{0,{len(others)}}}'
    more = f' (", " {other}){{0,{len(others) - 1}}}' if len(others) > 1 else ""
    return f"({other}{more})?"


def choices_of(spec: ToolSpec, name: str) -> list[Any]:
    """All the values that a parameter can take, if its schema lists them."""
    schema = flattened(spec.properties[name], spec.parameters)
    members = [flattened(each, spec.parameters) for each in schema.get("anyOf") or [schema]]
    listed = [[None] if each.get("type") == "null" else each.get("enum") for each in members]
    return [value for values in listed for value in values or ()] if all(listed) else []
