"""How pure the piles are, and how many decisions they save."""

import argparse
import functools
from collections import Counter

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from benchmarks.common import heading, line, percent
from benchmarks.small_objects.sets import HardSet
from benchmarks.unknown.sets import folder_of, known_set, label_next, most_of, truth_of
from milstudio.arrays import unit_length
from milstudio.models import Atlas, find_piles
from milstudio.parallel import parallel_map

_GOAL, _MOST_LABELS = 0.95, 120


def purity(piles: list[list[int]], truth: dict[int, int]) -> float:
    return sum(max(Counter(map(truth.get, pile)).values()) for pile in piles) / sum(map(len, piles))


def purities(known: HardSet, seed: int) -> tuple[float, float]:
    """Of the app's piles, and of Ward's clustering of the centred CLS tokens."""
    rows, count, truth = most_of(known, seed), 2 * len(set(known.photos.classes)), truth_of(known)
    tokens = known.photos.column("whole")[rows]
    numbers = fcluster(linkage(unit_length(tokens - tokens.mean(axis=0)), "ward"), count, "maxclust")
    plain = [known.photos.ids[rows[numbers == number]].tolist() for number in set(numbers)]
    return purity(find_piles(Atlas.of(folder_of(known, rows, rows[:0])), count), truth), purity(plain, truth)


def decisions(known: HardSet, seed: int) -> tuple[int, int]:
    """Until 95% are right, by piles and by "Label next". A name is one decision, and so is a stranger."""
    rows, truth = most_of(known, seed), truth_of(known)
    piles = find_piles(Atlas.of(folder_of(known, rows, rows[:0])), 2 * len(set(truth.values())))
    by_piles = len(piles) + max(int(np.ceil((_GOAL - purity(piles, truth)) * len(rows))), 0)
    for dataset, predictions in label_next(known, rows, 3):
        shown = (
            dict(zip(dataset.frames, predictions.decide(list(dataset.frames)).classes(), strict=True))
            | dataset.labelled
        )
        if (
            np.mean([ids == (truth[key],) for key, ids in shown.items()]) >= _GOAL
            or len(dataset.labelled) >= _MOST_LABELS
        ):
            break
    return by_piles, len(dataset.labelled)


def piles(options: argparse.Namespace) -> None:
    heading(
        "Twice as many piles as classes, named by their majority",
        "Set",
        "Sorted right, %",
        "Ward on the whole photos, %",
    )
    for name in ("flowers", "msrc", "corel1k", "ranch", "traps", "aerial", "tiles", "birds"):
        known = known_set(options.data, name)
        line(name, *map(percent, np.transpose([purities(known, seed) for seed in options.seeds])))
    heading("Decisions until 95% are right", "Set", "Classes", "By piles", "By Label next")
    for name in ("corel1k", "flowers", "msrc"):
        known = known_set(options.data, name)
        means = np.mean(list(parallel_map(functools.partial(decisions, known), options.seeds)), axis=0)
        line(name, len(set(known.photos.classes)), *(f"{mean:.1f}" for mean in means))
