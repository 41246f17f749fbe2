"""Saliency maps of many photos, as files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from milstudio.arrays import Pixels
from milstudio.errors import InputError
from milstudio.export.folders import Tally, export_maps
from milstudio.export.rows import Result
from milstudio.features.saliency import saliency_map
from milstudio.index.store import PhotoStore
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.models.dataset import Dataset
from milstudio.models.fitting import Student, part_probabilities, teach_saliency
from milstudio.project.records import Photo, PhotoClass
from milstudio.project.state import State
from milstudio.work import stage


def export_masks(
    target: Path, store: PhotoStore, rows: Sequence[Result], dataset: Dataset, *, overwrite: bool
) -> Tally:
    """For each photo, the map of its own class or classes, at the photo's full size."""
    if not dataset.examples:
        raise InputError("masks need at least one labelled photo")
    state = dataset.state
    with stage(0, 0):
        student = teach_saliency(
            dataset, lambda key: store.analysis(state.photos[key], dataset.settings.features)
        )
    own = {
        row.photo.id: [one for one in row.classes if one.id in student.class_ids and not one.none]
        for row in rows
    }

    def draw(photo: Photo) -> Iterator[tuple[PhotoClass, Pixels]]:
        analysis, size = store.analysis(photo, student.settings.features), store.full_size(photo)
        values = part_probabilities(student, analysis, photo.id)
        for one in own[photo.id]:
            yield one, saliency_map(analysis.parts, values[:, student.class_ids.index(one.id)], size)

    photos = [row.photo for row in rows if own[row.photo.id]]
    return export_maps(target, store.root, state, photos, state.ordered_classes(), draw, overwrite=overwrite)


def export_saliency(
    target: Path,
    store: PhotoStore,
    rows: Sequence[Result],
    state: State,
    student: Student[ConMIL],
    classes: Sequence[PhotoClass],
) -> Tally:
    """For each photo, the map of every class of a model, at the working size."""

    def draw(photo: Photo) -> Iterator[tuple[PhotoClass, Pixels]]:
        analysis = store.analysis(photo, student.settings.features)
        values = part_probabilities(student, analysis)
        for one in classes:
            yield one, saliency_map(analysis.parts, values[:, student.class_ids.index(one.id)])

    return export_maps(target, store.root, state, [row.photo for row in rows], classes, draw, overwrite=True)
