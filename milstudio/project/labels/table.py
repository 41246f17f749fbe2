"""Read labels from a table, or from another tool's file, that names photos and classes."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from milstudio.errors import InputError
from milstudio.files import Row, comparable, counted, legible, printable, read_table
from milstudio.project.foreign.listed import Listed
from milstudio.project.foreign.structured import read_structured
from milstudio.project.labels import camtrap_dp, zooniverse
from milstudio.project.labels.cells import cell
from milstudio.project.labels.columns import Columns, ColumnsError, TableOptions, find_columns
from milstudio.project.labels.found import MOST_PROBLEMS, FoundLabels
from milstudio.project.labels.path_matching import Finder, Match
from milstudio.project.labels.separators import SEPARATORS, divided, likely_separator, separator_hint
from milstudio.project.labels.sources import Guess, Sources
from milstudio.project.objects.importing import flat_names, in_own_words
from milstudio.project.records import LONGEST_NAME, is_text
from milstudio.project.state import State
from milstudio.work import checkpoint

MOST_LINES = 1_100_000  # a full sheet of a spreadsheet
MOST_COLUMNS = 1 << 14  # a spreadsheet's limit too
_HEAD_ROWS = 1000  # the first rows, from which the columns are worked out


@dataclass(frozen=True)
class TableLabels:
    """The labels of a table, with the columns and the encoding by which it was read."""

    found: FoundLabels
    columns: Columns | None  # None for a structured file
    encoding: str | None  # None for a workbook


class _Entry(NamedTuple):
    """A row whose path matches a photo. Only the whole table tells whether it means this folder's."""

    line: int
    given: str
    match: Match
    place: str
    classes: list[str]
    guess: Guess | None


class _Problems:
    """The rows that were left out: the first few with their causes, and a count of all."""

    def __init__(self, unit: str = "line") -> None:
        self._unit = unit
        self._first: list[tuple[int, str]] = []
        self._count = 0

    def add(self, lines: Sequence[int], cause: str) -> None:
        self._count += 1
        if len(self._first) < MOST_PROBLEMS or lines[0] < self._first[-1][0]:
            place = f"{self._unit}{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:10]))}"
            self._first = sorted([*self._first, (lines[0], f"{place}: {cause}")])[:MOST_PROBLEMS]

    def gist(self) -> str:
        return "".join(self.texts()[:1]) + (f"; {self._count:,} rows left out" if self._count > 1 else "")

    def texts(self) -> tuple[str, ...]:
        more = self._count - len(self._first)
        rest = [f"{counted(more, 'more row')} left out, {self._count:,} in all"] if more else []
        return (*(text for _, text in self._first), *rest)


def read_labels(
    table: Path,
    root: Path,
    paths: Iterable[str],
    options: TableOptions | None = None,
    *,
    multi_label: bool = False,
    project: State | None = None,
) -> TableLabels:
    """Match a table's rows to the photos at `paths` under `root`, by path, by its ending, or by file name.

    The `project` tells what its blanks are called, and what a YOLO export called its photos.
    """
    options, paths = options or TableOptions(), list(paths)
    finder = Finder(paths, root.resolve())
    if listed := read_structured(table, options.encoding):
        return TableLabels(_from_listed(listed, table, finder, project or State(), multi_label), None, None)
    opened = read_table(table, options.encoding, MOST_LINES)
    rows, notes = opened.rows, []
    head = _head(table, rows)
    name = f"{table} (its first sheet, {opened.sheet!r})" if opened.sheet else str(table)
    if not head:
        raise InputError(f"{name} is empty")
    if package := camtrap_dp.package_of(table, head[0]):
        rows = camtrap_dp.joined_rows(*package, finder, options.encoding, MOST_LINES)
        head = _head(table, rows)
        options = replace(options, label_column=options.label_column or "scientificName")
        notes.append(f"Camtrap DP: {package[1].name} was joined to the lines of {package[0].name}")
    elif zooniverse.is_export(head[0]) and options.label_column in (None, "annotations"):
        head = _head(table, rows := zooniverse.voted_rows(itertools.chain(head, rows), finder, name))
        options = replace(options, label_column="annotations", path_column="subject_data")
        notes.append("Zooniverse: a photo gets the classes that most of its answers name")
    if opened.sheet:
        notes.append(f"read from the sheet {opened.sheet!r}")
    elif opened.doubt:
        notes.append(opened.doubt)
    columns, problems = find_columns(name, head, finder, options), _Problems()
    header = head[columns.first_row - 1].cells if columns.first_row else None
    body = (row for row in itertools.chain(head[columns.first_row :], rows) if row.cells != header)
    entries = list(_entries(body, columns, finder, problems, multi_label))
    if not (columns.ticks or columns.burst or columns.source is not None or package) or options.separator:
        entries = _divided(entries, options.separator, notes, multi_label)
    names, accepted = _labels(_of_this_folder(entries, finder, table, problems, notes), problems, multi_label)
    if not names:
        cause = f"labels none of the photos ({problems.gist() or 'its label column is empty'})"
        raise ColumnsError(f"{name} {cause}", f"it {cause}", columns.headers, columns)
    if len(names) < len(paths):
        notes.append(f"no label for {len(paths) - len(names):,} of the {len(paths):,} photos")
    reading = f"photos from {columns.path_title()}; classes from {columns.label_title()}"
    found = FoundLabels(names, reading, tuple(notes), problems.texts(), accepted)
    return TableLabels(found, columns, opened.encoding)


def _from_listed(
    listed: Listed, file: Path, finder: Finder, project: State, multi_label: bool
) -> FoundLabels:
    problems, notes, entries = _Problems("photo"), list[str](), []
    flat = {name: project.photos[key].path for key, name in flat_names(project.own_photos()).items()}
    for number, photo in enumerate(listed.photos, 1):
        checkpoint()
        match, guess = finder.find(photo.path), photo.doubt and Guess(True, photo.doubt, True)
        match = match if match.photos or photo.path not in flat else Match([flat[photo.path]])
        classes = in_own_words(project, photo.names) if guess else list(dict.fromkeys(photo.names))
        try:
            _check_names(classes)
        except InputError as error:
            problems.add([number], str(error))
            continue
        if match.photos:
            entries.append(_Entry(number, photo.path, match, "", classes, guess))
        elif classes:
            problems.add([number], f"{photo.path[-300:]!r} matches no photo")
    names, accepted = _labels(_of_this_folder(entries, finder, file, problems, notes), problems, multi_label)
    if not names:
        raise InputError(
            f"{file} ({listed.kind}) labels none of the photos ({problems.gist() or 'it gives none a class'})"
        )
    if accepted:
        notes.append(
            f"a machine's classes for {counted(len(accepted), 'photo')} are accepted in bulk, and not "
            "learned from"
        )
    by_machine = len(accepted) == len(names)
    return FoundLabels(
        names, f"classes from {listed.kind}", tuple(notes), problems.texts(), accepted, by_machine
    )


def _divided(
    entries: list[_Entry], separator: str | None, notes: list[str], multi_label: bool
) -> list[_Entry]:
    """Split the entries' cells into several labels at `separator`, or with None at a likely one.

    None is guessed if the project allows one label only, or the table already uses bars or lists.
    """
    if not separator and any(len(entry.classes) > 1 for entry in entries):
        return entries
    cells = {name for entry in entries for name in entry.classes}
    if not separator and multi_label and (separator := likely_separator(cells)):
        notes.append(f"cells were split at {SEPARATORS[separator]}; --label-separator '|' keeps them whole")
    if not separator:
        notes += filter(None, [separator_hint(cells, multi_label=multi_label)])
        return entries
    parts = {text: [text] if separator == "|" else divided(text, separator) for text in cells}
    return [
        entry._replace(classes=[name for text in entry.classes for name in parts[text]]) for entry in entries
    ]


def _head(table: Path, rows: Iterator[Row]) -> list[Row]:
    head = []
    for row in itertools.islice(rows, _HEAD_ROWS):
        if len(row.cells) > MOST_COLUMNS:
            raise InputError(f"{table} has more than the limit of {MOST_COLUMNS:,} columns")
        head.append(row)
    return head


def _entries(
    rows: Iterable[Row], columns: Columns, finder: Finder, problems: _Problems, multi_label: bool
) -> Iterator[_Entry]:
    predicted, sources = [], Sources(columns.headers, columns.source)
    for row in rows:
        checkpoint()
        try:
            paths = columns.given_paths(row, finder)
            classes = list(map(sources.spelled, columns.classes(row, multi_label=multi_label)))
            if classes:
                _check(row, columns, classes)
        except InputError as error:
            problems.add([row.line], str(error))
            continue
        if (guess := sources.guess(row, classes)) and not guess.accepted:
            predicted += [row.line] if classes else []
            classes = []
        for given in paths:
            if (match := finder.find(given)).photos:
                yield _Entry(row.line, given, match, cell(row, columns.place), classes, guess)
            elif classes:
                problems.add([row.line], f"{given[-300:]!r} matches no photo")
    if predicted:
        cause = f"a machine's rows are no labels, {len(set(predicted)):,} in all"
        advice = "; clear the cell that says 'prediction' to use one" * sources.is_ours
        problems.add(predicted[:1], cause + advice)


def _check(row: Row, columns: Columns, names: list[str]) -> None:
    if any(row.cells[len(columns.headers) :]):
        raise InputError("there are more cells than columns; put quotes around a name with a comma")
    _check_names(names)


def _check_names(names: list[str]) -> None:
    if any("\n" in name for name in names):
        raise InputError("the label runs over several lines; is a closing quote missing above?")
    if any(
        not (is_text(name) and comparable(name)) or legible(comparable(name)) != comparable(name)
        for name in names
    ):
        raise InputError("the label holds invisible control characters")
    if any(len(name) > LONGEST_NAME for name in names):
        raise InputError(f"the label is longer than the limit of {LONGEST_NAME} characters")


def _of_this_folder(
    entries: list[_Entry], finder: Finder, table: Path, problems: _Problems, notes: list[str]
) -> Iterator[tuple[str, _Entry]]:
    """Yield each labelled entry that means one photo of this folder, after that photo's path.

    The others go to `problems`. Cameras number their files alike, so a matching name proves little.
    """
    claims: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.match.above:
            claims[entry.match.above].update(entry.match.photos)
    own = finder.own_folders(claims, table)
    if strange := sorted(above for above in own if not finder.likeness(above)):
        notes.append(f"{', '.join(map(repr, strange[:3]))} in the table's paths was taken to be this folder")
    folders = finder.folder_names()
    by_place = any(comparable(place) in folders for place in {entry.place for entry in entries})
    for entry in entries:
        checkpoint()
        photos, above = entry.match
        if not entry.classes:
            continue
        if by_place and entry.place and not above and not re.search(r"[\\/]", entry.given):
            photos = finder.within(photos, entry.place)
        if above and above not in own:
            advice = "" if own or len(claims) < 2 else "; open the folder that holds all the table's folders"
            problems.add([entry.line], f"{entry.given!r} matches no photo: it is in another folder{advice}")
        elif not photos:
            problems.add([entry.line], f"{entry.given!r} of {entry.place!r} matches no photo")
        elif len(photos) > 1:
            problems.add([entry.line], f"{entry.given!r} could be any of {len(photos)} photos")
        else:
            yield photos[0], entry


def _labels(
    entries: Iterable[tuple[str, _Entry]], problems: _Problems, multi_label: bool
) -> tuple[dict[str, tuple[str, ...]], dict[str, Guess]]:
    """Gather the entries by photo, and return the class names and the machine's guesses by path.

    A person's row for a photo overrides the rows that were only accepted in bulk.
    """
    entries = list(entries)
    spoken_for = {path for path, entry in entries if entry.guess is None}
    names: dict[str, dict[str, str]] = defaultdict(dict)
    lines: dict[str, list[int]] = defaultdict(list)
    accepted = {}
    for path, entry in entries:
        if entry.guess and path in spoken_for:
            continue
        for name in entry.classes:
            names[path].setdefault(comparable(name), unicodedata.normalize("NFC", " ".join(name.split())))
        lines[path].append(entry.line)
        if entry.guess:
            accepted[path] = entry.guess
    for path in [] if multi_label else [path for path, classes in names.items() if len(classes) > 1]:
        problems.add(
            sorted(set(lines[path])), f"{printable(path)!r} has different labels, and several are not allowed"
        )
        del names[path]
        accepted.pop(path, None)
    return {path: tuple(classes.values()) for path, classes in names.items()}, accepted
