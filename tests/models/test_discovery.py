"""Piles, strangers, and a model of good photos alone."""

import numpy as np
import pytest

from milstudio import Collection, load_model
from milstudio.errors import InputError
from milstudio.files.places import shipped
from milstudio.models import (
    Atlas,
    Bursts,
    PhotoModel,
    Predictions,
    discover,
    find_piles,
    grown,
    lay_out,
    typical,
)
from milstudio.project import Label, Origin, Photo, State, edits
from tests.support.commands import run, table
from tests.support.photos import collection, save, scene
from tests.support.specks import specks

SAMPLES = shipped("sample_images")


def kind(path):
    return path.partition("/")[0]


def taught(*classes):
    """The samples, with five labels for each of these classes."""
    paths = [f"{name}/{path.name}" for name in classes for path in sorted((SAMPLES / name).iterdir())[:10:2]]
    return Collection(SAMPLES, {path: kind(path) for path in paths})


def purity(piles, of):
    return sum(max(np.unique([of(photo) for photo in pile], return_counts=True)[1]) for pile in piles) / sum(
        map(len, piles)
    )


def test_piles_hold_every_photo_once_and_go_by_subject(tmp_path):
    photos = Collection(SAMPLES, {})
    piles = photos.piles(12)
    assert sorted(path for pile in piles for path in pile) == sorted(photos.paths)
    assert len(piles) == 12
    assert purity(piles, kind) > 0.9
    run("export", SAMPLES, "--piles", tmp_path / "piles.csv")
    rows = table((tmp_path / "piles.csv").read_text("utf-8-sig"))
    assert [rows[pile[0]]["pile"] + rows[pile[0]]["rank"] for pile in photos.piles()[:2]] == ["11", "21"]
    with pytest.raises(InputError, match="whole number"):
        photos.piles(0)


@pytest.mark.parametrize("each", [1, 2])
def test_a_tiny_folder_has_piles_and_a_map(tmp_path, each):
    photos = Collection(collection(tmp_path, ("red",), each), {}, "classic")
    assert sum(map(len, photos.piles())) == each
    dataset = photos.dataset()
    assert lay_out(Atlas.of(dataset), Predictions(dataset.state)).places.shape == (each, 2)


def test_a_pile_grows_by_its_like_and_its_examples_are_its_own():
    photos = taught("fish", "tool")
    photos.index()
    atlas, paths = Atlas.of(photos.dataset()), {key: photo.path for key, photo in photos.state.photos.items()}
    tools = [key for key in paths if kind(paths[key]) == "tool"]
    assert {kind(paths[key]) for key in grown(atlas, tools[:12], list(paths))} == {"tool"}
    assert len(set(typical(atlas, tools)) & set(tools)) == 5
    assert (
        purity(
            find_piles(atlas.only(key for key in paths if kind(paths[key]) in ("tool", "fish")), 2),
            lambda key: kind(paths[key]),
        )
        > 0.95
    )


def test_naming_a_pile_keeps_a_persons_labels_unless_it_splits_their_class():
    state = State(photos={key: Photo(key, f"{key}.jpg", 1, 1) for key in (1, 2, 3)})
    state.apply(edits.label_with_new_class(state, [1], "dog"))
    named = {2: (Label(2),), 3: (Label(2, Origin.ACCEPTED),)}
    assert edits.name_pile(state, [1, 2, 3], {1, 2}, "wolf").labels == named
    assert edits.name_pile(state, [1, 2, 3], {2}, "wolf", splits=1).labels == named | {1: (Label(2),)}


def test_a_class_without_labels_is_unsure_and_is_offered():
    known = "bird", "fish", "mammal", "monument", "windmill"
    for classes, expected in ((known, {"tool"}), ((*known, "tool"), set())):
        photos = taught(*classes)
        rows = photos.fit().predict(photos)
        dataset = photos.dataset()
        offers = discover(dataset, PhotoModel(dataset).predict(), Bursts()).new
        majorities = {
            max(names := [kind(photos.state.photos[key].path) for key in group], key=names.count)
            for group in offers
        }
        assert ("tool" in majorities) == bool(expected)
        assert (np.mean([row.unsure for row in rows if kind(row.path) == "tool"]) > 0.75) == bool(expected)
        assert max(row.confidence for row in rows if row.unsure) < 0.9
        assert all(row.unsure for row in rows if row.unusual > 0.5)


def test_the_estimate_allows_for_classes_that_have_no_label():
    few, every = (
        taught("fish", "tool").evaluate(),
        taught(*(p.name for p in SAMPLES.iterdir() if p.is_dir())).evaluate(),
    )
    assert few["accuracy"] > 0.85
    assert few["unlabelled"]["photos"] == 122
    assert few["unlabelled"]["right"] < 0.6 < 0.8 < every["unlabelled"]["right"]
    promised = [one for one in every["promises"] if one["photos"]]
    assert promised
    assert all(one["least"] <= one["right"] for one in promised)


def test_good_photos_alone_rank_a_small_defect_first():
    dataset = specks((0, 1), 20)
    state = dataset.state
    state.apply(edits.set_background(state, 1))
    good = dataset.with_labels(dict.fromkeys(range(1, 21), (1,)))
    predictions = PhotoModel(good).predict()
    fine, faulty = (predictions.decide(list(keys)).unusual for keys in (range(21, 29), range(101, 114)))
    assert fine.max() < faulty.min()


def test_a_saved_model_of_good_photos_ranks_and_maps(tmp_path):
    root = collection(tmp_path / "photos", ("green",), 8)
    save(root / "odd.jpg", scene("red", 0, (0.3, 0.5)))
    labels = {f"green/{path.name}": "good" for path in sorted((root / "green").iterdir())[:6]}
    Collection(root, labels, "classic", background="good").fit().save(tmp_path / "model")
    rows = run("predict", tmp_path / "model", root, "--saliency", tmp_path / "maps").rows
    assert max(rows, key=lambda path: float(rows[path]["unusual"])) == "odd.jpg"
    assert (tmp_path / "maps/unusual/odd.jpg.png").exists()
    where = load_model(tmp_path / "model").saliency(root / "odd.jpg", "unusual")
    assert where[where.shape[0] // 2, int(0.3 * where.shape[1])] == pytest.approx(where.max(), rel=0.2)
    assert where.max() > 0.5
