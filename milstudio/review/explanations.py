"""Everything that is shown about one photo: its regions, its maps and the reasons for its class."""

import contextlib

import numpy as np
from PIL import Image

from milstudio.arrays import Pixels
from milstudio.errors import PhotoError
from milstudio.features.regions import Analysis, FeatureSettings
from milstudio.features.saliency import overlay, region_centres, region_crop, region_outlines, saliency_map
from milstudio.index.store import PhotoStore
from milstudio.learners.base import Learner
from milstudio.learners.conmil import insight
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.models import bags as recipes
from milstudio.models.fitting import Student, part_probabilities
from milstudio.project.records import Photo
from milstudio.project.state import State
from milstudio.review.findings import ConceptReasons, Crop, Detail, Evidence, SparseReasons

_SHOWN = 6


def detail(
    store: PhotoStore,
    photo: Photo,
    features: FeatureSettings,
    saliency: Student[ConMIL] | None,
    sorting: Student[Learner] | None,
) -> Detail:
    analysis = store.analysis(photo, features)
    parts = analysis.parts
    probabilities = (
        part_probabilities(saliency, analysis, photo.id) if saliency else np.zeros((len(parts.region_of), 0))
    )
    maps = dict(zip(saliency.class_ids if saliency else (), probabilities.T, strict=True))
    reasons = _sparse_reasons(sorting, analysis, photo.id) if sorting else None
    opinion = _second_opinion(sorting, photo.id) if sorting else {}
    return Detail(photo.id, parts, region_outlines(parts), region_centres(parts), maps, reasons, opinion)


def concept_reasons(
    store: PhotoStore, state: State, student: Student[ConMIL], photo: int, region: int, class_id: int
) -> ConceptReasons:
    """The training regions most like one region, and what makes up a class."""
    model, features = student.learner, student.settings.features

    def crops(finds: list[insight.Find]) -> list[Crop]:
        made = []
        for find in finds:
            with contextlib.suppress(PhotoError, KeyError):  # an example has gone since training
                own = state.photos[student.photos[find.bag]]
                pixels, parts = store.thumbnail(own), store.analysis(own, features).parts
                squares = _same_size([region_crop(pixels, parts, i) for i in find.instances])
                made.append(Crop(own.id, np.hstack(squares), find.value))
        return made

    bag = recipes.saliency_bag(store.analysis(state.photos[photo], features).regions, student.settings)
    nearest = [
        f for f in insight.nearest_instances(model, bag, region, _SHOWN + 1) if student.photos[f.bag] != photo
    ]
    column = student.class_ids.index(class_id)
    return ConceptReasons(
        similar=crops(nearest[:_SHOWN]),
        strongest=crops(insight.strongest_instances(model, column, _SHOWN)),
        pairs=crops(insight.concurrent_pairs(model, column, _SHOWN // 2)),
    )


def brightest_maps(store: PhotoStore, photo: Photo, found: Detail) -> dict[int, Pixels]:
    """The thumbnail under the map of each of the classes that show most in it."""
    pixels = store.thumbnail(photo)
    size = pixels.shape[1], pixels.shape[0]
    brightest = sorted(found.maps, key=lambda key: -found.maps[key].max())[:_SHOWN]
    return {key: overlay(pixels, saliency_map(found.parts, found.maps[key], size)) for key in brightest}


def _second_opinion(student: Student[Learner], photo: int) -> dict[int, float]:
    """A learner agrees with any label that it was taught, so a wrong one would look certain."""
    rows = np.flatnonzero((np.array(student.photos) == photo) & student.learner.training_.supported)
    if len(rows) == 0:
        return {}
    (probabilities,) = student.learner.calibration_.probabilities(student.learner.held_out_scores(rows))
    return dict(zip(student.class_ids, probabilities.tolist(), strict=True))


def _sparse_reasons(student: Student[Learner], analysis: Analysis, photo: int) -> SparseReasons | None:
    """A labelled photo would explain itself, so it is rebuilt from the other labels."""
    learner = student.learner
    if not isinstance(learner, HSRMIL):
        return None
    bag = recipes.sorting_bag(analysis.regions, student.settings)
    others = np.array(student.photos) != photo
    code, residuals = learner.explain(bag, others)
    largest = [i for i in np.argsort(-code)[:_SHOWN] if code[i] > 0]
    return SparseReasons(
        evidence=[Evidence(student.photos[i], student.labels[i][0], float(code[i])) for i in largest],
        residuals=dict(zip(student.class_ids, residuals.tolist(), strict=True)),
        graph=learner.graphs([bag])[0],
    )


def _same_size(squares: list[Pixels]) -> list[Pixels]:
    return [
        np.asarray(Image.fromarray(square).resize((128, 128), Image.Resampling.BICUBIC)) for square in squares
    ]
