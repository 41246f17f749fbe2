"""From a file of objects to counts, models and exports, through the library and the commands."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from milstudio import Collection, load_model
from milstudio.demo.demos import SEEDS
from milstudio.features import Tiling
from milstudio.models import PhotoModel
from milstudio.store import tiles
from tests.cli.test_cluster import start
from tests.support.commands import refusal, run, table
from tests.support.photos import save
from tests.support.trays import RADIUS, SIZE, discs, rows_of, tray, trays, write_objects

DISC = math.pi * RADIUS**2


@pytest.fixture
def root(tmp_path):
    return trays(tmp_path / "photos")


def counts(root, objects, *flags):
    target = root.parent / "counts.csv"
    run(
        "export",
        root,
        "--features",
        "classic",
        "--objects",
        objects,
        "--counts",
        target,
        "--overwrite",
        *flags,
    )
    return table(target.read_text())


def assert_finds(rows, number, kinds=("red", "blue"), size=SIZE):
    own = [row for row in rows if row.path == f"{number}.png"]
    assert Counter(row.label for row in own) == Counter(kind for kind, *_ in discs(number, kinds, size))
    for kind, x, y in discs(number, kinds, size):
        (row,) = (row for row in own if row.box[0] < x < row.box[2] and row.box[1] < y < row.box[3])
        assert (row.label, row.area) == (kind, pytest.approx(DISC, rel=0.2))


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("clicks", [False, True], ids=["boxes", "clicks"])
def test_two_corrected_photos_count_and_measure_the_others(root, clicks):
    rows = counts(root, write_objects(root.parent / "objects.csv", clicks=clicks))
    assert [row["checked"] for row in rows.values()] == ["yes"] * 2 + ["no"] * 4
    for number in range(6):
        row, true = rows[f"{number}.png"], Counter(kind for kind, *_ in discs(number))
        assert {kind: int(row[f"count:{kind}"]) for kind in true} == true
        assert int(row["area:red"]) == pytest.approx(true["red"] * DISC, rel=0.2)


@pytest.mark.usefixtures("network")
def test_a_saved_model_of_one_class_finds_objects_across_the_seams_of_a_large_picture(tmp_path):
    kinds, size = ("red",), (1260, 588)
    root, objects = trays(tmp_path / "photos", 2, kinds), write_objects(tmp_path / "objects.csv", kinds=kinds)
    Collection(root, features="classic", objects=objects).fit().save(tmp_path / "model.mil")
    other = save(tmp_path / "other" / "9.png", tray(9, kinds, size)).parent
    for photo in root.iterdir():
        photo.unlink()
    model = load_model(tmp_path / "model.mil")
    assert (model.classes, model.can_sort, len(Tiling(size, 0))) == (["red"], False, 6)
    assert_finds(model.find(Collection(other)), 9, kinds, size)
    assert "--counts" in refusal("predict", tmp_path / "model.mil", other)
    run("predict", tmp_path / "model.mil", other, "--counts", tmp_path / "counts.csv")
    assert table((tmp_path / "counts.csv").read_text())["9.png"]["count:red"] == str(
        len(discs(9, kinds, size))
    )


@pytest.mark.usefixtures("network")
def test_a_model_forgets_a_class_of_objects(root):
    photos = Collection(root, features="classic", objects=write_objects(root.parent / "objects.csv"))
    model = photos.fit()
    assert_finds(model.find(photos), 4)
    assert {row.label for row in model.forget("blue").find(photos)} == {"red"}


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(
    ("flag", "name"), [("--coco", "a.json"), ("--yolo", "a"), ("--megadetector", "a.json")]
)
def test_an_export_holds_every_object_and_reads_back(root, flag, name):
    objects, target = write_objects(root.parent / "objects.csv"), root.parent / name
    run("export", root, "--features", "classic", "--objects", objects, flag, target)
    state = Collection(root, features="classic", objects=target).state
    held = {state.photos[key].path: own for key, own in state.objects.items()}
    assert {path: len(own) for path, own in held.items()} == {f"{n}.png": len(discs(n)) for n in range(6)}
    given = [
        [state.classes[one.class_id].name, *np.multiply(one.spot.edges, SIZE * 2)] for one in held["0.png"]
    ]
    assert given == [pytest.approx(row[1:], abs=0.01) for row in rows_of(0)]


@pytest.mark.usefixtures("network")
def test_coco_says_where_each_object_comes_from(root):
    objects, target = write_objects(root.parent / "objects.csv"), root.parent / "coco.json"
    Collection(root, features="classic", objects=objects).export(coco=target)
    annotations = json.loads(target.read_text())["annotations"]
    assert {
        (one["image_id"] <= 2, one["origin"], one["score"] == 1)
        for one in annotations
        if one["score"] < 1 or one["image_id"] <= 2
    } == {(True, "imported", True), (False, "found", False)}


@pytest.mark.usefixtures("network")
def test_an_area_can_be_a_share_of_another_class(root):
    row = counts(root, write_objects(root.parent / "objects.csv"), "--share-of", "blue")["3.png"]
    assert float(row["share:red"]) == pytest.approx(int(row["area:red"]) / int(row["area:blue"]), rel=0.01)
    assert "share:blue" not in row


@pytest.mark.usefixtures("network")
def test_objects_teach_the_sorting_also_in_a_saved_model(tmp_path):
    root, kinds = tmp_path / "photos", [("red",), ("blue",), ()]
    for number in range(12):
        save(root / f"{number}.png", tray(number, kinds[number % 3]))
    lines = [",".join(map(str, row)) for n in range(9) for row in rows_of(n, kinds[n % 3]) or [[f"{n}.png"]]]
    (objects := tmp_path / "objects.csv").write_text("\n".join(["path,class,x0,y0,x1,y1", *lines]))
    photos = Collection(root, features="classic", objects=objects, background="empty")
    assert (photos.labels["2.png"], photos.labels["3.png"], len(photos.labels)) == ("empty", "red", 9)
    dataset = photos.indexed_with(photos.state.settings.features)
    model = PhotoModel(dataset).with_evidence(list(dataset.frames))
    ids = {photo.path: photo.id for photo in dataset.state.own_photos()}
    scores = model.sorter.scorers["objects"].scores(dataset.frames.only(ids[f"{n}.png"] for n in (9, 10, 11)))
    best = [dataset.state.classes[dataset.class_ids[column]].name for column in scores.argmax(axis=1)]
    assert best == ["red", "blue", "empty"]
    photos.fit().save(tmp_path / "model.mil")
    saved = [row.scores["red"] for row in load_model(tmp_path / "model.mil").predict(photos)[9:]]
    red = next(key for key, known in dataset.state.classes.items() if known.name == "red")
    assert saved == pytest.approx(
        [model.predict().of(ids[f"{n}.png"]).scores[red] for n in (9, 10, 11)], abs=0.03
    )


def test_tiles_are_read_once_and_their_cost_is_known_before(root, network, tmp_path, monkeypatch):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    photos = Collection(root, features="classic", objects=write_objects(root.parent / "objects.csv"))
    photos.index()
    before = photos.tiles.cost(photos.state.own_photos(), [0])
    assert before.disk == 6 * 18 * 24 * 768
    photos.export(counts=tmp_path / "a.csv")
    calls = network.calls
    photos.export(counts=tmp_path / "b.csv")
    assert network.calls == calls > 6
    assert photos.tiles.cost(photos.state.own_photos(), [0]).seconds < before.seconds / 2


@pytest.mark.usefixtures("network")
def test_a_picture_past_the_limit_on_tiles_is_named_and_gets_no_count(root, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_TILES", 3)
    save(root / "large.png", tray(9, size=(1260, 588)))
    objects = write_objects(root.parent / "objects.csv")
    tally = Collection(root, features="classic", objects=objects).export(counts=root.parent / "counts.csv")
    assert tally.problems == ["large.png: its objects need 8 tiles, and the limit is 3; cut it up"]
    assert "large.png" not in table((root.parent / "counts.csv").read_text())


@pytest.mark.usefixtures("network")
def test_a_photo_that_was_replaced_caches_no_tiles_under_the_old_one(root):
    photos = Collection(root, features="classic")
    photos.index()
    original = tiles.Original(photos.store, photos.state.own_photos()[0])
    save(root / original.photo.path, tray(50))
    with pytest.raises(OSError, match="has changed"):
        photos.tiles.codes(original, original.tiling(2).tiles()[0])


def test_photo_labels_alone_count_every_piece_that_the_map_shows(tmp_path):
    root = tmp_path / "photos"
    for number in range(10):
        save(root / f"{number}.png", tray(4 * number, [("red",), ("blue",)][number % 2]))
    photos = Collection(root, {f"{n}.png": ["red", "blue"][n % 2] for n in range(8)}, "classic")
    found = [row for row in photos.fit().find(photos) if row.path == "8.png"]
    assert [(row.label, row.area) for row in found] == [("red", pytest.approx(DISC, rel=0.2))] * 4


@pytest.mark.weights
def test_the_real_network_counts_the_demo_also_on_a_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    (root := tmp_path / "photos").mkdir()
    for name in ("tray1.jpg", "tray3.jpg"):
        (root / name).write_bytes((SEEDS.folder / name).read_bytes())
    monkeypatch.setattr(tiles.TileStore, "_embed_here", lambda *_: pytest.fail("a tile stayed here"))
    with start(1, 2) as cluster:
        row = counts(root, SEEDS.folder / SEEDS.objects, "--scheduler", cluster.scheduler_address)[
            "tray3.jpg"
        ]
    assert (row["count:bean"], row["count:pea"]) == ("8", "10")


@pytest.mark.usefixtures("network")
def test_marks_start_no_detector_for_someone_who_only_sorts(root):
    photos = Collection(root, features="classic", objects=write_objects(root.parent / "objects.csv"))
    dataset = photos.indexed_with(photos.state.settings.features)
    assert PhotoModel(dataset).detector.trusted == set(dataset.state.classes)
    sorting = replace(
        dataset, state=replace(dataset.state, settings=replace(dataset.settings, counting=False))
    )
    assert PhotoModel(sorting).detector is None
