"""What every experiment is given: the data, a folder for results, and processes to work in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from milstudio.arrays import Array, Floats, Ints
from milstudio.learners.io.bag_files import read_bags
from milstudio.learners.selection.folds import few_shot_split, held_out_folds

Item = TypeVar("Item")
Split = tuple[Ints, Ints]


@dataclass(frozen=True)
class Setup:
    data: Path
    out: Path
    quick: bool
    jobs: int

    def repeats(self, full: int) -> range:
        """The seeds of an experiment's repeats."""
        return range(1 if self.quick else full)

    def bags(self, name: str) -> tuple[list[Floats], Array]:
        bags, y = read_bags(self.data / "bags" / f"{name}.npz")
        return [bag.astype(np.float32) for bag in bags], y

    def map(self, work: Callable[..., Item], tasks: Iterable[tuple[Any, ...]]) -> list[Item]:
        return Parallel(self.jobs)(delayed(work)(*task) for task in tasks)


def pick(items: Sequence[Item], indices: Ints) -> list[Item]:
    return [items[i] for i in indices]


def ten_folds(y: Array, seed: int) -> list[Split]:
    """The folds of `milstudio evaluate --folds 10 --seed SEED`."""
    everything = np.arange(len(y))
    tests = held_out_folds(np.unique(y, return_inverse=True)[1], everything, 10, seed)
    return [(np.setdiff1d(everything, test), test) for test in tests]


def halves(y: Array, seed: int) -> Split:
    return few_shot_split(np.unique(y, return_inverse=True)[1], np.arange(len(y)), None, seed)
