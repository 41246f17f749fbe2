"""List the photos under a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from milstudio.errors import InputError, system_reason
from milstudio.files import natural_key
from milstudio.imaging import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES, looks_like_photo
from milstudio.work import checkpoint

EXPORT_MARKER = ".milstudio-export"  # a folder that holds this file is not indexed
_MEDIA = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
_NEVER_PHOTOS = frozenset({".xmp", ".aae", ".thm", ".db", ".ini"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
_HIDDEN_ON_WINDOWS = 0x2
_JUNCTION_ON_WINDOWS = 0xA0000003


@dataclass(frozen=True)
class File:
    path: str  # relative, with forward slashes
    size: int
    modified: int  # nanoseconds; see `_told_apart`


@dataclass(frozen=True)
class Listing:
    files: tuple[File, ...]
    unreadable: dict[str, str]  # folders that could not be entered, with the reason


def scan(root: Path) -> Listing:
    """Find photos by name or by content, in natural order. Hidden files and exports are left out."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder" if root.exists() else f"{root} does not exist")
    unreadable: dict[str, str] = {}
    files = _told_apart(list(_walk(root, [root.resolve()], unreadable)))
    return Listing(tuple(sorted(files, key=lambda file: natural_key(file.path))), unreadable)


def _told_apart(found: list[tuple[File, int]]) -> list[File]:
    """Uncompressed scans can share a size and a time, and could then swap names unnoticed.

    Such files go by the time of their last change of status instead, which a rename moves.
    """
    alike = Counter((file.size, file.modified) for file, _ in found)
    return [replace(f, modified=changed) if alike[f.size, f.modified] > 1 else f for f, changed in found]


def _walk(root: Path, trees: list[Path], unreadable: dict[str, str]) -> Iterator[tuple[File, int]]:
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
                if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                    continue
                status = entry.stat()
                if getattr(status, "st_file_attributes", 0) & _HIDDEN_ON_WINDOWS:
                    continue
                if entry.is_dir():
                    if not _is_link(entry) or _leads_somewhere_new(Path(entry.path), trees):
                        waiting.append((entry.path, f"{prefix}{entry.name}/"))
                elif entry.is_file() and _is_media(entry):
                    yield File(prefix + entry.name, status.st_size, status.st_mtime_ns), status.st_ctime_ns
            except OSError:  # a broken or circular link, or a file that has just gone
                continue


def _is_link(entry: os.DirEntry[str]) -> bool:
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)
    return entry.is_symlink() or tag == _JUNCTION_ON_WINDOWS


def _leads_somewhere_new(link: Path, trees: list[Path]) -> bool:
    target = link.resolve()
    if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in trees):
        return False
    trees.append(target)
    return True


def _is_media(entry: os.DirEntry[str]) -> bool:
    suffix = os.path.splitext(entry.name)[1].lower()  # noqa: PTH122 - a Path for each file is slow
    return suffix in _MEDIA or (suffix not in _NEVER_PHOTOS and looks_like_photo(Path(entry.path)))
