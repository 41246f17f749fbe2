"""Load each network once, and remember a file that turned out to be wrong."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from milstudio.errors import WeightsError
from milstudio.features.backbones.weights import Weights
from milstudio.memory import release_memory

Loaded = TypeVar("Loaded")

_loading = threading.Lock()
_loaded: dict[object, tuple[object, Any]] = {}  # by kind: its files as they were, and the network


def load_once(kind: Callable[..., Loaded], folder: Path | None, *needed: Weights) -> Loaded:
    """Return the network that `kind` builds from the `needed` files, built anew only if they have changed.

    A file that is missing raises `NotDownloadedError`, and one that is wrong raises `WeightsError`.
    """
    paths = [weights.require(folder) for weights in needed]
    stamps = [
        (weights, path, path.stat().st_size, path.stat().st_mtime_ns)
        for weights, path in zip(needed, paths, strict=True)
    ]
    if _loaded.get(kind, (None,))[0] != stamps:  # else there is no need to wait for another kind
        with _loading:
            for stamp in stamps:
                if fault := _fault(*stamp):
                    raise WeightsError(fault, stamp[0].repository)
            if _loaded.get(kind, (None,))[0] != stamps:
                _loaded[kind] = stamps, kind(*paths)
                release_memory()
    return cast("Loaded", _loaded[kind][1])


@functools.lru_cache(maxsize=8)
def _fault(weights: Weights, path: Path, _size: int, _modified: int) -> str | None:
    """Return what is wrong with a weights file, or None. The answer is cached until the file changes."""
    try:
        weights.check(path)
    except WeightsError as error:
        return str(error)
    return None
