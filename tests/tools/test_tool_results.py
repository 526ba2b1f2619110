"""A result arrives whole, with its labels, or is refused."""

import json
import sqlite3
from collections import UserString, deque
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from types import SimpleNamespace
from xml.dom import minidom
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest
import sqlalchemy
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from lxml import etree, objectify
from sqlalchemy import orm

from forethought import ConfigurationError, calculator, create_react, create_rewoo, tool_options
from forethought.testing import ScriptedModel, tool_call
from forethought.text import MAX_NESTING
from forethought.text.values import NotPlain, parse_container, plain
from tests.helpers import THREAD, plan, reason, results, run, step


def same(value, expected):
    """As JSON, so that the order of keys and the types of numbers count."""
    return json.dumps(plain(value)) == json.dumps(expected)


def planned(tools, *steps):
    model = ScriptedModel([plan(*steps), "end"])
    return run(create_rewoo(model, tools, checkpointer=InMemorySaver()), config=THREAD)


def test_a_later_step_gets_every_row_of_a_frame():
    import pandas as pd

    def sales():
        return pd.DataFrame(
            {"count": range(70)}, pd.Index([f"s{n}" for n in range(70)], name="shop")
        )

    def total(counts: list[int], last: str):
        return [sum(counts), last]

    steps = step(1, "sales"), step(2, "total", counts="#E1[*].count", last="#E1[69].shop")
    assert results(planned([sales, total], *steps))["E2"] == [sum(range(70)), "s69"]


def test_pandas_keeps_its_labels():
    import pandas as pd

    frame = pd.DataFrame({"a": ["x", "y"], "b": [1, 2], "c": [0.5, 1.5]})
    assert same(frame[1:], [{"index": 1, "a": "y", "b": 2, "c": 1.5}])
    assert same(frame[:1].set_index(["a", "b"]), [{"a": "x", "b": 1, "c": 0.5}])
    assert same(frame[["a"]][:1].set_index("a", drop=False), [{"a_index": "x", "a": "x"}])
    assert same(
        frame[:1].groupby("a").agg({"b": ["min", "max"]}), [{"a": "x", "b_min": 1, "b_max": 1}]
    )
    assert same(
        pd.DataFrame([[1, 2, 3]], columns=["a", "a", "a_2"]), [{"a": 1, "a_3": 2, "a_2": 3}]
    )
    assert same(frame["b"], [1, 2])
    assert same(frame.set_index("a")["b"], {"x": 1, "y": 2})
    assert same(frame[:1].set_index(["a", "b"])["c"], [{"a": "x", "b": 1, "c": 0.5}])
    assert same(frame[:1].set_index(["a", "b"]).index, [{"a": "x", "b": 1}])
    assert same(pd.Series([1, 2], ["k", "k"]), [{"index": "k", "value": n} for n in (1, 2)])
    assert same(pd.Series([1], pd.to_datetime(["2026-01-02"])), {"2026-01-02T00:00:00": 1})


def test_labels_that_equal_their_positions_are_still_labels():
    import pandas as pd

    assert same(pd.Series([False, False, True]).value_counts(), {"false": 2, "true": 1})
    assert same(pd.Series([0, 0, 1]).value_counts(), {"0": 2, "1": 1})
    assert same(pd.DataFrame({"n": [5]}, [False]), [{"index": False, "n": 5}])
    assert same(pd.Series([], [], dtype=int), [])


def test_xml_arrives_whole():
    order = '<order id="7">two <b>青</b> cups<note>hot</note></order>'
    whole = f"<all>{order}after</all>"
    roots = [module.fromstring(whole) for module in (ElementTree, etree)]

    def read():
        return [root[0] for root in roots]

    assert results(planned([read], step(1, "read"))) == {"E1": [order, order]}
    trees = ElementTree.ElementTree(roots[0]), roots[1].getroottree()
    assert same([*trees, minidom.parseString(whole).documentElement], [whole] * 3)
    assert same(objectify.fromstring("<a><n>5</n></a>").n, 5)


def test_pandas_keeps_its_values():
    import pandas as pd

    columns = {
        "float": [0.5, np.nan],
        "int": pd.array([2**60 + 1, pd.NA], "Int64"),
        "time": pd.to_datetime(["2026-01-02T03:04:05.000000006Z", None]),
        "wait": pd.to_timedelta(["90min", None]),
        "kind": pd.Categorical(["a", None]),
        "price": [Decimal("1.10"), None],
    }
    first = [0.5, 2**60 + 1, "2026-01-02T03:04:05.000000006+00:00", "1:30:00", "a", "1.10"]
    assert same(
        pd.DataFrame(columns), [dict(zip(columns, first, strict=True)), dict.fromkeys(columns)]
    )
    assert same([pd.NA, pd.NaT], [None, None])


def test_polars_and_arrow_keep_their_labels_and_values():
    import polars as pl
    import pyarrow as pa

    columns = {
        "n": [*range(69), None],
        "day": [date(2026, 1, 2)] * 70,
        "price": [Decimal("1.10")] * 70,
    }
    rows = [{"n": n, "day": "2026-01-02", "price": "1.10"} for n in columns["n"]]
    frame, table = pl.DataFrame(columns), pa.table(columns)
    for value in (frame, frame.lazy(), table, table.to_batches()[0], table.to_reader()):
        assert same(value, rows)
    for value in (frame["n"], table["n"], pa.array(columns["n"])):
        assert same(value, columns["n"])
    assert same(table["n"][3], 3)
    assert same(pa.table([[1], [2]], names=["a", "a"]), [{"a": 1, "a_2": 2}])
    assert same(pl.Series([1]).cast(pl.Datetime("ns")), ["1970-01-01T00:00:00.000000001"])
    assert same(pl.Series([1]).cast(pl.Duration("ns")), ["PT0.000000001S"])


def test_database_rows_keep_their_columns():
    sql, rows = "select 1 as id, 2 as id, 'x' as name", [{"id": 1, "id_2": 2, "name": "x"}]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        assert same(connection.execute(sql).fetchall(), rows)
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).connect() as link:
        assert same(link.exec_driver_sql(sql).all(), rows)
        assert same(link.exec_driver_sql(sql), rows)
        assert same(link.exec_driver_sql("select 1 as id").mappings().all(), [{"id": 1}])


def test_a_mapped_object_keeps_its_columns_after_a_commit():
    class Base(orm.DeclarativeBase):
        pass

    class User(Base):
        __tablename__ = "users"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)

    engine = sqlalchemy.create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as database:
        database.add(user := User())
        database.commit()
        assert same(user, {"id": 1})
    engine.dispose()


@attrs.define
class Crate:
    tons: int


class Ship:
    def __init__(self, cargo):
        self.cargo, self._key = cargo, "private"


class Slotted:
    __slots__ = ("name", "unset")

    def __init__(self):
        self.name = "Ada"


class Abridged(Ship):
    def __repr__(self):
        return f"Ship({self.cargo[0]}, ...)"


class Guarded:
    @property
    def level(self):
        return 3


class Account(Guarded):
    def __init__(self):
        self.owner, self._level = "Ada", 3


class Note(Ship):
    def __str__(self):
        return f"Note: {self.cargo}"


class Bag:
    def __iter__(self):
        yield from (1, 2)


RECORDS = np.array([(1, "2026-01-02")], [("n", "i4"), ("day", "M8[D]")])


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (np.array(["2026-01-02T03:04", "NaT"], "M8[ns]"), ["2026-01-02T03:04:00.000000000", None]),
        (np.array([["2026-01"]], "M8[M]"), [["2026-01"]]),
        (np.array(np.datetime64("2026-01-02")), "2026-01-02"),
        (np.array([90 * 10**9, 1, "NaT"], "m8[ns]"), ["0:01:30", "1 nanoseconds", None]),
        (np.timedelta64(2, "M"), "2 months"),
        (RECORDS, [{"n": 1, "day": "2026-01-02"}]),
        (RECORDS.view(np.recarray)[0], {"n": 1, "day": "2026-01-02"}),
        (np.ma.array([1, 2], mask=[False, True]), [1, None]),
        (np.arange(2000), list(range(2000))),
        ([np.bool_(True), np.bytes_(b"a"), np.int8(1)], [True, "a", 1]),
        (Decimal("0.1234567890123456789012345678901234"), "0.1234567890123456789012345678901234"),
        ([Decimal("1E+3"), Decimal("1E+999999"), Decimal("NaN")], ["1000", "1E+999999", "NaN"]),
        ([10**5000], ["1" + "0" * 5000]),
        (deque([1, deque([2])]), [1, [2]]),
        ({"a": 1}.items(), [["a", 1]]),
        ({1: "number", "1": "text"}, {"1": "number", "1_2": "text"}),
        (Ship([Crate(2)]), {"cargo": [{"tons": 2}]}),
        (SimpleNamespace(a=Slotted()), {"a": {"name": "Ada"}}),
        (Abridged([1, 2, 3]), {"cargo": [1, 2, 3]}),
        (Guarded(), {"level": 3}),
        (Account(), {"owner": "Ada", "level": 3}),
        (Note("wait..."), "Note: wait..."),
        (Bag(), [1, 2]),
        ([PurePosixPath("a...b"), UserString("so...")], ["a...b", "so..."]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_stored_whole(value, stored):
    assert same(value, stored)


def test_a_later_step_gets_numbers_and_durations_back():
    large, waits = Decimal("123456789012345678901234567.00"), [timedelta(hours=h) for h in (-1, 26)]

    def give():
        return {"price": Decimal("-1.10"), "large": large, "waits": waits}

    def take(exact: Decimal, rough: float, whole: int, times: list[timedelta]):
        return (str(exact), rough, whole, times) == ("-1.10", -1.1, large, waits)

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    check = StructuredTool(name="check", args_schema=schema, func=lambda n: n == large)
    done = planned(
        [give, take, calculator, check],
        step(1, "give"),
        step(2, "take", exact="#E1.price", rough="#E1.price", whole="#E1.large", times="#E1.waits"),
        step(3, "calculator", expression="#E1.price ** 2"),
        step(4, "check", n="#E1.large"),
    )
    assert list(results(done).values())[1:] == [True, 1.21, True]


def nested(levels):
    value = "core"
    for _ in range(levels):
        value = [value]
    return value


def cyclic():
    ship = Ship([])
    ship.cargo.append(ship)
    return ship


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: nested(MAX_NESTING + 2), "more than 64 levels"),
        (lambda: nested(5000), "nested"),
        (cyclic, "contains itself"),
        (lambda: range(10**12), "more than 100000 items"),
    ],
)
def test_a_refused_result_says_that_the_tool_ran(make, why, mode):
    calls = []

    def change():
        calls.append(1)
        return make()

    model = ScriptedModel([tool_call("change"), "end"])
    (done,) = run(create_react(model, [change]), way=mode)["report"]["steps"]
    assert (done["status"], calls) == ("failed", [1])
    assert all(part in done["error"] for part in ("change ran", "do not repeat", why))


def test_a_reader_has_no_changes_to_warn_of():
    done = planned([tool_options(read_only=True)(cyclic)], step(1, "cyclic"))
    assert reason(done) != "done" and "repeat" not in done["report"]["steps"][0]["error"]


def test_data_at_the_limit_is_whole_also_inside_a_report():
    def deep():
        return nested(MAX_NESTING)

    done = planned([deep], step(1, "deep"))
    assert plain(done["report"])["steps"][0]["result"] == deep()
    shared = [1]
    assert same([shared, shared], [[1], [1]])


def test_other_data_past_the_limit_is_refused_in_its_own_way():
    text = json.dumps(nested(100))
    assert parse_container(text) == text
    with pytest.raises(NotPlain):
        plain(nested(200))
    saved = {"version": 1, "steps": [step(1, "calculator", expression="1")]}
    with pytest.raises(ConfigurationError, match="contains itself"):
        given = {"messages": "Go", "saved_plan": saved, "plan_inputs": {"x": cyclic()}}
        run(create_rewoo(ScriptedModel([]), [calculator]), given)
    model = ScriptedModel([tool_call("calculator", expression="1")])
    graph = create_react(
        model, [calculator], approve_tools=[calculator], checkpointer=InMemorySaver()
    )
    run(graph, config=THREAD)
    edit = {"type": "edit", "edited_action": {"args": {"expression": nested(200)}}}
    (pause,) = run(graph, Command(resume={"decisions": [edit]}), THREAD)["__interrupt__"]
    assert "levels deep" in pause.value["action_requests"][0]["description"]
