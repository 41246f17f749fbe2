"""Choose the tiles that teach a dense detector, and say what is known of each of their patches."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from milstudio import features
from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.errors import PhotoError
from milstudio.features import Spot, Tile, Tiling
from milstudio.models.dataset import scrambled
from milstudio.parallel import parallel_map
from milstudio.project import Object, Photo, State, is_checked
from milstudio.store import Original, TileStore

FOLDS = 5
_MOST_TILES = 128  # tiles that teach one zoom level
_MOST_POSED = 40  # of these tiles are also seen in the further views
#: The further views of a tile: by how many levels it is enlarged, and its pose.
_VIEWS = ((0, 1), (0, 2), (-1, 3), (1, 2))
_SPREAD = 0.3  # of a box's side: the width of the bump at its middle
_LEAST_SPREAD = 0.6  # patches
_NEAR = 1.1  # times the ellipse in a box, within which a lone object or rejection says what the patches are


@dataclass(frozen=True, eq=False)
class Corrected:
    """What a person has said of one photo: its objects, its rejections and its checked areas.

    Each click has been given a box of its class's usual size.
    """

    photo: Photo
    objects: Sequence[Object]
    checked: Sequence[Spot]
    group: int  # equal for the frames of a burst

    @property
    def checked_classes(self) -> set[int]:
        """The classes that have an object in a checked area."""
        return {o.class_id for o in self.objects if o.present and is_checked(Spot(o.x, o.y), self.checked)}

    def within(self, window: Spot) -> list[Object]:
        """Return the objects and rejections whose boxes overlap a window of the photo."""
        return [one for one in self.objects if overlap(one.spot, window)]


class Targets(NamedTuple):
    """What the detector should learn for each patch of a tile.

    Each field has shape (rows, columns). `values` has a third axis of twice the classes, and `sizes` of 2.
    """

    values: Floats  # for each class a bump at the middle of every object, and then for each class their cover
    sizes: Floats  # the logarithms of the nearest object's width and height, in patches
    checked: Bools
    near: Bools  # it is at an object or a rejection
    rejected: Bools


class Sheet(NamedTuple):
    """One tile in one pose, which mirrors or turns it, with its tokens and its training targets."""

    source: Corrected
    tile: Tile
    pose: int
    codes: Array
    targets: Targets
    folds: Ints  # of each patch, for holding it out


def overlap(one: Spot, other: Spot) -> bool:
    across, down = one.width + other.width, one.height + other.height
    return 2 * abs(one.x - other.x) < across and 2 * abs(one.y - other.y) < down


def corrected(state: State, photo: Photo, size: tuple[int, int], sizes: Mapping[int, float]) -> Corrected:
    """Collect a photo's corrections for the classes in `sizes`, giving each click a box of that size.

    `size` is the photo's width and height. All sizes are in pixels.
    """

    def boxed(one: Object) -> Object:
        if one.width and one.height:
            return one
        return one.at(Spot(one.x, one.y, *(min(sizes[one.class_id] / side, 1.0) for side in size)))

    objects = [boxed(one) for one in state.lessons(photo.id) if one.class_id in sizes]
    group = state.bursts[photo.id].burst if photo.id in state.bursts else photo.id
    return Corrected(photo, objects, state.checked.get(photo.id, ()), group)


def photo_folds(photos: Sequence[Corrected]) -> dict[int, int]:
    """Return each photo's fold for holding it out, spreading each class over the folds.

    A burst stays in one fold. The result is empty if too few photos are checked to hold any out.
    """
    if len({one.group for one in photos if one.checked}) < 2:
        return {}
    ordered = sorted(photos, key=lambda one: (not one.checked, _main_class(one.objects)))
    groups = {group: place % FOLDS for place, group in enumerate(dict.fromkeys(p.group for p in ordered))}
    return {one.photo.id: groups[one.group] for one in photos}


def read_sheets(
    photos: Sequence[Corrected],
    class_ids: Sequence[int],
    level: int,
    tiles: TileStore,
    folds: Mapping[int, int],
) -> list[Sheet]:
    """Choose the tiles that teach these classes at one zoom level, and read their tokens and targets.

    A photo that cannot be read is left out. One without a fold is divided into folds by vertical stripes.
    """
    chosen = _choose(photos, class_ids, level, tiles)

    def read(request: tuple[Original, Corrected, Tile, int]) -> Sheet | None:
        original, source, tile, pose = request
        with contextlib.suppress(PhotoError):
            codes, plain = tiles.codes(original, tile, pose), targets(source, tile, class_ids)
            stripes = np.array(tile.columns.read) * FOLDS // tile.tiling.grid[1]
            fold = features.posed(np.broadcast_to(folds.get(source.photo.id, stripes), tile.shape), pose)
            turned = plain._replace(sizes=plain.sizes[..., ::-1]) if features.POSES[pose][0] % 2 else plain
            return Sheet(source, tile, pose, codes, Targets(*(features.posed(p, pose) for p in turned)), fold)
        return None

    requests = (
        (original, source, tile, pose)
        for source, wanted in chosen.items()
        for original in [Original(tiles.store, source.photo, 2 * Tiling((1, 1), level).zoom)]
        for tile, pose in wanted
    )
    return list(filter(None, parallel_map(read, requests, tiles.jobs)))


def targets(source: Corrected, tile: Tile, class_ids: Sequence[int]) -> Targets:
    """Turn a photo's corrections into the targets of these classes, for each patch of one tile."""
    (down, across), count = tile.tiling.grid, len(class_ids)
    y, x = np.array(tile.rows.read)[:, None] + 0.5, np.array(tile.columns.read) + 0.5
    values, sizes = np.zeros((*tile.shape, 2 * count), np.float32), np.zeros((*tile.shape, 2), np.float32)
    checked, near, rejected, own = np.zeros((4, *tile.shape), bool)
    for one in source.within(tile.window):
        width, height, dx, dy = one.width * across, one.height * down, x - one.x * across, y - one.y * down
        radius = 2 * np.hypot(dx / max(width, 1.5), dy / max(height, 1.5))
        if one.class_id not in class_ids:  # it may be much larger, and hold objects of these classes
            continue
        near |= radius < _NEAR
        if not one.present:
            rejected |= radius < _NEAR
            continue
        spreads = (max(_SPREAD * side, _LEAST_SPREAD) for side in (width, height))
        bump = np.exp(-0.5 * ((dx / next(spreads)) ** 2 + (dy / next(spreads)) ** 2))
        sizes[bump > values[..., :count].max(axis=2)] = np.log(np.maximum((width, height), 0.25))
        cover = np.clip(0.5 + (1 - radius) * max(min(width, height), 1.5) / 2, 0, 1)
        cover = _outline_cover(one, tile) if one.outline else cover
        for plane, new in enumerate((bump, cover)):
            column = plane * count + class_ids.index(one.class_id)
            values[..., column] = np.maximum(values[..., column], new)
    for area in source.checked:
        left, top, right, bottom = area.edges
        checked |= (left * across <= x) & (x <= right * across) & (top * down <= y) & (y <= bottom * down)
    own[tile.rows.inner, tile.columns.inner] = True
    return Targets(values, sizes, checked & own, near & own, rejected & own)


def _outline_cover(one: Object, tile: Tile) -> Floats:
    """Return the share of each patch that an object's outline holds, with shape (rows, columns).

    The best covered patch counts as whole, however thin the object is.
    """
    import cv2

    fine, (rows, columns), window = 8, tile.shape, tile.window
    scale = fine * np.array([columns / window.width, rows / window.height])
    mask = np.zeros((fine * rows, fine * columns), np.uint8)
    cv2.fillPoly(mask, [((ring - window.edges[:2]) * scale).astype(np.int32) for ring in one.rings], (1,))
    cover = mask.reshape(rows, fine, columns, fine).mean(axis=(1, 3))
    return cover / max(cover.max(), 1e-6)


def _choose(
    photos: Sequence[Corrected], class_ids: Sequence[int], level: int, tiles: TileStore
) -> dict[Corrected, list[tuple[Tile, int]]]:
    """Choose the tiles and poses to learn from, by photo.

    Kinds of tiles take turns: those of each class, checked or not, and the checked ones without an object.
    """
    kinds: dict[tuple[bool, int], list[tuple[Corrected, Tile]]] = defaultdict(list)
    for source in sorted(photos, key=lambda one: scrambled(one.photo.id)):
        with contextlib.suppress(PhotoError):
            for tile in Original(tiles.store, source.photo).tiling(level).tiles():
                own = [one for one in source.within(tile.own) if one.class_id in class_ids]
                if (checked := any(overlap(area, tile.own) for area in source.checked)) or own:
                    kinds[not checked, _main_class(own)].append((source, tile))
    queues = ([(kind, *entry) for entry in entries] for kind, entries in sorted(kinds.items()))
    turns = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*queues)))
    chosen: dict[Corrected, list[tuple[Tile, int]]] = defaultdict(list)
    posed = 0
    for (unchecked, main), source, tile in itertools.islice(turns, _MOST_TILES):
        chosen[source].append((tile, 0))
        if main and not unchecked and (posed := posed + 1) <= _MOST_POSED:
            own = [one for one in source.within(tile.own) if one.class_id in class_ids]
            views = [(_tile_at(tile, steps, own), pose) for steps, pose in _VIEWS]
            chosen[source] += [view for view in views if view not in chosen[source]]
    return chosen


def _tile_at(tile: Tile, steps: int, objects: Sequence[Object]) -> Tile:
    """Return the overlapping tile, `steps` zoom levels away, that holds most of these objects."""
    tiles = Tiling(tile.tiling.size, tile.tiling.level + steps).tiles() if steps else [tile]
    near = [other for other in tiles if overlap(other.own, tile.own)]
    return max(near, key=lambda other: sum(other.own.holds(Spot(one.x, one.y)) for one in objects))


def _main_class(objects: Sequence[Object]) -> int:
    """Return the most frequent class of the objects that are present, or 0 if there is none."""
    counts = Counter(one.class_id for one in objects if one.present)
    return max(sorted(counts), key=counts.__getitem__, default=0)
