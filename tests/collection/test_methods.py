"""The published methods use the regions alone, and Combined keeps the space of its collection."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from milstudio import HSRMIL, Collection, ConMIL, MilStudioError, load_model
from milstudio.files import shipped
from tests.support.commands import refusal, run

SAMPLES = shipped("sample_images")
LABELS = {
    f"{name}/{path.name}": name
    for name in ("fish", "tool")
    for path in sorted((SAMPLES / name).iterdir())[:4]
}


def scores(model, photos):
    return {row.path: list(row.scores.values()) for row in model.predict(photos)}


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("hsr", HSRMIL(gamma=0.5, sparsity=0.005, weighting="row", scale=None)),
        ("conmil", ConMIL(gamma=4.0, scale=None)),
    ],
)
def test_a_published_method_is_the_librarys_learner_on_the_regions(name, learner, tmp_path):
    photos = Collection(SAMPLES, LABELS)
    photos.fit(name, published=True).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    bags = dict(zip(photos.paths, (bag.instances / 0.06**0.5 for bag in photos.bags()), strict=True))
    learner.fit([bags[path] for path in photos.labels], list(photos.labels.values()))
    assert (model.published, model.learner) == (True, name)
    assert [row.label for row in model.predict(photos)] == learner.predict(list(bags.values())).tolist()
    assert len(np.unique(model.saliency(SAMPLES / "fish/fish9.jpg", "fish"))) <= 12


def test_the_commands_take_published_and_each_map_says_who_drew_it(tmp_path):
    (table := tmp_path / "labels.csv").write_text("\n".join(["path,label", *map(",".join, LABELS.items())]))
    for flag, authors in (("--published", {"ConMIL"}), ("--no-published", {"ConMIL", "WitnessMIL"})):
        report = json.loads(run("evaluate", SAMPLES, "--labels", table, flag, "--folds", 2, "--json").out)
        assert report["published"] == (flag == "--published")
        run("export", SAMPLES, "--labels", table, flag, "--only", "labelled", "--masks", tmp_path / flag)
        credits = {Image.open(path).text["drawn by"] for path in (tmp_path / flag).rglob("*.png")}
        assert {part.split()[0] for credit in credits for part in credit.split(", ")} == authors
    assert "no named classes" in refusal(
        "train", SAMPLES, "--published", "--class", "owl", "-o", tmp_path / "m"
    )


def test_a_photos_scores_depend_on_the_model_and_on_no_other_photo(tmp_path):
    photos = Collection(SAMPLES, LABELS)
    (model := photos.fit()).save(tmp_path / "model")
    (tmp_path / "alone").mkdir()
    shutil.copy(SAMPLES / "bird/owl.jpg", tmp_path / "alone")
    among = scores(model, photos)["bird/owl.jpg"]
    assert scores(load_model(tmp_path / "model"), Collection(tmp_path / "alone"))["owl.jpg"] == pytest.approx(
        among, abs=1e-4
    )


def test_fit_fits(monkeypatch):
    model = Collection(SAMPLES, LABELS).fit()
    monkeypatch.setattr("milstudio.learners.base.Learner._update", None)
    assert len(model.predict(Collection(SAMPLES / "bird"))) > 10
    with pytest.raises(MilStudioError, match="published"):
        Collection(SAMPLES, LABELS).fit(published="yes")
