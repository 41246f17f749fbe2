"""What a camera prints on a photo does not decide its class."""

import json
import zipfile
from itertools import permutations

import numpy as np
import pytest
from PIL import Image, ImageDraw

from milstudio import Collection, load_model
from milstudio.features import FeatureSettings
from milstudio.features.strips import find_strips
from milstudio.files.places import shipped
from milstudio.media import read_photo
from milstudio.models import read_model
from milstudio.review import duplicates
from tests.support.photos import scene, woodland

CAMERAS = {"white": "black", "black": "white", "navy": "yellow"}  # the bar's colour, and the print's


def printed(pixels, bar, top=False):
    image = Image.fromarray(pixels).resize((400, 300))
    pen, start = ImageDraw.Draw(image), 0 if top else 276
    pen.rectangle((0, start, 400, start + 23), bar)
    pen.text((60, start + 6), "CAM 12    7 C      2024-05-17 06:31:05", CAMERAS[bar])
    return image


def strips_of(image, tmp_path):
    image.save(tmp_path / "photo.jpg")
    return find_strips(read_photo(tmp_path / "photo.jpg", 256))


def card(root, bars, seed):
    """The scenes say nothing of the class, and each class has its own camera."""
    for kind, bar in bars.items():
        (root / kind).mkdir(parents=True)
        for n in range(4):
            printed(scene("green", seed + n + 9 * len(kind)), bar).save(root / kind / f"{7 * n}.jpg")
    return root


@pytest.mark.parametrize("bar", CAMERAS)
@pytest.mark.parametrize("light", [1, 0.15])
def test_a_strip_is_found_by_day_and_at_night(tmp_path, bar, light):
    pixels = (woodland() * light).astype(np.uint8)
    top, bottom = strips_of(printed(pixels, bar), tmp_path)
    assert top == 0 and 8 <= bottom <= 12
    top, bottom = strips_of(printed(pixels, bar, top=True), tmp_path)
    assert 8 <= top <= 12 and bottom == 0


@pytest.mark.parametrize("colour", ["white", "black", "skyblue", "grey"])
def test_a_plain_sky_and_floor_are_no_strips(tmp_path, colour):
    image = Image.fromarray(woodland())
    for start in (0, 220):
        ImageDraw.Draw(image).rectangle((0, start, 320, start + 20), colour)
    assert strips_of(image, tmp_path) == (0, 0)


def test_no_sample_loses_a_part():
    files = [path for name in ("sample_images", "sample_scenes") for path in shipped(name).rglob("*.jpg")]
    assert len(files) > 100 and not [path for path in files if any(find_strips(read_photo(path, 256)))]


def sway(model, root):
    """By how much exchanging the cameras changes a probability."""
    cards = [
        card(root / red, {"red": red, "blue": blue}, 50) for red, blue in permutations(["white", "black"])
    ]
    return np.ptp(
        [[row.scores["red"] for row in model.predict(Collection(one))] for one in cards], axis=0
    ).max()


@pytest.mark.parametrize(("margin", "swayed"), [(None, False), ((0, 0, 0, 0), True)])
def test_strips_decide_only_if_the_margin_keeps_them(tmp_path, margin, swayed):
    taught = card(tmp_path / "taught", {"red": "white", "blue": "black"}, 0)
    assert (sway(Collection(taught, features="classic", margin=margin).fit(), tmp_path) > 0.15) == swayed


def test_an_older_model_stops_heeding_the_strips_of_its_examples(tmp_path):
    taught = card(tmp_path / "taught", {"red": "white", "blue": "black"}, 0)
    Collection(taught, features="classic", margin=(0, 0, 0, 0)).fit().save(tmp_path / "new")
    with zipfile.ZipFile(tmp_path / "new") as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        manifest = json.loads(new.read("manifest.json")) | {"version": 3}
        del manifest["settings"]["features"]["find_strips"]
        old.writestr("manifest.json", json.dumps(manifest))
        for name in new.namelist()[1:]:
            old.writestr(name, new.read(name))
    model = load_model(tmp_path / "old")
    model.save(tmp_path / "again")
    assert all(example.analysis.parts.is_cut for example in read_model(tmp_path / "again").examples)
    assert sway(model, tmp_path) < 0.15


def test_a_copy_is_found_although_its_strip_is_not(tmp_path):
    photo = printed(woodland(), "white")
    photo.save(tmp_path / "photo.jpg")
    photo.resize((80, 60)).save(tmp_path / "small.png")
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg")
    photos = Collection(tmp_path, features="classic")
    dataset = photos.indexed_with(FeatureSettings("classic"))
    assert list(map(len, duplicates(dataset, photos.store, list(dataset.frames)))) == [3]
