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
_REACTION = 1.2  # seconds for which a click still counts for a find that has just vanished
#: An object with more than this many times a class's usual area is taken to hold that class's objects, as a
#: leaf holds spots, and clicks for that class pass through it.
_LIKE_AREA = 9


class Editor(QObject):
    """The editor of the open photo's objects. It acts while the project counts and the photo is large."""

    changed = Signal()
    needs_class = Signal()
    finished = Signal()  # the open photo has been confirmed, so the next is due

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
        """Whether clicks and keys edit objects now."""
        return self.large and self._shared.state.settings.counting and self._shared.photo is not None

    @property
    def census(self) -> Census | None:
        """The open photo's stored and found objects, or None until they are known."""
        return self._counter.census(self._shared.photo or 0)

    @property
    def class_id(self) -> int | None:
        """The class that the next object gets, or None if no class can have objects.

        It is the one that the user chose, else the commonest in the photo, else the photo's own, else the
        first.
        """
        classes, census = self._shared.state.classes, self.census
        shown = [key for key, _ in census.counts.most_common()] if census else []
        likely = (self._chosen, *shown, self._shared.object_class(self._shared.photo or 0), *classes)
        return next((key for key in likely if key in classes and classes[key].has_objects), None)

    @property
    def area(self) -> Spot:
        """The area that Enter confirms: the whole photo or, while a sample is corrected, its next plot."""
        sampling = self._shared.session.browsing.title == SAMPLE_TITLE
        plots = objects.open_plots(self._shared.state) if sampling else ()
        return next((plot.area for plot in plots if plot.photo == self._shared.photo), WHOLE_PHOTO)

    @property
    def is_checked(self) -> bool:
        return self._shared.state.is_checked(self._shared.photo or 0)

    def overlay(self) -> Overlay | None:
        """Return the drawing of the open photo's objects, or None unless the project counts.

        It is made anew only after a change, and then notes which finds were on show for `_just_gone`.
        """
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
        """Return a line about the object under the pointer, else about all that the photo holds."""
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
        """Give the canvas the tool for the present mode, and zoom to the sample's plot if there is one."""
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
        """Make this the class of the next objects, and place any click or box that waited for a class."""
        self._chosen, waiting, self._waiting = class_id, self._waiting, None
        if waiting:
            self._on_selected(waiting)
        self.changed.emit()

    def use_name(self, name: str) -> None:
        """Make the class of this name that of the next objects, adding it if it is new."""
        state = self._shared.state
        if edits.find_class(state, name) or self._shared.edit(edits.add_class, name):
            known = edits.find_class(state, name)
            assert known is not None
            (self.use if known.has_objects else self.choose)(known.id)

    def remove(self) -> None:
        """Reject the object under the pointer."""
        if self._pointer and (hit := self._hit(self._pointer, None)):
            self._shared.edit(object_edits.reject, [(self._shared.photo, hit[0])])

    def confirm(self, area: Spot | None = None) -> None:
        """Record that the objects on show are all there are, in `area` or else in `self.area`.

        Without an `area`, `finished` is emitted once the photo has no plot left to correct.
        """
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
        """Add a boxed object. For a click, reject the object there, or add one if there is none."""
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
        """Return a find at this point that the model took back a moment ago, if there is one.

        The user's hand was already on its way, so the click was meant to remove it and not to add an object.
        """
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
        """Mend the outline of the nearest object that a stroke touches. Away from all, paint a new object."""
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
        """Return the objects that a tool for a class can touch: its own, and others not far larger."""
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
        """Return the smallest object at a point, as it is stored and as it is shown, or None."""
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
    """Return whether a new box marks the same thing as an older click or box."""
    return new.holds(Spot(old.x, old.y)) and (not old.width or old.holds(Spot(new.x, new.y)))


def _outlined(state: State, photo: int, class_id: int, outline: bytes, old: Object | None) -> Change:
    """Return the change that stores an object with a brushed outline, in the place of `old` if given."""
    new = Object(class_id, 0, 0).with_outline(outline)
    return object_edits.put(state, photo, new, "brush outline", [old] if old else [])
