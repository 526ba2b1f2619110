"""The spellings in which models write step ids and references."""

from __future__ import annotations

import re
from collections.abc import Callable

from forethought.plan.references import ESCAPE, INDEX, INPUT, ITEM, PATH, Piece, Reference, join

_NUMBERED = re.compile(r"(?:e|step|task|步骤)?[ _-]?0*([0-9]{1,6})e?", re.IGNORECASE)
_NAME = r"(?:[Ee] ?[0-9]{1,9}+|[0-9]{1,9}+E|[A-Za-z_][A-Za-z0-9_]{0,60}+)"
# Chinese has no spaces, so an ASCII field ends where the ASCII does: #E1.name的天气.
_OPEN_PATH = rf"(?:\.(?:[A-Za-z0-9_]{{1,100}}+|[^\W\x00-\x7f]\w{{0,99}}+)|{INDEX}){{0,30}}+"
_ENCLOSED = rf" ?#?(?P<name>{_NAME}|[0-9]{{1,9}}+)(?P<path>{PATH}) ?"
_FORMS = {
    "braces": rf"\{{\{{{_ENCLOSED}\}}\}}",
    "dollar": rf"\$\{{{_ENCLOSED}\}}",
    "brace": rf"\{{ ?#?(?P<name>[Ee][0-9]{{1,9}}+)(?P<path>{_OPEN_PATH}) ?\}}",
    "square": rf"(?<![A-Za-z0-9_\]])\[(?P<name>E[0-9]{{1,9}}+)(?P<path>{_OPEN_PATH})\](?!\()",
    "angle": rf"<#?(?P<name>E[0-9]{{1,9}}+)(?P<path>{_OPEN_PATH})>",
    "sigil": rf"\$(?P<name>E[0-9]{{1,9}}+)(?![A-Za-z0-9_$])(?P<path>{_OPEN_PATH})",
    "hash": rf"[#＃](?P<name>(?:[Ee][0-9]{{1,9}}+(?=_)|{_NAME}))(?![A-Za-z0-9])"
    rf"(?P<path>(?:#(?=[.\[]))?{_OPEN_PATH})(?:#(?!E[0-9]|item))?",
}
_ANY_FORM = re.compile(
    "|".join(
        [ESCAPE]
        + [f"(?P<{form}>{text.replace('?P<', f'?P<{form}_')})" for form, text in _FORMS.items()]
    )
)
_DOCUMENTED = re.compile(r"\{\{|#(?:E[0-9]|item)")
_PLAINLY_A_STEP = re.compile(r"E[1-9][0-9]?")
_SPREADSHEET = re.compile(r"\A=|cell|单元格|\$[A-DF-Z][0-9$]", re.IGNORECASE)
_URL_BEFORE = re.compile(r"://[^\s#]*[A-Za-z0-9]\Z")

Resolver = Callable[[str], str | None]
"""From a label to the id of the step that it means, if there is one."""


def label_of(written: object) -> str:
    """One label for `1`, `"#E1"` and `"step_1"`; a name stays a name."""
    text = str(written).strip(" #＃{}$[]")
    numbered = _NUMBERED.fullmatch(text)
    return f"E{numbered[1]}" if numbered else text


def to_stored(text: str, resolve: Resolver, *, in_for_each: bool, loose: bool = True) -> str:
    """Rewrite a model's text with its references in the stored form."""
    pieces: list[Piece] = []
    position = 0
    for match in _ANY_FORM.finditer(text):
        if not (loose or _DOCUMENTED.match(match[0])):
            continue
        piece = match["escaped"] or _reference(match, resolve, in_for_each, loose)
        if piece:
            pieces += [text[position : match.start()], piece]
            position = match.end()
    return join([*pieces, text[position:]])


def _reference(
    match: re.Match[str], resolve: Resolver, in_for_each: bool, loose: bool
) -> Reference | None:
    form = match.lastgroup
    name, path = match[f"{form}_name"], match[f"{form}_path"].lstrip("#").rstrip()
    if name == ITEM and in_for_each:
        return Reference(ITEM, path)
    if name == INPUT and not loose:
        return Reference(INPUT, path)
    if form == "hash" and not _means_a_step(match, name):
        return None
    if form == "sigil" and _SPREADSHEET.search(match.string[:200]):
        return None
    if form == "braces" and name.isdigit():  # {{1}} is a message template's slot
        return None
    if step := resolve(label_of(name)):
        return Reference(step, path)
    # Only the two documented forms can dangle. Any other that fits no step is ordinary text.
    if form in ("hash", "braces") and _PLAINLY_A_STEP.fullmatch(name):
        return Reference(name, path)
    return None


def _means_a_step(match: re.Match[str], name: str) -> bool:
    """Not a colour (#E00001), a link's fragment, or a tag that needs a closing # to count."""
    if re.fullmatch(r"[Ee]0[0-9]{4}", name):
        return False
    if (" " in name or name[0].isdigit()) and "#" not in match[0][1:]:
        return False
    before = match.string[max(0, match.start() - 200) : match.start()]
    return not _URL_BEFORE.search(before)
