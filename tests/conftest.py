import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"  # no test goes to the network

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    from milstudio.features.backbones.weights import DINOV2

    if item.get_closest_marker("weights") and DINOV2.find() is None:
        pytest.skip("the weights are not on disk")
    if item.get_closest_marker("exiftool") and not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")


@pytest.fixture(scope="session", autouse=True)
def _private_cache():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("MILSTUDIO_CACHE_DIR", str(Path(folder) / "cache"))
        patch.delenv("MILSTUDIO_DATA_DIR", raising=False)
        yield


@pytest.fixture(autouse=True)
def _private_data(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MILSTUDIO_DATA_DIR", str(tmp_path_factory.mktemp("data")))
