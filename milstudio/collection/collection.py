"""Work on a whole folder at once, without a window. It never writes to the folder's project."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from milstudio.errors import InputError, PhotoError, WeightsError
from milstudio.features.regions import Regions
from milstudio.features.weights import REPOSITORY, SIZE, download_weights, find_weights
from milstudio.index.cache import Cache
from milstudio.index.store import Indexed, PhotoStore
from milstudio.live import process as runtime
from milstudio.models.dataset import Dataset
from milstudio.parallel import parallel_map
from milstudio.project import edits, identity
from milstudio.project.label_import import import_table
from milstudio.project.project import read_project
from milstudio.project.records import Photo, Settings
from milstudio.project.scan import printable, scan
from milstudio.project.state import Change, State

Outcome = Indexed | PhotoError


class Reporter(Protocol):
    def warn(self, text: str) -> None: ...

    def working(self, title: str, total: int | None = None) -> AbstractContextManager[None]: ...


@dataclass(frozen=True)
class Options:
    features: str | None = None  # None: the project's or else deep, and classic if that cannot be had
    learner: str | None = None
    multi_label: bool = False
    weights: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None


class Folder:
    """A folder's photos with its project's labels and settings, if it has a project."""

    def __init__(self, root: Path, options: Options, reporter: Reporter, *, project: bool = True) -> None:
        if options.weights and not options.scheduler:
            find_weights(options.weights)  # a wrong folder is a mistake even while the cache hides it
        listing = scan(root)
        if not listing.files:
            raise InputError(f"there are no photos in {root}")
        for path, reason in listing.unreadable.items():
            reporter.warn(f"skipped {printable(path)}: {reason}")
        self.state = (read_project(root) if project else None) or State()
        self.state.apply(identity.reconcile(self.state, listing.files))
        self.store = PhotoStore(root, Cache(), options.weights)
        self.store.add_thumbnails(self.state)
        self.regions: dict[int, Regions] = {}
        self.skipped: dict[int, str] = {}
        self._options, self._reporter = options, reporter
        saved = self.state.settings
        features = replace(saved.features, kind=options.features or saved.features.kind)
        self.use(
            replace(
                saved,
                features=features,
                learner=options.learner or saved.learner,
                multi_label=options.multi_label or saved.multi_label,
            )
        )

    def close(self) -> None:
        self.store.cache.close()

    def use(self, settings: Settings) -> None:
        self.state.apply(Change(settings=settings))

    def dataset(self) -> Dataset:
        return Dataset(self.state.copy(), dict(self.regions))

    def take_labels(self, table: Path | None) -> None:
        """From the table, else from the project, else from the names of the subfolders."""
        state = self.state
        if table is not None:
            state.classes, state.labels, state.marks = {}, {}, {}
            change, problems = import_table(state, table)
            for problem in problems:
                self._reporter.warn(f"{table.name}, {problem}")
            state.apply(change)
            return
        self.find_moved()
        if not state.taught():
            state.labels = {}
            state.apply(edits.label_from_subfolders(state))
        if not state.labels:
            raise InputError(
                "no photo has a label: give --labels, label some in the window, "
                "or put them in a subfolder for each class"
            )

    def find_moved(self) -> None:
        """Let the project's labels follow photos that were renamed or edited since it was saved."""

        def identify(photo: Photo) -> Photo:
            try:
                return self.store.identify(photo)
            except PhotoError:
                return photo

        suspects = identity.suspects(self.state)
        with self._reporter.working("Looking for moved photos", len(suspects)):
            read = list(parallel_map(identify, suspects, self._options.jobs))
        self.state.apply(identity.record_identities(self.state, read))
        self.state.apply(identity.reunite(self.state, unreadable={p.id for p in read if p.digest is None}))
        if missing := sum(self.state.photos[key].missing_from is not None for key in self.state.labels):
            self._reporter.warn(f"{missing} of the project's labelled photos are missing")

    def index(self, *, only_labelled: bool = False) -> None:
        """Get the regions of the photos, and fetch the weights if a photo turns out to need them."""
        wanted = self.state.labels.keys() | self.state.marks.keys() if only_labelled else self.state.photos
        photos = [p for p in self.state.photos.values() if p.id in wanted and p.missing_from is None]
        try:
            self._index(photos)
        except WeightsError:
            if self._options.scheduler or find_weights(self._options.weights) is not None:
                raise
            self._fetch_weights()
            self._index(photos)
        if photos and not self.regions:
            raise InputError(f"none of the photos in {self.store.root} can be read")

    def _fetch_weights(self) -> None:
        try:
            with self._reporter.working(f"Downloading {REPOSITORY} ({SIZE // 10**6} MB, once)"):
                download_weights()
        except WeightsError as error:
            if self._options.features == "deep":
                raise WeightsError(f"{error}; --weights can name a folder that has them") from error
            self._reporter.warn(f"{error}; using classic features")
            self.use(
                replace(self.state.settings, features=replace(self.state.settings.features, kind="classic"))
            )

    def _index(self, photos: Sequence[Photo]) -> None:
        self.regions, read = {}, []
        with self._reporter.working("Indexing", len(photos)):
            for photo, outcome in zip(photos, self._outcomes(photos), strict=True):
                if isinstance(outcome, Indexed):
                    self.regions[photo.id] = outcome.regions
                    read.append(outcome.photo)
                elif photo.id not in self.skipped:
                    self.skipped[photo.id] = outcome.reason
                    self._reporter.warn(f"skipped {printable(photo.path)}: {outcome.reason}")
        self.state.apply(identity.record_identities(self.state, read))

    def _outcomes(self, photos: Sequence[Photo]) -> Iterator[Outcome]:
        features = self.state.settings.features
        runtime.limit_threads()
        if self._options.scheduler:
            from milstudio.index.cluster import index_on_cluster

            return index_on_cluster(self._options.scheduler, self.store, photos, features)
        return parallel_map(lambda photo: self.store.try_index(photo, features), photos, self._options.jobs)
