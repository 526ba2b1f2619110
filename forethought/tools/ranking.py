"""Rank tools by how well they fit a request, so that a model can be shown only the best."""

from __future__ import annotations

import logging
import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from langchain_core.embeddings import Embeddings

from forethought.plan.tool_spec import Specs, ToolSpec
from forethought.text.shorten import shorten
from forethought.tools.terms import query_terms, split_names, stem, text_terms

Scores = list[float]
"""One for each tool, in the given order."""

_CLAUSE_END = re.compile(r"[.?!;:,]\s|[\n。？！；，]|\b(?:and|then|also)\b|然后|并且|以及", re.I)
# Words of asking, which tools' names have too.
_ASKING = re.compile(r"\b(?:i|me|my|you|please|can|could|want|need|get|find|give|tell)\b", re.I)
_MAX_REQUEST_CHARS = 4000
_MAX_EMBEDDED_CHARS = 2000
# What a word counts for in the name, the description, the parameters and the result.
_FIELD_WEIGHTS = (2.0, 1.0, 0.3, 0.3)
_SATURATION, _LENGTH_PENALTY = 1.2, 0.75  # BM25's k1 and b
_SUPPLIER_SHARE = 0.8

_log = logging.getLogger("forethought")


class Ranker:
    """Ranks by words, and also by meaning if it has `embeddings`. Safe to share among threads."""

    def __init__(self, specs: Specs, embeddings: Embeddings | None = None) -> None:
        self._specs = list(specs.values())
        self._embeddings = embeddings
        self._lock = threading.Lock()
        self._words: _WordIndex | None = None
        self._vectors: list[list[float]] | None = None
        # A run asks again at each turn, and must neither pay twice nor get another order.
        self._similarities = lru_cache(maxsize=128)(self._embed_and_compare)

    def rank(self, request: str) -> list[str]:
        """Every tool's name, the best first, and ties in the given order."""
        if not self._specs:
            return []
        with self._lock:
            words = self._words = self._words or _WordIndex(self._specs)
        request = shorten(request, _MAX_REQUEST_CHARS)
        scores = words.scores(request)
        if self._embeddings is not None and request.strip():
            try:
                similarities = self._similarities(self._embeddings, request)
                scores = [a + b for a, b in zip(scores, similarities, strict=True)]
            except Exception as error:  # a poorer order costs a second try, and no more
                _log.warning("Tools are ranked by words alone: the embeddings failed: %r", error)
        scores = words.with_suppliers(scores)
        order = sorted(range(len(scores)), key=lambda tool: -scores[tool])
        return [self._specs[tool].name for tool in order]

    def _embed_and_compare(self, embeddings: Embeddings, request: str) -> Scores:
        with self._lock:
            if self._vectors is None:
                texts = (split_names(". ".join(_fields(spec)[:3])) for spec in self._specs)
                vectors = embeddings.embed_documents([text[:_MAX_EMBEDDED_CHARS] for text in texts])
                self._vectors = list(map(_unit, vectors))
        query = _unit(embeddings.embed_query(request))
        cosines = [sum(a * b for a, b in zip(query, v, strict=True)) for v in self._vectors]
        # Models differ in how alike they find unrelated texts.
        least = min(cosines)
        return _scaled([cosine - least for cosine in cosines])


class _WordIndex:
    """Scores tools by BM25 with weighted fields. FTS5's would ignore a word in half the tools."""

    def __init__(self, specs: Sequence[ToolSpec]) -> None:
        self._count = len(specs)
        counts: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for weight, texts in zip(
            _FIELD_WEIGHTS, zip(*map(_fields, specs), strict=True), strict=True
        ):
            fields = [list(map(stem, text_terms(_both_ways(text)))) for text in texts]
            usual_length = sum(map(len, fields)) / len(fields) or 1
            for tool, stems in enumerate(fields):
                damping = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(stems) / usual_length
                for term, count in Counter(stems).items():
                    counts[term][tool] += weight * count / damping
        self._weights = {
            term: {
                tool: self._rarity(len(tools)) * n / (n + _SATURATION) for tool, n in tools.items()
            }
            for term, tools in counts.items()
        }
        self._suppliers = _suppliers(specs)

    def _rarity(self, tools: int) -> float:
        return math.log(1 + (self._count - tools + 0.5) / (tools + 0.5))

    def scores(self, request: str) -> Scores:
        """Score each tool from 0 to 1. Each clause's best tool gains, so a brief one counts too."""
        request = _ASKING.sub(" ", request)
        texts = [request, *_CLAUSE_END.split(request)]
        whole, *clauses = map(self._matches, texts)
        scores = _scaled(whole)
        best = [0.0] * self._count
        for clause in clauses:
            # The constant keeps a clause with one weak match from counting as an intent.
            top = max(clause) + self._rarity(1)
            best = [max(old, score / top) for old, score in zip(best, clause, strict=True)]
        return _scaled([a + 2 * b for a, b in zip(scores, best, strict=True)])

    def _matches(self, text: str) -> Scores:
        scores = [0.0] * self._count
        for term in dict.fromkeys(map(stem, query_terms(_both_ways(text)))):
            for tool, weight in self._weights.get(term, {}).items():
                scores[tool] += weight
        return scores

    def with_suppliers(self, scores: Scores) -> Scores:
        """Raise the tools that supply a fitting tool's arguments: a request seldom names them."""
        raised = list(scores)
        for tool, suppliers in self._suppliers:
            supplier = max(suppliers, key=scores.__getitem__)
            raised[supplier] = max(raised[supplier], _SUPPLIER_SHARE * scores[tool])
        return raised


def _suppliers(specs: Sequence[ToolSpec]) -> list[tuple[int, list[int]]]:
    """For each required parameter, its tool and the tools that can give its value.

    A tool gives it if its result has a field of that name, and it does not need that itself.
    """
    givers: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for tool, spec in enumerate(specs):
        needed = set(map(_words, spec.parameters.get("required") or ()))
        subject = _words(spec.name)
        for field in dict.fromkeys(map(_words, _field_names(spec.returns))):
            # The `id` that `find_user` gives is a `user_id`.
            for name in {field, *((word, *field) for word in subject)} - needed:
                givers[name].append(tool)
    found = []
    for tool, spec in enumerate(specs):
        for name in map(_words, spec.parameters.get("required") or ()):
            # One word, such as `text` or `date`, is too general to tell.
            endings = (name[start:] for start in range(len(name) - 1))
            if suppliers := next((givers[end] for end in endings if givers[end]), None):
                found.append((tool, suppliers))
    return found


def _fields(spec: ToolSpec) -> list[str]:
    schemas = (" ".join(_schema_texts(schema)) for schema in (spec.parameters, spec.returns))
    return [spec.name, spec.description, *schemas]


def _both_ways(text: str) -> str:
    """The text with names both split and whole, so `GitHub` matches "github" and `git_hub`."""
    joined = (word for word in re.findall(r"[^\W_]+", text) if split_names(word) != word)
    return " ".join([split_names(text), *joined])


def _schema_texts(schema: Any) -> Iterator[str]:
    yield from _field_names(schema)
    for part in _parts(schema):
        choices = part.get("enum")
        texts = [part.get("description"), *(choices if isinstance(choices, list) else ())]
        yield from (text for text in texts if isinstance(text, str))


def _field_names(schema: Any) -> Iterator[str]:
    for part in _parts(schema):
        if isinstance(part.get("properties"), dict):
            yield from part["properties"]


def _parts(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        yield from _parts(inner)


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") for word in text_terms(split_names(name)))


def _scaled(scores: Scores) -> Scores:
    top = max(scores) or 1
    return [score / top for score in scores]


def _unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector) or 1
    return [float(value) / length for value in vector]
