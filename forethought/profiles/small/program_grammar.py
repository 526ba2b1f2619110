"""A GBNF grammar for short Python programs, with only real functions, arguments and choices."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from forethought.plan.program import python_name
from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.profiles.small.descriptions import is_an_id, needs_an_id
from forethought.profiles.small.grammars import any_but, choices_of, literal, ordered
from forethought.text.language import HAN

_FUNCTIONS = """abs all any bool date datetime dict enumerate float int isinstance
    len list max min next print range reversed round set sorted str sum timedelta zip"""
_METHODS = """append ceil count date endswith extend floor fromisoformat get index isoformat items
    join keys loads lower mean median now replace sort split sqrt startswith strftime strip strptime
    time title today total_seconds upper values weekday"""
_ATTRIBUTES = "day days hour minute month pi seconds year"
_OPERATORS = "+ - * / // % ** == != < <= > >= and or in is if else"
_LETTERS = '[a-z] | "result" | "True" | "False" | "None" | "E" [0-9]+ | "json" | "math"'
_DEPTH = 3
_WORD = re.compile(f"[A-Za-z]+|{HAN.pattern}")
_NEW_LINE = r"\n"
_RULES = r"""
remark ::= "# " [^\n]{1,100}
word ::= [a-zA-Z_] [a-zA-Z0-9_]{0,40}
names ::= name (", " name){0,3}
number ::= [0-9]{1,24} ("." [0-9]{1,18})? ("e" "-"? [0-9]{1,3})?
escape ::= "\\" ["'\\nt]
field ::= "{" [^"{}\n]{1,80} "}"
text ::= "\"" ([^"\\\n] | escape)* "\"" | "'" ([^'\\\n] | escape)* "'" | formatted
formatted ::= "f\"" ([^"{}\\\n] | escape | field)* "\""
copied ::= "\"" (letter | escape | [{}])* "\"" | "f\"" (letter | escape | field)* "\""
fresh ::= number | asking | function "(" arguments? ")" | "(" items ")" | group
group ::= "[" items? "]" | mapping
mapping ::= "{" (expr (": " expr)? (separator expr (": " expr)?)*)? "}"
separator ::= ", " | " for " names " in "
items ::= expr (separator expr)*
arguments ::= argument (separator argument)*
argument ::= (word "=")? ("lambda " name ": ")? expr
part ::= "[" (expr | expr? ":" expr?) "]" | "." (method "(" arguments? ")" | attribute)
sign ::= "not " | "-"
rest ::= part* (" " (operator | "not in") " " expr)?
computed ::= sign? (name | fresh | call) rest
expr ::= computed | text rest
action ::= call | "print(" arguments ")" | name part+ | name part+ " = " expr
update ::= name part* " " [-+*] "= " expr
simple-top ::= action | update | names " = " sign? name rest | remark | "pass"
simple ::= action | update | names " = " expr | "pass" | "break" | "continue" | remark
"""
# Where tools only search and calculate, every value is a name or a number, and has no parts.
_FACTS = r"""
term ::= [a-l] | "-"? number | "(" sum ")" | "abs(" sum ")" | "round(" sum (", " [0-9])? ")"
sum ::= term (" " ([-+*/%] | "**" | "//") " " term)*
test ::= (sum | text) " " ([<>] "="? | "==" | "!=" | "in") " " (sum | text) (" and " test)?
choice ::= (sum | text) (" if " test " else " choice)?
question ::= ("\"" [^">{}\\\n]{1,120} | "f\"{" [a-l] "}") " > " [^">\\\n]{1,120} [?？] "\""
fact ::= asking | call | choice | test | "[" choice (", " choice)* "]"
"""


def program_grammar(
    specs: Specs,
    others: Sequence[str],
    *,
    unseen: Collection[str],
    told: str,
    knows_an_id: bool,
    has_variables: bool,
    may_keep: bool,
) -> str:
    """The grammar of a program that calls `specs`, or `others` with no arguments.

    Args:
        specs: The tools that were described.
        others: Those that are known only by name.
        unseen: The tools whose result, once it is in a variable, must be seen before going on.
        told: The text from which a look-up must take its Chinese characters.
        knows_an_id: Whether an id may be written out, and need not come from a result.
        has_variables: Whether an earlier program may have left some.
        may_keep: Whether a replanner may leave the plan as it is.
    """
    rule_of = {name: f"call{number}" for number, name in enumerate([*specs, *others])}
    searches = [rule_of[name] for name, spec in specs.items() if spec.passages]
    calls = {name: rule for name, rule in rule_of.items() if rule not in searches}
    waiting = [name for name, spec in specs.items() if needs_an_id(spec) and not knows_an_id]
    ready = {name: rule for name, rule in calls.items() if name not in waiting}
    keep = " | " + literal('{"keep": true}') if may_keep else ""
    body = r'(top "\n" "\n"?){0,24} (top | look)'
    if not has_variables:
        body = rf'{_look(ready, unseen)} | ({_fresh(ready, unseen)}) ("\n" "\n"? {body})?'
    if only_searches(specs):
        body = r'([a-l] " = " fact "\n"){0,12} "result = " fact'
    question = "question" if only_searches(specs) else "text"
    rules = [
        rf'root ::= comment ({body} | "pass") "\n"?{keep}',
        f"top ::= {_fresh(calls, unseen)} | simple-top",
        f"look ::= {_look(calls, unseen)}",
        f'named ::= "\\"" ({_known_words(told)})* "\\""' if told else "named ::= copied",
        # Passages go only to `ask`. Free to name a variable after the search, the model would.
        f"name ::= {_LETTERS if searches else 'word'}",
        f'asking ::= "ask(" {question} (", " ({" | ".join([*searches, "expr"])}))* ")"',
        f"call ::= {' | '.join(calls.values()) or literal('print()')}",
        *(f"{rule_of[name]} ::= {_call(spec, knows_an_id)}" for name, spec in specs.items()),
        *(f"{calls[name]} ::= {literal(python_name(name) + '()')}" for name in others),
        *(rule for depth in range(_DEPTH) for rule in _compound(depth)),
        rf'comment ::= "# " ({any_but(_NEW_LINE, told)}){{1,200}} "\n"',
        "letter ::= " + any_but(r'"{}\\\n', told),
        f"function ::= {_any_of(sorted(set(_FUNCTIONS.split()) - rule_of.keys()))}",
        f"method ::= {_any_of(_METHODS.split())}",
        f"attribute ::= {_any_of(_ATTRIBUTES.split())}",
        f"operator ::= {_any_of(_OPERATORS.split())}",
    ]
    return "\n".join(rules) + _RULES + _FACTS


def _fresh(calls: Mapping[str, str], unseen: Collection[str]) -> str:
    """A statement that needs no variable, and keeps no unseen result for later."""
    known = "".join(f" | {rule}" for name, rule in calls.items() if name not in unseen)
    called = f'"result = "? ({" | ".join(calls.values())}) | ' if calls else ""
    return f'{called}names " = " sign? (fresh | text{known}) rest | compound0'


def _look(calls: Mapping[str, str], unseen: Collection[str]) -> str:
    """Held to `...` where it wants to go on, the model writes nonsense. So one line is free."""
    looks = " | ".join(rule for name, rule in calls.items() if name in unseen)
    return rf'(name " = " ({looks}) "\n"){{1,6}} [^\n]{{0,100}}' if looks else '"pass"'


def _known_words(told: str) -> str:
    """Thinking in English, it would spell a Chinese name in Latin letters."""
    return f'[^"\\\\\\nA-Za-z\\u3400-\\u9fff] | {_any_of(sorted(set(_WORD.findall(told))))}'


def only_searches(specs: Specs) -> bool:
    """Whether facts come from passages alone. The other tools only calculate, or give a list."""
    others = [spec for spec in specs.values() if not (spec.passages or spec.arithmetic)]
    only_list = all(spec.read_only and not spec.parameters.get("required") for spec in others)
    return only_list and any(spec.passages for spec in specs.values())


def _compound(depth: int) -> list[str]:
    line, block = "\n" + "    " * depth, f"block{depth}"
    inner = f"simple | compound{depth + 1}" if depth + 1 < _DEPTH else "simple"
    otherwise = f"({literal(line + 'else')} {block})?"
    branches = f"({literal(line + 'elif ')} expr {block})*"
    loop = f'"for " names " in " expr {block}'
    return [
        f'compound{depth} ::= ("if " expr {block} {branches} | {loop}) {otherwise}',
        f'{block} ::= ":" ({literal(line + "    ")} ({inner})){{1,8}}',
    ]


def _call(spec: ToolSpec, knows_an_id: bool) -> str:
    def argument(name: str) -> str:
        text = "named" if name.casefold().endswith("name") else "copied"
        value = f"{text} rest | computed" if spec.read_only else "expr"
        if is_an_id(name) and not knows_an_id:
            value = "(name | call) part*"
        if choices := choices_of(spec, name):
            value = f'({_any_of(map(_as_python, choices))}) (" if " expr)? | computed'
        return f"{literal(python_name(name) + '=')} ({value})"

    return f'{literal(python_name(spec.name) + "(")} {ordered(spec, argument)} ")"'


def _as_python(value: Any) -> str:
    return literal(value) if isinstance(value, str) else repr(value)


def _any_of(words: Iterable[str]) -> str:
    return " | ".join(map(literal, words))
