"""A snapshot of what there is to learn from."""

from __future__ import annotations

import hashlib
import itertools
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from milstudio import learners
from milstudio.arrays import Bools, Floats, Ints, Pixels
from milstudio.features import Analysis
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.objects.census import Evidence
from milstudio.models.sorting.space import SPACE_SAMPLE, CollectionSpace
from milstudio.models.words.prompts import Words, class_prompts
from milstudio.project import Label, Object, Origin, Settings, State, object_fields
from milstudio.store import Frames, TileStore
from milstudio.work import cached_property

Ids = TypeVar("Ids", int, Ints)

#: Time and memory grow with the square of the examples, so no more than this many are used.
MOST_EXAMPLES = 2000
_RESERVED = 0.25  # of the examples: shared evenly by the classes, whoever labelled them
_MOST_MARKS = {False: (2000, 64), True: (200, 4)}  # photos, and marks on each; by whether objects are counted
_MOST_CORRECTED = 1000
SAMPLE = 1024  # photos that stand for a collection when names are set against it


@dataclass(frozen=True, eq=False)
class Dataset:
    """A snapshot of a project's labels, marks and settings, with the features of its photos.

    Nobody changes the state of a dataset, so a worker thread can keep it.
    """

    state: State
    frames: Frames  # the indexed photos
    analysis: Callable[[int], Analysis]  # gives an indexed photo's analysis; it may read the disk
    words: Words | None = None  # needed if the features have words
    thumbnail: Callable[[int], Pixels] | None = None  # it may read the disk; without it no burst is found
    saved_space: CollectionSpace | None = None  # of a saved model, whose collection is not at hand
    tiles: TileStore | None = None  # without it no object is found
    evidence: Evidence | None = None  # what the dense detector sees in the photos, for sorting

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @cached_property
    def labelled(self) -> dict[int, tuple[int, ...]]:
        """The class ids of each labelled photo that is indexed."""
        return {photo: ids for photo, ids in sorted(self.state.taught().items()) if photo in self.frames}

    @cached_property
    def examples(self) -> dict[int, tuple[int, ...]]:
        """The class ids of each labelled photo that is learned from.

        Past `MOST_EXAMPLES`, the labels made one by one and the marked photos come first, with a few of every
        class. The other labels fill up what is left, evenly over the classes.
        """
        labelled, labels, marks = self._without_quiet_frames(), self.state.labels, self.state.corrected()
        if len(labelled) <= MOST_EXAMPLES:
            return labelled
        by_hand = {p for p in labelled if p in marks or any(Origin.PERSON in label for label in labels[p])}
        reserved = max(1, int(_RESERVED * MOST_EXAMPLES) // len(set(labelled.values())))
        turns: Counter[tuple[int, ...]] = Counter()
        ranked = []
        for photo in sorted(labelled, key=lambda photo: (photo not in by_hand, scrambled(photo))):
            turns[labelled[photo]] += 1
            turn = turns[labelled[photo]]
            ranked.append((photo not in by_hand and turn > reserved, turn, photo))
        return {
            photo: labelled[photo] for photo in sorted(rank[2] for rank in sorted(ranked)[:MOST_EXAMPLES])
        }

    def _without_quiet_frames(self) -> dict[int, tuple[int, ...]]:
        """Return the labelled photos, without a fixed camera's frames in which nothing moved.

        A burst's label says only that some frame shows the class. So a still frame is left out if something
        moved in another frame with that label, unless it has marks.
        """
        labelled, state = self.labelled, self.state
        if not (state.survey.fixed and self.settings.finds_parts):
            return labelled
        asked = [
            p
            for p, ids in labelled.items()
            if p in state.bursts and all(state.classes[k].has_objects for k in ids)
        ]
        presence = dict(zip(asked, self.frames.only(asked).sightings("presence")[:, 0].tolist(), strict=True))
        shown = {(state.bursts[photo].burst, labelled[photo]) for photo in asked if presence[photo] > 0}
        quiet = {p for p in asked if presence[p] < 0 and (state.bursts[p].burst, labelled[p]) in shown}
        return {photo: ids for photo, ids in labelled.items() if photo not in quiet or state.lessons(photo)}

    @cached_property
    def marks(self) -> dict[int, tuple[Object, ...]]:
        """The stored objects that guide the sorting and the maps, by photo.

        Where objects are counted, a few of each photo's are enough.
        """
        lessons, (photos, each) = self.state.lessons, _MOST_MARKS[self.settings.counting]
        chosen = sorted(
            (p for p in self.state.corrected() if p in self.frames and lessons(p)), key=scrambled
        )[:photos]
        return {photo: lessons(photo)[:each] for photo in sorted(chosen)}

    @cached_property
    def corrected(self) -> list[int]:
        """The indexed photos that may teach the dense detector. Past a limit, the checked ones go first."""
        state = self.state
        photos = (photo for photo in state.corrected() if photo in self.frames)
        return sorted(sorted(photos, key=lambda p: (p not in state.checked, scrambled(p)))[:_MOST_CORRECTED])

    @cached_property
    def object_lesson(self) -> str | None:
        """A hash of all that the dense detector learns from, or None if there is nothing."""
        state, digest = self.state, hashlib.sha256()
        if not (self.settings.counting and any(map(state.lessons, self.corrected))):
            return None
        for photo in self.corrected:
            facts = self.frames.digests[photo], state.checked.get(photo), state.bursts.get(photo)
            digest.update(ascii((photo, facts, [*map(object_fields, state.lessons(photo))])).encode())
        barred = [key for key, known in state.classes.items() if not known.has_objects]
        digest.update(ascii((barred, self.settings.levels or ())).encode())
        return digest.hexdigest()

    @cached_property
    def class_ids(self) -> tuple[int, ...]:
        """The ids of the classes that have examples, in rising order."""
        return tuple(sorted({key for ids in self.examples.values() for key in ids}))

    @cached_property
    def prompts(self) -> dict[int, str]:
        """The text that stands for each named class. It is empty unless the method uses names."""
        return (
            class_prompts(self.state) if self.frames or (self.words and self.words.sample is not None) else {}
        )

    @cached_property
    def texts(self) -> dict[int, Floats]:
        """The embedding of each of the `prompts`, by class. A new prompt loads the text network."""
        return {key: self.words.embed(text) for key, text in self.prompts.items()} if self.words else {}

    @cached_property
    def known_ids(self) -> tuple[int, ...]:
        """The classes that can be predicted, by their examples or by their names."""
        return tuple(sorted({*self.class_ids, *self.prompts}))

    @property
    def name_only(self) -> tuple[int, ...]:
        """The classes that have a prompt and no example, and so are predicted by their name alone."""
        return tuple(sorted(self.prompts.keys() - set(self.class_ids)))

    @cached_property
    def sample(self) -> Frames:
        """A sample of indexed photos that stands for the collection.

        It follows `collection_sample`. While half of those photos or more await indexing, others fill in.
        """
        wanted = collection_sample(self.state)
        chosen = [photo for photo in wanted if photo in self.frames]
        if 2 * len(chosen) <= len(wanted):
            chosen = list(
                dict.fromkeys([*chosen, *itertools.islice(self.frames, sample_size(self.settings))])
            )
        return self.frames.only(chosen[: sample_size(self.settings)])

    @property
    def space(self) -> CollectionSpace:
        """The space in which photos are compared. Only features that have cells have one."""
        return self.saved_space or CollectionSpace.of(self._space_sample)

    @cached_property
    def _space_sample(self) -> Frames:
        first = [photo for photo in collection_sample(self.state)[:SPACE_SAMPLE] if photo in self.frames]
        enough = 2 * len(first) > min(len(self.sample), SPACE_SAMPLE)
        return self.frames.only(first if enough else itertools.islice(self.sample, SPACE_SAMPLE))

    @property
    def sample_embeddings(self) -> Floats:
        """The embeddings of the collection's sample, or of a saved model's: shape (photos, width)."""
        if self.words and self.words.sample is not None:
            return self.words.sample
        return self.sample.column("embedding")

    @cached_property
    def learns_sightings(self) -> bool:
        """Whether the model learns from what moved in fixed cameras' frames, since an example has that."""
        return self.settings.finds_parts and bool(self.frames.only(self.examples).sighted().any())

    @cached_property
    def sites(self) -> dict[int, str]:
        """The name of the site, or fixed camera, of each example that has one."""
        survey, photos = self.state.survey, self.state.photos
        return {photo: site for photo in self.examples if (site := survey.site_of(photos[photo]))}

    @cached_property
    def burst_groups(self) -> dict[int, int]:
        """A number for each example, equal for the frames of a burst and for copies."""
        return dict(zip(self.examples, Likeness(self, list(self.examples)).groups().tolist(), strict=True))

    @cached_property
    def site_groups(self) -> dict[int, int]:
        """A number for each example, equal for the photos of a site. Others are grouped by burst."""
        names = {photo: ascii(self.sites.get(photo, group)) for photo, group in self.burst_groups.items()}
        numbers: dict[str, int] = {}
        return {photo: numbers.setdefault(name, len(numbers)) for photo, name in names.items()}

    @cached_property
    def groups(self) -> dict[int, int]:
        """A number for each example, equal for those that the scorers hold out together.

        The groups are bursts, or sites if sightings are learned and half the classes, at least two, have
        examples at several sites. Held out by site, scenery earns a scorer no weight.
        """
        sites = {(key, site) for photo, site in self.sites.items() for key in self.examples[photo]}
        spread = sum(count > 1 for count in Counter(key for key, _ in sites).values())
        by_site = spread >= max(2, len(self.class_ids) / 2) and self.learns_sightings
        return self.site_groups if by_site else self.burst_groups

    @cached_property
    def training(self) -> learners.Training:
        """The examples' labels and `groups` in the learners' form. Its bags are empty."""
        return self.grouped(self.groups)

    def grouped(self, groups: Mapping[int, int]) -> learners.Training:
        """Return the examples' labels with these groups in the learners' form, with empty bags.

        `groups` must be in the order of the examples.
        """
        bags = [learners.Bag(np.empty((0, 0)), group=group) for group in groups.values()]
        return learners.Training().plus(bags, list(self.examples.values()), self.settings.multi_label)

    @cached_property
    def fair_rows(self) -> list[int]:
        """The indices of the examples, in an order in which the classes take turns.

        The order depends on the photos' features, so it is the same in a project and in its saved model.
        """
        keys = [row[:4].tobytes() for row in self.frames.only(self.examples).column("whole")]
        return learners.fair_order(keys, list(self.examples.values()), list(self.groups.values()))

    @property
    def only_background(self) -> bool:
        """Whether the background is the only class, so photos are judged only by how unusual they are."""
        return self.known_ids == (self.background,)

    def can_hold_out(self, photos: Sequence[int]) -> Bools:
        """Return, for each of these examples, whether all its classes have examples outside its group."""
        return np.array([photo in self._supported for photo in photos], bool)

    @cached_property
    def _supported(self) -> set[int]:
        return set(itertools.compress(self.examples, self.training.supported))

    @property
    def background(self) -> int | None:
        """The background class, if it has an example."""
        background = self.state.background()
        return background if background in self.class_ids else None

    @property
    def blank(self) -> int | None:
        """The class of the frames in which nothing has moved, if it has an example."""
        blank = self.state.blank()
        return blank if blank in self.class_ids else None

    @cached_property
    def lesson(self) -> tuple[object, ...]:
        """A value that is equal for datasets whose examples teach the same.

        It leaves out the settings themselves and the names of the classes.
        """
        stored = self.state.bursts
        bursts = Counter(stored[photo].burst for photo in self.examples if photo in stored)
        shared = [(p, stored[p].burst) for p in self.examples if p in stored and bursts[stored[p].burst] > 1]
        pictures = [self.frames.key(photo) for photo in (*self.examples, *self.marks)]
        sample = (
            []
            if self.saved_space or not self.settings.finds_parts
            else [*self._space_sample.digests.values()]
        )
        moving = (self.blank, self.sites) if self.learns_sightings else ()
        return self.background, self.examples, self.marks, shared, pictures, sample, *moving

    @cached_property
    def revision(self) -> int:
        """A hash that is equal for datasets that predict the same, also in another run of the program."""
        settings = self.settings
        names = (
            (self.prompts, self.state.background(), [*self.sample.digests.values()])
            if settings.uses_names
            else ()
        )
        objects = self.evidence.key if self.evidence and settings.weighs_objects else ""
        facts = ascii((settings.for_sorting, settings.features.key, self.lesson, names, objects))
        return int.from_bytes(hashlib.sha256(facts.encode()).digest()[:7])

    def stamp(self, photo: int) -> int:
        """Return a hash of all that a photo's prediction depends on, to tell when it is out of date."""
        return self.revision ^ zlib.crc32(self.frames.key(photo).encode())

    def with_settings(self, **changes: Any) -> Dataset:
        return replace(self, state=replace(self.state, settings=replace(self.settings, **changes)))

    def with_method(self, method: learners.Method) -> Dataset:
        return replace(self, state=replace(self.state, settings=self.settings.with_method(method)))

    def with_labels(self, classes: Mapping[int, Sequence[int]]) -> Dataset:
        """Return a copy with only these labels, as class ids by photo, and only those photos' marks."""
        labels = {photo: tuple(map(Label, ids)) for photo, ids in classes.items()}
        marks = {photo: marks for photo, marks in self.state.objects.items() if photo in labels}
        return replace(self, state=replace(self.state, labels=labels, objects=marks))


def sample_size(settings: Settings) -> int:
    """Return how many photos these settings need as a sample of the collection, which may be none."""
    return SAMPLE if settings.features.words else SPACE_SAMPLE if settings.features.feature_set.cells else 0


def collection_sample(state: State) -> list[int]:
    """Return the ids of a fixed, even sample of a folder's photos, whether they are indexed or not."""
    ids = np.array([photo.id for photo in state.own_photos()], int)
    return ids[np.argsort(scrambled(ids))[: sample_size(state.settings)]].tolist()


def sampling_note(labelled: int) -> str:
    """Return a note for a user who has more labels than are learned from, or else an empty string."""
    return f"learning from {MOST_EXAMPLES:,} of {labelled:,}" if labelled > MOST_EXAMPLES else ""


def scrambled(photo: Ids) -> Ids:
    """Return a sort key that shuffles photo ids in a fixed way.

    Since the order is fixed, one more label swaps at most one example.
    """
    return photo * 2654435761 % 2**32
