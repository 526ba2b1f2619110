"""An entry in the making: the stretches of a request that have become inputs so far."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from forethought.library.entry import TODAY, Input, Spelling, wording_of
from forethought.library.inputs import Value
from forethought.library.literals import Literal
from forethought.library.texts import CODE, EMAIL
from forethought.library.words import LETTER, QUOTED, fold, terms
from forethought.text.quantities import Mention, without_overlaps
from forethought.tools.terms import split_names

Span = tuple[int, int]

_CAPITALS = re.compile(rf"(?<!{LETTER})[A-ZÀ-Þ](?:{LETTER}|[-'’](?!s\b)(?={LETTER}))*")
_SENTENCE_START = re.compile(r"(?:\A|[.!?\n])\W*\Z")


class NotLearned(Exception):
    """A plan that ran cannot safely serve other requests. The message says why."""


@dataclass
class Draft:
    request: str
    today: date
    follows: bool = False
    """The request came later in a conversation."""
    inputs: dict[str, Input] = field(default_factory=dict)
    values: dict[str, Value] = field(default_factory=dict)
    """Those that this request gave. They are for checking the entry, and are not kept."""
    slots: dict[Span, str] = field(default_factory=dict)
    _spelt: set[str] = field(default_factory=set)

    def is_free(self, start: int, end: int) -> bool:
        return all(end <= taken[0] or start >= taken[1] for taken in self.slots)

    def free(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [each for each in mentions if self.is_free(each.start, each.end)]

    def ask(self, spans: Iterable[Span], wanted: Input, value: Value, about: Literal) -> str:
        """Make these stretches one input, which is named after what it is for."""
        label = about.label if about.label not in ("goal", "result") else ""
        name = self._new_name(label or wanted["type"])
        words = split_names(label).lower() or wanted["type"]
        described = f"the {words} for {about.tool}" if about.tool else f"the {words}"
        self.inputs[name], self.values[name] = {**wanted, "description": described}, value
        self.slots |= dict.fromkeys(spans, name)
        return name

    def derive(self, wanted: Input, label: str) -> str:
        same = (name for name, each in self.inputs.items() if each == wanted)
        name = next(same, None) or self._new_name(label)
        self.inputs[name] = wanted
        return name

    def spelt(self, name: str, spelling: Spelling | None) -> str:
        """The input that gives `name` in this spelling. The first that is needed is its own."""
        own, how = self.inputs[name], Input(type=self.inputs[name]["type"])
        if spelling:
            how["spelling"] = spelling
        if name not in self._spelt:
            self._spelt.add(name)
            own.update(how)
        if own.get("spelling") == spelling:
            return name
        return self.derive({**how, "source": name}, f"{name}_{spelling or 'value'}")

    def pieces(self) -> list[str]:
        pieces, position = [], 0
        for (start, end), name in sorted(self.slots.items()):
            pieces += [self.request[position:start], name]
            position = end
        return [*pieces, self.request[position:]]

    def wording(self) -> str:
        return wording_of(self.pieces())

    def _new_name(self, label: str) -> str:
        stem = re.sub(r"\W+", "_", label).strip("_")[:40] or "value"
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if name not in self.inputs and name != TODAY)


def marked_texts(request: str) -> list[Mention]:
    """What looks like a value whatever the task: quotations, addresses, ids and proper names."""
    folded = fold(request)
    spans = [(m.start() + 1, m.end() - 1) for m in QUOTED.finditer(folded) if len(m[0]) > 2]
    spans += [found.span() for found in EMAIL.finditer(request)]
    for word in re.finditer(r"[A-Za-z0-9/~][!#-&*+\--~]*(?<![.:?!])", request):
        if CODE.fullmatch(word[0]) and re.search("[A-Za-z]|^0[0-9]", word[0]):
            spans.append(word.span())
    names: list[Span] = []
    for word in _CAPITALS.finditer(request):
        opens = _SENTENCE_START.search(request[max(word.start() - 20, 0) : word.start()])
        is_known = any(term.kind not in ("", "other", "qualifier") for term in terms(word[0]))
        is_owner = folded.startswith("'s", word.end())
        if is_known or (opens and not is_owner):
            continue
        goes_on = names and request[names[-1][1] : word.start()] == " "
        names.append((names.pop()[0] if goes_on else word.start(), word.end()))
    return without_overlaps(Mention(*span, request[span[0] : span[1]]) for span in spans + names)
