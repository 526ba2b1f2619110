"""Results that an agent hands to a tool by name: `write(content="#E1")`."""

import re
from itertools import chain
from typing import Any

from forethought.engine.node import outermost_run
from forethought.engine.node_run import NodeRun
from forethought.parsing.spellings import to_stored
from forethought.plan.kinds.tool import arguments_of
from forethought.plan.references import as_literal, map_strings, whole_reference
from forethought.state import Records
from forethought.text import Unreadable
from forethought.text.shorten import COPIED, is_shortened
from forethought.text.values import as_text
from forethought.tools.arguments import fit
from forethought.tools.reader import with_reference

_NAMED = re.compile(r"(?:#|\{\{)(E[0-9]{1,6})(?![0-9A-Za-z])")
_ESCAPE = "{{'#'}}E"
_OPENING = re.compile(rf"{_NAMED.pattern}|\{{\{{(?!'#'\}}\}}E)\s*#?\w*|#item")
_AMBIGUOUS = (
    "#{name} could be that result or plain text. Write {{{{{name}}}}} for the result, or "
    "{{{{'#'}}}}{name} for the text."
)
_UNKNOWN = "There is no result #{name}. Those of earlier requests are gone: call their tool again."


def with_results(run: NodeRun, tool: str, args: dict[str, Any]) -> dict[str, Any]:
    """`args` with the results that they refer to. Raises `Unreadable` or `BadReference`.

    An agent is not taught the syntax of plans, so most text that looks like a reference stays text.
    """
    spec, written = run.toolbox.specs.get(tool), as_text(args)
    if spec is None:
        return args
    if not spec.read_only and is_shortened(written):
        raise Unreadable(f"{tool} was not called: {COPIED}.")
    is_reader = tool == run.setup.reader
    if not (is_reader or _NAMED.search(written) or _ESCAPE in written):
        return dict(fit(args, spec.parameters))
    outer = outermost_run().plan_records
    records = {name: outer[name] for name in run.state.get("given", ())} | run.own_results()
    told = {*run.state.get("given", ()), *run.conversation.shortened}

    def stored(text: str) -> str:
        meant = {name for name in _NAMED.findall(text) if is_reader or is_meant(name, text)}
        if not (meant or (told and _ESCAPE in text)):
            return as_literal(text)
        if missing := sorted(meant - records.keys()):
            raise Unreadable(_UNKNOWN.format(name=missing[0]))
        quoted = _OPENING.sub(lambda at: at[0] if at[1] in meant else as_literal(at[0]), text)
        return to_stored(quoted, {name: name for name in meant}.get, in_for_each=False, loose=False)

    def is_meant(name: str, text: str) -> bool:
        is_whole = whole_reference(f"{{{{{text[1:]}}}}}" if text[:1] == "#" else text)
        if not (name in told or (is_whole and (name in records or _had_names(run)))):
            return False
        if f"#{name}" in text and _was_given_as_text(run, name, records):
            if name in told:
                raise Unreadable(_AMBIGUOUS.format(name=name))
            return False
        return True

    if is_reader:
        own = {**map_strings(args, as_literal), **map_strings(_only_id(args), stored)}
    else:
        own = map_strings(args, stored)
    results = {name: record.get("result") for name, record in records.items()}
    return arguments_of({"tool": tool, "args": own}, results, run.toolbox.specs)


def _only_id(args: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in with_reference(args).items() if key == "id"}


def _was_given_as_text(run: NodeRun, name: str, records: Records) -> bool:
    """Whether the user or a tool has written `#E1`, as for a seat or an order."""
    said = [str(m.text) for m in outermost_run().state["messages"] if m.type in ("human", "tool")]
    found = (as_text(record.get("result")) for record in records.values())
    return any(map(re.compile(f"#{name}(?![0-9A-Za-z])").search, chain(said, found)))


def _had_names(run: NodeRun) -> bool:
    """Whether an earlier turn had a shortened result, whose name the agent may still use."""
    earlier = (message for part in run.conversation.before for message in part.messages)
    return any(m.type == "tool" and is_shortened(str(m.text)) for m in earlier)
