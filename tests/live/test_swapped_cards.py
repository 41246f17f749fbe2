"""Another card comes to the path of the one that is open."""

import contextlib
import os
import shutil
import sys

import pytest

from milstudio.errors import StorageError
from milstudio.project import Change, Project, Settings, identity, read_project, scan
from tests.support.driver import Driver, labels_of, opened
from tests.support.fuzzing import FIXTURES
from tests.support.photos import collection, files_in, swap

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it does not move a folder that is in use")


@pytest.fixture
def slot(tmp_path):
    return collection(tmp_path / "slot", ["red", "blue"], 3)


@pytest.fixture
def other(tmp_path):
    other = collection(tmp_path / "other", ["red", "blue"], 3, seed=9)
    with opened(other, live=False) as session:
        session.label("owl", "blue/1.jpg")
    return other


def contents(root):
    return {name: (root / name).read_bytes() for name in files_in(root)}


def refused_rescan(session):
    session.rescan()
    session.until(lambda: session.failures)
    assert "another card" in str(session.failures.pop())


def test_changes_wait_for_their_own_card(slot, other):
    before = contents(other)
    with opened(slot, live=False) as session:
        swap(slot, other)
        session.label("fox", "red/0.jpg")
        session.until(lambda: session.document.fault)
        refused_rescan(session)
        assert contents(slot) == before
        swap(slot, other)
        session.settle()
        with pytest.raises(StorageError, match="already open"):
            Driver(slot)
    assert labels_of(read_project(slot)) == {"red/0.jpg": "fox"}
    assert contents(other) == before


def test_closing_leaves_no_backup_and_no_predictions_for_the_other_card(slot, other):
    before = contents(other)
    with opened(slot) as session:
        session.teach(2)
        swap(slot, other)
    assert contents(slot) == before
    with contextlib.closing(Driver(slot, live=False)) as session:
        assert labels_of(session.state) == {"blue/1.jpg": "owl"}
        assert session.trainer.predictions.of(session.photo("red/2.jpg")) is None


def test_a_copy_that_has_gone_its_own_way_is_another_project(slot, tmp_path):
    with opened(slot, live=False) as session:
        session.label("fox", "red/0.jpg")
    with opened(twin := shutil.copytree(slot, tmp_path / "twin"), live=False) as session:
        session.label("owl", "red/1.jpg")
    theirs = (twin / ".milstudio/project.sqlite").read_bytes()
    with opened(slot, live=False) as session:
        (slot / ".milstudio/project.sqlite").write_bytes(theirs)  # in place, as some sync tools do
        session.label("hare", "blue/0.jpg")
        session.until(lambda: session.document.fault)
    assert (slot / ".milstudio/project.sqlite").read_bytes() == theirs


def test_projects_of_an_older_format_are_told_apart(tmp_path):
    for name, version in (("slot", 4), ("other", 3)):
        (tmp_path / name / ".milstudio").mkdir(parents=True)
        shutil.copyfile(FIXTURES / f"format-{version}.sqlite", tmp_path / name / ".milstudio/project.sqlite")
    with contextlib.closing(Project(tmp_path / "slot")) as project:
        swap(tmp_path / "slot", tmp_path / "other")
        with pytest.raises(StorageError, match="another card"):
            project.write([Change(settings=Settings())])
        swap(tmp_path / "slot", tmp_path / "other")
        project.write([Change(settings=Settings())])
    assert read_project(tmp_path / "slot").settings == Settings()


def test_indexing_that_goes_on_gives_no_label_to_the_other_cards_photos(slot, other, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Driver, "start", lambda _: None)
        session = Driver(slot, live=False)
        session.label("fox", "red/0.jpg")
        session.settle()
    with contextlib.closing(session):
        swap(slot, other)
        session.start()
        session.until(lambda: session.document.fault and not session.scheduler.busy())
        assert labels_of(session.state) == {}
        swap(slot, other)
        session.look_again()
        assert labels_of(session.state) == {"red/0.jpg": "fox"}
        theirs = {photo.digest for photo in read_project(other).own_photos()}
        assert theirs.isdisjoint(photo.digest for photo in session.state.own_photos())


def test_a_locked_card_keeps_its_labels_when_another_is_scanned(slot, tmp_path, monkeypatch):
    other = collection(tmp_path / "other", ["red", "blue"], 3, seed=9)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with opened(slot, live=False) as session:
        session.label("fox", "red/0.jpg")
        swap(slot, other)
        refused_rescan(session)
        assert labels_of(session.state) == {"red/0.jpg": "fox"}
    with opened(slot, live=False) as session:
        assert labels_of(session.state) == {}
        session.label("owl", "red/0.jpg")
    for name in ("fox", "owl"):
        swap(slot, other)
        with opened(slot, live=False) as session:
            assert labels_of(session.state) == {"red/0.jpg": name}
    assert not (slot / ".milstudio").exists()


def test_a_locked_card_is_known_by_photos_that_its_project_misses(slot, tmp_path, monkeypatch):
    """Earlier releases left such projects, after a scan of another card."""
    other = collection(tmp_path / "other", ["red", "blue"], 3, seed=9)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with opened(slot, live=False) as session:
        session.label("fox", "red/0.jpg")
        swap(slot, other)
        session.document.record(identity.reconcile(session.state, scan(slot).files))
        session.settle()
    swap(slot, other)
    with opened(slot, live=False) as session:
        assert labels_of(session.state) == {"red/0.jpg": "fox"}
