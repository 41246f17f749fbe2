"""Read bags from a table with one row for each instance."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import InputError
from milstudio.files import Row, read_table

_BAG_HEADERS = ("bag", "bagid", "bagname", "bagindex", "molecule", "moleculename", "group", "id")
_LABEL_HEADERS = ("label", "baglabel", "class", "y", "target")
_NOT_FEATURES = (
    "instance instanceid instancename instancelabel conformationname id note notes comment comments unnamed0"
).split()
_SUMS = ("total", "totals", "grand total", "sum")
_HEAD = 60  # rows that are searched for the header


@dataclass(frozen=True)
class _Layout:
    """Which columns of a table hold the label, the bag and the features, and where its data begins."""

    label: int
    bag: int
    features: list[int]
    width: int
    first_row: int
    named: bool = True  # whether a header names the columns


def read_csv(path: Path, encoding: str | None) -> tuple[list[Floats], list[str]]:
    """Read the bags, each (n_i, d), and their labels from a table.

    A header names the columns of the bag and the label. Without one, `_unnamed_layout` works them out.
    """
    rows = read_table(path, encoding).rows
    head = list(itertools.islice(rows, _HEAD))
    if not head:
        return [], []
    layout = _layout(path, head)
    if not layout.named:
        again = itertools.islice(read_table(path, encoding).rows, layout.first_row, None)
        layout = _unnamed_layout(path, layout, again)
    instances: dict[str, list[Floats]] = {}
    first: dict[str, tuple[str, int]] = {}  # a bag's label, and the line that gave it
    marks: dict[str, str] = {}  # the first use of each decimal mark
    for row in itertools.chain(head[layout.first_row :], rows):
        place = f"{path}, line {row.line}"
        if row.cells[0].startswith("#") and _filled(row) < layout.width:
            continue
        if len(row.cells) < layout.width or _filled(row) > layout.width:
            raise InputError(f"{place}: {_filled(row)} values, expected {layout.width}")
        bag, label = (unicodedata.normalize("NFC", row.cells[i]) for i in (layout.bag, layout.label))
        if layout.label > 0 and not layout.named:
            label = label.removesuffix(".")  # C4.5 ends a row with a full stop
        if not bag or not label or label.lower() == "nan":
            raise InputError(f"{place}: the {'label' if bag else 'bag'} is missing")
        if bag.lower() in _SUMS:
            raise InputError(f"{place}: {bag!r} looks like a row of sums; delete it, or rename that bag")
        earlier, line = first.setdefault(bag, (label, row.line))
        if earlier != label:
            raise InputError(f"{place}: bag {bag} has the label {label!r}, but {earlier!r} on line {line}")
        instances.setdefault(bag, []).append(parse_numbers(row.cells, layout.features, place))
        _check_marks(row, layout.features, marks, place)
    return [np.array(bag) for bag in instances.values()], [label for label, _ in first.values()]


def parse_numbers(cells: Sequence[str], columns: Sequence[int], place: str) -> Floats:
    """Parse the cells in `columns` as finite numbers, or raise an `InputError` that starts with `place`."""
    values = np.array([_number(cells[column]) for column in columns])
    if not np.isfinite(values).all():
        column = columns[int(np.isfinite(values).argmin())]
        fault = f"{cells[column][:40]!r} is not a finite number" if cells[column] else "the value is missing"
        raise InputError(f"{place}, column {column + 1}: {fault}")
    return values


def _check_marks(row: Row, columns: Sequence[int], marks: dict[str, str], place: str) -> None:
    """Refuse a table whose numbers have both points and commas, in which 1,200 may mean 1200.

    `marks` records the first use of each decimal mark, from row to row.
    """
    numbers = [row.cells[column] for column in columns]
    for mark in {".", ","} - marks.keys():
        if cell := next((cell for cell in numbers if mark in cell), None):
            marks[mark] = f"{cell[:40]!r} on line {row.line}"
    if len(marks) > 1:
        raise InputError(
            f"{place}: numbers have both points ({marks['.']}) and commas ({marks[',']}); "
            "use one decimal mark and no thousands separator"
        )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _filled(row: Row) -> int:
    """Return the row's width without the empty cells at its end."""
    return max(column for column, cell in enumerate(row.cells) if cell) + 1


def _layout(path: Path, head: list[Row]) -> _Layout:
    """Find the header among a table's first rows or, if there is none, the first row of data."""
    for place, row in enumerate(head):
        names = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in row.cells[: _filled(row)]]
        bag, label = (
            next((names.index(n) for n in known if n in names), None)
            for known in (_BAG_HEADERS, _LABEL_HEADERS)
        )
        if bag is not None and label is not None:
            # A column without a name is a row number, as pandas and R write it.
            features = [
                i
                for i, n in enumerate(names)
                if i not in (bag, label) and row.cells[i] and n not in _NOT_FEATURES
            ]
            if not features:
                raise InputError(f"{path}, line {row.line}: there is no column of features")
            return _Layout(label, bag, features, len(names), place + 1)
    width = Counter(_filled(row) for row in reversed(head)).most_common(1)[0][0]
    for place, row in enumerate(head):
        if width > 3 and row.cells == [str(column) for column in range(width)]:
            continue  # pandas numbers the columns that have no names
        numbers = [math.isfinite(_number(cell)) for cell in row.cells]
        # A damaged first row must not pass for a title, and be dropped.
        known_bag = _filled(row) > 1 and any(row.cells[:2] == other.cells[:2] for other in head[place + 1 :])
        if width > 2 and (any(numbers[2:]) or numbers[:2] == [True, True] or known_bag):
            return _Layout(0, 1, list(range(2, width)), width, place, named=False)
        if width > 2 and _filled(row) == width and all(row.cells[:width]):
            break
    raise InputError(
        f"{path}, line {row.line}: expected a header with columns 'bag' and 'label', "
        "or no header and the columns label, bag, features"
    )


def _unnamed_layout(path: Path, usual: _Layout, rows: Iterable[Row]) -> _Layout:
    """Work out the columns of a table that has no header, or refuse it if both layouts fit.

    The `usual` layout is label, bag, features. The other is bag, perhaps an instance's name as in C4.5,
    features, label. They are told apart because a bag has one label, and a file has far fewer classes than
    bags.
    """
    ends = [(r.cells[0], r.cells[1], r.cells[usual.width - 1]) for r in rows if _filled(r) == usual.width]
    firsts, seconds, lasts = ({end[place] for end in ends} for place in range(3))
    pairs = {(first, last) for first, _, last in ends}
    first_fits = len({end[:2] for end in ends}) == len(seconds)
    last_fits = len(pairs) == len(firsts) > len(lasts) > 1
    full_stops = bool(lasts) and all(last.endswith(".") for last in lasts) and len(firsts) > len(lasts)
    singles = len(seconds) == len(ends)  # as bags, these would each hold one instance
    if not (last_fits or (full_stops and singles)) or (first_fits and len(firsts) <= 2):
        return usual
    words = any(math.isnan(_number(second)) for second in seconds)
    steps = (_number(b[1]) - _number(a[1]) for a, b in itertools.pairwise(ends) if a[0] == b[0])
    counts = set(steps) == {1}
    if (first_fits and not singles) or (counts and not full_stops):
        raise InputError(
            f"{path}: it is not clear which columns are the bag and the label; "
            "add a header that names them 'bag' and 'label', and any instance's number 'instance'"
        )
    return replace(
        usual, label=usual.width - 1, bag=0, features=list(range(1 + (words or counts), usual.width - 1))
    )
