"""The list of classes, and all that can be done to one."""

import functools
import itertools
from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QColorDialog,
    QLineEdit,
    QMenu,
    QScrollArea,
    QWidget,
)

from milstudio.files import comparable
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.dialogs import ask, dialog
from milstudio.gui.common.painting import swatch
from milstudio.gui.common.text import key_names, literal
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, action, button, column, configured, label, panel, row
from milstudio.gui.sort.class_row import ClassRow
from milstudio.gui.words.notes import name_note
from milstudio.live import Job
from milstudio.project import QUICK_KEYS, Label, Origin, PhotoClass, edits, object_edits

_SEARCHED_FROM = 10  # the number of classes from which the search field is shown
_MOST_COVERS = 60  # classes. More would crowd the grid's thumbnails out of memory.
_PREDICTING = (Job.LEARN, Job.SETTLE, Job.PREDICT)


class ClassPanel(QWidget):
    """The side panel with a row for each class, and a reminder of the main keys."""

    def __init__(self, shared: ViewState, words: QWidget) -> None:
        super().__init__()
        self._shared = shared
        self.rows: dict[int, ClassRow] = {}
        self._list = column(spacing=1)
        scroll = configured(QScrollArea(widgetResizable=True), focusPolicy=Qt.FocusPolicy.NoFocus)
        add = button("+ Add class", self.ask_new, "Name a class that has no photo yet", flat=True)
        self._sheet = panel(column(self._list, add, STRETCH, spacing=4))
        scroll.setWidget(self._sheet)
        self.search = QLineEdit(placeholderText="Find a class", clearButtonEnabled=True)
        self.search.textChanged.connect(self._narrow)
        self._predicted: dict[int, int] = {}
        self._covers: dict[int, int] = {}  # the photo that each class's row shows
        self._objects: Mapping[int, int] = {}
        self._keys = label(role="muted", scale=0.92)
        self.show_keys(for_objects=False)
        self.setLayout(
            column(row(label("Classes", "heading"), STRETCH, words), self.search, scroll, self._keys)
        )
        self.setMinimumWidth(150)
        recount = debounced(self, self._count, 60)
        shared.session.document.changed.connect(
            lambda change: self._rebuild() if change.classes else change.labels and recount()
        )
        session, count_predictions = shared.session, debounced(self, self._count_predictions, 100)
        session.trainer.predicted.connect(count_predictions)
        session.counter.changed.connect(debounced(self, self._count_objects, 400))
        session.scheduler.changed.connect(lambda job: count_predictions() if job in _PREDICTING else None)
        session.browsing.changed.connect(recount)
        shared.thumbnails.arrived.connect(self._show_covers)
        self._rebuild()

    def ask_new(self) -> None:
        """Ask for the name of a new class, or several with commas, and add them."""
        self._ask_name("Add a class", "", "Add", lambda name: self._shared.edit(edits.add_classes, name))

    def menu_for(self, photo_class: PhotoClass) -> QMenu:
        """Build the menu of commands for a class. It deletes itself when it is closed."""
        shared, menu = self._shared, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(
            action(menu, "Label the selection with it", lambda: shared.label_with.emit(photo_class.id))
        )
        rename = functools.partial(self._rename, photo_class)
        menu.addAction(
            action(
                menu,
                "Rename…",
                lambda: self._ask_name("Rename the class", photo_class.name, "Rename", rename),
            )
        )
        if shared.state.settings.uses_names:
            menu.addAction(action(menu, "Describe…", lambda: self._ask_description(photo_class)))
        menu.addAction(action(menu, "Change colour…", lambda: self._ask_colour(photo_class)))
        wanted = None if photo_class.background else photo_class.id
        background = action(
            menu, "Background: nothing to find", lambda: shared.edit(edits.set_background, wanted)
        )
        background.setCheckable(True)
        background.setChecked(photo_class.background)
        background.setToolTip(
            "For a class such as “empty”. A photo gets it only when no other class is found."
        )
        menu.addAction(background)
        occurs = action(
            menu, "Occurs here", lambda: shared.edit(edits.switch_class, photo_class.id, photo_class.off)
        )
        occurs.setCheckable(True)
        occurs.setChecked(not photo_class.off)
        occurs.setToolTip("A class that is switched off keeps its labels, but is never predicted.")
        menu.addAction(occurs)
        if shared.state.settings.counting and photo_class.has_objects:
            whole = None if photo_class.host else photo_class.id
            host = action(
                menu, "Give areas as shares of this class", lambda: shared.edit(object_edits.set_host, whole)
            )
            host.setCheckable(True)
            host.setChecked(photo_class.host)
            host.setToolTip("For a class such as “leaf”, on which the other objects lie.")
            menu.addAction(host)
        menu.setToolTipsVisible(True)
        keys, merge = menu.addMenu("Change key"), menu.addMenu("Merge into")
        keys.addActions(
            [
                action(
                    keys,
                    key or "None",
                    functools.partial(shared.edit, edits.rekey_class, photo_class.id, key),
                )
                for key in (*QUICK_KEYS, "")
            ]
        )
        for other in shared.state.ordered_classes():
            if other.id != photo_class.id:
                merge.addAction(
                    action(
                        merge,
                        literal(other.name),
                        functools.partial(shared.edit, edits.merge_classes, photo_class.id, other.id),
                    )
                )
                merge.actions()[-1].setIcon(swatch(other.colour))
        merge.setEnabled(not merge.isEmpty())
        menu.addSeparator()
        menu.addAction(action(menu, "Forget", lambda: self._forget(photo_class)))
        return menu

    def _forget(self, photo_class: PhotoClass) -> None:
        if self._shared.edit(edits.forget_class, photo_class.id):
            self._shared.said.emit(f"Forgot “{photo_class.name}”. " + key_names("Ctrl+Z brings it back."))

    def _rebuild(self) -> None:
        """Match the rows to the classes. Only changed rows are touched, since there may be a thousand."""
        classes = self._shared.state.ordered_classes()
        for key in self.rows.keys() - self._shared.state.classes.keys():
            self._list.removeWidget(gone := self.rows.pop(key))
            gone.hide()
            gone.deleteLater()
        order = list(self.rows.values())
        self.rows = {one.id: self.rows.get(one.id) or self._new_row(one) for one in classes}
        for place, (photo_class, shown) in enumerate(zip(classes, self.rows.values(), strict=True)):
            if shown.of != photo_class:
                shown.show_class(photo_class)
            if order[place : place + 1] != [shown]:
                if shown in order:
                    order.remove(shown)
                order.insert(place, shown)
                self._list.insertWidget(place, shown)
        in_use = bool(self.search.text()) or self.search.hasFocus()
        self.search.setVisible(len(self.rows) >= _SEARCHED_FROM or in_use)
        self._narrow()
        self._count()

    def _new_row(self, photo_class: PhotoClass) -> ClassRow:
        shown = ClassRow(photo_class)
        shown.clicked.connect(functools.partial(self._show_photos, photo_class.id))
        shown.key_clicked.connect(functools.partial(self._shared.label_with.emit, photo_class.id))
        shown.customContextMenuRequested.connect(functools.partial(self._open_menu, shown))
        return shown

    def _narrow(self) -> None:
        """Hide the rows whose names lack the text in the search field."""
        wanted = comparable(self.search.text())
        for shown in self.rows.values():
            if (hidden := wanted not in comparable(shown.of.name)) != shown.isHidden():
                shown.setHidden(hidden)

    def _show_photos(self, key: int, _checked: bool = False) -> None:
        """Filter the grid by a class, or show all classes again if it is filtered by that one already."""
        self._shared.show_class.emit(None if key == self._shared.session.browsing.filter.class_id else key)

    def _rename(self, photo_class: PhotoClass, name: str) -> None:
        """Rename a class, or offer to merge it into the class that has the name already."""
        twin = edits.find_class(self._shared.state, name)
        if twin is None or twin.id == photo_class.id:
            self._shared.edit(edits.rename_class, photo_class.id, name)
        else:
            merge = functools.partial(self._shared.edit, edits.merge_classes, photo_class.id, twin.id)
            ask(
                self,
                f"There is already a class “{twin.name}”. Merge “{photo_class.name}” into it?",
                {"Merge": merge},
            )

    def _count_predictions(self) -> None:
        def take(counts: dict[int, int]) -> None:
            self._predicted = counts
            self._count()

        if not self._shared.session.scheduler.busy(*_PREDICTING):
            self._shared.session.count_predictions(take)

    def show_keys(self, *, for_objects: bool) -> None:
        """Show the reminder of the keys for labelling photos, or of those for correcting objects."""
        own = (
            "1–9  class of an object\nEnter  confirm"
            if for_objects
            else "1–9  label and move on\nEnter  accept"
        )
        self._keys.setText(f"{own}\n/  find a class\nSpace  open large\nF1  manual,  F2  all keys")

    def _count_objects(self) -> None:
        def take(counts: Mapping[int, int]) -> None:
            self._objects = counts
            self._count()

        if self._shared.state.settings.counting:
            self._shared.session.counter.class_counts(take)
        elif any(shown.objects is not None for shown in self.rows.values()):
            take({})

    def _open_menu(self, shown: ClassRow, point: QPoint) -> None:
        self.menu_for(shown.of).popup(shown.mapToGlobal(point))

    def _count(self) -> None:
        counts, filtered = self._shared.state.label_counts(), self._shared.session.browsing.filter.class_id
        name_only = self._shared.session.trainer.name_only
        for key, shown in self.rows.items():
            shown.accepted = counts[Label(key, Origin.ACCEPTED)]
            shown.count = sum(counts[Label(key, origin)] for origin in Origin) - shown.accepted
            shown.predicted, shown.shown = self._predicted.get(key, 0), key == filtered
            counting = self._shared.state.settings.counting and shown.of.has_objects
            shown.objects = self._objects.get(key, 0) if counting else None
            shown.name_only, shown.note = key in name_only, name_note(self._shared, key)
        self._choose_covers({key for key, shown in self.rows.items() if shown.count})
        self._show_covers()
        self._sheet.update()  # repaints just the rows on screen

    def _choose_covers(self, labelled: set[int]) -> None:
        """Choose a cover, the photo shown in its row, for each of the `labelled` classes that has none.

        A class keeps its cover for as long as that photo has its label.
        """
        state = self._shared.state

        def classes_of(photo: int) -> set[int]:
            return {one.class_id for one in state.labels.get(photo, ()) if one.origin is not Origin.ACCEPTED}

        self._covers = {key: photo for key, photo in self._covers.items() if key in classes_of(photo)}
        lacking = (
            set(itertools.islice((key for key in self.rows if key in labelled), _MOST_COVERS))
            - self._covers.keys()
        )
        for photo in state.labels if lacking else ():
            if state.labels[photo][0].class_id in lacking or len(state.labels[photo]) > 1:
                self._covers |= dict.fromkeys(classes_of(photo) & lacking, photo)
                if not (lacking := lacking - self._covers.keys()):
                    break

    def _show_covers(self) -> None:
        for key, shown in self.rows.items():
            photo = self._shared.state.photos.get(self._covers.get(key, 0))
            if (cover := self._shared.thumbnails.get(photo) if photo else None) is not shown.cover:
                shown.cover = cover
                shown.update()

    def _ask_name(self, title: str, name: str, verb: str, then: Callable[[str], object]) -> None:
        hint = "" if name else "A name, or several with commas"
        field = configured(QLineEdit(name, placeholderText=hint), minimumWidth=260)
        field.selectAll()
        asking = dialog(self, title, column(field), verb)
        asking.accepted.connect(lambda: then(field.text()))
        asking.open()

    def _ask_description(self, photo_class: PhotoClass) -> None:
        field = QLineEdit(photo_class.description, placeholderText="a dark brown wild pig")
        hint = label("Photos are matched with this in place of the name. English works best.", "muted")
        asking = dialog(self, f"Describe “{photo_class.name}”", column(field, hint), "Describe")
        asking.accepted.connect(lambda: self._shared.edit(edits.describe_class, photo_class.id, field.text()))
        asking.open()

    def _ask_colour(self, photo_class: PhotoClass) -> None:
        asking = QColorDialog(QColor(photo_class.colour), self)
        asking.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        asking.colorSelected.connect(
            lambda colour: self._shared.edit(edits.recolour_class, photo_class.id, colour.name())
        )
        asking.open()
