"""Which of the passages that match a query are given.

"Ada's ship's seats" is in no one passage. One says that Ada sails the Tern, and another how many
seats the Tern has. A rare word joins the two, and sets the second apart from other ships' seats.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from forethought.tools.builtin.documents.store import Match, Store

# A passage that scores below this share of the best one is noise, and costs tokens.
_RELEVANCE = 0.5
# A link may be chance, so it displaces no passage that scores this many times as much.
_CLEARLY_BETTER = 1.25
_RARE_IN_PASSAGES = 8
_LINKING_TERMS = 200


def choose(store: Store, terms: Sequence[str], count: int) -> list[Match]:
    found = store.best(terms, count)
    found = [match for match in found if match.score >= _RELEVANCE * found[0].score]
    if not found:
        return []
    met = {match.row: store.terms_in(match.row, terms) for match in found}
    best = met[found[0].row]
    alike = [match for match in found if met[match.row] >= best]
    missing = [term for term in terms if term not in best]
    if not missing:  # beside a passage with every term, one with only some is about something else
        return alike
    if count < 2 or (link := _strongest_link(store, alike, missing, terms)) is None:
        return found
    covered, clear = store.terms_in(link[1].row, terms), _CLEARLY_BETTER * link[1].score
    others = [match for match in found if match.score > clear or not met[match.row] <= covered]
    return list({match.row: match for match in (found[0], *link, *others)}.values())[:count]


def _strongest_link(
    store: Store, starts: Sequence[Match], missing: Sequence[str], terms: Sequence[str]
) -> tuple[Match, Match] | None:
    """One of `starts`, and a passage that shares its rare words and has a `missing` term."""
    if not (wanted := store.rows_with_any(missing)):
        return None
    strengths: defaultdict[tuple[Match, int], float] = defaultdict(float)
    for start in starts:
        words = dict.fromkeys(term for term in start.terms.split() if len(term) > 1)
        for word in list(words)[:_LINKING_TERMS]:
            rows = store.rows_with(word, _RARE_IN_PASSAGES + 1)
            for row in rows if len(rows) <= _RARE_IN_PASSAGES else ():
                strengths[start, row] += 1 / len(rows)
    for start, row in sorted(strengths, key=strengths.__getitem__, reverse=True):
        if row != start.row and row in wanted:
            return start, store.passage(row, terms)
    return None
