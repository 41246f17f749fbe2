"""Mean recall beside the probes, what a background class is worth, and where detail features are offered."""

import functools
from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from benchmarks.common import heading, line, percent
from benchmarks.small_objects.sets import BACKGROUNDS, HALVES, NAMES, HardSet, Split, hard_set
from milstudio.models import SMALL_PART, PhotoModel, deciding_share
from milstudio.parallel import parallel_map

FEATURES = ("deep", "detail")


def report_sorting(options: Namespace) -> None:
    for half in HALVES:
        _table(options, 5, half)


def report_other_counts(options: Namespace) -> None:
    for shots in (1, 15):
        _table(options, shots, HALVES[0])


def _table(options: Namespace, shots: int, half: str) -> None:
    heading(f"Mean recall, %, with {shots} of each class labelled: {half}", "", *NAMES)
    splits = {
        name: hard_set(options.data, name, FEATURES[0]).splits(shots, options.splits, half) for name in NAMES
    }
    for features, patches in zip(FEATURES, ("256", "1,024"), strict=True):
        sets = [hard_set(options.data, name, features) for name in NAMES]
        probes = [100 * np.mean([hard.probe_recall(*split) for split in splits[hard.name]]) for hard in sets]
        line(f"Probe, {patches} patches", *(f"{probe:.1f}" for probe in probes))
        ours = [100 * np.mean(_recalls(hard, splits[hard.name])) for hard in sets]
        cells = (f"{mine:.1f} ({mine - probe:+.1f})" for mine, probe in zip(ours, probes, strict=True))
        line(f"Combined, `{features}`", *cells)


def _recalls(hard: HardSet, splits: Sequence[Split]) -> list[float]:
    return list(parallel_map(lambda split: hard.recall(hard.dataset(split[0]), split[1]), splits))


def report_background(options: Namespace) -> None:
    columns = "Mean recall", "Others filed as background", "Others lost when half the background is removed"
    heading("A background class, %: without, and with", "Set", "Features", "Labels a class", *columns)
    cases = [(name, features, 5) for name in BACKGROUNDS for features in FEATURES]
    for name, features, shots in [*cases, ("traps", "detail", 10)]:
        hard = hard_set(options.data, name, features)
        splits = hard.splits(shots, options.splits)
        without, with_ = (
            np.transpose(list(parallel_map(functools.partial(_losses, hard, named), splits)))
            for named in (False, True)
        )
        line(
            name,
            features,
            shots,
            *(f"{percent(a)}, {percent(b)}" for a, b in zip(without, with_, strict=True)),
        )


def _losses(hard: HardSet, named: bool, split: Split) -> tuple[float, float, float]:
    dataset, truth = hard.dataset(split[0], background=named), hard.photos.classes[split[1]]
    table, empty = hard.probabilities(dataset, split[1]), truth == hard.background
    predicted, emptiness = (
        np.take(dataset.class_ids, table.argmax(axis=1)),
        table[:, dataset.class_ids.index(hard.background)],
    )
    return (
        hard.mean_recall(predicted, split[1]),
        float(np.mean(predicted[~empty] == hard.background)),
        float(np.mean(emptiness[~empty] >= np.median(emptiness[empty]))),
    )


def report_offer(options: Namespace) -> None:
    columns = "Set", "Deciding part, % of the photo", "Splits with an offer"
    heading("The offer of detail features, with five labels a class", *columns)
    for name in NAMES:
        hard = hard_set(options.data, name, FEATURES[0])
        datasets = [hard.dataset(train) for train, _ in hard.splits(5, options.splits)]
        shares = np.array([deciding_share(PhotoModel(dataset)) for dataset in datasets], float)
        line(name, percent(shares), f"{(shares < SMALL_PART).sum()} of {options.splits}")
