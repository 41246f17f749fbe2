"""List the photos and clips under a folder."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from milstudio.errors import InputError, system_reason
from milstudio.files import natural_key
from milstudio.media import (
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    VIDEO_SUFFIXES,
    looks_like_media,
)
from milstudio.project.not_photos import not_photos
from milstudio.work import checkpoint

EXPORT_MARKER = ".milstudio-export"  # a folder that holds this file is not indexed
_MEDIA = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES | UNSUPPORTED_SUFFIXES
_NEVER_PHOTOS = frozenset(
    ".aae .csv .db .doc .docx .dop .gpx .htm .html .ini .json .log .lrcat .lrprev .md .mil .mp3 .pdf .pp3 "
    ".py .sqlite .thm .tsv .txt .wav .xls .xlsx .xml .xmp .yaml .yml .zip".split()
)
# Recycle bins, snapshots and thumbnails of Windows, macOS and network drives, in lower case.
_SYSTEM_FOLDERS = frozenset(
    "__macosx|$recycle.bin|recycler|system volume information|network trash folder|#recycle|#snapshot|"
    "@eadir|@recycle|@recently-snapshot|@__thumb|~snapshot".split("|")
)
# Photo programs keep previews and copies in these.
_BUNDLES = tuple(
    ".photoslibrary .photolibrary .migratedphotolibrary .aplibrary .migratedaplibrary .lrdata .lrlibrary "
    ".lrcat-data .cocatalog .fcpbundle .imovielibrary .app".split()
)
_PLACEHOLDER_ON_WINDOWS = 0x1000 | 0x40000 | 0x400000  # offline, or fetched when it is opened or read
_PLACEHOLDER_ON_MACOS = 0x40000000
_STUB = ".icloud"
_HIDDEN_ON_WINDOWS = 0x2
_JUNCTION_ON_WINDOWS = 0xA0000003


@dataclass(frozen=True)
class File:
    """A photo or clip as the file system lists it."""

    path: str  # relative, with forward slashes
    size: int
    modified: int  # nanoseconds; see `_told_apart`


@dataclass(frozen=True)
class Listing:
    """The result of scanning a folder: its photos and clips, and by path what was left out."""

    files: tuple[File, ...]
    #: Folders that could not be entered and files that are out of reach, each with the reason.
    unreadable: dict[str, str]
    not_photos: dict[str, str]  # backups and masks, with what each is


def scan(root: Path) -> Listing:
    """Find photos by name or by content, in natural order. Hidden files and exports are left out."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder" if root.exists() else f"{root} does not exist")
    unreadable: dict[str, str] = {}
    found = list(_walk(root, [root.resolve()], unreadable))
    others = not_photos(root, [file.path for file in found])
    files = _told_apart(root, [file for file in found if file.path not in others])
    return Listing(tuple(sorted(files, key=lambda file: natural_key(file.path))), unreadable, others)


def last_change(status: os.stat_result) -> int:
    """Return a file's status-change time in nanoseconds, which tells it from another of the same name.

    A rename updates that time. On Windows `st_ctime` is the time of creation, which even passes to the next
    file of a name, so there the file's number is added as a fraction of a second.
    """
    return status.st_ctime_ns + (status.st_ino % 999_999_937 if sys.platform == "win32" else 0)


def _told_apart(root: Path, files: list[File]) -> list[File]:
    """Give files that share a size and a modification time their `last_change` as their time.

    Uncompressed scans can share both, and could then swap names unnoticed.
    """
    alike = Counter((file.size, file.modified) for file in files)
    for place, file in enumerate(files):
        if alike[file.size, file.modified] > 1:
            with contextlib.suppress(OSError):  # asked anew, since a listing on Windows has no numbers
                files[place] = replace(file, modified=last_change((root / file.path).stat()))
    return files


def _walk(root: Path, trees: list[Path], unreadable: dict[str, str]) -> Iterator[File]:
    waiting = [(str(root), "")]
    while waiting:
        checkpoint()
        folder, prefix = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            unreadable[prefix or "."] = system_reason(error)
            continue
        if prefix and any(entry.name == EXPORT_MARKER for entry in entries):
            continue
        for entry in entries:
            try:
                if entry.name.startswith("."):
                    if (name := entry.name[1:].removesuffix(_STUB)) != entry.name[1:] and _may_be_media(name):
                        unreadable[prefix + name] = "it is in iCloud, and has not been downloaded"
                    continue
                status = entry.stat()
                if getattr(status, "st_file_attributes", 0) & _HIDDEN_ON_WINDOWS:
                    continue
                if entry.is_dir():
                    if _is_other_programs(entry.name, prefix):
                        continue
                    if not _is_link(entry) or _leads_somewhere_new(Path(entry.path), trees):
                        waiting.append((entry.path, f"{prefix}{entry.name}/"))
                elif entry.is_file() and _is_media(entry, status):
                    yield File(prefix + entry.name, status.st_size, status.st_mtime_ns)
            except OSError as error:
                if entry.is_symlink() and _may_be_media(entry.name):
                    unreadable[prefix + entry.name] = (
                        "it is a link that leads nowhere; is its drive connected?"
                    )
                elif not isinstance(error, FileNotFoundError) and _may_be_media(
                    entry.name
                ):  # else it has just gone
                    unreadable[prefix + entry.name] = system_reason(error)


def _may_be_media(name: str) -> bool:
    """Return whether a name could be that of a photo, a clip or a folder, judging by its suffix."""
    return Path(name).suffix.lower() not in _NEVER_PHOTOS


def _is_other_programs(name: str, above: str) -> bool:
    """Return whether a folder belongs to the system or a photo program, like a recycle bin or a cache."""
    name = name.lower()
    return (
        name in _SYSTEM_FOLDERS
        or name.endswith(_BUNDLES)
        or (name == "cache" and above.endswith("CaptureOne/"))
    )


def _is_link(entry: os.DirEntry[str]) -> bool:
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)
    return entry.is_symlink() or tag == _JUNCTION_ON_WINDOWS


def _leads_somewhere_new(link: Path, trees: list[Path]) -> bool:
    """Return whether a link's target overlaps none of the `trees`, and if so add it to them."""
    target = link.resolve()
    if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in trees):
        return False
    trees.append(target)
    return True


def _is_media(entry: os.DirEntry[str], status: os.stat_result) -> bool:
    """Return whether a file is a photo or a clip, by its suffix or else by its content.

    It never reads a file that a cloud drive would have to fetch.
    """
    suffix = os.path.splitext(entry.name)[1].lower()  # noqa: PTH122 - a Path for each file is slow
    if suffix in _MEDIA or suffix in _NEVER_PHOTOS:
        return suffix in _MEDIA
    placeholder = (
        getattr(status, "st_file_attributes", 0) & _PLACEHOLDER_ON_WINDOWS
        or getattr(status, "st_flags", 0) & _PLACEHOLDER_ON_MACOS
    )
    return not placeholder and looks_like_media(Path(entry.path))
