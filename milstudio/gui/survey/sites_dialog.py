"""The dialog of a survey: which folders are its sites, their clocks and places, and what a package needs."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QWidget,
)

from milstudio.errors import InputError
from milstudio.export import observation_type
from milstudio.files import natural_key, printable
from milstudio.gui.common.dialogs import dialog, pick_file
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, choose, column, combo, configured, label, panel, row
from milstudio.live import Job
from milstudio.project import (
    DESIGNS,
    Change,
    Site,
    State,
    matched_sites,
    read_sites,
    shift_text,
    site_fields,
    site_folder,
    survey_edits,
)

_FIELDS = {
    "clock_shift": "Clock shift",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "timezone": "Time zone",
    "start": "Start",
    "end": "End",
}
_FIRST_FIELD = 2  # its column, after the name and the number of photos
_HINT = (
    "Give two sites one name to join them. A shift such as +1h or -2d 03:00 corrects a clock, and "
    "changes no file. "
    "An empty time zone is the one above it, such as Europe/Amsterdam or +01:00."
)
_FOR_PACKAGE = "A package needs each site's latitude, longitude and time zone. The project remembers them."
_MOST_LEVELS = 6


class SitesDialog(QObject):
    """The dialog that edits a survey's sites, details and species. All that is typed becomes one undo step.

    With `then`, it insists on what a Camtrap DP package needs, and calls `then` after saving.
    """

    def __init__(self, shared: ViewState, parent: QWidget, then: Callable[[], object] | None = None) -> None:
        self._shared, self._then, self._names, survey = shared, then, list[str](), shared.state.survey
        self.level = combo(_levels(shared.state), self._choose_level, "Which subfolders are the sites")
        choose(self.level, survey.level)
        self.table, self.taxa = (
            _table(["Site", "Photos", *_FIELDS.values()]),
            _table(["Class", "Scientific name"]),
        )
        self.title, self.contact = QLineEdit(survey.title), QLineEdit(survey.contact)
        self.title.setPlaceholderText(printable(shared.session.root.name))
        self.design = combo(((name, name) for name in DESIGNS), tip="How the sites were chosen")
        choose(self.design, survey.design)
        self.fault = label(role="danger", wrap=True)
        top = row(label("Sites are"), self.level, STRETCH, button("Read a table…", self._read_table))
        form = QFormLayout(horizontalSpacing=16)
        for title, field in {
            "Title": self.title,
            "Contact": self.contact,
            "Sampling design": self.design,
        }.items():
            form.addRow(title, field)
        self.tabs = configured(QTabWidget(), minimumWidth=820, minimumHeight=420)
        self.tabs.addTab(panel(column(top, self.table, label(_HINT, "muted", wrap=True), margin=8)), "Sites")
        self.tabs.addTab(panel(column(form, self.taxa, margin=8)), "Survey and species")
        body = column(*[label(_FOR_PACKAGE)] * bool(then), self.tabs, self.fault)
        self.dialog = dialog(parent, "Sites", body, "Export…" if then else "Save")
        super().__init__(self.dialog)
        buttons = self.dialog.findChildren(QDialogButtonBox)[0]
        buttons.accepted.disconnect()
        buttons.accepted.connect(self._save)
        shared.session.surveyor.changed.connect(self._list_sites)
        self.dialog.finished.connect(self._finish)
        self._list_sites()
        self._list_classes()
        self.dialog.open()

    def _finish(self) -> None:
        self._shared.session.surveyor.changed.disconnect(self._list_sites)

    def _choose_level(self) -> None:
        self._shared.edit(survey_edits.choose_level, self.level.currentData())

    def _list_sites(self) -> None:
        """Fill the table of sites. What has been typed stays, unless the sites' names have changed."""
        sites, survey = self._shared.session.surveyor.sites, self._shared.state.survey
        choose(self.level, survey.level)
        if (names := sorted(sites, key=natural_key)) != self._names:
            self._names = names
            self.table.setRowCount(len(names))
            for line, name in enumerate(names):
                self.table.setItem(line, 0, QTableWidgetItem(name))
                self.table.setItem(line, 1, _fixed(f"{sites[name]:,}"))
                self._show_site(line, survey.sites.get(name, Site()))

    def _show_site(self, line: int, site: Site) -> None:
        for place, field in enumerate(_FIELDS, _FIRST_FIELD):
            value = getattr(site, field)
            text = shift_text(value) if field == "clock_shift" else "" if value is None else str(value)
            self.table.setItem(
                line, place, QTableWidgetItem(text.replace("T", " ") if field in ("start", "end") else text)
            )

    def _list_classes(self) -> None:
        state = self._shared.state
        self._classes = [
            c
            for c in state.ordered_classes()
            if observation_type(c, replace(state.survey, taxa={})) == "animal"
        ]
        self.taxa.setRowCount(len(self._classes))
        for line, known in enumerate(self._classes):
            self.taxa.setItem(line, 0, _fixed(known.name))
            self.taxa.setItem(line, 1, QTableWidgetItem(state.survey.taxa.get(known.id, "")))

    def _read_table(self) -> None:
        def take(sites: dict[str, Site] | InputError) -> None:
            if isinstance(sites, InputError):
                self.fault.setText(sentence(printable(str(sites))))
                return
            lacking = [name for name in self._names if name not in sites]
            self.fault.setText(f"The table has no row for {', '.join(lacking[:8])}." * bool(lacking))
            for line, name in enumerate(self._names):
                if name in sites:
                    self._show_site(line, sites[name])

        if path := pick_file(self.dialog, "A table of sites", "Tables (*.csv *.tsv *.txt *.xlsx)"):
            names, known, scheduler = (
                self._names,
                self._shared.state.survey.sites,
                self._shared.session.scheduler,
            )

            def work() -> dict[str, Site] | InputError:
                try:
                    return matched_sites(read_sites(path), names, known)
                except InputError as error:
                    return error

            scheduler.compute(Job.SITE_TABLE, work, take)
            self.dialog.finished.connect(lambda: scheduler.cancel(Job.SITE_TABLE))

    def _save(self) -> None:
        self.tabs.setFocus()  # which ends the editing of a cell
        try:
            change = self._change(self._shared.state)
        except InputError as error:
            self.fault.setText(sentence(str(error)))
            return
        self._shared.session.do(change)
        self.dialog.accept()
        if self._then:
            self._then()

    def _change(self, state: State) -> Change:
        """Return one change with all that was typed, or raise `InputError` if any is wrong or missing."""
        trial, zone, sites = state.copy(), "", {}
        for line, name in enumerate(self._names):
            texts = {
                field: _text(self.table, line, place) for place, field in enumerate(_FIELDS, _FIRST_FIELD)
            }
            zone = texts["timezone"] = texts["timezone"] or zone
            try:
                sites[name] = Site(**site_fields(texts))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        typed = {name: _text(self.table, line, 0) for line, name in enumerate(self._names)}
        trial.apply(survey_edits.describe_sites(trial, sites))
        trial.apply(survey_edits.rename_sites(trial, {old: new for old, new in typed.items() if new != old}))
        names = survey_edits.site_names(trial)
        if self._then and (
            lacking := [n for n in names if not trial.survey.sites.get(n, Site()).is_placed] or not names
        ):
            raise InputError(
                f"{lacking[0]} still lacks one of the three"
                if isinstance(lacking, list)
                else "choose the sites first"
            )
        taxa = {
            known.id: text for line, known in enumerate(self._classes) if (text := _text(self.taxa, line, 1))
        }
        about = replace(
            trial.survey,
            title=printable(self.title.text()),
            contact=printable(self.contact.text()),
            design=self.design.currentData(),
            taxa=taxa,
        )
        return survey_edits.change_survey(state, about, "change sites")


def _levels(state: State) -> list[tuple[str, int | None]]:
    """Return the choices of which depth of subfolders holds the sites, each as a text and a level."""
    folders = {photo.path.rpartition("/")[0] + "/" for photo in state.own_photos()} - {"/"}
    levels: list[tuple[str, int | None]] = [("not there", None), ("one: the whole folder", 0)]
    for level in range(1, min(max((folder.count("/") for folder in folders), default=0), _MOST_LEVELS) + 1):
        names = sorted({site_folder(folder, level) for folder in folders})
        levels.append((f"the {len(names):,} folders like {printable(names[0])[-40:]}", level))
    return levels


def _table(titles: list[str]) -> QTableWidget:
    table = QTableWidget(0, len(titles))
    table.setHorizontalHeaderLabels(titles)
    table.verticalHeader().hide()
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    return table


def _fixed(text: str) -> QTableWidgetItem:
    """Return a table cell that cannot be edited."""
    item = QTableWidgetItem(text)
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    return item


def _text(table: QTableWidget, line: int, place: int) -> str:
    return printable(item.text()).strip() if (item := table.item(line, place)) else ""


def ask_site(shared: ViewState, parent: QWidget, photos: list[int]) -> None:
    """Ask for a site, which may be new, and move the photos to it."""
    names = combo((name, name) for name in sorted(shared.session.surveyor.sites, key=natural_key))
    configured(names, editable=True, minimumWidth=260, focusPolicy=Qt.FocusPolicy.StrongFocus)
    asking = dialog(parent, f"Move {len(photos):,} to a site", column(names), "Move")
    asking.accepted.connect(lambda: shared.edit(survey_edits.move_to_site, photos, names.currentText()))
    asking.open()
