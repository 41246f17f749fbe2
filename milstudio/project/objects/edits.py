"""What a user can do to objects, each as a function from a project's state to a change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from milstudio.errors import InputError
from milstudio.features import Spot
from milstudio.project import edits
from milstudio.project.objects.records import MOST_OBJECTS, WHOLE_PHOTO, Object, Source, is_checked
from milstudio.project.records import Label, Origin
from milstudio.project.state import Change, State

_SAME_PLACE = 0.02  # the size of the place that a click stands for, as a fraction of the photo


def set_objects(state: State, photo: int, objects: Iterable[Object], title: str) -> Change:
    """Replace a photo's stored objects.

    Unless the project counts objects, a new object also gives its class to a photo that has no label, or only
    one that was accepted in bulk.
    """
    objects, before = tuple(objects), state.objects.get(photo, ())
    change = with_objects(state, title, {photo: objects})
    shown = [one.class_id for one in objects if one.present and one not in before]
    labelled = photo in state.labels and not state.is_accepted(photo)
    if shown and not labelled and not state.settings.counting:
        return replace(change, labels=edits.label(state, [photo], shown[0]).labels)
    return change


def put(state: State, photo: int, new: Object, title: str, replaces: Iterable[Object] = ()) -> Change:
    """Add an object in place of those that it `replaces`, and remove any rejection at its place."""
    gone = set(replaces)
    place = Spot(new.x, new.y, max(new.width, _SAME_PLACE), max(new.height, _SAME_PLACE))
    kept = [
        old
        for old in state.objects.get(photo, ())
        if old not in gone and (old.present or not _is_at(old.spot, place))
    ]
    return with_objects(state, title, {photo: (*kept, new)})


def reject(state: State, objects: Iterable[tuple[int, Object]]) -> Change:
    """Turn objects, given as (photo, object), into rejections, so that no model finds them there again."""
    return _replace(state, "remove object", objects, present=False, outline=b"")


def confirm(state: State, objects: Iterable[tuple[int, Object]]) -> Change:
    """Store objects, given as (photo, object), with a machine's guesses marked as confirmed by a person."""
    return _replace(state, "confirm objects", objects)


def rename(state: State, objects: Iterable[tuple[int, Object]], class_id: int) -> Change:
    """Give objects, given as (photo, object), another class. That also confirms them."""
    return _replace(state, f"rename to “{state.classes[class_id].name}”", objects, class_id=class_id)


def check(state: State, photo: int, found: Iterable[Object], area: Spot = WHOLE_PHOTO) -> Change:
    """Mark an area as checked: confirm what is stored or `found` in it, and that it holds nothing else."""
    before = state.checked.get(photo, ())
    confirmed = [_confirmed(one) for one in found if area.holds(Spot(one.x, one.y))]
    areas = before if is_checked(area, before) else (*(old for old in before if not area.holds(old)), area)
    held = (
        _confirmed(one) if area.holds(Spot(one.x, one.y)) else one for one in state.objects.get(photo, ())
    )
    objects = (*held, *confirmed)
    return with_objects(state, "confirm all objects", {photo: objects}, {photo: areas})


def uncheck(state: State, photo: int) -> Change:
    """Clear a photo's checked areas, so that the model may find further objects in it."""
    return Change("reopen photo", checked={photo: ()} if photo in state.checked else {})


def set_counting(state: State, counting: bool) -> Change:
    settings = replace(state.settings, counting=counting)
    return Change("count objects" if counting else "stop counting", settings=settings)


def set_cutoff(state: State, class_id: int, cutoff: float) -> Change:
    return Change("change the cut-off", classes={class_id: replace(state.classes[class_id], cutoff=cutoff)})


def set_host(state: State, class_id: int | None) -> Change:
    """Give the other classes' areas as shares of this one's, or with None as shares of the photo."""
    return Change("change what areas are a share of", classes=edits.single_out(state, class_id, "host"))


def with_objects(
    state: State,
    title: str,
    objects: Mapping[int, tuple[Object, ...]],
    checked: Mapping[int, tuple[Spot, ...]] | None = None,
    origin: Origin = Origin.PERSON,
) -> Change:
    """Give photos these objects and checked areas. A wholly checked photo's labels follow its objects."""
    added = sum(len(new) - len(state.objects.get(photo, ())) for photo, new in objects.items())
    if added > 0 and sum(map(len, state.objects.values())) + added > MOST_OBJECTS:
        raise InputError(f"A project can hold at most {MOST_OBJECTS:,} objects.")
    areas = {photo: (checked or {}).get(photo, state.checked.get(photo, ())) for photo in objects}
    labels = {
        photo: given
        for photo, new in objects.items()
        if is_checked(WHOLE_PHOTO, areas[photo])
        and (given := _labels(state, photo, new, origin)) != state.labels.get(photo, ())
    }
    several = not state.settings.multi_label and any(len(given) > 1 for given in labels.values())
    return Change(
        title,
        labels=labels,
        objects={photo: new for photo, new in objects.items() if new != state.objects.get(photo, ())},
        checked={photo: new for photo, new in areas.items() if new != state.checked.get(photo, ())},
        settings=replace(state.settings, multi_label=True) if several else None,
    )


def _labels(state: State, photo: int, objects: Sequence[Object], origin: Origin) -> tuple[Label, ...]:
    """Return the labels that a wholly checked photo gets from its `objects`.

    A label that none of the photo's objects ever stood for, such as "diseased", stays as it is.
    """
    given = () if state.is_accepted(photo) else state.labels.get(photo, ())
    now, before = (
        {o.class_id for o in held if o.present} for held in (objects, state.objects.get(photo, ()))
    )
    now.discard(state.host() or 0)  # the host class, such as a leaf, is in every photo and so is no label
    was_empty = not before and state.is_checked(photo)
    if was_empty and (background := state.background()):
        before = {background}
    foreign = [label for label in given if label.class_id not in now | before]
    solitary = any(state.classes[label.class_id].solitary for label in foreign)
    if foreign and (solitary or not state.settings.multi_label):
        return given
    if not (now or foreign) and (background := state.background()):
        now = {background}
    own = {label.class_id: label for label in given}
    return tuple(sorted([*foreign, *(own.get(key, Label(key, origin)) for key in now)]))


def _replace(state: State, title: str, objects: Iterable[tuple[int, Object]], **changes: object) -> Change:
    """Confirm objects, given as (photo, object), and store them with these fields changed."""
    held: dict[int, dict[Object, None]] = {}
    for photo, old in objects:
        if photo not in held:
            held[photo] = dict.fromkeys(state.objects.get(photo, ()))
        held[photo].pop(old, None)
        held[photo][replace(_confirmed(old), **changes)] = None  # type: ignore[arg-type]
    return with_objects(state, title, {photo: tuple(new) for photo, new in held.items()})


def _is_at(rejected: Spot, new: Spot) -> bool:
    return rejected.holds(Spot(new.x, new.y)) or (not rejected.width and new.holds(rejected))


def _confirmed(one: Object) -> Object:
    return replace(one, source=Source.CONFIRMED, confidence=None) if one.is_guess else one
