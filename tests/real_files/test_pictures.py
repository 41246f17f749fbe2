"""Odd pictures are shown whole and true, and the scan accounts for every file."""

import io
import shutil
import struct
import sys

import numpy as np
import pytest
import tifffile
import yaml
from PIL import ExifTags, Image

from milstudio import Collection, read_photo
from milstudio.media import decode_photo
from tests.support.commands import run, table
from tests.support.dng import save_dng
from tests.support.photos import collection, save, scene
from tests.support.survey import animal_clip

RGB = scene("red", 0)
GREY = RGB.mean(axis=2, dtype=np.float32) / 255


def likeness(path, wanted=GREY):
    shown = read_photo(path, None).mean(axis=2)[:, 32:]
    return np.corrcoef(shown.ravel(), wanted[:, 32:].ravel())[0, 1] * (len(np.unique(shown)) > 60)


@pytest.mark.parametrize(
    ("values", "gap"),
    [
        (120 + 15 * GREY, -9999),
        (0.6 * GREY, -10000),
        ((60 + 220 * GREY).astype("i2"), -32768),
        ((400 * GREY).astype("u2"), 65535),
    ],
)
def test_a_geotiffs_gaps_do_not_decide_its_levels(tmp_path, values, gap):
    values[:, :30] = gap
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(42113, "s", 0, str(gap))], metadata=None)
    assert likeness(tmp_path / "a.tif") > 0.99


@pytest.mark.parametrize("count", [3, 5])
def test_the_alpha_of_deep_bands_is_no_channel(tmp_path, count):
    bands = np.dstack([*[GREY * 9000] * count, np.full_like(GREY, 65535)]).astype("u2")
    bands[:, :30] = 0
    extras = [0] * (count - 1) + [2]
    tifffile.imwrite(
        tmp_path / "a.tif",
        bands,
        photometric="minisblack",
        planarconfig="contig",
        extrasamples=extras,
        metadata=None,
    )
    assert likeness(tmp_path / "a.tif") > 0.99


def test_a_tiff_compressed_with_webp_is_read(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, compression="webp", compressionargs={"lossless": True})
    assert np.array_equal(read_photo(tmp_path / "a.tif", None), RGB)


@pytest.mark.parametrize("first", [{"subfiletype": 1}, {"subfiletype": 1, "subifds": 1}, {}])
def test_a_thumbnail_on_the_first_page_is_passed_over(tmp_path, first):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[::8, ::8], metadata=None, **first)
        file.write(RGB, metadata=None)
    assert np.array_equal(read_photo(tmp_path / "a.tif", None), RGB)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"axes": "ZYX"}},
        {"metadata": None},
        {"ome": True, "metadata": {"axes": "ZYX"}},
    ],
)
def test_a_z_stack_is_projected_with_a_note(tmp_path, options):
    stack = np.stack([100 + 3000 * weight * GREY for weight in (0, 0.1, 0.5, 1, 0.5, 0.1, 0)]).astype("u2")
    tifffile.imwrite(tmp_path / "a.tif", stack, **options)
    assert likeness(tmp_path / "a.tif") > 0.99
    assert (
        "in 1 file, the slices of a z-stack are projected"
        in run("index", tmp_path, "--features", "classic").err.splitlines()[-1]
    )


@pytest.mark.parametrize("name", ["a.gif", "a.tif"])
def test_further_frames_and_pages_are_said_to_be_left_out(tmp_path, name):
    Image.fromarray(RGB).save(tmp_path / name, save_all=True, append_images=[Image.fromarray(255 - RGB)])
    assert "only the first of several" in decode_photo(tmp_path / name).remark


def test_a_raw_file_with_a_small_preview_is_developed_at_the_sensors_size(tmp_path):
    pytest.importorskip("rawpy")
    file = save_dng(tmp_path / "a.dng", np.asarray(Image.fromarray(RGB).resize((96, 64))))
    decoded = decode_photo(file)
    assert (decoded.width, decoded.height, decoded.pixels.shape[1]) == (384, 256, 256)
    assert read_photo(file, None).shape == (256, 384, 3)


def _with_flir_block(seconds, milliseconds, west):
    info = bytearray(0x400)
    struct.pack_into("<H", info, 0, 2)
    struct.pack_into("<IIh", info, 0x384, seconds, milliseconds, west)
    head = (b"FFF\0" + bytes(16) + struct.pack(">3I", 100, 64, 1)).ljust(64, b"\0")
    block = (
        b"FLIR\0\x01\0\0"
        + head
        + struct.pack(">2H4I", 0x20, 1, 100, 1, 96, len(info)).ljust(32, b"\0")
        + info
    )
    Image.fromarray(RGB).save(jpeg := io.BytesIO(), "JPEG")
    return b"\xff\xd8\xff\xe1" + struct.pack(">H", len(block) + 2) + block + jpeg.getvalue()[2:]


def test_times_are_kept_wherever_they_stand(tmp_path):
    root, tag = collection(tmp_path / "photos", ("red", "blue"), 2), ExifTags.Base
    (root / "flir.jpg").write_bytes(_with_flir_block(1714545000, 250, -120))
    save(
        root / "xmp.jpg",
        RGB,
        xmp=b'<x:xmpmeta><rdf:Description xmp:CreateDate="2024-05-01T06:30:00-04:00"/></x:xmpmeta>',
    )
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {tag.DateTimeDigitized: "2024:05:01 06:30:00", tag.SubsecTimeDigitized: "07"}
    )
    Image.fromarray(RGB).save(root / "created.jpg", exif=exif)
    save(root / "plain.jpg", RGB, captured="2024:05:01 06:30:01")
    run("export", root, "--features", "classic", "--csv", tmp_path / "a.csv")
    rows = table((tmp_path / "a.csv").read_text())
    assert [rows[f"{name}.jpg"]["captured"] for name in ("flir", "xmp", "created")] == [
        "2024-05-01T08:30:00.250000+02:00",
        "2024-05-01T06:30:00-04:00",
        "2024-05-01T06:30:00.070000",
    ]
    run(
        "export", root, "--features", "classic", "--visits", tmp_path / "visits.csv"
    )  # which compares them all


def test_a_yolo_dataset_holds_real_jpegs_and_no_empty_side(tmp_path):
    heif = pytest.importorskip("pillow_heif")
    root = collection(tmp_path / "photos", ("red", "blue"), 3)
    heif.from_pillow(Image.fromarray(scene("red", 9))).save(root / "red/phone.jpg")
    run("export", root, "--features", "classic", "--yolo", out := tmp_path / "out", "--split", "100,0")
    pictures = list((out / yaml.safe_load((out / "data.yaml").read_text())["val"]).iterdir())
    assert len(pictures) == 7
    assert all(path.read_bytes().startswith(b"\xff\xd8") for path in pictures)


def test_backups_are_left_out_and_counted(tmp_path):
    root = collection(tmp_path / "photos", ("red", "blue"), 2)
    for ending in ("_original", ".bak", "~"):
        shutil.copy(root / "red/0.jpg", root / f"red/0.jpg{ending}")
    outcome = run("export", root, "--features", "classic", "--csv", tmp_path / "a.csv")
    assert outcome.err.splitlines()[-1] == "exported 4 rows; left out 3 files as an editor's backup"


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_photos_that_are_elsewhere_are_named_with_their_cause(tmp_path):
    root = collection(tmp_path / "photos", ("red", "blue"), 2)
    (root / "red/linked.jpg").symlink_to(tmp_path / "gone.jpg")
    (root / "badger").symlink_to(tmp_path / "gone")
    (root / "red/.offloaded.jpg.icloud").write_bytes(b"bplist00")
    (root / "red/pointer.jpg").write_text("version https://git-lfs.github.com/spec/v1\n")
    photos = Collection(root, features="classic")
    photos.index()
    causes = {
        "red/linked.jpg": "link",
        "badger": "link",
        "red/offloaded.jpg": "iCloud",
        "red/pointer.jpg": "Git LFS",
    }
    assert {path: causes[path] in reason for path, reason in photos.skipped.items()} == dict.fromkeys(
        causes, True
    )
    assert run("train", root, "--features", "classic", "-o", tmp_path / "m").err.endswith(
        "left out 4 files that cannot be read\n"
    )


def test_a_clip_under_another_suffix_is_known_by_its_content(tmp_path):
    animal_clip(tmp_path / "a.avi", 0, "red")
    (tmp_path / "a.avi").rename(tmp_path / "TIMEL0001.TLS")
    photos = Collection(tmp_path, {}, "classic")
    assert photos.index() == 1
    assert photos.state.own_photos()[0].length


def test_masks_are_not_learned_but_a_class_called_mask_is(tmp_path):
    for part, name in (("train", "good"), ("test", "good"), ("test", "crack"), ("test", "mask")):
        (folder := tmp_path / part / name).mkdir(parents=True)
        Image.fromarray(scene("red", len(part + name))).save(folder / "000.png")
    (tmp_path / "ground_truth/crack").mkdir(parents=True)
    Image.fromarray(GREY > 0.5).save(tmp_path / "ground_truth/crack/000_mask.png")
    photos = Collection(tmp_path, features="classic")
    assert sorted(photos.labels.values()) == ["crack", "good", "good", "mask"]
    assert list(photos.left_out.not_photos) == ["ground_truth/crack/000_mask.png"]
