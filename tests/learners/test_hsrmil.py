import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.linear_model import Lasso
from sklearn.svm import SVC

from milstudio import HSRMIL, Bag, GraphSVM
from milstudio.kernels.gaussian import bag_kernel
from milstudio.learners import CodedBags
from milstudio.learners.hsr import graph_kernel
from milstudio.learners.hsr.graphs import clique_weights
from tests.learners.samples import NAMES, planted, sample

BAGS, Y = sample()
NEW, _ = sample(2, 4, seed=1)
GAMMA = 0.1
STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "again", "bags", "class"]), st.integers(0, 999)), max_size=8
)


def plain_gram(bags, omegas):
    """Eq. 7, normalised."""
    pairs = list(zip(bags, omegas, strict=True))
    gram = np.array(
        [[u @ np.exp(-GAMMA * cdist(a, b, "sqeuclidean")) @ v for b, v in pairs] for a, u in pairs]
    )
    return gram / np.sqrt(np.outer(np.diag(gram), np.diag(gram)))


def walk(model, steps, dtype):
    """Add and forget at random. After each step, yield what the model should remember."""
    known = [(bag.astype(dtype), label) for bag, label in zip(BAGS, Y, strict=True)]
    model.fit(*zip(*known, strict=True))
    yield known
    for action, seed in steps:
        rng = np.random.default_rng(seed)
        if action in ("add", "again") or not known:
            labels = rng.choice(NAMES, rng.integers(1, 5)).tolist()
            bags = BAGS[: len(labels)] if action == "again" else planted(labels, seed)
            known = known + [(bag.astype(dtype), label) for bag, label in zip(bags, labels, strict=True)]
            model.partial_fit(*zip(*known[-len(labels) :], strict=True))
        elif action == "bags":
            gone = rng.integers(len(known), size=3)
            known = [own for place, own in enumerate(known) if place not in gone]
            model.forget(indices=gone)
        else:
            label = known[rng.integers(len(known))][1]
            known = [own for own in known if own[1] != label]
            model.forget(label)
        if known:
            yield known


@pytest.mark.parametrize(("weighting", "axis"), [("row", 1), ("degree", 0)])
def test_residuals_are_those_of_a_lasso_in_the_kernels_feature_space(weighting, axis):
    model = HSRMIL(gamma=GAMMA, scale=None, weighting=weighting, sparsity=0.05).fit(BAGS, Y)
    everything = [*BAGS, NEW[0]]
    *atoms, signal = np.linalg.cholesky(
        plain_gram(everything, [1 / w.sum(axis=axis) for w in model.graphs(everything)])
    )
    lasso = Lasso(0.05 / 2 / len(signal), fit_intercept=False, tol=1e-12, max_iter=100_000)
    code = lasso.fit(np.transpose(atoms), signal).coef_
    expected = [np.sum((signal - (code * (np.array(Y) == label)) @ atoms) ** 2) for label in model.classes_]
    np.testing.assert_allclose(model.residuals(NEW[:1])[0], expected, atol=1e-4)
    np.testing.assert_allclose(np.concatenate(model.explain(NEW[0])), [*code, *expected], atol=1e-3)


@pytest.mark.parametrize("method", ["migraph", "mi-kernel"])
def test_the_svms_are_scikit_learns_on_their_kernels(method):
    bags, y = sample(classes=2)
    omega = clique_weights if method == "migraph" else lambda bag: np.ones(len(bag))
    gram = plain_gram(bags + NEW, [omega(bag) for bag in bags + NEW])[:, : len(y)]
    expected = SVC(C=10, kernel="precomputed").fit(gram[: len(y)], y).decision_function(gram[len(y) :])
    scores = GraphSVM(method, gamma=GAMMA, scale=None).fit(bags, y).class_scores(NEW)
    np.testing.assert_allclose(scores[:, 1], expected, atol=2e-3)


def test_migraph_gives_a_clique_the_weight_of_one_instance():
    np.testing.assert_allclose(clique_weights(np.array([[0.0], [0.1], [0.2], [9]])), [1 / 3, 1 / 3, 1 / 3, 1])


@given(STEPS)
def test_learning_online_equals_a_fresh_fit(steps):
    model = HSRMIL(gamma=GAMMA, scale=None)
    for known in walk(model, steps, np.float64):
        fresh = clone(model).fit(*zip(*known, strict=True))
        assert model.classes_.tolist() == fresh.classes_.tolist()
        np.testing.assert_allclose(model.residuals(NEW), fresh.residuals(NEW), atol=1e-4)


@given(STEPS.map(lambda steps: [step for step in steps if step[0] != "again"]))
def test_learning_online_equals_a_fresh_fit_in_single_precision_and_the_first_scaling(steps):
    model = HSRMIL()
    *_, known = walk(model, steps, np.float32)
    if len(model.training_):
        fresh = clone(model).reset(model.space_, *zip(*known, strict=True))
        np.testing.assert_allclose(model.residuals(NEW), fresh.residuals(NEW), atol=1e-4)


def test_only_new_kernel_rows_are_computed(monkeypatch):
    model, computed = HSRMIL().fit(BAGS, Y), []

    def counted(a, b, gamma):
        computed.append(len(a) * len(b))
        return bag_kernel(a, b, gamma)

    monkeypatch.setattr(graph_kernel, "bag_kernel", counted)
    model.forget(indices=[0, 4]).forget("cat")
    assert computed == []
    model.partial_fit(NEW[:2], ["ant", "dog"])
    assert sum(computed) == 2 * len(model.gram_) == 24


@pytest.mark.parametrize("neighbours", [None, 3])
@given(steps=STEPS)
def test_coded_bags_keep_up_with_the_learner(neighbours, steps):
    model, coded, bags = (
        HSRMIL(gamma=GAMMA, scale=None, neighbours=neighbours),
        None,
        [Bag(bag) for bag in NEW],
    )
    for step, _ in enumerate(walk(model, steps, np.float64)):
        if step % 3 != 1:  # they may miss a change
            coded = CodedBags.solve(model, lambda: model.embed(bags), coded)
            np.testing.assert_allclose(coded.scores(model), model.class_scores(NEW), atol=1e-4)


def test_revising_adds_relabels_and_forgets_at_once():
    model = HSRMIL(gamma=GAMMA, scale=None).fit(BAGS, Y)
    bags, y = [*BAGS[2:], NEW[3]], ["dog", *Y[3:], "dog"]
    model.revise([*range(2, len(Y)), None], [Bag(bag) for bag in bags], [(label,) for label in y], False)
    np.testing.assert_allclose(model.residuals(NEW), clone(model).fit(bags, y).residuals(NEW), atol=1e-6)


def test_a_held_out_score_uses_nothing_of_the_bags_group():
    bags = [Bag(bag, group=place % len(Y)) for place, bag in enumerate(BAGS + BAGS)]
    model = HSRMIL().fit(bags, Y + Y)
    np.testing.assert_allclose(
        model.held_out_scores(np.array([0])), model.fold_scores(np.array([0, len(Y)]))[:1], atol=1e-6
    )


def test_a_bag_of_an_unknown_class_is_strange():
    model = HSRMIL(scale=None).fit(BAGS, Y)
    strangeness = model.calibration_.strangeness(model.class_scores(NEW))
    assert strangeness[3::4].min() > max(2, np.delete(strangeness, [3, 7]).max())


def test_a_graph_svm_fits_nothing_when_it_predicts(monkeypatch):
    bags = list(np.random.default_rng(0).random((9, 3, 4)))
    model = GraphSVM().fit(bags, list("abc") * 3)
    monkeypatch.setattr("sklearn.svm.SVC.fit", None)
    assert model.predict_proba(bags).shape == (9, 3)
    assert len(model.predict(bags)) == 9
