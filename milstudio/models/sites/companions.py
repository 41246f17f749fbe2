"""Choose the companions of each frame of a fixed camera: the frames that it is compared with."""

from collections import defaultdict
from collections.abc import Container, Iterator

import numpy as np

from milstudio.files import natural_key
from milstudio.models.bursts.stored import Bursts
from milstudio.models.dataset import Dataset
from milstudio.project import Photo, State
from milstudio.store import Comparison
from milstudio.work import checkpoint

_REACH = 32  # photos of the site, before a lone frame and after it
_WANTED = {1: 4, 2: 2}  # further photos, by the frames of a burst. Two frames cannot tell which has changed.
_LEAST_ALIKE = 0.5  # the cosine of the sketches of photos in similar light


def comparisons(dataset: Dataset) -> list[Comparison]:
    """Return a comparison for each stored burst and each lone frame that has companions.

    Clips are left out, since their moments are compared with each other.
    """
    state, frames = dataset.state, dataset.frames
    if not (state.survey.fixed and dataset.settings.features.feature_set.cells):
        return []
    bursts, found, seen = Bursts.stored(state), list[Comparison](), set[int]()
    for site, row in _rows(state):
        row = [photo for photo in row if photo.id in frames and photo.moment is None]
        sketches = frames.only(photo.id for photo in row).column("sketch") if site and row else None
        for place, photo in enumerate(row):
            if photo.id in seen:
                continue
            checkpoint()
            mates = (state.photos[key] for key in bursts.of(photo.id) if key in frames)
            burst, others = tuple(mate for mate in mates if mate.moment is None), list[Photo]()
            seen.update(mate.id for mate in burst)
            pictures = {mate.fingerprint for mate in burst}
            if sketches is not None and (wanted := _WANTED.get(len(pictures))):
                first = max(place - _REACH, 0)
                alike = sketches[first : place + _REACH + 1].astype(np.float32) @ sketches[place]
                ranked = np.argsort(-alike, kind="stable")[: (alike > _LEAST_ALIKE).sum()]
                others = [row[at] for at in (first + ranked).tolist() if row[at].fingerprint not in pictures][
                    :wanted
                ]
            if len(pictures) > 1 or len(others) > 1:
                found.append(Comparison(burst, tuple(others)))
    return found


def surroundings(state: State, photos: Container[int]) -> set[int]:
    """Return the photos that must be indexed before the bursts and companions of `photos` are known."""
    found = set()
    for _, row in _rows(state) if state.survey.fixed else ():
        for place in (place for place, photo in enumerate(row) if photo.id in photos):
            found |= {photo.id for photo in row[max(place - _REACH, 0) : place + _REACH + 1]}
    return found


def _rows(state: State) -> Iterator[tuple[str | None, list[Photo]]]:
    """Yield each site with its photos, sorted by path.

    That is the order in which they were taken, and needs no file to be read.
    """
    rows = defaultdict(list)
    for photo in state.own_photos():
        rows[state.survey.site_of(photo)].append(photo)
    return ((site, sorted(row, key=lambda photo: natural_key(photo.path))) for site, row in rows.items())
