"""Read delimited text as people and spreadsheets save it."""

import codecs
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from milstudio.errors import InputError, system_reason

MOST_TABLE_BYTES = 256 << 20
_SEPARATORS = "\t;,|"
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """Decode by the byte order mark, else as UTF-8, else as Windows saves it in the West."""
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_TABLE_BYTES >> 20} MB for a table")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {system_reason(error)}") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive, not text; save it as CSV")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text table; save it as CSV in UTF-8")
    return text.rstrip("\x1a")


def read_rows(path: Path, most_lines: int | None = None) -> Iterator[Row]:
    """The rows that hold anything, with their cells stripped of surrounding space."""
    text = read_text(path)
    if most_lines is not None and max(text.count("\n"), text.count("\r")) > most_lines:
        raise InputError(f"{path} has more than the limit of {most_lines:,} lines")
    # `csv.Sniffer` is misled by title rows and decimal commas. The right separator is the one that
    # gives the most rows of one width; in a tie, a comma is likelier to be part of a value.
    separator = max(_SEPARATORS, key=lambda candidate: _agreement(text[: 1 << 20], candidate))
    if _agreement(text[: 1 << 20], separator) == 0:
        separator = " "
    try:
        yield from _rows(text, separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a valid table: {error}") from error


def _rows(text: str, separator: str) -> Iterator[Row]:
    # Line by line, since `io.StringIO` would hold the whole text at four bytes a character.
    lines = (line[0].rstrip("\r\n") + "\n" for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped) and not stripped[0].startswith("sep="):
            yield Row(reader.line_num, stripped)


def _agreement(text: str, separator: str) -> int:
    try:
        widths = Counter(len(row.cells) for row in itertools.islice(_rows(text, separator), 200))
    except csv.Error:
        return 0
    return max((rows for width, rows in widths.items() if width > 1), default=0)
