"""Clips beside their own frames as stills."""

import argparse
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.cameras.new_sites import mean_recall
from benchmarks.cameras.survey import LEFT_OUT, Cameras, Row, read_rows, with_time
from benchmarks.common import heading, line, percent
from milstudio.features import SIGHTING_SIDE, FeatureSettings
from milstudio.media import encode_jpeg, read_clip
from milstudio.models import PhotoModel


def write_stills(clip: Path, folder: Path, start: datetime) -> list[Path]:
    """The frames that are sampled from a clip, as a burst."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, moment in enumerate(read_clip(clip, 10 * SIGHTING_SIDE).moments):
        paths.append(path := folder / f"{clip.stem}_{number:02}.jpg")
        path.write_bytes(with_time(encode_jpeg(moment.pixels, 95), start + timedelta(seconds=number)))
    return paths


def clips(options: argparse.Namespace) -> None:
    rows = [row for row in read_rows(options.data / "clips/meta.csv") if row["label"] != LEFT_OUT]
    with tempfile.TemporaryDirectory() as folder:
        filmed, taken = dict[str, Row](), dict[str, Row]()
        for number, row in enumerate(rows):
            source = options.data / "clips" / row["path"]
            filmed[path := f"{row['camera']}/{source.name}"] = row
            Path(folder, "clips", row["camera"]).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, Path(folder, "clips", path))
            start = datetime(2024, 5, 1) + timedelta(hours=number)
            for still in write_stills(source, Path(folder, "stills", row["camera"]), start):
                taken[f"{row['camera']}/{still.name}"] = row
        videos = Cameras.read(Path(folder, "clips"), filmed, FeatureSettings())
        stills = Cameras.read(Path(folder, "stills"), taken, FeatureSettings())
        frames = [stills.ids[stills.column("path") == path].tolist() for path in videos.column("path")]
        recalls = []
        for seed in range(options.splits):
            train, test = videos.split(seed, each=1, empties=2)
            labels = {photo: stills.whole.labelled[photo] for row in train for photo in frames[row]}
            predictions = PhotoModel(stills.whole.with_labels(labels)).predict()
            pooled = predictions.decide_together([frames[row] for row in test]).probabilities
            guesses = (
                videos.probabilities(train, test).argmax(axis=1) + 1,
                np.take(predictions.class_ids, pooled.argmax(axis=1)),
            )
            recalls.append([mean_recall(guess, videos.classes[test]) for guess in guesses])
        moments = [videos.whole.state.photos[key].moment or 0 for key in videos.ids.tolist()]
    partly = [
        shown[round(at)] == "x"
        for shown, at in zip(videos.column("shown"), moments, strict=True)
        if len(set(shown)) > 1
    ]
    heading(
        "Clips of cameras without a label",
        "Clips, %",
        "Their frames as stills, %",
        "The moment shows the animal",
    )
    line(*map(percent, np.transpose(recalls)), f"{sum(partly)} of {len(partly)}")
