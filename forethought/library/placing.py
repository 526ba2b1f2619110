"""Find where a request gives the inputs of a saved plan, which has them already."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import permutations
from typing import Any

from forethought.errors import ConfigurationError
from forethought.library.draft import Draft, marked_texts
from forethought.library.entry import Input, asked_for, pieces_of, wording_of
from forethought.library.literals import AnyPlan, inputs_of, literals_of
from forethought.library.texts import form_of, places_of, size_of
from forethought.library.words import CJK, LETTER, fold, read, terms
from forethought.plan.tool_spec import Specs
from forethought.text.dates import dates_in
from forethought.text.quantities import (
    CHINESE_NUMBER,
    Mention,
    numbers_in,
    times_in,
    without_overlaps,
)
from forethought.text.values import as_text
from forethought.tools.terms import split_names

_TYPES: dict[str, Any] = {
    "date|day|deadline|due": "date",
    "time": "time",
    "days|weeks|months|years|hours|minutes|count|n|number|quantity|qty|limit": "integer",
    "amount|price|percent|threshold|total": "number",
}
_MARKERS = {
    "from": "from|source|src|origin|sender|start|old",
    "to": "to|target|dst|dest|destination|recipient|end|new",
}
_MOST_VALUES = 7


def place(
    request: str, plan: AnyPlan, declared: Mapping[str, Input], today: date, specs: Specs
) -> tuple[str, dict[str, Input]]:
    """The wording and its inputs. For each, `request` has `{name}` or a plain value."""
    names = [name for name in inputs_of(plan) if name not in declared]
    names += asked_for(dict(declared))
    wording = re.sub(r"\{\{ ?input\.(\w+) ?\}\}", r"{\1}", request)
    if pieces_of(wording)[1:]:
        return wording, {**{name: _by_name(name, plan, specs) for name in names}, **declared}
    if not names:
        return wording_of([request]), dict(declared)
    draft = Draft(request, today)
    for name, (mention, wanted) in _assigned(names, draft, plan, specs).items():
        draft.inputs[name] = wanted
        draft.slots |= dict.fromkeys(places_of(request[mention.start : mention.end], request), name)
    return draft.wording(), {**draft.inputs, **declared}


def _by_name(name: str, plan: AnyPlan, specs: Specs) -> Input:
    """The type that the input's parameter declares, or else that its name suggests."""
    words, whole = split_names(name).lower().split() or [""], f"{{{{input.{name}}}}}"
    about = Input(type="text", description=f"the {' '.join(words)}")
    for step in (step for step in plan["steps"] if step.get("tool") in specs):
        for key in (key for key, value in step.get("args", {}).items() if value == whole):
            schema = specs[step["tool"]].properties.get(key, {})
            if schema.get("type") in ("integer", "number"):
                return {**about, "type": schema["type"]}
            if schema.get("enum") and all(isinstance(each, str) for each in schema["enum"]):
                return {**about, "type": "choice", "choices": list(schema["enum"])}
    kinds = (kind for form, kind in _TYPES.items() if re.fullmatch(form, words[-1]))
    return {**about, "type": next(kinds, "text")}


def _assigned(
    names: Sequence[str], draft: Draft, plan: AnyPlan, specs: Specs
) -> dict[str, tuple[Mention, Input]]:
    written = " ".join(str(each.value) for each in literals_of(plan, specs) if not each.is_note)
    values = [m for m in _values(draft) if not places_of(draft.request[m.start : m.end], written)]
    hints = {name: _by_name(name, plan, specs) for name in names}
    if not any(each["type"] in ("integer", "number") for each in hints.values()):
        # The 三 of 张三 is no number.
        values = [
            m for m in values if not re.fullmatch(CHINESE_NUMBER, draft.request[m.start : m.end])
        ]
    if len(values) < len(names):
        values = without_overlaps([*values, *_unmarked(draft.request, as_text(plan))])
    scores: dict[int, list[tuple[Mention, ...]]] = {}
    for chosen in permutations(values if len(values) <= _MOST_VALUES else (), len(names)):
        fits = [_fit(n, hints[n], m, draft.request) for n, m in zip(names, chosen, strict=True)]
        if all(fits):
            scores.setdefault(sum(fits), []).append(chosen)
    if not scores or len(scores[max(scores)]) > 1:
        slots = " and ".join(f"{{{name}}}" for name in names)
        raise ConfigurationError(
            f"It is not plain where the request gives the plan's inputs. Write {slots} in it, in "
            "place of the values."
        )
    return {
        name: (mention, _merged(hints[name], mention.value))
        for name, mention in zip(names, scores[max(scores)][0], strict=True)
    }


def _merged(hint: Input, seen: Input) -> Input:
    """`text` is only what is assumed of an input about which nothing is known."""
    return {**hint, **seen} if hint["type"] == "text" else {**seen, **hint}


def _text(written: str) -> Input:
    return Input(type="text", form=form_of(written), size=size_of(written))


def _values(draft: Draft) -> list[Mention]:
    """What is plainly a value, once each, with its type."""
    text, found = fold(draft.request), []
    for start, end, day in dates_in(text, draft.today):
        when = {"when": "past" if day < str(draft.today) else "future"} if day else {}
        found.append(Mention(start, end, {"type": "date", **when}))
    found += [
        Mention(*m[:2], {"type": "time"})
        for m in times_in(text)
        if not text[m.start : m.end].isdecimal()
    ]
    found += [Mention(*m[:2], {"type": "number"}) for m in numbers_in(text)]
    found += [Mention(*m[:2], _text(m.value)) for m in marked_texts(draft.request)]
    return list({text[m.start : m.end]: m for m in without_overlaps(found)[::-1]}.values())[::-1]


def _unmarked(request: str, plan: str) -> Iterator[Mention]:
    """Stretches of words that neither the vocabulary nor the plan has, as a lower-case name is."""
    text, known = fold(request), {term.sense for term in terms(re.sub(r"[\W_]", " ", plan))}
    for term in terms(request):
        if term.kind or term.sense in known:
            written = term.text if term.text.isascii() else term.text.replace(" ", "")
            for start, end in places_of(written, text):
                text = text[:start] + "|" * (end - start) + text[end:]
    for found in re.finditer(rf"[{CJK}]{{2,}}|(?<!^){LETTER}{{2,}}(?: {LETTER}+)*", text):
        if re.match(f"[{CJK}]", found[0]) or not re.match(LETTER, text[found.start() - 1]):
            yield Mention(*found.span(), _text(request[found.start() : found.end()]))


def _fit(name: str, hint: Input, value: Mention, request: str) -> int:
    """0 if the value cannot be this input's. It is higher the more speaks for it."""
    kind, words = value.value["type"], split_names(name).lower().split()
    expected = {"integer": "number", "choice": "text"}.get(hint["type"], hint["type"])
    if expected not in (kind, "text"):
        return 0
    around = read([request[: value.start], name, request[value.end :]]).words
    place = next(n for n, word in enumerate(around) if word.is_input)
    beside = {word.sense for word in around[max(place - 1, 0) : place + 2] if not word.is_input}
    role = _MARKERS.get(around[place].marker)
    has_role = bool(role) and any(re.fullmatch(role or "", word) for word in words)
    is_id = "id" in words and (kind == "number" or value.value.get("form") == "code")
    is_named = bool(beside & {term.sense for term in terms(" ".join(words))})
    return 1 + (expected == kind or is_id) + has_role + is_named
