"""What all learners share: scikit-learn's conventions, and learning and forgetting online."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from milstudio.arrays import Array, Floats, Ints
from milstudio.errors import InputError
from milstudio.kernels.packed import Packed as Packed
from milstudio.learners.bags import (
    Bag,
    BagsLike,
    Label,
    LabelSet,
    as_given,
    check_bags,
    check_labels,
    check_sample_weight,
    feature_count,
)
from milstudio.learners.calibration import Calibration
from milstudio.learners.checks import LARGEST_SETTING, check_indices, check_number, check_optional_number
from milstudio.learners.decision import likely_classes
from milstudio.learners.space import Space
from milstudio.learners.training import Training
from milstudio.memory import require_memory
from milstudio.work import tracked

Grid = Mapping[str, Sequence[Any]]

_CHUNK = 512  # bags scored at a time
_NUMBER_BYTES = 20  # of memory for each input number, with the copies that scaling and remembering make


class Learner(ClassifierMixin, BaseEstimator):
    """The base of the learners: a scikit-learn classifier of bags that can also learn and forget online.

    Learned arrays are replaced and never changed, so `copy.copy` gives an independent snapshot,
    and a change that fails or is cancelled leaves the learner as it was.
    """

    #: The settings that can change without a new kernel.
    solver_settings: ClassVar[frozenset[str]]

    #: Whether the order of the training bags bears on the result. If so, `revise` takes them in any order.
    order_matters: ClassVar[bool] = False

    gamma: float | None
    sharpness: float
    scale: str | None

    space_: Space
    training_: Training
    gamma_: float
    _calibrated: list[Calibration]  # filled on first use: `predict` may have no need of it

    def fit(self, X: BagsLike, y: Any, *, sample_weight: Any = None) -> Self:
        """Learn from `X`, a list of (n_i, d) arrays or of `Bag`s, and their labels `y`.

        Labels are strings or integers. Give a set for each bag to allow any number of them.
        `sample_weight` says how much each bag counts. A bag of weight 0 is left out.
        """
        checked = check_bags(X)
        weights = check_sample_weight(sample_weight, len(checked))
        if checked and not weights.any():
            raise InputError("every sample_weight is zero")
        numbers = sum(len(bag) * feature_count(bag) for bag in checked)
        require_memory(
            _NUMBER_BYTES * numbers,
            f"learning from {numbers:,} numbers",
            "give it fewer instances or features",
        )
        return self.reset(self.space_of([checked[i] for i in np.flatnonzero(weights)]), checked, y, weights)

    def space_of(self, bags: Sequence[Bag]) -> Space:
        """Compute the scaling and distance unit that a fit to these checked bags would fix."""
        return Space.of(bags, self.scale)

    def renew_scaling(self) -> Self:
        """Take the scaling and gamma anew from the bags now remembered. This costs as much as a fit."""
        training = self._fitted()
        return self.reset(self.space_of(training.bags), training.bags, training.y, training.sample_weight)

    def fit_sets(self, bags: Sequence[Bag], labels: Sequence[LabelSet], multi_label: bool) -> Self:
        """Fit to bags whose labels come as one tuple for each bag, the form that `revise` takes."""
        return Learner.fit(self, bags, as_given(labels, multi_label))

    def reset(self, space: Space, bags: BagsLike, y: Any, sample_weight: Any = None) -> Self:
        """Fit from scratch, but with the scaling and distance unit of `space`, such as an earlier fit's."""
        self.check_settings()
        fresh = copy.copy(self)
        fresh.space_, fresh.training_ = space, Training()
        fresh.gamma_ = min(float(self.gamma or self.sharpness / space.spread), LARGEST_SETTING)
        fresh._begin()
        self.__dict__.update(vars(fresh.partial_fit(bags, y, sample_weight=sample_weight)))
        return self

    def partial_fit(self, X: BagsLike, y: Any, classes: Any = None, *, sample_weight: Any = None) -> Self:
        """Add bags of seen or unseen classes. Scaling and gamma stay until `renew_scaling`.

        `classes` is accepted for scikit-learn's sake and not needed.
        """
        if not hasattr(self, "space_"):
            return self.fit(X, y, sample_weight=sample_weight)
        checked = check_bags(X, self.n_features_in_)
        labels, multi_label = check_labels(y, len(checked))
        weights = check_sample_weight(sample_weight, len(checked))
        rows = np.flatnonzero(weights)
        added = [copy.deepcopy(checked[i]) for i in rows]
        training = self.training_.plus(added, [labels[i] for i in rows], multi_label, weights[rows])
        return self._update(np.arange(len(self.training_)), added, training)

    def forget(self, label: Label | None = None, *, indices: Iterable[int] | None = None) -> Self:
        """Forget a class, or the bags at `indices` among those now remembered, oldest first."""
        if (label is None) == (indices is None):
            raise InputError("give either label or indices")
        training = self._fitted()
        if indices is not None:
            gone = check_indices(indices, len(training))
        elif label in training.classes.tolist():
            gone = [i for i, label_set in enumerate(training.labels) if label_set == (label,)]
            labels = tuple(
                tuple(other for other in label_set if other != label) for label_set in training.labels
            )
            training = replace(training, labels=labels)
        else:
            raise InputError(f"{label!r} is not one of the classes {training.classes.tolist()}")
        kept = np.setdiff1d(np.arange(len(training)), np.array(gone, np.int64))
        return self._update(kept, [], training.only(kept))

    def revise(
        self,
        sources: Sequence[int | None],
        bags: Sequence[Bag],
        labels: Sequence[LabelSet],
        multi_label: bool,
    ) -> Self:
        """Add, relabel and forget in one update, so as to remember exactly `bags`.

        `sources` gives each one's index among the bags remembered so far, or None if it is new.
        Unless `order_matters`, the new ones must come last.
        """
        kept = np.array([source for source in sources if source is not None], np.int64)
        added = check_bags(bags[len(kept) :], self.n_features_in_)
        training = self.training_.only(kept).plus(added, labels[len(kept) :], multi_label)
        return self._update(
            kept, added, replace(training, bags=tuple(bags), labels=tuple(labels), multi_label=multi_label)
        )

    def predict(self, X: BagsLike) -> Array:
        """Return the best class of each bag or, after a fit to label sets, the set of its likely classes."""
        if not self._fitted().multi_label:
            return self.classes_[self._ranking(self.class_scores(X)).argmax(axis=1)]
        likely = likely_classes(self.predict_proba(X), multi_label=True)
        return np.array([frozenset(self.classes_[row].tolist()) for row in likely], object)

    def predict_proba(self, X: BagsLike) -> Floats:
        """Return calibrated probabilities (bags, classes). Rows sum to 1, unless fitted to label sets."""
        scores = self.class_scores(X)
        return self.calibration_.probabilities(scores)

    def decision_function(self, X: BagsLike) -> Floats:
        """Return the scores (bags, classes) by which `predict` decides.

        It takes the highest or, after a fit to label sets, all from 0 up. Two exclusive classes give one
        number a bag, above 0 for `classes_[1]`.
        """
        scores = self.class_scores(X)
        if self.training_.multi_label:
            return scores - self.calibration_.offsets
        ranking = self._ranking(scores)
        return ranking[:, 1] - ranking[:, 0] if ranking.shape[1] == 2 else ranking

    def class_scores(self, X: BagsLike) -> Floats:
        """Return uncalibrated scores (bags, classes), in which higher is likelier."""
        checked = self._check_new(X)
        chunks = [checked[start : start + _CHUNK] for start in range(0, len(checked), _CHUNK)]
        scores = [self.embedded_scores(self.embed(chunk)) for chunk in tracked(chunks)]
        return np.concatenate(scores) if scores else np.empty((0, len(self.classes_)))

    def embed(self, bags: Sequence[Bag]) -> Packed:
        """Scale, pack and prepare checked bags for `embedded_scores`.

        The result stays valid while the learner learns and forgets online.
        """
        return self.embed_packed(self.space_.pack(bags))

    def embed_packed(self, bags: Packed) -> Packed:
        """Do the rest of `embed` for bags that are scaled and packed already."""
        return bags

    def embedded_scores(self, bags: Packed) -> Floats:
        """Return uncalibrated scores (bags, classes) for bags that `embed` has prepared."""
        raise NotImplementedError

    def score(self, X: BagsLike, y: Any, sample_weight: Any = None) -> float:
        """Return the share of bags whose label, or whole set of labels, is predicted correctly."""
        predicted = self.predict(X)
        truth, guesses = (check_labels(labels, len(predicted))[0] for labels in (y, predicted))
        right = [set(a) == set(b) for a, b in zip(truth, guesses, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def held_out_scores(self, rows: Ints) -> Floats:
        """Score the training bags `rows`, each without the help of its own group. Returns (rows, classes)."""
        raise NotImplementedError

    def fold_scores(self, held_out: Ints) -> Floats:
        """Score the remembered bags `held_out` by the other bags alone, reusing the kernel.

        Returns (held_out, classes). A class that has no bag among the others scores minus infinity.
        """
        rest = copy.copy(self).forget(indices=held_out)
        scores = np.full((len(held_out), len(self.classes_)), -np.inf)
        if len(rest.classes_):
            known = np.isin(self.classes_, rest.classes_)
            scores[:, known] = rest._ranking(rest.class_scores([self.training_.bags[i] for i in held_out]))
        return scores

    @property
    def grids(self) -> list[Grid]:
        """The grids of candidate settings that `tune` searches, one after the other."""
        widths: list[Grid] = [{"sharpness": (2.0, 1.0, 4.0, 8.0)}] if self.gamma is None else []
        return [{"scale": ("standard", "unit", "range")}, *widths]

    @property
    def classes_(self) -> Array:
        return self._fitted().classes

    @property
    def n_features_in_(self) -> int:
        self._fitted()
        return len(self.space_.mean)

    @property
    def calibration_(self) -> Calibration:
        """The mapping from scores to probabilities. It is fitted on first use, unless the fit made it."""
        self._fitted()
        if not self._calibrated:
            self._calibrated.append(self._calibrate())
        return self._calibrated[0]

    def __sklearn_tags__(self) -> Tags:
        """Tell scikit-learn that the input is a list of bags and not a table.

        Its `multi_label` tag stays false, since that stands for a table of 0 and 1 and not for sets.
        """
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.non_deterministic = self.get_params().get("random_state", 0) is None
        return tags

    def _begin(self) -> None:
        """Set up, at the start of a fit, whatever a subclass keeps fixed through its online updates."""

    def _learn(self, kept: Ints, added: Sequence[Bag], training: Training) -> None:
        """Update the learned attributes from `self.training_` to `training`.

        The new training set consists of the old bags at the indices `kept`, followed by the bags `added`.
        """
        raise NotImplementedError

    def _conclude(self) -> None:
        """Finish an update with whatever can be learned only once `self.training_` is the new one."""

    def _calibrate(self) -> Calibration:
        raise NotImplementedError

    def _ranking(self, scores: Floats) -> Floats:
        """Return scores that rank the classes as their probabilities do.

        A learner overrides this if its calibration can change the order of the classes.
        """
        return scores

    def check_settings(self) -> None:
        """Raise `InputError` for a setting that cannot be used."""
        check_number("sharpness", self.sharpness)
        check_optional_number("gamma", self.gamma)

    def _update(self, kept: Ints, added: Sequence[Bag], training: Training) -> Self:
        """Learn a new training set on a copy, and take over the copy's state only if that succeeds."""
        _ = training.classes  # refuses a mix of strings and integers before any work is done
        changed = copy.copy(self)
        changed._calibrated = []
        changed._learn(kept, added, training)
        changed.training_ = training
        changed._conclude()
        self.__dict__.update(vars(changed))
        return self

    def _fitted(self) -> Training:
        if "training_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.training_

    def _check_new(self, bags: BagsLike) -> list[Bag]:
        if len(self.classes_) == 0:
            raise NotFittedError("no class is remembered: call fit or partial_fit first")
        return check_bags(bags, self.n_features_in_)
