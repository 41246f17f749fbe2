"""Real bursts that are found, false ones that are claimed, and copies among a fixed camera's frames."""

import argparse
import csv
import hashlib
import itertools
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image

from benchmarks.common import heading, line, parser, percent
from milstudio import Collection
from milstudio.features import FeatureSettings
from milstudio.models import Bursts, Dataset, Likeness
from milstudio.parallel import limited_threads
from milstudio.review import duplicates

SEQUENCES = {"traps": "groups.csv", "cameras": "meta.csv"}
SINGLES = {
    "bottles": "bottles/images",
    "tiles": "tiles/images",
    "boards": "boards/images",
    "apples": "apples/images",
    "ranch": "ranch/images",
    "dinosaurs": "corel1k/dinosaurs",
    "motorbikes": "caltech4/Motorbikes",
    "birds": "birds/images",
    "flowers": "flowers",
}
COPIES = {  # the scale, the format and the quality
    "Saved again": (1, "jpg", 60),
    "Half the size": (0.5, "jpg", 80),
    "WebP": (1, "webp", 80),
}
COPIED = 10  # every tenth photo


def indexed(root: Path, features: str) -> Dataset:
    """Index a set, and drop the bursts that its own folders gave, so that each case finds them anew."""
    dataset = Collection(root, features=features, project=False).indexed_with(FeatureSettings(features))
    return replace(dataset, state=replace(dataset.state, bursts={}))


def on_one_card(dataset: Dataset, order: list[int], seconds: list[int] | None) -> Dataset:
    """Numbered in this order in one folder, and taken at these times or without any."""
    state = dataset.state.copy()
    for number, key in enumerate(order):
        time = (datetime(2024, 1, 1) + timedelta(seconds=seconds[number])).isoformat() if seconds else None
        state.photos[key] = replace(state.photos[key], path=f"{number}.jpg", captured=time)
    return replace(dataset, state=state)


def real_bursts(options: argparse.Namespace) -> None:
    heading(
        "Real bursts", "Set", "Known by", "Frames in a burst, %", "Neighbours joined, %", "Bursts", "Longest"
    )
    for name, table in SEQUENCES.items():
        dataset = indexed(options.data / name / "images", options.features)
        with (options.data / name / table).open(encoding="utf-8") as file:
            visit_of = {Path(row["path"]).name: row["group"] for row in csv.DictReader(file)}
        names = {key: Path(dataset.state.photos[key].path).name for key in dataset.frames}
        order = sorted(names, key=names.__getitem__)
        numbers = {key: int(re.findall(r"\d+", names[key])[-1]) for key in order}
        follows = [
            visit_of[names[a]] == visit_of[names[b]] and numbers[b] - numbers[a] <= 2
            for a, b in itertools.pairwise(order)
        ]
        state = dataset.state.copy()
        state.photos = {key: replace(state.photos[key], path=names[key], captured=None) for key in order}
        seconds = [0, *itertools.accumulate(1 if soon else 600 for soon in follows)]
        cards = {"Numbers": replace(dataset, state=state), "Times": on_one_card(dataset, order, seconds)}
        for known_by, card in cards.items():
            bursts = Bursts.find(card)
            joined = [b in bursts.of(a) for a, b in itertools.compress(itertools.pairwise(order), follows)]
            found, share = bursts.among(order), percent([len(bursts) / len(order)])
            line(name, known_by, share, percent(joined), len(found), max(map(len, found)))


def false_bursts(options: argparse.Namespace) -> None:
    heading("False bursts: photos in one", "Set", "Photos", "Numbered", "3 s apart", "In a group, numbered")
    for name in options.sets:
        dataset = indexed(options.data / SINGLES[name], options.features)
        order = sorted(dataset.frames, key=lambda key: dataset.state.photos[key].path)
        numbered, timed = (
            on_one_card(dataset, order, times) for times in (None, [*range(0, 3 * len(order), 3)])
        )
        grouped = sum(size for size in Counter(Likeness(numbered, order).groups()).values() if size > 1)
        line(name, len(order), len(Bursts.find(numbered)), len(Bursts.find(timed)), grouped)


def copies(options: argparse.Namespace) -> None:
    heading("Copies, with hashes for names", "Set", "Photos", "Listed with another photo", *COPIES)
    for name in (*SEQUENCES, "bottles"):
        with tempfile.TemporaryDirectory() as folder:
            originals = sorted((options.data / name / "images").rglob("*.*"))
            source, made = plant_copies(originals, Path(folder))
            collection = Collection(folder, features=options.features, project=False)
            dataset = collection.indexed_with(FeatureSettings(options.features))
            found = duplicates(dataset, collection.store, list(dataset.frames))
        sets = [{dataset.state.photos[key].path for key in keys} for keys in found]
        wrong = sum(len(files) for files in sets if len({source[file] for file in files}) > 1)
        right = {file for files in sets for file in files if source[file] in files}
        line(
            name,
            len(originals),
            wrong,
            *(f"{len(right & made[kind])} of {len(made[kind])}" for kind in COPIES),
        )


def plant_copies(originals: list[Path], folder: Path) -> tuple[dict[str, str], dict[str, set[str]]]:
    """Fill the folder. Returns the original of each file, and the copies of each kind."""
    source, made, kinds = {}, {kind: set[str]() for kind in COPIES}, itertools.cycle(COPIES)
    for number, path in enumerate(originals):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        name = f"{digest[:16]}.jpg"
        source[name] = name
        shutil.copyfile(path, folder / name)
        if number % COPIED == 0:
            scale, suffix, quality = COPIES[kind := next(kinds)]
            source[copy := f"{digest[16:32]}.{suffix}"] = name
            made[kind].add(copy)
            with Image.open(path) as image:
                size = round(image.width * scale), round(image.height * scale)
                image.resize(size).save(folder / copy, quality=quality)
    return source, made


def main() -> None:
    made, parts = parser(__doc__), (real_bursts, false_bursts, copies)
    made.add_argument("--only", choices=[part.__name__ for part in parts])
    made.add_argument("--features", default="deep")
    made.add_argument("--sets", nargs="+", choices=SINGLES, default=SINGLES)
    options = made.parse_args()
    with limited_threads:
        for part in parts:
            if options.only in (None, part.__name__):
                part(options)


if __name__ == "__main__":
    main()
