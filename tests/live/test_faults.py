import contextlib
import os
import sqlite3
import sys
import threading

import pytest

from milstudio.errors import StorageError
from milstudio.models.photo_model import PhotoModel
from milstudio.project import edits
from milstudio.project.database import Database
from milstudio.project.project import newest_backup, read_project
from tests.support.commands import python
from tests.support.driver import Driver, labels_of, opened
from tests.support.photos import collection


@pytest.fixture
def root(tmp_path):
    return collection(tmp_path / "photos", ["red", "blue"], 3)


@pytest.mark.parametrize("fault", [sqlite3.OperationalError("database or disk is full"), MemoryError()])
def test_a_failing_save_shows_and_is_made_up_for(root, monkeypatch, fault):
    write = Database._write

    def write_and_fail(database, change):
        write(database, change)
        raise fault

    with opened(root) as session:
        session.label("red", "red/0.jpg")
        session.settle()
        with monkeypatch.context() as patch:
            patch.setattr(Database, "_write", write_and_fail)
            session.label("blue", "blue/0.jpg")
            session.until(lambda: session.document.fault)
            assert not session.document.is_saved(session.photo("blue/0.jpg"))
            assert labels_of(read_project(root)) == {"red/0.jpg": "red"}
        session.settle()
        assert session.document.fault is None
        assert len(read_project(root).labels) == 2


def test_a_project_opens_on_a_full_drive_although_its_photos_have_changed(root, monkeypatch):
    def refuse(database, change):
        raise sqlite3.OperationalError("database or disk is full")

    with opened(root, live=False) as session:
        session.label("red", "red/0.jpg")
    (root / "red/0.jpg").rename(root / "moved.jpg")
    write = Database._write
    monkeypatch.setattr(Database, "_write", refuse)
    with contextlib.closing(Driver(root, live=False)) as session:
        session.until(lambda: session.document.fault and labels_of(session.state))
        monkeypatch.setattr(Database, "_write", write)
        session.settle()
    assert labels_of(read_project(root)) == {"moved.jpg": "red"}


@pytest.mark.skipif(sys.platform == "win32", reason="it does not move a folder that is in use")
def test_a_drive_that_is_unplugged_and_comes_back_loses_nothing(root):
    with opened(root, live=False) as session:
        away = root.rename(root.with_name("away"))
        session.label("red", "red/0.jpg")
        session.until(lambda: session.document.fault)
        assert not root.exists()
        away.rename(root)
        session.settle()
    assert labels_of(read_project(root)) == {"red/0.jpg": "red"}


def test_a_second_session_is_refused_and_closing_leaves_a_backup(root):
    with opened(root) as session:
        with pytest.raises(StorageError, match="already open"):
            Driver(root)
        session.label("red", "red/0.jpg")
    assert labels_of(read_project(root)) == {"red/0.jpg": "red"}
    assert newest_backup(root) is not None


@pytest.mark.parametrize("damage", ["delete", "start", "middle", "cut"])
def test_a_damaged_cache_is_rebuilt(root, tmp_path, monkeypatch, damage):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    with opened(root) as session:
        session.teach(2)
        before = session.verdicts()
    file = tmp_path / "cache/cache.sqlite"
    data = bytearray(file.read_bytes())
    file.unlink()
    if damage != "delete":
        start = 0 if damage == "start" else len(data) // 3
        data[start::50] = b"x" * len(data[start::50])
        file.write_bytes(data[:start] if damage == "cut" else data)
    with opened(root) as session:
        assert session.verdicts() == before
        assert len(session.frames) == 6


def test_a_worker_that_raises_is_reported_and_the_next_job_runs(root, monkeypatch):
    with opened(root) as session:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(PhotoModel, "learn_sorting", lambda *_, **__: 1 / 0)
            session.teach(1)
        session.failures.clear()
        session.teach(2)
        assert session.verdicts()["red/2.jpg"] == "red"


def test_closing_during_training_saves_and_leaves_no_thread(root):
    before = set(threading.enumerate())
    with opened(root) as session:
        session.do(edits.label_from_subfolders(session.state))
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()
    assert len(read_project(root).labels) == 6


def test_a_change_for_a_photo_that_has_gone_does_not_spoil_the_project(root):
    with opened(root, live=False) as session:
        late = edits.label_from_subfolders(session.state)
        (root / "red/0.jpg").unlink()
        session.look_again()
        session.do(late)
    assert len(read_project(root).labels) == 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the driver forks")
def test_kills_lose_no_label_and_leave_no_half_file(pytestconfig):
    outcome = python(pytestconfig.rootpath / "scripts/kill_at_random.py", "--kills", 8, "--seed", 1)
    assert outcome.code == 0, outcome.err
    assert "8 kills" in outcome.out
