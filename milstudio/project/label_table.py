"""Import labels from a table that names photos and classes."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from milstudio.errors import InputError
from milstudio.files import Row, comparable, printable, read_rows, split_labels, unguard_cell
from milstudio.project.records import LONGEST_NAME
from milstudio.work import checkpoint

_PATH_HEADERS = (
    "path filepath imagepath filename file relativepath imagename image photo picture img "
    "sourcefile name imageid id"
).split()
_CLASS_HEADERS = (
    "label labels class classes classname species category commonname tag tags keyword keywords".split()
)
MOST_LINES = 1_100_000  # a full sheet of a spreadsheet
_TITLE_ROWS = 30
_HEAD_ROWS = 1000  # in which the columns must become clear
_DEEPEST = 64  # folders in a path


@dataclass(frozen=True)
class TableLabels:
    names: dict[str, tuple[str, ...]]  # class names for each photo's path
    accepted: frozenset[str]  # paths whose label was only accepted in bulk
    problems: tuple[str, ...]  # rows that were left out, each with its line


@dataclass(frozen=True)
class _Columns:
    path: int
    label: int
    first_row: int
    width: int
    source: int | None = None  # in our own exports: who said it
    folder: int | None = None  # camera-trap tools keep it apart from the file name


def read_labels(table: Path, paths: Iterable[str], *, multi_label: bool = False) -> TableLabels:
    """Match a table's rows to the photos at `paths`, by path, by its ending, or by file name."""
    rows, finder = read_rows(table, MOST_LINES), _Finder(paths)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    if not head:
        raise InputError(f"{table} is empty")
    columns = _named_columns(head) or _guessed_columns(table, head, finder)
    names: dict[str, dict[str, str]] = defaultdict(dict)
    lines: dict[str, list[int]] = defaultdict(list)
    accepted, problems, predicted = set(), [], []
    for row in itertools.chain(head[columns.first_row :], rows):
        checkpoint()
        label, source = _cell(row, columns.label), _cell(row, columns.source).lower()
        header_again = columns.first_row and row.cells == head[columns.first_row - 1].cells
        if source == "prediction":
            predicted.append(row.line)
        elif label and not header_again:
            given, classes = _given_path(row, columns), split_labels(label) if multi_label else [label]
            matches = finder.find(given)
            if fault := _fault(row, columns, given, matches, classes):
                problems.append(f"line {row.line}: {fault}")
                continue
            for name in classes:
                names[matches[0]].setdefault(
                    comparable(name), unicodedata.normalize("NFC", " ".join(name.split()))
                )
            lines[matches[0]].append(row.line)
            if source == "accepted":
                accepted.add(matches[0])
    if predicted:
        problems.append(
            f"line {predicted[0]}: rows whose source is 'prediction' are no labels, {len(predicted)} in all; "
            "clear that cell to use one"
        )
    for path in [] if multi_label else [path for path, classes in names.items() if len(classes) > 1]:
        problems.append(f"lines {', '.join(map(str, lines[path]))}: {printable(path)!r} has different labels")
        del names[path]
    if not names:
        cause = problems[0] if problems else "its label column is empty"
        raise InputError(f"{table} labels none of the photos ({cause})")
    return TableLabels(
        {path: tuple(classes.values()) for path, classes in names.items()},
        frozenset(accepted),
        tuple(problems),
    )


def _given_path(row: Row, columns: _Columns) -> str:
    given, folder = _cell(row, columns.path), _cell(row, columns.folder)
    if not folder:
        return given
    return folder if _parts(folder)[-1:] == _parts(given) else f"{folder}/{given}"


def _fault(row: Row, columns: _Columns, given: str, matches: Sequence[str], names: list[str]) -> str | None:
    if any(row.cells[columns.width :]):
        return "there are more cells than columns; put quotes around a name with a comma"
    if any("\n" in name for name in names):
        return "the label runs over several lines; is a closing quote missing above?"
    if any(re.search("[\x00-\x08\x0e-\x1f]", name) or not comparable(name) for name in names):
        return "the label holds invisible control characters"
    if any(len(name) > LONGEST_NAME for name in names):
        return f"the label is longer than the limit of {LONGEST_NAME} characters"
    if len(matches) != 1:
        return f"{given!r} " + (f"could be any of {len(matches)} photos" if matches else "matches no photo")
    return None


class _Finder:
    def __init__(self, paths: Iterable[str]) -> None:
        self._exact: dict[str, str] = {}
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, list[str]] = defaultdict(list)
        self._stems: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            parts = _parts(printable(path))
            self._exact[printable(path)] = path
            self._whole["/".join(parts)].append(path)
            for start in range(len(parts)):
                self._endings["/".join(parts[start:])].append(path)
                self._stems["/".join(parts[start:]).rpartition(".")[0]].append(path)

    def find(self, given: str) -> Sequence[str]:
        if given in self._exact:
            return [self._exact[given]]
        parts = _parts(given)[-_DEEPEST:]
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        # The table's path may be an ending of ours (a bare name), or end with ours (an absolute one).
        tries: list[tuple[Mapping[str, list[str]], str]] = [
            (t, tail) for tail in tails[:1] for t in (self._whole, self._endings, self._stems)
        ]
        tries += [(self._whole, tail) for tail in tails[1:]]
        return next((table[key] for table, key in tries if key in table), [])


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[\\/]", comparable(path)) if part not in ("", ".")]


def _cell(row: Row, column: int | None) -> str:
    return unguard_cell(row.cells[column]) if column is not None and column < len(row.cells) else ""


def _named_columns(rows: Sequence[Row]) -> _Columns | None:
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        headers = [re.sub("[^a-z]", "", cell.lower()) for cell in row.cells]
        path, label = (
            next((headers.index(n) for n in names if n in headers), None)
            for names in (_PATH_HEADERS, _CLASS_HEADERS)
        )
        if path is not None and label is not None:
            source, folder = (headers.index(n) if n in headers else None for n in ("source", "relativepath"))
            return _Columns(path, label, place + 1, len(headers), source, None if folder == path else folder)
    return None


def _guessed_columns(table: Path, rows: Sequence[Row], finder: _Finder) -> _Columns:
    """Without known headers, a table of two columns is still plain: one of them names photos."""
    for place, row in enumerate(rows):
        filled = [column for column, cell in enumerate(row.cells) if cell]
        if len(filled) == 2:
            for path, label in itertools.permutations(filled):
                if finder.find(row.cells[path]):
                    above = [i for i in range(place) if "." in _cell(rows[i], path) and _cell(rows[i], label)]
                    return _Columns(path, label, min(above, default=place), max(filled) + 1)
    raise InputError(
        f"{table} needs a column headed 'path' or 'file' and one headed 'label' or 'class', "
        "naming photos of this folder"
    )
