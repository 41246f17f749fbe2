"""Tell which photos belong together: the frames of a burst, and the copies of a picture."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats, Ints, unit_length
from milstudio.models.bursts.cameras import LONGEST_BURST, Place, stuck_photos
from milstudio.models.bursts.copies import CROWD, Copies, find_copies, find_near_copies
from milstudio.store import Frames
from milstudio.work import checkpoint

if TYPE_CHECKING:
    from milstudio.models.bursts.texture import Staying
    from milstudio.models.dataset import Dataset

BURST_SECONDS = 10
_LARGEST_GROUP = 3 * LONGEST_BURST  # pictures: a burst and its copies in two other sizes
_NUMBER_STEP = 2  # between file numbers in a burst, since a frame between may have been deleted
_REACH = 8  # photos ahead in time that are tried, since other cameras' frames may lie between
_SAME_PICTURE = 0.999  # the cosine of two sketches, above which the features need not agree
_BLOCK = 2048  # pairs that are compared at once
_NO_PAIRS = np.empty((0, 2), int)


class Likeness:
    """Compares some indexed photos, to find their bursts and their copies.

    A grouping is an array with a number for each photo, equal for those that belong together. Times, names,
    sketches and features propose pairs, and the texture of the thumbnails decides. A fixed camera makes all
    its photos alike, so no chain of pairs joins more than a few.
    """

    def __init__(self, dataset: "Dataset", photos: Sequence[int]) -> None:
        from milstudio.models.bursts.texture import Textures  # OpenCV is slow to import, and the window waits

        self._photos = [dataset.state.photos[photo] for photo in photos]
        self._frames, self._stored = (
            dataset.frames.only(photos),
            [dataset.state.bursts.get(p) for p in photos],
        )
        stuck = {photo.id for photo in stuck_photos(dataset.state)}
        self._times = np.array([_seconds(None if p.id in stuck else p.captured) for p in self._photos])
        places = [Place.of(photo.path) for photo in self._photos]
        self._cameras = _numbers(place.camera for place in places)
        self._series = _numbers(place.series for place in places)
        self._counters = np.array([(place.folder, place.number) for place in places], int)
        self._near = dataset.settings.features.feature_set.presets.near_copy
        self._textures = Textures(dataset.thumbnail)

    def bursts(self) -> Ints:
        """Group the photos into bursts, keeping the stored ones together.

        A photo without a stored burst may join others, but not a burst that a person has settled.
        """
        stored = _numbers(held.burst if held else -row for row, held in enumerate(self._stored))
        new = np.array([held is None for held in self._stored], bool)
        if not new.any():
            return stored
        pairs = np.concatenate([self._timed_pairs(self._cameras), self._numbered_pairs()])
        settled = np.array([bool(held and held.by_person) for held in self._stored])
        settled |= [photo.length is not None for photo in self._photos]  # a clip is a burst by itself
        return self._runs(pairs[new[pairs].any(axis=1) & ~settled[pairs].any(axis=1)], stored)

    def groups(self) -> Ints:
        """Group the photos that must stay on one side of a split into training and test photos.

        These are bursts, also across folders, duplicates and near-copies.
        """
        if not self._photos:
            return np.empty(0, int)
        bursts, copies, identical = self.bursts(), self.copies(), self.identical()
        pairs = self._timed_pairs(np.zeros(len(self._photos), int))
        runs = self._runs(pairs[self._cameras[pairs[:, 0]] != self._cameras[pairs[:, 1]]], bursts)
        sure = [_pairs_of(runs), _pairs_of(identical)]
        pairs = np.stack([copies.first, copies.second, copies.turns], axis=1)
        sure.append(self._same_pictures(pairs[_mutual_turns(copies, len(self._photos))]))
        alike = (copies.likeness > _SAME_PICTURE) & ~self._of_one_card(pairs, bursts)
        pairs = self._same_pictures(self._few(pairs[(copies.turns > 0) | alike], [], CROWD))
        sure.append(self._few(pairs, sure, _LARGEST_GROUP))
        pairs = find_near_copies(*_looks(self._frames), self._near)
        pairs = pairs[np.isnan(self._times[pairs]).any(axis=1)]  # capture times overrule likeness
        pairs = self._few(pairs, sure, CROWD)
        return self._joined(self._same_pictures(pairs[~self._of_one_card(pairs, bursts)]), *sure)

    def identical(self) -> Ints:
        """Group the photos whose stored pixels are the same."""
        return _numbers(photo.fingerprint or photo.id for photo in self._photos)

    def copies(self) -> Copies:
        """Return the pairs that may be copies. Photos taken at different times are none, however alike."""
        found = find_copies(unit_length(self._frames.column("sketch").astype(np.float32)))
        differ = np.abs(self._times[found.first] - self._times[found.second]) > 0
        return Copies(*(column[~differ] for column in found))

    def _timed_pairs(self, cameras: Ints) -> Ints:
        """Return the pairs of photos that one camera took within seconds, and that are somewhat alike."""
        order, pairs = np.lexsort((*self._counters.T[::-1], self._times, cameras)), [_NO_PAIRS]
        for step in range(1, _REACH + 1):
            a, b = order[:-step], order[step:]
            soon = (self._times[b] - self._times[a] <= BURST_SECONDS) & (cameras[a] == cameras[b])
            alike, apart = self._compare(a[soon], b[soon])
            pairs.append(np.stack([a[soon], b[soon]], axis=1)[(alike > 0.6) | (apart < 4)])
        return np.concatenate(pairs)

    def _numbered_pairs(self) -> Ints:
        """Return the pairs without capture times that are much alike, and neighbours by file number."""
        order = np.lexsort((*self._counters.T[::-1], self._series))
        order = order[np.isnan(self._times[order])]
        a, b = order[:-1], order[1:]
        alike, apart = self._compare(a, b)
        folders, steps = (self._counters[b] - self._counters[a]).T
        steps = np.where(folders == 1, steps % 1000, steps)  # a new folder may start again after 999 or 9999
        linked = (self._series[a] == self._series[b]) & (folders <= 1) & (steps <= _NUMBER_STEP)
        linked &= ((alike > 0.8) & (apart < 4)) | ((alike > 0.6) & (apart < 2))
        return np.stack([a, b], axis=1)[linked]

    def _runs(self, pairs: Ints, units: Ints) -> Ints:
        """Merge the groups `units` along the pairs that show one scene, and return the new grouping.

        The pairs with the shortest pause go first, and among those the ones that change least.
        """
        a, b = pairs.T
        order = np.lexsort((self._compare(a, b)[1], np.nan_to_num(self._times[b] - self._times[a])))
        links = _short_chains(pairs[order], units, lambda a, b: self._staying(a, b).is_scene)
        return self._joined(links, _pairs_of(units))

    def _of_one_card(self, pairs: Ints, bursts: Ints) -> Bools:
        """Mark the pairs of a burst's frame and another photo of its series of file names.

        Their file numbers have already decided whether they belong together.
        """
        a, b, in_burst = pairs[:, 0], pairs[:, 1], np.bincount(bursts)[bursts] > 1
        return (self._series[a] == self._series[b]) & (in_burst[a] | in_burst[b])

    def _same_pictures(self, pairs: Ints) -> Ints:
        """Keep the pairs whose thumbnails show the same picture. A third column may hold their turns."""
        return pairs[np.array([self._staying(*pair).is_picture for pair in pairs.tolist()], bool), :2]

    def _few(self, pairs: Ints, sure: list[Ints], most: int) -> Ints:
        """Keep the pairs that, with the `sure` ones, join no more than `most` different pictures."""
        groups = self._joined(pairs[:, :2], *sure)
        held = np.bincount(np.unique(np.stack([groups, self.identical()]), axis=1)[0])
        return pairs[held[groups[pairs[:, 0]]] <= most]

    def _staying(self, a: int, b: int, turn: int = 0) -> "Staying":
        return self._textures.staying(self._photos[a], self._photos[b], turn)

    def _compare(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """Return, for each pair of rows, the cosine of the sketches and the distance of the features.

        That distance is squared, and in units of a near-copy's.
        """
        alike, apart = np.empty((2, len(a)), np.float32)
        for start in range(0, len(a), _BLOCK):
            checkpoint()
            rows = slice(start, start + _BLOCK)
            needed, sides = np.unique([a[rows], b[rows]], return_inverse=True)
            sketches, wholes = _looks(self._frames.only(self._photos[row].id for row in needed))
            alike[rows] = np.einsum("ij,ij->i", *sketches[sides.reshape(2, -1)])
            apart[rows] = np.square(np.subtract(*wholes[sides.reshape(2, -1)])).sum(axis=1)
        return alike, apart / self._near

    def _joined(self, *pairs: Ints) -> Ints:
        return connected(np.concatenate(pairs), len(self._photos))


def _looks(frames: Frames) -> tuple[Floats, Floats]:
    """Return each photo's unit-length sketch, and its features as a whole."""
    return unit_length(frames.column("sketch").astype(np.float32)), frames.column("whole").astype(np.float32)


def connected(pairs: Ints, count: int) -> Ints:
    """Return a number for each of `count` rows, equal for those that a chain of pairs joins."""
    graph = scipy.sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def _short_chains(pairs: Ints, units: Ints, holds: Callable[[int, int], bool]) -> Ints:
    """Keep the pairs for which `holds` is true, in order, while their chain is no longer than a burst.

    A chain starts as one of the groups `units`. This cuts a longer chain at its weakest links. A part that
    has met such a cut grows no further.
    """
    chains, sizes = scipy.cluster.hierarchy.DisjointSet(units.tolist()), np.bincount(units).tolist()
    kept = [_NO_PAIRS]
    for pair in pairs:
        ours, theirs = (chains[unit] for unit in units[pair].tolist())
        if ours != theirs and min(sizes[ours], sizes[theirs]) <= LONGEST_BURST and holds(*pair):
            size = sizes[ours] + sizes[theirs]
            chains.merge(ours, theirs)
            sizes[chains[ours]] = size
            if size <= LONGEST_BURST:
                kept.append(pair[None])
    return np.concatenate(kept)


def _mutual_turns(copies: Copies, count: int) -> Bools:
    """Mark the mirrored or turned pairs in which each photo is the other's best match.

    These stand out even from a crowd of look-alikes.
    """
    pairs = np.stack([copies.first, copies.second], axis=1)
    likeness, best = np.where(copies.turns > 0, copies.likeness, 0)[:, None], np.zeros(count, np.float32)
    np.maximum.at(best, pairs, likeness)
    return (copies.turns > 0) & (best[pairs] == likeness).all(axis=1)


def _pairs_of(groups: Ints) -> Ints:
    """Turn a grouping into pairs, each of which links a row to the first of its group."""
    firsts = np.unique(groups, return_index=True)[1]
    return np.stack([firsts[groups], np.arange(len(groups))], axis=1)


def _numbers(keys: Iterable[object]) -> Ints:
    """Number the keys from 0 up, giving equal keys the same number."""
    known: dict[object, int] = {}
    return np.array([known.setdefault(key, len(known)) for key in keys], int)


def _seconds(captured: str | None) -> float:
    try:
        return (
            datetime.fromisoformat(captured or "").replace(tzinfo=None) - datetime(2000, 1, 1)
        ).total_seconds()
    except (ValueError, TypeError):
        return np.nan
