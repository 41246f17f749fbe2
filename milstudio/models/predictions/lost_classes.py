"""Notice a class that has labels and nothing to learn from. Its photos would pass for other classes."""

from collections.abc import Container, Sequence

from milstudio.errors import InputError
from milstudio.models.words.prompts import class_prompts
from milstudio.project import Origin, State


def lost_classes(state: State, indexed: Container[int], skipped: Container[int]) -> list[str]:
    """Return the names of the classes whose labelled photos are all missing or not indexed.

    A class that is known by name or switched off is not lost. A `skipped` file that could never be read does
    not count, since it has taught nothing.
    """
    labelled, learned = set(), set(class_prompts(state))
    for key, labels in state.labels.items():
        photo = state.photos[key]
        ids = [label.class_id for label in labels if label.origin is not Origin.ACCEPTED]
        if key in indexed and photo.missing_from is None:
            learned.update(ids)
        elif photo.digest is not None or key not in skipped:
            labelled.update(ids)
    return [state.classes[key].name for key in sorted(labelled - learned - state.switched_off())]


def refuse_lost(names: Sequence[str]) -> None:
    """Raise `InputError` if any class is named as lost, saying what the user can do."""
    if names:
        listed = ", ".join(f"“{name}”" for name in names[:5]) + ", …" * (len(names) > 5)
        raise InputError(
            f"the labelled photos of {listed} are missing, unreadable or not indexed yet, so its other "
            "photos would go to other classes. Put them back, label others, or forget the class."
        )
