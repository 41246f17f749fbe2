"""Score a photo by how well SigLIP finds that it fits the names of the classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats, Ints
from milstudio.models.dataset import Dataset
from milstudio.models.predictions.decision import UNLIKE_ABOVE
from milstudio.models.sorting.scorer import Scorer
from milstudio.models.words.centres import ClassCentres
from milstudio.models.words.regression import NameRegression, embeddings_of, taught_embeddings
from milstudio.store import Frames
from milstudio.work import cached_property

_FOLDS = 5
_SLOPE = 0.35
_OVERLAP = (0.55, 0.82)  # where the labels bear out no name, and where they bear out every one
_SKILL = (0.2, 0.4)  # names count for nothing below the first, and in full above the second
_FAMILIAR = 5.0  # the score at which a name vouches for a photo. A bare scene gives "empty" about 3.5.


@dataclass(frozen=True, eq=False)
class NameScorer(Scorer):
    """A scorer that matches a photo's embedding with the names and the examples of the classes.

    It also knows the classes that have a name and no label, and `complete` gives them their share.
    """

    dataset: Dataset
    regression: NameRegression

    @classmethod
    def fit(cls, dataset: Dataset, before: NameScorer | None) -> NameScorer | None:
        return cls(dataset, NameRegression.of(dataset)) if dataset.settings.uses_names else None

    @property
    def title(self) -> str:
        return "Names (SigLIP)"

    @property
    def slope(self) -> float:
        return _SLOPE * self._credit

    @property
    def overlap(self) -> float:
        return self._credit * float(np.interp(self._centres.agreement, (0, 1), _OVERLAP))

    @property
    def trust(self) -> dict[int, float]:
        """How far each class's name is trusted, from 0 to 1."""
        trust = zip(self.dataset.known_ids, self.regression.trust.tolist(), strict=True)
        return {key: value for key, value in trust if key in self.dataset.prompts}

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        embeddings = embeddings_of(frames)
        return self._centres.logits(embeddings, self.regression.scores(embeddings))

    def held_out(self, photos: Sequence[int]) -> Floats:
        return self._held_out[1][self._rows(photos)]

    def complete(
        self, frames: Frames, learned: tuple[Floats, Floats] | None, held_out: bool
    ) -> tuple[Floats, Floats]:
        """Return the probabilities (photos, known classes) and the strangeness (photos,) of some photos.

        `learned` holds the same pair for the labelled classes alone, if the stack has given one. Each class
        without labels gets its share first, and the labelled ones divide the rest.
        """
        regression, embeddings = self.regression, embeddings_of(frames)
        scores = self._held_out[0][self._rows(list(frames))] if held_out else regression.scores(embeddings)
        table, strangeness = regression.probabilities(scores), UNLIKE_ABOVE + (_FAMILIAR - scores) / 2
        if learned:
            rest = 1 if regression.multi_label else table[:, regression.labelled].sum(axis=1, keepdims=True)
            table[:, regression.labelled] = rest * learned[0]
            by_name = UNLIKE_ABOVE + (_FAMILIAR - regression.trust * regression.names.scores(embeddings)) / 2
            strangeness = np.where(regression.labelled, np.minimum(by_name, learned[1][:, None]), strangeness)
        return table, strangeness[np.arange(len(table)), table.argmax(axis=1)]

    @cached_property
    def _centres(self) -> ClassCentres:
        return ClassCentres.fit(self.regression, *taught_embeddings(self.dataset))

    @cached_property
    def _credit(self) -> float:
        """A factor from 0 to 1 on this scorer's weight, by its skill on held-out examples.

        Names that tell nothing would still get some weight by chance, and blur what the other scorers see.
        """
        usable = self.dataset.can_hold_out(list(self.dataset.examples))
        members = taught_embeddings(self.dataset)[1][:, self.regression.labelled]
        return float(np.interp(_skill(self._held_out[2][usable], members[usable]), _SKILL, (0, 1)))

    @cached_property
    def _held_out(self) -> list[Floats]:
        """Three tables with a row for each example, from fits without that example's fold.

        They hold the regression's scores, the logits, and the learned part of the logits.
        """
        (embeddings, members), whole, folds = taught_embeddings(self.dataset), self.regression, self._folds()

        def judge(regression: NameRegression, centres: ClassCentres, rows: Floats) -> list[Floats]:
            scores = regression.scores(rows)
            return [scores, centres.logits(rows, scores), centres.learned_logits(rows, scores)]

        tables = judge(whole, self._centres, embeddings)
        for fold in np.unique(folds[folds >= 0]):
            out, rest = folds == fold, (embeddings[folds != fold], members[folds != fold])
            other = NameRegression.fit(whole.names, *rest, whole.multi_label)
            complete = (
                other.labelled.sum() == whole.labelled.sum()
            )  # with several labels, a fold may hold a class
            found = judge(
                other, ClassCentres.fit(other, *rest) if complete else self._centres, embeddings[out]
            )
            for table, rows in zip(tables, found, strict=True):
                table[out] = rows
        return tables

    def _folds(self) -> Ints:
        """Return each example's fold, or -1 if it cannot be held out.

        The groups of each class are dealt to the folds in turn.
        """
        examples = self.dataset.examples
        _, first, groups = np.unique([*self.dataset.groups.values()], return_index=True, return_inverse=True)
        classes = np.array([ids[0] for ids in examples.values()])
        folds = np.argsort(np.lexsort((first, classes[first])))[groups] % _FOLDS
        return np.where(np.isin(groups, groups[~self.dataset.can_hold_out(list(examples))]), -1, folds)

    def _rows(self, photos: Sequence[int]) -> list[int]:
        place = {photo: row for row, photo in enumerate(self.dataset.examples)}
        return [place[photo] for photo in photos]


def _skill(scores: Floats, members: Bools) -> float:
    """Return the share of the doubt about held-out examples that their scores remove, at the best slope."""
    rows, classes = np.nonzero(members)
    rivals = ~members[rows] | (np.arange(members.shape[1]) == classes[:, None])
    counts, gains = rivals.sum(axis=1), []
    for slope in np.geomspace(0.1, 2.5, 8):
        chances = scipy.special.softmax(np.where(rivals, slope * scores[rows], -np.inf), axis=1)
        gains.append(np.log(0.98 * counts * chances[np.arange(len(rows)), classes] + 0.02).sum())
    assumed = 3 * np.log(members.shape[1])  # three examples of middling skill
    return float((max(gains) + assumed / 2) / (np.log(counts).sum() + assumed))
