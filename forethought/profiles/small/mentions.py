"""What a request names: ids, names and figures. A small model loses or invents these."""

import re
from collections.abc import Iterable
from datetime import date

from forethought.profiles.default import Situation
from forethought.profiles.small.days import MONTHS
from forethought.profiles.small.numbers import ASK_NUMBER
from forethought.text import Unreadable
from forethought.text.dates import dates_in, lengths_in
from forethought.text.quantities import durations_in
from forethought.text.values import as_text

_MOST = 6
_LEFT_OUT = "The request names {}, which you have left out. Look it up, or use it, before a change."
_COMMENT = re.compile(r"^ *#.*", re.MULTILINE)
_TIME_OR_SHARE = re.compile(r"(?i)[0-9.]{1,9}(?::[0-9]{2}| ?(?:[ap]\.?m\b|%|percent|[点折成]))")
_LIKE_AN_ID = re.compile(r"[0-9]|[A-Za-z][_@][A-Za-z]")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_FIGURE = re.compile(r"(?<![0-9.,])(?:[2-9]|[1-9][0-9]+)(?![0-9]|[.,][0-9])")


def may_hold_an_id(text: str) -> bool:
    return bool(_LIKE_AN_ID.search(_without_times(text)))


def check(run: Situation, tools: Iterable[str], written: str, *, figures: bool = True) -> None:
    """Send back, once, a change or a sum that shows no trace of something in the request.

    Args:
        run: The turn so far.
        tools: Those that are about to be called.
        written: The program, or the call's arguments.
        figures: Whether whole numbers count too. An agent weighs those in its thoughts.
    """
    toolbox, records = run.toolbox, run.state["records"].values()
    # A tool that is known only by name is described first.
    described = set(tools).intersection(run.state["shown_tools"] or toolbox.specs)
    is_change = toolbox.read_only and described - toolbox.read_only
    is_off = run.setup.options.get("guard_values") is False
    if not (is_change or ASK_NUMBER in written) or run.state["repair"] or is_off:
        return
    codes = _COMMENT.sub("", "\n".join([written, *(each.get("code", "") for each in records)]))
    calls = [(each.get("args"), each.get("result")) for each in records]
    used = f"{codes} {as_text(calls)} {' '.join([*toolbox.specs, MONTHS])}".casefold()
    said, numbers = _without_times(run.request), set(_FIGURE.findall(used))
    missing = [n for n in _NAME.findall(said) if not any(w in used for w in n.casefold().split())]
    missing += [number for number in _FIGURE.findall(said) if figures and number not in numbers]
    if missing:
        raise Unreadable(_LEFT_OUT.format(", ".join([*dict.fromkeys(missing)][:_MOST])))


def _without_times(text: str) -> str:
    """Nor has it percentages. A program writes all of these in another form."""
    kept = list(text)
    for mention in (*dates_in(text, date.today()), *lengths_in(text), *durations_in(text)):
        kept[mention.start : mention.end] = "|" * (mention.end - mention.start)
    return _TIME_OR_SHARE.sub("|", "".join(kept))
