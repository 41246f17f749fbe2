import struct
import sys
import threading
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from milstudio import read_photo
from milstudio.errors import InputError, PhotoError
from milstudio.media.budget import Budget
from milstudio.media.reader import decode_photo
from tests.support.photos import save, scene

PICTURE = scene("red", 0, at=(0.25, 0.3))


def apart(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def reason(path):
    with pytest.raises(PhotoError) as caught:
        read_photo(path)
    return caught.value.reason


def png(header, *chunks):
    parts = [(b"IHDR", struct.pack(">IIBBBBB", *header, 0, 0, 0)), *chunks, (b"IEND", b"")]
    framed = (struct.pack(">I", len(d)) + k + d + struct.pack(">I", zlib.crc32(k + d)) for k, d in parts)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    path = tmp_path / f"a.{suffix}"
    save(path, PICTURE, orientation, **({"compression": "jpeg"} if suffix == "tif" else {}))
    assert apart(read_photo(path), PICTURE) < 4
    small = decode_photo(path)
    assert (read_photo(path, 48).shape, small.width, small.height) == ((32, 48, 3), 96, 64)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF"])
def test_formats_are_read_by_content(tmp_path, kind):
    Image.fromarray(PICTURE).save(tmp_path / "a.JPG", kind)
    assert apart(read_photo(tmp_path / "a.JPG"), PICTURE) < 5


@pytest.mark.parametrize(("dtype", "suffix"), [("<u2", "png"), ("<u2", "tif"), (">u2", "tif")])
@pytest.mark.parametrize("top", [4095, 65535])
def test_deep_grey_gives_a_full_ramp(tmp_path, dtype, suffix, top):
    Image.fromarray(np.tile(np.linspace(0, top, 256), (4, 1)).astype(dtype)).save(tmp_path / f"a.{suffix}")
    assert np.abs(read_photo(tmp_path / f"a.{suffix}")[0, :, 0] - np.arange(256)).max() <= 1


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("L", "jpg"), ("P", "png"), ("1", "png")])
def test_other_modes_show_their_colours(tmp_path, mode, suffix):
    image = Image.fromarray(PICTURE).convert(mode)
    image.save(tmp_path / f"a.{suffix}", quality=95)
    assert apart(read_photo(tmp_path / f"a.{suffix}"), np.asarray(image.convert("RGB"))) < 2


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_shows_white_also_across_bands(tmp_path, mode):
    image = Image.new("RGBA", (2001, 1500), (0, 0, 0, 255))
    image.paste((0, 0, 0, 0), (0, 750, 2001, 1500))
    image.convert(mode).save(tmp_path / "a.png", compress_level=1)
    pixels = read_photo(tmp_path / "a.png")
    assert pixels.shape == (192, 256, 3)
    assert pixels[:93].max() == 0
    assert pixels[99:].min() == 255


@pytest.mark.parametrize(
    ("depth", "colour", "row", "clear"),
    [(4, 0, b"\x50", b"\0\5"), (16, 2, b"\x55\x01" * 3 + bytes(6), b"\x55\x01" * 3)],
)
def test_a_transparent_colour_is_found_at_any_depth(tmp_path, depth, colour, row, clear):
    data = png((2, 1, depth, colour), (b"tRNS", clear), (b"IDAT", zlib.compress(b"\0" + row)))
    (tmp_path / "a.png").write_bytes(data)
    assert read_photo(tmp_path / "a.png")[0, :, 0].tolist() == [255, 0]


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    assert apart(read_photo(save(tmp_path / "a.png", PICTURE, icc_profile=swapped)), PICTURE[..., ::-1]) < 1
    assert apart(read_photo(save(tmp_path / "b.png", PICTURE, icc_profile=b"nonsense")), PICTURE) == 0


@pytest.mark.parametrize("suffix", ["gif", "tif", "webp", "png", "mpo"])
def test_the_first_frame_is_read(tmp_path, suffix):
    first, second = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    assert np.abs(read_photo(tmp_path / f"a.{suffix}")[8, 8] - np.array([255, 0, 0])).max() < 8


def test_heic_is_read_with_its_extra(tmp_path):
    pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(PICTURE)).save(
        tmp_path / "a.heic", quality=90
    )
    assert apart(read_photo(tmp_path / "a.heic"), PICTURE) < 4


def test_raw_is_read_by_its_preview(tmp_path):
    pytest.importorskip("rawpy")
    tifffile = pytest.importorskip("tifffile")
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Test"), (272, "s", 0, "Camera"), (274, "H", 1, 6)]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(tmp_path / "a.dng") as file:
        preview = np.rot90(np.asarray(Image.fromarray(PICTURE).resize((384, 256))))
        file.write(preview, photometric="rgb", subfiletype=1, subifds=1, extratags=camera)
        file.write(np.zeros((384, 256), np.uint16), photometric="cfa", extratags=mosaic)
    assert apart(read_photo(tmp_path / "a.dng", 96), PICTURE) < 1


@pytest.mark.parametrize(
    ("name", "module", "command"), [("a.heic", "pillow_heif", "pillow-heif"), ("a.NEF", "rawpy", "rawpy")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module, command):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(64))
    assert reason(tmp_path / name).endswith(f"pip install {command}")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.png").write_bytes(png((20000, 15001, 8, 2), (b"IDAT", b"")))
    assert "limit of 300 megapixels" in reason(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "gif", "webp", "tif", "avif"])
def test_half_a_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PICTURE).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert ("cut short" if suffix in ("jpg", "png") else "the file is") in reason(path)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"\0\0\0\x18ftypmp42" + bytes(20), "video"),
        ("a.avi", b"RIFF\0\0\0\0AVI LIST", "video"),
        ("a.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a photo"),
    ],
)
def test_other_files_get_their_true_reason(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert expected in reason(tmp_path / name)


def test_a_missing_file_and_a_bad_size_are_our_errors(tmp_path):
    assert "no such file" in reason(tmp_path / "a.jpg")
    with pytest.raises(InputError):
        read_photo(tmp_path / "a.jpg", 0)


@pytest.mark.parametrize(
    ("size", "shape"), [((1, 1), (1, 1)), ((20000, 50), (1, 256)), ((50, 20000), (256, 1))]
)
def test_odd_sizes_keep_a_pixel(tmp_path, size, shape):
    Image.new("RGB", size).save(tmp_path / "a.jpg")
    assert read_photo(tmp_path / "a.jpg").shape == (*shape, 3)
    assert read_photo(tmp_path / "a.jpg", None).shape == (*size[::-1], 3)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_metadata_leaves_the_fingerprint_alone(tmp_path, suffix):
    plain = decode_photo(save(tmp_path / f"a.{suffix}", PICTURE))
    dated = decode_photo(save(tmp_path / f"b.{suffix}", PICTURE, captured="2024:05:06 07:08:09"))
    other = decode_photo(save(tmp_path / f"c.{suffix}", scene("red", 1)))
    assert plain.fingerprint == dated.fingerprint != other.fingerprint
    assert (plain.captured, dated.captured) == (None, "2024-05-06T07:08:09")


def test_a_share_above_the_budget_runs_alone():
    budget, order = Budget(10), []

    def large():
        with budget.share(99):
            order.append("large")

    thread = threading.Thread(target=large)
    with budget.share(4), budget.share(5):
        thread.start()
        thread.join(0.05)
        order.append("small")
    thread.join()
    assert order == ["small", "large"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_pillows_pixel_guard_is_neither_changed_nor_in_the_way(tmp_path, monkeypatch, suffix):
    save(tmp_path / f"a.{suffix}", PICTURE)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert read_photo(tmp_path / f"a.{suffix}").shape == PICTURE.shape
    assert Image.MAX_IMAGE_PIXELS == 1000
