"""ConMIL's instance-level AUC, against MSRC's object masks. Training sees photo labels only."""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from benchmarks.papers import photos
from benchmarks.papers.output import spread, table
from benchmarks.papers.setup import Setup, halves, pick
from milstudio.arrays import Array, Bools
from milstudio.features.regions import Analysis
from milstudio.learners.bags import Bag
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.models import region_bags, unpacked
from milstudio.store import Frames


def run(setup: Setup) -> dict[str, str]:
    rows = []
    for features in ("classic", "deep"):
        msrc = photos.load(setup, "msrc/images", features)
        masks = (setup.data / "msrc/masks" / path.with_suffix(".png") for path in msrc.paths)
        inside = [_inside(mask, analysis) for mask, analysis in zip(masks, msrc.analyses, strict=True)]
        frames = Frames.of({row: analysis.regions for row, analysis in enumerate(msrc.analyses)})
        weighted = unpacked(region_bags(frames, "objectness"), [None] * len(frames))
        for name, bags in (("as printed", msrc.bags), ("with object weights", weighted)):
            results = np.array(setup.map(_split, ((bags, msrc.y, inside, seed) for seed in setup.repeats(3))))
            rows.append([f"{features}, {name}", *(spread(column, 3) for column in results.T)])
    return {
        "regions": table(
            ["msrc", "Region AUC, all photos", "Region AUC, the class's own photos", "Bag AUC"], rows
        )
    }


def _inside(mask: Path, analysis: Analysis) -> Bools:
    """The regions that lie more than half in the mask."""
    parts = analysis.parts
    with Image.open(mask) as image:
        pixels = np.asarray(image.convert("L").resize(parts.map.shape[::-1], Image.Resampling.NEAREST)) > 0
    return parts.region_means(pixels) > 0.5


def _split(bags: list[Bag], y: Array, inside: list[Bools], seed: int) -> list[float]:
    train, test = halves(y, seed)
    model, tested = ConMIL(scale=None).fit(pick(bags, train), y[train]), pick(bags, test)
    probabilities = np.concatenate(model.predict_instances(tested))
    objects = np.concatenate(pick(inside, test))
    labels, aucs = np.repeat(y[test], [len(bag) for bag in tested]), []
    for label, values in zip(model.classes_, probabilities.T, strict=True):
        own = labels == label
        if 0 < objects[own].mean() < 1:  # the books can fill every region
            aucs.append((roc_auc_score(objects & own, values), roc_auc_score(objects[own], values[own])))
    return [*np.mean(aucs, axis=0), photos.class_aucs(model, tested, y[test]).mean()]
