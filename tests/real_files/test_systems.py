"""What other systems do differently, simulated."""

import csv
import errno
import os
import runpy
import shutil
import sys
import tomllib
from pathlib import Path

import cv2
import joblib
import numpy as np
import psutil
import pytest

from milstudio import Collection, cli, memory, parallel
from milstudio.cli import commands
from milstudio.errors import InputError, TooLargeError
from milstudio.live import camera, process
from milstudio.project import location
from tests.support.commands import refusal
from tests.support.driver import opened
from tests.support.photos import collection

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def fail(error):
    def raiser(*_, **__):
        raise error

    return raiser


def test_every_documented_install_takes_wheels_only_on_a_system_that_is_checked():
    script, page = (
        runpy.run_path(ROOT / "scripts/resolve_installs.py"),
        (ROOT / "docs/install.md").read_text("utf-8"),
    )
    assert len(found := script["commands"](page)) == 5
    assert all(map(script["takes_wheels_only"], found))
    assert [system for system, _ in script["rows"](page)] == list(script["SYSTEMS"])
    assert (
        PROJECT["requires-python"] == f">=3.11,<3.{max(minors[-1] for _, minors in script['rows'](page)) + 1}"
    )


@pytest.mark.parametrize(
    ("version", "system", "code"), [((3, 15), "linux", 1), ((3, 14), "linux", 0), ((3, 14), "darwin", 1)]
)
def test_the_run_script_passes_over_a_python_without_wheels(monkeypatch, version, system, code):
    check = (ROOT / "run").read_text().partition("suits='")[2].partition("'")[0]
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr("platform.machine", lambda: "x86_64")
        patch.setattr(sys, "version_info", version)
        patch.setattr(sys, "platform", system)
        exec(check, {})
    assert stop.value.code == code


def test_no_probe_of_the_system_stops_the_work(tmp_path, monkeypatch):
    for module, name in (
        (psutil, "swap_memory"),
        (psutil, "virtual_memory"),
        (psutil, "Process"),
        (joblib, "cpu_count"),
    ):
        monkeypatch.setattr(module, name, fail(RuntimeError("performance counters may be disabled")))
    monkeypatch.setattr(shutil, "disk_usage", fail(OSError(errno.ENOSYS, "no")))
    memory.require_memory(100 << 20, "this", "")
    assert Collection(collection(tmp_path, ("red",), 2, seed=77), features="classic").index() == 2


@pytest.mark.parametrize("names", memory._CONTROL_GROUPS)
def test_a_containers_limits_are_kept(tmp_path, monkeypatch, names):
    (tmp_path / "memory").mkdir()
    (tmp_path / names[0]).write_text(f"{300 << 20}\n")
    (tmp_path / names[1]).write_text(f"file {190 << 20}\n{names[2]} {100 << 20}\n")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    with pytest.raises(TooLargeError, match=r"0\.2 GB is free"):
        memory.require_memory(250 << 20, "this", "")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib heeds it as it does a container's quota
    assert parallel.cores() == 1


def test_a_missing_runtime_is_named_in_one_line(monkeypatch):
    monkeypatch.setattr(
        commands, "run", fail(ImportError("DLL load failed while importing onnxruntime_pybind11_state"))
    )
    monkeypatch.setattr(cli, "parse", lambda _: type("Arguments", (), {"command": "index"}))
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Visual C++" in refusal("index", ".")


def test_a_drive_without_locks_gets_its_project_in_the_data_folder(tmp_path, monkeypatch):
    root = collection(tmp_path / "photos", ("red", "blue"), 2)
    monkeypatch.setattr(
        location.FileLock,
        "acquire",
        lambda lock, *a, own=location.FileLock.acquire, **k: (
            fail(OSError(errno.ENOLCK, "No locks available"))()
            if str(root) in lock.lock_file
            else own(lock, *a, **k)
        ),
    )
    with opened(root) as session:
        session.teach(1)
    assert not (root / ".milstudio/project.sqlite").exists()
    assert len(Collection(root).labels) == 2


@pytest.mark.parametrize("refusals", [3, 99])
def test_the_camera_waits_for_the_permission_of_macos(monkeypatch, refusals):
    class Capture:
        tries = 0
        get = release = lambda *_: 0
        isOpened = lambda self: self.tries >= refusals  # noqa: E731, N815

        def __init__(self, _): ...

        def open(self, _):
            self.tries += 1

        def read(self):
            return self.isOpened(), np.zeros((8, 8, 3), np.uint8)

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(camera.time, "sleep", lambda _: None)
    monkeypatch.setattr(sys, "platform", "darwin")
    if refusals == 3:
        assert next(camera._frames(0)).shape == (8, 8, 3)
    else:
        with pytest.raises(InputError, match="Privacy & Security"):
            next(camera._frames(0))


def test_the_window_turns_off_what_stalls_cameras_on_windows(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    process.tune_process()
    assert os.environ["OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"] == "0"


def test_the_wheel_names_the_licence_of_every_photo_in_it():
    with (ROOT / "sample_images/CREDITS.csv").open(encoding="utf-8") as file:
        used = {
            row["licence"].replace("Public Domain", "LicenseRef-Public-Domain")
            for row in csv.DictReader(file)
        }
    assert set(PROJECT["license"].split(" AND ")) == {"MIT", *used}
