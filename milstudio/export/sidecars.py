"""Keywords in XMP sidecars beside the photos."""

import functools

from milstudio.errors import StorageError
from milstudio.export.rows import Results
from milstudio.export.sidecar_names import sidecars_of, suffixes_by_stem
from milstudio.export.tally import Tally
from milstudio.export.xmp import write_keywords
from milstudio.files import long_path, printable
from milstudio.media import RAW_SUFFIXES
from milstudio.work import tracked


def export_sidecars(results: Results, *, short: bool = False) -> Tally:
    """Write labels and sure predictions as keywords. A sidecar that exists is merged, never replaced.

    A chosen photo whose label the export does not take loses the keywords of earlier exports. With `short`,
    new sidecars are named `a.xmp` where possible, and not `a.jpg.xmp`.
    """
    stems_in, tally, ignored = functools.cache(suffixes_by_stem), Tally("sidecar"), 0
    for row in tracked(row for row in results.every_row if results.is_chosen(row.photo)):
        taken = results.only.takes(row) and not row.unsure
        keywords = [photo_class.name for photo_class in row.classes if taken and not photo_class.none]
        photo = long_path(results.store.root / row.photo.path)
        try:
            photo.stat()  # a photo that has gone gets no sidecar
            for sidecar in sidecars_of(photo, stems_in(photo.parent)[photo.stem.casefold()], short=short):
                if (keywords or sidecar.exists()) and write_keywords(sidecar, keywords, photo):
                    tally.written += 1
                    ignored += photo.suffix.lower() not in RAW_SUFFIXES or sidecar.stem != photo.stem
        except StorageError as error:
            tally.problems.append(printable(str(error)))
        except OSError as error:
            tally.problems.append(f"{printable(row.photo.path)}: {error.strerror}")
    if short and ignored:
        tally.remark = f"Lightroom will ignore {ignored:,}, since it reads only those of RAW files"
    return tally
