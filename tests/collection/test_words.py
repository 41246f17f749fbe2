"""Named classes in `Collection`, in saved models and in the commands."""

import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest

from milstudio import Collection, load_model
from milstudio.errors import InputError, StorageError
from milstudio.files.places import shipped
from milstudio.models import read_model
from tests.support.commands import refusal, run, table
from tests.support.fuzzing import FIXTURES
from tests.support.words import Towers

KINDS = ["fish", "tool", "windmill"]


@pytest.fixture
def towers(monkeypatch, tmp_path):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("MILSTUDIO_WEIGHTS_DIR", str(tmp_path / "nothing may need DINOv2"))
    return Towers(monkeypatch)


def folder(root, part=slice(5), kinds=KINDS):
    """Without subfolders, and so without labels."""
    root.mkdir()
    for kind in kinds:
        for place, path in enumerate(sorted((shipped("sample_images") / kind).iterdir())[part]):
            shutil.copy(path, root / f"{kind}-{place}.jpg")
    return root


def is_right(rows):
    return all(row.path.startswith(row.label) for row in rows)


def test_each_photo_and_text_is_embedded_once(towers, tmp_path):
    photos = folder(tmp_path / "photos")
    assert "deep features and words" in run("index", photos, "--words").err
    assert towers.used == {"image": 15}
    for _ in range(2):
        Collection(photos, classes=KINDS).fit()
    assert towers.used == {"image": 15, "text": 3}


def test_a_saved_model_sorts_and_draws_without_the_text_tower(towers, tmp_path, monkeypatch):
    photos, others = folder(tmp_path / "photos"), folder(tmp_path / "others", slice(5, 7))
    model = Collection(photos, {"fish-0.jpg": "fish"}, classes=KINDS).fit()
    assert (model.classes, model.name_only, model.examples, model.words) == (KINDS, KINDS[1:], 1, True)
    model.save(tmp_path / "m")
    expected = model.predict(Collection(others))
    towers.gone = {"text"}
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "another computer"))
    loaded = load_model(tmp_path / "m")
    assert loaded.predict(Collection(others)) == expected and is_right(expected)
    assert loaded.saliency(others / "tool-0.jpg", "tool").max() > 0.5
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_a_model_adds_a_name_and_forgets_one(towers, tmp_path):
    photos = folder(tmp_path / "photos")
    model = Collection(photos, classes=KINDS[:2]).fit().add(Collection(photos, classes=["windmill"]))
    assert is_right(model.predict(Collection(photos))) and model.examples == 0
    assert model.saliency(photos / "windmill-0.jpg", "windmill").max() > 0.5
    assert model.forget("fish").classes == KINDS[1:]


def test_the_commands_take_names_and_descriptions(towers, tmp_path):
    photos, names = folder(tmp_path / "photos"), ["--class", "fish", "--class", "tool"]
    names += ["--describe", "007", "a tower with sails"]
    assert "known by name only: fish, tool, 007" in run("train", photos, *names, "-o", tmp_path / "m").err
    assert read_model(tmp_path / "m").classes[2].description == "a tower with sails"
    run("export", photos, *names, "--csv", tmp_path / "out.csv")
    for rows in (run("predict", tmp_path / "m", photos).rows, table((tmp_path / "out.csv").read_text())):
        assert [row["label"] for row in rows.values()] == ["fish"] * 5 + ["tool"] * 5 + ["007"] * 5
        assert {row["source"] for row in rows.values()} == {"prediction"}


def test_subfolders_are_labels_unless_that_is_declined(towers, tmp_path):
    (root := tmp_path / "photos").mkdir()
    for kind in KINDS[:2]:
        folder(root / f"card of {kind}", slice(3), [kind])
    train = "train", root, "--class", "fish", "--class", "tool", "-o", tmp_path / "m"
    assert "6 photos of 4 classes" in run(*train).err
    assert "0 photos of 2 classes" in run(*train, "--no-labels").err
    assert json.loads(run("evaluate", root, "--words", "--json").out)["name_only"] == []


def test_evaluate_lists_what_it_could_not_test(towers, tmp_path, caplog):
    labels = {f"{kind}-{place}.jpg": kind for kind in KINDS[:2] for place in range(3)}
    report = Collection(folder(tmp_path / "photos"), labels, classes=["windmill"]).evaluate(folds=3)
    assert (report["name_only"], report["classes"][2]["tested"]) == (["windmill"], 0)
    assert "not tested: windmill" in caplog.text


def test_mistakes_are_named(towers, tmp_path):
    photos, output = folder(tmp_path / "photos", slice(1)), ("-o", tmp_path / "m")
    assert "deep or detail" in refusal("index", photos, "--words", "--features", "classic")
    assert "at least two classes" in refusal("train", photos, "--class", "fish", *output)
    assert "--class" in refusal("train", photos, "--words", *output)
    assert "needs words" in refusal("train", photos, "--class", "fish", "--no-words", *output)
    with pytest.raises(InputError, match="a list of names"):
        Collection(photos, classes=7)
    assert len(Collection(photos, {}, classes="fish, tool").state.classes) == 2
    towers.gone = {"text"}
    assert "words need one download" in refusal("train", photos, "--class", "a", "--class", "b", *output)


def test_a_model_holds_nothing_that_shows_or_names_an_unlabelled_photo(towers, tmp_path):
    photos = folder(tmp_path / "photos")
    told = run("train", photos, "--class", "fish", "--class", "tool", "-o", tmp_path / "m").err
    assert "it holds no picture" in told
    with zipfile.ZipFile(tmp_path / "m") as saved:
        assert not any(name.endswith((".jpg", "parts")) for name in saved.namelist())
        assert b".jpg" not in saved.read("manifest.json")
    guesses = read_model(tmp_path / "m").examples
    assert guesses and not any(guess.analysis.regions.sketch.any() or guess.captured for guess in guesses)
    assert load_model(tmp_path / "m").saliency(photos / "tool-0.jpg", "tool").max() > 0.5


def test_an_older_model_loses_its_unlabelled_pictures_when_it_is_saved_again(towers, tmp_path, caplog):
    assert read_model(FIXTURES / "format-3.model").pictures > 1
    with caplog.at_level("INFO"):
        load_model(FIXTURES / "format-3.model").save(tmp_path / "m")
    assert read_model(tmp_path / "m").pictures == 1 and "it holds 1 picture" in caplog.text


def test_names_may_come_as_an_array_and_a_model_can_be_pickled(towers, tmp_path):
    photos = Collection(folder(tmp_path / "photos"), {"fish-0.jpg": "fish"}, classes=np.array(KINDS))
    model = photos.fit()
    assert [type(name) for name in model.classes] == [str] * 3
    assert pickle.loads(pickle.dumps(model)).predict(photos) == model.predict(photos)


@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_model_with_words_opens_whole(towers, tmp_path, version):
    model = load_model(FIXTURES / f"format-{version}.model")
    assert (model.classes, model.name_only, model.examples) == (["fish", "007"], ["007"], 1)
    rows = model.predict(Collection(folder(tmp_path / "photos", slice(2, 4), ["fish", "windmill"])))
    assert [row.label for row in rows] == ["fish", "fish", "007", "007"]
    assert not towers.used["text"]
    assert model.saliency(tmp_path / "photos/windmill-0.jpg", "007").max() > 0.5


@pytest.mark.parametrize("member", ["words/examples", "words/texts", "words/sample"])
@pytest.mark.parametrize(
    "fault", [lambda data: b"", lambda data: data[:-2], lambda data: b"\xff" * len(data)]
)
def test_a_model_with_faulty_embeddings_is_refused(tmp_path, member, fault):
    with zipfile.ZipFile(FIXTURES / "format-3.model") as old, zipfile.ZipFile(tmp_path / "m", "w") as new:
        for name in old.namelist():
            new.writestr(name, fault(old.read(name)) if name == member else old.read(name))
    with pytest.raises(StorageError, match="damaged"):
        read_model(tmp_path / "m")


def test_piles_get_suggested_names_with_words(towers, tmp_path):
    photos = folder(tmp_path / "photos")
    run("export", photos, "--words", "--piles", tmp_path / "piles.csv")
    rows = table((tmp_path / "piles.csv").read_text("utf-8-sig"))
    assert {row["suggested"] for path, row in rows.items() if path.startswith("fish")} == {"fish"}
