"""Read objects from a table of `path,class,x0,y0,x1,y1` or `path,class,x,y`."""

import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from milstudio.errors import InputError
from milstudio.files import Row, comparable, read_table, unguard_cell
from milstudio.project.foreign.listed import ListedObject, ListedPhoto
from milstudio.project.objects.records import MOST_OBJECTS

_PATHS = ("path", "imagepath", "filepath", "filename", "file", "imagename", "image", "photo")
_CLASSES = ("class", "classname", "label", "labelname", "category", "species", "name")
_PLACES = (
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
    ("x", "y"),
)
_SIZES = {"w", "h", "width", "height"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
_DOTTED = re.compile(r"[1-9]\d?\.\d{3}")
_MISSING = ("", "na", "nan", "n/a", "null", "none", "-")
_MOST_TITLE_ROWS = 20
_FORMS = "path,class,x0,y0,x1,y1 or path,class,x,y"


def read_object_table(path: Path, encoding: str | None, is_photo: Callable[[str], bool]) -> list[ListedPhoto]:
    """Read a table's objects, in pixels, and group them by photo.

    A row with a path alone says that the photo holds no object. Objects are read only for the paths that
    `is_photo` accepts.
    """
    rows = read_table(path, encoding, 2 * MOST_OBJECTS).rows
    head = list(itertools.islice(rows, _MOST_TITLE_ROWS))
    start, columns = _find_header(path, head)
    photos: dict[str, ListedPhoto] = {}
    dotted: set[bool] = set()  # for each number with a point or past 999: whether that may mark thousands
    for row in itertools.chain(head[start:], rows):
        where = f"{path.name}, line {row.line}"
        given, name, *place = (unguard_cell(row.cells[c]) if c < len(row.cells) else "" for c in columns)
        if start and [*map(_plain, row.cells)] == [*map(_plain, head[start - 1].cells)]:
            continue
        empty = all(cell.casefold() in _MISSING for cell in place)
        if not given and not empty:
            raise InputError(f"{where}: the object has no photo; fill in the path on every row")
        photo = photos.setdefault(given, ListedPhoto(given))
        if empty and name.casefold() not in _MISSING:
            photo.lack = f"{where} gives “{name}” no place"
        elif not empty and is_photo(given):
            edges = [_number(cell, where) for cell in place if cell or len(place) == 2 or any(place[2:])]
            dotted.update(bool(_DOTTED.fullmatch(c)) for c in place if "." in c or len(c) > 3)
            photo.objects.append(ListedObject(name, edges * (4 // len(edges)), where))
    if dotted == {True}:
        raise InputError(
            f"{path.name}: its points may mark thousands or decimals; write whole pixels without them"
        )
    photos.pop("", None)
    edges = [edge for photo in photos.values() for one in photo.objects for edge in one.edges]
    if edges and max(edges) <= 1:
        raise InputError(f"{path.name} seems to give places as fractions of the photo; give them in pixels")
    return list(photos.values())


def _find_header(path: Path, rows: Sequence[Row]) -> tuple[int, list[int]]:
    """Return the index of the first row of objects, and the columns of the path, class and place."""
    for start, row in enumerate(rows, 1):
        names = [*map(_plain, row.cells)]
        leading = [next((name for name in known if name in names), "") for known in (_PATHS, _CLASSES)]
        place = next((known for known in _PLACES if set(names).issuperset(known)), None)
        if all(leading) and place:
            if len(place) == 2 and not _SIZES.isdisjoint(names):
                raise InputError(
                    f"{path.name}: beside a width and a height, x and y may be a corner or the middle. "
                    f"Give the columns {_FORMS}."
                )
            if twice := [name for name in (*leading, *place) if names.count(name) > 1]:
                raise InputError(f"{path.name} has two columns called {twice[0]}")
            return start, [names.index(name) for name in (*leading, *place)]
    if rows and len(first := rows[0].cells) in (4, 6) and all(map(_NUMBER.fullmatch, first[2:])):
        return 0, list(range(len(first)))
    raise InputError(f"{path.name} lists no objects that can be read: it needs the columns {_FORMS}")


def _plain(header: str) -> str:
    return re.sub(r"\((px|pixels?)\)|[\s_.-]", "", comparable(header))


def _number(cell: str, where: str) -> float:
    if _GROUPED.fullmatch(cell):
        raise InputError(f"{where}: the comma in {cell} may mark thousands or decimals; write it without one")
    if not _NUMBER.fullmatch(cell):
        raise InputError(f"{where}: “{cell:.40}” is not a number of pixels")
    return float(cell.replace(",", "."))
