"""No way of running the network leaves onnxruntime's device identifier or telemetry in the home folder."""

import os
import subprocess
import sys

import pytest

from milstudio.features.backbones.weights import DINOV2
from tests.support.photos import collection, files_in

WINDOW = "from milstudio.gui.app.launch import application; application()"
COMMAND = "from milstudio.cli import main; assert main(['index', 'photos', '--features', 'deep']) == 0"
CLUSTER = """
from distributed import LocalCluster
from milstudio.cli import main
options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options) as cluster:
    assert main(["index", "photos", "--features", "deep", "--scheduler", cluster.scheduler_address]) == 0
"""


@pytest.mark.parametrize(
    "program",
    [WINDOW, *(pytest.param(program, marks=pytest.mark.weights) for program in (COMMAND, CLUSTER))],
    ids=["window", "command", "cluster"],
)
def test_an_empty_home_folder_stays_empty(tmp_path, program):
    weights, home = DINOV2.find(), tmp_path / "home"
    home.mkdir()
    collection(tmp_path / "photos", ["red"], 1)
    # onnxruntime keeps quiet by itself where a variable such as CI tells of a build server.
    kept = ("PATH", "SYSTEMROOT", "QT_QPA_PLATFORM", "HF_HUB_OFFLINE", "MILSTUDIO_DATA_DIR")
    variables = {name: os.environ[name] for name in kept if name in os.environ}
    variables |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
    variables |= {"MILSTUDIO_CACHE_DIR": str(tmp_path / "cache")}
    variables |= {"MILSTUDIO_WEIGHTS_DIR": str(weights.parent)} if weights else {}
    subprocess.run([sys.executable, "-c", program], env=variables, cwd=tmp_path, check=True, timeout=300)
    assert {name for name in files_in(home) if "fontconfig" not in name} == set()
