"""Plans that are worked out once, and used again for the same task with other values."""

import os
import re
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from pydantic import ValidationError

from forethought.errors import ConfigurationError
from forethought.library import upkeep
from forethought.library.cards import digest
from forethought.library.draft import NotLearned
from forethought.library.entry import (
    ENTRY_VERSION,
    INPUTS,
    NAME,
    Entry,
    faults_of,
    pieces_of,
    read_entry,
    read_plan,
)
from forethought.library.folder import Folder
from forethought.library.learning import learn
from forethought.library.literals import inputs_of
from forethought.library.matching import Search
from forethought.library.placing import place
from forethought.library.shelf import Shelf, log
from forethought.library.store import Store
from forethought.library.words import possible_senses, read
from forethought.plan.tool_spec import Specs
from forethought.runtime.namespaces import Namespace, namespace_of
from forethought.text import Unreadable
from forethought.text.values import plain
from forethought.tools.toolbox import Toolbox, ToolLike

Learn = Literal["never", "approved", "read_only"]

MAX_REQUEST_CHARS = 4000
_ENTRIES_READ = 20
_RUNS_KEPT = _SHELVES_KEPT = 256
_KIND = "plans"


@dataclass
class Circumstances:
    """What a plan does not say of the run that made it."""

    today: date
    specs: Specs = field(default_factory=dict)
    revised: str | None = None
    """A digest of the plan's steps, if the replanner wrote some of them."""
    follows: bool = False
    """The planner saw earlier messages."""


class PlanLibrary:
    """Plans for requests that recur. Give it to a pattern as `plan_library`.

    A request with an entry's wording runs that entry's plan with no planner call. One that is
    worded otherwise takes one call of the `matcher` role, whose pick code then checks.

    Args:
        place: A folder for the entries' JSON files, or a LangGraph store. Without either, the
            graph's own store is used.
        namespace: In a store, whose entries these are: a name, several, or a function that gives
            them from the runtime.
        learn: Which runs add their plans by themselves: those whose plan a person `"approved"`,
            with `"read_only"` also those that can change nothing, or `"never"` any.

    Example:
        >>> library = PlanLibrary("plans")
        >>> graph = create_plan_execute("local", tools, plan_library=library)
        >>> result = graph.invoke({"messages": "Renew Pia Lund's late loans."})
        >>> library.add("Renew Pia Lund's late loans.", result["report"]["plan"])
    """

    def __init__(
        self,
        place: str | os.PathLike[str] | BaseStore | None = None,
        *,
        namespace: Namespace | None = None,
        learn: Learn = "approved",
    ) -> None:
        if learn not in get_args(Learn):
            raise ConfigurationError(f"learn must be one of {get_args(Learn)}, not {learn!r}.")
        is_folder = isinstance(place, str | os.PathLike) and bool(os.fspath(place))
        if not (is_folder or isinstance(place, BaseStore) or (place is None and namespace)):
            raise ConfigurationError(f"A plan library needs a folder or a store, not {place!r}.")
        if is_folder and namespace is not None:
            raise ConfigurationError("A namespace is for a store. Give each tenant its own folder.")
        if not (namespace is None or callable(namespace)):
            namespace_of(namespace, _KIND)
        self.learn, self._namespace = learn, namespace
        self._store = place if isinstance(place, BaseStore) else None
        self._folder = Folder(Path(place).expanduser().absolute()) if is_folder else None  # type: ignore[arg-type]
        self._guard = threading.Lock()
        self._stores: OrderedDict[tuple[int, tuple[str, ...]], Store] = OrderedDict()
        self._runs: OrderedDict[str, Circumstances] = OrderedDict()

    def add(
        self,
        request: str,
        plan: Mapping[str, Any],
        *,
        name: str | None = None,
        inputs: Mapping[str, Mapping[str, Any]] | None = None,
        now: datetime | None = None,
        tools: Iterable[ToolLike] | None = None,
        namespace: Namespace | None = None,
    ) -> Entry | None:
        """Keep a plan that was right, for this request and others like it.

        Args:
            request: What was asked. For a saved plan, it can have `{city}` in each input's place.
            plan: A run's `report["plan"]`, or a saved plan that has inputs already.
            name: The entry's name, if it is a new one. By default it is made of the request.
            inputs: For a saved plan, its inputs' types, such as `{"day": {"type": "date"}}`.
            now: When the plan was made. By default, when a graph with this library was last asked
                the request, or else the clock.
            tools: The plan's tools, for their types. By default those of that graph.
            namespace: In place of the library's own.

        Returns:
            The entry. None, and a warning in the log, if the plan is not safe to use again.
        """
        if not isinstance(request, str) or not request.strip():
            raise ConfigurationError(f"request must be the text that was asked, not {request!r}.")
        if not isinstance(now, datetime | None):
            raise ConfigurationError(f"now must be a datetime, not {now!r}.")
        seen = self._recalled(request)
        specs = seen.specs if tools is None else Toolbox(tools).specs
        known = replace(seen, today=now.date() if now else seen.today, specs=specs)
        try:
            entry = draft_entry(request, plan, known, name, inputs)
        except NotLearned as reason:
            log.warning("The plan library does not keep this plan. %s", reason)
            return None
        return upkeep.shelve(self.shelf(namespace), entry)

    def entries(self, *, namespace: Namespace | None = None) -> list[Entry]:
        """Every entry, by name, as a dictionary. A damaged one is named in the log, and skipped."""
        shelf = self.shelf(namespace)
        return list(filter(None, map(shelf.get, shelf.names())))

    def remove(self, name: str, *, namespace: Namespace | None = None) -> None:
        """Remove an entry. A name that none has raises `ConfigurationError`."""
        shelf = self.shelf(namespace)
        with shelf.lock():
            if not shelf.delete(name):
                raise ConfigurationError(f"The plan library has no entry named {name!r}.")

    def shelf(
        self, namespace: Namespace | None = None, runtime: Runtime[Any] | None = None
    ) -> Shelf:
        """Where the entries of a run, or of a namespace, are."""
        if self._folder:
            if namespace is not None:
                raise ConfigurationError("A plan library in a folder has no namespaces.")
            return self._folder
        store = self._store or (runtime.store if runtime else None)
        if store is None:
            raise ConfigurationError(
                "This plan library has no store. Give one to it, or to the graph."
            )
        given = self._namespace if namespace is None else namespace
        if callable(given) and runtime is None:
            raise ConfigurationError("Outside a run, say whose entries are meant: namespace=...")
        named = given(runtime) if callable(given) and runtime else given
        labels = ("forethought", _KIND) if given is None else namespace_of(named, _KIND)
        with self._guard:
            shelf = self._stores.pop((id(store), labels), None) or Store(store, labels)
            self._stores[id(store), labels] = shelf
            if len(self._stores) > _SHELVES_KEPT:
                self._stores.popitem(last=False)
        return shelf

    def _recalled(self, request: str) -> Circumstances:
        return self._runs.get(digest(request.strip())) or Circumstances(date.today())

    def circumstances_of(
        self, request: str, report: Mapping[str, Any], began: str
    ) -> Circumstances:
        """Those of the run that gave `report`, whose turn began at this ISO time."""
        revised = digest(report["plan"]["steps"]) if report["details"].get("replans") else None
        today = datetime.fromisoformat(began).date()
        return replace(self._recalled(request), today=today, revised=revised)

    def remember(self, request: str, circumstances: Circumstances) -> None:
        """Note, in memory alone, what `add` will need to know of a run."""
        with self._guard:
            self._runs[key := digest(request.strip())] = circumstances
            self._runs.move_to_end(key)
            if len(self._runs) > _RUNS_KEPT:
                self._runs.popitem(last=False)


def search(shelf: Shelf, request: str, today: date, specs: Specs) -> Search:
    """Read the entries whose words the request has, and that can run on these tools."""
    senses = possible_senses(request) if len(request) <= MAX_REQUEST_CHARS else None
    found = []
    for name, card in shelf.cards().items() if senses else ():
        for needed in card.senses:
            assert senses
            if senses.issuperset(needed) or ("whatever" in senses and len({*needed} - senses) == 1):
                found.append((-len(senses.intersection(needed)), name))
    entries = []
    for name in dict.fromkeys(name for _, name in sorted(found)):
        entry = shelf.get(name)
        if not entry or entry["set_aside"] or not _has_its_tools(entry, specs):
            continue
        if tool := upkeep.changed_tool(entry, specs):
            upkeep.set_aside(shelf, name, f"The tool {tool} has changed.")
            continue
        entries.append(entry)
        if len(entries) == _ENTRIES_READ:
            break
    return Search(request, today, entries, specs)


def _has_its_tools(entry: Entry, specs: Specs) -> bool:
    called = (step["tool"] for step in entry["plan"]["steps"] if "tool" in step)
    return all(name in specs for name in (*entry.get("tools", ()), *called))


def draft_entry(
    request: str,
    given: Any,
    known: Circumstances,
    name: str | None = None,
    declared: Mapping[str, Any] | None = None,
) -> Entry:
    """The entry for a request and its plan. Raises `NotLearned`, or `ConfigurationError`."""
    request = request.strip()
    if not (name is None or (isinstance(name, str) and re.fullmatch(NAME, name))):
        raise ConfigurationError(f"An entry's name has letters, digits, - and _, not {name!r}.")
    try:
        plan = read_plan(plain(given))
        inputs = INPUTS.validate_python(plain(declared or {}))
        if len(request) > MAX_REQUEST_CHARS:
            raise NotLearned(f"The request is longer than {MAX_REQUEST_CHARS:,} characters.")
        if not plan["steps"]:
            raise NotLearned("Its plan has no steps.")
        if "reply" in plan or digest(plan["steps"]) == known.revised:
            raise NotLearned(
                "Its plan was revised on seeing results, which another run's may not be."
            )
        if inputs or inputs_of(plan):
            wording, inputs = place(request, plan, inputs, known.today, known.specs)
        else:
            draft, plan = learn(request, plan, known.today, known.specs, follows=known.follows)
            wording, inputs = draft.wording(), draft.inputs
        if all(word.is_input for word in read(pieces_of(wording)).words):
            raise NotLearned("Beside its values, the request has no word that says what it is for.")
        fields = {"version": ENTRY_VERSION, "wordings": [wording], "inputs": inputs, "plan": plan}
        entry = read_entry(fields, name or upkeep.name_for(wording))
    except ValidationError as error:
        raise ConfigurationError(f"inputs cannot be used. {faults_of(error)}") from None
    except Unreadable as error:
        raise ConfigurationError(f"The plan cannot be added. {error}") from None
    entry["tools"] = upkeep.digests_of(entry, known.specs)
    return entry
