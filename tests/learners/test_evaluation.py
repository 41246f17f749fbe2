import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics

from milstudio import HSRMIL, Bag
from milstudio.errors import InputError
from milstudio.learners.calibration import Prior, calibrate
from milstudio.learners.selection.evaluation import Protocol, evaluate
from milstudio.learners.selection.folds import few_shot_split, held_out_folds
from milstudio.learners.selection.report import Report
from milstudio.learners.training import Training
from tests.learners.samples import planted, sample

BAGS, Y = sample()
CLASSES_AND_GROUPS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 15)), min_size=2, max_size=40).map(
    np.transpose
)


def report(truth, probabilities, multi_label=False):
    count, classes = np.shape(truth)
    return Report(
        np.arange(classes),
        np.arange(count),
        np.zeros(count, int),
        np.array(truth, bool),
        np.array(probabilities),
        multi_label,
        count,
    )


def drawn(count, slope):
    """Scores, and classes drawn from a softmax of them."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(count, 3))
    return scores, rng.multinomial(1, softmax(slope * scores, axis=1)).astype(bool)


@given(
    CLASSES_AND_GROUPS.filter(lambda own: len(set(own[1])) > 1), st.integers(2, 10), st.integers(-5, 2**40)
)
def test_folds_test_every_bag_once_and_keep_groups_whole(pairs, count, seed):
    classes, groups = pairs
    folds = held_out_folds(classes, groups, count, seed)
    assert 2 <= len(folds) <= count
    assert sorted(np.concatenate(folds)) == list(range(len(groups)))
    assert sum(len(set(groups[fold])) for fold in folds) == len(set(groups))


def test_folds_are_stratified_and_seeded():
    classes = np.repeat([0, 1], [40, 10])
    first, again, other = (held_out_folds(classes, np.arange(50), 5, seed) for seed in (1, 1, 2))
    assert [np.bincount(classes[fold]).tolist() for fold in first] == [[8, 2]] * 5
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@given(CLASSES_AND_GROUPS, st.integers(1, 5))
def test_few_shots_train_on_every_class_and_share_no_group_with_the_test(pairs, shots):
    classes, groups = pairs
    train, test = few_shot_split(classes, groups, shots, 0)
    assert set(classes[train]) == set(classes)
    assert np.bincount(classes[train]).max() <= shots
    assert not set(groups[train]) & set(groups[test])


def test_evaluation_tests_every_bag_in_every_repeat():
    found = evaluate(HSRMIL(), BAGS, Y, Protocol(folds=3, repeats=2))
    assert np.bincount(found.bags).tolist() == [2] * 18
    assert (found.accuracy, found.auc, found.independent) == (1, 1, 18)
    assert json.loads(json.dumps(found.to_json(), allow_nan=False))["accuracy_by_repeat"] == [1, 1]


def test_a_fitter_sees_only_the_training_bags():
    seen = []

    def fit(learner, bags, y):
        seen.extend(bag.group for bag in bags)
        return learner.fit(bags, y)

    found = evaluate(HSRMIL(), [Bag(bag, group=i) for i, bag in enumerate(BAGS)], Y, Protocol(shots=2), fit)
    assert len(seen) == 6
    assert sorted([*seen, *found.bags]) == list(range(18))


def test_copies_in_one_group_do_not_vouch_for_each_other():
    noise, y = list(np.random.default_rng(0).normal(size=(40, 3, 5))) * 2, [0, 1] * 40
    grouped = [Bag(bag, group=place % 40) for place, bag in enumerate(noise)]
    assert (
        evaluate(HSRMIL(), grouped, y, Protocol()).accuracy
        < 0.7
        < evaluate(HSRMIL(), noise, y, Protocol()).accuracy
    )


def test_a_class_of_one_bag_is_not_tested_and_breaks_nothing():
    found = evaluate(HSRMIL(), BAGS + planted(["dog"]), [*Y, "dog"], Protocol())
    assert (found.accuracy, found.untested.tolist()) == (1, [False, False, False, True])
    assert json.loads(json.dumps(found.to_json(), allow_nan=False))["classes"][3]["precision"] is None


def test_what_cannot_be_evaluated_is_refused():
    with pytest.raises(InputError, match="two classes"):
        evaluate(HSRMIL(), BAGS[::3], Y[::3], Protocol())
    with pytest.raises(InputError, match="no bag is left"):
        evaluate(HSRMIL(), BAGS[:3], Y[:3], Protocol(shots=1))
    with pytest.raises(InputError, match="repeats"):
        Protocol(repeats=0)


def test_figures_agree_with_scikit_learn_and_scipy():
    scores, truth = drawn(200, 2)
    found, y, guess = report(truth, softmax(scores, axis=1)), truth.argmax(axis=1), scores.argmax(axis=1)
    assert found.accuracy == metrics.accuracy_score(y, guess)
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, found.probabilities, multi_class="ovr"))
    assert metrics.auc(*found.roc(1)) == pytest.approx(found.aucs[1])
    np.testing.assert_array_equal(found.confusion, metrics.confusion_matrix(y, guess))
    np.testing.assert_array_equal(found.cell(0, 2), np.flatnonzero((y == 0) & (guess == 2)))
    np.testing.assert_allclose(
        [found.precision, found.recall], metrics.precision_recall_fscore_support(y, guess)[:2]
    )
    wilson = binomtest(int((y == guess).sum()), 200).proportion_ci(method="wilson")
    np.testing.assert_allclose(found.interval, wilson, atol=1e-4)


def test_confidence_is_compared_with_being_right():
    found = report([[1, 0], [0, 1], [1, 0], [1, 0]], [[0.95, 0.05]] * 2 + [[0.65, 0.35]] * 2)
    assert found.calibration_error == pytest.approx((0.45 + 0.35) / 2)
    assert found.brier == pytest.approx((0.05**2 + 0.95**2 + 2 * 0.35**2) / 4)


def test_with_several_labels_only_a_wrong_one_is_a_confusion():
    found = report([[1, 1, 0], [1, 1, 0]], [[0.9, 0.9, 0.1], [0.9, 0.1, 0.9]], multi_label=True)
    assert found.accuracy == 0.5
    assert found.confusion.tolist() == [[2, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert (found.cell(1, 2).tolist(), found.cell(0, 2).tolist()) == ([1], [])


def test_calibration_recovers_the_slope_behind_the_labels():
    assert calibrate(*drawn(3000, 2), Prior(10, 0, 0), exclusive=True).slope == pytest.approx(2, rel=0.1)


def test_a_few_right_answers_give_no_certainty():
    calibration = calibrate(
        np.eye(2).repeat(2, axis=0), np.eye(2, dtype=bool).repeat(2, axis=0), Prior(10, 0, 0), exclusive=True
    )
    assert 0.8 < calibration.probabilities(np.eye(2)).max() < 0.99


def test_one_wild_miss_does_not_flatten_the_slope():
    scores, members = drawn(60, 4)
    usual = calibrate(scores, members, Prior(4, 0, 0), exclusive=True).slope
    scores[0, members[0]] = -100
    assert calibrate(scores, members, Prior(4, 0, 0), exclusive=True).slope == pytest.approx(usual, rel=0.1)


def test_an_expected_slope_counts_for_few_bags_and_gives_way_to_many():
    prior = Prior(10, 0, 0).expecting(3)
    assert calibrate(*drawn(4, 2), prior, exclusive=True).slope == pytest.approx(3, rel=0.25)
    assert calibrate(*drawn(3000, 2), prior, exclusive=True).slope == pytest.approx(2, rel=0.1)


def test_of_two_equal_best_scores_the_contested_one_is_stranger():
    calibration = calibrate(*drawn(200, 4), Prior(4, 0, 0), exclusive=True)
    clear, contested = calibration.strangeness(np.array([[0.5, -2, -2], [0.5, 0.5, -2]]))
    assert contested > clear + 0.5


def test_two_labels_a_class_are_each_tested_by_the_other():
    y = [name for name in "abcdef" for _ in range(2)]
    training = Training().plus([Bag(np.zeros((1, 1)))] * len(y), [(name,) for name in y], False)
    splits = list(Protocol().splits(training, 0))
    assert [sorted(np.take(y, train)) for train, _ in splits] == [list("abcdef")] * 2
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(12))
