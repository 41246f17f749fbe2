"""The interface of a scorer, as the stack that combines the scorers uses it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Protocol, Self

from milstudio.arrays import Floats
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.reasons import Reasons
from milstudio.store import Frames


class Scorer(Protocol):
    """One way to judge a photo. It never changes, so any thread may use it.

    Its scores have shape (photos, labelled classes), with the classes by rising id. At 0, a class is as
    likely there as not.
    """

    #: Whether a quick fit may keep it as it was, because one label barely moves it and an update is slow.
    can_wait: ClassVar[bool] = False

    dataset: Dataset  # the one that it was fitted to

    @classmethod
    def fit(cls, dataset: Dataset, before: Self | None) -> Self | None:
        """Fit a scorer to the dataset, or return None if it has no part in the dataset's method.

        An earlier scorer, `before`, only saves work.
        """

    @property
    def title(self) -> str:
        """A name for the window, which says what the scorer looks at and by which method."""

    @property
    def slope(self) -> float:
        """The factor that usually turns its scores into logits, until the labels say more."""

    @property
    def overlap(self) -> float:
        """The share of the other scorers' slopes that it takes over, since it sees much the same."""
        return 0.0

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        """Score some photos. Number a `block` that will be scored again, so work on it can be kept."""

    def held_out(self, photos: Sequence[int]) -> Floats:
        """Score some examples, each without the help of its group: its burst or its site."""

    def explain(self, reasons: Reasons, frames: Frames, share: float) -> Reasons:
        """Add to `reasons` what one photo's scores rest on. `share` is this scorer's part in them."""
        return reasons
