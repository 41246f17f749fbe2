"""How large each class's objects are, and at which zoom the network should see them."""

import contextlib
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from milstudio.arrays import Floats, unit_length
from milstudio.errors import PhotoError
from milstudio.features import Spot
from milstudio.project import LEVELS, Object, Photo, Source
from milstudio.store import Original, TileStore
from milstudio.work import checkpoint

_SEEN_SIZE = 46  # pixels: a usual object is then about three patches wide
_SLACK = 1.25  # levels by which a class may miss its best one, to share one that is read anyway

# The size of what was clicked.
_CLICKS = 16
_OBJECTS_A_SIDE = 3.4  # of the square that shows an object best
_LOOKS = 57 * 2 ** (np.arange(12) / 2)  # the sides of the squares around a click, in pixels
_LEAST_SIZE = 28
_RADII = np.hypot(*np.mgrid[-4:5, -4:5])  # of a square's patches
_ZONES = np.stack([_RADII < 1.2, (_RADII > 1.9) & (_RADII < 3.1), _RADII > 3.5]).reshape(3, -1)
_MOST_FILL = 0.6


def class_sizes(objects: Mapping[Photo, Sequence[Object]], tiles: TileStore) -> dict[int, float]:
    """Return each class's size: the side of a square as large as its usual box, in pixels.

    Boxes that were drawn or imported say it best, then clicks, and last the boxes of confirmed finds.
    """
    ranked: dict[int, dict[int, list[tuple[Photo, Object]]]] = defaultdict(lambda: defaultdict(list))
    for photo, held in objects.items():
        for one in held:
            if one.present:
                rank = 2 if one.source is Source.CONFIRMED else int(not one.width * one.height)
                ranked[one.class_id][rank].append((photo, one))
    sizes = {}
    for class_id, ranks in sorted(ranked.items()):
        if min(ranks) == 1:
            first = sorted(ranks[1], key=lambda click: objects[click[0]].index(click[1]))[:_CLICKS]
            sizes[class_id] = _clicked_size(sorted(first, key=lambda click: click[0].id), tiles)
        else:
            pictures = {photo: math.prod(tiles.store.size(photo)) for photo in dict(ranks[min(ranks)])}
            areas = (one.width * one.height * pictures[photo] for photo, one in ranks[min(ranks)])
            sizes[class_id] = max(statistics.median(areas) ** 0.5, 1.0)
    return sizes


def class_levels(sizes: Mapping[int, float], agreed: Sequence[int]) -> dict[int, int]:
    """Choose the zoom level at which each class is sought, from its size. Each level enlarges by √2.

    Every further level reads the folder once more. So classes share levels, and keep to the `agreed` ones
    where one is near enough.
    """
    wanted = {
        key: min(max(2 * math.log2(_SEEN_SIZE / size), LEVELS[0]), LEVELS[-1]) for key, size in sizes.items()
    }
    levels: dict[int, int] = {}
    for key, level in wanted.items():
        nearest = min(agreed, key=lambda other: abs(other - level), default=None)
        levels |= {key: nearest} if nearest is not None and abs(nearest - level) <= _SLACK else {}
    if rest := {key: level for key, level in wanted.items() if key not in levels}:
        anchor, finest = round(statistics.median_low(rest.values())), round(max(rest.values()))
        middle = round((min(rest.values()) + max(rest.values())) / 2)
        if all(abs(level - middle) <= _SLACK for level in rest.values()):
            return levels | dict.fromkeys(rest, middle)
        for key, level in rest.items():
            levels[key] = min(max(anchor + 2 * round((level - anchor) / 2), LEVELS[0]), finest)
    return levels


def _clicked_size(clicks: Sequence[tuple[Photo, Object]], tiles: TileStore) -> float:
    """Estimate the size in pixels of the objects that were clicked, from ever larger squares around them.

    An object fills the middle of the right square. There, the middles differ from the rings around them, for
    all clicks in the same way, and the rings are like the rims.
    """
    looks, originals = [], dict[Photo, Original]()
    for photo, click in clicks:
        with contextlib.suppress(PhotoError):
            originals = {photo: originals.get(photo) or Original(tiles.store, photo)}
            looks.append(_zones(originals[photo], click, tiles))
    count = min(map(len, looks), default=0)
    if not count:
        return _SEEN_SIZE
    middle, ring, rim = np.stack([look[:count] for look in looks]).transpose(2, 0, 1, 3)
    steps = middle - ring
    shared = (steps.sum(axis=0) ** 2).sum(axis=1) - (len(looks) > 1) * (steps**2).sum(axis=(0, 2))
    whole = (middle - rim).mean(axis=0)
    fill = ((ring - rim).mean(axis=0) * whole).sum(axis=1) / ((whole**2).sum(axis=1) + 1e-9)
    merit = (np.maximum(shared, 0) * np.maximum(_MOST_FILL - fill, 0)) ** 3 + 1e-30
    near_best = np.abs(np.arange(count) - merit.argmax()) <= 2
    return max(
        math.exp(np.average(np.log(_LOOKS[:count]), weights=merit * near_best)) / _OBJECTS_A_SIDE, _LEAST_SIZE
    )


def _zones(original: Original, click: Object, tiles: TileStore) -> Floats:
    """Return the mean token of the middle, the ring and the rim of each square around a click.

    The shape is (squares, 3, width). Squares larger than the photo are left out, except the smallest.
    """
    (width, height), means = original.size, []
    for side in _LOOKS[: max(1, int((max(width, height) >= _LOOKS).sum()))].tolist():
        checkpoint()
        codes = tiles.window_codes(
            original, Spot(click.x, click.y, side / width, side / height), _RADII.shape
        )
        tokens = unit_length(codes[:, :, 0].reshape(_RADII.size, -1).astype(np.float32))
        means.append(_ZONES @ tokens / _ZONES.sum(axis=1, keepdims=True))
    return np.array(means)
