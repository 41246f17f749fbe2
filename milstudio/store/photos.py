"""The store of photos and their features: each file is identified, shrunk and analysed at most once."""

import contextlib
import hashlib
import json
import os
import secrets
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.errors import PhotoError, WeightsError
from milstudio.features import (
    WORDS,
    Analysis,
    FeatureSettings,
    Regions,
    parts_from_bytes,
    parts_to_bytes,
    regions_from_bytes,
    regions_to_bytes,
    sighting_from_bytes,
)
from milstudio.media import (
    KEPT_SIDE,
    MOST_KEPT_PIXELS,
    THUMBNAIL_SIDE,
    decode_jpeg,
    decode_photo,
    encode_jpeg,
    failure_reason,
    is_clip,
    original_size,
    read_moment,
    read_photo,
    recording_time,
    refusal_by_name,
)
from milstudio.project import Photo, State, last_change
from milstudio.store.cache import Cache
from milstudio.store.clips import SampledClip
from milstudio.store.table import InstanceTable
from milstudio.store.words import WordStore, embed_picture, embedding_entries

_KEPT_QUALITY = 92  # JPEG quality of a model's picture, which may be analysed again
_LONGEST_JPEG = 65_000  # pixels a side
MOST_READINGS = 3  # attempts at a file that changes while it is read
KEEPS_CHANGING = "it kept changing while it was read"


@dataclass(frozen=True)
class Identity:
    """What reading a file reveals about it. The fields are copied to those of its `Photo`."""

    digest: str  # a hash of the file's bytes
    fingerprint: str  # a hash of its pixels
    captured: str | None
    orientation: int
    moment: float | None = None  # of a clip: the second at which its deciding moment lies
    length: float | None = None  # of a clip, in seconds


@dataclass(frozen=True, eq=False)
class Reading:
    """The result of reading one file: its identity, its thumbnail and, if asked for, its analysis."""

    identity: Identity
    thumbnail: bytes
    analysis: Analysis | None
    size: tuple[int, int]
    remark: str = ""  # what of the file its picture leaves out


@dataclass(frozen=True, eq=False)
class Indexed:
    """A photo that has been indexed, with the features that belong in its row of the instance table."""

    photo: Photo  # with its identity filled in
    digest: str  # the name of its row in the instance table
    regions: Regions | None  # None if the table has that row already


Outcome = Indexed | PhotoError | WeightsError


def read_file(
    path: Path,
    settings: FeatureSettings | None,
    weights: Path | None = None,
    digest: str | None = None,
    uncut: Analysis | None = None,
) -> Reading:
    """Read a photo or a clip and, if `settings` are given, analyse it.

    `uncut` is an earlier analysis of the whole picture. It is reused if the settings cut no margin from this
    photo. Passing a known `digest` saves hashing the file.
    """
    if _is_clip(path):
        return _read_clip(path, settings, weights, digest or _digest(path))
    decoded = decode_photo(path)
    analysis = None
    if settings:
        side = settings.feature_set.side
        analysis = _analyse(
            decoded.pixels if side == THUMBNAIL_SIDE else read_photo(path, side), settings, weights, uncut
        )
        if settings.words:
            analysis = analysis.with_embedding(embed_picture(read_photo(path, WORDS.side), settings, weights))
    return Reading(
        Identity(digest or _digest(path), decoded.fingerprint, decoded.captured, decoded.orientation),
        encode_jpeg(decoded.pixels),
        analysis,
        (decoded.width, decoded.height),
        decoded.remark,
    )


def _read_clip(path: Path, settings: FeatureSettings | None, weights: Path | None, digest: str) -> Reading:
    sampled = SampledClip.read(path)
    analysis = sampled.analysis(settings, weights) if settings else None
    identity = Identity(
        digest, sampled.fingerprint, recording_time(path), 1, sampled.second, sampled.clip.length
    )
    return Reading(identity, encode_jpeg(sampled.picture(THUMBNAIL_SIDE)), analysis, sampled.clip.size)


class PhotoStore:
    """Gives the pictures and features of the photos under `root`, from the cache where it can.

    Any thread may use it. Its methods raise `PhotoError` for a photo that cannot be read.
    """

    def __init__(self, root: Path, cache: Cache, weights: Path | None = None) -> None:
        self.root = root.resolve()
        self.cache = cache
        self.weights = weights  # the folder with the networks' weights, if the user named one
        self.words = WordStore(cache, weights)
        self._borrowed: dict[str | None, bytes] = {}  # thumbnails by digest
        self._table: tuple[FeatureSettings, InstanceTable] | None = None
        self._lock = threading.Lock()

    def table(self, settings: FeatureSettings) -> InstanceTable:
        """Return this folder's instance table for these feature settings. Opening it reads the disk."""
        with self._lock:
            if self._table is None or self._table[0] != settings:
                name = f"{str(self.root)!a}/{settings.key}/{settings.words and WORDS.name}"
                self._table = settings, InstanceTable.of(settings, self.cache.table_folder(name))
            return self._table[1]

    def add_thumbnails(self, state: State) -> None:
        """Remember the pictures of borrowed photos, which came with a model and have no file."""
        self._borrowed.update({state.photos[key].digest: jpeg for key, jpeg in state.thumbnails.items()})

    def can_analyse(self, settings: FeatureSettings) -> bool:
        """Return whether these features need no network, or its weights are on disk."""
        needed = settings.feature_set.weights
        try:
            return needed is None or needed.find(self.weights) is not None
        except WeightsError:
            return False

    def identify(self, photo: Photo) -> Photo:
        """Return the photo with its `Identity` filled in, reading the file only if that is not known."""
        return self._recognise(photo) or self._read(photo, None, lambda path: read_file(path, None))[0]

    def recalled(
        self, photos: Sequence[Photo], settings: FeatureSettings, table: Container[str] = ()
    ) -> Iterator[Indexed]:
        """Yield those of the photos that the `table` or the cache has features for, reading no photo."""
        for known in self._recognised(photos):
            if (digest := str(known.digest)) in table:
                yield Indexed(known, digest, None)
            elif regions := self._cached_regions(digest, settings):
                yield Indexed(known, digest, regions)

    def index(self, photo: Photo, settings: FeatureSettings) -> Indexed:
        """Return a photo's features from the cache, or compute and cache them."""
        if found := next(self.recalled([photo], settings), None):
            return found
        if settings.words:
            plain = self.index(photo, settings.without_words)
            assert plain.regions is not None
            embedding, is_its_own = self._embedding(plain.photo, settings)
            digest = plain.digest if is_its_own else secrets.token_hex(16)  # a row that is never found again
            return Indexed(plain.photo, digest, replace(plain.regions, embedding=embedding))
        photo, analysis = self._analyse(photo, settings)
        return Indexed(photo, str(photo.digest), analysis.regions)

    def _cached_regions(self, digest: str, settings: FeatureSettings) -> Regions | None:
        stored = self.cache.get(f"{settings.key}/{digest}/regions", f"{settings.key}/{digest}/parts")
        if not (stored and settings.words):
            return regions_from_bytes(stored) if stored else None
        embedding = self.words.cached_photo(digest, settings)
        return None if embedding is None else replace(regions_from_bytes(stored), embedding=embedding)

    def try_index(self, photo: Photo, settings: FeatureSettings) -> Outcome:
        """Call `index`, but return a `PhotoError` or `WeightsError` instead of raising it."""
        try:
            return self.index(photo, settings)
        except WeightsError as error:  # the photos that are cached need none, so indexing goes on
            return error.with_traceback(None)
        except PhotoError as error:
            return PhotoError(photo.path, error.reason)

    def put(self, photo: Photo, settings: FeatureSettings, found: Reading, key: str) -> Indexed:
        """Cache a reading that was made elsewhere. `key` is the `file_key` from before it was made."""
        assert found.analysis is not None
        return Indexed(self._note(photo, settings, found, key), found.identity.digest, found.analysis.regions)

    def analysis(self, photo: Photo, settings: FeatureSettings) -> Analysis:
        """Return a photo's regions and parts from the cache, or compute and cache them."""
        known = self._recognise(photo)
        if not (known and (analysis := self._cached(known.digest, settings))):
            known, analysis = self._analyse(photo, settings.without_words)
        return analysis.with_embedding(self._embedding(known, settings)[0]) if settings.words else analysis

    def thumbnail(self, photo: Photo) -> Pixels:
        return _unpacked(photo, self._stored_jpeg(photo), THUMBNAIL_SIDE)

    def picture(self, photo: Photo, max_side: int | None) -> Pixels:
        """Decode a photo, or a clip's deciding moment. A `max_side` of None keeps the full size."""
        if photo.borrowed:
            return _unpacked(photo, self._stored_jpeg(photo), max_side or _LONGEST_JPEG)
        if _is_clip(path := self.root / photo.path):
            return read_moment(path, self.identify(photo).moment or 0, max_side)
        return read_photo(path, max_side)

    def known_picture(self, photo: Photo, max_side: int) -> Pixels:
        """Return `picture`, but raise `PhotoError` if the file no longer has the photo's digest.

        What is computed from the result can therefore be cached under that digest.
        """
        path, pixels = self.root / photo.path, self.picture(photo, max_side)
        if photo.digest != (borrowed_digest(self._stored_jpeg(photo)) if photo.borrowed else _digest(path)):
            raise PhotoError(photo.path, "it has changed since it was indexed")
        return pixels

    def kept_picture(self, photo: Photo, zoom: float = 0) -> bytes:
        """Return the JPEG that a model file keeps of a photo, or its thumbnail if the file has gone.

        With a `zoom`, the JPEG keeps that share of the original's size, within limits, and records that size,
        so that it can teach a detector.
        """
        if not photo.borrowed:
            with contextlib.suppress(PhotoError):
                size = self.size(photo) if zoom else None
                most = min(zoom, (MOST_KEPT_PIXELS / (size[0] + 1) / (size[1] + 1)) ** 0.5) if size else 0
                side = max(KEPT_SIDE, min(int(most * max(size or [0])), _LONGEST_JPEG))
                return encode_jpeg(self.picture(photo, side), _KEPT_QUALITY, size)
        return self._stored_jpeg(photo)

    def size(self, photo: Photo) -> tuple[int, int]:
        """Return the width and height of the original, turned upright."""
        if photo.borrowed:
            with contextlib.suppress(OSError):
                if size := original_size(self._stored_jpeg(photo)):
                    return size
            raise PhotoError(photo.path, "its model holds it too small to count in")
        if stored := photo.digest and self.cache.get(f"size/{photo.digest}"):
            width, height = json.loads(stored)
            return width, height
        return self._read(photo, None, lambda path: read_file(path, None))[1].size

    def remarks(self, photos: Iterable[Photo]) -> dict[str, str]:
        """Return, by path, a note on what was left out of each file that holds more than one picture.

        Only files that have already been read are covered.
        """
        keys = {
            p.path: f"remark/{p.digest}" for p in photos if p.digest and not p.path.lower().endswith(".jpg")
        }
        found = self.cache.get_small(list(keys.values()))
        return {path: found[key].decode() for path, key in keys.items() if key in found}

    def file_key(self, photo: Photo) -> str:
        """Return the cache key of a file's `Identity`, which changes whenever the file does.

        The key begins with a version number, which is raised when other facts are recorded about a file.
        """
        path = self.root / photo.path
        try:
            return _file_key(path, path.stat())
        except OSError as error:
            raise PhotoError(photo.path, failure_reason(error)) from error

    def _stored_jpeg(self, photo: Photo) -> bytes:
        if photo.borrowed:
            return self._borrowed.get(photo.digest, b"")
        known = self._recognise(photo)
        if known and (jpeg := self.cache.get(f"thumbnail/{known.digest}")):
            return jpeg
        return self._read(photo, None, lambda path: read_file(path, None))[1].thumbnail

    def _recognise(self, photo: Photo) -> Photo | None:
        return next(self._recognised([photo]), None)

    def _recognised(self, photos: Sequence[Photo]) -> Iterator[Photo]:
        """Yield the photos whose identity they or the cache already hold, without reading a file."""
        asked = {}
        for photo in photos:
            if photo.digest is not None:
                yield photo
                continue
            with contextlib.suppress(OSError):
                status = (path := self.root / photo.path).stat()
                asked[_file_key(path, status)] = _as_it_is(photo, status)
        known = self.cache.get_small(list(asked)) if asked else {}
        yield from (replace(photo, **json.loads(known[key])) for key, photo in asked.items() if key in known)

    def _cached(self, digest: str | None, settings: FeatureSettings) -> Analysis | None:
        regions, parts = (self.cache.get(f"{settings.key}/{digest}/{name}") for name in ("regions", "parts"))
        return Analysis(regions_from_bytes(regions), parts_from_bytes(parts)) if regions and parts else None

    def _analyse(self, photo: Photo, settings: FeatureSettings) -> tuple[Photo, Analysis]:
        if photo.borrowed:
            picture = self.picture(photo, settings.feature_set.side)
            digest = borrowed_digest(self._stored_jpeg(photo))
            analysis = _analyse(picture, settings, self.weights, self._cached(digest, settings.uncut))
            if photo.sighting and analysis.regions.cells:
                with contextlib.suppress(ValueError):
                    analysis = analysis.with_sighting(sighting_from_bytes(photo.sighting))
            self.cache.put(analysis_entries(digest, settings, analysis))
            return photo, analysis
        cached = None

        def read(path: Path) -> Reading:
            nonlocal cached
            digest = _digest(path)
            cached = self._cached(digest, settings)  # of a photo that was moved or copied
            if cached:
                return read_file(path, None, digest=digest)
            uncut = self._cached(digest, settings.uncut)
            return read_file(path, settings, self.weights, digest, uncut)

        photo, found = self._read(photo, settings, read)
        result = cached or found.analysis
        assert result is not None
        return photo, result

    def _embedding(self, known: Photo, settings: FeatureSettings) -> tuple[Floats, bool]:
        """Return a photo's embedding for words, and whether the file was still the `known` one."""
        if (found := self.words.cached_photo(known.digest, settings)) is None:
            if (found := self.words.cached_photo(known.digest, settings.uncut)) is None:
                WORDS.load(self.words.folder)  # without it, reading the photo is in vain
            path = self.root / known.path
            digest = borrowed_digest(self._stored_jpeg(known)) if known.borrowed else _digest(path)
            picture = self.picture(known, WORDS.side)
            if found is None or not features.is_uncut(picture, settings):
                found = embed_picture(picture, settings, self.words.folder)
            if known.borrowed or digest == _digest(path):  # else it was replaced meanwhile
                self.cache.put(embedding_entries(digest, settings, found))
                return found, digest == known.digest
            return found, False
        return found, True

    def _read(
        self, photo: Photo, settings: FeatureSettings | None, read: Callable[[Path], Reading]
    ) -> tuple[Photo, Reading]:
        """Call `read` on a photo's file and cache the result, trying again if the file changed meanwhile.

        Reading opens a file several times, so the results would not match if it was replaced in between.
        """
        for _ in range(MOST_READINGS):
            key = self.file_key(photo)
            try:
                found = read(self.root / photo.path)
            except PhotoError:
                if key == self.file_key(photo):
                    raise
                continue
            if key == self.file_key(photo):
                return self._note(photo, settings, found, key), found
        raise PhotoError(photo.path, KEEPS_CHANGING)

    def _note(self, photo: Photo, settings: FeatureSettings | None, found: Reading, key: str) -> Photo:
        """Cache a reading, and return the photo with its identity filled in."""
        facts, digest = asdict(found.identity), found.identity.digest
        entries = {key: json.dumps(facts).encode(), f"thumbnail/{digest}": found.thumbnail}
        entries[f"size/{digest}"] = json.dumps(found.size).encode()
        if found.remark:
            entries[f"remark/{digest}"] = found.remark.encode()
        if settings and found.analysis:
            entries |= analysis_entries(digest, settings, found.analysis)
        self.cache.put(entries)
        with contextlib.suppress(OSError):
            photo = _as_it_is(photo, (self.root / photo.path).stat())
        return replace(photo, **facts)


def analysis_entries(digest: str, settings: FeatureSettings, analysis: Analysis) -> dict[str, bytes]:
    """Return the cache entries that hold the analysis of the photo with this digest."""
    prefix = f"{settings.key}/{digest}"
    return {
        f"{prefix}/regions": regions_to_bytes(analysis.regions),
        f"{prefix}/parts": parts_to_bytes(analysis.parts),
        **embedding_entries(digest, settings, analysis.regions.embedding),
    }


def borrowed_digest(thumbnail: bytes) -> str:
    """Return the digest of a picture that came with a model file.

    Its prefix keeps it apart from the digests of files, so someone else's model can never supply the cached
    features of a real photo.
    """
    return "borrowed-" + hashlib.sha256(thumbnail).hexdigest()[:32]


def _unpacked(photo: Photo, jpeg: bytes, max_side: int) -> Pixels:
    try:
        return decode_jpeg(jpeg, max_side)
    except Exception as error:  # a borrowed picture comes from someone else's file
        raise PhotoError(photo.path, failure_reason(error)) from error


def _is_clip(path: Path) -> bool:
    try:
        return is_clip(path)
    except OSError as error:
        raise PhotoError(str(path), failure_reason(error)) from error


def _digest(path: Path) -> str:
    """Hash a file's contents.

    The digest names entries of a shared cache, so it is taken from the file and never from a project.
    """
    try:
        with path.open("rb") as file:
            if reason := refusal_by_name(path):
                raise PhotoError(str(path), reason)
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except PhotoError:
        raise
    except OSError as error:
        raise PhotoError(str(path), failure_reason(error)) from error


def _analyse(
    picture: Pixels, settings: FeatureSettings, folder: Path | None, uncut: Analysis | None
) -> Analysis:
    if uncut and features.is_uncut(picture, settings):
        return uncut
    return features.analyse(picture, settings, settings.feature_set.network(folder))


def _file_key(path: Path, status: os.stat_result) -> str:
    return f"file-2/{str(path)!a}/{status.st_size}/{status.st_mtime_ns}/{last_change(status)}"


def _as_it_is(photo: Photo, status: os.stat_result) -> Photo:
    """Return the photo with the size and time of the file now at its path.

    That may be another file of the same name, from another memory card.
    """
    if status.st_size == photo.size and photo.modified in (status.st_mtime_ns, last_change(status)):
        return photo
    return replace(photo, size=status.st_size, modified=status.st_mtime_ns)
