"""Read from folders, file names and capture times which camera took a photo, and when."""

import itertools
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from milstudio.files import printable
from milstudio.project import Photo, State

LONGEST_BURST = 10  # frames: the most that a camera trap takes for one trigger
_FASTEST = 30  # frames a second
_DCF_FOLDER = re.compile(r"(.*/|)([1-9][0-9]{2})(\w{5})", re.DOTALL | re.ASCII)
_NUMBERED = re.compile(r"(.*?)([0-9]{1,15})([^0-9]*)\.[^.]*", re.DOTALL)


class Place(NamedTuple):
    """Where a file stands among those of its camera."""

    camera: str  # its folder, without the number that a camera gives to each new one, as in 101EK113
    series: tuple[str, ...]  # the camera and what surrounds the file's number, else the whole path
    folder: int
    number: int

    @classmethod
    def of(cls, path: str) -> "Place":
        """Read a file's camera, series and numbers from its path."""
        camera, _, name = path.rpartition("/")
        folder = 0
        if found := _DCF_FOLDER.fullmatch(camera):
            camera, folder = f"{found[1]}/{found[3]}", int(found[2])
        if found := _NUMBERED.fullmatch(name):
            return cls(camera, (camera, found[1], found[3]), folder, int(found[2]))
        return cls(camera, (path,), folder, 0)


def camera_folder(path: str) -> str:
    """Return the folder of a photo, without the subfolders that its camera has made."""
    return "/".join(itertools.takewhile(lambda name: not is_card_folder(name), path.split("/")[:-1]))


def is_card_folder(name: str) -> bool:
    """Return whether a folder has a name that cameras give on memory cards, such as DCIM or 101EK113."""
    return name.upper() == "DCIM" or bool(_DCF_FOLDER.fullmatch(name))


def stuck_photos(state: State) -> list[Photo]:
    """Return the photos whose capture time is that of a clock which stood still.

    One camera has given that time to more pictures than it can take in a second, or it has given each of its
    times to more than a burst holds.
    """
    counts = Counter(photo.captured for photo in state.photos.values() if photo.captured)
    if max(counts.values(), default=0) <= LONGEST_BURST:
        return []
    cameras: dict[str, dict[str, list[Photo]]] = defaultdict(lambda: defaultdict(list))
    for photo in state.photos.values():
        if photo.captured and photo.missing_from is None:
            cameras[Place.of(photo.path).camera][photo.captured].append(photo)
    stuck = []
    for times in cameras.values():
        pictures = [len({photo.fingerprint or photo.id for photo in photos}) for photos in times.values()]
        for photos, count in zip(times.values(), pictures, strict=True):
            if count > _FASTEST or (count > LONGEST_BURST and min(pictures) > LONGEST_BURST):
                stuck += photos
    return stuck


def clock_note(state: State) -> str:
    """Return a note for a user whose camera's clock was stuck, or else an empty string."""
    stuck = [photo for photo in stuck_photos(state) if not photo.borrowed]
    if not stuck:
        return ""
    folder = stuck[0].path.rpartition("/")[0]
    place = f" in {printable(folder)}" if folder else ""
    time = (stuck[0].captured or "").replace("T", " ")
    return (
        f"the camera's clock{place} was stuck at {time}, "
        f"so the bursts of {len(stuck):,} photos are found by their file numbers"
    )
