"""Estimate, class by class, how many predictions would be right if they were accepted in bulk.

A *test* here is a labelled photo that was predicted while its label was held out.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats
from milstudio.files import confidence_text, counted
from milstudio.models import Batch, Bursts, Dataset, Decisions, Evaluation, Predictions
from milstudio.project import BurstMode
from milstudio.work import cached_property

USUAL_AIM = 0.9
THRESHOLDS = tuple(percent / 100 for percent in range(50, 100))
_RISK = 0.025  # the chance that the accuracy falls below a promise's `least`
_LEAST_TESTS = 3  # the tests that a threshold needs in order to be suggested
_PRIOR_TESTS = 4  # the learner's own confidence counts as this many tests
_MOST_PRIOR = 0.9  # few labels cannot show more, however sure the learner is
_PRIOR_ERRORS = 4  # errors added to both the seen and the expected, so that few tests correct little
_MOST_WORTH = 3.0  # one test counts as at most this many usual ones
_USUALLY_UNLIKE = 0.5  # photos of known classes that may be unlike any, for each that is not
_SLIPPING = 0.25  # photos of an unseen class that pass as sure, for each that does not
_MOST_UNSEEN = 0.9
_STEPS, _MOST_WEIGHED = 20, 20_000


@dataclass(frozen=True)
class Promise:
    """The accuracy to expect of the unlabelled photos that are predicted as one class above a threshold.

    It has a lower bound and no upper one, since people label the hard photos and the rest often do better.
    """

    photos: int
    right: float  # the share that is expected to be right
    least: float  # the share that is reached 39 times in 40
    tested: float  # the number of tests behind it, where a burst counts once
    tested_right: float

    @property
    def wrong(self) -> tuple[int, int]:
        """The number of photos that are expected to be wrong, and the number if only `least` are right."""
        return round(self.photos * (1 - self.right)), round(self.photos * (1 - self.least))


@dataclass(frozen=True)
class Estimate:
    """The share of all unlabelled photos that are sorted right, whatever their confidence."""

    photos: int
    right: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        right, low, high = map(confidence_text, (self.right, *self.interval))
        photos = counted(self.photos, "unlabelled photo")
        return f"About {right} of the {photos} are sorted right, likely {low} to {high}."


class Trust:
    """An estimator of how right the unlabelled photos' predictions are, from tests on held-out labels.

    The labels are no fair sample: they are more even over the classes, often harder, and lack unseen classes.
    """

    def __init__(
        self, dataset: Dataset, evaluation: Evaluation, predictions: Predictions, bursts: Bursts
    ) -> None:
        """Weigh the tests of `evaluation`. The `predictions` must come from the labels that it tested."""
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
        repeats = np.bincount(report.bags)[report.bags]
        self._test_weights = (
            _shares(bursts, tested) / repeats * [not state.photos[photo].borrowed for photo in tested]
        )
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

        self._all = predictions.decide(list(sites)) if self.unvouched else self._open
        self._class_shares = _class_shares(self._all)

    def estimate(self) -> Estimate | None:
        """Estimate the share of the unlabelled photos that are sorted right.

        It is the model's own confidence, corrected by how far that was off on the tests. Return None if no
        unlabelled photo has a prediction, or no photo of this folder was tested.
        """
        photos, weights = self._all, self._test_weights
        if not photos.known.any() or not weights.any():
            return None
        right = (self._tests.chosen == self._truth).all(axis=1)
        unlike, count = photos.unlike[photos.known], photos.known.sum()
        strangers = max(unlike.sum() - _USUALLY_UNLIKE * (~unlike).sum(), 0)  # of classes not yet seen
        of_known = 1 - unlike * strangers / (unlike.sum() + 1e-6)
        own = float(np.average(self._chances(photos)[photos.known], weights=of_known))
        # Hard labels say little of the easy photos, so the correction is a factor on the errors.
        errors, expected = weights @ ~right, weights @ (1 - self._tests.confidence)
        share = max(1 - (1 - own) * (errors + _PRIOR_ERRORS) / (expected + _PRIOR_ERRORS), 0.01)
        share *= max(1 - (1 + _SLIPPING) * strangers / count, 0.01)
        draws = _PRIOR_TESTS + weights.sum()
        low, high = scipy.stats.beta.interval(0.95, share * draws + 0.5, (1 - share) * draws + 0.5)
        return Estimate(int(count), float(share), (min(float(low), share), max(float(high), share)))

    def promise(self, class_id: int, threshold: float) -> Promise:
        """Return the accuracy to expect if a class's predictions are accepted from `threshold` up.

        The share that is right has a beta distribution, so the number of right photos is beta-binomial.
        """
        photos, right, wrong, tested, passed = self._evidence(class_id, threshold)
        weights = self._weights[photos]
        # Long bursts are right or wrong together, so they are fewer draws than their frames.
        draws = max(1, round(len(weights) ** 2 / max((1 / weights).sum(), 1)))
        least = float(scipy.stats.betabinom.ppf(_RISK, draws, right, wrong)) / draws
        return Promise(len(weights), right / (right + wrong), least, tested, passed)

    def suggest(self, class_id: int, aim: float = USUAL_AIM) -> float | None:
        """Return the lowest threshold at which a class is expected to reach the accuracy `aim`.

        Return None if no threshold does with enough tests to support it.
        """
        for threshold in THRESHOLDS:
            photos, right, wrong, tested, _ = self._evidence(class_id, threshold)
            if tested < _LEAST_TESTS or not photos.any():
                break
            if right / (right + wrong) >= aim:
                return threshold
        return None

    def accepted(self, thresholds: Mapping[int, float | None]) -> list[int]:
        """Return the unlabelled photos that reach the threshold of each class that they are predicted as.

        A class without a threshold is never accepted, nor is a photo of a site without labels.
        """
        needed = np.array([thresholds.get(key) or np.inf for key in self.class_ids])
        passing = self._open.sure_above(np.where(self._open.chosen, needed, 0).max(axis=1))
        return [self._photos[row] for row in np.flatnonzero(passing)]

    def _evidence(self, class_id: int, threshold: float) -> tuple[Bools, float, float, float, float]:
        """Gather what is known of one class's predictions from `threshold` up.

        Return a mask of those photos, the two parameters of the beta distribution of their accuracy, the
        weight of the tests, and the weight of the tests that were right.
        """
        place = self.class_ids.index(class_id)
        photos = self._open.chosen[:, place] & self._open.sure_above(threshold)
        column = np.equal(self._tests.class_ids, class_id)  # a class that is known by name only has none
        sure = self._test_weights * (
            self._tests.chosen[:, column].any(axis=1) & self._tests.sure_above(threshold)
        )
        own = self._truth[:, column].any(axis=1)
        # A test stands for as many photos as its class has for each label. Those of a rare class say little.
        worth = self._test_worth
        unit = max(worth[own].mean() if own.any() else 0, worth[~own].mean() if not own.all() else 0, 1e-9)
        # The shares are estimates too, so they never excuse an error.
        passed = float(sure[own] @ np.minimum(worth[own] / unit, _MOST_WORTH))
        failed = float(sure[~own] @ np.clip(worth[~own] / unit, 1, _MOST_WORTH))
        prior = min(float(self._open_chances[photos].mean()) if photos.any() else threshold, _MOST_PRIOR)
        right, wrong = passed + _PRIOR_TESTS * prior, failed + _PRIOR_TESTS * (1 - prior)
        unseen = min(self._strangers[place] / max(self._acceptable[place], 1), _MOST_UNSEEN)
        return photos, right * (1 - unseen), wrong + right * unseen, float(sure.sum()), float(sure @ own)

    def _chances(self, decisions: Decisions) -> Floats:
        """Return each prediction's chance to be right, (photos,), given how common the classes are here."""
        if decisions.multi_label:
            return decisions.confidence
        weighted = decisions.probabilities * self._class_shares
        return (weighted * decisions.chosen).sum(axis=1) / np.maximum(weighted.sum(axis=1), 1e-30)

    @cached_property
    def _open_chances(self) -> Floats:
        return self._chances(self._open)

    @cached_property
    def _test_worth(self) -> Floats:
        """For each test, (tests,): its class's share of the folder, divided by that class's tests."""
        shares = dict(zip(self.class_ids, self._class_shares.tolist(), strict=False))
        labels = np.maximum(self._test_weights @ self._truth, 1)
        return (self._truth * ([shares.get(key, 0) for key in self._tests.class_ids] / labels)).max(axis=1)

    @cached_property
    def _acceptable(self) -> Floats:
        """For each class: the number of photos predicted as it, without those unlike any class."""
        return (self._open.chosen & ~self._open.unlike[:, None]).sum(axis=0)

    @cached_property
    def _strangers(self) -> Floats:
        """For each class: how many of its sure photos may really be of a class without labels.

        It is estimated from how many more of its photos are unlike any class than is usual.
        """
        unlike = (self._open.chosen & self._open.unlike[:, None]).sum(axis=0)
        return _SLIPPING * np.maximum(unlike - _USUALLY_UNLIKE * self._acceptable, 0)


def _class_shares(decisions: Decisions) -> Floats:
    """Estimate each class's share of the folder, (classes,). The model itself takes them to be even.

    With one label a photo, this is the expectation-maximisation of Saerens et al. (2002).
    """
    table = decisions.probabilities[decisions.known][:_MOST_WEIGHED]
    shares = np.full(table.shape[1], 1 / table.shape[1])
    if decisions.multi_label:
        return (table.sum(axis=0) + 1) / (len(table) + 1)
    for _ in range(_STEPS):
        shares = (shares * ((1 / (table @ shares)) @ table) + 1) / (len(table) + len(shares))
    return shares


def _shares(bursts: Bursts, photos: Sequence[int]) -> Floats:
    """Return a weight for each photo, (photos,), such that those of one burst add up to 1."""
    _, burst, sizes = np.unique([bursts.of(p)[0] for p in photos], return_inverse=True, return_counts=True)
    return 1 / sizes[burst]
