"""Load a network once, and remember a file that turned out to be wrong."""

from __future__ import annotations

import functools
import threading
from pathlib import Path

from milstudio import features
from milstudio.errors import NotDownloadedError, WeightsError
from milstudio.features.weights import Weights

_loading = threading.Lock()


def load_network(weights: Weights, folder: Path | None = None) -> features.Network:
    """The shared network, from weights that are on disk."""
    path = weights.find(folder)
    if path is None:
        raise NotDownloadedError(f"the weights of {weights.repository} are not downloaded")
    status = path.stat()
    with _loading:
        outcome = _network_at(weights, path, status.st_size, status.st_mtime_ns)
    if isinstance(outcome, str):
        raise WeightsError(outcome)
    return outcome


@functools.lru_cache(maxsize=1)
def _network_at(weights: Weights, path: Path, _size: int, _modified: int) -> features.Network | str:
    """The network, or why there is none. Either holds until the file changes."""
    try:
        weights.check(path)
        return features.Network(path)
    except WeightsError as error:
        return str(error)
