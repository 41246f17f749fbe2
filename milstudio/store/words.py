"""The embeddings of photos and texts, through the cache. They are kept apart from the other features."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features import TEXTS, WORDS, FeatureSettings
from milstudio.store.cache import Cache

_REMEMBERED = 2048  # texts kept in memory, since every fit asks for each class's


class WordStore:
    """Gives the embeddings of texts, and those of photos that are cached. Any thread may use it.

    The text network is loaded only for a text that the cache lacks, which may raise `WeightsError`.
    """

    def __init__(self, cache: Cache, folder: Path | None) -> None:
        self.folder = folder  # with the weights, if the user named one
        self._cache = cache
        self.text = functools.lru_cache(maxsize=_REMEMBERED)(self._text)

    def cached_photo(self, digest: str | None, settings: FeatureSettings) -> Floats | None:
        """Return the cached embedding of the photo with this digest, or None."""
        return _from_bytes(self._cache.get(_photo_key(digest, settings)))

    def _text(self, text: str) -> Floats:
        key = f"{WORDS.name}/text/{hashlib.sha256(ascii(text).encode()).hexdigest()[:32]}"
        if (found := _from_bytes(self._cache.get(key))) is None:
            found = TEXTS.load(self.folder)(text).astype(np.float16)
            self._cache.put({key: _to_bytes(found)})
        return found


def embed_picture(picture: Pixels, settings: FeatureSettings, folder: Path | None) -> Floats:
    """Return the embedding of a picture that was read at `WORDS.side`, leaving out its margin."""
    tower = WORDS.load(folder)
    return tower(features.without_margin(picture, features.margin_of(picture, settings))).astype(np.float16)


def embedding_entries(digest: str, settings: FeatureSettings, embedding: Floats | None) -> dict[str, bytes]:
    """Return the cache entry that holds a photo's embedding, or no entry if it has none."""
    return {} if embedding is None else {_photo_key(digest, settings): _to_bytes(embedding)}


def _photo_key(digest: str | None, settings: FeatureSettings) -> str:
    return f"{WORDS.name}-{settings.margin_key}/{digest}"


def _to_bytes(embedding: Floats) -> bytes:
    return embedding.astype("<f2").tobytes()


def _from_bytes(stored: bytes | None) -> Floats | None:
    return np.frombuffer(stored, "<f2") if stored else None
