"""Only real copies are listed, whatever the files are called."""

import hashlib

import pytest
from PIL import Image

from milstudio import Collection
from milstudio.features import FeatureSettings
from milstudio.review import duplicates
from tests.support.photos import noisy, save, woodland

NAMES = {
    "time": lambda number: f"2024-05-06_{number:02}h{number * 7 % 60:02}m00s",
    "hash": lambda number: hashlib.sha256(bytes([number])).hexdigest()[:12],
}


def listed(root):
    photos = Collection(root, features="classic")
    dataset = photos.indexed_with(FeatureSettings("classic"))
    sets = duplicates(dataset, photos.store, list(dataset.frames))
    return sorted(sorted(dataset.state.photos[key].path for key in keys) for keys in sets)


def with_speck(pixels):
    pixels[100:105, 200:205] = 255
    return pixels


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("naming", NAMES)
def test_a_fixed_camera_s_frames_are_no_copies(tmp_path, naming, suffix):
    for number in range(16):
        pixels = with_speck(woodland()) if number % 2 else woodland()
        save(tmp_path / f"{NAMES[naming](number)}.{suffix}", noisy(pixels, number))
    assert listed(tmp_path) == []


@pytest.mark.parametrize("name", ["other.jpg", "other.png"])
def test_a_small_object_sets_apart_two_pictures_without_noise(tmp_path, name):
    save(tmp_path / "scene.jpg", woodland())
    save(tmp_path / name, with_speck(woodland()))
    assert listed(tmp_path) == []


def test_each_copy_is_listed_with_the_still_frame_that_it_was_made_from(tmp_path):
    for number in range(20):
        save(tmp_path / f"IMG_{number}.jpg", noisy(woodland(), number))
    copies = {
        3: ("IMG_30.jpg", (320, 240), 50),
        5: ("IMG_50.jpg", (320, 240), 98),
        7: ("IMG_70.jpg", (160, 120), 85),
        9: ("IMG_90.webp", (320, 240), 90),
    }
    for number, (name, size, quality) in copies.items():
        with Image.open(tmp_path / f"IMG_{number}.jpg") as frame:
            frame.resize(size).save(tmp_path / name, quality=quality)
    assert listed(tmp_path) == [[f"IMG_{number}.jpg", copy[0]] for number, copy in copies.items()]


def test_a_picture_s_copies_of_several_qualities_and_sizes_are_one_set(tmp_path):
    save(tmp_path / "other.jpg", woodland(1))
    with Image.open(save(tmp_path / "0.jpg", noisy(woodland(), 0))) as original:
        for quality in (40, 75, 92):
            original.save(tmp_path / f"{quality}.jpg", quality=quality)
        for quality in (50, 85):
            original.reduce(2).save(tmp_path / f"{quality}.jpg", quality=quality)
    assert listed(tmp_path) == [[f"{quality}.jpg" for quality in (0, 40, 50, 75, 85, 92)]]


def test_a_small_copy_does_not_join_two_pictures_that_differ(tmp_path):
    save(tmp_path / "other.jpg", with_speck(woodland()))
    with Image.open(save(tmp_path / "scene.jpg", woodland())) as scene:
        scene.reduce(8).save(tmp_path / "small.png")
    assert listed(tmp_path) == [["scene.jpg", "small.png"]]
