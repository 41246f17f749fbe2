"""The objects of each exported photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from milstudio import __version__
from milstudio.errors import InputError, PhotoError
from milstudio.export.rows import Results, Row
from milstudio.export.tally import Tally
from milstudio.files import printable
from milstudio.models import objects
from milstudio.models.objects import Census
from milstudio.project import Object, PhotoClass, Source
from milstudio.work import stage

CAUTION = (
    f"MIL Studio {__version__} found the objects that no person has drawn or confirmed. "
    "Review them before you rely on them."
)


@dataclass(frozen=True, eq=False)
class Annotated:
    """One exported photo with its objects."""

    row: Row
    census: Census
    objects: list[tuple[PhotoClass, Object]]  # the stored ones, and then the found ones
    checked: bool  # a person or a file has said that these are all
    by_detector: frozenset[int]  # the classes whose finds do not rest on the photo's class

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the upright photo."""
        return self.census.size

    @property
    def unsure(self) -> bool:
        """Whether the photo's objects rest on a class that is unsure."""
        rests = any(known.id not in self.by_detector for known in self.row.classes) or not self.by_detector
        return self.row.unsure and not self.checked and rests

    def confidence(self, one: Object) -> float:
        """Return the confidence to export for an object, which is 1 if it has none of its own.

        An object that was found in a saliency map is no surer than the photo's class.
        """
        if one.confidence is None:
            return 1.0
        return one.confidence * ((self.row.confidence or 0) if self.by_map(one) else 1)

    def by_map(self, one: Object) -> bool:
        """Return whether an object was found in a saliency map, and so rests on the photo's class."""
        return one.source is Source.FOUND and one.class_id not in self.by_detector


def object_classes(results: Results) -> list[PhotoClass]:
    """Return the classes that can have objects, in the project's order."""
    return [known for known in results.model.dataset.state.ordered_classes() if known.has_objects]


def annotate(results: Results, rows: Sequence[Row], tally: Tally) -> Iterator[Annotated]:
    """Yield the photos of `rows` with their stored and their found objects.

    A photo whose objects cannot be had is left out, lest it pass for an empty one, and is noted among the
    `tally`'s problems.
    """
    model, photos, state = results.model, results.photos_dataset, results.photos_dataset.state
    if not (model.class_ids or model.dataset.object_lesson or state.objects):
        raise InputError("objects need at least one labelled photo")
    with stage(0, 0):
        finder, wanted, known = objects.Finder.of(model), dict[int, Row](), model.dataset.state.classes
        if model.class_ids:
            model.learn_maps()
    for row in rows:
        key, blank = row.photo.id, row.source and not any(one.has_objects for one in row.classes)
        searchable = key in photos.frames and (
            row.source or finder.dense or key in state.checked or key in state.objects
        )
        if searchable or (blank and not finder.dense):
            wanted[key] = row
        else:
            tally.problems.append(f"{printable(row.photo.path)}: it has no prediction or map yet")
    for key, census in finder.find_all(photos, list(wanted), lambda key: [c.id for c in wanted[key].classes]):
        if isinstance(census, PhotoError):
            tally.problems.append(f"{printable(wanted[key].photo.path)}: {census.reason}")
            continue
        listed = [(known[one.class_id], one) for one in census.objects if known[one.class_id].has_objects]
        checked = state.is_checked(key)
        shown = any(one.has_objects for one in wanted[key].classes)
        if shown and not (listed or checked or model.dataset.settings.counting):
            tally.problems.append(
                f"{printable(wanted[key].photo.path)}: nothing of its class is to be seen in its map"
            )
        else:
            yield Annotated(wanted[key], census, listed, checked, finder.dense)
