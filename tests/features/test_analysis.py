from dataclasses import astuple, is_dataclass

import numpy as np
import pytest
from scipy import ndimage

from milstudio.errors import InputError
from milstudio.features.analysis import analyse
from milstudio.features.backbones.dinov2 import WIDTH, Tokens, patch_grid
from milstudio.features.blobs import parts_from_bytes, parts_to_bytes, regions_from_bytes, regions_to_bytes
from milstudio.features.colours import saliency_colours
from milstudio.features.patches import selected_pixels
from milstudio.features.regions import OUTSIDE, Spot
from milstudio.features.saliency import overlay, region_centres, region_crop, region_outlines, saliency_map
from milstudio.features.sets import FEATURE_SETS, FeatureSettings
from tests.support.photos import disc, scene

CLASSIC = FeatureSettings("classic")
PICTURE, OBJECT = scene("red", 0, at=(0.3, 0.4)), disc(0.3, 0.4)


def stand_in(pixels, patch_count):
    """For the network, so that the deep path runs without weights."""
    grid, random = patch_grid(*pixels.shape[:2], patch_count), np.random.default_rng(0)
    return Tokens(*(random.random(shape, np.float32) for shape in (WIDTH, (*grid, WIDTH), grid)))


def on_object(parts):
    return np.array([OBJECT[parts.map == part].mean() > 0.5 for part in range(len(parts.region_of))])


def test_regions_are_connected_and_follow_the_object():
    regions = analyse(PICTURE, CLASSIC).parts.region_map
    assert np.unique(regions).tolist() == list(range(12))
    assert all(ndimage.label(regions == region)[1] == 1 for region in range(12))
    covered = np.isin(regions, [r for r in range(12) if OBJECT[regions == r].mean() > 0.5])
    assert (covered & OBJECT).sum() / (covered | OBJECT).sum() > 0.9


def test_two_halves_make_two_regions():
    pixels = np.zeros((40, 60, 3), np.uint8)
    pixels[:, 30:] = 255
    regions = analyse(pixels, FeatureSettings("classic", 2)).parts.region_map
    assert len(np.unique(regions[:, :28])) == len(np.unique(regions[:, 32:])) == 1
    assert regions[0, 0] != regions[0, -1]


def test_classic_features_tell_colour_and_texture_apart():
    def whole(pixels):
        return analyse(pixels, CLASSIC).regions.whole.astype(float)

    red, darker, blue = (
        np.full((48, 48, 3), c, np.uint8) for c in ((200, 30, 30), (196, 30, 30), (30, 30, 200))
    )
    assert np.linalg.norm(whole(red) - whole(blue)) > 5 * np.linalg.norm(whole(red) - whole(darker))
    striped = red.copy()
    striped[np.arange(48) % 6 < 3] //= 3
    assert np.linalg.norm(whole(striped) - whole(striped.transpose(1, 0, 2))) > 0.3


def arrays(record):
    """All those in a dataclass, however deep."""
    if isinstance(record, tuple):
        return [array for value in record for array in arrays(value)]
    return arrays(astuple(record)) if is_dataclass(record) else [] if record is None else [record]


@pytest.mark.parametrize("kind", FEATURE_SETS)
def test_an_analysis_repeats_and_survives_storage(kind):
    first, second = (
        analyse(PICTURE.copy(), FeatureSettings(kind, margin=(0, 20, 10, 0)), stand_in) for _ in range(2)
    )
    stored = (
        regions_from_bytes(regions_to_bytes(first.regions)),
        parts_from_bytes(parts_to_bytes(first.parts)),
    )
    for kept, fresh in zip(arrays(stored), arrays(second), strict=True):
        assert np.array_equal(kept, fresh)


@pytest.mark.parametrize("kind", FEATURE_SETS)
@pytest.mark.parametrize("margin", [0, 45])
@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 1), (2, 3), (7, 256), (40, 40)])
@pytest.mark.parametrize("fill", ["black", "white", "noise"])
def test_any_size_gives_a_valid_bag_that_can_be_drawn(kind, margin, shape, fill):
    low, high = {"black": (0, 1), "white": (255, 256), "noise": (0, 256)}[fill]
    pixels = np.random.default_rng(0).integers(low, high, (*shape, 3)).astype(np.uint8)
    found = analyse(pixels, FeatureSettings(kind, margin=(margin,) * 4), stand_in)
    count, parts = len(found.regions.features), found.parts
    assert found.regions.features.shape == (count, FEATURE_SETS[kind].width)
    assert all(np.isfinite(values).all() for values in arrays(found))
    assert np.unique(parts.region_of).tolist() == list(range(count))
    assert saliency_map(parts.paint(np.ones(len(parts.region_of))), (500, 9)).shape == (9, 500)
    assert selected_pixels(Spot(0.5, 0.5), found).any() and selected_pixels(Spot(0.5, 0.5, 1, 1), found).any()
    assert len(region_outlines(parts)) == len(region_centres(parts)) == count
    assert all(region_crop(pixels, parts, region).size for region in range(count))


def test_a_margin_is_ignored_and_stays_dark():
    settings, stamped = FeatureSettings("classic", margin=(0, 25, 0, 0)), PICTURE.copy()
    stamped[48:] = np.random.default_rng(0).integers(0, 255, (16, 96, 3))
    found = analyse(stamped, settings)
    assert np.array_equal(found.regions.features, analyse(PICTURE, settings).regions.features)
    assert (found.parts.map[48:] == OUTSIDE).all()
    assert found.parts.region_at(0.5, 0.9) is None
    drawn = saliency_map(found.parts.paint(np.ones(len(found.parts.region_of))))
    assert (drawn[:48].min(), drawn[48:].max()) == (255, 0)


@pytest.mark.parametrize(
    "wrong", [{"kind": "other"}, {"regions": 0}, {"regions": 33}, {"margin": (46, 0, 0, 0)}]
)
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(InputError):
        FeatureSettings(**wrong)


def test_an_enlarged_map_keeps_the_edge_without_a_halo():
    parts = analyse(PICTURE, CLASSIC).parts
    drawn = saliency_map(parts.paint(on_object(parts).astype(float)), (384, 256))[2::4, 2::4]
    assert drawn[disc(0.3, 0.4, 14)].min() == 255
    assert drawn[~disc(0.3, 0.4, 20)].max() == 0


def test_centres_lie_in_their_regions_and_outlines_in_the_photo():
    parts = analyse(PICTURE, CLASSIC).parts
    assert [parts.region_at(x, y) for x, y in region_centres(parts)] == list(range(12))
    points = np.concatenate([contour for own in region_outlines(parts) for contour in own])
    assert 0 <= points.min() < points.max() <= 1


def test_the_colour_scale_brightens_steadily_and_is_what_an_overlay_shows():
    colours = saliency_colours()
    assert (np.diff(colours[::8] @ (0.2126, 0.7152, 0.0722)) > 0).all()
    assert (overlay(PICTURE, np.full(OBJECT.shape, 200, np.uint8), 1.0) == colours[200]).all()
    assert np.array_equal(overlay(PICTURE, np.full(OBJECT.shape, 200, np.uint8), 0.0), PICTURE)
