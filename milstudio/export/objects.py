"""The objects of each exported photo, from its saliency."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from milstudio import __version__
from milstudio.errors import InputError, PhotoError
from milstudio.export.rows import Results, Row
from milstudio.export.tally import Tally
from milstudio.files import printable
from milstudio.models.maps.outlines import Outline, find_objects
from milstudio.parallel import parallel_map
from milstudio.project import PhotoClass
from milstudio.work import stage

CAUTION = (
    f"MIL Studio {__version__} drew these boxes from a model's saliency. Review them before you rely on them."
)


@dataclass(frozen=True, eq=False)
class Annotated:
    row: Row
    size: tuple[int, int]  # the upright photo's width and height
    objects: list[tuple[PhotoClass, Outline]]

    def strength(self, found: Outline) -> float:
        """1 for the photo's plainest object, and less for the others."""
        return found.peak / max(other.peak for _, other in self.objects)


def object_classes(results: Results) -> list[PhotoClass]:
    return [photo_class for photo_class in results.state.ordered_classes() if photo_class.has_objects]


def annotate(results: Results, rows: Sequence[Row], tally: Tally) -> Iterator[Annotated]:
    """A photo whose objects cannot be had is a problem and is left out, lest it pass for an empty one."""
    model = results.model
    if not model.class_ids:
        raise InputError("boxes need at least one labelled photo")

    def find(row: Row) -> Annotated | str:
        photo, classes = row.photo, [photo_class for photo_class in row.classes if photo_class.has_objects]
        if not row.source or (classes and photo.id not in model.dataset.frames):
            return f"{printable(photo.path)}: it has no prediction or map yet"
        try:
            size, objects = results.store.full_size(photo), []
            if classes:
                maps = model.maps(model.dataset.analysis(photo.id), photo.id)
                objects = [(c, found) for c in classes for found in find_objects(maps.values(c.id))]
        except PhotoError as error:
            return f"{printable(photo.path)}: {error.reason}"
        if classes and not objects:
            return f"{printable(photo.path)}: nothing of its class is to be seen in its map"
        return Annotated(row, size, objects)

    with stage(0, 0):
        model.learn_maps()
    for outcome in parallel_map(find, rows):
        if isinstance(outcome, str):
            tally.problems.append(outcome)
        else:
            yield outcome
