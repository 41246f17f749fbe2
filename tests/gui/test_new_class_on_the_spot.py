"""A class from the clipboard or the camera, in the Online learning view. A video stands in for the camera."""

import threading
from dataclasses import replace

import cv2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QLineEdit

from milstudio.live import Task
from milstudio.media import read_photo


@pytest.fixture
def view(user, photos):
    user.open_classic(photos)
    view = user.view(2)
    view.lecture.allow_timing(False)
    user.click("Step")
    user.settle()
    yield view
    discard(user)


def discard(user):
    if not user.window.close_folder():
        user.click("Discard and close")


def paste(user, name, colour=Qt.GlobalColor.magenta):
    picture = QImage(90, 60, QImage.Format.Format_RGB32)
    picture.fill(colour)
    QGuiApplication.clipboard().setImage(picture)
    user.click("Add a class")
    user.dialog().findChild(QLineEdit).setText(name)
    user.click("Paste")
    user.dialog().accept()


def names(view):
    return [role.of.name for role in view.roles]


def on_disk(user):
    store = user.session.store
    return {path: path.stat().st_size for path in (*store.root.rglob("*"), *store.cache.folder.rglob("*"))}


def test_a_pasted_picture_makes_a_class(user, view):
    paste(user, "pink")
    user.settle()
    assert view.title.text().endswith("Taught pink")
    assert len(view.roles[-1].training) == 1
    assert user.state.classes == {}


def test_recorded_frames_teach_a_class_and_stay_in_memory_until_saved(user, view, video, pick, tmp_path):
    before, camera = on_disk(user), view.camera
    user.click("Add a class")
    user.dialog().findChild(QLineEdit).setText("disc")
    user.click("Use the camera")
    pick(video)
    user.click("Video")
    user.until(lambda: camera.view.verdict)
    user.bot.mousePress(camera.record, Qt.MouseButton.LeftButton)
    user.until(lambda: camera.view.headline.text().startswith("Recording: 3"))
    user.bot.mouseRelease(camera.record, Qt.MouseButton.LeftButton)
    user.until(lambda: camera.view.headline.text().startswith("disc, "))
    assert view.roles[-1].of.id in camera.view.verdict.maps
    view.tabs.setCurrentIndex(0)
    user.settle()
    assert not camera.running
    assert on_disk(user) == before

    (saved := pick(tmp_path / "saved" / "here").parent).mkdir()
    user.menu("Save the recorded and pasted")
    user.settle()
    assert {read_photo(path).shape for path in saved.rglob("disc/*.jpg")} == {(120, 160, 3)}


def test_quitting_in_the_middle_of_a_recording_asks_and_saves_it(user, view, video, pick, tmp_path):
    view.tabs.setCurrentIndex(3)
    pick(video)
    user.click("Video")
    user.until(lambda: view.camera.view.verdict)
    user.bot.mousePress(view.camera.record, Qt.MouseButton.LeftButton)
    user.until(lambda: view.camera.view.headline.text().startswith("Recording: 2"))
    user.menu("Quit")
    assert user.window.isVisible()
    saved = pick(tmp_path / "saved")
    user.click("Save and close")
    user.until(lambda: not user.window.isVisible())
    assert {read_photo(path).shape for path in saved.glob("class 1/*.jpg")} == {(120, 160, 3)}


def test_every_way_out_asks_about_pictures_until_they_are_saved(user, view, photos, pick, tmp_path):
    paste(user, "pink")
    user.settle()
    workspace = user.workspace
    user.click("Reset")
    user.view(0)
    pick(photos / "fish")
    for way in ("Quit", "Close folder", "Open folder", "Open the sample", "Take the tour"):
        user.menu(way)
        assert user.workspace is workspace
        assert "1 recorded or pasted picture" in user.dismiss()
    pick(photos / "fish" / "fish0.jpg")  # which is no folder
    user.menu("Quit")
    user.click("Save and close")
    user.dismiss()
    user.settle()
    assert user.workspace is workspace
    pick(tmp_path / "saved")
    user.menu("Save the recorded and pasted")
    user.settle()
    assert user.window.close_folder()


def test_discarding_the_pictures_goes_on_to_the_other_folder(user, view, photos, tmp_path):
    paste(user, "pink")
    (tmp_path / "other").mkdir()
    user.window.open_folder(tmp_path / "other")
    user.click("Discard and close")
    user.settle()
    assert user.session.store.root.name == "other"


def test_pictures_outlive_other_features_and_an_undone_reset(user, view):
    user.click("Reset")
    paste(user, "pink")
    user.settle()
    learning = user.workspace.learning
    user.view(0)
    learning.change(features=replace(user.state.settings.features, regions=5))
    user.view(2)
    assert view.title.text() == "1. Taught pink"
    paste(user, "blue", Qt.GlobalColor.blue)
    user.settle()
    assert view.title.text() == "2. Taught blue"
    user.click("Reset")
    user.settle()
    assert (view.lecture.cast.state.settings.features.regions, names(view)[3:]) == (5, ["pink", "blue"])
    for _ in range(4):
        user.click("Back")
    user.settle()
    assert (view.title.text(), names(view)[3:]) == ("1. Taught fish and tool", ["pink", "blue"])


def test_pictures_are_kept_while_a_task_runs_and_under_a_refused_name(user, view):
    done = threading.Event()
    user.session.run(Task("Waiting"), lambda: done.wait(60), lambda _: None)
    paste(user, "pink")
    done.set()
    user.settle()
    assert names(view)[3:] == ["pink"]
    paste(user, "long" * 100, Qt.GlobalColor.blue)
    assert "“class 1”" in user.dismiss()
    user.settle()
    assert names(view)[3:] == ["pink", "class 1"]


def test_pictures_wait_for_a_network_that_is_missing(user, photos, tmp_path):
    user.open(photos)
    view = user.view(2)
    user.session.store.weights = tmp_path
    paste(user, "pink")
    user.click("Use classic")
    user.until(lambda: view.title.text() == "1. Taught pink")
    discard(user)


def test_a_missing_camera_is_named(user, view, monkeypatch):
    nothing = cv2.VideoCapture()
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: nothing)
    view.tabs.setCurrentIndex(3)
    user.click("Start the camera")
    assert "No camera was found" in user.dismiss()
    user.until(lambda: not view.camera.record.isEnabled())
