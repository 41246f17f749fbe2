"""A row of small captioned pictures that can be clicked."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.files import printable
from milstudio.gui.common.painting import CENTRE, SMOOTH, draw_box, draw_photo, draw_text
from milstudio.gui.common.theme import colours
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.models import Reasons
from milstudio.project import Photo, State

_MOST_EVIDENCE = 4
_LEAST_WEIGHT = 0.005


@dataclass(frozen=True)
class Card:
    """One picture of a `Strip`, with its caption and what a click on it calls."""

    image: QImage | None
    caption: str
    clicked: Callable[[], object] = field(compare=False)
    colour: str | None = None  # of a frame around the picture


class Strip(QWidget):
    """A widget that shows `Card`s side by side, as large as they fit, on one line or several."""

    def __init__(self, aspect: float = 1.0, most_lines: int = 3, *, whole: bool = False) -> None:
        """Make a strip of pictures that are `aspect` times as wide as high. With `whole`, none is cropped."""
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.cards: list[Card] = []
        self._aspect, self._most_lines, self._empty = aspect, most_lines, ""
        self._crop = 1.0 if whole else 2.0
        self.setMinimumHeight(58)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_cards(self, cards: list[Card], empty: str = "") -> None:
        """Show these cards, or the text `empty` if there are none."""
        if (cards, empty) != (self.cards, self._empty):
            self.update()
        self.cards, self._empty = cards, empty

    def boxes(self) -> list[QRectF]:
        """Return the pictures' rectangles, on the number of lines that makes them largest."""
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
                draw_photo(painter, box, card.image, crop=self._crop)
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
    reasons: Reasons | None,
    class_id: int | None,
    state: State,
    thumbnails: Thumbnails,
    open_photo: Callable[[Photo], object],
) -> list[Card]:
    """Make cards of the photos with a class's label that weigh most in a prediction's scores.

    Each is captioned with its file's name, if it has one, and a click on it calls `open_photo`.
    """
    weights = reasons.evidence.most_common() if reasons else []
    own = (
        key
        for key, weight in weights
        if weight >= _LEAST_WEIGHT and any(one.class_id == class_id for one in state.labels.get(key, ()))
    )
    return [
        Card(
            thumbnails.get(photo),
            "" if photo.path == photo.digest else printable(PurePosixPath(photo.path).stem),
            functools.partial(open_photo, photo),
        )
        for photo in (state.photos[key] for key in itertools.islice(own, _MOST_EVIDENCE))
    ]
