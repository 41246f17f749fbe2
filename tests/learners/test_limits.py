"""Work in tiles gives what work in one piece does, and what cannot fit is refused."""

import numpy as np
import pytest
from sklearn.base import clone

from milstudio import HSRMIL, ConMIL, memory, read_bags
from milstudio.errors import InputError
from milstudio.kernels import gaussian
from milstudio.learners.conmil import concepts, concurrence
from milstudio.learners.hsr import graphs, large_graphs
from milstudio.learners.io import bag_files
from milstudio.learners.witness import whitening, witnessmil
from tests.learners.samples import LEARNERS, sample

BAGS, Y = sample()
NEW, _ = sample(2, seed=1)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_tiles_smaller_than_a_bag_change_no_score(learner, monkeypatch):
    bags, y = sample(3)
    whole = clone(learner).fit(bags, y).class_scores(NEW)
    for module, name in ((gaussian, "_TILE"), (graphs, "_LARGE"), (graphs, "_RUN")):
        monkeypatch.setattr(module, name, 3)
    monkeypatch.setattr(concurrence, "_TILE", 40)
    monkeypatch.setattr(whitening, "_TILE", 3)
    monkeypatch.setattr(witnessmil, "_TILE", 9)
    np.testing.assert_allclose(clone(learner).fit(bags, y).class_scores(NEW), whole, atol=2e-3)


def test_a_graph_found_row_by_row_is_the_exact_one(monkeypatch):
    instances = np.random.default_rng(0).normal(size=(80, 12)) + 1
    exact = graphs.bag_graph(instances, 1.0, 0.1)
    monkeypatch.setattr(graphs, "_LARGE", 10)
    monkeypatch.setattr(large_graphs, "_ENTRANTS", 4)
    np.testing.assert_allclose(graphs.bag_graph(instances, 1.0, 0.1), exact, atol=1e-3)


@pytest.mark.parametrize("learner", [HSRMIL(), ConMIL()], ids=str)
def test_what_memory_cannot_hold_is_refused_with_the_need_and_a_way_out(learner, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 100 << 20)
    bags = list(np.random.default_rng(0).random((6000, 4, 2)))
    with pytest.raises(
        InputError, match=r"needs about 0\.\d GB of memory, and 100 MB is free; give it"
    ) as caught:
        learner.fit(bags, [0, 1] * 3000)
    assert isinstance(caught.value, MemoryError)


def test_a_large_bag_file_keeps_its_type(tmp_path, monkeypatch):
    np.savez(tmp_path / "bags.npz", X=np.ones((6, 3), np.float16), bag=[0, 0, 0, 1, 1, 1], y=[0, 1])
    assert read_bags(tmp_path / "bags.npz")[0][0].dtype == np.float64
    monkeypatch.setattr(bag_files, "_MOST_WIDENED", 10)
    assert read_bags(tmp_path / "bags.npz")[0][0].dtype == np.float16


def test_a_class_against_the_rest_has_the_concept_of_a_whole_fit():
    whole = ConMIL().fit(BAGS, Y)
    for column, label in enumerate(whole.classes_):
        alone = ConMIL().fit(BAGS, [{label} & {own} for own in Y])
        np.testing.assert_allclose(
            alone.class_scores(NEW)[:, 0], whole.class_scores(NEW)[:, column], atol=1e-6
        )


def test_conmil_on_many_bags_compares_a_bounded_sample_and_sorts_as_well(monkeypatch):
    compared, real = [], concurrence.log_absence
    monkeypatch.setattr(concepts, "_MOST_BAGS", 10)
    monkeypatch.setattr(
        concurrence, "log_absence", lambda a, b, gamma: compared.append(len(b)) or real(a, b, gamma)
    )
    assert ConMIL().fit(*sample(60)).score(*sample(10, seed=1)) == 1
    assert compared == [20] * 3
