"""Which column holds the questions, and which the answers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from forethought.comparison.reading.layout import BadTasks, Layout

# From the surest wordings down. Each counts only where none above it is present.
_WORDINGS = {
    "question": (
        r"(user|test|task|the)?(question|input|prompt|query)s?(text)?"
        r"|(用户|测试)?(问题|題目|题目|問題|提问|输入|提示词)(内容|描述)?|frage|pregunta",
        r"q|(task|problem|instruction|request)s?(text|description)?|text|任务|题干|问",
    ),
    "answer": (
        r"(expected|correct|right|gold|golden|reference|final|true|target|ideal|groundtruth)?"
        r"answers?(text|key)?|expected(output|result|response|value)?s?|groundtruth"
        r"|correct(option|choice|value)|正确选项"
        r"|(标准|参考|正确|预期|期望|標準|參考|正確)?答案|(预期|期望)(输出|结果|回答)"
        r"|antwort|respuesta|réponse",
        r"a|ans|gold|target|reference(output)?|ideal|solution|答",
        r"label|correct|outputs?|result|response|回答|输出|结果",
    ),
    "id": (r"(task|question|case|test)?id|编号|序号|题号", r"no|nr|number"),
}
_LESS_SURE = 2
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


@lru_cache(maxsize=4096)
def _rank(header: str, kind: str) -> int | None:
    """Lower is surer. `Question (English)` and `问题 / Question` are both read."""
    text = unicodedata.normalize("NFKC", header[:100])
    whole, bare = fold(text), fold(_REMARK.sub("", text))
    scripts = re.findall(r"[a-z]+|[^a-z]+", bare)
    for level, wording in enumerate(_WORDINGS[kind]):
        if re.fullmatch(wording, whole):
            return 2 * level
        if scripts and all(re.fullmatch(wording, part) for part in scripts):
            return 2 * level + 1
    return None


def candidates(header: Sequence[str], kind: str, layout: Layout) -> list[int]:
    """The positions of the columns that are likeliest to be of this kind."""
    chosen = _chosen(kind, layout)
    if chosen is not None:
        exact = [place for place, name in enumerate(header) if name.strip() == chosen]
        alike = [p for p, name in enumerate(header) if fold(name) and fold(name) == fold(chosen)]
        if chosen.isdecimal():
            return [int(chosen) - 1] if 0 < int(chosen) <= len(header) else exact
        return exact or alike
    other = {"question": "answer", "answer": "question"}.get(kind)
    taken = set(candidates(header, other, layout) if other and _chosen(other, layout) else ())
    ranks = {
        place: rank
        for place, name in enumerate(header)
        if place not in taken and (rank := _rank(name, kind)) is not None
    }
    names = [fold(name[:100]) for name in header]
    if "b" in names:  # A is then one of several options
        ranks = {place: rank for place, rank in ranks.items() if names[place] != "a"}
    surest = min(ranks.values(), default=None)
    best = [place for place, rank in ranks.items() if rank == surest]
    if [names[place] for place in best] == ["input"]:  # beside an instruction, it is only a part
        return [place for place in ranks if names[place] in ("input", "instruction")]
    return best


def find_column(header: Sequence[str], kind: str, layout: Layout) -> int | None:
    found = candidates(header, kind, layout)
    if len(found) > 1 and kind != "id":
        names = " and ".join(f"{header[place]!r} (column {place + 1})" for place in found)
        raise BadTasks(f"{names} could each hold the {kind}. Choose with --{kind}-column.")
    return found[0] if found else None


def header_likeness(cells: Sequence[str], layout: Layout) -> int:
    """0 for a row that is no header. A title such as `Questions` gets less than a full header."""
    questions, answers = _named_columns(cells, layout)
    if not questions and not (answers and by_position(layout)):
        return 0
    if may_be_values(cells, layout) and _asks(cells, layout):
        return 0
    return 1 + (sum(map(bool, cells)) > 1) + 2 * bool(questions and answers)


def may_be_values(cells: Sequence[str], layout: Layout) -> bool:
    """Whether a row has only the less sure wordings, such as `text` and `A`, or none."""
    found = zip(_NAMED, _named_columns(cells, layout), strict=True)
    return all((_rank(cells[p], kind) or 0) >= _LESS_SURE for kind, places in found for p in places)


def _named_columns(cells: Sequence[str], layout: Layout) -> list[list[int]]:
    named = Layout(
        *(None if (c := _chosen(kind, layout)) and c.isdecimal() else c for kind in _NAMED)
    )
    return [candidates(cells, kind, named) for kind in _NAMED]


def is_header_wording(cell: str) -> bool:
    return any(_rank(cell, kind) is not None for kind in _WORDINGS)


def _asks(cells: Sequence[str], layout: Layout) -> bool:
    if by_position(layout):
        return not any(is_header_wording(cells[p]) for p in candidates(cells, "question", layout))
    return cells[0].endswith(("?", "？")) and not is_header_wording(cells[0])


def by_position(layout: Layout) -> bool:
    return str(layout.question_column).isdecimal()


def listed(header: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in header[:12] if name) or "nothing"


_NAMED = ("question", "answer")


def _chosen(kind: str, layout: Layout) -> str | None:
    chosen = getattr(layout, f"{kind}_column", None)
    return None if chosen is None else str(chosen).strip()
