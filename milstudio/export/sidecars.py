"""Keywords in XMP sidecars beside the photos."""

import functools
from collections import Counter
from pathlib import Path

from milstudio.errors import StorageError
from milstudio.export.rows import Results
from milstudio.export.tally import Tally
from milstudio.export.xmp import sidecars_of, write_keywords
from milstudio.files import printable
from milstudio.imaging import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES
from milstudio.work import tracked


def export_sidecars(results: Results, *, short: bool = False) -> Tally:
    """Labels and sure predictions become keywords. A sidecar that exists is merged, never replaced."""
    stems_in, tally = functools.cache(_stems_in), Tally("sidecar")
    for row in tracked(results.rows):
        keywords = (
            [] if row.unsure else [photo_class.name for photo_class in row.classes if not photo_class.none]
        )
        photo = results.store.root / row.photo.path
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


def _stems_in(folder: Path) -> Counter[str]:
    """From the disk, since `a.xmp` may belong to a RAW file that is not being exported."""
    media = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
    return Counter(path.stem.casefold() for path in folder.iterdir() if path.suffix.lower() in media)
