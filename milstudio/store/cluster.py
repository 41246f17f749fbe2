"""Index photos on a Dask cluster that the user names."""

import contextlib
import functools
import importlib
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from milstudio import __version__, features
from milstudio.arrays import Array, Pixels
from milstudio.errors import InputError, MilStudioError, PhotoError, install_command
from milstudio.features import FINE_PATCHES, FeatureSettings, Weights
from milstudio.media import failure_reason, refusal_by_name
from milstudio.parallel import limit_threads
from milstudio.project import Photo
from milstudio.store.photos import KEEPS_CHANGING, MOST_READINGS, Outcome, PhotoStore, Reading, read_file
from milstudio.work import checkpoint

_AHEAD = 4  # photos in flight for each worker thread
_MOST_CALLERS = 32  # threads, each of which may hold a decoded photo
_OTHER_VERSION = "a worker runs another version of MIL Studio; install the same on all"
_CONNECTING = 10  # seconds to wait for the scheduler
_PATIENCE = 30  # seconds to wait for a worker


def index_on_cluster(
    address: str, store: PhotoStore, photos: Sequence[Photo], settings: FeatureSettings
) -> Iterator[tuple[Photo, Outcome]]:
    """Index photos on a cluster, and yield each with what `PhotoStore.try_index` would return.

    The files are sent to the workers, which therefore need no shared drive.
    """
    remote = []
    for photo in photos:
        if photo.borrowed or any(store.recalled([photo], settings)):
            yield photo, store.try_index(photo, settings)
        else:
            remote.append(photo)
    with _connect(address) as client:
        # A photo that kills a worker takes along those on its other threads, so each gets a try alone.
        suspects: list[Photo] = []
        yield from _spread(client, store, remote, settings, suspects.append)
        for photo in suspects:
            yield from _spread(client, store, [photo], settings, None)


def tiles_on_cluster(
    address: str, weights: Path | None
) -> AbstractContextManager[tuple[Callable[[Pixels], Array], int]]:
    """Connect to a cluster, for a context that gives a function which embeds a tile on a worker.

    The context also gives the number of threads that should call the function to keep all workers busy.
    """
    return _calls(address, _embed_tile, FINE_PATCHES.weights, weights)


def network_on_cluster(
    address: str, weights: Path | None, settings: FeatureSettings
) -> AbstractContextManager[tuple["features.Embed", int]]:
    """Connect to a cluster, for a context that gives a function which runs the features' network there.

    The context also gives the number of threads that should call the function to keep all workers busy.
    """
    return _calls(address, functools.partial(_embed_picture, settings), settings.networks[0], weights)


@contextlib.contextmanager
def _calls(
    address: str, function: Callable[..., Any], needed: Weights, folder: Path | None
) -> Iterator[tuple[Callable[..., Any], int]]:
    with _connect(address) as client:

        def embed(*arguments: object) -> Any:
            try:
                named = folder and folder.as_posix()
                task = client.submit(_call, function, needed, named, __version__, *arguments, pure=False)
                while True:
                    with contextlib.suppress(TimeoutError):
                        return task.result(timeout=_PATIENCE)
                    _threads(client)
            except MilStudioError:
                raise
            except Exception as error:
                raise InputError(f"the cluster failed on a part of a picture: {error!r}") from error

        yield embed, min(2 * _threads(client), _MOST_CALLERS)


@contextlib.contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        dask = importlib.import_module("distributed")
    except ImportError:
        raise InputError(f"--scheduler needs an extra: {install_command('distributed')}") from None
    try:
        client = dask.Client(address, timeout=_CONNECTING)
    except Exception as error:  # Dask has a type for each way an address can be wrong
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # a large photo
        yield client


def _spread(
    client: Any,
    store: PhotoStore,
    photos: list[Photo],
    settings: FeatureSettings,
    killed: Callable[[Photo], None] | None,
) -> Iterator[tuple[Photo, Outcome]]:
    """Send photos to the workers a few at a time, and yield each with its outcome as it arrives.

    A file travels inside its task, which the scheduler can therefore run again elsewhere. A photo whose
    worker died goes to `killed`, or fails if that is None.
    """
    dask, waiting = importlib.import_module("distributed"), photos[::-1]
    running: dict[Any, tuple[Photo, str]] = {}
    readings: Counter[int] = Counter()
    weights = store.weights and store.weights.as_posix()  # a Windows path cannot be unpickled elsewhere
    while waiting or running:
        threads = _threads(client)
        while waiting and len(running) < _AHEAD * threads:
            photo = waiting.pop()
            try:
                key, data = store.file_key(photo), _contents(store.root / photo.path)
            except PhotoError as error:
                yield photo, PhotoError(photo.path, error.reason)
                continue
            suffix = PurePosixPath(photo.path).suffix
            running[client.submit(_work, data, suffix, settings, weights, settings.key, pure=False)] = (
                photo,
                key,
            )
            readings[photo.id] += 1
        try:
            done = dask.wait(list(running), timeout=5, return_when="FIRST_COMPLETED").done if running else ()
        except TimeoutError:
            checkpoint()
            continue
        except Exception as error:
            raise InputError(f"the cluster's scheduler is gone ({error!r})") from error
        for task in done:
            photo, key = running.pop(task)
            try:
                if key == store.file_key(photo):
                    yield photo, store.put(photo, settings, task.result(), key)
                elif readings[photo.id] < MOST_READINGS:
                    waiting.append(photo)
                else:
                    yield photo, PhotoError(photo.path, KEEPS_CHANGING)
            except PhotoError as error:
                yield photo, PhotoError(photo.path, error.reason)
            except dask.KilledWorker:
                if killed:
                    killed(photo)
                else:
                    yield photo, PhotoError(photo.path, "every worker that tried it died")
            except MilStudioError:
                raise
            except Exception as error:
                raise InputError(f"the cluster failed on {photo.path}: {error!r}") from error


def _contents(path: Path) -> bytes:
    try:
        if not (reason := refusal_by_name(path)):
            return path.read_bytes()
    except OSError as error:
        reason = failure_reason(error)
    raise PhotoError(str(path), reason)


def _threads(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
        return max(sum(client.nthreads().values()), 1)
    except Exception as error:  # Dask has a type for each way of losing a scheduler
        raise InputError(f"the cluster has no worker, or its scheduler is gone ({error})") from error


def _call(
    function: Callable[..., Any], needed: Weights, named: str | None, version: str, *arguments: object
) -> Any:
    """On a worker: check the version, download the weights if they are missing, and call `function`."""
    if version != __version__:
        raise InputError(_OTHER_VERSION)
    limit_threads()
    weights = Path(named) if named else None
    if needed.find(weights) is None:
        needed.download()
    return function(weights, *arguments)


def _embed_tile(weights: Path | None, pixels: Pixels) -> Array:
    return features.tile_codes(FINE_PATCHES.load(weights), pixels)


def _embed_picture(
    settings: FeatureSettings, weights: Path | None, pixels: Pixels, patches: int
) -> "features.Tokens":
    network = settings.feature_set.network(weights)
    assert network is not None
    return replace(network(pixels, patches), textures=None)


def _work(data: bytes, suffix: str, settings: FeatureSettings, named: str | None, key: str) -> Reading:
    """On a worker: write the file's bytes to a temporary folder, and read it as local indexing does."""
    if key != settings.key:
        raise InputError(_OTHER_VERSION)
    limit_threads()
    weights = Path(named) if named else None
    for needed in settings.networks:
        if needed.find(weights) is None:
            needed.download()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"photo{suffix}"
        path.write_bytes(data)
        return read_file(path, settings, weights)
