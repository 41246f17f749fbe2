"""Write a photo's regions and parts as bytes and read them back, for the cache and for model files.

Each is a header of four numbers and then its arrays. Cells and superpixels follow as a second such section,
and a sighting as a third.
"""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milstudio.arrays import Array, Ints
from milstudio.features.backbones.table import PATCHES
from milstudio.features.regions import OUTSIDE, Cells, Parts, Regions, Sighting, Superpixels
from milstudio.features.sets import MAP_SIDE, MOST_REGIONS

_HEADER = struct.Struct("<4H")
_LARGEST_PARTS = 1 << 20
_LARGEST_NOVELTY = 100
_MOST_SUPERPIXELS = 2048  # the time to draw a map grows with the cube of their number


def regions_to_bytes(regions: Regions) -> bytes:
    """Encode a photo's regions, with any cells and sighting. The embedding is left out."""
    sizes = *regions.features.shape, len(regions.sketch), len(regions.views)
    data = _section(sizes, [(array, "<f2") for array in regions.arrays])
    if cells := regions.cells:
        layout = [(cells.attention, "<f4"), (cells.codes, "u1"), (cells.grid, "u1")]
        data += _section((*cells.codes.shape, *cells.grid.shape), layout)
        data += sighting_to_bytes(regions.sighting) if regions.sighting else b""
    return data


def regions_from_bytes(data: bytes) -> Regions:
    """Decode a photo's regions, or raise ValueError for bytes that `regions_to_bytes` did not make."""
    reader = _Reader(data)
    count, width, sketch, views = reader.header()
    if not 1 <= count <= MOST_REGIONS:
        raise ValueError("the number of regions is out of range")
    regions = Regions(
        reader.array("<f2", count, width),
        whole=reader.array("<f2", width),
        importance=reader.array("<f2", count),
        objectness=reader.array("<f2", count),
        sketch=reader.array("<f2", sketch),
        views=tuple(reader.array("<f2", views, width)),
        cells=None if reader.is_done else _read_cells(reader),
        sighting=None if reader.is_done else _read_sighting(reader, width),
    )
    reader.finish()
    return regions


def sighting_to_bytes(sighting: Sighting) -> bytes:
    width = len(sighting.look) // 2
    return _section((width, 0, 0, 0), [(getattr(sighting, name), "<f2") for name in Sighting.shapes(width)])


def sighting_from_bytes(data: bytes) -> Sighting:
    """Decode a sighting, or raise ValueError for bytes that `sighting_to_bytes` did not make."""
    sighting = _read_sighting(reader := _Reader(data), PATCHES.width)
    reader.finish()
    return sighting


def parts_to_bytes(parts: Parts) -> bytes:
    """Encode and compress a photo's parts, with any superpixels."""
    layout = [(parts.steps, "<f4"), (parts.map, "u1"), (parts.region_of, "u1"), (parts.codes, "i1")]
    data = _section((*parts.codes.shape, *parts.map.shape), layout)
    if fine := parts.superpixels:
        data += _section((*fine.colours.shape, *fine.map.shape), [(fine.colours, "<f2"), (fine.map, "<u2")])
    return zlib.compress(data, 1)


def parts_from_bytes(data: bytes) -> Parts:
    """Decode a photo's parts, or raise ValueError for bytes that `parts_to_bytes` did not make."""
    reader = _Reader(_unpacked(data))
    count, width, rows, columns = reader.header()
    steps, part_map = reader.array("<f4", count), reader.array("u1", rows, columns)
    sized = 0 < count < OUTSIDE and 0 < rows <= MAP_SIDE and 0 < columns <= MAP_SIDE
    if not sized or ((part_map >= count) & (part_map != OUTSIDE)).any() or (part_map == OUTSIDE).all():
        raise ValueError("the map of parts is out of range")
    parts = Parts(part_map, reader.array("u1", count), reader.array("i1", count, width), steps)
    if not reader.is_done:
        parts = replace(parts, superpixels=_read_superpixels(reader, part_map[parts.window].shape))
    reader.finish()
    return parts


def unpacked_size(data: bytes) -> int:
    """Return the bytes of memory that these compressed parts take once `parts_from_bytes` has read them."""
    return len(_unpacked(data))


def _unpacked(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, _LARGEST_PARTS)
    except zlib.error as error:
        raise ValueError(str(error)) from error


class _Reader:
    """A cursor that reads headers and arrays from bytes in turn. The arrays are views, not copies."""

    def __init__(self, data: bytes) -> None:
        self._data, self._offset = data, 0

    @property
    def is_done(self) -> bool:
        return self._offset == len(self._data)

    def header(self) -> list[int]:
        return self.array("<u2", 4).tolist()

    def array(self, dtype: str, *shape: int) -> Array:
        try:
            array: Array = np.ndarray(shape, dtype, self._data, self._offset)
        except TypeError:
            raise ValueError("it is cut short") from None
        self._offset += array.nbytes
        return array

    def finish(self) -> None:
        if not self.is_done:
            raise ValueError("it is longer than its header says")


def _section(sizes: Sequence[int], arrays: Sequence[tuple[Array, str]]) -> bytes:
    return _HEADER.pack(*sizes) + b"".join(array.astype(dtype).tobytes() for array, dtype in arrays)


def _read_cells(reader: _Reader) -> Cells:
    count, width, rows, columns = reader.header()
    attention, codes, grid = (
        reader.array("<f4", count),
        reader.array("u1", count, width),
        reader.array("u1", rows, columns),
    )
    return Cells(codes, _sizes(grid, count).astype(np.uint16), attention, grid)


def _read_sighting(reader: _Reader, width: int) -> Sighting:
    sized = reader.header()[0] == width
    arrays = [reader.array("<f2", *shape) for shape in Sighting.shapes(width).values()]
    if not (sized and all((np.abs(array) < _LARGEST_NOVELTY).all() for array in arrays)):
        raise ValueError("a sighting is out of range")
    return Sighting(*arrays)


def _read_superpixels(reader: _Reader, shape: tuple[int, ...]) -> Superpixels:
    count, channels, rows, columns = reader.header()
    colours, numbers = reader.array("<f2", count, channels), reader.array("<u2", rows, columns)
    if numbers.shape != shape or count > _MOST_SUPERPIXELS or not np.isfinite(colours).all():
        raise ValueError("the superpixels do not fit the parts")
    _sizes(numbers, count)
    return Superpixels(numbers, colours)


def _sizes(numbers: Ints, count: int) -> Ints:
    """Count how often each number below `count` occurs. Raise ValueError unless all do, and no other."""
    sizes = np.bincount(numbers.ravel())
    if len(sizes) != count or not count or not sizes.all():
        raise ValueError("a map of cells or superpixels is out of range")
    return sizes
