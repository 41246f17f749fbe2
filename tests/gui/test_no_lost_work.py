"""Nothing that a person does in the window changes a label that they did not mean."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLabel

from tests.gui.monkey import KEYS


@pytest.fixture
def taught(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.select("fish5")
    return user


@pytest.mark.parametrize("name", ["search", "words", "show_box"])
def test_no_key_in_a_field_reaches_the_grid(taught, name):
    before, field = taught.labels(), getattr(taught.sort.browser, name)
    field.show()
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, *KEYS):
        if key != Qt.Key.Key_Space:  # it opens a box's list
            field.setFocus()
            taught.press(key)
            assert taught.labels() == before, key
            if name != "show_box":
                field.clear()


def test_enter_leaves_a_field_and_accepts_only_when_pressed_anew(taught):
    before = taught.labels()
    taught.sort.browser.search.setFocus()
    taught.type("\n")
    assert taught.window.focusWidget() is taught.grid
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier, "\r", True)
    QApplication.sendEvent(taught.grid, held)
    assert taught.labels() == before
    taught.type("\n")
    assert taught.labels() == before | {"fish5": "fish"}


def test_enter_on_a_button_presses_the_button(taught):
    before, button = taught.labels(), taught.inspector.saliency
    was_on = button.isChecked()
    button.setFocus()
    taught.type("\n")
    assert button.isChecked() != was_on
    assert taught.labels() == before


@pytest.mark.parametrize(
    ("key", "notice"),
    [("1", "Replaced 3 labels"), ("0", "Replaced 6 labels"), (Qt.Key.Key_Delete, "Cleared 6")],
)
def test_a_key_for_all_photos_says_how_many_labels_it_took_and_offers_undo(taught, key, notice):
    def notices():
        texts = taught.workspace.status.findChildren(QLabel)
        return [text for text in texts if text.isVisible() and text.text().startswith(notice)]

    before = taught.labels()
    taught.menu("Select all")
    taught.press(key)
    taught.settle()
    assert notices()
    taught.click("Undo")
    assert taught.labels() == before
    assert not notices()


def test_the_question_before_an_export_is_about_the_earlier_export_alone(taught, pick, tmp_path):
    (out := pick(tmp_path / "out")).mkdir()
    (out / "mine.txt").write_text("mine")
    taught.export("YOLO", labels="Only")
    assert taught.messages() == []
    taught.select("fish0")
    taught.press(Qt.Key.Key_Delete)
    taught.export("YOLO", labels="Only")
    assert "holds an earlier export of 13 files" in taught.messages()[0]
    taught.click("Replace it")
    taught.settle()
    assert (len(list(out.glob("images/*/*"))), (out / "mine.txt").read_text()) == (5, "mine")


def test_the_preview_of_an_export_counts_what_will_be_written(user, photos, pick, tmp_path):
    user.open(photos)
    user.menu("Learn after every label")
    user.teach("fish", "tool")
    assert user.predicted("fish5") is None
    pick(tmp_path / "out.csv")
    assert "without a class" not in user.export("Table")
    assert "fish/fish5.jpg,fish," in (tmp_path / "out.csv").read_text("utf-8")
