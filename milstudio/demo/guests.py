"""Pictures from outside the project that join a lecture: files, pasted pictures and camera frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from milstudio import features
from milstudio.arrays import Pixels
from milstudio.errors import InputError, PhotoError
from milstudio.features import WORDS, Analysis, FeatureSettings
from milstudio.files import folder_names, write_atomically
from milstudio.media import KEPT_SIDE, decode_jpeg, encode_jpeg
from milstudio.parallel import parallel_map
from milstudio.project import Photo, scan
from milstudio.store import PhotoStore, borrowed_digest
from milstudio.store.words import embed_picture

MOST_GUESTS = 30  # pictures that are read of one addition


@dataclass(frozen=True, eq=False)
class Guest:
    """One analysed picture from outside the project, which a lecture can teach or classify."""

    photo: Photo  # its id is 0; a cast gives its own copy a real one
    analysis: Analysis
    jpeg: bytes | None = None  # the picture itself, if it has no file and lives in memory alone


class Addition:
    """A batch of pictures that the user gave to one class of a lecture, as files, folders, pixels or JPEGs.

    It keeps its sources, so that they can be analysed again with other features, and are not lost if they
    cannot be analysed.
    """

    def __init__(self, name: str, sources: Sequence[Path | Pixels | bytes]) -> None:
        self.name = name
        self.in_memory = sum(not isinstance(source, Path) for source in sources)  # pictures without a file
        # Those come first, so that the limit on guests never drops a picture that exists nowhere else.
        self._sources: Sequence[Path | Pixels | bytes] = sorted(sources, key=lambda s: isinstance(s, Path))
        self._guests: dict[FeatureSettings, list[Guest]] = {}

    def guests(self, store: PhotoStore, settings: FeatureSettings) -> list[Guest]:
        """Return the pictures as guests, analysing them once for each choice of features.

        Call it from a job. It may raise `WeightsError`.
        """
        if settings not in self._guests:
            self._guests[settings] = read_guests(self._encoded(), store, settings)
        return self._guests[settings]

    def jpegs(self) -> list[bytes]:
        """Return the recorded and pasted pictures as JPEGs. Call it from a job, since it may encode them."""
        return [source for source in self._encoded() if isinstance(source, bytes)]

    def _encoded(self) -> list[Path | bytes]:
        """Return the sources, with pixels replaced by JPEGs for good, since a recording is large."""
        encoded = [source if isinstance(source, Path) else _jpeg_of(source) for source in self._sources]
        self._sources = encoded
        return encoded


def read_guests(
    sources: Sequence[Path | Pixels | bytes], store: PhotoStore, settings: FeatureSettings
) -> list[Guest]:
    """Analyse the first `MOST_GUESTS` pictures among some files, folders, pixels and JPEGs.

    Files that cannot be read are left out, and `InputError` is raised if no picture remains. It may also
    raise `WeightsError`.
    """

    def read(source: Path | Pixels | bytes) -> Guest | PhotoError:
        if not isinstance(source, Path):
            return guest_of(source, store, settings)
        try:
            photo = store.index(Photo(0, str(source.resolve()), 0, 0), settings).photo
            return Guest(photo, store.analysis(photo, settings))
        except PhotoError as error:
            return error

    single = [
        found
        for source in sources
        for found in (
            [source / entry.path for entry in scan(source).files]
            if isinstance(source, Path) and source.is_dir()
            else [source]
        )
    ]
    outcomes = list(parallel_map(read, single[:MOST_GUESTS]))
    if not (guests := [outcome for outcome in outcomes if isinstance(outcome, Guest)]):
        raise InputError(str(outcomes[0]) if outcomes else "There are no photos in what was given.")
    return guests


def guest_of(picture: Pixels | bytes, store: PhotoStore, settings: FeatureSettings) -> Guest:
    """Analyse a picture that is in memory. Nothing of it is written to disk, not even to the cache."""
    digest = borrowed_digest(jpeg := _jpeg_of(picture))
    return Guest(Photo(0, digest, 0, 0, digest, borrowed=True), _analyse(jpeg, store, settings), jpeg)


def _jpeg_of(picture: Pixels | bytes) -> bytes:
    if isinstance(picture, bytes):
        return picture
    if max(picture.shape[:2]) > KEPT_SIDE:
        picture = np.asarray(ImageOps.contain(Image.fromarray(picture), (KEPT_SIDE, KEPT_SIDE)))
    return encode_jpeg(picture)


def _analyse(jpeg: bytes, store: PhotoStore, settings: FeatureSettings) -> Analysis:
    network = settings.feature_set.network(store.weights)
    analysis = features.analyse(decode_jpeg(jpeg, settings.feature_set.side), settings, network)
    if not settings.words:
        return analysis
    return analysis.with_embedding(embed_picture(decode_jpeg(jpeg, WORDS.side), settings, store.words.folder))


def save_pictures(additions: Iterable[Addition], target: Path) -> int:
    """Write the recorded and pasted pictures as `target/<class>/<digest>.jpg`, and return their number.

    A file that is there already is left as it is, and counted too.
    """
    pictures = {(one.name, borrowed_digest(jpeg)[-12:]): jpeg for one in additions for jpeg in one.jpegs()}
    folders = folder_names({name for name, _ in pictures})
    for (name, stem), jpeg in pictures.items():
        if not (path := target / folders[name] / f"{stem}.jpg").exists():
            write_atomically(path, jpeg)
    return len(pictures)
