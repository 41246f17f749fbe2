"""Decide which classes a row of probabilities predicts, and how sure that prediction is."""

import numpy as np

from milstudio.arrays import Bools, Floats


def likely_classes(probabilities: Floats, multi_label: bool, solitary: Bools | None = None) -> Bools:
    """Mark the best class of each row or, with `multi_label`, all that are at least as likely as not.

    A `solitary` class, such as "None of these", goes with no other: it stands alone if it is the
    best, and else gives way.
    """
    best = probabilities.argmax(axis=-1)[..., None] == np.arange(probabilities.shape[-1])
    if not multi_label:
        return best
    likely = probabilities >= 0.5
    if solitary is None:
        return likely
    return likely & np.where((best & solitary).any(axis=-1, keepdims=True), best, ~solitary)


def confidences(probabilities: Floats, chosen: Bools, multi_label: bool) -> Floats:
    """Return each row's chance that `chosen` is right: its one class or, with `multi_label`, its set."""
    if multi_label:
        return np.where(chosen, probabilities, 1 - probabilities).prod(axis=-1)
    return probabilities.max(axis=-1)
