"""Whether the promises hold, the headline is right, and confidence ranks the errors last."""

import argparse
import functools
import itertools

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import heading, line, percent
from benchmarks.small_objects.sets import HardSet
from benchmarks.unknown.sets import folder_of, known_set, label_next, most_of, truth_of
from milstudio.learners import Protocol
from milstudio.models import Bursts, Dataset, Evaluation, PhotoModel, Predictions, evaluate_photos
from milstudio.parallel import parallel_map
from milstudio.review import Trust

_EACH, _RARE = 8, 0.15  # labels for each class, and what is kept of a rare class's other photos
WAYS = (
    "Random",
    "Random, one class rare",
    "Label next",
    "Label next, one class rare",
    "Random, one class unseen",
)
Case = tuple[Dataset, Evaluation, Predictions, int]


def case(known: HardSet, way: str, seed: int) -> Case:
    """A labelled folder with its test and its predictions, and the class that is rare in it or 0."""
    rows, classes, random = most_of(known, seed), known.photos.classes, np.random.default_rng(seed)
    keys = np.unique(classes)
    special = int(keys[seed % len(keys)])
    drawn = {key: random.permutation(rows[classes[rows] == key]) for key in keys}
    if "rare" in way:
        rows = np.setdiff1d(rows, drawn[special][_EACH + max(round(_RARE * len(drawn[special])), 3) :])
    if way.startswith("Random"):
        labelled = [own[:_EACH] for key, own in drawn.items() if not ("unseen" in way and key == special)]
        dataset = folder_of(known, rows, np.concatenate(labelled))
        predictions = PhotoModel(dataset).predict()
    else:
        dataset, predictions = next(
            itertools.islice(label_next(known, rows, 2 * len(keys)), _EACH // 2, None)
        )
    return dataset, evaluate_photos(dataset, Protocol()), predictions, special * ("rare" in way)


def judge(known: HardSet, found: Case) -> tuple[list[tuple[bool, bool]], float, float, float, float]:
    """Each promise's rarity and whether it held; the accepted share; the headline; the truth; the AUC."""
    (dataset, evaluation, predictions, rare), truth = found, truth_of(known)
    trust, held, accepted = Trust(dataset, evaluation, predictions, Bursts.stored(dataset.state)), [], 0
    for key in trust.class_ids:
        suggested = trust.suggest(key)
        if photos := trust.accepted({key: (threshold := suggested or 0.9)}):
            right = np.mean([truth[photo] == key for photo in photos])
            held.append((key == rare, bool(right >= trust.promise(key, threshold).least)))
            accepted += len(photos) * bool(suggested)
    open_ = [key for key in dataset.frames if key not in dataset.labelled]
    decisions, estimate = predictions.decide(open_), trust.estimate()
    rights = np.equal([ids[0] for ids in decisions.classes()], [truth[key] for key in open_])
    auc = roc_auc_score(rights, decisions.confidence) if not rights.all() else np.nan
    return held, accepted / len(open_), estimate.right, rights.mean(), auc


def report(name: str, way: str, judged: list[tuple]) -> None:
    held, accepted, said, right, auc = zip(*judged, strict=True)
    counts = ([kept for own in held for is_rare, kept in own if is_rare == rare] for rare in (False, True))
    promises = (f"{sum(kept)} of {len(kept)}" if kept else "" for kept in counts)
    off = percent(np.abs(np.subtract(said, right)))
    line(
        name, way, *promises, percent(accepted), percent(said), percent(right), off, f"{np.nanmean(auc):.2f}"
    )


def promises(options: argparse.Namespace) -> None:
    columns = "Held", "Held, rare class", "Accepted, %", "Headline, %", "Truth, %", "Off by", "AUC"
    heading("Promises", "Set", "Labels", *columns)
    for name in ("ranch", "flowers", "traps", "aerial", "msrc"):
        known = known_set(options.data, name)
        for way in WAYS[: 1 if name == "msrc" else None]:
            cases = parallel_map(functools.partial(case, known, way), options.seeds)
            report(name, way, [judge(known, found) for found in cases])
