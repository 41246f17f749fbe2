"""Open a folder's project in the background, or find that it is damaged."""

import functools
import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from milstudio import kernels, learners, models
from milstudio.errors import StorageError
from milstudio.events import Event, Post
from milstudio.features import DEFAULT_FEATURES, FeatureSettings
from milstudio.live.scheduler import Job, Scheduler
from milstudio.project import (
    Change,
    DamagedProjectError,
    Listing,
    Project,
    Settings,
    State,
    identity,
    newest_backup,
    recover,
    scan,
)
from milstudio.store import Cache, PhotoStore

_CLOSING_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Opened:
    """A folder that has been read, from which a session can be made.

    Reading may be slow, so a job does it before the main thread makes the session.
    """

    project: Project
    state: State
    store: PhotoStore
    listing: Listing
    last_predictions: bytes | None
    unsaved: Change | None = None  # already in `state`; the drive did not take it


def open_folder(
    root: Path,
    weights: Path | None = None,
    project_folder: Path | None = None,
    features: str = DEFAULT_FEATURES.name,
) -> Opened:
    """Open the project of `root`, or start one with these `features`."""
    listing = scan(root)
    project = Project(root, project_folder)
    try:
        state, stamp = project.load(), project.stamp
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
    predictions = store.cache.get(_predictions_key(project)) or b""
    kept = predictions.removeprefix(stamp.encode()) if predictions.startswith(stamp.encode()) else None
    return Opened(project, state, store, listing, kept, unsaved)


def keep_predictions(project: Project, cache: Cache, predictions: bytes) -> None:
    """Cache a project's predictions for its next opening.

    They refer to photos by row id, so they carry the project's present stamp, and are used only if it
    matches.
    """
    cache.put({_predictions_key(project): project.stamp.encode() + predictions})


def _predictions_key(project: Project) -> str:
    """Return the cache key of a project's predictions, which changes whenever the learning code does.

    Cached predictions pass for current if the labels are the same, so those of other code must not be found.
    """
    code = (Path(str(package.__file__)).parent for package in (kernels, learners, models))
    versions = sorted(file.stat().st_mtime_ns for folder in code for file in folder.rglob("*.py"))
    return "predictions/" + hashlib.sha256(ascii((project.folder.resolve(), versions)).encode()).hexdigest()


class Opener:
    """Opens a folder in the background, with a scheduler of its own, since there is no session yet.

    Use it on the main thread only.
    """

    def __init__(self, post: Post) -> None:
        self._scheduler = Scheduler(post)
        self.opened: Event[[Opened]] = Event()
        self.damaged: Event[[Path, Exception, Path | None]] = Event()  # the folder, why, and a sound backup
        self.failed = self._scheduler.failed

    def open(self, root: Path, weights: Path | None, project_folder: Path | None) -> None:
        """Start reading a folder. It ends with one of the events `opened`, `damaged` and `failed`."""

        def work() -> None:
            try:
                self._scheduler.deliver(self.opened.emit, open_folder(root, weights, project_folder))
            except DamagedProjectError as error:
                self._scheduler.deliver(
                    functools.partial(self.damaged.emit, root, error), newest_backup(root)
                )

        self._scheduler.submit(Job.OPEN, work)

    def recover(self, root: Path, backup: Path | None, then: Callable[[], object]) -> None:
        """Replace a damaged project by a backup in a job, or without one start afresh, and call `then`."""
        self._scheduler.compute(Job.OPEN, lambda: recover(root, backup), lambda _: then())

    def close(self) -> None:
        self._scheduler.stop()
        self._scheduler.join(time.monotonic() + _CLOSING_SECONDS)
