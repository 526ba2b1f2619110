"""Turn a run's plan into a template: what came from the request becomes an input.

What cannot be shown to vary safely stays in the wording, so a request must repeat it.
"""

import ast
import re
from collections.abc import Sequence
from datetime import date
from typing import Any, get_args

from forethought.library.draft import Draft, NotLearned, Span, marked_texts
from forethought.library.entry import Input, Spelling
from forethought.library.exact import exact_values
from forethought.library.inputs import Value, plan_inputs, spelt
from forethought.library.learned_dates import Days
from forethought.library.learned_numbers import (
    CLOCK,
    EDGES_OF_A_DAY,
    Numbers,
    pattern_of,
    tie_times,
)
from forethought.library.leftovers import IS_RUN, Leftovers, parts_of
from forethought.library.literals import AnyPlan, Literal, literals_of, own_texts, rewritten
from forethought.library.texts import bounded, form_of, places_of, size_of
from forethought.library.words import QUOTED, QUOTES, fold, read, terms
from forethought.plan.program import parse
from forethought.plan.tool_spec import Specs
from forethought.text.dates import ISO, dates_in
from forethought.text.quantities import numbers_in, times_in

_HAS_A_GAP = re.compile(r"""['"/=% ]\Z|\{\w*\}|%s""")
_CASES: tuple[Spelling | None, ...] = (None, *get_args(Spelling)[:4])


def learn(
    request: str, plan: AnyPlan, today: date, specs: Specs, *, follows: bool = False
) -> tuple[Draft, dict[str, Any]]:
    """The request's inputs, and the plan with those in it. Raises `NotLearned`."""
    learner = _Learner(Draft(request, today, follows), plan, specs)
    draft, template = learner.draft, learner.template()
    taught = plan_inputs(draft.inputs, draft.values, today)
    read_again = exact_values(request, draft.wording(), draft.inputs, today)
    if read_again is not None and plan_inputs(draft.inputs, read_again, today) != taught:
        raise NotLearned("Read again, the request gives other values than its plan has.")
    return draft, template


class _Learner:
    def __init__(self, draft: Draft, plan: AnyPlan, specs: Specs) -> None:
        self.draft, self._plan, self._specs = draft, plan, specs
        self._texts: dict[str, str] = {}
        """The input for each text of the plan that has one."""
        self._own = own_texts(plan)
        literals = [each for each in literals_of(plan, specs) if not each.is_note]
        for literal in sorted(literals, key=lambda each: -len(str(each.value))):
            self._tie_whole_text(literal, literals)
        rest = [each for each in literals if each.value not in self._texts]
        days = Days(draft)
        days.tie(rest)
        self._texts |= days.inputs | tie_times(draft, rest)
        self._tie_inner_texts(rest)
        rest = [each._replace(value=self._masked(each.value)) for each in rest]
        times = {time for each in rest for time in CLOCK.findall(str(each.value))}
        numbers = Numbers(draft, rest)
        kept = (*days.counts, *[1, 2] * days.is_off_by_one)
        self._numbers = numbers.tie(kept, bool(times - set(EDGES_OF_A_DAY))) | days.counts
        self._leftovers = Leftovers(draft, numbers.worked_out, specs)

    def template(self) -> dict[str, Any]:
        template = rewritten(self._plan, self._specs, self._change)
        for step in template["steps"]:
            if "code" in step:
                step["code"] = self._without_values_in_names(step["code"])
        self._leftovers.check_wording(template)
        return template

    def _tie_whole_text(self, literal: Literal, literals: Sequence[Literal]) -> None:
        value, draft = literal.value, self.draft
        if not isinstance(value, str) or value in self._texts or len(value.strip()) < 2:
            return
        choices = (literal.schema or {}).get("enum")
        places = places_of(value.replace("_", " ") if choices else value, draft.request)
        if taken := next((draft.slots[span] for span in places if span in draft.slots), None):
            self._spell(taken, value)
            return
        spans = [span for span in places if draft.is_free(*span)]
        if not spans or _is_typed(value, draft.today) or value != value.strip():
            return
        if QUOTED.fullmatch(fold(value)) or self._is_own(value):
            return
        written = draft.request[slice(*spans[0])]
        if choices and all(isinstance(each, str) for each in choices) and spans[0][0]:
            wanted = Input(type="choice", choices=list(choices))
            self._texts[value] = draft.ask(spans, wanted, Value(value, written), literal)
        elif any(spelt(written, written, case) == value for case in _CASES) and all(
            self._can_be_a_value(span, literal) for span in spans
        ):
            self._ask_text(spans, literal, literals)

    def _is_own(self, value: str) -> bool:
        return any(places_of(value, text) for text in self._own)

    def _can_be_a_value(self, span: Span, literal: Literal) -> bool:
        """Not the request's verb, and no adjective: "close stale tickets" may need another plan."""
        request, (start, end) = self.draft.request, span
        written, found = request[start:end], list(terms(request[start:end]))
        if self._is_quoted(span):
            return True
        rest = read([request[:start], "value", request[end:]]).words
        is_verb = len(found) == 1 and found[0].kind not in ("", "other", "qualifier")
        if is_verb or not found or all(word.is_input for word in rest):
            return False
        after = next(terms(request[end:]), None)
        if written != written.lower():  # a first word has its capital anyway
            is_subject = bool(after and after.kind in ("auxiliary", "possessive"))
            return bool(start) or is_subject or size_of(written) > 1 or request[end] != " "
        is_a_name = len(found) > 1 and not any(t.kind in ("marker", "qualifier") for t in found)
        is_adjective = not is_a_name and after and after.kind in ("", "other", "qualifier")
        is_state = len(found) == 1 and found[0].kind == "qualifier"
        if not written.isascii():
            return not is_state
        is_known_state = is_state and (literal.in_code or not request[:start].endswith(" to "))
        return form_of(written) in ("email", "code") or not (is_adjective or is_known_state)

    def _is_quoted(self, span: Span) -> bool:
        around = fold(self.draft.request[max(span[0] - 1, 0) : span[1] + 1])
        return (
            span[0] > 0
            and len(around) == span[1] - span[0] + 2
            and around[0] == around[-1] in QUOTES
        )

    def _tie_inner_texts(self, literals: Sequence[Literal]) -> None:
        """A name or a quotation that the plan has only inside a longer text."""
        draft = self.draft
        for *_, written in marked_texts(draft.request):
            spans = [s for s in places_of(written, draft.request) if draft.is_free(*s)]
            uses = [e for e in literals if places_of(written, str(self._masked(e.value)))]
            if spans and uses and not self._is_own(written) and not _is_typed(written, draft.today):
                about = Literal(written, "" if uses[0].label == "goal" else "name", uses[0].tool)
                self._ask_text(spans, about, literals)

    def _ask_text(self, spans: list[Span], about: Literal, literals: Sequence[Literal]) -> None:
        written = self.draft.request[slice(*spans[0])]
        form = form_of(written)
        if self._is_quoted(spans[0]) and form in ("code", "any"):
            form = "phrase"
        wanted = Input(type="text", form=form, size=size_of(written))
        # A program can put any of its variables into a statement that it builds.
        if about.in_code and any(
            each.in_code and _is_run(each) and _HAS_A_GAP.search(str(each.value))
            for each in literals
        ):
            wanted["plain"] = True
        name = self.draft.ask(spans, wanted, Value(written, written), about)
        for each in sorted(literals, key=lambda each: each.value != about.value):
            text = each.value if isinstance(each.value, str) else ""
            for start, end in places_of(written, text):
                is_inside = end - start < len(text)
                if text.startswith("@", end) or (re.match(r"[.\w]*@", text[end:]) and is_inside):
                    continue  # an address that was guessed from a name would be guessed again
                self._spell(name, text[start:end])
                is_embedded = text[:start].endswith(tuple("'\"/=%")) or text.startswith("/", end)
                if is_inside and (_is_run(each) or is_embedded):
                    self.draft.inputs[name]["plain"] = True

    def _spell(self, name: str, text: str) -> None:
        value, written, _ = self.draft.values[name]
        for case in _CASES:
            if spelt(value, written, case) == text:
                self._texts.setdefault(text, self.draft.spelt(name, case))
                return

    def _masked(self, value: Any) -> Any:
        """Without the texts that are inputs already."""
        forms = map(_pattern_of_text, sorted(self._texts, key=len, reverse=True))
        is_masked = isinstance(value, str) and self._texts
        return re.sub("|".join(forms), " ", value) if is_masked else value

    def _change(self, literal: Literal) -> list[str] | None:
        pieces, value = self._pieces(literal.value), literal.value
        values = plan_inputs(self.draft.inputs, self.draft.values, self.draft.today) or {}
        made = [values.get(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
        is_whole = pieces[::2] == ["", ""]
        try:
            if pieces and (made[1] if is_whole else "".join(map(str, made))) != value:
                raise NotLearned(
                    f"With the request's values, its template does not give {value!r}."
                )
            self._leftovers.check(literal, pieces)
        except NotLearned:
            if literal.is_note:
                return []
            raise
        return pieces or None

    def _pieces(self, value: str | int | float) -> list[str]:
        """Empty if no input is in it."""
        if not isinstance(value, str):
            name = self._numbers.get(value)
            return ["", self.draft.spelt(name, None), ""] if name else []
        numbers = {str(number): name for number, name in self._numbers.items()}
        if value in numbers and value not in self._texts:
            return ["", self.draft.spelt(numbers[value], "text"), ""]
        forms = list(map(_pattern_of_text, sorted(self._texts, key=len, reverse=True)))
        forms += [ISO.pattern, CLOCK.pattern, "(?<=:)[0-9]{2}", *map(pattern_of, self._numbers)]
        pieces, position = [], 0
        for found in re.finditer("|".join(forms), value):
            is_seconds = value[: found.start()].endswith(":") and found[0] not in self._texts
            if name := self._texts.get(found[0]) or (None if is_seconds else numbers.get(found[0])):
                pieces += [value[position : found.start()], name]
                position = found.end()
        return [*pieces, value[position:]] if pieces else []

    def _without_values_in_names(self, code: str) -> str:
        """`pia_loans` would keep a value in the entry, and mislead whoever approves it."""
        tree = parse(code)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        parts = {part: name for name in self.draft.values for part in parts_of(self.draft, name)}
        for old in sorted(own):
            new = "_".join(parts.get(word.lower(), word) for word in old.split("_"))
            while new != old and re.search(rf"\b{new}\b", ast.unparse(tree)):
                new += "_"
            for node in (node for node in names if node.id == old and new.isidentifier()):
                node.id = new
        return ast.unparse(tree)


def _is_run(literal: Literal) -> bool:
    return any(each and IS_RUN.search(each.label) for each in (literal, literal.passed_as))


def _pattern_of_text(text: str) -> str:
    """A day and a time may touch letters, as in 2026-03-12T15:00Z."""
    if CLOCK.fullmatch(text):
        return rf"(?={text}){CLOCK.pattern}"
    return rf"(?={text}){ISO.pattern}" if ISO.fullmatch(text) else bounded(text)


def _is_typed(text: str, today: date) -> bool:
    """Whether all of the text is a day, a time or a number."""
    folded = fold(text)
    times = times_in(folded) if CLOCK.fullmatch(folded) else []
    return (0, len(text)) in [
        m[:2] for m in (*dates_in(folded, today), *numbers_in(folded), *times)
    ]
