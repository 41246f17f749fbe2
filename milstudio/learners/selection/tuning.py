"""Choose a learner's settings by cross-validation on its training bags."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from milstudio.arrays import Bools, Floats
from milstudio.errors import InputError
from milstudio.learners.bags import BagsLike, check_bags
from milstudio.learners.base import Grid, Learner
from milstudio.learners.selection.folds import held_out_folds, strata
from milstudio.work import stage

Tuned = TypeVar("Tuned", bound=Learner)
Settings = dict[str, Any]
INNER_FOLDS = 5


def tune(
    learner: Tuned,
    bags: BagsLike,
    y: Any,
    *,
    grid: Grid | Sequence[Grid] | None = None,
    folds: int = INNER_FOLDS,
    seed: int = 0,
) -> Tuned:
    """Return a copy of `learner` fitted with the best settings of `grid`, or of its own `grids`.

    A list of grids is searched in turn, each from the best settings so far. Each kernel is
    computed once, and shared by all folds and by the settings that leave it alone.
    """
    checked = check_bags(bags)
    y = list(y) if hasattr(y, "__next__") else y  # an iterator would serve only the first fit
    latest = best = learner
    best_merit = -np.inf

    def fit(settings: Settings) -> Tuned:
        for known in (best, latest):
            had = known.get_params()
            changed = {name for name in settings if settings[name] != had[name]}
            if known is not learner and changed <= learner.solver_settings:
                return copy.copy(known).set_params(**settings)
        return clone(learner).set_params(**settings).fit(checked, y)

    def judge(settings: Settings) -> float:
        nonlocal latest, best, best_merit
        latest = fit(settings)
        latest.check_settings()
        training = latest.training_
        splits = held_out_folds(strata(training.members), training.groups, folds, seed)
        scores = np.concatenate([latest.fold_scores(fold) for fold in splits])
        value = merit(scores, training.members[np.concatenate(splits)])
        if value > best_merit:
            best, best_merit = latest, value
        return value

    search(learner, learner.grids if grid is None else grid, judge)
    return best.partial_fit([], [])  # renews whatever the solver's settings bear on


def search(learner: Learner, grid: Grid | Sequence[Grid], judge: Callable[[Settings], float]) -> Settings:
    """Search the grids in turn, and return the settings that `judge` rates highest.

    Of equally good ones, the first wins.
    """
    grids = [grid] if isinstance(grid, Mapping) else list(grid) or [{}]
    best: Settings = learner.get_params()
    tried: list[Settings] = []
    best_merit, done = -np.inf, 0
    steps = [_candidates(learner, step) for step in grids]
    total = sum(map(len, steps))
    for candidates in steps:
        for settings in [best | candidate for candidate in candidates]:
            done += 1
            if settings not in tried:
                tried.append(settings)
                with stage((done - 1) / total, done / total), stage(0, 0):
                    if (value := judge(settings)) > best_merit:
                        best, best_merit = settings, value
    return best


def merit(scores: Floats, members: Bools) -> float:
    """Rate `scores` (bags, classes) by a smoothed accuracy, from -1 to 1. `members` marks the true classes.

    A narrow win or loss counts as nearly a draw. Plain accuracy moves in steps on a small set, and so chooses
    by luck.
    """
    margins = np.where(members, scores, -1e9).max(axis=1) - np.where(members, -1e9, scores).max(axis=1)
    margins = margins[np.abs(margins) < 1e8]  # both a true and a false class were there to choose
    if len(margins) == 0:
        return 0.0
    return float(np.tanh(margins / (0.25 * np.abs(margins).mean() + 1e-12)).mean())


def check_grid(learner: Learner, grid: Grid) -> None:
    """Raise `InputError` unless the grid names only the learner's settings, each with a list of values."""
    for name, values in grid.items():
        if name not in learner.get_params():
            raise InputError(f"{type(learner).__name__} has no setting {name!r}")
        if isinstance(values, str) or np.ndim(values) != 1 or len(values) == 0:
            raise InputError(f"the grid needs a list of values for {name}, not {values!r}")


def _candidates(learner: Learner, grid: Grid) -> list[Settings]:
    """List every combination of the grid's values, with those that share a kernel next to each other."""
    check_grid(learner, grid)
    kernels, solvers = (
        ParameterGrid({name: grid[name] for name in grid if (name in learner.solver_settings) == cheap})
        for cheap in (False, True)
    )
    return [kernel | solver for kernel in kernels for solver in solvers]
