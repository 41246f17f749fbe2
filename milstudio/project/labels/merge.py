"""Merge labels from outside with a project's own. A person's word outranks a machine's."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from milstudio.files import comparable
from milstudio.project import edits
from milstudio.project.labels.found import FoundLabels
from milstudio.project.labels.sources import SAME_FIGURE, Guess
from milstudio.project.records import Doubt, Label, Origin
from milstudio.project.state import Change, State


class Side(NamedTuple):
    """The classes that one side of a merge, the project or the import, gives a photo."""

    names: tuple[str, ...]
    accepted: bool  # they were accepted in bulk, and so are a machine's guess


class Difference(NamedTuple):
    """A photo to which the project (`mine`) and the import (`theirs`) give different classes."""

    photo: int
    mine: Side
    theirs: Side

    @property
    def corrects_a_guess(self) -> bool:
        """Whether the import has a person's label where the project has one accepted in bulk."""
        return self.mine.accepted and not self.theirs.accepted


@dataclass(frozen=True)
class Merge:
    """A comparison of imported labels with a project's own, from which the change can be made."""

    new: int  # photos that had no label
    agreed: int  # photos that have the same classes on both sides
    differences: list[Difference]
    _all_theirs: Change

    def change(self, theirs: Collection[int] | None = None) -> Change:
        """Return the change that imports the labels.

        Of the photos that differ, only those in `theirs` take the import's labels. By default these are the
        ones where it corrects a guess.
        """
        if theirs is None:
            theirs = {found.photo for found in self.differences if found.corrects_a_guess}
        kept = {found.photo for found in self.differences if found.photo not in theirs}
        labels = {photo: given for photo, given in self._all_theirs.labels.items() if photo not in kept}
        used = {label.class_id for given in set(labels.values()) for label in given}
        classes = {key: added for key, added in self._all_theirs.classes.items() if key in used}
        return replace(self._all_theirs, labels=labels, classes=classes)


def merge_found(state: State, found: FoundLabels, origin: Origin) -> Merge:
    """Compare imported labels with a project's, photo by photo. Nothing is changed yet."""
    ids = {photo.path: photo.id for photo in state.own_photos()}
    names: dict[int, tuple[str, ...]] = {}
    accepted: dict[int, Doubt] = {}
    new, agreed, differences = 0, 0, []
    for path, classes in found.names.items():
        photo, guess = ids[path], found.accepted.get(path)
        if not (labels := state.labels.get(photo)):
            new += 1
            names[photo] = classes
            accepted |= {photo: guess.doubt} if guess else {}
            continue
        mine = Side(tuple(state.classes[label.class_id].name for label in labels), state.is_accepted(photo))
        if set(map(comparable, mine.names)) == set(map(comparable, classes)):
            agreed += 1
            names |= {photo: classes} if mine.accepted and not guess else {}
        else:
            is_guess = guess is not None and not _was_this_label(guess, labels[0])
            differences.append(Difference(photo, mine, Side(classes, is_guess)))
            names[photo] = classes  # to choose a guess for one photo is to give it as a label
    title = "import labels" if origin is Origin.TABLE else "take labels from subfolders"
    return Merge(new, agreed, differences, edits.label_by_name(state, names, origin, title, accepted))


def _was_this_label(guess: Guess, mine: Label) -> bool:
    """Return whether a row is the export of the accepted label `mine`, judging by its confidence.

    If such a row has another class, a person has changed it.
    """
    if guess.verified or guess.doubt.confidence is None or mine.confidence is None:
        return False
    return abs(guess.doubt.confidence - mine.confidence) <= SAME_FIGURE
