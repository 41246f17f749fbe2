import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from milstudio import HSRMIL, Bag, ConMIL, Mark, load_learner, save_learner
from milstudio.errors import InputError, StorageError
from tests.learners.samples import planted, sample

FIXTURES = Path(__file__).parents[2] / "fixtures"
EXPECTED = json.loads((FIXTURES / "learner-v1.json").read_text())
BAGS, Y = sample()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learner.zip"


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_files_of_format_1_still_open_and_predict_the_same(name):
    """Never regenerate these fixtures: they stand for files that users have."""
    learner = load_learner(FIXTURES / f"learner-v1-{name}.zip")
    bags = [Bag(np.array(bag), shared=np.ones(1)) for bag in EXPECTED["bags"]]
    assert learner.classes_.tolist() == ["ant", "bee"]
    np.testing.assert_allclose(learner.class_scores(bags), EXPECTED["scores"][name], atol=1e-3)
    # Calibration is fitted on loading, so a better one may change how sure it is, but not of what.
    best = np.argmax(EXPECTED["probabilities"][name], axis=1)
    np.testing.assert_array_equal(learner.predict_proba(bags).argmax(axis=1), best)


@pytest.mark.parametrize("name", ["kernels", "tuples"])
def test_files_of_format_2_still_open_and_predict_the_same(name):
    expected = json.loads((FIXTURES / "learner-v2.json").read_text())
    scores = load_learner(FIXTURES / f"learner-v2-{name}.zip").class_scores(expected["bags"])
    np.testing.assert_allclose(scores, expected["scores"][name], atol=1e-3)


def test_a_file_of_format_3_still_opens_and_predicts_the_same():
    expected = json.loads((FIXTURES / "learner-v3.json").read_text())
    scores = load_learner(FIXTURES / "learner-v3-witness.zip").class_scores(expected["bags"])
    np.testing.assert_allclose(scores, expected["scores"], atol=1e-3)


def test_a_conmil_of_format_1_still_fits_every_instance():
    assert load_learner(FIXTURES / "learner-v1-conmil.zip").bag_limit is None


def test_weights_shared_features_groups_sets_marks_and_a_drawn_seed_are_kept(path):
    y = [{"ant"}, {"bee"}, {"ant", "bee"}, set()] * 4
    groups = [None, "burst", np.int64(3), ("site", 1)] * 4
    bags = [
        Bag(bag.astype(np.float32), np.arange(len(bag), 0, -1), bag[0, :2], group)
        for bag, group in zip(planted(y), groups, strict=True)
    ]
    learner = ConMIL(np.int64(3), scale=None, random_state=None).fit(bags, y, [Mark(np.ones(8), "ant", True)])
    save_learner(learner, path)
    loaded = load_learner(path)
    assert [bag.group for bag in loaded.training_.bags[:3]] == groups[:3]
    np.testing.assert_array_equal(loaded.training_.groups, learner.training_.groups)
    np.testing.assert_array_equal(loaded.predict_proba(bags), learner.predict_proba(bags))


def test_a_learner_that_forgot_everything_keeps_its_scaling(path):
    learner = HSRMIL().fit(BAGS, Y).forget(indices=range(len(Y)))
    save_learner(learner, path)
    scores = [own.partial_fit(BAGS[:3], Y[:3]).residuals(BAGS) for own in (learner, load_learner(path))]
    np.testing.assert_allclose(*scores)


def test_only_a_fitted_learner_of_ours_is_saved(path):
    with pytest.raises(NotFittedError):
        save_learner(HSRMIL(), path)
    with pytest.raises(InputError, match="can be saved"):
        save_learner(object(), path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "newer"),
        ({"format": "something else"}, "is not a MIL Studio learner"),
        ({"learner": "eval"}, "damaged"),
        ({"settings": {"sparsity": -1}}, "sparsity"),
        ({"labels": [["ant"]]}, "18 bags but 1 labels"),
        ({"groups": [[]] * 18}, "group"),
        ({"space": {"scale": None, "shared": 0, "single": False, "spread": 0}}, "scaling"),
        ({"space": {"scale": None, "shared": 9, "single": False, "spread": 1}}, "scaling"),
    ],
)
def test_a_faulty_manifest_is_refused(path, change, message):
    save_learner(HSRMIL().fit(BAGS, Y), path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | change)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(StorageError, match=message):
        load_learner(path)


def test_a_missing_or_cut_file_is_refused(path):
    with pytest.raises(StorageError, match="cannot read"):
        load_learner(path)
    path.write_bytes((FIXTURES / "learner-v1-hsr.zip").read_bytes()[:-100])
    with pytest.raises(StorageError, match="damaged"):
        load_learner(path)
