"""Turn a label table into a change to a project."""

from pathlib import Path

from milstudio.project import edits
from milstudio.project.label_table import read_labels
from milstudio.project.records import Origin
from milstudio.project.state import Change, State


def import_table(state: State, table: Path) -> tuple[Change, tuple[str, ...]]:
    """The change that a label table makes, and the rows that could not be used."""
    ids = {photo.path: photo.id for photo in state.own_photos()}
    found = read_labels(table, ids, multi_label=state.settings.multi_label)
    names = {ids[path]: own for path, own in found.names.items()}
    accepted = {ids[path] for path in found.accepted}
    return edits.label_by_name(state, names, Origin.TABLE, "import labels", accepted), found.problems
