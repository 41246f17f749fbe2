"""A photo's regions and parts as bytes, for the cache and for model files."""

import struct
import zlib

import numpy as np

from milstudio.arrays import Array
from milstudio.features.regions import MAP_SIDE, OUTSIDE, Parts, Regions
from milstudio.features.sets import MOST_REGIONS

_HEADER = struct.Struct("<4H")
_LARGEST_PARTS = 1 << 20


def regions_to_bytes(regions: Regions) -> bytes:
    arrays = (regions.features, regions.whole, regions.importance, regions.objectness, regions.sketch)
    header = _HEADER.pack(*regions.features.shape, len(regions.sketch), 0)
    return header + b"".join(array.astype("<f2").tobytes() for array in arrays)


def regions_from_bytes(data: bytes) -> Regions:
    """Raises ValueError for bytes that `regions_to_bytes` did not make."""
    count, width, sketch, _ = _header(data)
    if not 1 <= count <= MOST_REGIONS:
        raise ValueError("the number of regions is out of range")
    features, *rest = _cut(data, [("<f2", n) for n in (count * width, width, count, count, sketch)])
    return Regions(features.reshape(count, width), *rest)


def parts_to_bytes(parts: Parts) -> bytes:
    arrays = (parts.steps.astype("<f4"), parts.map, parts.region_of.astype(np.uint8), parts.codes)
    header = _HEADER.pack(*parts.codes.shape, *parts.map.shape)
    return zlib.compress(header + b"".join(array.tobytes() for array in arrays), 1)


def parts_from_bytes(data: bytes) -> Parts:
    """Raises ValueError for bytes that `parts_to_bytes` did not make."""
    try:
        data = zlib.decompressobj().decompress(data, _LARGEST_PARTS)
    except zlib.error as error:
        raise ValueError(str(error)) from error
    count, width, rows, columns = _header(data)
    steps, part_map, region_of, codes = _cut(
        data, [("<f4", count), ("u1", rows * columns), ("u1", count), ("i1", count * width)]
    )
    sized = 0 < count < OUTSIDE and 0 < rows <= MAP_SIDE and 0 < columns <= MAP_SIDE
    if not sized or ((part_map >= count) & (part_map != OUTSIDE)).any():
        raise ValueError("the map of parts is out of range")
    return Parts(part_map.reshape(rows, columns), region_of, codes.reshape(count, width), steps)


def _header(data: bytes) -> tuple[int, ...]:
    if len(data) < _HEADER.size:
        raise ValueError("it is cut short")
    return _HEADER.unpack_from(data)


def _cut(data: bytes, layout: list[tuple[str, int]]) -> list[Array]:
    arrays, offset = [], _HEADER.size
    for dtype, count in layout:
        arrays.append(np.frombuffer(data, dtype, count, offset))
        offset += arrays[-1].nbytes
    if offset != len(data):
        raise ValueError("it is longer than its header says")
    return arrays
