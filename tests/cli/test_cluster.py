import socket

import pytest

from milstudio.index.store import PhotoStore
from tests.support.commands import refusal, run
from tests.support.fuzzing import MODEL
from tests.support.photos import collection, files_in

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options
    ) as started:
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
    for name in files_in(tmp_path / "local"):
        assert (tmp_path / "local" / name).read_bytes() == (tmp_path / "remote" / name).read_bytes()


def test_a_scheduler_that_is_not_there_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr("milstudio.index.cluster._CONNECTING", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach" in refusal("index", collection(tmp_path, ["red"], 1), "--scheduler", address)
