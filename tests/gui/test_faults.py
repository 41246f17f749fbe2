import sys
import threading

import pytest
from PIL import Image
from PySide6.QtWidgets import QPlainTextEdit

from milstudio.errors import MilStudioError, StorageError
from milstudio.features.backbones.weights import DINOV2, Weights
from milstudio.gui.app import system
from milstudio.gui.app.faults import catch_unexpected, log_file
from milstudio.gui.app.window import MainWindow
from milstudio.live.scheduler import Job
from milstudio.models.photo_model import PhotoModel
from milstudio.project.project import Project
from milstudio.work import checkpoint
from tests.gui.monkey import rampage
from tests.support.photos import collection


def test_unreadable_files_are_listed_with_their_reasons(user, photos):
    (photos / "empty.jpg").touch()
    (photos / "half.jpg").write_bytes((photos / "fish/fish0.jpg").read_bytes()[:5000])
    user.open(photos)
    user.click("2 skipped")
    user.settle()
    assert user.dialog().findChild(QPlainTextEdit).toPlainText().splitlines() == [
        "empty.jpg: the file is empty",
        "half.jpg: the file is cut short",
    ]
    user.dialog().close()
    assert len(user.session.frames) == 24


def test_offline_it_asks_first_then_says_so_and_works_on_classic_features(user, tmp_path, monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda *_: None)
    for name, colour in (("red", (200, 0, 0)), ("blue", (0, 0, 200))):
        for shade in range(3):
            Image.new("RGB", (40, 30), tuple(c + 9 * shade for c in colour)).save(
                tmp_path / f"{name}{shade}.jpg"
            )
    user.open(tmp_path)
    assert "88 MB" in user.sort.banner.text.text()
    user.click("Download")
    assert "classic features" in user.dismiss()
    user.window.activateWindow()
    user.teach("red", "blue", count=2)
    assert (user.predicted("red2"), user.predicted("blue2")) == ("red", "blue")


def test_a_second_window_on_the_same_folder_says_so(user, photos):
    user.open(photos)
    first, user.window = user.window, MainWindow()
    user.window.show()
    user.window.open_folder(photos)
    assert "already open" in user.dismiss()
    user.quit()
    user.window = first


def test_a_damaged_project_is_kept_aside_and_its_backup_offered(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    labels = user.labels()
    user.menu("Close folder")
    (photos / ".milstudio/project.sqlite").write_bytes(b"rubbish" * 999)
    user.window.open_folder(photos)
    user.click("Restore the backup")
    user.settle()
    assert user.labels() == labels
    assert next(photos.glob(".milstudio/damaged-*")).read_bytes().startswith(b"rubbish")


def test_a_deleted_project_file_can_start_anew_and_its_backups_are_kept(user, photos):
    user.open(photos)
    user.type("/fish\n")
    user.menu("Close folder")
    (photos / ".milstudio/project.sqlite").unlink()
    user.window.open_folder(photos)
    user.click("Start a new project")
    user.settle()
    assert user.labels() == {}
    assert len(list(photos.glob(".milstudio/kept-backup-*"))) == 1


def test_a_full_disk_is_shown_holds_the_window_open_and_loses_nothing(user, photos, monkeypatch):
    def full(*_):
        raise StorageError("the disk is full")

    user.open(photos)
    with monkeypatch.context() as patch:
        patch.setattr(Project, "write", full)
        user.type("/fish\n")
        user.until(lambda: "not saved" in user.sort.banner.text.text())
        assert not user.window.close()
        assert "not saved" in user.dismiss()
    user.settle()
    user.open(photos)
    assert user.labels() == {"fish0": "fish"}


def test_an_unexpected_error_names_the_log_and_the_app_carries_on(user, photos, monkeypatch):
    user.open(photos)
    with monkeypatch.context() as patch:
        patch.setattr(PhotoModel, "learn_sorting", lambda *_, **__: 1 / 0)
        user.teach("fish", "tool")
        assert str(log_file()) in user.dismiss()
        patch.setattr(sys, "excepthook", sys.excepthook)
        patch.setattr(threading, "excepthook", threading.excepthook)
        catch_unexpected(user.window.faults)
        sys.excepthook(KeyError, KeyError("on the main thread"), None)
        assert str(log_file()) in user.dismiss()
    assert "ZeroDivisionError" in log_file().read_text()
    user.menu("Train now")
    user.settle()
    assert user.predicted("fish7") == "fish"


def test_training_can_be_cancelled_and_closing_ends_it(user, photos, monkeypatch):
    def endless(*_, **__):
        while not threading.Event().wait(0.005):
            checkpoint()

    user.open(photos)
    monkeypatch.setattr(PhotoModel, "learn_sorting", endless)
    user.take_subfolders()
    user.click("Cancel")
    user.click("Train now")
    assert user.session.scheduler.busy(Job.LEARN, Job.PREDICT)  # and the fixture finds no thread left


def test_random_keys_and_clicks_raise_nothing(user, photos):
    user.open(photos)
    assert rampage(user.window, seed=0, steps=400) == []
    assert user.session.document.flush(60)


def test_a_missing_system_library_is_named_with_its_command(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(system, "_loads", lambda name: name != "libEGL.so.1")
    with pytest.raises(MilStudioError, match=r"apt-get install libegl1$"):
        system.check_display()


def test_wrong_weights_are_checked_once_and_the_reason_is_shown(user, tmp_path, monkeypatch):
    (tmp_path / DINOV2.file).write_bytes(b"other")
    monkeypatch.setenv("MILSTUDIO_WEIGHTS_DIR", str(tmp_path))
    checks, check = [], Weights.check
    monkeypatch.setattr(Weights, "check", lambda *given: checks.append(given) or check(*given))
    user.open(collection(tmp_path / "photos", ["red"], 5, seed=600))
    assert "is damaged, or not the weights" in user.sort.banner.text.text()
    assert len(checks) == 1


def test_closing_during_an_export_asks_first(user, photos, tmp_path, pick, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr("milstudio.export.table.check_target", lambda *_, **__: go.wait(60))
    user.open(photos)
    table = pick(tmp_path / "a.csv")
    user.workspace.exporting.export_table()
    assert not user.window.close()
    assert "“Exporting” is still running" in user.dismiss()
    go.set()
    user.settle()
    assert table.exists()


def test_with_live_off_evaluate_accepts_only_what_the_tested_labels_predict(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.workspace.learning.set_live(False)
    user.teach("windmill")
    trust = user.view(1).trust
    trust.aim.setValue(60)
    user.click("Accept these")
    assert "other labels than were tested" in trust.promise.text()
    assert len(user.labels()) == 9
    user.click("Train now")
    user.until(lambda: "would be accepted" in trust.promise.text())
    user.click("Accept these")
    assert {name for photo, name in user.labels().items() if photo.startswith("windmill")} == {"windmill"}
    assert len(user.labels()) > 12
