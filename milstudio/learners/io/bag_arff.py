"""Read bags from Weka's multi-instance ARFF: an id, a relational attribute and a class.

SciPy's reader also knows the format, but it cannot say on which line a fault is, and it takes
neither single quotes around a bag nor string ids.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import InputError
from milstudio.files import read_text
from milstudio.learners.io.bag_csv import parse_numbers

_QUOTED = r""""[^"\\]*+(?:\\.[^"\\]*+)*+"|'[^'\\]*+(?:\\.[^'\\]*+)*+'"""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|[^,"']*+)\s*+(,|$)""")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%"']++)*+(?=%)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)


@dataclass
class _Header:
    """What an ARFF header declares: the number of columns, which of them is the bag, and its features."""

    columns: int = 0
    bag: int | None = None
    features: list[list[str] | None] = field(default_factory=list)  # each one's values, or None if numeric


def read_arff(path: Path, encoding: str | None) -> tuple[list[Floats], list[str]]:
    """Read the bags, each (n_i, d), and their labels from an ARFF file.

    The last attribute is the label. A nominal feature becomes one 0/1 column for each value.
    """
    numbered = enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1)
    bare = ((n, _without_comment(text)) for n, text in numbered)
    lines = ((f"{path}, line {n}", text) for n, text in bare if text)
    header = _read_header(path, lines)
    bags, labels = [], []
    for place, line in lines:
        values = _split(line, place)
        if len(values) != header.columns:
            raise InputError(f"{place}: {len(values)} values, expected {header.columns}")
        if values[-1] in ("", "?"):
            raise InputError(f"{place}: the label is missing")
        rows = [row for row in values[header.bag or 0].split("\n") if row.strip() not in ("", "?")]
        if not rows:
            raise InputError(f"{place}: the bag is empty")
        bags.append(
            np.array([_instance(row, header, f"{place}, instance {n}") for n, row in enumerate(rows, 1)])
        )
        labels.append(unicodedata.normalize("NFC", values[-1]))
    return bags, labels


def _without_comment(line: str) -> str:
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (before[0] if before else line).strip()


def _read_header(path: Path, lines: Iterator[tuple[str, str]]) -> _Header:
    header, inside = _Header(), False
    for place, line in lines:
        if line.lower().startswith("@data"):
            if header.bag is None or not header.features or header.bag == header.columns - 1:
                raise InputError(f"{place}: expected a relational attribute with features, then a class")
            return header
        inside = inside and not line.lower().startswith("@end")
        if attribute := _ATTRIBUTE.match(line):
            kind = attribute[2]
            if not inside:
                if inside := kind.lower().startswith("relational"):
                    if header.bag is not None:
                        raise InputError(f"{place}: there is more than one relational attribute")
                    header.bag = header.columns
                header.columns += 1
            elif kind.startswith("{"):
                header.features.append(_split(kind[1:].rpartition("}")[0], place))
            elif kind.lower().startswith(("numeric", "real", "integer")):
                header.features.append(None)
            else:
                raise InputError(f"{place}: a feature must be numeric or nominal, not {kind[:40]!r}")
    raise InputError(f"{path} has no @data line")


def _instance(row: str, header: _Header, place: str) -> Floats:
    cells = _split(row, place)
    if len(cells) != len(header.features):
        raise InputError(f"{place}: {len(cells)} features, expected {len(header.features)}")
    numbers = iter(parse_numbers(cells, [i for i, kind in enumerate(header.features) if kind is None], place))
    values: list[float] = []
    for column, (cell, choices) in enumerate(zip(cells, header.features, strict=True), 1):
        if choices is not None and cell not in choices:
            raise InputError(f"{place}, column {column}: {cell[:40]!r} is not one of the declared values")
        values += [next(numbers)] if choices is None else [float(cell == choice) for choice in choices]
    return np.array(values)


def _split(line: str, place: str) -> list[str]:
    """Split a line at its commas into unquoted values. `place` starts the message of an error."""
    values, start = [], 0
    while match := _VALUE.match(line, start):
        value = match[1].strip()
        if value.startswith(("'", '"')):
            value = re.sub(
                r"\\(.)", lambda escape: {"n": "\n", "r": "", "t": " "}.get(escape[1], escape[1]), value[1:-1]
            )
        values.append(value)
        if not match[2]:
            return values
        start = match.end()
    raise InputError(f"{place}: a quote is not closed, or text follows it")
