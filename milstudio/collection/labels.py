"""Give a folder the labels and the classes that its caller names. Its saved project stays as it is."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from milstudio.collection.folder import Folder
from milstudio.errors import InputError
from milstudio.files import comparable, listed_names
from milstudio.models import known_classes
from milstudio.project import (
    LabelMapping,
    Origin,
    State,
    TableOptions,
    class_level,
    edits,
    folder_labels,
    import_found,
    import_mapping,
    import_objects,
    object_edits,
    read_labels,
    read_objects,
    with_corrections,
)


def take_labels(
    folder: Folder,
    labels: str | os.PathLike[str] | LabelMapping | None,
    options: TableOptions,
    level: int | None,
) -> None:
    """Replace the project's labels by those of a table, of a mapping or of the subfolders at `level`.

    If neither `labels` nor `level` is given, the project's labels stay.
    """
    state, root = folder.state, folder.store.root
    if options != TableOptions() and not isinstance(labels, str | os.PathLike):
        raise InputError(
            "--label-column, --path-column, --label-separator and --encoding are for a table given with "
            "--labels"
        )
    if level is not None and (labels is not None or level < 1):
        raise InputError("--class-level counts subfolders from 1, and does not go with --labels")
    if labels is None and level is None:
        return
    background, project = state.classes.get(state.background() or 0), state.copy()
    state.classes, state.labels, state.objects, state.checked = {}, {}, {}, {}
    if isinstance(labels, str | os.PathLike):
        _take_table(folder, Path(labels), options, project)
    elif labels is not None:
        state.apply(import_mapping(state, root, labels))
    elif not _take_subfolders(folder, level):
        raise InputError(f"no photo of {root} is in a subfolder at level {level}")
    if background and edits.find_class(state, background.name):
        set_background(folder, background.name)


def take_objects(
    folder: Folder, path: Path, encoding: str | None, host: str | None, background: str | None
) -> None:
    """Import the objects that a file lists, in place of those that its photos had.

    By giving such a file, the caller also agrees to have photos read in tiles, as the detector needs. `host`
    and `background` name the classes for `set_host` and for photos without objects.
    """
    state = folder.state
    file = read_objects(path, state, folder.root, folder.store.size, encoding)
    # These two bear on the labels that the objects give.
    hosts = [name for name in file.names if comparable(name) == comparable(str(host))]
    empties = [str(background)] * (background is not None and not all(file.objects.values()))
    name_classes(state, dict.fromkeys([*hosts, *empties], ""))
    if empties and (found := edits.find_class(state, empties[0])):
        state.apply(edits.set_background(state, found.id))
    if host is not None:
        set_host(folder, host)
    state.apply(import_objects(state, file))
    state.settings = replace(state.settings, levels=state.settings.levels or ())
    folder.reporter.tell(f"{path.name}: {file.summary()}")
    for problem in file.problems:
        folder.reporter.warn(f"{path.name}: {problem}")


def set_host(folder: Folder, name: str) -> None:
    """Make a class the host: the other classes' areas are given as shares of its area."""
    if (found := edits.find_class(folder.state, str(name))) is None:
        raise InputError(f"areas cannot be a share of {name!r}, which is not one of the classes")
    folder.state.apply(object_edits.set_host(folder.state, found.id))


def set_background(folder: Folder, name: str) -> None:
    """Make a labelled class the background: the class of photos in which nothing is to be found."""
    state = folder.state
    found, taught = edits.find_class(state, str(name)), known_classes(state)
    if found is None or found.id not in taught:
        names = ", ".join(state.classes[key].name for key in sorted(taught))
        raise InputError(f"the background {name!r} is not one of the labelled classes: {names}")
    state.apply(edits.set_background(state, found.id))


def find_labels(folder: Folder) -> None:
    """Keep the project's labels or, if it has nothing to learn from, take the subfolders' names.

    The project's labels first follow the photos that were moved or edited.
    """
    state = folder.state
    folder.follow_moved()
    if not (state.taught() or (state.settings.counting and state.objects)):
        state.labels = {}
        _take_subfolders(folder, None)


def _take_table(folder: Folder, table: Path, options: TableOptions, project: State) -> None:
    """Import the labels of a table. If a machine made them, they are added to those of the `project`."""
    state = folder.state
    paths, multi_label = (photo.path for photo in state.own_photos()), state.settings.multi_label
    found = read_labels(
        table, folder.store.root, paths, options, multi_label=multi_label, project=project
    ).found
    if found.by_machine:
        state.classes, state.labels, state.objects, state.checked = (
            project.classes,
            project.labels,
            project.objects,
            project.checked,
        )
    else:
        found = with_corrections(found, project)
    state.apply(import_found(state, found, Origin.TABLE))
    folder.reporter.tell(f"{table.name}: " + "\n  ".join(found.summary()))
    for problem in found.problems:
        folder.reporter.warn(f"{table.name}, {problem}")


def _take_subfolders(folder: Folder, level: int | None) -> bool:
    """Label the photos by their subfolders at `level`, and return whether any got a label.

    None chooses the level.
    """
    state = folder.state
    paths = [photo.path for photo in state.own_photos()]
    found = folder_labels(paths, level or class_level(paths))
    state.apply(import_found(state, found, Origin.FOLDER))
    if found.names:
        folder.reporter.tell("\n  ".join(found.summary()))
    return bool(found.names)


def descriptions(classes: Iterable[str] | Mapping[str, str] | None) -> dict[str, str]:
    """Check the caller's `classes`, and return each name with its description.

    Only a mapping gives descriptions. Otherwise they are empty.
    """
    classes = listed_names(classes) if isinstance(classes, str) else classes
    if not isinstance(classes, Iterable | None):
        raise InputError("classes must be a list of names")
    pairs = (
        classes.items()
        if isinstance(classes, Mapping)
        else [(n, "") for n in (() if classes is None else classes)]
    )
    for name, description in pairs:
        if not (isinstance(name, str) and isinstance(description or "", str)):
            raise InputError(f"a class's name and description must be strings, unlike those of {name!r}")
    return {str(name): str(description or "") for name, description in pairs}


def name_classes(state: State, classes: Mapping[str, str]) -> None:
    """Add classes by name, with their descriptions. A class that is there already keeps its labels."""
    for name, description in classes.items():
        found = edits.class_named(state, name)
        if description:
            state.apply(edits.describe_class(state, found.id, description))
