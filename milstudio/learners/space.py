"""The scaling and distance unit that a learner fixes at its first fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from milstudio.arrays import Floats, unit_length
from milstudio.errors import InputError
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag, feature_count
from milstudio.learners.witness.whitening import Whitening

SCALES = ("standard", "unit", "range", "minmax", None)
_MANY_FEATURES = 32  # with fewer, an instance's length says too much to be scaled away
_SAMPLE = 400  # the most bags or instances from which the spread is estimated
_FARTHEST = 1e15  # the limit of a scaled value; squared distances must stay finite in single precision


@dataclass(frozen=True, eq=False)
class Space:
    """How a learner scales its instances, and how far apart they usually lie.

    It stays fixed after a fit, so that learning online gives what a fresh fit in the same space would.
    """

    mean: Floats
    deviation: Floats  # each feature's deviation or range; 0 for a constant one, which is then ignored
    scale: str | None
    shared: int  # how many of the last features are kept once for each bag
    single: bool  # whether bags are packed in single precision
    spread: float  # the median squared distance between scaled instances
    views: tuple["Space", ...] = ()  # one for each scaling in a mixture of kernels, applied by `rescale`
    whitening: Whitening | None = None  # the projection that WitnessMIL applies after the scaling

    @classmethod
    def of(cls, bags: Sequence[Bag], scale: str | None) -> "Space":
        """Measure the space of these bags. `HSRMIL` describes the choices for `scale`."""
        if not bags:
            raise InputError("there are no bags to learn from")
        if scale == "auto":
            scale = "range" if feature_count(bags[0]) >= _MANY_FEATURES else "standard"
        if scale not in SCALES:
            raise InputError(f"scale must be one of {('auto', *SCALES)}, not {scale!r}")
        sizes = {0 if bag.shared is None else len(bag.shared) for bag in bags}
        shared = sizes.pop() if scale is None and len(sizes) == 1 else 0
        single = all(bag.instances.dtype == np.float32 for bag in bags)
        if scale is None:  # a sample is enough for the spread
            bags = [bags[i] for i in _evenly(len(bags))]
        rows = np.concatenate([_widened(bag) for bag in bags]).astype(np.float64)
        mean = rows.mean(axis=0)
        deviation = np.ptp(rows, axis=0) if scale in ("range", "minmax") else rows.std(axis=0)
        deviation[deviation <= 1e-12 * np.abs(mean)] = 0
        if not deviation.any():  # one instance says nothing about which columns will vary
            deviation[:] = 1
        sample = cls(mean, deviation, scale, shared, single, 1.0)._scaled(rows[_evenly(len(rows))])
        distances = pdist(sample, "sqeuclidean")
        distances = distances[distances > 0]
        spread = float(np.median(distances)) if len(distances) else 1.0
        return cls(mean, deviation, scale, shared, single, spread)

    def pack(self, bags: Sequence[Bag]) -> Packed:
        """Scale the bags and lay them end to end."""
        dtype = np.float32 if self.single else np.float64
        instances, shared = zip(*(self._parts(bag) for bag in bags), strict=True)
        weights = [np.ones(len(bag)) if bag.weights is None else bag.weights for bag in bags]
        return Packed.of([rows.astype(dtype, copy=False) for rows in instances], weights, np.array(shared))

    def rescale(self, bags: Packed) -> Packed:
        """Scale bags that were packed unscaled. Any scaling appends shared features to the instances."""
        if self.scale is None:
            return bags
        rows = self._scaled(np.hstack([bags.instances, bags.shared[bags.owners]]))
        whole = Packed.of([rows.astype(bags.instances.dtype)])
        return replace(bags, instances=whole.instances, norms=whole.norms, shared=bags.shared[:, :0])

    def _parts(self, bag: Bag) -> tuple[Floats, Floats]:
        """Return a bag's scaled instances, and the shared features that are kept apart from them."""
        if not self.shared:
            return self._scaled(_widened(bag)), np.empty(0)
        if bag.shared is None or len(bag.shared) != self.shared:
            raise InputError(f"every bag needs {self.shared} shared features, as in training")
        return bag.instances, bag.shared

    def _scaled(self, rows: Floats) -> Floats:
        if self.scale is None:
            return rows
        rows = (rows - self.mean) / np.where(self.deviation > 0, self.deviation, np.inf)
        rows = rows.clip(-_FARTHEST, _FARTHEST)
        return rows if self.scale in ("standard", "minmax") else unit_length(rows)


def _widened(bag: Bag) -> Floats:
    """Return a bag's instances with its shared features appended to each."""
    if bag.shared is None:
        return bag.instances
    return np.hstack([bag.instances, np.broadcast_to(bag.shared, (len(bag), len(bag.shared)))])


def _evenly(count: int) -> list[int]:
    return list(np.linspace(0, count - 1, min(count, _SAMPLE)).astype(int))
