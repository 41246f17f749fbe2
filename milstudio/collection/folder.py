"""A folder's photos and labels, with the features that are known so far."""

import os
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path

from milstudio.collection.reporting import Reporter
from milstudio.errors import PhotoError, WeightsError
from milstudio.features import DEFAULT_FEATURES, FeatureSettings, Regions
from milstudio.models import Dataset, Words
from milstudio.project import Change, Photo, State, identity
from milstudio.store import Cache, Outcome, PhotoStore


class Folder:
    """What a `Collection` and the window's session are both built on. For one thread."""

    def __init__(
        self, state: State, store: PhotoStore, record: Callable[[Change], object] | None = None
    ) -> None:
        """`record` notes a fact about the files. Without it, that changes `state` and nothing else."""
        self.state, self.store, self.record = state, store, record or state.apply
        self.features = state.settings.features  # of `regions`
        self.regions: dict[int, Regions] = {}
        self.skipped: dict[int, str] = {}  # with the reason
        store.add_thumbnails(state)

    def present(self) -> list[Photo]:
        """The photos that are not missing, borrowed ones included."""
        return [photo for photo in self.state.photos.values() if photo.missing_from is None]

    def absent(self) -> set[int]:
        """The labelled photos that are missing or cannot be read."""
        photos = self.state.photos
        return {
            key for key in self.state.labels if key in self.skipped or photos[key].missing_from is not None
        }

    def unindexed(self, features: FeatureSettings) -> list[Photo]:
        """Drop what is known of other features and of photos that have gone, and list what is lacking."""
        present = self.present()
        ids = {photo.id for photo in present}
        kept = self.regions if features == self.features else {}
        self.features, self.regions = features, {key: regions for key, regions in kept.items() if key in ids}
        self.skipped = {key: reason for key, reason in self.skipped.items() if key in ids}
        return [photo for photo in present if photo.id not in self.regions and photo.id not in self.skipped]

    def absorb(self, outcomes: Iterable[tuple[Photo, Outcome]]) -> WeightsError | None:
        """Take in what indexing has found. Return why some photos could not be analysed, if so."""
        read, fault = [], None
        for photo, outcome in outcomes:
            if isinstance(outcome, WeightsError):
                fault = outcome
            elif isinstance(outcome, PhotoError):
                self.skipped[photo.id] = outcome.reason
            else:
                read.append(outcome.photo)
                self.regions[photo.id] = outcome.regions
        self.record(identity.record_identities(self.state, read))
        return fault

    def dataset(self) -> Dataset:
        state, store, features = self.state.copy(), self.store, self.features
        return Dataset(
            state,
            dict(self.regions),
            lambda key: store.analysis(state.photos[key], features),
            Words(store.words.text),
            lambda key: store.thumbnail(state.photos[key]),
        )


def open_store(
    root: Path, weights: str | os.PathLike[str] | None, reporter: Reporter, *, check: bool = True
) -> PhotoStore:
    """A store with a cache of its own, which closes with it."""
    folder = None if weights is None else Path(weights)
    if folder and check and DEFAULT_FEATURES.weights:
        DEFAULT_FEATURES.weights.find(folder)  # a wrong folder is a mistake even while the cache hides it
    store = PhotoStore(root, Cache(warn=reporter.warn), folder)
    weakref.finalize(store, store.cache.close)
    return store
