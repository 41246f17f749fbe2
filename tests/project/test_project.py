import contextlib
import os
import shutil
import sqlite3

import pytest

from milstudio.errors import StorageError
from milstudio.project.database import DamagedProjectError
from milstudio.project.objects.records import Object
from milstudio.project.project import BACKUPS, Project, newest_backup, read_project, recover
from milstudio.project.records import Label, Photo, PhotoClass, Settings
from milstudio.project.state import Change, State
from tests.support.photos import files_in

FILLED = Change(
    classes={1: PhotoClass(1, "fox", "#112233", "1")},
    photos={1: Photo(1, "鹿/\udcff.jpg", 5, 6, "digest", "pixels", "2024-01-02T03:04:05")},
    labels={1: (Label(1),)},
    objects={1: (Object(1, 0.25, 0.5, False),)},
    settings=Settings(learner="conmil"),
)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "photos").mkdir()
    with contextlib.closing(Project(tmp_path / "photos")) as project:
        project.write([FILLED])
        project.back_up()
    return tmp_path / "photos"


@pytest.fixture
def file(root):
    return root / ".milstudio" / "project.sqlite"


def load(root):
    with contextlib.closing(Project(root)) as project:
        return project.load()


def tamper(file, script):
    with contextlib.closing(sqlite3.connect(file)) as sql:
        sql.executescript(script)


def test_everything_comes_back(root):
    expected = State()
    expected.apply(FILLED)
    assert load(root) == read_project(root) == expected


def test_a_second_window_is_refused_and_a_command_still_reads(root):
    with contextlib.closing(Project(root)) as first:
        with pytest.raises(StorageError, match="already open"):
            Project(root)
        assert read_project(root).labels
        first.write([Change(labels={1: ()})])
    assert not load(root).labels


def test_opening_clears_what_a_killed_process_has_left(root, file):
    for name in ("copy", "trial-1"):
        file.with_name(f".milstudio-partial-{name}").touch()
    Project(root).close()
    assert list(file.parent.glob(".milstudio-partial-*")) == []


def test_backups_rotate(root):
    with contextlib.closing(Project(root)) as project:
        for _ in range(BACKUPS + 2):
            project.back_up()
        assert len(list(project.folder.glob("backup-*"))) == BACKUPS


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_project_is_kept_aside_and_the_newest_sound_backup_restored(root, file, kept):
    file.write_bytes(damaged := file.read_bytes()[:kept])
    file.with_name("backup-99999999.sqlite").write_bytes(b"also damaged")
    with pytest.raises(DamagedProjectError):
        load(root)
    assert recover(root, newest_backup(root)).read_bytes() == damaged
    assert load(root).labels == FILLED.labels


def test_a_newer_project_is_refused_untouched(root, file):
    tamper(file, "PRAGMA user_version = 99")
    before = file.read_bytes()
    with pytest.raises(StorageError, match="newer MIL Studio") as caught:
        load(root)
    assert not isinstance(caught.value, DamagedProjectError)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    "script",
    [
        "PRAGMA application_id = 7",
        "CREATE TRIGGER t AFTER INSERT ON labels BEGIN DELETE FROM labels; END",
        "DROP TABLE settings; CREATE VIEW settings AS SELECT '{}' AS json",
        "DROP TABLE settings; CREATE TABLE settings (json TEXT CHECK (0))",
        "UPDATE photos SET path = CAST('../other.jpg' AS BLOB)",
        "UPDATE photos SET path = CAST('/other.jpg' AS BLOB)",
        "UPDATE photos SET missing_from = 'soon'",
        "UPDATE classes SET colour = 'red; background: url(a)'",
        "UPDATE labels SET class = 9",
        "UPDATE sqlite_sequence SET seq = 9223372036854775807",
    ],
)
def test_a_project_that_we_would_not_have_written_is_refused_untouched(root, file, script):
    tamper(file, script)
    before = file.read_bytes()
    with pytest.raises(DamagedProjectError):
        load(root)
    assert file.read_bytes() == before


def test_a_journal_that_names_another_file_is_refused(root, file):
    file.with_name("project.sqlite-journal").write_bytes(b"x" * 600 + bytes.fromhex("d9d505f920a163d7"))
    with pytest.raises(DamagedProjectError, match="journal"):
        read_project(root)


@pytest.mark.parametrize("name", ["lock", "project.sqlite-journal"])
def test_a_link_in_a_project_is_refused(root, file, tmp_path, name):
    (tmp_path / "letter").write_text("dear")
    file.with_name(name).unlink(missing_ok=True)
    try:
        file.with_name(name).symlink_to(tmp_path / "letter")
    except OSError:
        pytest.skip("this system allows no links")
    with pytest.raises(StorageError, match="is a link"):
        load(root)
    assert (tmp_path / "letter").read_text() == "dear"


def test_a_write_goes_back_to_the_rollback_journal(root, file):
    tamper(file, "ANALYZE; PRAGMA journal_mode = WAL")
    with contextlib.closing(Project(root)) as project:
        project.write([Change(labels={1: ()})])
    assert file.read_bytes()[18] == 1


def test_a_read_only_folder_s_project_goes_on_in_the_data_folder(root, monkeypatch):
    shutil.copytree(root, before := root.with_name("before"))
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with contextlib.closing(Project(root)) as project:
        assert project.folder.is_relative_to(os.environ["MILSTUDIO_DATA_DIR"])
        assert project.load().labels
        project.write([Change(labels={1: ()})])
    assert not read_project(root).labels
    assert all((root / name).read_bytes() == (before / name).read_bytes() for name in files_in(root))
