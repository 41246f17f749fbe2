"""Read a folder to the end, on the calling thread: its photos, their labels and their features."""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from milstudio.collection.folder import Folder
from milstudio.collection.reporting import Reporter, with_weights
from milstudio.errors import InputError, PhotoError, WeightsError
from milstudio.features import FeatureSettings
from milstudio.files import printable
from milstudio.models import clock_note, known_classes
from milstudio.parallel import parallel_map
from milstudio.project import (
    LabelMapping,
    Listing,
    Origin,
    Photo,
    State,
    TableOptions,
    class_level,
    edits,
    folder_labels,
    identity,
    import_found,
    import_mapping,
    read_labels,
    with_corrections,
)
from milstudio.store import Outcome, PhotoQueue, index_photos


class FolderReader:
    """It never writes to the folder's project."""

    def __init__(
        self, folder: Folder, reporter: Reporter, jobs: int | None = None, cluster: str | None = None
    ) -> None:
        self.folder, self.reporter, self._jobs, self._cluster = folder, reporter, jobs, cluster
        self._told_of_clock = False

    def take_labels(
        self, labels: str | os.PathLike[str] | LabelMapping | None, options: TableOptions, level: int | None
    ) -> None:
        """From a table, a mapping or the subfolders at `level`, in place of the project's."""
        state, root = self.folder.state, self.folder.store.root
        if options != TableOptions() and not isinstance(labels, str | os.PathLike):
            raise InputError(
                "--label-column, --path-column and --encoding are for a table given with --labels"
            )
        if level is not None and (labels is not None or level < 1):
            raise InputError("--class-level counts subfolders from 1, and does not go with --labels")
        if labels is None and level is None:
            return
        background, project = state.classes.get(state.background() or 0), state.copy()
        state.classes, state.labels, state.marks = {}, {}, {}
        if isinstance(labels, str | os.PathLike):
            self._take_table(Path(labels), options, project)
        elif labels is not None:
            state.apply(import_mapping(state, root, labels))
        elif not self._take_subfolders(level):
            raise InputError(f"no photo of {root} is in a subfolder at level {level}")
        if background and edits.find_class(state, background.name):
            self.set_background(background.name)

    def set_background(self, name: str) -> None:
        state = self.folder.state
        found, taught = edits.find_class(state, str(name)), known_classes(state)
        if found is None or found.id not in taught:
            names = ", ".join(state.classes[key].name for key in sorted(taught))
            raise InputError(f"the background {name!r} is not one of the labelled classes: {names}")
        state.apply(edits.set_background(state, found.id))

    def catch_up(self, listing: Listing) -> set[int]:
        """Take in how the files have changed, and return the photos that this concerns."""
        if not (change := identity.reconcile(self.folder.state, listing.files)):
            return set()
        self.folder.record(change)
        changed = {*change.photos, *self._follow_moved()}
        for key in changed:
            self.folder.regions.pop(key, None)
            self.folder.skipped.pop(key, None)
        return changed

    def _follow_moved(self) -> set[int]:
        state = self.folder.state
        unreadable = self.identify(identity.suspects(state), "Looking for moved photos")
        self.folder.record(reunion := identity.reunite(state, unreadable=unreadable))
        if missing := sum(state.photos[key].missing_from is not None for key in state.labels):
            self.reporter.warn(f"{missing} of the project's labelled photos are missing")
        return set(reunion.photos)

    def find_labels(self) -> None:
        """Those of the project, which follow photos that were moved or edited; else the subfolders' names."""
        state = self.folder.state
        self._follow_moved()
        if not state.taught():
            state.labels = {}
            self._take_subfolders(None)

    def _take_table(self, table: Path, options: TableOptions, project: State) -> None:
        state = self.folder.state
        paths, multi_label = (photo.path for photo in state.own_photos()), state.settings.multi_label
        found = read_labels(table, self.folder.store.root, paths, options, multi_label=multi_label).found
        found = with_corrections(found, project)
        state.apply(import_found(state, found, Origin.TABLE))
        self.reporter.tell(f"{table.name}: " + "\n  ".join(found.summary()))
        for problem in found.problems:
            self.reporter.warn(f"{table.name}, {problem}")

    def _take_subfolders(self, level: int | None) -> bool:
        state = self.folder.state
        paths = [photo.path for photo in state.own_photos()]
        found = folder_labels(paths, level or class_level(paths))
        state.apply(import_found(state, found, Origin.FOLDER))
        if found.names:
            self.reporter.tell("\n  ".join(found.summary()))
        return bool(found.names)

    def identify(self, photos: Sequence[Photo], title: str) -> dict[int, PhotoError]:
        """Read the files without analysing them, and return the faults of those that cannot be read."""

        def identify(photo: Photo) -> Photo | PhotoError:
            try:
                return self.folder.store.identify(photo)
            except PhotoError as error:
                return error

        with self.reporter.working(title, len(photos)):
            read = list(parallel_map(identify, photos, self._jobs))
        self.folder.record(
            identity.record_identities(self.folder.state, [p for p in read if isinstance(p, Photo)])
        )
        return {p.id: fault for p, fault in zip(photos, read, strict=True) if isinstance(fault, PhotoError)}

    def skip(self, photo: Photo, fault: PhotoError) -> None:
        self.folder.skipped[photo.id] = fault.reason
        self.reporter.warn(f"skipped {printable(photo.path)}: {fault.reason}")

    def index(self, features: FeatureSettings, wanted: Container[int] | None = None) -> None:
        """Get the regions of all photos or of the `wanted` ones, and the weights if a photo needs them."""

        def run() -> None:
            photos = [p for p in self.folder.unindexed(features) if wanted is None or p.id in wanted]
            if photos:
                with self.reporter.working("Indexing", len(photos)):
                    self.folder.absorb(list(self._outcomes(photos, features)))

        with_weights(run, self.reporter)
        if self.folder.skipped and not self.folder.regions:
            raise InputError(f"none of the photos in {self.folder.store.root} can be read")
        if not self._told_of_clock and (note := clock_note(self.folder.state)):
            self._told_of_clock = True
            self.reporter.warn(note)

    def _outcomes(
        self, photos: Sequence[Photo], features: FeatureSettings
    ) -> Iterator[tuple[Photo, Outcome]]:
        for photo, outcome in index_photos(
            self.folder.store, PhotoQueue(photos), features, self._jobs, self._cluster
        ):
            if isinstance(outcome, WeightsError):
                raise outcome
            if isinstance(outcome, PhotoError):
                self.skip(photo, outcome)
            else:
                yield photo, outcome
