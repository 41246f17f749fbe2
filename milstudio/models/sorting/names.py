"""Sort photos by names and labels together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.features import Regions
from milstudio.models.dataset import Dataset
from milstudio.models.predictions.decision import UNLIKE_ABOVE
from milstudio.models.predictions.table import FEWEST_CLASSES
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.whole import Classifier, PhotoBlock, at_rows
from milstudio.models.words.centres import Mixture, WordEvidence
from milstudio.models.words.regression import WordView, embeddings_of, taught_embeddings
from milstudio.project import Settings

_FOLDS = 5
_FEW = 200  # examples, which are held out as quickly as a screen of photos is scored
_FAMILIAR = 5.0  # the score at which a name vouches for a photo. A bare scene gives "empty" about 3.5.


@dataclass(frozen=True, eq=False)
class WordClassifier:
    """Never changed. Its scores are the probability of each known class, and then the strangeness.

    The word view gives each class without labels its share. The labelled ones divide the rest.
    """

    dataset: Dataset
    taught: Classifier | None  # what the labels teach without words
    view: WordView
    mixture: Mixture | None  # None with fewer than two labelled classes
    settled: bool

    @classmethod
    def fit(
        cls, dataset: Dataset, taught: Classifier | None, before: WordClassifier | None, *, quickly: bool
    ) -> WordClassifier:
        same = before and (before.taught, before.dataset.revision) == (taught, dataset.revision)
        if before and same and (quickly or before.settled):
            return before
        made = cls(dataset, taught, WordView.of(dataset), None, taught is None or taught.settled)
        if len(dataset.class_ids) < FEWEST_CLASSES:
            return made
        close = before and before.suits(dataset.settings) and before.dataset.class_ids == dataset.class_ids
        if before and close and quickly and len(dataset.examples) > _FEW:
            return replace(made, mixture=before.mixture, settled=False)
        return replace(made, mixture=made._mixture())

    @property
    def class_ids(self) -> tuple[int, ...]:
        return self.dataset.known_ids

    @property
    def trust(self) -> dict[int, float]:
        """How far each class's name is trusted, from 0 to 1."""
        trust = zip(self.class_ids, self.view.trust.tolist(), strict=True)
        return {key: value for key, value in trust if key in self.dataset.prompts}

    def suits(self, settings: Settings) -> bool:
        plain = settings.with_words(False)
        return settings.features.words and (self.taught is None or self.taught.suits(plain))

    def probabilities(self, scores: Floats) -> Floats:
        return scores[:, :-1]

    def strangeness(self, scores: Floats) -> Floats:
        return scores[:, -1]

    def scores(self, regions: Sequence[Regions]) -> Floats:
        learned = self.taught.scores(regions) if self.taught and self.mixture else None
        return self._combined(embeddings_of(regions), learned)

    def block_scores(self, block: PhotoBlock, rows: Ints | None = None) -> Floats:
        learned = self.taught.block_scores(block, rows) if self.taught and self.mixture else None
        return self._combined(embeddings_of(at_rows(block.regions, rows)), learned)

    def held_out_scores(self, photos: Sequence[int]) -> Floats:
        place = {photo: row for row, photo in enumerate(self.dataset.examples)}
        embeddings = embeddings_of([self.dataset.regions[photo] for photo in photos])
        learned = self.taught.held_out_scores(photos) if self.taught and self.mixture else None
        rows = [place[photo] for photo in photos]
        return self._combined(embeddings, learned, [table[rows] for table in self._held_out] if rows else ())

    def can_hold_out(self, photos: Sequence[int]) -> Bools:
        return self.taught.can_hold_out(photos) if self.taught else np.zeros(len(photos), bool)

    def explain(self, photo: int, regions: Regions) -> Reasons:
        """The examples and residuals are the learner's. The probabilities are those that it all comes to."""
        reasons = self.taught.explain(photo, regions) if self.taught else Reasons({}, False, False)
        scores = self.held_out_scores([photo]) if reasons.held_out else self.scores([regions])
        table = dict(zip(self.class_ids, self.probabilities(scores)[0].tolist(), strict=True))
        by_name = max(table, key=table.__getitem__) in self.dataset.name_only
        return replace(reasons, scores=table, by_name=by_name)

    def kernel(self) -> tuple[Floats, Ints]:
        return self.taught.kernel() if self.taught else (np.zeros((0, 0)), np.zeros(0, int))

    @cached_property
    def _evidence(self) -> WordEvidence:
        return WordEvidence.fit(self.view, *taught_embeddings(self.dataset))

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats]:
        """The view's scores and the evidence's logits for each example, from fits without its fold."""
        (embeddings, members), view, folds = taught_embeddings(self.dataset), self.view, self._folds()
        scores = view.scores(embeddings)
        logits = self._evidence.logits(embeddings, scores)
        for fold in np.unique(folds[folds >= 0]):
            out, rest = folds == fold, (embeddings[folds != fold], members[folds != fold])
            other = WordView.fit(view.names, *rest, view.multi_label)
            scores[out] = other.scores(embeddings[out])
            if (
                other.labelled.sum() == view.labelled.sum()
            ):  # with several labels, a fold may hold a whole class
                logits[out] = WordEvidence.fit(other, *rest).logits(embeddings[out], scores[out])
            else:
                logits[out] = self._evidence.logits(embeddings[out], scores[out])
        return scores, logits

    def _folds(self) -> Ints:
        """A class's bursts are dealt to the folds in turn. Those that cannot be held out get -1."""
        assert self.taught is not None
        examples, known = self.dataset.examples, self.taught.whole.groups
        _, first, groups = np.unique([known[p] for p in examples], return_index=True, return_inverse=True)
        classes = np.array([ids[0] for ids in examples.values()])
        folds = np.argsort(np.lexsort((first, classes[first])))[groups] % _FOLDS
        return np.where(np.isin(groups, groups[~self.can_hold_out(list(examples))]), -1, folds)

    def _mixture(self) -> Mixture:
        assert self.taught is not None
        photos = list(self.dataset.examples)
        judged = self.can_hold_out(photos)
        logits = self._with_learner(self.taught.held_out_scores(photos), self._held_out[1])
        members = taught_embeddings(self.dataset)[1][:, self.view.labelled]
        return Mixture.fit(logits[judged], members[judged], self._evidence)

    def _with_learner(self, learned: Floats, logits: Floats) -> Floats:
        assert self.taught is not None
        calibration = self.taught.calibration
        return np.dstack([calibration.slope * (learned - calibration.offsets), logits])

    def _combined(
        self, embeddings: Floats, learned: Floats | None, held_out: Sequence[Floats] = ()
    ) -> Floats:
        view, rows = self.view, np.arange(len(embeddings))
        scores = held_out[0] if held_out else view.scores(embeddings)
        table, strangeness = view.probabilities(scores), UNLIKE_ABOVE + (_FAMILIAR - scores) / 2
        if self.taught and self.mixture and learned is not None:
            logits = held_out[1] if held_out else self._evidence.logits(embeddings, scores)
            mixed = self.mixture.probabilities(self._with_learner(learned, logits))
            if not view.multi_label:
                mixed *= table[:, view.labelled].sum(axis=1, keepdims=True)
            table[:, view.labelled] = mixed
            by_name = UNLIKE_ABOVE + (_FAMILIAR - view.trust * view.names.scores(embeddings)) / 2
            either = np.minimum(by_name, self.taught.strangeness(learned)[:, None])
            strangeness = np.where(view.labelled, either, strangeness)
        if view.multi_label and (background := view.names.background).any():
            table[:, background] = (1 - table[:, ~background]).prod(axis=1, keepdims=True)
        return np.column_stack([table, strangeness[rows, table.argmax(axis=1)]])
