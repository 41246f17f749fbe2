"""Refuse settings and arguments that a learner cannot use."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from milstudio.errors import InputError

LARGEST_SETTING = 1e30  # finite in single precision

RandomState = int | np.random.RandomState | np.random.Generator | None


def check_number(name: str, value: Any, *, zero: bool = False) -> None:
    """Refuse a setting that is not a finite number above 0 (or equal to it, with `zero`)."""
    if not isinstance(value, Real) or not 0 <= float(value) < LARGEST_SETTING or (value == 0 and not zero):
        raise InputError(f"{name} must be a number {'of at least' if zero else 'above'} 0, not {value!r}")


def check_optional_number(name: str, value: Any) -> None:
    """Refuse a setting that is neither None nor a finite number above 0."""
    if value is not None:
        check_number(name, value)


def check_integer(name: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be an integer from {least} to {most}, not {value!r}")


def check_random_state(value: Any) -> None:
    if not isinstance(value, np.random.RandomState | np.random.Generator | None):
        check_integer("random_state", value, 0, 2**32 - 1)


def seed_from(random_state: RandomState) -> int:
    """Return an integer seed: an integer itself, a draw from a generator, or a fresh one for None."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator | None):
        return int(np.random.default_rng(random_state).integers(2**32))
    return int(random_state)


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {tuple(choices)}, not {value!r}")


def check_indices(indices: Any, count: int) -> list[int]:
    """Return `indices` as a list, or raise `InputError` if one is not the index of one of `count` bags."""
    if not isinstance(indices, Iterable):
        raise InputError(f"indices must be a list of integers, not {indices!r}")
    checked = []
    for index in indices:
        if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < count:
            raise InputError(f"no bag has index {index}: {count} are remembered")
        checked.append(int(index))
    return checked
