"""Photo sets as bags, through the app's cache, and ConMIL as its paper tunes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.papers.setup import Setup
from milstudio.arrays import Array, Floats
from milstudio.cli.console import Console
from milstudio.collection.collection import Collection
from milstudio.features.regions import Analysis
from milstudio.learners.bags import Bag
from milstudio.learners.base import Grid, Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.selection.tuning import tune
from milstudio.parallel import limited_threads
from milstudio.project.records import Settings

_GRIDS: list[Grid] = [{"width": (1.0, 0.5, 2.0)}, {"regularization": (1e-3, 1e-1)}]


@dataclass(frozen=True, eq=False)
class Photos:
    paths: list[Path]  # relative
    y: Array
    analyses: list[Analysis]
    settings: Settings

    @property
    def bags(self) -> list[Bag]:
        """The regions' features alone, as in the paper: no weights, and nothing of the whole photo."""
        return [Bag(analysis.regions.features.astype(np.float32)) for analysis in self.analyses]


def load(setup: Setup, name: str | Path, features: str) -> Photos:
    """The photos in a folder's class subfolders; in quick mode, every fifth."""
    folder = Collection(
        setup.data / name, features=features, project=False, jobs=setup.jobs, reporter=Console()
    )
    photos = sorted(folder.present(), key=lambda photo: photo.path)[:: 5 if setup.quick else 1]
    settings = folder.state.settings
    with limited_threads:
        folder.read(settings.features, {photo.id for photo in photos})
    analyses = [folder.store.analysis(photo, settings.features) for photo in photos]
    paths = [Path(photo.path) for photo in photos]
    return Photos(paths, np.array([path.parts[0] for path in paths]), analyses, settings)


def tuned_conmil(bags: Sequence[Bag], y: Array) -> ConMIL:
    """Order 4, with the RKHS kernel's width and lambda from twofold cross-validation."""
    return tune(ConMIL(scale=None), bags, y, grid=_GRIDS, folds=2)


def class_aucs(model: Learner, bags: Sequence[Bag], y: Array) -> Floats:
    """Each class against the rest, by its own score alone: the paper compares no classes."""
    columns = zip(model.classes_, model.class_scores(bags).T, strict=True)
    return np.array([roc_auc_score(y == label, scores) for label, scores in columns])
