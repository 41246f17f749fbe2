"""A folder with generated photos, a cache and projects of its own, on which other processes are run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.window import Figures
from benchmarks.waits.photos import FOLDERS, generate, label


@dataclass(frozen=True)
class Bench:
    work: Path

    def prepare(self, data: Path) -> None:
        """Generate and index the photos, once, and compile the kernels."""
        if not (done := self.work / "generated").exists():
            generate(data, self.work, self.work / "cache")
            done.touch()
        os.environ |= {
            "MILSTUDIO_CACHE_DIR": str(self.work / "cache"),
            "MILSTUDIO_DATA_DIR": str(self.work / "data"),
        }
        _scenario("demo")

    def cold_demo(self) -> Figures:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            return _scenario("demo", MILSTUDIO_CACHE_DIR=empty, NUMBA_CACHE_DIR=empty)

    def drive(self, thousands: int, classes: int, labels: int, *scenarios: str) -> Figures:
        """Label a new project of an indexed folder, and launch the window on it for each scenario in turn."""
        root, figures = self.work / FOLDERS[thousands], {}
        _peak_memory("index", root)
        with tempfile.TemporaryDirectory() as project:  # the cache keeps the last predictions by its path
            label(root, Path(project), classes, labels)
            for name in scenarios:
                figures |= _scenario(name, root, project)
        return figures

    def commands(self) -> Figures:
        """The bytes that each command takes for a further photo, between 5,000 and 20,000."""
        peaks = []
        with tempfile.TemporaryDirectory() as folder:
            table, model, out = (Path(folder, name) for name in ("labels.csv", "model", "out.csv"))
            some = sorted((self.work / FOLDERS[5]).glob("00/*/*"))[::10]
            table.write_text("\n".join(["path,label", *(f"{path},{path.parent.name}" for path in some)]))
            _peak_memory("train", self.work / FOLDERS[5], "--labels", table, "-o", model)
            for root in (self.work / FOLDERS[size] for size in (5, 20)):
                runs = {
                    "index": [root],
                    "predict": [model, root, "-o", out],
                    "export": [root, "--labels", table, "--csv", out, "--overwrite"],
                }
                peaks.append({name: _peak_memory(name, *arguments) for name, arguments in runs.items()})
        return {name: (peaks[1][name] - peaks[0][name]) / 15_000 for name in peaks[0]}


def _scenario(name: str, *arguments: object, **environment: str) -> Figures:
    command = [sys.executable, "-m", "benchmarks.waits.scenarios", *map(str, (time.time(), name, *arguments))]
    ran = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, check=True, timeout=3600
    )
    return json.loads(ran.stdout)


def _peak_memory(*arguments: object) -> int:
    """Of one command, in bytes, as Linux counts them."""
    script = "import sys, milstudio.cli as cli; assert not cli.main(sys.argv[1:])\n"
    script += "print(open('/proc/self/status').read())"
    ran = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, check=True, text=True
    )
    return 1024 * int(ran.stdout.partition("VmHWM:")[2].split()[0])
