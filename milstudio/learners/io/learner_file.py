"""Save and load a fitted learner without pickle."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.arrays import Array
from milstudio.errors import InputError
from milstudio.files import open_archive, write_archive
from milstudio.learners.bags import Bag, Mark, as_given
from milstudio.learners.base import Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.learners.hsr.svm import GraphSVM
from milstudio.learners.space import SCALES, Space
from milstudio.learners.witness.whitening import Whitening
from milstudio.learners.witness.witnessmil import WitnessMIL

FORMAT_VERSION = 3
_KIND = "MIL Studio learner"
_LEARNERS: dict[str, type[Learner]] = {kind.__name__: kind for kind in (HSRMIL, ConMIL, WitnessMIL, GraphSVM)}
_WHITENING = ("mean", "projection", "references")


def save_learner(learner: Learner, path: str | os.PathLike[str]) -> None:
    """Write a fitted learner's settings, scaling and bags to one file, atomically."""
    if type(learner) not in _LEARNERS.values():
        raise InputError(f"only {', '.join(_LEARNERS)} can be saved, not {type(learner).__name__}")
    _ = learner.classes_  # raises if it is not fitted
    training, space, marks = learner.training_, learner.space_, getattr(learner, "marks_", ())
    arrays: dict[str, Array] = {}
    for folder, scaling in (("", space), *((f"views/{i}/", view) for i, view in enumerate(space.views))):
        arrays |= {f"{folder}mean.npy": scaling.mean, f"{folder}deviation.npy": scaling.deviation}
    if space.whitening:
        arrays |= {f"whitening/{name}.npy": getattr(space.whitening, name) for name in _WHITENING}
    for place, bag in enumerate(training.bags):
        for name in ("instances", "weights", "shared"):
            if (values := getattr(bag, name)) is not None:
                arrays[f"{place}/{name}.npy"] = values
    arrays |= {f"marks/{place}.npy": np.asarray(mark.features) for place, mark in enumerate(marks)}
    settings = {name: _plain(value) for name, value in learner.get_params().items()}
    if isinstance(learner, ConMIL | GraphSVM):
        settings["random_state"] = learner.seed_
    manifest = {
        "format": _KIND,
        "version": FORMAT_VERSION,
        "learner": type(learner).__name__,
        "settings": settings,
        "space": _numbers(space),
        "labels": training.labels,
        "several": training.multi_label,
        "groups": [_group(bag, first) for bag, first in zip(training.bags, training.groups, strict=True)],
        "marks": [{"label": _plain(mark.label), "present": bool(mark.present)} for mark in marks],
        "views": [_numbers(view) for view in space.views],
        "sample_weight": training.weights,
    }
    write_archive(Path(path), manifest, arrays)


def load_learner(path: str | os.PathLike[str]) -> Learner:
    """Read a file made by `save_learner`. The learner predicts as before and can learn on."""
    with open_archive(Path(path), _KIND) as archive:
        saved = archive.manifest(_KIND, FORMAT_VERSION)
        if saved["version"] == 1:
            saved = _upgraded(saved)
        learner = _LEARNERS[saved["learner"]](**saved["settings"])

        def scaling(folder: str, numbers: Mapping[str, Any]) -> Space:
            space = Space(
                archive.array(f"{folder}mean.npy"),
                archive.array(f"{folder}deviation.npy"),
                **numbers,
                views=(),
            )
            if not _is_valid(space):
                raise ValueError("its scaling is not valid")
            return space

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
        views = tuple(scaling(f"views/{i}/", numbers) for i, numbers in enumerate(saved["views"]))
        space = replace(scaling("", saved["space"]), views=views)
        if "whitening/mean.npy" in archive:
            whitening = Whitening(*(archive.array(f"whitening/{name}.npy") for name in _WHITENING))
            space = replace(space, whitening=whitening.checked(len(space.mean)))
        return learner.reset(space, bags, as_given(saved["labels"], saved["several"]), saved["sample_weight"])


def _upgraded(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Bring a manifest of version 1 to the current format.

    Version 1 knew one kernel and no weights of bags, and its ConMIL fitted every instance.
    """
    settings = saved["settings"] | ({"bag_limit": None} if saved["learner"] == "ConMIL" else {})
    return {**saved, "settings": settings, "views": [], "sample_weight": None}


def _numbers(space: Space) -> dict[str, Any]:
    return {"scale": space.scale, "shared": space.shared, "single": space.single, "spread": space.spread}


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
    """Return a bag's group as JSON can hold it. A group of another type is named after its first bag."""
    group = _plain(bag.group)
    return group if isinstance(group, str | int | None) else f"the group of bag {first}"


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
