"""A folder's photos, kept in step with its files and with the instance table, which holds their features."""

import contextlib
import itertools
import os
import weakref
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from milstudio.collection.reporting import Quiet, Reporter, with_weights
from milstudio.errors import InputError, PhotoError, WeightsError
from milstudio.features import DEFAULT_FEATURES, FeatureSettings
from milstudio.files import printable
from milstudio.models import (
    Dataset,
    PhotoModel,
    Words,
    clock_note,
    comparisons,
    find_bursts,
    find_survey,
    surroundings,
)
from milstudio.models.objects import Evidence
from milstudio.parallel import parallel_map
from milstudio.project import Change, Listing, Photo, State, identity
from milstudio.store import (
    Cache,
    Frames,
    InstanceTable,
    PhotoQueue,
    PhotoStore,
    Progress,
    TileStore,
    analyse,
    recall,
    sight_all,
    split_done,
)
from milstudio.work import checkpoint


class Folder:
    """A folder's photos and what indexing has found out about them. It is for one thread at a time.

    To index a photo is to read it and to compute and cache its features. `Collection` builds on this class,
    and adds labels and learning.
    """

    def __init__(
        self,
        state: State,
        store: PhotoStore,
        reporter: Reporter,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> None:
        self.state, self.store, self.root, self.reporter = state, store, store.root, reporter
        self.indexed_as = state.settings.features  # the features of `frames`
        self.digests: dict[int, str] = {}  # for each indexed photo, the name of its row in the table
        self.compared: dict[int, str] = {}  # for frames of fixed cameras, the name of the sighting
        self.faults: dict[int, str] = {}  # why some photos cannot be read
        self._table, self._jobs, self._cluster, self._told_of_clock = InstanceTable({}), jobs, cluster, False
        self.tiles = TileStore(store, jobs)
        self.evidence: Evidence | None = None  # what the dense detector saw in the photos, once it has looked
        store.add_thumbnails(state)

    @property
    def frames(self) -> Frames:
        """The features of the photos that are indexed so far. Unlike a dataset's, they are no snapshot."""
        return Frames(self._table, self.digests, self.compared)

    def record(self, change: Change) -> None:
        """Apply a change that states a fact about the files, such as that a photo has moved."""
        self.state.apply(change)

    def present(self) -> list[Photo]:
        """Return the photos that are not missing, including those that came with a model file."""
        return [photo for photo in self.state.photos.values() if photo.missing_from is None]

    def absent(self) -> set[int]:
        """Return the ids of the labelled photos that are missing or cannot be read."""
        photos = self.state.photos
        return {
            key for key in self.state.labels if key in self.faults or photos[key].missing_from is not None
        }

    def dataset(self) -> Dataset:
        """Return a snapshot of the project and of the photos that are indexed so far, to learn from."""
        state, store, features = self.state.copy(), self.store, self.indexed_as
        frames = Frames(self._table, self.digests.copy(), self.compared.copy())
        return Dataset(
            state,
            frames,
            lambda key: store.analysis(state.photos[key], features).with_sighting(frames.sighting(key)),
            Words(store.words.text),
            lambda key: store.thumbnail(state.photos[key]),
            tiles=self.tiles,
            evidence=self.evidence,
        )

    def snapshot(self) -> "Folder":
        """Return a copy that another thread may bring up to date. It saves nothing and gives no warnings."""
        twin = Folder(self.state.copy(), self.store, Quiet())
        twin.indexed_as, twin._table = self.indexed_as, self._table
        twin.digests, twin.faults = self.digests.copy(), self.faults.copy()
        twin.compared, twin.tiles, twin.evidence = self.compared.copy(), self.tiles, self.evidence
        return twin

    @contextlib.contextmanager
    def counting(self, title: str, total: int | None = None) -> Iterator[None]:
        """Show the progress of a block that may look for objects.

        The tiles (pieces of pictures) that the detector reads in it go to the cluster, if one is named.
        """
        with self.tiles.on_cluster(self._cluster), self.reporter.working(title, total):
            yield

    def weighed(self, model: PhotoModel, photos: Sequence[int]) -> PhotoModel:
        """Return a model whose sorting also weighs the objects in `photos`, if the settings ask for that.

        This is `PhotoModel.with_evidence`, with progress and with a download of missing weights.
        """
        if not model.dataset.settings.weighs_objects:
            return model
        with self.counting("Looking for objects", len(photos)):
            return with_weights(lambda: model.with_evidence(photos), self.reporter)

    def unindexed(self, features: FeatureSettings) -> list[Photo]:
        """Switch to `features`, and return the photos that still have to be indexed with them.

        What is known of other features, and of photos that have gone, is dropped.
        """
        present = self.present()
        ids, kept = {photo.id for photo in present}, self.digests if features == self.indexed_as else {}
        self.indexed_as, self.digests = features, {key: digest for key, digest in kept.items() if key in ids}
        self.compared = {key: name for key, name in self.compared.items() if key in self.digests}
        self.faults = {key: reason for key, reason in self.faults.items() if key in ids}
        return [photo for photo in present if photo.id not in self.digests and photo.id not in self.faults]

    def absorb(self, progress: Progress) -> WeightsError | None:
        """Take in what indexing has found. If some photos lacked the network's weights, return that error."""
        self._table, lacking = progress.table, None
        self.digests |= progress.digests
        for photo, fault in progress.faults.items():
            if isinstance(fault, WeightsError):
                lacking = fault
            else:
                self.skip(photo, fault)
        self.record(identity.record_identities(self.state, progress.photos))
        return lacking

    def skip(self, photo: Photo, fault: PhotoError) -> None:
        """Note that a photo cannot be read, and warn of it."""
        self.faults[photo.id] = fault.reason
        self.reporter.warn(f"skipped {printable(photo.path)}: {fault.reason}")

    def catch_up(self, listing: Listing) -> set[int]:
        """Bring the project in line with a new listing of the files, and return the ids of changed photos."""
        if not (change := identity.reconcile(self.state, listing.files)):
            return set()
        self.record(change)
        changed = {*change.photos, *self.follow_moved()}
        for key in changed:
            self.digests.pop(key, None)
            self.compared.pop(key, None)
            self.faults.pop(key, None)
        return changed

    def follow_moved(self) -> set[int]:
        """Let missing photos take over the files that have their pixels, and return the photos concerned."""
        state = self.state
        unreadable = self.identify(identity.suspects(state), "Looking for moved photos")
        self.record(reunion := identity.reunite(state, unreadable=unreadable))
        if missing := sum(state.photos[key].missing_from is not None for key in state.labels):
            self.reporter.warn(f"{missing} of the project's labelled photos are missing")
        return set(reunion.photos)

    def identify(self, photos: Sequence[Photo], title: str) -> dict[int, PhotoError]:
        """Read the files without analysing them, and return the faults of those that cannot be read."""

        def identify(photo: Photo) -> Photo | PhotoError:
            try:
                return self.store.identify(photo)
            except PhotoError as error:
                return error

        with self.reporter.working(title, len(photos)):
            read = list(parallel_map(identify, photos, self._jobs))
        self.record(identity.record_identities(self.state, [p for p in read if isinstance(p, Photo)]))
        return {p.id: fault for p, fault in zip(photos, read, strict=True) if isinstance(fault, PhotoError)}

    def read(
        self, features: FeatureSettings, wanted: Container[int] | None = None, *, compare: bool = True
    ) -> None:
        """Index all photos or the `wanted` ones now, and fetch the weights if a photo needs them.

        Without `compare`, the second pass for fixed cameras (`compare_now`) is skipped.
        """
        with_weights(lambda: self.index_now(features, wanted), self.reporter)
        self.find_sites()
        if compare:
            with_weights(lambda: self.compare_now(wanted), self.reporter)
        if self.faults and not self.digests:
            raise InputError(f"none of the photos in {self.root} can be read")
        if not self._told_of_clock and (note := clock_note(self.state)):
            self._told_of_clock = True
            self.reporter.warn(note)

    def index_now(self, features: FeatureSettings, wanted: Container[int] | None = None) -> None:
        """Index the photos that still need it, or the `wanted` ones among them, from the cache if possible.

        Raises `WeightsError` if a photo needs weights that are not on disk.
        """
        queue = PhotoQueue(p for p in self.unindexed(features) if wanted is None or p.id in wanted)
        if not (total := len(queue.waiting())):
            return
        steps = (
            recall(self.store, queue, features),
            analyse(self.store, queue, features, self._jobs, self._cluster),
        )
        with self.reporter.working("Indexing", total):
            done = 0
            for progress in itertools.chain(*steps):
                if lacking := self.absorb(progress):
                    raise lacking
                checkpoint((done := done + len(progress.digests) + len(progress.faults)) / total)

    def find_sites(self) -> None:
        """Work out which photos come from fixed cameras (sites), and record it in the project."""
        state = self.state
        survey = find_survey(
            state, lambda key: self.store.thumbnail(state.photos[key]), printable(self.root.name)
        )
        if survey != state.survey:
            self.record(Change(survey=survey))

    def compare_now(self, wanted: Container[int] | None = None) -> None:
        """Compute the sightings of all frames of fixed cameras, or of the `wanted` ones.

        A sighting is what a frame shows that other frames of its camera do not. Raises `WeightsError` if that
        needs weights that are not on disk.
        """
        if not (self.state.survey.fixed and self.indexed_as.feature_set.cells):
            self.compared = {}
            return
        if wanted is not None:
            self.index_now(self.indexed_as, surroundings(self.state, wanted))
        dataset = self.dataset().with_settings(features=self.indexed_as)
        self.record(found := find_bursts(dataset))
        dataset.state.apply(found)
        self.compared, lacking = split_done(dataset.frames, comparisons(dataset))
        lacking = [
            one for one in lacking if wanted is None or any(photo.id in wanted for photo in one.frames)
        ]
        if lacking:
            with self.reporter.working("Looking for what moved", sum(len(one.frames) for one in lacking)):
                for done in sight_all(
                    self.store, self.frames, lacking, self.indexed_as, self._jobs, self._cluster
                ):
                    self.compared |= done


def open_store(
    root: Path, weights: str | os.PathLike[str] | None, reporter: Reporter, *, check: bool = True
) -> PhotoStore:
    """Open a photo store with a cache of its own, which closes when the store is garbage-collected.

    With `check`, a `weights` folder that lacks the default network is refused at once.
    """
    folder = None if weights is None else Path(weights)
    if folder and check and DEFAULT_FEATURES.weights:
        DEFAULT_FEATURES.weights.find(folder)  # a wrong folder is a mistake even while the cache hides it
    store = PhotoStore(root, Cache(warn=reporter.warn), folder)
    weakref.finalize(store, store.cache.close)
    return store
