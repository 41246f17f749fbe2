"""What the review tools are worth, with the true labels standing in for the user."""

from dataclasses import replace

import numpy as np

from benchmarks.common import FOLDERS, PhotoSet, heading, line, parser, percent, photo_set
from milstudio.arrays import Ints
from milstudio.learners.selection.report import Report
from milstudio.models.photo_model import PhotoModel
from milstudio.review import ranking

BATCH = 5  # labels between two presses of "Sort again"
MOST = 100


def suggested_rows(photos: PhotoSet, pool: Ints) -> list[int]:
    """The rows of the pool in the order in which the app would have them labelled, from none."""
    row_of, rows = dict(zip(photos.ids[pool].tolist(), pool.tolist(), strict=True)), []
    frames = photos.whole.frames.only(row_of)
    while len(rows) < MOST:
        dataset = replace(photos.dataset(rows), frames=frames)
        rows += [
            row_of[key]
            for key in ranking.suggested(dataset, PhotoModel(dataset).predict(), list(row_of))[:BATCH]
        ]
    return rows


def suggestion(photos: PhotoSet, seeds: int) -> tuple[object, ...]:
    counts, curves, random, random_60 = range(20, MOST + 1, BATCH), [], [], []
    for seed in range(seeds):
        test, pool = photos.split(len(photos.ids) // len(set(photos.classes)) // 3, seed)
        draws = [np.random.default_rng([seed, draw]).permutation(pool) for draw in range(5)]
        random += [photos.accuracy(draw[:MOST], test) for draw in draws]
        random_60 += [photos.accuracy(draw[:60], test) for draw in draws]
        rows = suggested_rows(photos, pool)
        curves.append([photos.accuracy(rows[:count], test) for count in counts])
    curve = dict(zip(counts, np.mean(curves, axis=0), strict=True))
    needed = next((count for count in counts if curve[count] >= np.mean(random)), f"over {MOST}")
    return percent(random_60), percent(random), percent([curve[60]]), needed


def flips_found(photos: PhotoSet, seed: int) -> float:
    """Flip a tenth of all labels; the share of them in the first 15% of "Check these labels"."""
    rng, classes, count = np.random.default_rng(seed), photos.classes.copy(), len(photos.ids)
    flipped = rng.choice(count, count // 10, replace=False)
    for row in flipped:
        classes[row] = rng.choice(np.setdiff1d(photos.classes, classes[row]))
    order = list(ranking.suspect(photos.dataset(range(count), classes), photos.ids.tolist()))
    return float(np.isin(photos.ids[flipped], order[: round(0.15 * count)]).mean())


def calibration(photos: PhotoSet, learner: str, seed: int) -> tuple[float, float, float]:
    """Calibration error, Brier score, and that of the best constant: the test accuracy itself."""
    train, test = photos.split(10, seed)
    classes, table = photos.probabilities(train, test, learner)
    truth = photos.classes[test, None] == classes
    report = Report(classes, test, 0 * test, truth, table, multi_label=False, independent=len(test))
    return report.calibration_error, report.brier, report.accuracy * (1 - report.accuracy)


def main() -> None:
    options = parser(__doc__).parse_args()
    order, checks = [], []
    for name in ("flowers", "msrc"):
        for features in ("deep", "classic"):
            with photo_set(options.data / FOLDERS[name], features, options.half) as photos:
                seeds = range(options.splits)
                order.append((name, features, *suggestion(photos, options.splits)))
                figures = [
                    np.mean([calibration(photos, learner, s) for s in seeds], axis=0)
                    for learner in ("hsr", "conmil")
                ]
                scores = [text for e, b, c in figures for text in (f"{e:.3f}", f"{b:.3f} ({c:.3f})")]
                checks.append((name, features, percent([flips_found(photos, s) for s in seeds]), *scores))
    heading(
        "What to label next: accuracy, %",
        "Set",
        "Features",
        "60 random",
        "100 random",
        "60 suggested",
        "Suggested labels to match 100 random",
    )
    for cells in order:
        line(*cells)
    heading(
        "Checks and confidence",
        "Set",
        "Features",
        "Flipped labels found, %",
        "Combined: ECE",
        "Brier (constant)",
        "With ConMIL: ECE",
        "Brier (constant)",
    )
    for cells in checks:
        line(*cells)


if __name__ == "__main__":
    main()
