"""Find a class by typing, or name a new one. It takes keys at once, unlike a dialog."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from milstudio.files import comparable
from milstudio.gui.common.painting import swatch
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import column, configured

_NAME = Qt.ItemDataRole.UserRole


class ClassPicker(QFrame):
    """A pop-up with a text field and the classes that match it. It emits the name that is `chosen`."""

    chosen = Signal(str)

    def __init__(self, shared: ViewState, over: QWidget) -> None:
        super().__init__(over)
        self._shared, self._over = shared, over
        self.field = QLineEdit(placeholderText="Type a class, then Enter")
        self._list = configured(QListWidget(), objectName="bare", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setObjectName("floating")
        self.setLayout(column(self.field, self._list, margin=10))
        self.field.textChanged.connect(self._fill)
        self.field.installEventFilter(self)
        self._list.itemClicked.connect(self._choose)
        self.hide()

    def pop_up(self, suggested: str | None = None) -> None:
        """Show the picker, with any `suggested` name in its field.

        If the suggestion is an empty string, no row is selected, so Enter alone chooses nothing.
        """
        self.setGeometry((self._over.width() - 270) // 2, 100, 270, 230)
        self.field.setText(suggested or "")
        self.field.selectAll()
        self._fill()
        self._list.setCurrentRow(-1 if suggested == "" else 0)
        self.show()
        self.raise_()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.hide()
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._list.setCurrentRow((self._list.currentRow() + step) % max(self._list.count(), 1))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self._list.currentItem())
        elif event.key() == Qt.Key.Key_Escape:
            self._choose(None)
        else:
            return False
        return True

    def _fill(self) -> None:
        """List the classes that contain the typed text, best match first, and a row to add a new name.

        Enter takes the first row, so "flower" must offer a new class before "sunflower".
        """
        text, typed = self.field.text().strip(), comparable(self.field.text())
        names = {
            photo_class: comparable(photo_class.name) for photo_class in self._shared.state.ordered_classes()
        }
        found = [photo_class for photo_class in names if typed in names[photo_class]]
        found.sort(
            key=lambda photo_class: (names[photo_class] != typed, not names[photo_class].startswith(typed))
        )
        self._list.clear()
        for photo_class in found:
            QListWidgetItem(swatch(photo_class.colour), photo_class.name, self._list).setData(
                _NAME, photo_class.name
            )
        if typed and typed not in names.values():
            new = QListWidgetItem(f"Add the class “{text}”")
            new.setData(_NAME, text)
            self._list.insertItem(sum(name.startswith(typed) for name in names.values()), new)
        self._list.setCurrentRow(0)

    def _choose(self, item: QListWidgetItem | None) -> None:
        self._over.setFocus()
        self.hide()
        if item is not None:
            self.chosen.emit(item.data(_NAME))
