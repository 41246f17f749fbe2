"""What the stack needs of a scorer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Protocol, Self

from milstudio.arrays import Floats
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.reasons import Reasons
from milstudio.store import Frames


class Scorer(Protocol):
    """One way to judge a photo. It never changes, so any thread may use it.

    Its scores have a column for each labelled class, by rising id. At 0, a class is as likely there as not.
    """

    #: Whether a quick fit may keep it as it was, because one label barely moves it and an update is slow.
    can_wait: ClassVar[bool] = False

    dataset: Dataset  # that it has learned

    @classmethod
    def fit(cls, dataset: Dataset, before: Self | None) -> Self | None:
        """Return None if it has no part in this dataset's method. `before` only saves work."""

    @property
    def title(self) -> str:
        """What it looks at and by which method, for the window."""

    @property
    def slope(self) -> float:
        """What usually turns its scores into logits, until the labels say more."""

    @property
    def overlap(self) -> float:
        """The share of the other scorers' slopes that it takes over, since it sees much the same."""
        return 0.0

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        """Number a `block` that will be scored again, so that work on it can be kept."""

    def held_out(self, photos: Sequence[int]) -> Floats:
        """The scores of some examples, each without the help of its burst."""

    def explain(self, reasons: Reasons, frames: Frames, share: float) -> Reasons:
        """Add what the scores of one photo rest on. It had this `share` of the say."""
        return reasons
