"""Labels follow their photos, whatever happens to the files."""

import contextlib
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from milstudio import Collection, read_photo
from milstudio.project import edits, object_edits
from milstudio.project.objects.records import Object
from milstudio.project.project import read_project
from tests.support.commands import refusal, run, table
from tests.support.driver import Driver, labels_of, opened
from tests.support.photos import collection, save, scene

GIVEN = {"red/0.jpg": "red", "blue/0.jpg": "blue"}


@pytest.fixture
def root(tmp_path):
    root = collection(tmp_path / "photos", ["red", "blue"], 2)
    with opened(root, live=False) as session:
        for path, name in GIVEN.items():
            session.label(name, path)
    return root


def rename(root):
    (root / "red/0.jpg").rename(root / "été #1.JPG")
    return {"été #1.JPG": "red", "blue/0.jpg": "blue"}


def add_a_first_file(root):
    save(root / "0 first.jpg", scene("green", 0))
    return GIVEN


def swap_names(root):
    for old, new in (("red/0.jpg", "x"), ("blue/0.jpg", "red/0.jpg"), ("x", "blue/0.jpg")):
        (root / old).rename(root / new)
    return {"red/0.jpg": "blue", "blue/0.jpg": "red"}


def edit_metadata(root):
    save(root / "red/0.jpg", scene("red", 0), captured="2024:01:01 10:00:00")
    return GIVEN


def edit_and_rename(root):
    edit_metadata(root)
    return rename(root)


def take_an_old_name(root):
    save(root / "red/0.jpg", scene("green", 5))
    return {"blue/0.jpg": "blue"}


def copy_a_photo(root):
    shutil.copy(root / "red/0.jpg", root / "a copy.jpg")
    os.utime(root / "red/0.jpg", (1, 1))
    return GIVEN


EVENTS = [
    rename,
    add_a_first_file,
    swap_names,
    edit_metadata,
    edit_and_rename,
    take_an_old_name,
    copy_a_photo,
]


@pytest.mark.parametrize("event", EVENTS)
def test_labels_follow_changes_made_while_closed(root, tmp_path, event):
    expected = event(root)
    run("export", root, "--csv", tmp_path / "a.csv")
    rows = table((tmp_path / "a.csv").read_text("utf-8"))
    assert {path: row["label"] for path, row in rows.items() if row["source"] == "person"} == expected
    with opened(root) as session:
        assert labels_of(session.state) == expected
    assert labels_of(read_project(root)) == expected


@pytest.mark.parametrize("event", EVENTS)
def test_labels_follow_changes_made_while_open(root, event):
    with opened(root) as session:
        expected = event(root)
        session.look_again()
        assert labels_of(session.state) == expected
        assert session.frames.keys() == {photo.id for photo in session.state.own_photos()}


@pytest.mark.parametrize("window", ["open", "closed"])
@pytest.mark.parametrize("accepted", [False, True])
def test_labels_follow_copies_that_were_seen_before_the_originals_went(root, window, accepted):
    def delete():
        for name in ("red", "blue"):
            shutil.rmtree(root / name)

    expected = {f"kept/{path}": name for path, name in GIVEN.items()}
    with opened(root) as session:
        for name in ("red", "blue"):
            shutil.copytree(root / name, root / "kept" / name, copy_function=shutil.copyfile)
        session.look_again()
        if accepted:
            guess = {session.photo("kept/red/0.jpg"): (session.class_id("blue"),)}
            session.do(edits.accept(session.state, guess, bulk=True))
        if window == "open":
            delete()
            session.look_again()
            assert labels_of(session.state) == expected
            assert session.counts().missing == 0
            session.document.undo()
            assert labels_of(session.state) == expected
    if window == "closed":
        delete()
    assert Collection(root).labels == expected
    with opened(root) as session:
        assert labels_of(session.state) == expected


def test_the_folder_is_copied_elsewhere_with_new_times(root, tmp_path):
    with opened(shutil.copytree(root, tmp_path / "Größe 鹿", copy_function=shutil.copyfile)) as session:
        assert labels_of(session.state) == GIVEN
        assert len(session.state.photos) == 4


def test_a_photo_that_is_missing_for_a_while_keeps_its_label(root, tmp_path):
    (root / "red/0.jpg").rename(tmp_path / "away")
    save(root / "red/0.jpg", scene("green", 0))
    for _ in range(2):
        with opened(root) as session:
            assert labels_of(session.state) == {"blue/0.jpg": "blue"}
    shutil.copyfile(tmp_path / "away", root / "back.jpg")
    with opened(root) as session:
        assert labels_of(session.state) == {"back.jpg": "red", "blue/0.jpg": "blue"}


def test_scans_of_one_size_and_time_are_told_apart_when_renumbered(tmp_path):
    for number, name in enumerate(("red", "blue", "green")):
        Image.fromarray(scene(name, 0)).save(tmp_path / f"{number}.bmp")
        os.utime(tmp_path / f"{number}.bmp", (1e9, 1e9))
    with opened(tmp_path) as session:
        session.label("red", "0.bmp")
        session.label("blue", "1.bmp")
    for number in (2, 1, 0):
        (tmp_path / f"{number}.bmp").rename(tmp_path / f"{number + 1}.bmp")
    with opened(tmp_path) as session:
        assert labels_of(session.state) == {"1.bmp": "red", "2.bmp": "blue"}


def test_a_command_refuses_a_project_that_points_outside(root):
    with contextlib.closing(sqlite3.connect(root / ".milstudio/project.sqlite")) as sql, sql:
        sql.execute("UPDATE photos SET path = CAST('../outside.jpg' AS BLOB)")
    assert "is damaged" in refusal("export", root, "--xmp")


def test_a_label_given_before_indexing_follows_a_rename(tmp_path):
    session = Driver(collection(tmp_path, ["red", "blue"], 1))
    for path, name in GIVEN.items():
        session.label(name, path)
    session.close()
    expected = rename(tmp_path)
    with opened(tmp_path) as session:
        assert labels_of(session.state) == expected


def test_faulty_files_are_listed_and_odd_ones_sorted(root, monkeypatch):
    (root / "half.jpg").write_bytes((root / "red/1.jpg").read_bytes()[:900])
    (root / "empty.jpg").touch()
    (root / "film.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    save(root / "locked.jpg", scene("red", 9))
    odd = {"dot.png": (1, 1), "flat.png": (64, 64), "strip.png": (20000, 50)}
    for name, size in odd.items():
        Image.new("RGB", size, "teal").save(root / name)
    really_open = Path.open

    def guarded(path, *args, **options):  # modes do not bind an administrator
        if path.name == "locked.jpg":
            raise PermissionError(13, "Permission denied")
        return really_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", guarded)
    reasons = {
        "half.jpg": "the file is cut short",
        "empty.jpg": "the file is empty",
        "film.mp4": "the clip is damaged, cut short before its index, or of an unknown codec",
        "locked.jpg": "permission denied",
    }
    said = run("index", root).err
    assert all(f"skipped {name}: {reason}" in said for name, reason in reasons.items())
    with opened(root) as session:
        assert {session.state.photos[key].path: why for key, why in session.faults.items()} == reasons
        assert all(session.verdicts()[name] for name in odd)
        save(root / "half.jpg", scene("red", 7))
        session.look_again()
        assert session.verdicts()["half.jpg"] == "red"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_that_is_not_utf_8_is_labelled_exported_and_imported(root, tmp_path):
    name = os.fsdecode(b"caf\xe9.jpg")
    save(root / name, scene("red", 8))
    with opened(root) as session:
        session.label("odd", name)
    for how in (["--csv", tmp_path / "a.csv"], ["--folders", tmp_path / "copies"], ["--xmp"]):
        run("export", root, *how)
    assert (tmp_path / "copies/odd" / name).exists()
    assert (root / f"{name}.xmp").exists()
    assert (
        "3 photos of 3 classes"
        in run("train", root, "--labels", tmp_path / "a.csv", "-o", tmp_path / "m").err
    )


@pytest.mark.parametrize(("old", "new"), [(1, 6), (6, 1), (2, 7), (8, 5), (3, 4)])
def test_a_mark_stays_on_its_pixels_when_a_viewer_turns_the_photo(tmp_path, old, new):
    def turn(orientation):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(scene("red", 0, at=(0.2, 0.3))).save(tmp_path / "a.png", exif=exif)
        red = read_photo(tmp_path / "a.png").astype(int) @ (1, -1, 0) > 100
        y, x = (np.argwhere(red).mean(axis=0) + 0.5) / red.shape
        return float(x), float(y)

    mark = Object(1, *turn(old), True)
    with opened(tmp_path, live=False) as session:
        session.label("red", "a.png")
        session.do(object_edits.set_objects(session.state, session.photo("a.png"), [mark], "mark"))
    expected = turn(new)
    with opened(tmp_path, live=False) as session:
        ((moved,),) = session.state.objects.values()
    assert (moved.x, moved.y) == pytest.approx(expected)
