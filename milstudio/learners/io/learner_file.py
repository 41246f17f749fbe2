"""Save and load a fitted learner without pickle."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.arrays import Array
from milstudio.errors import InputError
from milstudio.files import open_archive, write_archive
from milstudio.learners.bags import Bag, Mark
from milstudio.learners.base import Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.learners.hsr.svm import GraphSVM
from milstudio.learners.space import SCALES, Space

FORMAT_VERSION = 1
_KIND = "MIL Studio learner"
_LEARNERS: dict[str, type[Learner]] = {kind.__name__: kind for kind in (HSRMIL, ConMIL, GraphSVM)}


def save_learner(learner: Learner, path: str | os.PathLike[str]) -> None:
    """Write a fitted learner's settings, scaling and bags to one file, atomically."""
    if type(learner) not in _LEARNERS.values():
        raise InputError(f"only {', '.join(_LEARNERS)} can be saved, not {type(learner).__name__}")
    _ = learner.classes_  # raises if it is not fitted
    training, space, marks = learner.training_, learner.space_, getattr(learner, "marks_", ())
    arrays: dict[str, Array] = {"mean.npy": space.mean, "deviation.npy": space.deviation}
    for place, bag in enumerate(training.bags):
        for name in ("instances", "weights", "shared"):
            if (values := getattr(bag, name)) is not None:
                arrays[f"{place}/{name}.npy"] = values
    arrays |= {f"marks/{place}.npy": np.asarray(mark.features) for place, mark in enumerate(marks)}
    settings = {name: _plain(value) for name, value in learner.get_params().items()}
    if isinstance(learner, ConMIL):
        settings["random_state"] = learner.seed_
    manifest = {
        "format": _KIND,
        "version": FORMAT_VERSION,
        "learner": type(learner).__name__,
        "settings": settings,
        "space": {
            "scale": space.scale,
            "shared": space.shared,
            "single": space.single,
            "spread": space.spread,
        },
        "labels": training.labels,
        "several": training.multi_label,
        "groups": [_group(bag, first) for bag, first in zip(training.bags, training.groups, strict=True)],
        "marks": [{"label": _plain(mark.label), "present": bool(mark.present)} for mark in marks],
    }
    write_archive(Path(path), manifest, arrays)


def load_learner(path: str | os.PathLike[str]) -> Learner:
    """Read a file made by `save_learner`. The learner predicts as before and can learn on."""
    with open_archive(Path(path), _KIND) as archive:
        saved = archive.manifest(_KIND, FORMAT_VERSION)
        learner = _LEARNERS[saved["learner"]](**saved["settings"])
        space = Space(archive.array("mean.npy"), archive.array("deviation.npy"), **saved["space"])
        if not _is_valid(space):
            raise ValueError("its scaling is not valid")

        def optional(name: str) -> Array | None:
            return archive.array(name) if name in archive else None

        bags = [
            Bag(
                archive.array(f"{i}/instances.npy"),
                optional(f"{i}/weights.npy"),
                optional(f"{i}/shared.npy"),
                group,
            )
            for i, group in enumerate(saved["groups"])
        ]
        if isinstance(learner, ConMIL):
            learner = learner.with_marks(
                Mark(archive.array(f"marks/{i}.npy"), **mark) for i, mark in enumerate(saved["marks"])
            )
        return learner.reset(
            space,
            bags,
            saved["labels"] if saved["several"] else [label_set for (label_set,) in saved["labels"]],
        )


def _is_valid(space: Space) -> bool:
    return (
        space.scale in SCALES
        and 0 < space.spread < np.inf
        and space.mean.ndim == 1
        and space.mean.shape == space.deviation.shape
        and all(
            array.dtype == np.float64 and np.isfinite(array).all() for array in (space.mean, space.deviation)
        )
        and isinstance(space.shared, int)
        and 0 <= space.shared < len(space.mean)
    )


def _group(bag: Bag, first: int) -> str | int | None:
    """A group that JSON cannot hold is named after its first bag."""
    group = _plain(bag.group)
    return group if isinstance(group, str | int | None) else f"the group of bag {first}"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
