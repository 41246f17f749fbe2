"""Files as trail cameras, microscopes and RAW converters write them."""

import io
import random
import struct
from datetime import datetime

import numpy as np
import pytest
import tifffile
from PIL import Image

from milstudio import read_photo
from milstudio.errors import PhotoError
from milstudio.media import decode_photo, raw, tiff
from tests.support.dng import save_dng
from tests.support.photos import save, scene

RGB = np.asarray(Image.fromarray(scene("red", 0, at=(0.25, 0.3)))).copy()
RGB[:4, :4], RGB[-4:, :4] = 255, 0
GREY = np.asarray(Image.fromarray(RGB).convert("L"))
GREYS = np.dstack([GREY] * 3)
JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}]
TRAILERS = [b"", bytes(5000), bytes(16) + random.Random(0).randbytes(9000), random.Random(1).randbytes(9000)]


def apart(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def jpeg(options):
    Image.fromarray(RGB).resize((400, 300)).save(buffer := io.BytesIO(), "JPEG", quality=92, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize("trailer", TRAILERS, ids=range(4))
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(tmp_path, options, trailer):
    whole, path = jpeg(options), tmp_path / "a.jpg"
    path.write_bytes(whole)
    expected = read_photo(path)
    path.write_bytes(whole[:-2] + trailer)
    assert apart(read_photo(path), expected) == 0
    last_part = max(whole.rfind(b"\xff\xda"), whole.rfind(b"\xff\xd0"))
    for end in (len(whole) // 2, last_part, *([len(whole) - 40] if trailer in TRAILERS[:2] else [])):
        path.write_bytes(whole[:end] + trailer[: 16 if any(trailer) else None])
        with pytest.raises(PhotoError):
            read_photo(path)


def hot(values):
    values = values.copy()
    values[9, 9] = values[30, 50] = 65535
    return values


DEEP, DEEP_RGB = GREY.astype(np.uint16), RGB.astype(np.uint16)
COLOUR = {"photometric": "rgb"}
TIFFS = {
    "12-bit colour": (DEEP_RGB * 16, COLOUR, RGB),
    "LZW": (DEEP_RGB * 16, {**COLOUR, "compression": "lzw", "predictor": True}, RGB),
    "16-bit colour": (DEEP_RGB * 257, COLOUR, RGB),
    "float colour": (RGB.astype(np.float32) / 255, COLOUR, RGB),
    "half floats": ((GREY / 255).astype(np.float16), {}, GREYS),
    "doubles": (GREY * 1e-4, {}, GREYS),
    "signed": ((GREY.astype(int) * 16 - 32768).astype(np.int16), {}, GREYS),
    "signed bytes": ((GREY.astype(int) - 128).astype(np.int8), {}, GREYS),
    "32 bits": (GREY.astype(np.uint32) << 24, {}, GREYS),
    "offset": (DEEP * 4 + 29000, {}, GREYS),
    "dim": (DEEP * 6, {}, GREYS),
    "planar": (np.moveaxis(DEEP_RGB * 16, 2, 0), {**COLOUR, "planarconfig": "separate"}, RGB),
    "planar bytes": (np.moveaxis(RGB, 2, 0), {**COLOUR, "planarconfig": "separate"}, RGB),
    "white is zero": (65535 - DEEP * 257, {"photometric": "miniswhite"}, GREYS),
    "big-endian BigTIFF": (RGB, {**COLOUR, "bigtiff": True, "byteorder": ">", "tile": (32, 32)}, RGB),
    "ImageJ channels": (np.moveaxis(RGB, 2, 0), {"imagej": True, "metadata": {"axes": "CYX"}}, RGB),
    "OME channels and depths": (
        np.stack([np.moveaxis(DEEP_RGB, 2, 0) * 9, np.zeros((3, 64, 96), np.uint16)], 1),
        {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}},
        RGB,
    ),
    "bare pages": (np.moveaxis(DEEP_RGB * 16, 2, 0), {"photometric": "minisblack", "metadata": None}, RGB),
    "frames": (np.stack([DEEP * 16, DEEP * 0]), {"imagej": True, "metadata": {"axes": "TYX"}}, GREYS),
    "hot pixels": (hot(DEEP * 4), {}, GREYS),
    "hot pixels in colour": (hot(DEEP_RGB * 16), COLOUR, RGB),
    "clear": (np.dstack([DEEP_RGB, DEEP * 0]), {**COLOUR, "extrasamples": ["unassalpha"]}, RGB * 0 + 255),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_a_scientific_tiff_gives_the_right_picture(tmp_path, kind):
    values, options, expected = TIFFS[kind]
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    assert apart(read_photo(tmp_path / "a.tif"), expected) < 1.5


def test_a_tiff_that_is_not_read_gets_its_true_reason(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a.tif", GREY.astype(np.complex64))
    with pytest.raises(PhotoError, match=r"this kind of TIFF .* is not supported"):
        read_photo(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "a.tif", DEEP_RGB, **COLOUR)
    (tmp_path / "b.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:20000])
    with pytest.raises(PhotoError, match="the file is"):
        read_photo(tmp_path / "b.tif")
    monkeypatch.setattr(tiff, "MOST_TIFF_BYTES", 1000)
    with pytest.raises(PhotoError, match="limit of"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "note",
    [
        b"\x01\xf1\x03\0".ljust(0x16, b"\0") + struct.pack("<6H", 9, 8, 7, 5, 6, 2021),
        b"RECONYXUF".ljust(0x3B, b"\0") + struct.pack("<5BH", 9, 8, 7, 6, 5, 2021),
        b"RECONYXH2".ljust(0x3E, b"\0") + struct.pack("<6H", 9, 8, 7, 6, 5, 2021),
    ],
    ids=["HyperFire", "UltraFire", "HyperFire 2"],
)
def test_a_reconyx_photo_has_the_time_of_its_maker_note(tmp_path, note):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x927C] = note
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    assert decode_photo(tmp_path / "a.jpg").captured == "2021-05-06T07:08:09"


@pytest.mark.parametrize("preview", [True, False])
def test_a_raw_file_has_its_own_time_and_needs_no_preview(tmp_path, preview):
    pytest.importorskip("rawpy")
    decoded = decode_photo(save_dng(tmp_path / "a.dng", RGB, preview, datetime(2022, 3, 4, 5, 6, 7)))
    assert decoded.captured == "2022-03-04T05:06:07"
    green = np.asarray(Image.fromarray(RGB[..., 1]).resize(decoded.pixels.shape[1::-1]))
    assert np.corrcoef(decoded.pixels[..., 1].ravel(), green.ravel())[0, 1] > 0.85


def test_the_time_of_a_raw_file_that_is_built_like_a_tiff_costs_no_decoding(tmp_path):
    path = save(tmp_path / "a.nef", RGB, captured="2022:03:04 05:06:07", format="TIFF")
    with path.open("rb") as file:
        assert raw.raw_time(file, path) == "2022-03-04T05:06:07"
