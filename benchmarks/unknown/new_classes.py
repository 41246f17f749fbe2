"""Whether a class without labels is noticed."""

import argparse
import functools

import numpy as np

from benchmarks.common import heading, line, percent
from benchmarks.small_objects.sets import HardSet, Split
from benchmarks.unknown.sets import known_set, truth_of
from milstudio.models import Bursts, PhotoModel, discover
from milstudio.parallel import parallel_map


def trial(known: HardSet, case: tuple[Split, int]) -> tuple[float, float, bool, bool]:
    """The class's unsure share and the others' sure share; whether it, and anything, is offered."""
    ((train, test), new), classes, truth = case, known.photos.classes, truth_of(known)
    dataset = known.dataset(train[classes[train] != new])
    predictions = PhotoModel(dataset).predict()
    unsure, is_new = predictions.decide(known.photos.ids[test].tolist()).unsure, classes[test] == new
    offers = discover(dataset, predictions, Bursts.stored(dataset.state)).new
    found = any(np.mean([truth[photo] == new for photo in group]) > 0.5 for group in offers)
    return unsure[is_new].mean() if is_new.any() else np.nan, 1 - unsure[~is_new].mean(), found, bool(offers)


def new_classes(options: argparse.Namespace) -> None:
    columns = "Its photos unsure", "Known photos sure", "It is offered", "An offer with all classes labelled"
    heading("Each class left unlabelled in turn, %", "Set", *columns)
    for name in ("ranch", "traps", "aerial", "flowers"):
        known = known_set(options.data, name)
        splits = known.splits(5, options.seeds.stop)[options.seeds.start :]
        run, classes = functools.partial(trial, known), np.unique(known.photos.classes).tolist()
        unsure, sure, found, _ = np.transpose(
            list(parallel_map(run, [(s, key) for s in splits for key in classes]))
        )
        false = [offered for *_, offered in parallel_map(run, [(split, 0) for split in splits])]
        line(name, *map(percent, (unsure, sure, found, false)))
