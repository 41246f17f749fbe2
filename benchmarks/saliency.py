"""How well saliency maps match the object masks of MSRC, trained on photo labels alone."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import PhotoSet, heading, line, parser, photo_set
from milstudio.arrays import Bools, Pixels
from milstudio.features.analysis import analyse
from milstudio.features.regions import Analysis
from milstudio.features.saliency import region_centres
from milstudio.media.reader import read_photo
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.parallel import parallel_map
from milstudio.project.objects.records import Object

PAIRS = 60  # for each split
CORRECTIONS = 10


@dataclass(frozen=True, eq=False)
class Case:
    photo: int
    path: Path
    class_id: int
    analysis: Analysis
    mask: Bools  # at the photo's own size


def score(values: Pixels, mask: Bools) -> tuple[float, float]:
    """Pixel AUC, and IoU at half the map's maximum."""
    inside, outside = (np.bincount(values[side], minlength=256) for side in (mask, ~mask))
    auc = inside @ (np.cumsum(outside) - outside / 2) / (inside.sum() * outside.sum())
    lit = values >= values.max() / 2
    return float(auc), float((lit & mask).sum() / (lit | mask).sum())


def draw(model: PhotoModel, analysis: Analysis, class_id: int, shape: tuple[int, ...]) -> Pixels:
    return model.maps(analysis).draw(class_id, (shape[1], shape[0]))


def mean_score(model: PhotoModel, cases: Sequence[Case]) -> tuple[float, float]:
    auc, iou = np.mean(
        [score(draw(model, c.analysis, c.class_id, c.mask.shape), c.mask) for c in cases], axis=0
    )
    return auc, iou


def centre_blob(shape: tuple[int, ...]) -> Pixels:
    y, x = (np.linspace(-1, 1, side) for side in shape)
    return np.round(255 * np.exp(-(y[:, None] ** 2 + x**2) / (2 * 0.55**2))).astype(np.uint8)


def absent_brightness(model: PhotoModel, case: Case) -> float:
    """The mean of the maps of all classes but the photo's label, some of which it may show."""
    maps = model.maps(case.analysis)
    return float(np.mean([maps.draw(key).mean() for key in model.class_ids if key != case.class_id]) / 255)


def pair_is_right(model: PhotoModel, pair: Sequence[Case]) -> bool:
    """Join two photos, treat them as one new photo, and compare each class's map on both objects."""
    sizes = [(round(200 * case.mask.shape[1] / case.mask.shape[0]), 200) for case in pair]
    joined = np.hstack(
        [
            cv2.resize(read_photo(c.path, None), size, interpolation=cv2.INTER_AREA)
            for c, size in zip(pair, sizes, strict=True)
        ]
    )
    objects = np.hstack(
        [
            n * cv2.resize(c.mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
            for n, (c, size) in enumerate(zip(pair, sizes, strict=True), 1)
        ]
    )
    small, features = Image.fromarray(joined), model.dataset.settings.features
    small.thumbnail((features.feature_set.side,) * 2)
    analysis = analyse(np.array(small), features, features.feature_set.network())
    maps = [draw(model, analysis, case.class_id, objects.shape) for case in pair]
    return all(
        values[objects == own].mean() > values[objects == 3 - own].mean()
        for own, values in enumerate(maps, 1)
    )


def correct(dataset: Dataset, model: PhotoModel, cases: Sequence[Case]) -> Dataset:
    """Mark the ten regions of each class's training photos that are most wrong, going by the masks."""
    marks: dict[int, list[Object]] = {}
    for class_id in model.class_ids:
        errors = [error for case in cases if case.class_id == class_id for error in _errors(model, case)]
        for _, photo, mark in sorted(errors, key=lambda error: -error[0])[:CORRECTIONS]:
            marks.setdefault(photo, []).append(mark)
    state = replace(dataset.state, objects={photo: tuple(own) for photo, own in marks.items()})
    return replace(dataset, state=state)


def _errors(model: PhotoModel, case: Case) -> Iterator[tuple[float, int, Object]]:
    """For each region that is plainly object or background: the pixels that are wrong, and its mark."""
    parts = case.analysis.parts
    areas = np.bincount(parts.region_map[parts.window].ravel())
    truth = parts.region_means(cv2.resize(case.mask.astype(np.float32), parts.map.shape[::-1]))
    shown = parts.region_means(draw(model, case.analysis, case.class_id, parts.map.shape) / 255)
    centres = region_centres(parts)
    for share, value, area, (x, y) in zip(truth, shown, areas, centres, strict=True):
        if abs(share - 0.5) > 0.3:
            yield abs(share - value) * area, case.photo, Object(case.class_id, x, y, share > 0.5)


def load_cases(photos: PhotoSet, masks: Path) -> dict[int, Case]:
    """By row. A photo whose mask is empty or full cannot be scored."""
    cases = {}
    for row, key in enumerate(photos.ids.tolist()):
        photo = photos.whole.state.photos[key]
        mask = read_photo(masks / Path(photo.path).with_suffix(".png"), None)[..., 0] > 0
        if 0 < mask.sum() < mask.size:
            analysis = photos.store.analysis(photo, photos.whole.settings.features)
            cases[row] = Case(key, photos.store.root / photo.path, int(photos.classes[row]), analysis, mask)
    return cases


def one_split(photos: PhotoSet, cases: dict[int, Case], seed: int) -> dict[str, tuple[float, ...]]:
    train, test = photos.split(None, seed)
    taught, tested = ([cases[row] for row in rows.tolist() if row in cases] for rows in (train, test))

    def teach(dataset: Dataset) -> PhotoModel:
        return PhotoModel(dataset).learn_maps()

    model, rng, pairs = teach(photos.dataset(train)), np.random.default_rng(seed), []
    while len(pairs) < PAIRS:
        first, second = (tested[row] for row in rng.choice(len(tested), 2))
        pairs += [(first, second)] if first.class_id != second.class_id else []
    specific = np.mean(list(parallel_map(functools.partial(pair_is_right, model), pairs)))
    return {
        "A fixed blob in the centre": tuple(
            np.mean([score(centre_blob(c.mask.shape), c.mask) for c in tested], axis=0)
        ),
        "ConMIL as published": mean_score(teach(photos.dataset(train, published=True)), tested),
        "Combined, object with context": mean_score(teach(photos.dataset(train, focus="context")), tested),
        "Combined, object (the default)": (
            *mean_score(model, tested),
            specific,
            np.mean([absent_brightness(model, c) for c in tested]),
        ),
        "With ten corrections a class": mean_score(
            teach(correct(photos.dataset(train), model, taught)), tested
        ),
    }


def main() -> None:
    options = parser(__doc__).parse_args()
    heading("Saliency on msrc", "Features", "Map", "Pixel AUC", "IoU", "Joined pairs right", "Absent classes")
    for features in ("deep", "classic"):
        with photo_set(options.data / "msrc" / "images", features, options.half) as photos:
            cases = load_cases(photos, options.data / "msrc" / "masks")
            splits = [one_split(photos, cases, seed) for seed in range(options.splits)]
        for name in splits[0]:
            means = [f"{value:.3f}" for value in np.mean([split[name] for split in splits], axis=0)]
            line(features, name, *means, *[""] * (4 - len(means)))


if __name__ == "__main__":
    main()
