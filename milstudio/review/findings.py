"""Say in words what an evaluation has found, and what to do next."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from milstudio import learners
from milstudio.files import counted
from milstudio.project import PhotoClass

_MOST_PAIRS = 3
_ENOUGH_LABELS, _GOOD = 5, 0.9  # the tested labels that a class needs, and the accuracy that is good enough


def confusions(report: learners.Report, classes: Mapping[int, PhotoClass]) -> str:
    """Return a sentence that names the pairs of classes that are mixed up most."""
    names, counts = _names(report, classes), report.confusion * (1 - np.eye(len(report.classes), dtype=int))
    worst = [
        divmod(int(cell), len(names)) for cell in np.argsort(-counts, axis=None, kind="stable")[:_MOST_PAIRS]
    ]
    pairs = [
        f"{names[true]} for {names[taken]} ({counts[true, taken]:,})"
        for true, taken in worst
        if counts[true, taken]
    ]
    return f"It takes {', '.join(pairs)}." if pairs else "It mixes up no two classes of your labels."


def next_step(report: learners.Report, classes: Mapping[int, PhotoClass]) -> str:
    """Return a sentence that advises the user what to do next: label more photos, or accept predictions."""
    names, labels = _names(report, classes), report.truth.sum(axis=0)
    if (fewest := int(labels.min())) < _ENOUGH_LABELS:
        tested = counted(fewest, "tested label")
        return f"Next, label more photos of {names[labels.argmin()]}, which has {tested}."
    if report.accuracy < _GOOD:
        weakest = names[np.nan_to_num(report.recall, nan=1).argmin()]
        return f"Next, label a few more in the order “Label next”, above all of {weakest}."
    return "Next, accept the predictions that you can trust, and look at the rest."


def _names(report: learners.Report, classes: Mapping[int, PhotoClass]) -> list[str]:
    return [f"“{classes[key].name}”" for key in report.classes.tolist()]
