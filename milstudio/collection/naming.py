"""Give a collection the classes that its caller names."""

from collections.abc import Iterable, Mapping

from milstudio.errors import InputError
from milstudio.project import State, edits


def descriptions(classes: Iterable[str] | Mapping[str, str] | None) -> dict[str, str]:
    """Each name with its description, which only a mapping gives."""
    if isinstance(classes, str):
        raise InputError(f"classes must be a list of names, such as [{classes!r}]")
    if not isinstance(classes, Iterable | None):
        raise InputError("classes must be a list of names")
    pairs = (
        classes.items()
        if isinstance(classes, Mapping)
        else [(n, "") for n in (() if classes is None else classes)]
    )
    for name, description in pairs:
        if not (isinstance(name, str) and isinstance(description or "", str)):
            raise InputError(f"a class's name and description must be strings, unlike those of {name!r}")
    return {str(name): str(description or "") for name, description in pairs}


def name_classes(state: State, classes: Mapping[str, str]) -> None:
    """A class that is there already keeps its labels."""
    for name, description in classes.items():
        if (found := edits.find_class(state, name)) is None:
            state.apply(added := edits.add_class(state, name))
            (found,) = filter(None, added.classes.values())
        if description:
            state.apply(edits.describe_class(state, found.id, description))
