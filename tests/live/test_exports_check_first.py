"""The files may have changed since the window, or a `Collection`, last looked."""

import shutil
import sys

import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.export import TABLE, Only, Options
from tests.support.commands import refusal, run, table
from tests.support.driver import opened
from tests.support.photos import collection, save, scene


@pytest.fixture
def root(tmp_path):
    with opened(root := collection(tmp_path / "photos", each=4)) as session:
        session.teach(2)
    return root


def exported(session, path, **options):
    def write(results):
        return TABLE.write(results.choose(Only.ALL).checked(), path, Options(overwrite=True))

    session.start_export(write, lambda _: None, **options)
    session.settle()
    return table(path.read_text())


def change_in_place(root):
    save(root / "red/0.jpg", scene("blue", 30))
    save(root / "green/0.jpg", scene("green", 0), captured="2024:01:01 10:00:00")


def verdicts(rows):
    return [(rows[path]["label"], rows[path]["source"]) for path in ("red/0.jpg", "green/0.jpg")]


def test_a_new_picture_under_an_old_name_does_not_get_the_old_label(root, tmp_path):
    photos = Collection(root)
    photos.export(csv=tmp_path / "a.csv")
    with opened(root) as session:
        change_in_place(root)
        assert verdicts(exported(session, tmp_path / "a.csv")) == [
            ("blue", "prediction"),
            ("green", "person"),
        ]
        assert session.counts().missing == 1
    photos.export(csv=tmp_path / "a.csv", overwrite=True)
    assert verdicts(table((tmp_path / "a.csv").read_text())) == [("blue", "prediction"), ("green", "person")]


def test_nothing_is_passed_on_while_a_class_has_lost_its_examples(root, tmp_path):
    with opened(root) as session:
        for number in range(2):
            (root / f"red/{number}.jpg").unlink()
        with pytest.raises(InputError, match="“red”"):
            exported(session, tmp_path / "a.csv")
        session.failures.clear()
        session.look_again()
        with pytest.raises(InputError, match="“red”"):
            session.accept([session.photo("red/3.jpg")])
    assert "“red”" in refusal("export", root, "--csv", tmp_path / "a.csv")
    assert "“red”" in refusal("train", root, "-o", tmp_path / "a.mil")
    assert not (tmp_path / "a.csv").exists()
    run("export", root, "--csv", tmp_path / "a.csv", "--only", "labelled")
    assert len(table((tmp_path / "a.csv").read_text())) == 4


def test_a_subfolder_of_videos_is_no_lost_class(tmp_path):
    root = collection(tmp_path / "photos", ["red", "blue"], 2)
    save(root / "loose.jpg", scene("red", 9))
    (root / "clips").mkdir()
    (root / "clips/a.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    assert Collection(root, None, "classic").export(csv=tmp_path / "a.csv").written == 5


@pytest.mark.skipif(sys.platform == "win32", reason="it does not move a folder that is in use")
def test_with_another_card_in_place_only_a_table_is_exported(root, tmp_path):
    with opened(root) as session:
        shutil.move(root, tmp_path / "away")
        collection(root, each=4, seed=40)
        assert exported(session, tmp_path / "a.csv", reads_photos=False)["red/0.jpg"]["source"] == "person"
        with pytest.raises(Exception, match="it is gone"):
            exported(session, tmp_path / "b.csv")
