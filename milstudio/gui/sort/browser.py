"""The bar that decides which photos the grid shows, and in what order."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, choose, combo, configured, label, row
from milstudio.gui.sort.grid import Grid
from milstudio.project.scan import printable
from milstudio.review import filters as review
from milstudio.review.filters import Filter, Order, Show

_CONFIDENCES = {
    "Any confidence": (0.0, 1.0),
    "Below 50%": (0.0, 0.5),
    "Below 80%": (0.0, 0.8),
    "Below 95%": (0.0, 0.95),
    "80% or more": (0.8, 1.0),
    "95% or more": (0.95, 1.0),
}
_NOTES = {
    Order.SUGGESTED: (
        "The most useful photos to label come first. After a row or two, press N for new suggestions."
    ),
    Order.SUSPECT: "The labels that the other labels contradict most come first.",
    Order.UNLIKE: "The photos least like any class come first. Some may deserve a new one.",
}


class Browser(QWidget):
    """Ordering runs on a snapshot in a worker, and only when the user asks."""

    def __init__(self, shared: ViewState, grid: Grid, hint: Callable[[], object]) -> None:
        super().__init__()
        self._shared, self._grid, self._hint = shared, grid, hint
        self.list_title = ""  # the title of a list that stands in for the filter's
        self.folders: list[str] = []
        self._partly_indexed = False  # when the photos were last sorted
        self._quick, self._slow = shared.session.lane("order", heavy=False), shared.session.lane("ranking")
        self.show_box = combo(((one.value, one) for one in Show), self.refresh, "Which photos to show")
        self.class_box = combo([], self.refresh, "Only photos labelled or predicted as this class")
        self.confidence_box = combo(
            ((text, text) for text in _CONFIDENCES), self.refresh, "Only predictions this sure"
        )
        self.folder_box = combo([], self.refresh, "Only this subfolder")
        self.order_box = combo(((one.value, one) for one in Order), self.refresh, "The order of the photos")
        self.search = configured(
            QLineEdit(placeholderText="File name", clearButtonEnabled=True), maximumWidth=130, minimumWidth=70
        )
        self.search.textChanged.connect(debounced(self, self.refresh, 200))
        self.search.returnPressed.connect(grid.setFocus)
        for box in (self.show_box, self.class_box, self.confidence_box, self.folder_box):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(10 if box is self.confidence_box else 8)
            box.setStyleSheet("QAbstractItemView { min-width: 170px; }")
        again = button("↻", self.refresh, "Sort again with what has been learned (N)")
        self.setLayout(
            row(
                self.show_box,
                self.class_box,
                self.confidence_box,
                self.folder_box,
                self.search,
                STRETCH,
                label("Sort", "muted"),
                self.order_box,
                again,
            )
        )
        shared.session.document.changed.connect(
            lambda change: self._list_classes() if change.classes else None
        )
        shared.session.photos_changed.connect(debounced(self, self._follow_photos, 200))
        shared.show_photos.connect(self._show_list)
        shared.show_class.connect(self._show_class)
        shared.find_similar.connect(self._find_similar)
        shared.go_to.connect(self._go_to)
        self._list_classes()

    @property
    def note(self) -> str:
        order = self.order_box.currentData()
        if order is Order.SUGGESTED and self._partly_indexed:
            return "Suggestions come from the photos that are indexed so far. Press N later for better ones."
        return _NOTES.get(order, "") if self._shared.state.classes else ""

    def sort_by(self, order: Order) -> None:
        choose(self.order_box, order)
        self.refresh()
        self._hint()

    def refresh(self) -> None:
        done, total = self._shared.session.indexer.progress
        self._partly_indexed = done < total
        self._arrange(lambda photos: self._show(photos, ""))

    def select_burst(self) -> None:
        dataset, seeds = self._shared.session.trainer.dataset(), self._grid.selected()

        def job() -> list[int]:
            from milstudio.review.ranking import burst_of

            return burst_of(dataset, seeds)

        def select(photos: list[int]) -> None:
            if seeds != self._grid.selected():  # the user has moved on
                return
            if not all(photo in self._grid for photo in photos):
                self._show(photos, "One burst")
            self._grid.select(photos, seeds[0])
            alone = "No other photo belongs to this burst."
            self._shared.said.emit(
                f"Selected a burst of {len(photos)}." if len(photos) > len(seeds) else alone
            )

        if seeds:
            self._slow.compute(job, select)

    def _arrange(self, then: Callable[[list[int]], object]) -> None:
        trainer, order = self._shared.session.trainer, self.order_box.currentData()
        dataset, predictions, student = trainer.dataset(), trainer.predictions.copy(), trainer.sorting
        wanted, hidden = self._filter(), set(self._shared.session.indexer.skipped)

        def job() -> tuple[list[int], list[str]]:
            photos = review.select(dataset.state, predictions, wanted, hidden)
            if order.is_slow:
                from milstudio.review import ranking

                photos = (
                    ranking.suggested(dataset, predictions, photos)
                    if order is Order.SUGGESTED
                    else ranking.suspect(dataset, photos, student)
                )
            return review.arrange(dataset.state, predictions, photos, order), review.subfolders(dataset.state)

        def apply(found: tuple[list[int], list[str]]) -> None:
            self._list_folders(found[1])
            then(found[0])

        self._quick.cancel()
        self._slow.cancel()
        (self._slow if order.is_slow else self._quick).compute(job, apply)

    def _filter(self) -> Filter:
        confidence = _CONFIDENCES[self.confidence_box.currentData()]
        return Filter(
            self.show_box.currentData(),
            self.class_box.currentData(),
            confidence,
            self.folder_box.currentData() or "",
            self.search.text(),
        )

    def _show(self, photos: list[int], list_title: str) -> None:
        self.list_title = list_title
        if not self._shared.state.own_photos():
            self._grid.empty_text = (
                "There are no photos in this folder. Copy some into it, or open another with Ctrl+O."
            )
        elif self.order_box.currentData() is Order.SUSPECT and self._filter() == Filter():
            self._grid.empty_text = "There are no labels to check yet."
        else:
            self._grid.empty_text = "No photo passes these filters. Widen them in the bar above."
        self._grid.show_photos(photos, stay=False)
        self._hint()

    def _show_list(self, title: str, photos: list[int]) -> None:
        self._quick.cancel()
        self._slow.cancel()
        self._show(photos, f"{title} ({counted(len(photos), 'photo')})")

    def _show_class(self, class_id: int) -> None:
        choose(self.class_box, class_id)
        self.refresh()

    def _go_to(self, photo: int) -> None:
        if photo in self._grid:
            self._grid.select([photo], photo)
        elif photo in self._shared.state.photos:
            self._show(
                [photo, *([self._shared.photo] if self._shared.photo else [])],
                "An example that the filter hides",
            )

    def _find_similar(self, photo: int, region: int | None) -> None:
        trainer = self._shared.session.trainer
        dataset, predictions, wanted = trainer.dataset(), trainer.predictions.copy(), self._filter()
        if photo not in dataset.regions:
            self._shared.said.emit("This photo is not indexed yet.")
            return

        def job() -> list[int]:
            from milstudio.review.ranking import similar

            return similar(dataset, review.select(dataset.state, predictions, wanted), photo, region)

        name = printable(dataset.state.photos[photo].path)
        self._slow.compute(
            job,
            lambda found: self._show(
                found, f"Most like {'a region of ' if region is not None else ''}{name}"
            ),
        )

    def _follow_photos(self) -> None:
        """Photos that have gone leave, and new ones join at the end: the rest stays in its place."""

        def merge(fresh: list[int]) -> None:
            photos = self._shared.state.photos
            kept = [key for key in self._grid.photos if key in photos and photos[key].missing_from is None]
            merged = kept + [key for key in fresh if key not in self._grid and not self.list_title]
            if merged != self._grid.photos:
                self._grid.show_photos(merged, stay=True)

        self._arrange(merge)

    def _list_classes(self) -> None:
        if not self._shared.list_classes(self.class_box, "Any class"):
            self.refresh()

    def _list_folders(self, folders: list[str]) -> None:
        if folders != self.folders:
            chosen, self.folders = self.folder_box.currentData(), folders
            self.folder_box.clear()
            for folder in ["", *folders]:
                self.folder_box.addItem(printable(folder) or "Any folder", folder)
            choose(self.folder_box, chosen)
        self.folder_box.setVisible(bool(folders))
