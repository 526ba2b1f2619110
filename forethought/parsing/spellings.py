"""The spellings in which models write step ids and references."""

from __future__ import annotations

import re
from collections.abc import Callable

from forethought.plan.references import ESCAPE, INDEX, INPUT, ITEM, PATH, Piece, Reference, join
from forethought.text import Unreadable

_NUMBERED = re.compile(r"(?:e|step|task|步骤)?[ _-]?0*([0-9]{1,6})e?", re.IGNORECASE)
_NAME = r"(?:[Ee] ?[0-9]{1,9}+|[0-9]{1,9}+E|[A-Za-z_][A-Za-z0-9_]{0,60}+)"
# Chinese has no spaces, so an ASCII field ends where the ASCII does: #E1.name的天气.
_OPEN_PATH = rf"(?:\.(?:[A-Za-z0-9_]{{1,100}}+|[^\W\x00-\x7f]\w{{0,99}}+)|{INDEX}){{0,30}}+"
_FORMS = {
    "braces": rf"\{{\{{ ?#?(?P<name>{_NAME})(?P<path>{PATH}) ?\}}\}}",
    "broken": r"\{\{\s{0,20}+#?(?P<name>E[0-9]{1,9}+|item|input)(?![A-Za-z0-9_])(?P<path>)",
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
_STEP_ID = re.compile(r"E ?[0-9]++|[0-9]++E")
_URL_BEFORE = re.compile(r"://[^\s#]*[A-Za-z0-9]\Z")

# What query languages and templates put after a path: a slice, a filter, a call or a pipe.
_MORE_PATH = re.compile(
    r"""\.?\[|\.(?:\*(?!\*)|[$@.][A-Za-z_]|\{(?!\{)|"\w++")|\?\.[A-Za-z_\[]|->['>]"""
)
_PIPE = r"\| ?[a-z_]++(?:\([^()]*+\))?"
_PIPED_TO_THE_END = re.compile(rf"(?: ?{_PIPE})++\Z")
_FILTERED = re.compile(rf" {_PIPE}\Z")
_COMPUTED = re.compile(r"\||\(\)| [-+*/<>=!?]++ ")
_KEY_IN_QUOTES = re.compile(r"""\[["'][^\n]*?["']\]""")
_EXPRESSION = re.compile(  # {{ len(E1.rows) }}
    r"\{\{ ?(?![Ee][0-9]|item|input)[\w.]{1,50}[.(\[](?P<name>E[0-9]{1,6})\b[^{}]{0,100}+\}\}"
)

# Shells, spreadsheets and templates have these too: $E1, ${1}, {E1}, [E1], <E1>.
_FOREIGN = rf"(?:[Ee][0-9]{{1,9}}+|item){_OPEN_PATH}"
_LOOKALIKE = re.compile(
    rf"\$\{{ ?#?(?:{_FOREIGN}|[0-9]{{1,9}}+{_OPEN_PATH}) ?\}}|(?<!\{{)\{{ ?#?{_FOREIGN} ?\}}"
    rf"|(?<![A-Za-z0-9_\]])\[{_FOREIGN}\](?!\()|<#?{_FOREIGN}>|\${_FOREIGN}(?![A-Za-z0-9_])"
)
_LIKELY_MEANT = re.compile(r"\$?\{ ?E|\[E|.E[0-9]++[.\[]")  # a template's slot, or a field

Resolver = Callable[[str], str | None]
"""From a label to the id of the step that it means, if there is one."""


def label_of(written: object) -> str:
    """One label for `1`, `"#E1"` and `"step_1"`; a name stays a name."""
    text = str(written).strip(" #＃{}$[]")
    numbered = _NUMBERED.fullmatch(text)
    return f"E{numbered[1]}" if numbered else text


def to_stored(text: str, resolve: Resolver, *, in_for_each: bool, loose: bool = True) -> str:
    """Rewrite a text with its references in the stored form.

    Raises `Unreadable` for a reference that cannot be followed. Only a model's text is `loose`.
    """
    pieces: list[Piece] = []
    position = 0
    for match in _ANY_FORM.finditer(text):
        piece = None
        if loose or _DOCUMENTED.match(match[0]):
            piece = match["escaped"] or _reference(match, resolve, in_for_each, loose)
        if isinstance(piece, Reference) and not _can_be_followed(match, piece.path, loose):
            raise _unfollowable(text, match.start())
        if piece:
            pieces += [text[position : match.start()], piece]
            position = match.end()
    for expression in _EXPRESSION.finditer(text) if loose else ():
        if resolve(expression["name"]):
            raise _unfollowable(text, expression.start())
    return join([*pieces, text[position:]])


def refuse_lookalikes(text: str, is_known: Callable[[str], bool], *, anywhere: bool) -> None:
    """Raise `Unreadable` for another language's spelling that may or may not be a reference.

    Inside a longer text, most are that language's own, and stay text unless refused `anywhere`.
    """
    whole = text.strip()
    for written in _LOOKALIKE.findall(text):
        name = re.split(r"\W", written.lstrip("${[<# "), maxsplit=1)[0]
        label = name if name == ITEM else label_of(name)
        if (anywhere or written == whole or _LIKELY_MEANT.match(written)) and is_known(label):
            raise _ambiguous(written, label)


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
    if step := resolve(label := label_of(name)):
        if loose and label != name and not _STEP_ID.fullmatch(name):  # #step1 is a tag too
            raise _ambiguous(match[0], label)
        return Reference(step, path)
    return Reference(name, path) if _PLAINLY_A_STEP.fullmatch(name) else None


def _can_be_followed(match: re.Match[str], path: str, loose: bool) -> bool:
    """A stored plan may have any key in its braces, and any text after them."""
    text, end = match.string, match.end()
    if match["braces"] and not loose:
        return not _FILTERED.search(path)
    if match["braces"]:
        computed = _COMPUTED.search(_KEY_IN_QUOTES.sub("", path))
        return not (computed or text.startswith("[", end))
    is_call = path and text.startswith("(", end) and not match[0].endswith("#")
    is_piped = match.start() == 0 and _PIPED_TO_THE_END.match(text, end)
    return not (match["broken"] or is_call or is_piped or _MORE_PATH.match(text, end))


def _unfollowable(text: str, start: int) -> Unreadable:
    return Unreadable(
        f"The reference in {text[start : start + 60]!r} cannot be followed. A reference has only "
        '.name, ["any name"], [0] and [*]: no slice, filter, function or sum. A step with a "goal" '
        "can pick or count. If it is a result and then plain text, end it, as in {{E1}}.txt or "
        "{{E1}}{{'['}}0:2]. If it is all plain text, write {{'#'}} for # and {{'{{'}} for {{."
    )


def _ambiguous(written: str, label: str) -> Unreadable:
    opening = "{{" if written.startswith("{{") else written[0]
    as_text = f"{{{{'{opening}'}}}}{written[len(opening) :]}"
    return Unreadable(
        f"{written} could be a reference or plain text. Write #{label} for the result, or "
        f"{as_text} for the text."
    )


def _means_a_step(match: re.Match[str], name: str) -> bool:
    """Not a colour (#E00001), a link's fragment, or a tag that needs a closing # to count."""
    if re.fullmatch(r"[Ee]0[0-9]{4}", name):
        return False
    if (" " in name or name[0].isdigit()) and "#" not in match[0][1:]:
        return False
    before = match.string[max(0, match.start() - 200) : match.start()]
    return not _URL_BEFORE.search(before)
