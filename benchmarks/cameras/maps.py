"""Whether the maps find the animal on cameras that have no label, and whether they count it right."""

import argparse

import numpy as np

from benchmarks.cameras.survey import Boxes, Cameras, read_boxes, survey
from benchmarks.common import heading, line, percent
from milstudio.export import Results, count_visits, find_visits
from milstudio.features import FeatureSettings
from milstudio.models import PhotoModel


def peaks_in_box(cameras: Cameras, boxes: Boxes, seed: int) -> float:
    """Return the share of the test frames in which the true class's map peaks in an animal's box."""
    train, test = cameras.split(seed)
    dataset = cameras.labelled_at(train)
    model, hits = PhotoModel(dataset).learn_maps(), []
    for place in test.tolist():
        key, row = int(cameras.ids[place]), cameras.rows[place]
        if boxes[row["path"]] and (true := cameras.whole.labelled[key][0]) != cameras.empty:
            drawn = model.maps(dataset.analysis(key)).draw(true, (int(row["width"]), int(row["height"])))
            y, x = np.unravel_index(drawn.argmax(), drawn.shape)
            hits.append(any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in boxes[row["path"]]))
    return float(np.mean(hits))


def maps(options: argparse.Namespace) -> None:
    boxes = read_boxes(options.data)
    with survey(options.data, FeatureSettings()) as cameras:
        heading("Maps on cameras without a label", "Method", "The peak is in the animal's box, %")
        for title, case in (("The app", cameras), ("Without what moved", cameras.without_sightings())):
            line(title, percent([peaks_in_box(case, boxes, seed) for seed in range(options.splits)]))
        ids = cameras.ids.tolist()
        model = PhotoModel(cameras.labelled_at(np.arange(0, len(ids), 3)))
        results = Results.of(model, cameras.collection.store, ())
        visits, boxed = find_visits(results), dict(zip(ids, cameras.column("boxes").astype(int), strict=True))
        true = np.array([max(boxed[photo.id] for photo in visit.photos) for visit in visits])
        found = np.array([count.number if count else 0 for count in count_visits(results, visits)])
    heading("Counts, with every third frame labelled", "Visits", "Counted right", "Of one animal", "Herds")
    herds = ", ".join(f"{a} as {b}" for a, b in zip(true, found, strict=True) if a > 3)
    line((true > 0).sum(), (found == true)[true > 0].sum(), (true == 1).sum(), herds)
