"""Bags and labels as the learners accept them, and the checks on both."""

from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from milstudio.arrays import Array, Floats
from milstudio.errors import InputError

Label = str | int
LabelSet = tuple[Label, ...]

_LARGEST_VALUE = 1e15  # squared distances must stay finite in single precision


@dataclass(frozen=True, eq=False)
class Bag:
    """A bag of instances with what a plain (n, d) array cannot hold: weights, shared features and a group.

    Attributes:
        instances: Shape (n, d).
        weights: Shape (n,), at least 0: how much each instance counts.
        shared: Shape (e,): features of the whole bag. The same as appending them to every
            instance, and cheaper.
        group: Bags of one group, such as near-copies, are held out together.
    """

    instances: Floats
    weights: Floats | None = None
    shared: Floats | None = None
    group: Hashable | None = None

    def __len__(self) -> int:
        return len(self.instances)


@dataclass(frozen=True, eq=False)
class Mark:
    """A correction: the instance with these features is, or is not, an example of a class."""

    features: Floats
    label: Label
    present: bool


BagsLike = Iterable[Bag | Array | Sequence[Sequence[float]]]


def check_bags(bags: BagsLike, features: int | None = None) -> list[Bag]:
    """Return `Bag`s of finite floats with `features` columns, or name the first that is not."""
    if isinstance(bags, str | Bag) or not isinstance(bags, Iterable):
        raise InputError("bags must be a list with one (instances, features) array for each bag")
    checked = [_check_bag(bag, f"bag {place}") for place, bag in enumerate(bags)]
    for place, bag in enumerate(checked):
        features = feature_count(bag) if features is None else features
        if feature_count(bag) != features:
            raise InputError(f"bag {place} has {feature_count(bag)} features, expected {features}")
    return checked


def feature_count(bag: Bag) -> int:
    """Return the number of features of each instance, counting the bag's shared ones."""
    return int(bag.instances.shape[1]) + (0 if bag.shared is None else len(bag.shared))


def check_labels(y: Any, count: int) -> tuple[list[LabelSet], bool]:
    """Return each bag's labels, and whether they came as sets (several labels for a bag)."""
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise InputError("y must hold one label for each bag")
    if len(shape := getattr(y, "shape", ())) > 1:
        raise InputError(f"y has shape {shape}; give one label, or one set, for each bag")
    given = list(y)
    if len(given) != count:
        raise InputError(f"there are {count} bags but {len(given)} labels")
    multi_label = any(_is_collection(entry) for entry in given)
    labels = [
        tuple(
            dict.fromkeys(
                _check_label(label, place) for label in (entry if _is_collection(entry) else [entry])
            )
        )
        for place, entry in enumerate(given)
    ]
    if _is_indicator_table(given):
        raise InputError(
            "y looks like rows of 0 and 1 with a column for each class; give the set of each bag's classes "
            "instead, such as {0, 2} for [1, 0, 1]"
        )
    return labels, multi_label


def as_given(labels: Sequence[LabelSet], multi_label: bool) -> list[Any]:
    """Turn tuples of labels back into a `y` that `fit` takes. This is the inverse of `check_labels`."""
    if multi_label:
        return [dict.fromkeys(label_set).keys() for label_set in labels]  # sets that keep their order
    return [label for (label,) in labels]


def check_sample_weight(sample_weight: Any, count: int) -> Floats:
    """Return one weight of at least 0 for each of `count` bags, or raise `InputError`. None gives ones."""
    if sample_weight is None:
        return np.ones(count)
    weights = _check_numbers(sample_weight, "sample_weight").astype(np.float64)
    if weights.shape != (count,) or (weights < 0).any():
        raise InputError(f"sample_weight needs {count} numbers of at least 0, one for each bag")
    return weights


def sorted_classes(labels: Iterable[LabelSet]) -> Array:
    """Return the distinct labels in sorted order. A mix of strings and integers raises `InputError`."""
    classes = {label for label_set in labels for label in label_set}
    if len({isinstance(label, str) for label in classes}) > 1:
        raise InputError("labels must be all strings or all integers")
    return np.array(sorted(classes))


def _is_indicator_table(given: list[Any]) -> bool:
    """Tell whether `y` is a table of 0 and 1 with a column for each class.

    Its rows are all of one length, and make no sense as lists of the classes 0 and 1.
    """
    if not all(isinstance(row, list | tuple) and set(row) <= {0, 1} for row in given):
        return False
    rows = {tuple(row) for row in given}
    lengths = {len(row) for row in rows}
    repeated = any(len(set(row)) < len(row) for row in rows)
    return len(lengths) == 1 and (repeated or rows == {(0, 1), (1, 0)})


def _is_collection(entry: Any) -> bool:
    return isinstance(entry, Set | list | tuple)


def _check_label(label: Any, place: int) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, str | Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return label  # type: ignore[return-value]
    raise InputError(f"the label of bag {place} is {label!r}, not a string or an integer")


def _check_bag(given: Any, name: str) -> Bag:
    bag = given if isinstance(given, Bag) else Bag(given)
    instances = _check_numbers(bag.instances, name)
    if instances.size == 0:
        raise InputError(f"{name} is empty")
    if instances.ndim != 2:
        raise InputError(f"{name} has shape {instances.shape}, expected (instances, features)")
    if not isinstance(bag.group, Hashable):
        raise InputError(f"the group of {name} must be hashable, such as a string or an integer")
    weights = shared = None
    if bag.weights is not None:
        weights = _check_numbers(bag.weights, f"the weights of {name}")
        if weights.shape != (len(instances),) or weights.min() < 0 or weights.max() < 1 / _LARGEST_VALUE:
            raise InputError(f"{name} needs {len(instances)} weights of at least 0, not all 0")
    if bag.shared is not None:
        shared = _check_numbers(bag.shared, f"the shared features of {name}").ravel()
    return Bag(instances, weights, shared, bag.group)


def _check_numbers(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError
        array = array.astype(
            np.float32 if array.dtype in (np.float16, np.float32) else np.float64, copy=False
        )
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is not a rectangular array of numbers") from None
    if array.size and not np.abs(array).max() < _LARGEST_VALUE:
        place = np.argwhere(~(np.abs(np.atleast_1d(array)) < _LARGEST_VALUE))[0]
        value = np.atleast_1d(array)[tuple(place)]
        where = f"instance {place[0]}, feature {place[1]}" if len(place) == 2 else f"index {place[0]}"
        raise InputError(f"{name} holds {'NaN' if np.isnan(value) else value} at {where}")
    return array
