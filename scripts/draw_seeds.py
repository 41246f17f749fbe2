"""Draw the trays of the demo that counts: beans and peas on cloth, with some grit that is neither."""

import csv

import cv2
import numpy as np
from PIL import Image

from milstudio.arrays import Floats
from milstudio.demo.demos import SEEDS, TRAY_SIZE

TRAYS, CHECKED = 16, 2
#: Half the length and the width in pixels, the colour, how bent it is, and how glossy.
KINDS = {
    "bean": ((27, 14), (128, 34, 38), 0.28, 0.7),
    "pea": ((16, 15), (140, 170, 72), 0.0, 0.25),
    "grit": ((13, 9), (128, 120, 110), 0.1, 0.0),
}
_Y, _X = np.mgrid[: TRAY_SIZE[1], : TRAY_SIZE[0]] + 0.5
_LIGHT = np.array([-0.45, -0.55, 0.7])


def noise(rng: np.random.Generator, across: float, down: float) -> Floats:
    values = cv2.GaussianBlur(rng.normal(size=_X.shape), (0, 0), across, sigmaY=down)
    return values / values.std()


def lay(pixels: Floats, taken: Floats, kind: str, rng: np.random.Generator) -> list[int] | None:
    """Put one thing at a random place and return its box, unless the place is taken."""
    axes, colour, bend, gloss = KINDS[kind]
    (x, y), turn, size = (
        rng.uniform(28, np.subtract(TRAY_SIZE, 28)),
        rng.uniform(0, 2 * np.pi),
        rng.uniform(0.85, 1.15),
    )
    along = ((_X - x) * np.cos(turn) + (_Y - y) * np.sin(turn)) / (size * axes[0])
    across = ((_Y - y) * np.cos(turn) - (_X - x) * np.sin(turn)) / (size * axes[1]) + bend * along**2
    radius = np.hypot(along, across) * (1 + (0.015 if gloss else 0.12) * noise(rng, 3, 3))
    if taken[radius < 0.93].any():
        return None
    taken[radius < 1] = True
    cover, height = cv2.GaussianBlur(1.0 * (radius < 1), (0, 0), 0.7), np.sqrt(np.maximum(1 - radius**2, 0))
    normals = np.dstack(
        [*np.gradient(-axes[1] * cv2.GaussianBlur(height, (0, 0), 1))[::-1], np.ones_like(height)]
    )
    lit = np.maximum(normals @ _LIGHT / np.linalg.norm(normals, axis=2), 0)
    skin = np.multiply(colour, rng.uniform(0.85, 1.15, 3) * 0.5 + rng.uniform(0.4, 0.6))
    surface = (0.45 + 0.7 * lit + 0.03 * noise(rng, 1.5, 1.5))[..., None] * skin + 170 * gloss * lit[
        ..., None
    ] ** 40
    pixels *= 1 - 0.45 * np.roll(cv2.GaussianBlur(cover, (0, 0), 3), (5, 4), (0, 1))[..., None]
    pixels += cover[..., None] * (surface - pixels)
    left, top, width, depth = cv2.boundingRect((radius < 1).astype(np.uint8))
    return [left, top, left + width, top + depth]


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    SEEDS.folder.mkdir(exist_ok=True)
    for number in range(1, TRAYS + 1):
        weave = 1 + 0.025 * (noise(rng, 5, 0.6) + noise(rng, 0.6, 5)) + 0.03 * noise(rng, 70, 70)
        pixels, taken = weave[..., None] * rng.uniform(0.85, 1.05) * [222, 208, 184], np.zeros(_X.shape, bool)
        for kind in rng.permutation(np.repeat(list(KINDS), rng.integers((3, 4, 2), (20, 26, 7)))):
            if (box := lay(pixels, taken, kind, rng)) and kind != "grit" and number <= CHECKED:
                rows.append([f"tray{number}.jpg", kind, *box])
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            SEEDS.folder / f"tray{number}.jpg", quality=85
        )
    with (SEEDS.folder / SEEDS.objects).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([["path", "class", "x0", "y0", "x1", "y1"], *rows])


if __name__ == "__main__":
    main()
