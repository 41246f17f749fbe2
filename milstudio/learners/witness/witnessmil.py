"""WitnessMIL, this project's own learner. It is in neither paper."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.errors import InputError
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag, BagsLike, Label
from milstudio.learners.base import Grid, Learner
from milstudio.learners.calibration import Calibration, Prior, calibrate
from milstudio.learners.checks import check_integer, check_number
from milstudio.learners.space import Space
from milstudio.learners.training import Training
from milstudio.learners.witness.detectors import Detector, Hint, Search
from milstudio.learners.witness.regression import Regression
from milstudio.learners.witness.whitening import Whitening, at_unit_length, priors, weighted_sums
from milstudio.parallel import parallel_map
from milstudio.work import checkpoint, tracked

WITNESS_PRIOR = Prior(slope=9.0, threshold=0.25, offset_spread=0.0)
_INSTANCE_PRIOR = Prior(slope=15.0, threshold=0.15, offset_spread=0.05)
_PEAK_SHARE = 0.55  # of a score comes from the detector's peak; the rest from the regression
_SPACE_BAGS = 256  # the most bags from which the whitening is measured
_MANY_CLASSES = 24  # with more classes, the work is spread over all cores
_TILE = 1 << 21  # responses that are held at a time


class WitnessMIL(Learner):
    """A learner that finds a bag's witnesses: the one or two instances, among many, that show its class.

    A class's detector is the mean of the instances that its bags share and that other bags lack. A bag is
    scored by each detector's peak in it, and by a ridge regression on the instances where any of them peaks.
    `partial_fit` and `forget` search again only for the classes whose chosen bags have changed.

    Args:
        gamma: An instance's share in its bag's witness is `exp(-gamma |x - d|^2)` for its nearest
            detector d, both at unit length. None takes it from `sharpness`.
        scale: As in `HSRMIL`.
        sharpness: Gamma times 2, the usual squared distance between whitened instances.
        axes: How many principal axes are kept and partly whitened. Instances that most bags share also
            lose weight. None takes the instances as given, at unit length.
        ridge: The regression's penalty.
        background: The class of bags that hold no witness. It scores by the lack of any heavy instance.

    Example:
        >>> probabilities = WitnessMIL().fit(bags, y).predict_instances(bags)  # doctest: +SKIP
    """

    solver_settings = frozenset({"ridge"})

    hints_: tuple[Hint, ...]
    bags_: Packed  # the training bags, whitened
    detectors_: Mapping[Label, Detector]  # of each class but the background

    def __init__(
        self,
        *,
        gamma: float | None = None,
        scale: str | None = "auto",
        sharpness: float = 10.0,
        axes: int | None = 128,
        ridge: float = 0.5,
        background: Label | None = None,
    ) -> None:
        self.gamma = gamma
        self.scale = scale
        self.sharpness = sharpness
        self.axes = axes
        self.ridge = ridge
        self.background = background

    def fit(self, X: BagsLike, y: Any, *, sample_weight: Any = None) -> Self:
        """Learn from bags and labels as `Learner.fit` does. The whitened axes stay fixed like the scaling."""
        fitted = Learner.fit(copy.copy(self), X, y, sample_weight=sample_weight)
        if self.background not in (None, *(classes := fitted.classes_.tolist())):
            raise InputError(f"background must be one of the classes {classes}, not {self.background!r}")
        self.__dict__.update(vars(fitted))
        return self

    def with_hints(self, hints: Iterable[Hint]) -> Self:
        """Return a copy that learns with these hints from its next `revise` or `fit_sets` on."""
        guided = copy.copy(self)
        guided.hints_ = tuple(hints)
        return guided

    def predict_instances(self, X: BagsLike) -> list[Floats]:
        """Return the probability that each instance shows each class, as one (n_i, classes) array a bag.

        It is 0 for the background class.
        """
        if not (checked := self._check_new(X)):
            return []
        bags, training = self.embed(checked), self.training_
        heights, usable = self._held_out_peaks - self._usual_peaks, training.supported
        presence = calibrate(
            heights[usable], training.members[usable], _INSTANCE_PRIOR, exclusive=False, balanced=True
        )
        responses = bags.instances @ self._vectors.T + priors(bags)[:, None] - self._usual_peaks
        return bags.split(presence.probabilities(responses) * self._vectors.any(axis=1))

    def influence(self, bag: Bag | Array | int) -> Floats:
        """Return how much each training bag counts in the regression's prediction for a bag.

        An integer names a training bag, whose group is then held out.
        """
        groups = self._fitted().groups
        if isinstance(bag, int):
            return self._regression.influence(self._held_out_witnesses[bag], groups == groups[bag])
        _, (witness,) = self._detect(self.embed(self._check_new([bag])))
        return self._regression.influence(witness, groups < 0)

    def space_of(self, bags: Sequence[Bag]) -> Space:
        space = replace(super().space_of(bags), shared=0, spread=2.0)
        if self.axes is None:
            return space
        self.check_settings()
        some = np.random.default_rng(0).permutation(len(bags))[:_SPACE_BAGS]
        return replace(space, whitening=Whitening.of(space.pack([bags[row] for row in some]), self.axes))

    def embed_packed(self, bags: Packed) -> Packed:
        return self.space_.whitening.apply(bags) if self.space_.whitening else at_unit_length(bags)

    def embedded_scores(self, bags: Packed) -> Floats:
        peaks, witnesses = self._detect(bags)
        return _mixed(peaks - self._usual_peaks, self._regression.predict(witnesses))

    def held_out_scores(self, rows: Ints) -> Floats:
        return self._held_out[rows]

    @property
    def grids(self) -> list[Grid]:
        return [{"scale": ("standard", "unit", "range")}, {"ridge": (0.5, 0.1, 2.5)}]

    def check_settings(self) -> None:
        super().check_settings()
        check_number("ridge", self.ridge)
        if self.axes is not None:
            check_integer("axes", self.axes, 1, 10**6)

    def _begin(self) -> None:
        self.detectors_ = {}

    def _learn(self, kept: Ints, added: Sequence[Bag], training: Training) -> None:
        checkpoint()
        if len(kept):
            self.bags_ = self.bags_.take(kept).join(self.embed(added)) if added else self.bags_.take(kept)
        elif added:
            self.bags_ = self.embed(added)
        if not len(training.classes):
            return
        search = Search(self.bags_, training.labels, training.groups, getattr(self, "hints_", ()))
        classes, known = training.classes.tolist(), self.detectors_
        sought = [label for label in classes if label != self.background]

        def find(label: Label) -> Detector:
            return search.detector(label, known.get(label))

        found = parallel_map(find, sought) if len(sought) > _MANY_CLASSES else map(find, tracked(sought))
        self.detectors_ = dict(zip(sought, found, strict=True))
        self._vectors = np.zeros((len(classes), self.bags_.instances.shape[1]), np.float32)
        self._is_background = np.array([label == self.background for label in classes])
        for column in np.flatnonzero(~self._is_background):
            self._vectors[column] = self.detectors_[classes[column]].vector
        self._hold_out(search, training)

    def _hold_out(self, search: Search, training: Training) -> None:
        """Score each training bag by the detectors that were found without its group."""
        members, groups = training.members, training.groups.tolist()
        group_of = dict(zip(search.keys, groups, strict=True))
        replaced: dict[int, dict[int, Floats]] = defaultdict(dict)
        for column, label in enumerate(training.classes.tolist()):
            for key, vector in self.detectors_[label].held_out.items() if label in self.detectors_ else ():
                replaced[group_of[key]][column] = vector
        hinted = getattr(self, "hints_", ())
        bonus = np.concatenate([search.bonus(row) for row in range(len(groups))]) if hinted else None
        peaks, witnesses = self._detect(self.bags_, [replaced.get(group, {}) for group in groups], bonus)
        others = (~members | members.all(axis=0)) * training.sample_weight[:, None]
        self._usual_peaks = np.average(peaks, axis=0, weights=others)
        # A class with one group has no detector without it, so it must not find itself there.
        self._held_out_peaks = np.where(members & training.lone_classes, self._usual_peaks, peaks)
        self._held_out_witnesses = witnesses
        self._regression = Regression.fit(witnesses, members, training.sample_weight, self.ridge)
        regressed = self._regression.held_out(members, training.groups)
        self._held_out = _mixed(self._held_out_peaks - self._usual_peaks, regressed)

    def _detect(
        self, bags: Packed, replaced: Sequence[Mapping[int, Floats]] = (), bonus: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Return each detector's peak response in each bag (bags, classes), and the witnesses (bags, axes).

        A bag's witness is the mean of the instances where any detector peaks. `replaced` has, for each bag,
        other detectors to use for some classes, by column. A `bonus` for each instance bears on the witness
        alone, so that the peaks stay comparable with other bags'.
        """

        def detect(piece: tuple[slice, slice, Packed]) -> tuple[Floats, Floats]:
            own, rows, tile = piece
            checkpoint()
            responses, starts, prior = self._vectors @ tile.instances.T, tile.starts, priors(tile)
            for bag, columns in enumerate(replaced[own]):
                for column, vector in columns.items():
                    span = slice(*starts[bag : bag + 2])
                    responses[column, span] = tile.instances[span] @ vector
            responses += prior
            strengths = responses.max(axis=0) + (0 if bonus is None else bonus[rows])
            strengths -= np.maximum.reduceat(strengths, starts[:-1])[tile.owners]
            shares = np.exp(np.maximum(2 * self.gamma_ * strengths.astype(float), -40))
            return np.maximum.reduceat(responses, starts[:-1], axis=1).T, weighted_sums(
                tile, shares, tile.instances
            )

        # Predictions come a block for each core, so only the training bags are spread here.
        each = parallel_map if replaced and len(self._vectors) > _MANY_CLASSES else map
        peaks, witnesses = zip(*each(detect, bags.tiles(_TILE // len(self._vectors))), strict=True)
        sums = np.concatenate(witnesses).astype(float)
        lengths = np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
        return np.where(self._is_background, -1.0, 1.0) * np.concatenate(peaks), sums / lengths

    def _calibrate(self) -> Calibration:
        training = self.training_
        usable: Bools = training.supported
        return calibrate(
            self._held_out[usable],
            training.members[usable],
            WITNESS_PRIOR,
            exclusive=not training.multi_label,
            weights=training.sample_weight[usable],
        )


def _mixed(heights: Floats, regressed: Floats) -> Floats:
    """Blend the detectors' peaks and the regression's predictions into scores (bags, classes).

    `heights` are the peaks, less those that are usual in the bags of other classes.
    """
    return _PEAK_SHARE * heights + (1 - _PEAK_SHARE) * regressed
