"""Give the library very large inputs, under a cap of 4 GB on what it may reserve. It needs Linux."""

import multiprocessing
import os
import re
import resource
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import heading, line
from milstudio import HSRMIL, ConMIL, MilStudioError, WitnessMIL, read_bags
from milstudio.learners import Learner
from milstudio.parallel import limit_threads

_CAP = 4 << 30
_FEATURES = 64
_PATIENCE = 3  # seconds before Ctrl+C


def _fit(learner: Learner, sizes: list[int]) -> Callable[[Path], object]:
    """Instances lie around 200 centres, and the first of every second bag apart from them."""

    def work(_: Path) -> None:
        rng, y = np.random.default_rng(0), np.arange(len(sizes)) % 2
        centres = rng.standard_normal((200, _FEATURES), np.float32)
        bags = [rng.choice(centres, n) + rng.standard_normal((n, _FEATURES), np.float32) / 2 for n in sizes]
        for bag in bags[1::2]:
            bag[0] += 2
        learner.fit(bags, y).predict(bags[-10:])

    return work


def _write(path: Path) -> None:
    rows = 1_990_000
    np.savez(path, X=np.ones((rows, 512), np.float16), bag=np.arange(rows) // 1000, y=np.arange(1990) % 2)


_SLIDE = [50_000, *[20] * 19]
CASES: dict[str, Callable[[Path], object]] = {
    "HSR-MIL, one bag of 50,000 instances among 20": _fit(HSRMIL(), _SLIDE),
    "ConMIL, the same": _fit(ConMIL(), _SLIDE),
    "HSR-MIL, 10,000 bags of 5": _fit(HSRMIL(), [5] * 10_000),
    "HSR-MIL, 20,000 bags of 5": _fit(HSRMIL(), [5] * 20_000),
    "WitnessMIL, 20,000 bags of 10": _fit(WitnessMIL(), [10] * 20_000),
    "ConMIL, 10,000 bags of 10": _fit(ConMIL(), [10] * 10_000),
    "ConMIL, 20,000 bags of 10": _fit(ConMIL(), [10] * 20_000),
    "ConMIL, 20,000 bags of 50": _fit(ConMIL(), [50] * 20_000),
    "`read_bags`, 1.9 GB of half-precision numbers": read_bags,
}


def _try(name: str, path: Path) -> None:
    limit_threads()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell turns it off for background jobs
    for learner in (HSRMIL(), ConMIL()):  # loads the kernels
        _fit(learner, [5] * 4)(path)
    resource.setrlimit(resource.RLIMIT_AS, (_CAP, _CAP))
    started, outcome, stop = time.perf_counter(), "done", ""
    try:
        CASES[name](path)
    except MilStudioError as error:
        outcome = f"refused: {error}"
    taken = time.perf_counter() - started
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20
    if taken > 2 * _PATIENCE:
        started = time.perf_counter()
        threading.Timer(_PATIENCE, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            CASES[name](path)
        except KeyboardInterrupt:
            stop = f"{time.perf_counter() - started - _PATIENCE:.2f} s"
    line(name, f"{taken:.1f} s", f"{peak:.2f} GB", stop, outcome)


def main() -> None:
    heading("Under a cap of 4 GB", "Input", "Time", "Peak memory", "Ctrl+C takes", "Outcome")
    with tempfile.TemporaryDirectory() as folder:
        _write(path := Path(folder) / "bags.npz")
        for name in CASES:
            process = multiprocessing.get_context("spawn").Process(target=_try, args=[name, path])
            process.start()
            process.join()


if __name__ == "__main__":
    main()
