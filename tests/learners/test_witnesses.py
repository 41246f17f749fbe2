import numpy as np
import pytest

from milstudio.learners.stack import view_slopes
from milstudio.learners.witness.detectors import fair_order
from milstudio.learners.witness.whitening import best_matches, stacked


def test_best_matches_equal_a_plain_loop_over_bags_of_any_size():
    random = np.random.default_rng(0)
    vectors, bags = random.normal(size=(5, 4)), [random.normal(size=(size, 4)) for size in (1, 7, 3)]
    plain = [[max(vector @ other for other in bag) for vector in vectors] for bag in bags]
    assert best_matches(vectors, stacked(bags)) == pytest.approx(np.array(plain))


def test_in_the_fair_order_classes_take_turns_and_a_burst_comes_last():
    order = fair_order(keys=[0, 1, 2, 3, 4], labels="aaabb", groups=[0, 0, 1, 2, 3])
    assert order == [0, 3, 2, 4, 1]


def test_the_view_that_tells_the_classes_gets_the_weight():
    random, members = np.random.default_rng(0), np.eye(3, dtype=bool)[np.arange(60) % 3]
    scores = 0.1 * random.normal(size=(60, 3, 2))
    scores[..., 1] += 0.3 * members
    whole, part = view_slopes(scores, members, (16.0, 4.0))
    assert part > 2 * whole
