"""Find where a frame's pixels differ from those of other frames of the same scene, without a network."""

from collections.abc import Sequence

import cv2
import numpy as np

from milstudio.arrays import Floats, Pixels
from milstudio.features.analysis import without_margin
from milstudio.features.regions import NOVELTY_GRID
from milstudio.features.sets import Margin

_SIZE = (192, 128)  # of the grey pictures that are compared
_BLACK = 16  # grey levels that are added before the logarithm, so that the noise of the night stays small
_DETAIL, _LIGHT = 0.8, 12  # pixels: finer differences are noise, and wider ones are the light
_FLOOR = 0.03  # of a picture's contrast: the least that counts as its usual difference
_LEAST_ALIKE = 0.25  # the least correlation between a clip's frames for its camera to count as fixed
_COMPARED = 8  # how many other frames of a clip each frame is compared with


def relief(picture: Pixels, margin: Margin) -> Floats:
    """Make a small grey copy of a picture without its lighting, which a flash or a cloud would change."""
    grey = cv2.cvtColor(without_margin(picture, margin), cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = np.log(cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA) + _BLACK)
    return np.subtract(cv2.GaussianBlur(grey, (0, 0), _DETAIL), cv2.GaussianBlur(grey, (0, 0), _LIGHT))


def motion(own: Floats, others: Sequence[Floats], margin: Margin) -> Floats:
    """Measure how much has moved at each place of the `NOVELTY_GRID`, from the frames' `relief`s.

    The measure is log(1 + x), where x is the place's median difference from the `others` over the frame's
    usual difference. So wind that moves all the grass counts for little.
    """
    differences = on_grid(lower_median([np.abs(other - own) for other in others]))
    for row, ignored in zip((0, -1), margin, strict=False):
        if not ignored:  # a clock may be printed there without a bar
            differences[row] = 0
    return np.log1p(differences / (np.median(differences) + _FLOOR * own.std() + 1e-4))


def lower_median(planes: Sequence[Floats]) -> Floats:
    """Take the median of the planes at each place, and of two middle values the lower.

    With their mean, an animal in one frame of three would leave its trace in the other two.
    """
    return np.sort(planes, axis=0)[(len(planes) - 1) // 2]


def on_grid(values: Floats) -> Floats:
    """Resample a plane to the `NOVELTY_GRID`, by averaging."""
    return np.asarray(cv2.resize(values, NOVELTY_GRID[::-1], interpolation=cv2.INTER_AREA), np.float32)


def clip_companions(count: int, frame: int) -> list[int]:
    """Choose the frames that one `frame` is compared with, spread evenly over a clip of `count` frames."""
    others = np.delete(np.arange(count), frame)
    return np.unique(others[np.linspace(0, count - 2, _COMPARED).round().astype(int)]).tolist()


def rank_moments(pictures: Sequence[Pixels], margin: Margin) -> tuple[list[int], bool]:
    """Return a clip's frame numbers, the most telling first, and whether its camera stood still.

    If it did, the most telling frame is the one in which most has moved. Else it is the one most like the
    others.
    """
    if len(pictures) < 2:
        return [0], False
    reliefs = np.array([relief(picture, margin) for picture in pictures])
    # Signs, because an animal at night has more contrast than all its scene.
    signs = np.sign(reliefs).reshape(len(reliefs), -1)
    alike = signs @ signs.T / signs.shape[1]
    if np.median(alike[np.triu_indices(len(alike), 1)]) < _LEAST_ALIKE:
        return np.argsort(-alike.sum(axis=1), kind="stable").tolist(), False
    peaks = [
        motion(own, list(reliefs[clip_companions(len(reliefs), frame)]), margin).max()
        for frame, own in enumerate(reliefs)
    ]
    return np.argsort(np.negative(peaks), kind="stable").tolist(), True
