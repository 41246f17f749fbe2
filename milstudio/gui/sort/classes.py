"""The list of classes, and all that can be done to one."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractButton,
    QColorDialog,
    QLineEdit,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.painting import CENTRE, RIGHT, SMOOTH, draw_box, draw_chip, draw_text, swatch
from milstudio.gui.common.text import literal, tooltip
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, action, button, clear, column, configured, label, panel
from milstudio.project import Label, Origin, PhotoClass, edits

_MENU_WIDTH = 24


class ClassRow(QAbstractButton):
    """A click labels the selection; the dots and a right click open the class's menu."""

    def __init__(self, photo_class: PhotoClass) -> None:
        super().__init__()
        self.of, self.count, self.accepted = photo_class, 0, 0
        self.setText(literal(photo_class.name))
        self.setToolTip(
            tooltip(
                f"Label the selection as “{photo_class.name}”"
                + (f" (key {photo_class.key})" if photo_class.key else "")
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(150, self.fontMetrics().height() + 14)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and event.position().x() > self.width() - _MENU_WIDTH:
            self.customContextMenuRequested.emit(event.position().toPoint())
        else:
            super().mousePressEvent(event)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            box, side = QRectF(self.rect()), self.height() - 8
            if self.underMouse() or self.hasFocus():
                draw_box(painter, box, colours().raised)
            draw_chip(painter, QRectF(4, 4, side, side), self.of.key, self.of.colour)
            text = box.adjusted(side + 12, 0, -_MENU_WIDTH, 0)
            count = f"{self.count:,}" + (f" +{self.accepted:,}" if self.accepted else "")
            draw_text(painter, text, count, colours().muted, RIGHT)
            draw_text(
                painter,
                text.adjusted(0, 0, -self.fontMetrics().horizontalAdvance(count) - 4, 0),
                self.of.name,
                colours().muted if self.of.background else colours().text,
            )
            draw_text(painter, box.adjusted(box.width() - _MENU_WIDTH, 0, 0, 0), "⋯", colours().muted, CENTRE)


class ClassPanel(QWidget):
    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared = shared
        self.rows: dict[int, ClassRow] = {}
        self._list = column(spacing=1)
        scroll = configured(QScrollArea(widgetResizable=True), focusPolicy=Qt.FocusPolicy.NoFocus)
        scroll.setWidget(
            panel(column(self._list, button("+ Add class", self.ask_new, flat=True), STRETCH, spacing=4))
        )
        keys = label(
            "1–9  label and move on\nEnter  accept\n/  find a class\nF1  all keys", "muted", scale=0.92
        )
        self.setLayout(column(label("Classes", "heading"), scroll, keys))
        self.setMinimumWidth(150)
        recount = debounced(self, self._count, 60)
        shared.session.document.changed.connect(
            lambda change: self._rebuild() if change.classes else change.labels and recount()
        )
        self._rebuild()

    def ask_new(self) -> None:
        self._ask_name("Add a class", "", "Add", lambda name: self._shared.edit(edits.add_class, name))

    def menu_for(self, photo_class: PhotoClass) -> QMenu:
        shared, menu = self._shared, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(action(menu, "Show its photos", lambda: shared.show_class.emit(photo_class.id)))
        rename = functools.partial(shared.edit, edits.rename_class, photo_class.id)
        menu.addAction(
            action(
                menu,
                "Rename…",
                lambda: self._ask_name("Rename the class", photo_class.name, "Rename", rename),
            )
        )
        menu.addAction(action(menu, "Change colour…", lambda: self._ask_colour(photo_class)))
        wanted = None if photo_class.background else photo_class.id
        background = action(
            menu, "Background: nothing to find", lambda: shared.edit(edits.set_background, wanted)
        )
        background.setCheckable(True)
        background.setChecked(photo_class.background)
        background.setToolTip(
            "For a class such as “empty”. A photo gets it only when no other class is found."
        )
        menu.addAction(background)
        menu.setToolTipsVisible(True)
        keys, merge = menu.addMenu("Change key"), menu.addMenu("Merge into")
        keys.addActions(
            [
                action(
                    keys,
                    key or "None",
                    functools.partial(shared.edit, edits.rekey_class, photo_class.id, key),
                )
                for key in (*"123456789", "")
            ]
        )
        for other in shared.state.ordered_classes():
            if other.id != photo_class.id:
                merge.addAction(
                    action(
                        merge,
                        literal(other.name),
                        functools.partial(shared.edit, edits.merge_classes, photo_class.id, other.id),
                    )
                )
                merge.actions()[-1].setIcon(swatch(other.colour))
        merge.setEnabled(not merge.isEmpty())
        menu.addSeparator()
        menu.addAction(action(menu, "Forget", lambda: self._forget(photo_class)))
        return menu

    def _forget(self, photo_class: PhotoClass) -> None:
        if self._shared.edit(edits.forget_class, photo_class.id):
            self._shared.said.emit(f"Forgot “{photo_class.name}”. Ctrl+Z brings it back.")

    def _rebuild(self) -> None:
        clear(self._list)
        self.rows = {
            photo_class.id: ClassRow(photo_class) for photo_class in self._shared.state.ordered_classes()
        }
        for key, shown in self.rows.items():
            shown.clicked.connect(functools.partial(self._label_with, key))
            shown.customContextMenuRequested.connect(functools.partial(self._open_menu, shown))
            self._list.addWidget(shown)
        self._count()

    def _label_with(self, key: int, _checked: bool = False) -> None:
        self._shared.label_with.emit(key)

    def _open_menu(self, shown: ClassRow, point: QPoint) -> None:
        self.menu_for(shown.of).popup(shown.mapToGlobal(point))

    def _count(self) -> None:
        counts = self._shared.state.label_counts()
        for key, shown in self.rows.items():
            shown.accepted = counts[Label(key, Origin.ACCEPTED)]
            shown.count = sum(counts[Label(key, origin)] for origin in Origin) - shown.accepted
            shown.update()

    def _ask_name(self, title: str, name: str, verb: str, then: Callable[[str], object]) -> None:
        field = configured(QLineEdit(name, placeholderText="Name"), minimumWidth=260)
        field.selectAll()
        asking = dialog(self, title, column(field), verb)
        asking.accepted.connect(lambda: then(field.text()))
        asking.open()

    def _ask_colour(self, photo_class: PhotoClass) -> None:
        asking = QColorDialog(QColor(photo_class.colour), self)
        asking.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        asking.colorSelected.connect(
            lambda colour: self._shared.edit(edits.recolour_class, photo_class.id, colour.name())
        )
        asking.open()
