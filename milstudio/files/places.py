"""Where the cache, the app's data and the shipped files are kept, and helpers for paths."""

import ntpath
import os
import sys
from pathlib import Path

import platformdirs

_NAME = "milstudio"
_PACKAGE = Path(__file__).resolve().parent.parent
_LONG_ON_WINDOWS = 200  # leaves room for the name of a partial file
_VERBATIM = "\\\\?\\"

SAMPLE_FOLDERS = ("sample_images", "sample_scenes", "sample_seeds")


def cache_folder() -> Path:
    return Path(os.environ.get("MILSTUDIO_CACHE_DIR") or platformdirs.user_cache_dir(_NAME, False))


def data_folder() -> Path:
    return Path(os.environ.get("MILSTUDIO_DATA_DIR") or platformdirs.user_data_dir(_NAME, False))


def shipped(name: str) -> Path:
    """Return the path of a folder that comes with the app, such as `resources` or `sample_images`.

    It is inside the package in a wheel, and beside it in a checkout.
    """
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


def is_samples(photos: Path) -> bool:
    """Return whether a folder is one of the folders of sample photos that come with the app."""
    return photos.resolve() in map(shipped, SAMPLE_FOLDERS)


def long_path(path: Path) -> Path:
    """Return a long path in the verbatim form, without which Windows refuses 260 characters or more.

    Short paths, and all paths on other systems, are returned unchanged.
    """
    if sys.platform != "win32":
        return path
    full = ntpath.abspath(path)
    if len(full) < _LONG_ON_WINDOWS or full.startswith(_VERBATIM):
        return path
    return Path(f"{_VERBATIM}UNC{full[1:]}" if full.startswith("\\\\") else _VERBATIM + full)


def same_file(one: Path, other: Path) -> bool:
    """Return whether two paths are one file or folder, as through a link or on a disk that ignores case."""
    try:
        return one.samefile(other)
    except OSError:  # one of them is not there
        return one.resolve() == other.resolve()
