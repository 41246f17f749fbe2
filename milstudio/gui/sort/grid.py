"""The grid of photos. Only the tiles on screen are drawn, and only again when they change."""

import functools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QImage,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)

from milstudio.files import counted, printable
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import draw_box, draw_text
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.close_ups import CloseUps
from milstudio.gui.sort.glide import Glide
from milstudio.gui.sort.grid_layout import GridLayout
from milstudio.gui.sort.spoken_tiles import SpokenTiles
from milstudio.gui.sort.tile import Look, draw_tile, look_of
from milstudio.gui.sort.tile_view import TileView
from milstudio.live import Pile

_WIDTHS = (104, 128, 160, 200, 260)  # a tile's least width in pixels, at each step of the zoom
_FRAME_SECONDS = 0.015  # the time that one repaint may spend on drawing new tiles


class Grid(TileView):
    """The grid that paints the session's list of photos as tiles, under a heading for each pile.

    A pile is a run of photos that belong together, such as those of one class. The order changes only through
    `show_list`, never by itself.
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.empty_text = ""
        self.piles: list[Pile] = []
        self.seen: set[int] = set()  # the tiles of this list that have been on screen with their pictures
        self.glide: Glide | None = None  # the animation, while the tiles move to new places
        self.close_ups = CloseUps(shared, self)
        self._shared, self._browsing = shared, shared.session.browsing
        self._drawn: dict[int, tuple[Look, QPixmap]] = {}
        self._zoom = min(abs(int(str(preferences().value("thumbnails", 1)))), len(_WIDTHS) - 1)
        self.setObjectName("grid")
        self.setAccessibleName("Photos")
        self.setMinimumWidth(280)
        self._looked = debounced(self, lambda: shared.session.look_at(self.visible()), 60)
        self.verticalScrollBar().valueChanged.connect(self._looked)
        session, self._redraw_soon = shared.session, debounced(self, self._redraw, 10)
        session.document.changed.connect(self._redraw_soon)
        session.document.changed.connect(
            lambda _: self.viewport().update() if self._browsing.listed.atlas else None
        )
        for event in (
            session.document.saved,
            session.trainer.predicted,
            session.indexer.indexed,
            session.counter.changed,
            session.surveyor.changed,
        ):
            event.connect(self._redraw_soon)
        for signal in (shared.thumbnails.arrived, self.close_ups.arrived, shared.display_changed):
            signal.connect(self._redraw)
        self.moved.connect(lambda: shared.open(self.current))
        self._spoken, self._describe_soon = SpokenTiles(self), debounced(self, self._describe, 100)
        for signal in (self.selection_changed, self.verticalScrollBar().valueChanged):
            signal.connect(self._describe_soon)
        session.document.changed.connect(self._describe_soon)
        session.trainer.predicted.connect(self._describe_soon)
        self._fit()

    def show_list(self, *, stay: bool) -> None:
        """Show the session's current list of photos, from its top and with its first photo selected.

        With `stay`, keep the selection and the open photo's height on screen, if that photo is still listed.
        """
        selected, opened, bar = self.selected(), self._shared.photo, self.verticalScrollBar()
        height = self.box_of(self.current).top() if self.current else 0
        self.set_photos(self._browsing.photos)
        self.piles, self.seen = self._browsing.piles, self.seen if stay else set()
        self._fit()
        if stay and opened and (current := self.tile_of(opened)):
            self.select(filter(None, map(self.tile_of, selected)), current)
            bar.setValue(bar.value() + self.box_of(current).top() - height)
            self._shared.open(opened)
        else:
            self.select(self.photos[:1], next(iter(self.photos), None))
            self._shared.open(self.current)
            bar.setValue(0)

    def glide_to(self, rearrange: Callable[[], object]) -> None:
        """Call `rearrange`, and animate the tiles' move to the places that it gives them."""
        self.land()
        glide = Glide(self)
        rearrange()
        self.glide = glide
        glide.finished.connect(self.land)
        glide.start()

    def land(self) -> None:
        """End the animation of `glide_to` at once, so that each tile is drawn where a click finds it."""
        if glide := self.glide:
            self.glide = None
            glide.stop()
            glide.deleteLater()
            self.viewport().update()

    def tile_of(self, photo: int) -> int | None:
        """Return the photo whose tile stands for this one: itself, or the top of its burst's stack.

        The result is None if the grid has no such tile.
        """
        return next((frame for frame in self._browsing.stacks.of(photo) if frame in self), None)

    def zoom(self, steps: int) -> None:
        """Make the tiles larger by some steps, or smaller for negative ones, and remember their size."""
        self._zoom = max(0, min(self._zoom + steps, len(_WIDTHS) - 1))
        preferences().setValue("thumbnails", self._zoom)
        self._fit()
        if self.current:
            self.scroll_to(self.current)

    def heading_of(self, pile: Pile) -> str:
        """Return the text of a pile's heading, such as its class and its number of photos."""
        known = self._shared.state.classes
        if self._browsing.listed.copies is not None:
            return f"{pile.count:,} {'copy' if pile.count == 1 else 'copies'}"
        name = known[pile.class_id].name if pile.class_id in known else "No class yet"
        size = counted(pile.count, "burst" if self._browsing.stacks else "photo")
        if self._browsing.listed.atlas and pile.class_id not in known:
            return f"{pile.about}  ·  {size}" + f"  ·  perhaps “{pile.suggested}”" * bool(pile.suggested)
        return f"{name}  ·  {size if self._browsing.listed.atlas else pile.about or size}"

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the grid with few calls into Qt, since each gives up the GIL and may wait to get it back."""
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.photos:
                painter.setPen(colours().muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(30, 0, -30, 0), flags, self.empty_text)
            self._paint_tiles(painter, event.rect())
            if self.piles and not self.glide:
                self._paint_headings(painter)

    def _paint_tiles(self, painter: QPainter, dirty: QRect) -> None:
        """Paint the tiles in `dirty` from their pixmaps, and renew as many stale ones as time allows."""
        deadline = time.perf_counter() + _FRAME_SECONDS
        (width, height), scroll = self.tiles.tile, self.verticalScrollBar().value()
        left, top, right, bottom = dirty.left(), dirty.top(), dirty.right(), dirty.bottom()
        self._drawn = {key: self._drawn[key] for key in self._in_sight() if key in self._drawn}
        for photo, look, thumbnail in self._looks():
            x, y = self._corner(photo, scroll)
            if not (left - width < x <= right and top - height < y <= bottom):
                continue
            if self._is_stale(photo, look) and time.perf_counter() < deadline:
                size, ratio = QSize(width, height), self.devicePixelRatioF()
                self._drawn[photo] = look, draw_tile(look, thumbnail, size, ratio, self.font())
            if photo in self._selection:
                frame = QRectF(x + 1.5, y + 1.5, width - 3, height - 3)
                edge = 2.5 if photo == self.current else 1.2
                draw_box(painter, frame, colours().wash, colours().accent, edge, 8)
            if photo in self._drawn:
                painter.drawPixmap(x, y, self._drawn[photo][1])
                if thumbnail is not None:
                    self.seen.add(photo)
        if time.perf_counter() >= deadline:  # the rest follows in the next frame
            self._redraw_soon()

    def _paint_headings(self, painter: QPainter) -> None:
        scroll, room, font = self.verticalScrollBar().value(), self.viewport().size(), self.font()
        font.setBold(True)
        painter.setFont(font)
        for number in range(self.tiles.pile_at(scroll), self.tiles.pile_at(scroll + room.height()) + 1):
            box = QRectF(6, self.tiles.tops[number] - scroll + 4, room.width() - 12, self.tiles.heading - 4)
            pile = self._as_named(number)
            if known := self._shared.state.classes.get(pile.class_id or 0):
                draw_box(painter, QRectF(box.x(), box.center().y() - 6, 12, 12), known.colour, radius=3)
                box.setLeft(box.x() + 18)
            draw_text(painter, box, self.heading_of(pile), colours().text)

    def _describe(self) -> None:
        """Tell a screen reader of the tiles on screen, and of the current one."""
        photos = self._shared.state.photos
        heading = functools.cache(lambda number: self.heading_of(self._as_named(number)))

        def in_words(key: int) -> str:
            place = self.places[key]
            text = f"{printable(photos[key].path)}. {look_of(self._shared, photos[key], None).standing} "
            text += f"{place + 1:,} of {len(self.photos):,}"
            if self.piles:
                text += f", under {heading(self.tiles.pile_at(self.tiles.corner(place)[1]))}"
            return text

        self._spoken.show({key: in_words(key) for key in self.visible() if key in photos})
        if self.current and self.current in self and self.current in photos:
            self._spoken.announce(in_words(self.current))

    def _as_named(self, number: int) -> Pile:
        """Return the pile of this index, as its heading shows it.

        A pile of similar photos that the app has suggested takes the commonest class of its first tiles, once
        they all have a label.
        """
        pile, labels = self.piles[number], self._shared.state.labels
        if not (self._browsing.listed.atlas and pile.number):
            return pile
        first = Counter(labels[key][0].class_id if key in labels else None for key in self._pile(number)[:20])
        return pile if None in first else replace(pile, class_id=first.most_common(1)[0][0])

    def _corner(self, photo: int, scroll: int) -> tuple[int, int]:
        x, y = self.tiles.corner(self.places[photo])
        return self.glide.corner(photo, (x, y - scroll)) if self.glide else (x, y - scroll)

    def _in_sight(self) -> list[int]:
        """Return the photos to paint: those on screen, and during an animation those that were."""
        leaving = [key for key in self.glide.leaving if key in self] if self.glide else []
        return list(dict.fromkeys(leaving + self.visible()))

    def _is_stale(self, photo: int, look: Look) -> bool:
        return photo not in self._drawn or self._drawn[photo][0] != look

    def _looks(self) -> Iterator[tuple[int, Look, QImage | None]]:
        shared, visible = self._shared, self._in_sight()
        close_ups = self.close_ups.of(visible) if shared.display.close_ups else {}
        for key in visible:
            if photo := shared.state.photos.get(key):
                thumbnail = close_ups.get(key) or shared.thumbnails.get(photo)
                yield key, look_of(shared, photo, thumbnail), thumbnail

    def _redraw(self) -> None:
        """Schedule a repaint of the tiles on screen whose look has changed."""
        if self.isVisible() and (stale := [p for p, look, _ in self._looks() if self._is_stale(p, look)]):
            (width, height), scroll = self.tiles.tile, self.verticalScrollBar().value()
            across, down = zip(*(self._corner(photo, scroll) for photo in stale), strict=True)
            left, top = min(across), min(down)
            self.viewport().update(left, top, max(across) - left + width, max(down) - top + height)

    def _fit(self) -> None:
        """Lay out the tiles for the present width and zoom, widened so that they fill a line."""
        room, text = max(self.viewport().width(), _WIDTHS[0]), self.fontMetrics().height()
        across = max(1, room // _WIDTHS[self._zoom])
        size = room // across, (room // across - 11) * 3 // 4 + text + 12
        if size != self.tiles.tile:
            self._drawn = {}
        counts = [pile.count for pile in self.piles] or [len(self.photos)]
        self.lay_out(GridLayout(counts, across, size, text + 12 if self.piles else 0))
        self._looked()
        self._describe_soon()
