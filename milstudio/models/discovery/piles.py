"""Piles of photos that show the same: Ward's clustering of a sample, in which the other photos are placed."""

from collections.abc import Sequence

import numpy as np
import scipy

from milstudio.arrays import Floats, Ints, unit_length
from milstudio.models.discovery.atlas import SAMPLE, Atlas, nearest

_TYPICAL = 5  # photos of a pile that become examples
_NEIGHBOURS, _STEPS = 6, 4
_MOST_PILES = 40
_LEAST_GROWTH = 8  # photos


def find_piles(atlas: Atlas, count: int | None = None) -> list[list[int]]:
    """Cluster the photos into at most `count` piles, the largest first.

    Each pile has its most typical photos first. By default, `count` grows with the square root of the number
    of photos.
    """
    if len(atlas.photos) < 2:
        return [atlas.photos.tolist()] * len(atlas.photos)
    sample, count = atlas.vectors[:SAMPLE], count or min(round(0.8 * len(atlas.photos) ** 0.5), _MOST_PILES)
    numbers = scipy.cluster.hierarchy.fcluster(ward_tree(sample, _STEPS), count, "maxclust")
    numbers = np.append(numbers, numbers[nearest(atlas.vectors[SAMPLE:], sample)[:, 0]])
    piles = (_by_typicality(atlas, np.flatnonzero(numbers == number)) for number in np.unique(numbers))
    return sorted(piles, key=len, reverse=True)


def ward_tree(vectors: Floats, steps: int) -> Floats:
    """Cluster vectors by Ward's method, and return SciPy's linkage matrix (vectors - 1, 4).

    Each vector is first averaged with its neighbours `steps` times, which draws outliers in.
    """
    count = min(_NEIGHBOURS, len(vectors) // 5) + 1
    links = (
        np.ones(len(vectors) * count, np.float32),
        nearest(vectors, vectors, count).ravel(),
        np.arange(len(vectors) + 1) * count,
    )
    graph = scipy.sparse.csr_array(links, shape=(len(vectors),) * 2)
    for _ in range(steps):
        vectors = unit_length((graph + graph.T) @ vectors)
    return scipy.cluster.hierarchy.linkage(scipy.spatial.distance.pdist(vectors), "ward")


def grown(atlas: Atlas, pile: Sequence[int], candidates: Sequence[int]) -> list[int]:
    """Return the `candidates` that are most like a pile, the closest first.

    They number a quarter of the pile, or `_LEAST_GROWTH` if that is more.
    """
    others, own = atlas.only(set(candidates).difference(pile)), atlas.only(pile).vectors[:SAMPLE]
    if not len(own):
        return []
    closeness = (
        others.vectors * (own[nearest(others.vectors, own)[:, 0]] + unit_length(own.mean(axis=0)))
    ).sum(axis=1)
    return others.photos[np.argsort(-closeness)[: max(len(pile) // 4, _LEAST_GROWTH)]].tolist()


def typical(atlas: Atlas, pile: Sequence[int]) -> list[int]:
    """Choose a few photos that stand for a pile.

    They come from its more typical half, where stray photos are rare, and they differ from each other.
    """
    inner = _by_typicality(atlas, np.flatnonzero(np.isin(atlas.photos, pile)))
    inner = inner[: max(len(inner) // 2, _TYPICAL)]
    vectors, picks, covered = atlas.of_photos(inner), list[int](), np.full(len(inner), -np.inf)
    for _ in range(min(_TYPICAL, len(inner))):
        picks.append(int(covered.argmin()))
        covered = np.maximum(covered, vectors @ vectors[picks[-1]])
        covered[picks[-1]] = np.inf
    return [inner[row] for row in picks]


def _by_typicality(atlas: Atlas, rows: Ints) -> list[int]:
    vectors = atlas.vectors[rows]
    return atlas.photos[rows[np.argsort(-vectors @ vectors.sum(axis=0), kind="stable")]].tolist()
