"""What every learner promises."""

import copy
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from milstudio import Bag, load_learner, save_learner
from milstudio.errors import Cancelled, InputError
from milstudio.work import watched
from tests.learners.samples import FEATURES, LEARNERS, planted, sample

BAGS, Y = sample()
NEW, TRUTH = sample(3, seed=1)
SETS = [{"ant"}, {"bee"}, {"ant", "bee"}, {"cat"}, {"bee", "cat"}, set()]


@pytest.fixture(params=LEARNERS)
def learner(request):
    return clone(LEARNERS[request.param])


@pytest.fixture
def fitted(learner):
    return learner.fit(BAGS, Y)


def test_it_learns_string_labels(fitted):
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == ["ant", "bee", "cat"]
    assert fitted.n_features_in_ == FEATURES
    assert fitted.predict(NEW).tolist() == TRUTH


def test_it_learns_integer_labels_from_nested_lists(learner):
    numbers = {"ant": 7, "bee": -1, "cat": 0}
    learner.fit([bag.tolist() for bag in BAGS], np.array([numbers[label] for label in Y]))
    assert learner.predict(NEW).tolist() == [numbers[label] for label in TRUTH]


def test_probabilities_sum_to_one_and_agree_with_predict(fitted):
    vague = list(np.random.default_rng(0).normal(1, 1, (30, 3, FEATURES)))
    probabilities = fitted.predict_proba(vague)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(fitted.classes_[probabilities.argmax(axis=1)], fitted.predict(vague))


def test_a_clone_has_the_settings_and_nothing_learned(fitted):
    fresh = clone(fitted)
    assert vars(fresh) == fitted.get_params()
    with pytest.raises(NotFittedError):
        fresh.predict(NEW)


def test_the_same_seed_gives_the_same_result_whatever_was_learned_before(fitted):
    other = clone(fitted).fit(*sample(2, 4, seed=5)).fit(BAGS, Y)
    np.testing.assert_array_equal(other.predict_proba(NEW), fitted.predict_proba(NEW))


def test_it_works_in_cross_validation_and_grid_search(learner):
    assert cross_val_score(learner, BAGS, Y, cv=2).min() == 1
    assert cross_val_score(learner, *sample(classes=2), cv=2, scoring="roc_auc").min() == 1
    name, bad, good = ("axes", 1, 6) if hasattr(learner, "axes") else ("sharpness", 1e6, 2.0)
    search = GridSearchCV(learner, {name: [bad, good]}, cv=2, error_score="raise").fit(BAGS, Y)
    assert search.best_params_ == {name: good}


def test_a_score_depends_on_neither_instance_order_nor_other_bags(fitted):
    rng = np.random.default_rng(0)
    alone = [fitted.class_scores([rng.permutation(bag)])[0] for bag in NEW]
    np.testing.assert_allclose(alone, fitted.class_scores(NEW), atol=1e-5)


def test_bags_may_hold_one_instance(learner):
    assert learner.fit([bag[:1] for bag in BAGS], Y).score([bag[:1] for bag in NEW], TRUTH) == 1


def test_no_bags_give_no_predictions(fitted):
    assert fitted.predict([]).shape == (0,)
    assert fitted.predict_proba([]).shape == (0, 3)


def test_single_precision_gives_nearly_the_same(fitted):
    single = clone(fitted).fit([bag.astype(np.float32) for bag in BAGS], Y)
    np.testing.assert_allclose(single.predict_proba(NEW), fitted.predict_proba(NEW), atol=0.02)


def test_it_survives_pickling(fitted):
    restored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(restored.predict_proba(NEW), fitted.predict_proba(NEW))


def test_it_is_saved_and_loaded_after_learning_online_and_learns_on(fitted, tmp_path):
    fitted.partial_fit(*sample(2, 4, seed=2)).forget("ant")
    save_learner(fitted, tmp_path / "learner")
    loaded = load_learner(tmp_path / "learner")
    assert loaded.get_params() == fitted.get_params()
    np.testing.assert_allclose(loaded.predict_proba(NEW), fitted.predict_proba(NEW), atol=1e-3)
    assert loaded.partial_fit(BAGS[::3], Y[::3]).score(NEW, TRUTH) == 1


def test_it_learns_and_forgets_a_class(fitted):
    dogs = planted(["dog"] * 6)
    assert fitted.partial_fit(dogs[:4], ["dog"] * 4).predict(dogs[4:]).tolist() == ["dog", "dog"]
    assert fitted.forget(label="bee").classes_.tolist() == ["ant", "cat", "dog"]
    assert fitted.forget(indices=range(12, 16)).classes_.tolist() == ["ant", "cat"]


def test_it_forgets_everything_and_starts_again(fitted):
    fitted.forget(indices=range(len(BAGS)))
    with pytest.raises(NotFittedError):
        fitted.predict(NEW)
    assert fitted.partial_fit(BAGS, Y).score(NEW, TRUTH) == 1


def test_renewing_the_scaling_gives_a_fresh_fit_to_what_is_remembered(learner):
    learner.fit([bag / 10 for bag in BAGS[:3]], Y[:3]).partial_fit(BAGS, Y).forget(indices=range(3))
    fresh = clone(learner).fit(BAGS, Y).class_scores(NEW)
    assert np.abs(learner.class_scores(NEW) - fresh).max() > 1e-3
    np.testing.assert_array_equal(learner.renew_scaling().class_scores(NEW), fresh)


def test_it_can_start_from_a_single_instance(learner):
    learner.set_params(gamma=0.1).partial_fit([BAGS[0][:1]], Y[:1]).partial_fit(BAGS[1:], Y[1:])
    assert learner.score(NEW, TRUTH) == 1


def test_a_bag_may_carry_several_labels_or_none(learner):
    learner.fit(planted(SETS * 6), SETS * 6)
    assert learner.predict(planted(SETS, seed=1)).tolist() == SETS
    learner.forget("bee")
    assert learner.score(planted(SETS, seed=1), [own - {"bee"} for own in SETS]) > 0.8


def test_one_class_is_always_predicted(learner):
    learner.fit(BAGS[::3], Y[::3])
    assert set(learner.predict(NEW)) == {"ant"}
    np.testing.assert_array_equal(learner.predict_proba(NEW), 1)


def test_one_label_a_class_is_enough(learner):
    learner.fit(BAGS[:3], Y[:3])
    assert learner.score(NEW, TRUTH) > 0.75
    assert learner.predict_proba([np.vstack(NEW[:3])]).max() < 0.9


def test_the_same_bag_may_stand_under_two_classes(learner):
    learner.fit([*BAGS, BAGS[0]], [*Y, "bee"])
    assert learner.score(NEW, TRUTH) == 1
    twins = clone(learner).fit([BAGS[0], BAGS[0]], ["ant", "bee"])
    np.testing.assert_allclose(twins.predict_proba(NEW), 0.5, atol=0.05)


def test_five_bags_are_not_drowned_by_two_hundred(learner):
    y, truth = ["ant"] * 200 + ["bee"] * 5, ["ant", "bee"] * 10
    assert learner.fit(planted(y), y).score(planted(truth, seed=1), truth) >= 0.9


def test_identical_and_outlandish_bags_give_finite_probabilities(learner):
    far = [np.full((2, FEATURES), 9e14, np.float32), np.zeros((1, FEATURES))]
    tiny = [(bag * 1e-20).astype(np.float32) for bag in BAGS]
    for bags, scale in itertools.product((BAGS, tiny, [np.ones((2, FEATURES))] * len(Y)), ("standard", None)):
        assert np.isfinite(learner.set_params(scale=scale).fit(bags, Y).predict_proba(far)).all()


def test_round_off_on_bags_far_from_the_origin_breaks_nothing(learner):
    far = [(bag + 1e9 * (1 + place % 2)).astype(np.float32) for place, bag in enumerate(BAGS)]
    assert np.isfinite(learner.set_params(scale=None, gamma=1.0).fit(far, Y).predict_proba(far)).all()


def test_shared_features_are_the_same_as_appended_ones(learner):
    learner.set_params(scale=None)
    if hasattr(learner, "epsilon"):  # the graph within a bag is built without them
        learner.set_params(epsilon=0.0)
    shared = [Bag(bag, shared=bag.mean(axis=0)) for bag in BAGS + NEW]
    wide = [np.hstack([bag, np.tile(bag.mean(axis=0), (len(bag), 1))]) for bag in BAGS + NEW]
    scores = [clone(learner).fit(own[: len(Y)], Y).class_scores(own[len(Y) :]) for own in (shared, wide)]
    np.testing.assert_allclose(*scores, atol=5e-3)


def test_weights_say_which_instances_count(fitted):
    both = np.vstack([BAGS[0][:2], BAGS[1][:2], BAGS[0][2:4]])
    weighted = [Bag(both, np.array(weights)) for weights in ([1, 1, 0, 0, 1, 1], [0, 0, 1, 1, 1, 1])]
    assert fitted.predict(weighted).tolist() == ["ant", "bee"]


def test_it_keeps_its_own_copy_of_the_bags(learner, tmp_path):
    bags = copy.deepcopy(BAGS)
    learner.set_params(scale=None).fit(bags, Y)
    for bag in bags:
        bag[:] = 0
    save_learner(learner, tmp_path / "learner")
    assert learner.score(NEW, TRUTH) == load_learner(tmp_path / "learner").score(NEW, TRUTH) == 1


def test_a_failed_or_cancelled_change_and_a_change_to_a_copy_leave_it_alone(fitted):
    def cancel(_):
        raise Cancelled

    before = fitted.predict_proba(NEW)
    copy.copy(fitted).forget("ant").predict_proba(NEW)
    with pytest.raises(InputError, match="all strings or all integers"):
        fitted.partial_fit(NEW[:1], [3])
    for change in (fitted.fit, fitted.partial_fit):
        with pytest.raises(Cancelled), watched(cancel):
            change(NEW, TRUTH)
    np.testing.assert_array_equal(fitted.predict_proba(NEW), before)


def test_a_wrong_dimension_is_named(fitted):
    with pytest.raises(InputError, match="bag 1 has 5 features, expected 6"):
        fitted.predict([NEW[0], NEW[1][:, :5]])


@pytest.mark.parametrize("value", [-1, "wrong", np.nan])
def test_every_setting_is_checked_by_fit(learner, value):
    for name in learner.get_params():
        with pytest.raises(InputError, match=name):
            clone(learner).set_params(**{name: value}).fit(BAGS, Y)


def test_importing_the_library_loads_no_qt():
    code = "from milstudio import *; import sys; print(sorted({'PySide6', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
