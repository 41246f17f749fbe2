"""Boxes, bursts and choices, as the command writes them."""

import csv
import json
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.project import edits
from tests.support.commands import refusal, run, table
from tests.support.driver import opened
from tests.support.photos import camera_card, collection, disc, files_in, save, scene

AWKWARD = '=Reh: "männlich" #1'
AT = (0.3, 0.4)
BOX = np.array([AT[0] * 96 - 17, AT[1] * 64 - 17, 34, 34]) / [96, 64, 96, 64]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = collection(tmp_path_factory.mktemp("objects") / "photos", ["red", "blue"], 8)
    save(root / "probe.jpg", scene("red", 50, AT), orientation=6)
    save(root / "probe.png", scene("red", 51, AT))
    for number in range(3):
        shutil.copy(root / "blue/7.jpg", root / f"copy{number}.jpg")
        save(root / f"bare/{number}.jpg", scene("red", 60 + number, (9, 9)))
    with opened(root) as session:
        session.label(AWKWARD, *(f"red/{number}.jpg" for number in range(6)))
        session.label("blue", *(f"blue/{number}.jpg" for number in range(6)))
        session.label("empty", *(f"bare/{number}.jpg" for number in range(3)))
        session.do(edits.set_background(session.state, session.class_id("empty")))
        session.settle()
    return root


def test_coco_is_read_by_pycocotools_and_outlines_the_upright_object(root, tmp_path):
    assert "Review them" in run("export", root, "--coco", tmp_path / "a.json").err
    coco = COCO(tmp_path / "a.json")
    images = {image["file_name"]: image for image in coco.imgs.values()}
    assert [category["name"] for category in coco.cats.values()] == [AWKWARD, "blue"]
    assert (len(images), coco.getAnnIds(images["bare/0.jpg"]["id"])) == (24, [])
    assert (images["probe.jpg"]["width"], images["probe.jpg"]["height"]) == (96, 64)
    found = coco.loadAnns(coco.getAnnIds(images["probe.jpg"]["id"]))[0]
    mask, truth = coco.annToMask(found).astype(bool), disc(*AT)
    assert (mask & truth).sum() / (mask | truth).sum() > 0.75
    assert found["bbox"] == pytest.approx(BOX * [96, 64, 96, 64], abs=3)
    assert (found["category_id"], found["area"]) == (1, pytest.approx(mask.sum(), rel=0.15))


def test_megadetector_s_file_has_the_class_names_only_as_classifications(root, tmp_path):
    run("export", root, "--megadetector", tmp_path / "a.json")
    content = json.loads((tmp_path / "a.json").read_text())
    images = {image["file"]: image["detections"] for image in content["images"]}
    assert content["detection_categories"] == {"1": "animal", "2": "person", "3": "vehicle"}
    assert content["classification_categories"] == {"0": AWKWARD, "1": "blue"}
    assert (content["info"]["format_version"], images["bare/0.jpg"]) == ("1.4", [])
    assert (images["blue/0.jpg"][0]["conf"], images["blue/0.jpg"][0]["classifications"]) == (1, [["1", 1]])
    found = images["probe.jpg"][0]
    assert (found["category"], found["bbox"]) == ("1", pytest.approx(BOX, abs=0.05))
    assert 0.5 < found["classifications"][0][1] <= found["conf"] < 1


def test_yolo_pairs_upright_pictures_with_boxes_and_keeps_copies_on_one_side(root, tmp_path):
    run("export", root, "--yolo", tmp_path, "--split", "70,30")
    description = yaml.safe_load((tmp_path / "data.yaml").read_text("utf-8"))
    assert description == {"train": "images/train", "val": "images/val", "names": {0: AWKWARD, 1: "blue"}}
    sides = {path.stem: path.parent.name for path in tmp_path.glob("images/*/*.jpg")}
    assert {path.stem: path.parent.name for path in tmp_path.glob("labels/*/*.txt")} == sides
    assert (len(sides), len({sides[name] for name in ("blue_7", "copy0", "copy1", "copy2")})) == (24, 1)
    assert 6 <= list(sides.values()).count("val") <= 8
    for name in (name for name in sides if name.startswith("probe")):
        number, *box = np.loadtxt(tmp_path / f"labels/{sides[name]}/{name}.txt", ndmin=2)[0]
        assert (number, box) == (0, pytest.approx([*AT, *BOX[2:]], abs=0.05))
        with Image.open(tmp_path / f"images/{sides[name]}/{name}.jpg") as picture:
            assert picture.size == (96, 64)
    assert (tmp_path / f"labels/{sides['bare_0']}/bare_0.txt").read_text() == ""


def test_yolo_replaces_its_own_dataset_whole_and_never_another(root, tmp_path):
    run("export", root, "--yolo", tmp_path)
    assert "--overwrite" in refusal("export", root, "--yolo", tmp_path)
    run("export", root, "--yolo", tmp_path, "--overwrite", "--only", "labelled", "--split", "50,50")
    assert len(before := files_in(tmp_path)) == 2 + 2 * 15
    (tmp_path / "data.yaml").write_text("names: [mine]")
    assert "did not write" in refusal("export", root, "--yolo", tmp_path, "--overwrite")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("split", ["80", "0,100", "80,-20", "a,b", "nan,1", "70,20,10"])
def test_a_wrong_split_is_refused(root, tmp_path, split):
    assert "80,20" in refusal("export", root, "--yolo", tmp_path, "--split", split)


def test_accepted_photos_keep_their_confidence_and_only_chooses_the_labels(tmp_path):
    with opened(root := collection(tmp_path / "photos", ["red", "blue"], 8)) as session:
        session.teach(4)
        red, blue = session.class_id("red"), session.class_id("blue")
        cases = {"red/4.jpg": (red, 0.875), "red/5.jpg": (red, 0.22), "red/6.jpg": (blue, 0.9)}
        for path, (key, confidence) in cases.items():
            photo = session.photo(path)
            session.do(
                edits.accept(session.state, {photo: (key,)}, bulk=True, doubts={photo: (confidence, False)})
            )
        session.settle()
    rows = {}
    for only in ("all", "sure", "labelled"):
        Collection(root).export(csv=tmp_path / only, only=only)
        rows[only] = table((tmp_path / only).read_text())
    assert [(rows["all"][path]["confidence"], rows["all"][path]["unsure"]) for path in cases] == [
        ("0.8750", "no"),
        ("0.2200", "yes"),
        ("0.9000", "yes"),  # the model contradicts it
    ]
    assert rows["sure"] == {path: row for path, row in rows["all"].items() if row["unsure"] == "no"}
    assert [row["source"] for row in rows["labelled"].values()] == ["person"] * 8
    with pytest.raises(InputError, match="labelled, sure, all"):
        Collection(root).export(csv=tmp_path / "x", only="some")


def test_a_burst_s_row_names_the_animal_of_any_of_its_frames(tmp_path):
    visits = ["red", "blue", "empty"] * 3 + ["red", "blue", "empty"]
    root = camera_card(tmp_path / "photos/=north", visits).parent
    labels = {f"=north/{n}-{frame}.jpg": kind for n, kind in enumerate(visits[:9]) for frame in range(2)}
    labels |= {"=north/0-2.jpg": "empty", "=north/9-2.jpg": "empty"}
    photos = Collection(root, labels, "classic", background="empty")
    assert str(photos.export(bursts=tmp_path / "a.csv")) == "12 bursts"
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert list(rows[0].items())[:5] == [
        ("folder", "'=north"),
        ("start", "2024-05-06T07:00:00"),
        ("end", "2024-05-06T07:00:02"),
        ("frames", "3"),
        ("class", "red"),
    ]
    assert [row["class"] for row in rows] == visits
    assert [row["source"] for row in rows[9:]] == ["prediction"] * 3
