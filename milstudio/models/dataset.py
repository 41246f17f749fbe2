"""A snapshot of what there is to learn from. Quick to import."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from milstudio.features.regions import Regions
from milstudio.project.records import Settings
from milstudio.project.state import State

#: Time and memory grow with the square of the examples, so no more than this many are used.
MOST_EXAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Nobody changes the state or the regions of a lesson, so a worker can keep it."""

    state: State
    regions: Mapping[int, Regions]

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @cached_property
    def labelled(self) -> dict[int, tuple[int, ...]]:
        """The class ids of each labelled photo that is indexed."""
        return {photo: ids for photo, ids in sorted(self.state.taught().items()) if photo in self.regions}

    @cached_property
    def examples(self) -> dict[int, tuple[int, ...]]:
        """The labelled photos to train on: all, or equally many of each class that has enough."""
        if len(self.labelled) <= MOST_EXAMPLES:
            return self.labelled
        turns: dict[tuple[int, ...], int] = defaultdict(int)
        ranked = []
        for photo in sorted(self.labelled, key=_shuffled):
            turns[self.labelled[photo]] += 1
            ranked.append((turns[self.labelled[photo]], photo))
        return {photo: self.labelled[photo] for photo in sorted(p for _, p in sorted(ranked)[:MOST_EXAMPLES])}

    @property
    def class_ids(self) -> list[int]:
        return sorted({key for ids in self.examples.values() for key in ids})


def _shuffled(photo: int) -> int:
    """A fixed scrambling, so that one more label swaps at most one example."""
    return photo * 2654435761 % 2**32
