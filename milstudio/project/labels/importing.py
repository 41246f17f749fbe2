"""Turn labels from outside, a table, subfolders or a mapping, into a change to a project."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any
from unicodedata import normalize

from milstudio.errors import InputError
from milstudio.project import edits
from milstudio.project.labels.found import FoundLabels
from milstudio.project.labels.merge import merge_found
from milstudio.project.records import Origin
from milstudio.project.state import Change, State

#: A class, or several, for each photo's path.
LabelMapping = Mapping[Any, Any]


def import_found(state: State, found: FoundLabels, origin: Origin) -> Change:
    """The change that adds the labels of a table or of subfolders, and replaces none of a person's."""
    return merge_found(state, found, origin).change()


def with_corrections(found: FoundLabels, project: State) -> FoundLabels:
    """Return a table's labels with its machine's guesses giving way to a person's labels in `project`.

    Use it for a table that is to replace the project's labels.
    """
    if not found.accepted:
        return found
    names, accepted = dict(found.names), dict(found.accepted)
    for photo, mine, theirs in merge_found(project, found, Origin.TABLE).differences:
        path = project.photos[photo].path
        if not (mine.accepted and theirs.accepted):
            names[path] = mine.names if theirs.accepted else theirs.names
            accepted.pop(path, None)
    confirmed = {project.photos[photo].path for photo in project.taught()}
    return replace(found, names=names, accepted={p: g for p, g in accepted.items() if p not in confirmed})


def import_mapping(state: State, root: Path, labels: LabelMapping) -> Change:
    """Return the change that labels photos from a mapping of paths to class names.

    Paths are relative to `root`, or absolute. A collection of names makes the project multi-label.
    """
    ids = {photo.path: photo.id for photo in state.own_photos()}
    composed = {normalize("NFC", path): key for path, key in ids.items()}  # macOS writes accents apart
    names, multi_label = {}, state.settings.multi_label
    for path, given in labels.items():
        spellings = Path(path).as_posix(), _relative(Path(path), root)
        key = next(
            filter(None, (*map(ids.get, spellings), *(composed.get(normalize("NFC", s)) for s in spellings))),
            None,
        )
        if key is None:
            raise InputError(f"there is no photo {str(path)!r} in {root}")
        several = isinstance(given, set | frozenset | list | tuple)
        multi_label |= several
        names[key] = [_class_name(name, path) for name in (given if several else [given]) if name is not None]
    change = edits.label_by_name(state, names, Origin.TABLE, "import labels")
    return replace(change, settings=replace(state.settings, multi_label=multi_label))


def _relative(path: Path, root: Path) -> str:
    """Return a path relative to `root`, or "" if it is outside.

    Only its folder is resolved, since the file itself may be a link that leads out of `root`.
    """
    full = path.parent.resolve() / path.name
    return full.relative_to(root).as_posix() if full.is_relative_to(root) else ""


def _class_name(name: object, path: object) -> str:
    if not isinstance(name, str | Integral):
        raise InputError(f"the label of {path} is {name!r}, not a string or an integer")
    return str(name)
