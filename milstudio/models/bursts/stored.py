"""A project's bursts. Each photo's is found once and then stored, and a person may split and join them."""

from collections import defaultdict
from collections.abc import Iterable

from milstudio.files import natural_key
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.dataset import Dataset
from milstudio.project import Change, Membership, State


class Bursts:
    """The frames of each burst, in the order in which they were taken. It never changes."""

    def __init__(self, bursts: Iterable[tuple[int, ...]] = ()) -> None:
        self._frames = {photo: frames for frames in bursts if len(frames) > 1 for photo in frames}

    def __len__(self) -> int:
        """Count the photos that are in a burst of several frames."""
        return len(self._frames)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bursts) and self._frames == other._frames

    @classmethod
    def stored(cls, state: State, found: Change | None = None) -> "Bursts":
        """Return the stored bursts of the photos now in the folder, with any `found` but not yet stored."""
        members, bursts = {**state.bursts, **(found.bursts if found else {})}, defaultdict(list)
        for photo in state.own_photos():
            if member := members.get(photo.id):
                bursts[member.burst].append(photo)
        several = (frames for frames in bursts.values() if len(frames) > 1)
        ordered = (
            sorted(frames, key=lambda p: (p.captured or "", natural_key(p.path))) for frames in several
        )
        return cls(tuple(photo.id for photo in frames) for frames in ordered)

    @classmethod
    def find(cls, dataset: Dataset) -> "Bursts":
        """Return the stored bursts, and find those of the indexed photos that have none yet."""
        return cls.stored(dataset.state, find_bursts(dataset))

    def of(self, photo: int) -> tuple[int, ...]:
        """Return the frames of a photo's burst. A photo that is in no burst is one by itself."""
        return self._frames.get(photo) or (photo,)

    def among(self, photos: Iterable[int]) -> list[tuple[int, ...]]:
        """Return the whole bursts that these photos are in, each once."""
        return list({(frames := self.of(photo))[0]: frames for photo in photos}.values())

    def frames(self, photos: Iterable[int]) -> list[int]:
        """Return these photos together with the other frames of their bursts."""
        return [photo for frames in self.among(photos) for photo in frames]


def find_bursts(dataset: Dataset) -> Change:
    """Return a change that puts each indexed photo without a burst into a new one, or one it continues."""
    stored, photos = dataset.state.bursts, [p for p in dataset.state.own_photos() if p.id in dataset.frames]
    if all(photo.id in stored for photo in photos):
        return Change()
    photos.sort(key=lambda photo: (photo.captured or "", natural_key(photo.path)))
    ids, bursts = [photo.id for photo in photos], defaultdict(list)
    for photo, burst in zip(ids, Likeness(dataset, ids).bursts().tolist(), strict=True):
        bursts[burst].append(photo)
    new = (frames for frames in bursts.values() if not all(photo in stored for photo in frames))
    return Change(bursts={photo: Membership(min(frames)) for frames in new for photo in frames})
