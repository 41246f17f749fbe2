"""Species and empties on cameras that have no label."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.cameras.survey import Cameras, read_boxes, survey
from benchmarks.common import heading, line
from milstudio import features
from milstudio.arrays import Floats, Ints, unit_length
from milstudio.features import FeatureSettings
from milstudio.features.cells import square_around
from milstudio.media import read_photo
from milstudio.parallel import parallel_map

Sorting = Callable[[Ints, Ints], Floats]


def measure(cameras: Cameras, sort: Sorting, seeds: range, half: str | None = None) -> Floats:
    """Means over the splits of the table's columns."""
    figures, empty = [], cameras.empty - 1
    for train, unlabelled in map(cameras.split, seeds):
        test = unlabelled[cameras.half(half)[unlabelled]]
        table, truth, sequences = sort(train, test), cameras.classes[test] - 1, cameras.column("group")[test]
        species = table * (np.arange(table.shape[1]) != empty)
        summed = np.equal.outer(sequences, sequences) @ species
        figures.append(
            [
                100 * mean_recall(table.argmax(axis=1), truth, empty),
                100 * mean_recall(summed.argmax(axis=1), truth, empty),
                roc_auc_score(truth == empty, table[:, empty]),
                100 * np.mean(table.argmax(axis=1) == truth),
                100 * table.max(axis=1).mean(),
            ]
        )
    return np.mean(figures, axis=0)


def mean_recall(predicted: Ints, truth: Ints, without: int = -1) -> float:
    return float(np.mean([np.mean(predicted[truth == key] == key) for key in np.setdiff1d(truth, without)]))


def probe(cameras: Cameras, tokens: Floats, train: Ints, test: Ints) -> Floats:
    fitted = LogisticRegression(C=100, max_iter=1000).fit(tokens[train], cameras.classes[train])
    return fitted.predict_proba(tokens[test])


def true_crops(cameras: Cameras, data: Path) -> Floats:
    """The CLS token of the square around each frame's largest true box. An empty frame is taken whole."""
    boxes, network = read_boxes(data), features.DEFAULT_FEATURES.network()

    def embed(path: str) -> Floats:
        picture = read_photo(data / "cameras" / path, None)
        if boxes[path]:
            left, top, right, bottom = max(boxes[path], key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
            inside = np.zeros(picture.shape[:2], bool)
            inside[top : bottom + 1, left : right + 1] = True
            picture = square_around(picture, inside)
        else:
            picture = features.without_margin(picture, features.margin_of(picture, FeatureSettings()))
        return network(picture, 196).whole

    return unit_length(np.array(list(parallel_map(embed, cameras.column("path").tolist()))))


def new_sites(options: argparse.Namespace) -> None:
    columns = (
        "Species by frame, %",
        "By sequence, %",
        "Animal against empty, AUC",
        "Accuracy, %",
        "Confidence, %",
    )
    heading("On cameras without a label", "Method", *columns)
    seeds = range(options.splits)

    def report(title: str, cameras: Cameras, sort: Sorting) -> None:
        line(
            title,
            *(f"{value:.{3 if value <= 1 else 1}f}" for value in measure(cameras, sort, seeds, options.half)),
        )

    with survey(options.data, FeatureSettings()) as cameras:
        report("The app", cameras, cameras.probabilities)
        report("Without what moved", cameras, cameras.without_sightings().probabilities)
        frames = cameras.whole.frames.only(cameras.ids.tolist())
        report("The probe", cameras, functools.partial(probe, cameras, frames.column("whole").astype(float)))
        report(
            "The probe on the true boxes",
            cameras,
            functools.partial(probe, cameras, true_crops(cameras, options.data)),
        )
        alone = roc_auc_score(cameras.classes != cameras.empty, frames.sightings("presence")[:, 0])
    for title, settings in (("detail", FeatureSettings("detail")), ("names", FeatureSettings(words=True))):
        with survey(options.data, settings) as cameras:
            report(f"The app with {title}", cameras, cameras.probabilities)
    print(f"\nWithout any label, animal against empty has an AUC of {alone:.3f} over all cameras.")
