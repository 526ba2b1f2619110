"""Find the entry for a request: by its wording alone, or by checking a matcher's pick."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, combinations, groupby, islice, pairwise, product
from typing import Any

from forethought.library.entry import Entry, Input, asked_for, pieces_of
from forethought.library.evidence import (
    Background,
    difference,
    differs_in_kind,
    labels_of,
    senses_in,
)
from forethought.library.exact import exact_values
from forethought.library.inputs import Value, mentions_of, plan_inputs, value_at
from forethought.library.literals import repeats, tools_of
from forethought.library.texts import JOINS, Fit, places_of
from forethought.library.words import QUOTES, Reading, fold, read
from forethought.plan.tool_spec import Specs
from forethought.text.quantities import Mention, without_overlaps
from forethought.text.values import as_text

_CANDIDATES = 3
_MOST_PLACINGS = 200

Span = tuple[int, int]


class Miss(Exception):
    """No entry is to be used. The message says why."""


@dataclass(frozen=True)
class Match:
    entry: Entry
    inputs: dict[str, Any]
    """All that its plan takes, with those that were worked out."""

    @property
    def given(self) -> dict[str, Any]:
        return {name: self.inputs[name] for name in asked_for(self.entry["inputs"])}


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    wording: str
    """The one that is nearest to the request."""
    options: dict[str, list[str]]
    """For each input that is no text, the words of the request that can give it."""


@dataclass(frozen=True)
class Search:
    """One request, and the entries whose words it has."""

    request: str
    today: date
    entries: Sequence[Entry]
    specs: Specs

    def exact(self) -> Match | None:
        """The entry that needs no matcher. Of several, the one whose wording says the most."""
        found: dict[int, dict[str, Match]] = {}
        for entry in self.entries:
            for wording in entry["wordings"]:
                values = exact_values(self.request, wording, entry["inputs"], self.today)
                is_sure = values is not None and all(v.fit == Fit.SURE for v in values.values())
                if is_sure and (match := self._match(entry, values or {})):
                    size = sum(map(len, pieces_of(wording)[::2]))
                    found.setdefault(size, {})[entry["name"]] = match
        best = list(found[max(found)].values()) if found else []
        return best[0] if len(best) == 1 else None

    def candidates(self) -> list[Candidate]:
        """The few entries that could pass `checked`, the nearest first."""
        ranked = []
        for entry in self.entries:
            left = [(self._left_over(entry, wording), wording) for wording in entry["wordings"]]
            if possible := [(count, wording) for count, wording in left if count is not None]:
                ranked.append((min(possible), entry))
        ranked.sort(key=lambda each: each[0])
        return [self._candidate(entry, wording) for (_, wording), entry in ranked[:_CANDIDATES]]

    def checked(self, entry: Entry, given: Mapping[str, Any]) -> Match:
        """Raises `Miss` unless the entry and these values account for all of the request."""
        inputs, own = asked_for(entry["inputs"]), tools_of(entry["plan"], self.specs)
        if len(inputs) == len(given) == 1:  # whatever the matcher calls it
            given = dict(zip(inputs, given.values(), strict=True))
        worded = {w.sense for each in entry["wordings"] for w in read(pieces_of(each)).words}
        places = {n: dict(self._places(inputs[n], given.get(n), worded)) for n in inputs}
        if lacking := next((name for name, found in places.items() if not found), None):
            raise Miss(f"The request gives no such {lacking} as the matcher found.")
        parameters = [
            key for name in own if name in self.specs for key in self.specs[name].properties
        ]
        others, is_for_each = self.specs.keys() - own, repeats(entry["plan"], self.specs)
        known = Background(inputs, own, others, is_for_each, parameters)
        reasons = []
        for pieces in map(pieces_of, entry["wordings"]):
            for placing in _placings(places, pieces[1::2]):
                values = {name: places[name][span] for span, name in placing}
                reason = difference(read(self._with_slots(placing)), read(pieces), known)
                if reason is None and (match := self._match(entry, values)):
                    return match
                reasons.append(reason)
        why = next(filter(None, reasons), "its values are not where they belong")
        raise Miss(f"The request is not the task of {entry['name']}: {why}.")

    @cached_property
    def _reading(self) -> Reading:
        return read([self.request])

    def _match(self, entry: Entry, values: Mapping[str, Value]) -> Match | None:
        inputs = plan_inputs(entry["inputs"], values, self.today)
        return None if inputs is None else Match(entry, inputs)

    def _left_over(self, entry: Entry, wording: str) -> int | None:
        """How many of the request's words its texts must account for. None if they cannot."""
        if exact_values(self.request, wording, entry["inputs"], self.today) is not None:
            return 0
        pieces, inputs, asked = pieces_of(wording), asked_for(entry["inputs"]), self._reading
        typed, worded = self._typed(entry), read(pieces)
        values = without_overlaps(Mention(*span, None) for span in chain(*typed.values()))
        words = read(self._with_slots([(each[:2], "") for each in values])).words
        words = [word for word in words if not word.is_input]
        said = {word.sense for word in worded.words if not word.is_input}
        lacking = said - {word.sense for word in asked.words}
        said |= {sense for name, each in inputs.items() for sense in labels_of(name, each)}
        extra = [word for word in words if word.sense not in said]
        stretches = sum(is_extra for is_extra, _ in groupby(w.sense not in said for w in words))
        texts = sum(name not in typed for name in pieces[1::2])
        takes_anything = any(each.get("form") == "any" for each in inputs.values())
        # A Chinese value can hide a word by joining it, or have a character such as 和 in it.
        is_sure = all(word.term.text.isascii() for word in words) and not takes_anything
        adds_a_condition = any(w.term.kind == "structure" and w.sense in JOINS for w in extra)
        if (
            (is_sure and len(lacking) > ("whatever" in asked.notes))
            or (is_sure and (adds_a_condition or differs_in_kind(asked, worded)))
            or (not takes_anything and stretches > texts * (1 if is_sure else 2))
            or not all(typed.values())
        ):
            return None
        return len(extra) + 1

    def _typed(self, entry: Entry) -> dict[str, list[Span]]:
        """For each input that is no text, the stretches of the request that can give it."""
        found, text = {}, fold(self.request)
        for name, wanted in asked_for(entry["inputs"]).items():
            if wanted["type"] == "choice":
                found[name] = [s for each in wanted["choices"] for s in _choice_in(each, text)]
            elif wanted["type"] != "text":
                found[name] = [(m.start, m.end) for m in mentions_of(wanted, text, self.today)]
        return found

    def _candidate(self, entry: Entry, wording: str) -> Candidate:
        options = {
            name: list(dict.fromkeys(self.request[start:end] for start, end in spans))
            for name, spans in self._typed(entry).items()
        }
        return Candidate(entry, wording, options)

    def _places(self, wanted: Input, given: Any, worded: set[str]) -> Iterator[tuple[Span, Value]]:
        """Where the request has the matcher's value. What counts is the request's own text."""
        if not isinstance(given, str | int | float) or isinstance(given, bool):
            return
        said, text = as_text(given).strip(), fold(self.request)
        if wanted["type"] == "text":
            is_quoted = len(said) > 2 and fold(said[0]) == fold(said[-1]) in QUOTES
            said = said[1:-1] if is_quoted else re.sub("['’]s$", "", said)
            # A small model copies a word of the wording along: "order A-17", "budget meetings".
            words = said.split(" ")
            cuts = [(words[0], words[1:]), (words[-1], words[:-1])]
            bare = [" ".join(rest) for word, rest in cuts if senses_in([word]) <= worded]
            spans = [span for each in (said, *bare) for span in places_of(each, self.request)]
        elif wanted["type"] == "choice":
            spans = _choice_in(said, text)
        else:
            meant = value_at(said, 0, len(said), wanted, self.today)
            spans = [
                (start, end)
                for start, end, value in mentions_of(wanted, text, self.today)
                if fold(said) in (text[start:end], str(value)) or (meant and meant.value == value)
            ]
        for span in spans:
            if value := value_at(self.request, *span, wanted, self.today):
                yield span, value

    def _with_slots(self, placing: Sequence[tuple[Span, str]]) -> list[str]:
        pieces, position = [], 0
        for (start, end), name in placing:
            pieces += [self.request[position:start], name]
            position = end
        return [*pieces, self.request[position:]]


def _choice_in(choice: str, text: str) -> list[Span]:
    form = "[ _-]".join(map(re.escape, re.split("[ _-]", fold(choice))))
    return [found.span() for found in re.finditer(rf"(?<![a-z]){form}(?![a-z])", text)]


def _placings(
    places: Mapping[str, Mapping[Span, Value]], slots: Sequence[str]
) -> Iterator[list[tuple[Span, str]]]:
    """Each way to give every slot a stretch of the request of its own, in the request's order."""
    choices = [
        list(islice(combinations([(s, name) for s in found], slots.count(name)), _MOST_PLACINGS))
        for name, found in places.items()
    ]
    for chosen in islice(product(*choices), _MOST_PLACINGS):
        placing = sorted(chain.from_iterable(chosen))
        if all(first[1] <= second[0] for (first, _), (second, _) in pairwise(placing)):
            yield placing
