"""Measure the error of what was accepted in bulk, on a random sample that a person checks."""

import random
from collections.abc import Collection
from dataclasses import dataclass

import scipy

from milstudio.project import State

SAMPLE = 30  # photos that are drawn at a time


@dataclass(frozen=True)
class Measure:
    """The result of a spot check so far: how many photos were checked, and how many of those were wrong."""

    checked: int
    wrong: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the share of labels that are wrong."""
        found = scipy.stats.binomtest(self.wrong, self.checked).proportion_ci(method="wilson")
        return found.low, found.high


class SpotCheck:
    """A random sample of the photos that were accepted in bulk, for a person to check."""

    def __init__(self, state: State, accepted: Collection[int]) -> None:
        """Draw the first sample from `accepted`, which should hold one photo for each stacked burst."""
        self._order = random.sample(list(accepted), len(accepted))
        self._classes = {photo: _classes(state, photo) for photo in self._order}
        self.total, self.sample = len(self._order), self._order[:SAMPLE]

    def draw_more(self) -> None:
        self.sample = self._order[: len(self.sample) + SAMPLE]

    def measure(self, state: State) -> Measure:
        """Count the sample's photos that have been checked, and those that were wrong.

        A photo is checked once its label is no longer an accepted one, and wrong if its classes have changed.
        """
        checked = [photo for photo in self.sample if not state.is_accepted(photo)]
        return Measure(len(checked), sum(_classes(state, photo) != self._classes[photo] for photo in checked))


def _classes(state: State, photo: int) -> set[int]:
    return {label.class_id for label in state.labels.get(photo, ())}
