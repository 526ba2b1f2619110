import pytest
from langchain_core.tools import ToolException

from forethought import create_search_docs
from forethought.text.decoding import decode, decode_html
from forethought.tools.builtin.documents import pdf as pdf_reader
from forethought.tools.builtin.documents import readers, word
from tests.documents import docx, paragraph, pdf, table, word_run


@pytest.fixture
def found(tmp_path):
    def found(name, data, query):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return [passage["text"] for passage in create_search_docs(tmp_path).invoke(query)]

    return found


@pytest.mark.parametrize("suffix", ["txt", "html"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030", "cp1252"])
def test_encodings(found, suffix, encoding):
    text = "Le café crème coûte 3 €." if encoding == "cp1252" else "雾芽绿茶每盒 68 元。café"
    assert found(f"a.{suffix}", f"{text}\r\n".encode(encoding), "cafe") == [text]


@pytest.mark.parametrize(
    "data", ["Tea costs 3.".encode(name) for name in ("utf-16-le", "utf-16-be")]
)
def test_zero_bytes_do_not_hide_a_text(found, data):
    assert found("a.txt", data, "tea") == ["Tea costs 3."]


@pytest.mark.parametrize(
    ("header", "declaration", "encoding", "text"),
    [
        (None, '<meta charset="gb2312">', "gb18030", "朱镕基的𠮷"),
        (None, "<meta charset=GBK>", "gbk", "学习"),
        (None, '<META http-equiv=Content-Type content="text/html; charset=big5">', "big5", "臺灣"),
        (None, "<?xml version='1.0' encoding='Shift_JIS'?>", "cp932", "東京①"),
        (None, '<meta charset="iso-2022-jp">', "iso-2022-jp", "東京"),
        (None, '<!-- <meta charset="koi8-r"> --><meta charset="windows-1251">', "cp1251", "Чай"),
        (None, '<meta charset="iso-8859-1">', "cp1252", "“3 €”"),
        (None, '<meta charset="utf-16">', "utf-8", "plain"),
        (None, '<meta charset="rot13">', "utf-8", "plain"),
        ("big5", '<meta charset="gbk">', "big5", "臺灣"),
    ],
)
def test_a_declared_charset_is_used(header, declaration, encoding, text):
    assert decode_html((declaration + text).encode(encoding), header) == declaration + text


@pytest.mark.parametrize(
    ("html", "passage"),
    [
        ("<title>Shop</title><p>Te<b>a</b> &amp;\n cake<p>Other", "Shop: Tea & cake"),
        ("<h1>A</h1><h2>B<br>C</h2><div>Tea</div><div>Other</div>", "A > B C: Tea"),
        ("<script>tea()</script><style>tea{}</style><p hidden>tea<p>Tea<!-- tea -->", "Tea"),
        ("<p>Sold:</p><ul><li><p>Tea<li>Cake</ul>", "Sold:\nTea\nCake"),
        ("<table><tr><th>Item<th>Price<tr><td>Tea<td><p>3</table>", "Item | Price\nTea | 3"),
        ("<pre># tea\n  brew()</pre>", "# tea\n  brew()"),
        ("<p>Tea 成\n  都</p>", "Tea 成都"),
        ("<html><body>Other</body></html><p>Tea", "Tea"),
        ("<![if !x]><![odd]><p>Tea</i></div>", "Tea"),
        ("<div>" * 1000 + "Tea", "Tea"),
    ],
    ids=range(10),
)
def test_html(found, html, passage):
    assert found("page.HTM", html, "tea") == [passage]


def test_a_raised_number_stays_apart(found):
    html = "<p>Tea: 10<sup>3</sup> kg, <b>2</b><sup>-4</sup> t, 5 m<sup>2</sup>, 1<sup>st</sup>"
    assert found("a.html", html, "tea") == ["Tea: 10^3 kg, 2^-4 t, 5 m2, 1st"]
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    assert found("a.docx", docx(paragraph("Rice: 10", raised)), "rice") == ["Rice: 10^6"]


@pytest.mark.parametrize(
    ("rows", "passage"),
    [
        ("<td colspan=2>Tea<td>7", "Tea | | 7"),
        ("<td rowspan=2>Tea<td>5<tr><td>7<tr><td>Rice<td>9", "Tea | 5\n| 7\nRice | 9"),
        ("<td>Tea<td rowspan=2 colspan=2>5<td>6<tr><td>Rice<td>9", "Tea | 5 | | 6\nRice | | | 9"),
        ("<td rowspan=9>Tea</table><table><tr><td>Rice<td>9", "Tea"),
        ("<th rowspan=3>Item<th>Q1<tbody><tr><td>Tea<td>5", "Item | Q1\nTea | 5"),
        ("<td> <td>&shy;<td><p></p><td>Tea<td> <td>7", "| | | Tea | | 7"),
        ("<td>Tea<td>5<br>or so<td>9", "Tea | 5 or so | 9"),
        ("<td colspan=x rowspan=-1>Tea<td colspan=99999999999>7", "Tea | 7"),
    ],
)
def test_merged_cells_keep_their_columns(found, rows, passage):
    assert found("a.html", f"<table><tr>{rows}</table>", "tea") == [passage]


def test_each_piece_of_a_long_table_has_its_header(found):
    rows = "".join(f"| Ware{n}y. New | {n}1 | {n}2 |\n" for n in range(60))
    (piece,) = found(
        "a.md", f"Wares:\n\n| Name | Price | Stock |\n|---|---|---|\n{rows}", "Ware55y"
    )
    assert piece.startswith("| Name | Price | Stock |\n| Ware") and "New | 551 | 552 |" in piece


@pytest.mark.parametrize("query", ["1200", "1,200"])
@pytest.mark.parametrize("written", ["1200", "1,200"])
def test_a_number_is_found_with_or_without_its_commas(found, written, query):
    assert found("a.md", f"Paid {written}.\n\nPaid 200.", query) == [f"Paid {written}."]


def test_a_chinese_word_is_found_across_a_line_break(found):
    assert found("a.txt", "白鹭茶园在成\r\n都，养了一只猫。", "成都") == [
        "白鹭茶园在成\n都，养了一只猫。"
    ]


def test_empty_cells_keep_their_columns(found):
    data = docx(table(["", "2024", "2025"], ["Tea", "", "7"], ["", "", ""], ["", "", "9"]))
    assert found("a.docx", data, "tea") == ["| 2024 | 2025\nTea | | 7\n| | 9"]


def test_a_heading_loses_only_its_closing_marks(found):
    assert found("a.md", "# Tips ##\n## Using C#\nTea.", "tea") == ["Tips > Using C#: Tea."]


def math(tag, *children):
    inside = (c if c.startswith("<") else f"<m:r><m:t>{c}</m:t></m:r>" for c in children)
    space = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    return f"<m:{tag} {space}>{''.join(inside)}</m:{tag}>"


SQUARE = math("sSup", math("e", "v"), math("sup", "2"))
HALF = math("f", math("num", "1"), math("den", "2"))
SIGMA = (math("naryPr", '<m:chr m:val="∑"/>'), math("sub", "i=1"), math("sup", "n"))


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (("E=", HALF, SQUARE, "m"), "E=(1/2)v^2 m"),
        (("3", HALF), "3(1/2)"),
        ((math("f", math("num", "a+b"), math("den", "2c")),), "(a+b)/(2c)"),
        ((math("rad", math("deg"), math("e", SQUARE, "+1")),), "√(v^2+1)"),
        ((math("nary", *SIGMA, math("e", "i")),), "∑_(i=1)^n i"),
        ((math("d", math("e", "x&lt;1")), f"<w:del>{HALF}</w:del>"), "(x<1)"),
    ],
)  # fmt: skip
def test_a_word_equation_is_kept_as_text(found, parts, text):
    equation = math("oMath", *parts)
    for written in (equation, math("oMathPara", equation)):
        data = docx(paragraph("The fee is ", written, " a day."))
        assert found("a.docx", data, "fee") == [f"The fee is [equation: {text}] a day."]


def test_word_headings_tables_split_runs_and_tracked_changes(found):
    removed = "<w:del><w:r><w:delText>北京</w:delText></w:r></w:del>"
    data = docx(
        paragraph("茶园", style="1"),
        paragraph("白鹭在", removed, "成", f"<w:ins>{word_run('都')}</w:ins>", "。"),
        table(["Item", "Price"], ["Oolong", "42"]),
    )
    assert found("a.docx", data, "成都") == ["茶园: 白鹭在成都。"]
    assert found("a.docx", data, "oolong") == ["茶园: Item | Price\nOolong | 42"]


@pytest.mark.parametrize(
    ("pages", "query", "passage"),
    [
        ([["白鹭茶园就在四川的成", "都，养了猫。"]], "成都", "白鹭茶园就在四川的成都，养了猫。"),
        ([["白鹭茶园就在成", "- 1 -"], ["都附近。"]], "成都", "白鹭茶园就在成都附近。"),
        ([["在成", "都的白鹭茶园养了一只猫"]], "成都", "在成\n都的白鹭茶园养了一只猫"),
        (
            [["The ferry has many passen-", "gers on all of its three", "decks.", "Other news."]],
            "passengers",
            "The ferry has many passengers on all of its three decks.",
        ),
        ([["Total to be paid", "42"]], "42", "Total to be paid 42"),
    ],
)
def test_pdf_lines_are_joined(found, pages, query, passage):
    assert found("a.pdf", pdf(*pages), query) == [passage]


def test_radicals_and_ligatures_in_a_pdf_are_read_as_letters(found, monkeypatch):
    monkeypatch.setattr(pdf_reader, "_pages", lambda data: ["\u2ec4\u2f2d o\ufb03ce"])
    assert found("a.pdf", b"", "西山") == ["西山 office"]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("binary.txt", b"office\0\1\2", "not text"),
        ("binary.html", bytes(range(256)), "not text"),
        ("cut.pdf", pdf(["office"])[:60], "damaged"),
        ("empty.pdf", b"", "damaged"),
        ("locked.pdf", pdf(["office"], locked=True), "password"),
        ("scan.pdf", pdf([], ["2"]), "OCR"),
        ("cut.docx", docx(paragraph("office"))[:-30], "damaged"),
        ("bad.docx", docx("<w:p>"), "damaged"),
        ("blank.docx", docx(paragraph()), "no text"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(512), "password"),
        ("~$open.docx", bytes(162), "lock file"),
        ("huge.docx", docx(paragraph("office " * 1000)), "unpacks"),
        ("huge.md", b"office " * 1000, "larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_once_a_run(tmp_path, caplog, monkeypatch, name, data, reason):
    monkeypatch.setattr(word, "_MAX_XML_BYTES", 5000)
    monkeypatch.setattr(readers, "_MAX_TEXT_BYTES", 5000)
    (tmp_path / name).write_bytes(data)
    (tmp_path / "good.txt").write_bytes(b"Tea.")
    for search in (create_search_docs(tmp_path), create_search_docs(tmp_path)):
        caplog.clear()
        assert search.invoke("tea") == [{"file": "good.txt", "text": "Tea."}]
        with pytest.raises(ToolException, match="Nothing") as failure:
            search.invoke("office")
        (warning,) = caplog.messages
        assert name in warning and reason in warning and name in str(failure.value)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{"mcpServers": {"茶园": {"command": "python"}}}', "gbk"),
        ("The ferry leaves at nine.\n" * 20_000 + "张伟 sails it.", "gbk"),
        ("The ferry leaves at nine.\n" * 20_000 + "José sails it.", "cp1252"),
        ("The ferry leaves at nine.\n" * 20_000 + "José sails it.", "utf-8"),
        ("Größe\n" + "2024-01-02,15,3.5\n" * 200, "cp1252"),
        ("La città è lontana, ma il traghetto partirà già lunedì.", "cp1252"),
        ("Novità\n" + "—" * 20 + "\nLa qualità è già migliorata.", "cp1252"),
        ("\x1b[31mfailed\x1b[0m\r\n\x1a", "ascii"),
    ],
    ids=lambda value: ascii(value[-16:]),
)
def test_text_that_is_nearly_all_ascii(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "渡輪每天早上九點從港口出發，請提前半小時到達碼頭。如果天氣不好，我們會另外通知旅客。",
            "big5",
        ),
        ("①フェリーは毎朝九時に港を出発します。", "cp932"),
        ("여객선은 매일 아침 아홉 시에 항구에서 출발합니다.", "cp949"),
        ("Паром отправляется из порта каждое утро в девять часов.", "cp1251"),
    ],
    ids=["big5", "cp932", "cp949", "cp1251"],
)
def test_other_scripts_need_no_declaration(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_binary_file_full_of_zeros_is_not_taken_for_utf16():
    with pytest.raises(ValueError, match="not text"):
        decode(b"".join(number.to_bytes(4, "little") for number in range(200)))


def test_a_stray_byte_late_in_a_file_spoils_only_itself():
    text = "Größe der Straße?\n" * 2000
    assert decode(text.encode() + b"caf\xe9 x") == text + "caf\ufffd x"


def test_a_zero_byte_that_pads_a_field_is_dropped():
    row = "What does the café charge?{},3 €\n" + "What is 2 plus 2?,4\n" * 3
    assert decode(row.format("\0").encode()) == row.format("")
