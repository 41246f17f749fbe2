"""Do scoring by tuples and combined kernels help the app, which sorts photos by deep features?"""

import numpy as np

from benchmarks.common import FOLDERS, PhotoSet, photo_set
from benchmarks.papers import pairs
from benchmarks.papers.output import spread, table
from benchmarks.papers.setup import Setup
from milstudio.arrays import Ints
from milstudio.models.evaluation import tuned_settings
from milstudio.models.photo_model import PhotoModel

_ROWS = (
    "Combined",
    "Combined, after Tune",
    "Combined, with ConMIL",
    "Combined, by regions that occur together",
)


def run(setup: Setup) -> dict[str, str]:
    columns: dict[str, list[list[float]]] = {}
    for number in setup.repeats(len(pairs.PAIRS)):
        with photo_set(pairs.compose(setup, pairs.PAIRS[number]), "deep") as photos:
            taught = np.array([pairs.is_for_training(photos.whole.state.photos[k].path) for k in photos.ids])
            for shots in (6, 20):
                train = np.flatnonzero(taught).reshape(2, -1)[:, :shots].ravel()
                found = _accuracies(photos, train, np.flatnonzero(~taught))
                columns.setdefault(f"Pairs, {shots} labels a class", []).append(found)
    for name in ("msrc", "corel1k"):
        with photo_set(setup.data / FOLDERS[name], "deep") as photos:
            columns[f"{name}, 6 labels a class"] = [
                _accuracies(photos, *photos.split(6, seed)) for seed in setup.repeats(3)
            ]
    rows = (
        [name, *(spread(np.array(own)[:, row]) for own in columns.values())] for row, name in enumerate(_ROWS)
    )
    return {"app": table(["Accuracy, %", *columns], rows)}


def _accuracies(photos: PhotoSet, train: Ints, test: Ints) -> list[float]:
    plain = photos.dataset(train)
    best, accuracies = tuned_settings(plain), []
    tuned = {"sharpness": best.sharpness, "sparsity": best.sparsity, "blend": best.blend}
    for settings in ({}, tuned, {"learner": "conmil"}, {"learner": "conmil", "tuples": True}):
        batch = PhotoModel(plain.with_settings(**settings)).sorter.predict(
            plain.frames.only(photos.ids[test].tolist())
        )
        predicted = np.take(batch.class_ids, batch.probabilities.argmax(axis=1))
        accuracies.append(100 * float(np.mean(predicted == photos.classes[test])))
    return accuracies
