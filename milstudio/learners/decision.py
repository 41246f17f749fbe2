"""How sure a row of class probabilities is. Quick to import."""

import numpy as np

from milstudio.arrays import Floats


def confidences(probabilities: Floats, multi_label: bool) -> Floats:
    """The chance that the prediction is right: the best class or, with `several`, the whole set."""
    if multi_label:
        return np.maximum(probabilities, 1 - probabilities).prod(axis=-1)
    return probabilities.max(axis=-1)
