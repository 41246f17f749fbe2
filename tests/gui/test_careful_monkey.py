"""A monkey that keeps its own record of what it meant, on two cards whose files have the same names."""

import random
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QDialog, QLineEdit

from milstudio.project import read_project
from milstudio.project.records import Origin
from tests.support.driver import opened
from tests.support.photos import collection, swap

KINDS = ("red", "green", "blue")
PATHS = [f"{kind}/{number}.jpg" for kind in KINDS for number in range(5)]
NAMED = [getattr(Qt.Key, f"Key_{name}") for name in "Left Right Up Down Home End Escape".split()]
LOOKING = [*"sorlxhzdbmn,.", *NAMED]
TYPING = [*"1230/ red", *NAMED[:-1], Qt.Key.Key_Delete, Qt.Key.Key_Backspace, *[Qt.Key.Key_Return] * 4]


def labels(state, *, accepted):
    return {
        state.photos[key].path: state.classes[one.class_id].name
        for key, own in state.labels.items()
        for one in own
        if (one.origin is Origin.ACCEPTED) == accepted
    }


class Monkey:
    """Each action returns the photos whose accepted guesses it may have changed."""

    def __init__(self, user, pick, slot, drawer, seed):
        self.user, self.pick, self.slot, self.drawer = user, pick, slot, drawer
        self.rng, self.typed_in = random.Random(seed), set()
        self.meant, self.put_away = (
            labels(user.state, accepted=False),
            labels(read_project(drawer), accepted=False),
        )

    def _select(self):
        user = self.user
        user.view(0)
        user.sort.browser.search.clear()
        user.grid.setFocus()
        user.press(Qt.Key.Key_Escape)
        user.choose(user.sort.browser.show_box, user.sort.browser.show_box.itemText(0))
        key = self.rng.choice(list(user.state.photos))
        user.grid.scroll_to(tile := user.grid.tile_of(key))
        user.click_at(user.grid.viewport(), user.grid.box_of(tile).center())
        return user.state.photos[key].path

    def _press_a_class(self, but=None):
        name = self.rng.choice([kind for kind in KINDS if kind != but])
        self.user.type(self.user.state.classes[self.user.class_id(name)].key)
        return name

    def _type_in(self, top):
        for field in top.findChildren(QLineEdit):
            owner = field.parent() if isinstance(field.parent(), QAbstractSpinBox) else field
            for key in self.rng.choices(TYPING, k=8):
                if field.isVisible() and field.isEnabled():
                    self.typed_in.add(type(top).__name__)
                    owner.setFocus()
                    self.user.bot.keyClick(owner, key)

    def _close_dialogs(self):
        while popup := QApplication.activePopupWidget():
            popup.close()
        for dialog in self.user.window.findChildren(QDialog):
            dialog.reject()
        self.user.window.activateWindow()

    def label(self):
        path = self._select()
        self.meant[path] = self._press_a_class()
        return [path]

    def clear(self):
        self.meant.pop(path := self._select(), None)
        self.user.press(Qt.Key.Key_Delete)
        return [path]

    def label_all_and_undo(self):
        self._select()
        self.user.menu("Select all")
        self._press_a_class()
        self.user.menu("Undo")

    def look_around(self):
        self._select()
        for key in self.rng.choices(LOOKING, k=10):
            self.user.press(key)

    def type_in_the_views(self):
        self._select()
        for tab in range(self.user.workspace.tabs.count()):
            self.user.view(tab)
            self._type_in(self.user.window)

    def type_in_the_dialogs(self):
        self._select()
        for entry in ("Manual", "Cache", "Export…"):
            self.user.menu(entry)
            self._type_in(self.user.dialog())
            self._close_dialogs()
        self.user.click("Settings")
        self._type_in(self.user.dialog())

    def search_a_class_and_give_up(self):
        self._select()
        self.user.type("/" + "".join(self.rng.choices("120red ", k=4)))
        self.user.press(Qt.Key.Key_Escape)

    def accept_in_bulk(self):
        self.user.view(0)
        self.user.menu("Accept predictions above")
        self._type_in(dialog := self.user.dialog())
        if dialog.isVisible():
            dialog.accept()
        return PATHS

    def import_a_table(self):
        sources = ["person", "person", "accepted", "prediction"]
        rows = [
            (path, self.rng.choice(KINDS), self.rng.choice(sources)) for path in self.rng.sample(PATHS, 6)
        ]
        rows[0] = (*rows[0][:2], "person")
        table = self.pick(self.slot.parent / "theirs.csv")
        table.write_text("\n".join(map(",".join, [("path", "label", "source"), *rows])))
        self.user.menu("Import labels")
        self.user.until(lambda: not self.user.session.task)
        theirs = {path: name for path, name, source in rows if source == "person"}
        differ = any(self.meant.get(path, name) != name for path, name in theirs.items())
        if differ and self.rng.random() < 0.5:
            self.user.click("Take theirs")
            self.meant |= theirs
        self.meant = theirs | self.meant
        self.user.confirm_import()
        return [path for path, _, _ in rows]

    def label_with_the_wrong_card_in(self):
        path = self._select()
        swap(self.slot, self.drawer)
        self.meant[path] = self._press_a_class(but=self.meant.get(path))
        self.user.menu("Rescan")
        self.user.until(lambda: self.user.session.document.fault and self.user.messages())
        swap(self.slot, self.drawer)
        return [path]

    def change_cards(self):
        self.user.menu("Close folder")
        swap(self.slot, self.drawer)
        self.meant, self.put_away = self.put_away, self.meant
        self.user.open(self.slot)
        return PATHS

    def run(self, rounds):
        actions = [name for name in vars(Monkey) if not name.startswith("_") and name != "run"] * rounds
        self.rng.shuffle(actions)
        for action in actions:
            guesses = labels(self.user.state, accepted=True)
            touched = getattr(self, action)() or []
            self._close_dialogs()
            self.user.settle()
            assert labels(self.user.state, accepted=False) == self.meant, action
            changed = guesses.items() ^ labels(self.user.state, accepted=True).items()
            assert {path for path, _ in changed} <= set(touched), action


@pytest.mark.skipif(sys.platform == "win32", reason="it does not move a folder that is in use")
@pytest.mark.parametrize("seed", range(2))
def test_no_label_changes_that_the_monkey_did_not_mean(user, pick, tmp_path, seed):
    slot, drawer = (
        collection(tmp_path / name, KINDS, 5, 20 * at) for at, name in enumerate(["slot", "drawer"])
    )
    for card, each in ((slot, 2), (drawer, 3)):
        with opened(card) as session:
            session.teach(each)
    user.open(slot)
    monkey = Monkey(user, pick, slot, drawer, seed)
    monkey.run(rounds=2)
    user.menu("Close folder")
    assert labels(read_project(slot), accepted=False) == monkey.meant
    assert labels(read_project(drawer), accepted=False) == monkey.put_away
    assert monkey.typed_in >= {"MainWindow", "Manual", "QDialog"}
