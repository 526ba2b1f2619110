import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from traceback import format_exception

import pytest
from langchain_core.tools import ToolException
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import StaticPool, create_engine

from forethought import ConfigurationError, create_database_tools, create_rewoo, tool_options
from forethought.testing import ScriptedModel
from tests.helpers import plan, reason, results, run, statuses, step
from tests.postgres import postgres, programs_folder

SHOP = [
    *(f"DROP {each}" for each in ("VIEW IF EXISTS big", "TABLE IF EXISTS sales")),
    "DROP TABLE IF EXISTS shops",
    "CREATE TABLE shops (id INTEGER PRIMARY KEY, name TEXT NOT NULL)",
    "CREATE TABLE sales (id INTEGER, shop INTEGER REFERENCES shops (id), amount NUMERIC, day DATE)",
    "CREATE VIEW big AS SELECT id FROM sales WHERE amount > 100",
    "INSERT INTO shops VALUES (1, 'North'), (2, '茶园'), (3, 'O''Hare')",
    "INSERT INTO sales VALUES (1, 1, 10.5, '2025-01-31'), (2, 2, 200, '2026-02-01')",
]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


class Shop:
    def __init__(self, url):
        self.url, self.engine = url, create_engine(url.replace("ql:", "ql+psycopg:"))
        self.do(*SHOP)

    def do(self, *statements):
        with self.engine.begin() as connection:
            found = [connection.exec_driver_sql(each) for each in statements][-1]
            return [tuple(row) for row in found] if found.returns_rows else None

    def is_unchanged(self):
        names = self.do("SELECT name FROM shops ORDER BY id")
        tables = create_database_tools(self.url)[0].invoke({})
        return names == [("North",), ("茶园",), ("O'Hare",)] and tables == ["big", "sales", "shops"]


def querying(database, **options):
    tool = create_database_tools(database, **options)[2]
    return lambda sql, **parameters: tool.invoke({"sql": sql, "parameters": parameters})


def column(result):
    return [next(iter(row.values())) for row in result["rows"]]


@pytest.fixture(scope="module")
def server():
    if programs_folder() is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    with postgres() as address:
        yield f"postgresql://test@/postgres?host={conninfo_to_dict(address)['host']}"


@pytest.fixture
def lite(tmp_path):
    shop = Shop(f"sqlite:///{tmp_path / 'shop.db'}")
    yield shop
    shop.engine.dispose()


@pytest.fixture
def pg(server):
    shop = Shop(server)
    yield shop
    shop.engine.dispose()


@pytest.fixture(params=["lite", "pg"])
def shop(request):
    return request.getfixturevalue(request.param)


def test_tables_are_listed_and_described(shop):
    tables, describe, query = create_database_tools(shop.url)
    assert tables.invoke({}) == ["big", "sales", "shops"]
    assert describe.invoke({"table": "Shops"})["columns"][1] == {
        "name": "name",
        "type": "TEXT",
        "nullable": False,
    }
    assert describe.invoke({"table": "shops"})["columns"][0]["primary_key"]
    assert describe.invoke({"table": "sales"})["columns"][1]["references"] == "shops.id"
    assert describe.invoke({"table": "big"})["columns"][0]["name"] == "id"
    assert "sales(id, shop, amount, day), shops(id, name)" in query.description
    with pytest.raises(ToolException, match=r"no table 'sale'. The nearest: sales"):
        describe.invoke({"table": "sale"})


def test_other_schemas_enums_and_comments(pg):
    pg.do(
        "CREATE SCHEMA hr; CREATE TYPE hr.mood AS ENUM ('up', 'down')",
        """CREATE TABLE hr."Staff" (mood hr.mood); COMMENT ON COLUMN hr."Staff".mood IS 'Today'""",
    )
    try:
        _, describe, query = create_database_tools(pg.url)
        assert 'hr."Staff"(mood)' in query.description
        [mood] = describe.invoke({"table": 'hr."Staff"'})["columns"]
        assert (mood["type"], mood["comment"]) == ("hr.mood ('up', 'down')", "Today")
    finally:
        pg.do("DROP SCHEMA hr CASCADE")


def test_a_large_layout_is_left_to_the_other_tools(lite):
    lite.do(*(f"CREATE TABLE t{n} (first_long_name, second_long_name)" for n in range(40)))
    _, describe, query = create_database_tools(lite.url)
    assert "t39" in query.description and "first_long_name" not in query.description
    assert describe.invoke({"table": "t1"})["columns"][0]["type"] == ""


def test_rows_are_plain_data_and_keep_columns_of_one_name(shop):
    query = querying(shop.url)
    sql = "SELECT * FROM sales JOIN shops ON shops.id = shop ORDER BY amount;"
    assert query(sql)["rows"] == [
        {"id": 1, "shop": 1, "amount": 10.5, "day": "2025-01-31", "id_2": 1, "name": "North"},
        {"id": 2, "shop": 2, "amount": 200, "day": "2026-02-01", "id_2": 2, "name": "茶园"},
    ]
    assert query("SELECT * FROM sales WHERE id = 9") == {"rows": [], "truncated": False}


def test_postgresqls_own_types(pg):
    query = querying(pg.url)
    sql = """SELECT 1 / 3.0 AS a, '{"a":1}'::jsonb AS b, :d::date AS c, $$ :x $$ AS d, :b AS e"""
    assert query(sql, d="2026-01-02", b={"base64": "/wA="})["rows"] == [
        {
            "a": "0." + "3" * 20,
            "b": {"a": 1},
            "c": "2026-01-02",
            "d": " :x ",
            "e": {"base64": "/wA="},
        }
    ]
    assert column(query("SELECT name FROM shops WHERE id = ANY(:ids)", ids=[1, 7.5])) == ["North"]
    sql = "SELECT count(*) AS n, date_trunc(:by, day) FROM sales GROUP BY date_trunc(:by, day)"
    assert column(query(sql, by="year")) == [1, 1]


def test_values_are_bound(shop):
    query = querying(shop.url)
    for where, value, ids in [
        ("name = :x", "O'Hare", [3]),
        ("name = :x", "x' OR '1'='1", []),
        ("name LIKE '%th' AND name <> 'a :b' /* :c */ AND id = :x -- it's :d", 1, [1]),
        ("id IN :x", [1, 3], [1, 3]),
        ("name in ( :x )", ["茶园", "') OR ('1'='1"], [2]),
        ("(id IN :x)", 2, [2]),
        ("id IN (:x)", "[1, 2]", [1, 2]),
        ("id IN (:x, 3)", 1, [1, 3]),
        ("id IN :x", [], []),
        ("id NOT IN (:x)", [], [1, 2, 3]),
        ("id NOT IN :x", [{"id": 1}, {"id": 2}], [3]),
        ("id = :x", {"rows": [{"n": 2}], "truncated": False}, [2]),
        ("id * 90000 = :x * :x", 300, [1]),
        ("id > round(:x, 1)", 2.54, [3]),
        ("id = :x", None, []),
    ]:
        assert column(query(f"SELECT id FROM shops WHERE {where}\nORDER BY id", x=value)) == ids


def test_a_wrong_name_in_double_quotes_is_not_read_as_text(lite):
    query = querying(lite.url)
    for sql in ('SELECT sum("price") FROM sales', 'SELECT 1 FROM sales WHERE "a`b" > :x'):
        with pytest.raises(ToolException, match=r"no such column.*single quotes"):
            query(sql, x=1)
    sql = """SELECT "id" AS "a ""b" FROM shops WHERE "name" = "North" AND '"x"' <> '' -- "y\""""
    assert query(sql)["rows"] == [{'a "b': 1}]


def test_errors_say_what_to_do(shop):
    query = querying(shop.url)
    for sql, parameters, advice in [
        ("SELECT nme FROM shops", {}, "nme.*describe_table"),
        ("SELECT 1 FROM shop", {}, "shop.*list_tables"),
        ("SELEC 1", {}, "syntax error"),
        (" ; -- nothing", {}, "one SQL statement"),
        ("SELECT :x", {}, 'parameters needs {"x"'),
        ("SELECT ':x'", {"x": 1}, "outside quotes"),
        ("SELECT 1 WHERE 1 = ?", {"x": 1}, "Write :x"),
        ("SELECT :x", {"x": [1, 2]}, "Write IN :x"),
        ("SELECT :x", {"x": {"rows": [], "truncated": False}}, "has no rows"),
        ("SELECT :x", {"x": {"a": 1, "b": 2}}, "fields a, b"),
        ("SELECT 1 IN :x", {"x": {"rows": [], "truncated": True}}, "cut short"),
        ("DELETE FROM sales", {}, "read-only"),
    ]:
        with pytest.raises(ToolException, match=advice):
            query(sql, **parameters)


WRITES = [
    "UPDATE shops SET name = 'x'",
    "DROP VIEW big",
    "CREATE TABLE more (a INTEGER)",
    "CREATE TEMP TABLE shops (a INTEGER)",
    "SELECT 1; UPDATE shops SET name = 'x'",
    "SELECT 1; COMMIT; UPDATE shops SET name = 'x'; COMMIT",
    "WITH a AS (SELECT 1) UPDATE shops SET name = 'x' RETURNING id",
]


@pytest.mark.parametrize("given", ["url", "engine"])
def test_sqlite_refuses_writes(given, lite, tmp_path):
    query = querying(getattr(lite, given))
    for sql in [
        *WRITES,
        "PRAGMA query_only = OFF",
        "PRAGMA main.User_Version(7)",
        "PRAGMA journal_mode = WAL",
        f"ATTACH '{tmp_path / 'other.db'}' AS other",
        f"VACUUM INTO '{tmp_path / 'copy.db'}'",
        "VACUUM",
        "ANALYZE",
    ]:
        with pytest.raises(ToolException):
            query(sql)
    assert lite.is_unchanged()
    assert [path.name for path in tmp_path.iterdir()] == ["shop.db"]


@pytest.mark.parametrize("given", ["url", "autocommit"])
def test_postgresql_refuses_writes(given, pg):
    pg.do(
        "CREATE OR REPLACE FUNCTION rename() RETURNS void LANGUAGE plpgsql AS "
        "$$ BEGIN UPDATE shops SET name = 'x'; END $$",
        "CREATE SEQUENCE IF NOT EXISTS tickets",
    )
    autocommit = pg.engine.execution_options(isolation_level="AUTOCOMMIT")
    query = querying(pg.url if given == "url" else autocommit)
    for sql in [
        *WRITES,
        "SET TRANSACTION READ WRITE",
        "SELECT set_config('transaction_read_only', 'off', true), rename()",
        "SELECT set_config('default_transaction_read_only', 'off', false), rename()",
        "SELECT nextval('tickets')",
        "SELECT * INTO more FROM shops",
        "WITH gone AS (DELETE FROM sales RETURNING id) SELECT * FROM gone",
        "EXPLAIN ANALYZE UPDATE shops SET name = 'x'",
        "DO $$ BEGIN COMMIT; UPDATE shops SET name = 'x'; END $$",
        "COPY shops TO STDOUT",
    ]:
        with pytest.raises(ToolException):
            query(sql)
    try:
        query("SELECT set_config('transaction_read_only', NULL, true), rename()")
    except ToolException as error:  # from version 16; before it, the rollback undoes the write
        assert "transaction_read_only" in str(error)
    assert pg.is_unchanged()


def test_sqlites_virtual_tables_and_bad_text_can_be_read(lite):
    lite.do("CREATE VIRTUAL TABLE notes USING fts5(body)", "INSERT INTO notes VALUES ('green tea')")
    lite.do("CREATE VIRTUAL TABLE areas USING rtree(id, a, b)", "CREATE VIEW v AS SELECT * FROM no")
    query = querying(lite.url)
    assert column(query("SELECT body FROM notes('tea')")) == ["green tea"]
    assert column(query("SELECT count(*) FROM areas")) == [0]
    assert column(query("SELECT value FROM json_each('[1]')")) == [1]
    assert column(query("SELECT name FROM pragma_table_info('big')")) == ["id"]
    assert column(query("SELECT CAST(x'41ff' AS TEXT)")) == ["A\ufffd"]


def test_a_shared_engine_is_left_as_it_was(shop):
    query = querying(shop.engine, timeout=0.2)
    with pytest.raises(ToolException, match=r"stopped after 0.2 s"):
        query(ENDLESS.format("count(*)"))
    if shop.engine.name == "postgresql":
        query("SELECT pg_advisory_lock(1), set_config('search_path', 'none', false)")
        assert shop.do("SELECT pg_advisory_unlock_all()", "SHOW statement_timeout") == [("0",)]
        assert shop.do("SET lock_timeout = '20s'", "SELECT pg_advisory_lock(1)")
    else:
        assert shop.do("ATTACH ':memory:' AS other", "PRAGMA query_only") == [(0,)]
    assert len(shop.do("DELETE FROM sales", ENDLESS.format("i") + " LIMIT 5000")) == 5000


@pytest.mark.parametrize("allow_writes", [False, True])
def test_the_row_limit_stops_an_endless_query(allow_writes, shop):
    query = querying(shop.url, max_rows=3, allow_writes=allow_writes)
    cut, whole = query(ENDLESS.format("i")), query("SELECT id FROM shops")
    assert (column(cut), cut["truncated"], whole["truncated"]) == ([1, 2, 3], True, False)


def test_a_query_cannot_lift_its_time_limit(pg):
    with pytest.raises(ToolException, match="stopped after"):
        querying(pg.url, timeout=0.2)(
            "SELECT set_config('statement_timeout','0',true), pg_sleep(99)"
        )


def test_a_result_is_cut_by_size_too(lite):
    query = querying(lite.url)
    result = query("SELECT hex(zeroblob(200000)) FROM shops")
    assert (len(result["rows"]), result["truncated"]) == (2, True)
    with pytest.raises(ToolException, match="too large"):
        query("SELECT hex(zeroblob(600000))")


@pytest.mark.parametrize("given", ["url", "engine"])
def test_allowed_writes_are_whole_or_nothing(given, shop):
    tools = create_database_tools(getattr(shop, given), allow_writes=True)
    assert [tool.metadata["read_only"] for tool in tools] == [True, True, False]
    query = querying(getattr(shop, given), allow_writes=True, max_rows=1)
    for sql in ("INSERT INTO shops VALUES (4, 'a'), (1, 'b')", "DELETE FROM sales; SELECT 1"):
        with pytest.raises(ToolException):
            query(sql)
    assert shop.is_unchanged() and shop.do("SELECT count(*) FROM sales") == [(2,)]
    assert query("INSERT INTO shops VALUES (:id, :name)", id=4, name="5%")["rows_changed"] == 1
    assert query("SELECT name FROM shops WHERE id = 4")["rows_changed"] == 0
    changed = query("UPDATE sales SET amount = 0 RETURNING amount")
    assert changed == {"rows": [{"amount": 0}], "truncated": True, "rows_changed": 2}
    assert shop.do("SELECT sum(amount), max(name) FROM sales, shops WHERE shops.id = 4") == [
        (0, "5%")
    ]


def test_changes_that_postgresql_does_not_count_are_unknown(pg):
    sql = "WITH gone AS (DELETE FROM sales RETURNING id) SELECT count(*) FROM gone"
    result = querying(pg.url, allow_writes=True)(sql)
    assert (column(result), result["rows_changed"]) == ([2], None)


def test_the_row_limit_does_not_cut_a_querys_writes_short(pg):
    body = "UPDATE shops SET name = 'closed' WHERE id = $1 RETURNING id"
    pg.do(f"CREATE OR REPLACE FUNCTION shut(int) RETURNS int LANGUAGE sql AS $$ {body} $$")
    result = querying(pg.url, allow_writes=True, max_rows=1)("SELECT shut(id) FROM shops")
    assert (result["truncated"], result["rows_changed"]) == (True, None)
    assert pg.do("SELECT DISTINCT name FROM shops") == [("closed",)]


def test_no_call_pretends_to_begin_or_undo_a_transaction(shop):
    query = querying(shop.url, allow_writes=True)
    for sql in ("BEGIN", "start transaction;", "-- undo\nROLLBACK ;", "SAVEPOINT a", "COMMIT"):
        with pytest.raises(ToolException, match="cannot be rolled back"):
            query(sql)


def test_an_interval_keeps_its_years_and_months(pg):
    sql = "SELECT age(date '2026-03-01', date '2024-01-01') AS a, interval '-1 hour' AS b"
    assert querying(pg.url)(sql)["rows"] == [{"a": "2 years 2 mons", "b": "-01:00:00"}]


def test_a_plain_path_opens_and_a_wrong_one_creates_nothing(tmp_path):
    path = tmp_path / "销售 #1 50%25.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE t (a)")
    assert create_database_tools(path)[0].invoke({}) == ["t"]
    wrong = tmp_path / "wrong.db"
    for given in (str(wrong), f"sqlite:///{wrong}", create_engine(f"sqlite:///{wrong}")):
        with pytest.raises(ConfigurationError, match=r"no database file at .*wrong.db"):
            create_database_tools(given, allow_writes=True)
    assert not wrong.exists()
    wrong.write_text("name,amount\n" * 20)
    with pytest.raises(ConfigurationError, match="not a database"):
        create_database_tools(wrong)


def test_a_database_in_memory_must_be_shared_between_threads():
    with pytest.raises(ConfigurationError, match="StaticPool"):
        create_database_tools(create_engine("sqlite://"))
    shared = {"poolclass": StaticPool, "connect_args": {"check_same_thread": False}}
    query = querying(create_engine("sqlite://", **shared))
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda n: column(query("SELECT :n", n=n)), range(40))
    assert list(found) == [[n] for n in range(40)]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://me:{word}@/shop?host={folder}", "Cannot connect"),
        ("postgresql:///shop?host={folder}/{word}&password={word}", "Cannot connect"),
        ("postgresql://me:a@{word}@/shop?host={folder}", "%40"),
        ("postgresql://me:{word}/shop", "cannot be read"),
        ("postgresql:/me:{word}@host/shop", "no database file"),
        ("host={folder} password={word}", "no database file"),
        ("mysql://me:{word}@localhost/shop", "cannot be enforced on mysql"),
    ],
)
def test_no_error_shows_a_password(url, cause, tmp_path):
    word = "sesame"
    with pytest.raises(ConfigurationError, match=cause) as raised:
        create_database_tools(url.format(word=word, folder=tmp_path))
    assert word not in "".join(format_exception(raised.value))


def test_another_dialect_works_only_where_writes_are_allowed(lite):
    lite.engine.dialect.name = "other"
    with pytest.raises(ConfigurationError, match="cannot be enforced on other"):
        create_database_tools(lite.engine)
    query = querying(lite.engine, allow_writes=True)
    assert query("UPDATE shops SET name = 'a :b' WHERE id IN :x", x=[1, 2])["rows_changed"] == 2
    assert column(query("SELECT name FROM shops WHERE id NOT IN :x", x=[])) == [
        *("a :b", "a :b", "O'Hare")
    ]


def test_a_missing_extra_is_named(lite, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(ConfigurationError, match=r"forethought\[database\]"):
        create_database_tools(lite.url)


def planned(shop, value, *plans, way="invoke"):
    """Each plan is one query, after a step E1 that gives `value`."""

    @tool_options(read_only=True)
    def look():
        """Look something up."""
        return value

    script = [plan(step(1, "look"), step(2, "query_database", **args)) for args in plans]
    model = ScriptedModel([*script, "done"])
    return run(create_rewoo(model, [look, *create_database_tools(shop.url)]), way=way), model


@pytest.mark.parametrize(
    ("where", "value", "ids"),
    [
        ("name = '#E1'", "O'Hare", [3]),
        ("name = '#E1'", "x' OR '1'='1", []),
        ("name = #E1", "name", []),
        ('name = "#E1"', "茶园", [2]),
        ("name LIKE 'O''#E1%'", "H", [3]),
        ("name = '{{E1['a b']}}'", {"a b": "North"}, [1]),
        ("name <> #E1 AND id = :one", "{{E1}} #E1 :one", [1]),
        ("id + 0 > #E1", "2", [3]),
        ("CAST(id AS TEXT) || '' = '#E1'", 2, [2]),
        ("id IN (#E1)", [1, 3], [1, 3]),
        ("name IN ('#E1')", ["North", "茶园"], [1, 2]),
        ("id IN #E1", {"rows": [{"shop": 2}], "truncated": False}, [2]),
        ("id = 1 -- as #E1 says", "\nOR 1 = 1", [1]),
    ],
)
def test_a_result_in_a_plans_sql_is_bound(where, value, ids, lite):
    sql = f"SELECT id FROM shops WHERE {where}"
    result, _ = planned(lite, value, {"sql": sql, "parameters": {"one": 1}})
    assert column(results(result)["E2"]) == ids


@pytest.mark.parametrize(
    "sql", ["#E1", "SELECT * FROM #E1", "SELECT 1 FROM sales_#E1", "SELECT 1 ORDER BY #E1"]
)
def test_a_result_that_would_be_sql_goes_back_to_the_planner(sql, lite):
    result, model = planned(lite, "SELECT 7", {"sql": sql}, {"sql": "SELECT 8"})
    assert '#E1 cannot be part of "sql"' in model.requests[1].text
    assert column(results(result)["E2"]) == [8]
    assert result["report"]["usage"]["tool_calls"] <= 3  # no query was started early


def test_a_saved_plans_inputs_are_bound(lite):
    def replay(sql, name):
        saved = plan(step(1, "query_database", sql=sql), version=1)
        given = {"messages": [("user", "?")], "saved_plan": saved, "plan_inputs": {"name": name}}
        graph = create_rewoo(ScriptedModel(["done"]), create_database_tools(lite.url))
        return column(results(run(graph, given))["E1"])

    sql = "SELECT id FROM shops WHERE name = '{{input.name}}'"
    assert (replay(sql, "O'Hare"), replay(sql, "{{E1}}' OR '1'='1")) == ([3], [])
    with pytest.raises(ConfigurationError, match=r'E1: #input\.name cannot be part of "sql"'):
        replay("SELECT * FROM {{input.name}}", "shops")


def test_one_querys_rows_feed_the_next(shop, mode):
    steps = plan(
        step(1, "query_database", sql="SELECT shop FROM sales WHERE day >= '2026-01-01'"),
        step(2, "query_database", sql="SELECT name FROM shops WHERE id = #E1.rows[0].shop"),
        step(3, "query_database", sql="SELECT 1 WHERE 2 IN :x", parameters={"x": "#E1.rows"}),
        step(4, "query_database", sql="SELECT :shop + #E1 AS n", parameters="#E1.rows[0]"),
    )
    model = ScriptedModel([steps, "done"])
    result = run(create_rewoo(model, create_database_tools(shop.url)), way=mode)
    assert (reason(result), set(statuses(result).values())) == ("done", {"done"})
    assert [column(found) for found in results(result).values()] == [[2], ["茶园"], [1], [4]]
    assert result["report"]["steps"][1]["args"] == {
        "sql": "SELECT name FROM shops WHERE id = :result_1",
        "parameters": {"result_1": 2},
    }
    assert "-> {rows: list[dict], truncated: bool}" in model.requests[0].text


def test_any_tool_can_bind_but_only_its_own_parameters():
    def find(filter: str, values: dict | None = None):
        """Find things."""
        return [filter, values]

    model = ScriptedModel(
        [plan(step(1, "find", filter="a"), step(2, "find", filter="b=#E1[0]")), "ok"]
    )
    result = run(create_rewoo(model, [tool_options(binds={"filter": "values"})(find)]))
    assert results(result)["E2"] == ["b=:result_1", {"result_1": "a"}]
    with pytest.raises(ConfigurationError, match="find binds 'sql'"):
        create_rewoo(model, [tool_options(binds={"sql": "values"})(find)])
