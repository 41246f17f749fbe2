"""Name a photo's sidecars: `a.jpg.xmp` is always its own, `a.xmp` only if no file has a better claim."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from milstudio.export.xmp import named_owner
from milstudio.media import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES


def suffixes_by_stem(folder: Path) -> dict[str, list[str]]:
    """Return the suffixes of a folder's photos and clips for each stem, all without regard to case.

    They are read from the disk, since `a.xmp` may belong to a RAW file that is not being exported.
    """
    media, suffixes = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES, defaultdict(list)
    for path in folder.iterdir():
        if path.suffix.lower() in media:
            suffixes[path.stem.casefold()].append(path.suffix.lower())
    return suffixes


def sidecars_of(photo: Path, namesakes: Sequence[str], *, short: bool) -> list[Path]:
    """Return the sidecars to write for a photo: those of its own that exist, or else a new `a.jpg.xmp`.

    With `short`, `a.xmp` is written in any case and no `a.jpg.xmp` is made, provided that the photo owns the
    short name. `namesakes` are the suffixes of the media files with the photo's stem.
    """
    long_names = [photo.with_name(photo.name + suffix) for suffix in (".xmp", ".XMP")]
    short_names = [photo.with_suffix(suffix) for suffix in (".xmp", ".XMP")]
    long_found, short_found = (
        [path for path in names if path.exists()][:1] for names in (long_names, short_names)
    )
    if not _owns(photo.suffix.lower(), namesakes, named_owner(short_found[0]) if short_found else None):
        return long_found or long_names[:1]
    if short:
        return long_found + (short_found or short_names[:1])
    return long_found + short_found or long_names[:1]


def _owns(suffix: str, namesakes: Sequence[str], named: str | None) -> bool:
    """Return whether the file with this suffix owns the short sidecar `a.xmp`.

    It belongs to the file that it has `named`, else to the RAW file of a pair, or the still of a Live Photo.
    """
    if named:
        return (
            named.replace(".jpeg", ".jpg") == suffix.replace(".jpeg", ".jpg") and namesakes.count(suffix) < 2
        )
    for kind in (RAW_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES):
        if claimants := [other for other in namesakes if other in kind]:
            return claimants == [suffix]
    return True
