"""Read bags from `.npz`, MATLAB's `.mat`, relational ARFF, or a table with one row for each instance."""

import os
import re
from pathlib import Path

import numpy as np

from milstudio.arrays import Array, Floats
from milstudio.errors import InputError, StorageError
from milstudio.files import open_archive
from milstudio.learners.io.bag_arff import read_arff
from milstudio.learners.io.bag_csv import read_csv
from milstudio.learners.io.bag_mat import read_mat
from milstudio.memory import require_memory

_MOST_WIDENED = 1 << 25  # numbers; more stay of the type that they were saved as


def read_bags(path: str | os.PathLike[str], *, encoding: str | None = None) -> tuple[list[Floats], Array]:
    """Read a bag file, and return a list of (n_i, d) arrays and one label for each.

    Labels are integers if all are written as such, and strings otherwise. A file that cannot be
    used raises `InputError`, a `ValueError`, naming the line or the bag.
    """
    path = Path(path)
    if path.suffix.lower() == ".npz":
        return _read_npz(path)
    if path.suffix.lower() == ".mat":
        bags, labels = read_mat(path)
    else:
        bags, labels = (read_arff if path.suffix.lower() == ".arff" else read_csv)(path, encoding)
    if not bags:
        raise InputError(f"{path} holds no bags")
    whole = all(re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,14})([.,]0*)?", label) for label in labels)
    return bags, np.array([int(re.split("[.,]", label)[0]) for label in labels] if whole else labels)


def _read_npz(path: Path) -> tuple[list[Floats], Array]:
    try:
        with open_archive(path, "bag file") as archive:
            if absent := [name for name in ("X", "bag", "y") if f"{name}.npy" not in archive]:
                raise StorageError(f"{path} has no array {absent[0]!r}; a bag file holds X, bag and y")
            instances, owners, y = (archive.array(f"{name}.npy") for name in ("X", "bag", "y"))
    except StorageError as error:
        raise InputError(str(error)) from error
    if instances.ndim != 2 or instances.size == 0 or instances.dtype.kind not in "biuf":
        raise InputError(f"{path}: X must be numbers of shape (instances, features), not {instances.shape}")
    if owners.shape != instances.shape[:1] or owners.dtype.kind not in "iuf":
        raise InputError(f"{path}: bag must hold {len(instances)} indices, one for each row of X")
    if y.ndim != 1:
        raise InputError(f"{path}: y must hold one label for each bag, not shape {y.shape}")
    if len(strays := np.flatnonzero(~np.isin(owners, np.arange(len(y))))):
        raise InputError(
            f"{path}: row {strays[0]} is in bag {owners[strays[0]]}, "
            f"but y has labels for bags 0 to {len(y) - 1}"
        )
    owners = owners.astype(np.int64)
    sizes = np.bincount(owners, minlength=len(y))
    if sizes.min() == 0:
        raise InputError(f"{path}: bag {sizes.argmin()} is empty")
    if not np.isfinite([instances.min(), instances.max()]).all():
        row, column = np.unravel_index(np.isfinite(instances).argmin(), instances.shape)
        raise InputError(f"{path}: X holds NaN or infinity at row {row}, column {column} (bag {owners[row]})")
    if instances.size <= _MOST_WIDENED:
        instances = instances.astype(np.float64, copy=False)
    if (np.diff(owners) < 0).any():
        require_memory(instances.nbytes, f"{path}: putting its rows in order", "save them bag by bag")
        instances = instances[np.argsort(owners, kind="stable")]
    return np.split(instances, np.cumsum(sizes)[:-1]), _npz_labels(path, y)


def _npz_labels(path: Path, y: Array) -> Array:
    if y.dtype.kind == "S":
        return np.char.decode(y, "utf-8", "replace")
    if y.dtype.kind == "f":  # as MATLAB saves integers
        whole = (np.abs(y.astype(np.longdouble)) < 1e15) & (y == np.floor(y))
        if not whole.all():
            raise InputError(
                f"{path}: the label of bag {whole.argmin()} is {y[whole.argmin()]}, not an integer"
            )
        return y.astype(np.int64)
    if y.dtype.kind not in "biuU":
        raise InputError(f"{path}: y must hold integers or strings, not {y.dtype}")
    return y
