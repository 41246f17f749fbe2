"""A row of small captioned pictures that can be clicked."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.gui.common.painting import CENTRE, SMOOTH, draw_box, draw_photo, draw_text
from milstudio.gui.common.theme import colours
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.models import Reasons
from milstudio.project import Photo, State

_MOST_EVIDENCE = 6
_LEAST_WEIGHT = 0.005  # any less would read 0.00


@dataclass(frozen=True)
class Card:
    image: QImage | None
    caption: str
    clicked: Callable[[], object] = field(compare=False)
    colour: str | None = None


class Strip(QWidget):
    def __init__(self, aspect: float = 1.0, most_lines: int = 3) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.cards: list[Card] = []
        self._aspect, self._most_lines, self._empty = aspect, most_lines, ""
        self.setMinimumHeight(58)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_cards(self, cards: list[Card], empty: str = "") -> None:
        if (cards, empty) != (self.cards, self._empty):
            self.update()
        self.cards, self._empty = cards, empty

    def boxes(self) -> list[QRectF]:
        """The pictures' places, on as many lines as makes them largest."""
        caption, count = self.fontMetrics().height() + 3, max(len(self.cards), 1)

        def width_on(lines: int) -> float:
            return min(
                (self.width() + 4) / -(-count // lines) - 4, (self.height() / lines - caption) * self._aspect
            )

        lines = max(range(1, self._most_lines + 1), key=width_on)
        width, across = max(width_on(lines), 1), -(-count // lines)
        height = width / self._aspect
        return [
            QRectF(i % across * (width + 4), i // across * (height + caption), width, height)
            for i in range(len(self.cards))
        ]

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if not self.cards:
                painter.setPen(colours().muted)
                painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self._empty)
            for card, box in zip(self.cards, self.boxes(), strict=True):
                draw_photo(painter, box, card.image, crop=2.0)
                if card.colour:
                    draw_box(painter, box.adjusted(1, 1, -1, -1), None, card.colour, 2)
                under = QRectF(box.x(), box.bottom(), box.width(), self.fontMetrics().height() + 2)
                draw_text(painter, under, card.caption, colours().muted, CENTRE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for card, box in zip(self.cards, self.boxes(), strict=True):
            if box.contains(event.position()):
                card.clicked()
                return


def evidence_cards(
    reasons: Reasons | None, state: State, thumbnails: Thumbnails, open_photo: Callable[[Photo], object]
) -> list[Card]:
    """The labelled photos that weigh most, each in the colour of its class."""
    return [
        Card(
            thumbnails.get(photo := state.photos[key]),
            f"{weight:.2f}",
            functools.partial(open_photo, photo),
            state.classes[state.labels[key][0].class_id].colour,
        )
        for key, weight in (reasons.evidence.most_common(_MOST_EVIDENCE) if reasons else [])
        if key in state.labels and weight >= _LEAST_WEIGHT
    ]
