"""Find pairs of photos that look the same, in time and memory that grow in step with their number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints, squared_distances, unit_length
from milstudio.features import SKETCH_SIDE
from milstudio.work import checkpoint

TURNS = 8  # the ways to mirror and turn a picture; 0 leaves it as it is
CROWD = 12  # more look-alikes than this are a fixed camera's frames, and no copies
_LEAST_ALIKE = 0.995  # the cosine of the sketches of a photo and its small, much compressed copy
_TURN_MARGIN = 4  # times closer that a pair must be when turned; else it is only a symmetric scene
_ALL_PAIRS = 2048  # photos; more are dealt into cells, and compared within those
_CELL = 1024
_DEALS = 2  # random deals into cells, so that a pair which one parts is likely together in another


class Copies(NamedTuple):
    """Pairs of photos that may be copies, by row. The second of each, `turned`, looks like the first."""

    first: Ints
    second: Ints
    turns: Ints
    likeness: Floats  # the cosine of their sketches


def turned(picture: Array, turn: int) -> Array:
    """Mirror and turn a picture in one of the `TURNS` ways. From 4 on, it is mirrored first."""
    return np.rot90(picture[:, ::-1] if turn >= TURNS // 2 else picture, turn)


def find_copies(sketches: Floats, side: int = SKETCH_SIDE) -> Copies:
    """Find the pairs of photos that may be copies, also mirrored or turned.

    `sketches` has a tiny unit-length picture in each row, `side` pixels square. A photo with more than
    `CROWD` look-alikes proposes only the best of them.
    """
    places = np.arange(sketches.shape[1]).reshape(side, side, -1)
    orders = np.array([turned(places, turn) for turn in range(TURNS)])
    # Turning only shuffles the values within an orbit, so sorted they are the same for every turn.
    orbits = orders[:, *np.triu_indices(side // 2)].reshape(TURNS, -1).T
    steady = unit_length(np.sort(sketches[:, orbits], axis=2).reshape(len(sketches), orbits.size))
    pairs = [np.empty((0, 2), int)]
    for rows in _cells(steady):
        cell = steady[rows]
        alike = cell @ cell.T
        np.fill_diagonal(alike, 0)
        pairs.append(rows[_closest(alike, alike >= _LEAST_ALIKE)])
    first, second = np.unique(np.sort(np.concatenate(pairs)), axis=0).T
    ours, theirs = sketches[first], sketches[second]
    likeness = np.array([np.einsum("ij,ij->i", ours, theirs[:, order.ravel()]) for order in orders])
    likeness[1:] *= _TURN_MARGIN * (1 - likeness[1:]) < 1 - likeness[0]
    kept = likeness.max(axis=0) >= _LEAST_ALIKE
    return Copies(first[kept], second[kept], likeness.argmax(axis=0)[kept], likeness.max(axis=0)[kept])


def find_near_copies(sketches: Floats, wholes: Floats, near: float) -> Ints:
    """Find the pairs of photos that differ by no more than a small shift: rows, with shape (pairs, 2).

    `wholes` has each photo's features as a whole, and `near` is the feature set's `near_copy`.
    """
    pairs = [np.empty((0, 2), int)]
    for rows in _cells(wholes):
        sketch, whole = sketches[rows], wholes[rows]
        alike, apart = sketch @ sketch.T, squared_distances(whole, whole)
        close = ((alike > 0.75) & (apart < near)) | ((alike > 0.95) & (apart < 3 * near))
        np.fill_diagonal(close, False)
        pairs.append(rows[_closest(alike, close)])
    return np.concatenate(pairs)


def _cells(vectors: Floats) -> Iterator[Ints]:
    """Yield sets of rows, such that close vectors nearly always share a set."""
    if 0 < len(vectors) <= _ALL_PAIRS:
        yield np.arange(len(vectors))
        return
    random, waiting = np.random.default_rng(0), [np.arange(len(vectors))] * _DEALS
    while waiting:
        checkpoint()
        if len(rows := waiting.pop()) > _CELL:
            heights = vectors[rows] @ random.standard_normal(vectors.shape[1], np.float32)
            waiting += np.array_split(rows[np.argsort(heights)], 2)
        elif len(rows):
            yield rows


def _closest(alike: Floats, close: Bools) -> Ints:
    """Return the index pairs that are `close`. A row that is close to a crowd keeps only its best."""
    crowded = np.flatnonzero(close.sum(axis=1) > CROWD)
    best = np.where(close[crowded], alike[crowded], 0).argmax(axis=1)
    close[crowded] = False
    close[crowded, best] = True
    return np.argwhere(close)
