import tracemalloc
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from milstudio import Collection
from milstudio.arrays import unit_length
from milstudio.features.regions import Regions
from milstudio.features.sets import FeatureSettings
from milstudio.models.bursts.copies import TURNS, find_copies, turned
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.bursts.stored import Bursts
from milstudio.models.dataset import Dataset
from milstudio.models.predictions.table import Batch, Predictions
from milstudio.project import Photo, Settings, State, edits
from milstudio.review import duplicates
from milstudio.store import Frames
from tests.support.photos import collection, save, scene, trap_frame


def indexed(root):
    photos = Collection(root, features="classic")
    return photos.indexed_with(FeatureSettings("classic")), photos.store


def named(dataset, sets):
    return sorted([dataset.state.photos[key].path for key in keys] for keys in sets if len(keys) > 1)


def bursts_in(root):
    dataset, _ = indexed(root)
    return named(dataset, Bursts.find(dataset).among(dataset.frames))


def test_capture_times_make_the_bursts_of_each_camera(tmp_path):
    for camera in "ab":
        for name, time in (("z", "00:00"), ("y", "00:08"), ("x", "00:16"), ("w", "05:00")):
            save(
                tmp_path / f"{camera}/{name}.jpg",
                trap_frame("red", 0, ord(name) % 3),
                captured=f"2024:05:06 07:{time}",
            )
    assert bursts_in(tmp_path) == [[f"{camera}/{name}.jpg" for name in "zyx"] for camera in "ab"]


def test_without_times_neighbouring_numbers_that_look_alike_are_a_burst(tmp_path):
    for number in (8, 9, 11, 30, 31):
        save(tmp_path / f"IMG_{number:04}.jpg", trap_frame("empty", number // 20, number))
    save(tmp_path / "IMG_0012.jpg", scene("blue", 1))
    save(tmp_path / "DSC_0010.jpg", trap_frame("empty", 0, 10))
    assert bursts_in(tmp_path) == [
        ["IMG_0008.jpg", "IMG_0009.jpg", "IMG_0011.jpg"],
        ["IMG_0030.jpg", "IMG_0031.jpg"],
    ]


def test_a_fixed_camera_s_frames_are_not_chained_but_a_mirrored_copy_stays_with_its_original(tmp_path):
    for number in range(68):
        save(
            tmp_path / f"{number}.jpg", trap_frame("red" if number % 4 else "empty", number // 4, number % 4)
        )
    save(tmp_path / "mirrored.jpg", np.asarray(Image.open(tmp_path / "5.jpg"))[:, ::-1])
    photos = Collection(tmp_path, features="classic")
    groups = dict(zip(photos.paths, (bag.group for bag in photos.bags()), strict=True))
    assert max(Counter(groups.values()).values()) <= 13
    assert groups["mirrored.jpg"] == groups["5.jpg"]


@pytest.mark.parametrize("turn", range(TURNS))
def test_a_resized_copy_is_a_duplicate_in_every_turn_and_stays_on_its_side(tmp_path, turn):
    collection(tmp_path, ["red", "blue"], 3)
    save(tmp_path / "copy.png", turned(np.asarray(Image.open(tmp_path / "red/1.jpg").resize((72, 48))), turn))
    dataset, store = indexed(tmp_path)
    photos = list(dataset.frames)
    (found,) = duplicates(dataset, store, photos)
    assert {dataset.state.photos[key].path for key in found} == {"red/1.jpg", "copy.png"}
    groups = dict(zip(photos, Likeness(dataset, photos).groups(), strict=True))
    assert (groups[found[0]] == groups[found[1]], len(set(groups.values()))) == (True, 6)


def test_still_frames_are_no_duplicates(tmp_path):
    for number in range(4):
        save(tmp_path / f"IMG_{number}.jpg", trap_frame("empty", 0, number))
        save(
            tmp_path / f"{'wxyz'[number]}.jpg",
            trap_frame("red", 0, 0) + number,
            captured=f"2024:05:06 07:00:0{number}",
        )
    save(tmp_path / "mirrored.jpg", np.asarray(Image.open(tmp_path / "IMG_2.jpg"))[:, ::-1])
    dataset, store = indexed(tmp_path)
    (found,) = named(dataset, duplicates(dataset, store, list(dataset.frames)))
    assert sorted(found) == ["IMG_2.jpg", "mirrored.jpg"]


def test_copies_are_found_among_more_photos_than_are_compared_in_pairs():
    random = np.random.default_rng(0)
    originals = random.standard_normal((2500, 8, 8, 3), np.float32)
    copies = [
        turned(one, n % TURNS) + random.normal(0, 0.01, (8, 8, 3)) for n, one in enumerate(originals[:200])
    ]
    found = find_copies(unit_length(np.array([*originals, *copies], np.float32).reshape(2700, -1)))
    assert np.array_equal(found.second - found.first, np.full(len(found.first), 2500))
    assert len(found.first) >= 197


def test_the_memory_for_a_fixed_camera_grows_in_step_with_its_frames():
    random, peaks = np.random.default_rng(0), []
    for count in (3000, 12_000):
        vectors = unit_length(1 + random.normal(0, 0.01, (count, 192))).astype(np.float16)
        regions = {n: Regions(row[None], row, row[:1], row[:1], row) for n, row in enumerate(vectors, 1)}
        regions = Frames.of(regions)
        state = State(photos={n: Photo(n, f"IMG_{n}.jpg", 1, 1) for n in regions})
        tracemalloc.start()
        groups = Likeness(Dataset(state, regions, None), list(regions)).groups()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert np.bincount(groups).max() <= 120
    assert peaks[1] < 5 * peaks[0]


@pytest.mark.parametrize("multi_label", [False, True])
def test_one_frame_with_the_animal_decides(multi_label):
    state = State(Settings(multi_label=multi_label))
    for name in ("empty", "fox", "owl"):
        state.apply(edits.add_class(state, name))
    state.apply(edits.set_background(state, 1))
    table = np.array([[0.97, 0.01, 0.02], [0.1, 0.8, 0.1], [0.95, 0.01, 0.04], [0.9, 0.06, 0.04]])
    predictions = Predictions(state)
    predictions.update(Batch([1, 2, 3, 4], (1, 2, 3), table, np.zeros(4)))
    assert predictions.of(1).classes == (1,)
    predictions.share(Bursts([(1, 2, 3, 9)]))
    assert predictions.decide([1, 2, 3, 9, 4, 8]).classes() == [(2,)] * 4 + [(1,), ()]
    assert predictions.decide([4]).probabilities == pytest.approx(table[3:])
    assert predictions.of(1).classes == (2,)
    predictions.update(Batch([2], (1, 2, 3), table[:1], np.zeros(1)))
    assert predictions.of(1).classes == (1,)
