import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.linear_model import Lasso

from milstudio.arrays import unit_length
from milstudio.kernels.feature_sign import RIDGE, class_residuals, sparse_codes, sparse_graph, unsettled_rows


def problem(seed, atoms=30, features=40, count=4):
    rng = np.random.default_rng(seed)
    return unit_length(rng.normal(size=(atoms, features))), unit_length(rng.normal(size=(count, features)))


def lasso(atoms, signal, penalty):
    model = Lasso(penalty / 2 / len(signal), fit_intercept=False, tol=1e-12, max_iter=100_000)
    return model.fit(atoms.T, signal).coef_


def assert_optimal(gram, targets, codes, penalty, tolerance=1e-7):
    slopes = 2 * (targets - codes @ gram - RIDGE * codes)
    np.testing.assert_allclose(slopes[codes != 0], penalty * np.sign(codes[codes != 0]), atol=tolerance)
    assert np.abs(slopes).max() <= penalty + tolerance


@pytest.mark.parametrize("penalty", [0.002, 0.05, 0.4])
def test_codes_are_scikit_learns_lasso(penalty):
    atoms, signals = problem(0)
    expected = [lasso(atoms, signal, penalty) for signal in signals]
    np.testing.assert_allclose(sparse_codes(atoms @ atoms.T, signals @ atoms.T, penalty), expected, atol=1e-3)


@given(
    st.integers(0, 999),
    st.integers(1, 40),
    st.integers(1, 20),
    st.integers(0, 10),
    st.sampled_from([1e-3, 0.02, 0.3]),
)
def test_codes_are_optimal_even_with_duplicate_and_surplus_atoms(seed, count, features, copies, penalty):
    atoms, signals = problem(seed, count, features)
    atoms = np.vstack([atoms, atoms[:copies], atoms[:copies]])
    gram, targets = atoms @ atoms.T, np.vstack([signals, atoms[:1]]) @ atoms.T
    assert_optimal(gram, targets, sparse_codes(gram, targets, penalty), penalty)


def test_single_precision_is_optimal_to_its_round_off():
    atoms, signals = (own.astype(np.float32) for own in problem(1, 60, 20, 70))
    atoms = np.vstack([atoms, atoms[:10]])
    gram, targets = atoms @ atoms.T, signals @ atoms.T
    assert_optimal(gram, targets, sparse_codes(gram, targets, 0.02), 0.02, tolerance=1e-4)


def test_a_large_penalty_gives_no_coefficients():
    atoms, signals = problem(2)
    assert not sparse_codes(atoms @ atoms.T, signals @ atoms.T, 2.1).any()


def test_any_start_leads_to_the_same_codes_and_is_left_alone():
    atoms, signals = problem(3)
    gram, targets = atoms @ atoms.T, signals @ atoms.T
    start = np.random.default_rng(0).normal(size=targets.shape)
    before = start.copy()
    np.testing.assert_allclose(
        sparse_codes(gram, targets, 0.05, start=start), sparse_codes(gram, targets, 0.05), atol=1e-8
    )
    np.testing.assert_array_equal(start, before)


def test_barring_an_atom_is_the_same_as_deleting_it():
    atoms, _ = problem(4)
    gram = atoms @ atoms.T
    codes = sparse_codes(gram, gram, 0.05, barred=np.eye(len(gram), dtype=bool), start=np.eye(len(gram)))
    assert not np.diag(codes).any()
    np.testing.assert_allclose(codes[0, 1:], sparse_codes(gram[1:, 1:], gram[:1, 1:], 0.05)[0], atol=1e-8)


def test_the_nearest_atoms_give_the_lasso_over_those_alone_from_any_start():
    atoms, signals = problem(3)
    gram, targets = atoms @ atoms.T, signals @ atoms.T
    barred = targets == targets.max(axis=1, keepdims=True)
    codes = sparse_codes(gram, targets, 0.02, barred=barred, start=np.ones(targets.shape), nearest=6)
    for code, signal, near in zip(codes, signals, np.argsort(-targets)[:, 1:7], strict=True):
        np.testing.assert_allclose(code[near], lasso(atoms[near], signal, 0.02), atol=1e-3)
        assert not np.delete(code, near).any()


def test_positive_codes_without_a_penalty_are_scipys_nnls():
    atoms, signals = problem(5)
    codes = sparse_codes(atoms @ atoms.T, signals @ atoms.T, 0.0, positive=True)
    np.testing.assert_allclose(codes, [nnls(atoms.T, signal)[0] for signal in signals], atol=1e-3)


def test_unsettled_rows_are_those_that_new_atoms_change():
    atoms, signals = problem(6, count=40)
    gram, targets = atoms @ atoms.T, signals @ atoms.T
    old = np.pad(sparse_codes(gram[:28, :28], targets[:, :28], 0.3), ((0, 0), (0, 2)))
    changed = sparse_codes(gram, targets, 0.3)[:, 28:].any(axis=1)
    assert 0 < changed.sum() < 40
    np.testing.assert_array_equal(unsettled_rows(gram, targets, old, 0.3, 28), changed)


def test_class_residuals_are_squared_reconstruction_errors():
    atoms, signals = problem(7)
    gram, targets = atoms @ atoms.T, signals @ atoms.T
    codes, members = sparse_codes(gram, targets, 0.1), np.random.default_rng(0).random((30, 3)) < 0.4
    expected = [((signals - (codes * own) @ atoms) ** 2).sum(axis=1) for own in members.T]
    np.testing.assert_allclose(class_residuals(gram, targets, codes, members).T, expected)


@pytest.mark.parametrize("epsilon", [0.0, 1.2, 2.0])
def test_the_sparse_graph_solves_the_distance_weighted_lasso_over_neighbours(epsilon):
    instances, _ = problem(8, 8, 10)
    expected = np.eye(8)
    for i, instance in enumerate(instances):
        apart = np.linalg.norm(instances - instance, axis=1)
        if len(near := np.flatnonzero((apart > 0) & (apart <= epsilon))):
            code = np.abs(lasso(instances[near] / apart[near, None], instance, 0.1) / apart[near])
            expected[i, near] = code / code.sum()
    np.testing.assert_allclose(sparse_graph(instances @ instances.T, epsilon, 0.1), expected, atol=1e-3)


def test_duplicate_instances_lean_on_each_other_equally():
    np.testing.assert_allclose(sparse_graph(np.ones((3, 3)), 1.0, 0.1), (1 + np.eye(3)) / 2, atol=1e-3)
