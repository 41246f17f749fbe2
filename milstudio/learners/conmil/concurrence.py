"""ConMIL's concurrent tensor over the instances of one class's bags, and its rank-1 factor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.gaussian import log_absence
from milstudio.kernels.packed import Packed
from milstudio.kernels.tensor import contract, weighted_minima
from milstudio.work import checkpoint

_BATCH = 1 << 15  # tuples between two checkpoints
_TILE = 1 << 23  # entries of Eq. 5 that are held at a time


@dataclass(frozen=True, eq=False)
class Tensor:
    """A sample of the concurrent tensor: its entries at some tuples of positive instances.

    An entry says how strongly a tuple's instances occur together in the class's bags and not in the others.
    Positive instances are those of the class's bags. Any other instance makes an entry 0.
    """

    tuples: Ints  # (count, order); every instance comes first in equally many
    entries: Floats  # (count,)
    size: int  # the number of positive instances

    @property
    def order(self) -> int:
        return int(self.tuples.shape[1])


def choose_tuples(size: int, order: int, partners: int, rng: np.random.Generator) -> Ints:
    """Choose the tuples (count, order) of `size` instances at which the tensor is computed.

    All tuples are taken if they are few. Else each instance stands `partners` times in every position.
    """
    if size ** (order - 1) <= max(partners, 4096 // size):
        return np.ascontiguousarray(np.indices((size,) * order, np.int32).reshape(order, -1).T)
    leaders = np.repeat(np.arange(size, dtype=np.int32), partners)
    return np.column_stack([leaders, *(rng.permutation(leaders) for _ in range(order - 1))])


def absence_tiles(instances: Packed, bags: Packed, gamma: float) -> Iterator[tuple[slice, Floats]]:
    """Yield Eq. 5 in logs, the chance that a bag holds no match of an instance, for some bags at a time.

    Each item is a slice of the bags and its table (instances, bags of the slice).
    """
    width = max(_TILE // len(instances.instances), 1)
    for first in range(0, len(bags), width):
        run = slice(first, first + width)
        yield run, log_absence(instances, bags.take(np.arange(len(bags))[run]), gamma)


def log_entries(
    absence: Iterable[tuple[slice, Floats]],
    positive: Bools,
    tuples: Ints,
    negatives: str,
    weights: Floats | None = None,
) -> Floats:
    """Compute the log of the tensor's entry for each tuple, by Eq. 8.

    The positive and the negative bags are given equal total weight, and a bag's term is raised to the power
    of its weight. `absence` is Eq. 5, as `absence_tiles` gives it. With `negatives="any"`, as printed, a
    negative bag counts against a tuple if it holds any member; with "all", only if it holds all of them.
    """
    weights = (np.ones(len(positive)) if weights is None else weights / weights.max()).astype(np.float32)
    logs, against = np.zeros(len(tuples)), np.zeros(len(tuples))
    for run, table in absence:
        own, sign = positive[run], 1 if negatives == "any" else -1
        present = (
            np.log(np.maximum(-np.expm1(table.compress(own, axis=1)), 1e-12)) * weights[run][own]
        )  # Eq. 4
        absent = table.compress(~own, axis=1) * (sign * weights[run][~own])
        for first in range(0, len(tuples), _BATCH):
            checkpoint()
            some = slice(first, first + _BATCH)
            logs[some] += weighted_minima(present, tuples[some])
            against[some] += sign * weighted_minima(absent, tuples[some])
    logs /= weights[positive].sum()
    return logs if positive.all() else (logs + against / weights[~positive].sum()) / 2


def rank_one(tensor: Tensor, steps: int = 20) -> Floats:
    """Find the non-negative vector P whose outer power is nearest to the tensor (Eq. 13).

    It uses the symmetric power method, and returns one value for each positive instance.
    """
    factor: Floats = np.ones(tensor.size)
    ones = np.ones(len(tensor.entries))
    for _ in range(steps):
        # On the whole tensor `met` is the same for every instance. On a sample it makes up for
        # an instance having drawn strong or weak partners, which would else snowball.
        met = contract(ones, tensor.tuples, factor**2)
        previous, factor = factor, contract(tensor.entries, tensor.tuples, factor) / (met + 0.1 * met.mean())
        factor += 1e-9 * factor.max()
        factor /= np.sqrt(np.mean(factor**2))
        if np.abs(factor - previous).max() < 1e-4:
            break
    products = factor[tensor.tuples].prod(axis=1)
    return factor * (tensor.entries @ products / (products @ products)) ** (1 / tensor.order)
