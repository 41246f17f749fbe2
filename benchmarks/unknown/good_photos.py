"""Defects, from photos without any."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import heading, line, percent
from benchmarks.unknown.sets import known_set
from milstudio.media import read_photo
from milstudio.models import PhotoModel
from milstudio.project import edits


def good_photos(options: argparse.Namespace) -> None:
    columns = "AUROC", "Map peaks on the defect, %", "Defects unusual, %", "Good ones unusual, %"
    heading("Good photos alone", "Set", "Good photos", *columns)
    for name, good in (("bottles", "good/train"), ("tiles", "free/")):
        known = known_set(options.data, name)
        whole, ids = known.photos.whole, known.photos.ids
        paths = np.array([whole.state.photos[key].path for key in ids.tolist()])
        pool, faulty = np.flatnonzero(np.char.startswith(paths, good)), ~np.char.startswith(paths, good[:4])
        analyses = {row: whole.analysis(ids[row]) for row in np.flatnonzero(faulty)}
        masks = {
            row: read_photo(known.root / "masks" / Path(paths[row]).with_suffix(".png"), None)[..., 0] > 127
            for row in analyses
        }
        for shots in (1, 5):
            figures = []
            for seed in options.seeds:
                train = np.random.default_rng(seed).permutation(pool)[:shots]
                seen = (
                    pool if name == "bottles" else np.flatnonzero(np.isin(known.groups, known.groups[train]))
                )
                test, dataset = np.setdiff1d(np.arange(len(ids)), seen), known.photos.dataset(train)
                (state := dataset.state.copy()).apply(edits.set_background(state, *dataset.class_ids))
                model = PhotoModel(replace(dataset, state=state))
                decisions = model.predict(whole.frames.only(ids[test].tolist())).decide(ids[test].tolist())
                hits = []
                for row in test[faulty[test]][:: 1 if name == "bottles" else 3]:
                    values = model.maps(analyses[row]).values(*dataset.class_ids)
                    place = (
                        np.add(np.unravel_index(values.argmax(), values.shape), 0.5)
                        * masks[row].shape
                        / values.shape
                    ).astype(int)
                    hits.append(masks[row][*place])
                flagged = (decisions.unlike[side].mean() for side in (faulty[test], ~faulty[test]))
                figures.append([roc_auc_score(faulty[test], decisions.unusual), np.mean(hits), *flagged])
            line(name, shots, *map(percent, np.transpose(figures)))
