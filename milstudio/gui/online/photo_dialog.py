"""The dialog that shows one photo of a lecture with its map and its reasons."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from milstudio.demo import Guest
from milstudio.errors import PhotoError
from milstudio.files import printable
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, label
from milstudio.gui.online.verdict import Verdict, VerdictView, judge
from milstudio.live import Job, Lecture
from milstudio.media import KEPT_SIDE, decode_jpeg
from milstudio.project import Photo


class PhotoDialog(QObject):
    """A dialog with the lecture's verdict on one photo. Its button teaches or forgets a training photo."""

    def __init__(
        self, shared: ViewState, lecture: Lecture, flip: Callable[[Photo], object], parent: QWidget
    ) -> None:
        self._shared, self._lecture = shared, lecture
        self._photo: Photo | None = None
        self._guest: Guest | None = None
        self.view, self.truth = VerdictView(shared.thumbnails), label(role="muted")
        layout = column(self.truth, self.view)
        layout.setStretch(1, 1)
        self.dialog = dialog(parent, "Photo", layout, None)
        super().__init__(self.dialog)
        self.dialog.resize(parent.size() * 0.85)
        self._flip = button("", lambda: flip(self._photo) if self._photo else None, primary=True)
        self._flip.setAutoDefault(False)
        if box := self.dialog.findChild(QDialogButtonBox):
            box.addButton(self._flip, QDialogButtonBox.ButtonRole.ActionRole)
        self.view.chosen.connect(self.show_photo)
        self.dialog.finished.connect(lambda: shared.session.scheduler.cancel(Job.INSPECT))
        shared.history_changed.connect(self._refresh)

    def show_photo(self, photo: Photo, guest: Guest | None = None) -> None:
        """Open the dialog on a photo. For an outside picture that is in no class, give its `guest` too."""
        self._photo, self._guest = photo, guest
        self.view.show_picture(None if guest else self._shared.thumbnails.get(photo))
        self.view.show_verdict(None, "…")
        self.dialog.open()
        self._refresh()

    def _refresh(self) -> None:
        lecture, photo, guest, store = self._lecture, self._photo, self._guest, self._shared.session.store
        if not (photo and (cast := lecture.cast) and self.dialog.isVisible()):
            return
        role, frame = cast.role_of(photo), lecture.frame
        training = role is not None and photo in role.training
        taught = role is not None and photo.id in lecture.last.taught.get(role.of.id, ())
        self._flip.setVisible(training)
        self._flip.setText("Forget this example" if taught else "Teach this example")
        self.truth.setText(
            f"A {'training' if training else 'held-out'} photo of “{role.of.name}”" if role else ""
        )
        self.dialog.setWindowTitle("Picture" if photo.borrowed else printable(photo.path.rpartition("/")[2]))
        model = next(iter(frame.outcomes.values())).model if frame and frame.outcomes else None

        def work() -> tuple[QImage | None, Verdict | None]:
            try:
                pixels = (
                    decode_jpeg(guest.jpeg, KEPT_SIDE)
                    if guest and guest.jpeg
                    else store.picture(photo, KEPT_SIDE)
                )
                analysis = guest.analysis if guest else cast.analysis(photo.id)
            except PhotoError:  # its file has gone
                return None, None
            return to_image(pixels), judge(model, photo.id, analysis) if model else None

        self._shared.session.scheduler.compute(Job.INSPECT, work, self._show)

    def _show(self, found: tuple[QImage | None, Verdict | None]) -> None:
        self.view.show_picture(found[0])
        self.view.show_verdict(found[1], "Nothing is taught yet" if found[0] else "Its file cannot be read")
