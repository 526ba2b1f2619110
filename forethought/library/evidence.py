"""Check that a request asks for just what a wording does, whatever a model has said.

Each word that says something must have its like on the other side, in the same role. A negation,
a condition or a clause that only one side has is a word without its like.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from forethought.library.entry import Input
from forethought.library.words import Reading, Word, terms
from forethought.tools.terms import split_names

_NEUTRAL = {"", "of", "in", "at", "on", "for", "for or to"}
_ALIKE = [
    {"from", "of"},
    {"about", "on"},
    {"object", ""},
    *({"for or to", other} for other in ("to", "to or none", "object")),
    *({"to or none", other} for other in ("to", "object", "")),
]
_COUNTS = ("integer", "number", "duration")
_CONDITIONS = ("if", "unless")

Pairs = Sequence[tuple[Word, Word]]
"""A word of the wording, and its like in the request."""


@dataclass(frozen=True)
class Background:
    """What is known of an entry beside its wording."""

    inputs: Mapping[str, Input]
    tools: Collection[str]
    other_tools: Collection[str]
    """Those of the graph that its plan does not call."""
    repeats: bool
    """Its plan works through a list, so "all" adds nothing."""
    parameters: Collection[str]
    """Those of the tools that its plan calls."""


def difference(asked: Reading, worded: Reading, known: Background) -> str | None:
    """What sets the request apart from the wording, in words. None if nothing does."""
    request, wording = _without_labels(asked.words, worded.words, known), worded.words
    stands_in = "whatever" in asked.notes - worded.notes
    if stands_in:
        wording = _without_its_subject(wording, request, known)
    waiting: dict[str, list[Word]] = defaultdict(list)
    for word in request:
        waiting[word.sense].append(word)
    if missing := next((w for w in wording if not waiting[w.sense]), None):
        return f"it does not say {missing.term.text!r}"
    pairs = [(word, waiting[word.sense].pop(0)) for word in wording if waiting[word.sense]]
    if len(pairs) < len(wording):
        return "it says less"
    if extra := next((words[0] for words in waiting.values() if words), None):
        return f"it also says {extra.term.text!r}"
    if stands_in == (wording is worded.words) and "whatever" in asked.notes ^ worded.notes:
        return "only one of them is about everything"
    if "current" in asked.notes ^ worded.notes and any(w.term.kind == "action" for w in wording):
        return "only one of them is about what is current"
    return (
        differs_in_kind(asked, worded)
        or _in_number(pairs, asked.notes, worded.notes, known.repeats)
        or _in_action(pairs, known)
        or _in_roles(pairs, known)
        or _in_order(pairs, request, asked.notes, worded.notes, known)
    )


def differs_in_kind(asked: Reading, worded: Reading) -> str | None:
    """A question about an action is not that action. "Weather in Oslo" needs no "what is"."""
    differing = (asked.notes ^ worded.notes) & {"looking", "whether"}
    acts = any(word.term.kind == "action" for word in worded.words)
    is_terse = differing == {"looking"} <= worded.notes and not acts
    return "only one of them is a question" if differing and not is_terse else None


def senses_in(names: Collection[str]) -> set[str]:
    """The senses of the words in names such as `crm.findMember`."""
    return {t.sense for name in names for t in terms(split_names(name).replace(".", " "))}


def labels_of(name: str, wanted: Input) -> set[str]:
    """What a request may call an input: its name, or the last word of its description."""
    last = split_names(wanted.get("description", "")).split()[-1:]
    is_numbered = wanted["type"] == "integer" or wanted.get("form") == "code"
    return senses_in([name, *last]) | ({"number", "id"} if is_numbered else set())


def _without_labels(request: list[Word], wording: list[Word], known: Background) -> list[Word]:
    """Without the "member" of "member Jon", if the input is a member's and the wording omits it."""
    kept, said = list(request), {word.sense for word in wording}
    for label, word in pairwise(request):
        is_new_noun = label.term.kind in ("", "other") and label.sense not in said
        is_beside = word.tight or (word.marker == "of" and bool(label.marker))  # in the city of
        name = word.term.text
        if not (word.is_input and is_beside and is_new_noun) or label.term.plural:
            continue
        if label.sense in labels_of(name, known.inputs[name]):
            kept = [each for each in kept if each is not label]
            place = next(n for n, each in enumerate(kept) if each is word)
            kept[place] = replace(word, marker=label.marker or word.marker, tight=label.tight)
    for word, unit in pairwise(request):  # as in "2 guests"
        is_count = word.is_input and known.inputs[word.term.text]["type"] in _COUNTS
        is_new_noun = unit.tight and unit.term.kind in ("", "other") and unit.sense not in said
        if is_count and is_new_noun and unit.sense in senses_in([word.term.text]):
            kept = [each for each in kept if each is not unit]
    return kept


def _without_its_subject(wording: list[Word], request: list[Word], known: Background) -> list[Word]:
    """In "whatever Jon has overdue", "whatever" stands for the loans that the tools work on."""
    said, things = {word.sense for word in request}, senses_in([*known.tools, *known.parameters])
    rest = [w for w in wording if w.sense in said or not (w.term.plural and w.sense in things)]
    is_narrow = sum(not word.is_input for word in rest) > 1
    return rest if len(rest) == len(wording) - 1 and is_narrow else wording


def _in_number(pairs: Pairs, asked: set[str], worded: set[str], repeats: bool) -> str | None:
    for ours, theirs in pairs:
        singular = worded if theirs.term.plural else asked
        if ours.term.plural != theirs.term.plural and "every" not in singular:
            return f"it says {theirs.term.text!r}, not {ours.term.text!r}"
    # Chinese marks no plural, so there the plan tells whether the wording is about all.
    is_unmarked = repeats and not all(ours.term.text.isascii() for ours, _ in pairs)
    is_many = is_unmarked or any(ours.term.plural for ours, _ in pairs)
    if "every" in asked - worded and "all" not in worded:
        is_many = any(ours.term.plural and not theirs.term.plural for ours, theirs in pairs)
    if bool(asked & {"all", "every"}) != bool(worded & {"all", "every"}) and not is_many:
        return "only one of them is about all"
    if repeats and "one" in asked ^ worded:
        return "only one of them is about a single one"
    return None


def _in_action(pairs: Pairs, known: Background) -> str | None:
    """Where `remove_user` is one tool and `delete_user` another, the two words are not alike."""
    own, others = _words_in(known.tools), _words_in(known.other_tools)
    for ours, theirs in pairs:
        word = theirs.term.text
        if ours.term.kind == "action" and word != ours.term.text and word in others - own:
            return f"another tool is for {word!r}"
    return None


def _words_in(names: Collection[str]) -> set[str]:
    return {word for name in names for word in split_names(name).lower().replace(".", " ").split()}


def _in_roles(pairs: Pairs, known: Background) -> str | None:
    for ours, theirs in pairs:
        both = {ours.marker, theirs.marker}
        # "In 10 minutes" is not "for 10 minutes", nor "check in" "check on".
        is_count = ours.is_input and known.inputs[ours.term.text]["type"] in _COUNTS
        clashes = both == {"in", "on"} or (is_count and not both & {"", "of"})
        if len(both) > 1 and both not in _ALIKE and (clashes or not both <= _NEUTRAL):
            return f"{ours.term.text!r} has another role in it"
        # In "Bo, pay 5", Bo is not the one who is paid.
        is_loose = ours.is_input and any(not (w.marker or w.tight) for w in (ours, theirs))
        if is_loose and both & {"object", "to or none"}:
            return f"{ours.term.text!r} has another role in it"
        if ours.clause != theirs.clause:
            return f"{ours.term.text!r} is in another of its clauses"
    return None


def _in_order(
    pairs: Pairs, request: list[Word], asked: set[str], worded: set[str], known: Background
) -> str | None:
    """A phrase may move, but no two words may change places, or what they belong to."""
    positions = {id(word): place for place, word in enumerate(request)}
    places = [positions[id(theirs)] for _, theirs in pairs]
    if places == sorted(places):
        return None
    for ours, theirs in pairs:
        outside = asked if ours.in_condition else worded
        is_named_twice = "refers back" in outside and ours.term.kind != "action"
        if ours.in_condition != theirs.in_condition and not is_named_twice:
            return "its condition is another"
    fixed = [n for n, (w, _) in enumerate(pairs) if not w.is_input and w.sense not in _CONDITIONS]
    for middle, place in enumerate(places):
        went_on = any(n < middle and places[n] > place for n in fixed)
        if went_on and any(n > middle and places[n] < place for n in fixed):
            return "two of its words have changed places"
    wording = [ours for ours, _ in pairs]
    for n, (ours, _) in enumerate(pairs):
        if _is_rebound(wording, n, request, places[n], known):
            return f"{ours.term.text!r} belongs to another word in it"
    inputs = [n for n, word in enumerate(wording) if word.is_input]
    for first, second in combinations(inputs, 2):
        if places[first] > places[second] and _can_be_mixed_up(pairs[first], pairs[second], known):
            return "two of its values may have changed places"
    return None


def _is_rebound(
    wording: list[Word], ours: int, request: list[Word], theirs: int, known: Background
) -> bool:
    word = wording[ours]
    (before, after), (now_before, now_after) = _bound(wording, ours), _bound(request, theirs)
    if word.is_input:  # a number keeps its unit
        sides = ((before, after), (now_before, now_after))
        was, now = ({w.sense for w in side if w and w.term.kind != "action"} for side in sides)
        is_count = known.inputs[word.term.text]["type"] in _COUNTS
        return bool(is_count and was and now and not was & now)
    if word.sense in _CONDITIONS:
        return False
    if word.term.kind == "structure":
        return (after and after.sense) != (now_after and now_after.sense)
    if after and now_before and after.sense == now_before.sense and not after.is_input:
        # "Meeting schedule" is not "schedule meeting", but Chinese puts an object on either side.
        has_verb = "action" in (word.term.kind, after.term.kind)
        return word.term.text.isascii() or not has_verb
    if not (after and now_after) or after.sense == now_after.sense:
        return False
    return "action" not in (word.term.kind, after.term.kind, now_after.term.kind)


def _bound(words: list[Word], place: int) -> tuple[Word | None, Word | None]:
    """The words right before and right after this one, where nothing parts them from it."""
    after = next((word for word in words[place + 1 : place + 2] if word.tight), None)
    return words[place - 1] if place and words[place].tight else None, after


def _can_be_mixed_up(
    first: tuple[Word, Word], second: tuple[Word, Word], known: Background
) -> bool:
    def kind(word: Word) -> str:
        wanted = known.inputs[word.term.text]
        return "count" if wanted["type"] in _COUNTS else wanted["type"]

    def is_marked(pair: tuple[Word, Word]) -> bool:
        return all(word.marker not in (*_NEUTRAL - {"for or to"}, "object") for word in pair)

    differ = all(one.marker != other.marker for one, other in zip(first, second, strict=True))
    is_told_apart = differ and (is_marked(first) or is_marked(second))
    return kind(first[0]) == kind(second[0]) and not is_told_apart
