"""The second pass of indexing, for fixed cameras: each frame is compared with its companions.

Companions are other frames of the same scene. What a frame shows that they do not is its sighting.
"""

import contextlib
import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from milstudio import features
from milstudio.arrays import Pixels
from milstudio.errors import PhotoError
from milstudio.features import (
    SIGHTING_SIDE,
    FeatureSettings,
    Sighting,
    sighting_from_bytes,
    sighting_to_bytes,
)
from milstudio.parallel import parallel_map
from milstudio.project import Photo
from milstudio.store.cluster import network_on_cluster
from milstudio.store.loop import REPORT_EVERY
from milstudio.store.photos import PhotoStore
from milstudio.store.table import Frames

_VERSION = 3  # raise it when `features.sight` changes: caches are then rebuilt


@dataclass(frozen=True, eq=False)
class Comparison:
    """The frames of a burst, or a lone frame, and the other photos of the site to compare them with."""

    frames: tuple[Photo, ...]
    others: tuple[Photo, ...] = ()

    def keys(self) -> dict[int, str]:
        """Return the key of each frame's sighting, by photo id. It depends only on the pictures."""
        sides = [sorted(str(photo.digest) for photo in side) for side in (self.frames, self.others)]
        common = ascii((_VERSION, sides))
        return {p.id: hashlib.sha256(f"{common}{p.digest}".encode()).hexdigest()[:32] for p in self.frames}


def split_done(frames: Frames, comparisons: Iterable[Comparison]) -> tuple[dict[int, str], list[Comparison]]:
    """Return the keys of the sightings that the table has, by photo, and the comparisons still to make."""
    done, lacking = dict[int, str](), []
    for one in comparisons:
        keys = one.keys()
        if all(key in frames.table.sightings for key in keys.values()):
            done |= keys
        else:
            lacking.append(one)
    return done, lacking


def sight_all(
    store: PhotoStore,
    frames: Frames,
    comparisons: Iterable[Comparison],
    settings: FeatureSettings,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Iterator[dict[int, str]]:
    """Make the comparisons and add their sightings to the table, on `jobs` threads or on a `cluster`.

    A few times a second, it yields the keys of the new sightings, by photo. It raises `WeightsError` if the
    cache lacks a sighting and the weights are not on disk.
    """

    def here(picture: Pixels, patches: int) -> "features.Tokens":
        network = settings.feature_set.network(store.weights)
        assert network is not None
        return network(picture, patches)

    with contextlib.ExitStack() as stack:
        network: features.Embed = here
        if cluster:
            network, jobs = stack.enter_context(network_on_cluster(cluster, store.weights, settings))

        def compare(one: Comparison) -> tuple[dict[int, str], Mapping[str, Sighting]]:
            try:
                return one.keys(), _sightings(store, frames, one, settings, network)
            except PhotoError:  # it has gone or changed since it was indexed, which the next scan finds
                return {}, {}

        done, since = dict[int, str](), time.monotonic()
        for keys, sightings in parallel_map(compare, comparisons, jobs):
            frames.table.add_sightings(sightings)
            done |= keys
            if time.monotonic() - since >= REPORT_EVERY:
                yield done
                done, since = {}, time.monotonic()
        yield done


def _sightings(
    store: PhotoStore, frames: Frames, one: Comparison, settings: FeatureSettings, network: "features.Embed"
) -> dict[str, Sighting]:
    entries = {key: f"{settings.key}/{key}/sighting" for key in one.keys().values()}
    cached = {
        key: sighting_from_bytes(data) for key, entry in entries.items() if (data := store.cache.get(entry))
    }
    if len(cached) == len(entries):
        return cached
    everyone = (*one.frames, *one.others)
    seen = {
        p.id: features.Frame(store.thumbnail(p), cells) for p in everyone if (cells := frames[p.id].cells)
    }
    burst = [
        features.sight(
            store.known_picture(photo, SIGHTING_SIDE),
            seen[photo.id],
            [seen[other.id] for other in everyone if other.fingerprint != photo.fingerprint],
            settings,
            network,
            lone=len({frame.fingerprint for frame in one.frames}) == 1,
        )
        for photo in one.frames
    ]
    found = dict(zip(one.keys().values(), features.pool_sightings(burst), strict=True))
    store.cache.put({entries[key]: sighting_to_bytes(sighting) for key, sighting in found.items()})
    return found
