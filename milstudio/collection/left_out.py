"""Account for every file that looks like a photo or a clip, and is not used or not used whole."""

from collections import Counter
from dataclasses import dataclass

from milstudio.collection.folder import Folder
from milstudio.files import counted
from milstudio.project import Listing


@dataclass(frozen=True)
class LeftOut:
    """Each part has the reason for each path."""

    unreadable: dict[str, str]
    not_photos: dict[str, str]
    in_part: dict[str, str]

    @classmethod
    def of(cls, folder: Folder, listing: Listing) -> "LeftOut":
        """It reads the cache."""
        photos = folder.state.photos
        faults = {photos[key].path: reason for key, reason in folder.faults.items() if key in photos}
        return cls(
            faults | listing.unreadable, listing.not_photos, folder.store.remarks(folder.state.own_photos())
        )

    def __str__(self) -> str:
        """Empty if nothing is left out."""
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
