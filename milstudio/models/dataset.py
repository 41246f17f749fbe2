"""A snapshot of what there is to learn from."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from milstudio.arrays import Floats, Pixels
from milstudio.features import Analysis, Cells, Regions
from milstudio.models.words.prompts import Words, class_prompts
from milstudio.project import Label, Origin, RegionMark, Settings, State

#: Time and memory grow with the square of the examples, so no more than this many are used.
MOST_EXAMPLES = 2000
_RESERVED = 0.25  # of the examples: shared evenly by the classes, whoever labelled them
SAMPLE = 1024  # photos that stand for a collection when names are set against it


@dataclass(frozen=True, eq=False)
class Dataset:
    """Nobody changes the state or the regions of a dataset, so a worker can keep it."""

    state: State
    regions: Mapping[int, Regions]
    analysis: Callable[[int], Analysis]  # of an indexed photo; it may read the disk
    words: Words | None = None  # needed if the features have words
    thumbnail: Callable[[int], Pixels] | None = None  # it may read the disk; without it no burst is found

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @cached_property
    def labelled(self) -> dict[int, tuple[int, ...]]:
        """The class ids of each labelled photo that is indexed."""
        return {photo: ids for photo, ids in sorted(self.state.taught().items()) if photo in self.regions}

    @cached_property
    def examples(self) -> dict[int, tuple[int, ...]]:
        """The labelled photos to learn from.

        Past the limit, the labels made one by one and the marked photos come first, with a few of
        every class. The other labels fill up what is left, evenly over the classes.
        """
        labelled, labels, marks = self.labelled, self.state.labels, self.state.marks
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

    @cached_property
    def marks(self) -> dict[int, tuple[RegionMark, ...]]:
        """Those on indexed photos."""
        return {photo: marks for photo, marks in sorted(self.state.marks.items()) if photo in self.regions}

    @cached_property
    def class_ids(self) -> tuple[int, ...]:
        """Those with examples."""
        return tuple(sorted({key for ids in self.examples.values() for key in ids}))

    @cached_property
    def prompts(self) -> dict[int, str]:
        """The text of each class that has a name, if the features have words."""
        return (
            class_prompts(self.state)
            if self.regions or (self.words and self.words.sample is not None)
            else {}
        )

    @cached_property
    def texts(self) -> dict[int, Floats]:
        """The embeddings of the `prompts`. New ones load the text tower."""
        return {key: self.words.embed(text) for key, text in self.prompts.items()} if self.words else {}

    @cached_property
    def known_ids(self) -> tuple[int, ...]:
        """The classes that can be predicted, by their examples or by their names."""
        return tuple(sorted({*self.class_ids, *self.prompts}))

    @property
    def name_only(self) -> tuple[int, ...]:
        return tuple(sorted(self.prompts.keys() - set(self.class_ids)))

    @cached_property
    def sample(self) -> tuple[int, ...]:
        """The indexed photos that stand for the collection."""
        chosen = [photo for photo in collection_sample(self.state) if photo in self.regions]
        return tuple(chosen or sorted(self.regions)[:SAMPLE])

    @property
    def sample_embeddings(self) -> Floats:
        if self.words and self.words.sample is not None:
            return self.words.sample
        return np.array([self.regions[photo].embedding for photo in self.sample])

    @cached_property
    def without_words(self) -> "Dataset":
        return (
            self.with_settings(features=self.settings.features.without_words)
            if self.settings.features.words
            else self
        )

    @cached_property
    def fine_bags(self) -> dict[int, Cells]:
        """The cells of the examples and of the marked photos, if their features have any."""
        return {photo: cells for photo in self.examples | self.marks if (cells := self.regions[photo].cells)}

    @property
    def background(self) -> int | None:
        """The background class, if it has an example."""
        background = self.state.background()
        return background if background in self.class_ids else None

    @cached_property
    def revision(self) -> int:
        """Equal for datasets that teach the same, whatever else has changed in their project."""
        pictures = tuple(self.state.photos[photo].digest for photo in (*self.examples, *self.marks))
        return hash(
            (
                self.settings,
                self.background,
                tuple(self.examples.items()),
                tuple(self.marks.items()),
                pictures,
                self._of_words() if self.settings.features.words else None,
            )
        )

    def with_settings(self, **changes: Any) -> "Dataset":
        return replace(self, state=replace(self.state, settings=replace(self.settings, **changes)))

    def with_labels(self, classes: Mapping[int, Sequence[int]]) -> "Dataset":
        """With these labels alone, and the marks on their photos."""
        labels = {photo: tuple(map(Label, ids)) for photo, ids in classes.items()}
        marks = {photo: marks for photo, marks in self.state.marks.items() if photo in labels}
        return replace(self, state=replace(self.state, labels=labels, marks=marks))

    def _of_words(self) -> tuple[object, ...]:
        pictures = tuple(self.state.photos[photo].digest for photo in self.sample)
        return tuple(self.prompts.items()), self.state.background(), pictures


def collection_sample(state: State) -> list[int]:
    """Spread evenly over a folder's photos, whether they are indexed or not."""
    return heapq.nsmallest(SAMPLE, (photo.id for photo in state.own_photos()), key=scrambled)


def sampling_note(labelled: int) -> str:
    """What to tell a user who has more labels than are learned from; else nothing."""
    return f"learning from {MOST_EXAMPLES:,} of {labelled:,}" if labelled > MOST_EXAMPLES else ""


def scrambled(photo: int) -> int:
    """A fixed scrambling, so that one more label swaps at most one example."""
    return photo * 2654435761 % 2**32
