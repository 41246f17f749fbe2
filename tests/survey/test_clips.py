import contextlib
import struct
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milstudio import Collection
from milstudio.errors import PhotoError
from milstudio.media import Decoding, read_clip, read_moment, recording_time
from milstudio.store import SampledClip
from tests.support.commands import run, table
from tests.support.photos import files_in, woodland
from tests.support.survey import animal_clip, write_clip

WHEN = datetime(2023, 11, 18, 19, 18, 52)


def counting_frames(count):
    """Each is as bright as its number says."""
    return [np.full((48, 64, 3), 10 + 2 * step, np.uint8) for step in range(count)]


def number_of(pixels):
    return round((pixels.mean() - 9) / 2)


def patched(path, marker, offset, data):
    content = bytearray(path.read_bytes())
    at = content.index(marker) + offset
    content[at : at + len(data)] = data
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "MJPG"), ("ä b%d.mp4", "mp4v"), ("a.mov", "mp4v"), ("a.asf", "WMV2")]
)
def test_the_deciding_moment_shows_the_animal_and_can_be_read_again(tmp_path, name, codec):
    path = animal_clip(tmp_path / f"plain{name[-4:]}", 1, "ball", codec=codec).rename(tmp_path / name)
    sampled = SampledClip.read(path)
    assert (sampled.second, sampled.fixed, sampled.clip.size, sampled.clip.length) == (3, True, (320, 240), 6)
    assert np.array_equal(read_moment(path, 3, None), sampled.picture(320))


def test_a_long_clip_is_sampled_evenly_by_jumps(tmp_path):
    clip = read_clip(write_clip(tmp_path / "a.avi", counting_frames(96), rate=0.25), 32)
    assert [number_of(moment.pixels) for moment in clip.moments] == list(range(0, 96, 2))
    assert [moment.second for moment in clip.moments] == list(range(0, 384, 8))


def test_scrubbing_in_any_order_gives_the_frame_of_that_time(tmp_path):
    path = write_clip(tmp_path / "a.avi", counting_frames(100), rate=5)
    with contextlib.closing(Decoding()) as decoding:
        for wanted in (90, 3, 4, 4, 60, 59, 0, 99):
            second, pixels = decoding.moment(path, wanted / 5, None, keep=True)
            assert (number_of(pixels), second) == (wanted, pytest.approx(wanted / 5))
        with pytest.raises(PhotoError, match="ends before"):
            decoding.moment(path, 21, None)


def test_a_turned_clip_is_upright(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [woodland()] * 3, codec="mp4v")
    patched(path, b"tkhd", 44, struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0))
    clip = read_clip(path, 320)
    assert clip.size == (240, 320)
    assert np.abs(clip.moments[0].pixels - np.rot90(woodland(), -1).astype(float)).mean() < 8


def test_a_cut_clip_gives_what_is_there(tmp_path):
    path = write_clip(tmp_path / "a.avi", [woodland()] * 40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 8 < (clip := read_clip(path, 64)).length < 11
    assert len(clip.moments) >= 8


def test_a_moving_camera_is_no_fixed_one(tmp_path):
    assert not SampledClip.read(write_clip(tmp_path / "a.avi", [*map(woodland, range(6))])).fixed


def test_bad_clips_are_named_and_the_rest_goes_on(tmp_path):
    good = animal_clip(tmp_path / "good.avi", 1, "ball")
    write_clip(tmp_path / "long.avi", counting_frames(70), rate=0.1)
    cut = animal_clip(tmp_path / "cut.mp4", 1, "ball", codec="mp4v")
    cut.write_bytes(cut.read_bytes()[:9000])
    (tmp_path / "list.avi").write_text(f"ffconcat version 1.0\nfile {good.name}\n")
    photos = Collection(tmp_path, features="classic")
    assert photos.index() == 1
    assert "limit of 10 minutes" in photos.skipped["long.avi"]
    assert all("damaged" in photos.skipped[name] for name in ("cut.mp4", "list.avi"))


def test_a_decoder_that_dies_is_named_and_replaced(tmp_path, monkeypatch):
    path = animal_clip(tmp_path / "a.avi", 1, "ball")
    with contextlib.closing(Decoding()) as decoding:
        with monkeypatch.context() as patch, pytest.raises(PhotoError, match="crashed or hung"):
            patch.setattr("milstudio.media.clips.reader._PATIENCE", 0)
            decoding.sample(path, 64)
        assert len(decoding.sample(path, 64).moments) == 6


def test_capture_times_come_from_each_container(tmp_path):
    movie = write_clip(tmp_path / "a.mp4", counting_frames(3), codec="mp4v")
    asf = write_clip(tmp_path / "a.asf", counting_frames(3), codec="WMV2")
    avi = write_clip(tmp_path / "a.avi", counting_frames(3))
    assert [*map(recording_time, (movie, asf, avi))] == [None] * 3
    patched(movie, b"mvhd", 8, struct.pack(">I", int((WHEN - datetime(1904, 1, 1)).total_seconds())))
    ticks = int((WHEN - datetime(1601, 1, 1)).total_seconds()) * 10**7
    patched(asf, bytes.fromhex("a1dcab8c47a9cf11"), 48, struct.pack("<Q", ticks))
    patched(avi, b"JUNK", 8, b"IDIT\x1a\0\0\0SAT NOV 18 19:18:52 2023\n\0")
    assert [*map(recording_time, (movie, asf, avi))] == [WHEN.isoformat()] * 3


@given(st.sampled_from([b"", b"RIFF", b"\0\0\0\x40moov", b"RIFF....IDIT"]), st.binary(max_size=120))
def test_no_header_breaks_the_search_for_a_time(tmp_path_factory, start, rest):
    (path := tmp_path_factory.mktemp("clip") / "a").write_bytes(start + rest)
    assert (time := recording_time(path)) is None or datetime.fromisoformat(time).year >= 1990


def test_clips_go_through_every_export(tmp_path):
    root = tmp_path / "clips"
    for number, kind in enumerate(("ball", "box") * 2):
        animal_clip(root / kind / f"{number}.avi", 1, kind, at=number)
    photos = Collection(root, features="classic")
    for kind in ("csv", "bursts", "visits", "counts", "coco", "megadetector", "folders", "masks", "yolo"):
        tally = photos.export(**{kind: tmp_path / kind})
        assert (tally.written, tally.problems) == (4, []), kind
    assert photos.export(xmp=True).written == 4
    assert float(table((tmp_path / "csv").read_text())["box/3.avi"]["moment"]) == 3
    assert any(name.endswith("2.avi") for name in files_in(tmp_path / "folders"))
    photos.fit().save(tmp_path / "m")
    assert run("predict", tmp_path / "m", root).rows["ball/2.avi"]["label"] == "ball"
