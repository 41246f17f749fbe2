import numpy as np
import pytest
from sklearn.base import clone

from milstudio import HSRMIL, ConMIL, tune
from milstudio.errors import InputError
from milstudio.learners.base import Learner
from milstudio.learners.selection.tuning import merit, search
from milstudio.work import watched
from tests.learners.samples import LEARNERS, planted, sample

BAGS, Y = sample()
NEW, TRUTH = sample(3, seed=1)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=list(LEARNERS))
def test_the_result_is_a_plain_fit_with_the_chosen_settings(learner):
    tuned = tune(learner, iter(BAGS), iter(Y), folds=2)
    assert not hasattr(learner, "classes_")
    assert tuned.score(NEW, TRUTH) == 1
    np.testing.assert_allclose(
        tuned.predict_proba(NEW), clone(tuned).fit(BAGS, Y).predict_proba(NEW), atol=1e-6
    )


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=list(LEARNERS))
def test_fold_scores_come_from_the_other_bags_alone(learner):
    unscaled = {"gamma": 0.1, "scale": None, "axes": None}  # the folds share what no label bears on
    learner = clone(learner).set_params(**{k: v for k, v in unscaled.items() if k in learner.get_params()})
    expected = clone(learner).fit(BAGS[3:], Y[3:])
    scores = learner.fit([*BAGS, NEW[0]], [*Y, "dog"]).fold_scores(np.array([0, 1, 2, len(Y)]))
    assert np.isneginf(scores[:, 3]).all()
    np.testing.assert_allclose(scores[:3, :3], expected._ranking(expected.class_scores(BAGS[:3])), atol=2e-3)


def test_useless_settings_lose_and_each_kernel_is_computed_once(monkeypatch):
    fits, fit = [], Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda self, *data: fits.append(self.sharpness) or fit(self, *data))
    tuned = tune(
        HSRMIL(), BAGS, Y, grid=[{"sharpness": [1e6, 2.0, 1e5], "sparsity": [5.0, 0.01]}, {"sparsity": [4.0]}]
    )
    assert (tuned.sharpness, tuned.sparsity) == (2.0, 0.01)
    assert fits == [1e6, 2.0, 1e5]


def test_each_grid_starts_from_the_best_of_the_last_and_ties_go_to_the_first():
    tried = []

    def judge(settings):
        tried.append((settings["order"], settings["width"]))
        return min(settings["order"], 2)

    best = search(ConMIL(), [{"order": [1, 2, 3]}, {"width": [1.0, 5.0]}], judge)
    assert tried == [(1, 1.0), (2, 1.0), (3, 1.0), (2, 5.0)]
    assert best == ConMIL(2).get_params()


@pytest.mark.parametrize(
    "grid", [{"colour": [1]}, {"sparsity": []}, {"sparsity": 0.1}, {"scale": "unit"}, {"sparsity": [0.1, -1]}]
)
def test_a_faulty_grid_is_named(grid):
    with pytest.raises(InputError, match=next(iter(grid))):
        tune(HSRMIL(), BAGS, Y, grid=grid)


@pytest.mark.parametrize("y", [["ant", "bee"], ["ant"] * 3, [{"ant"}, {"ant", "bee"}, set(), {"bee"}]])
@pytest.mark.parametrize("name", ["hsr", "conmil", "sg-svm"])
def test_tuning_copes_with_very_few_bags(name, y):
    assert np.isfinite(tune(LEARNERS[name], planted(y), y).predict_proba(NEW)).all()


def test_progress_only_rises():
    seen = []
    with watched(seen.append):
        tune(HSRMIL(), BAGS, Y)
    fractions = [fraction for fraction in seen if fraction is not None]
    assert fractions == sorted(fractions)
    assert 0.8 < fractions[-1] <= 1


def test_a_narrow_loss_costs_less_merit_than_a_clear_one():
    members = np.array([[True, False]] * 3)
    win, narrow, clear = (merit(np.array([[1, 0], [1, 0], [last, 0]]), members) for last in (1, -0.01, -1))
    assert win > narrow > clear
