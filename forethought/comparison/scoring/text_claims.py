"""Whether an answer gives an expected name or phrase as its result."""

from __future__ import annotations

import re
import unicodedata
from itertools import pairwise

from forethought.comparison.scoring import wording
from forethought.comparison.scoring.verdict import Verdict
from forethought.comparison.scoring.wording import HAN, OR, Span, pattern, words

_OCCURRENCES_READ = 50
_TOKEN = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*(?![^\W{HAN}])|[^\W_{HAN}]+[+#]*")
_FILLERS = ("the", "a", "an", "and", "和")
_LETTER_A = re.compile(r"(?<=\w )A\b|A\.")  # as in `Vitamin A`, and no article
_YES = words("yes|true|correct", "是的|是|对的|对|正确")
_NO = words("no|false|incorrect", "不是|不对|否|错误|错|不")
_VERDICT = pattern(
    rf"(?:^|(?<=[.,:!。\n])|(?<=\bis)) ?(?:(?P<yes>{_YES})|{_NO})"
    r"(?= ?(?:[.,;:!。\n—-]|$)| (?:it|he|she|they|there|the)\b)"
)
_BASELINE = pattern(
    words("than|compared (?:to|with)", "比|[高低大小多少长短快慢早晚优]于") + r" ?(?:the )?$"
)
_OR_BEFORE = pattern(rf"(?:{OR}|/)[ \"'“]*(?:(?:the|maybe|perhaps|possibly|可能是) ?)*$")
_OR_AFTER = pattern(rf"[ ,(\"'”]*(?:{OR}|/)")
_LAYOUT = pattern(r"\b(?:and|the)\b|[\s;、和\"'“”「」。!?]|[.,](?!\d)")
_END = re.compile(r"[.!?](?=\s)|。|\n(?=\n|[^\n]{0,40}:)|$")
_SECOND_THOUGHT = pattern(rf"\s*(?:{OR}|{wording.HEDGE.pattern})")
_BOTH = pattern(rf"[{HAN}]{{0,4}}(?:[和与跟]| and (?:the )?)")
_BOTH_COMPARED = pattern(f"[{HAN}]{{0,4}}?相比")
_SEPARATOR = pattern(r" ?(?:,? ?\band\b|[,;、\n和与及])+ ?")
_NAME = r"(?:[Tt]he )?[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,3}"
_BETWEEN_NAMES = re.compile(r"[\"']?[,;?|] ?[\"']?| \| ")
_ROW_OF_NAMES = re.compile(rf"[A-Z][a-z]+(?:(?:{_BETWEEN_NAMES.pattern}| )[A-Z][a-z]+)+")
_NOT_NAMES = pattern(
    r"(yes|no|well|so|sure|ok|okay|however|therefore|thus|first|finally|actually|indeed|i|it)$"
)


def tokens_of(text: str) -> list[tuple[str, int, int]]:
    """Words without case, accents or articles, and Chinese by character, with their places."""
    found = [(_fold(each[0]), *each.span()) for each in _TOKEN.finditer(text)]
    kept = [each for each in found if each[0] not in _FILLERS or _LETTER_A.match(text, each[1])]
    return kept or found


def text_verdict(question: str, answer: str, expected: str) -> Verdict:
    wanted = [token for token, *_ in tokens_of(expected)]
    is_all = answer == expected or (wanted and wanted == [t for t, *_ in tokens_of(answer)])
    if is_all or _is_stated(answer, expected):
        return Verdict.RIGHT
    if verdict := _VERDICT.fullmatch(expected.rstrip(".。")):
        said = {bool(found["yes"]) for found in _VERDICT.finditer(answer)}
        if len(said) != 1:
            return Verdict.DOUBTFUL if answer else Verdict.WRONG
        return Verdict.RIGHT if said == {bool(verdict["yes"])} else Verdict.WRONG
    places = _places(answer, expected)[-_OCCURRENCES_READ:]
    if stated := wording.stated_answers(answer):
        places = [place for place in places if place[0] >= stated[-1][0]]
        # `Answer:` may open a whole explanation, but a bare name after it settles the matter.
        if len(tokens_of(answer[slice(*stated[-1])])) <= len(wanted) + 2:
            places = [place for place in places if place[0] < stated[-1][1]]
    if not places or wording.is_denied(answer, places[-1]):
        return Verdict.WRONG
    places = [place for place in places if _is_asserted(answer, place)]
    if rival := _rival(question, expected):
        return _choice(question, answer, places, rival)
    stands = places and not _is_overruled(question, answer, places[-1])
    return Verdict.RIGHT if stands else Verdict.DOUBTFUL


def _is_stated(answer: str, expected: str) -> bool:
    """Whether exactly this text follows the last label, whatever it holds, and is left to stand."""
    labels = [start for start, _ in wording.stated_answers(answer)][-_OCCURRENCES_READ:]
    wanted = _LAYOUT.sub("", expected).casefold() or expected
    ends = [*_END.finditer(answer, labels[-1])] if labels else []
    return any(
        wanted in (said := answer[start : end.start()], _LAYOUT.sub("", said).casefold())
        for start in (0, *labels)  # the text may hold a label itself
        for end in ends
        if end.start() - start <= 2 * len(expected) + 20
        if not _SECOND_THOUGHT.match(answer, end.end())
    )


def _fold(word: str) -> str:
    if not word.isascii() and not re.match(f"[{HAN}]", word):
        word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))
    return word.casefold().replace(",", "")


def _places(text: str, phrase: str) -> list[Span]:
    if re.fullmatch(r"\(?[A-Z]\)?\.?", phrase):  # one of several choices, and no article
        letter = phrase.strip("().")
        alone = rf"(?<![A-Za-z\d']){letter}(?![A-Za-z\d']| (?!is\b|or\b|and\b)[a-z])"
        return [found.span() for found in re.finditer(alone, text)]
    wanted, tokens = [token for token, *_ in tokens_of(phrase)], tokens_of(text)
    said, size = [token for token, *_ in tokens], len(wanted)
    starts = (at for at in range(len(said)) if size and said[at : at + size] == wanted)
    return [(tokens[at][1], tokens[at + size - 1][2]) for at in starts]


def _is_asserted(text: str, place: Span) -> bool:
    before = text[max(place[0] - 40, 0) : place[0]]
    offered = _OR_BEFORE.search(before) or _OR_AFTER.match(text, place[1])
    if offered or _BASELINE.search(before) or wording.is_denied(text, place):
        return False
    start, end = wording.clause_at(text, place[0])
    others = (h for h in wording.HEDGE.finditer(text) if not start <= h.start() < end)
    hedged_here = wording.HEDGE.search(text, start, end)
    # One guess is an answer. A second one, or an afterthought, makes it a list.
    if any(hedged_here or hedge.start() > end for hedge in others if _names(text, hedge.end())):
        return False
    return not _is_listed(text, place)


def _names(text: str, position: int) -> bool:
    """Whether a candidate follows, as in `maybe Riga`, and not a remark."""
    rest = text[position : wording.clause_at(text, position)[1]].strip()
    return bool(re.search(rf"{_NAME}$|^是", rest)) or (len(rest.split()) == 1 and rest.isascii())


def _is_listed(text: str, place: Span) -> bool:
    """Among things like itself, with only commas, line ends or `and` between them."""
    own = text[slice(*place)]
    if _is_in_a_row_of_names(text, place):
        return True
    if re.match(f"[{HAN}]", own):
        like = f"[{HAN}]{{{max(len(own) - 1, 1)},{len(own) + 1}}}"
    else:
        like = _NAME if own[0].isupper() else rf"[\w-]+(?: [\w-]+){{0,{own.count(' ')}}}"
    link = f"(?i:{_SEPARATOR.pattern})"
    head = re.sub(r"[Tt]he $", "", text[max(place[0] - 300, 0) : place[0]])
    edge = r"(?:^|(?<=[:.。是有为])|(?<=\bis)|(?<=\bare)|(?<=\bbe)|(?<=\bof)|(?<=\binclude)) ?"
    before = re.search(rf"{edge}(?:{like}{link})+$", head)
    after = re.match(
        rf"(?:{link}{like})+(?= ?(?:[.。\n,;]|$|are\b|were\b|都))", text[place[1] :][:300]
    )
    items = (before[0] if before else "") + own + (after[0] if after else "")
    count = sum(not _NOT_NAMES.match(item.strip()) for item in _SEPARATOR.split(items))
    count -= len(_SEPARATOR.findall(own))
    # Two with a comma are a place and its country. Two that open a sentence may share a verb.
    ends_there = after or re.match(r" ?(?:[.。\n]|$|are\b|were\b|都)", text[place[1] :][:10])
    joined = re.search(r"\band\b|[、\n和与及;]", items.replace(own, "", 1))
    return count > 2 or bool(count == 2 and joined and ends_there)


def _is_in_a_row_of_names(text: str, place: Span) -> bool:
    """Two more names beside it, or four more capitalised words, whatever leads up to them."""
    own = text[slice(*place)]
    for row in _ROW_OF_NAMES.finditer(text, max(place[0] - 100, 0), place[1] + 100):
        if row.start() <= place[0] < row.end():
            others = [name.strip() for name in _BETWEEN_NAMES.split(row[0].replace(own, ""))]
            names = [name for name in others if name and not _NOT_NAMES.match(name)]
            separated = len(_BETWEEN_NAMES.findall(row[0].replace(own, ""))) > 1
            return (separated and len(names) > 1) or sum(len(n.split()) for n in names) > 3
    return False


def _rival(question: str, expected: str) -> str | None:
    """The other choice, in a question such as `Which is larger, A or B?`."""
    link = rf"(?:{OR}|\band\b|和|与|跟)"
    for start, end in _places(question, expected):
        size = end - start
        latin = rf"(?:the )?({_NAME}|[a-z]+)"
        after = re.match(rf"[ ,]*{link} ?(?:{latin}|([{HAN}]{{2}}))", question[end:])
        before = re.search(
            rf"(?:\b((?:[A-Z][\w'-]* )?[A-Za-z][\w'-]*)|([{HAN}]{{2,{max(size, 2)}}}))"
            rf"[ ,]*{link} ?(?:the )?$",
            question[max(start - 80, 0) : start],
        )
        if after:
            return after[1] or after[2]
        if before:
            return before[1].split()[-1] if before[1] else before[2]
    return None


def _choice(question: str, text: str, places: list[Span], rival: str) -> Verdict:
    """The choice is the first one named in the last clause that compares or concludes."""
    theirs = _places(text, rival)[-_OCCURRENCES_READ:]
    theirs = [(a, b) for a, b in theirs if not any(c <= a and b <= d for c, d in places)]
    # `of A and B` only repeats the question.
    paired = {
        place
        for pair in pairwise(sorted(places + theirs))
        if (pair[0] in places) != (pair[1] in places)
        if _BOTH.fullmatch(text, pair[0][1], pair[1][0])
        if not _BOTH_COMPARED.match(text, pair[1][1])
        for place in pair
    }
    places = [place for place in places if place not in paired]
    theirs = [place for place in theirs if place not in paired and _is_asserted(text, place)]
    by_clause: dict[Span, Span] = {}
    for place in sorted(places + theirs):
        by_clause.setdefault(wording.clause_at(text, place[0]), place)
    verdicts = {
        place: _is_opposite(question, text[start:end])
        for (start, end), place in by_clause.items()
        if wording.COMPARISON.search(text, start, end)
        or wording.CONCLUSION.search(text, wording.sentence_at(text, start)[0], end)
        or _is_opposite(question, text[start:end])
    }
    chosen = [(place in places) != opposite for place, opposite in verdicts.items()]
    if len(set(chosen)) == 1:
        return Verdict.RIGHT if chosen[0] else Verdict.WRONG
    if places and not theirs and not chosen:
        return Verdict.RIGHT
    opens = places and theirs and wording.sentence_at(text, places[0][0])[1] < theirs[0][0]
    bare = opens and not re.search(r"\d", text[slice(*wording.clause_at(text, places[0][0]))])
    return Verdict.LIKELY if (chosen[-1] if chosen else bare) else Verdict.DOUBTFUL


def _is_overruled(question: str, text: str, last: Span) -> bool:
    """A later conclusion names something new, so the expected name was only a step."""
    for found in wording.CONCLUSION.finditer(text, last[1]):
        rest = text[found.end() : wording.sentence_at(text, found.end())[1]]
        # Only as what it concludes, and not in a remark such as `so ask on Monday`.
        named = re.findall(rf"(?:^,?|\b(?:is|was|be|by)|'s|:) ({_NAME})", rest)
        names = re.findall(r"\b(?!The\b)[A-Z][a-z]+", " ".join(named))
        names += re.findall(rf"(?<=[是为])[{HAN}]{{2,}}$", rest)
        if any(name not in question and name not in text[: last[1]] for name in names):
            return True
    return False


def _side(english: str, chinese: str) -> str:
    # These characters are parts of many other words, such as 多少, 大约 and 小时.
    sign = f"(?<!多)(?:{chinese})"
    return words(english, rf"(?<=[更较最]){sign}|{sign}(?=[于了出?。,]| ?\d|$)")


def _scale(up: tuple[str, str], down: tuple[str, str]) -> str:
    return f"(?P<up>{_side(*up)})|{_side(*down)}"


# Only words of one scale are opposites: what is `faster` takes `less` time.
_SCALES = [
    pattern(_scale(up, down))
    for up, down in (
        (
            ("more|most|(?:larg|bigg|high|great|long|tall|heavi|dear)e(?:r|st)", "[多高大长重贵]"),
            ("less|least|(?:few|small|low|short|light|cheap)e(?:r|st)", "[少低小短轻]|便宜"),
        ),
        (("(?:old|earli)e(?:r|st)", "早"), ("(?:young|new|lat)e(?:r|st)", "晚")),
        (("(?:fast|quick)e(?:r|st)", "快"), ("slowe(?:r|st)", "慢")),
        (("(?:warm|hott)e(?:r|st)", "[暖热]"), ("(?:cold|cool)e(?:r|st)", "冷")),
        (("f[au]rthe(?:r|st)", "远"), ("(?:near|clos)e(?:r|st)", "近")),
    )
]
# `is more affordable` is about no amount, and may mean `cheaper`.
_QUALITY = pattern(r"\b(?:is|are|was|were)(?: the)? (?:more|most|less|least) (?!expensive|costly)")


def _is_opposite(question: str, clause: str) -> bool:
    """Whether a clause compares the other way round, as `B has fewer` for `Which has more?`."""
    for scale in _SCALES:
        asked, said = (
            {bool(found["up"]) for found in scale.finditer(_QUALITY.sub("", text))}
            for text in (question, clause)
        )
        if asked and said:
            return not asked & said
    return False
