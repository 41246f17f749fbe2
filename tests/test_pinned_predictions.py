"""What the commands make of the sample photos. A change that moves these figures must mean to."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from milstudio.files.places import shipped
from tests.support.commands import run

PINNED = Path(__file__).parent / "fixtures/sample-predictions.json"
CASES = [(features, learner) for features in ("deep", "classic") for learner in ("hsr", "conmil")]
CASES += [("deep", "hsr-published"), ("deep", "conmil-published")]


def measure(folder, features, learner):
    """For each photo, after four labels a class: its label, confidence and the mean of that class's map."""
    samples = shipped("sample_images")
    taught = [path for one in sorted(samples.iterdir()) for path in sorted(one.glob("*.jpg"))[:4]]
    lines = [f"{path.parent.name}/{path.name},{path.parent.name}" for path in taught]
    (folder / "labels.csv").write_text("\n".join(["path,label", *lines]), "utf-8")
    options = ("--labels", folder / "labels.csv", "--features", features, "--learner", learner.split("-")[0])
    options += ("--published",) * learner.endswith("published")
    run("train", samples, "-o", folder / "model", *options)
    rows = run("predict", folder / "model", samples, "--saliency", folder / "maps").rows
    return [
        [
            row["label"],
            round(float(row["confidence"]), 3),
            round(np.mean(Image.open(folder / "maps" / row["label"] / f"{path}.png")) / 255, 3),
        ]
        for path, row in rows.items()
    ]


@pytest.mark.parametrize(("features", "learner"), CASES)
def test_the_samples_are_sorted_and_mapped_as_pinned(tmp_path, features, learner):
    pinned = json.loads(PINNED.read_text())[f"{features}-{learner}"]
    same = [
        now[0] == then[0] and now[1:] == pytest.approx(then[1:], abs=0.02)
        for now, then in zip(measure(tmp_path, features, learner), pinned, strict=True)
    ]
    assert np.mean(same) >= 0.98  # another processor's rounding may tip a close call
