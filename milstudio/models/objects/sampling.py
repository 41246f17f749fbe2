"""Each class's total in a folder, with an interval, from a random sample that a person has corrected.

The model's count is taken for the whole folder, and its error is estimated from the sample (the
Horvitz-Thompson estimator of the differences). So a poor model widens the interval, and adds no bias.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats
from milstudio.features import Spot
from milstudio.models.objects.census import Census, lies_in
from milstudio.project import Plot, Sample, State

USUAL_PLOTS = 30
FEWEST_PLOTS = 10
_PLOT_SIDE = 1024  # pixels
_PLOT_OBJECTS = 12  # at least this many objects of the usual size fit along a plot's side
_LEVEL = 0.95  # the confidence level of the interval


@dataclass(frozen=True)
class Total:
    """The estimated number of one class's objects in a folder, with a 95% interval."""

    estimate: float
    low: float
    high: float
    checked: int  # objects that a person has seen
    found: int  # what the model and the earlier corrections had counted when the sample was drawn

    @property
    def rounded(self) -> tuple[int, int, int]:
        """The estimate and its interval, in whole objects."""
        return round(self.estimate), math.floor(self.low + 1e-6), math.ceil(self.high - 1e-6)


def plots_of(size: tuple[int, int], object_size: float) -> Iterator[Spot]:
    """Yield the areas of a photo's plots, which are the units of the sample.

    A photo is one plot, unless it is too large to correct at one look. Both sizes are in pixels.
    """
    side = max(_PLOT_SIDE, _PLOT_OBJECTS * object_size)
    columns, rows = (math.ceil(length / side) if length > 1.5 * side else 1 for length in size)
    for row in range(rows):
        for column in range(columns):
            yield Spot.between(column / columns, row / rows, (column + 1) / columns, (row + 1) / rows)


def draw_sample(
    state: State, censuses: Mapping[int, Census], object_size: float, count: int, rng: np.random.Generator
) -> Sample:
    """Draw `count` plots that are not checked yet. Any may come up, but those with more finds more often."""
    plots = [
        Plot(photo, area, 1.0, tuple(census.counts_in(area).items()))
        for photo, census in censuses.items()
        for area in plots_of(census.size, object_size)
    ]
    done = [state.is_checked(plot.photo, plot.area) for plot in plots]
    known, open_ = (
        [p for p, checked in zip(plots, done, strict=True) if checked == wanted] for wanted in (True, False)
    )
    found: Counter[int] = Counter()
    for plot in open_:
        found.update(dict(plot.found))
    # Each class gets the same say, whether it is rare or common.
    spread: Counter[int] = Counter()
    for plot in open_:
        spread.update({key: n**0.5 for key, n in plot.found})
    sizes = np.array([sum(n**0.5 / spread[key] for key, n in plot.found) for plot in open_])
    chances = _chances(sizes + (sizes.mean() / 2 if sizes.any() else 1), count)
    # Systematic sampling in a random order gives each plot exactly its chance, and none twice.
    order = rng.permutation(len(open_))
    taken = (
        np.diff(np.floor(np.cumsum(chances[order]) + (start := rng.random())), prepend=np.floor(start)) > 0
    )
    drawn = tuple(open_[row]._replace(chance=float(chances[row])) for row in order[taken].tolist())
    return Sample(drawn, tuple(known), dict(found), len(open_), len(censuses))


def open_plots(state: State) -> list[Plot]:
    """Return the plots of the sample that are still to be corrected."""
    plots = (*state.sample.drawn, *state.sample.known)
    return [plot for plot in plots if not state.is_checked(plot.photo, plot.area)]


def totals(state: State) -> dict[int, Total]:
    """Estimate each class's total from the corrected sample.

    The result is empty until every plot of the sample is checked, since the easy ones would come first.
    """
    sample = state.sample
    if not sample.photos or open_plots(state):
        return {}
    known = sum((_true_counts(state, plot) for plot in sample.known), Counter[int]())
    truths = [_true_counts(state, plot) for plot in sample.drawn]
    classes = sorted(
        {*known, *sample.found, *(key for truth in truths for key in truth)} & state.classes.keys()
    )
    shape, chances = (len(classes), len(truths)), np.array([plot.chance for plot in sample.drawn])
    seen = np.reshape([[truth[key] for truth in truths] for key in classes], shape)
    errors = seen - np.reshape([[dict(p.found).get(key, 0) for p in sample.drawn] for key in classes], shape)
    result = {}
    for key, own, checked in zip(classes, errors, seen.sum(axis=1).astype(int).tolist(), strict=True):
        found, checked = known[key] + sample.found.get(key, 0), known[key] + checked
        estimate = found + float(np.sum(own / chances))
        below, above = _margins(own, chances, errors) if len(truths) < sample.plots else (0, 0)
        low, estimate, high = (
            max(end, checked) for end in (estimate - below, estimate, max(estimate, checked) + above)
        )
        result[key] = Total(estimate, low, high, checked, found)
    return result


def _margins(errors: Floats, chances: Floats, all_errors: Floats) -> tuple[float, float]:
    """Return how far the interval reaches below and above one class's estimate.

    `errors` and `chances` have shape (plots,), and `all_errors` (classes, plots). Errors are rare and lumpy,
    so a sample often lacks the plot that matters, and a normal interval is then too narrow. So each side
    allows for one more plot with an error as large as is usual for any class.
    """
    from scipy.special import stdtrit

    count, weighted = len(errors), errors / chances
    open_ = 1 - chances
    centre = np.average(weighted, weights=open_ + 1e-12)
    variance = count / max(count - 1, 1) * float(open_ @ (weighted - centre) ** 2)
    margins = []
    # A false find lies where the model counted, and so in a likely plot. A missed object may lie in any.
    for sign, weight in ((-1, np.mean(open_ / chances)), (1, np.max(open_ / chances))):
        usual = np.maximum(sign * all_errors, 0)
        lump = max(float((usual**2).sum() / max(usual.sum(), 1)), 1.0) * weight
        margins.append(stdtrit(max(count - 1, 1), (1 + _LEVEL) / 2) * (variance + lump**2) ** 0.5)
    return margins[0], margins[1]


def _chances(sizes: Floats, count: int) -> Floats:
    """Return each plot's chance of being drawn: in proportion to its size, at most 1, and `count` in all."""
    chances, certain = np.ones(len(sizes)), np.full(len(sizes), count >= len(sizes))
    while not certain.all():
        chances = np.where(certain, 1, sizes * (count - certain.sum()) / sizes[~certain].sum())
        if (chances <= 1).all():
            break
        certain |= chances > 1
    return chances.clip(max=1)


def _true_counts(state: State, plot: Plot) -> Counter[int]:
    return Counter(
        o.class_id for o in state.objects.get(plot.photo, ()) if o.present and lies_in(o, plot.area)
    )
