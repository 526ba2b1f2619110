"""Read CSV files and workbooks, for task files and for the tool `read_rows`."""

Cell = str | int | float | bool
"""What a file holds at one place. An empty cell is `""`."""

ZIP_SIGNATURE = b"PK\x03\x04"
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"\x1f\x8b": "compressed with gzip",
}


class BadTable(ValueError):
    """A table cannot be read. The message names the place and the remedy, but not the file."""
