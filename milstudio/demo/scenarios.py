"""The steps of a lecture: those of the scripted experiments, and those that a click makes."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.project import Photo, PhotoClass

WINDOW = 2  # classes remembered at a time, as in the HSR-MIL paper's Figure 3B
_STEPS = 8

#: The ids of the taught photos, by class id. With words, a class without photos is taught by its name alone.
Taught = Mapping[int, tuple[int, ...]]


class Scenario(enum.Enum):
    """A scripted experiment that a lecture can follow. Its value is the title that the user sees."""

    NEW_CLASSES = "A new class at each phase"
    MORE_EXAMPLES = "More examples of known classes"
    SLIDING = "A sliding window that forgets"
    NAMES_FIRST = "Names first, then examples"  # only with the setting Words


@dataclass(frozen=True)
class Role:
    """One class of a lecture, with its photos split into those to teach and those held out for testing."""

    of: PhotoClass
    training: tuple[Photo, ...]
    held_out: tuple[Photo, ...]

    @property
    def photos(self) -> tuple[Photo, ...]:
        return self.training + self.held_out

    def first(self, count: int | None = None) -> tuple[int, ...]:
        """Return the ids of the first `count` training photos, or of all of them."""
        return tuple(photo.id for photo in self.training[:count])


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a lecture, given as all that is taught after it and not as a change."""

    title: str
    taught: Taught  # all that is taught once it is done
    position: int = 0  # how much of the scenario's script has been played by then


def script(scenario: Scenario, roles: Sequence[Role]) -> list[Step]:
    """Return all the steps of a scenario for these classes, of which there must be at least two."""
    if scenario is Scenario.MORE_EXAMPLES:
        steps = _more_examples(roles, _STEPS + 2)
    elif scenario is Scenario.NAMES_FIRST:
        steps = _new_classes(roles, 0, "Named", len(roles)) + _more_examples(roles, 3)
    else:
        steps = _new_classes(roles, None, "Taught", WINDOW if scenario is Scenario.SLIDING else len(roles))
    return [Step(title, taught, position) for position, (title, taught) in enumerate(steps, 1)]


def carried_over(step: Step, planned: Step, actual: Step) -> Step:
    """Return a step that makes the change from `planned` to `step`, but starting from `actual`."""
    changed = {key: photos for key, photos in step.taught.items() if photos != planned.taught.get(key)}
    kept = {key: own for key, own in actual.taught.items() if key in step.taught or key not in planned.taught}
    return Step(step.title, kept | changed, step.position)


def flip_class(after: Step, role: Role, *, words: bool) -> Step:
    """Return the step that forgets a class if it has examples, and else teaches all its training photos.

    With `words`, a class that is not known at all is first taught by its name alone.
    """
    others = {key: photos for key, photos in after.taught.items() if key != role.of.id}
    if after.taught.get(role.of.id):
        return Step(f"Forgot {role.of.name}", others, after.position)
    if words and role.of.id not in after.taught:
        return Step(f"Named {role.of.name}", {**others, role.of.id: ()}, after.position)
    return Step(f"Taught {role.of.name}", {**others, role.of.id: role.first()}, after.position)


def flip_example(after: Step, role: Role, photo: int) -> Step:
    """Return the step that teaches one photo, or forgets it if it is taught.

    A class is forgotten with its last photo. A held-out photo that is taught no longer counts as a test.
    """
    before = after.taught.get(role.of.id, ())
    photos = tuple(p.id for p in role.photos if (p.id in before) != (p.id == photo))
    taught = {
        key: known
        for key, known in {**after.taught, role.of.id: photos}.items()
        if known or key != role.of.id
    }
    return Step(
        f"{'Forgot' if photo in before else 'Taught'} one example of {role.of.name}", taught, after.position
    )


def _more_examples(roles: Sequence[Role], steps: int) -> list[tuple[str, Taught]]:
    """Return up to `steps` steps that teach every class a geometrically growing number of photos."""
    counts = np.unique(np.geomspace(1, max(len(role.training) for role in roles), steps).round().astype(int))
    return [
        (f"Up to {n} of each class", {role.of.id: role.first(n) for role in roles}) for n in counts.tolist()
    ]


def _new_classes(
    roles: Sequence[Role], count: int | None, verb: str, window: int
) -> list[tuple[str, Taught]]:
    """Return steps that teach two classes and then one more each, keeping only the latest `window` classes.

    Each class gets `count` photos: None for all its training photos, and 0 for its name alone.
    """
    steps: list[tuple[str, Taught]] = []
    for last in range(1, len(roles)):
        first = max(0, last + 1 - window)
        title = (
            f"{verb} {roles[last].of.name}"
            if last > 1
            else f"{verb} {roles[0].of.name} and {roles[1].of.name}"
        )
        title += f", forgot {roles[first - 1].of.name}" if first else ""
        steps.append((title, {role.of.id: role.first(count) for role in roles[first : last + 1]}))
    return steps
