import zipfile

import numpy as np
import pytest

from milstudio.arrays import unit_length
from milstudio.features.backbones.dinov2 import patch_grid
from milstudio.features.blobs import parts_from_bytes, regions_from_bytes
from milstudio.features.sets import FEATURE_SETS, FeatureSettings
from milstudio.files.places import shipped
from milstudio.media import read_photo
from milstudio.project.listing import scan
from milstudio.store.cache import SAMPLE_FEATURES
from milstudio.store.photos import read_file

SAMPLES, DEEP = shipped("sample_images"), FeatureSettings("deep")
STALE = "out of date: run scripts/build_sample_features.py"
# From transformers' Dinov2Model: the start of the CLS token and of patch 40, and its attention in percent.
REFERENCE = {
    (224, 224): [-0.3137, 1.6066, -1.6876, -0.2805, -1.9608, -2.2974, 0.0636],
    (182, 266): [-0.792, 1.7742, -2.3609, -0.412, 0.9708, -2.2996, 0.1437],
}


@pytest.mark.weights
@pytest.mark.parametrize("shape", REFERENCE)
def test_the_network_equals_the_reference_implementation(shape):
    y, x = np.indices(shape)
    pixels = np.dstack([(3 * x + y) % 256, x * y // 64 % 256, 255 * ((x // 20 + y // 30) % 2)])
    tokens = DEEP.feature_set.network()(pixels.astype(np.uint8), 256)
    found = [*tokens.whole[:3], *tokens.patches.reshape(-1, 384)[40, :3], 100 * tokens.attention.flat[40]]
    assert found == pytest.approx(REFERENCE[shape], abs=2e-3)


@pytest.mark.weights
def test_the_network_in_integers_stays_close_to_the_exact_one():
    pixels = read_photo(min(SAMPLES.glob("bird/*")))
    exact, packed = (FEATURE_SETS[kind].network()(pixels, 256) for kind in ("deep", "detail"))
    patches = [unit_length(tokens.patches.reshape(-1, 384)) for tokens in (exact, packed)]
    assert 0.99 < (patches[0] * patches[1]).sum(axis=1).mean() < 0.9999
    assert unit_length(exact.whole) @ unit_length(packed.whole) > 0.985
    assert np.corrcoef(exact.attention.ravel(), packed.attention.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 1), (171, 256), (256, 192)])
def test_every_shape_gets_about_the_same_number_of_patches(shape):
    rows, columns = patch_grid(*shape, 256)
    assert 240 <= rows * columns <= 256
    assert (rows > columns) == (shape[0] > shape[1])


def test_the_shipped_features_cover_exactly_the_samples():
    digests = [read_file(SAMPLES / file.path, None).identity.digest for file in scan(SAMPLES).files]
    with zipfile.ZipFile(SAMPLES / SAMPLE_FEATURES) as archive:
        expected = {f"{DEEP.key}/{digest}/{name}" for digest in digests for name in ("regions", "parts")}
        assert set(archive.namelist()) == expected, STALE


@pytest.mark.weights
def test_the_shipped_features_are_what_the_code_computes():
    """Another processor may round one merge differently, so most photos must agree, not all."""
    agreeing = []
    with zipfile.ZipFile(SAMPLES / SAMPLE_FEATURES) as archive:
        for file in scan(SAMPLES).files[::27]:
            found = read_file(SAMPLES / file.path, DEEP)
            key, fresh = f"{DEEP.key}/{found.identity.digest}", found.analysis
            regions = regions_from_bytes(archive.read(f"{key}/regions"))
            assert np.allclose(regions.whole, fresh.regions.whole, atol=0.01), STALE
            same_map = (parts_from_bytes(archive.read(f"{key}/parts")).map == fresh.parts.map).mean() > 0.99
            agreeing.append(
                same_map
                and (regions.cells.grid == fresh.regions.cells.grid).mean() > 0.9
                and all(
                    np.allclose(own, getattr(fresh.regions, name), atol=0.02)
                    for name, own in vars(regions).items()
                    if name not in ("cells", "embedding", "sighting")
                )
            )
    assert np.mean(agreeing) > 0.5, STALE
