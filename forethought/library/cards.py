"""What is kept in memory of each entry, to find the few that are worth reading."""

import ast
import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from forethought.library.entry import Entry, asked_for, pieces_of
from forethought.library.words import fold, read
from forethought.plan.program import parse
from forethought.text import Unreadable

_INPUT = re.compile(r"(?<=\{\{input\.)\w+|(?<=inputs\[')\w+(?='\])")
_OF_ITS_VALUE = ("type", "add", "unit", "edge", "spelling")


class Card(NamedTuple):
    senses: list[list[str]]
    """For each wording, those that a request must have."""
    marks: list[str]
    """For each wording, a digest that its inputs' names do not change."""
    shape: str


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def card_of(entry: Entry) -> Card:
    wordings = entry["wordings"]
    senses = [
        sorted(
            {w.sense for w in read(pieces_of(each)).words if not w.is_input and '"' not in w.sense}
        )
        for each in wordings
    ]
    return Card(senses, [mark_of(each, entry) for each in wordings], shape_of(entry)[0])


def mark_of(wording: str, entry: Entry) -> str:
    pieces = pieces_of(wording.strip().rstrip(".!。！"))
    kinds = [entry["inputs"][name]["type"] for name in pieces[1::2]]
    return digest([[fold(piece).split() for piece in pieces[::2]], kinds])


def shape_of(entry: Entry) -> tuple[str, list[str]]:
    """A digest of what the plan does, whatever it names things, and its inputs in their order."""
    inputs, order = entry["inputs"], list[str]()

    def number(name: str) -> str:
        if name in inputs and name not in order:
            order.append(name)
        return str(order.index(name)) if name in order else name

    steps = list(map(_work, entry["plan"]["steps"]))
    written = json.dumps({**entry["plan"], "steps": steps}, sort_keys=True, ensure_ascii=False)
    text = _INPUT.sub(lambda found: number(found[0]), written)
    links = {
        name: [number(inputs[name].get("source", "")), number(inputs[name].get("times", ""))]
        for name in list(order)
    }
    order += [name for name in asked_for(inputs) if name not in order]
    kinds = [[links.get(name), *map(inputs[name].get, _OF_ITS_VALUE)] for name in order]
    return digest([text, kinds]), order


def _work(step: Mapping[str, Any]) -> dict[str, Any]:
    is_noted = "tool" in step or "code" in step
    work = {k: v for k, v in step.items() if k != "needs" and not (k == "goal" and is_noted)}
    if "code" in work:
        with suppress(Unreadable, ValueError, RecursionError):
            work["code"] = _with_plain_names(parse(work["code"]))
    return work


def _with_plain_names(tree: ast.Module) -> str:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = list(dict.fromkeys(n.id for n in names if type(n.ctx) is ast.Store and n.id != "result"))
    for node in names:
        node.id = f"v{own.index(node.id)}" if node.id in own else node.id
    return ast.unparse(tree)
