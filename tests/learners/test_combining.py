import functools

import numpy as np
import pytest
from sklearn.base import clone

from milstudio import HSRMIL, Bag, ConMIL, GraphSVM, load_learner, save_learner, tune
from milstudio.errors import InputError
from milstudio.kernels.feature_sign import class_residuals
from milstudio.learners import CodedBags, combine_kernels
from milstudio.learners.selection.combining import held_out_scores, weighted
from milstudio.work import watched
from tests.learners.samples import planted, sample

BAGS, Y = sample()
NEW, TRUTH = sample(3, seed=1)
KERNELS = [
    {"weight": 3, "scale": "minmax", "sharpness": 1.0},
    {"weight": 2, "scale": "minmax", "sharpness": 4.0, "epsilon": 0.0},
    {"weight": 4, "scale": "unit", "epsilon": 2.0},
    {"weight": 1, "scale": None, "gamma": 0.1},
]


def alone(kernel):
    return HSRMIL(**{name: value for name, value in kernel.items() if name != "weight"})


def test_several_kernels_give_the_weighted_mean_of_each_alone():
    bags = [Bag(bag, np.arange(len(bag)) + 1, bag[0, :2]) for bag in BAGS]
    model = HSRMIL(kernels=KERNELS).fit(bags, Y)
    expected = sum(kernel["weight"] / 10 * alone(kernel).fit(bags, Y).gram_ for kernel in KERNELS)
    np.testing.assert_allclose(model.gram_, expected, atol=1e-9)
    np.testing.assert_allclose(model.graphs(bags[:1]), alone(KERNELS[2]).fit(bags, Y).graphs(bags[:1]))


def test_they_learn_online_in_their_first_scalings_also_in_a_block_and_after_saving(tmp_path):
    model = HSRMIL(kernels=KERNELS).fit(BAGS[:6], Y[:6])
    embed = functools.partial(model.embed, [Bag(bag) for bag in NEW])
    coded = CodedBags.solve(model, embed, None)
    model.partial_fit(BAGS[6:], Y[6:]).forget(indices=[0, 1])
    save_learner(model, tmp_path / "learner")
    np.testing.assert_allclose(
        load_learner(tmp_path / "learner").class_scores(NEW), model.class_scores(NEW), atol=1e-6
    )
    np.testing.assert_allclose(
        CodedBags.solve(model, embed, coded).scores(model), model.class_scores(NEW), atol=1e-4
    )


@pytest.mark.parametrize(
    ("kernels", "word"),
    [
        ([], "list of dicts"),
        ([{"colour": 1}], "colour"),
        ([{"weight": 0}], "weight"),
        ([{"gamma": -1}], "gamma"),
        ([{"scale": "log"}], "scale"),
        ([{"scale": ["unit"]}], "scale"),
    ],
)
def test_a_faulty_kernel_is_named(kernels, word):
    with pytest.raises(InputError, match=word):
        HSRMIL(kernels=kernels).fit(BAGS, Y)


@pytest.mark.parametrize("learner", [HSRMIL(), GraphSVM("migraph")], ids=repr)
def test_the_result_is_a_plain_fit_with_several_kernels(learner):
    seen = []
    with watched(seen.append):
        combined = combine_kernels(learner, iter(BAGS), iter(Y))
    fractions = [fraction for fraction in seen if fraction is not None]
    assert fractions == sorted(fractions)
    assert learner.kernels is None
    assert len(combined.kernels) > 4
    assert combined.score(NEW, TRUTH) == 1
    np.testing.assert_allclose(combined.predict_proba(NEW), clone(combined).fit(BAGS, Y).predict_proba(NEW))


def test_a_useless_kernel_is_dropped_and_the_rest_of_the_grid_is_tuned():
    combined = combine_kernels(
        HSRMIL(), *sample(12), grid={"sharpness": [1e6, 1.0, 2.0], "sparsity": [5.0, 0.1]}
    )
    assert [kernel["sharpness"] for kernel in combined.kernels] == [1.0, 2.0]
    assert combined.sparsity == 0.1


def test_few_bags_give_an_even_mean_and_many_choose():
    few, many = (weighted([{}, {}], np.array([0.7, 0.6]), count)[0]["weight"] for count in (4, 1000))
    assert 0.5 < few < 0.56 < 0.95 < many


def test_a_held_out_score_is_that_of_a_ridge_code_over_the_other_groups():
    model, groups = HSRMIL().fit(BAGS, Y), np.minimum(np.arange(len(Y)), np.arange(len(Y)) % 14)
    gram, members = model.gram_, model.training_.members
    codes = np.zeros(gram.shape)
    for row, others in enumerate(groups[:, None] != groups):
        ridged = gram[np.ix_(others, others)] + 0.002 * np.eye(others.sum())
        codes[row, others] = np.linalg.solve(ridged, gram[row, others])
    expected = -class_residuals(gram, gram, codes, members)
    np.testing.assert_allclose(held_out_scores(gram, members, groups), expected, atol=1e-8)


@pytest.mark.parametrize("y", [["ant", "bee"], ["ant"] * 3, [{"ant"}, {"ant", "bee"}, set(), {"bee"}]])
def test_it_copes_with_very_few_bags(y):
    assert np.isfinite(combine_kernels(HSRMIL(), planted(y), y).predict_proba(NEW)).all()


def test_conmil_is_tuned_instead():
    grid = {"sharpness": [1e6, 2.0]}
    assert (
        combine_kernels(ConMIL(), BAGS, Y, grid=grid).get_params()
        == tune(ConMIL(), BAGS, Y, grid=grid).get_params()
    )
