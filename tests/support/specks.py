"""Photos in which two patches of 256 give the class, analysed by a network that needs no weights."""

import functools

import numpy as np

from milstudio.features.analysis import analyse
from milstudio.features.backbones.dinov2 import Tokens
from milstudio.features.regions import Spot
from milstudio.features.sets import FeatureSettings
from milstudio.models.io.examples import dataset_in_memory
from milstudio.project import edits
from milstudio.project.records import Label, Photo, Settings
from milstudio.project.state import State

GRID, SIDE = 16, 128
_random = np.random.default_rng(0)
_GROUNDS, _OBJECTS = _random.normal(size=(2, 12, 384))


@functools.cache
def speck(kind, seed, decoy=None):
    """The analysis of a photo, and the place of its object. Kind 0 has none; a `decoy` sits at (0.1, 0.1)."""
    random = np.random.default_rng([kind, seed])
    pixels = random.integers(90, 130, (SIDE, SIDE, 3)).astype(np.uint8)
    ground = random.choice(12, 3)
    patches = _GROUNDS[ground[np.arange(GRID) * 3 // GRID]][:, None] + 0.6 * random.normal(
        size=(GRID, GRID, 384)
    )
    row, column = random.integers(4, GRID - 2, 2)
    for thing, (y, x) in ((kind, (row, column)), (decoy, (1, 1))):
        if thing:
            patches[y, x : x + 2] = _OBJECTS[thing] + 0.6 * random.normal(size=(2, 384))
            pixels[8 * y : 8 * y + 8, 8 * x : 8 * x + 16] = 230
    whole = _GROUNDS[ground].sum(axis=0) + 2 * random.normal(size=384)  # the scene alone
    tokens = Tokens(whole.astype(np.float32), patches.astype(np.float32), np.ones((GRID, GRID), np.float32))
    return analyse(pixels, FeatureSettings("deep"), lambda *_: tokens), Spot(
        (column + 0.5) / GRID, (row + 0.5) / GRID
    )


def specks(kinds, each, *, decoy=None, **settings):
    """Photo `100 * kind + n` has the class `kind + 1`. Only `each` of a class are labelled."""
    state, analyses = State(Settings(**settings)), {}
    for kind in range(max(kinds) + 1):
        state.apply(edits.add_class(state, f"kind {kind}"))
    for kind in kinds:
        for n in range(1, each + 9):
            key = 100 * kind + n
            analyses[key] = speck(kind, n, decoy if kind == 1 and n <= each else None)[0]
            state.photos[key] = Photo(key, f"{key}.jpg", 0, 0, str(key))
            state.labels |= {key: (Label(kind + 1),)} if n <= each else {}
    return dataset_in_memory(state, analyses)
