"""Read bags from a MATLAB file, in the layouts in which the classic benchmarks are passed around."""

import contextlib
import math
import pickle
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import InputError, system_reason

MOST_MAT_BYTES = 512 << 20  # unpacked, and also once its numbers are doubles
_LABELS = "label labels y baglabel baglabels target targets class classes".split()
_OWNERS = "bag bags bagid bagids bagindex".split()
_HEADER = 128  # bytes
_COMPRESSED = 15


def read_mat(path: Path) -> tuple[list[Floats], list[str]]:
    """Read the bags, each (n_i, d), and their labels from a MATLAB file older than format 7.3."""
    bags, labels = _bags_and_labels(path, _variables(path))
    if len(labels) != len(bags):
        raise InputError(f"{path}: there are {len(bags)} bags, but {len(labels)} labels")
    _check_size(path, sum(math.prod(np.shape(bag)) for bag in bags))
    matrices = [_matrix(bag, f"{path}: bag {number}") for number, bag in enumerate(bags, 1)]
    for number, matrix in enumerate(matrices, 1):
        if matrix.shape[1] != matrices[0].shape[1]:
            raise InputError(
                f"{path}: bag {number} has {matrix.shape[1]} features, and bag 1 has {matrices[0].shape[1]}; "
                "a bag needs a row for each instance"
            )
    names = [_label(label, len(matrices[n]), f"{path}: bag {n + 1}") for n, label in enumerate(labels)]
    return _without_label_column(matrices, names), names


def _bags_and_labels(path: Path, variables: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    named = {re.sub("[^a-z]", "", name.lower()): value for name, value in variables.items()}
    y, owners = (next((named[key] for key in keys if key in named), None) for keys in (_LABELS, _OWNERS))
    cells = [value for value in variables.values() if value.dtype == object and value is not y]
    tables = [value for value in cells if value.ndim == 2 and value.shape[1] >= 2 and len(value) > 1]
    if len(cells) == len(tables) == 1:
        return list(tables[0][:, 0]), list(tables[0][:, 1])
    if len(cells) == 1 and y is not None:
        return list(cells[0].ravel()), _each(y, cells[0].size)
    if not cells and y is not None and owners is not None:
        owners = _matrix(owners, f"{path}: the bag numbers").ravel()
        found = [
            v for key, v in named.items() if key not in (*_LABELS, *_OWNERS) and v.shape[0] == len(owners)
        ]
        if len(found) == 1:
            _check_size(path, math.prod(found[0].shape))
            instances, order = _matrix(found[0], f"{path}: the instances"), np.argsort(owners, kind="stable")
            members = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
            labels = _each(y, len(owners))
            if len(labels) == len(owners):
                labels = [np.array([labels[row] for row in rows]) for rows in members]
            return [instances[rows] for rows in members], labels
    raise InputError(
        f"{path} has {', '.join(list(variables)[:20]) or 'no variables'}; expected one cell array with a row "
        "for each bag and its label, or 'labels' beside a cell array of bags "
        "or beside instances and 'bag_ids'"
    )


def _each(y: Any, count: int) -> list[Any]:
    y = y.toarray() if hasattr(y, "toarray") and math.prod(y.shape) <= count else y
    return list(y.ravel()) if isinstance(y, np.ndarray) else []


def _matrix(value: Any, place: str) -> Floats:
    if hasattr(value, "toarray"):  # sparse, as bags of words are
        try:
            value = value.tocsc()
            value.check_format()
        except ValueError as error:
            raise InputError(f"{place} is damaged ({error})") from error
        value = value.toarray()
    if (
        not isinstance(value, np.ndarray)
        or value.ndim != 2
        or value.dtype.kind not in "biuf"
        or not value.size
    ):
        raise InputError(f"{place} is empty, or not a matrix of numbers")
    if not np.isfinite(value).all():
        raise InputError(f"{place} holds NaN or infinity")
    return np.ascontiguousarray(value, np.float64)


def _label(value: Any, instances: int, place: str) -> str:
    """Return a bag's label as text, from one label for the bag or one for each of its instances.

    Where each instance has a label of 1, or of 0 or -1, one positive makes the bag positive.
    """
    values = np.asarray(value).ravel()
    if values.dtype.kind == "U" and len(values) == 1 and values[0].strip():
        return str(values[0]).strip()
    if values.dtype.kind in "biuf" and len(values) in (1, instances):
        found = set(values.astype(float).tolist())
        if (len(found) == 1 or found in ({0, 1}, {-1, 1})) and max(found).is_integer():
            return str(int(max(found)))
    raise InputError(f"{place} needs one label, a whole number or a name")


def _without_label_column(bags: list[Floats], labels: list[str]) -> list[Floats]:
    """Drop the last feature if it is each instance's label.

    Some copies of the benchmarks keep the label there, which gives the answer away.
    """
    tops = [float(bag[:, -1].max()) for bag in bags]
    is_label = all(np.isin(bag[:, -1], (-1, 0, 1)).all() for bag in bags) and len(set(labels)) == 2
    if (
        is_label
        and bags[0].shape[1] > 1
        and all((t == 1) == (n == "1") for t, n in zip(tops, labels, strict=True))
    ):
        return [np.ascontiguousarray(bag[:, :-1]) for bag in bags]
    return bags


def _variables(path: Path) -> dict[str, Any]:
    """Load the file's variables by name, in a process of its own, since SciPy's reader can crash."""
    try:
        _check_size(path, path.stat().st_size // 8)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {system_reason(error)}") from error
    if data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{path} is in MATLAB's format 7.3; save it with the option -v7")
    with contextlib.suppress(zlib.error):  # SciPy will say so
        _check_size(path, _unpacked_size(data) // 8)
    command = [sys.executable, "-P", str(Path(__file__).with_name("matlab_process.py"))]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    found = "its reader crashed" if done.returncode else pickle.loads(done.stdout)
    if isinstance(found, str):
        raise InputError(f"{path} is not a MATLAB file, or is damaged ({found})")
    return {name: value for name, value in found.items() if not name.startswith("__")}


def _unpacked_size(data: bytes) -> int:
    """Count the bytes that the file's compressed parts unpack to, which the file does not state.

    Counting stops once it passes `MOST_MAT_BYTES`.
    """
    at, size = _HEADER, 0
    while at + 8 <= len(data) and size <= MOST_MAT_BYTES:
        kind, length = struct.unpack_from("<II" if data[126:128] == b"IM" else ">II", data, at)
        unpacker = zlib.decompressobj()
        for start in range(at + 8, min(at + 8 + length, len(data)), 1 << 14) if kind == _COMPRESSED else ():
            size += len(unpacker.decompress(data[start : min(start + (1 << 14), at + 8 + length)]))
            if size > MOST_MAT_BYTES:
                break
        at += 8 + length
    return size


def _check_size(path: Path, numbers: int) -> None:
    if numbers * 8 > MOST_MAT_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MOST_MAT_BYTES >> 20} MB")
