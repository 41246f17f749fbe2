"""Other tools' files, and what is left out, in the window."""

import json
import shutil

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from milstudio.gui.actions.export_dialog import ExportDialog
from milstudio.project import Source, read_project


def test_a_detectors_file_is_a_head_start_that_is_saved(user, photos, pick, tmp_path):
    box = {"category": "1", "conf": 0.8, "bbox": [0.2, 0.2, 0.5, 0.5]}
    images = [{"file": "fish/fish5.jpg", "detections": [box]}, {"file": "tool/tool5.jpg", "detections": []}]
    pick(tmp_path / "md.json").write_text(
        json.dumps({"detection_categories": {"1": "animal"}, "images": images})
    )
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Import labels")
    user.confirm_import()
    assert user.labels()["tool5"] == "empty"
    assert user.state.is_accepted(user.id("tool5"))
    user.menu("Import objects")
    user.settle()
    (saved,) = read_project(photos).objects[user.id("fish5")]
    assert (saved.source, saved.confidence) == (Source.DETECTED, 0.8)
    assert user.predicted("fish5") == "fish"


def test_any_encoding_can_be_typed_and_tags_are_split(user, photos, pick, tmp_path):
    pick(tmp_path / "t.csv").write_bytes(
        "path,label\nfish0,лиса;сова\nfish1,сова\nfish2,лиса\n".encode("koi8-r")
    )
    user.open(photos)
    user.menu("Import labels")
    user.settle()
    (box,) = (box for box in user.dialog().findChildren(QComboBox) if box.isEditable())
    box.setFocus()
    box.lineEdit().selectAll()
    user.bot.keyClicks(box, "koi8-r\r")
    user.settle()
    user.dialog().findChild(QCheckBox).click()
    user.confirm_import()
    assert user.labels() == {"fish0": "лиса, сова", "fish1": "сова", "fish2": "лиса"}


def test_a_pasted_list_makes_a_class_of_each_name(user, photos):
    user.open(photos)
    user.sort.classes.ask_new()
    user.dialog().findChild(QLineEdit).insert("fox\nowl, red deer")
    user.dialog().accept()
    assert [known.name for known in user.state.ordered_classes()] == ["fox", "owl", "red deer"]


def test_the_export_dialog_says_what_is_left_out(user, photos):
    shutil.copy(photos / "fish/fish0.jpg", photos / "fish/fish0.jpg_original")
    (photos / "fish/cut.jpg").write_bytes(b"")
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Export…")
    user.settle()
    said = user.dialog().findChild(ExportDialog).left_out.text()
    assert said == "Left out 1 file that cannot be read; left out 1 file as an editor's backup."
    user.dialog().reject()


def test_settings_have_a_button_and_stay_in_their_menu(user, photos):
    user.open(photos)
    (entry,) = (one for one in user.window.findChildren(QAction) if "Settings" in one.text().replace("&", ""))
    assert entry.menuRole() is QAction.MenuRole.NoRole
    user.click("Settings")
    user.dialog().reject()
