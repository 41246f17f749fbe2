"""Seeing the photo: large, zoomed, brightened, bare, and set against its burst."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication

from milstudio.store import PhotoStore
from tests.support.photos import camera_card, save, scene

Key = Qt.Key


def grey(image):
    return (
        np.frombuffer(image.constBits(), np.uint8)
        .reshape(image.height(), image.width(), 4)[..., :3]
        .mean(axis=2)
    )


def test_keys_label_in_the_large_view_and_in_full_screen(user, photos):
    user.window.showNormal()
    user.window.resize(1280, 720)
    user.open(photos)
    user.teach("fish", "tool", count=1)
    user.select("fish3")
    small = user.inspector.canvas.width()
    user.type(" ")
    user.settle()
    assert not user.grid.isVisible()
    assert user.inspector.canvas.width() > 2 * small
    user.type("1")
    user.press(Key.Key_Right)
    user.press(Key.Key_F11)
    assert (user.window.isFullScreen(), user.window.menuBar().isVisible()) == (True, False)
    user.type("/perch\n2")
    assert [user.labels().get(f"fish{n}") for n in range(3, 7)] == ["fish", None, "perch", "tool"]
    user.press(Key.Key_Escape)
    assert (user.window.isFullScreen(), user.names(user.grid.selected())) == (False, ["fish7"])
    assert user.grid.isVisible() and user.window.focusWidget() is user.grid
    user.bot.mouseDClick(
        user.grid.viewport(), Qt.MouseButton.LeftButton, pos=user.grid.box_of(user.id("fish7")).center()
    )
    assert user.sort.viewer.large


def test_zoom_shows_the_file_s_pixels_and_stays_and_the_next_photo_is_read_ahead(user, tmp_path, monkeypatch):
    for number in range(3):
        pixels = np.asarray(Image.fromarray(scene("red", number)).resize((3600, 2400)))
        save(tmp_path / f"big/{number}.jpg", pixels, captured=f"2024:05:06 0{number}:08:09")
    user.window.showNormal()
    user.window.resize(1280, 720)
    user.open_classic(tmp_path / "big")
    canvas, loader = user.inspector.canvas, user.inspector.loader
    assert loader.picture.width() == 1600
    assert user.inspector.facts.text.text().startswith("0.jpg  ·  2024-05-06 00:08:09  ·  3600 × 2400  ·  ")
    user.type(" ")
    user.settle()
    user.type("z")
    user.until(lambda: loader.picture.width() == 3600)
    user.settle()
    box = canvas.photo_box()
    assert box.width() * canvas.devicePixelRatioF() == pytest.approx(3600, abs=2)
    read, picture = [], PhotoStore.picture
    monkeypatch.setattr(
        PhotoStore,
        "picture",
        lambda store, photo, side: read.append(photo.path) or picture(store, photo, side),
    )
    user.press(Key.Key_Right)
    assert loader.picture.width() == 3600
    user.settle()
    assert (canvas.photo_box(), "1.jpg" in read, "2.jpg" in read) == (box, False, True)


def test_dark_photos_are_brightened_and_a_frame_is_set_against_its_burst(user, tmp_path):
    card = camera_card(tmp_path / "card", ["red", "blue"])
    save(card / "night.jpg", scene("red", 0) // 6)
    user.open_classic(card)
    user.select("night")
    user.settle()
    shared, loader = user.workspace.shared, user.inspector.loader

    def brightness():
        return np.array(
            [grey(loader.picture).mean(), grey(shared.thumbnails.get(user.state.photos[shared.photo])).mean()]
        )

    before = brightness()
    user.type("l")
    user.until(lambda: all(brightness() > 2 * before))
    user.type("ld")
    assert "no burst" in user.inspector.caption.text()
    user.select("1-0")
    user.settle()
    shown = grey(loader.picture)
    assert shown[29, 21] > 2 * shown[29, 80]


def test_the_overlay_is_outlined_or_hidden_and_tiles_show_their_objects(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.select("fish5")
    user.settle()
    canvas = user.inspector.canvas
    user.until(lambda: canvas.layers.saliency)
    user.bot.keyPress(user.grid, Key.Key_H)
    assert (canvas.layers.saliency, canvas.layers.explanation) == (None, None)
    user.bot.keyRelease(user.grid, Key.Key_H)
    assert canvas.layers.saliency is not None
    user.type("ox")
    user.until(lambda: canvas.layers.objects)
    assert canvas.layers.saliency is None
    user.until(lambda: user.id("fish5") in user.grid.close_ups.of(user.grid.visible()))
    whole = user.workspace.shared.thumbnails.get(user.state.photos[user.id("fish5")])
    assert user.grid.close_ups.of(user.grid.visible())[user.id("fish5")] != whole


def test_the_file_is_shown_in_its_folder_and_its_path_copied(user, photos, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    monkeypatch.setattr("PySide6.QtCore.QProcess.startDetached", lambda _, words: opened.append(words[-1]))
    user.open(photos)
    user.menu("Copy path")
    user.menu("Show in folder")
    assert QGuiApplication.clipboard().text() == str(photos / "fish/fish0.jpg")
    assert opened in ([(photos / "fish").as_posix()], [str(photos / "fish/fish0.jpg")])
