"""Does in the window what a person would."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QDialog, QMessageBox

from milstudio.gui.actions.export_dialog import ExportDialog
from milstudio.gui.app.window import MainWindow
from milstudio.gui.sort.tile import look_of
from tests.support.driver import opened


class User:
    def __init__(self, qtbot):
        self.bot = qtbot
        self.launch()

    def launch(self):
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()

    def quit(self):
        self.window.close()
        self.window.deleteLater()

    workspace = property(lambda self: self.window.workspace)
    session = property(lambda self: self.workspace.session)
    state = property(lambda self: self.session.state)
    sort = property(lambda self: self.workspace.sort)
    grid = property(lambda self: self.sort.grid)
    inspector = property(lambda self: self.sort.inspector)

    def until(self, condition):
        self.bot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def settle(self):
        """Wait until no work is going on, and none follows from it."""
        self.until(lambda: self.workspace)
        while True:
            self.until(lambda: not self.session.busy)
            self.bot.wait(120)
            if not (self.session.busy or self.sort.home.holds_back or self.grid.glide):
                return

    def open(self, folder):
        """In the order of names, as if that had been chosen before any piles came."""
        self.window.open_folder(folder)
        self.until(lambda: self.workspace)
        self.choose(self.sort.browser.order_box, "Name")

    def open_classic(self, folder):
        """For photos whose deep features do not ship with the app."""
        with opened(folder):
            pass
        self.open(folder)

    def id(self, name):
        return next(p.id for p in self.state.own_photos() if p.path.endswith(f"{name}.jpg"))

    def names(self, ids):
        return [self.state.photos[key].path.rpartition("/")[2].removesuffix(".jpg") for key in ids]

    def class_id(self, name):
        return next(one.id for one in self.state.classes.values() if one.name == name)

    def labels(self):
        return {
            self.names([key])[0]: self.workspace.shared.names([one.class_id for one in own])
            for key, own in self.state.labels.items()
        }

    def predicted(self, name):
        prediction = self.session.trainer.predictions.of(self.id(name))
        return prediction and self.state.classes[prediction.best].name

    def look(self, name):
        """What the photo's tile shows."""
        return look_of(self.workspace.shared, self.state.photos[self.id(name)], None)

    def select(self, name, modifier=Qt.KeyboardModifier.NoModifier):
        self.grid.scroll_to(tile := self.grid.tile_of(self.id(name)))
        self.bot.mouseClick(
            self.grid.viewport(), Qt.MouseButton.LeftButton, modifier, self.grid.box_of(tile).center()
        )

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.bot.keyClick(self.window.focusWidget(), key, modifier)

    def type(self, text):
        for character in text:
            self.press(Qt.Key.Key_Return if character == "\n" else character)

    def teach(self, *classes, count=3):
        for name in classes:
            self.select(f"{name}0")
            self.type(f"/{name}\n")
            for place in range(1, count):
                self.select(f"{name}{place}")
                self.type(self.state.classes[self.class_id(name)].key)
        self.settle()

    def take_subfolders(self):
        self.click("Use them as labels")
        self.confirm_import()

    def confirm_import(self):
        self.until(lambda: not self.session.task)
        self.click("Import")

    def menu(self, text, within=None):
        actions = (within or self.window).findChildren(QAction)
        next(
            one for one in actions if one.text().replace("&", "").startswith(text) and one.isEnabled()
        ).trigger()

    def class_menu(self, name, text):
        self.menu(text, self.sort.classes.menu_for(self.state.classes[self.class_id(name)]))

    def click(self, text):
        def find():
            return [
                one
                for one in self.window.findChildren(QAbstractButton)
                if one.text().replace("&", "").startswith(text) and one.isVisible()
            ]

        self.until(find)
        self.bot.mouseClick(find()[-1], Qt.MouseButton.LeftButton)

    def click_at(self, widget, point):
        self.bot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPointF(point).toPoint())

    def choose(self, box, text):
        box.setCurrentText(text)
        assert box.currentText() == text
        box.activated.emit(box.currentIndex())
        self.settle()

    def set_method(self, title):
        self.choose(self.workspace.method, title)

    def dialog(self):
        self.until(lambda: any(one.isVisible() for one in self.window.findChildren(QDialog)))
        return next(one for one in self.window.findChildren(QDialog) if one.isVisible())

    def export(self, kind, photos=0, labels="All"):
        """Fill in the export dialog, and return its preview."""
        self.menu("Export…")
        form = self.dialog().findChild(ExportDialog)
        form.kind.setCurrentIndex(form.kind.findText(kind, Qt.MatchFlag.MatchContains))
        form.photos.setCurrentIndex(photos)
        self.choose(form.only, form.only.itemText(form.only.findText(labels, Qt.MatchFlag.MatchStartsWith)))
        preview = form.preview.text()
        form.dialog.accept()
        self.settle()
        return preview

    def messages(self):
        return [box.text() for box in self.window.findChildren(QMessageBox) if box.isVisible()]

    def dismiss(self):
        """Close the message on show, and return its text."""
        box = self.dialog()
        text = box.text()
        box.reject()
        return text

    def view(self, tab):
        self.workspace.tabs.setCurrentIndex(tab)
        self.until(lambda: tab in self.workspace.views)
        self.settle()
        return self.workspace.views[tab]
