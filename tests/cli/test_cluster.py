import contextlib
import socket
from pathlib import PureWindowsPath

import pytest

from milstudio import Collection
from milstudio.features import FeatureSettings, regions_to_bytes
from milstudio.parallel import limited_threads
from milstudio.project import Photo
from milstudio.store import Cache, PhotoStore
from milstudio.store.cluster import index_on_cluster
from tests.support.commands import refusal, run
from tests.support.fuzzing import MODEL
from tests.support.photos import collection, files_in
from tests.support.survey import animal_clip, survey

distributed = pytest.importorskip("distributed")


def start(workers, threads, **settings):
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0", **settings}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=threads, scheduler_kwargs=scheduler, **options
    )


@pytest.fixture(scope="module")
def cluster():
    with start(2, 1) as started:
        yield started


@pytest.mark.parametrize("worker_dies", [False, True])
def test_a_cluster_gives_the_local_results(cluster, tmp_path, monkeypatch, worker_dies):
    photos = collection(tmp_path / "photos", ["red", "blue"], 15)
    (photos / "empty.jpg").touch()
    (photos / "film.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "local cache"))
    local = run("predict", MODEL, photos, "--saliency", tmp_path / "local")
    adopted, put, victim = [], PhotoStore.put, cluster.workers[0].process.process

    def count(*arguments):
        adopted.append(arguments[1])
        if worker_dies and len(adopted) == 3:
            victim.kill()
        return put(*arguments)

    monkeypatch.setattr(PhotoStore, "put", count)
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "other cache"))
    remote = run(
        "predict", MODEL, photos, "--saliency", tmp_path / "remote", "--scheduler", cluster.scheduler_address
    )
    assert (remote.out, len(adopted), victim.is_alive()) == (local.out, 30, not worker_dies)
    assert all(line in remote.err for line in local.err.splitlines() if line.startswith("skipped"))
    for name in files_in(tmp_path / "local") - {".milstudio-saliency.json"}:  # it holds times
        assert (tmp_path / "local" / name).read_bytes() == (tmp_path / "remote" / name).read_bytes()


@pytest.mark.weights
def test_clips_and_second_looks_run_on_the_cluster(cluster, tmp_path, monkeypatch):
    labels = survey(tmp_path / "photos", ["a"], [("ball", 0), ("box", 10)])
    animal_clip(tmp_path / "photos/a/clip.avi", 1, "box")
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "local cache"))
    Collection(tmp_path / "photos", labels, "deep").export(csv=tmp_path / "local.csv")
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "other cache"))
    monkeypatch.setattr("milstudio.features.backbones.table.load_once", None)  # the network is not run here
    remote = Collection(tmp_path / "photos", labels, "deep", scheduler=cluster.scheduler_address)
    remote.export(csv=tmp_path / "remote.csv")
    assert remote.frames.sighted().all()
    assert (tmp_path / "remote.csv").read_text() == (tmp_path / "local.csv").read_text()


def test_a_scheduler_that_is_not_there_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr("milstudio.store.cluster._CONNECTING", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach" in refusal("index", collection(tmp_path, ["red"], 1), "--scheduler", address)


def test_only_the_photo_that_kills_a_worker_is_skipped_and_weights_travel_as_text(tmp_path, monkeypatch):
    def work(data, suffix, settings, weights, key):
        """Stands in for the worker's function, and fails or dies as soon as it can."""
        import os
        import time

        from milstudio.errors import PhotoError

        time.sleep(0.1 if data == b"poison" else 0.4)
        if data == b"poison":
            os._exit(1)
        raise PhotoError("", f"reached with {weights!r}")

    for name in ("a", "b", "poison", "c"):
        (tmp_path / f"{name}.jpg").write_text(name)
    photos = [Photo(n, path.name, 1, 1) for n, path in enumerate(sorted(tmp_path.iterdir()), 1)]
    store = PhotoStore(tmp_path, Cache(tmp_path), PureWindowsPath("/shared/weights"))
    monkeypatch.setattr("milstudio.store.cluster._work", work)
    with start(1, 4, allowed_failures=0) as one, contextlib.closing(store.cache):
        outcomes = index_on_cluster(one.scheduler_address, store, photos, FeatureSettings("classic"))
        reasons = {photo.path: outcome.reason for photo, outcome in outcomes}
    assert reasons.pop("poison.jpg") == "every worker that tried it died"
    assert list(reasons.values()) == ["reached with '/shared/weights'"] * 3


@pytest.mark.weights
def test_detail_features_from_a_cluster_equal_local_ones(cluster, tmp_path):
    photo, settings = Photo(1, "red/0.jpg", 0, 0), FeatureSettings("detail")
    root = collection(tmp_path / "photos", ["red"], each=1)
    with contextlib.closing(Cache(tmp_path / "a")) as one, contextlib.closing(Cache(tmp_path / "b")) as other:
        ((_, remote),) = index_on_cluster(cluster.scheduler_address, PhotoStore(root, one), [photo], settings)
        with limited_threads:
            local = PhotoStore(root, other).index(photo, settings)
    assert regions_to_bytes(remote.regions) == regions_to_bytes(local.regions)
