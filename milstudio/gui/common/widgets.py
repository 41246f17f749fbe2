"""Small functions that make widgets and layouts. Text from files and users is always shown as plain text."""

import enum
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from milstudio.gui.common.text import literal, tooltip

STRETCH = None  # as an item of `row` or `column`, it takes the spare room
Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | None


def configured(widget: Widget, **properties: object) -> Widget:
    """Set a widget's Qt properties by name, and return the widget.

    Constructors take properties too, but their type stubs lack the inherited ones.
    """
    for name, value in properties.items():
        if widget.metaObject().indexOfProperty(name) < 0:
            raise AttributeError(f"{type(widget).__name__} has no property {name}")
        if isinstance(value, enum.Enum):  # before PySide6 6.10, `setProperty` refuses these
            getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
        else:
            widget.setProperty(name, value)
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False, scale: float = 1.0) -> QLabel:
    """Make a plain-text label. `role`, such as "muted", selects its style, and `scale` sizes its font."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    if scale != 1.0:
        font = made.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        font.setBold(scale > 1.3)
        made.setProperty("large", scale > 1.1)
        made.setFont(font)
    return made


def button(
    text: str,
    pressed: Callable[[], object] | None = None,
    tip: str = "",
    *,
    primary: bool = False,
    flat: bool = False,
) -> QPushButton:
    """Make a push button that takes no focus from a click, so that labelling by keys can go on."""
    made = QPushButton(literal(text))
    made.setProperty("primary", primary)
    made.setFlat(flat)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def toggle(text: str, changed: Callable[[], object], tip: str = "", *, on: bool = False) -> QPushButton:
    """Make a button that stays on or off. `changed` is called whether the user or code switches it."""
    made = button(text, tip=tip)
    made.setCheckable(True)
    made.setChecked(on)
    made.toggled.connect(lambda _: changed())
    return made


def combo(
    items: Iterable[tuple[str, Any]], chosen: Callable[[], object] | None = None, tip: str = ""
) -> QComboBox:
    """Make a combo box of (text, value) items.

    `chosen` is called when the user picks an item, and not when code does.
    """
    made = QComboBox()
    for text, value in items:
        made.addItem(text, value)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setToolTip(tooltip(tip))
    made.setAccessibleName(tip)
    if chosen:
        made.activated.connect(lambda _: chosen())
    return made


def choose(box: QComboBox, value: Any) -> None:
    """Select the item of a combo box that has this value, or else the first item."""
    box.setCurrentIndex(next((row for row in range(box.count()) if box.itemData(row) == value), 0))


def action(owner: QWidget, text: str, triggered: Callable[[], object], *keys: str) -> QAction:
    """Make a menu action that calls `triggered`, with `keys` as its shortcuts."""
    made = QAction(text, owner)
    made.setMenuRole(QAction.MenuRole.NoRole)  # else macOS moves "Settings…" out of its menu
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.triggered.connect(lambda: triggered())
    return made


def row(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Lay out widgets and layouts from left to right. A `STRETCH` among them takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Lay out widgets and layouts from top to bottom. A `STRETCH` among them takes the spare room."""
    return _fill(QVBoxLayout(), items, spacing, margin)


def panel(layout: QLayout, name: str = "") -> QFrame:
    """Wrap a layout in a widget. `name`, such as "card", selects its style in the style sheet."""
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    """Empty a layout, and delete the widgets that it held."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill(layout: QBoxLayout, items: Iterable[Item], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item is not None:
            layout.addWidget(item)
    return layout
