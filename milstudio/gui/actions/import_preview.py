"""Show what was understood of a label table or of subfolders, before any label is changed."""

import abc
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from milstudio.errors import InputError
from milstudio.files import ENCODINGS, counted, printable
from milstudio.gui.actions.differences import Differences
from milstudio.gui.common.dialogs import dialog, message_box
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import choose, column, combo, configured, label, panel, row
from milstudio.live import Job, Task
from milstudio.project import (
    SEPARATORS,
    Columns,
    ColumnsError,
    FoundLabels,
    Merge,
    Origin,
    Settings,
    State,
    TableOptions,
    class_level,
    folder_labels,
    merge_found,
    read_labels,
    ticks_title,
)

_DEEPEST_LEVEL = 8


@dataclass(frozen=True)
class _Reading:
    """The result of reading by the dialog's present choices: labels and their merge, or else a fault."""

    found: FoundLabels | None = None
    merge: Merge | None = None
    fault: str = ""
    choices: tuple[tuple[str, object], ...] = ()  # the table's columns, or the folders' levels
    taken: tuple[object, ...] = ()  # the value that was used for each of the form's combo boxes
    settings: Settings | None = None  # the project's new settings, if the import changes them


class _Preview(abc.ABC):
    """A dialog that shows the labels which an import would bring, and imports them if it is accepted.

    A subclass supplies the `form` of choices, and the reading. Each new choice reads again in a worker.
    """

    def __init__(self, shared: ViewState, parent: QWidget, title: str, form: QFormLayout) -> None:
        self._shared, self._parent, self._title = shared, parent, title
        self._state, self._reading = shared.state.copy(), _Reading()
        self._choices, self._total = panel(form), label(role="heading", wrap=True)
        form.setContentsMargins(0, 0, 0, 0)
        self._classes = configured(QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True)
        self._classes.setHeaderLabels(["Class", "Photos"])
        self._classes.setAccessibleName("Classes found")
        self._classes.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self._classes.header().setStretchLastSection(False)
        self._classes.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._classes.headerItem().setTextAlignment(1, Qt.AlignmentFlag.AlignRight)
        self._notes, self._left_out = label(role="muted", wrap=True), label("Left out", "heading")
        self._problems = QPlainTextEdit(readOnly=True)
        self._problems.setAccessibleName("Rows left out")
        self._problems.setMaximumHeight(110)
        self._differences = Differences(shared)
        understood = self._choices, self._total, self._classes, self._notes, self._left_out, self._problems
        body = row(column(*understood, spacing=10), spacing=20)
        body.addWidget(self._differences, 1)
        self._dialog = dialog(parent, title, body, "Import")
        self._dialog.resize(560, 540)
        (buttons,) = self._dialog.findChildren(QDialogButtonBox)
        self._import = buttons.button(QDialogButtonBox.StandardButton.Ok)
        self._dialog.finished.connect(lambda accepted: self._finish(bool(accepted)))
        self._open = True

    def show(self) -> None:
        """Open the dialog and start reading. If another task is running, say so instead."""
        if task := self._shared.session.task:
            self._dialog.deleteLater()
            self._shared.said.emit(f"“{task.title}” is still running. Wait for it or cancel it.")
        else:
            self._read()
            self._dialog.open()

    @abc.abstractmethod
    def _work(self, state: State) -> Callable[[], _Reading]:
        """Return a function for a worker, which reads the labels by the choices as they are now."""

    @abc.abstractmethod
    def _offer(self, reading: _Reading) -> None:
        """Fill the form's combo boxes with the choices that a reading has found."""

    def _read(self) -> None:
        self._state = self._shared.state.copy()
        work = self._work(self._state.copy())

        def guarded() -> _Reading:
            try:
                return work()
            except (InputError, MemoryError) as error:
                return _Reading(fault=str(error) or "There is not enough memory.")

        self._present(_Reading())
        self._choices.setEnabled(False)
        self._shared.session.run(Task(self._title), guarded, self._arrive)

    def _arrive(self, reading: _Reading) -> None:
        if self._open:
            self._offer(reading)
            self._present(reading)
            self._choices.setEnabled(True)

    def _present(self, reading: _Reading) -> None:
        self._reading, found = reading, reading.found or FoundLabels({}, "")
        self._total.setText(printable(reading.fault) or (found.total() if reading.found else "Reading…"))
        self._classes.clear()
        for name, count in found.counts():
            item = QTreeWidgetItem(self._classes, [name, f"{count:,}"])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        notes, merge = [*found.notes], reading.merge
        if merge and merge.agreed and not merge.differences:
            notes.append(f"{merge.agreed:,} agree with your labels, and none differs")
        self._differences.show_merge(merge)
        self._notes.setText("\n".join(f"{note[0].upper()}{note[1:]}." for note in notes))
        self._notes.setVisible(bool(notes))
        self._problems.setPlainText("\n".join(found.problems))
        for part in (self._left_out, self._problems):
            part.setVisible(bool(found.problems))
        self._import.setEnabled(bool(found.names))

    def _finish(self, accepted: bool) -> None:
        """Import the labels if the dialog was accepted, unless the project has changed since the reading."""
        self._open, now, then, merge = False, self._shared.state, self._state, self._reading.merge
        if not accepted or merge is None:
            if not self._choices.isEnabled():
                self._shared.session.scheduler.cancel(Job.TASK)
            return
        change = replace(merge.change(self._differences.theirs), settings=self._reading.settings)
        same = (now.classes, now.settings, now.labels) == (then.classes, then.settings, then.labels)
        if not same or change.labels.keys() - now.photos:
            message_box(self._parent, "The project changed meanwhile. Please import the labels again.").open()
        else:
            self._shared.session.do(change)
            kept = len(merge.differences) - len(self._differences.theirs)
            rest = f", and kept your label on {kept:,}" if kept else ""
            self._shared.said.emit(f"Labelled {counted(len(change.labels), 'photo')}{rest}.")


class _KeepsEnter(QObject):
    """An event filter by which Enter in a field ends the typing, and does not also accept the dialog."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            watched.event(event)
            event.accept()
            return True
        return False


class TablePreview(_Preview):
    """The preview of a file of labels, with a choice of its columns, encoding and separator."""

    def __init__(self, shared: ViewState, parent: QWidget, table: Path) -> None:
        self._table, self._options = table, TableOptions()
        self._path = combo([], lambda: self._choose(path_column=self._path.currentData()), "Photo column")
        self._label = combo([], lambda: self._choose(label_column=self._label.currentData()), "Class column")
        self._encoding = combo(
            [("Automatic", None), *((f"{script} ({name})", name) for name, script in ENCODINGS.items())],
            self._choose_encoding,
            "Encoding",
        )
        self._encoding.setToolTip("You can type any other encoding, and press Enter.")
        self._encoding.setEditable(True)
        self._encoding.installEventFilter(_KeepsEnter(self._encoding))
        self._separator = combo(
            [("Automatic", None), *((name.capitalize(), sign) for sign, name in SEPARATORS.items())],
            lambda: self._choose(separator=self._separator.currentData()),
            "What divides the labels in one cell",
        )
        self._several = QCheckBox("A photo can have several labels")
        self._several.setChecked(shared.state.settings.multi_label)
        self._several.clicked.connect(lambda: self._read())
        self._form = form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        form.addRow("File", label(printable(table.name)))
        for title, box in (("Photos", self._path), ("Classes", self._label), ("Encoding", self._encoding)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            form.addRow(title, box)
        form.addRow("", self._several)
        form.addRow("Divided by", self._separator)
        form.setRowVisible(self._separator, False)
        form.setRowVisible(self._encoding, table.suffix.lower() not in (".xlsx", ".xlsm"))
        form.setRowVisible(self._several, not self._several.isChecked())
        super().__init__(shared, parent, "Import labels", form)

    def _choose_encoding(self) -> None:
        place = self._encoding.findText(text := self._encoding.currentText())
        self._choose(encoding=(self._encoding.itemData(place) or text) if place else None)

    def _choose(self, **chosen: str | None) -> None:
        self._options = replace(self._options, **chosen)
        self._read()

    def _work(self, state: State) -> Callable[[], _Reading]:
        table, root, options = self._table, self._shared.session.store.root, self._options
        before, several = state.settings, self._several.isChecked()
        state.settings, options = (
            replace(before, multi_label=several),
            options if several else replace(options, separator=None),
        )

        def work() -> _Reading:
            paths = (photo.path for photo in state.own_photos())
            try:
                read = read_labels(table, root, paths, options, multi_label=several, project=state)
            except ColumnsError as error:
                fault = f"{error.cause[0].upper()}{error.cause[1:]}."
                path = error.columns and error.columns.path_title()
                return _Reading(None, None, fault, _columns(error.headers, error.columns), (path, None, None))
            merge = merge_found(state, read.found, Origin.TABLE)
            settings = None if state.settings == before else state.settings
            if read.columns is None:
                return _Reading(read.found, merge, settings=settings)
            taken = (read.columns.path_title(), read.columns.label_title(), read.encoding)
            return _Reading(
                read.found, merge, "", _columns(read.columns.headers, read.columns), taken, settings
            )

        return work

    def _offer(self, reading: _Reading) -> None:
        self._form.setRowVisible(self._separator, self._several.isChecked())
        if reading.found and not reading.taken:  # a structured file has no columns
            for unused in (self._path, self._label, self._encoding, self._separator):
                self._form.setRowVisible(unused, False)
        if not reading.taken:  # the boxes stay, so that the choice that led here can be undone
            return
        path, classes, encoding = reading.taken
        options = self._options
        for box, taken, chosen in (
            (self._path, path, options.path_column),
            (self._label, classes, options.label_column),
        ):
            box.clear()
            box.addItem("Automatic" if chosen else str(taken or "Choose a column…"), None)
            for text, value in reading.choices:
                if (chosen or text != taken) and (box is self._label or "," not in str(value)):
                    box.addItem(text, value)
            choose(box, chosen)
        script = None if options.encoding else ENCODINGS.get(str(encoding))
        self._encoding.setItemText(0, f"Automatic: {script}" if script else "Automatic")


class FolderPreview(_Preview):
    """The preview of labels from subfolder names, with a choice of the level that names the classes."""

    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        self._level = combo([], lambda: self._read(), "Which subfolders name the classes")
        self._level.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        form.addRow("Class level", self._level)
        super().__init__(shared, parent, "Take labels from subfolder names", form)

    def _work(self, state: State) -> Callable[[], _Reading]:
        chosen = self._level.currentData()

        def work() -> _Reading:
            paths = [photo.path for photo in state.own_photos()]
            labelled = {photo.path for photo in state.own_photos() if photo.id in state.labels}
            level = chosen or class_level(paths)
            found = folder_labels(paths, level, labelled)
            folders = [path.split("/")[:-1] for path in paths]
            levels = tuple(
                (f"{depth}: {printable(', '.join(names[:4]))}" + ", …" * (len(names) > 4), depth)
                for depth in range(1, _DEEPEST_LEVEL + 1)
                if (names := sorted({parts[depth - 1] for parts in folders if len(parts) >= depth}))
            )
            try:
                return _Reading(found, merge_found(state, found, Origin.FOLDER), "", levels, (level,))
            except InputError as error:  # too many classes at this level
                return _Reading(fault=str(error), choices=levels, taken=(level,))

        return work

    def _offer(self, reading: _Reading) -> None:
        self._level.clear()
        for text, level in reading.choices:
            self._level.addItem(text, level)
        choose(self._level, next(iter(reading.taken), None))


def _columns(headers: tuple[str, ...], found: Columns | None) -> tuple[tuple[str, object], ...]:
    """Return a table's columns as (text, value) choices, and one for all its columns of ticks together."""
    choices = [(header, f"column {number}") for number, header in enumerate(headers, 1)]
    if found and len(found.tickable) > 1:
        choices.append(
            (ticks_title(len(found.tickable)), ",".join(f"column {c + 1}" for c in found.tickable))
        )
    return tuple(choices)
