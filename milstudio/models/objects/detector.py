"""A dense detector, learned from the photos whose objects a person has corrected."""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import PhotoError
from milstudio.features import Spot, Tile
from milstudio.models.dataset import Dataset
from milstudio.models.objects.census import lies_in
from milstudio.models.objects.head import Head
from milstudio.models.objects.lesson import (
    FOLDS,
    Corrected,
    Sheet,
    corrected,
    photo_folds,
    read_sheets,
    targets,
)
from milstudio.models.objects.peaks import Peak, find_peaks, suppress
from milstudio.models.objects.scale import class_levels, class_sizes
from milstudio.parallel import parallel_map
from milstudio.project import Object, State, is_checked
from milstudio.store import Original, TileStore
from milstudio.work import stage

_THRESHOLDS = np.linspace(0.08, 0.9, 83)
_USUAL_THRESHOLD = 0.38  # until held-out objects say more
_FIRST_THRESHOLD = 0.16  # of a class that has only a few clicks, and is in no checked area yet
_USUAL_PULL = 0.1  # in F1: the penalty for a threshold that is e times above or below the usual one
_NEAR_BEST = 0.04  # in F1: thresholds that do about as well as the best are averaged
_GROWTH = 0.1  # a response rises with about this power of the examples, of which a held-out one had fewer
_FEWEST_PURE = 4  # checked photos of one class each, before a second class in a photo is doubted


@dataclass(frozen=True, eq=False)
class Detector:
    """A detector that finds every object of its classes, with one `Head` for each zoom level.

    It never changes, so any thread may use it.
    """

    key: str  # equal for detectors that find the same
    heads: tuple[Head, ...]
    sizes: Mapping[int, float]  # of each class's usual object, in pixels
    thresholds: Mapping[int, float]  # the response at which a find has a confidence of 0.5
    trusted: frozenset[int]  # the classes that it has seen in a checked area. It seeks only these everywhere.
    thin: frozenset[int]  # those of them that it has seen in just one photo
    exclusive: bool  # no photo seems to hold two classes
    taught: Mapping[int, Corrected]  # what it has learned from, by photo
    folds: Mapping[int, int]  # the fold in which each of those photos is held out

    @classmethod
    def fit(cls, dataset: Dataset, before: Detector | None = None) -> Detector | None:
        """Learn from the corrected photos. Return None if the project is not counting, or has no object.

        An earlier detector, `before`, is returned as it is if it has learned the same.
        """
        state, tiles, key = dataset.state, dataset.tiles, dataset.object_lesson
        if key is None or tiles is None:
            return None
        if before and before.key == key:
            return before
        pictures = dict(_picture_sizes(dataset, tiles))
        held = {state.photos[photo]: _countable(state, photo) for photo in pictures}
        sizes = class_sizes(held, tiles)
        photos = [corrected(state, photo, pictures[photo.id], sizes) for photo in held]
        levels, folds = class_levels(sizes, state.settings.levels or ()), photo_folds(photos)
        heads, curves, taught = [], dict[int, Floats](), dict[int, Corrected]()
        for place, level in enumerate(used := sorted(set(levels.values()))):
            with stage(place / len(used), (place + 1) / len(used)):
                class_ids = [key for key in sizes if levels[key] == level]
                sheets = read_sheets(photos, class_ids, level, tiles, folds)
                if head := Head.fit(level, class_ids, sheets):
                    heads.append(head)
                    curves |= _held_out_f1(head, sheets, tiles.jobs)
                    taught |= {sheet.source.photo.id: sheet.source for sheet in sheets}
        if not heads:
            return None
        sizes = {key: sizes[key] for head in heads for key in head.class_ids}
        seen = [one.checked_classes for one in photos]
        pure = [len(classes) == 1 for classes in seen if classes]
        count = len({folds[one.photo.id] for one in photos if one.checked}) if folds else FOLDS
        gain = (count / (count - 1)) ** _GROWTH
        pooled = np.mean([*curves.values()] or [0 * _THRESHOLDS], axis=0)
        return cls(
            key,
            tuple(heads),
            sizes,
            {
                key: gain * _best_threshold((pooled + curves[key]) / 2) if key in curves else _FIRST_THRESHOLD
                for key in sizes
            },
            frozenset().union(*seen).intersection(sizes),
            frozenset(key for key in sizes if sum(key in classes for classes in seen) == 1),
            len(sizes) > 1 and len(pure) >= _FEWEST_PURE and all(pure),
            taught,
            {photo: fold for photo, fold in folds.items() if photo in taught},
        )

    @property
    def class_ids(self) -> tuple[int, ...]:
        return tuple(sorted(self.sizes))

    def levels(self, class_ids: frozenset[int]) -> tuple[int, ...]:
        """Return the zoom levels at which a photo must be read to find these classes."""
        return tuple(head.level for head in self.heads if not class_ids.isdisjoint(head.class_ids))

    def following(self, state: State, original: Original, tiles: TileStore) -> Detector:
        """Return a detector that has also learned one photo's new objects and rejections.

        This is a quick correction of the heads, and no fresh fit.
        """
        now = corrected(state, original.photo, original.size, self.sizes)
        known = set(self.taught[original.photo.id].objects) if original.photo.id in self.taught else set()
        news, heads = replace(now, objects=[one for one in now.objects if one not in known]), []
        for head in self.heads:
            rows = [
                (tiles.codes(original, tile), targets(now, tile, head.class_ids), near)
                for tile in (original.tiling(head.level).tiles() if news.objects else ())
                if news.within(tile.own) and (near := targets(news, tile, head.class_ids).near).any()
            ]
            heads.append(head.corrected(rows) if rows else head)
        return replace(self, heads=tuple(heads))

    def respond(
        self, head: Head, original: Original, tiles: TileStore, jobs: int, fold: int | None = None
    ) -> Floats:
        """Return a head's response on a whole photo, with shape (rows, columns, planes).

        Only a few tiles' tokens are in memory at a time. With a `fold`, the head answers as if it had not
        learned that fold.
        """
        tiling = original.tiling(head.level)
        response = np.empty((*tiling.grid, head.weights.shape[1]), np.float32)

        def fill(tile: Tile) -> None:
            rows, columns = tile.rows.own, tile.columns.own
            own = head.respond(tiles.codes(original, tile), fold)[tile.rows.inner, tile.columns.inner]
            response[rows.start : rows.stop, columns.start : columns.stop] = own

        for _ in parallel_map(fill, tiling.tiles(), jobs) if jobs > 1 else map(fill, tiling.tiles()):
            pass
        return response


def _picture_sizes(dataset: Dataset, tiles: TileStore) -> Iterator[tuple[int, tuple[int, int]]]:
    for photo in dataset.corrected:
        with contextlib.suppress(PhotoError):
            yield photo, tiles.store.size(dataset.state.photos[photo])


def _countable(state: State, photo: int) -> list[Object]:
    return [one for one in state.lessons(photo) if state.classes[one.class_id].has_objects]


def _held_out_f1(head: Head, sheets: Sequence[Sheet], jobs: int) -> dict[int, Floats]:
    """Return, for each class with checked objects, the held-out F1 at each of `_THRESHOLDS`."""
    finds: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    truths: Counter[int] = Counter()

    def search(sheet: Sheet) -> list[Peak]:
        response, floors = head.respond(sheet.codes, sheet.folds), [_THRESHOLDS[0]] * len(head.class_ids)
        return suppress(find_peaks(response, head.class_ids, floors, sheet.tile.window))

    plain = [sheet for sheet in sheets if sheet.pose == 0 and sheet.targets.checked.any()]
    for sheet, peaks in zip(plain, parallel_map(search, plain, jobs), strict=True):
        own, areas = sheet.tile.own, sheet.source.checked
        open_ = [one for one in sheet.source.within(sheet.tile.window) if one.present]
        counted = {one for one in open_ if lies_in(one, own) and is_checked(Spot(one.x, one.y), areas)}
        truths.update(one.class_id for one in counted if one.class_id in head.class_ids)
        for class_id, spot, score in peaks:
            middle = Spot(spot.x, spot.y)
            hits = [one for one in open_ if one.class_id == class_id and one.spot.holds(middle)]
            if hits:
                open_.remove(hit := min(hits, key=lambda one: (one.x - spot.x) ** 2 + (one.y - spot.y) ** 2))
                finds[class_id] += [(score, True)] * (hit in counted)
            elif own.holds(middle) and is_checked(middle, areas):
                finds[class_id].append((score, False))
    curves = {}
    for class_id, count in truths.items():
        scores, right = np.reshape(finds[class_id], (-1, 2)).T
        taken = scores >= _THRESHOLDS[:, None]
        curves[class_id] = 2 * (taken @ right) / (taken.sum(axis=1) + count)
    return curves


def _best_threshold(f1: Floats) -> float:
    """Average the thresholds whose F1 is about the best, with a pull towards the usual threshold."""
    merit = f1 - _USUAL_PULL * np.log(_THRESHOLDS / _USUAL_THRESHOLD) ** 2
    return float(np.average(_THRESHOLDS, weights=np.exp((merit - merit.max()) / _NEAR_BEST) / _THRESHOLDS))
