"""The frames of the open photo's burst."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, column, configured, label, row
from milstudio.gui.sort.strip import Card, Strip

_CARD_WIDTH = 64


class Filmstrip(QWidget):
    """A row of the frames of the open photo's burst, in which a click opens a frame.

    It is shown while bursts are stacked, and keeps its height for a photo that is in no burst.
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._frames = shared, tuple[int, ...]()
        self.strip, self._place = Strip(1.3, most_lines=1), label(role="muted")
        self.single = configured(
            QCheckBox("Only this"),
            toolTip="Label only the open frame, and not its whole burst",
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        self.setLayout(row(self.strip, column(self._place, self.single, STRETCH, spacing=0)))
        self.setFixedHeight(self.strip.minimumHeight() + 8)
        session, refresh = shared.session, debounced(self, self._refresh, 10)
        shared.opened.connect(self._refresh)
        shared.thumbnails.arrived.connect(refresh)
        for event in (session.browsing.changed, session.document.changed, session.trainer.predicted):
            event.connect(refresh)
        self.hide()

    def neighbour(self, step: int) -> int | None:
        """Return the frame that is `step` frames from the open one, wrapping round the burst.

        The result is None for a photo that is in no burst. Bursts need not be stacked.
        """
        frames = self._shared.session.finder.bursts.of(photo := self._shared.photo or 0)
        return frames[(frames.index(photo) + step) % len(frames)] if len(frames) > 1 else None

    def resizeEvent(self, event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        shared, stacks, opened = self._shared, self._shared.session.browsing.stacks, self._shared.photo or 0
        frames = tuple(frame for frame in stacks.of(opened) if frame in shared.state.photos)
        if frames != self._frames:
            self._frames = frames
            self.single.setChecked(False)
        is_clip = frames == (opened,) and shared.state.photos[opened].length  # its player takes the place
        self.setVisible(bool(stacks) and not is_clip)
        self.single.setEnabled(len(frames) > 1)
        self.single.setVisible(bool(frames))
        if not (stacks and opened in frames):
            self.strip.show_cards([])
            self._place.clear()
            return
        place, room = frames.index(opened), max(self.strip.width() // _CARD_WIDTH, 3)
        first = max(0, min(place - room // 2, len(frames) - room))
        self._place.setText(f"Frame {place + 1} of {len(frames)}")
        self.strip.show_cards([self._card(frame) for frame in frames[first : first + room]])

    def _card(self, frame: int) -> Card:
        """Make a frame's card, captioned with its label, or else with its prediction as a single photo."""
        shared = self._shared
        caption = shared.names([given.class_id for given in shared.state.labels.get(frame, ())])
        if not caption and (own := shared.session.trainer.predictions.decide_alone([frame]).prediction(0)):
            caption = f"{shared.names([own.best])}?"
        colour = colours().accent if frame == shared.photo else None
        return Card(
            shared.thumbnails.get(shared.state.photos[frame]),
            caption,
            functools.partial(shared.open, frame),
            colour,
        )
