"""What WitnessMIL does beyond the contract of all learners, and the stack that weighs it."""

import numpy as np
import pytest

from milstudio import Bag, WitnessMIL
from milstudio.kernels.packed import Packed
from milstudio.learners import Stack
from milstudio.learners.witness.detectors import fair_order
from milstudio.learners.witness.regression import Regression
from milstudio.learners.witness.whitening import best_matches, stacked

GROUNDS, THINGS = np.random.default_rng(0).normal(size=(2, 12, 48))


def haystacks(labels, seed=0):
    """Bags of 40 instances of a few grounds. The first shows the class, unless that is 0."""
    random, bags = np.random.default_rng(seed), []
    for label in labels:
        rows = GROUNDS[random.choice(random.choice(12, 3), 40)]
        rows[0] = THINGS[label] if label else rows[0]
        bags.append(rows + 0.5 * random.normal(size=rows.shape))
    return bags


def test_one_instance_in_forty_gives_the_class_and_is_found():
    y, truth = [1, 2, 3] * 5, [1, 2, 3] * 10
    model, new = WitnessMIL().fit(haystacks(y), y), haystacks(truth, seed=1)
    assert model.score(new, truth) == 1
    for label, table in zip(truth, model.predict_instances(new), strict=True):
        assert np.argwhere(table > 0.5).tolist() == [[0, label - 1]]


def test_a_background_has_no_witness_and_is_still_told_apart():
    y, truth = [0, 1, 2] * 6, [0, 1, 2] * 10
    model, new = WitnessMIL(background=0).fit(haystacks(y), y), haystacks(truth, seed=1)
    assert model.score(new, truth) > 0.9
    assert not np.vstack(model.predict_instances(new))[:, 0].any()


def test_the_order_of_the_bags_and_online_steps_change_no_score():
    y = [1, 2, 3] * 20
    bags, new = haystacks(y), haystacks([1, 2, 3], seed=1)
    online = WitnessMIL(scale=None, axes=None).fit(bags[:9:-1], y[:9:-1]).partial_fit(new, [3, 1, 2])
    online.forget(indices=[50, 51, 52]).partial_fit(bags[:10], y[:10])
    fresh = WitnessMIL(scale=None, axes=None).fit(bags, y)
    np.testing.assert_allclose(online.class_scores(new), fresh.class_scores(new), atol=1e-5)


def test_copies_in_one_group_do_not_vouch_for_each_other():
    y = [1, 2] * 10
    noise = [Bag(bag, group=place % 20) for place, bag in enumerate(2 * haystacks([0] * 20))]
    scores = WitnessMIL().fit(noise, 2 * y).held_out_scores(np.arange(20))
    assert np.mean(scores.argmax(axis=1) + 1 == y) < 0.8


def test_held_out_regression_equals_solving_without_the_group():
    random, groups = np.random.default_rng(0), np.array([0, 0, 0, 3, 4, 4, 6, 7])
    members = np.eye(2, dtype=bool)[[0, 0, 0, 1, 1, 1, 0, 1]]
    fit = Regression.fit(random.normal(size=(8, 2)), members, random.random(8) + 0.5, 0.5)
    for row, found in enumerate(fit.held_out(members, groups)):
        rest = groups != groups[row]
        weighted = fit.rows[rest].T * fit.weights[rest]
        solved = np.linalg.solve(
            weighted @ fit.rows[rest] + 0.5 * np.eye(2), weighted @ (members[rest] - fit.base)
        )
        assert found == pytest.approx(fit.base + fit.rows[row] @ solved)
        influence = fit.influence(fit.centre + fit.rows[row], ~rest)
        assert found == pytest.approx(fit.base + influence @ (members - fit.base))


def test_best_matches_equal_a_plain_loop_over_bags_of_any_size():
    random = np.random.default_rng(0)
    vectors, bags = random.normal(size=(5, 4)), [random.normal(size=(size, 4)) for size in (1, 7, 3)]
    plain = [[max(vector @ other for other in bag) for vector in vectors] for bag in bags]
    assert best_matches(vectors, stacked(Packed.of(bags), np.arange(3))) == pytest.approx(np.array(plain))


def test_in_the_fair_order_classes_take_turns_and_a_burst_comes_last():
    order = fair_order(keys=[0, 1, 2, 3, 4], labels="aaabb", groups=[0, 0, 1, 2, 3])
    assert order == [0, 3, 2, 4, 1]


def test_the_scorer_that_tells_the_classes_gets_the_weight():
    random, members = np.random.default_rng(0), np.eye(3, dtype=bool)[np.arange(60) % 3]
    blind, sharp = 0.1 * random.normal(size=(2, 60, 3))
    scores = {"blind": blind, "sharp": sharp + 0.3 * members}
    stack = Stack.fit(scores, members, {"blind": 16.0, "sharp": 4.0}, exclusive=True)
    assert stack.slopes["sharp"] > 2 * stack.slopes["blind"]
    assert np.mean(stack.probabilities(scores).argmax(axis=1) == members.argmax(axis=1)) > 0.9
