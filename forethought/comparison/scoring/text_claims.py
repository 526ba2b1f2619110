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
_OPTION = re.compile(r"(?<![A-Za-z\d.])([A-Z])[.):、]")
# Not the `A` of `A ferry does` or the `I` of `I think`.
_LETTERS = re.compile(r"(?a)\b(?!I[ '][a-z]|(?<![a-z:,] )A (?!(?:is|or|and)\b)[a-z])[A-Z]+\b")
_SAID_TO_BE = re.compile(
    rf"(?:(?i:{wording.CONCLUSION.pattern}),?|\b(?:is|was|be|by)|'s|:) (?P<name>{_NAME})"
    rf"|[是为](?P<han>[{HAN}]{{2,}})(?=[。.!?;\n]|$)"
)


def tokens_of(text: str) -> list[tuple[str, int, int]]:
    """Words without case, accents or articles, and Chinese by character, with their places."""
    found = [(_fold(each[0]), *each.span()) for each in _TOKEN.finditer(text)]
    kept = [each for each in found if each[0] not in _FILLERS or _LETTER_A.match(text, each[1])]
    return kept or found


def text_verdict(question: str, answer: str, expected: str) -> Verdict:
    if not answer or answer == expected or _is_stated(answer, expected):
        return Verdict.RIGHT if answer else Verdict.WRONG
    start, end = [(0, len(answer)), *wording.stated_answers(answer)][-1]
    letters, offered = expected.strip("()."), set(_OPTION.findall(question))
    if _LETTERS.fullmatch(letters) and (len(letters) == 1 or set(letters) <= offered):
        return _letters_verdict(answer, (start, end), set(letters), offered)
    wanted = [token for token, *_ in tokens_of(expected)]
    if wanted and wanted == [token for token, *_ in tokens_of(answer)]:
        return Verdict.RIGHT
    if verdict := _VERDICT.fullmatch(expected.rstrip(".。")):
        agree = {bool(found["yes"]) == bool(verdict["yes"]) for found in _VERDICT.finditer(answer)}
        sure = Verdict.RIGHT if all(agree) else Verdict.WRONG
        return sure if len(agree) == 1 else Verdict.DOUBTFUL
    # `Answer:` may open a whole explanation, but a bare name after it settles the matter.
    end = end if len(tokens_of(answer[start:end])) <= len(wanted) + 2 else len(answer)
    places = [p for p in _places(answer, expected)[-_OCCURRENCES_READ:] if start <= p[0] < end]
    if not places:  # its words may be in another order, or some of them left out
        given = {token for token, *_ in tokens_of(answer[start:end])}
        is_near = given and (given <= set(wanted) or given >= set(wanted))
        return Verdict.DOUBTFUL if is_near else Verdict.WRONG
    if wording.is_denied(answer, places[-1]):
        return Verdict.WRONG
    places = [p for p in places if _is_asserted(answer, p) and not _is_listed(answer, p)]
    if rival := _rival(question, expected):
        return _choice(question, answer, places, rival)
    return _standing(question, answer, places[-1]) if places else Verdict.DOUBTFUL


def _letters_verdict(answer: str, span: Span, wanted: set[str], offered: set[str]) -> Verdict:
    """To name no option, or others too, is unsure. The first sentence then has the likelier."""
    answer = answer.upper() if len(answer) <= len("(b)") else answer
    found = [f for f in _LETTERS.finditer(answer, *span) if len(f[0]) == 1 or {*f[0]} <= offered]
    if not found or not _is_asserted(answer, found[0].span()):
        return Verdict.DOUBTFUL
    end = wording.sentence_at(answer, found[0].start())[1]
    said, first = ({*"".join(f[0] for f in found if f.start() < to)} for to in (span[1], end))
    if first == wanted or said == wanted:
        return Verdict.RIGHT if said == wanted else Verdict.LIKELY
    return Verdict.DOUBTFUL if said > wanted else Verdict.WRONG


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
    return not any(hedged_here or h.start() > end for h in others if _names(text, h.end()))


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


def _standing(question: str, text: str, last: Span) -> Verdict:
    """Unsure where it may be part of a longer name, or only a step on the way to a later one."""
    beside = re.findall(r"[A-Z][a-z]+(?= $)", text[: last[0]][-40:])
    beside += re.findall(r"^ ([A-Z][a-z]+)", text[last[1] :][:40])
    is_part = any(word.lower() not in f"the in on at {question.lower()}" for word in beside)
    verdicts = [Verdict.LIKELY if is_part else Verdict.RIGHT]
    for found in _SAID_TO_BE.finditer(text, last[1]):
        names = re.findall(rf"\b(?!The\b)[A-Z][a-z]+|[{HAN}]+", found["name"] or found["han"])
        if any(name not in question and name not in text[: last[1]] for name in names):
            start = max(wording.sentence_at(text, found.start())[0], last[1])
            concludes = wording.CONCLUSION.search(text, start, found.end())
            verdicts.append(Verdict.DOUBTFUL if concludes else Verdict.LIKELY)
    return min(verdicts)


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
