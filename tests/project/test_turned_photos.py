"""The decoders of HEIC and TIFF turn the pixels themselves. Labels and marks must follow all the same."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

from milstudio.media import decode_photo, fingerprint_parts
from milstudio.project import Change, Object, Photo, State, edits, identity
from milstudio.project.listing import File
from tests.support.photos import scene

PIXELS = scene("red", 0, at=(0.25, 0.3))


def read(tmp_path, kind, orientation, photo):
    path = tmp_path / "a"
    if kind == "heic":
        exif = Image.Exif()
        exif[274] = orientation
        heif = pytest.importorskip("pillow_heif").from_bytes("RGB", (96, 64), PIXELS.tobytes())
        heif.save(path, exif=exif.tobytes())
    else:
        values = PIXELS if kind == "tiff" else PIXELS.astype(np.uint16) * 257
        tifffile.imwrite(path, values, photometric="rgb", extratags=[(274, "H", 1, orientation)])
    found = decode_photo(path)
    facts = {"digest": str(photo.id), "fingerprint": found.fingerprint, "orientation": found.orientation}
    return replace(photo, **facts), found.pixels


def edited(tmp_path, kind, before, orientation, mark):
    state = State()
    state.apply(Change(photos={1: before}))
    state.apply(edits.label_with_new_class(state, [1], "fox"))
    state.apply(Change(objects={1: (mark,)}))
    state.apply(identity.reconcile(state, [File("a", 2, 2)]))
    photo, pixels = read(tmp_path, kind, orientation, state.photos[2])
    state.apply(identity.record_identities(state, [photo]))
    state.apply(identity.reunite(state))
    assert ([photo.id for photo in state.own_photos()], list(state.labels)) == ([1], [1])
    return state.objects[1][0], pixels


@pytest.mark.parametrize("kind", ["tiff", "deep tiff", "heic"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_label_and_mark_follow_a_turn(tmp_path, kind, orientation):
    before = read(tmp_path, kind, 1, Photo(1, "a", 1, 1))[0]
    mark, pixels = edited(tmp_path, kind, before, orientation, Object(1, 0.25, 0.3, True))
    red, green, _ = pixels[int(mark.y * pixels.shape[0]), int(mark.x * pixels.shape[1])]
    assert red > 180 > 80 > green


def test_a_turned_photo_of_an_older_project_keeps_its_label_and_mark(tmp_path):
    now, mark = read(tmp_path, "tiff", 6, Photo(1, "a", 1, 1))[0], Object(1, 0.7, 0.25, True)
    older = replace(now, fingerprint=fingerprint_parts(now.fingerprint)[-1], orientation=1)
    assert edited(tmp_path, "tiff", older, 6, mark)[0] == mark
