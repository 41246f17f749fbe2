"""The learners as scikit-learn estimators."""

import functools

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from milstudio import HSRMIL, ConMIL, GraphSVM, load_learner, save_learner
from milstudio.errors import InputError
from tests.learners.samples import LEARNERS, planted, sample

BAGS, Y = sample()
NEW, TRUTH = sample(3, seed=1)
VAGUE = list(np.random.default_rng(0).normal(1, 1, (30, 3, 6)))


class Rows:
    """scikit-learn's checks know only tables, so each row becomes a bag of one instance."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags

    def fit(self, X, y, sample_weight=None):
        return super().fit(as_bags(X), as_list(y), sample_weight=sample_weight)

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        return super().partial_fit(as_bags(X), as_list(y), classes, sample_weight=sample_weight)

    def class_scores(self, X):
        return super().class_scores(as_bags(X))


def as_bags(table):
    return np.asarray(table)[:, None] if np.ndim(np.asarray(table)) == 2 else table


def as_list(y):
    return np.asarray(y) if hasattr(y, "__array__") else y


class RowHSRMIL(Rows, HSRMIL):
    pass


class RowConMIL(Rows, ConMIL):
    pass


class RowGraphSVM(Rows, GraphSVM):
    pass


NOT_APPLICABLE = {
    "check_sample_weight_equivalence_on_dense_data": "a copy of a bag would vouch for it when it is held out",
    "check_supervised_y_2d": "a table of labels is refused, even with one column",
    **dict.fromkeys(
        (
            "check_classifiers_regression_target",
            "check_complex_data",
            "check_dtype_object",
            "check_estimator_sparse_array",
            "check_estimator_sparse_matrix",
            "check_estimator_sparse_tag",
            "check_estimators_empty_data_messages",
            "check_fit2d_predict1d",
            "check_n_features_in_after_fitting",
            "check_requires_y_none",
        ),
        "the input is refused, but in words about bags",
    ),
}


@pytest.fixture(params=LEARNERS)
def learner(request):
    return clone(LEARNERS[request.param])


@pytest.mark.parametrize("learner", [RowHSRMIL(), RowConMIL(2), RowGraphSVM()], ids=repr)
def test_scikit_learns_own_checks_pass(learner):
    results = check_estimator(learner, expected_failed_checks=NOT_APPLICABLE, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_tags_say_what_it_takes(learner):
    tags = get_tags(learner)
    assert tags.input_tags.three_d_array
    assert learner.fit(np.array([bag[:4] for bag in BAGS]), Y).score(NEW, TRUTH) == 1
    assert not (tags.input_tags.two_d_array or tags.classifier_tags.multi_label or tags.non_deterministic)
    with pytest.raises(InputError, match="instances, features"):
        learner.fit(np.array([bag[0] for bag in BAGS]), Y)


def test_the_bags_are_named_x(learner):
    learner.fit(X=BAGS, y=Y).partial_fit(X=NEW, y=TRUTH)
    for method in (learner.predict, learner.predict_proba, learner.decision_function, learner.class_scores):
        np.testing.assert_array_equal(method(X=VAGUE), method(VAGUE))
    assert learner.score(X=NEW, y=TRUTH) == 1


def test_predict_follows_the_decision_function(learner):
    decisions = learner.fit(BAGS, Y).decision_function(VAGUE)
    np.testing.assert_array_equal(learner.classes_[decisions.argmax(axis=1)], learner.predict(VAGUE))
    decisions = learner.forget("cat").decision_function(VAGUE)
    np.testing.assert_array_equal(np.where(decisions > 0, "bee", "ant"), learner.predict(VAGUE))
    sets = [{"ant"}, {"bee"}, {"ant", "bee"}, set()] * 4
    bags = planted(sets, seed=1) + VAGUE
    decisions = learner.fit(planted(sets), sets).decision_function(bags)
    assert [set(learner.classes_[row >= 0]) for row in decisions] == learner.predict(bags).tolist()


def test_a_weight_of_0_leaves_a_bag_out_and_weights_of_1_change_nothing(learner):
    weighted = clone(learner).fit(BAGS + VAGUE, Y + ["dog"] * 30, sample_weight=[1] * len(Y) + [0] * 30)
    np.testing.assert_array_equal(weighted.predict_proba(NEW), learner.fit(BAGS, Y).predict_proba(NEW))


def test_the_heavier_bags_settle_a_dispute_also_after_saving_and_renewing(learner, tmp_path):
    bags, y = planted(["ant", "bee", "cat", "cat"] * 6), ["ant", "bee", "ant", "bee"] * 6
    for winner, weights in (("ant", [1, 1, 1, 0.001]), ("bee", [1, 1, 0.001, 1])):
        learner.fit(bags[:4], y[:4], sample_weight=weights)
        learner.partial_fit(bags[4:], y[4:], sample_weight=weights * 5)
        save_learner(learner, tmp_path / "learner")
        for model in (learner, load_learner(tmp_path / "learner").renew_scaling()):
            assert set(model.predict(planted(["cat"] * 6, seed=1))) == {winner}


@pytest.mark.parametrize("weights", [[1, 2], [-1] + [1] * 17, [0] * 18, [np.nan] * 18, "heavy"])
def test_faulty_weights_are_named(weights):
    with pytest.raises(InputError, match="sample_weight"):
        HSRMIL().fit(BAGS, Y, sample_weight=weights)


def test_weights_are_routed_as_metadata(learner):
    with sklearn.config_context(enable_metadata_routing=True):
        learner.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        assert "bags" not in repr(learner.get_metadata_routing())
        scores = cross_validate(learner, BAGS, Y, cv=2, params={"sample_weight": np.ones(len(Y))})
    assert scores["test_score"].min() == 1


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("kind", [functools.partial(ConMIL, centres=5), GraphSVM])
def test_a_generator_seeds_a_fit_that_can_be_saved(kind, generator, tmp_path):
    first, same, other = (kind(random_state=generator(seed)).fit(BAGS, Y) for seed in (1, 1, 2))
    assert first.seed_ == same.seed_ != other.seed_
    save_learner(first, tmp_path / "learner")
    for model in (same, load_learner(tmp_path / "learner")):
        np.testing.assert_array_equal(model.predict_proba(VAGUE), first.predict_proba(VAGUE))
    assert get_tags(kind(random_state=None)).non_deterministic
