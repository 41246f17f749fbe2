"""Account for every file that looks like a photo or a clip, and is not used or not used whole."""

from collections import Counter
from dataclasses import dataclass

from milstudio.collection.folder import Folder
from milstudio.files import counted
from milstudio.project import Listing


def unreadable_files(folder: Folder, listing: Listing) -> dict[str, str]:
    """Return, by path, why a file could not be listed or decoded."""
    photos = folder.state.photos
    return {photos[key].path: why for key, why in folder.faults.items() if key in photos} | listing.unreadable


@dataclass(frozen=True)
class LeftOut:
    """The files of a folder that are not used, or not used whole. Each field maps a path to the reason."""

    unreadable: dict[str, str]
    not_photos: dict[str, str]  # backups and masks beside the photos
    in_part: dict[str, str]  # files of which only a part is used, such as the first page

    @classmethod
    def of(cls, folder: Folder, listing: Listing) -> "LeftOut":
        """Collect what is left out of a folder. This reads the cache."""
        remarks = folder.store.remarks(folder.state.own_photos())
        return cls(unreadable_files(folder, listing), listing.not_photos, remarks)

    def __str__(self) -> str:
        """Sum it up in one line, which is empty if nothing is left out."""
        parts = [f"left out {counted(len(self.unreadable), 'file')} that cannot be read"] * bool(
            self.unreadable
        )
        parts += [
            f"left out {counted(n, 'file')} as {kind}"
            for kind, n in Counter(self.not_photos.values()).items()
        ]
        parts += [
            f"in {counted(n, 'file')}, {remark}" for remark, n in Counter(self.in_part.values()).items()
        ]
        return "; ".join(parts)
