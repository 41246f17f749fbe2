"""Compose a set in which a few small spots lie on a large object: leaves, some of them diseased."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

from milstudio.arrays import Bools, Floats

SPOTS = {"healthy": None, "rust": (150, 88, 36), "mildew": (196, 204, 180)}  # each with its colour
_EACH, _SIDE = 30, 512
_Y, _X = np.mgrid[:_SIDE, :_SIDE]


def compose(root: Path) -> None:
    """Write `images/<class>/` and `masks/<class>/`, and the leaves' own masks in `leaves/<class>/`."""
    rng = np.random.default_rng(0)
    for name, colour in SPOTS.items():
        for number in range(_EACH):
            pixels, leaf = _leaf(rng)
            spots = np.zeros_like(leaf)
            inner = np.argwhere(ndimage.distance_transform_edt(leaf) > 24)
            for y, x in rng.choice(inner, rng.integers(1, 6)) if colour else ():
                spot = np.hypot(_X - x, _Y - y) < rng.uniform(6, 13) * (1 + 0.15 * _noise(rng, 5))
                cover = cv2.GaussianBlur(spot.astype(float), (0, 0), 1.2)[..., None]
                pixels += cover * (np.multiply(colour, 1 + 0.1 * _noise(rng, 2)[..., None]) - pixels)
                spots |= spot
            picture = (pixels * (1 + 0.1 * _noise(rng, 90)[..., None])).clip(0, 255).astype(np.uint8)
            for folder, image, kind in (
                ("images", picture, "jpg"),
                ("masks", spots, "png"),
                ("leaves", leaf, "png"),
            ):
                (root / folder / name).mkdir(parents=True, exist_ok=True)
                Image.fromarray(image).save(root / folder / name / f"{number:02}.{kind}")


def _leaf(rng: np.random.Generator) -> tuple[Floats, Bools]:
    turn, (x, y) = rng.uniform(0, np.pi), rng.uniform(0.45, 0.55, 2) * _SIDE
    along = ((_X - x) * np.cos(turn) + (_Y - y) * np.sin(turn)) / rng.uniform(190, 235)
    across = ((_Y - y) * np.cos(turn) - (_X - x) * np.sin(turn)) / rng.uniform(100, 150)
    leaf = np.abs(across) < (1 - along**2) * (1 - 0.25 * along + 0.02 * _noise(rng, 4))
    veins = (np.abs(across) < 0.02) | ((5 * along - 2.5 * np.abs(across)) % 1 < 0.05)
    shade = (
        1 + 0.07 * _noise(rng, 25) + 0.05 * _noise(rng, 1) + 0.3 * cv2.GaussianBlur(1.0 * veins, (0, 0), 1)
    )
    green = shade[..., None] * rng.uniform((55, 110, 40), (95, 150, 65))
    ground = (
        (1 + 0.12 * _noise(rng, 2) + 0.1 * _noise(rng, 12))[..., None] * rng.uniform(70, 150) * [1, 0.95, 0.9]
    )
    return np.where(leaf[..., None], green, ground), leaf


def _noise(rng: np.random.Generator, grain: float) -> Floats:
    noise = cv2.GaussianBlur(rng.normal(size=(_SIDE, _SIDE)), (0, 0), grain)
    return noise / noise.std()
