"""The training photos of each class, under a button that teaches or forgets them all."""

import functools
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from milstudio.demo import Role, Taught
from milstudio.gui.common.painting import SMOOTH, draw_box, draw_photo, swatch
from milstudio.gui.common.text import literal, tooltip
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import button, clear, column, panel, row

_FADED = 0.28
_SHAPE = 4 / 3  # a thumbnail's width over its height
_LINES = 5  # the height of a class's photos, in lines of text


class Shelf(QWidget):
    """The strip of a lecture's classes. Each has a button that teaches or forgets it, over its photos."""

    class_flipped = Signal(object)  # a role
    example_flipped = Signal(object)  # a photo
    clicked = Signal(object)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.buttons: list[QPushButton] = []
        self.examples: list[Examples] = []
        self._thumbnails, self._row = thumbnails, row()
        self._roles: list[Role] = []
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_roles(self, roles: Sequence[Role], taught: Taught, *, words: bool) -> None:
        """Show the classes, and what is taught of each. With `words`, an unknown class offers to be named."""
        if list(roles) != self._roles:
            clear(self._row)
            self._roles, self.buttons, self.examples = list(roles), [], []
            for role in roles:
                self._add(role)
        for role, card, examples in zip(roles, self.buttons, self.examples, strict=True):
            photos = taught.get(role.of.id)
            status = "name only" if photos == () else f"{len(photos)} taught" if photos else "teach it"
            card.setText(f"{literal(role.of.name[:14])}\n{'name it' if words and photos is None else status}")
            card.setChecked(photos is not None)
            card.setToolTip(tooltip(f"Click to {'name, ' * words}teach or forget “{role.of.name}”"))
            examples.taught = photos or ()
            examples.update()

    def _add(self, role: Role) -> None:
        card, examples = (
            button("", functools.partial(self.class_flipped.emit, role)),
            Examples(role, self._thumbnails),
        )
        card.setCheckable(True)
        card.setIcon(swatch(role.of.colour))
        examples.clicked.connect(self.clicked)
        examples.flipped.connect(self.example_flipped)
        place = panel(column(card, examples, spacing=3))
        place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._row.addWidget(place, 1)
        self.buttons.append(card)
        self.examples.append(examples)


class Examples(QWidget):
    """The thumbnails of one class's training photos, which are faded until they are taught."""

    clicked = Signal(object)
    flipped = Signal(object)

    def __init__(self, role: Role, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.taught: Sequence[int] = ()
        self._role, self._thumbnails = role, thumbnails
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "Training photos, faded until taught. A click opens one, and a right click teaches or forgets it."
        )
        thumbnails.arrived.connect(self._redraw)

    def sizeHint(self) -> QSize:
        return QSize(60, _LINES * self.fontMetrics().height())

    def boxes(self) -> list[QRectF]:
        """Return each training photo's rectangle, in the grid that makes them largest."""
        count = len(self._role.training)

        def width_with(across: int) -> float:
            return min((self.width() + 2) / across, _SHAPE * (self.height() + 2) / -(-count // across))

        width = width_with(across := max(range(1, count + 1), key=width_with))
        height = width / _SHAPE
        return [QRectF(n % across * width, n // across * height, width - 2, height - 2) for n in range(count)]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for photo, box in zip(self._role.training, self.boxes(), strict=True):
            if box.contains(event.position()):
                (self.clicked if event.button() == Qt.MouseButton.LeftButton else self.flipped).emit(photo)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for photo, box in zip(self._role.training, self.boxes(), strict=True):
                painter.setOpacity(1 if photo.id in self.taught else _FADED)
                draw_photo(painter, box, self._thumbnails.get(photo), crop=1)
                if photo.id in self.taught:
                    draw_box(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), None, self._role.of.colour, 1.5)

    def _redraw(self) -> None:
        self.update()
