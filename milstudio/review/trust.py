"""What accepting predictions is worth, class by class."""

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
_RISK = 0.025  # that a promise is not kept
_LEAST_TESTS = 3  # for a threshold to be suggested
_PRIOR_TESTS = 4  # what the learner's own confidence is worth beside the tests
_MOST_PRIOR = 0.9  # few labels cannot show more, however sure the learner is
_PRIOR_ERRORS = 4  # that the tests must outweigh, to correct the model's own estimate
_MOST_WORTH = 3.0  # of one test, in usual ones
_USUALLY_UNLIKE = 0.5  # photos of known classes that may be unlike any, for each that is not
_SLIPPING = 0.25  # photos of an unseen class that pass as sure, for each that does not
_MOST_UNSEEN = 0.9
_STEPS, _MOST_WEIGHED = 20, 20_000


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


@dataclass(frozen=True)
class Estimate:
    """Of all the unlabelled photos, whatever their confidence."""

    photos: int
    right: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        right, low, high = map(confidence_text, (self.right, *self.interval))
        photos = counted(self.photos, "unlabelled photo")
        return f"About {right} of the {photos} are sorted right, likely {low} to {high}."


class Trust:
    """Carries what held-out labels have shown over to the predictions of the unlabelled photos.

    The labels are no fair sample: they are more even over the classes, often harder, and lack unseen classes.
    """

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
        """The model's own confidence, corrected by how far it was off on the tests.

        None without such photos.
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
        """That each prediction is right, given how common the classes are in this folder."""
        if decisions.multi_label:
            return decisions.confidence
        weighted = decisions.probabilities * self._class_shares
        return (weighted * decisions.chosen).sum(axis=1) / np.maximum(weighted.sum(axis=1), 1e-30)

    @cached_property
    def _open_chances(self) -> Floats:
        return self._chances(self._open)

    @cached_property
    def _test_worth(self) -> Floats:
        shares = dict(zip(self.class_ids, self._class_shares.tolist(), strict=False))
        labels = np.maximum(self._test_weights @ self._truth, 1)
        return (self._truth * ([shares.get(key, 0) for key in self._tests.class_ids] / labels)).max(axis=1)

    @cached_property
    def _acceptable(self) -> Floats:
        return (self._open.chosen & ~self._open.unlike[:, None]).sum(axis=0)

    @cached_property
    def _strangers(self) -> Floats:
        """For each class: its sure photos that may be of an unseen class, by its excess of unlike ones."""
        unlike = (self._open.chosen & self._open.unlike[:, None]).sum(axis=0)
        return _SLIPPING * np.maximum(unlike - _USUALLY_UNLIKE * self._acceptable, 0)


def _class_shares(decisions: Decisions) -> Floats:
    """Of the folder, by the expectation-maximisation of Saerens et al. (2002).

    The model takes them to be even.
    """
    table = decisions.probabilities[decisions.known][:_MOST_WEIGHED]
    shares = np.full(table.shape[1], 1 / table.shape[1])
    if decisions.multi_label:
        return (table.sum(axis=0) + 1) / (len(table) + 1)
    for _ in range(_STEPS):
        shares = (shares * ((1 / (table @ shares)) @ table) + 1) / (len(table) + len(shares))
    return shares


def _shares(bursts: Bursts, photos: Sequence[int]) -> Floats:
    """Each photo's share of its burst, among these."""
    _, burst, sizes = np.unique([bursts.of(p)[0] for p in photos], return_inverse=True, return_counts=True)
    return 1 / sizes[burst]
