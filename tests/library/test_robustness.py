"""No request and no literal makes the library raise, and what it keeps fits its own request."""

import random
from datetime import datetime

from langgraph.store.memory import InMemoryStore

from forethought import PlanLibrary
from forethought.library.matching import Miss
from forethought.library.plan_library import search
from forethought.plan.references import as_literal, substitute
from forethought.plan.tool_spec import ToolSpec
from tests.library.test_evidence import call, calls

NOW = datetime(2026, 3, 12)
SPECS = {"act": ToolSpec("act", "", {}, None, False, lambda _: [])}
VALUES = [
    *("Pia Lund", "tea", "a@b.org", "A-17", "tomorrow", "Friday", "2026-03-13", "15:00", "3pm"),
    *("9999-12-31", "İpek", "ß", "张三", "三", "明天", "{x}", "{{E1}}", "#E1", "'", '"a b"', "\\1"),
    *("\ud800", "½", "٣", "😀", "2 hours", "99999999 years ago", "last month", "7 days", "", " "),
    *(0, 1, 7, -5, 2.5, 120, 1042, 10**18 + 1),
]
WORDS = ["send", "to", "from", "'s", "and", "if", "not", "的", "把", "给", ",", "?", "\n", "boxes"]


def test_random_requests_and_plans():
    chance, kept = random.Random(0), 0
    for _ in range(400):
        values = chance.sample(VALUES, 3)
        words = ["Ship", *chance.sample([*map(str, values), *chance.sample(WORDS, 3)], 5)]
        request = chance.choice([" ", " ", ""]).join(words)
        args = {"a": values[0], "b": values[1], "c": f"{values[2]} x"}
        stored = {key: as_literal(v) if isinstance(v, str) else v for key, v in args.items()}
        step = chance.choice([call("act", **stored), {"code": f"act(**{args!r})"}])
        library = PlanLibrary(InMemoryStore())
        if not (entry := library.add(request, calls(step), now=NOW)):
            continue
        found = search(library.shelf(), request, NOW.date(), SPECS)
        for each in found.candidates():
            try:
                found.checked(each.entry, dict.fromkeys(entry["inputs"], values[0]))
            except Miss as miss:
                assert str(miss)
        if (match := found.exact()) and "\ud800" not in values:
            kept, (made,) = kept + 1, entry["plan"]["steps"]
            names = {"inputs": match.inputs, "act": dict}
            again = eval(made["code"], names) if "code" in made else None
            assert (again or substitute(made["args"], {"input": match.inputs})) == args, request
    assert kept > 100
