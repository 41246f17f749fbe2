"""Where an export may write: never over a photo, and never outside its folder."""

from pathlib import Path, PurePosixPath

from milstudio.errors import InputError, StorageError
from milstudio.files import long_path, same_file, write_atomically
from milstudio.media import looks_like_media
from milstudio.project import EXPORT_MARKER, State


def check_target(path: Path, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a path that an export must not write to.

    That is a folder, a link, a device, a photo or a clip and, without `overwrite`, any file that exists.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise InputError(f"{path} is a link or a device; name a plain file")
    if path.is_file() and looks_like_media(path):
        raise InputError(f"{path} is a photo or a clip, and those are never overwritten")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name or allow overwriting (--overwrite)")


def prepare_folder(target: Path, root: Path, state: State) -> None:
    """Refuse an export folder that is a file, is the photo folder `root`, contains it or holds its photos.

    A folder inside `root` is made and marked, so that what it holds is not indexed as new photos.
    """
    resolved, root = target.resolve(), root.resolve()
    if same_file(root, resolved):
        raise InputError(f"{target} is the photo folder itself; choose another or a new one")
    if any(same_file(resolved, above) for above in root.parents):
        raise InputError(f"{target} contains the photo folder; choose another or a new one")
    top = next((above for above in resolved.parents if same_file(above, root)), None)
    if top and target.is_dir():
        depth = len(resolved.relative_to(top).parts)
        folders = {PurePosixPath(photo.path).parent.parts[:depth] for photo in state.own_photos()}
        if any(same_file(root.joinpath(*parts), resolved) for parts in folders):
            raise InputError(f"{target} holds some of the photos; choose another or a new folder")
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file; name a folder")
    if top:
        write_atomically(
            target / EXPORT_MARKER, b"MIL Studio does not index a folder that holds this file.\n"
        )


def inside(target: Path, relative: PurePosixPath) -> Path:
    """Return the path of a file in `target`. Raises `StorageError` if `..` or a link leads out of there."""
    path = target.joinpath(*relative.parts)
    if not path.parent.resolve().is_relative_to(target.resolve()):
        raise StorageError(f"{path.parent} leads out of {target}")
    return long_path(path)
