"""Take the results away: a table, copies in class folders, sidecars, and masks.

Every file is written atomically, so a cancelled or killed export leaves whole files only.
"""

import contextlib
import filecmp
import functools
import io
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from PIL import Image

from milstudio.arrays import Pixels
from milstudio.errors import PhotoError, StorageError
from milstudio.export.paths import check_target, inside, prepare_folder
from milstudio.export.rows import Result, table_text
from milstudio.export.xmp import sidecars_of, write_keywords
from milstudio.files.atomic import atomic_file, write_atomically
from milstudio.files.names import folder_names
from milstudio.imaging.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES
from milstudio.project.records import Photo, PhotoClass
from milstudio.project.scan import printable
from milstudio.project.state import State
from milstudio.work import tracked

UNSURE_FOLDER = "_unsure"


@dataclass
class Tally:
    noun: str
    written: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.written:,} {self.noun}{'' if self.written == 1 else 's'}"


def export_table(path: Path, rows: Sequence[Result], state: State, *, overwrite: bool) -> Tally:
    check_target(path, overwrite=overwrite)
    write_table(path, table_text(rows, state.ordered_classes(), multi_label=state.settings.multi_label))
    return Tally("row", len(rows))


def write_table(path: Path, text: str) -> None:
    """Excel misreads accents without a byte order mark. Plain ASCII is spared it."""
    write_atomically(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def export_folders(
    target: Path, root: Path, rows: Sequence[Result], state: State, *, overwrite: bool
) -> Tally:
    """Copy each photo to `target/<class>/<path>`, and one without a sure class to `target/_unsure`."""
    prepare_folder(target, root, state)
    names = [one.name for one in state.ordered_classes()]
    unsure = UNSURE_FOLDER
    while unsure in names:  # a class may have that very name
        unsure = f"_{unsure}"
    folders, tally = folder_names([*names, unsure]), Tally("photo")
    for row in tracked(rows):
        for name in [unsure] if row.unsure or not row.classes else [one.name for one in row.classes]:
            original, relative = root / row.photo.path, PurePosixPath(folders[name], row.photo.path)
            try:
                copy = inside(target, relative)
                if copy.exists() and filecmp.cmp(original, copy, shallow=False):
                    tally.written += 1
                elif _may_write(copy, overwrite, tally):
                    with original.open("rb") as file, atomic_file(copy) as new:
                        shutil.copyfileobj(file, new)
                    with contextlib.suppress(OSError):  # not every drive keeps times
                        os.utime(copy, ns=(original.stat().st_mtime_ns,) * 2)
                    tally.written += 1
            except OSError as error:  # a fault in writing is a StorageError, and ends the export
                tally.problems.append(f"{printable(row.photo.path)}: {error.strerror}")
    return tally


def export_sidecars(root: Path, rows: Sequence[Result], *, short: bool = False) -> Tally:
    """Labels and sure predictions become keywords. A sidecar that exists is merged, never replaced."""
    stems_in, tally = functools.cache(_stems_in), Tally("sidecar")
    for row in tracked(rows):
        keywords = [] if row.unsure else [one.name for one in row.classes if not one.none]
        photo = root / row.photo.path
        try:
            photo.stat()  # a photo that has gone gets no sidecar
            shared = stems_in(photo.parent)[photo.stem.casefold()] > 1
            for sidecar in sidecars_of(photo, short=short, shares_stem=shared):
                if keywords or sidecar.exists():
                    write_keywords(sidecar, keywords)
                    tally.written += 1
        except StorageError as error:
            tally.problems.append(printable(str(error)))
        except OSError as error:
            tally.problems.append(f"{printable(row.photo.path)}: {error.strerror}")
    return tally


def export_maps(
    target: Path,
    root: Path,
    state: State,
    photos: Sequence[Photo],
    classes: Iterable[PhotoClass],
    draw: Callable[[Photo], Iterable[tuple[PhotoClass, Pixels]]],
    *,
    overwrite: bool,
) -> Tally:
    """Write each map that `draw` gives for a photo to `target/<class>/<path>.png`."""
    prepare_folder(target, root, state)
    folders, tally = folder_names(one.name for one in classes), Tally("map")
    for photo in tracked(photos):
        try:
            for one, values in draw(photo):
                path = inside(target, PurePosixPath(folders[one.name], f"{photo.path}.png"))
                if _may_write(path, overwrite, tally):
                    write_atomically(path, png_bytes(values))
                    tally.written += 1
        except PhotoError as error:
            tally.problems.append(f"{printable(photo.path)}: {error.reason}")
        except OSError as error:  # such as a name that is too long with ".png"
            tally.problems.append(f"{printable(photo.path)}: {error.strerror}")
    return tally


def png_bytes(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _may_write(path: Path, overwrite: bool, tally: Tally) -> bool:
    if path.exists() and not overwrite:
        tally.problems.append(f"{printable(str(path))} exists and was left as it is")
        return False
    return True


def _stems_in(folder: Path) -> Counter[str]:
    """From the disk, since `a.xmp` may belong to a RAW file that is not being exported."""
    media = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
    return Counter(path.stem.casefold() for path in folder.iterdir() if path.suffix.lower() in media)
