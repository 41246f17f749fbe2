import shutil

from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QPlainTextEdit, QTreeWidget

from milstudio.gui.actions.differences import Differences


def shown(user):
    user.until(lambda: not user.session.task)
    tree = user.dialog().findChild(QTreeWidget)
    return {(item := tree.topLevelItem(row)).text(0): item.text(1) for row in range(tree.topLevelItemCount())}


def choose(user, name, text):
    (box,) = [box for box in user.dialog().findChildren(QComboBox) if name in box.accessibleName()]
    user.choose(box, text)


def test_a_table_is_previewed_and_nothing_changes_until_it_is_confirmed(user, photos, pick, tmp_path):
    user.open(photos)
    rows = "Bild;Art;Ort\nfish0.jpg;Jeleń;a\nfish1.jpg;Jeleń;b\ntool0.jpg;x;b\ntool0.jpg;y;b\nnope.jpg;x;b\n"
    pick(tmp_path / "in.csv").write_text(rows, "cp1250")
    user.menu("Import labels")
    assert shown(user) == {}
    assert any("not clear which column" in text.text() for text in user.dialog().findChildren(QLabel))
    choose(user, "Class column", "Ort")
    assert shown(user) == {"b": "2", "a": "1"}
    choose(user, "Class column", "Art")
    choose(user, "Encoding", "Western European (cp1252)")
    assert shown(user) == {"Jeleñ": "2"}
    choose(user, "Encoding", "Central European (cp1250)")
    assert "line 6: 'nope.jpg' matches no photo" in user.dialog().findChild(QPlainTextEdit).toPlainText()
    user.dialog().findChild(QCheckBox).click()
    assert (shown(user), user.labels()) == ({"Jeleń": "2", "x": "1", "y": "1"}, {})
    user.confirm_import()
    assert user.labels() == {"fish0": "Jeleń", "fish1": "Jeleń", "tool0": "x, y"}
    user.menu("Undo")
    assert (user.labels(), user.state.settings.multi_label) == ({}, False)


def test_the_level_of_subfolders_can_be_changed(user, photos):
    for name, part in (("fish", "train"), ("tool", "train"), ("windmill", "test")):
        (photos / part).mkdir(exist_ok=True)
        shutil.move(photos / name, photos / part)
    user.open(photos)
    user.menu("Take labels")
    assert shown(user) == {"fish": "8", "tool": "8", "windmill": "8"}
    choose(user, "subfolders", "1: test, train")
    assert shown(user) == {"train": "16", "test": "8"}
    user.dialog().reject()
    assert user.labels() == {}


def test_differences_are_shown_as_photos_with_a_choice(user, photos, pick, tmp_path):
    user.open(photos)
    user.teach("fish", "tool")
    rows = "fish0,fish,person\nfish1,tool,person\nfish2,tool,accepted\ntool0,fish,person\ntool5,tool,person"
    pick(tmp_path / "in.csv").write_text(f"path,label,source\n{rows}")
    before = user.labels() | {"tool5": "tool"}

    def imported(choose):
        user.menu("Import labels")
        shown(user)
        assert "1 agree, 3 differ, 1 new" in [text.text() for text in user.dialog().findChildren(QLabel)]
        choose()
        user.confirm_import()
        labels = user.labels()
        user.menu("Undo")
        return labels

    def click_the_last():
        cards = user.dialog().findChild(Differences).cards
        user.click_at(cards.viewport(), cards.visualRect(cards.model().index(2)).center())

    assert imported(lambda: None) == before
    assert imported(lambda: user.click("Take theirs")) == before | {"fish1": "tool", "tool0": "fish"}
    assert imported(click_the_last) == before | {"tool0": "fish"}
