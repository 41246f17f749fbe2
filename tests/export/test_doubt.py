"""Doubt and blanks, as other programs get to see them."""

import json
import shutil

import pytest
import yaml

from milstudio import Collection
from milstudio.project import edits
from tests.support.commands import run, table
from tests.support.driver import opened
from tests.support.photos import collection, save, scene

NAMES = {"red": "animal", "green": "Person", "blue": "cars", "yellow": "fox"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = collection(tmp_path_factory.mktemp("doubt") / "photos", NAMES, 5)
    for number in range(7):
        save(root / f"bare/{number}.jpg", scene("red", 60 + number, (9, 9)))
    with opened(root) as session:
        for kind, name in NAMES.items():
            session.label(name, *(f"{kind}/{number}.jpg" for number in range(4)))
        session.label("Empty", *(f"bare/{number}.jpg" for number in range(5)))  # and not the background
        session.label(edits.NONE_NAME, "bare/5.jpg")
        guesses = {"bare/6.jpg": "Empty", "yellow/4.jpg": "fox"}
        classes = {session.photo(path): (session.class_id(name),) for path, name in guesses.items()}
        session.do(
            edits.accept(session.state, classes, bulk=True, doubts=dict.fromkeys(classes, (0.4, True)))
        )
        session.settle()
    return root


@pytest.fixture(scope="module")
def recognitions(root):
    run("export", root, "--megadetector", root.parent / "a.json")
    content = json.loads((root.parent / "a.json").read_text())
    return content | {"images": {image["file"]: image["detections"] for image in content["images"]}}


def test_only_a_sure_blank_has_no_detection(recognitions):
    images = recognitions["images"]
    assert images["bare/0.jpg"] == []
    for doubted in ("bare/5.jpg", "bare/6.jpg", "yellow/4.jpg"):
        assert 0.2 <= max(found["conf"] for found in images[doubted]) <= 0.5
    assert images["yellow/4.jpg"][0]["classifications"][0][1] < 0.5
    assert images["yellow/0.jpg"][0]["conf"] == 1


def test_people_and_vehicles_have_their_categories_and_no_classification_repeats_one(recognitions):
    found = {kind: recognitions["images"][f"{kind}/0.jpg"][0] for kind in NAMES}
    assert [one["category"] for one in found.values()] == ["1", "2", "3", "1"]
    assert list(recognitions["classification_categories"].values()) == ["cars", "fox"]
    assert [one.get("classifications") for one in found.values()] == [None, None, [["0", 1]], [["1", 1]]]


def test_a_class_named_as_blanks_are_has_no_box_in_coco_or_yolo(root, tmp_path):
    run("export", root, "--coco", tmp_path / "a.json")
    coco = json.loads((tmp_path / "a.json").read_text())
    images = {image["id"]: image for image in coco["images"]}
    assert {images[box["image_id"]]["file_name"].split("/")[0] for box in coco["annotations"]} == set(NAMES)
    assert {"bare/6.jpg", "yellow/4.jpg"} <= {one["file_name"] for one in images.values() if one["unsure"]}
    run("export", root, "--yolo", tmp_path / "yolo")
    assert "Empty" not in yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"].values()
    assert {path.read_text() for path in tmp_path.glob("yolo/labels/*/bare_*.txt")} == {""}


def test_accepting_everything_adds_no_sure_row_and_no_keyword(tmp_path):
    root = collection(tmp_path / "photos", ["red", "blue", "green", "yellow"], 8)

    def sure(name):
        copy = shutil.copytree(root, tmp_path / name)
        photos = Collection(copy)
        photos.export(csv=tmp_path / f"{name}.csv", only="sure")
        photos.export(xmp=True)
        keywords = {path.relative_to(copy) for path in copy.rglob("*.xmp")}
        return set(table((tmp_path / f"{name}.csv").read_text())), keywords

    with opened(root) as session:
        for name in ("red", "blue"):
            session.label(name, *(f"{name}/{number}.jpg" for number in range(6)))
    before = sure("before")
    assert len(before[0]) < 24
    with opened(root) as session:
        assert len(session.accept(list(session.state.photos)).labels) == 20
    assert sure("after") == before
