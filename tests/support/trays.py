"""Photos of many small discs, and a network for their tiles that needs no weights."""

import csv
import functools

import numpy as np

from milstudio.features import Spot
from milstudio.features.backbones.dinov2 import Tokens
from milstudio.store import tiles
from tests.support.photos import COLOURS, save

SIZE, RADIUS = (336, 252), 19
_WAVES = np.random.default_rng(0).normal(size=(12, 384)) / 110, np.random.default_rng(1).uniform(0, 7, 384)


class ColourNetwork:
    """A patch's token tells the colours of its four quarters."""

    width, name, calls = 384, "colours", 0

    def load(self, _folder):
        return self

    def embed(self, pixels):
        self.calls += 1
        rows, columns = pixels.shape[0] // 14, pixels.shape[1] // 14
        quarters = pixels.reshape(rows, 2, 7, columns, 2, 7, 3).mean(axis=(2, 5)).transpose(0, 2, 1, 3, 4)
        tokens = np.cos(quarters.reshape(rows, columns, 12) @ _WAVES[0] + _WAVES[1]).astype(np.float32)
        return Tokens(tokens[0, 0], tokens, np.ones((rows, columns)), tokens)


def use_colour_network(monkeypatch):
    monkeypatch.setattr(tiles, "FINE_PATCHES", network := ColourNetwork())
    return network


@functools.cache
def discs(number, kinds=("red", "blue"), size=SIZE):
    """Each disc's class and middle, in pixels. They lie in distinct cells of a grid."""
    random = np.random.default_rng(number)
    cells = [(x, y) for x in range(42, size[0] - 41, 84) for y in range(42, size[1] - 41, 84)]
    chosen = random.permutation(cells)[: len(cells) // 3 + number % 4] if kinds else []
    return [
        (kinds[n % len(kinds)], *(cell + random.integers(-14, 15, 2)).tolist())
        for n, cell in enumerate(chosen)
    ]


def tray(number, kinds=("red", "blue"), size=SIZE):
    pixels = np.random.default_rng(number).normal(130, 5, (size[1], size[0], 3))
    y, x = np.indices(size[::-1]) + 0.5
    for kind, across, down in discs(number, kinds, size):
        pixels[np.hypot(x - across, y - down) < RADIUS] = COLOURS[kind]
    return pixels.astype(np.uint8)


def trays(root, count=6, kinds=("red", "blue")):
    """`root/<number>.png`"""
    for number in range(count):
        save(root / f"{number}.png", tray(number, kinds))
    return root


def rows_of(number, kinds=("red", "blue"), *, clicks=False):
    return [
        [f"{number}.png", kind, *((x, y) if clicks else (x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS))]
        for kind, x, y in discs(number, kinds)
    ]


def write_objects(path, numbers=(0, 1), kinds=("red", "blue"), *, clicks=False):
    header = ["path", "class", *(("x", "y") if clicks else ("x0", "y0", "x1", "y1"))]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [header, *(row for n in numbers for row in rows_of(n, kinds, clicks=clicks))]
        )
    return path


def box_at(x, y):
    return Spot(x / SIZE[0], y / SIZE[1], 2 * RADIUS / SIZE[0], 2 * RADIUS / SIZE[1])
