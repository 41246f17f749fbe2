"""One open folder: its project, and the background work that keeps it indexed and sorted."""

import hashlib
import time
from collections.abc import Callable, KeysView, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from milstudio.errors import StorageError
from milstudio.events import Event, Post
from milstudio.features.regions import FeatureSettings
from milstudio.index.cache import Cache
from milstudio.index.store import PhotoStore
from milstudio.live import process as runtime
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Lane
from milstudio.live.trainer import Trainer
from milstudio.project import identity
from milstudio.project.document import Document
from milstudio.project.project import Project
from milstudio.project.records import Settings
from milstudio.project.scan import Listing, scan
from milstudio.project.state import Change, State

_CLOSING_SECONDS = 1.2


@dataclass(frozen=True, eq=False)
class Opened:
    """What reading a folder gives. That may be slow, so it is done apart from making a session."""

    project: Project
    state: State
    store: PhotoStore
    listing: Listing
    last_predictions: bytes | None
    unsaved: Change | None = None  # already in `state`; the drive did not take it


def open_folder(
    root: Path, weights: Path | None = None, project_folder: Path | None = None, features: str = "deep"
) -> Opened:
    """Open the project of `root`, or start one with these `features`."""
    listing = scan(root)
    project = Project(root, project_folder)
    try:
        state = project.load()
        change = identity.reconcile(state, listing.files)
        if project.is_new:
            change = replace(change, settings=Settings(FeatureSettings(features)))
        state.apply(change)
        unsaved = None
        try:
            if change:
                project.write([change])
        except StorageError:  # a full drive: open all the same, and let the saver try on
            unsaved = change
    except BaseException:
        project.close()
        raise
    store = PhotoStore(root, Cache(), weights)
    predictions = None if project.is_new else store.cache.get(_predictions_key(project.folder))
    return Opened(project, state, store, listing, predictions, unsaved)


class Session:
    """For the main thread, which alone changes the project. Workers get snapshots."""

    def __init__(self, opened: Opened, post: Post) -> None:
        self.store, self.listing, self.is_new = opened.store, opened.listing, opened.project.is_new
        self.photos_changed: Event[[]] = Event()  # photos came, went or moved
        self.failed: Event[[Exception]] = Event()
        self.activity: Event[[]] = Event()
        self.document = Document(opened.project, opened.state, post)
        self.document.record(opened.unsaved or Change())
        self.indexer = Indexer(self.document, self.store, post)
        self.trainer = Trainer(self.document, self.indexer, self.store, post)
        self._post, self._key = post, _predictions_key(opened.project.folder)
        self._lanes: list[Lane] = []
        self._closed = False
        self._paths = {
            photo.id: photo.path for photo in self.state.photos.values() if photo.missing_from is None
        }
        for lane in (self.indexer.lane, self.trainer.sorting_lane, self.trainer.saliency_lane):
            self._watch(lane)
        self._scanner = self.lane("scanner", heavy=False)
        self._preparer = self.lane("preparer", heavy=False)
        self.document.changed.connect(self._on_change)
        self.indexer.indexed.connect(self._on_indexed)
        self.store.add_thumbnails(self.state)
        if opened.last_predictions:
            self.trainer.predictions.load(opened.last_predictions)
            self.trainer.predictions.restrict(self.state.taught_classes())

    @property
    def state(self) -> State:
        return self.document.state

    @property
    def present(self) -> KeysView[int]:
        """The photos that are not missing, borrowed ones included."""
        return self._paths.keys()

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes) or not self.document.all_saved

    def start(self) -> None:
        self._preparer.submit(_prepare)
        self.indexer.start(self.trainer.visible)

    def do(self, change: Change) -> None:
        self.document.do(change)

    def lane(self, name: str, *, heavy: bool = True) -> Lane:
        """A further worker, which reports its failures here and ends with the session."""
        return self._watch(Lane(name, self._post, heavy=heavy))

    def look_at(self, photos: Sequence[int]) -> None:
        """These are on screen: index and predict them first."""
        self.trainer.visible = photos
        self.indexer.hurry(photos)

    def rescan(self, then: Callable[[], object] = lambda: None) -> None:
        """Look for new, changed and missing files, and try the skipped ones again."""

        def apply(listing: Listing) -> None:
            self.listing, retry = listing, bool(self.indexer.skipped)
            self.indexer.skipped.clear()
            self.document.record(identity.reconcile(self.state, listing.files, self.document.touched))
            if retry:
                self.start()
            then()

        self._scanner.compute(lambda: scan(self.store.root), apply)

    def close(self) -> None:
        if self._closed:
            return
        self._closed, deadline = True, time.monotonic() + _CLOSING_SECONDS
        for lane in self._lanes:
            lane.stop()
        self.document.close()
        self.store.cache.put({self._key: self.trainer.predictions.to_bytes()})
        for lane in self._lanes:
            lane.join(deadline)
        self.store.cache.close()

    def _watch(self, lane: Lane) -> Lane:
        lane.failed.connect(self.failed.emit)
        lane.changed.connect(self.activity.emit)
        self._lanes.append(lane)
        return lane

    def _on_change(self, change: Change) -> None:
        moved = False
        for key, photo in change.photos.items():
            path = photo.path if photo and photo.missing_from is None else None
            if self._paths.get(key) != path:
                moved = True
                self._paths.pop(key, None)
                if path is not None:
                    self._paths[key] = path
        if change.thumbnails:
            self.store.add_thumbnails(self.state)
        if moved or not self.indexer.follows(self.state.settings.features):
            self.start()
        self.indexer.hurry([*change.labels][:1000])
        self.trainer.on_change(change)
        if moved:
            self.photos_changed.emit()
            self.trainer.refresh()

    def _on_indexed(self) -> None:
        """Train as photos arrive, but not on a part of the labels while all are about to be there."""
        unindexed = self.state.labels.keys() - self.indexer.regions.keys() - self.indexer.skipped.keys()
        waiting = not self.present.isdisjoint(unindexed)
        if not (waiting and len(self.trainer.predictions) and self.trainer.sorting is None):
            self.trainer.refresh()


def _prepare() -> None:
    runtime.await_first_screen()
    runtime.prepare()


def _predictions_key(project_folder: Path) -> str:
    return "predictions/" + hashlib.sha256(ascii(str(project_folder.resolve())).encode()).hexdigest()
