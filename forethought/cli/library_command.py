"""The `library` command, and `/keep` in a conversation."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any, TextIO

from forethought.cli.output import Exit, one_line, own_stdout, print_answer, print_json, say
from forethought.errors import ConfigurationError
from forethought.library import upkeep
from forethought.library.draft import NotLearned
from forethought.library.entry import Entry, stored
from forethought.library.plan_library import PlanLibrary, draft_entry

_ACTIONS = ("list", "show", "remove")


def execute(args: argparse.Namespace) -> Exit:
    words, action = [*args.words], "list"
    if named := [word for word in words[:2] if word in _ACTIONS]:
        words.remove(action := named[0])
    folder = args.library or (words.pop(0) if words else None)
    if folder is None or bool(words) == (action == "list"):
        raise ConfigurationError("Write: forethought library DIR [show NAME | remove NAME].")
    if not Path(folder).expanduser().is_dir():
        raise ConfigurationError(f"There is no folder {folder}.")
    library = PlanLibrary(folder)
    with own_stdout() as out:
        if action == "list":
            _list(library.entries(), args.json, out)
        for name in words:
            if action == "remove":
                library.remove(name)
                say(f"Removed {name}.")
            elif name in library.shelf().names() and (entry := library.shelf().get(name)):
                print_json(stored(entry), out)
            else:
                raise ConfigurationError(f"The plan library has no usable entry named {name!r}.")
    return Exit.DONE


def _list(entries: list[Entry], as_json: bool, out: TextIO) -> None:
    if as_json:
        print_json(entries, out)
        return
    for entry in entries:
        aside = f"; set aside. {entry['set_aside']}" if entry["set_aside"] else ""
        counts = f"uses: {entry['uses']}, failures: {entry['failures']}{aside}"
        lines = [f"{entry['name']} ({counts})", *entry["wordings"]]
        print_answer("\n  ".join(map(one_line, lines)), out)
    if not entries:
        say("The plan library has no entries.")


def keep(library: PlanLibrary | None, values: dict[str, Any]) -> None:
    """Add the plan of a thread's last turn, and say what came of it."""
    if library is None:
        raise ConfigurationError("/keep needs --library DIR.")
    report = values.get("report")
    if not (report and report["plan"] and report["stop_reason"] == "done"):
        raise ConfigurationError("There is no plan to keep: the last turn finished none.")
    request = next(str(each.text) for each in values["messages"][::-1] if each.type == "human")
    if name := report["details"].get("library", {}).get("used"):
        say(f"That plan is in the library already, as {name}.")
        return
    known = library.circumstances_of(request, report, values["turn"]["now"])
    try:
        entry = draft_entry(request, report["plan"], known)
    except NotLearned as reason:
        say(f"Not kept. {reason}")
        return
    entry = upkeep.shelve(library.shelf(), entry)
    say(one_line(f"Kept as {entry['name']}: {entry['wordings'][-1]}"))
