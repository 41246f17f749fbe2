import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist

from milstudio import Bag, ConMIL, Mark
from milstudio.errors import InputError
from milstudio.kernels.gaussian import log_absence
from milstudio.kernels.packed import Packed
from milstudio.learners.conmil.concepts import fitted_instances
from milstudio.learners.conmil.concurrence import Tensor, choose_tuples, log_entries, rank_one
from milstudio.learners.conmil.rkhs import Problem, solve
from tests.learners.samples import FEATURES, sample

BAGS, Y = sample()
NEW, TRUTH = sample(3, seed=1)
GAMMA = 0.1
SMALL, POSITIVE = sample(4, 2)[0], np.arange(8) % 2 == 0
INSIDE, OUTSIDE = np.vstack(SMALL[::2]), np.vstack(SMALL[1::2])


def gaussian(a, b):
    return np.exp(-GAMMA * cdist(a, b, "sqeuclidean"))


def outer(vector, order, operation=np.multiply):
    return functools.reduce(operation.outer, [vector] * order)


def full_tensor(order):
    """Eq. 8 over the positive instances, with as many positive bags as negative ones."""
    absent = [(1 - gaussian(INSIDE, bag)).prod(axis=1) for bag in SMALL]
    factors = [
        outer(1 - own if positive else own, order, np.minimum)
        for own, positive in zip(absent, POSITIVE, strict=True)
    ]
    return np.prod(factors, axis=0) ** (1 / len(SMALL))


def sampled(order, partners):
    tuples = choose_tuples(len(INSIDE), order, partners, np.random.default_rng(0))
    absence = log_absence(Packed.of([INSIDE]), Packed.of(SMALL), GAMMA)
    return Tensor(tuples, np.exp(log_entries([(slice(None), absence)], POSITIVE, tuples, "any")), len(INSIDE))


def problem(order, marks=0):
    rng, centres = np.random.default_rng(0), INSIDE[::2]
    outside = gaussian(OUTSIDE, centres)
    return Problem(
        sampled(order, 10**6),
        gaussian(INSIDE, centres),
        outside.T @ outside / len(INSIDE),
        gaussian(centres, centres),
        0.01,
        rng.random((marks, len(centres))),
        rng.random(marks),
    )


@pytest.mark.parametrize("order", [1, 2, 4])
def test_entries_are_those_of_the_full_tensor(order):
    tensor = sampled(order, 64)
    np.testing.assert_allclose(tensor.entries, full_tensor(order)[tuple(tensor.tuples.T)], rtol=1e-3)


def test_the_factor_is_the_least_squares_factor_of_the_full_tensor():
    full = full_tensor(4)

    def error(p):
        pulled = full @ p @ p @ p
        return (p @ p) ** 4 / 2 - pulled @ p, 4 * (p @ p) ** 3 * p - 4 * pulled  # Eq. 13 and 15

    start = np.full(len(INSIDE), full.mean() ** 0.25)
    exact = minimize(error, start, jac=True, bounds=[(0, None)] * len(INSIDE), tol=1e-12).x
    np.testing.assert_allclose(rank_one(sampled(4, 10**6)), exact, atol=1e-3)
    assert np.corrcoef(rank_one(sampled(4, 1024)), exact)[0, 1] > 0.98


def test_sampled_tuples_give_the_concept_that_the_full_tensor_gives():
    full = problem(4)
    few = replace(full, tensor=sampled(4, 64))
    assert len(few.tensor.tuples) < len(full.tensor.tuples) / 50
    concepts = [own.positive @ solve(own, rank_one(own.tensor), 30)[0] for own in (few, full)]
    np.testing.assert_allclose(*concepts, atol=0.03)


def test_every_instance_stands_equally_often_in_every_place():
    tuples = choose_tuples(50, 4, 8, np.random.default_rng(0))
    assert {count for place in tuples.T for count in np.bincount(place)} == {8}


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_objective_is_the_error_over_all_tuples_negative_ones_included(order):
    own, alpha = problem(order), np.random.default_rng(1).random(len(INSIDE[::2])) / 5
    p = gaussian(np.vstack([INSIDE, OUTSIDE]), INSIDE[::2]) @ alpha
    error = (
        np.sum((np.pad(full_tensor(order), (0, len(OUTSIDE))) - outer(p, order)) ** 2) / len(INSIDE) ** order
    )
    assert own.objective(alpha)[0] == pytest.approx(
        (error + 0.01 * alpha @ own.centres @ alpha) / 2, rel=1e-4
    )


@pytest.mark.parametrize("order", [1, 2, 4])
def test_the_gradient_matches_finite_differences(order):
    own, alpha = problem(order, marks=2), np.random.default_rng(1).random(len(INSIDE[::2])) / 5
    expected = approx_fprime(alpha, lambda alpha: own.objective(alpha)[0])
    np.testing.assert_allclose(own.objective(alpha)[1], expected, atol=1e-5)


def test_the_solver_improves_on_its_start_and_does_not_collapse():
    own = problem(3)
    start, end = (solve(own, rank_one(own.tensor), iterations)[0] for iterations in (0, 50))
    assert end.min() >= 0
    assert own.objective(end)[0] < own.objective(start)[0] < own.objective(0 * end)[0]


@pytest.mark.parametrize("order", range(1, 7))
def test_the_instances_of_a_planted_concept_are_found(order):
    model = ConMIL(order).fit(BAGS, Y)
    for probabilities, label in zip(model.predict_instances(NEW), TRUTH, strict=True):
        own = model.classes_ == label
        assert probabilities[:2, own].min() > 0.5 > probabilities[2:, own].max()
        assert probabilities[:2, ~own].max() < 0.05
        assert 0 <= probabilities.min() <= probabilities.max() <= 1


def test_an_instance_is_dark_within_a_bag_that_lacks_its_class():
    model, part = ConMIL().fit(BAGS, Y), NEW[0][:1]
    own, other = model.predict_instances([part, part], within=NEW[:2])
    assert own[0, 0] > 0.8 > 0.5 > other[0, 0]
    with pytest.raises(InputError, match="within"):
        model.predict_instances([part], within=NEW[:2])


@pytest.fixture
def grassy():
    """Every ant comes with grass, so labels alone cannot tell the two apart."""
    grass = np.full((1, FEATURES), -2.0)
    return grass, [
        np.vstack([bag, grass, grass]) if label == "ant" else bag for bag, label in zip(BAGS, Y, strict=True)
    ]


def test_a_mark_takes_an_instance_out_of_a_class(grassy):
    grass, bags = grassy
    plain, marked = (
        ConMIL().fit(bags, Y, marks).predict_instances(bags[:1])[0][:, 0]
        for marks in ([], [Mark(grass[0], "ant", False)])
    )
    assert min(plain[0], plain[-1], marked[0]) > 0.4 > 0.1 > marked[-1]


def test_a_mark_brings_an_instance_into_a_class():
    novel = np.full(FEATURES, -2.0)
    bag = np.vstack([NEW[0], novel])
    plain, marked = (
        ConMIL().fit(BAGS, Y, marks).predict_instances([bag])[0][-1, 0]
        for marks in ([], [Mark(novel, "ant", True)])
    )
    assert marked > 0.4 > 0.1 > plain


def test_low_weights_keep_the_background_out_of_a_class(grassy):
    _, bags = grassy
    weighted = [Bag(bag, np.where(bag[:, 0] == -2, 0.05, 1)) for bag in bags]
    probabilities = ConMIL().fit(weighted, Y).predict_instances(bags[:1])[0][:, 0]
    assert probabilities[0] > 0.4 > 0.1 > probabilities[-1]


def test_learning_online_equals_a_fresh_fit():
    online = ConMIL(gamma=GAMMA, scale=None).fit(NEW[:2] + BAGS[:7], TRUTH[:2] + Y[:7])
    online.partial_fit(BAGS[7:], Y[7:]).forget(indices=[0, 1])
    fresh = ConMIL(gamma=GAMMA, scale=None).fit(BAGS, Y)
    np.testing.assert_allclose(online.class_scores(NEW), fresh.class_scores(NEW), atol=1e-3)


def test_a_forgotten_class_takes_its_marks_along():
    bags, y = list(np.random.default_rng(0).random((6, 3, 4))), list("aabbcc")
    marks = [Mark(bags[0][0], "a", False), Mark(bags[2][0], "b", True)]
    model = ConMIL(scale=None, gamma=1.0).fit(bags, y, marks).forget("a").partial_fit(bags[:2], y[:2])
    fresh = ConMIL(scale=None, gamma=1.0).fit(bags[2:] + bags[:2], y[2:] + y[:2], marks[1:])
    assert model.class_scores(bags) == pytest.approx(fresh.class_scores(bags), abs=1e-3)
    assert model.marks_ == (marks[1],)


def test_only_outsize_bags_are_thinned():
    def fitted(sizes, limit):
        bags = Packed.of([np.zeros((size, 1)) for size in sizes])
        return [int(own.sum()) for own in bags.split(fitted_instances(bags, limit))]

    assert fitted([3, 4, 5, 32, 900], 32) == [3, 4, 5, 32, 32]
    assert fitted([400, 500, 2000], 32) == [400, 500, 1000]
    assert fitted([3, 4, 900], None) == [3, 4, 900]


def test_one_huge_bag_does_not_drown_the_others():
    huge = np.random.default_rng(0).normal(-2, 0.3, (1000, FEATURES))
    models = (
        ConMIL(scale=None, gamma=0.2, bag_limit=limit).fit([*BAGS, huge], [*Y, "ant"]) for limit in (32, None)
    )
    limited, whole = (model.class_scores(NEW[::3])[:, 0] for model in models)
    assert limited.min() > whole.max() + 0.5
