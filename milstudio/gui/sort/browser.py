"""The bar that decides which photos the grid shows, and in what order."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from milstudio.features import Spot
from milstudio.files import counted, natural_key, printable
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import key_names
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import (
    STRETCH,
    button,
    choose,
    column,
    combo,
    configured,
    label,
    panel,
    row,
    toggle,
)
from milstudio.gui.sort.grid import Grid
from milstudio.gui.survey.period_button import PeriodButton
from milstudio.gui.words.search_field import SearchField
from milstudio.live import Listed
from milstudio.project import BurstMode, edits
from milstudio.review import Amount, Filter, Order, Show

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
    Order.SUSPECT: "The other labels contradict these. Enter takes the class offered; an arrow moves on.",
    Order.VISIT: "Each heading is one visit. Plus and minus correct the count under the open photo.",
    Order.UNLIKE: "The photos least like any class come first. Some may deserve a new one.",
}

FEWEST_IN_BURSTS = 5  # photos that must be in bursts for a folder to count as having bursts


class Browser(QWidget):
    """The bar of filters, search fields and orders above the grid.

    It passes the user's choices to the session's `Browsing`, which makes the list of photos, and has the grid
    show each new list.
    """

    changed = Signal()  # the list or the order has changed, and so `note` may have too

    def __init__(self, shared: ViewState, grid: Grid) -> None:
        super().__init__()
        self._shared, self._grid = shared, grid
        self._browsing = shared.session.browsing
        self._folders: list[str] = []
        self.show_box = combo(
            ((choice.value, choice) for choice in Show), self.refresh, "Which photos to show"
        )
        self.class_box = combo([], self.refresh, "Only photos labelled or predicted as this class")
        self.confidence_box = combo(
            ((text, text) for text in _CONFIDENCES), self.refresh, "Only predictions this sure"
        )
        self.amount_box = combo(
            ((choice.value, choice) for choice in Amount), self.refresh, "Only photos with this many objects"
        )
        self.folder_box = combo([], self.refresh, "Only this subfolder")
        self.site_box = combo([], self.refresh, "Only this site")
        self.period = PeriodButton(shared, self.refresh)
        self.order_box = combo(
            ((choice.value, choice) for choice in Order if not choice.counts),
            self.refresh,
            "The order of the photos",
        )
        self.search = configured(
            QLineEdit(placeholderText="File name", clearButtonEnabled=True), maximumWidth=130, minimumWidth=70
        )
        self.search.setAccessibleName("File name")
        self.search.setToolTip("Only photos with this in their name or folder")
        self.search.textChanged.connect(debounced(self, self.refresh, 200))
        self.words = SearchField(shared, self.refresh)
        filters = (
            self.show_box,
            self.class_box,
            self.confidence_box,
            self.amount_box,
            self.folder_box,
            self.site_box,
        )
        for box in filters:
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8 if box is self.class_box else 11)
            box.setStyleSheet("QAbstractItemView { min-width: 170px; }")
        self.stack = button("Bursts", self.toggle_stacks, "Show, label and predict each burst as one")
        self.stack.setCheckable(True)
        again = button("↻", self.refresh, "Sort again with what has been learned (N)")
        self.more = toggle("Filters", self._show_more, "Filter by confidence, count, folder, site or time")
        self._further = filters[2:]
        self._more_row = panel(row(*self._further, self.period, STRETCH))
        self._more_row.hide()
        fields = (self.show_box, self.class_box, self.more, self.search, self.words, self.stack)
        first_row = row(*fields, STRETCH, label("Order", "muted"), self.order_box, again)
        self.setLayout(column(first_row, self._more_row))
        shared.session.document.changed.connect(
            lambda change: self._list_classes() if change.classes else None
        )
        shared.session.document.changed.connect(
            lambda change: self._follow_counting() if change.settings else None
        )
        self._browsing.changed.connect(self._show)
        shared.session.finder.changed.connect(self._show_stacking)
        shared.spot_check.connect(self.spot_check)
        shared.show_photos.connect(self._show_list)
        shared.show_class.connect(self._show_class)
        shared.find_similar.connect(self._find_similar)
        shared.go_to.connect(self.go_to)
        shared.session.surveyor.changed.connect(self._follow_survey)
        self._list_classes()
        self._follow_survey()
        self._show_stacking()
        self.amount_box.hide()
        self._follow_counting()

    @property
    def note(self) -> str:
        """The banner's explanation of the list on show, or an empty string if it needs none."""
        order = self.order_box.currentData()
        if self.show_box.currentData() is Show.STILL:
            return (
                "Nothing moved in these bursts. Look for an animal that kept still, and label a few as empty."
            )
        if order is Order.UNLIKE and self._shared.session.trainer.only_background:
            return "The most unusual photos come first, and the yellow line shows what is unusual in each."
        if self._browsing.listed.copies:
            return "Copies of one picture, also resized, mirrored or turned. The largest file comes first."
        if self._browsing.listed.unranked:
            return (
                "There were no predictions to rank by, so this is the order of names. Press N once there are."
            )
        if order is Order.SUGGESTED and self._shared.state.settings.counting:
            return "The most useful photos to correct come first. After a few, press N for new suggestions."
        if order is Order.SUGGESTED and self._browsing.partly_indexed:
            return "Suggestions come from the photos that are indexed so far. Press N later for better ones."
        return _NOTES.get(order, "") if self._shared.state.classes else ""

    def sort_by(self, order: Order) -> None:
        """Choose an order, and list all the photos that pass the filters in it."""
        choose(self.order_box, order)
        self.show_all()
        self.changed.emit()

    def show_piles(self, piles: Listed, order: Order) -> None:
        """Show a ready-made list of photos in piles, as if the user had chosen `order`."""
        choose(self.order_box, order)
        self._browsing.open_on(piles, order)

    def refresh(self) -> None:
        """List the photos anew by the bar's filters, order and search, with the latest predictions."""
        self._browsing.arrange(self._filter(), self.order_box.currentData())
        in_use = sum(box.currentIndex() > 0 for box in self._further) + (self.period.period is not None)
        self.more.setText(f"Filters: {in_use} on" if in_use else "Filters")
        self.words.search()

    def show_all(self) -> None:
        """Go back to the photos that pass the filters, from a search by words or another temporary list."""
        self.words.clear()
        self.refresh()

    def select_burst(self) -> None:
        """Extend the selection to its whole burst, once a background job has found that.

        If the grid lacks some of the burst's frames, it shows the burst as a temporary list.
        """

        def select(photos: list[int]) -> None:
            if seeds != self._grid.selected():  # the user has moved on
                return
            if not all(map(self._grid.tile_of, photos)):
                self._browsing.show(photos, "One burst")
            self._grid.select(filter(None, map(self._grid.tile_of, photos)), self._grid.tile_of(seeds[0]))
            alone = "No other photo belongs to this burst."
            self._shared.said.emit(
                f"Selected a burst of {len(photos)}." if len(photos) > len(seeds) else alone
            )

        if seeds := self._grid.selected():
            self._browsing.find_burst(seeds, select)

    def toggle_stacks(self) -> None:
        """Switch between a tile for each photo and a stack, with one prediction, for each burst."""
        apart = self._shared.state.settings.bursts is BurstMode.APART
        self.set_bursts(BurstMode.SHARED if apart else BurstMode.APART)

    def set_bursts(self, mode: BurstMode) -> None:
        self._shared.edit(edits.change_settings, replace(self._shared.state.settings, bursts=mode))

    def spot_check(self, photos: list[int]) -> None:
        """Show a random sample of those `photos` that were accepted in bulk, or say that there are none."""
        if not self._browsing.start_spot_check(photos):
            self._shared.said.emit(
                "A spot check needs photos that were accepted in bulk, and none are shown."
            )

    def go_to(self, photo: int) -> None:
        """Select and open a photo. If the grid lacks it, list it for now with the photo that was open."""
        if not self._grid.tile_of(photo) and photo in self._shared.state.photos:
            beside = [self._shared.photo] if self._shared.photo else []
            self._browsing.show([photo, *beside], "A photo that the filter hides")
        if tile := self._grid.tile_of(photo):
            self._grid.select([tile], tile)
            self._shared.open(photo)

    def _follow_counting(self) -> None:
        """Offer the filter and the orders that go by object counts only while counting is on."""
        counting, orders = self._shared.state.settings.counting, [order for order in Order if order.counts]
        if counting == self.amount_box.isHidden():
            in_use = self.amount_box.currentIndex() > 0 or self.order_box.currentData() in orders
            self.amount_box.setVisible(counting)
            self.amount_box.setCurrentIndex(0)
            for order in orders:
                if counting:
                    self.order_box.addItem(order.value, order)
                else:
                    self.order_box.removeItem(self.order_box.findText(order.value))
            if in_use:
                self.order_box.setCurrentIndex(0)
                self.refresh()

    def _follow_survey(self) -> None:
        """Offer the filters and the order that need camera sites only if the folder has such sites.

        With several sites, their filter takes the place of the subfolders'. The filters for what moved are
        offered only for fixed cameras.
        """
        sites, fixed, before = (
            self._shared.session.surveyor.sites,
            self._shared.state.survey.fixed,
            self._filter(),
        )
        self.site_box.clear()
        for name in ["", *sorted(sites, key=natural_key)]:
            self.site_box.addItem(name or "Any site", name)
        choose(self.site_box, before.site)
        self.site_box.setVisible(len(sites) > 1)
        self.period.setVisible(bool(sites) or self.period.period is not None)
        for box, choice, wanted in (
            (self.show_box, Show.MOVED, fixed),
            (self.show_box, Show.STILL, fixed),
            (self.order_box, Order.VISIT, bool(sites)),
        ):
            if wanted != ((place := box.findText(choice.value)) >= 0):
                box.addItem(choice.value, choice) if wanted else box.removeItem(place)
        self._list_folders(self._folders)
        if self._filter() != before or (self._browsing.order is Order.VISIT and not sites):
            self.refresh()

    def _show_more(self) -> None:
        self._more_row.setVisible(self.more.isChecked())

    def _show_stacking(self) -> None:
        """Update the Bursts button, which is shown if bursts are stacked or enough photos are in them."""
        self.stack.setChecked(self._shared.state.settings.bursts is not BurstMode.APART)
        in_bursts = len(self._shared.session.finder.bursts)  # a pair or two of like photos are found anywhere
        self.stack.setVisible(self.stack.isChecked() or in_bursts >= FEWEST_IN_BURSTS)

    def _filter(self) -> Filter:
        confidence = _CONFIDENCES[self.confidence_box.currentData()]
        return Filter(
            self.show_box.currentData(),
            self.class_box.currentData(),
            confidence,
            self.folder_box.currentData() or "",
            self.search.text(),
            self.amount_box.currentData(),
            self.site_box.currentData() or "",
            self.period.period,
        )

    def _show(self, stay: bool) -> None:
        """Have the grid show the session's new list, and choose what it says if that is empty."""
        self._list_folders(self._browsing.subfolders)
        if not self._shared.state.own_photos():
            self._grid.empty_text = key_names(
                "There are no photos in this folder. Copy some into it, or open another with Ctrl+O."
            )
        elif self._browsing.listed.copies is not None:
            self._grid.empty_text = "None of these photos has a copy among those that are indexed."
        elif self._browsing.listed.offers is not None:
            self._grid.empty_text = "The other labels contradict none of these photos' labels."
        elif self._browsing.order is Order.VISIT and self._filter() == Filter():
            self._grid.empty_text = "Visits appear once photos have a label or a prediction."
        else:
            self._grid.empty_text = "No photo passes these filters. Widen them in the bar above."
        self.order_box.setEnabled(self._browsing.listed.copies is None and not self.words.wanted)
        self._grid.show_list(stay=stay)
        self.changed.emit()

    def _show_list(self, title: str, photos: list[int]) -> None:
        self._browsing.show(photos, f"{title} ({counted(len(photos), 'photo')})")

    def _show_class(self, class_id: int | None) -> None:
        choose(self.class_box, class_id)
        self.refresh()

    def _find_similar(self, photo: int, spot: Spot | None) -> None:
        if photo in self._shared.session.frames:
            self._browsing.find_similar(photo, spot)
        else:
            self._shared.said.emit("This photo is not indexed yet.")

    def _list_classes(self) -> None:
        if not self._shared.list_classes(self.class_box, "Any class"):
            self.refresh()

    def _list_folders(self, folders: list[str]) -> None:
        if folders != self._folders:
            chosen, self._folders = self.folder_box.currentData(), folders
            self.folder_box.clear()
            for folder in ["", *folders]:
                self.folder_box.addItem(printable(folder) or "Any folder", folder)
            choose(self.folder_box, chosen)
        are_sites = len(self._shared.session.surveyor.sites) > 1 and not self.folder_box.currentData()
        self.folder_box.setVisible(bool(folders) and not are_sites)
