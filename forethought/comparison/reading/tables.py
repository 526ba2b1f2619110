"""Find a table's header and its columns of questions and answers, and skip what is no task."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from string import ascii_uppercase
from typing import Any

from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.sizes import check_padding, check_task_count
from forethought.comparison.task import Origin
from forethought.tabular.totals import is_row_of_totals

HEADER_ROWS = 50
"""How far down the header is looked for."""

Row = tuple[int, list[str]]
"""A row's number, as an editor shows it, and its cells."""
# From the surest wordings down. Each counts only where none above it is present.
_WORDINGS = {
    "question": (
        r"(user|test|task|the)?(question|input|prompt|query)s?(text)?"
        r"|(用户|测试)?(问题|題目|题目|問題|提问|输入|提示词)(内容|描述)?|frage|pregunta",
        r"q|(task|problem|instruction|request)s?(text|description)?|text|(question)?stem|任务|题干|问",
    ),
    "answer": (
        r"(expected|correct|right|gold|golden|reference|final|true|target|ideal|groundtruth)?"
        r"answers?(text|key)?|expected(output|result|response|value)?s?|groundtruth"
        r"|correct(option|choice|value)|正确选项"
        r"|(标准|参考|正确|预期|期望|標準|參考|正確)?答案|(预期|期望)(输出|结果|回答)"
        r"|antwort|respuesta|réponse",
        r"a|ans|(answer|correct)(index|idx|letter|label)|gold(label)?|target|reference(output)?|ideal|solution|答",
        r"label|correct|outputs?|result|response|回答|输出|结果",
    ),
    "id": (r"(task|question|case|test)?id|编号|序号|题号", r"no|nr|number"),
}
_NAMED = ("question", "answer")
_LESS_SURE = 2
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")


@dataclass(frozen=True)
class RawTask:
    """A row or a JSON object as read, before its question and answer are picked out."""

    place: str
    names: tuple[str, ...]
    values: Sequence[Any]
    extra: Mapping[str, Any] = field(default_factory=dict)
    origin: Origin | None = None
    """Set if it was given as a `Task` that has been read before."""


def find_header(rows: Sequence[Row], layout: Layout) -> tuple[int, int]:
    """How like a header the likeliest row is, and its index."""
    best = index = sure_width = 0
    for place, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        width = sum(map(bool, cells))
        if not _may_be_values(cells, layout):
            sure_width = max(sure_width, width)
        elif 1 < sure_width >= width:
            continue  # a table has begun above, even if it has no column of questions
        likeness = _header_likeness(cells, layout)
        # An equal right above it is a title in a header's words, or the header in another language.
        likelier = likeness > best or (likeness == best > 0 and place == index + 1)
        if likelier and not (best and _is_task_under(rows[index][1], cells, layout)):
            best, index = likeness, place
    return best, index


def _is_task_under(header: Sequence[str], cells: Sequence[str], layout: Layout) -> bool:
    """Whether `cells` is a task, although one may read like a header, as `Question` does."""
    width = sum(map(bool, header))
    if width < 2 or sum(map(bool, cells)) > width:
        return False
    asked = (cells[p] for p in candidates(header, "question", layout) if p < len(cells))
    return any(cell and not _is_header_wording(cell) for cell in asked)


def find_questions(head: Sequence[Row], layout: Layout) -> tuple[int, int | None]:
    """The index of the first row of tasks, and the position of the questions if they have one."""
    likeness, index = find_header(head, layout)
    width = max((len(cells) for _, cells in head), default=0)
    found = candidates(head[index][1] if likeness else [""] * width, "question", layout)
    return index + 1 if likeness else 0, found[0] if found else None


def within_limit(rows: Iterator[Row], layout: Layout) -> list[Row]:
    """All the rows. Reading stops at the first task that is over the limit."""
    head = list(islice(rows, HEADER_ROWS))
    start, column = find_questions(head, layout)
    kept, count = head[:start], 0
    header = kept[-1][1] if kept else None
    for number, cells in chain(head[start:], rows):
        kept.append((number, cells))
        count += cells != header and (column is None or any(cells[column : column + 1]))
        check_task_count(count)
    return kept


def raw_tasks_of(rows: Sequence[Row], layout: Layout) -> Iterator[RawTask]:
    """Pair each row below the header with the column names. `rows` has no empty ones."""
    if not rows:
        return
    likeness, index = find_header(rows, layout)
    if implied := _implied_header(rows, layout):
        header, body = implied, rows
    elif likeness:
        header, body = tuple(rows[index][1]), rows[index + 1 :]
    elif by_position(layout):
        header, body = ("",) * max(len(cells) for _, cells in rows), rows
    else:
        number, cells = max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row[1])))
        wanted = repr(layout.question_column) if layout.question_column else "for the questions"
        flags = "--question-column 1 --answer-column 2"
        if _implied_header(rows, Layout(question_column=1)):
            flags = "--question-column 1, to read each row as a question, its options and a letter"
        elif len(cells) > 2:
            flags = f"positions, such as --question-column 1 --answer-column {len(cells)}"
        raise BadTasks(
            f"there is no column {wanted}; row {number} has {listed(cells)}. Give its header with "
            f"--question-column, or, if there is no header, {flags}."
        )
    check_padding([len(cells) for _, cells in body], len(header))
    folded = [fold(name) for name in header if name]
    for number, cells in body:
        filled = [cell for cell in cells if cell]
        if len(filled) == len(folded) and [fold(cell[:200]) for cell in filled] == folded:
            continue  # files that were joined repeat their header
        if is_row_of_totals(filled):
            continue
        if any(cells[len(header) :]):
            raise BadTasks(
                f"row {number} has more cells than the header ({listed(cells)}). Put quotes round "
                "a cell that holds the delimiter, or name another with --delimiter."
            )
        yield RawTask(f"row {number}", header, [*cells, *[""] * len(header)][: len(header)])


def _implied_header(rows: Sequence[Row], layout: Layout) -> tuple[str, ...] | None:
    """The header of a table that has none, where each row is a question, options and a letter."""
    width = len(rows[0][1])
    given = (_chosen("question", layout), _chosen("answer", layout))
    if given not in ((None, None), ("1", None), ("1", str(width))) or not 4 <= width <= 28:
        return None
    letters, used = list(ascii_uppercase[: width - 2]), {cells[-1] for _, cells in rows}
    if any(len(cells) != width for _, cells in rows) or not used <= set(letters):
        return None
    # The first column could be ids, and the second the questions.
    sentences = sum(" " in cells[0] or not cells[0].isascii() for _, cells in rows)
    is_sure = given[0] or (letters[-1] in used and 2 * sentences > len(rows))
    is_header = _is_header_wording(rows[0][1][0])
    return ("question", *letters, "answer") if is_sure and not is_header else None


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


@lru_cache(maxsize=4096)
def _rank(header: str, kind: str) -> int | None:
    """Rank how surely a header, such as `问题 / Question`, names this kind. Lower is surer."""
    text = unicodedata.normalize("NFKC", header[:100])
    whole, bare = fold(text), fold(_REMARK.sub("", text))
    scripts = re.findall(r"[a-z]+|[^a-z]+", bare)
    for level, wording in enumerate(_WORDINGS[kind]):
        if re.fullmatch(wording, whole):
            return 2 * level
        if scripts and all(re.fullmatch(wording, part) for part in scripts):
            return 2 * level + 1
    return None


def columns_named(header: Sequence[str], path: str) -> tuple[list[int], list[str]]:
    """The columns that a header or a position means, and the keys after it in `column.key`."""
    exact = [place for place, name in enumerate(header) if name.strip() == path]
    if path.isdecimal():
        return [int(path) - 1] if 0 < int(path) <= len(header) else exact, []
    alike = [p for p, name in enumerate(header) if fold(name) and fold(name) == fold(path)]
    if exact or alike or "." not in path:
        return exact or alike, []
    top, *keys = path.split(".")
    return columns_named(header, top)[0], keys


def candidates(header: Sequence[str], kind: str, layout: Layout) -> list[int]:
    """The positions of the columns that are likeliest to be of this kind."""
    chosen = _chosen(kind, layout)
    if chosen is not None:
        return columns_named(header, chosen)[0]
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


def _header_likeness(cells: Sequence[str], layout: Layout) -> int:
    """Score a row as a header: 0 for none, and less for a title than for a full header."""
    questions, answers = _named_columns(cells, layout)
    if not questions and not (answers and by_position(layout)):
        return 0
    if _may_be_values(cells, layout) and _asks(cells, layout):
        return 0
    return 1 + (sum(map(bool, cells)) > 1) + 2 * bool(questions and answers)


def _may_be_values(cells: Sequence[str], layout: Layout) -> bool:
    """Whether a row has only the less sure wordings, such as `text` and `A`, or none."""
    found = zip(_NAMED, _named_columns(cells, layout), strict=True)
    return all((_rank(cells[p], kind) or 0) >= _LESS_SURE for kind, places in found for p in places)


def _named_columns(cells: Sequence[str], layout: Layout) -> list[list[int]]:
    named = Layout(
        *(None if (c := _chosen(kind, layout)) and c.isdecimal() else c for kind in _NAMED)
    )
    return [candidates(cells, kind, named) for kind in _NAMED]


def _is_header_wording(cell: str) -> bool:
    return any(_rank(cell, kind) is not None for kind in _WORDINGS)


def _asks(cells: Sequence[str], layout: Layout) -> bool:
    if by_position(layout):
        return not any(_is_header_wording(cells[p]) for p in candidates(cells, "question", layout))
    return cells[0].endswith(("?", "？")) and not _is_header_wording(cells[0])


def by_position(layout: Layout) -> bool:
    return str(layout.question_column).isdecimal()


def listed(header: Sequence[str]) -> str:
    more = f" and {len(header) - 12} more" * (len(header) > 12)
    return (", ".join(repr(name[:40]) for name in header[:12] if name) or "nothing") + more


def _chosen(kind: str, layout: Layout) -> str | None:
    chosen = getattr(layout, f"{kind}_column", None)
    return None if chosen is None else str(chosen).strip()
