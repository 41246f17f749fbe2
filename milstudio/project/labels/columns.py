"""Which columns of a label table name the photos, and which their classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from milstudio.errors import InputError
from milstudio.files import Row, comparable, split_labels, unguard_cell
from milstudio.project.labels.cells import cell, class_names, header_key, tick
from milstudio.project.labels.path_matching import Finder, path_parts

_PATHS = (
    "path filepath imagepath sourcefile filename file relativepath imagename image photo picture img".split()
)
_IDS = ["name", "imageid", "id", "first"]  # a row's number can pass for a photo's name, so these come last
_FOLDERS = "relativepath directory folder dir folderpath foldername subfolder path".split()
_PLACES = "deploymentid deployment station camera cameraid site siteid location".split()
_CLASSES = (
    "label labels class classes classname species category commonname tag tags keyword keywords "
    "choice choices scientificname vernacularname subject"
).split()
_NO_CLASSES = {
    *_PATHS,
    *_IDS,
    *_FOLDERS,
    *_PLACES,
    *"note notes comment comments split set source date count number n index".split(),
}
_ROW_NUMBERS = {"", *"unnamed index idx row rowid rownumber line n no nr number x".split()}
_TAXA = "commonname vernacularname scientificname species genus family order class".split()  # finest first
_RANKS = frozenset("mammalia aves reptilia amphibia insecta actinopterygii magnoliopsida".split())
_COUNT = "count:"  # before each class, in our own table of counts
_TITLE_ROWS = 30
_MOST_LISTED = 40  # headers in a message


@dataclass(frozen=True)
class TableOptions:
    """A person's choices for reading a table. A column goes by its header, or by its number from 1."""

    label_column: str | None = None  # or several, with commas, that each stand for a class
    path_column: str | None = None
    encoding: str | None = None
    separator: str | None = None  # between the labels in one cell


class ColumnsError(InputError):
    """The error for a table that a different choice of columns may make readable."""

    def __init__(
        self, message: str, cause: str, headers: Sequence[str], columns: "Columns | None" = None
    ) -> None:
        """Keep what a dialog needs in order to ask for the columns.

        `cause` is the message without the file's name and headers, for where those are on show. `columns`
        holds what has become clear so far.
        """
        super().__init__(message)
        self.cause, self.headers, self.columns = cause, tuple(headers), columns


class BurstColumns(NamedTuple):
    """The columns of our own table of bursts that tell which photos a row stands for."""

    frames: int
    last: int
    files: int | None  # tables of earlier versions name only the first and the last


@dataclass(frozen=True)
class Columns:
    """The layout of a label table: which columns, numbered from 0, hold what."""

    headers: tuple[str, ...]  # "column 3" where there is none
    first_row: int  # the index of the first row of data
    path: int
    folder: int | None = None  # camera-trap tools keep it apart from the file name
    place: int | None = None  # a camera or site, which may or may not be a folder's name
    source: int | None = None  # in our own exports: who gave the label
    labels: tuple[int, ...] = ()  # the first that is filled counts
    ticks: tuple[tuple[int, str], ...] = ()  # in place of `labels`: each class's column, with its name
    tickable: tuple[int, ...] = ()  # the columns whose cells look like ticks
    genus: int | None = None  # goes before the epithet in the column `species`
    blank: int | None = None  # ticked where there is no animal
    burst: BurstColumns | None = None  # in our own table of bursts

    def given_paths(self, row: Row, finder: Finder) -> list[str]:
        """Return the path that a row names, or in a table of bursts those of all its frames.

        Raise `InputError` if the row's number of frames does not fit the folder's photos.
        """
        first = self._placed(row, cell(row, self.path))
        if self.burst is None:
            return [first]
        if files := split_labels(cell(row, self.burst.files)):
            return [self._placed(row, name) for name in files]
        frames = finder.between(first, self._placed(row, cell(row, self.burst.last)))
        if frames and str(len(frames)) != (count := cell(row, self.burst.frames)):
            raise InputError(
                f"its {count[:20]} frames are not the {len(frames):,} photos from its first to its last"
            )
        return frames or [first]

    def _placed(self, row: Row, given: str) -> str:
        folder = cell(row, self.folder)
        if not folder or not given or len(path_parts(given)) > 1:
            return given
        return folder if path_parts(folder)[-1:] == path_parts(given) else f"{folder}/{given}"

    def classes(self, row: Row, *, multi_label: bool) -> list[str]:
        """Return a row's class names. Raise `InputError` for a cell that should be a tick and is not."""
        if self.ticks:
            return [name for column, name in self.ticks if self._ticked(row, column)]
        column = next((column for column in self.labels if cell(row, column)), None)
        text, genus = cell(row, column), cell(row, self.genus)
        if column is None:
            return ["Blank"] if tick(cell(row, self.blank)) else []
        if genus and header_key(self.headers[column]) == "species" and text.islower() and " " not in text:
            text = f"{genus} {text}"
        return class_names(text, multi_label=multi_label or self.burst is not None)

    def path_title(self) -> str:
        """Describe, for a message, the columns that name the photos."""
        return " + ".join(self.headers[column] for column in (self.folder, self.path) if column is not None)

    def label_title(self) -> str:
        """Describe, for a message, the columns that give the classes."""
        if self.ticks:
            return ticks_title(len(self.ticks))
        return ", else ".join(self.headers[column] for column in self.labels[:2])

    def _ticked(self, row: Row, column: int) -> bool:
        text = cell(row, column)
        if tick(text) is None and not text.isdecimal():  # a count of animals
            raise InputError(f"{text[:40]!r} under {self.headers[column]!r} is neither a tick nor empty")
        return tick(text) is not False


def ticks_title(count: int) -> str:
    """Describe, for a message, where the classes come from in a table with a column for each."""
    return f"the headers of {count} columns of ticks"


def find_columns(table: str, head: Sequence[Row], finder: Finder, options: TableOptions) -> Columns:
    """Work out a table's layout from its first rows, `head`. Raise `ColumnsError` rather than guess.

    `table` names the table in messages.
    """
    first_row, has_header, path = _find_start(table, head, finder, options)
    body, titles = head[first_row:], head[first_row - 1].cells if has_header else []
    width = len(titles) or max(place for place, text in enumerate(body[0].cells, 1) if text)
    headers = tuple(titles[c] if titles and titles[c] else f"column {c + 1}" for c in range(width))
    keys = [header_key(title) for title in titles] or [""] * width
    burst = None
    if {"frames", "first", "last"} <= {*keys}:
        path, burst = (
            keys.index("first"),
            BurstColumns(keys.index("frames"), keys.index("last"), _first(keys, ["files"])),
        )
    elif options.path_column:
        path = _chosen(table, headers, options.path_column)
    elif (named := _path_column(keys, body, finder)) is not None and (path is None or keys[named] in _PATHS):
        path = named if path is None or _names_photos(body, named, finder) else path
    if burst is None and not options.path_column and path is not None and path < width:
        path = _beside_row_numbers(table, headers, keys, body, finder, path)
    if path is None or path >= width:
        raise _unclear(table, headers, "no column names photos of this folder", "--path-column")
    others = [key if column != path else "" for column, key in enumerate(keys)]
    folder, place, source = (_first(others, names) for names in (_FOLDERS, _PLACES, ["source"]))
    columns = Columns(
        headers, first_row, path, folder, place, source, genus=_first(keys, ["genus"]), burst=burst
    )
    named_others = [c for c, title in enumerate(titles) if title and c != path and keys[c] not in _NO_CLASSES]
    columns = replace(
        columns, tickable=tuple(c for c in named_others if _are_ticks([cell(r, c) for r in body]))
    )
    if options.label_column:
        return _with_chosen_labels(table, columns, options.label_column)
    if counts := [c for c, title in enumerate(titles) if title.startswith(_COUNT)]:
        return replace(columns, ticks=tuple((c, unguard_cell(titles[c])[len(_COUNT) :]) for c in counts))
    return _with_labels(table, columns, others, body)


def _find_start(
    table: str, head: Sequence[Row], finder: Finder, options: TableOptions
) -> tuple[int, bool, int | None]:
    """The first row of data, whether a header is above it, and a column that was seen to name photos."""
    titles = [(place, set(map(header_key, row.cells))) for place, row in enumerate(head[:_TITLE_ROWS], 1)]
    named = next((p for p, keys in titles if keys & {*_PATHS, *_IDS} and keys & {*_CLASSES}), None)
    rows = [(place, row) for place, row in enumerate(head) if place >= (named or 0) and _filled(row) > 1]
    for whole_name in (True, False)[: 1 if named else 2]:
        for place, row in rows:
            for column, text in enumerate(row.cells):
                if (
                    whole_name == bool(re.search(r"\.[A-Za-z]", text))
                    and finder.find(cell(row, column)).photos
                ):
                    return (named, True, column) if named else (*_top(head, place, column), column)
    wanted = {*_PATHS, header_key(options.path_column or "") or "path"}
    named = named or next((p for p, keys in titles if keys & wanted and _filled(head[p - 1]) > 1), None)
    if named is None:
        raise _unclear(
            table, rows[0][1].cells if rows else (), "it needs a column that names photos of this folder"
        )
    return named, True, None


def _top(head: Sequence[Row], place: int, column: int) -> tuple[int, bool]:
    """Return the first row of data and whether a header is above it, given a row that names a photo.

    Between the header and that row there may be rows of files that are not in this folder.
    """
    first = min((p for p in range(place) if re.search(r"\.\w{2,5}$", cell(head[p], column))), default=place)
    for header in range(first, 0, -1):
        if header_key(cell(head[header - 1], column)) in (*_PATHS, *_IDS) and _filled(head[header - 1]) > 1:
            return header, True
    return first, first > 0 and _filled(head[first - 1]) >= max(2, _filled(head[first]) - 1)


def _path_column(keys: list[str], body: Sequence[Row], finder: Finder) -> int | None:
    named = [keys.index(key) for key in _PATHS if key in keys] or [keys.index(k) for k in _IDS if k in keys]
    return next((column for column in named if _names_photos(body, column, finder)), next(iter(named), None))


def _beside_row_numbers(
    table: str, headers: Sequence[str], keys: list[str], body: Sequence[Row], finder: Finder, path: int
) -> int:
    """Return the column that names the photos, given that `path` may only number the rows.

    Where photos are named by number, any column of numbers seems to name them.
    """
    if keys[path] in _PATHS or not all(cell(row, path).isdecimal() for row in body if cell(row, path)):
        return path
    found = [
        len({match[0] for row in body if (match := finder.find(cell(row, c)).photos)})
        for c in range(len(keys))
    ]
    rivals = [c for c, count in enumerate(found) if 2 * count > found[path] and keys[c] not in _CLASSES] or [
        path
    ]
    named = [c for c in rivals if keys[c] not in _ROW_NUMBERS] or rivals
    best = [c for c in named if keys[c] in _PATHS or keys[c].startswith(("image", "photo", "file"))] or named
    if len(best) > 1:
        raise _unclear(table, headers, "several columns of numbers could name the photos", "--path-column")
    return best[0]


def _names_of(keys: list[str], body: Sequence[Row], numbers: int) -> int:
    """The column that has a name for each of a column's class numbers, else that column itself."""
    given = {cell(row, numbers) for row in body} - {""}
    for column, key in enumerate(keys if all(re.fullmatch(r"-?\d+(\.0)?", text) for text in given) else ()):
        pairs = {(cell(row, numbers), cell(row, column)) for row in body if cell(row, numbers)}
        names = {name for _, name in pairs}
        called_so = key.endswith(("name", "names", "text", *_CLASSES)) and key not in _PATHS
        repeated = key not in _NO_CLASSES and bool(key) and 1 < len(names) <= len(body) / 2
        if (
            (called_so or repeated)
            and len(pairs) == len(names) == len(given)
            and all(_are_words({n}) for n in names)
        ):
            return column
    return numbers


def _names_photos(body: Sequence[Row], column: int, finder: Finder) -> bool:
    return any(finder.find(cell(row, column)).photos for row in body)


def _with_labels(table: str, columns: Columns, keys: list[str], body: Sequence[Row]) -> Columns:
    """Return `columns` with the label or tick columns filled in, as headers and cells suggest them."""
    values = [{cell(row, column) for row in body} - {""} for column in range(len(keys))]
    best = _first(keys, _CLASSES)
    if best is not None and keys[best] in _TAXA and _is_taxonomy(keys, values):
        taxa = tuple(keys.index(key) for key in _TAXA if key in keys)
        return replace(columns, labels=taxa, blank=_first(keys, ["isblank"]))
    rest = [c for c in range(len(keys)) if c not in (columns.path, columns.folder, columns.source)]
    numbering = [
        c
        for c in rest
        if keys[c] in _ROW_NUMBERS and len(values[c]) == len(body) > 2 and all(map(str.isdecimal, values[c]))
    ]
    filled = [column for column in rest if values[column] and column not in numbering]
    ticks = list(columns.tickable)
    words = [c for c in filled if c not in ticks and keys[c] not in _NO_CLASSES and _are_words(values[c])]
    dense = [column for column in words if 2 * sum(bool(cell(row, column)) for row in body) >= len(body)]
    if best is not None:  # such as `label` twice, or `species1` and `species2`
        found = [c for c in rest if c == best or (keys[c] == keys[best] and values[c])]
        if all(len({cell(row, column) for column in found}) == 1 for row in body):
            found = [best]
    elif len(ticks) > 1 and len({*ticks} & {*filled}) > 1 and not dense:
        return _with_ticks(columns, ticks)
    elif len(filled) == 1:
        found = filled
    else:
        found = [
            column for column in words if keys[column].removesuffix("name").endswith(tuple(_CLASSES[:7]))
        ]
    if len(found) != 1:
        raise _unclear(
            table,
            columns.headers,
            "it is not clear which column holds the classes",
            "--label-column",
            columns,
        )
    return replace(columns, labels=(_names_of(keys, body, found[0]),))


def _is_taxonomy(keys: list[str], values: list[set[str]]) -> bool:
    """Return whether the columns are taxonomic ranks.

    Then `class` holds a rank such as Mammalia, and `species` may be only half of a name.
    """
    ranks = {name.lower() for name in values[keys.index("class")]} if "class" in keys else set()
    return bool(ranks & _RANKS) or ("genus" in keys and (not ranks or bool({"family", "order"} & {*keys})))


def _are_ticks(cells: list[str]) -> bool:
    """Return whether a column is empty, or most of its filled cells are ticks or their negations.

    A majority is enough, since one slip must not cost a whole class. The slip's row is reported instead.
    """
    known = [tick(text) is not None for text in cells if text]
    return 2 * sum(known) > len(known) or not known


def _are_words(values: set[str]) -> bool:
    return any(re.search(r"[^\W\d_]{2}", value) or value.isalpha() for value in values)


def _with_chosen_labels(table: str, columns: Columns, wanted: str) -> Columns:
    if "," in wanted and comparable(wanted) not in map(comparable, columns.headers):
        return _with_ticks(columns, [_chosen(table, columns.headers, name) for name in wanted.split(",")])
    chosen = _chosen(table, columns.headers, wanted)
    keys = [header_key(header) for header in columns.headers]
    added = "label" in keys and keys[chosen] not in ("label", "labels")  # `source` says nothing of that one
    return replace(
        columns, labels=(chosen,), source=None if added or columns.source == chosen else columns.source
    )


def _with_ticks(columns: Columns, ticks: list[int]) -> Columns:
    """Return `columns` with a class for each column in `ticks`, named by its header.

    A shared prefix is dropped: `label_fox` and `label_owl`, as pandas names them, are fox and owl.
    """
    names = [columns.headers[column] for column in ticks]
    word = re.match(rf"(?i)({'|'.join(_CLASSES)})[_:.] ?", names[0])
    start = word.end() if word and all(name.startswith(word[0]) for name in names) else 0
    return replace(columns, ticks=tuple((c, name[start:]) for c, name in zip(ticks, names, strict=True)))


def _chosen(table: str, headers: Sequence[str], wanted: str) -> int:
    names, wanted = [comparable(header) for header in headers], comparable(wanted)
    if wanted in names:
        return names.index(wanted)
    number = re.fullmatch("(?:column )?([1-9][0-9]{0,4})", wanted)
    if number and int(number[1]) <= len(headers):
        return int(number[1]) - 1
    raise _unclear(table, headers, f"there is no column {wanted!r}")


def _unclear(
    table: str, headers: Sequence[str], cause: str, flag: str = "", columns: Columns | None = None
) -> ColumnsError:
    listed = ", ".join(repr(name[:40]) for name in headers[:_MOST_LISTED]) + ", …" * (
        len(headers) > _MOST_LISTED
    )
    advice = f"; choose with {flag} from {listed}" if flag else f"; it has {listed}" if listed else ""
    if columns and len(columns.tickable) > 1:
        advice += "; several with commas stand for a class each"
    return ColumnsError(f"{table}: {cause}{advice}", cause, headers, columns)


def _first(keys: Sequence[str], names: Sequence[str]) -> int | None:
    return next((keys.index(name) for name in names if name in keys), None)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))
