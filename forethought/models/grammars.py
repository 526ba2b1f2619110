"""GBNF grammars that hold the local model to a format. They fix syntax, not choices."""

from __future__ import annotations

import json
from collections.abc import Sequence

from forethought.plan.tool_spec import Specs, ToolSpec

_JSON = r"""
value ::= string | number | object | array | "true" | "false" | "null"
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/bfnrt] | "\\u" [0-9a-fA-F]{4})* "\""
number ::= "-"? ("0" | [1-9] [0-9]{0,18}) ("." [0-9]{1,18})?
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
"""


def agent_grammar(specs: Specs, undescribed: Sequence[str], *, closing: bool) -> str:
    moves = [r'"Final Answer: " [^\x00]+']
    for name, arguments in () if closing else _calls(specs, undescribed):
        moves.append(_text(f"Action: {name}\nAction Input: ") + " " + arguments)
    return rf'root ::= "Thought: " [^\n]+ "\n" ({" | ".join(moves)})' + _JSON


def plan_grammar(
    specs: Specs, undescribed: Sequence[str], *, tool_steps: bool, may_keep: bool
) -> str:
    calls = " | ".join(
        _text(f', "tool": {_text(name)}, "args": ') + f" {arguments}"
        for name, arguments in _calls(specs, undescribed)
    )
    work = f"goal each? ({calls})? | each? ({calls})" if calls and tool_steps else "goal each?"
    keep = " | " + _text('{"keep": true}') if may_keep else ""
    return rf"""root ::= "{{\"steps\": [" (step (", " step)*)? "]}}"{keep}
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
