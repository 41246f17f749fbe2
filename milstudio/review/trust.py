"""What accepting predictions is worth, class by class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats
from milstudio.models import Batch, Bursts, Dataset, Evaluation, Predictions
from milstudio.project import BurstMode

USUAL_AIM = 0.9
THRESHOLDS = tuple(percent / 100 for percent in range(50, 100))
_RISK = 0.025  # that a promise is not kept
_LEAST_TESTS = 3  # for a threshold to be suggested
_PRIOR_TESTS = 4  # what the learner's own confidence is worth beside the tests
_MOST_PRIOR = 0.9  # few labels cannot show more, however sure the learner is


@dataclass(frozen=True)
class Promise:
    """Of the unlabelled photos that are predicted as one class above a threshold.

    Its interval reaches up to 100%, since people label the hard photos and the rest often do better.
    """

    photos: int
    right: float  # the share that is expected to be
    least: float  # the share that is reached 39 times in 40
    tested: float  # labels, where a burst counts once
    tested_right: float

    @property
    def wrong(self) -> tuple[int, int]:
        """In photos: the expected number and the most."""
        return round(self.photos * (1 - self.right)), round(self.photos * (1 - self.least))


class Trust:
    """Carries what held-out labels have shown over to the predictions of the unlabelled photos."""

    def __init__(
        self, dataset: Dataset, evaluation: Evaluation, predictions: Predictions, bursts: Bursts
    ) -> None:
        """The `predictions` must come from the labels that were tested."""
        state, report = dataset.state, evaluation.report
        self.class_ids = predictions.class_ids
        own = (state.photos[photo] for photo in evaluation.photos if not state.photos[photo].borrowed)
        vouched = set(map(state.survey.site_of, own))
        tested, held_out = [evaluation.photos[row] for row in report.bags], Predictions(state)
        held_out.update(
            Batch(tested, tuple(report.classes.tolist()), report.probabilities, np.zeros(len(tested)))
        )
        held_out.share(bursts if state.settings.bursts is BurstMode.SHARED else Bursts())
        self._tests, self._truth = held_out.decide(tested), report.truth
        # What a model's own photos show of it says nothing of this folder, nor one site's labels of another.
        self._test_weights = _shares(bursts, tested) * [not state.photos[photo].borrowed for photo in tested]
        # A photo that awaits new features may still show what the old ones predicted.
        sites = {
            p.id: state.survey.site_of(p)
            for p in state.own_photos()
            if p.id in dataset.frames and p.id not in state.labels
        }
        self._photos = [photo for photo, site in sites.items() if site in vouched]
        #: The sites that have no label, and so no promise. None stands for a folder without sites.
        self.unvouched = Counter(site for site in sites.values() if site not in vouched)
        self._open, self._weights = predictions.decide(self._photos), _shares(bursts, self._photos)

    def promise(self, class_id: int, threshold: float) -> Promise:
        """The share that is right has a beta distribution, and the photos are a draw from that."""
        photos, right, wrong, tested, passed = self._evidence(class_id, threshold)
        weights = self._weights[photos]
        # Long bursts are right or wrong together, so they are fewer draws than their frames.
        draws = max(1, round(len(weights) ** 2 / max((1 / weights).sum(), 1)))
        least = float(scipy.stats.betabinom.ppf(_RISK, draws, right, wrong)) / draws
        return Promise(len(weights), right / (right + wrong), least, tested, passed)

    def suggest(self, class_id: int, aim: float = USUAL_AIM) -> float | None:
        """The lowest threshold at which the `aim` is expected, or None if too few tests support any."""
        for threshold in THRESHOLDS:
            photos, right, wrong, tested, _ = self._evidence(class_id, threshold)
            if tested < _LEAST_TESTS or not photos.any():
                break
            if right / (right + wrong) >= aim:
                return threshold
        return None

    def accepted(self, thresholds: Mapping[int, float | None]) -> list[int]:
        """The photos that pass the threshold of each class that they are given."""
        needed = np.array([thresholds.get(key) or np.inf for key in self.class_ids])
        passing = self._open.sure_above(np.where(self._open.chosen, needed, 0).max(axis=1))
        return [self._photos[row] for row in np.flatnonzero(passing)]

    def _evidence(self, class_id: int, threshold: float) -> tuple[Bools, float, float, float, float]:
        """The photos, the beta distribution's two parameters, the tests, and those that were right."""
        photos = self._open.chosen[:, self.class_ids.index(class_id)] & self._open.sure_above(threshold)
        column = np.equal(self._tests.class_ids, class_id)  # a class that is known by name only has none
        sure = self._tests.chosen[:, column].any(axis=1) & self._tests.sure_above(threshold)
        tested = float(self._test_weights @ sure)
        passed = float(self._test_weights @ (sure & self._truth[:, column].any(axis=1)))
        prior = min(float(self._open.confidence[photos].mean()) if photos.any() else threshold, _MOST_PRIOR)
        right, wrong = passed + _PRIOR_TESTS * prior, tested - passed + _PRIOR_TESTS * (1 - prior)
        return photos, right, wrong, tested, passed


def _shares(bursts: Bursts, photos: Sequence[int]) -> Floats:
    """Each photo's share of its burst, among these."""
    _, burst, sizes = np.unique([bursts.of(p)[0] for p in photos], return_inverse=True, return_counts=True)
    return 1 / sizes[burst]
