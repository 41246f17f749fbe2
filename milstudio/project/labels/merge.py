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
    names: tuple[str, ...]
    accepted: bool  # in bulk, so that it is a machine's word


class Difference(NamedTuple):
    photo: int
    mine: Side
    theirs: Side

    @property
    def corrects_a_guess(self) -> bool:
        return self.mine.accepted and not self.theirs.accepted


@dataclass(frozen=True)
class Merge:
    new: int  # photos that had no label
    agreed: int
    differences: list[Difference]
    _all_theirs: Change

    def change(self, theirs: Collection[int] | None = None) -> Change:
        """Of the differing photos, those in `theirs` change. With None, only guesses are corrected."""
        if theirs is None:
            theirs = {found.photo for found in self.differences if found.corrects_a_guess}
        kept = {found.photo for found in self.differences if found.photo not in theirs}
        labels = {photo: given for photo, given in self._all_theirs.labels.items() if photo not in kept}
        used = {label.class_id for given in set(labels.values()) for label in given}
        classes = {key: added for key, added in self._all_theirs.classes.items() if key in used}
        return replace(self._all_theirs, labels=labels, classes=classes)


def merge_found(state: State, found: FoundLabels, origin: Origin) -> Merge:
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
    """A row with another class and this accepted label's very confidence was exported and then changed."""
    if guess.verified or guess.doubt.confidence is None or mine.confidence is None:
        return False
    return abs(guess.doubt.confidence - mine.confidence) <= SAME_FIGURE
