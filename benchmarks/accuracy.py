"""How many photos are sorted right, beside logistic regression on the network's CLS token."""

import itertools
from argparse import Namespace
from unittest import mock

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.common import FOLDERS, PhotoSet, heading, line, parser, percent, photo_set
from milstudio.arrays import Ints
from milstudio.models import dataset


def peer_accuracy(photos: PhotoSet, train: Ints, test: Ints) -> float:
    """On unit-length tokens with C = 10, the better of two settings tried on the development half."""
    tokens = photos.column("whole")
    peer = LogisticRegression(C=10, max_iter=1000).fit(tokens[train], photos.classes[train])
    return float(peer.score(tokens[test], photos.classes[test]))


def main() -> None:
    options = parser(__doc__).parse_args()
    heading(
        "Deep features: accuracy, %",
        "Set",
        "Labels a class",
        "Combined",
        "Combined, with ConMIL",
        "Logistic regression",
    )
    for name, folder in FOLDERS.items():
        with photo_set(options.data / folder, "deep", options.half) as photos:
            for shots in (1, 5) if options.half else (1, 5, 20):
                splits = [photos.split(shots, seed) for seed in range(options.splits)]
                ours = [
                    percent([photos.accuracy(*split, learner) for split in splits])
                    for learner in ("hsr", "conmil")
                ]
                line(name, shots, *ours, percent([peer_accuracy(photos, *split) for split in splits]))

    heading(
        "Classic features", "Set", "Labels a class", "Combined, %", "With ConMIL, %", "With ConMIL, mean AUC"
    )
    for name, folder in FOLDERS.items():
        with photo_set(options.data / folder, "classic", options.half) as photos:
            for shots in (5, None):
                figures = []
                for train, test in (photos.split(shots, seed) for seed in range(options.splits)):
                    classes, table = photos.probabilities(train, test, "conmil")
                    truth = photos.classes[test, None] == classes
                    right = truth[np.arange(len(test)), table.argmax(axis=1)].mean()
                    figures.append((photos.accuracy(train, test), right, roc_auc_score(truth, table)))
                hsr, conmil, auc = np.transpose(figures)
                line(name, shots or "half", percent(hsr), percent(conmil), f"{auc.mean():.3f}")
    if not options.half:
        report_cap(options)


def report_cap(options: Namespace) -> None:
    """No set here has enough labels to reach the app's cap on examples, so lower caps stand in."""
    heading(
        "Combined under a cap on examples, 80 labels a class: %", "Set", "Features", "All", "Half", "A tenth"
    )
    for name, features in itertools.product(("corel1k", "flowers"), ("deep", "classic")):
        with photo_set(options.data / FOLDERS[name], features, options.half) as photos:
            splits, figures = [photos.split(80, seed) for seed in range(options.splits)], []
            for share in (1, 2, 10):
                with mock.patch.object(dataset, "MOST_EXAMPLES", len(splits[0][0]) // share):
                    figures.append(percent([photos.accuracy(*split) for split in splits]))
            line(name, features, *figures)


if __name__ == "__main__":
    main()
