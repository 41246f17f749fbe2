"""One photo in the grid. A solid badge is a label; an outlined one is a prediction."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen, QPixmap

from milstudio.files import confidence_text, printable
from milstudio.gui.common.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    SMOOTH,
    draw_box,
    draw_chip,
    draw_photo,
    draw_text,
)
from milstudio.gui.common.text import clock
from milstudio.gui.common.theme import Colours, colours
from milstudio.gui.common.view_state import ViewState
from milstudio.models import UNUSUAL
from milstudio.project import Origin, Photo

_PLAIN_FROM = 0.9  # the confidence from which a tile shows no figure
_SMALL = 0.86  # the size of a tile's font, as a share of the usual one


class Given(NamedTuple):
    """A label, as a tile's badge shows it."""

    name: str
    colour: str
    accepted: bool  # it is a prediction that was accepted in bulk


class Guess(NamedTuple):
    """A predicted class, as a tile's badge shows it."""

    name: str
    colour: str | None  # None if unsure
    figure: str  # the confidence as text, "unsure", or empty


class Look(NamedTuple):
    """Everything that a tile shows. While it stays the same, the tile is not drawn again."""

    name: str
    thumbnail: int  # the image's cache key, or 0 without one
    unreadable: bool
    labels: tuple[Given, ...]
    saved: bool  # its labels are on disk
    guess: Guess | None  # the prediction, or for a labelled photo a likelier class
    doubt: str  # for labels accepted in bulk, their confidence as text or "unsure"
    frames: int  # the number of frames in its stack
    colours: Colours
    amount: str = ""  # the count and the area of its objects
    place: str = ""  # its camera's site
    time: str = ""
    length: str = ""  # the duration, if it is a video clip

    @property
    def standing(self) -> str:
        """The tile's label or prediction, as a sentence."""
        if self.labels:
            verb, doubt = (
                "Accepted" if self.labels[0].accepted else "Labelled",
                f", {self.doubt}" * bool(self.doubt),
            )
            return f"{verb} as {', '.join(label.name for label in self.labels)}{doubt}."
        if self.guess:
            return (
                f"Predicted as {self.guess.name}" + f", {self.guess.figure}" * bool(self.guess.figure) + "."
            )
        return "It cannot be read." if self.unreadable else "No class yet."


def look_of(shared: ViewState, photo: Photo, thumbnail: QImage | None) -> Look:
    """Gather what a photo's tile shows now, from the project and the predictions."""
    session, classes, guess = shared.session, shared.state.classes, None
    given = shared.state.labels.get(photo.id, ())
    labels = tuple(
        Given(classes[label.class_id].name, classes[label.class_id].colour, label.origin is Origin.ACCEPTED)
        for label in given
    )
    if not labels and (prediction := session.trainer.predictions.of(photo.id)):
        best, figure = classes[prediction.best], _figure(prediction.confidence)
        name = shared.names(prediction.classes) or best.name
        guess = Guess(name, None, "unsure") if prediction.unsure else Guess(name, best.colour, figure)
        if prediction.unlike and session.trainer.only_background:
            guess = Guess(UNUSUAL, None, "")
    doubt = ""
    if labels and (offer := classes.get(shared.offer(photo.id) or 0)):
        guess = Guess(offer.name, offer.colour, "")
    elif labels and labels[0].accepted:
        (confidence,), _, (unsure,) = session.trainer.predictions.standing(shared.state, [photo.id])
        doubt = "unsure" if unsure else _figure(confidence)
    saved = not labels or session.document.is_saved(photo.id)
    key = 0 if thumbnail is None else thumbnail.cacheKey()
    frames, unreadable = len(session.browsing.stacks.of(photo.id)), photo.id in session.faults
    return Look(
        photo.path,
        key,
        unreadable,
        labels,
        saved,
        guess,
        doubt,
        frames,
        colours(),
        _amount(shared, photo.id),
        *_place(shared, photo),
        f"▶ {clock(photo.length)}" if photo.length else "",
    )


def _figure(confidence: float) -> str:
    """Format a confidence for a tile, which shows none from `_PLAIN_FROM` up."""
    return confidence_text(confidence) if 0 < confidence < _PLAIN_FROM else ""


def _place(shared: ViewState, photo: Photo) -> tuple[str, str]:
    """Return the camera site and the time for a tile. The site is left out if it is the only one."""
    sites, survey = shared.session.surveyor.sites, shared.state.survey
    if photo.borrowed or not sites:
        return "", ""
    time = survey.time_of(photo)
    return (survey.site_of(photo) or "") * (len(sites) > 1), f"{time.day} {time:%b %H:%M}" if time else ""


def _amount(shared: ViewState, photo: int) -> str:
    """Return a tile's text on its objects: their count and area, for the filter's class or for all.

    A tick says that the photo is checked, so that its objects are known to be all there are.
    """
    state, class_id = shared.state, shared.session.browsing.filter.class_id
    if (
        not state.settings.counting
        or not (census := shared.session.counter.census(photo))
        or not census.searched
    ):
        return ""
    count, share = census.count(class_id, state.host()), census.share(class_id, state.host())
    tick = "✓ " * state.is_checked(photo)
    return f"{tick}{count:,}" + (f" · {share:.{1 if share < 0.1 else 0}%}" if share else "")


def draw_tile(look: Look, thumbnail: QImage | None, size: QSize, ratio: float, font: QFont) -> QPixmap:
    """Draw a tile into a new pixmap. `ratio` is the screen's device pixel ratio."""
    tile = QPixmap(size * ratio)
    tile.setDevicePixelRatio(ratio)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        painter.setRenderHints(SMOOTH)
        small = QFont(font)
        small.setPointSizeF(_SMALL * font.pointSizeF())
        painter.setFont(small)
        inner, height = (
            QRectF(5.5, 5.5, size.width() - 11, size.height() - 11),
            painter.fontMetrics().height() + 5,
        )
        picture, name = (
            inner.adjusted(0, 0, 0, 4 - height),
            inner.adjusted(2, inner.height() - height + 6, 0, 1),
        )
        above = 3 + (height - 6) * bool(look.place or look.time)  # room for the site and the time
        badge = QRectF(
            picture.x() + 3, picture.bottom() - above - height + 2, picture.width() - 6, height - 2
        )
        draw_text(painter, name, printable(look.name.rpartition("/")[2]), colours().muted)
        if look.frames > 1:
            _draw_stack(painter, picture, thumbnail, look.frames)
        else:
            draw_photo(painter, picture, thumbnail, crop=1.2)
        if look.length:
            width = painter.fontMetrics().horizontalAdvance(look.length) + 10.0
            draw_chip(
                painter, QRectF(picture.x() + 3, picture.y() + 3, width, height - 5), look.length, "#15161a"
            )
        if look.place or look.time:
            _draw_place(painter, picture.adjusted(0, 0, -6 * (look.frames > 1), 0), look.place, look.time)
        if look.unreadable:
            draw_text(painter, picture, "cannot be read", colours().muted, CENTRE)
        if look.amount:
            width = min(painter.fontMetrics().horizontalAdvance(look.amount) + 10, picture.width() - 6)
            chip = QRectF(picture.right() - width - 3, picture.y() + 3, width, height - 5)
            draw_chip(painter, chip, look.amount, "#15161a")
        if look.labels:
            painter.setOpacity(1.0 if look.saved else 0.55)  # faint until it is on disk
            _draw_labels(painter, badge, look.labels, look.doubt)
            if look.guess:
                _draw_guess(painter, badge.translated(0, -height), look.guess)
        elif look.guess:
            _draw_guess(painter, badge, look.guess)
    return tile


def _draw_stack(painter: QPainter, box: QRectF, thumbnail: QImage | None, frames: int) -> None:
    """Draw a burst as a stack of cards, with the thumbnail and the number of frames on top."""
    for shift in (0, 3):
        card = box.adjusted(6 - shift, shift, -shift, shift - 6)
        draw_box(painter, card, colours().muted, colours().surface, 1.0)
    front, height = box.adjusted(0, 6, -6, 0), painter.fontMetrics().height()
    draw_photo(painter, front, thumbnail)
    width = painter.fontMetrics().horizontalAdvance(str(frames)) + 10
    draw_chip(painter, QRectF(front.x() + 3, front.y() + 3, width, height), str(frames), "#15161a")


def _draw_place(painter: QPainter, box: QRectF, place: str, time: str) -> None:
    """Draw the site and the time along the bottom of a picture, where a camera prints its own strip."""
    painter.save()
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * _SMALL)
    painter.setFont(font)
    box.setTop(box.bottom() - painter.fontMetrics().height())
    draw_box(painter, box, QColor(21, 22, 26, 235), radius=3)
    box.adjust(3, 0, -3, 0)
    draw_text(painter, box, time, "white", RIGHT)
    draw_text(
        painter, box.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(time) - 3, 0), place, "white"
    )
    painter.restore()


def _draw_labels(painter: QPainter, box: QRectF, labels: tuple[Given, ...], doubt: str) -> None:
    widest = max((f"{'✓ ' * label.accepted}{label.name} {doubt}" for label in labels), key=len)
    width = min((box.width() + 2) / len(labels), painter.fontMetrics().horizontalAdvance(widest) + 15)
    for place, label in enumerate(labels):
        part = QRectF(box.x() + place * width, box.y(), width - 2, box.height())
        if label.accepted:
            tint = QColor(label.colour)
            tint.setAlphaF(0.3)
            draw_box(painter, part, colours().surface)
            draw_box(painter, part, tint)
            text = part.adjusted(6, 0, -4, 0)
            if doubt and len(labels) == 1:
                draw_text(
                    painter, text, doubt, colours().danger if doubt == "unsure" else colours().muted, RIGHT
                )
                text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(doubt) - 3)
            draw_text(painter, text, f"✓ {label.name}", colours().text)
        else:
            draw_chip(painter, part, label.name, label.colour, LEFT)


def _draw_guess(painter: QPainter, box: QRectF, guess: Guess) -> None:
    box = QRectF(box)
    box.setWidth(
        min(box.width(), painter.fontMetrics().horizontalAdvance(f"{guess.name}? {guess.figure}") + 14)
    )
    painter.setBrush(QColor(colours().surface))
    painter.setPen(
        QPen(QColor(guess.colour), 1.6)
        if guess.colour
        else QPen(QColor(colours().muted), 1.0, Qt.PenStyle.DashLine)
    )
    painter.drawRoundedRect(box.adjusted(0.8, 0.8, -0.8, -0.8), 5, 5)
    text = box.adjusted(6, 0, -5, 0)
    draw_text(painter, text, guess.figure, colours().muted, RIGHT)
    text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(guess.figure) - 3)
    draw_text(painter, text, f"{guess.name}?", colours().text if guess.colour else colours().muted)
