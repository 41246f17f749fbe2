"""Turn clicks, drags, strokes and keys on the large photo into edits of its objects."""

import math
import time

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtGui import QPainterPath

from milstudio.features import Spot
from milstudio.files import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.objects.overlay import Overlay, brushed, pairs, rectangle, rings_path
from milstudio.gui.sort.canvas import Canvas, Tool
from milstudio.models import objects
from milstudio.models.objects import Census
from milstudio.project import WHOLE_PHOTO, Change, Object, State, edits, object_edits

SAMPLE_TITLE = "Sample for a total"
_REACH = 7  # pixels of the screen around a click
_REACTION = 1.2  # seconds
_LIKE_AREA = 9  # times another's: a larger thing holds objects, as a leaf does spots, and is not in their way


class Editor(QObject):
    changed = Signal()
    needs_class = Signal()
    finished = Signal()  # with this photo

    def __init__(self, shared: ViewState, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.large = self.brushes = False
        self._shared, self._canvas, self._counter = shared, canvas, shared.session.counter
        self._chosen: int | None = None
        self._pointer: Spot | None = None
        self._waiting: Spot | None = None  # a click or a box that came before any class
        self._drawn: tuple[tuple[Census | None, object, Spot], Overlay] | None = None
        self._lately: dict[Object, float] = {}  # when each find was last on show
        canvas.selected.connect(self._on_selected)
        canvas.stroked.connect(self._on_stroke)
        canvas.hovered.connect(self._on_hovered)
        shared.opened.connect(self._on_opened)

    @property
    def active(self) -> bool:
        return self.large and self._shared.state.settings.counting and self._shared.photo is not None

    @property
    def census(self) -> Census | None:
        return self._counter.census(self._shared.photo or 0)

    @property
    def class_id(self) -> int | None:
        """Of the next object: the one that the user chose, else the photo's own, else the first."""
        classes, census = self._shared.state.classes, self.census
        shown = [key for key, _ in census.counts.most_common()] if census else []
        likely = (self._chosen, *shown, self._shared.object_class(self._shared.photo or 0), *classes)
        return next((key for key in likely if key in classes and classes[key].has_objects), None)

    @property
    def area(self) -> Spot:
        """What Enter is about: the whole photo, or while a sample is corrected its next plot."""
        sampling = self._shared.session.browsing.title == SAMPLE_TITLE
        plots = objects.open_plots(self._shared.state) if sampling else ()
        return next((plot.area for plot in plots if plot.photo == self._shared.photo), WHOLE_PHOTO)

    @property
    def is_checked(self) -> bool:
        return self._shared.state.is_checked(self._shared.photo or 0)

    def overlay(self) -> Overlay | None:
        state = self._shared.state
        if not state.settings.counting:
            return None
        basis = self.census, list(state.classes.values()), self.area
        if self._drawn is None or self._drawn[0] != basis:
            now, before = time.monotonic(), self._drawn[0][0] if self._drawn else None
            self._lately = {one: at for one, at in self._lately.items() if now - at < _REACTION}
            self._lately |= dict.fromkeys(before.found if before else (), now)
            self._drawn = basis, Overlay(basis[0], state.classes, basis[2])
        return self._drawn[1]

    def describe(self) -> str:
        """What is under the pointer, else what the photo holds."""
        shared, census = self._shared, self.census
        if reason := self._counter.faults.get(shared.photo or 0):
            return f"It cannot be searched: {reason}."
        if census is None:
            return "Looking for objects…"
        if not census.searched:
            return "Nothing is known of its objects yet."
        if self._pointer and (hit := self._hit(self._pointer, None)):
            own, shown = hit
            standing = own.source.value if own.confidence is None else f"found at {own.confidence:.2f}"
            pixels = shown.area * math.prod(census.size)
            return f"{shared.names([own.class_id])}, {standing}: {pixels:,.0f} pixels"
        host, parts = shared.state.host(), []
        for key, count in census.counts.most_common():
            whole = f"of {shared.names([host])}" if host and host != key else "of area"
            share = census.share(key, host)
            parts.append(f"{shared.names([key])} {count:,}" + (f" ({share:.1%} {whole})" if share else ""))
        return ("Checked: " if self.is_checked else "") + (", ".join(parts) or "no objects")

    def arrange(self) -> None:
        """Bring the canvas up to date with the mode."""
        self._canvas.set_tool((Tool.BRUSH if self.brushes else Tool.PLACE) if self.active else Tool.SELECT)
        if self.active and self.area != WHOLE_PHOTO:
            self._canvas.show_area(self.area)
        self.changed.emit()

    def choose(self, class_id: int) -> None:
        """Rename the object under the pointer. Without one, the next objects get this class."""
        known, hit = self._shared.state.classes[class_id], self._pointer and self._hit(self._pointer, None)
        if not known.has_objects:
            self._shared.said.emit(f"“{known.name}” has no objects. Enter says that there are none.")
        elif hit and self._hit(self._pointer or WHOLE_PHOTO, class_id):
            self._shared.edit(object_edits.rename, [(self._shared.photo, hit[0])], class_id)
        else:
            self.use(class_id)

    def use(self, class_id: int) -> None:
        self._chosen, waiting, self._waiting = class_id, self._waiting, None
        if waiting:
            self._on_selected(waiting)
        self.changed.emit()

    def use_name(self, name: str) -> None:
        """A class that may be new."""
        state = self._shared.state
        if edits.find_class(state, name) or self._shared.edit(edits.add_class, name):
            known = edits.find_class(state, name)
            assert known is not None
            (self.use if known.has_objects else self.choose)(known.id)

    def remove(self) -> None:
        """The object under the pointer."""
        if self._pointer and (hit := self._hit(self._pointer, None)):
            self._shared.edit(object_edits.reject, [(self._shared.photo, hit[0])])

    def confirm(self, area: Spot | None = None) -> None:
        """Say that the objects on show are all, in an area or in the photo. Then the next one is due."""
        census, photo = self.census, self._shared.photo
        if census is None or not self.active:
            self._shared.said.emit(self.describe())
            return
        done = area or self.area
        if self._shared.edit(object_edits.check, photo, census.found, done):
            self._shared.said.emit(f"Confirmed {counted(census.counts_in(done).total(), 'object')}.")
            if area is None and self.area == WHOLE_PHOTO:
                self.finished.emit()
            self.arrange()

    def _on_opened(self) -> None:
        self._waiting, self._drawn, self._lately = None, None, {}
        self._counter.open(self._shared.photo)
        if self.active:
            self._canvas.fit()
        self.arrange()

    def _on_hovered(self, x: float, y: float) -> None:
        self._pointer = Spot(x, y) if 0 <= x <= 1 and 0 <= y <= 1 else None

    def _on_selected(self, spot: Spot | None) -> None:
        if not (self.active and spot):
            return
        if (class_id := self.class_id) is None:
            self._waiting = spot
            self.needs_class.emit()
            return
        self._chosen, photo, new = class_id, self._shared.photo, Object(class_id, 0, 0).at(spot)
        if spot.width:
            inside = (own for own, _ in pairs(self.census) if own.class_id == class_id)
            boxed = [own for own in inside if not own.is_guess and _is_reboxed(own.spot, spot)]
            self._shared.edit(object_edits.put, photo, new, "box object", boxed)
        elif hit := self._hit(spot, class_id):
            self._shared.edit(object_edits.reject, [(photo, hit[0])])
        elif gone := self._just_gone(spot):
            self._shared.edit(object_edits.reject, [(photo, gone)])
        else:
            self._shared.edit(object_edits.put, photo, new, "add object")

    def _just_gone(self, point: Spot) -> Object | None:
        """A find that the model took back while the hand was on its way. The click was meant to remove it."""
        answered = {(one.x, one.y) for one in self._shared.state.objects.get(self._shared.photo or 0, ())}
        shown = {(one.class_id, one.x, one.y) for _, one in pairs(self.census)}
        recent = (one for one, at in self._lately.items() if time.monotonic() - at < _REACTION)
        open_ = (
            one
            for one in recent
            if (one.x, one.y) not in answered and (one.class_id, one.x, one.y) not in shown
        )
        core = (
            (one, Spot(one.x, one.y, one.width / 2, one.height / 2))
            for one in open_
            if one.class_id != self._shared.state.host()
        )
        return next((one for one, middle in core if middle.holds(point)), None)

    def _on_stroke(self, stroke: QPainterPath, erases: bool) -> None:
        """It mends the nearest object that it touches. Away from all, it paints a new one."""
        start, class_id = stroke.boundingRect().center(), self.class_id
        near = [
            pair
            for pair in self._candidates(class_id)
            if rectangle(pair[1].spot).intersects(stroke.boundingRect())
        ]
        touched = [pair for pair in near if rings_path(pair[1].rings).intersects(stroke)]
        own, shown = min(
            touched, key=lambda p: math.hypot(p[1].x - start.x(), p[1].y - start.y()), default=(None, None)
        )
        if class_id is None:
            self.needs_class.emit()
        elif outline := brushed(shown, stroke, erases=erases):
            key = own.class_id if own else class_id
            self._shared.edit(_outlined, self._shared.photo, key, outline, own)
        elif own:
            self._shared.edit(object_edits.reject, [(self._shared.photo, own)])

    def _candidates(self, class_id: int | None) -> list[tuple[Object, Object]]:
        """The objects that a tool for a class can take hold of."""
        if (census := self.census) is None or class_id is None:
            return pairs(census)
        detector, own = (
            self._counter.detector,
            [one.width * one.height for one in census.objects if one.class_id == class_id],
        )
        usual = detector.sizes.get(class_id, 0) ** 2 / math.prod(census.size) if detector else 0
        most = _LIKE_AREA * (usual or max(own, default=0))
        return [
            (one, shown)
            for one, shown in pairs(census)
            if one.class_id == class_id or shown.width * shown.height <= most
        ]

    def _hit(self, point: Spot, class_id: int | None) -> tuple[Object, Object] | None:
        """The smallest object at a point."""
        box, place = self._canvas.photo_box(), QPointF(point.x, point.y)

        def holds(one: Object) -> bool:
            near = math.hypot((one.x - point.x) * box.width(), (one.y - point.y) * box.height()) <= _REACH
            if near or not one.spot.holds(point):
                return near
            core = Spot(one.x, one.y, one.width / 2, one.height / 2)
            return not one.outline or core.holds(point) or rings_path(one.rings).contains(place)

        hits = [pair for pair in self._candidates(class_id) if holds(pair[1])]
        return min(hits, key=lambda pair: pair[1].width * pair[1].height, default=None)


def _is_reboxed(old: Spot, new: Spot) -> bool:
    """Whether a new box is about the same thing as a click or an older box."""
    return new.holds(Spot(old.x, old.y)) and (not old.width or old.holds(Spot(new.x, new.y)))


def _outlined(state: State, photo: int, class_id: int, outline: bytes, old: Object | None) -> Change:
    new = Object(class_id, 0, 0).with_outline(outline)
    return object_edits.put(state, photo, new, "brush outline", [old] if old else [])
