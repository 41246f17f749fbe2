"""Kill MIL Studio at random moments, and check that no confirmed label is lost and no file is half.

Each victim is forked from this process, which has done all the imports. It needs Linux or macOS.
"""

import argparse
import contextlib
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from milstudio.live.start_up import prepare

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from milstudio import read_photo
from milstudio.files.atomic import PARTIAL_PREFIX
from milstudio.models.io.model_file import read_model
from milstudio.project.project import read_project
from tests.support.commands import run, table
from tests.support.driver import Driver, labels_of, opened
from tests.support.photos import collection

NAMES = ("blue", "red")
PATHS = [f"{name}/{number}.jpg" for name in NAMES for number in range(6)]
Say = Callable[[], object]


def labels_after(steps: int) -> dict[str, str]:
    """Each step gives the next photo another class than it had."""
    return {PATHS[step % len(PATHS)]: f"class {step % 7}" for step in range(steps)}


def label(folder: Path, confirm: Say) -> None:
    """It closes and reopens now and then, so that backups are hit too."""
    for first in itertools.count(0, 8):
        with contextlib.closing(Driver(folder / "photos")) as session:
            for step in range(first, first + 8):
                session.label(f"class {step % 7}", path := PATHS[step % len(PATHS)])
                session.until(
                    lambda path=path, session=session: session.document.is_saved(session.photo(path))
                )
                confirm()


def index(folder: Path, confirm: Say) -> None:
    os.environ["MILSTUDIO_CACHE_DIR"] = str(folder / "cache")
    label(folder, confirm)


def save(folder: Path, confirm: Say) -> None:
    while True:
        run("train", folder / "photos", "--features", "classic", "-o", folder / "model")


def exports(folder: Path) -> list[list[object]]:
    """The arguments of each kind of export."""
    targets = {"--csv": "table", "--folders": "copies", "--masks": "masks"}
    ways = [["--xmp"], *([flag, folder / name] for flag, name in targets.items())]
    return [["export", folder / "photos", "--features", "classic", "--overwrite", *way] for way in ways]


def export(folder: Path, confirm: Say) -> None:
    while True:
        run(*random.choice(exports(folder)))
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(folder / "copies")


def fork(work: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def check(folder: Path, work: Callable[[Path, Say], None], confirmed: int) -> None:
    photos = folder / "photos"
    if work in (label, index):
        if work is index:
            os.environ["MILSTUDIO_CACHE_DIR"] = str(folder / "cache")
        with opened(photos, live=False) as session:
            assert labels_of(session.state) in (labels_after(confirmed), labels_after(confirmed + 1))
            assert len(session.frames) == len(PATHS)
        assert read_project(photos) is not None
    if (folder / "model").exists():
        assert len(read_model(folder / "model").examples) == len(PATHS)
    if (folder / "table").exists():
        assert list(table((folder / "table").read_text())) == PATHS
    for copy in folder.glob("copies/*/*/*.jpg"):
        assert copy.read_bytes() == (photos / copy.parent.name / copy.name).read_bytes()
    for mask in folder.glob("masks/*/*/*.png"):
        read_photo(mask)
    for sidecar in photos.glob("*/*.xmp"):
        assert sidecar.parent.name in ElementTree.parse(sidecar).getroot().itertext()
    if work in (save, export) and any(folder.rglob(f"{PARTIAL_PREFIX}*")):
        for arguments in exports(folder):
            run(*arguments)
    assert not (left := list(folder.rglob(f"{PARTIAL_PREFIX}*"))), left


def kill_once(folder: Path, work: Callable[[Path, Say], None], delay: float, seen: Counter[str]) -> None:
    reading, writing = os.pipe()
    victim = fork(lambda: work(folder, lambda: os.write(writing, b".")))
    os.close(writing)
    time.sleep(delay)
    os.kill(victim, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(victim, 0)[1]), "the victim failed by itself"
    with os.fdopen(reading, "rb") as pipe:
        confirmed = len(pipe.read())
    seen["confirmed labels"] += confirmed
    seen["partial files"] += len(list(folder.rglob(f"{PARTIAL_PREFIX}*")))
    seen["open journals"] += len(list(folder.rglob("*-journal")))
    status = os.waitpid(fork(lambda: check(folder, work, confirmed)), 0)[1]
    assert status == 0, f"a kill after {delay:.3f} s of {work.__name__} did harm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    dice, seen = random.Random(arguments.seed), Counter()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(
            MILSTUDIO_CACHE_DIR=str(scratch / "cache"), MILSTUDIO_DATA_DIR=str(scratch / "data")
        )
        photos = collection(scratch / "photos", NAMES)
        run("export", photos, "--features", "classic", "--masks", scratch / "warm")
        prepare()
        for work in itertools.islice(itertools.cycle((label, index, save, export)), arguments.kills):
            shutil.copytree(photos, scratch / "trial/photos")
            kill_once(scratch / "trial", work, dice.uniform(0, 0.4), seen)
            shutil.rmtree(scratch / "trial")
    print(
        f"{arguments.kills} kills did no harm; they met", ", ".join(f"{n} {what}" for what, n in seen.items())
    )


if __name__ == "__main__":
    main()
