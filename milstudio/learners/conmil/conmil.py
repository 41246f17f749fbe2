"""ConMIL: Qi, Hua, Rui, Mei, Tang and Zhang, "Concurrent Multiple Instance Learning for Image
Categorization", CVPR 2007."""

import copy
import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import block_diag

from milstudio.arrays import Floats, Ints
from milstudio.errors import InputError
from milstudio.kernels.gaussian import instance_kernel
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag, BagsLike, Label, LabelSet, Mark, check_bags
from milstudio.learners.base import Grid, Learner
from milstudio.learners.calibration import Prior, calibrate
from milstudio.learners.checks import (
    RandomState,
    check_choice,
    check_integer,
    check_number,
    check_optional_number,
    check_random_state,
    seed_from,
)
from milstudio.learners.conmil.concepts import Concept, Corrections, Recipe, learn_concept
from milstudio.learners.conmil.tuples import Tuples
from milstudio.learners.training import Training
from milstudio.memory import require_memory
from milstudio.work import stage, tracked

_CHOICE_PRIOR = Prior(slope=3.0, threshold=-1.0, offset_spread=0.2)
_PRESENCE_PRIOR = Prior(slope=4.0, threshold=-1.0, offset_spread=0.3)
_OWN_SHARE = 0.6  # of an instance's yardstick comes from its own bag's peak, the rest from the class
_LENIENCY = 0.15  # in log p: a class that is half hidden still shows
_MIDPOINT = 0.75  # of the yardstick: where an instance's probability passes one half
_STEEPNESS = 4  # the power that turns p, relative to that midpoint, into odds
_PRESENCE_POOLING = 3.0  # near the maximum, since a class may fill only a corner of a bag
_TILE = 4096
_CENTRE_BYTES, _CLASS_BYTES = 20, 56  # that a fit takes for each instance, by centre and by class


class ConMIL(Learner):
    """A learner that finds the instances that occur together in a class's bags and not in the others.

    For each class it fits a function p(x), which says how strongly an instance x shows the class.
    `partial_fit` and `forget` refit every class. A class is fitted to at most 2,048 of its bags and as many
    others, so that time grows in step with the bags.

    Args:
        order: How many instances a tensor entry joins, from 1 to 6.
        gamma: Two instances match with probability `exp(-gamma |x - y|^2)`. None takes it from
            `sharpness`.
        scale: As in `HSRMIL`.
        sharpness: Gamma times the median squared distance between training instances.
        width: The width of the kernel that p(x) is built from, relative to that of a match.
        regularization: Lambda of Eq. 19.
        pooling: Gamma of Eq. 1, for p in units of its usual value. 0 averages a bag's instances,
            and a large value takes the strongest.
        partners: Tuples sampled for each positive instance of a class with 360 instances. Smaller
            classes get more, and larger ones down to a quarter.
        centres: The most instances that one class's p(x) is built on.
        max_iter: The most iterations of L-BFGS for each class.
        expected_slope: As in `HSRMIL`.
        random_state: Seeds the tuples and centres. A generator, or None, gives a seed at each `fit`.
        scoring: "instances" pools p(x) over a bag, as the paper does. "tuples" asks how fully the bag
            holds whole tuples of up to `order` instances, and so can tell A with B from A twice.
        bag_limit: p(x) is fitted to at most this many instances of a training bag, or to twice the
            median bag's if that is more. None takes all.
    """

    solver_settings = frozenset(
        {
            "order",
            "width",
            "regularization",
            "pooling",
            "partners",
            "centres",
            "max_iter",
            "expected_slope",
            "scoring",
            "bag_limit",
        }
    )

    order_matters = True  # tuples and centres are drawn by position

    #: When a negative bag counts against a tuple: see `log_entries`. It is not a setting, because "all"
    #: measured no better, as a benchmark's subclass shows.
    negatives: ClassVar[str] = "any"

    marks_: tuple[Mark, ...]
    mark_trust_: float
    seed_: int
    bags_: Packed
    tuples_: Tuples | None

    def __init__(
        self,
        order: int = 4,
        *,
        gamma: float | None = None,
        scale: str | None = "auto",
        sharpness: float = 4.0,
        width: float = 1.0,
        regularization: float = 1e-3,
        pooling: float = 0.5,
        partners: int = 64,
        centres: int = 256,
        max_iter: int = 30,
        expected_slope: float | None = None,
        random_state: RandomState = 0,
        scoring: str = "instances",
        bag_limit: int | None = 32,
    ) -> None:
        self.order = order
        self.gamma = gamma
        self.scale = scale
        self.sharpness = sharpness
        self.width = width
        self.regularization = regularization
        self.pooling = pooling
        self.partners = partners
        self.centres = centres
        self.max_iter = max_iter
        self.expected_slope = expected_slope
        self.random_state = random_state
        self.scoring = scoring
        self.bag_limit = bag_limit

    def fit(self, X: BagsLike, y: Any, marks: Iterable[Mark] = (), *, sample_weight: Any = None) -> Self:
        """Learn from bags and labels as `Learner.fit` does. `marks` correct single instances."""
        self.__dict__.update(vars(Learner.fit(self.with_marks(marks), X, y, sample_weight=sample_weight)))
        return self

    def with_marks(self, marks: Iterable[Mark], trust: float = 1.0) -> Self:
        """Return a copy that learns with these marks from its next `revise`, `fit_sets` or `reset` on.

        `trust`, up to 1, is how far a mark speaks for the instances that resemble it.
        """
        marked = copy.copy(self)
        marked.marks_, marked.mark_trust_ = tuple(marks), trust
        return marked

    def forget(self, label: Label | None = None, *, indices: Iterable[int] | None = None) -> Self:
        """Forget a class or some bags as `Learner.forget` does, and the marks of any class that is gone."""
        known = set(self.classes_.tolist())
        super().forget(label, indices=indices)
        gone = known.difference(self.classes_.tolist())
        self.marks_ = tuple(mark for mark in getattr(self, "marks_", ()) if mark.label not in gone)
        return self

    def revise(
        self,
        sources: Sequence[int | None],
        bags: Sequence[Bag],
        labels: Sequence[LabelSet],
        multi_label: bool,
    ) -> Self:
        """Add, relabel and forget as `Learner.revise` does, but with new bags allowed at any position."""
        new = [place for place, source in enumerate(sources) if source is None]
        grown, added = copy.copy(self), check_bags([bags[place] for place in new], self.n_features_in_)
        grown._remember(np.arange(len(self.training_)), added)
        grown.training_ = self.training_.plus(added, [labels[place] for place in new], multi_label)
        places = itertools.count(len(self.training_))
        Learner.revise(grown, [next(places) if s is None else s for s in sources], bags, labels, multi_label)
        self.__dict__.update(vars(grown))
        return self

    def predict_instances(self, X: BagsLike, *, within: BagsLike | None = None) -> list[Floats]:
        """Return the probability that each instance shows each class, as one (n_i, classes) array a bag.

        It is the chance that the bag holds the class at all, times the calibrated p(x). If `X`
        are finer cuts of the bags `within`, those say whether the class is there.
        """
        checked = self._check_new(X)
        if not checked:
            return []
        packed = self.space_.pack(checked)
        values = self._concept_values(packed)
        wholes = checked if within is None else self._check_new(within)
        if len(wholes) != len(checked):
            raise InputError(f"there are {len(checked)} bags but {len(wholes)} in within")
        whole = packed if within is None else self.space_.pack(wholes)
        whole_values = values if within is None else self._concept_values(whole)
        peaks = self._pool(whole, whole_values, _PRESENCE_POOLING)
        # The yardstick lies between the class's usual p and this bag's best, so that neither a
        # faint example is lost nor a familiar one floods its surroundings.
        yardsticks = self.levels_ ** (1 - _OWN_SHARE) * np.exp(_OWN_SHARE * peaks)
        odds = (values / (_MIDPOINT * yardsticks[packed.owners])) ** _STEEPNESS
        present = self.presence_.probabilities(peaks + _LENIENCY)
        return packed.split(odds / (1 + odds) * present[packed.owners])

    def deciding_tuples(self, X: BagsLike) -> list[list[tuple[int, ...]]]:
        """Find, for each bag and each class, the indices of the instances that together speak most for it.

        This needs a fit with `scoring="tuples"`.
        """
        checked = self._check_new(X)
        if self.tuples_ is None:
            raise InputError('only a ConMIL that was fitted with scoring="tuples" has deciding tuples')
        return [self.tuples_.deciding(self.embed([bag])) for bag in checked]

    def held_out_scores(self, rows: Ints) -> Floats:
        return self._held_out[rows]

    def embedded_scores(self, bags: Packed) -> Floats:
        if self.tuples_:
            return self.tuples_.scores(bags)
        return self._pool(bags, self._concept_values(bags), self.pooling)

    @property
    def grids(self) -> list[Grid]:
        return [*super().grids, {"order": (2, 1, 4)} if self.scoring == "tuples" else {"pooling": (0.5, 4.0)}]

    def _learn(self, kept: Ints, added: Sequence[Bag], training: Training) -> None:
        instances = sum(map(len, training.bags))
        require_memory(
            instances * (_CENTRE_BYTES * self.centres + _CLASS_BYTES * len(training.classes)),
            f"ConMIL on {instances:,} instances",
            "give it fewer bags or instances, or fewer centres",
        )
        if isinstance(self.random_state, Integral) or len(self.training_) == 0:
            self.seed_ = seed_from(self.random_state)
        self._remember(kept, added)
        if len(training.classes):
            self._learn_classes(training)

    def _remember(self, kept: Ints, added: Sequence[Bag]) -> None:
        """Update `bags_`, the scaled and packed training bags, to those `kept` followed by those `added`."""
        whole = np.array_equal(kept, np.arange(len(self.training_)))
        runs = [self.bags_ if whole else self.bags_.take(kept)] if len(kept) else []
        if runs := runs + ([self.space_.pack(added)] if added else []):
            self.bags_ = functools.reduce(Packed.join, runs)

    def _learn_classes(self, training: Training) -> None:
        recipe = Recipe(
            self.order,
            self.gamma_,
            self.gamma_ / self.width,
            self.regularization,
            self.negatives,
            self.partners,
            self.centres,
            self.max_iter,
            self.seed_,
            self.bag_limit,
        )
        concepts = [
            learn_concept(self.bags_, training, q, self._corrections(label), recipe)
            for q, label in tracked(enumerate(training.classes.tolist()))
        ]
        self.centres_ = functools.reduce(Packed.join, (concept.centres for concept in concepts))
        self.alpha_ = block_diag(*(concept.alpha[:, None] for concept in concepts))
        self.n_iter_ = max(concept.iterations for concept in concepts)
        self.levels_ = np.array([concept.level for concept in concepts])
        with stage(1.0, 1.0):
            by_tuples = self.scoring == "tuples"
            self.tuples_ = Tuples.learn(self.bags_, training, self.order, self.gamma_) if by_tuples else None
        self._calibrate_all(concepts, training)

    def _calibrate_all(self, concepts: Sequence[Concept], training: Training) -> None:
        """Fit two calibrations: one of the bags' class scores, and `presence_` for `predict_instances`."""
        members, usable, weights = training.members, training.supported, training.sample_weight
        if self.tuples_:
            scores = self.tuples_.scores(self.bags_, training.groups)
        else:
            scores = self._pool(self.bags_, np.column_stack([c.held_out for c in concepts]), self.pooling)
            # A bag that was its own only centre is left with nothing, where a refit would choose others.
            lowest = np.where(members, np.inf, scores).min(axis=0)
            scores = np.maximum(scores, np.where(np.isfinite(lowest), lowest, -np.inf))
        self._held_out = scores
        prior = _PRESENCE_PRIOR if training.multi_label else _CHOICE_PRIOR.expecting(self.expected_slope)
        calibration = calibrate(
            scores[usable],
            members[usable],
            prior,
            exclusive=not training.multi_label,
            weights=weights[usable],
        )
        self._calibrated = [calibration]
        lenient = np.column_stack([concept.lenient for concept in concepts])
        peaks = self._pool(self.bags_, lenient, _PRESENCE_POOLING)
        presence = calibrate(peaks, members, _PRESENCE_PRIOR, exclusive=False, balanced=True, weights=weights)
        # Training bags show their class plainly. A steeper fit would black out a lesser showing.
        self.presence_ = replace(presence, slope=min(presence.slope, _PRESENCE_PRIOR.slope))

    def _corrections(self, label: Label) -> Corrections | None:
        """Return the marks on one class, scaled and packed, or None if it has none."""
        marks = [mark for mark in getattr(self, "marks_", ()) if mark.label == label]
        if not marks:
            return None
        rows = [np.ravel(mark.features)[None] for mark in marks]
        features = self.n_features_in_ - self.space_.shared
        bags = [
            Bag(row[:, :features], shared=row[0, features:])
            for row in (bag.instances for bag in check_bags(rows, self.n_features_in_))
        ]
        present = np.array([mark.present for mark in marks], bool)
        return Corrections(self.space_.pack(bags), present, self.mark_trust_)

    def _ranking(self, scores: Floats) -> Floats:
        return scores - self.calibration_.offsets

    def _concept_values(self, bags: Packed) -> Floats:
        """Evaluate p(x) of Eq. 18 for every instance and class. Returns (instances, classes)."""
        gamma, alpha = self.gamma_ / self.width, self.alpha_.astype(bags.instances.dtype)
        runs = bags.cut(_TILE)[0].tiles(_TILE)
        tiles = [instance_kernel(tile, self.centres_, gamma) @ alpha for _, _, tile in runs]
        return np.concatenate(tiles).astype(np.float64)

    def _pool(self, bags: Packed, values: Floats, pooling: float) -> Floats:
        """Pool p (instances, classes) over each bag by Eq. 1, a softmax-weighted mean, and take its log."""
        starts, relative = bags.starts[:-1], pooling * values / self.levels_
        relative -= np.maximum.reduceat(relative, starts)[bags.owners]
        shares = np.exp(relative) * (bags.weights[:, None] + 1e-12)
        pooled = np.add.reduceat(shares * values, starts) / np.add.reduceat(shares, starts)
        return np.log(pooled + 1e-6)

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("order", self.order, 1, 6)
        check_integer("partners", self.partners, 1, 4096)
        check_integer("centres", self.centres, 1, 2048)
        check_integer("max_iter", self.max_iter, 0, 10**6)
        check_random_state(self.random_state)
        check_choice("scoring", self.scoring, ("instances", "tuples"))
        if self.bag_limit is not None:
            check_integer("bag_limit", self.bag_limit, 1, 10**9)
        check_optional_number("expected_slope", self.expected_slope)
        check_number("width", self.width)
        check_number("regularization", self.regularization, zero=True)
        check_number("pooling", self.pooling, zero=True)
