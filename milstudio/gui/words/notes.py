"""The window's notes on classes that are predicted by their names, while words are on."""

from collections.abc import Collection

from milstudio.files import counted
from milstudio.gui.common.view_state import ViewState

_TRUSTED, _IGNORED = 0.7, 0.3  # the trust in a name above which it is borne out, and below which overruled


def naming_hint(shared: ViewState) -> str | None:
    """Return the banner's hint on sorting by class names, or None if none is needed.

    There is one while names sort, and fewer than two classes are known or some are known by name only.
    """
    trainer = shared.session.trainer
    if not shared.state.settings.uses_names:
        return None
    if len(trainer.known) < 2:
        if trainer.known:
            return "Predictions start with a second class. Add one by its name."
        return (
            "Add two classes by name, such as “bird” and “fish”. The photos sort themselves, without labels."
        )
    if trainer.name_only:
        known = _known_by_name(shared, trainer.name_only)
        return f"{known}. A few labels would correct the mistakes, and let Evaluate test the rest."
    return None


def untested_note(shared: ViewState, name_only: Collection[int]) -> str:
    """Return a sentence for the Evaluate view on the classes that have no labels to be tested with.

    It starts with a space, and is empty if there are no such classes.
    """
    return f" {_known_by_name(shared, name_only)}, and could not be tested." if name_only else ""


def name_note(shared: ViewState, class_id: int) -> str:
    """Return a line for a class's tooltip on how far its name or description is trusted.

    It starts with a line break, and is empty if the model does not use the name.
    """
    trainer, photo_class = shared.session.trainer, shared.state.classes[class_id]
    trust = trainer.model.name_trust.get(class_id) if trainer.model else None
    if trust is None:
        return ""
    name = f"its description, “{photo_class.description}”" if photo_class.description else "its name"
    if class_id in trainer.name_only:
        return f"\nIt is known only by {name}."
    verdict = "bear out" if trust > _TRUSTED else "overrule" if trust < _IGNORED else "partly bear out"
    return f"\nThe labels {verdict} {name}."


def _known_by_name(shared: ViewState, class_ids: Collection[int]) -> str:
    if len(class_ids) == 1:
        return f"“{shared.names(list(class_ids))}” is known by name only"
    return f"{counted(len(class_ids), 'class')} are known by name only"
