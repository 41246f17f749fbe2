"""Tiles, peaks, outlines and the regression, each against a plain reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milstudio import features
from milstudio.features import Spot, Tiling
from milstudio.models.maps.maps import Painting
from milstudio.models.objects import objects_in_map
from milstudio.models.objects.basis import Whitening, expand
from milstudio.models.objects.head import _CORRECTION_WEIGHT, Head
from milstudio.models.objects.lesson import Targets
from milstudio.models.objects.peaks import Peak, box_claim, suppress
from milstudio.models.objects.scale import class_levels
from milstudio.project import Object, pack_outline

Y, X = np.mgrid[:256, :256] + 0.5


def area_of(solids, holes):
    return Object(1, 0, 0, outline=pack_outline(solids, holes)).area * 256**2


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(-8, 2))
def test_each_patch_belongs_to_one_tile_that_sees_around_it(width, height, level):
    tiling = Tiling((width, height), level)
    owners = np.zeros(tiling.grid, int)
    for tile in tiling.tiles():
        owners[np.ix_(tile.rows.own, tile.columns.own)] += 1
        for span, length in zip(tile[1:], tiling.grid, strict=True):
            assert span.read.start <= max(span.own.start - 2, 0)
            assert min(span.own.stop + 2, length) <= span.read.stop <= min(span.read.start + 37, length)
    assert (owners == 1).all()
    assert len(tiling) == len(tiling.tiles())


def test_the_zoom_follows_the_object_and_keeps_to_what_was_agreed():
    assert class_levels({1: 23}, ()) == {1: 2}
    assert class_levels({1: 44, 2: 50, 3: 180}, ()) == {1: 0, 2: 0, 3: -4}
    assert class_levels({1: 31, 2: 46}, ()) == {1: 1, 2: 1}
    assert class_levels({1: 60, 2: 180}, (0,)) == {1: 0, 2: -4}


def test_a_second_peak_on_one_thing_goes_but_a_spot_on_a_leaf_stays():
    leaf, spot = Peak(1, Spot(0.5, 0.5, 0.6, 0.6), 0.9), Peak(2, Spot(0.52, 0.5, 0.05, 0.05), 0.8)
    twin, rival, next_ = (
        Peak(key, Spot(x, 0.5, 0.05, 0.05), 0.5) for key, x in ((2, 0.54), (3, 0.53), (2, 0.58))
    )
    assert suppress([twin, rival, next_, spot, leaf]) == [leaf, spot, next_]


def test_an_outline_follows_a_cross_inside_its_box():
    cross = (np.abs(X - 128) < 8) & (np.abs(Y - 128) < 50) | (np.abs(Y - 128) < 8) & (np.abs(X - 128) < 50)
    picture = (np.random.default_rng(0).normal(110, 4, (256, 256, 3)) + 110 * cross[..., None]).astype(
        np.uint8
    )
    rings = features.trace(picture, *box_claim(Spot(0.5, 0.5, 100 / 256, 100 / 256), exact=True))
    assert area_of(*rings) == pytest.approx(cross.sum(), rel=0.2)


def test_an_outline_on_a_plain_ground_is_the_ellipse_of_its_box():
    rings = features.trace(
        np.full((256, 256, 3), 90, np.uint8), *box_claim(Spot(0.5, 0.5, 0.4, 0.2), exact=True)
    )
    assert area_of(*rings) == pytest.approx(np.pi * 0.2 * 0.1 * 256**2, rel=0.3)


def test_small_spots_are_outlined_by_their_pixels_and_not_by_the_map():
    places = ((60, 70), (170, 150), (70, 200))
    spots = sum(np.hypot(X - x, Y - y) < 5 for x, y in places)
    picture = np.random.default_rng(0).normal((70, 140, 60), 4, (256, 256, 3)) + spots[..., None] * [
        80,
        -50,
        -20,
    ]
    values = sum(
        s * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 300)
        for s, (x, y) in zip((1, 0.6, 0.6), places, strict=True)
    )
    chances = np.where(Y < 180, 0.9, 0.1)  # the last spot is no stronger than chance
    found = objects_in_map(
        1, Painting(values.astype(np.float32), 0.0, chances, 16.0), picture.astype(np.uint8)
    )
    assert [(one.x * 256, one.y * 256) for one in found] == [pytest.approx(p, abs=1.5) for p in places[:2]]
    assert [one.area * 256**2 for one in found] == pytest.approx([np.pi * 25] * 2, rel=0.3)


def test_the_pieces_of_a_regions_map_come_strongest_first_and_faint_ones_are_left_out():
    values = np.zeros((100, 200), np.float32)
    values[10:30, 20:60], values[50:90, 100:180], values[0:30, 150:200] = 0.9, 0.8, 0.4
    picture = np.repeat(200 * (values > 0).astype(np.uint8)[..., None], 3, axis=2)
    large, small = objects_in_map(1, Painting(values, 1.0), picture)
    assert (large.spot, small.spot) == (
        pytest.approx((0.7, 0.7, 0.4, 0.4), abs=0.02),
        pytest.approx((0.2, 0.2, 0.2, 0.2), abs=0.02),
    )
    assert objects_in_map(1, Painting(0.2 * values, 1.0), picture) == []


def test_a_hole_counts_against_the_area_whichever_way_it_was_drawn():
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    for turn in (1, -1):
        ring = Object(1, 0, 0).with_outline(
            pack_outline([0.1 + 0.5 * square[::turn]], [0.2 + 0.2 * square[::turn]])
        )
        assert (ring.area, *ring.spot) == pytest.approx((0.21, 0.35, 0.35, 0.5, 0.5))


def test_a_quick_correction_equals_the_regression_with_those_rows_added():
    rng = np.random.default_rng(0)
    codes = rng.integers(-127, 128, (2, 20, 20, 2, 384)).astype(np.int8)
    whitening = Whitening.fit([codes[0].reshape(-1, 2, 384)])
    landmarks = whitening.describe(codes[0])[:30]
    old, new = (expand(whitening.describe(tile), landmarks).astype(float) for tile in codes)
    wanted, chosen = rng.uniform(0.2, 1, (2, 400, 2)), np.arange(400) < 9
    gram = old.T @ old + np.eye(old.shape[1])
    weights = np.pad(np.linalg.solve(gram, old.T @ wanted[0]), ((0, 0), (0, 2)))
    head = Head(
        0, (1,), whitening, landmarks, weights, np.zeros(2), weights[None], np.linalg.cholesky(gram).T
    )
    known = Targets(wanted[1].reshape(20, 20, 2), *[None] * 4)
    added = _CORRECTION_WEIGHT * new[chosen].T
    exact = np.linalg.solve(gram + added @ new[chosen], old.T @ wanted[0] + added @ wanted[1, chosen])
    assert head.corrected([(codes[1], known, chosen.reshape(20, 20))]).weights[:, :2] == pytest.approx(
        exact, abs=1e-3
    )
