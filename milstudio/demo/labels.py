"""The labels that the demo starts with."""

from milstudio.project import Change, Origin, State, edits

LEFT_TO_ADD = "windmill"
_GIVEN = 4


def demo_labels(state: State) -> Change:
    """A few photos of each sample class, evenly spaced, and none of one class."""
    by_class: dict[str, list[int]] = {}
    for photo, (name,) in edits.subfolder_names(state).items():
        by_class.setdefault(name, []).append(photo)
    names = {
        photos[step * len(photos) // _GIVEN]: (name,)
        for name, photos in by_class.items()
        if name != LEFT_TO_ADD
        for step in range(_GIVEN)
    }
    return edits.label_by_name(state, names, Origin.FOLDER, "demo labels")
