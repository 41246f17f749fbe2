import contextlib
import itertools

import pytest

from milstudio.errors import PhotoError
from milstudio.features import FeatureSettings
from milstudio.project import Photo
from milstudio.store import Cache, PhotoStore
from milstudio.store import photos as store
from tests.support.photos import save, scene

PHOTO, CLASSIC = Photo(1, "a.jpg", 1, 1), FeatureSettings("classic")


@pytest.fixture
def photos(tmp_path):
    save(tmp_path / "a.jpg", scene("red", 0))
    with contextlib.closing(Cache(tmp_path)) as cache:
        yield PhotoStore(tmp_path, cache)


def replace_after_decoding(monkeypatch, seeds):
    def decode(path, real=store.decode_photo):
        decoded = real(path)
        if (seed := next(seeds, None)) is not None:
            save(path, scene("blue", seed, at=(0.5, 0.5)))
        return decoded

    monkeypatch.setattr(store, "decode_photo", decode)


@pytest.mark.parametrize("analyse", [False, True])
def test_a_photo_that_is_replaced_while_it_is_read_is_read_again(photos, monkeypatch, analyse):
    replace_after_decoding(monkeypatch, iter([0]))
    known = photos.index(PHOTO, CLASSIC).photo if analyse else photos.identify(PHOTO)
    fresh = store.read_file(photos.root / "a.jpg", None).identity
    assert (known.digest, known.fingerprint) == (fresh.digest, fresh.fingerprint)
    assert photos.thumbnail(PHOTO)[32, 48].argmax() == 2


def test_a_photo_that_keeps_changing_is_skipped(photos, monkeypatch):
    replace_after_decoding(monkeypatch, itertools.count())
    with pytest.raises(PhotoError, match="kept changing"):
        photos.identify(PHOTO)
