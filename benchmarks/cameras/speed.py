"""The time to index bursts and clips, from an empty cache."""

import argparse
import os
import shutil
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import cv2

from benchmarks.cameras.clips import write_stills
from benchmarks.cameras.survey import write_survey
from benchmarks.common import heading, line
from milstudio import Collection
from milstudio.features import DEFAULT_FEATURES, FeatureSettings

_FULL_HD, _RATE, _SECONDS = (1920, 1080), 30, 20


def seconds(root: Path, *, compare: bool = True) -> float:
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, MILSTUDIO_CACHE_DIR=cache):
        start = time.perf_counter()
        collection = Collection(root, project=False, site_level=None if compare else 0)
        collection.indexed_with(FeatureSettings(), compare=compare)
        assert not collection.skipped
        return time.perf_counter() - start


def write_full_hd(source: Path, target: Path) -> None:
    """A clip of a camera's usual size and rate, in the codec that OpenCV's wheel can write."""
    reader, writer = (
        cv2.VideoCapture(str(source)),
        cv2.VideoWriter(str(target), cv2.VideoWriter.fourcc(*"mp4v"), _RATE, _FULL_HD),
    )
    for _ in range(_SECONDS * _RATE // 3):
        frame = cv2.resize(reader.read()[1], _FULL_HD)
        for _ in range(3):
            writer.write(frame)
    writer.release()


def speed(options: argparse.Namespace) -> None:
    DEFAULT_FEATURES.network()
    heading("Indexing", "Work", "Seconds", "Its peer", "Seconds", "Ratio")

    def report(title: str, own: float, peer: str, other: float) -> None:
        line(title, f"{own:.1f}", peer, f"{other:.1f}", f"{own / other:.2f}")

    with tempfile.TemporaryDirectory() as folder:
        write_survey(options.data, root := Path(folder, "bursts"))
        report("404 frames in bursts", seconds(root), "Without the second pass", seconds(root, compare=False))
        (short := Path(folder, "short")).mkdir()
        for source in sorted((options.data / "clips/videos").glob("*/*"))[::2]:
            shutil.copyfile(source, short / source.name)
        (large := Path(folder, "large")).mkdir()
        for source in sorted((options.data / "formats/video").glob("*.mp4")):
            write_full_hd(source, large / source.name)
        for title, root in (
            ("41 clips of five frames", short),
            (f"2 clips of {_SECONDS} s in full HD", large),
        ):
            for number, clip in enumerate(sorted(root.iterdir())):
                write_stills(
                    clip, root.with_suffix(".stills"), datetime(2024, 5, 1) + timedelta(hours=number)
                )
            report(
                title, seconds(root), "Their sampled frames as stills", seconds(root.with_suffix(".stills"))
            )
