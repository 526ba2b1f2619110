"""Rows, tables and arrays as lists and dictionaries that keep their labels; XML as its text.

None of the packages is imported: a value of theirs exists only if they are loaded already.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from copy import copy
from datetime import timedelta
from typing import Any


class Labelled(list[tuple[Any, Any]]):
    """Pairs of a label and a value. Unlike a dictionary's keys, labels can repeat."""


def is_a(value: Any, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return bool(loaded) and isinstance(value, tuple(getattr(loaded, name, ()) for name in names))


def from_package(value: Any) -> Any:
    """`value` one step nearer to Python's own types, or itself if no package here knows it."""
    if is_a(value, "sqlite3", "Row"):
        return Labelled(zip(value.keys(), value, strict=True))
    if is_a(value, "sqlalchemy", "Row"):
        return Labelled(zip(value._fields, value, strict=True))
    if is_a(value, "numpy", "ndarray", "generic"):
        return _from_numpy(value)
    if is_a(value, "pandas", "DataFrame", "Series", "Index"):
        return _from_pandas(value)
    if is_a(value, "polars", "DataFrame", "LazyFrame", "Series"):
        return _from_polars(value)
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        return _rows(value.column_names, [column.to_pylist() for column in value.columns])
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        return value.to_pylist()
    if is_a(value, "pyarrow", "RecordBatchReader"):
        return value.read_all()
    if is_a(value, "lxml.objectify", "ObjectifiedDataElement"):
        return value.pyval
    if is_a(value, "lxml.etree", "_Element", "_ElementTree"):
        return sys.modules["lxml.etree"].tostring(value, encoding="unicode", with_tail=False)
    if is_a(value, "xml.etree.ElementTree", "ElementTree"):
        return value.getroot()
    if is_a(value, "xml.etree.ElementTree", "Element"):
        alone = copy(value)
        alone.tail = None  # the text that follows it is its parent's
        return sys.modules["xml.etree.ElementTree"].tostring(alone, encoding="unicode")
    if is_a(value, "xml.dom.minidom", "Element", "Document"):
        return value.toxml()
    return value.as_py() if is_a(value, "pyarrow", "Scalar") else value


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return any(value is getattr(pandas, name, None) for name in ("NA", "NaT"))


def _rows(labels: Sequence[Any], columns: Iterable[Iterable[Any]]) -> list[Labelled]:
    return [Labelled(zip(labels, row, strict=True)) for row in zip(*columns, strict=True)]


def _from_numpy(value: Any) -> Any:
    """`tolist` drops the names of fields, and makes integers of some dates and durations."""
    kind, names = value.dtype.kind, value.dtype.names
    if not names and kind not in "mM":
        listed = value.tolist()
        return str(value) if type(listed) is type(value) else listed  # as a long double does
    if value.ndim:
        return list(value)
    if names:
        return Labelled((name, value[name]) for name in names)
    if value.tolist() is None:
        return None
    if kind == "m" and not str(value.dtype).endswith(("[Y]", "[M]", "timedelta64")):
        duration = value.astype("timedelta64[us]")
        if duration == value and isinstance(duration.tolist(), timedelta):
            return duration.tolist()
    return str(value)


def _from_pandas(value: Any) -> Any:
    if is_a(value, "pandas", "MultiIndex"):
        return value.to_frame(index=False, allow_duplicates=True)
    if is_a(value, "pandas", "Index"):
        return _cells(value)
    index = value.index
    is_range = is_a(index, "pandas", "RangeIndex") and index.tolist() == list(range(len(index)))
    only_counts = index.names == [None] and (is_range or index.empty)
    if is_a(value, "pandas", "Series"):
        if only_counts:
            return _cells(value)
        if index.nlevels == 1 and index.is_unique:
            return Labelled(zip(_cells(index), _cells(value), strict=True))
        value = value.to_frame("value" if value.name is None else value.name)
    labels = list(map(_column_label, value.columns))
    columns = [_cells(column) for _, column in value.items()]
    for level in reversed(range(0 if only_counts else index.nlevels)):
        name = index.names[level]
        if name is None:
            name = "index" if index.nlevels == 1 else f"level_{level}"
        labels.insert(0, f"{name}_index" if name in labels else name)  # a column keeps its name
        columns.insert(0, _cells(index.get_level_values(level)))
    return _rows(labels, columns)


def _column_label(label: Any) -> Any:
    """Several levels make one name that a reference can spell: `price_mean`."""
    return "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else label


def _cells(column: Any) -> list[Any]:
    """In pandas, NaN means that a value is missing."""
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if missing else cell for cell, missing in pairs]


def _from_polars(value: Any) -> Any:
    if is_a(value, "polars", "LazyFrame"):
        return value.collect()
    if is_a(value, "polars", "DataFrame"):
        return _rows(value.columns, map(_from_polars, value.get_columns()))
    if getattr(value.dtype, "time_unit", None) == "ns" and (value.to_physical() % 1000).sum():
        return value.dt.to_string("iso:strict").to_list()  # Python's times end at microseconds
    return value.to_list()
