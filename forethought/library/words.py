"""Read a request as the words that say what is wanted, each with its sense and its role."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from forethought.library import vocabulary
from forethought.text.quantities import number_of, numbers_in

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = rf"[^\W_{CJK}]"
QUOTES = "\"'`"
QUOTED = re.compile(
    rf"\"[^\"]*+\"|`[^`]*+`|(?<!{LETTER})'(?!s(?!{LETTER}))(?:[^']|(?<={LETTER})'(?={LETTER}))*+'"
)
_TOKEN = re.compile(
    rf"{QUOTED.pattern}|n't(?!{LETTER})|'(?:s|d|re|ve|ll|m)(?!{LETTER})"
    rf"|(?:(?!n't){LETTER}|(?<={LETTER})[.@_/](?={LETTER})|(?<=[0-9])[-:,](?=[0-9]))++|\S|\n"
)
_PLAIN_MARKS = str.maketrans("“”„「」『』《》‘’。、", '"""""""""\'\'.,')
_SHORT_FORMS = {"n't": "not", "'d": "would", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am"}
_BEFORE_IS = ("what", "how", "it", "that", "there", "who", "where")
_SILENT = (*QUOTES, "#", ":", "(", ")")
_AT_PRESENT = ("current", "当 前", "目 前")
_BREAKS = (",", ";", ".", "!", "?", "\n")


def fold(text: str) -> str:
    """Without case and with plain punctuation. Each character stays in its place."""
    return text.lower() if text.isascii() else "".join(map(_folded, text))


@lru_cache(maxsize=20_000)
def _folded(mark: str) -> str:
    plain = unicodedata.normalize("NFKC", mark).lower().translate(_PLAIN_MARKS)
    return plain if len(plain) == 1 else mark


def tokens(text: str) -> list[str]:
    """English words, Chinese characters and marks. A quotation is one token."""
    found: list[str] = []
    for match in _TOKEN.finditer(folded := fold(text)):
        token, before = match[0], found[-1] if found else ""
        if token == "'s" and before in (*_BEFORE_IS, "let"):
            token = "us" if before == "let" else "is"
        elif len(token) > 1 and token[0] == token[-1] in QUOTES:
            token = f'"{text[match.start() + 1 : match.end() - 1]}"'
        elif token == "-" and folded[match.end() : match.end() + 1].isalpha():
            continue
        found.append(_SHORT_FORMS.get(token, token))
    return found


class Term(NamedTuple):
    """A word or phrase. Its `kind` is the list of the vocabulary that has it, if one does."""

    text: str
    kind: str
    sense: str
    plural: bool = False


def _lexicon() -> dict[tuple[str, ...], tuple[str, str]]:
    groups = [("other", group[0], group) for group in vocabulary.OTHERS]
    groups += [("qualifier", group[0], group) for group in vocabulary.QUALIFIERS]
    groups += [("action", group[0], group) for group in vocabulary.ACTIONS]
    groups += [("structure", word, [word]) for word in vocabulary.OTHER_STRUCTURE]
    for kind, senses in (("structure", vocabulary.STRUCTURE), ("marker", vocabulary.MARKERS)):
        groups += [(kind, sense, listed.split(",")) for sense, listed in senses.items()]
    groups += [("looking", word, [word]) for word in vocabulary.LOOKING]
    groups += [("looking", "", vocabulary.LOOKING_ANYWHERE), ("asking", "", vocabulary.ASKING)]
    groups += [("filler", "", vocabulary.FILLERS), ("auxiliary", "", vocabulary.AUXILIARIES)]
    groups += [("possessive", "", ["'s", "的"]), ("break", "", list(_BREAKS))]
    return {tuple(tokens(p)): (kind, sense) for kind, sense, group in groups for p in group}


LEXICON = _lexicon()
_LONGEST = max(map(len, LEXICON))


def terms(text: str) -> Iterator[Term]:
    found, place = [token for token in tokens(text) if token not in _SILENT], 0
    while place < len(found):
        for end in range(min(place + _LONGEST, len(found)), place, -1):
            if known := LEXICON.get(tuple(found[place:end])):
                yield Term(" ".join(found[place:end]), *known)
                break
        else:
            yield _unlisted(found[place])
        place = end


def possible_senses(text: str) -> set[str]:
    """Every sense that some part of `text` could have, wherever its values begin and end."""
    bare = re.sub(rf"[\"`]|(?<!{LETTER})'|'(?!{LETTER})", " ", fold(text))
    senses = {term.sense for term in terms(text)}
    for found in (tokens(bare), re.findall(rf"[0-9]+|[^\W\d_{CJK}]+|\S", bare)):
        for place, token in enumerate(found):
            phrases = (tuple(found[place : place + size + 1]) for size in range(_LONGEST))
            senses.update(LEXICON[phrase][1] for phrase in phrases if phrase in LEXICON)
            senses.add(_unlisted(token).sense)
    return senses


@lru_cache(maxsize=20_000)
def _unlisted(token: str) -> Term:
    if token.isascii() and [n[:2] for n in numbers_in(token)] == [(0, len(token))]:
        return Term(token, "number", str(number_of(token)))
    if not re.fullmatch("[a-z]{2,}[^siu]s", token):
        return Term(token, "", token)
    singular = re.sub("ies$", "y", re.sub("(?<=ch|sh|ss)es$|(?<=x)es$|(?<!ie)s$", "", token))
    kind, sense = LEXICON.get((singular,), ("", singular))
    is_noun = kind in ("other", "")
    return Term(token, kind if is_noun else "", sense if is_noun else singular, plural=True)


@dataclass
class Word:
    """A term that says something, or the place of an input."""

    term: Term
    marker: str = ""
    """Its role: a key of `vocabulary.MARKERS`, or `object` of the action before it."""
    tight: bool = False
    """Nothing but an article or a possessive parts it from the word before."""
    clause: int = 0
    """How many times "and", "or" or "otherwise" came before it."""
    in_condition: bool = False

    @property
    def sense(self) -> str:
        return self.term.sense

    @property
    def is_input(self) -> bool:
        return self.term.kind == "input"


@dataclass
class Reading:
    words: list[Word] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    """What is said of the whole, in whatever place: `looking`, `whether`, `all`, `every`,
    `one`, `whatever`, `current`, and `refers back` for a pronoun in a condition."""


def read(pieces: Sequence[str]) -> Reading:
    """`pieces` are texts, with an input's name between each two."""
    found: list[Term] = []
    for place, piece in enumerate(pieces):
        if place % 2:
            found.append(Term(piece, "input", f"{{{piece}}}"))
        else:  # the marks around a quoted input would quote the text between two inputs
            piece = piece[1:] if place and re.match(r"[\"`]|'(?!s\b)", fold(piece)) else piece
            is_open = place < len(pieces) - 1 and fold(piece).endswith(tuple(QUOTES))
            found += terms(piece[:-1] if is_open else piece)
    return _Reader(found).reading


_NOTHING = Term("", "break", "")


class _Reader:
    def __init__(self, found: list[Term]) -> None:
        self.reading = Reading()
        self._words, self._notes = self.reading.words, self.reading.notes
        self._marker, self._clause = "", 0
        self._tight = self._in_condition = False
        self._at_start = True
        self._has_an_object = any(term[1:3] == ("marker", "object") for term in found)
        self._is_polite = any(term.kind == "asking" for term in found)
        for before, term, after in zip(
            [_NOTHING, *found], found, [*found[1:], _NOTHING], strict=False
        ):
            self._take(before, term, after)
        self._end_clause()
        self._mark_objects()

    def _take(self, before: Term, term: Term, after: Term) -> None:
        kind, sense = term.kind, term.sense
        if term.text in _AT_PRESENT:
            self._notes.add("current")
        if kind in ("filler", "asking") or _is_idle(before, term, after):
            return
        if term.text == "了" and after.kind in ("break", "filler") and self._has_an_object:
            return  # after 把 it closes an order; elsewhere it tells what has happened
        if kind == "break":
            self._end_clause()
            if term.text == "?" and not self._is_polite:
                self._notes.add("looking")
        elif (kind == "looking" and (self._at_start or not sense)) or (
            sense == "如何" and after.kind == "break"
        ):
            self._notes.add("looking")
        elif sense == "whether" or (sense == "if" and before.kind == "looking"):
            self._notes.update(() if self._is_polite and term.text == "吗" else ["whether"])
        elif kind == "auxiliary" and (after.kind != "action" or self._at_start):
            asks = self._at_start and before.kind in ("break", "filler") and term.text.isascii()
            self._notes.update(["whether", "looking"] * (asks and after.sense != "not"))
            if before.kind == "input" and term.text in ("has", "have", "有"):
                self._own()
            self._tight = False
        elif kind == "possessive" and before.kind == "action" and term.text == "的":
            self._add(term._replace(kind="", sense=term.text))  # 删除的订单 have been deleted
        elif kind == "possessive":
            self._own()
        elif kind == "marker":
            self._strand()
            is_after_verb = sense == "for or to" and self._tight
            self._marker, self._tight = "to" if is_after_verb else sense, False
        elif sense == "every" and after.kind == "input" and " " not in term.text:
            self._add(term)
        elif kind == "structure" and sense in ("all", "every", "one", "whatever"):
            self._notes.add(sense)
        elif kind == "structure" and sense == "and":
            self._end_clause()
            is_conditional = bool(self._words) and self._words[-1].in_condition
            is_consequence = is_conditional and term.text in ("then", "就", "则")
            self._clause += bool(self._words) and not is_consequence
        elif sense == "them" and before.sense == "and" and after.kind in ("break", "filler"):
            self._add(term)  # "Jon's notes and his" are two people's
        elif sense == "them" and not self._marker and self._has_antecedent():
            self._notes.update(["refers back"] * self._in_condition)
        else:
            self._add(term)

    def _add(self, term: Term) -> None:
        self._clause += term.kind == "structure" and term.sense in ("or", "else", "but")
        self._in_condition |= term.kind == "structure" and term.sense in ("if", "unless")
        self._words.append(Word(term, self._marker, self._tight, self._clause, self._in_condition))
        self._marker, self._tight, self._at_start = "", True, False

    def _own(self) -> None:
        if self._words and self._words[-1].is_input:
            owner = self._words[-1]
            owner.marker = {"": "of", "object": "of", "for or to": "to"}.get(
                owner.marker, owner.marker
            )

    def _has_antecedent(self) -> bool:
        return len(self._words) > 1 or any(word.is_input for word in self._words)

    def _strand(self) -> None:
        """A marker that no word follows is a word itself, as in "turn it on"."""
        if marker := self._marker:
            self._marker = ""
            self._add(Term(marker, "", marker))

    def _end_clause(self) -> None:
        self._strand()
        self._at_start, self._tight, self._in_condition = True, False, False

    def _mark_objects(self) -> None:
        for place, word in enumerate(self._words[1:], 1):
            verb, rest = self._words[place - 1].term, self._words[place + 1 : place + 2]
            if verb.kind == "action" and word.tight and not word.marker:
                if not (rest and rest[0].tight):
                    word.marker = "object"
                elif word.is_input and verb.sense in vocabulary.GIVING and verb.text.isascii():
                    word.marker = "to or none"


def _is_idle(before: Term, term: Term, after: Term) -> bool:
    """Whether a word that elsewhere says something says nothing here."""
    if term.text in ("that", "which", "who"):
        return after.kind == "auxiliary" and before.kind not in ("break", "filler", "asking")
    if term.text == "both":
        return after.kind == "input"
    if term.text == "like":
        return after.kind in ("break", "marker")
    return term.text == "号" and before.kind == "input"
