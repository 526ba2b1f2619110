"""Refuse a template that would carry one run's facts into another's.

A value that is neither an input nor in the wording came from somewhere else: from a result, the
conversation, the clock, or what the planner knew of an input. Only settings are safe to keep.
"""

import re
from collections.abc import Collection

from forethought.library.draft import Draft, NotLearned
from forethought.library.entry import TODAY
from forethought.library.evidence import senses_in
from forethought.library.learned_numbers import CLOCK, EDGES_OF_A_DAY
from forethought.library.literals import AnyPlan, Literal
from forethought.library.texts import CODE, EMAIL, places_of
from forethought.library.words import CJK, fold, read
from forethought.plan.tool_spec import Specs
from forethought.text.dates import ISO, dates_in, periods_in
from forethought.text.quantities import durations_in, numbers_in, times_in
from forethought.tools.terms import split_names

IS_RUN = re.compile("sql|query|command|cmd|script|code|expression|pattern|path|file|url", re.I)
_LOOKED_UP = re.compile(
    r"\b(?:ids?|uuid|sku|user|username|customer|member|owner|assignee|recipient|phone|amount"
    r"|total|price|cost|balance)\b|^name$|^to$"
)
_KNOWN_OF_A_NAME = re.compile(
    r"\b(?:country|region|province|timezone|tz|lat|lon|lng|latitude|longitude|code|symbol|ticker"
    r"|zip|postcode|address|currency|zone)\b"
)
_SETTING = re.compile(
    r"\b(?:limit|max|min|top|count|n|k|size|page|offset|depth|timeout|precision|digits|decimals"
    r"|version|duration|seconds|minutes|hours|days|weeks|months|sort|by|direction|format|units?"
    r"|mode|method|type|kind|status|state|priority|level|fields?|columns?|key)\b"
)
_PROSE = re.compile(
    r"\b(?:subject|body|message|msg|text|content|note|comment|reason|description|summary)\b"
)
_NAME_IN_PROSE = re.compile(r"\b[a-z]+ ([A-Z][a-z]+)|([0-9]+)")
_FOLLOW_UP = ("same", "again", "too", "instead", "yes", "yeah", "sure", "同样", "也")
_POINTING = ("this", "that", "these", "those", "这个", "那个", "这些", "那些")
_STATEMENT = re.compile(r"(?i:\b(?:select|insert|update|delete)\b)|[=(]|\s-")
_FROM_NOW = re.compile(
    r"\b(?:now|ago|in (?:\S+ ){1,3}?(?:min|minute|hour)s?)\b|现在|(?:小时|分钟)[之以]?[前后]"
)
_ORDERS = ("asc", "desc", "ascending", "descending")
_LONG_ID = 1000


def parts_of(draft: Draft, name: str) -> list[str]:
    """A text input's value, and for a proper name each of its words."""
    value, wanted = str(draft.values[name].value), draft.inputs[name]
    if wanted["type"] != "text":
        return []
    words = value.split() if wanted.get("form") == "name" else []
    return [value.lower(), *(word.lower() for word in words if len(word) > 2 and word.isalpha())]


class Leftovers:
    def __init__(self, draft: Draft, worked_out: Collection[float], specs: Specs) -> None:
        self._specs = specs
        self._draft, self._fixed = draft, fold(" ".join(draft.pieces()[::2]))
        said = [*numbers_in(self._fixed), *durations_in(self._fixed)]
        self._numbers = {each.value for each in said} | {*worked_out}
        shares = [each.value / 100 for each in numbers_in(self._fixed) if each.value]
        if re.search("%|per ?cent|百分之", self._fixed):
            self._numbers |= {round(n, 9) for s in shares for n in (s, 1 + s, 1 - s)}
        self._words = set(re.findall(rf"[{CJK}]|[^\W_{CJK}]+", self._fixed))
        self._has_unexplained = False

    def check(self, literal: Literal, pieces: list[str]) -> None:
        """Raises `NotLearned` for what is left of a literal beside its inputs."""
        if pieces[::2] == ["", ""]:
            return
        text = " ".join(pieces[::2]) if pieces else str(literal.value)
        if isinstance(literal.value, str):
            self._refuse_values_in(text, "plan")
        self._refuse_stale(text, pieces)
        words = set(re.findall(rf"[{CJK}]|[^\W_{CJK}]+", fold(text)))
        if words <= self._words or literal.value in self._numbers:
            return
        self._has_unexplained |= bool(literal.tool)
        argument = (literal.passed_as or literal)._replace(value=literal.value)
        if self._is_a_fact(argument, text, inputs=pieces[1::2]):
            raise NotLearned(
                f"Its plan has {literal.value!r:.80}, which the request does not give. That may "
                "be a result, or hold only for this request."
            )

    def _refuse_values_in(self, text: str, where: str) -> None:
        for name in self._draft.values:
            if any(places_of(part, text) for part in parts_of(self._draft, name)):
                raise NotLearned(f"A part of the input {name} would stay in its {where}.")

    def _refuse_stale(self, text: str, pieces: list[str]) -> None:
        folded, today = fold(ISO.sub(" ", text)), self._draft.today
        days = [folded[start:end] for start, end, _ in dates_in(folded, today)]
        years = "|".join(str(today.year + shift) for shift in (-1, 0, 1))
        days += re.findall(rf"(?<![0-9])(?:{years})(?:[01][0-9][0-3][0-9])?(?![0-9])", folded)
        has_days = any(each["type"] == "date" for each in self._draft.inputs.values())
        days = [day for day in days if has_days or not re.fullmatch("today|今天", day)]
        is_of_today = any(self._draft.inputs[name].get("source") == TODAY for name in pieces[1::2])
        if is_of_today or _FROM_NOW.search(fold(self._draft.request)):
            said = {each.value for each in times_in(self._fixed, daytime=True)}
            days += [time for time in CLOCK.findall(text) if time not in (*said, *EDGES_OF_A_DAY)]
        if stale := next((day for day in days if day not in self._fixed), None):
            raise NotLearned(f"Its plan has {stale!r}, which may hold only on the day that it ran.")

    def _is_a_fact(self, literal: Literal, text: str, *, inputs: list[str]) -> bool:
        if address := EMAIL.search(text):
            return not self._words & set(re.findall("[a-z]+", address[0].lower().split("@")[0]))
        label, value = split_names(literal.label).lower(), literal.value
        if not literal.tool:
            return bool(re.search(r"\bids?$", label) and re.search("[1-9]", text))
        if value == (literal.schema or {}).get("default"):
            return False
        # With no input and no earlier message, the request alone has led to the value.
        may_differ = bool(self._draft.values) or self._draft.follows
        if isinstance(value, str) and _PROSE.search(label) and not _LOOKED_UP.search(label):
            named = _NAME_IN_PROSE.findall(CLOCK.sub(" ", ISO.sub(" ", text)))
            if may_differ and any("".join(each).lower() not in self._words for each in named):
                return True
        if inputs:  # the Norway of "Oslo, Norway" would stay beside Rome
            is_beside_a_name = any(self._draft.inputs[name]["type"] == "text" for name in inputs)
            if (
                not is_beside_a_name
                or label == "title"
                or _PROSE.search(label)
                or _STATEMENT.search(text)
            ):
                return False
            words = re.findall(r"\b[A-Z][A-Za-z]+", text)
            return any(word.lower() not in self._words for word in words)
        is_dated = False
        if isinstance(value, str):
            is_dated = bool(ISO.search(value) or CLOCK.search(value))
            is_id = bool(CODE.fullmatch(value) and re.search("[0-9]{3}", value) and not is_dated)
            is_particular = not re.fullmatch(r"[a-z_ *]*", value)
        else:
            is_id, is_particular = abs(value) > _LONG_ID and value % 100 != 0, value != 0
        has_names = any(each["type"] == "text" for each in self._draft.inputs.values())
        is_known = has_names and _KNOWN_OF_A_NAME.search(label)
        if is_id or is_known or (is_particular and _LOOKED_UP.search(label)):
            return True
        if is_dated or self._is_a_setting(literal, label):
            return False
        # In "Cancel the order", the `order` is what the request leaves open.
        is_asked_about = bool(senses_in([label]) & senses_in([self._fixed]))
        return is_asked_about or (may_differ and is_particular and value != 1)

    def _is_a_setting(self, literal: Literal, label: str) -> bool:
        """Whether its parameter's name or its tool shows it to be the same for any request."""
        value, spec = literal.value, self._specs.get(literal.tool)
        if _SETTING.search(label) or (label == "order" and str(value).lower() in _ORDERS):
            return True
        if not isinstance(value, str):
            return value == 0 or value in (literal.schema or {}).get("enum", ())
        is_statement = IS_RUN.search(label) and re.search(r"[\s=]", value)
        described = f"{spec.description} {spec.parameters}" if spec else ""
        return bool(_PROSE.search(label) or is_statement or places_of(value, described))

    def check_wording(self, template: AnyPlan) -> None:
        """Raises `NotLearned` for a request that does not say by itself what the plan does."""
        self._refuse_values_in(self._fixed, "wording")
        words = read(self._draft.pieces()).words
        senses = [word.sense for word in words if not word.is_input]
        periods = sum(self._fixed[m.start] in "t这" for m in periods_in(self._fixed))
        points = sum(sense in _POINTING for sense in senses) > periods
        follows = any(sense in _FOLLOW_UP for sense in senses)
        dangles = "them" in [word.sense for word in words[:2] if not word.is_input]
        if follows or dangles or (points and (self._has_unexplained or not self._draft.values)):
            raise NotLearned("The request refers to something that was said before it.")
        decides = template.get("more") or any("tool" not in step for step in template["steps"])
        if not decides and {"if", "unless"} & set(senses):
            raise NotLearned("The request has a condition, and every step of its plan always runs.")
