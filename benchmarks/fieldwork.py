"""Boxes against masks, and a simulated user who sorts a camera trap's bursts and takes the app's promises."""

import argparse
import itertools
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import heading, line, parser, percent, photo_set
from benchmarks.saliency import load_cases
from benchmarks.small_objects.sets import HardSet, hard_set
from milstudio.arrays import Bools, Floats
from milstudio.learners import Protocol
from milstudio.media import read_photo
from milstudio.models import Bursts, Dataset, PhotoModel, Predictions, evaluate_photos
from milstudio.models.objects import objects_in_map
from milstudio.parallel import limited_threads
from milstudio.project import BurstMode, edits
from milstudio.review import Order, arrange, ranking
from milstudio.review.trust import Promise, Trust

DECISIONS = 150
SUGGESTED = 60  # decisions in the order "Label next"; the others are in "Least sure"
ROW = 10  # decisions between two presses of "Sort again". The first row is random, so that seeds differ.
PROMISED_AT = (30, SUGGESTED, DECISIONS)
Promised = list[tuple[int, Promise, float]]  # a class, its promise, and the share that was right


def single_box(mask: Bools) -> Floats | None:
    """Of a mask with one object. Specks of under a twentieth of its area are no objects."""
    sizes = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
    sizes = sizes[sizes[:, 4] >= mask.sum() / 20]
    return sizes[0, :4] / np.tile(mask.shape[::-1], 2) if len(sizes) == 1 else None


def overlap(a: Floats, b: Floats) -> float:
    common = np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return float(common / (a[2:].prod() + b[2:].prod() - common))


def boxes(options: argparse.Namespace) -> None:
    heading(
        "Boxes on msrc, five labels a class",
        "Features",
        "Photos",
        "IoU above 0.5, %",
        "Mean IoU",
        "The whole photo as the box, %",
    )
    for features in ("deep", "classic"):
        with photo_set(options.data / "msrc" / "images", features, options.half) as photos:
            cases, found, whole = load_cases(photos, options.data / "msrc" / "masks"), [], []
            truths = {row: box for row, case in cases.items() if (box := single_box(case.mask)) is not None}
            for seed in range(options.splits):
                train, test = photos.split(5, seed)
                model = PhotoModel(photos.dataset(train))
                for row in truths.keys() & test.tolist():
                    case = cases[row]
                    painting = model.maps(case.analysis).painting(case.class_id)
                    scaled = painting._replace(values=painting.values / painting.values.max())
                    objects = objects_in_map(case.class_id, scaled, read_photo(case.path, None))
                    boxes = [np.array([*one.spot.edges[:2], one.width, one.height]) for one in objects]
                    largest = max(boxes, key=lambda box: box[2] * box[3])
                    found.append(overlap(largest, truths[row]))
                    whole.append(overlap(np.array([0, 0, 1, 1]), truths[row]))
        line(
            features,
            len(truths),
            percent(np.array(found) > 0.5),
            f"{np.mean(found):.2f}",
            percent(np.array(whole) > 0.5),
        )


@dataclass
class User:
    """Knows the true labels, and sees all frames of a burst. The photos lie in one folder."""

    dataset: Dataset
    bursts: Bursts
    truth: dict[int, int]
    visits: list[list[int]]  # the frames that show an animal, for each visit
    background: int

    @classmethod
    def of(cls, traps: HardSet) -> "User":
        state, ids = traps.photos.whole.state.copy(), traps.photos.ids.tolist()
        state.apply(edits.set_background(state, traps.background))
        dataset = replace(traps.photos.whole, state=state).with_settings(bursts=BurstMode.SHARED)
        truth, visits = dict(zip(ids, traps.photos.classes.tolist(), strict=True)), defaultdict(list)
        for photo, visit in zip(ids, traps.groups.tolist(), strict=True):
            if truth[photo] != traps.background:
                visits[visit].append(photo)
        return cls(dataset, Bursts.find(dataset), truth, list(visits.values()), traps.background or 0)

    def class_of(self, photo: int) -> int:
        """Of its burst: the animal that most frames show, if any shows one."""
        animals = [
            self.truth[frame] for frame in self.bursts.of(photo) if self.truth[frame] != self.background
        ]
        return max(animals, key=animals.count, default=self.background)

    def sort(self, seed: int) -> tuple[dict[int, int], dict[str, Promised]]:
        """Each photo's class as it is shipped, and the promises on the way with the share that was right."""
        photos, labels, model, promises = list(self.truth), {}, None, {}
        every = self.bursts.among(photos)
        order = [every[row][0] for row in np.random.default_rng(seed).permutation(len(every))]
        for decisions in range(ROW, DECISIONS + 1, ROW):
            for frames in self.bursts.among(key for key in order if key not in labels)[:ROW]:
                labels |= dict.fromkeys(frames, (self.class_of(frames[0]),))
            dataset = self.dataset.with_labels(labels)
            model = PhotoModel(dataset).learn_sorting(model)
            predictions = model.predict()
            predictions.share(self.bursts)
            if decisions < SUGGESTED:
                order = ranking.suggested(dataset, predictions, photos)
            else:
                order = arrange(dataset.state, predictions, photos, Order.LEAST_SURE)
            if decisions in PROMISED_AT:
                promises[f"{decisions} bursts"] = self.promises(dataset, predictions, self.class_of)
        shipped = dict(zip(photos, predictions.decide(photos).classes(), strict=True)) | labels
        return {photo: ids[0] for photo, ids in shipped.items()}, promises

    def promises(self, dataset: Dataset, predictions: Predictions, truth: Callable[[int], int]) -> Promised:
        """At the threshold that the app suggests for each class, else at 90%."""
        trust, found = Trust(dataset, evaluate_photos(dataset, Protocol()), predictions, self.bursts), []
        for key in trust.class_ids:
            threshold = trust.suggest(key) or 0.9
            if accepted := trust.accepted({key: threshold}):
                right = float(np.mean([truth(photo) == key for photo in accepted]))
                found.append((key, trust.promise(key, threshold), right))
        return found


def as_one_card(data: Path, features: str) -> HardSet:
    """The frames of `traps` in one folder, so that bursts and sightings know nothing of the classes."""
    filed, card = hard_set(data, "traps", features), Path(tempfile.gettempdir(), "milstudio-card")
    card.mkdir(exist_ok=True)
    paths = [Path(filed.photos.whole.state.photos[key].path) for key in filed.photos.ids.tolist()]
    for path in paths:
        if not (card / path.name).exists():
            shutil.copy2(filed.photos.store.root / path, card)
    visits = dict(zip((path.name for path in paths), filed.groups.tolist(), strict=True))
    with photo_set(card, features, labels={path.name: path.parent.name for path in paths}) as photos:
        groups = [visits[photos.whole.state.photos[key].path] for key in photos.ids.tolist()]
        return replace(filed, photos=photos, groups=np.array(groups))


def sorting(options: argparse.Namespace) -> None:
    shipped, promised = [], []
    for features in options.features:
        user = User.of(traps := as_one_card(options.data, features))
        bursts, runs = user.bursts.among(user.truth), [user.sort(seed) for seed in range(options.seeds)]
        shares = [
            [np.mean([classes[b[0]] != user.class_of(b[0]) for b in bursts]) for classes, _ in runs],
            [
                np.mean([all(classes[p] == user.background for p in v) for v in user.visits])
                for classes, _ in runs
            ],
            [
                np.mean([all(classes[p] != user.truth[p] for p in v) for v in user.visits])
                for classes, _ in runs
            ],
        ]
        figures = (f"{percent(values)} ({100 * max(values):.1f})" for values in shares)
        shipped.append((features, len(bursts), len(user.visits), *figures))
        for (_, promises), (train, _) in zip(runs, traps.splits(5, options.seeds), strict=True):
            labels = {photo: (user.truth[photo],) for photo in traps.photos.ids[train].tolist()}
            dataset = user.dataset.with_labels(labels).with_settings(bursts=BurstMode.APART)
            promises["5 photos a class"] = user.promises(
                dataset, PhotoModel(dataset).predict(), user.truth.__getitem__
            )
        for stage, (key, known) in itertools.product(runs[0][1], user.dataset.state.classes.items()):
            made = [
                (p.right, p.least, r) for _, promises in runs for of, p, r in promises[stage] if of == key
            ]
            if made:
                said, least, right = np.array(made).T
                held = f"{(least <= right).sum()} of {len(made)}"
                promised.append(
                    (features, stage, known.name, percent(said), percent(least), percent(right), held)
                )
    heading(
        f"After {DECISIONS} decisions: mean % (worst seed)",
        "Features",
        "Bursts",
        "Visits",
        "Wrong bursts",
        "Visits lost as empty",
        "Visits without their species",
    )
    for cells in shipped:
        line(*cells)
    heading("Promises, mean %", "Features", "Labels", "Class", "Expected", "At least", "Right", "Kept")
    for cells in promised:
        line(*cells)


def main() -> None:
    made = parser(__doc__)
    made.add_argument("--only", choices=("boxes", "sorting"))
    made.add_argument("--seeds", type=int, default=10)
    made.add_argument("--features", nargs="+", default=["deep"])
    options = made.parse_args()
    with limited_threads:
        for part in (boxes, sorting):
            if options.only in (None, part.__name__):
                part(options)


if __name__ == "__main__":
    main()
