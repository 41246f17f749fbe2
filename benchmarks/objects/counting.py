"""Point F1, count errors, clicks saved, and how often the interval of a total holds the truth."""

import itertools
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.common import heading, line, percent
from benchmarks.objects.sets import BoxedSet, boxed_set
from milstudio.features import Spot
from milstudio.models import PhotoModel
from milstudio.models.objects import USUAL_PLOTS, Census, Finder, draw_sample, totals
from milstudio.project import WHOLE_PHOTO, Object, State

DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    """One split."""

    state: State  # with the given photos
    censuses: Mapping[int, Census]  # of the others
    object_size: float


def run_trial(boxed: BoxedSet, seed: int, way: str, *, development: bool = False) -> Trial:
    given, others = boxed.split(seed, development=development)
    model = PhotoModel(dataset := boxed.dataset(given, way))
    finder, predictions = Finder.of(model), None
    if model.can_sort and not dataset.settings.multi_label:
        predictions = model.predict(dataset.frames.only(others))
    found = finder.find_all(
        dataset, others, lambda photo: predictions.of(photo).classes if predictions else ()
    )
    return Trial(dataset.state, dict(found), max(model.detector.sizes.values()) if model.detector else 0)


def hits(found: Iterable[Object], truth: Sequence[Object]) -> list[Object]:
    """The finds whose middle lies in a true box of their class that no surer find has taken."""
    open_, right = list(truth), []
    for one in sorted(found, key=lambda one: -one.confidence):
        if boxes := [
            box for box in open_ if box.class_id == one.class_id and box.spot.holds(Spot(one.x, one.y))
        ]:
            open_.remove(min(boxes, key=lambda box: np.hypot(box.x - one.x, box.y - one.y)))
            right.append(one)
    return right


def scores(boxed: BoxedSet, censuses: Mapping[int, Census]) -> tuple[float, float, float]:
    """The classes' mean F1; and over the true total, the photos' summed count errors and the clicks saved."""
    right, found, true, errors = Counter(), Counter(), Counter(), 0
    for photo, census in censuses.items():
        own = Counter(one.class_id for one in boxed.truth[photo])
        right.update(one.class_id for one in hits(census.found, boxed.truth[photo]))
        found, true = found + census.counts, true + own
        errors += (own - census.counts).total() + (census.counts - own).total()
    clicks = found.total() + true.total() - 2 * right.total()
    f1 = np.mean([2 * right[key] / (found[key] + true[key]) for key in true])
    return f1, errors / true.total(), 1 - clicks / true.total()


def intervals(boxed: BoxedSet, trials: Sequence[Trial]) -> tuple[float, float, float]:
    """The cover, that of the worst class, and the half width over the total. The trials share the draws."""
    rng, covers, widths = np.random.default_rng(0), {}, []
    for trial in itertools.islice(itertools.cycle(trials), DRAWS):
        sample = draw_sample(trial.state, trial.censuses, trial.object_size, USUAL_PLOTS, rng)
        checked = dict.fromkeys(boxed.truth, (WHOLE_PHOTO,))
        estimates = totals(replace(trial.state, objects=boxed.truth, checked=checked, sample=sample))
        for key, true in Counter(one.class_id for p in trial.censuses for one in boxed.truth[p]).items():
            _, low, high = estimates[key].rounded if key in estimates else (0, 0, 0)
            covers.setdefault(key, []).append(low <= true <= high)
            widths.append((high - low) / 2 / true)
    shares = [np.mean(held) for held in covers.values()]
    return np.mean(shares), min(shares), np.median(widths)


def report_counting(options: Namespace) -> None:
    columns = "F1", "F1, other half", "Count error, %", "Clicks saved, %"
    heading("Counting", "Set", "Given", *columns, "Cover, %", "Worst class", "Interval, ± %")
    for name, way in itertools.product(options.sets, options.ways):
        if way == "labels" and name != "aerial":
            continue
        boxed, development = boxed_set(options.data, name, options.features), options.half == "development"
        trials = [run_trial(boxed, seed, way, development=development) for seed in range(options.splits)]
        f1, error, saved = np.transpose([scores(boxed, trial.censuses) for trial in trials])
        unseen = ({p: one for p, one in t.censuses.items() if p not in boxed.development} for t in trials)
        other = "" if development else f"{np.mean([scores(boxed, half)[0] for half in unseen]):.3f}"
        covered = [percent([share]) for share in intervals(boxed, trials)]
        line(name, way, f"{f1.mean():.3f}", other, percent(error), percent(saved), *covered)


def report_sorting(options: Namespace) -> None:
    """What the detector adds to the sorting of whole photos."""
    heading(
        "Sorting aerial, accuracy in %", "Labels alone", "With the objects as marks", "With the detector too"
    )
    boxed, rows = boxed_set(options.data, "aerial", options.features), []
    for seed in range(options.splits):
        given, others = boxed.split(seed, development=options.half == "development")
        labelled, marked = (PhotoModel(boxed.dataset(given, way)) for way in ("labels", "boxes"))
        detected = PhotoModel(marked.dataset.with_settings(levels=())).with_evidence([*given, *others])
        predicted = (model.predict(boxed.bare.frames.only(others)) for model in (labelled, marked, detected))
        rows.append(
            [np.mean([one.of(p).best == boxed.truth[p][0].class_id for p in others]) for one in predicted]
        )
    line(*map(percent, np.transpose(rows)))
