import io
from datetime import date, datetime
from zipfile import ZipFile

import pytest

from forethought.tabular import BadTable
from forethought.tabular.records import read_records
from tests.tables import delimited, workbook

HEADER = ("id", "name", "amount")
ROWS = [("007", "Zoë, Café Müller", 1200.5), ("012", "NA", -3), ("130", 'The "Tern"', None)]
CHINESE = [("007", "青岚茶园的龙井", 1200.5), ("012", "白鹭茶园，成都", -3)]


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_records(data, **{"max_cells": 10_000, **options})


def records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def column(*cells, **options):
    text = delimited([("name", "value"), *(("x", cell) for cell in cells)])
    return [row["value"] for row in read(text, **options)]


@pytest.mark.parametrize(
    ("rows", "encoding"),
    [
        *[(ROWS, name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        *[(CHINESE, name) for name in ("utf-8", "utf-16", "gbk")],
    ],
)
def test_any_encoding_delimiter_and_line_end(rows, encoding):
    for delimiter in ",;\t|":
        for end in ("\n", "\r\n", "\r"):
            text = delimited([HEADER, *rows], delimiter).replace("\n", end)
            assert read(text.encode(encoding)) == records(rows)


@pytest.mark.parametrize("write", [delimited, lambda rows: workbook(Empty=[], Sales=rows)])
def test_what_surrounds_a_table_is_left_out(write):
    above = [("Sales, May",), ("Printed:", "3 May"), ()]
    below = [("Total", "", 1197.5), (), ("Source: the ledger",)]
    rows = [*above, HEADER, ROWS[0], (), HEADER, *ROWS[1:], *below]
    assert read(write(rows)) == records(ROWS)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1,200.50", "1,200", "3"), [1200.5, 1200, 3]),
        (("1.200,50", "1.200", "0,5"), [1200.5, 1200, 0.5]),
        (("1 200", "1'200", "12,34,567", "１２"), [1200, 1200, 1234567, 12]),
        (("$5", "($1,200.00)", "-$2", "3-"), [5, -1200, -2, -3]),
        (("12%", "0.5%"), [0.12, 0.005]),
        (("1.5e3", "N/A", "", "-"), [1500, None, None, None]),
        (("1", "2", "pending"), [1, 2, "pending"]),
        (("TRUE", "false", ""), [True, False, None]),
        (('="007"', "12"), ["007", "12"]),
        (("31.12.2024", "1.2.2024"), ["2024-12-31", "2024-02-01"]),
        (("12/31/2024 1:05 PM", "1/2/2024"), ["2024-12-31T13:05:00", "2024-01-02"]),
        (("2024/3/5", ""), ["2024-03-05", None]),
    ],
)
def test_a_column_gets_its_type(cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ("007", "12"),
        ("+4917012345", "12"),
        ("1234567890123456789", "1"),
        ("12E3", "5"),
        ("$5", "€5"),
        ("5%", "5"),
        ("1,5", "1.5"),
        ("Emma", "1984", "None"),
        ("01/02/2024", "03/04/2024"),
        ("31/12/24",),
    ],
)
def test_what_is_not_certain_stays_text(cells):
    assert column(*cells) == list(cells)


def test_another_column_can_show_the_decimal_mark():
    assert read("a;b\n1.200;0,5\n") == [{"a": 1200, "b": 0.5}]
    assert read("a;b\n1.200;0.5\n") == [{"a": 1.2, "b": 0.5}]
    with pytest.raises(BadTable, match="column 'a'"):
        read("a;b;c\n1.200;0.5;0,5\n")


def test_a_column_can_be_kept_as_text():
    assert column("1.10", "1.200", text_columns=["value"]) == ["1.10", "1.200"]
    with pytest.raises(BadTable, match="no column 'v', only 'name', 'value'"):
        column("1", text_columns=["v"])


def test_only_true_totals_are_left_out():
    parts = "shop,sum\nA,1\nB,2\nSubtotal,3\nTotal Wine,4\nC,5\nSubtotal,9\nGrand total,12\n"
    assert [row["shop"] for row in read(parts)] == ["A", "B", "Total Wine", "C"]
    assert len(read(parts, totals="keep")) == 7
    assert len(read("shop,sum\nA,1\nB,2\n,3\n")) == 2
    assert len(read("shop,sum\nA,0\nB,0\nTotal Wine,0\n")) == 3


@pytest.mark.parametrize(
    ("content", "words", "options", "rows"),
    [
        ("a;b\nx;1.200\n", "'b' is 1.2 .* 1200", {"decimal": ","}, [{"a": "x", "b": 1200}]),
        ("x,1\n", "row 1 .*header_row=0", {"header_row": 0}, [{"column_1": "x", "column_2": 1}]),
        ("a,b\nx,1\n\nc,d\ny,2\n", "row 1 .* row 4", {"header_row": 4}, [{"c": "y", "d": 2}]),
        ("a,b\nx,1\nTotal,5\n", "row 3 says 'Total'", {"totals": "drop"}, [{"a": "x", "b": 1}]),
        (workbook(A=[("a",), (1,)], B=[("b",), (2,)]), "'A', 'B'", {"sheet": "b"}, [{"b": 2}]),
    ],
    ids=lambda value: ascii(value)[:20],
)  # fmt: skip
def test_an_ambiguity_names_its_place_and_the_option(content, words, options, rows):
    with pytest.raises(BadTable, match=words):
        read(content)
    assert read(content, **options) == rows


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("", []),
        ("a,b\n", []),
        ("```csv\na,b\n,(kg)\nx,1\n```", [{"a": "x", "b": 1}]),
        ("amount\n1,5\n2,25\n", [{"amount": 1.5}, {"amount": 2.25}]),
        ("sep=;\na;b\nx,y;1\n", [{"a": "x,y", "b": 1}]),
        (",a,a,\nx,1,2,\n", [{"column_1": "x", "a": 1, "a_2": 2}]),
        ("land,2023,2024\nx,1\n", [{"land": "x", "2023": 1, "2024": None}]),
        ('a,b\n"two\nlines",1\n', [{"a": "two\nlines", "b": 1}]),
    ],
)
def test_small_and_odd_tables(content, rows):
    assert read(content) == rows


def test_a_workbooks_dates_codes_and_formulas():
    def style(book):
        book["S"]["A2"].number_format = "000"

    header = ("code", "day", "time", "noise", "saved", "unsaved")
    row = (7, date(2024, 3, 5), datetime(2024, 3, 5, 9, 30), 0.1 + 0.2, "=1+1", "=2+2")
    with ZipFile(io.BytesIO(workbook(style, S=[header, row]))) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with ZipFile(data := io.BytesIO(), "w") as new:
        for name, part in parts.items():
            new.writestr(name, part.replace(b"<f>1+1</f>", b"<f>1+1</f><v>2</v>"))
    (found,) = read(data.getvalue())
    values = ["007", "2024-03-05", "2024-03-05T09:30:00", 0.3, 2, "#NOT COMPUTED"]
    assert list(found.values()) == values


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\nx,1\ny,1,200\nz,2\n", "row 3 has more cells"),
        ('a,b\nx,1\n"y,2\n', "row 3 opens a quote"),
        ('[{"a": 1}]', "JSON"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls"),
        (workbook(S=[("a",)])[:500], "no readable xlsx"),
        ("a,b\n" + "x,1\n" * 5001, "limit .* 10,000 cells"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(content, words):
    with pytest.raises(BadTable, match=words):
        read(content)
