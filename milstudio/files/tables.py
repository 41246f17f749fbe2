"""Read a table as people and spreadsheets save it: delimited text, or a workbook."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from milstudio.errors import InputError, system_reason
from milstudio.files.workbooks import MOST_ROW_BYTES, open_sheet

MOST_TABLE_BYTES = 256 << 20
#: What spreadsheets save text in, with the languages that they use it for.
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "mac-roman": "Western European, of older Macs",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1251": "Cyrillic",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
}
#: A few accents fit Big5 too well, so it is only read on request.
_GUESSED = [*(name for name in ENCODINGS if name != "big5hkscs"), "utf-8-sig", "ascii"]
_SURE_FROM = 0.9  # the confidence from which a guessed encoding is not called unsure
_SEPARATORS = "\t;,|"
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


@dataclass(frozen=True)
class Row:
    """A table's row: its line number in the file, from 1, and the text of its cells."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A table that is being read. Its rows can be iterated once."""

    rows: Iterator[Row]  # those that hold anything, with their cells stripped of surrounding space
    encoding: str | None = None  # of text
    sheet: str | None = None  # of a workbook
    doubt: str | None = None  # about an encoding that was guessed


def read_table(path: Path, encoding: str | None = None, most_lines: int | None = None) -> Table:
    """Open delimited text or an `.xlsx` workbook as a table, or raise `InputError`.

    The separator of text is detected, and so is its `encoding` if that is None. `most_lines` limits text
    only.
    """
    data = _read(path)
    if data.startswith(b"PK\x03\x04"):
        sheet, cells = open_sheet(path, data, MOST_TABLE_BYTES)
        return Table((Row(line, row) for line, row in enumerate(cells, 1) if any(row)), sheet=sheet)
    encoding, doubt = (encoding, None) if encoding else detect_encoding(data)
    text = _decode(path, data, encoding)
    if most_lines is not None and max(text.count("\n"), text.count("\r")) > most_lines:
        raise InputError(f"{path} has more than the limit of {most_lines:,} lines")
    return Table(_delimited(path, text), encoding, doubt=doubt)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of a file, and detect its `encoding` if that is None."""
    data = _read(path)
    return _decode(path, data, encoding or detect_encoding(data)[0])


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_TABLE_BYTES >> 20} MB for a table")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {system_reason(error)}") from error
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or a password-protected workbook; save it as .xlsx or as CSV")
    return data


def detect_encoding(data: bytes) -> tuple[str, str | None]:
    """Guess the encoding of `data`. Return its name, and a note for the user unless it is Unicode."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_GUESSED, compat_names=False)
    name = found["encoding"] or "ascii"  # it has no name for what is no text
    if (script := ENCODINGS.get(name, "Unicode")) == "Unicode":
        return name, None
    unsure = ", which is an unsure guess" * (found["confidence"] < _SURE_FROM)
    return name, f"read as {name} ({script}){unsure}; if names look wrong, choose another encoding"


def _decode(path: Path, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp1250 or cp1252") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in {encoding}; name its encoding, or save it as UTF-8"
        ) from error
    if "\0" in text:
        raise InputError(f"{path} is not a text table; save it as CSV in UTF-8")
    return text.removeprefix("\ufeff").rstrip("\x1a")


def _delimited(path: Path, text: str) -> Iterator[Row]:
    # `csv.Sniffer` is misled by title rows and decimal commas. The right separator is the one that
    # gives the most rows of one width; in a tie, a comma is likelier to be part of a value.
    head = text[: 1 << 20]
    separator = max(_SEPARATORS, key=lambda candidate: _agreement(head, candidate))
    if _agreement(head, separator) == 0:
        separator = " "
    if "NA" in text and _quotes_all_text(head):
        text = re.sub(r'("[^"]*")|\bNA\b', r"\1", text)
    try:
        yield from _rows(text, separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a valid table: {error}") from error


def _quotes_all_text(head: str) -> bool:
    """Return whether a table quotes all its text, as R does. A bare NA is then a missing value.

    A bare E, T or Z after a digit is allowed, since those occur in numbers and times.
    """
    body = "".join(line[0] for line in itertools.islice(_LINE.finditer(head), 1, 200))
    bare = re.sub(r'"[^"]*"?|\b(NA|NaN|Inf|TRUE|FALSE)\b|(?<=\d)[eETZ]', "", body)
    return '"' in body and not any(map(str.isalpha, bare))


def _rows(text: str, separator: str) -> Iterator[Row]:
    # Line by line, since `io.StringIO` would hold the whole text at four bytes a character.
    reader = csv.reader(map(_checked, _LINE.finditer(text)), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped) and not stripped[0].startswith("sep="):
            yield Row(reader.line_num, stripped)


def _checked(line: re.Match[str]) -> str:
    if line.end() - line.start() > MOST_ROW_BYTES:
        raise csv.Error(f"a row is beyond the limit of {MOST_ROW_BYTES >> 20} MB")
    return line[0].rstrip("\r\n") + "\n"


def _agreement(text: str, separator: str) -> int:
    """Count how many of the first rows `separator` splits into the same number of cells, two or more."""
    try:
        widths = Counter(len(row.cells) for row in itertools.islice(_rows(text, separator), 200))
    except csv.Error:
        return 0
    return max((rows for width, rows in widths.items() if width > 1), default=0)
