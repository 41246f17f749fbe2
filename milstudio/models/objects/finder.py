"""The one way to all the objects of a photo: those that are stored, and those that a model finds."""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.errors import PhotoError
from milstudio.features import Spot, Tiling
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Maps, Painting
from milstudio.models.objects.candidates import LEAST_CONFIDENCE, Candidate, from_map, from_responses
from milstudio.models.objects.census import Census, content_keys
from milstudio.models.objects.detector import Detector
from milstudio.models.objects.head import Head
from milstudio.models.objects.peaks import Claim, Peak, box_claim, suppress
from milstudio.models.photo_model import PhotoModel
from milstudio.parallel import parallel_map
from milstudio.project import USUAL_CUTOFF, WHOLE_PHOTO, Object, Source, State, is_checked, pack_outline
from milstudio.store import Original, TileStore
from milstudio.work import cached_property, checkpoint, stage

Result = TypeVar("Result")

_TRACED_SIDE = 2048  # of the picture on which outlines are traced, unless the objects are smaller
_FEW_TILES = 4  # photos with no more are searched side by side, and larger ones tile by tile
_FEW_PIXELS = 25_000_000
_FEWEST_FOR_MAP = 3  # labelled photos of a class, for its map to beat a detector that saw it once
_CLICKED_SIZE = 0.08  # of the photo, for a click of which nothing else tells the size
_MOST_EVIDENCE = 1.5
_PLAIN = 0.3  # the peak below which a map shows no object


@dataclass(frozen=True, eq=False)
class Finder:
    """Finds and outlines the objects in photos.

    A class is found by the dense detector once that has seen it in a checked area, and else by its map. Any
    thread may use a finder. It raises `WeightsError` if it needs the network and has no weights.
    """

    state: State  # the source of the classes and their cut-offs
    detector: Detector | None
    model: PhotoModel | None  # draws the maps

    @cached_property
    def mapped(self) -> frozenset[int]:
        """The classes that are found by their maps, in the photos that are labelled or predicted as them.

        A label that a checked photo has without any such object, like "diseased", names no thing to count.
        """
        state, taught = self.state, self.state.taught()
        abstract = {
            key
            for photo, areas in state.checked.items()
            if is_checked(WHOLE_PHOTO, areas)
            for key in taught.get(photo, ())
            if not any(one.present and one.class_id == key for one in state.objects.get(photo, ()))
        }
        drawn = {key for key in (self.model.class_ids if self.model else ()) if key in state.classes}
        return frozenset(key for key in drawn if state.classes[key].has_objects) - abstract - self.dense

    @cached_property
    def dense(self) -> frozenset[int]:
        """The classes that the detector seeks in every photo.

        A class that it has seen in just one checked photo is left to its map, if that has enough examples.
        """
        if self.detector is None:
            return frozenset()
        taught = self.state.taught() if self.detector.thin else {}
        examples = Counter(key for ids in taught.values() for key in ids)
        has_map = {key for key in self.detector.thin if _FEWEST_FOR_MAP <= examples[key] < len(taught)}
        return self.detector.trusted.intersection(self.state.classes) - has_map

    @classmethod
    def of(cls, model: PhotoModel) -> Finder:
        return cls(model.dataset.state, model.detector, model)

    def original(self, photos: Dataset, photo: int) -> Original:
        """Return a photo's picture, to be decoded large enough for the detector and for outlines."""
        heads = self.detector.heads if self.detector else ()
        zoom = 2 * max((Tiling((1, 1), head.level).zoom for head in heads), default=0)
        return Original(_tiles(photos).store, photos.state.photos[photo], zoom, _TRACED_SIDE)

    def find_all(
        self, photos: Dataset, wanted: Sequence[int], classes: Callable[[int], Collection[int]]
    ) -> Iterator[tuple[int, Census | PhotoError]]:
        """Yield each `wanted` photo in order, with its census or the error that kept it from being read.

        `classes` gives what a photo is labelled or predicted as.
        """
        return self._each(
            photos, wanted, lambda one, jobs: self.find(photos, one, classes(one.photo.id), jobs)
        )

    def weigh(self, photos: Dataset, wanted: Sequence[int]) -> dict[bytes, dict[int, float]]:
        """Return how plainly the detector sees each class in these photos, for `Evidence.photos`."""
        keys = dict(zip(wanted, content_keys(photos.frames.only(wanted)), strict=True))
        weighed = self._each(photos, wanted if self.dense else (), functools.partial(self._weigh, photos))
        return {keys[photo]: seen for photo, seen in weighed if not isinstance(seen, PhotoError)}

    def can_search(self, state: State, photo: int, classes: Collection[int]) -> bool:
        """Return whether finding nothing in a photo would mean that it holds nothing."""
        drawn = bool(classes) and (
            self.model is not None or not any(self.state.classes[c].has_objects for c in classes)
        )
        return bool(self.dense) or drawn or state.is_checked(photo)

    def stamp(self, photos: Dataset, photo: int, classes: Collection[int]) -> int:
        """Return a hash of all that a search of a photo depends on. It is valid only within one run."""
        state, mapped = photos.state, self._shaped or self.mapped.intersection(classes)
        maps = self.model.revision if self.model and mapped else 0
        own = state.objects.get(photo), state.checked.get(photo), state.labels.get(photo)
        sought = self.dense.union(self.mapped).intersection(classes)
        return hash((self._basis, photos.frames.digests[photo], own, sought, maps))

    @cached_property
    def _basis(self) -> int:
        classes = tuple(
            (known.id, known.cutoff, known.host, known.solitary) for known in self.state.classes.values()
        )
        settings = self.state.settings
        return hash((self.detector and self.detector.key, classes, settings.features, settings.focus))

    def find(self, photos: Dataset, original: Original, classes: Collection[int], jobs: int = 1) -> Census:
        """Return the census of one of the indexed `photos`, which is labelled or predicted as `classes`."""
        key, state, detector = original.photo.id, photos.state, self.detector
        stored, checked = state.objects.get(key, ()), state.checked.get(key, ())
        searched = not is_checked(WHOLE_PHOTO, checked)
        drawn = self.mapped.intersection(classes)
        begun = {one.class_id for one in stored if detector and one.class_id in detector.sizes}
        dense = self.dense | (begun - drawn)  # without a map, the first clicks find the others in their photo
        cutoffs = {c: self.state.classes[c].cutoff for c in dense | self.mapped if c in self.state.classes}
        candidates, evidence = list[Candidate](), None
        maps = functools.cache(lambda: self._maps(photos, key))
        if detector and searched and dense:
            responses = self._responses(photos, original, dense, jobs)
            sought, shaped = {c: cutoffs[c] for c in dense & cutoffs.keys()}, self._shaped
            candidates = from_responses(
                detector, responses, sought, lambda c: maps().painting(c) if c in shaped else None
            )
            evidence = None if self._taught(photos, key) else self._evidence(responses)
        for c in sorted(drawn) if searched else ():
            candidates += from_map(c, maps().painting(c), cutoffs[c])
        # A photo of a class has at least one of it. A guess of several classes says less than the detector.
        given = () if state.is_accepted(key) else [label.class_id for label in state.labels.get(key, ())]
        sure = set(classes) - (dense - set(given) if self.state.settings.multi_label else set())
        owed = {c for c in sure if cutoffs.get(c, 1) <= USUAL_CUTOFF and not checked}
        for c in sorted((owed & self._shaped) - {one.peak.class_id for one in candidates}):
            best = from_map(c, maps().painting(c), cutoffs[c])[
                :1
            ]  # the detector doubts it, and so it stays faint
            candidates += [one._replace(peak=one.peak._replace(score=LEAST_CONFIDENCE)) for one in best]
        if candidates and (parts := photos.analysis(key).parts).is_cut:
            candidates = [one for one in candidates if parts.part_at(*one.peak.spot[:2]) is not None]
        if any(state.classes[c].solitary for c in given):  # a person has seen nothing in it
            candidates = [one for one in candidates if one.peak.class_id == self.state.host()]
        found, doubt = [], 0.0
        for peak, claim, sized in candidates:
            checkpoint()
            first, owed = peak.class_id in owed, owed - {peak.class_id}
            if not is_checked(Spot(*peak.spot[:2]), checked):
                doubt += min(peak.score, 1 - peak.score)
                if first or peak.score >= cutoffs[peak.class_id]:
                    found.append(_found(original.pixels, peak, claim(), sized=sized))
        known = bool(stored or checked) or self.can_search(state, key, classes)
        census = self._settle(original, stored, found)
        return replace(census, doubt=doubt, evidence=evidence, basis=(stored, checked), searched=known)

    @cached_property
    def _shaped(self) -> frozenset[int]:
        """The detector's classes whose maps are worth using, since some examples have them and some not."""
        examples = set(self.model.dataset.examples.values()) if self.model else ()
        return frozenset(key for key in self.dense if {key in ids for ids in examples} == {True, False})

    def _maps(self, photos: Dataset, photo: int) -> Maps:
        assert self.model is not None
        is_own = photos.state.photos[photo] == self.model.dataset.state.photos.get(photo)
        return self.model.maps(photos.analysis(photo), photo if is_own else None)

    def _weigh(self, photos: Dataset, original: Original, jobs: int) -> dict[int, float]:
        """Return one photo's evidence, by class.

        A photo that taught the detector is held out. It has no evidence if too few photos are checked for
        that.
        """
        if not (self.detector and self._taught(photos, original.photo.id)):
            return self._evidence(self._responses(photos, original, self.dense, jobs))
        fold = self.detector.folds.get(original.photo.id)
        return (
            {} if fold is None else self._evidence(self._responses(photos, original, self.dense, jobs, fold))
        )

    def _each(
        self, photos: Dataset, wanted: Sequence[int], work: Callable[[Original, int], Result]
    ) -> Iterator[tuple[int, Result | PhotoError]]:
        """Yield each photo with the result of `work` on it, or its `PhotoError`, and report the progress.

        Small photos are worked on in parallel. A large one goes alone, with its tiles in parallel.
        """

        def attempt(photo: int, jobs: int = 1) -> tuple[int, Result | PhotoError]:
            try:
                return photo, work(self.original(photos, photo), jobs)
            except PhotoError as error:
                return photo, error

        done, jobs = 0, _tiles(photos).jobs
        for large, run in itertools.groupby(wanted, lambda photo: self._is_large(photos, photo)):
            for outcome in run if large else parallel_map(attempt, run, jobs):
                with stage(done / len(wanted), (done := done + 1) / len(wanted)):
                    result = attempt(outcome, jobs) if isinstance(outcome, int) else outcome
                yield result

    def _taught(self, photos: Dataset, photo: int) -> bool:
        source = self.detector.taught.get(photo) if self.detector else None
        return source is not None and source.photo.digest == photos.state.photos[photo].digest

    def _responses(
        self, photos: Dataset, original: Original, classes: frozenset[int], jobs: int, fold: int | None = None
    ) -> dict[Head, Floats]:
        if (detector := self.detector) is None:
            return {}
        heads = [head for head in detector.heads if not classes.isdisjoint(head.class_ids)]
        return {head: detector.respond(head, original, _tiles(photos), jobs, fold) for head in heads}

    def _evidence(self, responses: dict[Head, Floats]) -> dict[int, float]:
        thresholds = self.detector.thresholds if self.detector else {}
        ratios = {
            key: float(response[..., column].max()) / thresholds[key]
            for head, response in responses.items()
            for column, key in enumerate(head.class_ids)
            if key in self.dense
        }
        return {
            key: min(max(math.log(max(r, 1e-6)), -_MOST_EVIDENCE), _MOST_EVIDENCE)
            for key, r in ratios.items()
        }

    def _settle(self, original: Original, stored: Iterable[Object], found: list[Object]) -> Census:
        """Give the stored objects the boxes and outlines that they lack, and make the census.

        A find is dropped if a stored object or a rejection is on the same thing.
        """
        completed, taken, sizes = {}, [], self.detector.sizes if self.detector else {}
        for one in stored:
            checkpoint()
            boxed, whole = bool(one.width and one.height), None
            if not boxed and one.class_id not in sizes:  # a click means the piece of the map that it is in
                whole = next(
                    (f for f in found if f.class_id == one.class_id and f.spot.holds(one.spot)), None
                )
            side = sizes.get(one.class_id, _CLICKED_SIZE * math.prod(original.size) ** 0.5)
            spot = one.spot if boxed else Spot(one.x, one.y, *(side / length for length in original.size))
            if whole:
                found.remove(whole)
                completed[one] = one.with_outline(whole.outline)
            elif one.present:
                outline = one.outline or _trace(original.pixels, box_claim(spot, exact=boxed))
                box = spot if boxed else Spot.between(*spot.edges)
                completed[one] = replace(one.at(box), outline=outline)
            taken.append(Peak(one.class_id, spot, 1.0))
        peaks = {Peak(one.class_id, one.spot, one.confidence or 0): one for one in found}
        left = [peaks[peak] for peak in suppress(list(peaks), taken, among_themselves=False)]
        return Census(original.size, {old: new for old, new in completed.items() if old.present}, left)

    def _is_large(self, photos: Dataset, photo: int) -> bool:
        try:
            size = _tiles(photos).store.size(photos.state.photos[photo])
        except PhotoError:
            return False
        tiles = [
            len(Tiling(size, level)) for level in (self.detector.levels(self.dense) if self.detector else ())
        ]
        return max(tiles, default=0) > _FEW_TILES or math.prod(size) > _FEW_PIXELS


def objects_in_map(class_id: int, painting: Painting, picture: Pixels) -> list[Object]:
    """Return the outlined objects that one class's map shows, the plainest first. A dark map shows none."""
    candidates = from_map(class_id, painting, USUAL_CUTOFF) if painting.values.max() >= _PLAIN else []
    shown = [one for one in candidates if one is candidates[0] or one.peak.score >= USUAL_CUTOFF]
    return [_found(picture, peak, claim(), sized=sized) for peak, claim, sized in shown]


def _tiles(photos: Dataset) -> TileStore:
    assert photos.tiles is not None
    return photos.tiles


def _found(picture: Pixels, peak: Peak, claim: Claim, *, sized: bool) -> Object:
    """Make a found object from a peak, and trace its outline. Its box holds that outline.

    If `sized`, the detector's own box is kept and only grown, since it follows how the person draws boxes.
    """
    box = Spot.between(*peak.spot.edges)
    one = Object(peak.class_id, box.x, box.y, source=Source.FOUND, confidence=round(peak.score, 4)).at(box)
    if not (outline := _trace(picture, claim)):
        return one
    outlined = one.with_outline(outline)
    if not sized:
        return outlined
    corners = np.array([box.edges, outlined.spot.edges])
    return outlined.at(Spot.between(*corners.min(axis=0)[:2], *corners.max(axis=0)[2:]))


def _trace(picture: Pixels, claim: Claim) -> bytes:
    return pack_outline(*features.trace(picture, *claim))
