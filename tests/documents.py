"""Small PDF and Word files, made for a test."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

_LATIN = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
_CHINESE = (
    "<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H "
    "/DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light "
    "/CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>"
)
_LOCK = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"


def pdf(*pages, locked=False):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        _LOCK,
    ]
    for lines in pages:
        drawing = f"BT 14 TL 50 780 Td {' '.join(map(_drawn, lines))} ET"
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 2} "
            f"0 R /Resources << /Font << /L {_LATIN} /C {_CHINESE} >> >> >>"
        )
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    lock = "/Encrypt 3 0 R /ID [<00> <00>]" if locked else ""
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock} >>\n"
    return f"{text}{table}{trailer}startxref\n{len(text)}\n%%EOF".encode()


def _drawn(line):
    font, encoding = ("L", "ascii") if line.isascii() else ("C", "utf-16-be")
    return f"/{font} 11 Tf <{line.encode(encoding).hex()}> Tj T*"


def paragraph(*runs, style=None):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    marked = (run if run.startswith("<") else word_run(run) for run in runs)
    return f"<w:p>{styled}{''.join(marked)}</w:p>"


def word_run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(*body):
    """Its heading style has the id "1", as Word in Chinese gives it."""
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    style = '<w:style w:type="paragraph" w:styleId="1"><w:name w:val="heading 1"/></w:style>'
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED) as archive:
        document = f"<w:document {space}><w:body>{''.join(body)}</w:body></w:document>"
        archive.writestr("word/document.xml", document)
        archive.writestr("word/styles.xml", f"<w:styles {space}>{style}</w:styles>")
    return data.getvalue()
