"""Put an entry on a shelf, joining its like, and keep count of how it does."""

import re
from collections.abc import Callable
from itertools import count

from forethought.errors import ForethoughtError
from forethought.library.cards import digest, mark_of, shape_of
from forethought.library.entry import Entry, Input, pieces_of, wording_of
from forethought.library.literals import tools_of
from forethought.library.shelf import Shelf, log
from forethought.library.words import read
from forethought.plan.tool_spec import Specs

FAILURES_IN_A_ROW = 3
_MOST_WORDINGS = 50
_WORDS_IN_A_NAME, _NAME_CHARS = 4, 50


def name_for(wording: str) -> str:
    words = [w.term for w in read(pieces_of(wording)).words if not w.is_input]
    texts = [
        re.sub(r"[^\w-]", "", t.text.lower().replace(" ", "-")).strip("-")
        for t in words
        if t.kind != "structure" or t.sense == "not"
    ]
    joined = re.sub(r"(?<=[^\x00-\x7f])-(?=[^\x00-\x7f])", "", "-".join(filter(None, texts)))
    return "-".join(joined.split("-")[:_WORDS_IN_A_NAME])[:_NAME_CHARS] or "plan"


def digests_of(entry: Entry, specs: Specs) -> dict[str, str]:
    used = (specs[name] for name in tools_of(entry["plan"], specs) if name in specs)
    return {s.name: digest([s.description, s.parameters, s.returns, s.read_only]) for s in used}


def changed_tool(entry: Entry, specs: Specs) -> str | None:
    """A tool that is not what it was. One that this graph lacks may be another graph's."""
    known, now = entry.get("tools", {}), digests_of(entry, specs) if entry.get("tools") else {}
    for step in (step for step in entry["plan"]["steps"] if step.get("tool") in specs):
        given, wanted = step.get("args", {}).keys(), specs[step["tool"]].parameters
        if set(wanted.get("required", ())) - given:
            return str(step["tool"])
    return next((name for name, mark in now.items() if known.get(name, mark) != mark), None)


def shelve(shelf: Shelf, new: Entry) -> Entry:
    """A wording belongs to the plan that it was last added with."""
    (shape, order), mark = shape_of(new), mark_of(new["wordings"][0], new)
    with shelf.lock():
        home = None
        for old in filter(None, map(shelf.get, shelf.related(shape, mark))):
            if shape_of(old)[0] == shape:
                home = home or old
                continue
            old["wordings"] = [each for each in old["wordings"] if mark_of(each, old) != mark]
            if old["wordings"]:
                shelf.put(old)
            else:
                shelf.delete(old["name"])
        if home:
            new = _joined(home, new, dict(zip(order, shape_of(home)[1], strict=True)))
        else:
            endings = (f"-{shape[:6]}{number or ''}" for number in count())
            name = new["name"]
            while shelf.has(new["name"]):
                new["name"] = name + next(endings)
        shelf.put(new)
    return new


def _joined(home: Entry, new: Entry, names: dict[str, str]) -> Entry:
    pieces = pieces_of(new["wordings"][0])
    pieces[1::2] = [names[name] for name in pieces[1::2]]
    wording = wording_of(pieces)
    others = [each for each in home["wordings"] if mark_of(each, home) != mark_of(wording, home)]
    if len(others) == len(home["wordings"]):
        home["wordings"] = [*others, wording][-_MOST_WORDINGS:]
    for ours, theirs in names.items():
        _widen(home["inputs"][theirs], new["inputs"][ours])
    if new.get("tools") or home["set_aside"]:
        home["tools"] = new.get("tools", {})
    return {**home, "set_aside": None, "failures_in_a_row": 0}


def _widen(known: Input, seen: Input) -> None:
    if "size" in known and "size" in seen:
        known["size"] = max(known["size"], seen["size"])
    if "when" in known and seen.get("when", known["when"]) != known["when"]:
        del known["when"]


def _update(shelf: Shelf, name: str, change: Callable[[Entry], None]) -> None:
    """A library that cannot be written to still serves, without its counts."""
    try:
        with shelf.lock():
            if entry := shelf.get(name):
                change(entry)
                shelf.put(entry, only_counts=True)
    except ForethoughtError as error:
        log.warning("%s", error)


def count_use(shelf: Shelf, name: str, specs: Specs) -> None:
    def change(entry: Entry) -> None:
        entry["uses"] += 1
        entry["tools"] = entry.get("tools") or digests_of(entry, specs)

    _update(shelf, name, change)


def count_outcome(shelf: Shelf, name: str, *, failed: bool) -> None:
    def change(entry: Entry) -> None:
        entry["failures"] += failed
        entry["failures_in_a_row"] = entry["failures_in_a_row"] + 1 if failed else 0
        if entry["failures_in_a_row"] >= FAILURES_IN_A_ROW:
            entry["set_aside"] = f"It failed {entry['failures_in_a_row']} times in a row."

    if failed or ((entry := shelf.get(name)) and entry["failures_in_a_row"]):
        _update(shelf, name, change)


def set_aside(shelf: Shelf, name: str, why: str) -> None:
    log.warning("The plan library sets %s aside. %s", name, why)
    _update(shelf, name, lambda entry: entry.update({"set_aside": why}))
